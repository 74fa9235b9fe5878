//! Sends a surfel's rays, and sums up what they bring.

use std::f32::consts::PI;

use glam::{Mat3, Vec3, Vec4};

use super::blueprint::Surfel;
use super::direct::Targets;
use super::lattice::{Lattice, corner_weights};
use crate::light::sampling::{FACES, face_on, in_square, luminance, over_surface, shift_for};

/// For each this many rays, one is aimed at a source.
const RAYS_PER_AIM: u32 = 3;
/// A face takes its light mostly from the surfaces that will show it. This much from the others
/// serves where there are none, as for the bumps of a normal map.
const SIDEWAYS_TRUST: f32 = 0.002;
/// Keeps a ray along the surface from counting for too much on the faces at its sides.
const LEAST_COSINE: f32 = 0.2;

/// A ray that goes this many metres has found open air.
const OPEN: f32 = 1.0;

/// What a ray brings: radiance, and in w how much room it had, from 0 to 1.
pub fn brought(radiance: Vec3, distance: f32) -> Vec4 {
    radiance.extend((distance / OPEN).min(1.0))
}

/// Of what rays have brought, each multiplied by its weight.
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

/// One for each face.
pub type Sums = [WeightedSum; FACES.len()];

#[inline]
pub fn add_all(totals: &mut Sums, sums: &Sums, factor: f32) {
    for (total, &sum) in totals.iter_mut().zip(sums) {
        total.add(sum, factor);
    }
}

pub struct Gathering {
    /// For each corner of the surfel's pocket.
    pub corners: [Sums; 8],
    /// Of the light on the surfel itself.
    pub mean: Vec3,
    /// Of the luminance that one ray gives.
    pub variance: f32,
}

#[derive(Default)]
struct Moments {
    sum: Vec3,
    squares: f32,
    count: f32,
}

impl Moments {
    #[inline]
    fn add(&mut self, light: Vec3) {
        self.sum += light;
        self.squares += luminance(light) * luminance(light);
        self.count += 1.0;
    }

    fn mean(&self) -> Vec3 {
        self.sum / self.count.max(1.0)
    }

    fn variance(&self) -> f32 {
        (self.squares / self.count.max(1.0) - luminance(self.mean()).powi(2)).max(0.0)
    }
}

/// `send` gives what a ray from a point in a direction has [`brought`]. There must be a ray for
/// each sensor.
pub fn gather(
    surfel: &Surfel,
    lattice: &Lattice,
    rays: u32,
    seed: u32,
    targets: Option<Targets>,
    mut send: impl FnMut(Vec3, Vec3) -> Vec4,
) -> Gathering {
    let shift = shift_for(seed);
    let sensors = surfel.sensors.len() as u32;
    let aims_each = (rays / sensors).div_ceil(RAYS_PER_AIM);
    let mut corners = [Sums::default(); 8];
    let mut found = Moments::default();
    let mut aimed = Moments::default();
    for (first, &(position, normal)) in (0..).zip(&surfel.sensors) {
        let (across, up) = normal.any_orthonormal_pair();
        let world_from_surface = Mat3::from_cols(across, up, normal);
        let mut sums = Sums::default();
        for ray in (first..rays).step_by(sensors as usize) {
            let local = over_surface(in_square(ray, rays, shift));
            let direction = world_from_surface * local;
            let sum = send(position, direction);
            found.add(sum.truncate());
            let weights = direction.abs() / local.z.max(LEAST_COSINE);
            for axis in 0..3 {
                sums[face_on(axis, direction)].add(WeightedSum { sum, weight: 1.0 }, weights[axis]);
            }
        }
        if let Some(targets) = &targets {
            for aim in (0..aims_each).map(|turn| turn * sensors + first) {
                let ticket = (aim as f32 + shift.y) / (aims_each * sensors) as f32;
                let seed = seed.wrapping_mul(1009).wrapping_add(aim);
                let (direction, irradiance) = targets.aim(position, normal, ticket, seed);
                aimed.add(irradiance * (normal.dot(direction) / PI));
                for axis in 0..3 {
                    let sum = &mut sums[face_on(axis, direction)];
                    let share = direction[axis].abs() / (PI * aims_each as f32);
                    sum.sum += irradiance.extend(0.0) * (share * sum.weight);
                }
            }
        }
        let mut trusted = Sums::default();
        for ((total, sum), face) in trusted.iter_mut().zip(sums).zip(FACES) {
            let trust = SIDEWAYS_TRUST + normal.dot(face).max(0.0).powi(2);
            total.add(sum, trust * surfel.weight / rays as f32);
        }
        let in_cell = lattice.in_cells(position) - surfel.cell.as_vec3();
        for (corner, weight) in corners.iter_mut().zip(corner_weights(in_cell)) {
            add_all(corner, &trusted, weight);
        }
    }
    Gathering {
        corners,
        mean: found.mean() + aimed.mean(),
        variance: found.variance() + RAYS_PER_AIM as f32 * aimed.variance(),
    }
}
