//! Headroom and ducking: how tall a body can be somewhere, and how high its player's eyes.

use glam::Vec3;

use super::{Body, EYE_HEIGHT_TOLERANCE, SKIN_WIDTH, stairs};
use crate::math::horizontal_part;
use crate::settings::FOREHEAD_HEIGHT;
use crate::world::Capsule;

/// A body that grows stops this far under what is overhead. Any nearer, and it could not walk.
const CEILING_GAP: f32 = 1.5 * SKIN_WIDTH;
/// A leaning head is followed for this fraction of the distance to the body's side. Any farther,
/// and a picture on the wall would count as a ceiling.
const MAX_LEAN_FRACTION: f32 = 0.66;

/// The body's height, or as much of it as there is clearance to walk with.
pub fn max_height_at(body: &Body, feet: Vec3) -> f32 {
    let probe = body.with_height(body.height + CEILING_GAP).capsule(feet);
    let missing = probe.length - body.world.max_free_length(probe, body.solid);
    if missing > 0.0 && body.fits(feet) && stairs::is_on_flight(body, feet) {
        return body.height;
    }
    (body.height - missing).max(body.fully_ducked().height)
}

/// How far eyes must come down to leave clearance for a forehead. `eyes` is measured from the feet.
/// They never come lower than the body's own, and not at all where the body does not fit.
pub fn eye_drop_at(body: &Body, feet: Vec3, eyes: Vec3) -> f32 {
    eye_drop_for_radius(body, feet, eyes, FOREHEAD_HEIGHT.min(body.radius))
}

/// Like `eye_drop_at`, but for a head as wide as the body, which begins to come down while a real
/// one is still clear of the edge.
pub fn early_eye_drop_at(body: &Body, feet: Vec3, eye_height: f32) -> f32 {
    eye_drop_for_radius(body, feet, Vec3::Y * eye_height, body.radius)
}

fn eye_drop_for_radius(body: &Body, feet: Vec3, eyes: Vec3, radius: f32) -> f32 {
    let excess_height = eyes.y - body.eye_height();
    if excess_height <= EYE_HEIGHT_TOLERANCE {
        return 0.0;
    }
    // The head's capsule begins inside the body, where there is space if the body fits.
    let lean = horizontal_part(eyes).clamp_length_max(MAX_LEAN_FRACTION * (body.radius - radius));
    let head = Capsule {
        base: feet + lean + Vec3::Y * (body.height - body.radius),
        length: excess_height + body.radius - radius,
        radius,
    };
    let drop = head.length - body.world.max_free_length(head, body.solid);
    if drop > 0.0 && body.fits(feet) {
        drop.min(excess_height)
    } else {
        0.0
    }
}

/// Whether the body does not fit there, and would if the player ducked.
pub fn requires_ducking(body: &Body, feet: Vec3) -> bool {
    body.min_height.is_some() && !body.fits(feet) && body.fully_ducked().fits(feet)
}
