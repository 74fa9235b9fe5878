//! The light that reaches a surfel straight from its sources.

use std::f32::consts::PI;

use glam::Vec3;

use super::blueprint::{Blueprint, Surfel};
use super::hot_spots::{HOT, HotSpot, landings};
use crate::light::sampling::{Lottery, in_triangle, luminance, scrambled, shift_for};
use crate::light::scenery::{Emitter, Scenery, Traits};
use crate::light::sources::{Lamp, Lights};

/// Within this many cells of a lamp its light changes too fast for a few sensors, so rays are sent
/// from the lamp instead.
const CLOSE_CELLS: f32 = 2.0;

/// The irradiance from the sun and the lamps that frames draw, which matters only for its bounce.
pub fn drawn_on(surfel: &Surfel, seed: u32, cell: f32, scenery: &Scenery, lights: &Lights) -> Vec3 {
    let (middle, normal) = surfel.middle();
    let lottery = Lottery::of(lights.lamps.iter().map(|lamp| {
        let facing = normal.dot((lamp.position - middle).normalize_or_zero());
        let light = lamp.irradiance_at(middle) * lamp.drawn_share_at(middle);
        luminance(light) * (facing + 0.1).max(0.0)
    }));
    let count = surfel.sensors.len() as f32;
    let mut sum = Vec3::ZERO;
    for (turn, &(position, normal)) in (0u8..).zip(&surfel.sensors) {
        let sun = lights.sun;
        let facing = normal.dot(sun.towards);
        if sun.shines() && facing > 0.0 && scenery.is_open(position, sun.towards, f32::INFINITY) {
            sum += sun.colour * facing;
        }
        if !lottery.total().is_normal() {
            continue;
        }
        let (lamp, chance) = lottery.draw((f32::from(turn) + scrambled(seed)) / count);
        let lamp = &lights.lamps[lamp];
        let (towards, distance) = (lamp.position - position).normalize_and_length();
        let facing = normal.dot(towards);
        if facing > 0.0
            && distance > CLOSE_CELLS * cell
            && scenery.is_open(position, towards, distance)
        {
            let share = lamp.drawn_share_at(position) * lights.lamp_strength;
            sum += lamp.irradiance_at(position) * (share * facing / chance);
        }
    }
    sum / count
}

/// Adds what [`drawn_on`] leaves out: the light on what is close to a lamp, but for its hot spots.
pub fn add_close_to_lamps(
    irradiances: &mut [Vec3],
    blueprint: &Blueprint,
    scenery: &Scenery,
    lights: &Lights,
) {
    let lattice = &blueprint.pockets.lattice;
    let close = CLOSE_CELLS * lattice.cell;
    let is_near = |lamp: &&Lamp| lattice.bounds().grown(close).contains(lamp.position);
    for lamp in lights.lamps.iter().filter(is_near) {
        for (strike, flux) in landings(lamp, lights.lamp_strength, close, scenery) {
            if strike.distance >= HOT
                && let Some(number) = blueprint.surfel_at(&strike)
            {
                let area = blueprint.surfels[number as usize].area * lattice.cell * lattice.cell;
                irradiances[number as usize] += flux / area;
            }
        }
    }
}

/// The sources that no frame draws: emitters, lamps beyond their reach, and hot spots. A surfel
/// aims at them.
pub struct Targets<'a> {
    scenery: &'a Scenery,
    lights: &'a Lights,
    hot_spots: &'a [HotSpot],
    /// Among all three, in that order.
    lottery: Lottery,
}

impl<'a> Targets<'a> {
    /// `None` if none can light the surfel.
    pub fn of(
        surfel: &Surfel,
        scenery: &'a Scenery,
        lights: &'a Lights,
        hot_spots: &'a [HotSpot],
    ) -> Option<Self> {
        let (middle, normal) = surfel.middle();
        let facing = |source: Vec3| normal.dot((source - middle).normalize_or_zero());
        let of_emitter = |emitter: &Emitter| {
            if emitter.looms_over(middle) {
                return 0.0;
            }
            let spread = emitter.centre.distance_squared(middle) + emitter.area;
            emitter.lottery.total() / spread * (facing(emitter.centre).max(0.0) + 0.1) / 2.0
        };
        let of_lamp = |lamp: &Lamp| {
            let share = (1.0 - lamp.drawn_share_at(middle)) * lights.lamp_strength;
            luminance(lamp.irradiance_at(middle)) * share * (facing(lamp.position) + 0.1).max(0.0)
        };
        let emitters = scenery.emitters.iter().map(of_emitter);
        let of_spot = |spot: &HotSpot| {
            luminance(spot.irradiance_at(middle)) * (facing(spot.position) + 0.1).max(0.0)
        };
        let lamps = lights.lamps.iter().map(of_lamp);
        let lottery = Lottery::of(emitters.chain(lamps).chain(hot_spots.iter().map(of_spot)));
        lottery.total().is_normal().then_some(Self {
            scenery,
            lights,
            hot_spots,
            lottery,
        })
    }

    /// A point of an emitter, and the irradiance at `from` if all of it were like that point.
    fn point_of(&self, emitter: &Emitter, from: Vec3, seed: u32) -> (Vec3, Vec3) {
        /// Stops short of the emitter, which is not in its own way.
        const SHORT: f32 = 0.002;

        let (member, chance) = emitter.lottery.draw(scrambled(seed ^ 0x5555));
        let facet = &self.scenery.facets[emitter.facets[member] as usize];
        let point = facet.point(in_triangle(0, shift_for(seed)));
        let (back, distance) = (from - point).normalize_and_length();
        let mut seen_area = facet.cross().dot(back) / 2.0;
        if facet.is(Traits::TWO_SIDED) {
            seen_area = seen_area.abs();
        }
        let spread = distance * distance + emitter.area / (8.0 * PI);
        let irradiance = facet.glow * (seen_area.max(0.0) / (chance * spread));
        (point + back * SHORT, irradiance)
    }

    /// The direction of one source, and the irradiance from there that stands for them all.
    pub fn aim(&self, from: Vec3, normal: Vec3, ticket: f32, seed: u32) -> (Vec3, Vec3) {
        let (index, chance) = self.lottery.draw(ticket);
        let emitters = &self.scenery.emitters;
        let lamps = &self.lights.lamps;
        let (source, irradiance) = if let Some(emitter) = emitters.get(index) {
            self.point_of(emitter, from, seed)
        } else if let Some(lamp) = lamps.get(index - emitters.len()) {
            let share = (1.0 - lamp.drawn_share_at(from)) * self.lights.lamp_strength;
            (lamp.position, lamp.irradiance_at(from) * share)
        } else {
            let spot = &self.hot_spots[index - emitters.len() - lamps.len()];
            (spot.position, spot.irradiance_at(from))
        };
        let (towards, distance) = (source - from).normalize_and_length();
        let arrives = normal.dot(towards) > 0.0
            && irradiance != Vec3::ZERO
            && self.scenery.is_open(from, towards, distance);
        (
            towards,
            if arrives {
                irradiance / chance
            } else {
                Vec3::ZERO
            },
        )
    }
}
