//! Joins cells into regions by walking, and regions to each other by falls and throws.

use std::collections::{BTreeMap, BTreeSet};

use glam::{IVec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::Status;
use super::cells::{Cell, Grid, walks};
use crate::level::Place;
use crate::math::{flat, plan_distance};
use crate::progress::Progress;
use crate::sim::Judge;
use crate::sim::body::Body;
use crate::sim::walker::Walker;

const HAND_HEIGHT: f32 = 1.2;
/// Throws are tried between patches: the cells of one region within one square of about this side.
const PATCH: f32 = 2.0;
/// This many patches throw at once, all knowing the same links, so the result doesn't depend on the cores.
const BATCH: usize = 64;
const STEPS: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];

#[derive(Default)]
pub struct Graph {
    /// For each cell, the first cell of its region.
    pub regions: Vec<u32>,
    links: BTreeSet<(u32, u32)>,
    back_links: BTreeSet<(u32, u32)>,
    reached: BTreeSet<u32>,
    /// Those with a way to the spawn.
    home: BTreeSet<u32>,
}

struct Patch {
    region: u32,
    /// The cell nearest to its middle, then the outermost in eight directions.
    stands: Vec<Vec3>,
    /// The same among the cells that can be landed on.
    targets: Vec<Vec3>,
}

fn outermost(cells: impl Iterator<Item = Vec3> + Clone) -> Vec<Vec3> {
    let middle = cells.clone().sum::<Vec3>() / cells.clone().count() as f32;
    let best = |score: &dyn Fn(Vec3) -> f32| cells.clone().max_by(|a, b| score(*a).total_cmp(&score(*b)));
    let outward = (0..8).map(|i| {
        best(&|at| at.dot(crate::math::forward(i as f32 * std::f32::consts::FRAC_PI_4)) - 0.01 * at.distance(middle))
    });
    std::iter::once(best(&|at| -at.distance(middle))).chain(outward).flatten().collect()
}

fn root(parents: &mut [u32], mut cell: u32) -> u32 {
    while parents[cell as usize] != cell {
        parents[cell as usize] = parents[parents[cell as usize] as usize];
        cell = parents[cell as usize];
    }
    cell
}

/// Where a walk in this direction ends, if it goes over an edge or squeezes past something.
fn stumble(body: &Body, grid: &Grid, from: Vec3, step: IVec2) -> Option<usize> {
    let way = crate::math::raised(step.as_vec2(), 0.0) * grid.size;
    let waist = body.capsule(from).base;
    if !body.is_clear(waist, waist + way * (1.0 + body.radius / grid.size)) {
        return None;
    }
    let mut walker = Walker::at(body, from);
    walker.walk(body, way);
    if walker.ground.is_some() {
        if plan_distance(walker.feet, from) < 0.5 * grid.size {
            return None;
        }
        walker.walk(body, way);
    }
    for _ in 0..200 {
        if walker.ground.is_some() || walker.wedge.is_some() || walker.feet.y < body.world.bounds.min.y - 1.0 {
            break;
        }
        walker.fall(body, 0.1);
    }
    walker.ground.and_then(|_| grid.cell_at(body, walker.feet))
}

impl Graph {
    pub fn by_walking(judge: &Judge, grid: &Grid, progress: &Progress) -> Self {
        let body = judge.body();
        let row = |z: i32| {
            progress.advance();
            let (mut joins, mut falls) = (Vec::new(), Vec::new());
            for (column, step) in (0..grid.columns.x).flat_map(|x| STEPS.map(|step| (IVec2::new(x, z), step))) {
                for from in grid.cells_in(column) {
                    let here = &grid.cells[from];
                    let joined = |&to: &usize| {
                        let there = &grid.cells[to];
                        let rise = there.feet.y - here.feet.y;
                        let plain = |cell: &Cell| cell.is_roomy && cell.has_footing;
                        // The feet's discs and a narrow gap span the step, so open ground needs no walker.
                        let open = plain(here) && plain(there) && rise.abs() < 0.5 * grid.size && grid.size <= 0.25;
                        open || rise.abs() <= body.step + 1.5 * grid.size && walks(&body, here.feet, there.feet)
                    };
                    match grid.cells_in(column + step).find(joined) {
                        Some(to) => joins.push((from as u32, to as u32)),
                        None if grid.is_at_rim(here.feet) => {}
                        None => falls.extend(stumble(&body, grid, here.feet, step).map(|to| (from as u32, to as u32))),
                    }
                }
            }
            joins.sort_unstable();
            (joins, falls)
        };
        let (joins, falls): (Vec<_>, Vec<_>) = (0..grid.columns.y).into_par_iter().map(row).unzip();
        let (joins, mut one_way) = (joins.concat(), falls.concat());
        let mut parents: Vec<u32> = (0..grid.cells.len() as u32).collect();
        for &(from, to) in &joins {
            if joins.binary_search(&(to, from)).is_ok() {
                let (a, b) = (root(&mut parents, from), root(&mut parents, to));
                parents[a.max(b) as usize] = a.min(b);
            } else {
                one_way.push((from, to));
            }
        }
        let mut graph = Self {
            regions: (0..parents.len() as u32).map(|cell| root(&mut parents, cell)).collect(),
            ..Self::default()
        };
        one_way.into_iter().for_each(|(from, to)| graph.link(graph.regions[from as usize], graph.regions[to as usize]));
        graph
    }

