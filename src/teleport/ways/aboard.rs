//! Where paths meet movers that travel, which the navigation graph leaves out.

use glam::Vec3;

use super::flood::LEAST_AREA;
use super::net::DIRECTIONS;
use crate::body::Body;
use crate::body::stroll::Stroll;
use crate::math::{Bounds, raised};

/// How far from a place on a mover static ground is looked for.
const FARTHEST_SHORE: f32 = 3.0;

/// The walks from `feet` on a mover to static ground, at most one in each direction. They have no
/// drop, so each can be walked in reverse too.
pub fn shores(body: &Body, feet: Vec3) -> impl Iterator<Item = Stroll> {
    DIRECTIONS.into_iter().filter_map(move |direction| {
        let goal = feet + raised(direction.as_vec2().normalize(), 0.0) * FARTHEST_SHORE;
        let mut walk = Stroll::from(body, feet);
        while walk.advance(body, goal) && !walk.has_dropped {
            if !is_on_a_mover(body, &walk) {
                return Some(walk);
            }
        }
        None
    })
}

pub fn is_on_a_mover(body: &Body, walk: &Stroll) -> bool {
    walk.walker
        .ground
        .is_some_and(|ground| body.world.mover_of(ground.node).is_some())
}

/// Whether the walker stands on a mover so large that they are not confined on it.
pub fn is_on_a_deck(body: &Body, walk: &Stroll) -> bool {
    let mover = walk
        .walker
        .ground
        .and_then(|ground| body.world.mover_of(ground.node));
    mover.is_some_and(|mover| body.world.footprint_of(mover) >= LEAST_AREA)
}

/// Whether a mover that travels is across `path` now.
pub fn bars(body: &Body, path: &[Vec3]) -> bool {
    let is_blocked = |ends: &[Vec3; 2]| {
        let [from, to] = ends.map(|feet| body.capsule(feet).base);
        let top = Vec3::Y * body.capsule(Vec3::ZERO).length;
        body.world
            .moves_within(Bounds::of([from, to, from + top, to + top]))
            && [Vec3::ZERO, top].into_iter().any(|up| {
                let hit = body.obstacle_between(from + up, to + up);
                hit.is_some_and(|hit| body.world.collider(&hit).travels)
            })
    };
    body.world
        .moves_within(Bounds::of(path.iter().copied()).grown(body.height))
        && path.array_windows().any(is_blocked)
}
