//! Finds clutter: blades of grass, leaves and the like. They cast shadows but enclose nothing, and
//! splitting cells along each of them would take without end.

use std::collections::HashMap;

use glam::Vec3;

use crate::math::{DisjointSets, area_vector, weld_key};

/// Triangles that share corners are one connected component. Clutter has fewer triangles than a
/// box.
const MAX_CLUTTER_TRIANGLES: u32 = 8;
/// A component of clutter has fewer square metres than any wall.
const MAX_CLUTTER_AREA: f32 = 0.15;

/// Returns, for each triangle, whether it is clutter.
pub fn classify(triangles: impl ExactSizeIterator<Item = [Vec3; 3]> + Clone) -> Vec<bool> {
    let count = triangles.len();
    let mut components = DisjointSets::new(count);
    let mut first_at = HashMap::new();
    for (index, corners) in triangles.clone().enumerate() {
        for corner in corners {
            let key = weld_key(corner);
            components.union(index, *first_at.entry(key).or_insert(index as u32) as usize);
        }
    }
    drop(first_at);
    let mut sizes = vec![(0, 0.0); count];
    for (index, corners) in triangles.enumerate() {
        let (members, area) = &mut sizes[components.find(index)];
        *members += 1;
        *area += area_vector(corners).length();
    }
    let is_clutter = |index| {
        let (members, area) = sizes[components.find(index)];
        members <= MAX_CLUTTER_TRIANGLES && area < MAX_CLUTTER_AREA
    };
    (0..count).map(is_clutter).collect()
}
