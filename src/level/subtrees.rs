//! Finds what is under a node, and its instances.

use std::ops::Range;

use super::model::{Instance, Level};

/// The subtree of each node. Nodes are in depth-first order, so a subtree is a range of
/// indices.
#[derive(Default)]
pub struct Subtrees {
    /// For each node, the index of the first node after its subtree.
    ends: Vec<usize>,
    /// The indices of the level's instances, sorted by node.
    by_node: Vec<u32>,
}

impl Subtrees {
    /// The first `scene_node_count` nodes are the file's. One that was added later is in no subtree but
    /// its own.
    pub fn new(level: &Level, scene_node_count: usize) -> Self {
        let mut ends: Vec<usize> = (1..=level.nodes.len()).collect();
        for (index, node) in level.nodes[..scene_node_count].iter().enumerate().rev() {
            if let Some(parent) = node.parent.map(|parent| parent as usize) {
                ends[parent] = ends[parent].max(ends[index]);
            }
        }
        let mut by_node: Vec<u32> = (0..level.instances.len() as u32).collect();
        by_node.sort_by_key(|&index| level.instances[index as usize].node);
        Self { ends, by_node }
    }

    pub fn by_node(&self) -> &[u32] {
        &self.by_node
    }

    pub fn range(&self, node: usize) -> Range<usize> {
        node..self.ends[node]
    }

    pub fn instances<'a>(
        &'a self,
        level: &'a Level,
        nodes: Range<usize>,
    ) -> impl Iterator<Item = &'a Instance> + Clone {
        let instance = |index: &u32| &level.instances[*index as usize];
        let first_of = |node: usize| {
            self.by_node
                .partition_point(|index| (instance(index).node as usize) < node)
        };
        self.by_node[first_of(nodes.start)..first_of(nodes.end)]
            .iter()
            .map(instance)
    }
}
