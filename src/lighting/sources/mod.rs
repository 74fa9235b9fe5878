//! The light sources: the sun, the sky and the lamps, from the level and the settings.

mod gradient;
mod lamps;
mod sky;
mod sky_image;
mod sun;

use std::f32::consts::PI;
use std::sync::Arc;

use glam::Vec3;

pub use lamps::{Lamp, is_bulb};
pub use sky::Sky;
pub use sky_image::SkyImage;
pub use sun::Sun;

use crate::level::Level;
use crate::settings::RenderSettings;

/// The lights that a level's file defines.
#[derive(Clone, Default)]
pub struct LevelLights {
    sun: Option<Sun>,
    pub lamps: Arc<[Lamp]>,
}

impl LevelLights {
    pub fn new(level: &Level) -> Self {
        Self {
            sun: Sun::brightest_of(&level.lights),
            lamps: Lamp::from_lights(&level.lights),
        }
    }
}

/// All the light sources at one moment. This is cheap to make, so each frame makes its own.
#[derive(Clone)]
pub struct Lights {
    pub sun: Sun,
    pub sky: Sky,
    pub lamps: Arc<[Lamp]>,
    /// The factor on the light of all lamps.
    pub lamp_strength: f32,
}

impl Lights {
    /// `image` is the file that `render.sky` names, if it names one.
    pub fn new(
        level_lights: &LevelLights,
        image: Option<&Arc<SkyImage>>,
        settings: &RenderSettings,
    ) -> Self {
        let sky_sun = image.map_or(Sun::AFTERNOON, |image| image.sun);
        Self {
            sun: level_lights.sun.unwrap_or(sky_sun).with_settings(settings),
            sky: Sky::from_settings(image, settings),
            lamps: level_lights.lamps.clone(),
            lamp_strength: settings.lamps,
        }
    }

    /// Creates daylight: this sun, the built-in day sky, and no lamps.
    pub fn daylight(sun: Sun) -> Self {
        Self {
            sun,
            sky: Sky::DAY,
            lamps: Arc::default(),
            lamp_strength: 0.0,
        }
    }

    /// Estimates the irradiance over π on a surface out of doors: the sky's, and the sun's half of
    /// the time.
    pub fn outdoor_irradiance(&self, normal: Vec3) -> Vec3 {
        let sky = &self.sky.gradient;
        let sun = self.sun.colour * normal.dot(self.sun.towards).max(0.0) / PI;
        sky.below.lerp(sky.above, 0.5 + 0.5 * normal.y) + sun / 2.0
    }

    /// Keeps the lamps that matter most round a point, which bounds the work of a bake.
    pub fn with_lamps_near(&self, point: Vec3) -> Self {
        const MAX_BAKED_LAMPS: usize = 384;

        let mut lamps = self.lamps.to_vec();
        lamps.sort_by(|a, b| b.importance_at(point).total_cmp(&a.importance_at(point)));
        lamps.truncate(MAX_BAKED_LAMPS);
        Self {
            lamps: lamps.into(),
            ..self.clone()
        }
    }

    /// A hash that differs between any two sets of lights that would light a level differently.
    pub fn fingerprint(&self) -> u128 {
        let mut hash = xxhash_rust::xxh3::Xxh3::new();
        hash.update(bytemuck::bytes_of(&self.sun));
        hash.update(bytemuck::cast_slice(&self.lamps));
        hash.update(bytemuck::bytes_of(&self.lamp_strength));
        self.sky.hash_into(&mut hash);
        hash.digest128()
    }
}
