//! Guesses from a level's shape that its units or its up axis are wrong. A wrong hint is worse than
//! none, so each needs the evidence of architecture: upright walls and horizontal floors.

use std::collections::BTreeMap;

use glam::Vec3;

use crate::level::model::{Instance, Level};
use crate::level::options::{LoadOptions, Up};
use crate::math::Bounds;

/// No storey is this many metres high, and a room in centimetres is higher.
const MAX_STOREY_IN_METRES: f32 = 100.0;
/// A storey of more units than this is in millimetres. Few halls in centimetres are as high.
const MAX_STOREY_IN_CENTIMETRES: f32 = 950.0;
/// The sine of the two degrees by which a wall may lean or a floor may slope.
const MAX_TILT_SINE: f32 = 0.035;
/// A landscape has next to no upright faces. Architecture has at least this fraction of its area in
/// them.
const MIN_WALL_FRACTION: f32 = 0.02;
/// Horizontal faces are sorted into a histogram of this many heights.
const HEIGHT_BINS: f32 = 256.0;
/// A height has a main floor or ceiling if it has this fraction of the area of the largest.
const MIN_FLOOR_FRACTION: f32 = 0.05;

fn is_foreground(instance: &Instance) -> bool {
    !instance.backdrop
}

/// The widest gap between one of these ascending heights and the next.
fn widest_gap(heights: Vec<u32>) -> u32 {
    heights
        .array_windows()
        .map(|[low, high]| high.saturating_sub(*low))
        .max()
        .unwrap_or(0)
}

/// The greatest height between one floor, ceiling or top and the next, or `None` if the level does
/// not look like architecture. `up` is the index of an axis.
fn storey_height(level: &Level, contents: Bounds, up: usize) -> Option<f32> {
    /// A shell that is less than this many times as high as its contents is their room, and not
    /// their sky.
    const MAX_ROOM_HEIGHT_RATIO: f32 = 10.0;

    let is_built = |instance: &&Instance| {
        is_foreground(instance)
            || instance.bounds.size()[up] < MAX_ROOM_HEIGHT_RATIO * contents.size()[up]
    };
    let built = level.instances.iter().filter(is_built);
    let bounds = built
        .clone()
        .fold(contents, |all, instance| all.union(instance.bounds));
    let bin_height = bounds.size()[up] / HEIGHT_BINS;
    let mut floors = BTreeMap::<u32, f32>::new();
    let mut walls = 0.0;
    let mut all = 0.0;
    for instance in built {
        let geometry = &level.mesh_of(instance).geometry;
        for triangle in 0..geometry.triangles.len() {
            let [a, b, c] = geometry
                .corners(triangle)
                .map(|corner| instance.world_from_mesh.transform_point3(corner));
            let (normal, area) = (b - a).cross(c - a).normalize_and_length();
            all += f64::from(area);
            if normal[up].abs() < MAX_TILT_SINE {
                walls += f64::from(area);
            } else if normal[up] * normal[up] > 1.0 - MAX_TILT_SINE * MAX_TILT_SINE {
                let bin = ((a[up] - bounds.min[up]) / bin_height).round() as u32;
                *floors.entry(bin).or_default() += area;
            }
        }
    }
    let largest = floors.values().copied().reduce(f32::max)?;
    if walls < f64::from(MIN_WALL_FRACTION) * all {
        return None;
    }
    // Shelves would cut a room's height into pieces, so main floors are also taken alone. The roofs
    // of a city are no main floors, but they do keep its sky from passing for one storey.
    let gap_of_all = widest_gap(floors.keys().copied().chain([HEIGHT_BINS as u32]).collect());
    floors.retain(|_, area| *area >= MIN_FLOOR_FRACTION * largest);
    let gap_of_main_floors = widest_gap(floors.into_keys().collect());
    Some(gap_of_all.max(gap_of_main_floors) as f32 * bin_height)
}

/// The name of the units that the level seems to be in, and how many of them make a metre.
fn guess_units(level: &Level, bounds: Bounds, up: usize) -> Option<(&'static str, f32)> {
    // This spares nearly every level the pass over its triangles.
    if bounds.size().min_element() < MAX_STOREY_IN_METRES {
        return None;
    }
    match storey_height(level, bounds, up)? {
        MAX_STOREY_IN_CENTIMETRES.. => Some(("millimetres", 1000.0)),
        MAX_STOREY_IN_METRES.. => Some(("centimetres", 100.0)),
        _ => None,
    }
}

/// Whether the level lies on its side. Such a level is thin along Z, has far more area that faces Z
/// than faces up, and rises from about zero to at least a room's height along `true_up`. An upright
/// board of test images is as thin, but shallow, or centred on zero.
fn lies_on_side(level: &Level, bounds: Bounds, true_up: Vec3) -> bool {
    /// Anything lower may be a door or a poster.
    const MIN_HEIGHT: f32 = 5.0;
    const MAX_THICKNESS_RATIO: f32 = 0.6;
    const DOMINANCE_RATIO: f32 = 1.5;
    const MIN_ROOM_HEIGHT: f32 = 2.2;

    let size = bounds.size();
    let middle = (level.origin + bounds.centre().as_dvec3())
        .as_vec3()
        .dot(true_up);
    let rises = size.z >= MIN_ROOM_HEIGHT
        && middle + size.z / 2.0 > DOMINANCE_RATIO * (size.z / 2.0 - middle);
    if !rises || size.y <= MIN_HEIGHT || size.z >= MAX_THICKNESS_RATIO * size.y.min(size.x) {
        return false;
    }
    let samples = level.sample_triangles(is_foreground);
    let facing: Vec3 = samples
        .iter()
        .map(|&[a, b, c]| (b - a).cross(c - a).abs())
        .sum();
    facing.z > DOMINANCE_RATIO * facing.y
}

/// Returns warnings about the units and the up axis, and records the likely scale in the level.
pub fn check_units_and_up_axis(level: &mut Level, options: &LoadOptions) -> Vec<String> {
    let instances = level
        .instances
        .iter()
        .filter(|instance| is_foreground(instance));
    let bounds = instances.fold(Bounds::EMPTY, |all, instance| all.union(instance.bounds));
    if bounds.is_empty() {
        return Vec::new();
    }
    // Where the file's other axis points, now that the level has been turned by `options.up`.
    let (other_axis, other_direction) = match options.up {
        Up::Y => ("z", Vec3::Z),
        Up::Z => ("y", Vec3::NEG_Z),
    };
    let is_on_side = lies_on_side(level, bounds, other_direction);
    let mut hints = Vec::new();
    if let Some((units, units_per_metre)) =
        guess_units(level, bounds, if is_on_side { 2 } else { 1 })
    {
        let across = bounds.size().max_element();
        let scale = options.scale / units_per_metre;
        level.likely_scale = Some(scale);
        hints.push(format!(
            "the level is {across:.0} m across and may be in {units}; if so, use --scale {scale}"
        ));
    }
    if is_on_side {
        let name = other_axis.to_uppercase();
        hints.push(format!(
            "the level's floors seem to stand on edge; if {name} is up, use --up {other_axis}"
        ));
    }
    hints
}
