//! Lights an irradiance volume in two stages. The *draft* solves all bounces, as radiosity does,
//! with few rays. The *final gather* then samples the draft with as many rays as each surfel needs.

use std::f32::consts::PI;
use std::sync::Arc;

use glam::{Vec3, Vec4};
use rayon::prelude::*;

use super::direct_light;
use super::direct_light::LightSampler;
use super::gather::{GatherResult, gather, ray_sample};
use super::hot_spots::HotSpot;
use super::irradiance_volume::IrradianceVolume;
use super::layout::{Surfel, VolumeLayout};
use super::probe_grid::ProbeGrid;
use super::probe_sums::ProbeSums;
use crate::error::Result;
use crate::lighting::bake::scene::{BakeScene, RayHit, TriangleFlags};
use crate::lighting::sampling::luminance;
use crate::lighting::sources::Lights;
use crate::progress::Progress;

const DRAFT_RAYS: usize = 24;
/// Each Gauss-Seidel iteration takes light one bounce further, or more. A white room needs this
/// many.
const BOUNCE_ITERATIONS: usize = 10;
/// The relative error that the final gather aims for in one surfel. A probe has the rays of
/// several.
const TARGET_ERROR: f32 = 0.045;
const MIN_RAYS: f32 = 32.0;
const MAX_RAYS: f32 = 768.0;
/// Noise in light that is dimmer than this can't be seen, however high the exposure goes.
const MIN_VISIBLE_LIGHT: f32 = 0.002;
/// Noise can't be seen beside the sun or a lamp either. This share of their light counts as masking
/// it.
const NOISE_MASKING: f32 = 0.25;
/// The least relative error of one ray. Even in the dark, rays differ in how far they go.
const MIN_RAY_ERROR: f32 = 0.2;
/// Surfels are gathered on all threads, this many at a time, and summed in their order.
const BATCH_SURFELS: usize = 2048;

/// The inputs that every stage of a bake needs.
#[derive(Clone, Copy)]
pub struct BakeContext<'a> {
    pub scene: &'a BakeScene,
    pub lights: &'a Lights,
    pub progress: &'a Progress,
}

/// A cascade's radiosity solution, and the rough irradiance volume that it gives.
pub struct Draft {
    layout: VolumeLayout,
    /// The draft of the next cascade, for rays that leave this one.
    coarser: Option<Arc<Draft>>,
    /// Each surfel's irradiance over π, from the sun and the real-time share of the lamps.
    realtime_light: Vec<Vec3>,
    hot_spots: Vec<HotSpot>,
    /// The radiance that each surfel reflects, of all the light on it.
    radiances: Vec<Vec3>,
    /// The relative error that each surfel would have with one ray. `None` inside a solid.
    ray_errors: Vec<Option<f32>>,
    pub volume: Arc<IrradianceVolume>,
}

impl Draft {
    pub fn new(
        grid: ProbeGrid,
        coarser: Option<Arc<Self>>,
        lights_movers: bool,
        context: BakeContext,
    ) -> Result<Self> {
        let layout = VolumeLayout::new(grid, context.scene, lights_movers, context.progress)?;
        log::debug!("{} surfels in {grid:?}", layout.surfels.len());
        let lights = context.lights;
        let spots_of = |lamp| HotSpot::for_lamp(lamp, lights.lamp_strength, context.scene);
        let mut draft = Self {
            realtime_light: realtime_irradiances(&layout, context)?,
            hot_spots: lights.lamps.iter().flat_map(spots_of).collect(),
            radiances: Vec::new(),
            ray_errors: Vec::new(),
            volume: Arc::new(IrradianceVolume {
                bsp: layout.bsp.clone(),
                probes: Vec::new(),
            }),
            layout,
            coarser,
        };
        draft.solve_bounces(context)?;
        draft.build_draft_volume(context)?;
        Ok(draft)
    }

    fn grid(&self) -> &ProbeGrid {
        &self.layout.bsp.grid
    }

    /// The radiance that a surface reflects, from the finest cascade that it is in.
    fn reflected_radiance(&self, hit: &RayHit, lights: &Lights) -> Vec3 {
        if let Some(surfel) = self.layout.surfel_at(hit) {
            return self.radiances[surfel as usize];
        }
        if self.grid().bounds().contains(hit.point) {
            return Vec3::ZERO;
        }
        match &self.coarser {
            Some(coarser) => coarser.reflected_radiance(hit, lights),
            None => hit.triangle.albedo * lights.outdoor_irradiance(hit.normal),
        }
    }

