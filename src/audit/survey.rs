//! Runs the audit's phases, and builds its debug view.

use glam::{Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::graph::RegionGraph;
use super::grid::{Cell, Grid};
use super::{crevices, regions, throws, walks};
use crate::body::{Body, Surroundings};
use crate::error::Result;
use crate::level::{AlphaMode, Level, Material, Mesh, Place};
use crate::math::plane_height;
use crate::progress::Progress;
use crate::settings::{AuditSettings, Reach};
use crate::teleport::Judge;
use crate::world::World;

/// Progress counts the grid's rows once for each phase: sampling, walking and throwing.
const PHASES: usize = 3;
/// A tile's half-size, as a fraction of a cell's side. It is under a half so that the ground shows
/// between tiles.
const TILE_HALF_SIZE: f32 = 0.42;
/// Tiles float this far over the ground, so that bumps don't poke through.
const TILE_LIFT: f32 = 0.02;
const TILE_OPACITY: f32 = 0.7;
/// This gamma is near enough to the sRGB curve.
const GAMMA: f32 = 2.2;

/// Whether a cell can be reached from the start, and has a path back.
#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Reachable,
    Trapped,
    Unreachable,
}

impl Status {
    /// The status's colour, in sRGB. The colours differ in lightness too, for those who can't tell
    /// red from green.
    pub fn colour(self) -> [u8; 3] {
        match self {
            Self::Reachable => [64, 190, 150],
            Self::Trapped => [205, 40, 30],
            Self::Unreachable => [250, 215, 110],
        }
    }
}

/// A cell that counts as floor, with its status and region.
#[derive(Clone, Copy)]
pub struct FloorCell<'a> {
    pub index: usize,
    pub cell: &'a Cell,
    pub status: Status,
    pub region: u32,
}

/// The result of an audit: the sampled ground and the status of each cell.
pub struct Survey {
    pub(super) grid: Grid,
    pub(super) start: Option<Place>,
    /// The crevices that can be fallen into, each as the positions where the body sticks.
    pub(super) crevices: Vec<Vec<Vec3>>,
    /// Whether the level's faces are wound the wrong way, to judge by the start.
    pub(super) inside_out: bool,
    /// For each cell, its region.
    pub(super) regions: Vec<u32>,
    /// For each region's ID, its number of cells.
    region_sizes: Vec<u32>,
    /// The region graph as it was before any throw.
    walk_graph: RegionGraph,
    /// The status of each cell. `None` for floor that does not count: inside a solid, or too narrow
    /// to stand on.
    statuses: Vec<Option<Status>>,
}

fn classify_cells(
    body: &Body,
    grid: &Grid,
    graph: &RegionGraph,
    inside_out: bool,
    progress: &Progress,
) -> Result<Vec<Option<Status>>> {
    let status = |cells: &Vec<usize>| {
        progress.checkpoint()?;
        let region = graph.regions[cells[0]];
        Ok(if !graph.is_reached(region) {
            let is_floor = cells.iter().any(|&cell| grid.cells[cell].has_footing)
                && !regions::is_inside_solid(body, grid, cells, inside_out);
            is_floor.then_some(Status::Unreachable)
        } else if graph.reaches_start(region) {
            Some(Status::Reachable)
        } else {
            Some(Status::Trapped)
        })
    };
    let regions = regions::group(0..grid.cells.len(), &graph.regions);
    let by_region: Vec<_> = regions.par_iter().map(status).collect::<Result<_>>()?;
    let mut statuses = vec![None; grid.cells.len()];
    for (cells, status) in regions.iter().zip(by_region) {
        for &cell in cells {
            statuses[cell] = status;
        }
    }
    Ok(statuses)
}

