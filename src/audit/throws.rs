//! Links regions by throws, outward from the start.

use std::collections::BTreeMap;
use std::f32::consts::FRAC_PI_4;
use std::sync::OnceLock;

use glam::{IVec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::graph::Graph;
use super::grid::{Cell, Grid};
use crate::error::Result;
use crate::math::{flat, forward, plan_distance};
use crate::progress::Progress;
use crate::settings::ArcSettings;
use crate::teleport::ways::Way;
use crate::teleport::{Judge, Thrower};
use crate::world::Parabola;

const HAND_HEIGHT: f32 = 1.2;
/// The side of a tile, and the height of a plot.
const TILE: f32 = 2.0;
/// This many plots throw at once, all knowing the same links, so the result doesn't depend on the
/// cores.
const BATCH: usize = 64;
/// Of cells that are equally far out, this picks the one in the middle of the edge.
const TOWARDS_THE_MIDDLE: f32 = 0.01;
/// Aiming this far before and under the edge of a ledge lets assist lift the landing onto it.
const BEFORE_THE_EDGE: f32 = 0.15;
const UNDER_THE_EDGE: f32 = 0.25;
/// A throw is worth judging if it hits this near to its target, seen from above, and no lower than
/// this under it.
const NEAR_MISS: f32 = 0.75;
const LOW_MISS: f32 = 2.0;
/// Assist brings back a throw that is this much too far.
const ASSIST_REACH: f32 = 0.5;
/// A throw from higher up than its range, and than these metres, comes down at over 45 degrees.
const LEAST_PLUNGE: f32 = 8.0;
/// Keeps the ballistics finite without gravity, and for a throw straight up or down.
const NEARLY_NONE: f32 = 1e-3;

/// The cells of one region within one tile. Throws are tried between plots.
struct Plot {
    region: u32,
    /// The cell nearest to its middle, then the outermost in eight directions.
    stands: Vec<Vec3>,
    /// The same among the cells that can be landed on.
    targets: Vec<Vec3>,
    is_roofed: OnceLock<bool>,
}

type PlotsByTile<'a> = BTreeMap<[i32; 2], Vec<&'a Plot>>;

fn tile_of(feet: Vec3) -> IVec2 {
    (feet.xz() / TILE).floor().as_ivec2()
}

fn outermost(cells: impl Iterator<Item = Vec3> + Clone) -> Vec<Vec3> {
    let middle = cells.clone().sum::<Vec3>() / cells.clone().count() as f32;
    let best =
        |score: &dyn Fn(Vec3) -> f32| cells.clone().max_by(|a, b| score(*a).total_cmp(&score(*b)));
    let mut found = Vec::from_iter(best(&|at| -at.distance(middle)));
    for eighth in 0..8 {
        let outward = forward(eighth as f32 * FRAC_PI_4);
        found.extend(best(&|at| {
            at.dot(outward) - TOWARDS_THE_MIDDLE * at.distance(middle)
        }));
    }
    found
}

fn plots_by_tile(
    grid: &Grid,
    graph: &Graph,
    progress: &Progress,
) -> Result<BTreeMap<[i32; 2], Vec<Plot>>> {
    let mut groups: BTreeMap<_, Vec<&Cell>> = BTreeMap::new();
    for (cell, &region) in grid.cells.iter().zip(&graph.regions) {
        progress.go_on()?;
        let storey = (cell.feet.y / TILE).floor() as i32;
        groups
            .entry((tile_of(cell.feet).to_array(), region, storey))
            .or_default()
            .push(cell);
    }
    let mut tiles: BTreeMap<_, Vec<Plot>> = BTreeMap::new();
    for ((tile, region, _), cells) in groups {
        progress.go_on()?;
        let landings = cells.iter().filter(|cell| cell.is_landing());
        tiles.entry(tile).or_default().push(Plot {
            region,
            stands: outermost(cells.iter().map(|cell| cell.feet)),
            targets: outermost(landings.map(|cell| cell.feet)),
            is_roofed: OnceLock::new(),
        });
    }
    Ok(tiles)
}

/// The low and the high throw that pass through `offset`, if it is within reach.
fn ballistics(arc: &ArcSettings, offset: Vec3) -> impl Iterator<Item = Vec3> + use<> {
    let speed = arc.speed;
    let gravity = arc.gravity.max(NEARLY_NONE);
    let direction = flat(offset).normalize_or(Vec3::X);
    let far = flat(offset).length().max(NEARLY_NONE);
    let demand = gravity * far * far + 2.0 * offset.y * speed * speed;
    let root = (speed.powi(4) - gravity * demand).sqrt();
    let rises = [
        demand / (speed * speed + root),
        (speed * speed + root) / gravity,
    ];
    let possible = rises.into_iter().filter(|rise| rise.is_finite());
    possible.map(move |rise| (direction * far + Vec3::Y * rise).normalize() * speed)
}

fn nearest(among: &[Vec3], to: Vec3) -> Vec3 {
    let by_distance = |a: &Vec3, b: &Vec3| plan_distance(*a, to).total_cmp(&plan_distance(*b, to));
    among.iter().copied().min_by(by_distance).unwrap_or(to)
}

/// What the throws of one batch share.
struct Volley<'a> {
    judge: &'a Judge,
    grid: &'a Grid,
    graph: &'a Graph,
    /// The plots that have a place to land.
    all: &'a PlotsByTile<'a>,
    /// Those of them that were not reached when they were last sorted out.
    unreached: &'a PlotsByTile<'a>,
    range: f32,
    /// It throws only at what is far below, or else only at the rest.
    plunges: bool,
}

