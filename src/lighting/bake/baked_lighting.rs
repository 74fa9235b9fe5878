//! The baked lighting round the player, and the shading of rays with it on the CPU.

use std::f32::consts::PI;
use std::sync::Arc;

use glam::Vec3;

use super::grid::{CASCADES, IrradianceVolume};
use super::scene::{BakeScene, RayHit, TriangleFlags};
use crate::lighting::sources::Lights;
use crate::settings::RenderSettings;

/// A shadow ray starts this many metres off its surface.
const SHADOW_RAY_BIAS: f32 = 0.005;

/// The irradiance volumes that have been baked so far, with the scene and lights of their bake.
#[derive(Clone)]
pub struct BakedLighting {
    pub(in crate::lighting) scene: Arc<BakeScene>,
    pub(in crate::lighting) lights: Lights,
    /// One volume for each cascade, from the finest to the coarsest.
    pub volumes: [Option<Arc<IrradianceVolume>>; CASCADES],
}

/// What is seen along a ray.
pub(in crate::lighting) struct ShadedRay<'a> {
    pub radiance: Vec3,
    /// The visible surface, or `None` for the sky.
    pub hit: Option<RayHit<'a>>,
    /// Whether the ray went through the back of a one-sided triangle, which is not drawn but stops
    /// light.
    pub crossed_back_face: bool,
}

impl BakedLighting {
    /// The indirect light at a hit, blended across the cascades. `None` if none of them has it.
    fn indirect_irradiance(&self, hit: &RayHit) -> Option<Vec3> {
        let mut sum = Vec3::ZERO;
        let mut remaining = 1.0;
        for volume in self.volumes.iter().flatten() {
            if remaining > 0.0
                && let Some(light) = volume.irradiance_at(hit)
            {
                let weight = remaining * volume.bsp.grid.blend_weight(hit.point);
                sum += light * weight;
                remaining -= weight;
            }
        }
        (remaining < 1.0).then(|| sum / (1.0 - remaining))
    }

    /// The irradiance over π from the sun and from the real-time share of the lamps.
    fn realtime_irradiance(&self, hit: &RayHit, settings: &RenderSettings) -> Vec3 {
        let origin = hit.offset_point(SHADOW_RAY_BIAS);
        let mut irradiance = Vec3::ZERO;
        let mut add = |light: Vec3, (to_light, distance): (Vec3, f32), has_shadows: bool| {
            let n_dot_l = hit.normal.dot(to_light);
            if n_dot_l > 0.0
                && light != Vec3::ZERO
                && (!has_shadows || self.scene.is_unoccluded(origin, to_light, distance))
            {
                irradiance += light * n_dot_l;
            }
        };
        let sun = self.lights.sun;
        add(sun.colour, (sun.towards, f32::INFINITY), settings.shadows);
        for lamp in self.lights.lamps.iter() {
            let offset = lamp.position - origin;
            if offset.length_squared() < lamp.realtime_range * lamp.realtime_range {
                let share = lamp.realtime_share_at(origin) * self.lights.lamp_strength;
                add(
                    lamp.irradiance_at(origin) * share,
                    offset.normalize_and_length(),
                    settings.lamp_shadows,
                );
            }
        }
        irradiance / PI
    }

    fn shade(&self, hit: &RayHit, settings: &RenderSettings) -> Vec3 {
        let triangle = hit.triangle;
        if triangle.has(TriangleFlags::PRELIT) {
            return triangle.emission;
        }
        let is_covered =
            |volume: &Arc<IrradianceVolume>| volume.bsp.grid.blend_weight(hit.point) > 0.0;
        let light = match self.indirect_irradiance(hit) {
            Some(indirect) => indirect + self.realtime_irradiance(hit, settings),
            None if self.volumes.iter().flatten().any(is_covered) => {
                self.realtime_irradiance(hit, settings)
            }
            None => self.lights.outdoor_irradiance(hit.normal),
        };
        triangle.emission + triangle.albedo * light
    }

    /// Traces a ray, and shades it as a frame with these settings would.
    pub(in crate::lighting) fn trace(
        &self,
        origin: Vec3,
        direction: Vec3,
        settings: &RenderSettings,
    ) -> ShadedRay<'_> {
        const MAX_BACK_FACES: usize = 4;

        let mut hit = self.scene.cast_ray(origin, direction, f32::INFINITY);
        let crossed_back_face = hit.as_ref().is_some_and(|first| !first.is_drawn());
        for _ in 0..MAX_BACK_FACES {
            if let Some(back_face) = hit.take_if(|hit| !hit.is_drawn()) {
                hit = self.scene.cast_ray(
                    back_face.point + direction * SHADOW_RAY_BIAS,
                    direction,
                    f32::INFINITY,
                );
            }
        }
        ShadedRay {
            radiance: match &hit {
                Some(hit) => self.shade(hit, settings),
                None => self.lights.sky.visible_radiance(direction),
            },
            hit,
            crossed_back_face,
        }
    }
}