    /// Traces a ray from the surfel at `receiver`. Returns its [`ray_sample`], and the surfel that
    /// it hit, if any, whose radiance is still to be added.
    #[inline]
    fn trace(
        &self,
        receiver: Vec3,
        origin: Vec3,
        direction: Vec3,
        context: BakeContext,
    ) -> (Vec4, Option<u32>) {
        let Some(hit) = context.scene.cast_ray(origin, direction, f32::INFINITY) else {
            return (
                ray_sample(
                    context.lights.sky.lighting_radiance(direction),
                    f32::INFINITY,
                ),
                None,
            );
        };
        let (light, surfel) = self.shade_hit(&hit, receiver, context);
        (ray_sample(light, hit.distance), surfel)
    }

    #[inline]
    fn shade_hit(&self, hit: &RayHit, receiver: Vec3, context: BakeContext) -> (Vec3, Option<u32>) {
        if !hit.is_drawn() {
            return (Vec3::ZERO, None);
        }
        let emission = match context.scene.emitter_of(hit.triangle) {
            Some(emitter) if !emitter.is_large_from(receiver) => Vec3::ZERO,
            _ => hit.triangle.emission,
        };
        if hit.triangle.has(TriangleFlags::PRELIT) {
            return (emission, None);
        }
        match self.layout.surfel_at(hit) {
            None => (
                emission + self.reflected_radiance(hit, context.lights),
                None,
            ),
            surfel => (emission, surfel),
        }
    }

    /// Finds which surfels each surfel sees, and passes light among them until it converges.
    fn solve_bounces(&mut self, context: BakeContext) -> Result<()> {
        let gather_surfel = |(seed, surfel): (usize, &Surfel)| {
            context.progress.checkpoint()?;
            let mut visible = arrayvec::ArrayVec::<u32, DRAFT_RAYS>::new();
            let (centre, _) = surfel.mean_point();
            let light_sampler =
                LightSampler::new(surfel, context.scene, context.lights, &self.hot_spots);
            let rays = DRAFT_RAYS as u32;
            let emitted = gather(
                surfel,
                self.grid(),
                rays,
                seed as u32,
                light_sampler,
                |origin, direction| {
                    let (light, surfel) = self.trace(centre, origin, direction, context);
                    visible.extend(surfel);
                    light
                },
            );
            Ok((emitted.mean, visible))
        };
        let surfels = &self.layout.surfels;
        let gathered: Vec<_> = surfels
            .par_iter()
            .enumerate()
            .map(gather_surfel)
            .collect::<Result<_>>()?;
        let mut radiances = vec![Vec3::ZERO; surfels.len()];
        for _ in 0..BOUNCE_ITERATIONS {
            context.progress.checkpoint()?;
            for (index, (emitted, visible)) in gathered.iter().enumerate() {
                let bounced: Vec3 = visible.iter().map(|&other| radiances[other as usize]).sum();
                let light = self.realtime_light[index] + emitted + bounced / DRAFT_RAYS as f32;
                radiances[index] = surfels[index].albedo * light;
            }
        }
        self.radiances = radiances;
        Ok(())
    }

    /// Gathers at each surfel with `rays_for` rays, and gives the results to `accumulate` in the
    /// surfels' order. A surfel that gets no rays is black.
    fn gather_all(
        &self,
        context: BakeContext,
        salt: u32,
        rays_for: impl Fn(usize) -> u32 + Sync,
        mut accumulate: impl FnMut(usize, &GatherResult),
    ) -> Result<()> {
        let surfels = &self.layout.surfels;
        let gather_surfel = |index: usize| {
            context.progress.checkpoint()?;
            let surfel = &surfels[index];
            if rays_for(index) == 0 {
                let rays = surfel.sample_points.len() as u32;
                return Ok(gather(surfel, self.grid(), rays, 0, None, |_, _| Vec4::W));
            }
            let (centre, _) = surfel.mean_point();
            let light_sampler =
                LightSampler::new(surfel, context.scene, context.lights, &self.hot_spots);
            let radiance = |origin, direction| {
                let (light, other) = self.trace(centre, origin, direction, context);
                light
                    + other.map_or(Vec4::ZERO, |other| {
                        self.radiances[other as usize].extend(0.0)
                    })
            };
            let seed = index as u32 ^ salt << 28;
            Ok(gather(
                surfel,
                self.grid(),
                rays_for(index),
                seed,
                light_sampler,
                radiance,
            ))
        };
        for first in (0..surfels.len()).step_by(BATCH_SURFELS) {
            let batch = first..surfels.len().min(first + BATCH_SURFELS);
            let gathered: Vec<_> = batch
                .into_par_iter()
                .map(gather_surfel)
                .collect::<Result<_>>()?;
            for (index, result) in (first..).zip(&gathered) {
                accumulate(index, result);
            }
        }
        Ok(())
    }

