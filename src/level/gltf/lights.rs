//! Reads the lights of `KHR_lights_punctual`.

use glam::Vec3;

use super::document::{Document, ValueExt};
use super::hierarchy::FileNode;
use crate::error::excerpt;
use crate::level::imported::ImportedLight;
use crate::level::model::{Light, LightKind};

/// Each light has a copy of the generator's name.
const MAX_GENERATOR_CHARS: usize = 200;

/// A node's light, in the node's own space.
pub fn read(document: &Document, node: &FileNode) -> Option<ImportedLight> {
    let extension = node.extension("KHR_lights_punctual")?;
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
    let range = json["range"].number_or(0.0);
    let light = Light {
        kind,
        position: Vec3::ZERO,
        direction: Vec3::NEG_Z,
        colour: json["color"].colour_or(1.0).min(Vec3::ONE),
        intensity: json["intensity"].number_or(1.0).max(0.0),
        range: if range > 0.0 { range } else { f32::INFINITY },
    };
    let generator = document.asset["generator"].as_str().unwrap_or_default();
    Some(ImportedLight {
        light,
        generator: Some(excerpt(generator, MAX_GENERATOR_CHARS)),
    })
}
