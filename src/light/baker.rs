//! Keeps three probe cascades round the player, and bakes again only those that the player has
//! left.
//!
//! A cascade's light depends on the level, the lights and where the cascades are, and not on what
//! was baked before. So it can be cached, and an image comes out the same twice.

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

/// The side of each cascade's cells, in metres.
const CELLS: [f32; GRIDS] = [0.25, 1.0, 3.0];
/// The rays that each cascade may spend on its final gather.
const BUDGETS: [f32; GRIDS] = [4e6, 2e6, 0.5e6];
/// A cascade moves in steps of this many cells.
const STEP: Vec3 = Vec3::new(16.0, 8.0, 16.0);
/// A cascade moves when the head is this share of a step from its centre. Over a half gives
/// hysteresis, so that it doesn't go to and fro.
const STRAY: f32 = 0.75;
/// The cascades are centred this far below the head, since there is more to light under the eyes
/// than over them.
const BELOW_THE_HEAD: Vec3 = Vec3::new(0.0, 0.5, 0.0);
const COARSEST: usize = GRIDS - 1;

/// The centres of the cascades, from the finest to the coarsest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region([Vec3; GRIDS]);

impl Region {
    pub fn around(head: Vec3) -> Self {
        Self(CELLS.map(|cell_size| {
            ((head - BELOW_THE_HEAD) / (STEP * cell_size)).round() * STEP * cell_size
        }))
    }

    /// Returns the centres with only those cascades moved that the head has left.
    pub fn following(mut self, head: Vec3) -> Self {
        for (index, cell_size) in CELLS.into_iter().enumerate() {
            let drift = (head - BELOW_THE_HEAD - self.0[index]).abs();
            if drift.cmpgt(STRAY * STEP * cell_size).any() {
                self.0[index] = Self::around(head).0[index];
            }
        }
        self
    }

    /// Whether nothing that is baked for one set of centres is of any use for the other.
    pub fn is_far_from(&self, other: &Self) -> bool {
        self.0[COARSEST] != other.0[COARSEST]
    }

    fn lattice(&self, index: usize) -> Lattice {
        Lattice::new(self.0[index], CELLS[index])
    }
}

/// The state of one cascade's bake.
#[derive(Default)]
struct Tier {
    /// The cache key: a hash of all that the cascade's light depends on.
    key: u128,
    draft: Option<Arc<Draft>>,
    finished: Option<Arc<Field>>,
    /// The volume that was baked with the same lights, where the cascade was before.
    earlier: Option<Arc<Field>>,
}

const MOST_CACHED_BYTES: u64 = 256 << 20;

fn cached_field(bytes: Vec<u8>) -> Option<Arc<Field>> {
    log::debug!("took a grid from the cache");
    Field::from_bytes(&bytes).map(Arc::new)
}

