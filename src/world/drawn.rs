//! Ray casts at what is drawn, solid or not. What is not solid has BVHs of its own, which no other
//! query visits.

use std::cell::Cell;
use std::sync::Arc;

use glam::{Affine3A, Vec3};
use parry3d::partitioning::{Bvh, BvhBuildStrategy};

use super::collider::{Collider, ColliderTransform, NodeId, Shape, node_aabb};
use super::curves::Parabola;
use super::filter::{ANY_NORMAL, Filter, NavMeshes};
use super::from_level::{all_shapes, collider, world_aabb};
use super::intersection::PreparedCast;
use super::{Door, World};
use crate::level::{Geometry, Instance, Level};
use crate::math::rounding_error;

/// A ray of these metres passes everything, since no coordinate is over 1e12.
const RAY_LENGTH: f32 = 1e13;
/// A door that has faded to less than this opacity is looked through.
const MIN_DOOR_OPACITY: f32 = 0.5;
/// A ray goes on from this far behind each face of a faded door, for at most this many faces.
const FACE_CLEARANCE: f32 = 1e-3;
const MAX_FADED_FACES: usize = 64;

/// The first drawn surface along a ray.
#[derive(Clone, Copy)]
pub struct DrawnHit {
    pub point: Vec3,
    /// The triangle's unit normal, on the side that the ray came from.
    pub normal: Vec3,
    pub node: NodeId,
    /// The address of the geometry that was hit, which tells the meshes of a node apart.
    geometry: usize,
}

impl DrawnHit {
    pub fn is_on(&self, geometry: &Arc<Geometry>) -> bool {
        Arc::as_ptr(geometry).addr() == self.geometry
    }
}

/// The instances that are drawn but not solid.
#[derive(Default)]
pub struct Decor {
    shapes: Vec<Shape>,
    fixed: Vec<Collider>,
    bvh: Bvh,
    /// The moving colliders, each with its transform at rest. They are posed for each ray, so that
    /// a step need not refit them.
    moving: Vec<(Collider, Affine3A)>,
}

impl Decor {
    fn new(level: &Level) -> Self {
        let is_decor =
            |instance: &Instance| instance.drawn && !instance.solid && !instance.backdrop;
        let mut decor = Self::default();
        if !level.instances.iter().any(is_decor) {
            return decor;
        }
        let (shapes, ranges) = all_shapes(level, is_decor);
        let mut aabbs = Vec::new();
        for instance in level.instances.iter().filter(|instance| is_decor(instance)) {
            for shape in ranges[instance.mesh as usize].clone() {
                let collider = collider(level, instance, shape, false);
                if level.nodes[instance.node as usize].mover.is_some() {
                    decor.moving.push((collider, instance.world_from_mesh));
                } else {
                    decor.fixed.push(collider);
                    aabbs.push(world_aabb(instance, &shapes[shape]));
                }
            }
        }
        Self {
            shapes,
            bvh: Bvh::from_leaves(BvhBuildStrategy::Binned, &aabbs),
            ..decor
        }
    }

    /// The first hit of a ray. `hits_culled` includes the backs of single-sided faces.
    pub(super) fn cast(
        &self,
        world: &World,
        ray: &Parabola,
        max_distance: f32,
        hits_culled: bool,
    ) -> Option<DrawnHit> {
        let prepared = PreparedCast::new(ray, 0.0);
        let best = Cell::new(None);
        let search = |collider: &Collider, limit: f32| {
            if !world.edits.keeps(collider, true) {
                return None;
            }
            let shape = &self.shapes[collider.shape as usize];
            let entry = |node: &_, limit| {
                prepared.aabb_entry_time::<false>(collider.world_aabb(node), limit)
            };
            shape.find_min_cost(limit, entry, |leaf, limit| {
                let corners = collider.world_triangle(shape, leaf);
                let hit = prepared.intersect_triangle(corners, limit, ANY_NORMAL)?;
                let is_culled = hit.is_backface && !collider.double_sided;
                (hit.rank < limit && (hits_culled || !is_culled)).then(|| {
                    best.set(Some(DrawnHit {
                        point: prepared.point_at(hit.t).as_vec3(),
                        normal: hit.normal,
                        node: collider.node,
                        geometry: Arc::as_ptr(&shape.geometry).addr(),
                    }));
                    hit.rank
                })
            })
        };
        let nearest = self.bvh.find_best(
            max_distance,
            |node, limit| prepared.aabb_entry_time::<false>(node_aabb(node), limit),
            |index, limit| search(&self.fixed[index as usize], limit),
        );
        let mut limit = nearest.map_or(max_distance, |(_, distance)| distance);
        for (collider, rest_from_mesh) in &self.moving {
            let world_from_rest = world.world_from_rest(world.mover_of(collider.node));
            let posed = Collider {
                transform: Some(ColliderTransform::new(world_from_rest * *rest_from_mesh)),
                ..*collider
            };
            limit = search(&posed, limit).unwrap_or(limit);
        }
        best.get()
    }
}

impl World {
    /// Builds the BVHs of what is drawn but not solid, for [`Self::cast_at_drawn`]. `level` is the
    /// one that the world was made from. It can take as long as making the world.
    pub(crate) fn build_decor(&self, level: &Level) {
        self.shared.decor.get_or_init(|| Decor::new(level));
    }

    /// The first drawn surface along a unit direction, however far, other than the sky and the
    /// `doors` that have faded.
    pub(crate) fn cast_at_drawn(
        &self,
        mut from: Vec3,
        direction: Vec3,
        doors: &[Door],
    ) -> Option<DrawnHit> {
        let drawn = Filter {
            ghosts: true,
            invisible: false,
            backdrops: false,
            nav_meshes: NavMeshes::Ignored,
            ..Filter::ALL
        };
        for _ in 0..MAX_FADED_FACES {
            let ray = Parabola::new(from, direction, 0.0);
            let solid = self.cast_arc(&ray, RAY_LENGTH, drawn, 0.0);
            let limit = solid.map_or(RAY_LENGTH, |hit| hit.t);
            let decor = self
                .shared
                .decor
                .get()
                .and_then(|decor| decor.cast(self, &ray, limit, true));
            let hit = decor.or(solid.map(|hit| DrawnHit {
                point: hit.point,
                normal: hit.normal,
                node: hit.node,
                geometry: Arc::as_ptr(
                    &self.shared.shapes[self.collider(&hit).shape as usize].geometry,
                )
                .addr(),
            }))?;
            let door = self.door_of(hit.node).and_then(|door| doors.get(door));
            if door.is_none_or(|door| door.opacity >= MIN_DOOR_OPACITY) {
                return Some(hit);
            }
            from = hit.point + direction * (FACE_CLEARANCE + rounding_error(hit.point, 0.0));
        }
        None
    }
}
