//! The level as rapier's bounding-volume trees, and the queries on them. Nothing here knows about a player.
//!
//! Each mesh has its trees once, however often and at whatever scale it is placed. A query brings the boxes and
//! triangles that it meets into world space, where gravity points down and the body is round.

mod build;
mod cast;
mod curves;
mod filter;
mod nearest;
mod trace;

use std::sync::Arc;

use glam::{Affine3A, Mat3A, Vec3, Vec3A};
use rapier3d::parry::partitioning::{Bvh, BvhNode};

use crate::level::{Geometry, NamedPlace, Node};
use crate::math::{Bounds, each};
pub(crate) use build::split_in_half;
pub use cast::Hit;
pub use curves::{Parabola, Spline};
pub use filter::LayerMask;
pub(crate) use filter::{Cutouts, Filter};
pub(crate) use nearest::Upright;

/// A node of the level, such as the one that a cast hit. [`World::node_name`] names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeId(pub(crate) u32);

/// A mesh, or a piece of a large one, with its tree.
struct Shape {
    geometry: Arc<Geometry>,
    /// The triangle of each leaf. Empty when the shape is the whole mesh.
    triangles: Vec<u32>,
    tree: Bvh,
}

pub(crate) struct Collider {
    /// `None` when the shape is in world space already.
    placement: Option<Placement>,
    shape: u32,
    pub node: NodeId,
    pub layer: LayerMask,
    pub no_teleport: bool,
    pub glass: bool,
    pub cutout: bool,
    pub backdrop: bool,
}

struct Placement {
    world_from_mesh: Affine3A,
    /// The absolute values of the matrix, which turn a box's half size.
    spread: Mat3A,
    mirrored: bool,
}

impl Collider {
    #[inline(always)]
    fn world_box(&self, node: &BvhNode) -> (Vec3A, Vec3A) {
        let (min, max) = corners_of(node);
        let Some(Placement { world_from_mesh, spread, .. }) = &self.placement else { return (min, max) };
        let (centre, half) = (world_from_mesh.transform_point3a((min + max) * 0.5), *spread * ((max - min) * 0.5));
        (centre - half, centre + half)
    }

    /// Wound so that the front is the outside, also under a mirroring transform.
    #[inline(always)]
    fn world_triangle(&self, shape: &Shape, leaf: u32) -> [Vec3; 3] {
        let corners = shape.geometry.corners(*shape.triangles.get(leaf as usize).unwrap_or(&leaf) as usize);
        let Some(placement) = &self.placement else { return corners };
        let [a, b, c] = each(corners, |corner| placement.world_from_mesh.transform_point3(corner));
        if placement.mirrored { [a, c, b] } else { [a, b, c] }
    }
}

#[inline(always)]
fn corners_of(node: &BvhNode) -> (Vec3A, Vec3A) {
    (node.mins().into(), node.maxs().into())
}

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
    pub(crate) anchors: Vec<NamedPlace>,
}

impl World {
    /// A node's name in the file, or `nodes[N]` if it has none.
    pub fn node_name(&self, node: NodeId) -> &str {
        self.nodes.get(node.0 as usize).map_or("", |node| &node.name)
    }

    /// The layer with this name, in any letter case. Nodes without a layer are on `default`.
    pub fn layer(&self, name: &str) -> Option<LayerMask> {
        self.layers.iter().position(|layer| layer.eq_ignore_ascii_case(name)).map(LayerMask::of_index)
    }

    /// The layer that a node is on.
    pub fn layer_of(&self, node: NodeId) -> LayerMask {
        self.nodes.get(node.0 as usize).map_or(LayerMask::NONE, |node| LayerMask::of_index(node.layer.into()))
    }

    /// Every solid triangle in world space, for a view of what collision sees.
    pub fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.colliders.iter().flat_map(|collider| {
            let shape = &self.shapes[collider.shape as usize];
            (0..shape.tree.leaf_count()).map(move |leaf| collider.world_triangle(shape, leaf))
        })
    }

    pub(crate) fn collider(&self, hit: &Hit) -> &Collider {
        &self.colliders[hit.collider as usize]
    }

    /// Shows `visit` the triangles whose boxes touch `region`, until it returns false. Returns whether it never did.
    #[inline]
    pub(crate) fn all_near(
        &self,
        region: Bounds,
        filter: Filter,
        mut visit: impl FnMut([Vec3; 3], u32) -> bool,
    ) -> bool {
        let (low, high) = (Vec3A::from(region.min), Vec3A::from(region.max));
        let touches = |(min, max): (Vec3A, Vec3A)| (min.cmple(high) & max.cmpge(low)).all();
        self.tree.leaves(|node| touches(corners_of(node))).all(|index| {
            let collider = &self.colliders[index as usize];
            let shape = &self.shapes[collider.shape as usize];
            !filter.admits(collider)
                || (shape.tree.leaves(|node| touches(collider.world_box(node))))
                    .all(|leaf| visit(collider.world_triangle(shape, leaf), index))
        })
    }

    pub(crate) fn node_of(&self, collider: u32) -> NodeId {
        self.colliders[collider as usize].node
    }
}
