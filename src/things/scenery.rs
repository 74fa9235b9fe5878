//! The level, as the solver knows it. Only the triangles near something loose are copied into rapier,
//! cell by cell, so a level with nothing loose costs nothing however large it is.

use std::collections::{BTreeMap, HashMap, HashSet};

use glam::{Affine3A, IVec3, Vec3};
use rapier3d::prelude::{
    ActiveHooks, ColliderHandle, PhysicsWorld, Pose, RigidBodyBuilder, RigidBodyHandle, SharedShape,
};

use super::probe::STILL;
use super::shapes;
use crate::level::physics::{CollisionShape, PlacedCollider};
use crate::level::{Level, NodeTree};
use crate::math::{Bounds, area_vector, rounding_error};
use crate::world::{Door, NodeEdit, NodeId, World, aabbs_overlap};

/// The side of the smallest cells, in metres. A larger thing asks for larger ones.
const MIN_CELL_SIZE: f32 = 0.5;

/// Longer triangles are split. In f32, the normal between one of 40 m and a pencil is now and then far
/// enough off to kick the pencil through it.
const MAX_EDGE: f32 = 3.0;

/// The level as it was loaded, from which the scenery is copied and in which things are found.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub level: &'a Level,
    pub tree: &'a NodeTree,
    pub world: &'a World,
}

impl Source<'_> {
    /// Whether a node is where it was loaded, and solid.
    pub fn is_in_place(&self, node: NodeId) -> bool {
        !self.level.nodes[node.0 as usize].is_loose
            && (self.world.edit_of(node) - NodeEdit::NO_TELEPORT).is_empty()
    }

    fn fixed_collider(&self, node: u32) -> Option<&PlacedCollider> {
        let fixed = &self.level.physics.fixed;
        Some(&fixed[fixed.binary_search_by_key(&node, |it| it.node).ok()?])
    }
}

/// A mover that things can ride.
struct Platform {
    mover: u32,
    nodes: Vec<u32>,
    rest_bounds: Bounds,
    /// Its kinematic body, once something loose has come near.
    body: Option<RigidBodyHandle>,
    /// Its poses in the last frame and in this one.
    poses: [Affine3A; 2],
}

fn rigid_part(transform: &Affine3A) -> Pose {
    let (_, rotation, translation) = transform.to_scale_rotation_translation();
    let pose = Pose::from_parts(translation, rotation.normalize());
    if pose.is_finite() {
        pose
    } else {
        Pose::IDENTITY
    }
}

/// Halves a triangle until it is short, and visits the pieces that may be in a cell.
fn visit_pieces(mut corners: [Vec3; 3], cell: Bounds, visit: &mut impl FnMut([Vec3; 3])) {
    if !cell.overlaps(Bounds::from_points(corners)) {
        return;
    }
    let lengths = Vec3::from([0, 1, 2].map(|edge| corners[edge].distance(corners[(edge + 1) % 3])));
    corners.rotate_left(lengths.max_position());
    let [a, b, c] = corners;
    if lengths.max_element() <= MAX_EDGE.max(cell.size().x) + 10.0 * rounding_error(cell.min, 0.0) {
        return visit(corners);
    }
    visit_pieces([a, a.midpoint(b), c], cell, visit);
    visit_pieces([a.midpoint(b), b, c], cell, visit);
}

#[derive(Default)]
pub struct Scenery {
    /// The cells that have been copied, each with the bits of its size.
    cells: HashSet<(u32, IVec3)>,
    /// The triangles that have been copied. One that lies in several cells comes with the first.
    triangles: HashSet<(u32, [u32; 9])>,
    colliders: HashMap<u32, Vec<ColliderHandle>>,
    /// The colliders that are parts of doors, each with its door's index.
    door_parts: Vec<(usize, ColliderHandle)>,
    platforms: Vec<Platform>,
}

impl Scenery {
    pub fn new(physics: &mut PhysicsWorld, source: Source) -> Self {
        let Source { level, tree, world } = source;
        let mut scenery = Self::default();
        for placed in level
            .physics
            .fixed
            .iter()
            .filter(|it| source.is_in_place(NodeId(it.node)))
        {
            for (pose, shape) in shapes::declared(placed, Vec3::ZERO) {
                let collider = shapes::collider(shape, placed.material).position(pose);
                scenery.remember(world, placed.node, physics.insert_collider(collider, None));
            }
        }
        let mut by_mover = BTreeMap::<u32, Vec<u32>>::new();
        for (index, node) in (0..).zip(&level.nodes) {
            if let Some(mover) = node.mover.filter(|_| source.is_in_place(NodeId(index))) {
                by_mover.entry(mover).or_default().push(index);
            }
        }
        scenery
            .platforms
            .extend(by_mover.into_iter().map(|(mover, nodes)| {
                Platform {
                    mover,
                    rest_bounds: nodes
                        .iter()
                        .fold(Bounds::EMPTY, |all, &it| all.union(tree.bounds(it))),
                    nodes,
                    body: None,
                    poses: [world.world_from_rest(Some(mover)); 2],
                }
            }));
        scenery
    }

    fn remember(&mut self, world: &World, node: u32, collider: ColliderHandle) {
        self.colliders.entry(node).or_default().push(collider);
        self.door_parts
            .extend(world.door_of(NodeId(node)).map(|door| (door, collider)));
    }

