//! The slit rule by brute force, as it is specified: solids on two opposite sides of a path, under
//! 5 cm apart, after which the path goes on into open space. It shares no algorithm with the code
//! that it checks.

use arcstep::glam::DVec3;

use super::brute_force::{Triangle, closest_point, overlapping_box};

/// What counts as a slit: how far apart its two sides may be, and the largest cosine between the
/// directions to them.
#[derive(Clone, Copy)]
pub struct SlitCriteria {
    max_width: f64,
    max_cosine: f64,
    /// Whether a path that ends in the gap counts too.
    includes_ending_inside: bool,
}

/// The criteria of what is a slit beyond doubt. `POSSIBLE_SLIT` also takes in the borderline cases.
pub const DEFINITE_SLIT: SlitCriteria = SlitCriteria {
    max_width: 0.046,
    max_cosine: -0.98,
    includes_ending_inside: false,
};
pub const POSSIBLE_SLIT: SlitCriteria = SlitCriteria {
    max_width: 0.07,
    max_cosine: -0.1,
    includes_ending_inside: true,
};

const OPEN_CLEARANCE: f64 = 0.026;
const MIN_STEP: f64 = 2e-4;

/// Whether the path `position_at` goes through a slit before `end`. `speed` is an upper bound on
/// its speed.
pub fn passes_through_slit(
    triangles: &[Triangle],
    position_at: impl Fn(f64) -> DVec3,
    end: f64,
    speed: f64,
    criteria: SlitCriteria,
) -> bool {
    let mut was_pinched = false;
    let mut nearby = Vec::new();
    let mut nearby_centre = DVec3::INFINITY;
    let mut t = 0.0;
    while t <= end {
        let point = position_at(t);
        if point.distance(nearby_centre) > 0.2 {
            nearby = overlapping_box(triangles, point, DVec3::splat(0.4));
            nearby_centre = point;
        }
        let mut offsets = Vec::from_iter(
            nearby
                .iter()
                .map(|triangle| closest_point(triangle, point) - point),
        );
        let clearance = offsets
            .iter()
            .map(|offset| offset.length())
            .fold(0.2, f64::min);
        if was_pinched && clearance > OPEN_CLEARANCE {
            return true;
        }
        offsets.retain(|offset| offset.length() < criteria.max_width);
        // Two triangles of one surface that the path grazes are on opposite sides of it too.
        let has_air_between = |one: &DVec3, other: &DVec3| {
            let middle = point + one.midpoint(*other);
            let is_far = |triangle| {
                closest_point(triangle, middle).distance(middle) > 0.2 * one.distance(*other)
            };
            nearby.iter().all(is_far)
        };
        was_pinched = was_pinched
            || offsets.iter().any(|one| {
                offsets.iter().any(|other| {
                    one.distance(*other) < criteria.max_width
                        && one.normalize().dot(other.normalize()) < criteria.max_cosine
                        && has_air_between(one, other)
                })
            });
        // The direction to an edge turns fastest where the path is nearest to it.
        let step = (clearance - criteria.max_width)
            .max(0.1 * clearance)
            .max(MIN_STEP);
        t += step / speed;
    }
    was_pinched && criteria.includes_ending_inside
}
