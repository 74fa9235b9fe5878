//! Assist: the search for the nearest good landing beside a hit that is not one.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::trial::{HEIGHT_ROUNDING, Trial};
use super::verdict::Refusal;
use super::ways::{Way, Ways};
use crate::body::footing::{self, UNEVENNESS};
use crate::math::{plan_distance, plane_height, raised};
use crate::world::Hit;

/// The search radius: half a metre, less a little so that rounding never takes a landing past it.
const REACH: f32 = 0.4995;
/// From a hit on a wall, how far up a ledge may be, and how far down the wall's foot.
const HIGHEST_LEDGE: f32 = 0.3;
const DEEPEST_FOOT: f32 = 2.0;
/// Radii, and the directions tried at each. They are closer together than the 8 cm that a stair
/// tread leaves free.
const RINGS: [(f32, u32); 9] = [
    (0.04, 8),
    (0.105, 8),
    (0.16, 12),
    (0.21, 12),
    (0.26, 16),
    (0.32, 16),
    (0.38, 16),
    (0.44, 20),
    (REACH, 24),
];
/// From ground that has no path to it, the floor is looked for on these rings, out to 1.2 m.
const FLOOR_RINGS: [(f32, u32); 7] = [
    (0.15, 8),
    (0.3, 12),
    (0.45, 16),
    (0.6, 16),
    (0.8, 20),
    (1.0, 20),
    (1.1995, 24),
];
/// That floor is at least this far down. The search gives up after this many places that have no
/// path either.
const LEAST_DESCENT: f32 = 0.05;
const MOST_DEAD_ENDS: usize = 8;
/// These bisection steps bring a landing to within 2 mm of the nearest one, so that the marker
/// glides.
const HALVINGS: usize = 5;
/// Finding a slit is slow. A hit with this many landings behind slits has none in front of them.
const MOST_SLITS: usize = 16;

/// Whether a candidate is tested for slits, which is slow.
#[derive(Clone, Copy, PartialEq)]
enum Slits {
    Heeded,
    /// Used during bisection, of which only the result is tested.
    Overlooked,
}

/// Where a search looks for ground.
#[derive(Clone, Copy)]
enum Heights {
    AlongTheGround,
    /// On a ledge just above the hit, or at the foot of the wall.
    BesideAWall,
    Under(f32),
}

/// The state of one search in rings round the contact.
struct Search<'a> {
    trial: &'a Trial<'a>,
    heights: Heights,
    /// The triangle that last blocked the body. It usually rules out the next candidates too, at
    /// the cost of one triangle test.
    obstacle: Option<[Vec3; 3]>,
    slits_met: usize,
}

/// The nearest good landing within [`SEARCH_RADIUS`] of a contact that was refused for `refusal`.
pub fn search(context: &Trial, refusal: Refusal) -> Option<Hit> {
    let Trial { body, contact, .. } = context;
    let is_ceiling = body.is_ground(-contact.normal);
    let is_out_of_range = plan_distance(context.thrower.head, contact.point)
        > context.rules.teleport.max_distance + REACH;
    if refusal == Refusal::Forbidden || is_ceiling || is_out_of_range {
        return None;
    }
    let mut search = Search {
        trial: context,
        heights: if body.is_ground(contact.normal) {
            Heights::AlongTheGround
        } else {
            Heights::BesideAWall
        },
        obstacle: None,
        slits_met: 0,
    };
    let first_direction = way_out(context, refusal).try_normalize().unwrap_or(Vec2::X);
    let mut inner = 0.0;
    for (radius, count) in RINGS {
        for turn in turns(count) {
            let direction = Vec2::from_angle(turn * TAU).rotate(first_direction);
            if let Some(ground) = search.landing_at(direction * radius, Slits::Heeded) {
                let nearer = search.draw_in(ground, direction, inner, radius);
                let is_valid = nearer == ground || context.passes_no_slit(nearer.point);
                return Some(if is_valid { nearer } else { ground });
            }
            if search.slits_met >= MOST_SLITS {
                return None;
            }
        }
        inner = radius;
    }
    None
}

/// The nearest good landing under the height `top` whose path is found or still pending.
pub fn search_below(context: &Trial, top: f32, find_path: Ways) -> Option<(Hit, Way)> {
    let mut search = Search {
        trial: context,
        heights: Heights::Under(top),
        obstacle: None,
        slits_met: 0,
    };
    let first_direction = (context.thrower.head - context.contact.point)
        .xz()
        .normalize_or(Vec2::X);
    let mut dead_ends = 0;
    let mut inner = 0.0;
    for (radius, count) in FLOOR_RINGS {
        for turn in turns(count) {
            if dead_ends == MOST_DEAD_ENDS || search.slits_met >= MOST_SLITS {
                return None;
            }
            let direction = Vec2::from_angle(turn * TAU).rotate(first_direction);
            let Some(outer) = search.landing_at(direction * radius, Slits::Heeded) else {
                continue;
            };
            let nearer = search.draw_in(outer, direction, inner, radius);
            let valid = Some(nearer)
                .filter(|&nearer| nearer != outer && context.passes_no_slit(nearer.point));
            for ground in valid.into_iter().chain([outer]) {
                let status = find_path(ground.point);
                if status != Way::None {
                    return Some((ground, status));
                }
            }
            dead_ends += 1;
        }
        inner = radius;
    }
    None
}

