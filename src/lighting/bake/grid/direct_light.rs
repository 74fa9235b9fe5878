//! Direct lighting of surfels, and light sampling for next-event estimation.

use std::f32::consts::PI;

use glam::Vec3;

use super::hot_spots::{HOT_SPOT_RADIUS, HotSpot, trace_photons};
use super::layout::{Surfel, VolumeLayout};
use crate::lighting::bake::scene::{BakeScene, Emitter, TriangleFlags};
use crate::lighting::sampling::{
    DiscreteDistribution, hash_to_unit, luminance, pattern_shift, r2_barycentric,
};
use crate::lighting::sources::{Lamp, Lights};

/// Within this many cells of a lamp its light changes too fast for a few sample points, so photons
/// are traced from the lamp instead.
const NEAR_FIELD_CELLS: f32 = 2.0;

/// A surfel's irradiance from the sun and the real-time share of the lamps, which matters only for
/// its bounce.
pub fn realtime_irradiance(
    surfel: &Surfel,
    seed: u32,
    cell_size: f32,
    scene: &BakeScene,
    lights: &Lights,
) -> Vec3 {
    let (centre, normal) = surfel.mean_point();
    let distribution = DiscreteDistribution::new(lights.lamps.iter().map(|lamp| {
        let n_dot_l = normal.dot((lamp.position - centre).normalize_or_zero());
        let light = lamp.irradiance_at(centre) * lamp.realtime_share_at(centre);
        luminance(light) * (n_dot_l + 0.1).max(0.0)
    }));
    let count = surfel.sample_points.len() as f32;
    let mut sum = Vec3::ZERO;
    for (i, &(position, normal)) in (0u8..).zip(&surfel.sample_points) {
        let sun = lights.sun;
        let n_dot_l = normal.dot(sun.towards);
        if sun.shines()
            && n_dot_l > 0.0
            && scene.is_unoccluded(position, sun.towards, f32::INFINITY)
        {
            sum += sun.colour * n_dot_l * scene.tint_towards(position, sun.towards);
        }
        if !distribution.total().is_normal() {
            continue;
        }
        let (lamp, probability) = distribution.sample((f32::from(i) + hash_to_unit(seed)) / count);
        let lamp = &lights.lamps[lamp];
        let (to_light, distance) = (lamp.position - position).normalize_and_length();
        let n_dot_l = normal.dot(to_light);
        if n_dot_l > 0.0
            && distance > NEAR_FIELD_CELLS * cell_size
            && scene.is_unoccluded(position, to_light, distance)
        {
            let share = lamp.realtime_share_at(position) * lights.lamp_strength;
            sum += lamp.irradiance_at(position) * (share * n_dot_l / probability);
        }
    }
    sum / count
}

/// Adds what [`realtime_irradiance`] leaves out: the light on what is close to a lamp, except for
/// its hot spots.
pub fn add_lamp_near_field(
    irradiances: &mut [Vec3],
    layout: &VolumeLayout,
    scene: &BakeScene,
    lights: &Lights,
) {
    let grid = &layout.bsp.grid;
    let near_field = NEAR_FIELD_CELLS * grid.cell_size;
    let is_near = |lamp: &&Lamp| grid.bounds().grown(near_field).contains(lamp.position);
    for lamp in lights.lamps.iter().filter(is_near) {
        for (hit, flux) in trace_photons(lamp, lights.lamp_strength, near_field, scene) {
            if hit.distance >= HOT_SPOT_RADIUS
                && let Some(index) = layout.surfel_at(&hit)
            {
                let area = layout.surfels[index as usize].area * grid.cell_size * grid.cell_size;
                irradiances[index as usize] += flux / area;
            }
        }
    }
}

/// Importance-samples, for one surfel, the sources that are not shaded in real time: emitters,
/// lamps beyond their real-time range, and hot spots.
pub struct LightSampler<'a> {
    scene: &'a BakeScene,
    lights: &'a Lights,
    hot_spots: &'a [HotSpot],
    /// The distribution over the emitters, the lamps and the hot spots, in that order.
    distribution: DiscreteDistribution,
}

