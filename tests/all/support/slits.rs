//! The rule of slits by brute force, as it is worded: solids on two opposite sides of a path, under
//! 5 cm apart, after which it goes on into open space. It shares no idea with the code it judges.

use arcstep::glam::DVec3;

use super::brute::{Triangle, near, nearest_point};

/// How far apart two sides may be, and the largest cosine between the ways to them.
#[derive(Clone, Copy)]
pub struct Reading {
    width: f64,
    cosine: f64,
    /// A path that ends in the gap counts too.
    or_ends_there: bool,
}

/// What is a slit to any reader, and what may be one to some.
pub const SURELY: Reading = Reading {
    width: 0.046,
    cosine: -0.98,
    or_ends_there: false,
};
pub const PERHAPS: Reading = Reading {
    width: 0.07,
    cosine: -0.1,
    or_ends_there: true,
};

const OPEN: f64 = 0.026;
const FINEST_STEP: f64 = 2e-4;

/// Whether the path `at` goes through a slit before `end`. It is nowhere faster than `speed`.
pub fn passes_one(
    triangles: &[Triangle],
    at: impl Fn(f64) -> DVec3,
    end: f64,
    speed: f64,
    reading: Reading,
) -> bool {
    let mut was_pinched = false;
    let mut close = Vec::new();
    let mut close_to = DVec3::INFINITY;
    let mut t = 0.0;
    while t <= end {
        let point = at(t);
        if point.distance(close_to) > 0.2 {
            close = near(triangles, point, DVec3::splat(0.4));
            close_to = point;
        }
        let mut ways = Vec::from_iter(
            close
                .iter()
                .map(|triangle| nearest_point(triangle, point) - point),
        );
        let clearance = ways.iter().map(|way| way.length()).fold(0.2, f64::min);
        if was_pinched && clearance > OPEN {
            return true;
        }
        ways.retain(|way| way.length() < reading.width);
        // Two triangles of one surface that the path grazes are on opposite sides of it too.
        let has_air_between = |one: &DVec3, other: &DVec3| {
            let middle = point + one.midpoint(*other);
            let is_far = |triangle| {
                nearest_point(triangle, middle).distance(middle) > 0.2 * one.distance(*other)
            };
            close.iter().all(is_far)
        };
        was_pinched = was_pinched
            || ways.iter().any(|one| {
                ways.iter().any(|other| {
                    one.distance(*other) < reading.width
                        && one.normalize().dot(other.normalize()) < reading.cosine
                        && has_air_between(one, other)
                })
            });
        // The way to an edge swings round fastest where the path is nearest to it.
        let step = (clearance - reading.width)
            .max(0.1 * clearance)
            .max(FINEST_STEP);
        t += step / speed;
    }
    was_pinched && reading.or_ends_there
}