    fn link(&mut self, from: u32, to: u32) {
        if from != to && self.links.insert((from, to)) {
            self.back_links.insert((to, from));
            if self.reached.contains(&from) {
                spread(&self.links, &mut self.reached, to);
            }
            if self.home.contains(&to) {
                spread(&self.back_links, &mut self.home, from);
            }
        }
    }

    /// Whether a link would tell anything new.
    fn needs(&self, from: u32, to: u32) -> bool {
        from != to && !self.links.contains(&(from, to)) && !(self.home.contains(&from) && self.reached.contains(&to))
    }

    fn patches(&self, grid: &Grid) -> BTreeMap<[i32; 2], Vec<Patch>> {
        let mut groups: BTreeMap<_, Vec<&Cell>> = BTreeMap::new();
        for (cell, &region) in grid.cells.iter().zip(&self.regions) {
            let storey = (cell.feet.y / PATCH).floor() as i32;
            groups.entry((tile_of(cell.feet).to_array(), region, storey)).or_default().push(cell);
        }
        let mut tiles: BTreeMap<_, Vec<Patch>> = BTreeMap::new();
        for ((tile, region, _), cells) in groups {
            let targets = outermost(cells.iter().filter(|cell| cell.is_landing).map(|cell| cell.feet));
            tiles.entry(tile).or_default().push(Patch {
                region,
                stands: outermost(cells.iter().map(|cell| cell.feet)),
                targets,
            });
        }
        tiles
    }

    pub fn flood(&mut self, judge: &Judge, grid: &Grid, start: Vec3, progress: &Progress) {
        let Some(first) = grid.cell_at(&judge.body(), start).map(|cell| self.regions[cell]) else { return };
        spread(&self.links, &mut self.reached, first);
        spread(&self.back_links, &mut self.home, first);
        let tiles = self.patches(grid);
        let mut waiting: Vec<&Patch> = tiles.values().flatten().collect();
        let (total, mut thrown, mut shown) = (waiting.len(), 0, 0);
        loop {
            let ready: Vec<&Patch> = waiting.extract_if(.., |patch| self.reached.contains(&patch.region)).collect();
            if ready.is_empty() {
                return;
            }
            for batch in ready.chunks(BATCH) {
                let found: Vec<_> = batch.par_iter().map(|patch| self.throw_from(judge, grid, &tiles, patch)).collect();
                batch
                    .iter()
                    .zip(found)
                    .for_each(|(patch, found)| found.into_iter().for_each(|to| self.link(patch.region, to)));
                thrown += batch.len();
                let due = thrown * grid.columns.y as usize / total;
                (std::mem::replace(&mut shown, due)..due).for_each(|_| progress.advance());
            }
        }
    }

