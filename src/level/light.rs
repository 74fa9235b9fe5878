//! The lights of `KHR_lights_punctual`.

use glam::Vec3;

use super::document::{Document, Loose};
use super::markup::Marks;
use super::scene::Visit;

/// Exporters disagree on units by a factor of 683 and more. Lamps are dimmed together until the middle one has at
/// most this many candela, which keeps their balance and lets one exposure suit every file.
const BRIGHTEST_TYPICAL_LAMP: f32 = 40.0;

#[derive(Clone, Copy, Debug)]
pub enum LightKind {
    Directional,
    Point,
    /// The cosines of the cone's angles.
    Spot {
        inner: f32,
        outer: f32,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Light {
    pub kind: LightKind,
    pub position: Vec3,
    pub direction: Vec3,
    pub colour: Vec3,
    pub intensity: f32,
    pub range: f32,
}

fn read(document: &Document, visit: &Visit) -> Option<Light> {
    let extension = document.nodes[visit.source].extensions.as_ref()?.others.get("KHR_lights_punctual")?;
    let json = &document.extensions["KHR_lights_punctual"]["lights"][extension["light"].as_index()?];
    let kind = match json["type"].as_str()? {
        "directional" => LightKind::Directional,
        "point" => LightKind::Point,
        "spot" => LightKind::Spot {
            inner: json["spot"]["innerConeAngle"].number_or(0.0).cos(),
            outer: json["spot"]["outerConeAngle"].number_or(std::f32::consts::FRAC_PI_4).cos(),
        },
        _ => return None,
    };
    (visit.world_from_node.is_finite() && !visit.marks.has(Marks::ABSENT)).then(|| Light {
        kind,
        position: visit.world_from_node.translation.into(),
        direction: visit.world_from_node.transform_vector3(Vec3::NEG_Z).normalize_or(Vec3::NEG_Y),
        colour: json["color"].colour_or(1.0).min(Vec3::ONE),
        intensity: json["intensity"].number_or(1.0).max(0.0),
        range: Some(json["range"].number_or(0.0)).filter(|&range| range > 0.0).unwrap_or(f32::INFINITY),
    })
}

pub fn read_all(document: &Document, visits: &[Visit]) -> Vec<Light> {
    let mut lights: Vec<Light> = visits.iter().filter_map(|visit| read(document, visit)).collect();
    let mut lamps: Vec<&mut Light> = lights.iter_mut().filter(|l| !matches!(l.kind, LightKind::Directional)).collect();
    lamps.sort_by(|a, b| a.intensity.total_cmp(&b.intensity));
    let dimming = lamps.get(lamps.len() / 2).map_or(1.0, |middle| (BRIGHTEST_TYPICAL_LAMP / middle.intensity).min(1.0));
    lamps.into_iter().for_each(|lamp| lamp.intensity *= dimming);
    lights
}
