//! Depenetration: pushes the body sideways out of what has moved into it.

use glam::Vec3;

use super::{Body, SKIN_WIDTH, Surroundings};
use crate::math::{Bounds, horizontal_part};

/// Pushing out of one thing may push into another. In a corner the body settles within this many
/// iterations.
const MAX_ITERATIONS: usize = 8;
/// The smallest horizontal part of a contact normal. What presses from within about 15 degrees of
/// straight above can't be slipped out from under.
const MIN_HORIZONTAL_NORMAL: f32 = 0.25;

/// Whether a mover encloses the feet. A room that is a cube with its faces outward encloses them
/// too, so there the back of a mover's face must show.
fn is_inside_mover(body: &Body, feet: Vec3) -> bool {
    let sees_back_of_mover = || {
        let Surroundings { around, above, .. } = Surroundings::probe(body, feet);
        let mut hits = around.into_iter().chain([above]).flatten();
        hits.any(|hit| hit.is_backface && body.world.mover_of(hit.node).is_some())
    };
    Surroundings::encloses_feet(body, feet) && sees_back_of_mover()
}

/// Where the feet must go for the body to overlap nothing. `None` if it is being crushed.
pub fn depenetrate(body: &Body, feet: Vec3) -> Option<Vec3> {
    let waist = body.capsule(feet).base;
    // Something large may have enclosed the body in one frame.
    if body.world.has_mover_in(Bounds::from_points([waist])) && is_inside_mover(body, feet) {
        return None;
    }
    let mut position = feet;
    for _ in 0..MAX_ITERATIONS {
        let Some(penetration) = body
            .world
            .deepest_penetration(body.capsule(position), body.solid)
            .filter(|_| !body.fits(position))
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
