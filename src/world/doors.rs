//! Which of a level's claims are doors. A wardrobe has a door's name and shape, but nobody can
//! stand in it.

use std::sync::Arc;

use glam::Vec3;

use super::World;
use super::capsule::Capsule;
use super::collider::NodeId;
use super::filter::Filter;
use super::layers::LayerMask;
use crate::level::{DoorClaim, Leaf};

/// Somebody slim stands this far from the leaf, and so needs more than a wardrobe's 0.65 m.
const STAND_OFF: f32 = 0.48;
const SLIM: Capsule = Capsule {
    base: Vec3::new(0.0, 0.7, 0.0),
    length: 0.6,
    radius: 0.22,
};
/// Where they try, as shares of its half-width, since a basin may be in the way.
const PLACES: [f32; 3] = [0.0, -0.5, 0.5];
/// Their ground is within two steps of the door's foot, and no steeper than 45 degrees.
const TWO_STEPS: f32 = 0.45;
const GROUND: f32 = 0.7;

impl World {
    /// The nodes that are doors. Whether they open is a setting, `level.doors`.
    pub fn doors(&self) -> impl ExactSizeIterator<Item = NodeId> {
        self.doors.iter().map(|(_, door)| NodeId(door.node))
    }

    /// In the same order.
    pub(crate) fn door_claims(&self) -> impl ExactSizeIterator<Item = &DoorClaim> {
        self.doors.iter().map(|(_, door)| door)
    }

    /// The place among the doors of the level's claim with this number.
    pub(crate) fn door_of_claim(&self, claim: u32) -> Option<usize> {
        self.doors
            .binary_search_by_key(&claim, |(number, _)| *number)
            .ok()
    }

    pub(crate) fn is_part_of_a_door(&self, node: u32) -> bool {
        self.bulk.nodes[node as usize]
            .door
            .is_some_and(|claim| self.door_of_claim(claim).is_some())
    }

    /// There the ground comes and goes.
    fn is_in_a_lift_shaft(&self, point: Vec3, solid: Filter) -> bool {
        [self.bounds.min.y, self.bounds.max.y]
            .into_iter()
            .any(|end| {
                let hit = self.cast_segment(point, point.with_y(end), solid);
                hit.is_some_and(|hit| self.collider(&hit).travels)
            })
    }

    /// `side` is 1 or -1.
    fn has_room_beside(&self, leaf: &Leaf, side: f32) -> bool {
        let solid = Filter::of(!LayerMask::DOORS);
        let ground = Filter {
            least_normal_y: GROUND,
            ..solid
        };
        PLACES.into_iter().any(|place| {
            let foot = Vec3::new(place * leaf.half.x, -leaf.half.y, 0.0);
            let beside = leaf.point(foot.with_z(side * STAND_OFF));
            let reach = Vec3::Y * TWO_STEPS;
            let feet = match self.cast_segment(beside + reach, beside - reach, ground) {
                Some(hit) => hit.point,
                None if self.is_in_a_lift_shaft(beside, solid) => beside,
                None => return false,
            };
            let body = SLIM.moved(feet);
            // From the far side, so that a door that is only hung on a wall is none.
            let across = leaf.point(foot.with_y(0.0).with_z(-side * leaf.half.z));
            self.obstacle(body, solid).is_none()
                && self
                    .cast_segment(across, body.base + Vec3::Y * body.length, solid)
                    .is_none()
        })
    }

    fn set_doors(&mut self, doors: Vec<(u32, DoorClaim)>) {
        self.doors = doors.into();
        let is_door: Vec<bool> = (0..self.bulk.nodes.len() as u32)
            .map(|node| self.is_part_of_a_door(node))
            .collect();
        let bulk = Arc::get_mut(&mut self.bulk).expect("a world that is being made has no clones");
        for collider in bulk.still.list.iter_mut().chain(&mut self.moving.list) {
            let node = collider.node.0 as usize;
            let half = if is_door[node] {
                LayerMask::DOORS
            } else {
                !LayerMask::DOORS
            };
            collider.layer = LayerMask::of_index(bulk.nodes[node].layer.into()) & half;
        }
    }

    pub(super) fn admit_doors(&mut self, claims: &[DoorClaim]) {
        if claims.is_empty() {
            return;
        }
        let mut doors: Vec<_> = (0..)
            .zip(claims.iter().copied())
            .filter(|(_, claim)| !claim.is_locked)
            .collect();
        // All count while the room is measured, since two may be back to back.
        self.set_doors(doors.clone());
        doors.retain(|(_, claim)| {
            claim.is_marked
                || [-1.0, 1.0]
                    .into_iter()
                    .all(|side| self.has_room_beside(&claim.leaf, side))
        });
        self.set_doors(doors);
    }
}
