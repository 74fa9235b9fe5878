//! Doors as evidence of a level's units and up axis.

use std::ops::RangeInclusive;

use glam::Vec3;

use super::reading::{Correction, axes};
use crate::level::{Instance, Level};
use crate::world::{Filter, World};

/// The size of a usual door, in metres. One with two leaves is as wide as this at most, and so is not
/// as high when it lies on its side.
const HEIGHTS: RangeInclusive<f32> = 1.9..=2.7;
const WIDTHS: RangeInclusive<f32> = 0.55..=1.85;
/// The floor is looked for this many metres from the middle of a leaf, which is past any wall.
const FLOOR_PROBE_OFFSET: f32 = 0.5;
const MAX_FLOOR_GAP: f32 = 0.15;
/// So many leaves are evidence enough, and more are not counted.
const MAX_LEAVES: usize = 1000;

/// Whether a world has a door of a usual size. A marked one may have any.
pub fn has_usual_door(world: &World) -> bool {
    world.accepted_doors().any(|door| {
        let size = 2.0 * door.shape.half_extents;
        WIDTHS.contains(&size.x) && HEIGHTS.contains(&size.y)
    })
}

/// Counts the parts that would have a door's size with this correction, and would stand between two
/// floors. It only tells whether the level is worth loading that way.
pub fn count_leaves(level: &Level, world: &World, correction: Correction) -> usize {
    let [across, along, up] = axes(correction.up);
    let metre = correction.scale.recip();
    let is_leaf = |instance: &&Instance| {
        let size = instance.bounds.size() / metre;
        let (height, width) = (size.dot(up), size.dot(across).max(size.dot(along)));
        let has_floor_towards = |side: Vec3| {
            let from = instance.bounds.centre() + side * FLOOR_PROBE_OFFSET * metre;
            let to = from - up * (height / 2.0 + MAX_FLOOR_GAP) * metre;
            let floor = world.cast_segment(from, to, Filter::ALL);
            floor.is_some_and(|floor| floor.point.distance(to) < 2.0 * MAX_FLOOR_GAP * metre)
        };
        let through = if size.dot(across) < size.dot(along) {
            across
        } else {
            along
        };
        HEIGHTS.contains(&height)
            && WIDTHS.contains(&width)
            && [through, -through].into_iter().all(has_floor_towards)
    };
    level
        .instances
        .iter()
        .filter(is_leaf)
        .take(MAX_LEAVES)
        .count()
}
