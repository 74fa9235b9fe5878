//! The one directional light.

use glam::Vec3;

use crate::level::{Light, LightKind};

/// The strength of full daylight, in the shaders' units. Exporters write anything from 1 to 100,000
/// for a sun.
const DAYLIGHT: f32 = 2.9;
/// Off every axis, so that the walls of a boxy level differ in shade.
const TOWARDS_AFTERNOON: Vec3 = Vec3::new(-0.62, 0.7, 0.35);
const TOWARDS_NOON: Vec3 = Vec3::new(-0.33, 1.0, 0.22);
const NOON_COLOUR: Vec3 = Vec3::new(0.62, 0.6, 0.55);
const AFTERNOON_COLOUR: Vec3 = Vec3::new(1.0, 0.93, 0.8);

#[derive(Clone, Copy)]
pub struct Sun {
    pub towards: Vec3,
    pub colour: Vec3,
}

impl Default for Sun {
    fn default() -> Self {
        Self {
            towards: TOWARDS_AFTERNOON.normalize(),
            colour: AFTERNOON_COLOUR * DAYLIGHT,
        }
    }
}

impl Sun {
    /// High, so that it gets down into the rooms.
    pub fn over_a_model() -> Self {
        Self {
            towards: TOWARDS_NOON.normalize(),
            colour: NOON_COLOUR * DAYLIGHT,
        }
    }

    /// The brightest of a level's directional lights, held to daylight, or else an afternoon sun.
    pub fn of(lights: &[Light]) -> Self {
        let directional = lights
            .iter()
            .filter(|light| matches!(light.kind, LightKind::Directional));
        match directional.max_by(|a, b| a.intensity.total_cmp(&b.intensity)) {
            Some(light) => Self {
                towards: -light.direction,
                colour: light.colour * light.intensity.min(DAYLIGHT),
            },
            None => Self::default(),
        }
    }
}
