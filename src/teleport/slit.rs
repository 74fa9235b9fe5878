//! An arc that slips through a slit is judged as if it had hit there.

use super::throw::time_to_travel;
use crate::body::GapProbe;
use crate::world::{Filter, Hit, Parabola, World};

/// No side of a slit is farther than this from the arc, and its mouth is no farther from where the
/// gap probe stopped.
const MAX_SLIT_WIDTH: f32 = 2.0 * GapProbe::RADIUS;

/// The hit on the mouth of a slit, which the arc enters at about the time `t`, before its `end`.
pub fn mouth_hit(world: &World, arc: &Parabola, t: f32, end: f32, filter: Filter) -> Option<Hit> {
    let window = time_to_travel(arc, t, MAX_SLIT_WIDTH);
    let start = (t - 0.5 * window).max(0.0);
    // The face that the slit is in, had it been whole.
    let face = world.cast_arc(
        &arc.after(start),
        (t + window).min(end) - start,
        filter,
        MAX_SLIT_WIDTH,
    );
    match face {
        Some(face) => Some(Hit {
            t: start + face.t,
            ..face
        }),
        // Between two sheets that it meets edge-on, there is no face.
        None => world.sphere_hit_at(arc, t, filter, MAX_SLIT_WIDTH),
    }
}
