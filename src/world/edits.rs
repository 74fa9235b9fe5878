//! Changes to a world in play that need no new BVH: nodes that are taken out of it, and loose things
//! that are put back in somewhere else.

use super::collider::{Collider, ColliderSet, NodeId};

bitflags::bitflags! {
    /// How a node differs from the level as it was loaded.
    #[derive(Clone, Copy, Default, PartialEq)]
    pub struct NodeEdit: u8 {
        /// The node has left its place, and its loose colliders stand for it.
        const LOOSE = 1;
        const HIDDEN = 1 << 1;
        const NOT_SOLID = 1 << 2;
        const NO_TELEPORT = 1 << 3;
    }
}

#[derive(Clone)]
pub struct Edits {
    /// The edit of each node. It is empty until there is one.
    pub nodes: Vec<NodeEdit>,
    /// The list only grows, so that a hit of an earlier frame still names its collider. The BVH holds
    /// those that are in use.
    pub loose: ColliderSet,
    /// The transform of each loose collider before it moved.
    #[cfg(feature = "play")]
    pub rest_from_mesh: Vec<glam::Affine3A>,
}

impl Default for Edits {
    fn default() -> Self {
        Self {
            nodes: Vec::new(),
            loose: ColliderSet {
                list: Vec::new(),
                bvh: Default::default(),
                first_id: FIRST_LOOSE_ID,
            },
            #[cfg(feature = "play")]
            rest_from_mesh: Vec::new(),
        }
    }
}

/// The ids of loose colliders come after any that a level can have.
const FIRST_LOOSE_ID: u32 = 1 << 31;

impl Edits {
    #[inline]
    pub fn of(&self, node: NodeId) -> NodeEdit {
        self.nodes.get(node.0 as usize).copied().unwrap_or_default()
    }

    /// Whether a collider takes part in a query, which with `ghosts` also sees what is drawn but stops
    /// nothing.
    #[inline]
    pub fn keeps(&self, collider: &Collider, ghosts: bool) -> bool {
        if self.nodes.is_empty() {
            return true;
        }
        let edit = self.of(collider.node);
        !edit.contains(NodeEdit::HIDDEN)
            && edit.contains(NodeEdit::LOOSE) == collider.is_loose
            && (ghosts || !collider.is_ghost && !edit.contains(NodeEdit::NOT_SOLID))
    }
}