    /// The regions that throws from a patch land on.
    fn throw_from(
        &self,
        judge: &Judge,
        grid: &Grid,
        tiles: &BTreeMap<[i32; 2], Vec<Patch>>,
        source: &Patch,
    ) -> Vec<u32> {
        let settings = &judge.settings;
        let range = settings
            .teleport
            .max_distance
            .min(settings.arc.speed * settings.arc.max_flight)
            .min(2.0 * settings.audit.radius);
        let (tile, reach, mut found) = (tile_of(source.stands[0]), (range / PATCH).ceil() as i32 + 1, Vec::new());
        let strips =
            (tile.x - reach..=tile.x + reach).flat_map(|x| tiles.range([x, tile.y - reach]..=[x, tile.y + reach]));
        for patch in strips
            .flat_map(|(_, patches)| patches)
            .filter(|patch| patch.region != source.region && !patch.targets.is_empty())
        {
            let way_home = found.iter().any(|region| self.home.contains(region));
            if found.contains(&patch.region)
                || !self.needs(source.region, patch.region)
                || way_home && self.reached.contains(&patch.region)
            {
                continue;
            }
            let nearest = |among: &[Vec3], to: Vec3| {
                among
                    .iter()
                    .copied()
                    .min_by(|a, b| plan_distance(*a, to).total_cmp(&plan_distance(*b, to)))
                    .unwrap_or(to)
            };
            let near_target = nearest(&patch.targets, source.stands[0]);
            let edge = nearest(&source.stands, near_target);
            // Aiming a little under the edge of a ledge lets assist lift the landing onto it.
            let under_edge = near_target - flat(near_target - edge).normalize_or_zero() * 0.15 - Vec3::Y * 0.25;
            let pairs = [(edge, near_target), (source.stands[0], patch.targets[0]), (edge, under_edge)];
            let lands = |(feet, target): (Vec3, Vec3), velocity: Vec3| {
                let hand = feet + Vec3::Y * HAND_HEIGHT;
                judge
                    .cast(hand, velocity)
                    .1
                    .filter(|hit| plan_distance(hit.point, target) < 0.75 && hit.point.y > target.y - 2.0)?;
                let landing = judge
                    .throw_standing(hand, velocity, feet + Vec3::Y * settings.body.eye_height(), feet.y)
                    .outcome
                    .ok()?;
                grid.cell_at(&judge.body(), landing.feet).map(|cell| self.regions[cell])
            };
            let throws = pairs.into_iter().filter(|(feet, target)| plan_distance(*feet, *target) <= range + 0.5);
            for region in throws.flat_map(|pair| {
                ballistics(judge, pair.1 - pair.0 - Vec3::Y * HAND_HEIGHT).filter_map(move |v| lands(pair, v))
            }) {
                found.extend((!found.contains(&region)).then_some(region));
                if region == patch.region {
                    break;
                }
            }
        }
        found
    }

    pub fn statuses(&self, judge: &Judge, grid: &Grid, start: Option<Place>) -> Vec<Option<Status>> {
        let body = judge.body();
        let firm: BTreeSet<u32> = grid
            .cells
            .iter()
            .zip(&self.regions)
            .filter(|(cell, _)| cell.has_footing)
            .map(|(_, region)| *region)
            .collect();
        let inside_out = start.is_some_and(|start| !body.is_on_front_face(start.feet));
        let status = |(cell, region): (&Cell, &u32)| match (self.reached.contains(region), self.home.contains(region)) {
            (true, true) => Some(Status::Reachable),
            (true, false) => Some(Status::Trapped),
            (false, _) => (firm.contains(region) && !body.surroundings(cell.feet).is_buried(inside_out))
                .then_some(Status::Unreachable),
        };
        grid.cells.par_iter().zip(&self.regions).map(status).collect()
    }
}

fn tile_of(feet: Vec3) -> IVec2 {
    (feet.xz() / PATCH).floor().as_ivec2()
}

fn spread(links: &BTreeSet<(u32, u32)>, known: &mut BTreeSet<u32>, from: u32) {
    let mut open = vec![from];
    while let Some(region) = open.pop() {
        if known.insert(region) {
            open.extend(links.range((region, 0)..=(region, u32::MAX)).map(|link| link.1));
        }
    }
}

/// The low and the high throw that pass through `offset`, if it is within reach.
fn ballistics(judge: &Judge, offset: Vec3) -> impl Iterator<Item = Vec3> + use<> {
    let (speed, gravity) = (judge.settings.arc.speed, judge.settings.arc.gravity.max(1e-3));
    let (direction, far) = (flat(offset).normalize_or(Vec3::X), flat(offset).length().max(1e-3));
    let root = (speed.powi(4) - gravity * (gravity * far * far + 2.0 * offset.y * speed * speed)).sqrt();
    let rises = [
        (gravity * far * far + 2.0 * offset.y * speed * speed) / (speed * speed + root),
        (speed * speed + root) / gravity,
    ];
    rises
        .into_iter()
        .filter(|rise| rise.is_finite())
        .map(move |rise| (direction * far + Vec3::Y * rise).normalize() * speed)
}
