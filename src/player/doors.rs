//! Doors open by themselves, for a player who aims past them or walks at them.

use glam::Vec3;

use super::output::{Door, Event};
use crate::body::Body;
use crate::level::{DoorCandidate, DoorShape};
use crate::math::{Bounds, horizontal_distance};
use crate::teleport::Verdict;
use crate::world::World;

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

/// What the doors need to know of the player.
pub struct DoorUser<'a> {
    pub feet: Vec3,
    pub velocity: Vec3,
    /// The aim's verdict, only if it has a good landing.
    pub verdict: Option<&'a Verdict>,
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

/// The timers of each of the world's doors.
#[derive(Default)]
pub struct Doors(Vec<DoorTimers>);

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
    /// The centre and the half extents of the player's bounding box.
    fn bounding_box(&self, body: &Body) -> (Vec3, Vec3) {
        let half = Vec3::new(body.radius, (body.height - body.step) / 2.0, body.radius);
        (self.feet + Vec3::Y * body.height / 2.0, half)
    }

    /// Whether the player is in the doorway. A shoulder is enough, as in the second leaf of a
    /// double door.
    fn overlaps(&self, shape: &DoorShape, body: &Body) -> bool {
        let (centre, half) = self.bounding_box(body);
        shape.intersects_segment(centre, centre, half)
    }

    fn approaches(&self, shape: &DoorShape, body: &Body) -> bool {
        let (centre, half) = self.bounding_box(body);
        let (direction, speed) = self.velocity.normalize_and_length();
        speed > MIN_APPROACH_SPEED
            && direction.dot(shape.normal).abs() > HEAD_ON_COS
            && shape.intersects_segment(
                centre,
                centre + direction * APPROACH_DISTANCE,
                half.with_z(0.0),
            )
    }

    fn aims_past(&self, shape: &DoorShape) -> bool {
        self.verdict.is_some_and(|verdict| {
            let line = verdict.line();
            line.clone()
                .zip(line.skip(1))
                .any(|(from, to)| shape.intersects_segment(from, to, FRAME_MARGIN))
        })
    }
}

impl Doors {
    /// Shuts all doors at once, and fills in their `states`. Without `open` there are none.
    pub fn reset(&mut self, world: &World, open: bool, states: &mut Vec<Door>) {
        states.clear();
        if open {
            states.extend(world.doors().map(|node| Door {
                node,
                open: false,
                openness: 0.0,
                opacity: 1.0,
            }));
        }
        self.0 = vec![DoorTimers::default(); states.len()];
    }

    pub fn advance(
        &mut self,
        body: &Body,
        user: &DoorUser,
        dt: f32,
        states: &mut [Door],
        events: &mut Vec<Event>,
    ) {
        if states.is_empty() {
            return;
        }
        let line = user.verdict.into_iter().flat_map(Verdict::line);
        let line_bounds = Bounds::from_points(line);
        for ((claim, door), timers) in body.world.accepted_doors().zip(states).zip(&mut self.0) {
            let shape = current_shape(claim, body.world);
            let is_aimed_past = line_bounds
                .grown(shape.half_extents.element_sum())
                .contains(shape.centre)
                && user.aims_past(&shape);
            timers.aimed_past_for = if is_aimed_past {
                timers.aimed_past_for + dt
            } else {
                0.0
            };
            let distance = horizontal_distance(user.feet, shape.centre);
            timers
                .approach_distance
                .take_if(|last_distance| distance > *last_distance + RETREAT_DISTANCE);
            let is_approached = user.approaches(&shape, body)
                && timers
                    .approach_distance
                    .is_none_or(|last_distance| distance < last_distance - REAPPROACH_DISTANCE);
            if is_approached {
                timers.approach_distance = Some(distance);
            }
            let is_wanted = is_aimed_past
                && (door.open || user.is_teleporting || timers.aimed_past_for >= AIM_DELAY)
                || is_approached
                || user.overlaps(&shape, body);
            timers.unwanted_for = if is_wanted {
                0.0
            } else {
                timers.unwanted_for + dt
            };
            let open = is_wanted || door.open && timers.unwanted_for < CLOSE_DELAY;
            if open != door.open {
                door.open = open;
                events.push(Event::Door(*door));
            }
            door.openness =
                (door.openness + if open { dt } else { -dt } / claim.seconds).clamp(0.0, 1.0);
            if claim.fades {
                door.opacity = 1.0 - (1.0 - OPEN_OPACITY) * door.openness;
            }
        }
    }
}
