//! The baked lighting round the player, and the shading of rays with it on the CPU.

use std::f32::consts::PI;
use std::sync::Arc;

use glam::Vec3;

use super::grid::{Field, GRIDS};
use super::scenery::{Scenery, Strike, Traits};
use super::sources::Lights;
use crate::settings::RenderSettings;

/// A shadow ray starts this many metres off its surface.
const CLEARANCE: f32 = 0.005;

/// The irradiance volumes that have been baked so far, with the scene and lights of their bake.
#[derive(Clone)]
pub struct Bake {
    pub(super) scenery: Arc<Scenery>,
    pub(super) lights: Lights,
    /// One volume for each cascade, from the finest to the coarsest.
    pub fields: [Option<Arc<Field>>; GRIDS],
}

/// What is seen along a ray.
pub(super) struct Glimpse<'a> {
    pub radiance: Vec3,
    /// The visible surface, or `None` for the sky.
    pub strike: Option<Strike<'a>>,
    /// Whether the ray went through the back of a one-sided triangle, which is not drawn but stops
    /// light.
    pub is_through_a_wall: bool,
}

impl Bake {
    /// The indirect light at a hit, blended across the cascades. `None` if none of them has it.
    fn indirect_on(&self, hit: &Strike) -> Option<Vec3> {
        let mut sum = Vec3::ZERO;
        let mut remaining = 1.0;
        for volume in self.fields.iter().flatten() {
            if remaining > 0.0
                && let Some(light) = volume.light_on(hit)
            {
                let weight = remaining * volume.pockets.lattice.share_at(hit.point);
                sum += light * weight;
                remaining -= weight;
            }
        }
        (remaining < 1.0).then(|| sum / (1.0 - remaining))
    }

    /// The irradiance over π from the sun and from the real-time share of the lamps.
    fn drawn_on(&self, hit: &Strike, settings: &RenderSettings) -> Vec3 {
        let origin = hit.lifted(CLEARANCE);
        let mut irradiance = Vec3::ZERO;
        let mut add = |light: Vec3, (to_light, distance): (Vec3, f32), has_shadows: bool| {
            let n_dot_l = hit.normal.dot(to_light);
            if n_dot_l > 0.0
                && light != Vec3::ZERO
                && (!has_shadows || self.scenery.is_open(origin, to_light, distance))
            {
                irradiance += light * n_dot_l;
            }
        };
        let sun = self.lights.sun;
        add(sun.colour, (sun.towards, f32::INFINITY), settings.shadows);
        for lamp in self.lights.lamps.iter() {
            let offset = lamp.position - origin;
            if offset.length_squared() < lamp.reach * lamp.reach {
                let share = lamp.drawn_share_at(origin) * self.lights.lamp_strength;
                add(
                    lamp.irradiance_at(origin) * share,
                    offset.normalize_and_length(),
                    settings.lamp_shadows,
                );
            }
        }
        irradiance / PI
    }

    fn radiance_of(&self, hit: &Strike, settings: &RenderSettings) -> Vec3 {
        let triangle = hit.facet;
        if triangle.is(Traits::PRELIT) {
            return triangle.glow;
        }
        let is_covered = |volume: &Arc<Field>| volume.pockets.lattice.share_at(hit.point) > 0.0;
        let light = match self.indirect_on(hit) {
            Some(indirect) => indirect + self.drawn_on(hit, settings),
            None if self.fields.iter().flatten().any(is_covered) => self.drawn_on(hit, settings),
            None => self.lights.in_the_open(hit.normal),
        };
        triangle.glow + triangle.albedo * light
    }

    /// Traces a ray, and shades it as a frame with these settings would.
    pub(super) fn glimpse(
        &self,
        origin: Vec3,
        direction: Vec3,
        settings: &RenderSettings,
    ) -> Glimpse<'_> {
        const MOST_WALLS: usize = 4;

        let mut hit = self.scenery.cast(origin, direction, f32::INFINITY);
        let crossed_back_face = hit.as_ref().is_some_and(|first| !first.is_drawn());
        for _ in 0..MOST_WALLS {
            if let Some(back_face) = hit.take_if(|hit| !hit.is_drawn()) {
                hit = self.scenery.cast(
                    back_face.point + direction * CLEARANCE,
                    direction,
                    f32::INFINITY,
                );
            }
        }
        Glimpse {
            radiance: match &hit {
                Some(hit) => self.radiance_of(hit, settings),
                None => self.lights.sky.seen(direction),
            },
            strike: hit,
            is_through_a_wall: crossed_back_face,
        }
    }
}
