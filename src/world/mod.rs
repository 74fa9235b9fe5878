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
mod doorways;
#[cfg(feature = "play")]
mod drawn;
mod edits;
mod extent;
mod filter;
mod from_level;
mod intersection;
mod layers;
#[cfg(feature = "play")]
mod loose;
mod moving;
mod shapes;
mod slivers;
mod sphere_cast;
mod state;
#[cfg(test)]
pub mod test_scene;
mod traversal;
#[cfg(feature = "play")]
mod unseen;

use std::fmt;
use std::sync::Arc;

use glam::{DVec3, Vec3};

use crate::level::{DoorCandidate, Ladder, Mover, NamedPlace, Node};
use crate::math::Bounds;
pub use builder::{MeshId, NodeOptions, WorldBuilder};
pub use capsule::{Capsule, ClosestPoint};
pub use cast::Hit;
pub use collider::NodeId;
use collider::{Collider, ColliderSet, Shape};
pub use curves::{Parabola, Spline};
#[cfg(feature = "play")]
pub use drawn::DrawnHit;
use edits::Edits;
pub use filter::{Cutouts, Filter, NavMeshes};
pub use layers::LayerMask;
use moving::RestPose;
pub use moving::{AttachedPoint, Motion};
pub use state::{Door, DoorUser, WorldOwner, WorldState};
pub use traversal::{AabbCorners, aabbs_overlap};
#[cfg(feature = "play")]
pub use {edits::NodeEdit, loose::LooseColliders, unseen::MAX_PROXY_HEIGHT};

/// The part of a world that never changes and that its clones share. It takes long to free.
pub(crate) struct SharedWorld {
    shapes: Vec<Shape>,
    static_colliders: ColliderSet,
    nodes: Vec<Node>,
    /// What is drawn but not solid, once [`World::build_decor`] has been called.
    #[cfg(feature = "play")]
    decor: std::sync::OnceLock<drawn::Decor>,
}

/// The solid triangles of a level, ready for casts. Triangles are solid from both sides.
///
/// A clone shares the triangles, and has its own poses for the nodes that move.
#[derive(Clone)]
pub struct World {
    shared: Arc<SharedWorld>,
    moving: ColliderSet,
    edits: Edits,
    /// The rest pose of each moving collider, in the same order.
    rest_poses: Arc<[RestPose]>,
    movers: Arc<[Mover]>,
    /// The current transform of each mover, in the same order.
    motions: Vec<Motion>,
    /// The level's door candidates that passed as doors, each with its index among the candidates.
    doors: Arc<[(u32, DoorCandidate)]>,

    pub(crate) ladders: Arc<[Ladder]>,
    /// The node of each of the other candidates, with the reason why it is no door.
    pub(crate) rejected_doors: Arc<[(NodeId, &'static str)]>,
    /// The ground that was added round a building that had none.
    added_ground: Option<NodeId>,
    layers: Vec<String>,
    /// The AABB of everything solid. It grows to hold wherever a mover has been.
    pub(crate) bounds: Bounds,
    /// The AABB where most triangles are, which leaves out a sky dome and a ground that runs to the
    /// horizon.
    pub(crate) core_bounds: Bounds,
    /// The AABB of everything solid but the sky meshes.
    pub(crate) bounds_without_sky: Bounds,
    /// The AABB of the buildings and objects, without the ground round them. It may be empty.
    #[cfg_attr(
        not(feature = "play"),
        expect(dead_code, reason = "only the overview reads it")
    )]
    pub(crate) structure_bounds: Bounds,
    /// The centroids of some near-horizontal triangles, for when a grid of ray casts finds no
    /// ground.
    pub(crate) floor_centroids: Vec<Vec3>,
    pub(crate) spawn: Option<NamedPlace>,
    anchors: Vec<NamedPlace>,
    pub(crate) cameras: Vec<NamedPlace>,
    pub(crate) rooms: Arc<[crate::level::Room]>,
    #[cfg(feature = "play")]
    storeys: Arc<[crate::level::NamedStorey]>,
    origin: DVec3,
}

