//! The search for the nearest good landing beside a hit that is not one.

use std::cell::Cell;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::footing::UNEVENNESS;
use super::judge::{Refusal, Trial};
use crate::math::{plan_distance, plane_height, raised};
use crate::world::Hit;

const REACH: f32 = 0.4995;
const HIGHEST_LEDGE: f32 = 0.3;
const DEEPEST_FOOT: f32 = 2.0;
/// Radii, and the directions tried at each. They are closer together than the 8 cm that a stair tread leaves free.
const RINGS: [(f32, u32); 9] =
    [(0.04, 8), (0.105, 8), (0.16, 12), (0.21, 12), (0.26, 16), (0.32, 16), (0.38, 16), (0.44, 20), (REACH, 24)];

struct Search<'a> {
    trial: &'a Trial<'a>,
    from_ground: bool,
    /// What last left no room. It usually rules out the next places too, at the cost of one triangle.
    obstacle: Cell<Option<[Vec3; 3]>>,
}

pub(super) fn search(trial: &Trial, fault: Refusal) -> Option<Hit> {
    let (contact, body) = (&trial.contact, &trial.body);
    let is_ceiling = body.is_ground(-contact.normal);
    let beyond_help = plan_distance(trial.head, contact.point) > trial.settings.teleport.max_distance + REACH;
    if fault == Refusal::Forbidden || is_ceiling || beyond_help {
        return None;
    }
    let search = Search { trial, from_ground: body.is_ground(contact.normal), obstacle: Cell::new(None) };
    let likeliest = search.way_out(fault).try_normalize().unwrap_or(Vec2::X);
    let mut inner = 0.0;
    for (radius, count) in RINGS {
        // 0, then ±1, ±2 and so on: nearest to the likeliest first. A ledge lies straight behind a wall.
        let turns = (1..=count).map(|i| (i / 2) as f32 / count as f32 * if i % 2 == 0 { 1.0 } else { -1.0 });
        let turns = [0.0, 0.5].into_iter().chain(turns.skip(1).take(count as usize - 2));
        for direction in turns.map(|turn| Vec2::from_angle(turn * std::f32::consts::TAU).rotate(likeliest)) {
            if let Some(ground) = search.landing_at(direction * radius) {
                return Some(search.draw_in(ground, direction, inner, radius));
            }
        }
        inner = radius;
    }
    None
}

impl Search<'_> {
    /// With one thing in the way this is the direction of the nearest landing, so the marker glides along a wall.
    fn way_out(&self, fault: Refusal) -> Vec2 {
        let Trial { body, contact, head, .. } = self.trial;
        match fault {
            Refusal::TooFar => (head - contact.point).xz(),
            Refusal::NoRoom => {
                body.world.deepest(body.capsule(contact.point), body.solid).map_or(Vec2::ZERO, |n| n.normal.xz())
            }
            Refusal::NoFooting => body.away_from_edge(contact.point, contact.normal),
            _ => contact.normal.xz(),
        }
    }

    /// Halves the way between a radius that failed and one that did not.
    fn draw_in(&self, mut best: Hit, direction: Vec2, mut bad: f32, mut good: f32) -> Hit {
        for _ in 0..5 {
            let middle = (bad + good) / 2.0;
            match self.landing_at(direction * middle) {
                Some(ground) => (best, good) = (ground, middle),
                None => bad = middle,
            }
        }
        best
    }

    fn landing_at(&self, offset: Vec2) -> Option<Hit> {
        let Trial { body, contact, approach, .. } = self.trial;
        let (point, height) = (contact.point + raised(offset, 0.0), contact.point.y);
        let between = |top: f32, bottom: f32| body.ground_at(point, top - height, height - bottom);
        if self.from_ground {
            let along = plane_height(contact.point, contact.normal, point.xz());
            return between(along.max(height) + UNEVENNESS, along.min(height) - UNEVENNESS).filter(|g| self.is_good(g));
        }
        let highest = between(height + HIGHEST_LEDGE + 1e-4, height - DEEPEST_FOOT)?;
        if self.is_good(&highest) {
            return Some(highest);
        }
        // A shelf or a sill that is no good may have good ground under it.
        let under = (highest.point.y > approach.y).then(|| between(approach.y, height - DEEPEST_FOOT))?;
        under.filter(|ground| self.is_good(ground))
    }

    fn is_good(&self, ground: &Hit) -> bool {
        let (trial, body) = (self.trial, &self.trial.body);
        let capsule = body.capsule(ground.point);
        if body.world.collider(ground).no_teleport
            || !trial.in_range(ground.point)
            || self.obstacle.get().is_some_and(|corners| capsule.touches(corners))
        {
            return false;
        }
        if let Some(corners) = body.world.obstacle(capsule, body.solid) {
            self.obstacle.set(Some(corners));
            return false;
        }
        trial.has_clear_path(ground.point) && body.has_footing(ground.point, ground.normal)
    }
}
