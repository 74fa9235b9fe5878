//! The places that undo goes back to.

use std::collections::VecDeque;

use glam::Vec3;

use crate::body::{Body, footing};
use crate::teleport::{LandingRules, Rule, Site};
use crate::world::{AttachedPoint, World};

/// The history is allocated once at this size, so that a teleport allocates nothing.
const MAX_DEPARTURES: usize = 128;
/// Ground that has moved up or down by more than this is no longer the same place.
const GROUND_TOLERANCE: f32 = 0.01;

/// The player has stood there, and may have walked to it, even to the very edge.
const WAIVERS: &[Rule] = &[
    Rule::Permitted,
    Rule::Uncovered,
    Rule::Footing,
    Rule::OutsideSolids,
];

/// A place that the player teleported from.
#[derive(Clone, Copy)]
pub struct Departure {
    pub feet: AttachedPoint,
    /// Where to go instead, if the player was ducked there and has stood up since.
    pub upright: AttachedPoint,
    /// The stage's yaw, less the recentring yaw and the yaw of its ground, which may both have
    /// changed by the time of the undo.
    pub stage_yaw: f32,
}

pub struct UndoHistory {
    departures: VecDeque<Departure>,
    /// The index of the departure that was last updated.
    cursor: usize,
}

impl UndoHistory {
    pub fn new() -> Self {
        Self {
            departures: VecDeque::with_capacity(MAX_DEPARTURES),
            cursor: 0,
        }
    }

    pub fn push(&mut self, departure: Departure) {
        if self.departures.len() == MAX_DEPARTURES {
            self.departures.pop_front();
        }
        self.departures.push_back(departure);
    }

    pub fn pop(&mut self) -> Option<Departure> {
        self.departures.pop_back()
    }

    /// Detaches all places from the `old` world's movers, for a new world whose origin is `shift`
    /// away.
    pub fn detach_from(&mut self, old: &World, shift: Vec3) {
        for departure in &mut self.departures {
            departure.stage_yaw += old.attached_yaw(departure.feet);
            departure.feet = AttachedPoint::fixed(old.attached_position(departure.feet) + shift);
            departure.upright =
                AttachedPoint::fixed(old.attached_position(departure.upright) + shift);
        }
    }

    /// Updates the attachments of one departure in each step, since all might be on movers.
    pub fn update_next_attachment(&mut self, body: &Body) {
        self.cursor = (self.cursor + 1) % self.departures.len().max(1);
        if let Some(departure) = self.departures.get_mut(self.cursor) {
            body.update_attachment(&mut departure.feet);
            body.update_attachment(&mut departure.upright);
        }
    }

    #[cfg(feature = "play")]
    pub fn is_empty(&self) -> bool {
        self.departures.is_empty()
    }

    pub fn clear(&mut self) {
        self.departures.clear();
    }

    /// Forgets the places where this body, in its world, can't stand.
    pub fn retain_valid(&mut self, body: &Body) {
        let ducked = body.fully_ducked();
        let rules = LandingRules::new(&ducked);
        self.departures.retain_mut(|place| {
            let feet = body.world.attached_position(place.feet);
            place.stage_yaw += body.world.attached_yaw(place.feet);
            place.feet = body.attach_to_ground(feet);
            place.stage_yaw -= body.world.attached_yaw(place.feet);
            footing::find_support(body, feet, GROUND_TOLERANCE, GROUND_TOLERANCE)
                .is_some_and(|ground| rules.allow(Site::new(feet, ground.normal), WAIVERS))
        });
    }
}
