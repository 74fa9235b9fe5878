//! Finds the invisible colliders that stand in for a thing. Unreal's are beside it in the tree, and not
//! under it.

use std::collections::BTreeMap;

use super::model::Level;
use crate::math::Bounds;

/// A hull reaches at most these metres past what it stands in for.
const MAX_OVERHANG: f32 = 0.05;

/// The AABB of each node that is solid and never drawn.
#[derive(Default)]
pub struct Hulls(BTreeMap<u32, Bounds>);

impl Hulls {
    pub fn new(level: &Level) -> Self {
        let mut hulls = BTreeMap::new();
        for instance in level
            .instances
            .iter()
            .filter(|it| !it.drawn && !it.nav_mesh)
        {
            let bounds = hulls.entry(instance.node).or_insert(Bounds::EMPTY);
            *bounds = bounds.union(instance.bounds);
        }
        for instance in level.instances.iter().filter(|it| it.drawn) {
            hulls.remove(&instance.node);
        }
        hulls.retain(|&node, _| level.nodes[node as usize].mover.is_none());
        Self(hulls)
    }

    /// The hulls of the thing that has this AABB.
    pub fn within(&self, bounds: Bounds) -> impl Iterator<Item = u32> {
        let room = bounds.grown(MAX_OVERHANG);
        self.0
            .iter()
            .filter(move |(_, hull)| room.encloses(**hull))
            .map(|(node, _)| *node)
    }
}
