//! Point and spot lights.
//!
//! A pixel can pay for only a dozen lamps. So where there are more, each is shaded in real time
//! only as far as its neighbours, and from there on its light is baked.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use crate::level::{Instance, Level, Light, LightKind};

/// Only the strongest lamps are kept. Finding each one's neighbours takes the square of this.
const MAX_LAMPS: usize = 4096;
/// This many lamps can all be shaded in real time everywhere.
const MAX_FULLY_REALTIME_LAMPS: usize = 12;
/// A lamp is shaded in real time as far as this many others that are at least half as strong.
const REALTIME_NEIGHBOURS: usize = 8;
/// Nearer to a lamp than this, the bake's cells are too coarse to take over.
const MIN_REALTIME_RANGE: f32 = 3.0;
/// The limit on a lamp's intensity and inverse squared range. It keeps the shader's sums finite,
/// whatever a file asks for.
const MAX_LAMP_VALUE: f32 = 1e6;
/// The least difference between the cosines of a spot light's two cones. It keeps a spot whose
/// cones are the same from dividing by zero.
const MIN_PENUMBRA: f32 = 1e-3;
/// A lamp has no size, so the light on what nearly touches it is clamped to that at 10 cm.
const MIN_DISTANCE_SQUARED: f32 = 0.01;

/// A point or spot light. `lamplight` in shaders/lamps.wgsl computes its light in the same way.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Lamp {
    pub position: Vec3,
    /// One over the square of the range that the file gives the lamp.
    pub inverse_range_squared: f32,
    pub direction: Vec3,
    /// This and `cone_offset` turn the cosine from the axis into a spot light's falloff.
    pub cone_scale: f32,
    pub colour: Vec3,
    pub cone_offset: f32,
    /// The distance up to which the lamp is shaded in real time. It may be infinite.
    pub realtime_range: f32,
}

impl Lamp {
    fn from_light(light: &Light) -> Self {
        let mut lamp = Self {
            position: light.position,
            inverse_range_squared: light.range.powi(-2).min(MAX_LAMP_VALUE),
            direction: light.direction,
            cone_scale: 0.0,
            colour: light.colour * light.intensity.min(MAX_LAMP_VALUE),
            cone_offset: 1.0,
            realtime_range: f32::INFINITY,
        };
        if let LightKind::Spot { inner, outer } = light.kind {
            let penumbra = (inner - outer).max(MIN_PENUMBRA);
            lamp.cone_scale = 1.0 / penumbra;
            lamp.cone_offset = -outer / penumbra;
        }
        lamp
    }

    /// Makes lamps of a level's point and spot lights, the strongest first.
    pub(super) fn from_lights(lights: &[Light]) -> Arc<[Self]> {
        let mut lamps: Vec<Self> = lights
            .iter()
            .filter(|light| light.kind != LightKind::Directional)
            .map(Self::from_light)
            .filter(|lamp| lamp.strength() > 0.0)
            .collect();
        lamps.sort_by(|a, b| b.strength().total_cmp(&a.strength()));
        lamps.truncate(MAX_LAMPS);
        if lamps.len() <= MAX_FULLY_REALTIME_LAMPS {
            return lamps.into();
        }
        let with_realtime_range = |lamp: &Self| Self {
            realtime_range: lamp.realtime_range_among(&lamps),
            ..*lamp
        };
        lamps.iter().map(with_realtime_range).collect()
    }

    fn realtime_range_among(&self, lamps: &[Self]) -> f32 {
        let mut distances: Vec<f32> = lamps
            .iter()
            .filter(|other| 2.0 * other.strength() >= self.strength())
            .map(|other| other.position.distance(self.position))
            .collect();
        if distances.len() <= REALTIME_NEIGHBOURS {
            return f32::INFINITY;
        }
        let (_, distance, _) =
            distances.select_nth_unstable_by(REALTIME_NEIGHBOURS, f32::total_cmp);
        distance.max(MIN_REALTIME_RANGE)
    }

    pub fn strength(&self) -> f32 {
        self.colour.max_element()
    }

    /// How much the lamp matters to a player at `point`.
    pub fn importance_at(&self, point: Vec3) -> f32 {
        /// Lamps nearer than about this many metres count as equally near, so that a candle at the
        /// nose does not push out the lights of the room.
        const SOFTENING_DISTANCE: f32 = 2.0;
        self.strength().min(self.range().powi(2))
            / (self.position.distance_squared(point) + SOFTENING_DISTANCE * SOFTENING_DISTANCE)
    }

    /// The distance from which the lamp gives no light at all.
    pub fn range(&self) -> f32 {
        self.inverse_range_squared.sqrt().recip()
    }

    /// The radiant intensity towards a point at this offset from the lamp, with the falloff of its
    /// range.
    pub fn intensity_towards(&self, offset: Vec3) -> Vec3 {
        let (direction, distance) = offset.normalize_and_length();
        let cone = self.direction.dot(direction) * self.cone_scale + self.cone_offset;
        let range_falloff = (distance * distance * self.inverse_range_squared).powi(2);
        self.colour * (cone.clamp(0.0, 1.0).powi(2) * (1.0 - range_falloff).max(0.0))
    }

    /// The unshadowed irradiance on a surface at `point` that faces the lamp.
    pub fn irradiance_at(&self, point: Vec3) -> Vec3 {
        let offset = point - self.position;
        self.intensity_towards(offset) / offset.length_squared().max(MIN_DISTANCE_SQUARED)
    }

    /// The share of the lamp's light at a point that is shaded in real time. The rest is baked.
    pub fn realtime_share_at(&self, point: Vec3) -> f32 {
        let t = (2.0 - 2.0 * point.distance(self.position) / self.realtime_range).clamp(0.0, 1.0);
        t * t * (3.0 - 2.0 * t)
    }
}

/// Whether an instance is the bulb or the glowing shade round a lamp, which must not block its
/// light. It may be the bulbs of many lamps, joined into one mesh.
pub fn is_bulb(level: &Level, instance: &Instance, lamps: &[Lamp]) -> bool {
    const MAX_BULB_SIZE: f32 = 0.3;
    const MAX_SHADE_SIZE: f32 = 1.5;
    const SAMPLES: usize = 32;

    let material = level.material_of(instance);
    let is_emissive = material.unlit || material.emissive != Vec3::ZERO;
    let max_size = if is_emissive {
        MAX_SHADE_SIZE
    } else {
        MAX_BULB_SIZE
    };
    let bounds = instance.bounds;
    let within = lamps.iter().filter(|lamp| bounds.contains(lamp.position));
    if bounds.size().max_element() <= max_size {
        return within.count() > 0;
    }
    let within = Vec::from_iter(within);
    let is_near_lamp = |corner: &Vec3| {
        let corner = instance.world_from_mesh.transform_point3(*corner);
        within
            .iter()
            .any(|lamp| lamp.position.distance(corner) < max_size / 2.0)
    };
    let corners = &level.mesh_of(instance).geometry.positions;
    within.len() > 1
        && corners
            .iter()
            .step_by((corners.len() / SAMPLES) | 1)
            .all(is_near_lamp)
}
