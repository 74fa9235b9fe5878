//! Links regions by throws, outward from the start.

use std::collections::{BTreeMap, BTreeSet};
use std::f32::consts::FRAC_PI_4;
use std::sync::OnceLock;

use glam::{IVec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::graph::RegionGraph;
use super::grid::{Cell, Grid};
use super::regions;
use crate::body::Body;
use crate::error::Result;
use crate::math::{forward, horizontal_distance, horizontal_part};
use crate::pathfinding::PathStatus;
use crate::progress::Progress;
use crate::teleport::ballistics::launch_velocities;
use crate::teleport::{Judge, Thrower};
use crate::world::Parabola;

const HAND_HEIGHT: f32 = 1.2;
/// The side of a tile, and the height of a patch.
const TILE_SIZE: f32 = 2.0;
/// This many patches throw in parallel, all with the same links known, so the result doesn't depend
/// on the number of cores.
const BATCH_SIZE: usize = 64;
/// Among cells that are equally far out, this weight picks the one in the middle of the edge.
const CENTRE_WEIGHT: f32 = 0.01;
/// Aiming this far before the edge of a ledge, and a little under it, lets assist lift the landing
/// onto it.
const LEDGE_AIM_SETBACK: f32 = 0.15;
/// How far under the edge of a ledge that throw aims.
const LEDGE_AIM_DROP: f32 = 0.25;
/// A throw is worth judging only if it hits within this horizontal distance of its target.
const MAX_HORIZONTAL_MISS: f32 = 0.75;
/// A throw is worth judging only if it hits less than this far under its target.
const MAX_MISS_BELOW: f32 = 2.0;
/// Assist brings back a throw that is this much too far.
const ASSIST_REACH: f32 = 0.5;
/// A throw from higher up than its range, and than this many metres, comes down at over 45 degrees:
/// a *steep* throw.
const MIN_STEEP_DROP: f32 = 8.0;
/// A *scrap* is a region of less than this many square metres, such as the top of a post, or the
/// inside of a solid. A level has hundreds that can't be reached, and each would be
/// thrown at from every place in range.
const MAX_SCRAP_AREA: f32 = 1.0;
/// Places within this many metres of a scrap always try it.
const ALWAYS_WITHIN: f32 = 2.0;

/// The cells of one region within one tile. Throws are tried between patches.
struct Patch {
    region: u32,
    /// The positions to throw from: the cell nearest to the patch's centre, then the outermost in
    /// eight directions.
    origins: Vec<Vec3>,
    /// The positions to throw at, chosen like the origins among the cells that can be landed on.
    /// With anchors only, they are the anchors.
    targets: Vec<Vec3>,
    is_roofed: OnceLock<bool>,
    /// The patch's index among all patches.
    index: usize,
    is_scrap: bool,
}

type PatchesByTile<'a> = BTreeMap<[i32; 2], Vec<&'a Patch>>;

fn tile_of(feet: Vec3) -> IVec2 {
    (feet.xz() / TILE_SIZE).floor().as_ivec2()
}

/// The position nearest to the centroid, then the outermost in eight directions.
fn centre_and_extremes(cells: impl Iterator<Item = Vec3> + Clone) -> Vec<Vec3> {
    let centroid = cells.clone().sum::<Vec3>() / cells.clone().count() as f32;
    let best =
        |score: &dyn Fn(Vec3) -> f32| cells.clone().max_by(|a, b| score(*a).total_cmp(&score(*b)));
    let mut found = Vec::from_iter(best(&|at| -at.distance(centroid)));
    for eighth in 0..8 {
        let outward = forward(eighth as f32 * FRAC_PI_4);
        found.extend(best(&|at| {
            at.dot(outward) - CENTRE_WEIGHT * at.distance(centroid)
        }));
    }
    found
}

/// The IDs of the regions that are scraps.
fn scraps(body: &Body, grid: &Grid, graph: &RegionGraph, inside_out: bool) -> BTreeSet<u32> {
    let is_scrap = |cells: &&Vec<usize>| {
        cells.len() as f32 * grid.cell_size * grid.cell_size < MAX_SCRAP_AREA
            || regions::is_inside_solid(body, grid, cells, inside_out)
    };
    let regions = regions::group(0..grid.cells.len(), &graph.regions);
    regions
        .par_iter()
        .filter(is_scrap)
        .map(|cells| graph.regions[cells[0]])
        .collect()
}

fn patches_by_tile(
    judge: &Judge,
    grid: &Grid,
    graph: &RegionGraph,
    scraps: &BTreeSet<u32>,
    progress: &Progress,
) -> Result<BTreeMap<[i32; 2], Vec<Patch>>> {
    let key_of = |cell: &Cell, region: u32| {
        let layer = (cell.feet.y / TILE_SIZE).floor() as i32;
        (tile_of(cell.feet).to_array(), region, layer)
    };
    let is_anchors_only = judge.rules().is_anchors_only();
    let mut anchors: BTreeMap<_, Vec<Vec3>> = BTreeMap::new();
    for anchor in judge.snap_targets().filter(|_| is_anchors_only) {
        let feet = anchor.place.feet;
        if let Some(cell) = grid.cell_at(&judge.body(), feet) {
            let key = key_of(&grid.cells[cell], graph.regions[cell]);
            anchors.entry(key).or_default().push(feet);
        }
    }
    let mut groups: BTreeMap<_, Vec<&Cell>> = BTreeMap::new();
    for (cell, &region) in grid.cells.iter().zip(&graph.regions) {
        progress.checkpoint()?;
        groups.entry(key_of(cell, region)).or_default().push(cell);
    }
    let mut tiles: BTreeMap<_, Vec<Patch>> = BTreeMap::new();

    for (index, (key @ (tile, region, _), cells)) in groups.into_iter().enumerate() {
        progress.checkpoint()?;
        let targets = if is_anchors_only {
            anchors.remove(&key).unwrap_or_default()
        } else {
            let landings = cells.iter().filter(|cell| cell.is_landing);
            centre_and_extremes(landings.map(|cell| cell.feet))
        };
        tiles.entry(tile).or_default().push(Patch {
            region,
            origins: centre_and_extremes(cells.iter().map(|cell| cell.feet)),
            targets,
            is_roofed: OnceLock::new(),
            index,
            is_scrap: scraps.contains(&region),
        });
    }
    Ok(tiles)
}

fn nearest(among: &[Vec3], to: Vec3) -> Vec3 {
    let by_distance =
        |a: &Vec3, b: &Vec3| horizontal_distance(*a, to).total_cmp(&horizontal_distance(*b, to));
    among.iter().copied().min_by(by_distance).unwrap_or(to)
}

/// The state that the throws of one batch share.
struct ThrowBatch<'a> {
    judge: &'a Judge,
    grid: &'a Grid,
    graph: &'a RegionGraph,
    /// The patches that have a place to land.
    all: &'a PatchesByTile<'a>,
    /// The patches with a place to land that were unreached when this list was last pruned.
    unreached: &'a PatchesByTile<'a>,
    /// For each patch, how many patches have thrown at it in vain, in this round's earlier batches.
    misses: &'a [u32],
    range: f32,
    /// Whether the batch throws only at patches far below. Otherwise it throws only at the rest.
    is_steep: bool,
}