/// Prints a summary, since a world may hold millions of triangles.
impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World")
            .field("nodes", &self.shared.nodes.len())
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
    pub(crate) fn file_point(&self, in_world: Vec3) -> crate::level::FilePoint {
        crate::level::FilePoint {
            origin: self.origin,
            in_world,
        }
    }

    /// The name that the file has for the highest storey that begins under `y`.
    #[cfg(feature = "play")]
    pub(crate) fn storey_under(&self, y: f32) -> Option<&str> {
        Some(&self.storeys.iter().rfind(|storey| storey.y < y)?.name)
    }

    /// A node's name in the file, or `nodes[N]` if it has none.
    pub fn node_name(&self, node: NodeId) -> &str {
        self.shared
            .nodes
            .get(node.0 as usize)
            .map_or("", |node| &node.name)
    }

    /// A node's index among the nodes of its glTF file. Other formats, and a level of several files,
    /// have numbers of their own. `None` if it is from no file.
    pub fn node_index(&self, node: NodeId) -> Option<usize> {
        Some(self.shared.nodes.get(node.0 as usize)?.source? as usize)
    }

    /// The layer with this name, in any letter case. Nodes without a layer are on `default`.
    pub fn layer(&self, name: &str) -> Option<LayerMask> {
        self.layers
            .iter()
            .position(|layer| layer.eq_ignore_ascii_case(name))
            .map(LayerMask::from_index)
    }

    /// The layer that a node is on.
    pub fn layer_of(&self, node: NodeId) -> LayerMask {
        self.shared
            .nodes
            .get(node.0 as usize)
            .map_or(LayerMask::NONE, |node| {
                LayerMask::from_index(node.layer.into())
            })
    }

    /// Every solid triangle in world space, for a view of what collision sees. Nav meshes, which
    /// stop nothing, are left out.
    pub fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.collider_sets(Filter::ALL)
            .flat_map(|set| &set.list)
            .filter(|collider| collider.is_first_of_instance && !collider.nav_mesh)
            .filter(|collider| self.accepts(Filter::ALL, collider))
            .flat_map(|collider| {
                let geometry = &self.shared.shapes[collider.shape as usize].geometry;
                (0..geometry.triangles.len())
                    .map(|index| collider.transform_triangle(geometry.corners(index)))
            })
    }

    /// The immutable data that this world shares with its clones.
    #[cfg(feature = "play")]
    pub(crate) fn shared(&self) -> &Arc<SharedWorld> {
        &self.shared
    }

    pub(crate) fn collider(&self, hit: &Hit) -> &Collider {
        self.collider_by_id(hit.collider)
    }

    /// The AABB of the shape that was hit.
    fn collider_bounds(&self, hit: &Hit) -> Bounds {
        let collider = self.collider(hit);
        let bounds = self.shared.shapes[collider.shape as usize].bounds();
        match &collider.transform {
            Some(transform) => bounds.transformed(&transform.world_from_mesh),
            None => bounds,
        }
    }

    pub(crate) fn is_added_ground(&self, node: NodeId) -> bool {
        self.added_ground == Some(node)
    }

    fn collider_by_id(&self, id: u32) -> &Collider {
        let set = if id < self.moving.first_id {
            &self.shared.static_colliders
        } else if id < self.edits.loose.first_id {
            &self.moving
        } else {
            &self.edits.loose
        };
        &set.list[(id - set.first_id) as usize]
    }

    /// The collider sets that a query must search: the static one, the moving one if the filter includes
    /// it, and the loose one.
    #[inline]
    fn collider_sets(&self, filter: Filter) -> impl Iterator<Item = &ColliderSet> + use<'_> {
        let has_moving = filter.moving && !self.moving.list.is_empty();
        let loose = &self.edits.loose;
        let count = 1 + usize::from(has_moving) + usize::from(!loose.list.is_empty());
        let second = if has_moving { &self.moving } else { loose };
        [&self.shared.static_colliders, second, loose]
            .into_iter()
            .take(count)
    }

    #[inline]
    fn accepts(&self, filter: Filter, collider: &Collider) -> bool {
        filter.accepts(collider)
            && if filter.as_loaded {
                !collider.is_loose
            } else {
                self.edits.keeps(collider, filter.ghosts)
            }
    }

    pub(crate) fn is_no_teleport(&self, hit: &Hit) -> bool {
        self.collider(hit).no_teleport
            || self
                .edits
                .of(hit.node)
                .contains(edits::NodeEdit::NO_TELEPORT)
    }

    /// Whether a node is part of something that looks like a door, also one that stays shut.
    #[cfg(feature = "play")]
    pub(crate) fn is_door_candidate(&self, node: NodeId) -> bool {
        self.shared.nodes[node.0 as usize].door.is_some()
    }

    /// The index among the doors of the one that a node is part of.
    #[cfg(feature = "play")]
    pub(crate) fn door_of(&self, node: NodeId) -> Option<usize> {
        self.door_of_candidate(self.shared.nodes[node.0 as usize].door?)
    }

    pub(crate) fn is_nav_mesh(&self, collider: u32) -> bool {
        self.collider_by_id(collider).nav_mesh
    }

    pub(crate) fn node_of(&self, collider: u32) -> NodeId {
        self.collider_by_id(collider).node
    }
}
