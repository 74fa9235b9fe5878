//! Lights an irradiance volume in two stages. The *draft* solves all bounces, as radiosity does,
//! with few rays. The *final gather* then samples the draft with as many rays as each surfel needs.

use std::f32::consts::PI;
use std::sync::Arc;

use glam::{Vec3, Vec4};
use rayon::prelude::*;

use super::blueprint::{Blueprint, Surfel};
use super::direct::{self, Targets};
use super::field::Field;
use super::gather::{Gathering, brought, gather};
use super::hot_spots::HotSpot;
use super::lattice::Lattice;
use super::probes::ProbeSums;
use crate::error::Result;
use crate::light::sampling::luminance;
use crate::light::scenery::{Scenery, Strike, Traits};
use crate::light::sources::Lights;
use crate::progress::Progress;

const DRAFT_RAYS: usize = 24;
/// Each Gauss-Seidel iteration takes light one bounce further, or more. A white room needs this
/// many.
const SWEEPS: usize = 10;
/// The relative error that the final gather aims for in one surfel. A probe has the rays of
/// several.
const WANTED_ERROR: f32 = 0.045;
const FEWEST_RAYS: f32 = 32.0;
const MOST_RAYS: f32 = 768.0;
/// Noise in light that is dimmer than this can't be seen, however high the exposure goes.
const DIMMEST: f32 = 0.002;
/// Noise can't be seen beside the sun or a lamp either. This share of their light counts as masking
/// it.
const GLARE: f32 = 0.25;
/// The least relative error of one ray. Even in the dark, rays differ in how far they go.
const LEAST_NOISE: f32 = 0.2;
/// Surfels are gathered on all threads, this many at a time, and summed in their order.
const BATCH: usize = 2048;

/// The inputs that every stage of a bake needs.
#[derive(Clone, Copy)]
pub struct Studio<'a> {
    pub scenery: &'a Scenery,
    pub lights: &'a Lights,
    pub progress: &'a Progress,
}

/// A cascade's radiosity solution, and the rough irradiance volume that it gives.
pub struct Draft {
    blueprint: Blueprint,
    /// The draft of the next cascade, for rays that leave this one.
    coarser: Option<Arc<Draft>>,
    /// Each surfel's irradiance over π, from the sun and the real-time share of the lamps.
    drawn: Vec<Vec3>,
    hot_spots: Vec<HotSpot>,
    /// The radiance that each surfel reflects, of all the light on it.
    radiances: Vec<Vec3>,
    /// The relative error that each surfel would have with one ray. `None` inside a solid.
    noises: Vec<Option<f32>>,
    pub field: Arc<Field>,
}

impl Draft {
    pub fn new(
        grid: Lattice,
        coarser: Option<Arc<Self>>,
        lights_movers: bool,
        context: Studio,
    ) -> Result<Self> {
        let layout = Blueprint::new(grid, context.scenery, lights_movers, context.progress)?;
        log::debug!("{} surfels in {grid:?}", layout.surfels.len());
        let lights = context.lights;
        let spots_of = |lamp| HotSpot::all_of(lamp, lights.lamp_strength, context.scenery);
        let mut draft = Self {
            drawn: drawn_light(&layout, context)?,
            hot_spots: lights.lamps.iter().flat_map(spots_of).collect(),
            radiances: Vec::new(),
            noises: Vec::new(),
            field: Arc::new(Field {
                pockets: layout.pockets.clone(),
                probes: Vec::new(),
            }),
            blueprint: layout,
            coarser,
        };
        draft.bounce(context)?;
        draft.sketch(context)?;
        Ok(draft)
    }

    fn lattice(&self) -> &Lattice {
        &self.blueprint.pockets.lattice
    }

    /// The radiance that a surface reflects, from the finest cascade that it is in.
    fn reflected_at(&self, hit: &Strike, lights: &Lights) -> Vec3 {
        if let Some(surfel) = self.blueprint.surfel_at(hit) {
            return self.radiances[surfel as usize];
        }
        if self.lattice().bounds().contains(hit.point) {
            return Vec3::ZERO;
        }
        match &self.coarser {
            Some(coarser) => coarser.reflected_at(hit, lights),
            None => hit.facet.albedo * lights.in_the_open(hit.normal),
        }
    }

