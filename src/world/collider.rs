//! The two levels of the world's trees: shapes, and the colliders that place them.

use std::sync::Arc;

use glam::{Affine3A, Mat3A, Vec3, Vec3A};
use parry3d::bounding_volume::Aabb;
use parry3d::partitioning::{Bvh, BvhNode};

use super::layers::LayerMask;
use crate::level::Geometry;
use crate::math::{Bounds, each};

/// A shape's box is rounded when it is transformed, and must still hold its triangles.
pub const BOX_MARGIN: f32 = 1e-3;

/// More than the y of any normal.
pub const ANY_SLOPE: f32 = 2.0;

/// A node of the level, such as the one that a cast hit.
/// [`World::node_name`](crate::World::node_name) names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeId(pub(crate) u32);

/// A mesh, or a piece of a large one, with its tree.
pub struct Shape {
    pub geometry: Arc<Geometry>,
    /// The triangle of each leaf. Empty when the leaves are the mesh's triangles.
    pub triangles: Box<[u32]>,
    /// `None` for a whole mesh that is tiny. A tree would take more room than it, and save nothing.
    pub tree: Option<Box<Bvh>>,
    /// No normal has a larger y, up or down.
    pub flattest: f32,
}

impl Shape {
    /// Each triangle of a shape that has no tree.
    fn loose_leaves(&self) -> impl Iterator<Item = (u32, BvhNode)> {
        (0..self.geometry.triangles.len() as u32).map(|leaf| {
            let [a, b, c] = self.corners(leaf);
            let bounds = Aabb::new(a.min(b).min(c), a.max(b).max(c));
            (leaf, BvhNode::leaf(bounds, leaf))
        })
    }

    pub fn bounds(&self) -> Bounds {
        let Some(tree) = &self.tree else {
            return Bounds::of(self.geometry.positions.iter().copied());
        };
        let Aabb { mins, maxs } = tree.root_aabb();
        Bounds {
            min: mins,
            max: maxs,
        }
    }

    /// Shows `visit` the leaves that are `wanted`, until it returns false. Returns whether it never
    /// did.
    #[inline]
    pub fn all_leaves(
        &self,
        wanted: impl Fn(&BvhNode) -> bool,
        mut visit: impl FnMut(u32) -> bool,
    ) -> bool {
        match &self.tree {
            Some(tree) => tree.leaves(wanted).all(visit),
            None => self
                .loose_leaves()
                .all(|(leaf, node)| !wanted(&node) || visit(leaf)),
        }
    }

    /// The least cost of a leaf, if it is under `to_beat`. Both functions are given the least so
    /// far.
    #[inline]
    pub fn least_cost(
        &self,
        to_beat: f32,
        of_box: impl Fn(&BvhNode, f32) -> f32,
        of_leaf: impl Fn(u32, f32) -> Option<f32>,
    ) -> Option<f32> {
        if let Some(tree) = &self.tree {
            return Some(tree.find_best(to_beat, of_box, of_leaf)?.1);
        }
        let mut least = to_beat;
        for (leaf, node) in self.loose_leaves() {
            if of_box(&node, least) < least.min(f32::MAX) {
                least = of_leaf(leaf, least).map_or(least, |cost| cost.min(least));
            }
        }
        (least < to_beat).then_some(least)
    }

    #[inline(always)]
    pub fn triangle(&self, leaf: u32) -> u32 {
        *self.triangles.get(leaf as usize).unwrap_or(&leaf)
    }

    #[inline(always)]
    pub fn corners(&self, leaf: u32) -> [Vec3; 3] {
        self.geometry.corners(self.triangle(leaf) as usize)
    }
}

/// Colliders with a tree over them. The world has one such group for all that stands still, which
/// is never touched, and one for all that can move.
#[derive(Clone)]
pub struct Colliders {
    pub list: Vec<Collider>,
    /// It leaves out those at the end of the list, which are copies of others.
    pub tree: Bvh,
    /// The number that the first has in the world.
    pub first: u32,
}

#[derive(Clone)]
pub struct Collider {
    /// `None` when the shape is in world space already.
    pub placement: Option<Placement>,
    pub shape: u32,
    /// The other shapes of its mesh follow it.
    pub is_first_of_its_mesh: bool,
    /// No normal has a larger y in the world. A search for ground passes over grass and walls by
    /// it.
    pub flattest: f32,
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
    /// All that decides which queries meet it, and what they make of it.
    pub fn nature(&self) -> (LayerMask, [bool; 8]) {
        let flags = [
            self.no_teleport,
            self.drawn,
            self.double_sided,
            self.glass,
            self.cutout,
            self.backdrop,
            self.nav_mesh,
            self.travels,
        ];
        (self.layer, flags)
    }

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

    #[inline(always)]
    pub fn world_triangle(&self, shape: &Shape, leaf: u32) -> [Vec3; 3] {
        self.placed(shape.corners(leaf))
    }

    /// Wound so that the front is the outside, also under a mirroring transform.
    #[inline(always)]
    pub fn placed(&self, corners: [Vec3; 3]) -> [Vec3; 3] {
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
