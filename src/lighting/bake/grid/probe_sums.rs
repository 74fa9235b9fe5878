//! Accumulates the surfels' ray sums into probes, and denoises each probe only as far as it is
//! noisy.

use glam::Vec4;
use half::f16;

use super::gather::{FaceSums, WeightedSum, add_face_sums};
use super::irradiance_volume::Probe;
use super::layout::{Surfel, VolumeLayout};

/// The relative error from which each smoothing pass begins to apply. A probe whose error is twice
/// the first of these is smoothed with its neighbours once, and so on.
const SMOOTHING_THRESHOLDS: [f32; 4] = [0.015, 0.04, 0.08, 0.14];
const MAX_PROBE_VALUE: f32 = 60_000.0;

/// The weighted sums from which a volume's probes are made.
pub struct ProbeSums<'a> {
    layout: &'a VolumeLayout,
    sums: Vec<FaceSums>,
    /// For each probe, the weighted sum of relative errors, and the sum of the weights.
    errors: Vec<[f32; 2]>,
}

impl<'a> ProbeSums<'a> {
    pub fn new(layout: &'a VolumeLayout) -> Self {
        Self {
            layout,
            sums: vec![FaceSums::default(); layout.probe_count],
            errors: vec![[0.0; 2]; layout.probe_count],
        }
    }

    pub fn add(&mut self, surfel: &Surfel, corners: &[FaceSums; 8], error: f32) {
        let probes = self.layout.bsp.region_probes[surfel.region as usize];
        for (probe, sums) in probes.into_iter().zip(corners) {
            add_face_sums(&mut self.sums[probe as usize], sums, 1.0);
            let [errors, weights] = &mut self.errors[probe as usize];
            *errors += error * surfel.weight;
            *weights += surfel.weight;
        }
    }

    /// Blurs among the probes of each region, and so never through a wall.
    fn smooth(&mut self, threshold: f32) {
        let mut blurred = vec![FaceSums::default(); self.sums.len()];
        for probes in &self.layout.bsp.region_probes {
            let mut all = FaceSums::default();
            for &probe in probes {
                add_face_sums(&mut all, &self.sums[probe as usize], 1.0);
            }
            for &probe in probes {
                add_face_sums(&mut blurred[probe as usize], &all, 1.0);
            }
        }
        for ((sums, blurred), [errors, weights]) in
            self.sums.iter_mut().zip(blurred).zip(&self.errors)
        {
            let share = (errors / weights / threshold - 1.0).clamp(0.0, 1.0);
            for (sum, blurred) in sums.iter_mut().zip(blurred) {
                sum.sum = sum.mean().lerp(blurred.mean(), share) * sum.weight;
            }
        }
    }

    pub fn finish(mut self) -> Vec<Probe> {
        for threshold in SMOOTHING_THRESHOLDS {
            self.smooth(threshold);
        }
        let probe = |sums: &FaceSums| {
            // A face that no ray has sampled takes the mean of the others.
            let mut all = WeightedSum::default();
            sums.iter().for_each(|&sum| all.add(sum, 1.0));
            sums.map(|sum| {
                let light = if sum.weight > 0.0 { sum } else { all }.mean();
                let finite = light.max(Vec4::ZERO).min(Vec4::splat(MAX_PROBE_VALUE));
                finite.to_array().map(f16::from_f32)
            })
        };
        self.sums.iter().map(probe).collect()
    }
}
