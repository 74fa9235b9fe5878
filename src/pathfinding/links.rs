//! Off-mesh links: pairs of places that a path may go between without walking, such as the ends of
//! a ladder.

use std::ops::Range;
use std::sync::Arc;

use glam::{IVec2, Vec3};

use super::grid::cell_of;

/// One direction of a link, listed under a cell from which it may be entered.
#[derive(Debug)]
struct Entry {
    cell: [i32; 2],
    ends: [Vec3; 2],
}

/// A set of two-way links, sorted by cell. A clone shares them, and allocates nothing.
#[derive(Clone, Debug, Default)]
pub struct Links(Arc<[Entry]>);

impl Links {
    pub fn new(pairs: impl Iterator<Item = [Vec3; 2]>) -> Self {
        let mut entries = Vec::new();
        for ends in pairs.flat_map(|[a, b]| [[a, b], [b, a]]) {
            // An end may be so near to a wall that its own cell never gets a node.
            let offsets = (-1..=1).flat_map(|x| (-1..=1).map(move |z| IVec2::new(x, z)));
            entries.extend(offsets.map(|offset| Entry {
                cell: cell_of(ends[0]).saturating_add(offset).to_array(),
                ends,
            }));
        }
        entries.sort_by_key(|entry| entry.cell);
        Self(entries.into())
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.is_empty() && other.0.is_empty()
    }

    /// The indices of the links that begin in or beside the cell of `feet`, on any storey.
    pub(super) fn near(&self, feet: Vec3) -> Range<usize> {
        if self.0.is_empty() {
            return 0..0;
        }
        let cell = cell_of(feet).to_array();
        self.0.partition_point(|entry| entry.cell < cell)
            ..self.0.partition_point(|entry| entry.cell <= cell)
    }

    /// Where the link with this index begins and ends.
    pub(super) fn ends(&self, index: usize) -> [Vec3; 2] {
        self.0[index].ends
    }
}
