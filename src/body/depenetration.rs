//! Depenetration: pushes the body sideways out of what has moved into it.

use glam::Vec3;

use super::stride::SKIN_WIDTH;
use super::{Body, Surroundings};
use crate::math::{Bounds, horizontal_part};

/// Pushing out of one thing may push into another. In a corner the body settles within this many
/// iterations.
const MAX_ITERATIONS: usize = 8;
/// The smallest horizontal part of a contact normal. What presses from within about 15 degrees of
/// straight above can't be slipped out from under.
const MIN_HORIZONTAL_NORMAL: f32 = 0.25;

/// Where the feet must go for the body to overlap nothing. `None` if it is being crushed.
pub fn depenetrate(body: &Body, feet: Vec3) -> Option<Vec3> {
    let waist = body.capsule(feet).base;
    // Something large may have enclosed the body in one frame.
    if body.world.has_mover_in(Bounds::from_points([waist]))
        && Surroundings::encloses_feet(body, feet)
    {
        return None;
    }
    let mut position = feet;
    for _ in 0..MAX_ITERATIONS {
        let Some(penetration) = body
            .world
            .deepest_penetration(body.capsule(position), body.solid)
        else {
            let is_near = position.distance(feet) <= 2.0 * body.radius;
            return (is_near && body.is_clear(waist, body.capsule(position).base))
                .then_some(position);
        };
        let (direction, horizontal_length) =
            horizontal_part(penetration.normal).normalize_and_length();
        if horizontal_length < MIN_HORIZONTAL_NORMAL {
            return None;
        }
        position += direction
            * ((body.radius + SKIN_WIDTH - penetration.distance) / horizontal_length)
                .min(0.5 * body.radius);
    }
    None
}