impl Volley<'_> {
    /// The region in which a throw from `feet` lands, if it comes down near its target.
    fn lands_in(&self, feet: Vec3, target: Vec3, velocity: Vec3) -> Option<u32> {
        let rules = self.judge.rules();
        let hand = feet + Vec3::Y * HAND_HEIGHT;
        let hit = self
            .judge
            .first_hit(&Parabola::new(hand, velocity, rules.arc.gravity))?;
        if plan_distance(hit.point, target) >= NEAR_MISS || hit.point.y <= target.y - LOW_MISS {
            return None;
        }
        let thrower = Thrower::upright(&self.judge.body(), feet);
        let landing = self
            .judge
            .throw_by(thrower, hand, velocity, &mut |_| Way::Found)
            .outcome
            .ok()?;
        let cell = self.grid.cell_at(&self.judge.body(), landing.feet)?;
        Some(self.graph.regions[cell])
    }

    /// Throws at a plot until one lands there, and adds every region that any lands in to `found`.
    fn throw_at(&self, source: &Plot, plot: &Plot, found: &mut Vec<u32>) {
        let near_target = nearest(&plot.targets, source.stands[0]);
        let edge = nearest(&source.stands, near_target);
        let onward = flat(near_target - edge).normalize_or_zero();
        let under_edge = near_target - onward * BEFORE_THE_EDGE - Vec3::Y * UNDER_THE_EDGE;
        for (feet, target) in [
            (edge, near_target),
            (source.stands[0], plot.targets[0]),
            (edge, under_edge),
        ] {
            if plan_distance(feet, target) > self.range + ASSIST_REACH {
                continue;
            }
            for velocity in ballistics(
                &self.judge.rules().arc,
                target - feet - Vec3::Y * HAND_HEIGHT,
            ) {
                let Some(region) = self.lands_in(feet, target, velocity) else {
                    continue;
                };
                if !found.contains(&region) {
                    found.push(region);
                }
                if region == plot.region {
                    return;
                }
            }
        }
    }

    /// Whether nothing can come steeply down on it. Then the storeys far above need not try.
    fn is_roofed(&self, plot: &Plot) -> bool {
        let slants = (0..16).map(|step| {
            let lean = if step < 8 { 0.4 } else { 1.0 };
            forward(step as f32 * FRAC_PI_4) * lean
        });
        let is_stopped = |from: Vec3, slant: Vec3| {
            let to = from + (Vec3::Y + slant) * (LEAST_PLUNGE - HAND_HEIGHT);
            let world = self.judge.world();
            world
                .cast_segment(from, to, self.judge.arc_filter())
                .is_some()
        };
        *plot.is_roofed.get_or_init(|| {
            plot.targets.iter().all(|&target| {
                let mut ways_up = slants.clone().chain([Vec3::ZERO]);
                ways_up.all(|slant| is_stopped(target + Vec3::Y * UNDER_THE_EDGE, slant))
            })
        })
    }

    fn is_worth_a_throw(&self, source: &Plot, plot: &Plot, found: &[u32]) -> bool {
        let drop = source.stands[0].y - plot.targets[0].y;
        let is_far_below = drop > self.range.max(LEAST_PLUNGE);
        if is_far_below != self.plunges || is_far_below && self.is_roofed(plot) {
            return false;
        }
        if found.contains(&plot.region) || !self.graph.needs(source.region, plot.region) {
            return false;
        }
        let has_way_home = found.iter().any(|&region| self.graph.leads_home(region));
        !(has_way_home && self.graph.is_reached(plot.region))
    }

    /// The regions that throws from a plot land in.
    fn throw_from(&self, source: &Plot, progress: &Progress) -> Result<Vec<u32>> {
        let tile = tile_of(source.stands[0]);
        let reach = (self.range / TILE).ceil() as i32 + 1;
        // From a place with a way home, only a throw to somewhere new can tell anything.
        let tiles = if self.graph.leads_home(source.region) {
            self.unreached
        } else {
            self.all
        };
        let mut found = Vec::new();
        for x in tile.x - reach..=tile.x + reach {
            let strip = tiles.range([x, tile.y - reach]..=[x, tile.y + reach]);
            for plot in strip.flat_map(|(_, plots)| plots) {
                if self.is_worth_a_throw(source, plot, &found) {
                    progress.go_on()?;
                    self.throw_at(source, plot, &mut found);
                }
            }
        }
        Ok(found)
    }
}

