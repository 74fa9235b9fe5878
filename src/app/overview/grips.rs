//! One grip carries the model. Two also turn it and change its size.

use glam::Vec3;

use crate::app::choice::Handling;
use crate::math::{flat, wrapped, yaw_of};
use crate::player::{Button, Input};
use crate::settings::Side;

/// Between hands that are closer together, a tremor would be a large turn or zoom.
const LEAST_SPAN: f32 = 0.05;

/// Only a fresh squeeze takes hold, because people hold Index controllers by squeezing them.
#[derive(Default)]
pub struct Grips {
    buttons: [Button; 2],
    /// Where each hand was in the last frame, if it had hold.
    held_at: [Option<Vec3>; 2],
}

impl Grips {
    /// `None` if no hand has moved the model.
    pub fn follow(&mut self, input: &Input) -> Option<Handling> {
        let [left, right] = [Side::Left, Side::Right].map(|side| {
            let button = &mut self.buttons[side.index()];
            let hand = input.hand(side);
            button.update(hand.grip);
            if !input.heeds(side) {
                *button = Button::Unknown;
            }
            let now = match (*button, hand.held_at) {
                (Button::Down, Some(pose)) => Some(pose.position),
                _ => None,
            };
            std::mem::replace(&mut self.held_at[side.index()], now).zip(now)
        });
        let (left_before, left_now) = left.or(right)?;
        let (right_before, right_now) = right.or(left)?;
        let about = left_before.midpoint(right_before);
        let mut handling = Handling {
            about,
            slide: left_now.midpoint(right_now) - about,
            ..Handling::default()
        };
        let [before, now] = [right_before - left_before, right_now - left_now];
        if before.length().min(now.length()) > LEAST_SPAN {
            handling.zoom = now.length() / before.length();
        }
        if flat(before).length().min(flat(now).length()) > LEAST_SPAN {
            handling.turn = wrapped(yaw_of(now) - yaw_of(before)).to_degrees();
        }
        Some(handling)
    }
}
