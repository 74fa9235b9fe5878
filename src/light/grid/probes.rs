//! From the rays' sums to finished probes: smoothed as far as they are noisy, and no further.

use glam::Vec4;
use half::f16;

use super::blueprint::{Blueprint, Surfel};
use super::field::Probe;
use super::gather::{Sums, WeightedSum, add_all};

/// A probe whose relative error is twice the first of these is smoothed with its neighbours once,
/// and so on.
const SMOOTHED_FROM: [f32; 4] = [0.015, 0.04, 0.08, 0.14];
const BRIGHTEST: f32 = 60_000.0;

pub struct ProbeSums<'a> {
    blueprint: &'a Blueprint,
    sums: Vec<Sums>,
    /// The relative error of each, multiplied by its weight, which follows it.
    errors: Vec<[f32; 2]>,
}

impl<'a> ProbeSums<'a> {
    pub fn new(blueprint: &'a Blueprint) -> Self {
        Self {
            blueprint,
            sums: vec![Sums::default(); blueprint.probe_count],
            errors: vec![[0.0; 2]; blueprint.probe_count],
        }
    }

    pub fn add(&mut self, surfel: &Surfel, corners: &[Sums; 8], error: f32) {
        let probes = self.blueprint.pockets.corners[surfel.pocket as usize];
        for (probe, sums) in probes.into_iter().zip(corners) {
            add_all(&mut self.sums[probe as usize], sums, 1.0);
            let [errors, weights] = &mut self.errors[probe as usize];
            *errors += error * surfel.weight;
            *weights += surfel.weight;
        }
    }

    /// Blurs through the pockets, and so never through a wall.
    fn smooth(&mut self, from_error: f32) {
        let mut blurred = vec![Sums::default(); self.sums.len()];
        for probes in &self.blueprint.pockets.corners {
            let mut all = Sums::default();
            for &probe in probes {
                add_all(&mut all, &self.sums[probe as usize], 1.0);
            }
            for &probe in probes {
                add_all(&mut blurred[probe as usize], &all, 1.0);
            }
        }
        for ((sums, blurred), [errors, weights]) in
            self.sums.iter_mut().zip(blurred).zip(&self.errors)
        {
            let share = (errors / weights / from_error - 1.0).clamp(0.0, 1.0);
            for (sum, blurred) in sums.iter_mut().zip(blurred) {
                sum.sum = sum.mean().lerp(blurred.mean(), share) * sum.weight;
            }
        }
    }

    pub fn finish(mut self) -> Vec<Probe> {
        for from_error in SMOOTHED_FROM {
            self.smooth(from_error);
        }
        let probe = |sums: &Sums| {
            // A face that no ray has looked along takes the mean of the others.
            let mut all = WeightedSum::default();
            sums.iter().for_each(|&sum| all.add(sum, 1.0));
            sums.map(|sum| {
                let light = if sum.weight > 0.0 { sum } else { all }.mean();
                let finite = light.max(Vec4::ZERO).min(Vec4::splat(BRIGHTEST));
                finite.to_array().map(f16::from_f32)
            })
        };
        self.sums.iter().map(probe).collect()
    }
}
