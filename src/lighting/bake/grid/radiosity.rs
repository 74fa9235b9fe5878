//! Lights an irradiance volume in two stages. The *draft* solves all bounces, as radiosity does,
//! with few rays. The *final gather* then samples the draft with as many rays as each surfel needs.

use std::f32::consts::PI;
use std::sync::Arc;

use arrayvec::ArrayVec;
use glam::{Vec3, Vec4};
use rayon::prelude::*;

use super::direct_light;
use super::direct_light::LightSampler;
use super::gather::{Moments, even_light, gather, ray_sample};
use super::hot_spots::HotSpot;
use super::irradiance_volume::IrradianceVolume;
use super::layout::{Surfel, VolumeLayout};
use super::probe_grid::ProbeGrid;
use super::probe_sums::probes_from;
use crate::error::Result;
use crate::lighting::bake::scene::{BakeScene, RayHit, TriangleFlags};
use crate::lighting::bake::stage::Stage;
use crate::lighting::sampling::luminance;
use crate::lighting::sources::Lights;
use crate::progress::Progress;

/// The draft's rays for a surfel that fills the side of its cell, and for the smallest.
const MAX_DRAFT_RAYS: usize = 24;
const MIN_DRAFT_RAYS: f32 = 6.0;
/// Half of the surfaces of a two-sided level are the insides of its walls. They get this share.
const INSIDE_RAY_SHARE: f32 = 0.3;
/// Each Gauss-Seidel iteration takes light one bounce further, or more. A white room needs this
/// many.
const BOUNCE_ITERATIONS: usize = 10;
/// An iteration updates the surfels in this many parts, each on all threads.
const BOUNCE_PARTS: usize = 8;
/// The relative error that the final gather aims for in one surfel. A probe has the rays of
/// several.
const TARGET_ERROR: f32 = 0.045;
const MIN_RAYS: f32 = 16.0;
const MAX_RAYS: f32 = 768.0;
/// Noise in light that is dimmer than this can't be seen, however high the exposure goes.
const MIN_VISIBLE_LIGHT: f32 = 0.002;
/// Noise can't be seen beside the sun or a lamp either. This share of their light counts as masking
/// it.
const NOISE_MASKING: f32 = 0.25;
/// The least relative error of one ray. Even in the dark, rays differ in how far they go.
const MIN_RAY_ERROR: f32 = 0.2;
/// The draft's rays from one surfel.
struct DraftRays {
    /// The mean of the rays' samples and of the sampled lights, without what surfels reflect.
    emitted: Vec4,
    /// The variance that light sampling adds to one ray.
    sampled_variance: f32,
    /// For each ray, the luminance that it has found, and the surfel that it hit, or `u32::MAX`.
    rays: ArrayVec<(f32, u32), MAX_DRAFT_RAYS>,
}

impl DraftRays {
    /// The mean of the rays' samples, where the surfels have these radiances.
    #[inline]
    fn light(&self, radiances: &[Vec3]) -> Vec4 {
        let bounced: Vec3 = self
            .rays
            .iter()
            .filter_map(|ray| radiances.get(ray.1 as usize))
            .sum();
        self.emitted + (bounced / self.rays.len() as f32).extend(0.0)
    }

    /// The variance of the luminance that one ray gives.
    fn variance(&self, radiances: &[Vec3]) -> f32 {
        let mut moments = Moments::default();
        for &(emitted, surfel) in &self.rays {
            moments.add(emitted + radiances.get(surfel as usize).unwrap_or(&Vec3::ZERO));
        }
        moments.variance() + self.sampled_variance
    }
}