impl<'a> LightSampler<'a> {
    /// Weights each source for a surfel. `None` if none can light it.
    pub fn new(
        surfel: &Surfel,
        scene: &'a BakeScene,
        lights: &'a Lights,
        hot_spots: &'a [HotSpot],
    ) -> Option<Self> {
        let (centre, normal) = surfel.mean_point();
        let n_dot_l = |source: Vec3| normal.dot((source - centre).normalize_or_zero());
        let emitter_weight = |emitter: &Emitter| {
            if emitter.is_large_from(centre) {
                return 0.0;
            }
            let softened_distance_squared = emitter.centre.distance_squared(centre) + emitter.area;
            emitter.distribution.total() / softened_distance_squared
                * (n_dot_l(emitter.centre).max(0.0) + 0.1)
                / 2.0
        };
        let lamp_weight = |lamp: &Lamp| {
            let share = (1.0 - lamp.realtime_share_at(centre)) * lights.lamp_strength;
            luminance(lamp.irradiance_at(centre)) * share * (n_dot_l(lamp.position) + 0.1).max(0.0)
        };
        let emitters = scene.emitters.iter().map(emitter_weight);
        let spot_weight = |spot: &HotSpot| {
            luminance(spot.irradiance_at(centre)) * (n_dot_l(spot.position) + 0.1).max(0.0)
        };
        let lamps = lights.lamps.iter().map(lamp_weight);
        let distribution = DiscreteDistribution::new(
            emitters
                .chain(lamps)
                .chain(hot_spots.iter().map(spot_weight)),
        );
        distribution.total().is_normal().then_some(Self {
            scene,
            lights,
            hot_spots,
            distribution,
        })
    }

    /// Picks a point of an emitter. Returns it, and the irradiance at `from` if the whole emitter
    /// were like that point.
    fn sample_emitter(&self, emitter: &Emitter, from: Vec3, seed: u32) -> (Vec3, Vec3) {
        /// The shadow ray stops this many metres short of the emitter, which must not shadow
        /// itself.
        const EMITTER_BIAS: f32 = 0.002;

        let (member, probability) = emitter.distribution.sample(hash_to_unit(seed ^ 0x5555));
        let triangle = &self.scene.triangles[emitter.triangles[member] as usize];
        let point = triangle.point(r2_barycentric(0, pattern_shift(seed)));
        let (to_receiver, distance) = (from - point).normalize_and_length();
        let mut projected_area = triangle.scaled_normal().dot(to_receiver) / 2.0;
        if triangle.has(TriangleFlags::TWO_SIDED) {
            projected_area = projected_area.abs();
        }
        let softened_distance_squared = distance * distance + emitter.area / (8.0 * PI);
        let irradiance = triangle.emission
            * (projected_area.max(0.0) / (probability * softened_distance_squared));
        (point + to_receiver * EMITTER_BIAS, irradiance)
    }

    /// Picks one source. Returns its direction, and its shadowed irradiance over its probability,
    /// which stands for all the sources.
    pub fn sample(&self, from: Vec3, normal: Vec3, u: f32, seed: u32) -> (Vec3, Vec3) {
        let (index, probability) = self.distribution.sample(u);
        let emitters = &self.scene.emitters;
        let lamps = &self.lights.lamps;
        let (source, irradiance) = if let Some(emitter) = emitters.get(index) {
            self.sample_emitter(emitter, from, seed)
        } else if let Some(lamp) = lamps.get(index - emitters.len()) {
            let share = (1.0 - lamp.realtime_share_at(from)) * self.lights.lamp_strength;
            (lamp.position, lamp.irradiance_at(from) * share)
        } else {
            let spot = &self.hot_spots[index - emitters.len() - lamps.len()];
            (spot.position, spot.irradiance_at(from))
        };
        let (to_light, distance) = (source - from).normalize_and_length();
        let is_lit = normal.dot(to_light) > 0.0
            && irradiance != Vec3::ZERO
            && self.scene.is_unoccluded(from, to_light, distance);
        (
            to_light,
            if is_lit {
                irradiance / probability
            } else {
                Vec3::ZERO
            },
        )
    }
}
