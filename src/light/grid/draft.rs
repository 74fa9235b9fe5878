//! Lights a grid, in two stages. The *draft* follows every bounce, with few rays. The finish then
//! looks at the draft with as many rays as each place needs.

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
/// Each takes light one bounce further, or more. A white room needs this many.
const SWEEPS: usize = 10;
/// The relative error that the finish aims for in one surfel. A probe has the rays of several.
const WANTED_ERROR: f32 = 0.045;
const FEWEST_RAYS: f32 = 32.0;
const MOST_RAYS: f32 = 768.0;
/// Noise in light that is dimmer than this can't be seen, however far the eye opens.
const DIMMEST: f32 = 0.002;
/// Nor can it beside the sun or a lamp, of whose light this much is counted.
const GLARE: f32 = 0.25;
/// Even in the dark, rays differ in how far they go.
const LEAST_NOISE: f32 = 0.2;
/// Surfels are gathered on all threads, so many at a time, and summed in their order.
const BATCH: usize = 2048;

/// All that a grid is lit with.
#[derive(Clone, Copy)]
pub struct Studio<'a> {
    pub scenery: &'a Scenery,
    pub lights: &'a Lights,
    pub progress: &'a Progress,
}

pub struct Draft {
    blueprint: Blueprint,
    /// For rays that leave this grid.
    coarser: Option<Arc<Draft>>,
    /// Of each surfel, from the sun and the lamps that frames draw, over π.
    drawn: Vec<Vec3>,
    hot_spots: Vec<HotSpot>,
    /// What each sends back of all the light on it.
    radiances: Vec<Vec3>,
    /// The relative error that each would have with one ray. `None` inside a solid.
    noises: Vec<Option<f32>>,
    pub field: Arc<Field>,
}

impl Draft {
    pub fn new(
        lattice: Lattice,
        coarser: Option<Arc<Self>>,
        lights_the_air: bool,
        studio: Studio,
    ) -> Result<Self> {
        let blueprint = Blueprint::new(lattice, studio.scenery, lights_the_air, studio.progress)?;
        log::debug!("{} surfels in {lattice:?}", blueprint.surfels.len());
        let lights = studio.lights;
        let spots_of = |lamp| HotSpot::all_of(lamp, lights.lamp_strength, studio.scenery);
        let mut draft = Self {
            drawn: drawn_light(&blueprint, studio)?,
            hot_spots: lights.lamps.iter().flat_map(spots_of).collect(),
            radiances: Vec::new(),
            noises: Vec::new(),
            field: Arc::new(Field {
                pockets: blueprint.pockets.clone(),
                probes: Vec::new(),
            }),
            blueprint,
            coarser,
        };
        draft.bounce(studio)?;
        draft.sketch(studio)?;
        Ok(draft)
    }

    fn lattice(&self) -> &Lattice {
        &self.blueprint.pockets.lattice
    }

    /// The light that a surface sends back, from the finest grid that it is in.
    fn reflected_at(&self, strike: &Strike, lights: &Lights) -> Vec3 {
        if let Some(surfel) = self.blueprint.surfel_at(strike) {
            return self.radiances[surfel as usize];
        }
        if self.lattice().bounds().contains(strike.point) {
            return Vec3::ZERO;
        }
        match &self.coarser {
            Some(coarser) => coarser.reflected_at(strike, lights),
            None => strike.facet.albedo * lights.in_the_open(strike.normal),
        }
    }

    /// What a ray from a surfel brings, and perhaps another surfel, whose light comes on top of
    /// that.
    #[inline]
    fn follow(&self, owner: Vec3, from: Vec3, way: Vec3, studio: Studio) -> (Vec4, Option<u32>) {
        let Some(strike) = studio.scenery.cast(from, way, f32::INFINITY) else {
            return (brought(studio.lights.sky.light(way), f32::INFINITY), None);
        };
        let (light, surfel) = self.light_from(&strike, owner, studio);
        (brought(light, strike.distance), surfel)
    }

