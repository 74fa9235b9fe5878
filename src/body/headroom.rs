//! What is overhead: how tall a body can be somewhere, and how high its player's eyes.

use glam::Vec3;

use super::stride::SKIN;
use super::{Body, EYE_ROUNDING};
use crate::settings::FOREHEAD;
use crate::world::Capsule;

/// A body that grows stops this far under what is overhead. Any nearer, and it could not walk.
const GROWTH_GAP: f32 = 1.5 * SKIN;

/// The body's height, or as much of it as there is room to walk with.
pub fn tallest_at(body: &Body, feet: Vec3) -> f32 {
    let probe = body.with_height(body.height + GROWTH_GAP).capsule(feet);
    let missing = probe.length - body.world.clear_length(probe, body.solid);
    (body.height - missing).max(body.shortest().height)
}

/// How far eyes at the height `eyes` over these feet must come down to leave room for a forehead.
/// They never come lower than the body's own, and not at all where the body does not fit.
pub fn dip_at(body: &Body, feet: Vec3, eyes: f32) -> f32 {
    let radius = FOREHEAD.min(body.radius);
    let head = Capsule {
        base: feet + Vec3::Y * (body.height - radius),
        length: eyes - body.eye_height(),
        radius,
    };
    if head.length <= EYE_ROUNDING {
        return 0.0;
    }
    let dip = head.length - body.world.clear_length(head, body.solid);
    if dip > 0.0 && body.fits(feet) {
        dip
    } else {
        0.0
    }
}

/// Whether the body does not fit there, and would if the player ducked.
pub fn calls_for_ducking(body: &Body, feet: Vec3) -> bool {
    body.least_height.is_some() && !body.fits(feet) && body.shortest().fits(feet)
}
