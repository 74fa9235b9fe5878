//! Decides which of a level's door candidates are doors. A wardrobe has a door's name and shape,
//! but nobody can stand in it.

use std::sync::Arc;

use glam::Vec3;

use super::World;
use super::capsule::Capsule;
use super::collider::NodeId;
use super::filter::Filter;
use super::layers::LayerMask;
use crate::level::{DoorClaim, Leaf};

/// A slim test body stands this far from the door's leaf, and so needs more than a wardrobe's 0.65
/// m.
const STAND_OFF: f32 = 0.48;
const SLIM: Capsule = Capsule {
    base: Vec3::new(0.0, 0.7, 0.0),
    length: 0.6,
    radius: 0.22,
};
/// The test body is tried at these fractions of the door's half-width, since a basin may be in the
/// way.
const PLACES: [f32; 3] = [0.0, -0.5, 0.5];
/// The test body's ground is within two steps of the door's foot, and no steeper than 45 degrees.
const TWO_STEPS: f32 = 0.45;
const GROUND: f32 = 0.7;

impl World {
    /// The nodes that are doors. Whether they open is a setting, `level.doors`.
    pub fn doors(&self) -> impl ExactSizeIterator<Item = NodeId> {
        self.doors.iter().map(|(_, door)| NodeId(door.node))
    }

    /// The candidates that are doors, in the order of [`doors`](Self::doors).
    pub(crate) fn door_claims(&self) -> impl ExactSizeIterator<Item = &DoorClaim> {
        self.doors.iter().map(|(_, door)| door)
    }

    /// The index among the doors of the level's candidate with this index.
    pub(crate) fn door_of_claim(&self, candidate: u32) -> Option<usize> {
        self.doors
            .binary_search_by_key(&candidate, |(index, _)| *index)
            .ok()
    }

    pub(crate) fn is_part_of_a_door(&self, node: u32) -> bool {
        self.bulk.nodes[node as usize]
            .door
            .is_some_and(|candidate| self.door_of_claim(candidate).is_some())
    }

    /// Whether a mover is straight above or below the point. In a lift shaft the ground comes and
    /// goes.
    fn is_in_a_lift_shaft(&self, point: Vec3, solid: Filter) -> bool {
        [self.bounds.min.y, self.bounds.max.y]
            .into_iter()
            .any(|end| {
                let hit = self.cast_segment(point, point.with_y(end), solid);
                hit.is_some_and(|hit| self.collider(&hit).travels)
            })
    }

    /// Whether a slim body can stand on one side of a door. `side` is 1 or -1.
    fn has_room_beside(&self, shape: &Leaf, side: f32) -> bool {
        let solid = Filter::of(!LayerMask::DOORS);
        let ground = Filter {
            least_normal_y: GROUND,
            ..solid
        };
        PLACES.into_iter().any(|fraction| {
            let foot = Vec3::new(fraction * shape.half.x, -shape.half.y, 0.0);
            let beside = shape.point(foot.with_z(side * STAND_OFF));
            let half_ray = Vec3::Y * TWO_STEPS;
            let feet = match self.cast_segment(beside + half_ray, beside - half_ray, ground) {
                Some(hit) => hit.point,
                None if self.is_in_a_lift_shaft(beside, solid) => beside,
                None => return false,
            };
            let body = SLIM.moved(feet);
            // The ray starts on the far side, so that a door that is only hung on a wall fails.
            let far_side = shape.point(foot.with_y(0.0).with_z(-side * shape.half.z));
            self.obstacle(body, solid).is_none()
                && self
                    .cast_segment(far_side, body.base + Vec3::Y * body.length, solid)
                    .is_none()
        })
    }

    /// Stores the doors, and moves their colliders to the door bits of their layers.
    fn set_doors(&mut self, doors: Vec<(u32, DoorClaim)>) {
        self.doors = doors.into();
        let is_door: Vec<bool> = (0..self.bulk.nodes.len() as u32)
            .map(|node| self.is_part_of_a_door(node))
            .collect();
        let shared =
            Arc::get_mut(&mut self.bulk).expect("a world that is being made has no clones");
        for collider in shared.still.list.iter_mut().chain(&mut self.moving.list) {
            let node = collider.node.0 as usize;
            let door_mask = if is_door[node] {
                LayerMask::DOORS
            } else {
                !LayerMask::DOORS
            };
            collider.layer = LayerMask::of_index(shared.nodes[node].layer.into()) & door_mask;
        }
    }

    /// Keeps as doors the unlocked candidates that are marked, or have clearance on both sides.
    pub(super) fn admit_doors(&mut self, candidates: &[DoorClaim]) {
        if candidates.is_empty() {
            return;
        }
        let mut doors: Vec<_> = (0..)
            .zip(candidates.iter().copied())
            .filter(|(_, candidate)| !candidate.is_locked)
            .collect();
        // All candidates count as doors while the clearance is measured, since two may be back to
        // back.
        self.set_doors(doors.clone());
        doors.retain(|(_, candidate)| {
            candidate.is_marked
                || [-1.0, 1.0]
                    .into_iter()
                    .all(|side| self.has_room_beside(&candidate.leaf, side))
        });
        self.set_doors(doors);
    }
}
