//! Doors open by themselves, for a player who aims past them or walks at them.

use glam::Vec3;

use super::output::{Door, Event};
use crate::body::Body;
use crate::level::{DoorClaim, Leaf};
use crate::math::{Bounds, plan_distance};
use crate::teleport::Verdict;
use crate::world::World;

/// A landing must lie beyond a door for these seconds, so that an arc that sweeps past leaves it
/// shut.
const PATIENCE: f32 = 0.2;
/// A door shuts these seconds after it was last wanted.
const STAYS_OPEN: f32 = 1.0;
/// A player approaches a door from within these metres, faster than these metres a second, and
/// within 45 degrees of head on.
const COMING_FROM: f32 = 1.2;
const COMING_SPEED: f32 = 0.2;
const HEAD_ON: f32 = 0.7;
/// After one approach, the player must get this much nearer for another, or else first go back by
/// the second distance. Somebody who stands and sways does neither.
const NEARER_STILL: f32 = 0.1;
const GONE_BACK: f32 = 0.4;
/// The opacity of an open door that has no animation.
const GHOST: f32 = 0.12;
/// An arc that passes under a door or beside it, within its frame, has passed it.
const GAP_ROUND_IT: Vec3 = Vec3::new(0.05, 0.05, 0.0);

/// What the doors need to know of the player.
pub struct Caller<'a> {
    pub feet: Vec3,
    pub velocity: Vec3,
    /// The aim's verdict, only if it has a good landing.
    pub verdict: Option<&'a Verdict>,
    /// Whether a jump is under way, in which case the arc is not just sweeping past.
    pub is_going: bool,
}

#[derive(Clone, Copy, Default)]
struct DoorMemory {
    aimed_past: f32,
    unwanted: f32,
    /// The distance at which the player last approached the door.
    came_to: Option<f32>,
}

/// The timers of each of the world's doors.
#[derive(Default)]
pub struct Doors(Vec<DoorMemory>);

/// A door's shape in world space, moved with its carrier.
fn leaf_of(door: &DoorClaim, world: &World) -> Leaf {
    if door.carrier.is_none() {
        return door.leaf;
    }
    let world_from_rest = world.world_from_rest(door.carrier);
    let normal = world_from_rest
        .transform_vector3(door.leaf.normal)
        .with_y(0.0);
    Leaf {
        centre: world_from_rest.transform_point3(door.leaf.centre),
        normal: normal.normalize_or(door.leaf.normal),
        ..door.leaf
    }
}

impl Caller<'_> {
    /// The centre and the half extents of the player's bounding box.
    fn extent(&self, body: &Body) -> (Vec3, Vec3) {
        let half = Vec3::new(body.radius, (body.height - body.step) / 2.0, body.radius);
        (self.feet + Vec3::Y * body.height / 2.0, half)
    }

    /// Whether the player is in the doorway. A shoulder is enough, as in the second leaf of a
    /// double door.
    fn is_in(&self, shape: &Leaf, body: &Body) -> bool {
        let (centre, half) = self.extent(body);
        shape.is_crossed(centre, centre, half)
    }

    fn comes_at(&self, shape: &Leaf, body: &Body) -> bool {
        let (centre, half) = self.extent(body);
        let (direction, speed) = self.velocity.normalize_and_length();
        speed > COMING_SPEED
            && direction.dot(shape.normal).abs() > HEAD_ON
            && shape.is_crossed(centre, centre + direction * COMING_FROM, half.with_z(0.0))
    }

    fn aims_past(&self, shape: &Leaf) -> bool {
        self.verdict.is_some_and(|verdict| {
            let line = verdict.line();
            line.clone()
                .zip(line.skip(1))
                .any(|(from, to)| shape.is_crossed(from, to, GAP_ROUND_IT))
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
        self.0 = vec![DoorMemory::default(); states.len()];
    }

    pub fn advance(
        &mut self,
        body: &Body,
        user: &Caller,
        dt: f32,
        states: &mut [Door],
        events: &mut Vec<Event>,
    ) {
        if states.is_empty() {
            return;
        }
        let line = user.verdict.into_iter().flat_map(Verdict::line);
        let line_bounds = Bounds::of(line);
        for ((claim, door), timers) in body.world.door_claims().zip(states).zip(&mut self.0) {
            let shape = leaf_of(claim, body.world);
            let is_aimed_past = line_bounds
                .grown(shape.half.element_sum())
                .contains(shape.centre)
                && user.aims_past(&shape);
            timers.aimed_past = if is_aimed_past {
                timers.aimed_past + dt
            } else {
                0.0
            };
            let distance = plan_distance(user.feet, shape.centre);
            timers
                .came_to
                .take_if(|last_distance| distance > *last_distance + GONE_BACK);
            let is_approached = user.comes_at(&shape, body)
                && timers
                    .came_to
                    .is_none_or(|last_distance| distance < last_distance - NEARER_STILL);
            if is_approached {
                timers.came_to = Some(distance);
            }
            let is_wanted = is_aimed_past
                && (door.open || user.is_going || timers.aimed_past >= PATIENCE)
                || is_approached
                || user.is_in(&shape, body);
            timers.unwanted = if is_wanted { 0.0 } else { timers.unwanted + dt };
            let open = is_wanted || door.open && timers.unwanted < STAYS_OPEN;
            if open != door.open {
                door.open = open;
                events.push(Event::Door(*door));
            }
            door.openness =
                (door.openness + if open { dt } else { -dt } / claim.seconds).clamp(0.0, 1.0);
            if claim.fades {
                door.opacity = 1.0 - (1.0 - GHOST) * door.openness;
            }
        }
    }
}
