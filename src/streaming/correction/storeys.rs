//! Storeys as evidence of a level's units and up axis. Rays measure the spaces over and under the
//! largest flat faces, in the file's own units, so one scan serves for every scale.

use std::ops::RangeInclusive;

use glam::Vec3;

use super::reading::axes;
use crate::level::{Instance, Level, Up};
use crate::math::Bounds;
use crate::world::{Filter, Hit, World};

/// The clear height of a usual storey, in metres.
const HEIGHTS: RangeInclusive<f32> = 2.1..=4.5;
/// Storeys must hold this share of all the covered volume.
const MIN_SHARE: f32 = 0.4;
/// A room is this many times as wide as it is high, at least. One on its side is not, since its true
/// height is then a width.
const MIN_WIDTH_RATIO: f32 = 1.1;
/// A room has a wall within so many times its height. The air between a landscape and its clouds has
/// none.
const MAX_WALL_DISTANCE_RATIO: f32 = 15.0;
/// The cosine of 2 degrees, by which a floor or a ceiling may slope.
const MIN_FLAT_COSINE: f32 = 0.9994;
/// The sine of 2 degrees, by which a wall may lean.
const MAX_WALL_SINE: f32 = 0.035;
/// These limits keep the scan short. The largest parts are read first.
const MAX_TRIANGLES: usize = 300_000;
const MAX_FACES: usize = 300;
/// Where a face is sampled, as weights of its corners. They are uneven, since walls stand on round
/// numbers.
const SAMPLE_WEIGHTS: [[f32; 3]; 3] = [[0.63, 0.21, 0.16], [0.17, 0.64, 0.19], [0.22, 0.13, 0.65]];
/// A ray starts this fraction of its face's size away from it.
const RAY_OFFSET_RATIO: f32 = 1e-3;

/// A column of air between two faces.
struct Space {
    height: f32,
    volume: f32,
    is_room: bool,
    /// Whether it is closed both ways along its second horizontal axis.
    is_closed: bool,
}

/// The covered spaces of a level, along one axis.
pub struct Spaces(Vec<Space>);

/// The largest faces that are square to `up`, each with its area and the unit normal of its front.
fn largest_flat_faces<'a>(
    level: &Level,
    instances: impl Iterator<Item = &'a Instance>,
    [across, along, up]: [Vec3; 3],
) -> Vec<(f32, Vec3, [Vec3; 3])> {
    let footprint = |it: &Instance| it.bounds.size().dot(across) * it.bounds.size().dot(along);
    let mut instances = Vec::from_iter(instances);
    instances.sort_by(|a, b| footprint(b).total_cmp(&footprint(a)));
    let triangles = instances.into_iter().flat_map(|instance| {
        let winding = if instance.is_mirrored() { -1.0 } else { 1.0 };
        level
            .triangles_of(instance)
            .map(move |corners @ [a, b, c]| {
                let (normal, twice_the_area) = (b - a).cross(c - a).normalize_and_length();
                (twice_the_area / 2.0, normal * winding, corners)
            })
    });
    let mut faces = Vec::from_iter(
        triangles
            .take(MAX_TRIANGLES)
            .filter(|(area, normal, _)| *area > 0.0 && normal.dot(up).abs() > MIN_FLAT_COSINE),
    );
    faces.sort_by(|a, b| b.0.total_cmp(&a.0));
    faces.truncate(MAX_FACES);
    faces
}

impl Space {
    /// Looks round from the middle of a column that stands for this area.
    fn measure(
        world: &World,
        filter: Filter,
        ends: [Vec3; 2],
        area: f32,
        [across, along, up]: [Vec3; 3],
    ) -> Self {
        let (height, middle) = (ends[0].distance(ends[1]), ends[0].midpoint(ends[1]));
        let reach = MAX_WALL_DISTANCE_RATIO * height;
        let cast = |direction: Vec3| world.cast_segment(middle, middle + direction * reach, filter);
        let sides = [across, along].map(|axis| [cast(axis), cast(-axis)]);
        let distance = |hit: Option<Hit>| hit.map_or(reach, |it| it.point.distance(middle));
        let is_wide = |&[one, other]: &[Option<Hit>; 2]| {
            distance(one) + distance(other) >= MIN_WIDTH_RATIO * height
        };
        let mut hits = sides.iter().flatten().flatten();
        Self {
            height,
            volume: area * height,
            is_room: sides.iter().all(is_wide)
                && hits.any(|it| it.normal.dot(up).abs() < MAX_WALL_SINE),
            is_closed: sides[1].iter().all(Option::is_some),
        }
    }
}

