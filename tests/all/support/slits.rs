//! The slit rule by brute force, as it is specified: solids on two opposite sides of a path, under
//! 5 cm apart, after which the path goes on into open space. It shares no algorithm with the code
//! that it checks.

use arcstep::glam::DVec3;

use super::brute::{Triangle, near, nearest_point};

/// What counts as a slit: how far apart its two sides may be, and the largest cosine between the
/// directions to them.
#[derive(Clone, Copy)]
pub struct Reading {
    width: f64,
    cosine: f64,
    /// Whether a path that ends in the gap counts too.
    or_ends_there: bool,
}

/// The criteria of what is a slit beyond doubt. `POSSIBLE_SLIT` also takes in the borderline cases.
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

/// Whether the path `position_at` goes through a slit before `end`. `speed` is an upper bound on
/// its speed.
pub fn passes_one(
    triangles: &[Triangle],
    position_at: impl Fn(f64) -> DVec3,
    end: f64,
    speed: f64,
    criteria: Reading,
) -> bool {
    let mut was_pinched = false;
    let mut nearby = Vec::new();
    let mut nearby_centre = DVec3::INFINITY;
    let mut t = 0.0;
    while t <= end {
        let point = position_at(t);
        if point.distance(nearby_centre) > 0.2 {
            nearby = near(triangles, point, DVec3::splat(0.4));
            nearby_centre = point;
        }
        let mut offsets = Vec::from_iter(
            nearby
                .iter()
                .map(|triangle| nearest_point(triangle, point) - point),
        );
        let clearance = offsets
            .iter()
            .map(|offset| offset.length())
            .fold(0.2, f64::min);
        if was_pinched && clearance > OPEN {
            return true;
        }
        offsets.retain(|offset| offset.length() < criteria.width);
        // Two triangles of one surface that the path grazes are on opposite sides of it too.
        let has_air_between = |one: &DVec3, other: &DVec3| {
            let middle = point + one.midpoint(*other);
            let is_far = |triangle| {
                nearest_point(triangle, middle).distance(middle) > 0.2 * one.distance(*other)
            };
            nearby.iter().all(is_far)
        };
        was_pinched = was_pinched
            || offsets.iter().any(|one| {
                offsets.iter().any(|other| {
                    one.distance(*other) < criteria.width
                        && one.normalize().dot(other.normalize()) < criteria.cosine
                        && has_air_between(one, other)
                })
            });
        // The direction to an edge turns fastest where the path is nearest to it.
        let step = (clearance - criteria.width)
            .max(0.1 * clearance)
            .max(FINEST_STEP);
        t += step / speed;
    }
    was_pinched && criteria.or_ends_there
}
