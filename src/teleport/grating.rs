//! A grating takes the landing of an arc that drops through it, whatever is beneath. Otherwise the
//! marker would flicker between a catwalk and the floor under it.

use super::trial::time_for;
use crate::body::footing::{self, GRATING_UNEVENNESS, UNDERFOOT, WIDEST_GAP};
use crate::body::{Body, Slab};
use crate::world::{Filter, Hit, Parabola};

/// How many edges an arc may graze before the search gives up.
const MOST_EDGES: usize = 6;
/// The search goes on from this far past an edge that was only grazed.
const PAST_THE_EDGE: f32 = 0.002;
/// A graze this near to the hit is the hit itself.
const SAME_POINT: f32 = 1e-3;

/// Where the arc, before its `hit` or else before `max_flight`, came down through a narrow gap in
/// ground that has footing.
pub fn crossed(
    body: &Body,
    arc: &Parabola,
    hit: Option<Hit>,
    max_flight: f32,
    arc_filter: Filter,
) -> Option<Hit> {
    let filter = Filter {
        least_normal_y: body.ground.least_normal_y,
        ..arc_filter
    };
    let end = hit.map_or(max_flight, |hit| hit.t);
    let mut start = 0.0;
    for _ in 0..MOST_EDGES {
        let grazed =
            body.world
                .cast_arc(&arc.after(start), end - start, filter, WIDEST_GAP / 2.0)?;
        let t = start + grazed.t;
        if let Some(hit) = hit
            && body.is_ground(hit.normal)
            && hit.point.distance(grazed.point) < SAME_POINT
        {
            return None;
        }
        if is_in_gap(body, &grazed) && footing::is_firm(body, grazed.point, grazed.normal) {
            return Some(Hit { t, ..grazed });
        }
        start = t + time_for(arc, t, PAST_THE_EDGE);
    }
    None
}

/// Whether a graze is over a gap that the foot bridges. It is no gap if there is ground here: on a
/// bump, a neighbour's widened plane is met just before the hit.
fn is_in_gap(body: &Body, grazed: &Hit) -> bool {
    let slab = Slab::about(grazed.point, grazed.normal, GRATING_UNEVENNESS);
    body.ground_at(grazed.point, UNDERFOOT, UNDERFOOT).is_none()
        && footing::bridged(body, &slab).is_some()
}
