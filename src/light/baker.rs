//! Keeps three grids round the player, and works out again only those that they have left.
//!
//! A grid's light depends on the level, the lights and where the grids are, and not on what was
//! baked before. So it can be cached, and a picture comes out the same twice.

use std::sync::Arc;

use glam::Vec3;
use xxhash_rust::xxh3::Xxh3;

use super::bake::Bake;
use super::grid::{Draft, Field, GRIDS, Lattice, Studio};
use super::scenery::{Collector, Scenery};
use super::sources::Lights;
use crate::error::Result;
use crate::files::Cache;
use crate::level::Level;
use crate::math::Bounds;
use crate::progress::Progress;

/// The side of each grid's cells, in metres.
const CELLS: [f32; GRIDS] = [0.25, 1.0, 3.0];
/// The rays that each may spend on its finish.
const BUDGETS: [f32; GRIDS] = [4e6, 2e6, 0.5e6];
/// A grid moves in steps of so many cells,
const STEP: Vec3 = Vec3::new(16.0, 8.0, 16.0);
/// when the head is this share of a step from its middle. Over a half, it doesn't go to and fro.
const STRAY: f32 = 0.75;
/// There is more to light under the eyes than over them.
const BELOW_THE_HEAD: Vec3 = Vec3::new(0.0, 0.5, 0.0);
const COARSEST: usize = GRIDS - 1;

/// The middles of the grids.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region([Vec3; GRIDS]);

impl Region {
    pub fn around(head: Vec3) -> Self {
        Self(CELLS.map(|cell| ((head - BELOW_THE_HEAD) / (STEP * cell)).round() * STEP * cell))
    }

    /// With only those grids moved that the head has left.
    pub fn following(mut self, head: Vec3) -> Self {
        for (grid, cell) in CELLS.into_iter().enumerate() {
            let strayed = (head - BELOW_THE_HEAD - self.0[grid]).abs();
            if strayed.cmpgt(STRAY * STEP * cell).any() {
                self.0[grid] = Self::around(head).0[grid];
            }
        }
        self
    }

    /// Whether nothing that is baked for one is of any use for the other.
    pub fn is_far_from(&self, other: &Self) -> bool {
        self.0[COARSEST] != other.0[COARSEST]
    }

    fn lattice(&self, grid: usize) -> Lattice {
        Lattice::new(self.0[grid], CELLS[grid])
    }
}

#[derive(Default)]
struct Tier {
    /// Of all that its light depends on.
    key: u128,
    draft: Option<Arc<Draft>>,
    finished: Option<Arc<Field>>,
    /// From the same lights, where the grid was before.
    earlier: Option<Arc<Field>>,
}

const MOST_CACHED_BYTES: u64 = 256 << 20;

fn cached_field(bytes: Vec<u8>) -> Option<Arc<Field>> {
    log::debug!("took a grid from the cache");
    Field::from_bytes(&bytes).map(Arc::new)
}

pub struct Baker {
    level: Arc<Level>,
    cache: Cache,
    /// With the middle of the coarsest grid.
    scenery: Option<(Vec3, Arc<Scenery>)>,
    lights: u128,
    tiers: [Tier; GRIDS],
}

impl Baker {
    pub fn new(level: Arc<Level>) -> Self {
        Self {
            level,
            cache: Cache::of_the_user("light", MOST_CACHED_BYTES),
            scenery: None,
            lights: 0,
            tiers: Default::default(),
        }
    }

    fn scenery_for(
        &mut self,
        region: Region,
        lights: &Lights,
        progress: &Progress,
    ) -> Result<Arc<Scenery>> {
        let middle = region.0[COARSEST];
        self.scenery.take_if(|(made_for, _)| *made_for != middle);
        if let Some((_, scenery)) = &self.scenery {
            return Ok(scenery.clone());
        }
        for tier in &mut self.tiers {
            tier.draft = None;
        }
        let scenery = Arc::new(Scenery::new(&Collector {
            level: &self.level,
            lamps: &lights.lamps,
            bounds: region.lattice(COARSEST).bounds(),
            core: Bounds::around(middle, STRAY * STEP * CELLS[COARSEST]),
            progress,
        })?);
        log::debug!("lighting {} triangles", scenery.facets.len());
        self.scenery = Some((middle, scenery.clone()));
        Ok(scenery)
    }

