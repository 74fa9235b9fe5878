//! The two levels of the world's trees: shapes, and the colliders that place them.

use std::sync::Arc;

use glam::{Affine3A, Mat3A, Vec3, Vec3A};
use rapier3d::parry::partitioning::{Bvh, BvhNode};

use super::layers::LayerMask;
use crate::level::Geometry;
use crate::math::each;

/// A shape's box is rounded when it is transformed, and must still hold its triangles.
pub const BOX_MARGIN: f32 = 1e-3;

/// A node of the level, such as the one that a cast hit.
/// [`World::node_name`](crate::World::node_name) names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeId(pub(crate) u32);

/// A mesh, or a piece of a large one, with its tree.
pub struct Shape {
    pub geometry: Arc<Geometry>,
    /// The triangle of each leaf. Empty when the shape is the whole mesh.
    pub triangles: Vec<u32>,
    pub tree: Bvh,
}

/// Colliders with a tree over them. The world has one such group for all that stands still, which
/// is never touched, and one for all that can move.
#[derive(Clone)]
pub struct Colliders {
    pub list: Vec<Collider>,
    pub tree: Bvh,
    /// The number that the first has in the world.
    pub first: u32,
}

#[derive(Clone)]
pub struct Collider {
    /// `None` when the shape is in world space already.
    pub placement: Option<Placement>,
    pub shape: u32,
    pub node: NodeId,
    pub layer: LayerMask,
    pub no_teleport: bool,
    pub drawn: bool,
    pub double_sided: bool,
    pub glass: bool,
    pub cutout: bool,
    pub backdrop: bool,
    pub nav_mesh: bool,
    /// A loop or the host moves it.
    pub travels: bool,
}

#[derive(Clone)]
pub struct Placement {
    pub world_from_mesh: Affine3A,
    /// The absolute values of the matrix, which turn a box's half size.
    pub spread: Mat3A,
    pub mirrored: bool,
}

impl Placement {
    pub fn of(world_from_mesh: Affine3A) -> Self {
        Self {
            world_from_mesh,
            spread: world_from_mesh.matrix3.abs(),
            mirrored: world_from_mesh.matrix3.determinant() < 0.0,
        }
    }
}

impl Collider {
    #[inline(always)]
    pub fn world_box(&self, node: &BvhNode) -> (Vec3A, Vec3A) {
        let (min, max) = corners_of(node);
        let Some(Placement {
            world_from_mesh,
            spread,
            ..
        }) = &self.placement
        else {
            return (min, max);
        };
        let centre = world_from_mesh.transform_point3a((min + max) * 0.5);
        let half = *spread * ((max - min) * 0.5);
        (centre - half, centre + half)
    }

    /// Wound so that the front is the outside, also under a mirroring transform.
    #[inline(always)]
    pub fn world_triangle(&self, shape: &Shape, leaf: u32) -> [Vec3; 3] {
        let corners = shape
            .geometry
            .corners(*shape.triangles.get(leaf as usize).unwrap_or(&leaf) as usize);
        let Some(placement) = &self.placement else {
            return corners;
        };
        let [a, b, c] = each(corners, |corner| {
            placement.world_from_mesh.transform_point3(corner)
        });
        if placement.mirrored {
            [a, c, b]
        } else {
            [a, b, c]
        }
    }
}

#[inline(always)]
pub fn corners_of(node: &BvhNode) -> (Vec3A, Vec3A) {
    (node.mins().into(), node.maxs().into())
}
