//! Guesses which meshes are backdrops: sky domes and skyboxes.

use std::cmp::Reverse;

use glam::Vec3;

use crate::level::material::AlphaMode;
use crate::level::model::{Instance, Level};
use crate::math::Bounds;

/// Where the shell begins, as a fraction of the distance from the centre to the bounds.
pub const SHELL_INNER_RADIUS: f32 = 0.85;
/// Anything smaller is a room, whose ceiling should cast a shadow.
pub const MIN_SIZE: f32 = 12.0;
/// The minimum height, as a fraction of the width. Anything flatter is a hall.
pub const MIN_HEIGHT_RATIO: f32 = 0.15;
/// How far anything may stick out of the backdrop's top, as a fraction of its height.
pub const MAX_PROTRUSION: f32 = 0.1;

/// Whether nearly all of an instance's vertices keep away from `centre`, as those of a dome do.
fn is_hollow(level: &Level, instance: &Instance, centre: Vec3) -> bool {
    /// One vertex in this many may be inside, such as the middle of a dome's floor.
    const VERTICES_PER_OUTLIER: usize = 50;

    let positions = &level.mesh_of(instance).geometry.positions;
    let radii = instance.bounds.max - centre;
    let is_inside = |at: &&Vec3| {
        let offset = instance.world_from_mesh.transform_point3(**at) - centre;
        (offset / radii).length() < SHELL_INNER_RADIUS
    };
    positions.iter().filter(is_inside).count() <= positions.len() / VERTICES_PER_OUTLIER
}

/// Whether an instance has floors between its bottom and its top. All the vertices of a building's
/// slabs may be on its outside, so that it passes for hollow.
fn has_floors(level: &Level, instance: &Instance) -> bool {
    /// How far from the middle a floor may be, as a fraction of the height. A shell's own floor and
    /// lid are farther.
    const MAX_FLOOR_OFFSET: f32 = 0.4;
    /// The cosine of 8 degrees, which is the steepest slope of a floor.
    const MIN_FLOOR_NORMAL_Y: f32 = 0.99;
    /// The floor area needed, in multiples of the footprint. A single sheet may be the ground
    /// inside a sky sphere.
    const MIN_FLOOR_AREA: f32 = 1.5;

    let size = instance.bounds.size();
    let area_of_floor = |[a, b, c]: [Vec3; 3]| {
        let (normal, twice_the_area) = (b - a).cross(c - a).normalize_and_length();
        let is_inner = (a.y - instance.bounds.centre().y).abs() < MAX_FLOOR_OFFSET * size.y;
        (is_inner && normal.y.abs() > MIN_FLOOR_NORMAL_Y).then_some(twice_the_area / 2.0)
    };
    let area: f32 = level.triangles_of(instance).filter_map(area_of_floor).sum();
    area > MIN_FLOOR_AREA * size.x * size.z
}

/// Whether the centres of most of these instances are inside a shell's bounds.
pub fn encloses_most_of<'a>(
    shell: Bounds,
    others: impl Iterator<Item = &'a Instance> + Clone,
) -> bool {
    /// A ground often lies a little under the rim of its dome.
    const MARGIN: f32 = 1.5;

    let inside = shell.grown(MARGIN);
    let enclosed = others
        .clone()
        .filter(|other| inside.contains(other.bounds.centre()));
    2 * enclosed.count() > others.count()
}

/// A backdrop is a tall hollow shell that has most of the other meshes inside it.
fn is_backdrop(level: &Level, instance: &Instance, top: f32) -> bool {
    let others = level
        .instances
        .iter()
        .filter(|other| other.node != instance.node && !other.backdrop);
    let bounds = instance.bounds;
    let size = bounds.size();
    let middle_of_floor = bounds.centre().with_y(bounds.min.y);
    size.min_element() >= MIN_SIZE
        && size.y >= MIN_HEIGHT_RATIO * size.max_element()
        && bounds.max.y >= top - MAX_PROTRUSION * size.y
        && (is_hollow(level, instance, bounds.centre())
            || is_hollow(level, instance, middle_of_floor))
        && encloses_most_of(bounds, others)
        && !has_floors(level, instance)
}

/// Sets [`Instance::backdrop`] on the instances that look like a sky.
pub fn mark_backdrops(level: &mut Level) {
    /// The test reads every instance, so it is run only on the largest few.
    const MAX_CANDIDATES: usize = 8;

    let level_top = level.bounds().max.y;
    let mut largest: Vec<usize> = (0..level.instances.len()).collect();
    largest
        .sort_by_key(|&index| Reverse(level.instances[index].bounds.size().min_element() as u64));
    for index in largest.into_iter().take(MAX_CANDIDATES) {
        // A dome of clouds is under the top of the sky that is round it.
        let foreground = level.instances.iter().filter(|instance| !instance.backdrop);
        let top = foreground.fold(f32::MIN, |top, instance| top.max(instance.bounds.max.y));
        let material = level.material_of(&level.instances[index]);
        let is_cloud = material.unlit && material.alpha_mode != AlphaMode::Opaque;
        let top = if is_cloud { top } else { level_top };
        level.instances[index].backdrop = is_backdrop(level, &level.instances[index], top);
    }
}
