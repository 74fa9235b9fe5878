//! A made-up player, for the desktop and for the autopilot.

use glam::Vec3;

use crate::math::Pose;
use crate::player::{Hand, Input};
use crate::settings::{Settings, Side};

/// From the eyes to the right hand: in view, and inside a body of the usual radius at any pitch, so
/// that it never pokes through a wall that the body stands against.
const HAND_FROM_EYES: Vec3 = Vec3::new(0.1, -0.085, -0.185);
const USUAL_RADIUS: f32 = 0.25;

/// A standing player's head, in stage space.
pub fn head(settings: &Settings, yaw: f32, pitch: f32) -> Pose {
    Pose::looking(Vec3::Y * settings.body.eye_height(), yaw, pitch)
}

/// The aiming hand of the player who has this head.
pub fn hand(settings: &Settings, head: Pose, yaw: f32, pitch: f32) -> Pose {
    let mut reach = HAND_FROM_EYES;
    if settings.controls.hand == Side::Left {
        reach.x = -reach.x;
    }
    let shrink = (settings.body.radius / USUAL_RADIUS).min(1.0);
    Pose::looking(head.position + (head.rotation * reach) * shrink, yaw, pitch)
}

pub fn input(settings: &Settings, head: Pose, aiming: Hand, other: Hand) -> Input {
    let (left, right) = match settings.controls.hand {
        Side::Right => (other, aiming),
        Side::Left => (aiming, other),
    };
    Input {
        head: Some(head),
        left,
        right,
        ..Input::default()
    }
}