    /// Forgets what no longer holds, and looks in the cache for the rest.
    fn renew(&mut self, grids: usize, region: Region, scenery: &Scenery, lights: &Lights) {
        let mut hash = Xxh3::new();
        hash.update(env!("ARCSTEP_LIGHT_CODE").as_bytes());
        hash.update(&scenery.fingerprint.to_le_bytes());
        hash.update(&lights.fingerprint().to_le_bytes());
        for (grid, tier) in self.tiers.iter_mut().enumerate().rev() {
            if grid >= grids {
                *tier = Tier::default();
                continue;
            }
            hash.update(bytemuck::bytes_of(&region.lattice(grid)));
            let key = hash.digest128();
            if tier.key != key {
                *tier = Tier {
                    key,
                    draft: None,
                    finished: self.cache.read(key).and_then(cached_field),
                    earlier: tier.finished.take().or(tier.earlier.take()),
                };
            }
        }
    }

    fn draft(
        &mut self,
        grid: usize,
        grids: usize,
        region: Region,
        studio: Studio,
    ) -> Result<Arc<Draft>> {
        if let Some(draft) = &self.tiers[grid].draft {
            return Ok(draft.clone());
        }
        let mut coarser = None;
        if grid + 1 < grids {
            coarser = Some(self.draft(grid + 1, grids, region, studio)?);
        }
        // Things that move are lit by the second grid, which leaves the first to what stands still.
        let draft = Arc::new(Draft::new(region.lattice(grid), coarser, grid > 0, studio)?);
        self.tiers[grid].draft = Some(draft.clone());
        Ok(draft)
    }

    fn best_so_far(&self, scenery: &Arc<Scenery>, lights: &Lights) -> Bake {
        let best = |tier: &Tier| {
            let drafted = tier.draft.as_ref().map(|draft| &draft.field);
            let finished = tier.finished.as_ref();
            finished.or(drafted).or(tier.earlier.as_ref()).cloned()
        };
        Bake {
            scenery: scenery.clone(),
            lights: lights.clone(),
            fields: self.tiers.each_ref().map(best),
        }
    }

    /// Returns the finished light. Until then, `show` gets each state that is better than the last:
    /// a draft of the surroundings, and then each grid from the nearest outward.
    pub fn bake(
        &mut self,
        region: Region,
        lights: &Lights,
        progress: &Progress,
        mut show: impl FnMut(Bake),
    ) -> Result<Bake> {
        if self.lights != lights.fingerprint() {
            self.lights = lights.fingerprint();
            self.tiers = Default::default();
        }
        let scenery = self.scenery_for(region, lights, progress)?;
        let lights = &lights.near(region.0[COARSEST]);
        let second = region.lattice(1).inner_bounds();
        let needs_all = second.union(scenery.bounds) != second;
        let grids = if needs_all { GRIDS } else { 2 };
        self.renew(grids, region, &scenery, lights);
        let studio = Studio {
            scenery: &scenery,
            lights,
            progress,
        };
        if self.tiers[1].finished.is_none() && self.tiers[1].draft.is_none() {
            self.draft(1, grids, region, studio)?;
        }
        for (grid, budget) in BUDGETS.into_iter().enumerate().take(grids) {
            if self.tiers[grid].finished.is_some() {
                continue;
            }
            show(self.best_so_far(&scenery, lights));
            let field = self
                .draft(grid, grids, region, studio)?
                .finish(budget, studio)?;
            let tier = &mut self.tiers[grid];
            self.cache.write(tier.key, &field.to_bytes());
            tier.finished = Some(Arc::new(field));
            tier.earlier = None;
        }
        // No other grid looks into the finest.
        self.tiers[0].draft = None;
        Ok(self.best_so_far(&scenery, lights))
    }
}
