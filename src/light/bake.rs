//! The light round the player, as far as it has been worked out.

use std::f32::consts::PI;
use std::sync::Arc;

use glam::Vec3;

use super::grid::{Field, GRIDS};
use super::scenery::{Scenery, Strike, Traits};
use super::sources::Lights;
use crate::settings::RenderSettings;

/// A ray to a light starts this many metres off its surface.
const CLEARANCE: f32 = 0.005;

#[derive(Clone)]
pub struct Bake {
    pub(super) scenery: Arc<Scenery>,
    pub(super) lights: Lights,
    /// From the finest to the coarsest.
    pub fields: [Option<Arc<Field>>; GRIDS],
}

/// What is seen along a ray.
pub(super) struct Glimpse<'a> {
    pub radiance: Vec3,
    /// `None` for the sky.
    pub strike: Option<Strike<'a>>,
    /// It went through the back of a one-sided triangle, which is not drawn but stops light.
    pub is_through_a_wall: bool,
}

impl Bake {
    fn indirect_on(&self, strike: &Strike) -> Option<Vec3> {
        let mut sum = Vec3::ZERO;
        let mut left = 1.0;
        for field in self.fields.iter().flatten() {
            if left > 0.0
                && let Some(light) = field.light_on(strike)
            {
                let share = left * field.pockets.lattice.share_at(strike.point);
                sum += light * share;
                left -= share;
            }
        }
        (left < 1.0).then(|| sum / (1.0 - left))
    }

    fn drawn_on(&self, strike: &Strike, settings: &RenderSettings) -> Vec3 {
        let from = strike.lifted(CLEARANCE);
        let mut irradiance = Vec3::ZERO;
        let mut add = |light: Vec3, (towards, distance): (Vec3, f32), has_shadows: bool| {
            let facing = strike.normal.dot(towards);
            if facing > 0.0
                && light != Vec3::ZERO
                && (!has_shadows || self.scenery.is_open(from, towards, distance))
            {
                irradiance += light * facing;
            }
        };
        let sun = self.lights.sun;
        add(sun.colour, (sun.towards, f32::INFINITY), settings.shadows);
        for lamp in self.lights.lamps.iter() {
            let way = lamp.position - from;
            if way.length_squared() < lamp.reach * lamp.reach {
                let share = lamp.drawn_share_at(from) * self.lights.lamp_strength;
                add(
                    lamp.irradiance_at(from) * share,
                    way.normalize_and_length(),
                    settings.lamp_shadows,
                );
            }
        }
        irradiance / PI
    }

    fn radiance_of(&self, strike: &Strike, settings: &RenderSettings) -> Vec3 {
        let facet = strike.facet;
        if facet.is(Traits::PRELIT) {
            return facet.glow;
        }
        let is_covered = |field: &Arc<Field>| field.pockets.lattice.share_at(strike.point) > 0.0;
        let light = match self.indirect_on(strike) {
            Some(indirect) => indirect + self.drawn_on(strike, settings),
            None if self.fields.iter().flatten().any(is_covered) => self.drawn_on(strike, settings),
            None => self.lights.in_the_open(strike.normal),
        };
        facet.glow + facet.albedo * light
    }

    /// What a frame with these settings would show.
    pub(super) fn glimpse(&self, from: Vec3, way: Vec3, settings: &RenderSettings) -> Glimpse<'_> {
        const MOST_WALLS: usize = 4;

        let mut strike = self.scenery.cast(from, way, f32::INFINITY);
        let is_through_a_wall = strike.as_ref().is_some_and(|first| !first.is_drawn());
        for _ in 0..MOST_WALLS {
            if let Some(wall) = strike.take_if(|strike| !strike.is_drawn()) {
                strike = self
                    .scenery
                    .cast(wall.point + way * CLEARANCE, way, f32::INFINITY);
            }
        }
        Glimpse {
            radiance: match &strike {
                Some(strike) => self.radiance_of(strike, settings),
                None => self.lights.sky.seen(way),
            },
            strike,
            is_through_a_wall,
        }
    }
}
