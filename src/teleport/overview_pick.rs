//! Picking a landing with a straight ray at the overview's miniature.

use glam::Vec3;

use super::grating;
use super::judge::Judge;
use super::landing_rules::Rule;
use super::landing_search::{self, NoLanding};
use super::throw::{ThrowContext, Thrower};
use super::verdict::{Landing, Refusal};
use crate::body::{Body, GapProbe};
use crate::pathfinding::PathStatus;
use crate::world::{Filter, Hit, MAX_PROXY_HEIGHT, Parabola};

/// A pick reaches anywhere that can be seen, even through a slit. It needs no path either.
const WAIVERS: &[Rule] = &[Rule::InRange, Rule::WideDetour];

/// The first visible surface from `from` to `to`, or the invisible ground that is its proxy. Higher
/// invisible ground is a lid, which nobody means to pick by pointing through it.
/// `filter` selects the colliders that count at all.
pub fn first_visible_hit(judge: &Judge, from: Vec3, to: Vec3, filter: Filter) -> Option<Hit> {
    let (direction, length) = (to - from).normalize_and_length();
    let ray = Parabola::new(from, direction, 0.0);
    let drawn = Filter {
        invisible: false,
        ..filter
    };
    let invisible_ground = Filter {
        drawn: false,
        culled_backfaces: true,
        min_normal_y: judge.body().ground.min_normal_y,
        ..filter
    };
    let world = judge.world();
    let Some(visible) = world.cast_arc(&ray, length, drawn, 0.0) else {
        return world.cast_arc(&ray, length, invisible_ground, 0.0);
    };
    let proxy_range = (MAX_PROXY_HEIGHT / direction.y.abs()).min(visible.t);
    let start = visible.t - proxy_range;
    match world.cast_arc(&ray.after(start), proxy_range, invisible_ground, 0.0) {
        Some(ground) => Some(Hit {
            t: start + ground.t,
            ..ground
        }),
        None => Some(visible),
    }
}

/// Whether ground is invisible, and too high over what is drawn to be its proxy.
pub fn is_lid(body: &Body, ground: &Hit) -> bool {
    let drawn = Filter {
        invisible: false,
        ..body.solid
    };
    let down = Parabola::new(ground.point + Vec3::Y * body.step, Vec3::NEG_Y, 0.0);
    let depth = body.step + body.depth_to_bottom(ground.point);
    !body.world.collider(ground).drawn
        && (body.world.cast_arc(&down, depth, drawn, 0.0))
            .is_some_and(|visible| ground.point.y - visible.point.y > MAX_PROXY_HEIGHT)
}

/// Judges a pick. `hit` is what [`first_visible_hit`] gave for a ray from `from`.
pub fn landing(judge: &Judge, from: Vec3, hit: Hit) -> Result<Landing, Refusal> {
    let body = judge.body();
    let ray = Parabola::new(from, (hit.point - from).normalize_or(Vec3::NEG_Y), 0.0);
    let mut contact = hit;
    if judge.rules().teleport.assist {
        let drawn = Filter {
            invisible: false,
            ..judge.arc_filter()
        };
        contact = grating::find_crossing(&body, &ray, Some(hit), hit.t, drawn).unwrap_or(hit);
    }
    let thrower = Thrower {
        waived: WAIVERS,
        ..Thrower::upright(&body, contact.point)
    };
    let probe = GapProbe::at(body.world, judge.arc_filter(), from);
    let context = ThrowContext::new(body, judge.rules(), thrower, &ray, contact, probe);
    match landing_search::resolve(&context, judge.snap_targets(), &mut |_| PathStatus::Found) {
        Ok(landing) | Err(NoLanding::Pending(landing)) => Ok(landing),
        Err(NoLanding::Refused(refusal)) => Err(refusal),
    }
}
