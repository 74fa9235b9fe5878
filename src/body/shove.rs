//! Depenetration: pushes the body sideways out of what has moved into it.

use glam::Vec3;

use super::stride::SKIN;
use super::{Body, Surroundings};
use crate::math::{Bounds, flat};

/// Pushing out of one thing may push into another. In a corner the body settles within this many
/// iterations.
const MOST_PUSHES: usize = 8;
/// The smallest horizontal part of a contact normal. What presses from within about 15 degrees of
/// straight above can't be slipped out from under.
const LEAST_LEVERAGE: f32 = 0.25;

/// Where the feet must go for the body to overlap nothing. `None` if it is being crushed.
pub fn clear_place(body: &Body, feet: Vec3) -> Option<Vec3> {
    let waist = body.capsule(feet).base;
    // Something large may have enclosed the body in one frame.
    if body.world.moves_within(Bounds::of([waist])) && Surroundings::bury(body, feet) {
        return None;
    }
    let mut position = feet;
    for _ in 0..MOST_PUSHES {
        let Some(penetration) = body.world.deepest(body.capsule(position), body.solid) else {
            let is_near = position.distance(feet) <= 2.0 * body.radius;
            return (is_near && body.is_clear(waist, body.capsule(position).base))
                .then_some(position);
        };
        let (direction, horizontal_length) = flat(penetration.normal).normalize_and_length();
        if horizontal_length < LEAST_LEVERAGE {
            return None;
        }
        position += direction
            * ((body.radius + SKIN - penetration.distance) / horizontal_length)
                .min(0.5 * body.radius);
    }
    None
}