/// A number of rays for a surfel, in proportion to its size, and with one for each sample point.
fn rays_for_size(surfel: &Surfel, whole: f32, least: f32) -> f32 {
    let share = if surfel.is_inside() {
        INSIDE_RAY_SHARE
    } else {
        1.0
    };
    (whole * share * surfel.area.min(1.0))
        .max(least * share)
        .max(surfel.sample_points.len() as f32)
}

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
            hot_spots: lights.lamps.par_iter().flat_map_iter(spots_of).collect(),
            radiances: Vec::new(),
            ray_errors: Vec::new(),
            volume: Arc::new(IrradianceVolume {
                bsp: layout.bsp.clone(),
                probes: Vec::new(),
            }),
            layout,
            coarser,
        };
        let rays = draft.cast_draft_rays(context)?;
        draft.solve_bounces(&rays, context)?;
        draft.estimate_noise(&rays);
        draft.build_draft_volume(&rays, context)?;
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
            let sky = context.lights.sky.lighting_radiance(direction);
            let tint = context.scene.tint_towards(origin, direction);
            return (ray_sample(sky * tint, f32::INFINITY), None);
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

    /// Finds which surfels each surfel sees, and the light that comes from anything else.
    fn cast_draft_rays(&self, context: BakeContext) -> Result<Vec<DraftRays>> {
        let cast = |seed: usize, surfel: &Surfel| {
            let count = rays_for_size(surfel, MAX_DRAFT_RAYS as f32, MIN_DRAFT_RAYS) as u32;
            let (centre, _) = surfel.mean_point();
            let light_sampler =
                LightSampler::new(surfel, context.scene, context.lights, &self.hot_spots);
            let (mut rays, mut sum) = (ArrayVec::new(), Vec4::ZERO);
            let trace = |origin, direction| {
                let (light, surfel) = self.trace(centre, origin, direction, context);
                rays.push((luminance(light.truncate()), surfel.unwrap_or(u32::MAX)));
                sum += light;
                light
            };
            let result = gather(
                surfel,
                self.grid(),
                count,
                seed as u32,
                light_sampler,
                trace,
            );
            DraftRays {
                emitted: sum / count as f32 + result.sampled.extend(0.0),
                sampled_variance: result.sampled_variance,
                rays,
            }
        };
        map_surfels("draft rays", &self.layout, context, cast)
    }

    /// Passes light among the surfels until it converges.
    fn solve_bounces(&mut self, rays: &[DraftRays], context: BakeContext) -> Result<()> {
        let surfels = &self.layout.surfels;
        self.radiances = vec![Vec3::ZERO; surfels.len()];
        let stage = Stage::new("bounces");
        let mut updated = Vec::new();
        let part_size = surfels.len().div_ceil(BOUNCE_PARTS).max(1);
        for first in (0..BOUNCE_ITERATIONS).flat_map(|_| (0..surfels.len()).step_by(part_size)) {
            context.progress.checkpoint()?;
            let part = first..surfels.len().min(first + part_size);
            let radiance = |index: usize| {
                let light = rays[index].light(&self.radiances).truncate();
                surfels[index].albedo * (self.realtime_light[index] + light)
            };
            stage.task(|| {
                part.clone()
                    .into_par_iter()
                    .with_min_len(256)
                    .map(radiance)
                    .collect_into_vec(&mut updated)
            });
            self.radiances[part].copy_from_slice(&updated);
        }
        Ok(())
    }

    fn estimate_noise(&mut self, rays: &[DraftRays]) {
        let VolumeLayout {
            bsp,
            surfels,
            probe_count,
            ..
        } = &self.layout;
        let probes_of = |surfel: &Surfel| bsp.region_probes[surfel.region as usize];
        let moments_of = |(index, rays): (usize, &DraftRays)| {
            let light =
                rays.light(&self.radiances).truncate() + NOISE_MASKING * self.realtime_light[index];
            Vec3::new(rays.variance(&self.radiances), luminance(light), 1.0) * surfels[index].weight
        };
        let moments: Vec<_> = rays.par_iter().enumerate().map(moments_of).collect();
        // A few rays may all miss a window, so variance, light and weight are pooled in the probes.
        let mut pools = vec![[Vec3::ZERO; 6]; *probe_count];
        Stage::serial("noise", || {
            for (surfel, moments) in surfels.iter().zip(moments) {
                for probe in probes_of(surfel) {
                    pools[probe as usize][usize::from(surfel.face)] += moments;
                }
            }
        });
        let noise = |surfel: &Surfel| {
            let pool = |probe: u32| pools[probe as usize][usize::from(surfel.face)];
            let pooled: Vec3 = probes_of(surfel).into_iter().map(pool).sum();
            let [variance, light] = [pooled.x, pooled.y].map(|sum| sum / pooled.z);
            (light > 0.0 || !surfel.is_inside())
                .then(|| (variance.sqrt() / (light + MIN_VISIBLE_LIGHT)).max(MIN_RAY_ERROR))
        };
        self.ray_errors = surfels.par_iter().map(noise).collect();
    }

    /// Makes the draft's own probes, and denoises the surfels' radiances with them.
    fn build_draft_volume(&mut self, rays: &[DraftRays], context: BakeContext) -> Result<()> {
        let (layout, grid) = (&self.layout, self.grid());
        let sums = |index: usize, surfel: &Surfel| {
            (
                even_light(surfel, grid, rays[index].light(&self.radiances)),
                1.0,
            )
        };
        let volume = IrradianceVolume {
            bsp: layout.bsp.clone(),
            probes: probes_from("draft probes", layout, context.progress, sums)?,
        };
        self.radiances = map_surfels("denoising", layout, context, |index, surfel| {
            let (centre, normal) = surfel.mean_point();
            let in_cell = grid.to_grid(centre) - surfel.cell.as_vec3();
            let light = volume.irradiance_in_region(surfel.region as usize, in_cell, normal);
            surfel.albedo * (self.realtime_light[index] + light)
        })?;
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
        for (rays, surfel) in rays.iter_mut().zip(surfels) {
            *rays = (*rays * budget_scale).max(rays_for_size(surfel, MIN_RAYS, 0.0));
        }
        log::debug!("finishing with {:.0} rays", rays.iter().sum::<f32>());
        let gather_surfel = |index: usize, surfel: &Surfel| {
            let Some(ray_error) = self.ray_errors[index] else {
                return (even_light(surfel, grid, Vec4::W), 0.0);
            };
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
            // Other rays than the draft's, whose errors would add up with these.
            let seed = index as u32 ^ 1 << 29;
            let result = gather(
                surfel,
                grid,
                rays[index] as u32,
                seed,
                light_sampler,
                radiance,
            );
            (
                result.corners,
                ray_error * (surfel.area.min(1.0) / rays[index]).sqrt(),
            )
        };
        Ok(IrradianceVolume {
            bsp: self.layout.bsp.clone(),
            probes: probes_from(
                "final gather",
                &self.layout,
                context.progress,
                gather_surfel,
            )?,
        })
    }
}

/// Maps each surfel, with its index, on all threads. This is timed as the stage `name`.
fn map_surfels<T: Send>(
    name: &'static str,
    layout: &VolumeLayout,
    context: BakeContext,
    map: impl Fn(usize, &Surfel) -> T + Sync,
) -> Result<Vec<T>> {
    let stage = Stage::new(name);
    let task = |(index, surfel)| {
        context
            .progress
            .checkpoint()
            .map(|()| stage.task(|| map(index, surfel)))
    };
    layout.surfels.par_iter().enumerate().map(task).collect()
}

/// Each surfel's irradiance over π, from the sun and the real-time share of the lamps.
fn realtime_irradiances(layout: &VolumeLayout, context: BakeContext) -> Result<Vec<Vec3>> {
    let BakeContext { scene, lights, .. } = context;
    let cell_size = layout.bsp.grid.cell_size;
    let mut irradiances = map_surfels("direct light", layout, context, |seed, surfel| {
        direct_light::realtime_irradiance(surfel, seed as u32, cell_size, scene, lights)
    })?;
    Stage::serial("near lamps", || {
        direct_light::add_lamp_near_field(&mut irradiances, layout, scene, lights)
    });
    Ok(irradiances.into_iter().map(|light| light / PI).collect())
}
