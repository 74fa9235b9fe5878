//! Bins the bake scene's triangles into the cells of a grid.

use glam::{IVec3, Vec3};

use super::convex_polygon::{ConvexPolygon, Plane};
use super::probe_grid::{GRID_CELLS, NORMAL_BIAS, ProbeGrid};
use crate::error::Result;
use crate::lighting::bake::scene::BakeScene;
use crate::math::Bounds;
use crate::progress::Progress;

/// A grid that has more occupied cells than this is made narrower, which bounds its work.
const MAX_OCCUPIED_CELLS: usize = 30_000;
/// The limit on the entries of all bins. Only a heap of large triangles that all cross each other
/// comes to this.
const MAX_ENTRIES: usize = 4_000_000;

/// The contents of one cell.
#[derive(Clone, Default)]
pub struct Bin {
    pub triangles: Vec<u32>,
    /// Whether a mover passes through the cell.
    pub is_swept: bool,
}

impl Bin {
    pub fn is_empty(&self) -> bool {
        self.triangles.is_empty() && !self.is_swept
    }
}

/// The first and the last cell that an AABB in grid space touches, within `first` and `last`.
fn cell_range(bounds: Bounds, first: IVec3, last: IVec3) -> Option<(IVec3, IVec3)> {
    let Bounds { min, max } = bounds.grown(NORMAL_BIAS);
    let first = first.max(min.floor().as_ivec3());
    let last = last.min(max.floor().as_ivec3());
    first.cmple(last).all().then_some((first, last))
}

/// Visits each cell that a polygon touches. The range is halved until it is one cell, so that a
/// slanted wall costs its area and not its AABB.
fn visit_cells(polygon: ConvexPolygon, first: IVec3, last: IVec3, on_cell: &mut impl FnMut(IVec3)) {
    let Some((first, last)) =
        cell_range(Bounds::from_points(polygon.0.iter().copied()), first, last)
    else {
        return;
    };
    if first == last {
        return on_cell(first);
    }
    let axis = (last - first).max_position();
    let middle = (first[axis] + last[axis] + 1) / 2;
    let below = Plane::axis_aligned(axis, middle as f32 + NORMAL_BIAS).flipped();
    if let Some(low) = polygon.clone().clip_to_plane(below) {
        let mut last = last;
        last[axis] = middle - 1;
        visit_cells(low, first, last, on_cell);
    }
    if let Some(high) =
        polygon.clip_to_plane(Plane::axis_aligned(axis, middle as f32 - NORMAL_BIAS))
    {
        let mut first = first;
        first[axis] = middle;
        visit_cells(high, first, last, on_cell);
    }
}

/// Marks the cells that a mover passes through, with half a cell to spare, so that each probe has
/// air sampled on both of its sides.
fn mark_swept(grid: &ProbeGrid, swept: Bounds, bins: &mut [Bin]) {
    let in_grid = Bounds::from_points([swept.min, swept.max].map(|corner| grid.to_grid(corner)));
    let Some((first, last)) = cell_range(in_grid.grown(0.5), IVec3::ZERO, GRID_CELLS - 1) else {
        return;
    };
    for y in first.y..=last.y {
        for z in first.z..=last.z {
            let row = (first.x..=last.x).filter_map(|x| grid.index_of(IVec3::new(x, y, z)));
            for index in row {
                bins[index].is_swept = true;
            }
        }
    }
}

fn shrink_grid(grid: &mut ProbeGrid, bins: &[Bin]) {
    let occupied = Vec::from_iter((0..bins.len()).filter(|&index| !bins[index].is_empty()));
    loop {
        let in_use = |&&index: &&usize| grid.index_of(ProbeGrid::cell_at(index)).is_some();
        if occupied.iter().filter(in_use).count() <= MAX_OCCUPIED_CELLS {
            return;
        }
        grid.half_extent -= IVec3::new(1, 0, 1);
    }
}

/// Returns a bin for each cell. The grid's extent may shrink.
pub fn bin_triangles(
    grid: &mut ProbeGrid,
    scene: &BakeScene,
    lights_movers: bool,
    progress: &Progress,
) -> Result<Vec<Bin>> {
    let mut bins = vec![Bin::default(); ProbeGrid::CELL_COUNT];
    let mut entries = 0;
    for (triangle_index, triangle) in (0..).zip(&scene.triangles) {
        let corners = triangle.corners.map(|corner| grid.to_grid(corner));
        if cell_range(Bounds::from_points(corners), IVec3::ZERO, GRID_CELLS - 1).is_none() {
            continue;
        }
        progress.checkpoint()?;
        let Some(polygon) =
            ConvexPolygon::new(corners).clip_to_box(Vec3::NEG_ONE, GRID_CELLS.as_vec3() + 1.0)
        else {
            continue;
        };
        visit_cells(polygon, IVec3::ZERO, GRID_CELLS - 1, &mut |cell| {
            if let Some(index) = grid.index_of(cell) {
                bins[index].triangles.push(triangle_index);
                entries += 1;
            }
        });
        if entries > MAX_ENTRIES {
            break;
        }
    }
    if lights_movers {
        for &swept in &scene.swept_bounds {
            progress.checkpoint()?;
            mark_swept(grid, swept, &mut bins);
        }
    }
    shrink_grid(grid, &bins);
    Ok(bins)
}
