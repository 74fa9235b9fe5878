//! The lights of `KHR_lights_punctual`.

use glam::{DVec3, Vec3};

use super::document::{Document, Loose};
use super::markup::Marks;
use super::model::{Light, LightKind};
use super::origin::into_world;
use super::scene::SceneNode;

/// Exporters disagree on units by a factor of 683 and more. Lamps are dimmed together until the
/// middle one has at most this many candela, which keeps their balance and lets one exposure suit
/// every file.
const BRIGHTEST_TYPICAL_LAMP: f32 = 40.0;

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
    let world_from_node = into_world(origin, node.site_from_node);
    if !world_from_node.is_finite() || node.marks.intersects(Marks::ABSENT | Marks::HIDDEN) {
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
    let mut lamps: Vec<&mut Light> = lights
        .iter_mut()
        .filter(|light| light.kind != LightKind::Directional)
        .collect();
    lamps.sort_by(|a, b| a.intensity.total_cmp(&b.intensity));
    let dimming = lamps.get(lamps.len() / 2).map_or(1.0, |middle| {
        (BRIGHTEST_TYPICAL_LAMP / middle.intensity).min(1.0)
    });
    for lamp in lamps {
        lamp.intensity *= dimming;
    }
    lights
}
