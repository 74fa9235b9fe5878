//! Keeps three probe cascades round the player, and bakes again only those that the player has
//! left.
//!
//! A cascade's light depends on the level, the lights and where the cascades are, and not on what
//! was baked before. So it can be cached, and an image comes out the same twice.

use std::sync::Arc;

use glam::{IVec3, Vec3};
use xxhash_rust::xxh3::Xxh3;

use super::baked_lighting::BakedLighting;
use super::grid::{BakeContext, CASCADES, Draft, IrradianceVolume, ProbeGrid};
use super::scene::{BakeScene, SceneCollector};
use crate::error::Result;
use crate::files::DiskCache;
use crate::level::Level;
use crate::lighting::sources::Lights;
use crate::math::Bounds;
use crate::progress::Progress;

/// The side of each cascade's cells, in metres.
const CELL_SIZES: [f32; CASCADES] = [0.25, 1.0, 3.0];
/// The rays that each cascade may spend on its final gather.
const RAY_BUDGETS: [f32; CASCADES] = [2.4e6, 0.7e6, 0.2e6];
/// The preview covers this many cells of the middle cascade's size, each way from the player.
const PREVIEW_HALF_EXTENT: IVec3 = IVec3::new(11, 9, 11);
/// The preview is worth its time if it has at most this share of the scene's triangles.
const MAX_PREVIEW_SHARE: f32 = 0.5;
/// A cascade moves in steps of this many cells.
const SNAP_CELLS: Vec3 = Vec3::new(16.0, 8.0, 16.0);
/// A cascade moves when the head is this share of a step from its centre. Over a half gives
/// hysteresis, so that it doesn't go to and fro.
const RECENTRE_THRESHOLD: f32 = 0.75;
/// The cascades are centred this far below the head, since there is more to light under the eyes
/// than over them.
const OFFSET_BELOW_HEAD: Vec3 = Vec3::new(0.0, 0.5, 0.0);
const COARSEST: usize = CASCADES - 1;

/// The centres of the cascades, from the finest to the coarsest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CascadeCentres([Vec3; CASCADES]);

impl CascadeCentres {
    pub fn around(head: Vec3) -> Self {
        Self(CELL_SIZES.map(|cell_size| {
            ((head - OFFSET_BELOW_HEAD) / (SNAP_CELLS * cell_size)).round() * SNAP_CELLS * cell_size
        }))
    }

    /// Returns the centres with only those cascades moved that the head has left.
    pub fn following(mut self, head: Vec3) -> Self {
        for (index, cell_size) in CELL_SIZES.into_iter().enumerate() {
            let drift = (head - OFFSET_BELOW_HEAD - self.0[index]).abs();
            if drift
                .cmpgt(RECENTRE_THRESHOLD * SNAP_CELLS * cell_size)
                .any()
            {
                self.0[index] = Self::around(head).0[index];
            }
        }
        self
    }

    /// Whether nothing that is baked for one set of centres is of any use for the other.
    pub fn is_far_from(&self, other: &Self) -> bool {
        self.0[COARSEST] != other.0[COARSEST]
    }

    fn grid(&self, index: usize) -> ProbeGrid {
        ProbeGrid::new(self.0[index], CELL_SIZES[index])
    }
}

/// The state of one cascade's bake.
#[derive(Default)]
struct ProbeCascade {
    /// The cache key: a hash of all that the cascade's light depends on.
    cache_key: u128,
    draft: Option<Arc<Draft>>,
    finished: Option<Arc<IrradianceVolume>>,
    /// The volume that was baked with the same lights, where the cascade was before.
    previous: Option<Arc<IrradianceVolume>>,
}

const MAX_CACHE_BYTES: u64 = 256 << 20;

fn decode_cached_volume(bytes: Vec<u8>) -> Option<Arc<IrradianceVolume>> {
    log::debug!("took a grid from the cache");
    IrradianceVolume::from_bytes(&bytes).map(Arc::new)
}

/// A draft of only the player's room and the next, to be shown while the cascades are drafted. `None`
/// if that would take nearly as long.
fn preview(centres: CascadeCentres, context: BakeContext) -> Result<Option<Arc<IrradianceVolume>>> {
    let grid = ProbeGrid {
        half_extent: PREVIEW_HALF_EXTENT,
        ..ProbeGrid::new(centres.0[0], CELL_SIZES[1])
    };
    let triangles = &context.scene.triangles;
    let near = triangles
        .iter()
        .filter(|it| grid.bounds().contains(it.centroid()));
    let is_worth_it = near.count() as f32 <= MAX_PREVIEW_SHARE * triangles.len() as f32;
    let draft = is_worth_it.then(|| Draft::new(grid, None, false, context));
    Ok(draft.transpose()?.map(|draft| draft.volume))
}

/// Bakes the cascades of one level, and keeps what the next bake can use again.
pub struct Baker {
    level: Arc<Level>,
    cache: DiskCache,
    /// The bake scene, with the centre of the coarsest cascade that it was built for.
    scene: Option<(Vec3, Arc<BakeScene>)>,
    lights_fingerprint: u128,
    cascades: [ProbeCascade; CASCADES],
}

impl Baker {
    pub fn new(level: Arc<Level>) -> Self {
        Self {
            level,
            cache: DiskCache::for_user("light", MAX_CACHE_BYTES),
            scene: None,
            lights_fingerprint: 0,
            cascades: Default::default(),
        }
    }

