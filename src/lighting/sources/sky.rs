//! The sky, as a background and as a source of light.

use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{Quat, Vec3};
use xxhash_rust::xxh3::Xxh3;

use super::gradient::SkyGradient;
use super::sky_image::SkyImage;
use crate::settings::{RenderSettings, SkyChoice};

/// Down to this sine below the horizon, the horizon's colour blends into the ground's. `sky` in
/// shaders/frame.wgsl draws the same gradient.
const HORIZON_DEPTH: f32 = 0.12;

#[derive(Clone)]
pub struct Sky {
    pub gradient: SkyGradient,
    pub image: Option<Arc<SkyImage>>,
    /// The image's yaw, in radians to the left. An image turns with the sun.
    pub yaw: f32,
}

impl Sky {
    pub const DAY: Self = Self::from_gradient(SkyGradient {
        zenith: Vec3::new(0.16, 0.34, 0.78),
        horizon: Vec3::new(0.66, 0.76, 0.88),
        ground: Vec3::new(0.3, 0.28, 0.25),
        above: Vec3::new(0.47, 0.52, 0.6),
        below: Vec3::new(0.25, 0.22, 0.2),
    });
    const NIGHT: Self = Self::from_gradient(SkyGradient {
        zenith: Vec3::new(0.0006, 0.0009, 0.0022),
        horizon: Vec3::new(0.0018, 0.0023, 0.004),
        ground: Vec3::new(0.0006, 0.0007, 0.001),
        above: Vec3::new(0.002, 0.003, 0.006),
        below: Vec3::new(0.0006, 0.0007, 0.001),
    });

    const fn from_gradient(gradient: SkyGradient) -> Self {
        Self {
            gradient,
            image: None,
            yaw: 0.0,
        }
    }

    pub(super) fn from_settings(image: Option<&Arc<SkyImage>>, settings: &RenderSettings) -> Self {
        match image {
            _ if settings.sky == SkyChoice::None => Self::from_gradient(SkyGradient::zeroed()),
            _ if settings.night => Self::NIGHT,
            Some(image) => Self {
                gradient: image.gradient,
                image: Some(image.clone()),
                yaw: settings.sun_turn_degrees.to_radians(),
            },
            None => Self::DAY,
        }
    }

    fn to_image_space(&self, direction: Vec3) -> Vec3 {
        if self.yaw == 0.0 {
            return direction;
        }
        Quat::from_rotation_y(-self.yaw) * direction
    }

    /// The radiance that lights the level from a direction.
    pub fn lighting_radiance(&self, direction: Vec3) -> Vec3 {
        match &self.image {
            Some(image) => image.without_sun.sample(self.to_image_space(direction)),
            None if direction.y > 0.0 => self.gradient.above,
            None => self.gradient.below,
        }
    }

    /// The radiance that a viewer sees in a direction, without the sun.
    pub fn visible_radiance(&self, direction: Vec3) -> Vec3 {
        if self.image.is_some() {
            return self.lighting_radiance(direction);
        }
        let SkyGradient {
            zenith,
            horizon,
            ground,
            ..
        } = self.gradient;
        let above = zenith.lerp(horizon, (1.0 - direction.y.max(0.0)).powi(3));
        above.lerp(ground, (-direction.y / HORIZON_DEPTH).clamp(0.0, 1.0))
    }

    pub(super) fn hash_into(&self, hash: &mut Xxh3) {
        hash.update(bytemuck::bytes_of(&self.gradient));
        hash.update(bytemuck::bytes_of(&self.yaw));
        if let Some(image) = &self.image {
            hash.update(bytemuck::cast_slice(&image.without_sun.pixels));
        }
    }
}
