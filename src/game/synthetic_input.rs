//! Synthetic head and hand poses, for the desktop and for the autopilot.

use glam::Vec3;

use crate::math::Pose;
use crate::player::{Hand, Input};
use crate::settings::{Settings, Side};

/// The offset from the eyes to the right hand: in view, and inside a body of the default radius at
/// any pitch, so that the hand never pokes through a wall that the body stands against.
const HAND_OFFSET: Vec3 = Vec3::new(0.1, -0.085, -0.185);
const DEFAULT_BODY_RADIUS: f32 = 0.25;

/// The pose of a standing player's head, in stage space.
pub fn head(settings: &Settings, yaw: f32, pitch: f32) -> Pose {
    Pose::looking(Vec3::Y * settings.body.eye_height(), yaw, pitch)
}

/// The pose of the aiming hand that goes with `head`.
pub fn hand(settings: &Settings, head: Pose, yaw: f32, pitch: f32) -> Pose {
    let mut offset = HAND_OFFSET;
    if settings.controls.hand == Side::Left {
        offset.x = -offset.x;
    }
    let scale = (settings.body.radius / DEFAULT_BODY_RADIUS).min(1.0);
    Pose::looking(head.position + (head.rotation * offset) * scale, yaw, pitch)
}

/// Builds an input, with `aiming` on the side that the settings choose.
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
