//! Where paths meet movers that travel, which the navigation graph leaves out.

use glam::Vec3;

use super::dijkstra::MIN_WALKABLE_AREA;
use super::graph::DIRECTIONS;
use crate::body::Body;
use crate::body::simulated_walk::SimulatedWalk;
use crate::math::{Bounds, from_xz};

/// How far from a place on a mover static ground is looked for.
const MAX_EXIT_DISTANCE: f32 = 3.0;

/// The walks from `feet` on a mover to static ground, at most one in each direction. They have no
/// drop, so each can be walked in reverse too.
pub fn mover_exits(body: &Body, feet: Vec3) -> impl Iterator<Item = SimulatedWalk> {
    DIRECTIONS.into_iter().filter_map(move |direction| {
        let goal = feet + from_xz(direction.as_vec2().normalize(), 0.0) * MAX_EXIT_DISTANCE;
        let mut walk = SimulatedWalk::new(body, feet);
        while walk.advance(body, goal) && !walk.has_dropped {
            if !is_on_mover(body, &walk) {
                return Some(walk);
            }
        }
        None
    })
}

pub fn is_on_mover(body: &Body, walk: &SimulatedWalk) -> bool {
    walk.walker
        .ground
        .is_some_and(|ground| body.world.mover_of(ground.node).is_some())
}

/// Whether the walker stands on a mover so large that they are not confined on it.
pub fn is_on_large_mover(body: &Body, walk: &SimulatedWalk) -> bool {
    let mover = walk
        .walker
        .ground
        .and_then(|ground| body.world.mover_of(ground.node));
    mover.is_some_and(|mover| body.world.footprint_area(mover) >= MIN_WALKABLE_AREA)
}

/// Whether a mover that travels is across `path` now.
pub fn blocks_path(body: &Body, path: &[Vec3]) -> bool {
    let is_blocked = |ends: &[Vec3; 2]| {
        let [from, to] = ends.map(|feet| body.capsule(feet).base);
        let top = Vec3::Y * body.capsule(Vec3::ZERO).length;
        body.world
            .has_mover_in(Bounds::from_points([from, to, from + top, to + top]))
            && [Vec3::ZERO, top].into_iter().any(|up| {
                let hit = body.obstacle_between(from + up, to + up);
                hit.is_some_and(|hit| body.world.collider(&hit).is_platform)
            })
    };
    body.world
        .has_mover_in(Bounds::from_points(path.iter().copied()).grown(body.height))
        && path.array_windows().any(is_blocked)
}
