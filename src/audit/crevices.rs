//! Clusters the positions where the body wedges into crevices.

use std::collections::BTreeMap;

use glam::{IVec3, Vec3};

/// Positions that are up to this many cells apart are one crevice.
const CLUSTER_RADIUS: i32 = 2;

/// Clusters positions by flood fill. Each crevice has one position for every cell of this `size`
/// that it takes up.
pub fn cluster(positions: impl Iterator<Item = Vec3>, size: f32) -> Vec<Vec<Vec3>> {
    let cell_of = |feet: Vec3| (feet / size).floor().as_ivec3();
    let mut remaining: BTreeMap<_, _> = positions
        .map(|feet| (cell_of(feet).to_array(), feet))
        .collect();
    let range = -CLUSTER_RADIUS..=CLUSTER_RADIUS;
    let mut offsets = Vec::new();
    for x in range.clone() {
        for y in range.clone() {
            offsets.extend(range.clone().map(|z| IVec3::new(x, y, z)));
        }
    }
    let mut crevices = Vec::new();
    while let Some((_, first)) = remaining.pop_first() {
        let mut crevice = vec![first];
        let mut next = 0;
        while let Some(&feet) = crevice.get(next) {
            let near = offsets
                .iter()
                .map(|&offset| cell_of(feet).saturating_add(offset).to_array());
            crevice.extend(near.filter_map(|cell| remaining.remove(&cell)));
            next += 1;
        }
        crevices.push(crevice);
    }
    crevices
}