    fn scene_for(
        &mut self,
        centres: CascadeCentres,
        lights: &Lights,
        progress: &Progress,
    ) -> Result<Arc<BakeScene>> {
        let centre = centres.0[COARSEST];
        self.scene.take_if(|(built_for, _)| *built_for != centre);
        if let Some((_, scene)) = &self.scene {
            return Ok(scene.clone());
        }
        for cascade in &mut self.cascades {
            cascade.draft = None;
        }
        let scene = Arc::new(BakeScene::new(&SceneCollector {
            level: &self.level,
            lamps: &lights.lamps,
            bounds: centres.grid(COARSEST).bounds(),
            player_bounds: Bounds::around(
                centre,
                RECENTRE_THRESHOLD * SNAP_CELLS * CELL_SIZES[COARSEST],
            ),
            progress,
        })?);
        log::debug!("lighting {} triangles", scene.triangles.len());
        self.scene = Some((centre, scene.clone()));
        Ok(scene)
    }

    /// Drops the cascades that are out of date, and looks in the cache for their replacements.
    fn refresh_cascades(
        &mut self,
        cascade_count: usize,
        centres: CascadeCentres,
        scene: &BakeScene,
        lights: &Lights,
    ) {
        let mut hash = Xxh3::new();
        hash.update(env!("ARCSTEP_LIGHT_CODE").as_bytes());
        hash.update(&scene.fingerprint.to_le_bytes());
        hash.update(&lights.fingerprint().to_le_bytes());
        for (index, cascade) in self.cascades.iter_mut().enumerate().rev() {
            if index >= cascade_count {
                *cascade = ProbeCascade::default();
                continue;
            }
            hash.update(bytemuck::bytes_of(&centres.grid(index)));
            let key = hash.digest128();
            if cascade.cache_key != key {
                *cascade = ProbeCascade {
                    cache_key: key,
                    draft: None,
                    finished: self.cache.read(key).and_then(decode_cached_volume),
                    previous: cascade.finished.take().or(cascade.previous.take()),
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
        centres: CascadeCentres,
        context: BakeContext,
    ) -> Result<Arc<Draft>> {
        if let Some(draft) = &self.cascades[index].draft {
            return Ok(draft.clone());
        }
        let mut coarser = None;
        if index + 1 < cascade_count {
            coarser = Some(self.draft(index + 1, cascade_count, centres, context)?);
        }
        // Movers are lit by the second cascade, which leaves the first to static geometry.
        let draft = Arc::new(Draft::new(
            centres.grid(index),
            coarser,
            index > 0,
            context,
        )?);
        self.cascades[index].draft = Some(draft.clone());
        Ok(draft)
    }

    fn best_so_far(&self, scene: &Arc<BakeScene>, lights: &Lights) -> BakedLighting {
        let best = |cascade: &ProbeCascade| {
            let drafted = cascade.draft.as_ref().map(|draft| &draft.volume);
            let finished = cascade.finished.as_ref();
            finished.or(drafted).or(cascade.previous.as_ref()).cloned()
        };
        BakedLighting {
            scene: scene.clone(),
            lights: lights.clone(),
            volumes: self.cascades.each_ref().map(best),
        }
    }

    /// Returns the finished bake. Until then, `publish` gets each state that is better than the
    /// last: a preview of the player's room, a draft of the surroundings, and then each cascade from the nearest outward.
    pub fn bake(
        &mut self,
        centres: CascadeCentres,
        lights: &Lights,
        progress: &Progress,
        mut publish: impl FnMut(BakedLighting),
    ) -> Result<BakedLighting> {
        if self.lights_fingerprint != lights.fingerprint() {
            self.lights_fingerprint = lights.fingerprint();
            self.cascades = Default::default();
        }
        let scene = self.scene_for(centres, lights, progress)?;
        let lights = &lights.with_lamps_near(centres.0[COARSEST]);
        let needs_all = !centres.grid(1).inner_bounds().encloses(scene.bounds);
        let cascade_count = if needs_all { CASCADES } else { 2 };
        self.refresh_cascades(cascade_count, centres, &scene, lights);
        let context = BakeContext {
            scene: &scene,
            lights,
            progress,
        };
        if self.cascades[1].finished.is_none() && self.cascades[1].draft.is_none() {
            if self.cascades[1].previous.is_none()
                && let Some(preview) = preview(centres, context)?
            {
                self.cascades[1].previous = Some(preview);
                publish(self.best_so_far(&scene, lights));
            }
            self.draft(1, cascade_count, centres, context)?;
        }
        for (index, budget) in RAY_BUDGETS.into_iter().enumerate().take(cascade_count) {
            if self.cascades[index].finished.is_some() {
                continue;
            }
            publish(self.best_so_far(&scene, lights));
            let volume = self
                .draft(index, cascade_count, centres, context)?
                .final_gather(budget, context)?;
            let cascade = &mut self.cascades[index];
            self.cache.write(cascade.cache_key, &volume.to_bytes());
            cascade.finished = Some(Arc::new(volume));
            cascade.previous = None;
        }
        // No other cascade reads the finest one's draft.
        self.cascades[0].draft = None;
        Ok(self.best_so_far(&scene, lights))
    }
}
