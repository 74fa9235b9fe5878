//! Doors open by themselves, for a player who aims past them or walks at them.

use glam::Vec3;

use super::output::{Door, Event};
use crate::body::Body;
use crate::level::{DoorClaim, Leaf};
use crate::math::{Bounds, plan_distance};
use crate::teleport::Verdict;
use crate::world::World;

/// A landing must lie beyond it for these seconds, so that an arc that sweeps past leaves it shut.
const PATIENCE: f32 = 0.2;
/// It shuts these seconds after it was last wanted.
const STAYS_OPEN: f32 = 1.0;
/// Somebody comes at it from within these metres, faster than these a second, and within 45 degrees
/// of head on.
const COMING_FROM: f32 = 1.2;
const COMING_SPEED: f32 = 0.2;
const HEAD_ON: f32 = 0.7;
/// Having come at it, they must get this much nearer to do so again, or else first go back by the
/// second length. Somebody who stands and sways does neither.
const NEARER_STILL: f32 = 0.1;
const GONE_BACK: f32 = 0.4;
/// What is left to see of an open door that has no animation.
const GHOST: f32 = 0.12;
/// An arc that passes under it or beside it, within its frame, has passed it.
const GAP_ROUND_IT: Vec3 = Vec3::new(0.05, 0.05, 0.0);

/// What the doors can see of the player.
pub struct Caller<'a> {
    pub feet: Vec3,
    pub velocity: Vec3,
    /// Only one with a good landing.
    pub verdict: Option<&'a Verdict>,
    /// They have pulled the trigger, so there is no sweeping past.
    pub is_going: bool,
}

#[derive(Clone, Copy, Default)]
struct DoorMemory {
    aimed_past: f32,
    unwanted: f32,
    /// The distance at which the player last came at it.
    came_to: Option<f32>,
}

#[derive(Default)]
pub struct Doors(Vec<DoorMemory>);

/// Where its frame is now.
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
    /// The middle of their body, and how far that reaches from there.
    fn extent(&self, body: &Body) -> (Vec3, Vec3) {
        let half = Vec3::new(body.radius, (body.height - body.step) / 2.0, body.radius);
        (self.feet + Vec3::Y * body.height / 2.0, half)
    }

    /// A shoulder is enough, as in the second leaf of a double door.
    fn is_in(&self, leaf: &Leaf, body: &Body) -> bool {
        let (middle, half) = self.extent(body);
        leaf.is_crossed(middle, middle, half)
    }

    fn comes_at(&self, leaf: &Leaf, body: &Body) -> bool {
        let (middle, half) = self.extent(body);
        let (way, speed) = self.velocity.normalize_and_length();
        speed > COMING_SPEED
            && way.dot(leaf.normal).abs() > HEAD_ON
            && leaf.is_crossed(middle, middle + way * COMING_FROM, half.with_z(0.0))
    }

    fn aims_past(&self, leaf: &Leaf) -> bool {
        self.verdict.is_some_and(|verdict| {
            let line = verdict.line();
            line.clone()
                .zip(line.skip(1))
                .any(|(from, to)| leaf.is_crossed(from, to, GAP_ROUND_IT))
        })
    }
}

impl Doors {
    /// Shuts them all at once, and fills in their `states`. Without `open` there are none.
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
        caller: &Caller,
        dt: f32,
        states: &mut [Door],
        events: &mut Vec<Event>,
    ) {
        if states.is_empty() {
            return;
        }
        let line = caller.verdict.into_iter().flat_map(Verdict::line);
        let near_the_line = Bounds::of(line);
        for ((claim, door), memory) in body.world.door_claims().zip(states).zip(&mut self.0) {
            let leaf = leaf_of(claim, body.world);
            let is_aimed_past = near_the_line
                .grown(leaf.half.element_sum())
                .contains(leaf.centre)
                && caller.aims_past(&leaf);
            memory.aimed_past = if is_aimed_past {
                memory.aimed_past + dt
            } else {
                0.0
            };
            let distance = plan_distance(caller.feet, leaf.centre);
            memory
                .came_to
                .take_if(|came_to| distance > *came_to + GONE_BACK);
            let is_approached = caller.comes_at(&leaf, body)
                && memory
                    .came_to
                    .is_none_or(|came_to| distance < came_to - NEARER_STILL);
            if is_approached {
                memory.came_to = Some(distance);
            }
            let is_wanted = is_aimed_past
                && (door.open || caller.is_going || memory.aimed_past >= PATIENCE)
                || is_approached
                || caller.is_in(&leaf, body);
            memory.unwanted = if is_wanted { 0.0 } else { memory.unwanted + dt };
            let open = is_wanted || door.open && memory.unwanted < STAYS_OPEN;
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
