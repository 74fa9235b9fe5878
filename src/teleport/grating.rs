//! A grating takes the landing of an arc that drops through it, whatever is beneath. Otherwise the
//! marker would flicker between a catwalk and the floor under it. So does the ground round a small
//! hole.

use super::throw::time_to_travel;
use crate::body::footing::{
    self, GROUND_PROBE_RANGE, MAX_GAP_WIDTH, MAX_GRATING_UNEVENNESS, MAX_UNEVENNESS,
};
use crate::body::holes::{self, MAX_HOLE_WIDTH};
use crate::body::{Body, Slab};
use crate::world::{Filter, Hit, Parabola};

/// The search gives up after this many grazed edges for each metre of the gap's width: 6 for a
/// grating. A wider gap has more triangles round it.
const GRAZED_EDGES_PER_METRE: f32 = 120.0;
/// The search goes on from this far past an edge that was only grazed.
const EDGE_EPSILON: f32 = 0.002;
/// A graze this near to the hit is the hit itself.
const SAME_POINT_TOLERANCE: f32 = 1e-3;

/// Where the arc, before its `hit` or else before `max_flight`, came down through a narrow gap in
/// ground that has footing.
pub fn find_crossing(
    body: &Body,
    arc: &Parabola,
    hit: Option<Hit>,
    max_flight: f32,
    arc_filter: Filter,
) -> Option<Hit> {
    first_graze(
        body,
        arc,
        hit,
        max_flight,
        arc_filter,
        MAX_GAP_WIDTH,
        |grazed| is_in_gap(body, grazed) && footing::has_footing(body, grazed.point, grazed.normal),
    )
}

/// Where the arc, before its `hit` or else before `max_flight`, came down through a small hole.
pub fn find_hole(
    body: &Body,
    arc: &Parabola,
    hit: Option<Hit>,
    max_flight: f32,
    arc_filter: Filter,
) -> Option<Hit> {
    first_graze(
        body,
        arc,
        hit,
        max_flight,
        arc_filter,
        MAX_HOLE_WIDTH,
        |grazed| {
            holes::ground_over_hole(body, grazed.point, MAX_UNEVENNESS, MAX_UNEVENNESS).is_some()
        },
    )
}

/// The first place that `accept` takes, of those where the arc comes down past ground within half of
/// `gap_width`.
fn first_graze(
    body: &Body,
    arc: &Parabola,
    hit: Option<Hit>,
    max_flight: f32,
    arc_filter: Filter,
    gap_width: f32,
    accept: impl Fn(&Hit) -> bool,
) -> Option<Hit> {
    let filter = Filter {
        min_normal_y: body.ground.min_normal_y,
        ..arc_filter
    };
    let end = hit.map_or(max_flight, |hit| hit.t);
    let mut start = 0.0;
    for _ in 0..(GRAZED_EDGES_PER_METRE * gap_width) as usize {
        let grazed =
            body.world
                .cast_arc(&arc.after(start), end - start, filter, gap_width / 2.0)?;
        let t = start + grazed.t;
        if let Some(hit) = hit
            && body.is_ground(hit.normal)
            && hit.point.distance(grazed.point) < SAME_POINT_TOLERANCE
        {
            return None;
        }
        if accept(&grazed) {
            return Some(Hit { t, ..grazed });
        }
        start = t + time_to_travel(arc, t, EDGE_EPSILON);
    }
    None
}

/// Whether a graze is over a gap that the foot bridges. It is no gap if there is ground here: on a
/// bump, a neighbour's widened plane is met just before the hit.
fn is_in_gap(body: &Body, grazed: &Hit) -> bool {
    let slab = Slab::around(grazed.point, grazed.normal, MAX_GRATING_UNEVENNESS);
    body.ground_at(grazed.point, GROUND_PROBE_RANGE, GROUND_PROBE_RANGE)
        .is_none()
        && footing::ground_across_gap(body, &slab).is_some()
}
