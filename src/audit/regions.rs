//! Groups cells by region, and decides what a region is by a vote among its cells.

use super::grid::Grid;
use crate::body::{Body, Surroundings};

/// So many cells, spread evenly, stand for a whole region.
const MAX_SAMPLES: usize = 64;

/// Two faces of one node that are nearer than this are the sides of a wall, however they are wound.
const MAX_WALL_THICKNESS: f32 = 0.8;

/// The indices of these cells, in one list for each region that has any of them.
pub fn group(cells: impl Iterator<Item = usize>, regions: &[u32]) -> Vec<Vec<usize>> {
    let mut cells = Vec::from_iter(cells);
    cells.sort_by_key(|&cell| regions[cell]);
    let groups = cells.chunk_by(|&a, &b| regions[a] == regions[b]);
    groups.map(<[usize]>::to_vec).collect()
}

fn samples(cells: &[usize]) -> impl Iterator<Item = usize> {
    // An odd stride does not alias with rows of an even length.
    let stride = cells.len().div_ceil(MAX_SAMPLES) | 1;
    cells.iter().copied().step_by(stride)
}

/// Whether `test` holds for more than half of a region's cells.
pub fn holds_for_most(cells: &[usize], test: impl Fn(usize) -> bool) -> bool {
    let votes = samples(cells).map(|cell| if test(cell) { 1 } else { -1 });
    votes.sum::<i32>() > 0
}

/// Whether a region is the inside of a solid object. No single cell can tell: beside a wall that is
/// wound the wrong way, as the layers of a real building's walls often are, it sees backfaces too.
pub fn is_inside_solid(body: &Body, grid: &Grid, cells: &[usize], inside_out: bool) -> bool {
    holds_for_most(cells, |cell| {
        let seen = Surroundings::probe(body, grid.cells[cell].feet);
        let walls = seen.around.iter().flatten();
        let backfaces = walls.filter(|hit| hit.is_backface != inside_out).count();
        let is_under_backface = seen.above.is_some_and(|hit| hit.is_backface != inside_out);
        let (half, opposite) = seen.around.split_at(seen.around.len() / 2);
        let is_within_wall = half.iter().zip(opposite).any(|hits| {
            matches!(hits, (Some(a), Some(b))
                if a.node == b.node && a.point.distance(b.point) < MAX_WALL_THICKNESS)
        });
        seen.is_inside_solid(inside_out)
            && (is_under_backface || is_within_wall || backfaces > half.len())
    })
}
