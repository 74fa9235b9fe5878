//! Gathers the light at a surfel, with cosine-weighted hemisphere rays and next-event estimation.

use std::f32::consts::PI;

use glam::{Mat3, Vec3, Vec4};

use super::direct_light::LightSampler;
use super::layout::Surfel;
use super::probe_grid::{ProbeGrid, trilinear_weights};
use crate::lighting::sampling::{
    FACES, cosine_hemisphere, face_on_axis, fibonacci_point, luminance, pattern_shift,
};

/// For each this many hemisphere rays, one light sample is taken.
const RAYS_PER_LIGHT_SAMPLE: u32 = 3;
/// A probe's face takes its light mostly from the surfaces that will show it. This weight for the
/// others serves where there are none, as for the bumps of a normal map.
const SIDEWAYS_WEIGHT: f32 = 0.002;
/// This clamp keeps a grazing ray from counting for too much on the faces at its sides.
const MIN_COSINE: f32 = 0.2;

/// A ray that goes this many metres has found open air, and adds no ambient occlusion.
const OCCLUSION_DISTANCE: f32 = 1.0;

/// Packs a ray's result: its radiance, and in w its openness, from 0 to 1.
pub fn ray_sample(radiance: Vec3, distance: f32) -> Vec4 {
    radiance.extend((distance / OCCLUSION_DISTANCE).min(1.0))
}

/// A weighted sum of ray samples.
#[derive(Clone, Copy, Default)]
pub struct WeightedSum {
    pub sum: Vec4,
    pub weight: f32,
}

impl WeightedSum {
    #[inline]
    pub fn add(&mut self, other: Self, factor: f32) {
        self.sum += other.sum * factor;
        self.weight += other.weight * factor;
    }

    pub fn mean(&self) -> Vec4 {
        self.sum / self.weight.max(f32::MIN_POSITIVE)
    }
}

/// One weighted sum for each face of an ambient cube.
pub type FaceSums = [WeightedSum; FACES.len()];

#[inline]
pub fn add_face_sums(totals: &mut FaceSums, sums: &FaceSums, factor: f32) {
    for (total, &sum) in totals.iter_mut().zip(sums) {
        total.add(sum, factor);
    }
}

/// The light that was gathered at one surfel.
pub struct GatherResult {
    /// The sums for the probe at each corner of the surfel's region.
    pub corners: [FaceSums; 8],
    /// The mean light that light sampling found, and the variance that it adds to one ray.
    pub sampled: Vec3,
    pub sampled_variance: f32,
}

#[derive(Default)]
pub struct Moments {
    sum: Vec3,
    squares: f32,
    count: f32,
}

impl Moments {
    #[inline]
    pub fn add(&mut self, light: Vec3) {
        self.sum += light;
        self.squares += luminance(light) * luminance(light);
        self.count += 1.0;
    }

    pub fn mean(&self) -> Vec3 {
        self.sum / self.count.max(1.0)
    }

    pub fn variance(&self) -> f32 {
        (self.squares / self.count.max(1.0) - luminance(self.mean()).powi(2)).max(0.0)
    }
}

/// Gathers at a surfel. `trace` gives the [`ray_sample`] for an origin and a direction. There must
/// be a ray for each sample point.
pub fn gather(
    surfel: &Surfel,
    grid: &ProbeGrid,
    rays: u32,
    seed: u32,
    light_sampler: Option<LightSampler>,
    mut trace: impl FnMut(Vec3, Vec3) -> Vec4,
) -> GatherResult {
    let shift = pattern_shift(seed);
    let point_count = surfel.sample_points.len() as u32;
    let light_samples_per_point = (rays / point_count).div_ceil(RAYS_PER_LIGHT_SAMPLE);
    let mut corners = [FaceSums::default(); 8];

    let mut sampled_lights = Moments::default();
    for (first, &(position, normal)) in (0..).zip(&surfel.sample_points) {
        let (tangent, bitangent) = normal.any_orthonormal_pair();
        let world_from_surface = Mat3::from_cols(tangent, bitangent, normal);
        let mut sums = FaceSums::default();
        for ray in (first..rays).step_by(point_count as usize) {
            let local = cosine_hemisphere(fibonacci_point(ray, rays, shift));
            let direction = world_from_surface * local;
            let sum = trace(position, direction);

            let weights = direction.abs() / local.z.max(MIN_COSINE);
            for axis in 0..3 {
                sums[face_on_axis(axis, direction)]
                    .add(WeightedSum { sum, weight: 1.0 }, weights[axis]);
            }
        }
        if let Some(light_sampler) = &light_sampler {
            for light_sample in (0..light_samples_per_point).map(|i| i * point_count + first) {
                let u = (light_sample as f32 + shift.y)
                    / (light_samples_per_point * point_count) as f32;
                let seed = seed.wrapping_mul(1009).wrapping_add(light_sample);
                let (direction, irradiance) = light_sampler.sample(position, normal, u, seed);
                sampled_lights.add(irradiance * (normal.dot(direction) / PI));
                for axis in 0..3 {
                    let sum = &mut sums[face_on_axis(axis, direction)];
                    let share = direction[axis].abs() / (PI * light_samples_per_point as f32);
                    sum.sum += irradiance.extend(0.0) * (share * sum.weight);
                }
            }
        }
        add_to_corners(
            &mut corners,
            surfel,
            grid,
            (position, normal),
            sums,
            rays as f32,
        );
    }
    GatherResult {
        corners,
        sampled: sampled_lights.mean(),
        sampled_variance: RAYS_PER_LIGHT_SAMPLE as f32 * sampled_lights.variance(),
    }
}

/// Adds the sums at one point of a surfel, which has `rays` in all, to those of its corners.
#[inline]
fn add_to_corners(
    corners: &mut [FaceSums; 8],
    surfel: &Surfel,
    grid: &ProbeGrid,
    (position, normal): (Vec3, Vec3),
    sums: FaceSums,
    rays: f32,
) {
    let mut weighted = FaceSums::default();
    for ((total, sum), face) in weighted.iter_mut().zip(sums).zip(FACES) {
        let face_weight = SIDEWAYS_WEIGHT + normal.dot(face).max(0.0).powi(2);
        total.add(sum, face_weight * surfel.weight / rays);
    }
    let in_cell = grid.to_grid(position) - surfel.cell.as_vec3();
    for (corner, weight) in corners.iter_mut().zip(trilinear_weights(in_cell)) {
        add_face_sums(corner, &weighted, weight);
    }
}

/// The sums for the corners of a surfel that has the same [`ray_sample`] from every direction.
pub fn even_light(surfel: &Surfel, grid: &ProbeGrid, sum: Vec4) -> [FaceSums; 8] {
    let mut corners = [FaceSums::default(); 8];
    let sums = [WeightedSum { sum, weight: 1.0 }; FACES.len()];
    add_to_corners(&mut corners, surfel, grid, surfel.mean_point(), sums, 1.0);
    corners
}
