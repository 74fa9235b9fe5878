//! The sun: the one directional light.

use std::f32::consts::FRAC_PI_2;

use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec3};

use crate::level::{Light, LightKind};
use crate::math::horizontal_part;
use crate::settings::RenderSettings;

/// The player can't lower the sun past this elevation, at which it still lights the ground.
const MIN_ELEVATION: f32 = 3f32.to_radians();

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Sun {
    /// The unit direction towards the sun.
    pub towards: Vec3,
    /// The irradiance on a surface that faces the sun.
    pub colour: Vec3,
}

impl Sun {
    /// The default sun. It is off every axis, so that the walls of a boxy level differ in shade.
    pub const AFTERNOON: Self = Self {
        towards: Vec3::new(-0.620_99, 0.701_12, 0.350_56),
        colour: Vec3::new(2.9, 2.7, 2.32),
    };
    /// A high sun, whose light gets down into the rooms of the miniature.
    pub const NOON: Self = Self {
        towards: Vec3::new(-0.306_76, 0.929_56, 0.204_5),
        colour: Vec3::new(1.8, 1.74, 1.6),
    };

    pub fn brightest_of(lights: &[Light]) -> Option<Self> {
        let brightest = lights
            .iter()
            .filter(|light| light.kind == LightKind::Directional)
            .max_by(|a, b| a.intensity.total_cmp(&b.intensity))?;
        Some(Self {
            towards: -brightest.direction,
            colour: brightest.colour * brightest.intensity,
        })
    }

    pub fn shines(&self) -> bool {
        self.colour != Vec3::ZERO
    }

    /// Returns the sun as the settings raise, turn and dim it.
    pub(super) fn with_settings(self, settings: &RenderSettings) -> Self {
        let mut towards = self.towards;
        if settings.sun_height_degrees != 0.0 {
            let elevation = towards.y.clamp(-1.0, 1.0).asin();
            let elevation = elevation + settings.sun_height_degrees.to_radians();
            let (sin, cos) = elevation.clamp(MIN_ELEVATION, FRAC_PI_2).sin_cos();
            towards = horizontal_part(towards).normalize_or(Vec3::Z) * cos + Vec3::Y * sin;
        }
        let strength = if settings.night { 0.0 } else { settings.sun };
        Self {
            towards: Quat::from_rotation_y(settings.sun_turn_degrees.to_radians()) * towards,
            colour: self.colour * strength,
        }
    }
}
