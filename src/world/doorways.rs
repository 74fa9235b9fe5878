//! Tests of the place round a door candidate: whether it plugs an opening in a wall, and whether a
//! body could pass through it. Each fails with the reason, in words for a user.

use glam::Vec3;

use super::World;
use super::capsule::Capsule;
use super::cast::Hit;
use super::filter::Filter;
use super::layers::LayerMask;
use crate::level::DoorShape;

/// A slim test body stands this far from the door's leaf, and so needs more than a wardrobe's 0.65 m.
const TEST_BODY_DISTANCE: f32 = 0.48;
const TEST_BODY: Capsule = Capsule {
    base: Vec3::new(0.0, 0.7, 0.0),
    length: 0.6,
    radius: 0.22,
};
/// The test body is tried at these fractions of the door's half-width, since a basin may be in the
/// way.
const TEST_BODY_OFFSETS: [f32; 3] = [0.0, -0.5, 0.5];
/// The floor beside a door is within two steps of its foot, and no steeper than 45 degrees.
const FLOOR_RANGE: f32 = 0.45;
const MIN_GROUND_NORMAL_Y: f32 = 0.7;
/// A door begins within this of the floor. In real buildings it is 2 cm, and tall windows begin 8 cm
/// or more over it.
const MAX_FOOT_GAP: f32 = 0.05;
/// A window of a door's height has its floor within this below it. Outside, it is the height of a
/// plinth whose steps were not modelled.
const MAX_SILL_HEIGHT: f32 = 1.3;
/// Ground that is still there at this distance is a floor, and not a footing.
const FLOOR_DISTANCE: f32 = 1.5;
const MAX_WALL_TOP_WIDTH: f32 = 0.35;
/// The least wall between a door and the ceiling. A glazed front has none.
const MIN_LINTEL_HEIGHT: f32 = 0.039;
/// The wall is looked for this far past the door's edges.
const EDGE_GAP: f32 = 0.03;
/// It is looked for from this far before and behind the door: first from near, since a corridor may
/// be narrow, and then from far enough for a castle's wall.
const REVEALS: [f32; 2] = [0.6, 1.1];
/// A leaf that is both wider and thicker than this is a partition between piers.
const MAX_HEAVY_LEAF: [f32; 2] = [1.4, 0.095];
/// Faces that are nearer together than this are flush.
const FLUSH: f32 = 0.004;

pub type Verdict = Result<(), &'static str>;

/// A door candidate in its world. Points are in the door's own space.
pub struct Doorway<'a> {
    pub world: &'a World,
    pub shape: &'a DoorShape,
}

