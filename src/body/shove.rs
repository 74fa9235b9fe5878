//! Out of the way of what has moved into the body.

use glam::Vec3;

use super::stride::SKIN;
use super::{Body, Surroundings};
use crate::math::{Bounds, flat};

/// Pushing out of one thing may push into another. In a corner it settles after these rounds.
const MOST_PUSHES: usize = 8;
/// What presses from within about 15 degrees of straight above can't be slipped out from under.
const LEAST_LEVERAGE: f32 = 0.25;

/// Where the feet must go for the body to touch nothing. `None` if it is being crushed.
pub fn clear_place(body: &Body, feet: Vec3) -> Option<Vec3> {
    let waist = body.capsule(feet).base;
    // Something large may have come round it in one frame.
    if body.world.moves_within(Bounds::of([waist])) && Surroundings::bury(body, feet) {
        return None;
    }
    let mut place = feet;
    for _ in 0..MOST_PUSHES {
        let Some(touch) = body.world.deepest(body.capsule(place), body.solid) else {
            let is_near = place.distance(feet) <= 2.0 * body.radius;
            return (is_near && body.is_clear(waist, body.capsule(place).base)).then_some(place);
        };
        let (away, leverage) = flat(touch.normal).normalize_and_length();
        if leverage < LEAST_LEVERAGE {
            return None;
        }
        place += away * ((body.radius + SKIN - touch.distance) / leverage).min(0.5 * body.radius);
    }
    None
}
