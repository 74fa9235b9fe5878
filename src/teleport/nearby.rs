//! Finds the landing that is nearest to a point, for a player who is sent there.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::judge::Judge;
use super::landing_rules::{LandingRules, Rule};
use super::overview_pick::is_lid;
use super::verdict::Refusal;
use crate::body::Surroundings;
use crate::math::from_xz;
use crate::world::Hit;

/// How far from the point the landing may be.
const RADIUS: f32 = 1.0;
/// Columns are tried in rings round the point, this far apart.
const SPACING: f32 = 0.2;
/// The gap between a landing and the ring inside it is halved this many times.
const REFINEMENTS: usize = 4;
/// A point this near to a viewpoint means that viewpoint.
const VIEWPOINT_TOLERANCE: f32 = 0.01;

/// The feet of the nearest place within a metre of `point` that landings snap to.
pub fn snap_target(judge: &Judge, point: Vec3) -> Result<Vec3, Refusal> {
    let distance = |feet: &Vec3| feet.distance(point);
    let targets = judge.snap_targets().map(|target| target.place.feet);
    targets
        .filter(|feet| distance(feet) <= RADIUS)
        .min_by(|a, b| distance(a).total_cmp(&distance(b)))
        .ok_or(Refusal::NoAnchor)
}

/// The feet of the nearest landing within a metre of `point`, by the overview's rules. Without one,
/// it gives what was wrong with the first ground that was tried. The player last stood at `from`.
pub fn landing(judge: &Judge, point: Vec3, from: Vec3) -> Result<Vec3, Refusal> {
    let body = judge.body();
    // An author's viewpoint may be where no landing could, unless something has moved there.
    let mut viewpoints = judge.viewpoints().map(|viewpoint| viewpoint.place.feet);
    if let Some(feet) = viewpoints.find(|feet| feet.distance(point) < VIEWPOINT_TOLERANCE)
        && body.fits(feet)
    {
        return Ok(feet);
    }
    let rules = LandingRules::new(&body);
    // If the player is inside a solid too, such solids are the level's rooms.
    let is_inside = Surroundings::encloses_feet(&body, from);
    let waivers: &[Rule] = if is_inside {
        &[Rule::OutsideSolids]
    } else {
        &[]
    };
    let distance = |feet: &Vec3| feet.distance(point);
    let mut refusal = None;
    let mut nearest_in_column = |offset: Vec2| {
        let grounds = body.storeys(point + from_xz(offset, RADIUS));
        let is_good = |ground: &Hit| {
            let outcome = rules.check(ground, waivers);
            refusal = refusal.or(outcome.err().map(Rule::refusal));
            outcome.is_ok()
        };
        grounds
            .take_while(|ground| ground.point.y >= point.y - RADIUS)
            .filter(|ground| distance(&ground.point) <= RADIUS + f32::EPSILON)
            .filter(|ground| !is_lid(&body, ground))
            .filter(is_good)
            .map(|ground| ground.point)
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
    };

    let mut best: Option<Vec3> = None;
    for ring in 0..=(RADIUS / SPACING).round() as u8 {
        let radius = f32::from(ring) * SPACING;
        if best.is_some_and(|feet| distance(&feet) <= radius - SPACING + f32::EPSILON) {
            break;
        }
        // A multiple of four has columns square to walls that run along the axes.
        let count = (4 * (TAU * f32::from(ring) / 4.0).ceil() as u8).max(1);
        for step in 0..count {
            let mut outer = Vec2::from_angle(TAU * f32::from(step) / f32::from(count)) * radius;
            let Some(mut feet) = nearest_in_column(outer) else {
                continue;
            };
            let mut inner = outer.move_towards(Vec2::ZERO, SPACING);
            for _ in 0..REFINEMENTS {
                let middle = inner.midpoint(outer);
                match nearest_in_column(middle).filter(|it| distance(it) < distance(&feet)) {
                    Some(nearer) => (feet, outer) = (nearer, middle),
                    None => inner = middle,
                }
            }
            if best.is_none_or(|other| distance(&feet) < distance(&other)) {
                best = Some(feet);
            }
        }
    }
    best.ok_or(refusal.unwrap_or(Refusal::NoHit))
}
