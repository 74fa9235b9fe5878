//! Doors open by themselves, for a player who aims past them or walks at them.

use glam::Vec3;

use crate::level::{DoorCandidate, DoorShape};
use crate::math::{Bounds, horizontal_distance};
use crate::world::{NodeId, World};

/// A landing must lie beyond a door for these seconds, so that an arc that sweeps past leaves it
/// shut.
const AIM_DELAY: f32 = 0.2;
/// A door shuts these seconds after it was last wanted.
const CLOSE_DELAY: f32 = 1.0;
/// A player approaches a door from within these metres, faster than these metres a second, and
/// within 45 degrees of head on.
const APPROACH_DISTANCE: f32 = 1.2;
const MIN_APPROACH_SPEED: f32 = 0.2;
const HEAD_ON_COS: f32 = 0.7;
/// After one approach, the player must get this much nearer for another, or else first go back by
/// the second distance. Somebody who stands and sways does neither.
const REAPPROACH_DISTANCE: f32 = 0.1;
const RETREAT_DISTANCE: f32 = 0.4;
/// The opacity of an open door that has no animation.
const OPEN_OPACITY: f32 = 0.12;
/// An arc that passes under a door or beside it, within its frame, has passed it.
const FRAME_MARGIN: Vec3 = Vec3::new(0.05, 0.05, 0.0);

/// The state of a door, while `level.doors` is `open`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Door {
    /// The door's node. Its descendants go with it.
    pub node: NodeId,
    /// Whether the door is open or opening.
    pub open: bool,
    /// How far the door is open, from 0 for shut to 1.
    pub openness: f32,
    /// How solid to draw the door. It stays 1 for one that has an animation, and so a
    /// [`Motion`](crate::Motion).
    pub opacity: f32,
}

/// What the doors need to know of the player.
pub struct DoorUser<'a> {
    /// The centre of the player's bounding box.
    pub centre: Vec3,
    pub half_extents: Vec3,
    pub velocity: Vec3,
    /// The polyline of the aim. It is empty unless that has a good landing.
    pub aim_line: &'a [Vec3],
    /// Whether a jump is under way, in which case the arc is not just sweeping past.
    pub is_teleporting: bool,
}

#[derive(Clone, Copy, Default)]
struct DoorTimers {
    aimed_past_for: f32,
    unwanted_for: f32,
    /// The distance at which the player last approached the door.
    approach_distance: Option<f32>,
}

/// The state and the timers of each of the world's doors.
#[derive(Default)]
pub struct Doors {
    states: Vec<Door>,
    timers: Vec<DoorTimers>,
}

/// A door's shape in world space, moved with its carrier.
fn current_shape(door: &DoorCandidate, world: &World) -> DoorShape {
    if door.carrier.is_none() {
        return door.shape;
    }
    let world_from_rest = world.world_from_rest(door.carrier);
    let normal = world_from_rest
        .transform_vector3(door.shape.normal)
        .with_y(0.0);
    DoorShape {
        centre: world_from_rest.transform_point3(door.shape.centre),
        normal: normal.normalize_or(door.shape.normal),
        ..door.shape
    }
}

impl DoorUser<'_> {
    /// Whether the player is in the doorway. A shoulder is enough, as in the second leaf of a
    /// double door.
    fn overlaps(&self, shape: &DoorShape) -> bool {
        shape.intersects_segment(self.centre, self.centre, self.half_extents)
    }

    fn approaches(&self, shape: &DoorShape) -> bool {
        let (direction, speed) = self.velocity.normalize_and_length();
        speed > MIN_APPROACH_SPEED
            && direction.dot(shape.normal).abs() > HEAD_ON_COS
            && shape.intersects_segment(
                self.centre,
                self.centre + direction * APPROACH_DISTANCE,
                self.half_extents.with_z(0.0),
            )
    }

    fn aims_past(&self, shape: &DoorShape) -> bool {
        self.aim_line
            .array_windows()
            .any(|&[from, to]| shape.intersects_segment(from, to, FRAME_MARGIN))
    }
}

impl Doors {
    pub fn all_shut(world: &World) -> Self {
        let shut = |node| Door {
            node,
            open: false,
            openness: 0.0,
            opacity: 1.0,
        };
        Self {
            states: world.doors().map(shut).collect(),
            timers: vec![DoorTimers::default(); world.doors().len()],
        }
    }

    pub fn states(&self) -> &[Door] {
        &self.states
    }

    pub fn advance(
        &mut self,
        world: &World,
        user: &DoorUser,
        dt: f32,
        mut on_change: impl FnMut(Door),
    ) {
        let line_bounds = Bounds::from_points(user.aim_line.iter().copied());
        let doors = self.states.iter_mut().zip(&mut self.timers);
        for (candidate, (door, timers)) in world.accepted_doors().zip(doors) {
            let shape = current_shape(candidate, world);
            let is_aimed_past = line_bounds
                .grown(shape.half_extents.element_sum())
                .contains(shape.centre)
                && user.aims_past(&shape);
            timers.aimed_past_for = if is_aimed_past {
                timers.aimed_past_for + dt
            } else {
                0.0
            };
            let distance = horizontal_distance(user.centre, shape.centre);
            timers
                .approach_distance
                .take_if(|last_distance| distance > *last_distance + RETREAT_DISTANCE);
            let is_approached = user.approaches(&shape)
                && timers
                    .approach_distance
                    .is_none_or(|last_distance| distance < last_distance - REAPPROACH_DISTANCE);
            if is_approached {
                timers.approach_distance = Some(distance);
            }
            let is_wanted = is_aimed_past
                && (door.open || user.is_teleporting || timers.aimed_past_for >= AIM_DELAY)
                || is_approached
                || user.overlaps(&shape);
            timers.unwanted_for = if is_wanted {
                0.0
            } else {
                timers.unwanted_for + dt
            };
            let open = is_wanted || door.open && timers.unwanted_for < CLOSE_DELAY;
            if open != door.open {
                door.open = open;
                on_change(*door);
            }
            door.openness =
                (door.openness + if open { dt } else { -dt } / candidate.seconds).clamp(0.0, 1.0);
            if candidate.fades {
                door.opacity = 1.0 - (1.0 - OPEN_OPACITY) * door.openness;
            }
        }
    }
}
