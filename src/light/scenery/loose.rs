//! Finds blades of grass, leaves and the like. They cast shade, but shut nothing in, and cutting
//! cells along each of them would take without end.

use std::collections::HashMap;

use glam::Vec3;

use crate::light::sets::DisjointSets;

/// Triangles that share corners are one piece. A loose one has fewer than a box,
const MOST_TRIANGLES: u32 = 8;
/// and fewer square metres than any wall.
const LARGEST: f32 = 0.15;

/// For each triangle, whether it is such a thing.
pub fn among(triangles: impl ExactSizeIterator<Item = [Vec3; 3]> + Clone) -> Vec<bool> {
    let count = triangles.len();
    let mut pieces = DisjointSets::new(count);
    let mut first_at = HashMap::new();
    for (index, corners) in triangles.clone().enumerate() {
        for corner in corners {
            // Adding zero makes the two zeros the same.
            let place = (corner + 0.0).to_array().map(f32::to_bits);
            pieces.join(
                index,
                *first_at.entry(place).or_insert(index as u32) as usize,
            );
        }
    }
    drop(first_at);
    let mut sizes = vec![(0, 0.0); count];
    for (index, [a, b, c]) in triangles.enumerate() {
        let (members, area) = &mut sizes[pieces.leader_of(index)];
        *members += 1;
        *area += (b - a).cross(c - a).length() / 2.0;
    }
    let is_loose = |index| {
        let (members, area) = sizes[pieces.leader_of(index)];
        members <= MOST_TRIANGLES && area < LARGEST
    };
    (0..count).map(is_loose).collect()
}
