//! Finds a sky that is made of several meshes, such as a skybox with a material for each side.
//!
//! The walls and the ceiling of a hall have that shape too. So the parts must also glow, be named as
//! a sky, or be the sides of a box. And the shell must be higher than any hall, unless the level
//! floats in it.

use glam::Vec3;

use super::backdrop::{
    MAX_PROTRUSION, MIN_HEIGHT_RATIO, MIN_SIZE, SHELL_INNER_RADIUS, encloses_most_of,
};
use super::names::InstanceNames;
use crate::level::model::{Instance, Level};
use crate::math::{Bounds, area_vector};

/// A part is at least this fraction of the shell's width.
const MIN_PART_SIZE: f32 = 0.2;
/// A side of a box has at least this fraction of the box's size along two axes.
const MIN_SIDE_SIZE: f32 = 0.9;
/// The parts have at least this many times the area that they stand on. A dome has 1.57.
const MIN_AREA: f32 = 1.2;
/// The level floats if the shell goes on below it for this fraction of the shell's height.
const MIN_DEPTH_BELOW: f32 = 0.1;

/// A shell that stands on the level's ground is at least this many metres high.
const MIN_STANDING_HEIGHT: f32 = 40.0;

fn is_sky_name(name: &str) -> bool {
    let name = name.to_lowercase();
    name.split(|letter: char| !letter.is_alphabetic())
        .any(|word| matches!(word, "sky" | "skybox" | "skydome" | "skysphere"))
}

fn looks_like_sky(names: &InstanceNames, level: &Level, instance: &Instance) -> bool {
    let material = level.material_of(instance);
    let mut all_names = names
        .own(instance)
        .into_iter()
        .chain(names.ancestors(instance));
    material.unlit || material.emissive != Vec3::ZERO || all_names.any(is_sky_name)
}

/// Whether all of an instance's triangles keep to the outside of a sphere or a dome in `shell`.
fn is_on_shell(level: &Level, instance: &Instance, shell: Bounds) -> bool {
    let centres = [shell.centre(), shell.centre().with_y(shell.min.y)];
    centres.into_iter().any(|centre| {
        level.triangles_of(instance).all(|[a, b, c]| {
            (((a + b + c) / 3.0 - centre) / (shell.max - centre)).length() >= SHELL_INNER_RADIUS
        })
    })
}

fn union_of<'a>(instances: impl Iterator<Item = &'a Instance>) -> Bounds {
    instances.fold(Bounds::EMPTY, |all, instance| all.union(instance.bounds))
}

/// The indices of the instances that make a sky together.
fn find(names: &InstanceNames, level: &Level) -> Option<Vec<usize>> {
    let foreground = level.instances.iter().filter(|instance| !instance.backdrop);
    let whole = union_of(foreground.clone());
    let is_high_and_wide = |instance: &&Instance| {
        instance.bounds.size().max_element() >= MIN_SIZE
            && instance.bounds.max.y >= whole.max.y - MAX_PROTRUSION * whole.size().y
    };
    // A dome's parts may be rings, of which only the top one is high.
    let is_named = |instance: &&Instance| {
        let size = instance.bounds.size();
        size.y >= MIN_HEIGHT_RATIO * whole.size().y
            && size.max_element() >= MIN_PART_SIZE * whole.size().max_element()
            && looks_like_sky(names, level, instance)
    };
    let shell = union_of(foreground.filter(|it| is_high_and_wide(it) || is_named(it)));
    let size = shell.size();
    if size.min_element() < MIN_SIZE || size.y < MIN_HEIGHT_RATIO * size.max_element() {
        return None;
    }

    let instance = |index: &usize| &level.instances[*index];
    let (mut parts, contents): (Vec<usize>, Vec<usize>) = (0..level.instances.len())
        .filter(|index| !instance(index).backdrop)
        .partition(|index| {
            instance(index).bounds.size().max_element() >= MIN_PART_SIZE * size.x.min(size.z)
                && is_on_shell(level, instance(index), shell)
        });
    let contents = contents.iter().map(instance);
    let inside = union_of(contents.clone());
    let floats = inside.min.y - whole.min.y > MIN_DEPTH_BELOW * size.y;
    if !floats && size.y < MIN_STANDING_HEIGHT {
        return None;
    }
    parts.retain(|index| {
        let bounds = instance(index).bounds;
        let is_ground = bounds.size().y < MIN_HEIGHT_RATIO * bounds.size().max_element()
            && (inside.min.y - MIN_DEPTH_BELOW * size.y..shell.centre().y).contains(&bounds.max.y);
        let is_side = bounds
            .size()
            .cmpge(MIN_SIDE_SIZE * size)
            .bitmask()
            .count_ones()
            >= 2;
        !is_ground && (floats && is_side || looks_like_sky(names, level, instance(index)))
    });
    let triangles = parts
        .iter()
        .flat_map(|index| level.triangles_of(instance(index)));
    let area: f32 = triangles.map(|corners| area_vector(corners).length()).sum();
    (parts.len() > 1 && area >= MIN_AREA * size.x * size.z && encloses_most_of(shell, contents))
        .then_some(parts)
}

/// Sets [`Instance::backdrop`] on the parts of a sky.
pub fn mark(names: &InstanceNames, level: &mut Level) {
    for index in find(names, level).unwrap_or_default() {
        level.instances[index].backdrop = true;
    }
}