/// An even `count` of fractions of a turn, the likeliest first: straight on; straight back, where a
/// ledge lies behind a wall; and then ever farther to each side.
fn turns(count: u32) -> impl Iterator<Item = f32> {
    let sideways = (1..count / 2).map(move |step| step as f32 / count as f32);
    [0.0, 0.5]
        .into_iter()
        .chain(sideways.flat_map(|turn| [turn, -turn]))
}

/// The direction to search first. With a single obstacle it is that of the nearest landing, so the
/// marker glides along a wall.
fn way_out(context: &Trial, refusal: Refusal) -> Vec2 {
    let Trial { body, contact, .. } = context;
    match refusal {
        Refusal::TooFar => (context.thrower.head - contact.point).xz(),
        Refusal::NoRoom => {
            let deepest = body.world.deepest(body.capsule(contact.point), body.solid);
            deepest.map_or(Vec2::ZERO, |nearest| nearest.normal.xz())
        }
        Refusal::NoFooting => footing::away_from_edge(body, contact.point, contact.normal),
        _ => contact.normal.xz(),
    }
}

impl Search<'_> {
    /// Bisects between a radius that failed and one that did not.
    fn draw_in(&mut self, mut best: Hit, direction: Vec2, mut bad: f32, mut good: f32) -> Hit {
        for _ in 0..HALVINGS {
            let middle = (bad + good) / 2.0;
            if let Some(ground) = self.landing_at(direction * middle, Slits::Overlooked) {
                best = ground;
                good = middle;
            } else {
                bad = middle;
            }
        }
        best
    }

    fn landing_at(&mut self, offset: Vec2, slit_test: Slits) -> Option<Hit> {
        let Trial {
            body,
            contact,
            approach,
            ..
        } = self.trial;
        let point = contact.point + raised(offset, 0.0);
        let height = contact.point.y;
        let between = |top: f32, bottom: f32| body.ground_at(point, top - height, height - bottom);
        if let Heights::Under(top) = self.heights {
            let ground = between(top - LEAST_DESCENT, top - DEEPEST_FOOT)?;
            return self.is_good(&ground, slit_test).then_some(ground);
        }
        if let Heights::AlongTheGround = self.heights {
            let along = plane_height(contact.point, contact.normal, point.xz());
            let ground = between(
                along.max(height) + UNEVENNESS,
                along.min(height) - UNEVENNESS,
            )?;
            return self.is_good(&ground, slit_test).then_some(ground);
        }
        let highest = between(
            height + HIGHEST_LEDGE + HEIGHT_ROUNDING,
            height - DEEPEST_FOOT,
        )?;
        if self.is_good(&highest, slit_test) {
            return Some(highest);
        }
        if highest.point.y <= approach.y {
            return None;
        }
        // A shelf or a sill that is refused may have good ground under it.
        let under = between(approach.y, height - DEEPEST_FOOT)?;
        self.is_good(&under, slit_test).then_some(under)
    }

    fn is_good(&mut self, ground: &Hit, slit_test: Slits) -> bool {
        let body = &self.trial.body;
        let capsule = body.capsule(ground.point);
        if body.is_forbidden(ground)
            || !self.trial.in_range(ground.point)
            || self
                .obstacle
                .is_some_and(|corners| capsule.touches(corners))
        {
            return false;
        }
        if let Some(corners) = body.world.obstacle(capsule, body.solid) {
            self.obstacle = Some(corners);
            return false;
        }
        if self.trial.is_covered(ground.point)
            || !self.trial.has_clear_path(ground.point)
            || !footing::is_firm(body, ground.point, ground.normal)
        {
            return false;
        }
        if slit_test == Slits::Heeded && !self.trial.passes_no_slit(ground.point) {
            self.slits_met += 1;
            return false;
        }
        true
    }
}

#[test]
fn each_ring_tries_every_direction_once() {
    for (_, count) in RINGS {
        let in_steps = |turn: f32| (turn.rem_euclid(1.0) * count as f32).round() as u32;
        let mut steps: Vec<u32> = turns(count).map(in_steps).collect();
        steps.sort_unstable();
        assert_eq!(steps, Vec::from_iter(0..count));
    }
}
