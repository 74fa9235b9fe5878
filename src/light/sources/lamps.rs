//! Point and spot lights.
//!
//! A pixel can pay for only a dozen lamps. So where there are more, each is drawn exactly as far as
//! its neighbours, and from there on hands its light over to the bake.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use crate::level::{Instance, Level, Light, LightKind};

/// The strongest are kept. Finding each one's neighbours takes the square of this.
const MOST_LAMPS: usize = 4096;
/// This many can all be drawn everywhere.
const FEW: usize = 12;
/// A lamp is drawn as far as this many others that are at least half as strong.
const NEIGHBOURS: usize = 8;
/// Nearer than this, the bake's cells are too coarse to take over.
const LEAST_REACH: f32 = 3.0;
/// Keeps the shader's sums finite, whatever a file asks for.
const HUGE: f32 = 1e6;
/// Keeps a spot whose two cones are the same from dividing by zero.
const NARROWEST_EDGE: f32 = 1e-3;
/// A lamp has no size, so the light on what nearly touches it is held to that at 10 cm.
const NEAREST_SQUARED: f32 = 0.01;

/// `lamplight` in shaders/lamps.wgsl works its light out in the same way.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Lamp {
    pub position: Vec3,
    /// Of the range that the file gives it.
    pub inverse_range_squared: f32,
    pub direction: Vec3,
    /// This and the offset turn the cosine from the axis into a spot's falloff.
    pub cone_scale: f32,
    pub colour: Vec3,
    pub cone_offset: f32,
    /// How far it is drawn. It may be infinite.
    pub reach: f32,
}

impl Lamp {
    fn of(light: &Light) -> Self {
        let mut lamp = Self {
            position: light.position,
            inverse_range_squared: light.range.powi(-2).min(HUGE),
            direction: light.direction,
            cone_scale: 0.0,
            colour: light.colour * light.intensity.min(HUGE),
            cone_offset: 1.0,
            reach: f32::INFINITY,
        };
        if let LightKind::Spot { inner, outer } = light.kind {
            let edge = (inner - outer).max(NARROWEST_EDGE);
            lamp.cone_scale = 1.0 / edge;
            lamp.cone_offset = -outer / edge;
        }
        lamp
    }

    pub(super) fn all_of(lights: &[Light]) -> Arc<[Self]> {
        let mut lamps: Vec<Self> = lights
            .iter()
            .filter(|light| light.kind != LightKind::Directional)
            .map(Self::of)
            .filter(|lamp| lamp.strength() > 0.0)
            .collect();
        lamps.sort_by(|a, b| b.strength().total_cmp(&a.strength()));
        lamps.truncate(MOST_LAMPS);
        if lamps.len() <= FEW {
            return lamps.into();
        }
        let with_reach = |lamp: &Self| Self {
            reach: lamp.reach_among(&lamps),
            ..*lamp
        };
        lamps.iter().map(with_reach).collect()
    }

    fn reach_among(&self, lamps: &[Self]) -> f32 {
        let mut distances: Vec<f32> = lamps
            .iter()
            .filter(|other| 2.0 * other.strength() >= self.strength())
            .map(|other| other.position.distance(self.position))
            .collect();
        if distances.len() <= NEIGHBOURS {
            return f32::INFINITY;
        }
        let (_, distance, _) = distances.select_nth_unstable_by(NEIGHBOURS, f32::total_cmp);
        distance.max(LEAST_REACH)
    }

    pub fn strength(&self) -> f32 {
        self.colour.max_element()
    }

    /// How much it matters to a player who is there.
    pub fn importance_at(&self, point: Vec3) -> f32 {
        /// Lamps nearer than about this many metres count as equally near, so that a candle at the
        /// nose does not push out the lights of the room.
        const NEAR: f32 = 2.0;
        self.strength().min(self.range().powi(2))
            / (self.position.distance_squared(point) + NEAR * NEAR)
    }

    /// The distance from which it gives no light at all.
    pub fn range(&self) -> f32 {
        self.inverse_range_squared.sqrt().recip()
    }

    /// Its radiant intensity towards a point at this offset from it, less what its range takes.
    pub fn intensity_towards(&self, offset: Vec3) -> Vec3 {
        let (direction, distance) = offset.normalize_and_length();
        let cone = self.direction.dot(direction) * self.cone_scale + self.cone_offset;
        let spent = (distance * distance * self.inverse_range_squared).powi(2);
        self.colour * (cone.clamp(0.0, 1.0).powi(2) * (1.0 - spent).max(0.0))
    }

    /// The irradiance at a point that faces it, with nothing in the way.
    pub fn irradiance_at(&self, point: Vec3) -> Vec3 {
        let offset = point - self.position;
        self.intensity_towards(offset) / offset.length_squared().max(NEAREST_SQUARED)
    }

    /// How much of its light at a point is drawn. The rest is baked.
    pub fn drawn_share_at(&self, point: Vec3) -> f32 {
        let left = (2.0 - 2.0 * point.distance(self.position) / self.reach).clamp(0.0, 1.0);
        left * left * (3.0 - 2.0 * left)
    }
}

/// Whether an object is the bulb or the glowing shade round a lamp, which must not put it out. It
/// may be the bulbs of many, joined into one mesh.
pub fn is_a_bulb(level: &Level, instance: &Instance, lamps: &[Lamp]) -> bool {
    const LARGEST_BULB: f32 = 0.3;
    const LARGEST_SHADE: f32 = 1.5;
    const SAMPLES: usize = 32;

    let material = level.material_of(instance);
    let glows = material.unlit || material.emissive != Vec3::ZERO;
    let largest = if glows { LARGEST_SHADE } else { LARGEST_BULB };
    let bounds = instance.bounds;
    let within = lamps.iter().filter(|lamp| bounds.contains(lamp.position));
    if bounds.size().max_element() <= largest {
        return within.count() > 0;
    }
    let within = Vec::from_iter(within);
    let is_at_a_lamp = |corner: &Vec3| {
        let corner = instance.world_from_mesh.transform_point3(*corner);
        within
            .iter()
            .any(|lamp| lamp.position.distance(corner) < largest / 2.0)
    };
    let corners = &level.mesh_of(instance).geometry.positions;
    within.len() > 1
        && corners
            .iter()
            .step_by((corners.len() / SAMPLES) | 1)
            .all(is_at_a_lamp)
}