/// Throws from every plot that is reached, until no more are.
pub fn flood(judge: &Judge, grid: &Grid, graph: &mut Graph, progress: &Progress) -> Result<()> {
    let rules = judge.rules();
    let longest_flight = rules.arc.speed * rules.arc.max_flight;
    let range = rules
        .teleport
        .max_distance
        .min(longest_flight)
        .min(2.0 * grid.radius);
    let tiles = plots_by_tile(grid, graph, progress)?;
    let mut all = PlotsByTile::new();
    for (tile, plots) in &tiles {
        let with_a_landing = plots.iter().filter(|plot| !plot.targets.is_empty());
        all.insert(*tile, with_a_landing.collect());
    }
    let mut unreached = all.clone();
    let mut waiting: Vec<&Plot> = tiles.values().flatten().collect();
    let total = waiting.len();
    let mut thrown = 0;
    let mut rows_shown = 0;
    let mut yet_to_plunge = Vec::new();
    loop {
        let mut ready: Vec<&Plot> = waiting
            .extract_if(.., |plot| graph.is_reached(plot.region))
            .collect();
        // Those come last, when most of what is far below has been reached from nearer by.
        let plunges = ready.is_empty();
        if plunges {
            ready = std::mem::take(&mut yet_to_plunge);
        } else {
            yet_to_plunge.extend(&ready);
        }
        if ready.is_empty() {
            return Ok(());
        }
        unreached.retain(|_, plots| {
            plots.retain(|plot| !graph.is_reached(plot.region));
            !plots.is_empty()
        });
        for batch in ready.chunks(BATCH) {
            progress.go_on()?;
            let volley = Volley {
                judge,
                grid,
                graph,
                all: &all,
                unreached: &unreached,
                range,
                plunges,
            };
            let landed = batch
                .par_iter()
                .map(|plot| volley.throw_from(plot, progress));
            for (plot, regions) in batch.iter().zip(landed.collect::<Result<Vec<_>>>()?) {
                for region in regions {
                    graph.link(plot.region, region);
                }
            }
            thrown += if plunges { 0 } else { batch.len() };
            // The progress is counted in rows of the grid.
            while rows_shown < thrown * grid.columns.y as usize / total {
                rows_shown += 1;
                progress.advance();
            }
        }
    }
}
