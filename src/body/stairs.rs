//! Flights of stairs. They are recognised where the body is, from the treads round its feet, and only
//! once something is in its way.
//!
//! On a flight its own treads are neither an obstacle nor bad footing, and the body may stoop.
//! Everything else still counts.

use std::cell::OnceCell;
use std::f32::consts::FRAC_PI_4;

use glam::{Vec2, Vec3};

use super::slab::Slab;
use super::{Body, SKIN_WIDTH};
use crate::math::{forward, from_xz, horizontal_distance, horizontal_part};
use crate::world::Capsule;

/// The height to which a body stoops on a flight.
const STOOPED_HEIGHT: f32 = 1.6;
/// The rise for each metre of the steepest flight: 60 degrees, and one more for rounding.
const MAX_PITCH: f32 = 1.804;
/// A lower step is a threshold or a rug.
const MIN_RISE: f32 = 0.05;
/// The longest going, from one nosing to the next. The body fits on longer treads as on any floor.
const MAX_GOING: f32 = 0.45;
/// A tread slopes by at most 18 degrees, which allows for a scan.
pub const MIN_TREAD_NORMAL_Y: f32 = 0.95;
/// The treads of one flight are at whole numbers of rises, to within this share of a rise.
const RISE_TOLERANCE: f32 = 0.25;
/// The first rise may differ from the next by a floor's finish, but is more than this share of it.
const MIN_RISE_RATIO: f32 = 0.55;
const MAX_TREAD_UNEVENNESS: f32 = 0.04;
/// A tread is probed this far behind its edge, and heights within this are equal.
const MARGIN: f32 = 0.01;
/// The treads below are looked for at these distances. The first must be at one of the nearest two.
const DISTANCES_DOWN: [f32; 5] = [0.12, 0.3, 0.45, 0.6, 0.8];

/// The part of a flight that rises from a place.
#[derive(Clone, Copy)]
struct Flight {
    /// The nearest point of the first tread over that place.
    first_nosing: Vec3,
    rise: f32,
}

impl Flight {
    fn has_tread_at(&self, y: f32) -> bool {
        let rises = (y - self.first_nosing.y) / self.rise;
        (rises - rises.round()).abs() <= RISE_TOLERANCE
    }
}

/// The body, with only what is level enough for a tread as its ground.
fn on_treads<'a>(body: &Body<'a>) -> Body<'a> {
    let mut body = *body;
    body.ground.min_normal_y = MIN_TREAD_NORMAL_Y;
    body
}

/// The nearest point of a tread that is one step over `from`, and a short way into the tread from there.
fn next_nosing(body: &Body, from: Vec3) -> Option<(Vec3, Vec3)> {
    let slab = Slab {
        above: body.step + MARGIN,
        below: -MIN_RISE,
        ..Slab::around(from, Vec3::Y, 0.0)
    };
    let (_, offset) = slab.nearest_ground(body, MAX_GOING)?;
    // The slab may have found the underside of an open tread.
    let top_toward = |direction: Vec2| {
        let behind = from + from_xz(offset + direction * MARGIN, 0.0);
        let top = body.ground_at(behind, slab.above, 0.0)?.point.y;
        // A ramp enters the slab at its very bottom.
        (top - from.y > MIN_RISE + MARGIN).then_some((top, direction))
    };
    let (top, direction) = if offset.length() > MARGIN {
        top_toward(offset.normalize())
    } else {
        // Right at the nosing, the direction to it is only rounding.
        [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y]
            .into_iter()
            .find_map(top_toward)
    }?;
    Some((
        from_xz(offset, top) + horizontal_part(from),
        from_xz(direction * MARGIN, 0.0),
    ))
}

/// The flight that goes up from `feet` by at least two treads.
fn flight_above(body: &Body, feet: Vec3) -> Option<Flight> {
    let body = on_treads(body);
    let (first, inward) = next_nosing(&body, feet)?;
    let (second, _) = next_nosing(&body, first)?;
    let (first_rise, rise) = (first.y - feet.y, second.y - first.y);
    // Two things that only happen to stand near each other are no flight.
    let is_even = first_rise.min(rise) > MIN_RISE_RATIO * first_rise.max(rise);
    let is_on_tread = |share: f32| {
        let point = first.lerp(second, share).with_y(first.y) + inward;
        body.ground_at(point, MAX_TREAD_UNEVENNESS, MAX_TREAD_UNEVENNESS)
            .is_some()
    };
    let is_flight = is_even
        && rise <= MAX_PITCH * horizontal_distance(first, second)
        && [0.4, 0.8].into_iter().all(is_on_tread);
    is_flight.then_some(Flight {
        first_nosing: first,
        rise,
    })
}

