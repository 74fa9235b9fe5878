//! A building's entrances: the doors with open sky on one side, and a place to stand in front of each.

use glam::Vec3;

use super::is_good_start;
use crate::body::simulated_walk::SimulatedWalk;
use crate::body::{BOUNDS_MARGIN, Body};
use crate::level::{DoorCandidate, DoorShape, Place};
use crate::math::{horizontal_part, yaw_of};
use crate::world::{Filter, LayerMask, NodeId};

/// The floor beside a door is looked for this far from its leaf.
const THRESHOLD_DISTANCE: f32 = 0.7;
/// A porch or a canopy ends within the first of these distances, and the second confirms it.
const OUTDOOR_DISTANCES: [f32; 2] = [3.5, 5.0];
/// The player stands at the first of these distances that can be walked in from. From the farthest,
/// a house of two storeys is in view.
const VIEWING_DISTANCES: [f32; 5] = [8.0, 6.0, 4.0, 2.5, 1.5];
/// The ways out of one entrance begin within this distance of each other.
const PORCH_RADIUS: f32 = 6.0;
/// A wider door is a garage's or a terrace's.
const MAX_ENTRANCE_WIDTH: f32 = 2.2;
const ENTRANCE_WORDS: [&str; 7] = [
    "front", "main", "entr", "haust", "eingang", "voordeur", "玄関",
];

/// Whether nothing but the sky is over a point.
pub fn is_outdoors(body: &Body, feet: Vec3) -> bool {
    let top = feet.with_y(body.world.bounds.max.y + BOUNDS_MARGIN);
    let above = body.obstacle_between(feet + Vec3::Y * body.height, top);
    above.is_none_or(|hit| body.is_backdrop(&hit))
}

/// The ground just before a door and just behind it, where there is any.
pub fn thresholds(body: &Body, shape: &DoorShape) -> [Option<Vec3>; 2] {
    [1.0, -1.0].map(|side| {
        let beside = shape.foot() + shape.normal * side * THRESHOLD_DISTANCE;
        Some(body.ground_at(beside, body.step, 2.0 * body.step)?.point)
    })
}

/// A place in front of an entrance that has no door, or a revolving one. `ways_out` are lines that can
/// be walked from indoors to the open, and the entrance is where most of them are.
pub fn place_before_doorway(body: &Body, ways_out: &[[Vec3; 2]]) -> Option<Place> {
    let near = |point: Vec3| {
        ways_out
            .iter()
            .filter(move |[from, _]| from.distance(point) < PORCH_RADIUS)
    };
    let &[densest, _] = ways_out
        .iter()
        .max_by_key(|[from, _]| near(*from).count())?;
    let count = near(densest).count() as f32;
    let [inside, outside] =
        [0, 1].map(|end| near(densest).map(|line| line[end]).sum::<Vec3>() / count);
    let outward = horizontal_part(outside - inside).try_normalize()?;
    let &[_, first] =
        near(densest).min_by(|a, b| a[1].distance(outside).total_cmp(&b[1].distance(outside)))?;
    VIEWING_DISTANCES.into_iter().find_map(|distance| {
        let goal = inside + outward * distance;
        let feet = SimulatedWalk::new(body, first)
            .walk_towards(body, goal)
            .walker
            .feet;
        let ground = body.ground_at(feet, body.step, body.step)?;
        (is_good_start(body, &ground) && is_outdoors(body, ground.point))
            .then(|| Place::new(ground.point, yaw_of(inside - ground.point)))
    })
}

pub struct Entrance {
    shape: DoorShape,
    outward: Vec3,
    /// Which of the door's [`thresholds`] is the inner one.
    pub inner_side: usize,
    /// How much the door looks like a main entrance: by its name, by not being glazed, and by its
    /// width in centimetres, in that order.
    pub rank: (bool, bool, u32),
}

impl Entrance {
    /// The entrance that a door is, if it has open sky on just one side.
    pub fn of(body: &Body, door: &DoorCandidate) -> Option<Self> {
        let (shape, foot) = (door.shape, door.shape.foot());
        let is_open = |side: f32| {
            let points = OUTDOOR_DISTANCES.map(|distance| foot + shape.normal * side * distance);
            body.is_clear(
                body.capsule(foot).base,
                body.capsule(foot.lerp(points[0], 0.5)).base,
            ) && points.into_iter().any(|point| {
                is_outdoors(body, point)
                    && body.is_clear(
                        foot + Vec3::Y * body.eye_height(),
                        point + Vec3::Y * body.eye_height(),
                    )
            })
        };
        let (outward, inner_side) = match (is_open(1.0), is_open(-1.0)) {
            (true, false) => (shape.normal, 1),
            (false, true) => (-shape.normal, 0),
            _ => return None,
        };
        let is_glazed_at = |x: f32| {
            let [from, to] = [1.0, -1.0].map(|z| {
                shape.world_point(Vec3::new(x, -0.2, z) * shape.half_extents + Vec3::Z * z)
            });
            let hit = body
                .world
                .cast_segment(from, to, Filter::from_layers(LayerMask::DOORS));
            hit.is_some_and(|hit| body.world.collider(&hit).glass)
        };
        let name = body.world.node_name(NodeId(door.node)).to_lowercase();
        let width = 2.0 * shape.half_extents.x;
        Some(Self {
            shape,
            outward,
            inner_side,
            rank: (
                ENTRANCE_WORDS.iter().any(|word| name.contains(word)),
                ![-0.5, 0.5].into_iter().all(is_glazed_at),
                if width > MAX_ENTRANCE_WIDTH {
                    0
                } else {
                    (100.0 * width).round() as u32
                },
            ),
        })
    }

    /// A place in front of the entrance and facing it, from which one can walk in, and whose ground
    /// `is_street` accepts.
    pub fn place_in_front(&self, body: &Body, is_street: impl Fn(Vec3) -> bool) -> Option<Place> {
        let inside = thresholds(body, &self.shape)[self.inner_side]?;
        VIEWING_DISTANCES.into_iter().find_map(|distance| {
            let goal = self.shape.foot() + self.outward * distance;
            let feet = SimulatedWalk::new(body, inside)
                .walk_towards(body, goal)
                .walker
                .feet;
            let ground = body.ground_at(goal.with_y(feet.y), body.step, body.step)?;
            let is_good = is_good_start(body, &ground)
                && is_street(ground.point)
                && SimulatedWalk::new(body, ground.point)
                    .walk_towards(body, inside)
                    .is_at(inside);
            is_good.then(|| Place::new(ground.point, yaw_of(-self.outward)))
        })
    }
}
