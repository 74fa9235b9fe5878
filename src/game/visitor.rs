//! Idle detection, and the timer of a visitor's turn at an exhibition.

use crate::math::Pose;
use crate::player::{Hand, Input};

/// A headset on a table moves less than this many metres, and one on a head more.
const STILL_DISTANCE: f32 = 0.02;
/// A headset on a table turns less than this many radians, and one on a head more.
const STILL_ANGLE: f32 = 0.03;
/// A trigger or a stick that nobody touches reads less than this.
const TOUCH_THRESHOLD: f32 = 0.3;

/// A visitor has left once the headset has been off for this long. Less is somebody adjusting it.
const HEADSET_OFF_TIMEOUT: f32 = 0.45;
/// A visitor has also left after this long without focus, which is all that some runtimes report.
/// Less is a slip of the thumb onto the runtime's own button.
const UNFOCUSED_TIMEOUT: f32 = 1.45;

/// Tracks whether anyone is playing, and for how long they have been.
#[derive(Default)]
pub struct Visitor {
    /// The input when something last moved.
    last_active: Option<Input>,
    /// Seconds without input or head motion.
    pub idle: f32,
    /// Seconds since the first input of this turn.
    played: Option<f32>,
    /// Seconds for which the headset has been off or without focus.
    away: f32,
}

fn has_moved(now: Option<Pose>, before: Option<Pose>) -> bool {
    let (Some(now), Some(before)) = (now, before) else {
        return false;
    };
    now.position.distance(before.position) > STILL_DISTANCE
        || now.forward().distance(before.forward()) > STILL_ANGLE
}

fn is_active(now: &Hand, before: &Hand) -> bool {
    now.trigger > TOUCH_THRESHOLD
        || now.stick.length() > TOUCH_THRESHOLD
        || now.undo
        || now.menu
        || has_moved(now.aim, before.aim)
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
        let last_active = self.last_active.get_or_insert(*input);
        if is_active(&input.left, &last_active.left)
            || is_active(&input.right, &last_active.right)
            || has_moved(input.head, last_active.head)
        {
            *last_active = *input;
            self.idle = 0.0;
            self.played.get_or_insert(0.0);
        } else if last_active.head.is_none() {
            *last_active = *input;
        }
    }

    /// The seconds that are left of a turn of `allowed` seconds. `None` before the turn has begun,
    /// and if turns have no limit.
    pub fn time_left(&self, allowed: f32) -> Option<f32> {
        if allowed <= 0.0 {
            return None;
        }
        Some((allowed - self.played?).max(0.0))
    }

    pub fn has_left(&self, input: &Input) -> bool {
        self.away
            >= if input.worn {
                UNFOCUSED_TIMEOUT
            } else {
                HEADSET_OFF_TIMEOUT
            }
    }

    pub fn end_turn(&mut self) {
        self.played = None;
    }
}
