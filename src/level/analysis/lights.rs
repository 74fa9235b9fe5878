//! Places the scene's lights in the world.

use glam::{DVec3, Vec3};

use super::light_units::convert_to_blender_units;
use super::scene::SceneNode;
use crate::level::imported::ImportedScene;
use crate::level::marks::Marks;
use crate::level::model::Light;
use crate::level::origin::rebase;

fn place(light: &Light, node: &SceneNode, origin: DVec3) -> Option<Light> {
    let world_from_node = rebase(origin, node.site_from_node);
    if !world_from_node.is_finite() || node.marks.intersects(Marks::EXCLUDED | Marks::HIDDEN) {
        return None;
    }
    Some(Light {
        position: world_from_node.transform_point3(light.position),
        direction: world_from_node
            .transform_vector3(light.direction)
            .normalize_or(Vec3::NEG_Y),
        ..*light
    })
}

pub fn place_all(imported: &ImportedScene, nodes: &[SceneNode], origin: DVec3) -> Vec<Light> {
    let placed = Vec::from_iter(nodes.iter().filter_map(|node| {
        let own = imported.nodes[node.source].light.as_deref()?;
        Some((place(&own.light, node, origin)?, &own.generator))
    }));
    let mut lights = Vec::new();
    // The files of one level may each have units of their own.
    for of_file in placed.chunk_by(|a, b| a.1 == b.1) {
        let first = lights.len();
        lights.extend(of_file.iter().map(|(light, _)| *light));
        if let Some(generator) = of_file[0].1 {
            convert_to_blender_units(&mut lights[first..], generator);
        }
    }
    lights
}