    #[inline]
    fn light_from(&self, strike: &Strike, owner: Vec3, studio: Studio) -> (Vec3, Option<u32>) {
        if !strike.is_drawn() {
            return (Vec3::ZERO, None);
        }
        let glow = match studio.scenery.emitter_of(strike.facet) {
            Some(aimed_at) if !aimed_at.looms_over(owner) => Vec3::ZERO,
            _ => strike.facet.glow,
        };
        if strike.facet.is(Traits::PRELIT) {
            return (glow, None);
        }
        match self.blueprint.surfel_at(strike) {
            None => (glow + self.reflected_at(strike, studio.lights), None),
            surfel => (glow, surfel),
        }
    }

    /// Finds which surfels each one sees, and passes light among them until it settles.
    fn bounce(&mut self, studio: Studio) -> Result<()> {
        let look = |(seed, surfel): (usize, &Surfel)| {
            studio.progress.go_on()?;
            let mut seen = arrayvec::ArrayVec::<u32, DRAFT_RAYS>::new();
            let (middle, _) = surfel.middle();
            let targets = Targets::of(surfel, studio.scenery, studio.lights, &self.hot_spots);
            let rays = DRAFT_RAYS as u32;
            let first = gather(
                surfel,
                self.lattice(),
                rays,
                seed as u32,
                targets,
                |from, way| {
                    let (light, surfel) = self.follow(middle, from, way, studio);
                    seen.extend(surfel);
                    light
                },
            );
            Ok((first.mean, seen))
        };
        let surfels = &self.blueprint.surfels;
        let looks: Vec<_> = surfels
            .par_iter()
            .enumerate()
            .map(look)
            .collect::<Result<_>>()?;
        let mut radiances = vec![Vec3::ZERO; surfels.len()];
        for _ in 0..SWEEPS {
            studio.progress.go_on()?;
            for (number, (first, seen)) in looks.iter().enumerate() {
                let bounced: Vec3 = seen.iter().map(|&other| radiances[other as usize]).sum();
                let light = self.drawn[number] + first + bounced / DRAFT_RAYS as f32;
                radiances[number] = surfels[number].albedo * light;
            }
        }
        self.radiances = radiances;
        Ok(())
    }

    /// Sends `rays_for` each surfel, and hands the results over in the surfels' order. One that
    /// gets none is black.
    fn gather_all(
        &self,
        studio: Studio,
        salt: u32,
        rays_for: impl Fn(usize) -> u32 + Sync,
        mut take: impl FnMut(usize, &Gathering),
    ) -> Result<()> {
        let surfels = &self.blueprint.surfels;
        let one = |number: usize| {
            studio.progress.go_on()?;
            let surfel = &surfels[number];
            if rays_for(number) == 0 {
                let rays = surfel.sensors.len() as u32;
                return Ok(gather(surfel, self.lattice(), rays, 0, None, |_, _| {
                    Vec4::W
                }));
            }
            let (middle, _) = surfel.middle();
            let targets = Targets::of(surfel, studio.scenery, studio.lights, &self.hot_spots);
            let radiance = |from, way| {
                let (light, other) = self.follow(middle, from, way, studio);
                light
                    + other.map_or(Vec4::ZERO, |other| {
                        self.radiances[other as usize].extend(0.0)
                    })
            };
            let seed = number as u32 ^ salt << 28;
            Ok(gather(
                surfel,
                self.lattice(),
                rays_for(number),
                seed,
                targets,
                radiance,
            ))
        };
        for first in (0..surfels.len()).step_by(BATCH) {
            let batch = first..surfels.len().min(first + BATCH);
            let gathered: Vec<_> = batch.into_par_iter().map(one).collect::<Result<_>>()?;
            for (number, gathering) in (first..).zip(&gathered) {
                take(number, gathering);
            }
        }
        Ok(())
    }

