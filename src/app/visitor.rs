//! Whether anyone is there, and how long their turn at an exhibition has lasted.

use crate::math::Pose;
use crate::player::{Hand, Input};

/// A headset on a table moves and turns less than these metres and radians, and one on a head more.
const STILL_DISTANCE: f32 = 0.02;
const STILL_ANGLE: f32 = 0.03;
/// A trigger or a stick that nobody touches reads less than this.
const TOUCHED: f32 = 0.3;

/// A visitor has left once the headset has been off for the first of these seconds, or without
/// focus for the second, which is all that some runtimes tell. Less is somebody adjusting it, or a
/// slip of the thumb onto the runtime's own button.
const TAKEN_OFF: f32 = 0.45;
const UNFOCUSED: f32 = 1.45;

#[derive(Default)]
pub struct Visitor {
    /// The input when something last moved.
    resting: Option<Input>,
    /// Seconds without input or head motion.
    pub idle: f32,
    /// Seconds since the first input of this turn.
    played: Option<f32>,
    /// Seconds for which the headset has been off or without focus.
    away: f32,
}

fn has_moved(now: Option<Pose>, then: Option<Pose>) -> bool {
    let (Some(now), Some(then)) = (now, then) else {
        return false;
    };
    now.position.distance(then.position) > STILL_DISTANCE
        || now.forward().distance(then.forward()) > STILL_ANGLE
}

fn is_busy(now: &Hand, then: &Hand) -> bool {
    now.trigger > TOUCHED
        || now.stick.length() > TOUCHED
        || now.undo
        || now.menu
        || has_moved(now.aim, then.aim)
}

impl Visitor {
    pub fn observe(&mut self, input: &Input, dt: f32) {
        self.idle += dt;
        self.away = if input.is_attended() {
            0.0
        } else {
            self.away + dt
        };
        if let Some(played) = &mut self.played {
            *played += dt;
        }
        let resting = self.resting.get_or_insert(*input);
        if is_busy(&input.left, &resting.left)
            || is_busy(&input.right, &resting.right)
            || has_moved(input.head, resting.head)
        {
            *resting = *input;
            self.idle = 0.0;
            self.played.get_or_insert(0.0);
        } else if resting.head.is_none() {
            *resting = *input;
        }
    }

    /// The seconds that are left of a turn of `allowed` seconds. `None` before it has begun, and
    /// where turns have no end.
    pub fn time_left(&self, allowed: f32) -> Option<f32> {
        if allowed <= 0.0 {
            return None;
        }
        Some((allowed - self.played?).max(0.0))
    }

    pub fn has_left(&self, input: &Input) -> bool {
        self.away >= if input.worn { UNFOCUSED } else { TAKEN_OFF }
    }

    pub fn end_turn(&mut self) {
        self.played = None;
    }
}
