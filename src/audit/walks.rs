//! Joins cells into regions by walking, and regions to each other by falls and ladders.

use glam::{IVec2, Vec3};
use rayon::prelude::*;

use super::graph::RegionGraph;
use super::grid::{Cell, Grid, can_walk};
use crate::body::{BOUNDS_MARGIN, Body, Walker};
use crate::error::Result;
use crate::math::{from_xz, horizontal_distance};
use crate::pathfinding;
use crate::progress::Progress;
use crate::teleport::Judge;
use crate::world::Capsule;

const NEIGHBOUR_OFFSETS: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];
/// The foot and a narrow gap span cells up to this size, so open ground needs no walker.
const MAX_SPANNED_CELL_SIZE: f32 = 0.25;
/// The time step with which a fall is simulated.
const FALL_TIME_STEP: f32 = 0.1;
const MAX_FALL_STEPS: usize = 200;
/// A clear drop of at least this many metres is skipped in one move.
const MIN_SKIPPED_DROP: f32 = 0.5;

/// A body that is wedged for this many steps of a fall will not slide off.
const MAX_WEDGED_STEPS: usize = 5;

/// A place where a body that walks off the ground stays stuck.
#[derive(Clone, Copy)]
pub struct Wedge {
    /// The cell that the body came from.
    pub from: usize,
    pub feet: Vec3,
}

/// Where a walk ends that does not lead straight to a neighbouring cell.
enum WalkEnd {
    OnCell(usize),
    Wedged { feet: Vec3 },
}

/// A move from one cell to another, by their indices.
type Move = (u32, u32);

#[derive(Default)]
struct Moves {
    /// The walks to a neighbouring cell, sorted.
    walks: Vec<Move>,
    /// The moves over an edge, or squeezing past something.
    one_way: Vec<Move>,
    wedges: Vec<Wedge>,
}

fn can_step(body: &Body, grid: &Grid, here: &Cell, there: &Cell) -> bool {
    let rise = there.feet.y - here.feet.y;
    let is_clear_ground = |cell: &Cell| cell.has_clearance && cell.has_footing;
    let is_open = is_clear_ground(here)
        && is_clear_ground(there)
        && rise.abs() < 0.5 * grid.cell_size
        && grid.cell_size <= MAX_SPANNED_CELL_SIZE;
    is_open || can_walk(body, here.feet, there.feet)
}

/// A depth by which a body in the air can drop and hit nothing. Simulating that fall step by step
/// would make a tower cost the square of its height.
fn clear_drop(body: &Body, feet: Vec3) -> f32 {
    let is_open = |depth: &f32| {
        let shaft = Capsule {
            base: feet - Vec3::Y * *depth,
            length: depth + body.height - body.radius,
            radius: body.radius,
        };
        body.world.find_overlap(shaft, body.ground).is_none()
    };
    let depths = std::iter::successors(Some(MIN_SKIPPED_DROP), |depth| Some(2.0 * depth));
    let within_world = depths.take_while(|&depth| depth < 2.0 * body.depth_to_bottom(feet));
    within_world.take_while(is_open).last().unwrap_or(0.0)
}

/// Where a walk in this direction ends, if it goes over an edge or squeezes past something.
fn simulate_walk(body: &Body, grid: &Grid, from: Vec3, step: IVec2) -> Option<WalkEnd> {
    let displacement = from_xz(step.as_vec2(), 0.0) * grid.cell_size;
    let waist = body.capsule(from).base;
    if !body.is_clear(
        waist,
        waist + displacement * (1.0 + body.radius / grid.cell_size),
    ) {
        return None;
    }
    let mut walker = Walker::at(body, from);
    walker.walk(body, displacement);
    if walker.ground.is_some() {
        if horizontal_distance(walker.feet, from) < 0.5 * grid.cell_size {
            return None;
        }
        walker.walk(body, displacement);
    }
    let mut wedged_steps = 0;
    for _ in 0..MAX_FALL_STEPS {
        if walker.ground.is_some() {
            return grid.cell_at(body, walker.feet).map(WalkEnd::OnCell);
        }
        if wedged_steps == MAX_WEDGED_STEPS {
            return Some(WalkEnd::Wedged { feet: walker.feet });
        }
        if walker.feet.y < body.world_bottom() - BOUNDS_MARGIN {
            break;
        }
        walker.feet.y -= clear_drop(body, walker.feet);
        walker.fall(body, FALL_TIME_STEP);
        wedged_steps += usize::from(walker.wedge.is_some());
    }
    None
}

