//! The lights of `KHR_lights_punctual`.

use glam::{DVec3, Vec3};

use super::document::{Document, ValueExt};
use super::light_units::convert_to_blender_units;
use super::markup::Marks;
use super::model::{Light, LightKind};
use super::origin::rebase;
use super::scene::SceneNode;

fn read(document: &Document, node: &SceneNode, origin: DVec3) -> Option<Light> {
    let extension = document.nodes[node.source].extension("KHR_lights_punctual")?;
    let json =
        &document.extensions["KHR_lights_punctual"]["lights"][extension["light"].as_index()?];
    let kind = match json["type"].as_str()? {
        "directional" => LightKind::Directional,
        "point" => LightKind::Point,
        "spot" => LightKind::Spot {
            inner: json["spot"]["innerConeAngle"].number_or(0.0).cos(),
            outer: json["spot"]["outerConeAngle"]
                .number_or(std::f32::consts::FRAC_PI_4)
                .cos(),
        },
        _ => return None,
    };
    let world_from_node = rebase(origin, node.site_from_node);
    if !world_from_node.is_finite() || node.marks.intersects(Marks::EXCLUDED | Marks::HIDDEN) {
        return None;
    }
    let range = json["range"].number_or(0.0);
    Some(Light {
        kind,
        position: world_from_node.translation.into(),
        direction: world_from_node
            .transform_vector3(Vec3::NEG_Z)
            .normalize_or(Vec3::NEG_Y),
        colour: json["color"].colour_or(1.0).min(Vec3::ONE),
        intensity: json["intensity"].number_or(1.0).max(0.0),
        range: if range > 0.0 { range } else { f32::INFINITY },
    })
}

pub fn read_all(document: &Document, nodes: &[SceneNode], origin: DVec3) -> Vec<Light> {
    let mut lights: Vec<Light> = nodes
        .iter()
        .filter_map(|node| read(document, node, origin))
        .collect();
    let generator = document.asset["generator"].as_str().unwrap_or_default();
    convert_to_blender_units(&mut lights, generator);
    lights
}
