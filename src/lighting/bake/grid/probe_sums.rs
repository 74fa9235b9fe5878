//! Accumulates the surfels' ray sums into probes, and denoises each probe only as far as it is
//! noisy.

use glam::Vec4;
use half::f16;
use rayon::prelude::*;

use super::gather::{FaceSums, WeightedSum, add_face_sums};
use super::irradiance_volume::Probe;
use super::layout::{Surfel, VolumeLayout};
use crate::error::Result;
use crate::lighting::bake::stage::Stage;
use crate::progress::Progress;

/// The relative error from which each smoothing pass begins to apply. A probe whose error is twice
/// the first of these is smoothed with its neighbours once, and so on.
const SMOOTHING_THRESHOLDS: [f32; 4] = [0.015, 0.04, 0.08, 0.14];
const MAX_PROBE_VALUE: f32 = 60_000.0;
/// Regions are gathered on all threads, this many at a time, and summed in their order. So the
/// result is the same on any number of threads.
const BATCH_REGIONS: usize = 2048;
/// The probes or regions that one task smooths.
const SMOOTHING_CHUNK: usize = 1024;

/// The sum of the light that was gathered for one probe.
#[derive(Clone, Copy, Default)]
struct ProbeSum {
    faces: FaceSums,
    /// The weighted sum of relative errors, and the sum of the weights.
    errors: f32,
    weights: f32,
}

impl ProbeSum {
    fn add(&mut self, other: &Self) {
        add_face_sums(&mut self.faces, &other.faces, 1.0);
        self.errors += other.errors;
        self.weights += other.weights;
    }

    fn probe(&self) -> Probe {
        // A face that no ray has sampled takes the mean of the others.
        let mut all = WeightedSum::default();
        self.faces.iter().for_each(|&sum| all.add(sum, 1.0));
        self.faces.map(|sum| {
            let light = if sum.weight > 0.0 { sum } else { all }.mean();
            let finite = light.max(Vec4::ZERO).min(Vec4::splat(MAX_PROBE_VALUE));
            finite.to_array().map(f16::from_f32)
        })
    }
}

/// Blurs among the probes of each region, and so never through a wall.
fn smooth(sums: &mut [ProbeSum], region_probes: &[[u32; 8]]) {
    let stage = Stage::new("smoothing");
    // The corners of regions that each probe is at, as linked lists.
    let mut heads = vec![u32::MAX; sums.len()];
    let link =
        |(corner, &probe): (u32, &u32)| std::mem::replace(&mut heads[probe as usize], corner);
    let next: Vec<u32> = stage.task(|| (0..).zip(region_probes.as_flattened()).map(link).collect());
    let mut regions = vec![FaceSums::default(); region_probes.len()];
    for threshold in SMOOTHING_THRESHOLDS {
        let chunks = regions
            .par_chunks_mut(SMOOTHING_CHUNK)
            .zip(region_probes.par_chunks(SMOOTHING_CHUNK));
        chunks.for_each(|(regions, probes)| {
            stage.task(|| {
                for (region, probes) in regions.iter_mut().zip(probes) {
                    *region = FaceSums::default();
                    probes
                        .iter()
                        .for_each(|&it| add_face_sums(region, &sums[it as usize].faces, 1.0));
                }
            })
        });
        let smooth_probe = |(sum, &head): (&mut ProbeSum, &u32)| {
            let share = (sum.errors / sum.weights / threshold - 1.0).min(1.0);
            if share > 0.0 {
                let mut blurred = FaceSums::default();
                let mut corner = head;
                while let Some(&following) = next.get(corner as usize) {
                    add_face_sums(&mut blurred, &regions[corner as usize / 8], 1.0);
                    corner = following;
                }
                for (face, blurred) in sum.faces.iter_mut().zip(blurred) {
                    face.sum = face.mean().lerp(blurred.mean(), share) * face.weight;
                }
            }
        };
        let chunks = sums
            .par_chunks_mut(SMOOTHING_CHUNK)
            .zip(heads.par_chunks(SMOOTHING_CHUNK));
        chunks.for_each(|(sums, heads)| {
            stage.task(|| sums.iter_mut().zip(heads).for_each(smooth_probe))
        });
    }
}

/// Makes a volume's probes. `gather` gives the sums for the corners of the surfel with an index, and
/// their relative error. It is timed as the stage `name`.
pub fn probes_from(
    name: &'static str,
    layout: &VolumeLayout,
    progress: &Progress,
    gather: impl Fn(usize, &Surfel) -> ([FaceSums; 8], f32) + Sync,
) -> Result<Vec<Probe>> {
    let region_probes = &layout.bsp.region_probes;
    let (gathering, summing) = (Stage::new(name), Stage::new("sums"));
    let gather_region = |region: usize| {
        gathering.task(|| {
            let mut corners = [ProbeSum::default(); 8];
            for index in layout.surfels_in(region) {
                let surfel = &layout.surfels[index];
                let (sums, error) = gather(index, surfel);
                for (corner, faces) in corners.iter_mut().zip(sums) {
                    corner.add(&ProbeSum {
                        faces,
                        errors: error * surfel.weight,
                        weights: surfel.weight,
                    });
                }
            }
            corners
        })
    };
    let mut sums = vec![ProbeSum::default(); layout.probe_count];
    let mut gathered = Vec::new();
    for (batch, probes) in region_probes.chunks(BATCH_REGIONS).enumerate() {
        progress.checkpoint()?;
        let regions = batch * BATCH_REGIONS..batch * BATCH_REGIONS + probes.len();
        regions
            .into_par_iter()
            .map(gather_region)
            .collect_into_vec(&mut gathered);
        summing.task(|| {
            let corners = probes.as_flattened().iter().zip(gathered.as_flattened());
            corners.for_each(|(&probe, sum)| sums[probe as usize].add(sum));
        });
    }
    smooth(&mut sums, region_probes);
    Ok(sums.par_iter().map(ProbeSum::probe).collect())
}