impl ThrowBatch<'_> {
    /// The region in which a throw from `feet` lands, if it comes down near its target.
    fn landing_region(&self, feet: Vec3, target: Vec3, velocity: Vec3) -> Option<u32> {
        let rules = self.judge.rules();
        let hand = feet + Vec3::Y * HAND_HEIGHT;
        let hit = self
            .judge
            .first_hit(&Parabola::new(hand, velocity, rules.arc.gravity))?;
        if horizontal_distance(hit.point, target) >= MAX_HORIZONTAL_MISS
            || hit.point.y <= target.y - MAX_MISS_BELOW
        {
            return None;
        }
        let thrower = Thrower::upright(&self.judge.body(), feet);
        let landing = self
            .judge
            .throw_with(thrower, hand, velocity, &mut |_| PathStatus::Found)
            .outcome
            .ok()?;
        let cell = self.grid.cell_at(&self.judge.body(), landing.feet)?;
        Some(self.graph.regions[cell])
    }

    /// Throws at a patch until a throw lands there, and adds every region that any lands in to
    /// `found`. Returns whether there were throws in range, and all missed.
    fn throw_at(&self, source: &Patch, patch: &Patch, found: &mut Vec<u32>) -> bool {
        let mut has_thrown = false;
        let near_target = nearest(&patch.targets, source.origins[0]);
        let edge = nearest(&source.origins, near_target);
        let onward = horizontal_part(near_target - edge).normalize_or_zero();
        let under_edge = near_target - onward * LEDGE_AIM_SETBACK - Vec3::Y * LEDGE_AIM_DROP;
        for (feet, target) in [
            (edge, near_target),
            (source.origins[0], patch.targets[0]),
            (edge, under_edge),
        ] {
            if horizontal_distance(feet, target) > self.range + ASSIST_REACH {
                continue;
            }
            for velocity in launch_velocities(
                &self.judge.rules().arc,
                target - feet - Vec3::Y * HAND_HEIGHT,
            ) {
                has_thrown = true;
                let Some(region) = self.landing_region(feet, target, velocity) else {
                    continue;
                };
                if !found.contains(&region) {
                    found.push(region);
                }
                if region == patch.region {
                    return false;
                }
            }
        }
        has_thrown
    }

    /// Whether no throw can come steeply down on a patch. Then the storeys far above need not try.
    fn is_roofed(&self, patch: &Patch) -> bool {
        let slants = (0..16).map(|step| {
            let lean = if step < 8 { 0.4 } else { 1.0 };
            forward(step as f32 * FRAC_PI_4) * lean
        });
        let is_blocked = |from: Vec3, slant: Vec3| {
            let to = from + (Vec3::Y + slant) * (MIN_STEEP_DROP - HAND_HEIGHT);
            let world = self.judge.world();
            world
                .cast_segment(from, to, self.judge.arc_filter())
                .is_some()
        };
        *patch.is_roofed.get_or_init(|| {
            patch.targets.iter().all(|&target| {
                let mut directions = slants.clone().chain([Vec3::ZERO]);
                directions.all(|slant| is_blocked(target + Vec3::Y * LEDGE_AIM_DROP, slant))
            })
        })
    }

    /// Whether the source is to try a patch. The more have missed a scrap, the fewer do. A source
    /// with no path to the start tries all, or it might pass for a trap.
    fn takes_turn(&self, source: &Patch, patch: &Patch) -> bool {
        /// The multiples of this fraction of 2^32, the golden ratio's, are spread most evenly.
        const GOLDEN_STEP: u32 = 0x9e37_79b9;

        if !patch.is_scrap || !self.graph.reaches_start(source.region) {
            return true;
        }
        let turn = ((source.index + patch.index) as u32).wrapping_mul(GOLDEN_STEP) as f32
            / u32::MAX as f32;
        turn * (self.misses[patch.index] as f32).powi(2) <= 1.0
            || source.origins[0].distance(patch.targets[0]) < ALWAYS_WITHIN
    }

    fn should_throw(&self, source: &Patch, patch: &Patch, found: &[u32]) -> bool {
        let drop = source.origins[0].y - patch.targets[0].y;
        let is_far_below = drop > self.range.max(MIN_STEEP_DROP);
        if is_far_below != self.is_steep || is_far_below && self.is_roofed(patch) {
            return false;
        }
        if found.contains(&patch.region) || !self.graph.needs_link(source.region, patch.region) {
            return false;
        }
        let has_path_to_start = found.iter().any(|&region| self.graph.reaches_start(region));
        !(has_path_to_start && self.graph.is_reached(patch.region))
    }

    /// The regions that throws from a patch land in, and the indices of the patches that they miss.
    fn throw_from(&self, source: &Patch, progress: &Progress) -> Result<(Vec<u32>, Vec<usize>)> {
        let tile = tile_of(source.origins[0]);
        let tile_radius = (self.range / TILE_SIZE).ceil() as i32 + 1;
        // From a place with a path to the start, only a throw to an unreached region adds anything.
        let tiles = if self.graph.reaches_start(source.region) {
            self.unreached
        } else {
            self.all
        };
        let strips = (tile.x - tile_radius..=tile.x + tile_radius)
            .flat_map(|x| tiles.range([x, tile.y - tile_radius]..=[x, tile.y + tile_radius]));
        let patches = strips.flat_map(|(_, patches)| patches);
        let mut patches = Vec::from_iter(patches.filter(|patch| self.takes_turn(source, patch)));
        // The nearest are the likeliest, and one path back to the start is all that a patch needs.
        patches
            .sort_by_cached_key(|it| source.origins[0].distance_squared(it.targets[0]).to_bits());
        let (mut found, mut missed) = (Vec::new(), Vec::new());
        for patch in patches {
            progress.checkpoint()?;
            if self.should_throw(source, patch, &found)
                && self.throw_at(source, patch, &mut found)
                && !self.graph.is_reached(patch.region)
            {
                missed.push(patch.index);
            }
        }
        Ok((found, missed))
    }
}

