//! The audit from start to end, and what it finds.

use std::collections::BTreeSet;

use glam::{Vec3, Vec3Swizzles};
use rayon::prelude::*;
use serde::Serialize;

use super::graph::Graph;
use super::grid::{Cell, Grid};
use super::{crevices, throws, walks};
use crate::body::Surroundings;
use crate::error::Result;
use crate::level::{Alpha, FilePoint, Level, Material, Mesh, Place};
use crate::math::plane_height;
use crate::progress::Progress;
use crate::settings::{AuditSettings, Reach};
use crate::teleport::{Anchor, Judge};

/// The progress counts the grid's rows this often: sampling, walking and throwing.
const PHASES: usize = 3;
/// A tile reaches this share of a cell's side from its middle, so that the ground shows between.
const TILE_REACH: f32 = 0.42;
/// Tiles float this far over the ground, so that bumps don't poke through.
const TILE_LIFT: f32 = 0.02;
const TILE_OPACITY: f32 = 0.7;
/// Near enough to the curve of sRGB.
const GAMMA: f32 = 2.2;

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Reachable,
    Trapped,
    Unreachable,
}

impl Status {
    /// In sRGB. They differ in lightness too, for those who can't tell red from green.
    pub fn colour(self) -> [u8; 3] {
        match self {
            Self::Reachable => [64, 190, 150],
            Self::Trapped => [205, 40, 30],
            Self::Unreachable => [250, 215, 110],
        }
    }
}

#[derive(Serialize)]
pub struct Trap {
    pub at: FilePoint,
    pub m2: f32,
    /// It is no floor, but a crevice in which the body sticks.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub wedged: bool,
}

#[derive(Serialize)]
pub struct AnchorReport {
    pub name: String,
    pub reachable: bool,
}

#[derive(Serialize)]
pub struct AuditReport {
    pub reachable_m2: f32,
    pub trapped_m2: f32,
    pub unreachable_m2: f32,
    pub traps: Vec<Trap>,
    pub anchors: Vec<AnchorReport>,
    pub stopped_at_radius: bool,
}

/// A cell that counts as floor.
#[derive(Clone, Copy)]
pub struct Finding<'a> {
    pub cell: &'a Cell,
    pub status: Status,
    pub region: u32,
}

pub struct Survey {
    pub(super) grid: Grid,
    pub(super) start: Option<Place>,
    /// Those that can be fallen into, each as the places where the body sticks.
    pub(super) crevices: Vec<Vec<Vec3>>,
    regions: Vec<u32>,
    /// As it was before any throw.
    by_walking: Graph,
    /// For each cell. `None` for floor that does not count: inside a solid, or too narrow to stand
    /// on.
    statuses: Vec<Option<Status>>,
}

