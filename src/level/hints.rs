//! Guesses from a level's shape: wrong units, a wrong up axis, and which mesh is the sky.

use std::cmp::Reverse;

use glam::Vec3;

use super::model::{Instance, Level};
use super::options::{LoadOptions, Up};
use crate::math::Bounds;

/// A level in centimetres is far too large, and so are its triangles: a real landscape has small
/// ones. A level that is large in all three directions is suspect sooner than a flat one.
fn looks_like_centimetres(samples: &[[Vec3; 3]], size: Vec3) -> bool {
    const TALL_LEVEL: f32 = 150.0;
    const TALL_LEVELS_EDGE: f32 = 5.0;
    const WIDE_LEVEL: f32 = 500.0;
    const WIDE_LEVELS_EDGE: f32 = 15.0;
    /// Anything flatter is a bare ground plane, which may be of any size.
    const LEAST_HEIGHT: f32 = 5.0;

    let shortest_edge =
        |[a, b, c]: &[Vec3; 3]| a.distance(*b).min(b.distance(*c)).min(c.distance(*a));
    let mut edges: Vec<f32> = samples.iter().map(shortest_edge).collect();
    edges.sort_by(f32::total_cmp);
    let typical_edge = edges.get(edges.len() / 2).copied().unwrap_or(0.0);
    let is_tall = size.min_element() > TALL_LEVEL;
    let is_wide = size.max_element() > WIDE_LEVEL && size.min_element() > LEAST_HEIGHT;
    is_tall && typical_edge > TALL_LEVELS_EDGE || is_wide && typical_edge > WIDE_LEVELS_EDGE
}

/// A level with Z up is thin along Z, and has far more area that faces Z than faces up.
fn stands_on_edge(samples: &[[Vec3; 3]], size: Vec3) -> bool {
    /// Anything lower may be a door or a poster.
    const LEAST_HEIGHT: f32 = 5.0;
    const THIN: f32 = 0.6;
    const FAR_MORE: f32 = 1.5;

    let facing: Vec3 = samples
        .iter()
        .map(|&[a, b, c]| (b - a).cross(c - a).abs())
        .sum();
    size.y > LEAST_HEIGHT && size.z < THIN * size.y.min(size.x) && facing.z > FAR_MORE * facing.y
}

pub fn units_and_axes(level: &Level, options: &LoadOptions) -> Vec<String> {
    let samples = level.sample_triangles(|instance| !instance.backdrop);
    let size = Bounds::of(samples.as_flattened().iter().copied()).size();
    let mut hints = Vec::new();
    if looks_like_centimetres(&samples, size) {
        let across = size.max_element();
        let scale = options.scale / 100.0;
        hints.push(format!(
            "the level is {across:.0} m across and may be in centimetres; \
             if so, use --scale {scale}"
        ));
    }
    if stands_on_edge(&samples, size) {
        let other = if options.up == Up::Y { "z" } else { "y" };
        let axis = other.to_uppercase();
        hints.push(format!(
            "the level's floors seem to stand on edge; if {axis} is up, use --up {other}"
        ));
    }
    hints
}

/// Whether nearly all of an instance's vertices keep away from `centre`, as those of a dome do.
fn is_hollow(level: &Level, instance: &Instance, centre: Vec3) -> bool {
    /// As a share of the way from the centre to the bounds.
    const SHELL_BEGINS: f32 = 0.85;
    /// One vertex in this many may be inside, such as the middle of a dome's floor.
    const STRAYS: usize = 50;

    let positions = &level.mesh_of(instance).geometry.positions;
    let radii = instance.bounds.max - centre;
    let is_inside = |at: &&Vec3| {
        let offset = instance.world_from_mesh.transform_point3(**at) - centre;
        (offset / radii).length() < SHELL_BEGINS
    };
    positions.iter().filter(is_inside).count() <= positions.len() / STRAYS
}

fn holds_most_others(level: &Level, instance: &Instance) -> bool {
    /// A ground often lies a little under the rim of its dome.
    const MARGIN: f32 = 1.5;

    let inside = instance.bounds.grown(MARGIN);
    let others = level
        .instances
        .iter()
        .filter(|other| other.node != instance.node);
    let held = others
        .clone()
        .filter(|other| inside.contains(other.bounds.centre()));
    2 * held.count() > others.count()
}

/// A backdrop is a tall hollow shell that has most of the other meshes inside it.
fn is_backdrop(level: &Level, instance: &Instance, top: f32) -> bool {
    /// Anything smaller is a room, whose ceiling should cast a shadow.
    const LEAST_SIZE: f32 = 12.0;
    /// As a share of the width. Anything flatter is a hall.
    const LEAST_HEIGHT: f32 = 0.15;
    /// How far anything may stick out of its top, as a share of its height.
    const OVERTOPPED: f32 = 0.1;

    let bounds = instance.bounds;
    let size = bounds.size();
    let middle_of_floor = bounds.centre().with_y(bounds.min.y);
    size.min_element() >= LEAST_SIZE
        && size.y >= LEAST_HEIGHT * size.max_element()
        && bounds.max.y >= top - OVERTOPPED * size.y
        && (is_hollow(level, instance, bounds.centre())
            || is_hollow(level, instance, middle_of_floor))
        && holds_most_others(level, instance)
}

pub fn mark_backdrops(level: &mut Level) {
    /// The test reads every instance, so only the largest few get it.
    const CANDIDATES: usize = 8;

    let top = level.bounds().max.y;
    let mut largest: Vec<usize> = (0..level.instances.len()).collect();
    largest
        .sort_by_key(|&index| Reverse(level.instances[index].bounds.size().min_element() as u64));
    for index in largest.into_iter().take(CANDIDATES) {
        level.instances[index].backdrop = is_backdrop(level, &level.instances[index], top);
    }
}