    fn add_mesh(
        &mut self,
        physics: &mut PhysicsWorld,
        source: Source,
        node: u32,
        mut triangles: Vec<[Vec3; 3]>,
        body: Option<RigidBodyHandle>,
    ) {
        triangles.retain(|&corners| area_vector(corners).try_normalize().is_some());
        let indices = Vec::from_iter(
            (0..triangles.len() as u32).map(|it| [0, 1, 2].map(|corner| 3 * it + corner)),
        );
        if let Ok(shape) = SharedShape::trimesh(triangles.into_flattened(), indices) {
            let material = source
                .fixed_collider(node)
                .map(|it| it.material)
                .unwrap_or_default();
            self.remember(
                source.world,
                node,
                physics.insert_collider(
                    shapes::collider(shape, material)
                        .active_hooks(ActiveHooks::MODIFY_SOLVER_CONTACTS),
                    body,
                ),
            );
        }
    }

    fn copy_cell(&mut self, physics: &mut PhysicsWorld, source: Source, cell: Bounds) {
        let has_own_shape = |node| {
            source
                .fixed_collider(node)
                .is_some_and(|it| !matches!(it.shape, CollisionShape::Drawn))
        };
        let mut by_node = BTreeMap::<u32, Vec<[Vec3; 3]>>::new();
        source.world.visit_triangles(
            STILL,
            |aabb| aabbs_overlap(cell, aabb),
            |corners, collider| {
                let node = source.world.node_of(collider);
                if source.is_in_place(node) && !has_own_shape(node.0) {
                    visit_pieces(corners, cell, &mut |piece| {
                        if self.triangles.insert((node.0, bytemuck::cast(piece))) {
                            by_node.entry(node.0).or_default().push(piece);
                        }
                    });
                }
                true
            },
        );
        for (node, triangles) in by_node {
            self.add_mesh(physics, source, node, triangles, None);
        }
    }

    /// Makes sure that the solver has all of the still level that is in a region. Returns a box round it of
    /// which that is then true.
    pub fn cover(&mut self, physics: &mut PhysicsWorld, source: Source, region: Bounds) -> Bounds {
        let size = (region.size().max_element() / 2.0)
            .max(MIN_CELL_SIZE)
            .log2()
            .ceil()
            .exp2();
        let [first, last] = [region.min, region.max].map(|it| (it / size).floor().as_ivec3());
        for x in first.x..=last.x {
            for y in first.y..=last.y {
                for z in first.z..=last.z {
                    let cell = IVec3::new(x, y, z);
                    if self.cells.insert((size.to_bits(), cell)) {
                        let min = cell.as_vec3() * size;
                        self.copy_cell(
                            physics,
                            source,
                            Bounds {
                                min,
                                max: min + size,
                            },
                        );
                    }
                }
            }
        }
        Bounds {
            min: first.as_vec3() * size,
            max: (last.as_vec3() + 1.0) * size,
        }
    }

    /// Makes sure that the solver has the movers that are now in a region.
    pub fn cover_movers(&mut self, physics: &mut PhysicsWorld, source: Source, region: Bounds) {
        for index in 0..self.platforms.len() {
            let platform = &mut self.platforms[index];
            if platform.body.is_some()
                || !region.overlaps(platform.rest_bounds.transformed(&platform.poses[1]))
            {
                continue;
            }
            let body =
                RigidBodyBuilder::kinematic_position_based().pose(rigid_part(&platform.poses[0]));
            platform.body = Some(physics.insert_body(body));
            let (body, nodes) = (platform.body, std::mem::take(&mut platform.nodes));
            for node in nodes {
                let solid = source
                    .tree
                    .own_instances(source.level, node)
                    .filter(|it| it.solid);
                let triangles = solid.flat_map(|it| source.level.triangles_of(it)).collect();
                self.add_mesh(physics, source, node, triangles, body);
            }
        }
    }

    pub fn remove_node(&mut self, physics: &mut PhysicsWorld, node: u32) {
        for collider in self.colliders.remove(&node).unwrap_or_default() {
            physics.remove_collider(collider);
        }
    }

    pub fn remove_all(&mut self, physics: &mut PhysicsWorld) {
        let mut nodes = Vec::from_iter(self.colliders.keys().copied());
        // The order decides which handles are used again, and so that of the solver's contacts.
        nodes.sort_unstable();
        for node in nodes {
            self.remove_node(physics, node);
        }
        for body in self.platforms.drain(..).filter_map(|it| it.body) {
            physics.remove_body(body);
        }
    }

    /// Takes this frame's poses of the movers, and calls `disturb` with the AABB of each that moves.
    pub fn follow_movers(&mut self, world: &World, mut disturb: impl FnMut(Bounds)) {
        for platform in &mut self.platforms {
            platform.poses = [
                platform.poses[1],
                world.world_from_rest(Some(platform.mover)),
            ];
            if platform.poses[0] != platform.poses[1] {
                disturb(platform.rest_bounds.transformed(&platform.poses[1]));
            }
        }
    }

    /// Gets ready for a step that ends this share of the way through the frame. A door that is not shut
    /// stops nothing, as it does not stop the player.
    pub fn prepare_step(
        &self,
        physics: &mut PhysicsWorld,
        doors: &[Door],
        share: f32,
        was_idle: bool,
    ) {
        for platform in &self.platforms {
            let Some(body) = platform.body.map(|it| &mut physics.bodies[it]) else {
                continue;
            };
            let [before, now] = platform.poses.each_ref().map(rigid_part);
            if was_idle {
                body.set_position(before, false);
            }
            body.set_next_kinematic_position(before.lerp(&now, share));
        }
        for &(door, handle) in &self.door_parts {
            let is_shut = doors.get(door).is_none_or(|door| door.openness == 0.0);
            if physics
                .colliders
                .get(handle)
                .is_some_and(|it| it.is_enabled() != is_shut)
            {
                physics.colliders[handle].set_enabled(is_shut);
            }
        }
    }
}
