//! Where the player starts: the marked place if it is good, else one near it, else under a camera,
//! else the automatic start.

mod automatic;
mod entrance;
mod main_ground;
mod regions;
mod view;

use std::f32::consts::TAU;

use glam::Vec3;

use super::anchor::{cameras_over_ground, ground_under_marker};
use super::landing_rules::{LandingRules, STANDING_WAIVERS};
use crate::body::Body;
use crate::level::{NamedPlace, Place};
use crate::math::forward;
use crate::world::Hit;

/// The search for a good place goes out in rings this far apart, to 8 m.
const RING_SPACING: f32 = 0.2;
const RING_COUNT: usize = 40;
/// Probes on a ring for each metre of its radius, which puts them a body's radius apart.
const PROBES_PER_METRE: f32 = 24.0;
const MAX_PROBES_PER_RING: f32 = 48.0;
/// A probe starts this far up, for a place on top of what has buried the wanted one.
const PROBE_HEIGHT: f32 = 4.0;
const MAX_STOREYS: usize = 8;
/// A place that is farther away than this, up and down included, is not near.
const MAX_NEARBY_DISTANCE: f32 = 9.0;

/// Whether ground suits a start that nobody asked for, which waives no rule.
pub fn is_good_start(body: &Body, ground: &Hit) -> bool {
    LandingRules::new(body).allow(ground, &[])
}

/// The good place that is nearest to `wanted`, up to about 8 m away.
pub fn good_place_near(body: &Body, wanted: Vec3) -> Option<Vec3> {
    nearest_ground(body, wanted, |ground| is_good_start(body, ground))
}

/// The ground that is nearest to `wanted`, of all that `accept` takes within about 8 m.
pub(super) fn nearest_ground(
    body: &Body,
    wanted: Vec3,
    accept: impl Fn(&Hit) -> bool,
) -> Option<Vec3> {
    let mut best = None;
    let mut best_distance = MAX_NEARBY_DISTANCE;
    for ring in 0..=RING_COUNT {
        let radius = ring as f32 * RING_SPACING;
        if best_distance <= radius {
            break;
        }
        let probes = (radius * PROBES_PER_METRE).clamp(1.0, MAX_PROBES_PER_RING) as usize;
        for probe in 0..probes {
            let column = wanted + forward(probe as f32 / probes as f32 * TAU) * radius;
            for ground in body
                .storeys(column + Vec3::Y * PROBE_HEIGHT)
                .take(MAX_STOREYS)
            {
                let distance = ground.point.distance(wanted);
                if distance < best_distance && accept(&ground) {
                    best = Some(ground.point);
                    best_distance = distance;
                }
            }
        }
    }
    best
}

fn start_at_marker(
    body: &Body,
    NamedPlace { name, place }: &NamedPlace,
    warnings: &mut Vec<String>,
) -> Option<Place> {
    if !place.feet.is_finite() {
        return None;
    }
    if let Some(ground) = ground_under_marker(body, place.feet, body.depth_to_bottom(place.feet))
        && LandingRules::new(body).allow(&ground, STANDING_WAIVERS)
    {
        return Some(Place::new(ground.point, place.yaw));
    }
    let near = good_place_near(body, place.feet);
    let instead = if near.is_some() {
        "the nearest good place"
    } else {
        "other ground"
    };
    warnings.push(format!(
        "spawn `{name}` is not where the body can stand, so {instead} is used; \
         move it to open ground"
    ));
    Some(Place::new(near?, place.yaw))
}

/// The start, with a warning for each marker that could not be used as it is.
pub fn choose(body: &Body, wanted: Option<Place>, warnings: &mut Vec<String>) -> Option<Place> {
    if body.world.bounds.is_empty() {
        return None;
    }
    let wanted = wanted.map(|place| NamedPlace {
        name: "--spawn".into(),
        place,
    });
    for marker in wanted.iter().chain(&body.world.spawn) {
        if let Some(start) = start_at_marker(body, marker, warnings) {
            return Some(start);
        }
    }
    if let Some(camera) = cameras_over_ground(body).next() {
        return Some(camera.place);
    }
    let start = automatic::find(body);
    log::debug!("no spawn is usable, and the main ground gives {start:?}");
    start
}