    /// Traces a ray from the surfel at `receiver`. Returns its [`ray_sample`], and the surfel that
    /// it hit, if any, whose radiance is still to be added.
    #[inline]
    fn follow(
        &self,
        receiver: Vec3,
        origin: Vec3,
        direction: Vec3,
        context: Studio,
    ) -> (Vec4, Option<u32>) {
        let Some(hit) = context.scenery.cast(origin, direction, f32::INFINITY) else {
            return (
                brought(context.lights.sky.light(direction), f32::INFINITY),
                None,
            );
        };
        let (light, surfel) = self.light_from(&hit, receiver, context);
        (brought(light, hit.distance), surfel)
    }

    #[inline]
    fn light_from(&self, hit: &Strike, receiver: Vec3, context: Studio) -> (Vec3, Option<u32>) {
        if !hit.is_drawn() {
            return (Vec3::ZERO, None);
        }
        let emission = match context.scenery.emitter_of(hit.facet) {
            Some(emitter) if !emitter.looms_over(receiver) => Vec3::ZERO,
            _ => hit.facet.glow,
        };
        if hit.facet.is(Traits::PRELIT) {
            return (emission, None);
        }
        match self.blueprint.surfel_at(hit) {
            None => (emission + self.reflected_at(hit, context.lights), None),
            surfel => (emission, surfel),
        }
    }

