//! The places that undo goes back to.

use std::collections::VecDeque;

use glam::Vec3;

use crate::body::{Body, footing};

/// Room for these is made once, so that a teleport allocates nothing.
const DEPTH: usize = 128;
/// Ground that has moved up or down by more than this is no longer the same place.
const SAME_GROUND: f32 = 0.01;

#[derive(Clone, Copy)]
pub struct Departure {
    pub feet: Vec3,
    /// Where to go instead, if the player was ducked there and has stood up since.
    pub upright: Vec3,
    /// Less what makes up for recentres, which may be another amount by the time of the undo.
    pub stage_yaw: f32,
}

pub struct History(VecDeque<Departure>);

impl History {
    pub fn new() -> Self {
        Self(VecDeque::with_capacity(DEPTH))
    }

    pub fn push(&mut self, departure: Departure) {
        if self.0.len() == DEPTH {
            self.0.pop_front();
        }
        self.0.push_back(departure);
    }

    pub fn pop(&mut self) -> Option<Departure> {
        self.0.pop_back()
    }

    /// For a world whose origin is elsewhere.
    pub fn shift(&mut self, by: Vec3) {
        for departure in &mut self.0 {
            departure.feet += by;
            departure.upright += by;
        }
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Forgets the places where this body, in its world, can't stand.
    pub fn keep_good_for(&mut self, body: &Body) {
        self.0.retain(|place| {
            body.shortest().fits(place.feet)
                && footing::support(body, place.feet, SAME_GROUND, SAME_GROUND).is_some()
        });
    }
}
