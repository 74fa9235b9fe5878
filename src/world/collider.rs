//! The two levels of the world's BVH: shapes at the bottom, and at the top the colliders that
//! instance them.

use std::sync::Arc;

use glam::{Affine3A, Mat3A, Vec3, Vec3A};
use parry3d::bounding_volume::Aabb;
use parry3d::partitioning::{Bvh, BvhNode};

use super::layers::LayerMask;
use crate::level::Geometry;
use crate::math::{Bounds, map3};

/// A shape's AABB is rounded when it is transformed, and with this margin still holds its
/// triangles.
pub const AABB_MARGIN: f32 = 1e-3;

/// A maximum that is above the y of any normal.
pub const UNBOUNDED_NORMAL_Y: f32 = 2.0;

/// A node of the level, such as the one that a cast hit.
/// [`World::node_name`](crate::World::node_name) names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeId(pub(crate) u32);

/// A mesh, or a piece of a large one, with its bottom-level BVH.
pub struct Shape {
    pub geometry: Arc<Geometry>,
    /// The triangle index of each BVH leaf. Empty when the leaves are the mesh's triangles.
    pub triangles: Box<[u32]>,
    /// The BVH, or `None` for a whole mesh that is tiny. A BVH would take more memory than that
    /// mesh, and save nothing.
    pub bvh: Option<Box<Bvh>>,
    /// An upper bound on the absolute y of the shape's normals.
    pub max_normal_y: f32,
}

impl Shape {
    /// A leaf node for each triangle of a shape that has no BVH.
    fn leaves_without_bvh(&self) -> impl Iterator<Item = (u32, BvhNode)> {
        (0..self.geometry.triangles.len() as u32).map(|leaf| {
            let [a, b, c] = self.corners(leaf);
            let bounds = Aabb::new(a.min(b).min(c), a.max(b).max(c));
            (leaf, BvhNode::leaf(bounds, leaf))
        })
    }

    pub fn bounds(&self) -> Bounds {
        let Some(bvh) = &self.bvh else {
            return Bounds::from_points(self.geometry.positions.iter().copied());
        };
        let Aabb { mins, maxs } = bvh.root_aabb();
        Bounds {
            min: mins,
            max: maxs,
        }
    }

    /// Calls `visit` on the leaves that pass `node_test`, until it returns false. Returns whether
    /// it never did.
    #[inline]
    pub fn visit_leaves(
        &self,
        node_test: impl Fn(&BvhNode) -> bool,
        mut visit: impl FnMut(u32) -> bool,
    ) -> bool {
        match &self.bvh {
            Some(bvh) => bvh.leaves(node_test).all(visit),
            None => self
                .leaves_without_bvh()
                .all(|(leaf, node)| !node_test(&node) || visit(leaf)),
        }
    }

    /// The lowest cost of a leaf, if it is under `max_cost`. Both functions are given the lowest
    /// cost so far.
    #[inline]
    pub fn find_min_cost(
        &self,
        max_cost: f32,
        node_cost: impl Fn(&BvhNode, f32) -> f32,
        leaf_cost: impl Fn(u32, f32) -> Option<f32>,
    ) -> Option<f32> {
        if let Some(bvh) = &self.bvh {
            return Some(bvh.find_best(max_cost, node_cost, leaf_cost)?.1);
        }
        let mut min_cost = max_cost;
        for (leaf, node) in self.leaves_without_bvh() {
            if node_cost(&node, min_cost) < min_cost.min(f32::MAX) {
                min_cost = leaf_cost(leaf, min_cost).map_or(min_cost, |cost| cost.min(min_cost));
            }
        }
        (min_cost < max_cost).then_some(min_cost)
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

/// Colliders with a top-level BVH over them. The world has one set for all that is static, which is
/// never refitted, and one for all that can move.
#[derive(Clone)]
pub struct ColliderSet {
    pub list: Vec<Collider>,
    /// The BVH leaves out the colliders at the end of the list, which are duplicates of others.
    pub bvh: Bvh,
    /// The world-wide id of the first collider.
    pub first_id: u32,
}

/// An instance of a shape, with the flags that query filters test.
#[derive(Clone)]
pub struct Collider {
    /// The instance's transform, or `None` when the shape is in world space already.
    pub transform: Option<ColliderTransform>,
    pub shape: u32,
    /// Whether this is the first collider of a mesh instance. Those of the mesh's other shapes
    /// follow it.
    pub is_first_of_instance: bool,
    /// An upper bound on the y of the normals in world space. A search for ground uses it to skip
    /// grass and walls.
    pub max_normal_y: f32,
    pub node: NodeId,
    pub layer: LayerMask,
    pub no_teleport: bool,
    pub drawn: bool,
    pub double_sided: bool,
    pub glass: bool,
    /// Whether it is blended with an alpha of 0, so that drawing it shows nothing.
    pub transparent: bool,
    pub cutout: bool,
    pub foliage: bool,
    pub backdrop: bool,
    pub nav_mesh: bool,
    /// Whether the collider is a moving platform: a looping animation or the host moves it.
    pub is_platform: bool,
    /// Whether this is the copy that goes with a loose thing.
    pub is_loose: bool,
    /// Whether that thing now stops neither the body nor the arc.
    pub is_ghost: bool,
}

/// A collider's transform, with what queries need of it precomputed.
#[derive(Clone)]
pub struct ColliderTransform {
    pub world_from_mesh: Affine3A,
    /// The absolute values of the matrix, which transform an AABB's half extents (Arvo's method).
    pub abs_matrix: Mat3A,
    pub mirrored: bool,
}

impl ColliderTransform {
    pub fn new(world_from_mesh: Affine3A) -> Self {
        Self {
            world_from_mesh,
            abs_matrix: world_from_mesh.matrix3.abs(),
            mirrored: world_from_mesh.matrix3.determinant() < 0.0,
        }
    }
}

impl Collider {
    /// All that decides which queries hit the collider, and how they treat it.
    pub fn filter_key(&self) -> (LayerMask, [bool; 10]) {
        let flags = [
            self.no_teleport,
            self.drawn,
            self.double_sided,
            self.glass,
            self.transparent,
            self.cutout,
            self.foliage,
            self.backdrop,
            self.nav_mesh,
            self.is_platform,
        ];
        (self.layer, flags)
    }

    #[inline(always)]
    pub fn world_aabb(&self, node: &BvhNode) -> (Vec3A, Vec3A) {
        let (min, max) = node_aabb(node);
        let Some(ColliderTransform {
            world_from_mesh,
            abs_matrix,
            ..
        }) = &self.transform
        else {
            return (min, max);
        };
        let centre = world_from_mesh.transform_point3a((min + max) * 0.5);
        let half = *abs_matrix * ((max - min) * 0.5);
        (centre - half, centre + half)
    }

    #[inline(always)]
    pub fn world_triangle(&self, shape: &Shape, leaf: u32) -> [Vec3; 3] {
        self.transform_triangle(shape.corners(leaf))
    }

    /// Transforms a triangle to world space, wound so that the front is the outside, also under a
    /// mirroring transform.
    #[inline(always)]
    pub fn transform_triangle(&self, corners: [Vec3; 3]) -> [Vec3; 3] {
        let Some(transform) = &self.transform else {
            return corners;
        };
        let [a, b, c] = map3(corners, |corner| {
            transform.world_from_mesh.transform_point3(corner)
        });
        if transform.mirrored {
            [a, c, b]
        } else {
            [a, b, c]
        }
    }
}

#[inline(always)]
pub fn node_aabb(node: &BvhNode) -> (Vec3A, Vec3A) {
    (node.mins().into(), node.maxs().into())
}