/// Whether the feet are on one of the last two levels of a flight, which have no two treads over them.
fn has_flight_below(body: &Body, feet: Vec3) -> bool {
    let treads = on_treads(body);
    let one_step_down = Slab {
        above: -MIN_RISE,
        below: body.step + MARGIN,
        ..Slab::around(feet, Vec3::Y, 0.0)
    };
    if one_step_down
        .nearest_ground(&treads, DISTANCES_DOWN[1])
        .is_none()
    {
        return false;
    }
    (0..8).any(|octant| {
        let direction = forward(octant as f32 * FRAC_PI_4);
        let lower = DISTANCES_DOWN.into_iter().map(|distance| {
            let ground = treads.ground_at(feet + direction * distance, MARGIN, 3.0 * body.step);
            ground.filter(|ground| feet.y - ground.point.y > MIN_RISE)
        });
        lower.clone().take(2).flatten().next().is_some()
            && lower.flatten().any(|tread| {
                // A flight that rises away from the feet only begins near them.
                flight_above(body, tread.point).is_some_and(|flight| {
                    (flight.first_nosing - tread.point).dot(direction) < MARGIN
                })
            })
    })
}

/// Whether the feet are on a flight, or on the floor right at one of its ends.
pub fn is_on_flight(body: &Body, feet: Vec3) -> bool {
    flight_above(body, feet).is_some() || has_flight_below(body, feet)
}

pub fn stooped<'a>(body: &Body<'a>) -> Body<'a> {
    body.with_height(body.height.min(STOOPED_HEIGHT))
}

/// Decides which of the triangles that a body overlaps at one place are no obstacle to it, because
/// it is on a flight. It looks for the flight only when it has to.
pub struct FlightWaiver<'a> {
    body: &'a Body<'a>,
    feet: Vec3,
    /// Whether the feet are about to snap to the ground within a step of them.
    snaps: bool,
    standing: OnceCell<Vec3>,
    flight_above: OnceCell<Option<Flight>>,
    has_flight_below: OnceCell<bool>,
}

impl<'a> FlightWaiver<'a> {
    pub fn at(body: &'a Body<'a>, feet: Vec3) -> Self {
        Self {
            body,
            feet,
            snaps: false,
            standing: OnceCell::new(),
            flight_above: OnceCell::new(),
            has_flight_below: OnceCell::new(),
        }
    }

    /// The waiver for the end of a stride, before the feet have stepped up or down there.
    pub fn after_stride(body: &'a Body<'a>, feet: Vec3) -> Self {
        Self {
            snaps: true,
            ..Self::at(body, feet)
        }
    }

    pub fn waives(&self, corners: [Vec3; 3]) -> bool {
        let body = self.body;
        let top = corners[0].y.max(corners[1].y).max(corners[2].y);
        if self.is_wall(corners, top) {
            return false;
        }
        let feet = *self.standing.get_or_init(|| {
            let ground = self
                .snaps
                .then(|| body.ground_at(self.feet, body.step, body.step));
            ground.flatten().map_or(self.feet, |ground| ground.point)
        });
        let flight = || *self.flight_above.get_or_init(|| flight_above(body, feet));
        let mut capsule = stooped(body).capsule(feet);
        capsule.radius += SKIN_WIDTH;
        // On a nosing of the steepest and lowest flight, the stooped body just touches the ceiling.
        // So its skin must not.
        capsule.length = (capsule.length - 3.0 * SKIN_WIDTH).max(0.0);
        match capsule.overlapping_point(corners) {
            Some(point) => tread_height(body, feet, point, top)
                .is_some_and(|y| flight().is_some_and(|flight| flight.has_tread_at(y))),
            None => {
                flight().is_some()
                    || *self
                        .has_flight_below
                        .get_or_init(|| has_flight_below(body, feet))
            }
        }
    }

    /// An early-out that needs no query: the triangle is too high for a tread, and neither stooping
    /// nor a step up or down would clear it.
    fn is_wall(&self, corners: [Vec3; 3], top: f32) -> bool {
        let body = self.body;
        let stooped = stooped(body).capsule(self.feet);
        let chest = stooped.base + Vec3::Y * stooped.length / 2.0;
        top > self.feet.y + 2.0 * body.step + MAX_PITCH * body.radius
            && Capsule::sphere(chest, body.radius + SKIN_WIDTH).overlaps_triangle(corners)
    }
}

/// The height of the tread that a triangle may belong to, which reaches up to `top` and is touched at
/// `point`. The tread must lie under the steepest pitch from the feet, or the body could walk into a
/// flight from its side.
fn tread_height(body: &Body, feet: Vec3, point: Vec3, top: f32) -> Option<f32> {
    let (outward, distance) = horizontal_part(point - feet).normalize_and_length();
    let highest = feet.y + body.step + MAX_PITCH * distance + MARGIN;
    if top > highest {
        return None;
    }
    let behind = point.with_y(top) + outward * MARGIN;
    Some(
        on_treads(body)
            .ground_at(behind, highest - top, MARGIN)?
            .point
            .y,
    )
}
