//! Assist: the search for the nearest good landing beside a hit that is not one.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3Swizzles};

use super::landing_rules::{LandingRules, Rule};
use super::throw::{HEIGHT_EPSILON, ThrowContext};
use super::verdict::Refusal;
use crate::body::footing::{self, MAX_UNEVENNESS};
use crate::math::{from_xz, horizontal_distance, plane_height};
use crate::pathfinding::{PathQuery, PathStatus};
use crate::world::Hit;

/// The search radius: half a metre, less a little so that rounding never takes a landing past it.
const SEARCH_RADIUS: f32 = 0.4995;
/// From a hit on a wall, how far up a ledge may be, and how far down the wall's foot.
const MAX_LEDGE_HEIGHT: f32 = 0.3;
const MAX_WALL_FOOT_DEPTH: f32 = 2.0;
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
    (SEARCH_RADIUS, 24),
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
const MIN_DESCENT: f32 = 0.05;
const MAX_DEAD_ENDS: usize = 8;
/// These bisection steps bring a landing to within 2 mm of the nearest one, so that the marker
/// glides.
const BISECTION_STEPS: usize = 5;
/// A landing keeps this far from the edge of a tread, and from that of a kerb.
const NOSING_MARGIN: f32 = 0.02;
const KERB_MARGIN: f32 = 5e-4;
/// Finding a slit is slow. A hit with this many landings behind slits has none in front of them.
const MAX_SLITS: usize = 16;

/// A detour that is clear gets into no solid.
const WAIVERS: &[Rule] = &[Rule::OutsideSolids];
/// Finding a slit is slow, so of a bisection only the result is tested for one.
const BISECTION_WAIVERS: &[Rule] = &[Rule::OutsideSolids, Rule::WideDetour];

/// Where a search looks for ground.
#[derive(Clone, Copy)]
enum HeightRange {
    AlongGround,
    /// On a ledge just above the hit, or at the foot of the wall.
    BesideWall,
    Under(f32),
}

/// The state of one search in rings round the contact.
struct RingSearch<'a> {
    context: &'a ThrowContext<'a>,
    heights: HeightRange,
    rules: LandingRules<'a>,
    slit_count: usize,
}

/// The nearest good landing within [`SEARCH_RADIUS`] of a contact that was refused for `refusal`.
pub fn search(context: &ThrowContext, refusal: Refusal) -> Option<Hit> {
    let ThrowContext { body, contact, .. } = context;
    let is_ceiling = body.is_ground(-contact.normal);
    let is_out_of_range = horizontal_distance(context.thrower.head, contact.point)
        > context.rules.teleport.max_distance + SEARCH_RADIUS;
    if refusal == Refusal::Forbidden || is_ceiling || is_out_of_range {
        return None;
    }
    let mut search = RingSearch {
        context,
        heights: if body.is_ground(contact.normal) {
            HeightRange::AlongGround
        } else {
            HeightRange::BesideWall
        },
        rules: context.landing_rules(),
        slit_count: 0,
    };
    let first_direction = escape_direction(context, refusal)
        .try_normalize()
        .unwrap_or(Vec2::X);
    let mut inner = 0.0;
    for (radius, count) in RINGS {
        for turn in ring_angles(count) {
            let direction = Vec2::from_angle(turn * TAU).rotate(first_direction);
            if let Some(ground) = search.landing_at(direction * radius, WAIVERS) {
                let nearer = search.bisect(ground, direction, inner, radius);
                let is_valid = nearer == ground || search.rules.meets(&nearer, Rule::WideDetour);
                return Some(if is_valid { nearer } else { ground });
            }
            if search.slit_count >= MAX_SLITS {
                return None;
            }
        }
        inner = radius;
    }
    None
}

