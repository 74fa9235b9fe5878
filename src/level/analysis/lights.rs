//! Places the scene's lights in the world.

use glam::{DVec3, Vec3};

use super::light_units::convert_to_blender_units;
use super::scene::SceneNode;
use crate::level::imported::ImportedScene;
use crate::level::marks::Marks;
use crate::level::model::Light;
use crate::level::origin::rebase;

fn place(imported: &ImportedScene, node: &SceneNode, origin: DVec3) -> Option<Light> {
    let light = imported.nodes[node.source].light.as_deref()?;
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
    let mut lights: Vec<Light> = nodes
        .iter()
        .filter_map(|node| place(imported, node, origin))
        .collect();
    convert_to_blender_units(&mut lights, &imported.generator);
    lights
}