    /// Finds which surfels each surfel sees, and passes light among them until it converges.
    fn bounce(&mut self, context: Studio) -> Result<()> {
        let gather_surfel = |(seed, surfel): (usize, &Surfel)| {
            context.progress.go_on()?;
            let mut visible = arrayvec::ArrayVec::<u32, DRAFT_RAYS>::new();
            let (centre, _) = surfel.middle();
            let light_sampler =
                Targets::of(surfel, context.scenery, context.lights, &self.hot_spots);
            let rays = DRAFT_RAYS as u32;
            let emitted = gather(
                surfel,
                self.lattice(),
                rays,
                seed as u32,
                light_sampler,
                |origin, direction| {
                    let (light, surfel) = self.follow(centre, origin, direction, context);
                    visible.extend(surfel);
                    light
                },
            );
            Ok((emitted.mean, visible))
        };
        let surfels = &self.blueprint.surfels;
        let gathered: Vec<_> = surfels
            .par_iter()
            .enumerate()
            .map(gather_surfel)
            .collect::<Result<_>>()?;
        let mut radiances = vec![Vec3::ZERO; surfels.len()];
        for _ in 0..SWEEPS {
            context.progress.go_on()?;
            for (index, (emitted, visible)) in gathered.iter().enumerate() {
                let bounced: Vec3 = visible.iter().map(|&other| radiances[other as usize]).sum();
                let light = self.drawn[index] + emitted + bounced / DRAFT_RAYS as f32;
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
        context: Studio,
        salt: u32,
        rays_for: impl Fn(usize) -> u32 + Sync,
        mut accumulate: impl FnMut(usize, &Gathering),
    ) -> Result<()> {
        let surfels = &self.blueprint.surfels;
        let gather_surfel = |index: usize| {
            context.progress.go_on()?;
            let surfel = &surfels[index];
            if rays_for(index) == 0 {
                let rays = surfel.sensors.len() as u32;
                return Ok(gather(surfel, self.lattice(), rays, 0, None, |_, _| {
                    Vec4::W
                }));
            }
            let (centre, _) = surfel.middle();
            let light_sampler =
                Targets::of(surfel, context.scenery, context.lights, &self.hot_spots);
            let radiance = |origin, direction| {
                let (light, other) = self.follow(centre, origin, direction, context);
                light
                    + other.map_or(Vec4::ZERO, |other| {
                        self.radiances[other as usize].extend(0.0)
                    })
            };
            let seed = index as u32 ^ salt << 28;
            Ok(gather(
                surfel,
                self.lattice(),
                rays_for(index),
                seed,
                light_sampler,
                radiance,
            ))
        };
        for first in (0..surfels.len()).step_by(BATCH) {
            let batch = first..surfels.len().min(first + BATCH);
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
    fn sketch(&mut self, context: Studio) -> Result<()> {
        let Blueprint {
            pockets: bsp,
            surfels,
            ..
        } = &self.blueprint;
        let probes_of = |surfel: &Surfel| bsp.corners[surfel.pocket as usize];
        let mut sums = ProbeSums::new(&self.blueprint);
        // A few rays may all miss a window, so variance, light and weight are pooled in the probes.
        let mut pools = vec![[Vec3::ZERO; 6]; self.blueprint.probe_count];
        let accumulate = |index: usize, result: &Gathering| {
            let surfel = &surfels[index];
            sums.add(surfel, &result.corners, 1.0);
            let light = luminance(result.mean + GLARE * self.drawn[index]);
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
                .then(|| (variance.sqrt() / (light + DIMMEST)).max(LEAST_NOISE))
        };
        self.noises = surfels.iter().map(noise).collect();
        let volume = Field {
            pockets: bsp.clone(),
            probes: sums.finish(),
        };
        for (index, surfel) in surfels.iter().enumerate() {
            let (centre, normal) = surfel.middle();
            let in_cell = bsp.lattice.in_cells(centre) - surfel.cell.as_vec3();
            let light = volume.light_in(surfel.pocket as usize, in_cell, normal);
            self.radiances[index] = surfel.albedo * (self.drawn[index] + light);
        }
        self.field = Arc::new(volume);
        Ok(())
    }

    /// Runs the final gather with about `budget` rays at most, of which the centre of the grid gets
    /// the larger share.
    pub fn finish(&self, budget: f32, context: Studio) -> Result<Field> {
        let surfels = &self.blueprint.surfels;
        let grid = self.lattice();
        let wanted_rays = |(surfel, noise): (&Surfel, &Option<f32>)| {
            let noise = noise.unwrap_or(0.0);
            let off_centre = (surfel.middle().0 - grid.centre).length() / grid.cell;
            let nearness = (grid.reach.x as f32 / (2.0 * off_centre)).min(1.0);
            (noise / WANTED_ERROR).powi(2).min(MOST_RAYS) * nearness * surfel.area.min(1.0)
        };
        let mut rays = Vec::from_iter(surfels.iter().zip(&self.noises).map(wanted_rays));
        let budget_scale = (budget / rays.iter().sum::<f32>()).min(1.0);
        for rays in &mut rays {
            *rays = (*rays * budget_scale).max(FEWEST_RAYS);
        }
        log::debug!("finishing with {:.0} rays", rays.iter().sum::<f32>());
        let mut sums = ProbeSums::new(&self.blueprint);
        let accumulate = |index: usize, result: &Gathering| {
            let surfel = &surfels[index];
            let error =
                self.noises[index].unwrap_or(0.0) * (surfel.area.min(1.0) / rays[index]).sqrt();
            sums.add(surfel, &result.corners, error);
        };
        let rays_for = |index: usize| self.noises[index].map_or(0, |_| rays[index] as u32);
        self.gather_all(context, 2, rays_for, accumulate)?;
        Ok(Field {
            pockets: self.blueprint.pockets.clone(),
            probes: sums.finish(),
        })
    }
}

/// Each surfel's irradiance over π, from the sun and the real-time share of the lamps.
fn drawn_light(layout: &Blueprint, context: Studio) -> Result<Vec<Vec3>> {
    let Studio {
        scenery: scene,
        lights,
        progress,
    } = context;
    let cell_size = layout.pockets.lattice.cell;
    let irradiance_of = |(seed, surfel): (usize, &Surfel)| {
        progress.go_on()?;
        Ok(direct::drawn_on(
            surfel,
            seed as u32,
            cell_size,
            scene,
            lights,
        ))
    };
    let surfels = layout.surfels.par_iter().enumerate();
    let mut irradiances: Vec<Vec3> = surfels.map(irradiance_of).collect::<Result<_>>()?;
    direct::add_close_to_lamps(&mut irradiances, layout, scene, lights);
    Ok(irradiances.into_iter().map(|light| light / PI).collect())
}
