//! The outline of coplanar triangles, without the seams between them.

use std::collections::BTreeMap;

use glam::{I64Vec2, Vec2};

/// Vertices are welded on a grid this fine, in metres, so that those which meet are equal.
const WELD_STEP: f32 = 1e-4;
/// Edges are collinear if they agree to these radians and metres.
const ANGLE_TOLERANCE: f64 = 1e-4;
const OFFSET_TOLERANCE: f64 = 5e-4;

/// Keeps one of each item that occurs an odd number of times, and removes the rest.
fn keep_odd<T: Ord + Copy>(items: &mut Vec<T>) {
    items.sort_unstable();
    let odd = items.chunk_by(T::eq).filter(|run| run.len() % 2 == 1);
    *items = odd.map(|run| run[0]).collect();
}

/// The edges that enclose what an odd number of the triangles cover (the even-odd rule), which is
/// never more than they cover. An even number of edges meet at each vertex, so the outline has no
/// gap however they were rounded.
pub fn outline_edges(triangles: impl Iterator<Item = [Vec2; 3]>) -> Vec<[Vec2; 2]> {
    let mut welded = Vec::from_iter(triangles.map(|corners| {
        let mut corners = corners.map(|at| (at / WELD_STEP).round().as_i64vec2().to_array());
        corners.sort_unstable();
        corners
    }));
    // A duplicate triangle would cancel its original.
    welded.sort_unstable();
    welded.dedup();
    let triangle_edges = |&[a, b, c]: &[[i64; 2]; 3]| [[a, b], [b, c], [a, c]];
    let mut edges = Vec::from_iter(welded.iter().flat_map(triangle_edges));
    keep_odd(&mut edges);

    // Collinear edges are merged, for T-junctions: where a lintel meets a wall, their edges overlap
    // without sharing both ends.
    let mut lines: BTreeMap<_, Vec<(i64, [i64; 2])>> = BTreeMap::new();
    for ends in edges {
        let [from, to] = ends.map(|end| I64Vec2::from(end).as_dvec2());
        let Some(direction) = (to - from).try_normalize() else {
            continue;
        };
        let axis = direction.abs().max_position();
        let direction = direction * direction[axis].signum();
        let line = [
            direction.to_angle() / ANGLE_TOLERANCE,
            direction.perp_dot(from) * f64::from(WELD_STEP) / OFFSET_TOLERANCE,
        ];
        let on_line = lines.entry(line.map(|part| part.round() as i64));
        on_line.or_default().extend(ends.map(|at| (at[axis], at)));
    }
    let mut outline = Vec::new();
    for mut ends in lines.into_values() {
        keep_odd(&mut ends);
        let in_metres = |(_, at): (i64, [i64; 2])| I64Vec2::from(at).as_vec2() * WELD_STEP;
        outline.extend(ends.as_chunks().0.iter().map(|pair| pair.map(in_metres)));
    }
    outline
}

#[test]
fn a_wall_of_three_blocks_round_a_doorway_has_eight_edges_and_a_slit_stays_open() {
    let block = |[left, right]: [f32; 2], [low, high]: [f32; 2]| {
        let [a, b, c, d] = [(left, low), (right, low), (right, high), (left, high)].map(Vec2::from);
        [[a, b, c], [a, c, d]]
    };
    let edges_with = |slit: f32| {
        let blocks = [
            block([0.0, 1.0], [0.0, 3.0]),
            block([0.0, 1.0], [0.0, 3.0]),
            block([1.0, 2.0 - slit], [2.1, 3.0]),
            block([2.0, 5.0], [0.0, 3.0]),
        ];
        outline_edges(blocks.into_iter().flatten()).len()
    };
    assert_eq!(edges_with(0.0), 8);
    assert_eq!(edges_with(0.002), 10);
}