/// The nearest good landing under the height `top` whose path is found or still pending.
pub fn search_below(
    context: &ThrowContext,
    top: f32,
    find_path: PathQuery,
) -> Option<(Hit, PathStatus)> {
    let mut search = RingSearch {
        context,
        heights: HeightRange::Under(top),
        rules: context.landing_rules(),
        slit_count: 0,
    };
    let first_direction = (context.thrower.head - context.contact.point)
        .xz()
        .normalize_or(Vec2::X);
    let mut dead_ends = 0;
    let mut inner = 0.0;
    for (radius, count) in FLOOR_RINGS {
        for turn in ring_angles(count) {
            if dead_ends == MAX_DEAD_ENDS || search.slit_count >= MAX_SLITS {
                return None;
            }
            let direction = Vec2::from_angle(turn * TAU).rotate(first_direction);
            let Some(outer) = search.landing_at(direction * radius, WAIVERS) else {
                continue;
            };
            let nearer = search.bisect(outer, direction, inner, radius);
            let valid = Some(nearer)
                .filter(|nearer| *nearer != outer && search.rules.meets(nearer, Rule::WideDetour));
            for ground in valid.into_iter().chain([outer]) {
                let status = find_path(ground.point);
                if status != PathStatus::NotFound {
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
fn ring_angles(count: u32) -> impl Iterator<Item = f32> {
    let sideways = (1..count / 2).map(move |step| step as f32 / count as f32);
    [0.0, 0.5]
        .into_iter()
        .chain(sideways.flat_map(|turn| [turn, -turn]))
}

/// The direction to search first. With a single obstacle it is that of the nearest landing, so the
/// marker glides along a wall.
fn escape_direction(context: &ThrowContext, refusal: Refusal) -> Vec2 {
    let ThrowContext { body, contact, .. } = context;
    match refusal {
        Refusal::TooFar => (context.thrower.head - contact.point).xz(),
        Refusal::NoRoom => {
            let deepest = body
                .world
                .deepest_penetration(body.capsule(contact.point), body.solid);
            deepest.map_or(Vec2::ZERO, |nearest| nearest.normal.xz())
        }
        Refusal::NoFooting => footing::away_from_edge(body, contact.point, contact.normal),
        _ => contact.normal.xz(),
    }
}

impl RingSearch<'_> {
    /// Bisects between a radius that failed and one that did not.
    fn bisect(&mut self, mut best: Hit, direction: Vec2, mut bad: f32, mut good: f32) -> Hit {
        for _ in 0..BISECTION_STEPS {
            let middle = (bad + good) / 2.0;
            let landing = self.landing_at(direction * middle, BISECTION_WAIVERS);
            if let Some(ground) = landing.filter(|it| !self.is_at_nosing(it, direction)) {
                best = ground;
                good = middle;
            } else {
                bad = middle;
            }
        }
        best
    }

    /// A whole tread is a landing, so a bisection toward it would end on its very edge.
    fn is_at_nosing(&self, ground: &Hit, direction: Vec2) -> bool {
        let body = &self.context.body;
        let before = ground.point - from_xz(direction * NOSING_MARGIN, 0.0);
        footing::find_support(body, before, body.step, MAX_UNEVENNESS).is_none()
    }

    fn landing_at(&mut self, mut offset: Vec2, waived: &[Rule]) -> Option<Hit> {
        let ThrowContext {
            body,
            contact,
            approach,
            ..
        } = self.context;
        // Exactly in the plane of a kerb, rounding would decide whether there is ground underfoot.
        let outward = contact.normal.xz();
        if matches!(self.heights, HeightRange::BesideWall)
            && offset.dot(outward).abs() < KERB_MARGIN
        {
            offset += outward * 2.0 * KERB_MARGIN;
        }
        let point = contact.point + from_xz(offset, 0.0);
        let height = contact.point.y;
        let between = |top: f32, bottom: f32| body.ground_at(point, top - height, height - bottom);
        if let HeightRange::Under(top) = self.heights {
            let ground = between(top - MIN_DESCENT, top - MAX_WALL_FOOT_DEPTH)?;
            return self.is_good(&ground, waived).then_some(ground);
        }
        if let HeightRange::AlongGround = self.heights {
            let along = plane_height(contact.point, contact.normal, point.xz());
            let ground = between(
                along.max(height) + MAX_UNEVENNESS,
                along.min(height) - MAX_UNEVENNESS,
            )?;
            return self.is_good(&ground, waived).then_some(ground);
        }
        let highest = between(
            height + MAX_LEDGE_HEIGHT + HEIGHT_EPSILON,
            height - MAX_WALL_FOOT_DEPTH,
        )?;
        if self.is_good(&highest, waived) {
            return Some(highest);
        }
        if highest.point.y <= approach.y {
            return None;
        }
        // A shelf or a sill that is refused may have good ground under it.
        let under = between(approach.y, height - MAX_WALL_FOOT_DEPTH)?;
        self.is_good(&under, waived).then_some(under)
    }

    fn is_good(&mut self, ground: &Hit, waived: &[Rule]) -> bool {
        let outcome = self.rules.check(ground, waived);
        self.slit_count += usize::from(outcome == Err(Rule::WideDetour));
        outcome.is_ok()
    }
}

#[test]
fn each_ring_tries_every_direction_once() {
    for (_, count) in RINGS {
        let in_steps = |turn: f32| (turn.rem_euclid(1.0) * count as f32).round() as u32;
        let mut steps: Vec<u32> = ring_angles(count).map(in_steps).collect();
        steps.sort_unstable();
        assert_eq!(steps, Vec::from_iter(0..count));
    }
}