/// Throws from every reached patch, and links the regions, until no more are reached.
pub fn link_regions(
    judge: &Judge,
    grid: &Grid,
    graph: &mut RegionGraph,
    inside_out: bool,
    progress: &Progress,
) -> Result<()> {
    let rules = judge.rules();
    let max_flight_distance = rules.arc.speed * rules.arc.max_flight;
    let range = rules
        .teleport
        .max_distance
        .min(max_flight_distance)
        .min(2.0 * grid.radius);
    let scraps = scraps(&judge.body(), grid, graph, inside_out);
    let tiles = patches_by_tile(judge, grid, graph, &scraps, progress)?;
    let mut all = PatchesByTile::new();
    for (tile, patches) in &tiles {
        let landable = patches.iter().filter(|patch| !patch.targets.is_empty());
        all.insert(*tile, landable.collect());
    }
    let mut unreached = all.clone();
    let mut waiting: Vec<&Patch> = tiles.values().flatten().collect();
    let total = waiting.len();

    let mut thrown = 0;
    let mut rows_reported = 0;
    let mut awaiting_steep = Vec::new();
    loop {
        let mut ready: Vec<&Patch> = waiting
            .extract_if(.., |patch| graph.is_reached(patch.region))
            .collect();
        // Steep throws come last, when most of what is far below has been reached from nearer by.
        let is_steep = ready.is_empty();
        if is_steep {
            ready = std::mem::take(&mut awaiting_steep);
        } else {
            awaiting_steep.extend(&ready);
        }
        if ready.is_empty() {
            return Ok(());
        }
        // What has just been reached may have a throw that nothing before it had.
        let mut misses = vec![0; total];
        // Neighbours go into different batches, so that the first attempts at a patch come from all round.
        ready.sort_by_key(|patch| patch.index.reverse_bits());
        unreached.retain(|_, patches| {
            patches.retain(|patch| !graph.is_reached(patch.region));
            !patches.is_empty()
        });
        for batch in ready.chunks(BATCH_SIZE) {
            progress.checkpoint()?;
            let throws = ThrowBatch {
                judge,
                grid,
                graph,
                all: &all,
                unreached: &unreached,
                misses: &misses,
                range,
                is_steep,
            };
            let landed = batch
                .par_iter()
                .map(|patch| throws.throw_from(patch, progress));
            let landed = landed.collect::<Result<Vec<_>>>()?;
            for (patch, (regions, missed)) in batch.iter().zip(landed) {
                missed.into_iter().for_each(|index| misses[index] += 1);
                for region in regions {
                    graph.link(patch.region, region);
                }
            }
            thrown += if is_steep { 0 } else { batch.len() };
            // The progress is counted in rows of the grid.
            while rows_reported < thrown * grid.columns.y as usize / total {
                rows_reported += 1;
                progress.advance();
            }
        }
    }
}
