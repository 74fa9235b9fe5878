//! Grab manipulation of the miniature: one grip translates it, and two also rotate and scale it.

use glam::Vec3;

use crate::game::choice::Manipulation;
use crate::math::{horizontal_part, wrap_angle, yaw_of};
use crate::player::{Button, Input};
use crate::settings::Side;

/// The least distance between the hands that rotates or scales. Any closer, a tremor would be a
/// large turn or zoom.
const MIN_HAND_SEPARATION: f32 = 0.05;

/// The grab state of both hands. Only a fresh squeeze grabs, because people hold Index controllers
/// by squeezing them.
#[derive(Default)]
pub struct Grips {
    buttons: [Button; 2],
    /// Each hand's position in the last frame, if it was grabbing.
    last_positions: [Option<Vec3>; 2],
}

impl Grips {
    /// Returns this frame's manipulation, or `None` if no hand has moved the miniature.
    pub fn update(&mut self, input: &Input) -> Option<Manipulation> {
        let [left, right] = [Side::Left, Side::Right].map(|side| {
            let button = &mut self.buttons[side.index()];
            let hand = input.hand(side);
            button.update(hand.grip);
            if !input.is_hand_active(side) {
                *button = Button::Unknown;
            }
            let now = match (*button, hand.held_at) {
                (Button::Down, Some(pose)) => Some(pose.position),
                _ => None,
            };
            std::mem::replace(&mut self.last_positions[side.index()], now).zip(now)
        });
        let (left_before, left_now) = left.or(right)?;
        let (right_before, right_now) = right.or(left)?;
        let about = left_before.midpoint(right_before);
        let mut manipulation = Manipulation {
            about,
            slide: left_now.midpoint(right_now) - about,
            ..Manipulation::default()
        };
        let [before, now] = [right_before - left_before, right_now - left_now];
        if before.length().min(now.length()) > MIN_HAND_SEPARATION {
            manipulation.zoom = now.length() / before.length();
        }
        if horizontal_part(before)
            .length()
            .min(horizontal_part(now).length())
            > MIN_HAND_SEPARATION
        {
            manipulation.turn = wrap_angle(yaw_of(now) - yaw_of(before)).to_degrees();
        }
        Some(manipulation)
    }
}