    /// Makes the draft's own probes, estimates the noise, and denoises the surfels' radiances.
    fn build_draft_volume(&mut self, context: BakeContext) -> Result<()> {
        let VolumeLayout { bsp, surfels, .. } = &self.layout;
        let probes_of = |surfel: &Surfel| bsp.region_probes[surfel.region as usize];
        let mut sums = ProbeSums::new(&self.layout);
        // A few rays may all miss a window, so variance, light and weight are pooled in the probes.
        let mut pools = vec![[Vec3::ZERO; 6]; self.layout.probe_count];
        let accumulate = |index: usize, result: &GatherResult| {
            let surfel = &surfels[index];
            sums.add(surfel, &result.corners, 1.0);
            let light = luminance(result.mean + NOISE_MASKING * self.realtime_light[index]);
            for probe in probes_of(surfel) {
                pools[probe as usize][usize::from(surfel.face)] +=
                    Vec3::new(result.variance, light, 1.0) * surfel.weight;
            }
        };
        // Half of the surfaces of a two-sided level are the insides of its walls.
        let rays_for = |index: usize| {
            let is_buried = surfels[index].is_inside() && self.radiances[index] == Vec3::ZERO;
            if is_buried { 0 } else { DRAFT_RAYS as u32 }
        };
        self.gather_all(context, 1, rays_for, accumulate)?;
        let noise = |surfel: &Surfel| {
            let pool = |probe: u32| pools[probe as usize][usize::from(surfel.face)];
            let pooled: Vec3 = probes_of(surfel).into_iter().map(pool).sum();
            let [variance, light] = [pooled.x, pooled.y].map(|sum| sum / pooled.z);
            (light > 0.0 || !surfel.is_inside())
                .then(|| (variance.sqrt() / (light + MIN_VISIBLE_LIGHT)).max(MIN_RAY_ERROR))
        };
        self.ray_errors = surfels.iter().map(noise).collect();
        let volume = IrradianceVolume {
            bsp: bsp.clone(),
            probes: sums.finish(),
        };
        for (index, surfel) in surfels.iter().enumerate() {
            let (centre, normal) = surfel.mean_point();
            let in_cell = bsp.grid.to_grid(centre) - surfel.cell.as_vec3();
            let light = volume.irradiance_in_region(surfel.region as usize, in_cell, normal);
            self.radiances[index] = surfel.albedo * (self.realtime_light[index] + light);
        }
        self.volume = Arc::new(volume);
        Ok(())
    }

    /// Runs the final gather with about `budget` rays at most, of which the centre of the grid gets
    /// the larger share.
    pub fn final_gather(&self, budget: f32, context: BakeContext) -> Result<IrradianceVolume> {
        let surfels = &self.layout.surfels;
        let grid = self.grid();
        let wanted_rays = |(surfel, noise): (&Surfel, &Option<f32>)| {
            let noise = noise.unwrap_or(0.0);
            let off_centre = (surfel.mean_point().0 - grid.centre).length() / grid.cell_size;
            let nearness = (grid.half_extent.x as f32 / (2.0 * off_centre)).min(1.0);
            (noise / TARGET_ERROR).powi(2).min(MAX_RAYS) * nearness * surfel.area.min(1.0)
        };
        let mut rays = Vec::from_iter(surfels.iter().zip(&self.ray_errors).map(wanted_rays));
        let budget_scale = (budget / rays.iter().sum::<f32>()).min(1.0);
        for rays in &mut rays {
            *rays = (*rays * budget_scale).max(MIN_RAYS);
        }
        log::debug!("finishing with {:.0} rays", rays.iter().sum::<f32>());
        let mut sums = ProbeSums::new(&self.layout);
        let accumulate = |index: usize, result: &GatherResult| {
            let surfel = &surfels[index];
            let error =
                self.ray_errors[index].unwrap_or(0.0) * (surfel.area.min(1.0) / rays[index]).sqrt();
            sums.add(surfel, &result.corners, error);
        };
        let rays_for = |index: usize| self.ray_errors[index].map_or(0, |_| rays[index] as u32);
        self.gather_all(context, 2, rays_for, accumulate)?;
        Ok(IrradianceVolume {
            bsp: self.layout.bsp.clone(),
            probes: sums.finish(),
        })
    }
}

/// Each surfel's irradiance over π, from the sun and the real-time share of the lamps.
fn realtime_irradiances(layout: &VolumeLayout, context: BakeContext) -> Result<Vec<Vec3>> {
    let BakeContext {
        scene,
        lights,
        progress,
    } = context;
    let cell_size = layout.bsp.grid.cell_size;
    let irradiance_of = |(seed, surfel): (usize, &Surfel)| {
        progress.checkpoint()?;
        Ok(direct_light::realtime_irradiance(
            surfel,
            seed as u32,
            cell_size,
            scene,
            lights,
        ))
    };
    let surfels = layout.surfels.par_iter().enumerate();
    let mut irradiances: Vec<Vec3> = surfels.map(irradiance_of).collect::<Result<_>>()?;
    direct_light::add_lamp_near_field(&mut irradiances, layout, scene, lights);
    Ok(irradiances.into_iter().map(|light| light / PI).collect())
}
