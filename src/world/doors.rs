//! Decides which of a level's door candidates are doors. A wardrobe has a door's name and shape,
//! but nobody can stand in it.

use std::sync::Arc;

use glam::Vec3;

use super::World;
use super::capsule::Capsule;
use super::collider::NodeId;
use super::filter::Filter;
use super::layers::LayerMask;
use crate::level::{DoorCandidate, DoorShape};

/// A slim test body stands this far from the door's leaf, and so needs more than a wardrobe's 0.65
/// m.
const TEST_BODY_DISTANCE: f32 = 0.48;
const TEST_BODY: Capsule = Capsule {
    base: Vec3::new(0.0, 0.7, 0.0),
    length: 0.6,
    radius: 0.22,
};
/// The test body is tried at these fractions of the door's half-width, since a basin may be in the
/// way.
const TEST_BODY_OFFSETS: [f32; 3] = [0.0, -0.5, 0.5];
/// The test body's ground is within two steps of the door's foot, and no steeper than 45 degrees.
const GROUND_PROBE_RANGE: f32 = 0.45;
const MIN_GROUND_NORMAL_Y: f32 = 0.7;

impl World {
    /// The nodes that are doors. Whether they open is a setting, `level.doors`.
    pub fn doors(&self) -> impl ExactSizeIterator<Item = NodeId> {
        self.doors.iter().map(|(_, door)| NodeId(door.node))
    }

    /// The candidates that are doors, in the order of [`doors`](Self::doors).
    pub(crate) fn accepted_doors(&self) -> impl ExactSizeIterator<Item = &DoorCandidate> {
        self.doors.iter().map(|(_, door)| door)
    }

    /// The index among the doors of the level's candidate with this index.
    pub(crate) fn door_of_candidate(&self, candidate: u32) -> Option<usize> {
        self.doors
            .binary_search_by_key(&candidate, |(index, _)| *index)
            .ok()
    }

    pub(crate) fn is_door_part(&self, node: u32) -> bool {
        self.shared.nodes[node as usize]
            .door
            .is_some_and(|candidate| self.door_of_candidate(candidate).is_some())
    }

    /// Whether a mover is straight above or below the point. In a lift shaft the ground comes and
    /// goes.
    fn is_in_lift_shaft(&self, point: Vec3, solid: Filter) -> bool {
        [self.bounds.min.y, self.bounds.max.y]
            .into_iter()
            .any(|end| {
                let hit = self.cast_segment(point, point.with_y(end), solid);
                hit.is_some_and(|hit| self.collider(&hit).is_platform)
            })
    }

    /// Whether a slim body can stand on one side of a door. `side` is 1 or -1.
    fn has_clearance_beside(&self, shape: &DoorShape, side: f32) -> bool {
        let solid = Filter::from_layers(!LayerMask::DOORS);
        let ground = Filter {
            min_normal_y: MIN_GROUND_NORMAL_Y,
            ..solid
        };
        TEST_BODY_OFFSETS.into_iter().any(|fraction| {
            let foot = Vec3::new(fraction * shape.half_extents.x, -shape.half_extents.y, 0.0);
            let beside = shape.world_point(foot.with_z(side * TEST_BODY_DISTANCE));
            let half_ray = Vec3::Y * GROUND_PROBE_RANGE;
            let feet = match self.cast_segment(beside + half_ray, beside - half_ray, ground) {
                Some(hit) => hit.point,
                None if self.is_in_lift_shaft(beside, solid) => beside,
                None => return false,
            };
            let body = TEST_BODY.translated(feet);
            // The ray starts on the far side, so that a door that is only hung on a wall fails.
            let far_side = shape.world_point(foot.with_y(0.0).with_z(-side * shape.half_extents.z));
            self.find_overlap(body, solid).is_none()
                && self
                    .cast_segment(far_side, body.base + Vec3::Y * body.length, solid)
                    .is_none()
        })
    }

    /// Stores the doors, and moves their colliders to the door bits of their layers.
    fn set_doors(&mut self, doors: Vec<(u32, DoorCandidate)>) {
        self.doors = doors.into();
        let is_door: Vec<bool> = (0..self.shared.nodes.len() as u32)
            .map(|node| self.is_door_part(node))
            .collect();
        let shared =
            Arc::get_mut(&mut self.shared).expect("a world that is being made has no clones");
        for collider in shared
            .static_colliders
            .list
            .iter_mut()
            .chain(&mut self.moving.list)
        {
            let node = collider.node.0 as usize;
            let door_mask = if is_door[node] {
                LayerMask::DOORS
            } else {
                !LayerMask::DOORS
            };
            collider.layer = LayerMask::from_index(shared.nodes[node].layer.into()) & door_mask;
        }
    }

    /// Keeps as doors the unlocked candidates that are marked, or have clearance on both sides.
    pub(super) fn select_doors(&mut self, candidates: &[DoorCandidate]) {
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
                    .all(|side| self.has_clearance_beside(&candidate.shape, side))
        });
        self.set_doors(doors);
    }
}
