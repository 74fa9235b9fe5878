//! An arc that slips through a slit is judged as if it had hit there.

use super::trial::time_for;
use crate::body::Bead;
use crate::world::{Filter, Hit, Parabola, World};

/// No side of a slit is farther than this from the arc, and its mouth is no farther from where the
/// gap probe stopped.
const WIDTH: f32 = 2.0 * Bead::RADIUS;

/// The hit on the mouth of a slit, which the arc enters at about the time `t`, before its `end`.
pub fn mouth(world: &World, arc: &Parabola, t: f32, end: f32, filter: Filter) -> Option<Hit> {
    let window = time_for(arc, t, WIDTH);
    let start = (t - 0.5 * window).max(0.0);
    // The face that the slit is in, had it been whole.
    let face = world.cast_arc(
        &arc.after(start),
        (t + window).min(end) - start,
        filter,
        WIDTH,
    );
    match face {
        Some(face) => Some(Hit {
            t: start + face.t,
            ..face
        }),
        // Between two sheets that it meets edge-on, there is no face.
        None => world.hit_beside(arc, t, filter, WIDTH),
    }
}
