//! Point and spot lights, of which a frame shows those that matter most where the head is.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use crate::level::{Light, LightKind};

/// The length of the array in shaders/frame.wgsl. Every pixel pays for each of them.
pub const MOST_LAMPS: usize = 16;
/// Lamps nearer than about this many metres count as equally near, so that a candle at the nose
/// does not push out the lights of the room.
const NEAR: f32 = 2.0;
/// Keeps the shader's sums finite, whatever a file asks for.
const HUGE: f32 = 1e6;
/// Keeps a spot whose two cones are the same from dividing by zero.
const NARROWEST_EDGE: f32 = 1e-3;
/// A lamp is at full strength once it is this much brighter than the first one that is left out.
const FADE_BAND: f32 = 0.5;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct LampUniform {
    position: Vec3,
    inverse_range_squared: f32,
    direction: Vec3,
    cone_scale: f32,
    colour: Vec3,
    cone_offset: f32,
}

impl LampUniform {
    fn new(lamp: &Light, origin: Vec3, presence: f32) -> Self {
        let mut uniform = Self {
            position: lamp.position - origin,
            inverse_range_squared: lamp.range.powi(-2).min(HUGE),
            direction: lamp.direction,
            cone_scale: 0.0,
            colour: lamp.colour * lamp.intensity.min(HUGE) * presence,
            cone_offset: 1.0,
        };
        if let LightKind::Spot { inner, outer } = lamp.kind {
            let edge = (inner - outer).max(NARROWEST_EDGE);
            uniform.cone_scale = 1.0 / edge;
            uniform.cone_offset = -outer / edge;
        }
        uniform
    }
}

#[derive(Clone, Default)]
pub struct Lamps(Vec<Light>);

impl Lamps {
    pub fn of(lights: &[Light]) -> Self {
        Self(
            lights
                .iter()
                .filter(|light| !matches!(light.kind, LightKind::Directional))
                .copied()
                .collect(),
        )
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Writes the lamps that are brightest at `origin`, and returns how many they are.
    pub fn brightest(&mut self, origin: Vec3, uniforms: &mut [LampUniform; MOST_LAMPS]) -> u32 {
        let brightness = |lamp: &Light| {
            lamp.intensity.min(lamp.range * lamp.range)
                / (lamp.position.distance_squared(origin) + NEAR * NEAR)
        };
        let mut first_left_out = 0.0;
        if self.0.len() > MOST_LAMPS {
            self.0
                .select_nth_unstable_by(MOST_LAMPS, |a, b| brightness(b).total_cmp(&brightness(a)));
            first_left_out = brightness(&self.0[MOST_LAMPS]);
        }
        for (uniform, lamp) in uniforms.iter_mut().zip(&self.0) {
            // Lamps fade to nothing as they near the first one left out, so none ever pops.
            let mut presence = 1.0;
            if first_left_out > 0.0 {
                presence = ((brightness(lamp) / first_left_out - 1.0) / FADE_BAND).clamp(0.0, 1.0);
            }
            *uniform = LampUniform::new(lamp, origin, presence);
        }
        self.0.len().min(MOST_LAMPS) as u32
    }
}