impl Spaces {
    /// Measures the spaces along an axis. Without `shells`, what was taken for a sky is left out.
    pub fn scan(level: &Level, world: &World, up: Up, shells: bool) -> Self {
        let axes @ [.., up] = axes(up);
        let filter = Filter {
            backdrops: shells,
            invisible: false,
            foliage: false,
            ..Filter::ALL
        };
        let built = (level.instances.iter()).filter(|it| it.drawn && (shells || !it.backdrop));
        let reach = world.bounds.size().length();
        let mut spaces = Vec::new();
        for (area, front, [a, b, c]) in largest_flat_faces(level, built, axes) {
            let points = SAMPLE_WEIGHTS.map(|[u, v, w]| a * u + b * v + c * w);
            for (point, direction) in points.into_iter().flat_map(|it| [(it, up), (it, -up)]) {
                let from = point + direction * RAY_OFFSET_RATIO * area.sqrt();
                let Some(hit) = world.cast_segment(from, from + direction * reach, filter) else {
                    continue;
                };
                // Between two back faces is the inside of a slab, which in millimetres is as thick
                // as a storey in centimetres is high.
                if hit.is_backface && direction.dot(front) < 0.0 {
                    continue;
                }
                spaces.push(Space::measure(
                    world,
                    filter,
                    [point, hit.point],
                    area,
                    axes,
                ));
            }
        }
        Self(spaces)
    }

    fn is_mostly(&self, scale: f32, counts: impl Fn(&Space) -> bool) -> bool {
        let all: f32 = self.0.iter().map(|space| space.volume).sum();
        let usual =
            (self.0.iter()).filter(|it| HEIGHTS.contains(&(it.height * scale)) && counts(it));
        usual.map(|space| space.volume).sum::<f32>() > MIN_SHARE * all
    }

    /// Whether much of the level is rooms of a usual height, at this many metres to the unit.
    pub fn has_storey(&self, scale: f32) -> bool {
        self.is_mostly(scale, |space| space.is_room)
    }

    /// Like [`Self::has_storey`], but not counting an alley on its side, which is open where its sky was.
    pub fn has_closed_storey(&self, scale: f32) -> bool {
        self.is_mostly(scale, |space| space.is_room && space.is_closed)
    }

    /// Whether much of the level has a usual height, however narrow it is.
    pub fn has_usual_height(&self, scale: f32) -> bool {
        self.is_mostly(scale, |_| true)
    }
}

/// Whether what was taken for a sky fits its contents as a room does. In the wrong units, a room is as
/// large as a sky.
pub fn shells_are_rooms(level: &Level) -> bool {
    const MAX_ROOM_HEIGHT_RATIO: f32 = 10.0;

    let contents = level.instances.iter().filter(|it| !it.backdrop);
    let contents = contents.fold(Bounds::EMPTY, |all, it| all.union(it.bounds));
    level.bounds().size().min_element() < MAX_ROOM_HEIGHT_RATIO * contents.size().min_element()
}

/// Whether the level is mostly over zero along Z, as one is that was built upwards from its ground.
pub fn rises_along_z(level: &Level) -> bool {
    /// A cellar may take up this share of the height.
    const MAX_SHARE_BELOW_ZERO: f64 = 0.4;

    let bounds = level.bounds();
    -(level.origin.z + f64::from(bounds.min.z)) < MAX_SHARE_BELOW_ZERO * f64::from(bounds.size().z)
}

/// Whether the level is spread out along X and Y, and low along Z.
pub fn is_flat_along_z(level: &Level) -> bool {
    const MAX_THICKNESS_RATIO: f32 = 0.3;

    let size = level.bounds().size();
    size.z < MAX_THICKNESS_RATIO * size.x.min(size.y)
}