/// Bakes the cascades of one level, and keeps what the next bake can use again.
pub struct Baker {
    level: Arc<Level>,
    cache: Cache,
    /// The bake scene, with the centre of the coarsest cascade that it was built for.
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
        centres: Region,
        lights: &Lights,
        progress: &Progress,
    ) -> Result<Arc<Scenery>> {
        let centre = centres.0[COARSEST];
        self.scenery.take_if(|(built_for, _)| *built_for != centre);
        if let Some((_, scene)) = &self.scenery {
            return Ok(scene.clone());
        }
        for cascade in &mut self.tiers {
            cascade.draft = None;
        }
        let scene = Arc::new(Scenery::new(&Collector {
            level: &self.level,
            lamps: &lights.lamps,
            bounds: centres.lattice(COARSEST).bounds(),
            core: Bounds::around(centre, STRAY * STEP * CELLS[COARSEST]),
            progress,
        })?);
        log::debug!("lighting {} triangles", scene.facets.len());
        self.scenery = Some((centre, scene.clone()));
        Ok(scene)
    }

    /// Drops the cascades that are out of date, and looks in the cache for their replacements.
    fn renew(&mut self, cascade_count: usize, centres: Region, scene: &Scenery, lights: &Lights) {
        let mut hash = Xxh3::new();
        hash.update(env!("ARCSTEP_LIGHT_CODE").as_bytes());
        hash.update(&scene.fingerprint.to_le_bytes());
        hash.update(&lights.fingerprint().to_le_bytes());
        for (index, cascade) in self.tiers.iter_mut().enumerate().rev() {
            if index >= cascade_count {
                *cascade = Tier::default();
                continue;
            }
            hash.update(bytemuck::bytes_of(&centres.lattice(index)));
            let key = hash.digest128();
            if cascade.key != key {
                *cascade = Tier {
                    key,
                    draft: None,
                    finished: self.cache.read(key).and_then(cached_field),
                    earlier: cascade.finished.take().or(cascade.earlier.take()),
                };
            }
        }
    }

    /// Returns a cascade's draft, which is first made if need be, as are those of the coarser
    /// cascades.
    fn draft(
        &mut self,
        index: usize,
        cascade_count: usize,
        centres: Region,
        context: Studio,
    ) -> Result<Arc<Draft>> {
        if let Some(draft) = &self.tiers[index].draft {
            return Ok(draft.clone());
        }
        let mut coarser = None;
        if index + 1 < cascade_count {
            coarser = Some(self.draft(index + 1, cascade_count, centres, context)?);
        }
        // Movers are lit by the second cascade, which leaves the first to static geometry.
        let draft = Arc::new(Draft::new(
            centres.lattice(index),
            coarser,
            index > 0,
            context,
        )?);
        self.tiers[index].draft = Some(draft.clone());
        Ok(draft)
    }

    fn best_so_far(&self, scene: &Arc<Scenery>, lights: &Lights) -> Bake {
        let best = |cascade: &Tier| {
            let drafted = cascade.draft.as_ref().map(|draft| &draft.field);
            let finished = cascade.finished.as_ref();
            finished.or(drafted).or(cascade.earlier.as_ref()).cloned()
        };
        Bake {
            scenery: scene.clone(),
            lights: lights.clone(),
            fields: self.tiers.each_ref().map(best),
        }
    }

    /// Returns the finished bake. Until then, `publish` gets each state that is better than the
    /// last: a draft of the surroundings, and then each cascade from the nearest outward.
    pub fn bake(
        &mut self,
        centres: Region,
        lights: &Lights,
        progress: &Progress,
        mut publish: impl FnMut(Bake),
    ) -> Result<Bake> {
        if self.lights != lights.fingerprint() {
            self.lights = lights.fingerprint();
            self.tiers = Default::default();
        }
        let scene = self.scenery_for(centres, lights, progress)?;
        let lights = &lights.near(centres.0[COARSEST]);
        let second_bounds = centres.lattice(1).inner_bounds();
        let needs_all = second_bounds.union(scene.bounds) != second_bounds;
        let cascade_count = if needs_all { GRIDS } else { 2 };
        self.renew(cascade_count, centres, &scene, lights);
        let context = Studio {
            scenery: &scene,
            lights,
            progress,
        };
        if self.tiers[1].finished.is_none() && self.tiers[1].draft.is_none() {
            self.draft(1, cascade_count, centres, context)?;
        }
        for (index, budget) in BUDGETS.into_iter().enumerate().take(cascade_count) {
            if self.tiers[index].finished.is_some() {
                continue;
            }
            publish(self.best_so_far(&scene, lights));
            let volume = self
                .draft(index, cascade_count, centres, context)?
                .finish(budget, context)?;
            let cascade = &mut self.tiers[index];
            self.cache.write(cascade.key, &volume.to_bytes());
            cascade.finished = Some(Arc::new(volume));
            cascade.earlier = None;
        }
        // No other cascade reads the finest one's draft.
        self.tiers[0].draft = None;
        Ok(self.best_so_far(&scene, lights))
    }
}
