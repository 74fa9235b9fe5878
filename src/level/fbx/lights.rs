//! Imports an FBX file's lamps.

use std::f32::consts::PI;

use glam::Vec3;
use ufbx::{Exporter, LightType, Node, Scene};

use super::convert::vec3;
use crate::level::imported::{ImportedLight, display_name};
use crate::level::model::{Light, LightKind};

/// In Maya and 3ds Max a light of intensity 1 is as bright as is usual. These are daylight and a lamp
/// of 100 W, in Blender's units.
const USUAL_SUN: f32 = 2.9;
const USUAL_LAMP: f32 = 8.0;
/// This limit keeps any sum of lights from overflowing.
const MAX_INTENSITY: f32 = 1e6;

/// A number from 0 to `max`, also where the file has a NaN.
fn within(number: f64, max: f32) -> f32 {
    if number > 0.0 {
        (number as f32).min(max)
    } else {
        0.0
    }
}

pub fn import(file: &Scene, node: &Node, warnings: &mut Vec<String>) -> Option<ImportedLight> {
    let source = node.light.as_ref().filter(|light| light.cast_light)?;
    // FBX gives a cone's whole angle, in degrees.
    let cosine = |angle: f64| (within(angle, 180.0) / 2.0).to_radians().cos();
    let kind = match source.type_ {
        LightType::Directional => LightKind::Directional,
        LightType::Spot => LightKind::Spot {
            inner: cosine(source.inner_angle.min(source.outer_angle)),
            outer: cosine(source.outer_angle),
        },
        LightType::Point => LightKind::Point,
        LightType::Area | LightType::Volume => {
            let name = display_name(&node.element.name, node.element.typed_id as usize);
            warnings.push(format!(
                "lamp `{name}` has an area or a volume, and shines as a point"
            ));
            LightKind::Point
        }
    };
    let is_from_blender = file.metadata.exporter == Exporter::BlenderBinary;
    let factor = match (is_from_blender, kind) {
        (true, LightKind::Directional) => 1.0,
        // Blender writes a lamp's watts, which spread over a sphere.
        (true, _) => 1.0 / (4.0 * PI),
        (false, LightKind::Directional) => USUAL_SUN,
        (false, _) => USUAL_LAMP,
    };
    let light = Light {
        kind,
        position: Vec3::ZERO,
        direction: vec3(source.local_direction),
        colour: vec3(source.color).max(Vec3::ZERO).min(Vec3::ONE),
        intensity: within(source.intensity, MAX_INTENSITY) * factor,
        range: f32::INFINITY,
    };
    Some(ImportedLight {
        light,
        generator: (!is_from_blender).then(String::new),
    })
}
