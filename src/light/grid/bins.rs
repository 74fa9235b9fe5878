//! Finds what is in each cell of a grid.

use glam::{IVec3, Vec3};

use super::lattice::{GRID_CELLS, LIFT, Lattice};
use super::scrap::{Plane, Scrap};
use crate::error::Result;
use crate::light::scenery::Scenery;
use crate::math::Bounds;
use crate::progress::Progress;

/// A grid that has more with something in them is made narrower, which bounds its work.
const MOST_CELLS: usize = 30_000;
/// Only a heap of large triangles that all cross each other comes to this.
const MOST_ENTRIES: usize = 4_000_000;

#[derive(Clone, Default)]
pub struct Bin {
    pub facets: Vec<u32>,
    /// Something moves through it.
    pub is_swept: bool,
}

impl Bin {
    pub fn is_empty(&self) -> bool {
        self.facets.is_empty() && !self.is_swept
    }
}

/// The first and the last cell that a box, in cells, touches within these.
fn cells_of(bounds: Bounds, first: IVec3, last: IVec3) -> Option<(IVec3, IVec3)> {
    let Bounds { min, max } = bounds.grown(LIFT);
    let first = first.max(min.floor().as_ivec3());
    let last = last.min(max.floor().as_ivec3());
    first.cmple(last).all().then_some((first, last))
}

/// Halves the range until it is one cell, so that a slanted wall costs its area and not its box.
fn visit(scrap: Scrap, first: IVec3, last: IVec3, found: &mut impl FnMut(IVec3)) {
    let Some((first, last)) = cells_of(Bounds::of(scrap.0.iter().copied()), first, last) else {
        return;
    };
    if first == last {
        return found(first);
    }
    let axis = (last - first).max_position();
    let middle = (first[axis] + last[axis] + 1) / 2;
    let below = Plane::across(axis, middle as f32 + LIFT).flipped();
    if let Some(low) = scrap.clone().in_front_of(below) {
        let mut last = last;
        last[axis] = middle - 1;
        visit(low, first, last, found);
    }
    if let Some(high) = scrap.in_front_of(Plane::across(axis, middle as f32 - LIFT)) {
        let mut first = first;
        first[axis] = middle;
        visit(high, first, last, found);
    }
}

/// With half a cell to spare, so that each probe has air measured on both of its sides.
fn mark_swept(lattice: &Lattice, swept: Bounds, bins: &mut [Bin]) {
    let in_cells = Bounds::of([swept.min, swept.max].map(|corner| lattice.in_cells(corner)));
    let Some((first, last)) = cells_of(in_cells.grown(0.5), IVec3::ZERO, GRID_CELLS - 1) else {
        return;
    };
    for y in first.y..=last.y {
        for z in first.z..=last.z {
            let row = (first.x..=last.x).filter_map(|x| lattice.index_of(IVec3::new(x, y, z)));
            for index in row {
                bins[index].is_swept = true;
            }
        }
    }
}

fn narrow(lattice: &mut Lattice, bins: &[Bin]) {
    let filled = Vec::from_iter((0..bins.len()).filter(|&index| !bins[index].is_empty()));
    loop {
        let in_use = |&&index: &&usize| lattice.index_of(Lattice::cell_at(index)).is_some();
        if filled.iter().filter(in_use).count() <= MOST_CELLS {
            return;
        }
        lattice.reach -= IVec3::new(1, 0, 1);
    }
}

/// A bin for each cell. The lattice may lose some of its reach.
pub fn fill(
    lattice: &mut Lattice,
    scenery: &Scenery,
    lights_the_air: bool,
    progress: &Progress,
) -> Result<Vec<Bin>> {
    let mut bins = vec![Bin::default(); Lattice::COUNT];
    let mut entries = 0;
    for (number, facet) in (0..).zip(&scenery.facets) {
        let corners = facet.corners.map(|corner| lattice.in_cells(corner));
        if cells_of(Bounds::of(corners), IVec3::ZERO, GRID_CELLS - 1).is_none() {
            continue;
        }
        progress.go_on()?;
        let Some(scrap) = Scrap::of(corners).within(Vec3::NEG_ONE, GRID_CELLS.as_vec3() + 1.0)
        else {
            continue;
        };
        visit(scrap, IVec3::ZERO, GRID_CELLS - 1, &mut |cell| {
            if let Some(index) = lattice.index_of(cell) {
                bins[index].facets.push(number);
                entries += 1;
            }
        });
        if entries > MOST_ENTRIES {
            break;
        }
    }
    if lights_the_air {
        for &swept in &scenery.swept {
            progress.go_on()?;
            mark_swept(lattice, swept, &mut bins);
        }
    }
    narrow(lattice, &bins);
    Ok(bins)
}
