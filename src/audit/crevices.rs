//! Gathers the places where the body wedges into crevices.

use std::collections::BTreeMap;

use glam::{IVec3, Vec3};

/// Places that are up to this many cells apart are one crevice.
const NEIGHBOURS: i32 = 2;

/// Each crevice has one place for every cell of this `size` that it takes up.
pub fn gather(places: impl Iterator<Item = Vec3>, size: f32) -> Vec<Vec<Vec3>> {
    let cell_of = |feet: Vec3| (feet / size).floor().as_ivec3();
    let mut left: BTreeMap<_, _> = places
        .map(|feet| (cell_of(feet).to_array(), feet))
        .collect();
    let reach = -NEIGHBOURS..=NEIGHBOURS;
    let mut offsets = Vec::new();
    for x in reach.clone() {
        for y in reach.clone() {
            offsets.extend(reach.clone().map(|z| IVec3::new(x, y, z)));
        }
    }
    let mut crevices = Vec::new();
    while let Some((_, first)) = left.pop_first() {
        let mut crevice = vec![first];
        let mut next = 0;
        while let Some(&feet) = crevice.get(next) {
            let near = offsets
                .iter()
                .map(|&offset| cell_of(feet).saturating_add(offset).to_array());
            crevice.extend(near.filter_map(|cell| left.remove(&cell)));
            next += 1;
        }
        crevices.push(crevice);
    }
    crevices
}
