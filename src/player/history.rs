//! The places that undo goes back to.

use std::collections::VecDeque;

use glam::Vec3;

use crate::body::{Body, footing};
use crate::world::{Perch, World};

/// The history is allocated once at this size, so that a teleport allocates nothing.
const DEPTH: usize = 128;
/// Ground that has moved up or down by more than this is no longer the same place.
const SAME_GROUND: f32 = 0.01;

/// A place that the player teleported from.
#[derive(Clone, Copy)]
pub struct Departure {
    pub feet: Perch,
    /// Where to go instead, if the player was ducked there and has stood up since.
    pub upright: Perch,
    /// The stage's yaw, less the recentring yaw and the yaw of its ground, which may both have
    /// changed by the time of the undo.
    pub stage_yaw: f32,
}

pub struct History {
    departures: VecDeque<Departure>,
    /// The index of the departure that was last updated.
    next: usize,
}

impl History {
    pub fn new() -> Self {
        Self {
            departures: VecDeque::with_capacity(DEPTH),
            next: 0,
        }
    }

    pub fn push(&mut self, departure: Departure) {
        if self.departures.len() == DEPTH {
            self.departures.pop_front();
        }
        self.departures.push_back(departure);
    }

    pub fn pop(&mut self) -> Option<Departure> {
        self.departures.pop_back()
    }

    /// Detaches all places from the `old` world's movers, for a new world whose origin is `shift`
    /// away.
    pub fn leave(&mut self, old: &World, shift: Vec3) {
        for departure in &mut self.departures {
            departure.stage_yaw += old.turn_of(departure.feet);
            departure.feet = Perch::still(old.locate(departure.feet) + shift);
            departure.upright = Perch::still(old.locate(departure.upright) + shift);
        }
    }

    /// Updates the attachments of one departure in each step, since all might be on movers.
    pub fn look_after_one(&mut self, body: &Body) {
        self.next = (self.next + 1) % self.departures.len().max(1);
        if let Some(departure) = self.departures.get_mut(self.next) {
            body.look_after(&mut departure.feet);
            body.look_after(&mut departure.upright);
        }
    }

    pub fn clear(&mut self) {
        self.departures.clear();
    }

    /// Forgets the places where this body, in its world, can't stand.
    pub fn keep_good_for(&mut self, body: &Body) {
        self.departures.retain_mut(|place| {
            let feet = body.world.locate(place.feet);
            place.stage_yaw += body.world.turn_of(place.feet);
            place.feet = body.perch_at(feet);
            place.stage_yaw -= body.world.turn_of(place.feet);
            body.shortest().fits(feet)
                && footing::support(body, feet, SAME_GROUND, SAME_GROUND).is_some()
        });
    }
}