    /// Makes the draft's own probes, measures the noise, and takes it out of the radiances.
    fn sketch(&mut self, studio: Studio) -> Result<()> {
        let Blueprint {
            pockets, surfels, ..
        } = &self.blueprint;
        let probes_of = |surfel: &Surfel| pockets.corners[surfel.pocket as usize];
        let mut sums = ProbeSums::new(&self.blueprint);
        // A few rays may all miss a window, so variance, light and weight are pooled in the probes.
        let mut pools = vec![[Vec3::ZERO; 6]; self.blueprint.probe_count];
        let take = |number: usize, gathering: &Gathering| {
            let surfel = &surfels[number];
            sums.add(surfel, &gathering.corners, 1.0);
            let light = luminance(gathering.mean + GLARE * self.drawn[number]);
            for probe in probes_of(surfel) {
                pools[probe as usize][usize::from(surfel.face)] +=
                    Vec3::new(gathering.variance, light, 1.0) * surfel.weight;
            }
        };
        // Half of the surfaces of a two-sided model are the insides of its walls.
        let rays_for = |number: usize| {
            let is_buried = surfels[number].is_inside() && self.radiances[number] == Vec3::ZERO;
            if is_buried { 0 } else { DRAFT_RAYS as u32 }
        };
        self.gather_all(studio, 1, rays_for, take)?;
        let noise = |surfel: &Surfel| {
            let pool = |probe: u32| pools[probe as usize][usize::from(surfel.face)];
            let pooled: Vec3 = probes_of(surfel).into_iter().map(pool).sum();
            let [variance, light] = [pooled.x, pooled.y].map(|sum| sum / pooled.z);
            (light > 0.0 || !surfel.is_inside())
                .then(|| (variance.sqrt() / (light + DIMMEST)).max(LEAST_NOISE))
        };
        self.noises = surfels.iter().map(noise).collect();
        let field = Field {
            pockets: pockets.clone(),
            probes: sums.finish(),
        };
        for (number, surfel) in surfels.iter().enumerate() {
            let (middle, normal) = surfel.middle();
            let in_cell = pockets.lattice.in_cells(middle) - surfel.cell.as_vec3();
            let light = field.light_in(surfel.pocket as usize, in_cell, normal);
            self.radiances[number] = surfel.albedo * (self.drawn[number] + light);
        }
        self.field = Arc::new(field);
        Ok(())
    }

    /// With about `budget` rays at most, of which the middle of the grid gets the larger share.
    pub fn finish(&self, budget: f32, studio: Studio) -> Result<Field> {
        let surfels = &self.blueprint.surfels;
        let lattice = self.lattice();
        let wanted = |(surfel, noise): (&Surfel, &Option<f32>)| {
            let noise = noise.unwrap_or(0.0);
            let off_centre = (surfel.middle().0 - lattice.centre).length() / lattice.cell;
            let nearness = (lattice.reach.x as f32 / (2.0 * off_centre)).min(1.0);
            (noise / WANTED_ERROR).powi(2).min(MOST_RAYS) * nearness * surfel.area.min(1.0)
        };
        let mut rays = Vec::from_iter(surfels.iter().zip(&self.noises).map(wanted));
        let afforded = (budget / rays.iter().sum::<f32>()).min(1.0);
        for rays in &mut rays {
            *rays = (*rays * afforded).max(FEWEST_RAYS);
        }
        log::debug!("finishing with {:.0} rays", rays.iter().sum::<f32>());
        let mut sums = ProbeSums::new(&self.blueprint);
        let take = |number: usize, gathering: &Gathering| {
            let surfel = &surfels[number];
            let error =
                self.noises[number].unwrap_or(0.0) * (surfel.area.min(1.0) / rays[number]).sqrt();
            sums.add(surfel, &gathering.corners, error);
        };
        let rays_for = |number: usize| self.noises[number].map_or(0, |_| rays[number] as u32);
        self.gather_all(studio, 2, rays_for, take)?;
        Ok(Field {
            pockets: self.blueprint.pockets.clone(),
            probes: sums.finish(),
        })
    }
}

fn drawn_light(blueprint: &Blueprint, studio: Studio) -> Result<Vec<Vec3>> {
    let Studio {
        scenery,
        lights,
        progress,
    } = studio;
    let cell = blueprint.pockets.lattice.cell;
    let on = |(seed, surfel): (usize, &Surfel)| {
        progress.go_on()?;
        Ok(direct::drawn_on(surfel, seed as u32, cell, scenery, lights))
    };
    let surfels = blueprint.surfels.par_iter().enumerate();
    let mut irradiances: Vec<Vec3> = surfels.map(on).collect::<Result<_>>()?;
    direct::add_close_to_lamps(&mut irradiances, blueprint, scenery, lights);
    Ok(irradiances.into_iter().map(|light| light / PI).collect())
}
