//! How much of a level can be seen from a place, and in which direction.

use glam::Vec3;
use rayon::prelude::*;

use crate::body::Body;
use crate::level::Place;
use crate::math::{forward, horizontal_distance, horizontal_part, wrap_angle};
use crate::world::Hit;

/// The directions that are tried, and the rays that are cast: 15 degrees apart.
const DIRECTIONS: usize = 24;
const RAY_SLOPES: [f32; 3] = [0.1, 0.0, -0.12];
/// The weights of the directions in one view, from left to right.
const VIEW_WEIGHTS: [f32; 5] = [1.0, 1.0, 2.0, 1.0, 1.0];
const RAY_LENGTH: f32 = 180.0;
/// A hit no higher than this over the feet is only more ground.
const MIN_FEATURE_HEIGHT: f32 = 0.1;
const EMPTY_VIEW_INTEREST: f32 = 0.15;
/// Interest grows by 1 over these metres, from a little below zero, up to a limit.
const GOOD_DISTANCE: f32 = 8.0;
const NEAR_WALL_PENALTY: f32 = 0.2;
const MAX_DISTANCE_INTEREST: f32 = 1.5;
/// Rising ground, however steep, has this share of the interest of something built.
const HILLSIDE_SHARE: f32 = 0.2;
const MAX_WALL_NORMAL_Y: f32 = 0.15;
const BLANK_WALL_SHARE: f32 = 0.35;
const SAME_SURFACE_COSINE: f32 = 0.9;
/// Facing the level's middle adds this much, and less within these metres of it.
const INWARD_INTEREST: f32 = 0.3;
const CENTRE_RADIUS: f32 = 5.0;
/// A later place must have this much more to see than an earlier one, which is the more open.
const MIN_GAIN: f32 = 0.1;

/// What a ray from the eyes meets, unless that is the sky or only more ground.
fn feature_along(body: &Body, feet: Vec3, direction: Vec3) -> Option<Hit> {
    let eyes = feet + Vec3::Y * body.eye_height();
    let hit = body.obstacle_between(eyes, eyes + direction * RAY_LENGTH)?;
    (!body.is_backdrop(&hit) && hit.point.y > feet.y + MIN_FEATURE_HEIGHT).then_some(hit)
}

/// How much there is to see along one ray: neither a wall in the face, nor the empty horizon, nor
/// more of the surface that the next ray meets.
fn interest(feet: Vec3, hit: Option<Hit>, next: Option<Hit>) -> f32 {
    let Some(hit) = hit else {
        return EMPTY_VIEW_INTEREST;
    };
    let is_same_surface =
        |next: Hit| next.node == hit.node && next.normal.dot(hit.normal) > SAME_SURFACE_COSINE;
    let share = if hit.normal.y > MAX_WALL_NORMAL_Y {
        HILLSIDE_SHARE
    } else if next.is_some_and(is_same_surface) {
        BLANK_WALL_SHARE
    } else {
        1.0
    };
    let distance = horizontal_distance(hit.point, feet);
    share * (distance / GOOD_DISTANCE).min(MAX_DISTANCE_INTEREST) - NEAR_WALL_PENALTY
}

/// The place with the yaw that has the most to see, and how much that is.
fn best_yaw(body: &Body, feet: Vec3) -> (Place, f32) {
    let yaw = |step: usize| wrap_angle(step as f32 / DIRECTIONS as f32 * std::f32::consts::TAU);
    let hits: [_; DIRECTIONS] = std::array::from_fn(|step| {
        RAY_SLOPES.map(|slope| feature_along(body, feet, forward(yaw(step)) + Vec3::Y * slope))
    });
    let interests: [f32; DIRECTIONS] = std::array::from_fn(|step| {
        let pairs = hits[step].into_iter().zip(hits[(step + 1) % DIRECTIONS]);
        pairs
            .map(|(hit, next)| interest(feet, hit, next))
            .sum::<f32>()
            / RAY_SLOPES.len() as f32
    });
    let inward = horizontal_part(body.world.core_bounds.centre() - feet)
        .clamp_length_max(CENTRE_RADIUS)
        / CENTRE_RADIUS;
    let view = |step: usize| {
        let leftmost = step + DIRECTIONS - VIEW_WEIGHTS.len() / 2;
        let weighted = (leftmost..)
            .zip(VIEW_WEIGHTS)
            .map(|(ray, weight)| weight * interests[ray % DIRECTIONS]);
        let interest = weighted.sum::<f32>() / VIEW_WEIGHTS.iter().sum::<f32>();
        (
            Place::new(feet, yaw(step)),
            interest + INWARD_INTEREST * forward(yaw(step)).dot(inward),
        )
    };
    (1..DIRECTIONS).map(view).fold(
        view(0),
        |best, next| if next.1 > best.1 { next } else { best },
    )
}

/// Of these places, the most open first, the one with the most to see.
pub fn best_view(body: &Body, places: &[Vec3]) -> Option<Place> {
    let views: Vec<_> = places
        .par_iter()
        .map(|&feet| best_yaw(body, feet))
        .collect();
    let best = views.into_iter().reduce(|best, next| {
        if next.1 > best.1 + MIN_GAIN {
            next
        } else {
            best
        }
    });
    best.map(|(place, _)| place)
}
