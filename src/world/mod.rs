//! The level as rapier's bounding-volume trees, and the queries on them. Nothing here knows about a
//! player.
//!
//! Each mesh has its trees once, however often and at whatever scale it is placed. A query brings
//! the boxes and triangles that it meets into world space, where gravity points down and the body
//! is round.

mod builder;
mod capsule;
mod cast;
mod collider;
mod curves;
mod filter;
mod layers;
mod near;
mod trace;
mod trees;

use std::fmt;

use glam::{DVec3, Vec3, Vec3A};
use rapier3d::parry::partitioning::Bvh;

use crate::level::{NamedPlace, Node};
use crate::math::Bounds;
pub use builder::{MeshId, NodeOptions, WorldBuilder};
pub use capsule::{Capsule, Nearest};
pub use cast::Hit;
pub use collider::NodeId;
use collider::{Collider, Shape, corners_of};
pub use curves::{Parabola, Spline};
pub use filter::{Cutouts, Filter, NavMeshes};
pub use layers::LayerMask;

/// The solid triangles of a level, ready for casts. Triangles are solid from both sides.
pub struct World {
    shapes: Vec<Shape>,
    colliders: Vec<Collider>,
    tree: Bvh,
    nodes: Vec<Node>,
    layers: Vec<String>,
    pub(crate) bounds: Bounds,
    /// Where most triangles are, which leaves out a sky dome and a ground that runs to the horizon.
    pub(crate) core: Bounds,
    /// The lowest point of anything that is not a backdrop.
    pub(crate) base: f32,
    /// The middles of some level triangles, for when a grid of probes finds no ground.
    pub(crate) level_spots: Vec<Vec3>,
    pub(crate) spawn: Option<NamedPlace>,
    anchors: Vec<NamedPlace>,
    pub(crate) cameras: Vec<NamedPlace>,
    origin: DVec3,
}

/// A summary, since a world may hold millions of triangles.
impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World")
            .field("nodes", &self.nodes.len())
            .field("layers", &self.layers)
            .field("anchors", &self.anchors.len())
            .field("bounds", &self.bounds)
            .finish_non_exhaustive()
    }
}

impl World {
    /// The anchors, where their author put them. [`Judge::anchors`](crate::Judge::anchors) has them
    /// on the ground.
    pub fn anchors(&self) -> &[NamedPlace] {
        &self.anchors
    }

    /// The [origin](crate::Level::origin) of its level: add it to a point of the world to get the
    /// file's own coordinates.
    pub fn origin(&self) -> DVec3 {
        self.origin
    }

    #[cfg(feature = "play")]
    pub(crate) fn in_file(&self, in_world: Vec3) -> crate::level::FilePoint {
        crate::level::FilePoint {
            origin: self.origin,
            in_world,
        }
    }

    /// A node's name in the file, or `nodes[N]` if it has none.
    pub fn node_name(&self, node: NodeId) -> &str {
        self.nodes
            .get(node.0 as usize)
            .map_or("", |node| &node.name)
    }

    /// The layer with this name, in any letter case. Nodes without a layer are on `default`.
    pub fn layer(&self, name: &str) -> Option<LayerMask> {
        self.layers
            .iter()
            .position(|layer| layer.eq_ignore_ascii_case(name))
            .map(LayerMask::of_index)
    }

    /// The layer that a node is on.
    pub fn layer_of(&self, node: NodeId) -> LayerMask {
        self.nodes
            .get(node.0 as usize)
            .map_or(LayerMask::NONE, |node| {
                LayerMask::of_index(node.layer.into())
            })
    }

    /// Every solid triangle in world space, for a view of what collision sees. Nav meshes, which
    /// stop nothing, are left out.
    pub fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.colliders
            .iter()
            .filter(|collider| !collider.nav_mesh)
            .flat_map(|collider| {
                let shape = &self.shapes[collider.shape as usize];
                (0..shape.tree.leaf_count()).map(move |leaf| collider.world_triangle(shape, leaf))
            })
    }

    pub(crate) fn collider(&self, hit: &Hit) -> &Collider {
        &self.colliders[hit.collider as usize]
    }

    /// Shows `visit` the triangles whose boxes touch `region`, until it returns false. Returns
    /// whether it never did.
    #[inline]
    pub(crate) fn all_near(
        &self,
        region: Bounds,
        filter: Filter,
        mut visit: impl FnMut([Vec3; 3], u32) -> bool,
    ) -> bool {
        let low = Vec3A::from(region.min);
        let high = Vec3A::from(region.max);
        let touches = |(min, max): (Vec3A, Vec3A)| (min.cmple(high) & max.cmpge(low)).all();
        self.tree
            .leaves(|node| touches(corners_of(node)))
            .all(|index| {
                let collider = &self.colliders[index as usize];
                if !filter.admits(collider) {
                    return true;
                }
                let shape = &self.shapes[collider.shape as usize];
                let mut leaves = shape.tree.leaves(|node| touches(collider.world_box(node)));
                leaves.all(|leaf| visit(collider.world_triangle(shape, leaf), index))
            })
    }

    pub(crate) fn is_nav_mesh(&self, collider: u32) -> bool {
        self.colliders[collider as usize].nav_mesh
    }

    pub(crate) fn node_of(&self, collider: u32) -> NodeId {
        self.colliders[collider as usize].node
    }
}
