//! Where ways on foot meet things that travel, which the net of ways leaves out.

use glam::Vec3;

use super::flood::LEAST_AREA;
use super::net::DIRECTIONS;
use crate::body::Body;
use crate::body::stroll::Stroll;
use crate::math::{Bounds, raised};

/// How far from a place on something that moves the still ground is looked for.
const FARTHEST_SHORE: f32 = 3.0;

/// The still ground that can be walked to, both ways, from feet on something that moves.
pub fn shores(body: &Body, feet: Vec3) -> impl Iterator<Item = Stroll> {
    DIRECTIONS.into_iter().filter_map(move |direction| {
        let goal = feet + raised(direction.as_vec2().normalize(), 0.0) * FARTHEST_SHORE;
        let mut stroll = Stroll::from(body, feet);
        while stroll.advance(body, goal) && !stroll.has_dropped {
            if !is_on_a_mover(body, &stroll) {
                return Some(stroll);
            }
        }
        None
    })
}

pub fn is_on_a_mover(body: &Body, stroll: &Stroll) -> bool {
    stroll
        .walker
        .ground
        .is_some_and(|ground| body.world.mover_of(ground.node).is_some())
}

/// Whether what they stand on moves, and is so large that they are not confined on it.
pub fn is_on_a_deck(body: &Body, stroll: &Stroll) -> bool {
    let mover = stroll
        .walker
        .ground
        .and_then(|ground| body.world.mover_of(ground.node));
    mover.is_some_and(|mover| body.world.footprint_of(mover) >= LEAST_AREA)
}

/// Whether something that travels is across a way now.
pub fn bars(body: &Body, way: &[Vec3]) -> bool {
    let is_barred = |ends: &[Vec3; 2]| {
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
        .moves_within(Bounds::of(way.iter().copied()).grown(body.height))
        && way.array_windows().any(is_barred)
}
