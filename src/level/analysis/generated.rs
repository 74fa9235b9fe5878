//! Geometry that the program generates from a level: the collision debug view, and a ground plane.

use std::collections::HashMap;
use std::sync::Arc;

use glam::Vec3;

use crate::level::material::Material;
use crate::level::mesh::Mesh;
use crate::level::model::{Instance, Level, Place};
use crate::math::Bounds;

/// The materials of the collision view, in the order of [`COLLISION_COLOURS`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum CollisionKind {
    Plain,
    NoTeleport,
    Invisible,
    Door,
}

const COLLISION_COLOURS: [Vec3; 4] = [
    Vec3::splat(0.5),
    Vec3::new(0.75, 0.1, 0.06),
    Vec3::new(0.1, 0.35, 0.8),
    Vec3::new(0.1, 0.6, 0.15),
];

/// How far the ground plane is under the level, to avoid z-fighting.
const GROUND_GAP: f32 = 0.01;
/// The player stands back by this fraction of the level's size, to see all of it.
const VIEW_DISTANCE_RATIO: f32 = 0.9;
const MIN_VIEW_DISTANCE: f32 = 3.0;
/// The ground left behind the player, for a teleport or two.
const GROUND_MARGIN: f32 = 20.0;
const GROUND_GREY: f32 = 0.25;

/// The level as collision sees it: only what is solid, with `noteleport` in red, what is never drawn
/// in blue, and the nodes that are part of a door in green.
pub fn collision_view(
    level: &Level,
    foliage_is_solid: bool,
    is_door: impl Fn(u32) -> bool,
) -> Level {
    let mut solids = Level::empty();
    solids.nodes = level.nodes.clone();
    solids.doors = level.doors.clone();
    solids
        .materials
        .extend(COLLISION_COLOURS.map(Material::matte));
    let mut mesh_cache = HashMap::new();
    let is_solid = |instance: &&Instance| instance.solid && (foliage_is_solid || !instance.foliage);
    for instance in level.instances.iter().filter(is_solid) {
        let kind = if is_door(instance.node) {
            CollisionKind::Door
        } else if instance.no_teleport {
            CollisionKind::NoTeleport
        } else if instance.drawn {
            CollisionKind::Plain
        } else {
            CollisionKind::Invisible
        };
        let mesh = *mesh_cache.entry((instance.mesh, kind)).or_insert_with(|| {
            solids.meshes.push(Arc::new(
                level.mesh_of(instance).without_attributes(kind as u32),
            ));
            solids.meshes.len() as u32 - 1
        });
        solids.instances.push(Instance {
            mesh,
            drawn: true,
            tint: Vec3::ONE,
            ..*instance
        });
    }
    solids
}

/// Adds the ground round a building that has none, as the level's last instance.
pub fn add_ground(level: &mut Level, mesh: Mesh) {
    level.add_mesh(
        "added ground",
        mesh,
        Material::matte(Vec3::splat(GROUND_GREY)),
    );
}

/// Adds a floor just under a level that offers nowhere to stand, and returns a place from which to
/// see it.
pub fn add_ground_plane(level: &mut Level) -> Place {
    let mut bounds = level.bounds();
    if bounds.is_empty() {
        bounds = Bounds::from_points([Vec3::ZERO]);
    }
    let size = bounds.size();
    let centre = bounds.centre().with_y(bounds.min.y - GROUND_GAP);
    let distance = size.z / 2.0 + (size.max_element() * VIEW_DISTANCE_RATIO).max(MIN_VIEW_DISTANCE);
    let half_size = distance + size.x + GROUND_MARGIN;
    let corners = [(-1.0, -1.0), (-1.0, 1.0), (1.0, 1.0), (1.0, -1.0)];
    let positions = corners
        .map(|(x, z)| centre + Vec3::new(x, 0.0, z) * half_size)
        .to_vec();
    let mesh = Mesh::from_triangles(positions, vec![[0, 1, 2], [0, 2, 3]]);
    level.add_mesh(
        "ground plane",
        mesh,
        Material::matte(Vec3::splat(GROUND_GREY)),
    );
    Place::new(centre + Vec3::Z * distance, 0.0)
}

#[test]
fn the_collision_view_shows_foliage_only_while_it_is_solid() {
    let mut level = Level::empty();
    for name in ["fence", "grass"] {
        let card = Mesh::from_triangles(Vec3::AXES.to_vec(), vec![[0, 1, 2]]);
        level.add_mesh(name, card, Material::fallback());
    }
    level.instances[1].foliage = true;
    for (foliage_is_solid, nodes) in [(true, &[0, 1][..]), (false, &[0])] {
        let view = collision_view(&level, foliage_is_solid, |_| false);
        assert_eq!(
            Vec::from_iter(view.instances.iter().map(|it| it.node)),
            nodes
        );
    }
}
