//! The shape of a ladder.

use glam::Vec3;

use crate::math::Bounds;

/// An upright ladder in world space: a box round its rails and rungs, sheared if it leans.
#[derive(Clone, Debug)]
pub struct Ladder {
    /// The middle of the lower end.
    pub foot: Vec3,
    /// The ladder's direction, scaled so that its y is 1.
    pub axis: Vec3,
    /// The horizontal unit vector that is at right angles to the rungs.
    pub normal: Vec3,
    pub half_width: f32,
    pub half_depth: f32,
    /// The AABB of all its parts, a cage and handrails included.
    pub bounds: Bounds,
    /// The nodes of its parts, sorted.
    pub nodes: Vec<u32>,
}

impl Ladder {
    /// The point of the ladder's axis at this height.
    pub fn point_at(&self, y: f32) -> Vec3 {
        self.foot + self.axis * (y - self.foot.y)
    }

    pub fn has_node(&self, node: u32) -> bool {
        self.nodes.binary_search(&node).is_ok()
    }

    /// The horizontal unit vector along the rungs.
    pub fn across(&self) -> Vec3 {
        self.normal.cross(Vec3::Y)
    }
}
