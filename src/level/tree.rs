//! An index of a level's nodes: what is under each, and its instances.

use std::collections::BTreeSet;
use std::ops::Range;

use super::hulls::Hulls;
use super::model::{Instance, Level};
use super::subtrees::Subtrees;
use crate::math::Bounds;

#[derive(Default)]
pub struct NodeTree {
    subtrees: Subtrees,
    /// For each node, the AABB of its subtree.
    bounds: Vec<Bounds>,
    hulls: Hulls,
}

impl NodeTree {
    pub fn new(level: &Level) -> Self {
        let mut bounds = vec![Bounds::EMPTY; level.nodes.len()];
        for instance in &level.instances {
            let own = &mut bounds[instance.node as usize];
            *own = own.union(instance.bounds);
        }
        for index in (0..level.catalogue.scene_node_count).rev() {
            if let Some(parent) = level.nodes[index].parent.map(|it| it as usize) {
                bounds[parent] = bounds[parent].union(bounds[index]);
            }
        }
        Self {
            subtrees: Subtrees::new(level, level.catalogue.scene_node_count),
            bounds,
            hulls: Hulls::new(level),
        }
    }

    /// A node and all that are under it.
    pub fn subtree(&self, node: u32) -> Range<u32> {
        node..self.subtrees.range(node as usize).end as u32
    }

    /// The nodes, in order, that go with one that is picked up: its subtree, and its collision hulls.
    pub fn members(&self, node: u32) -> Vec<u32> {
        let all = self
            .subtree(node)
            .chain(self.hulls.within(self.bounds(node)));
        Vec::from_iter(BTreeSet::from_iter(all))
    }

    /// The AABB of a node's subtree. It is empty for a node that the level lacks.
    pub fn bounds(&self, node: u32) -> Bounds {
        *self.bounds.get(node as usize).unwrap_or(&Bounds::EMPTY)
    }

    /// The instances of a node, without those of its children.
    pub fn own_instances<'a>(
        &'a self,
        level: &'a Level,
        node: u32,
    ) -> impl Iterator<Item = &'a Instance> + Clone {
        self.subtrees
            .instances(level, node as usize..node as usize + 1)
    }

    pub fn subtree_instances<'a>(
        &'a self,
        level: &'a Level,
        node: u32,
    ) -> impl Iterator<Item = &'a Instance> + Clone {
        self.subtrees
            .instances(level, self.subtrees.range(node as usize))
    }
}