fn statuses(
    judge: &Judge,
    grid: &Grid,
    graph: &Graph,
    start: Option<Place>,
    progress: &Progress,
) -> Result<Vec<Option<Status>>> {
    let body = judge.body();
    let mut firm = BTreeSet::new();
    for (cell, region) in grid.cells.iter().zip(&graph.regions) {
        if cell.has_footing {
            firm.insert(region);
        }
    }
    let inside_out =
        start.is_some_and(|start| !Surroundings::has_front_face_under(&body, start.feet));
    let status = |(cell, region): (&Cell, &u32)| {
        if graph.is_reached(*region) {
            return Some(if graph.leads_home(*region) {
                Status::Reachable
            } else {
                Status::Trapped
            });
        }
        if progress.is_cancelled()
            || !firm.contains(region)
            || Surroundings::of(&body, cell.feet).is_buried(inside_out)
        {
            return None;
        }
        Some(Status::Unreachable)
    };
    let statuses = grid
        .cells
        .par_iter()
        .zip(&graph.regions)
        .map(status)
        .collect();
    progress.go_on()?;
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
        progress.expect(PHASES * grid.columns.y as usize);
        grid.sample(&body, progress)?;
        let (mut graph, wedges) = walks::regions(&body, &grid, progress)?;
        let mut by_walking = Graph::default();
        if let Some(start) = start
            && let Some(cell) = grid.cell_at(&body, start.feet)
        {
            graph.start_in(graph.regions[cell]);
            if judge.rules().teleport.reach == Reach::Walkable {
                walks::link_winding_ways(&body, &grid, &mut graph, start.feet, progress)?;
            }
            by_walking = graph.clone();
            if judge.rules().teleport.reach == Reach::Anywhere {
                throws::flood(judge, &grid, &mut graph, progress)?;
            }
        }
        let statuses = statuses(judge, &grid, &graph, start, progress)?;
        log::debug!(
            "audited {} cells in {} columns",
            grid.cells.len(),
            grid.columns
        );
        let reached = wedges
            .iter()
            .filter(|wedge| graph.is_reached(graph.regions[wedge.from]));
        Ok(Self {
            crevices: crevices::gather(reached.map(|wedge| wedge.feet), grid.size),
            grid,
            start,
            regions: graph.regions,
            by_walking,
            statuses,
        })
    }

    /// The regions that can be reached on foot, by winding ways too.
    pub(super) fn on_foot(&self, judge: &Judge, progress: &Progress) -> Result<Graph> {
        let mut graph = self.by_walking.clone();
        let is_in_doubt = |finding: Finding| {
            finding.status == Status::Reachable && !graph.is_reached(finding.region)
        };
        if let Some(start) = self.start
            && self.findings().any(is_in_doubt)
        {
            walks::link_winding_ways(&judge.body(), &self.grid, &mut graph, start.feet, progress)?;
        }
        Ok(graph)
    }

    /// `None` for a cell that does not count.
    pub(super) fn finding(&self, cell: usize) -> Option<Finding<'_>> {
        Some(Finding {
            cell: &self.grid.cells[cell],
            status: self.statuses[cell]?,
            region: self.regions[cell],
        })
    }

    pub(super) fn findings(&self) -> impl Iterator<Item = Finding<'_>> {
        (0..self.statuses.len()).filter_map(|cell| self.finding(cell))
    }

    fn with_status(&self, status: Status) -> impl Iterator<Item = Finding<'_>> {
        self.findings()
            .filter(move |finding| finding.status == status)
    }

    fn area_of(&self, cells: usize) -> f32 {
        cells as f32 * (self.grid.size * self.grid.size)
    }

    /// At the one of its `places` that is nearest to its middle.
    fn trap(&self, judge: &Judge, places: &[Vec3], wedged: bool) -> Trap {
        let middle = places.iter().sum::<Vec3>() / places.len() as f32;
        let nearest = places
            .iter()
            .min_by(|a, b| a.distance(middle).total_cmp(&b.distance(middle)));
        Trap {
            at: judge.world().in_file(*nearest.unwrap_or(&middle)),
            m2: self.area_of(places.len()),
            wedged,
        }
    }

    /// One for each region and each crevice, the largest first.
    fn traps(&self, judge: &Judge) -> Vec<Trap> {
        let mut trapped: Vec<Finding> = self.with_status(Status::Trapped).collect();
        trapped.sort_by_key(|finding| finding.region);
        let mut traps = Vec::new();
        for region in trapped.chunk_by(|a, b| a.region == b.region) {
            let places = Vec::from_iter(region.iter().map(|finding| finding.cell.feet));
            traps.push(self.trap(judge, &places, false));
        }
        traps.extend(
            self.crevices
                .iter()
                .map(|places| self.trap(judge, places, true)),
        );
        traps.sort_by(|a, b| b.m2.total_cmp(&a.m2));
        traps
    }

    fn reaches(&self, judge: &Judge, anchor: &Anchor) -> bool {
        if !anchor.is_usable() {
            return false;
        }
        let Some(cell) = self.grid.cell_at(&judge.body(), anchor.place.feet) else {
            return false;
        };
        matches!(
            self.statuses[cell],
            Some(Status::Reachable | Status::Trapped)
        )
    }

    pub fn report(&self, judge: &Judge) -> AuditReport {
        let area = |status| self.area_of(self.with_status(status).count());
        let anchor = |anchor: &Anchor| AnchorReport {
            name: anchor.name.clone(),
            reachable: self.reaches(judge, anchor),
        };
        AuditReport {
            reachable_m2: area(Status::Reachable) + area(Status::Trapped),
            trapped_m2: area(Status::Trapped),
            unreachable_m2: area(Status::Unreachable),
            traps: self.traps(judge),
            anchors: judge.anchors().iter().map(anchor).collect(),
            stopped_at_radius: self
                .findings()
                .any(|finding| self.grid.is_at_rim(finding.cell.feet)),
        }
    }

    fn tile(&self, cell: &Cell) -> [Vec3; 4] {
        [(-1.0, -1.0), (-1.0, 1.0), (1.0, 1.0), (1.0, -1.0)].map(|(x, z)| {
            let corner = cell.feet + Vec3::new(x, 0.0, z) * TILE_REACH * self.grid.size;
            corner.with_y(plane_height(cell.feet, cell.normal, corner.xz()) + TILE_LIFT)
        })
    }

    /// A tile of the map's colour for every cell, to be drawn over the level.
    pub fn tiles(&self) -> Level {
        let mut tiles = Level::empty();
        for status in [Status::Reachable, Status::Trapped, Status::Unreachable] {
            let positions: Vec<Vec3> = self
                .with_status(status)
                .flat_map(|finding| self.tile(finding.cell))
                .collect();
            let firsts = (0..positions.len() as u32).step_by(4);
            let triangles = firsts
                .flat_map(|i| [[i, i + 1, i + 2], [i, i + 2, i + 3]])
                .collect();
            let linear = Vec3::from(
                status
                    .colour()
                    .map(|channel| (f32::from(channel) / 255.0).powf(GAMMA)),
            );
            let material = Material {
                unlit: true,
                alpha: Alpha::Blend,
                own_alpha: Alpha::Blend,
                colour: linear.extend(TILE_OPACITY),
                ..Material::matte(linear)
            };
            tiles.add("audit", Mesh::plain(positions, triangles), material);
        }
        tiles
    }
}
