//! Bins the bake scene's triangles into the cells of a grid.

use glam::{IVec3, Vec3};

use super::lattice::{GRID_CELLS, LIFT, Lattice};
use super::scrap::{Plane, Scrap};
use crate::error::Result;
use crate::light::scenery::Scenery;
use crate::math::Bounds;
use crate::progress::Progress;

/// A grid that has more occupied cells than this is made narrower, which bounds its work.
const MOST_CELLS: usize = 30_000;
/// The limit on the entries of all bins. Only a heap of large triangles that all cross each other
/// comes to this.
const MOST_ENTRIES: usize = 4_000_000;

/// The contents of one cell.
#[derive(Clone, Default)]
pub struct Bin {
    pub facets: Vec<u32>,
    /// Whether a mover passes through the cell.
    pub is_swept: bool,
}

impl Bin {
    pub fn is_empty(&self) -> bool {
        self.facets.is_empty() && !self.is_swept
    }
}

/// The first and the last cell that an AABB in grid space touches, within `first` and `last`.
fn cells_of(bounds: Bounds, first: IVec3, last: IVec3) -> Option<(IVec3, IVec3)> {
    let Bounds { min, max } = bounds.grown(LIFT);
    let first = first.max(min.floor().as_ivec3());
    let last = last.min(max.floor().as_ivec3());
    first.cmple(last).all().then_some((first, last))
}

/// Visits each cell that a polygon touches. The range is halved until it is one cell, so that a
/// slanted wall costs its area and not its AABB.
fn visit(polygon: Scrap, first: IVec3, last: IVec3, on_cell: &mut impl FnMut(IVec3)) {
    let Some((first, last)) = cells_of(Bounds::of(polygon.0.iter().copied()), first, last) else {
        return;
    };
    if first == last {
        return on_cell(first);
    }
    let axis = (last - first).max_position();
    let middle = (first[axis] + last[axis] + 1) / 2;
    let below = Plane::across(axis, middle as f32 + LIFT).flipped();
    if let Some(low) = polygon.clone().in_front_of(below) {
        let mut last = last;
        last[axis] = middle - 1;
        visit(low, first, last, on_cell);
    }
    if let Some(high) = polygon.in_front_of(Plane::across(axis, middle as f32 - LIFT)) {
        let mut first = first;
        first[axis] = middle;
        visit(high, first, last, on_cell);
    }
}

/// Marks the cells that a mover passes through, with half a cell to spare, so that each probe has
/// air sampled on both of its sides.
fn mark_swept(grid: &Lattice, swept: Bounds, bins: &mut [Bin]) {
    let in_grid = Bounds::of([swept.min, swept.max].map(|corner| grid.in_cells(corner)));
    let Some((first, last)) = cells_of(in_grid.grown(0.5), IVec3::ZERO, GRID_CELLS - 1) else {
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

fn narrow(grid: &mut Lattice, bins: &[Bin]) {
    let occupied = Vec::from_iter((0..bins.len()).filter(|&index| !bins[index].is_empty()));
    loop {
        let in_use = |&&index: &&usize| grid.index_of(Lattice::cell_at(index)).is_some();
        if occupied.iter().filter(in_use).count() <= MOST_CELLS {
            return;
        }
        grid.reach -= IVec3::new(1, 0, 1);
    }
}

/// Returns a bin for each cell. The grid's extent may shrink.
pub fn fill(
    grid: &mut Lattice,
    scene: &Scenery,
    lights_movers: bool,
    progress: &Progress,
) -> Result<Vec<Bin>> {
    let mut bins = vec![Bin::default(); Lattice::COUNT];
    let mut entries = 0;
    for (triangle_index, triangle) in (0..).zip(&scene.facets) {
        let corners = triangle.corners.map(|corner| grid.in_cells(corner));
        if cells_of(Bounds::of(corners), IVec3::ZERO, GRID_CELLS - 1).is_none() {
            continue;
        }
        progress.go_on()?;
        let Some(polygon) = Scrap::of(corners).within(Vec3::NEG_ONE, GRID_CELLS.as_vec3() + 1.0)
        else {
            continue;
        };
        visit(polygon, IVec3::ZERO, GRID_CELLS - 1, &mut |cell| {
            if let Some(index) = grid.index_of(cell) {
                bins[index].facets.push(triangle_index);
                entries += 1;
            }
        });
        if entries > MOST_ENTRIES {
            break;
        }
    }
    if lights_movers {
        for &swept in &scene.swept {
            progress.go_on()?;
            mark_swept(grid, swept, &mut bins);
        }
    }
    narrow(grid, &bins);
    Ok(bins)
}