impl Survey {
    pub fn run(
        judge: &Judge,
        settings: &AuditSettings,
        start: Option<Place>,
        progress: &Progress,
    ) -> Result<Self> {
        let body = judge.body();
        let mut grid = Grid::new(&body, settings, start)?;
        progress.add_total(PHASES * grid.columns.y as usize);
        grid.sample(&body, progress)?;
        let (mut graph, wedges) = walks::build_region_graph(&body, &grid, progress)?;
        walks::link_ladders(judge, &grid, &mut graph);
        let inside_out =
            start.is_some_and(|start| !Surroundings::has_front_face_under(&body, start.feet));
        let mut walk_graph = RegionGraph::default();
        if let Some(start) = start
            && let Some(cell) = grid.cell_at(&body, start.feet)
        {
            graph.set_start(graph.regions[cell]);
            if judge.rules().teleport.reach != Reach::Anywhere {
                walks::link_winding_paths(judge, &grid, &mut graph, start.feet, progress)?;
            }
            walk_graph = graph.clone();
            if judge.rules().teleport.reach != Reach::Walkable {
                throws::link_regions(judge, &grid, &mut graph, inside_out, progress)?;
            }
        }

        let statuses = classify_cells(&body, &grid, &graph, inside_out, progress)?;
        let mut region_sizes = vec![0; grid.cells.len()];
        for &region in &graph.regions {
            region_sizes[region as usize] += 1;
        }
        log::debug!(
            "audited {} cells in {} columns",
            grid.cells.len(),
            grid.columns
        );
        let reached = wedges
            .iter()
            .filter(|wedge| graph.is_reached(graph.regions[wedge.from]));
        Ok(Self {
            crevices: crevices::cluster(reached.map(|wedge| wedge.feet), grid.cell_size),
            grid,
            start,
            inside_out,
            regions: graph.regions,
            region_sizes,
            walk_graph,
            statuses,
        })
    }

    /// The graph of the regions that can be reached on foot, by winding paths too.
    pub(super) fn on_foot_graph(&self, judge: &Judge, progress: &Progress) -> Result<RegionGraph> {
        let mut graph = self.walk_graph.clone();
        let is_in_doubt =
            |floor: FloorCell| floor.status == Status::Reachable && !graph.is_reached(floor.region);
        if let Some(start) = self.start
            && self.floor_cells().any(is_in_doubt)
        {
            walks::link_winding_paths(judge, &self.grid, &mut graph, start.feet, progress)?;
        }
        Ok(graph)
    }

    /// The cell with this index, or `None` if it does not count as floor.
    pub(super) fn floor_cell(&self, cell: usize) -> Option<FloorCell<'_>> {
        Some(FloorCell {
            index: cell,
            cell: &self.grid.cells[cell],
            status: self.statuses[cell]?,
            region: self.regions[cell],
        })
    }

    pub(super) fn floor_cells(&self) -> impl Iterator<Item = FloorCell<'_>> {
        (0..self.statuses.len()).filter_map(|cell| self.floor_cell(cell))
    }

    /// The floor cells that are the level's own, and not on ground that was added round it.
    pub(super) fn own_floor_cells(&self, world: &World) -> impl Iterator<Item = FloorCell<'_>> {
        self.floor_cells()
            .filter(|floor| !world.is_added_ground(floor.cell.node))
    }

    pub(super) fn region_size(&self, region: u32) -> u32 {
        self.region_sizes[region as usize]
    }

    pub(super) fn with_status(&self, status: Status) -> impl Iterator<Item = FloorCell<'_>> {
        self.floor_cells()
            .filter(move |floor| floor.status == status)
    }

    pub(super) fn area_of(&self, cells: usize) -> f32 {
        cells as f32 * (self.grid.cell_size * self.grid.cell_size)
    }

    fn tile_corners(&self, cell: &Cell) -> [Vec3; 4] {
        [(-1.0, -1.0), (-1.0, 1.0), (1.0, 1.0), (1.0, -1.0)].map(|(x, z)| {
            let corner = cell.feet + Vec3::new(x, 0.0, z) * TILE_HALF_SIZE * self.grid.cell_size;
            corner.with_y(plane_height(cell.feet, cell.normal, corner.xz()) + TILE_LIFT)
        })
    }

    /// A level with a tile in the map's colour for every cell, to be drawn over the real level.
    pub fn tiles(&self) -> Level {
        let mut tiles = Level::empty();
        for status in [Status::Reachable, Status::Trapped, Status::Unreachable] {
            let positions: Vec<Vec3> = self
                .with_status(status)
                .flat_map(|floor| self.tile_corners(floor.cell))
                .collect();
            let first_vertices = (0..positions.len() as u32).step_by(4);
            let triangles = first_vertices
                .flat_map(|i| [[i, i + 1, i + 2], [i, i + 2, i + 3]])
                .collect();
            let linear = Vec3::from(
                status
                    .colour()
                    .map(|channel| (f32::from(channel) / 255.0).powf(GAMMA)),
            );
            let material = Material {
                unlit: true,
                alpha_mode: AlphaMode::Blend,
                file_alpha_mode: AlphaMode::Blend,
                base_colour: linear.extend(TILE_OPACITY),
                ..Material::matte(linear)
            };
            tiles.add_mesh(
                "audit",
                Mesh::from_triangles(positions, triangles),
                material,
            );
        }
        tiles
    }
}