fn moves_from_row(body: &Body, grid: &Grid, z: i32, progress: &Progress) -> Result<Moves> {
    let mut moves = Moves::default();
    for x in 0..grid.columns.x {
        progress.checkpoint()?;
        let column = IVec2::new(x, z);
        for step in NEIGHBOUR_OFFSETS {
            for from in grid.cells_in(column) {
                let here = &grid.cells[from];
                let mut neighbours = grid.cells_near_height(body, column + step, here.feet.y);
                if let Some(to) = neighbours.find(|&to| can_step(body, grid, here, &grid.cells[to]))
                {
                    moves.walks.push((from as u32, to as u32));
                } else if !grid.is_at_rim(here.feet) {
                    match simulate_walk(body, grid, here.feet, step) {
                        Some(WalkEnd::OnCell(to)) => moves.one_way.push((from as u32, to as u32)),
                        Some(WalkEnd::Wedged { feet }) => moves.wedges.push(Wedge { from, feet }),
                        None => {}
                    }
                }
            }
        }
    }
    moves.walks.sort_unstable();
    progress.advance();
    Ok(moves)
}

/// Union-find with path halving: returns the first cell of the set that `cell` is in.
fn find_root(parents: &mut [u32], mut cell: u32) -> u32 {
    while parents[cell as usize] != cell {
        parents[cell as usize] = parents[parents[cell as usize] as usize];
        cell = parents[cell as usize];
    }
    cell
}

/// Builds the region graph from walks and falls, and finds where the body wedges.
pub fn build_region_graph(
    body: &Body,
    grid: &Grid,
    progress: &Progress,
) -> Result<(RegionGraph, Vec<Wedge>)> {
    let rows = (0..grid.columns.y)
        .into_par_iter()
        .map(|z| moves_from_row(body, grid, z, progress));
    let mut walks = Vec::new();
    let mut one_way = Vec::new();
    let mut wedges = Vec::new();
    for row in rows.collect::<Result<Vec<_>>>()? {
        walks.extend(row.walks);
        one_way.extend(row.one_way);
        wedges.extend(row.wedges);
    }
    let cells = grid.cells.len() as u32;
    let mut parents: Vec<u32> = (0..cells).collect();
    for &(from, to) in &walks {
        progress.checkpoint()?;
        if walks.binary_search(&(to, from)).is_ok() {
            let one = find_root(&mut parents, from);
            let other = find_root(&mut parents, to);
            parents[one.max(other) as usize] = one.min(other);
        } else {
            one_way.push((from, to));
        }
    }
    let mut graph = RegionGraph::new(
        (0..cells)
            .map(|cell| find_root(&mut parents, cell))
            .collect(),
    );
    for (from, to) in one_way {
        graph.link(graph.regions[from as usize], graph.regions[to as usize]);
    }
    Ok((graph, wedges))
}

/// Links the regions at the ends of each ladder, in each direction in which a teleport may go.
pub fn link_ladders(judge: &Judge, grid: &Grid, graph: &mut RegionGraph) {
    let (body, limits) = (judge.body(), &judge.rules().teleport);
    for [from, to] in judge.ladder_ends().flat_map(|[a, b]| [[a, b], [b, a]]) {
        let rise = to.point.y - from.point.y;
        if !body.is_no_teleport(&to)
            && (-limits.max_drop..=limits.max_rise).contains(&rise)
            && let [Some(from), Some(to)] = [from, to].map(|end| grid.cell_at(&body, end.point))
        {
            graph.link(graph.regions[from], graph.regions[to]);
        }
    }
}

/// Links the regions that the walker gets between by paths that the grid is too coarse for, such as
/// a spiral stair.
pub fn link_winding_paths(
    judge: &Judge,
    grid: &Grid,
    graph: &mut RegionGraph,
    start: Vec3,
    progress: &Progress,
) -> Result<()> {
    /// The extra nav nodes allowed, since those where the body only just fits have no cell.
    const SPARE_NODES: usize = 100_000;

    let max_nodes = 2
        * (grid.cells.len() as f32 * (grid.cell_size / pathfinding::CELL_SIZE).powi(2)) as usize
        + SPARE_NODES;
    let body = &judge.body();
    let footsteps = pathfinding::reachable_places(
        body,
        judge.links(),
        start,
        grid.radius,
        max_nodes,
        progress,
    )?;
    let cells: Vec<_> = footsteps
        .par_iter()
        .map(|node| grid.cell_at(body, node.feet))
        .collect();
    let mut regions: Vec<Option<u32>> = Vec::new();
    for (node, cell) in footsteps.iter().zip(cells) {
        let inherited = regions.get(node.predecessor).copied().flatten();
        regions.push(cell.map(|cell| graph.regions[cell]).or(inherited));
    }
    for (node, from) in footsteps.iter().zip(&regions) {
        let Some(from) = *from else { continue };
        for to in node.successors.iter().filter_map(|&next| regions[next]) {
            graph.link(from, to);
        }
    }
    Ok(())
}
