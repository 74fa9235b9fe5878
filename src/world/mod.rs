//! The level's collision geometry as a two-level BVH (parry's), and the queries on it. Nothing here
//! knows about a player.
//!
//! Each mesh has its BVHs once, however often and at whatever scale it is instanced. A query
//! transforms the AABBs and triangles that it visits into world space, where gravity points down
//! and the body is round.

mod builder;
mod capsule;
mod cast;
mod collider;
mod curves;
mod doors;
mod extent;
mod filter;
mod layers;
mod moving;
mod near;
mod search;
mod shapes;
mod slivers;
mod trace;
mod trees;

use std::fmt;
use std::sync::Arc;

use glam::{DVec3, Vec3};

use crate::level::{DoorClaim, Mover, NamedPlace, Node};
use crate::math::Bounds;
pub use builder::{MeshId, NodeOptions, WorldBuilder};
pub use capsule::{Capsule, Nearest};
pub use cast::Hit;
pub use collider::NodeId;
use collider::{Collider, Colliders, Shape};
pub use curves::{Parabola, Spline};
pub use filter::{Cutouts, Filter, NavMeshes};
pub use layers::LayerMask;
use moving::AtRest;
pub use moving::{Motion, Perch};
pub use search::{Corners, touches};

/// The part of a world that never changes and that its clones share. It takes long to free.
pub(crate) struct Bulk {
    shapes: Vec<Shape>,
    still: Colliders,
    nodes: Vec<Node>,
}

/// The solid triangles of a level, ready for casts. Triangles are solid from both sides.
///
/// A clone shares the triangles, and has its own poses for the nodes that move.
#[derive(Clone)]
pub struct World {
    bulk: Arc<Bulk>,
    moving: Colliders,
    /// The rest pose of each moving collider, in the same order.
    at_rest: Arc<[AtRest]>,
    movers: Arc<[Mover]>,
    /// The current transform of each mover, in the same order.
    motions: Vec<Motion>,
    /// The level's door candidates that passed as doors, each with its index among the candidates.
    doors: Arc<[(u32, DoorClaim)]>,

    layers: Vec<String>,
    /// The AABB of everything solid. It grows to hold wherever a mover has been.
    pub(crate) bounds: Bounds,
    /// The AABB where most triangles are, which leaves out a sky dome and a ground that runs to the
    /// horizon.
    pub(crate) core: Bounds,
    /// The AABB of everything solid but the sky meshes.
    pub(crate) built: Bounds,
    /// The AABB of the buildings and objects, without the ground round them. It may be empty.
    #[cfg_attr(
        not(feature = "play"),
        expect(dead_code, reason = "only the overview reads it")
    )]
    pub(crate) standing: Bounds,
    /// The centroids of some near-horizontal triangles, for when a grid of ray casts finds no
    /// ground.
    pub(crate) level_spots: Vec<Vec3>,
    pub(crate) spawn: Option<NamedPlace>,
    anchors: Vec<NamedPlace>,
    pub(crate) cameras: Vec<NamedPlace>,
    origin: DVec3,
}

/// Prints a summary, since a world may hold millions of triangles.
impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World")
            .field("nodes", &self.bulk.nodes.len())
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

    /// The [origin](crate::Level::origin) of the world's level: add it to a point of the world to
    /// get the file's own coordinates.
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
        self.bulk
            .nodes
            .get(node.0 as usize)
            .map_or("", |node| &node.name)
    }

    /// A node's index among the nodes of its glTF file. `None` if it is from no file.
    pub fn node_index(&self, node: NodeId) -> Option<usize> {
        Some(self.bulk.nodes.get(node.0 as usize)?.source? as usize)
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
        self.bulk
            .nodes
            .get(node.0 as usize)
            .map_or(LayerMask::NONE, |node| {
                LayerMask::of_index(node.layer.into())
            })
    }

    /// Every solid triangle in world space, for a view of what collision sees. Nav meshes, which
    /// stop nothing, are left out.
    pub fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.groups(Filter::ALL)
            .flat_map(|set| &set.list)
            .filter(|collider| collider.is_first_of_its_mesh && !collider.nav_mesh)
            .flat_map(|collider| {
                let geometry = &self.bulk.shapes[collider.shape as usize].geometry;
                (0..geometry.triangles.len()).map(|index| collider.placed(geometry.corners(index)))
            })
    }

    /// The immutable data that this world shares with its clones.
    #[cfg(feature = "play")]
    pub(crate) fn bulk(&self) -> &Arc<Bulk> {
        &self.bulk
    }

    pub(crate) fn collider(&self, hit: &Hit) -> &Collider {
        self.numbered(hit.collider)
    }

    fn numbered(&self, id: u32) -> &Collider {
        let set = if id < self.moving.first {
            &self.bulk.still
        } else {
            &self.moving
        };
        &set.list[(id - set.first) as usize]
    }

    /// The collider sets that a query must search: the static one, and the moving one if the filter
    /// includes it.
    #[inline]
    fn groups(&self, filter: Filter) -> impl Iterator<Item = &Colliders> + use<'_> {
        let count = 1 + usize::from(filter.moving && !self.moving.list.is_empty());
        [&self.bulk.still, &self.moving].into_iter().take(count)
    }

    pub(crate) fn is_nav_mesh(&self, collider: u32) -> bool {
        self.numbered(collider).nav_mesh
    }

    pub(crate) fn node_of(&self, collider: u32) -> NodeId {
        self.numbered(collider).node
    }
}
