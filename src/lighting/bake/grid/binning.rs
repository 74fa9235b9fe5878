//! Bins the bake scene's triangles into the cells of a grid.

use glam::{IVec3, Vec3};
use rayon::prelude::*;

use super::convex_polygon::{ConvexPolygon, Plane};
use super::probe_grid::{GRID_CELLS, NORMAL_BIAS, ProbeGrid};
use crate::error::Result;
use crate::lighting::bake::scene::{BakeScene, BakeTriangle};
use crate::lighting::bake::stage::Stage;
use crate::math::Bounds;
use crate::progress::Progress;

/// A grid that has more occupied cells than this is made narrower, which bounds its work.
const MAX_OCCUPIED_CELLS: usize = 30_000;
/// The limit on the entries of all bins. Only a heap of large triangles that all cross each other
/// comes to this.
const MAX_ENTRIES: usize = 4_000_000;

/// The player's hands stay within this many cells of the middle cascade's centre, until it moves.
const CARRY_HALF_EXTENT: IVec3 = IVec3::new(14, 8, 14);
/// A hand is at most this many cells over the cell of its floor.
const CARRY_HEIGHT_CELLS: i32 = 2;

const BATCH_TRIANGLES: usize = 1024;

/// The contents of one cell.
#[derive(Clone, Default)]
pub struct Bin {
    pub triangles: Vec<u32>,
    /// Whether a mover passes through the cell, or a loose thing may be carried through it.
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

/// Marks the cells in which a thing can be held under a roof. Under the open sky, the unbaked light
/// is right.
fn mark_carried(grid: &ProbeGrid, bins: &mut [Bin]) {
    let first = GRID_CELLS / 2 - CARRY_HALF_EXTENT;
    let end = GRID_CELLS / 2 + CARRY_HALF_EXTENT;
    for (x, z) in (first.x..end.x).flat_map(|x| (first.z..end.z).map(move |z| (x, z))) {
        let index_at = |y| grid.index_of(IVec3::new(x, y, z));
        let is_occupied = |&y: &i32| index_at(y).is_some_and(|at| !bins[at].triangles.is_empty());
        let occupied = Vec::from_iter((0..GRID_CELLS.y).filter(is_occupied));
        let Some((&roof, floors)) = occupied.split_last() else {
            continue;
        };
        for &floor in floors {
            let heights = floor.max(first.y)..=(floor + CARRY_HEIGHT_CELLS).min(roof).min(end.y);
            for index in heights.filter_map(index_at) {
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
    let stage = Stage::new("binning");
    let entries_of = |(index, triangle): (usize, &BakeTriangle)| {
        let mut entries = Vec::new();
        let corners = triangle.corners.map(|corner| grid.to_grid(corner));
        let (first, last) = (
            GRID_CELLS / 2 - grid.half_extent,
            GRID_CELLS / 2 + grid.half_extent - 1,
        );
        if cell_range(Bounds::from_points(corners), first, last).is_some()
            && let Some(polygon) =
                ConvexPolygon::new(corners).clip_to_box(Vec3::NEG_ONE, GRID_CELLS.as_vec3() + 1.0)
        {
            let mut add = |cell| entries.extend(grid.index_of(cell).map(|cell| (cell, index)));
            stage.task(|| visit_cells(polygon, first, last, &mut add));
        }
        entries
    };
    let mut entry_count = 0;
    for (batch, triangles) in scene.triangles.chunks(BATCH_TRIANGLES).enumerate() {
        progress.checkpoint()?;
        let entries: Vec<_> = triangles
            .par_iter()
            .enumerate()
            .flat_map_iter(entries_of)
            .collect();
        entry_count += entries.len();
        for (cell, index) in entries {
            bins[cell]
                .triangles
                .push((batch * BATCH_TRIANGLES + index) as u32);
        }
        if entry_count > MAX_ENTRIES {
            break;
        }
    }
    if lights_movers {
        for &swept in &scene.swept_bounds {
            progress.checkpoint()?;
            mark_swept(grid, swept, &mut bins);
        }
        if scene.has_loose_things {
            mark_carried(grid, &mut bins);
        }
    }
    shrink_grid(grid, &bins);
    Ok(bins)
}