impl Doorway<'_> {
    const SOLID: Filter = Filter {
        foliage: false,
        ..Filter::from_layers(LayerMask::NOT_DOORS)
    };

    fn cast(&self, from: Vec3, to: Vec3) -> Option<Hit> {
        let [from, to] = [from, to].map(|point| self.shape.world_point(point));
        self.world.cast_segment(from, to, Self::SOLID)
    }

    /// The first thing that a ray through the wall meets, coming from one `side`.
    fn wall_at(&self, x: f32, y: f32, side: f32) -> Option<Hit> {
        self.wall_within(x, y, side * REVEALS[0])
    }

    /// Like [`Self::wall_at`], from this signed distance.
    fn wall_within(&self, x: f32, y: f32, distance: f32) -> Option<Hit> {
        let z = distance + self.shape.half_extents.z.copysign(distance);
        self.cast(Vec3::new(x, y, z), Vec3::new(x, y, -z))
    }

    fn foot_at(&self, x: f32, z: f32) -> Vec3 {
        self.shape
            .world_point(Vec3::new(x, -self.shape.half_extents.y, z))
    }

    fn ground_under(&self, point: Vec3, depth: f32) -> Option<Hit> {
        let ground = Filter {
            min_normal_y: MIN_GROUND_NORMAL_Y,
            backdrops: false,
            ..Self::SOLID
        };
        self.world.cast_segment(
            point + Vec3::Y * FLOOR_RANGE,
            point - Vec3::Y * depth,
            ground,
        )
    }

    /// Where the face of the wall over the candidate is on one side, if there is any under the ceiling.
    fn lintel_face(&self, side: f32) -> Option<f32> {
        let half = self.shape.half_extents;
        REVEALS.into_iter().find_map(|reveal| {
            let lintel = self.wall_within(0.0, half.y + EDGE_GAP, side * reveal)?;
            let face = self.shape.local_point(lintel.point).z;
            let before = Vec3::new(0.0, half.y, side * ((side * face).max(half.z) + EDGE_GAP));
            let ceiling = self.cast(
                before - Vec3::Y * FLOOR_RANGE,
                before + Vec3::Y * MIN_LINTEL_HEIGHT,
            );
            ceiling.is_none().then_some(face)
        })
    }

    /// Whether the candidate stands in an opening, with wall over it and beside it and none under it.
    /// `leaf` is where the faces of its leaf are.
    pub fn plugs_an_opening(&self, leaf: [f32; 2]) -> Verdict {
        let half = self.shape.half_extents;
        let faces = [-1.0, 1.0].map(|side| self.lintel_face(side));
        let [Some(back), Some(front)] = faces else {
            return Err("there is no wall between its top and the ceiling");
        };
        let is_flush =
            |faces: [f32; 2]| (0..2).all(|side| (faces[side] - leaf[side]).abs() < FLUSH);
        let is_flush_beside = |edge: f32| {
            is_flush([-1.0, 1.0].map(|side| {
                let wall = self.wall_at(edge * (half.x + EDGE_GAP), 0.0, side);
                wall.map_or(f32::INFINITY, |hit| self.shape.local_point(hit.point).z)
            }))
        };
        if is_flush([back, front]) || is_flush_beside(-1.0) && is_flush_beside(1.0) {
            return Err("it is flush with the wall on both sides, as a piece of that would be");
        }
        if 2.0 * half.x > MAX_HEAVY_LEAF[0] && leaf[1] - leaf[0] > MAX_HEAVY_LEAF[1] {
            return Err("it is as wide and as thick as a partition");
        }
        let jamb = |edge: f32| {
            let x = edge * (half.x + EDGE_GAP);
            // In a corner, the jamb is the wall that runs past the door.
            let in_corner = |side: f32| {
                let before = Vec3::Z * side * (half.z + EDGE_GAP);
                self.cast(before, before.with_x(x + edge * EDGE_GAP))
            };
            let found = self
                .wall_at(x, 0.0, 1.0)
                .or_else(|| in_corner(1.0))
                .or_else(|| in_corner(-1.0));
            found.ok_or("there is no wall beside it")
        };
        self.begins_at_the_floor([jamb(-1.0)?, jamb(1.0)?])
    }

    fn begins_at_the_floor(&self, jambs: [Hit; 2]) -> Verdict {
        let foot = self.foot_at(0.0, 0.0).y;
        let half = self.shape.half_extents;
        let beside = half.z + TEST_BODY_DISTANCE;
        // The lowest of a side's probes is its floor, since the others may be on furniture. The top of a
        // wall is under only one row of them, or one column.
        let floor_on = |side: f32| {
            let rows = [beside, beside + MAX_WALL_TOP_WIDTH];
            let probes = rows.into_iter().flat_map(|z| {
                TEST_BODY_OFFSETS.map(|fraction| self.foot_at(fraction * half.x, side * z))
            });
            let heights = Vec::from_iter(
                probes
                    .filter_map(|probe| self.ground_under(probe, FLOOR_RANGE))
                    .map(|hit| hit.point.y),
            );
            let is_floor = heights.len() > TEST_BODY_OFFSETS.len();
            heights
                .into_iter()
                .take(TEST_BODY_OFFSETS.len())
                .reduce(f32::min)
                .filter(|_| is_floor)
        };
        let has_floor_far_below = |side: f32| {
            let probes =
                [beside, FLOOR_DISTANCE].map(|distance| self.foot_at(0.0, side * distance));
            probes
                .into_iter()
                .all(|probe| self.ground_under(probe, MAX_SILL_HEIGHT).is_some())
        };
        let is_at_foot = |height: f32| (height - foot).abs() <= MAX_FOOT_GAP;
        let begins_there = match [-1.0, 1.0]
            .into_iter()
            .filter_map(floor_on)
            .reduce(f32::max)
        {
            Some(floor) => is_at_foot(floor),
            None if has_floor_far_below(-1.0) || has_floor_far_below(1.0) => false,
            None => {
                let wall_foot = |jamb: &Hit| self.world.collider_bounds(jamb).min.y;
                jambs.iter().map(wall_foot).all(is_at_foot)
                    || self.wall_at(0.0, -half.y - MAX_FOOT_GAP, 1.0).is_none()
            }
        };
        begins_there
            .then_some(())
            .ok_or("it does not begin at the floor")
    }

    /// Whether a mover is straight above or below the point. In a lift shaft the ground comes and
    /// goes.
    fn is_in_lift_shaft(&self, point: Vec3) -> bool {
        let bounds = self.world.bounds;
        [bounds.min.y, bounds.max.y].into_iter().any(|end| {
            let hit = self
                .world
                .cast_segment(point, point.with_y(end), Self::SOLID);
            hit.is_some_and(|hit| self.world.collider(&hit).is_platform)
        })
    }

    /// Where a body would stand at a point beside the door. It stands in the air where the ground is
    /// yet to come: in a lift shaft, over nothing, and on a storey that has no floor.
    fn feet_at(&self, point: Vec3, has_floor: bool) -> Option<Vec3> {
        let to_bottom = (point.y - self.world.bounds.min.y).max(0.0) + FLOOR_RANGE;
        match self
            .ground_under(point, to_bottom)
            .map(|ground| (ground.point, point.y - ground.point.y))
        {
            Some((feet, ..=FLOOR_RANGE)) => Some(feet),
            Some((_, MAX_SILL_HEIGHT..)) if has_floor && !self.is_in_lift_shaft(point) => None,
            _ => Some(point),
        }
    }

    /// Whether a slim body can stand on both sides of the candidate, and reach the one from the other.
    /// It must be a door while this is asked.
    pub fn can_be_passed(&self) -> Verdict {
        let half = self.shape.half_extents;
        let beside =
            |side: f32, fraction: f32| self.foot_at(fraction * half.x, side * TEST_BODY_DISTANCE);
        let has_floor = [-1.0, 1.0]
            .into_iter()
            .any(|side| self.ground_under(beside(side, 0.0), FLOOR_RANGE).is_some());
        let has_clearance = |side: f32, fraction: f32| {
            let Some(feet) = self.feet_at(beside(side, fraction), has_floor) else {
                return false;
            };
            let body = TEST_BODY.translated(feet);
            // The ray starts on the far side, so that a door that is only hung on a wall fails.
            let far_side =
                self.shape
                    .world_point(Vec3::new(fraction * half.x, 0.0, -side * half.z));
            let head = body.base + Vec3::Y * body.length;
            self.world.find_overlap(body, Self::SOLID).is_none()
                && self
                    .world
                    .cast_segment(far_side, head, Self::SOLID)
                    .is_none()
        };
        let is_open = |side: f32| {
            TEST_BODY_OFFSETS
                .into_iter()
                .any(|fraction| has_clearance(side, fraction))
        };
        (is_open(-1.0) && is_open(1.0))
            .then_some(())
            .ok_or("there is no room to stand on one side of it")
    }
}
