//! Where a player can get to.
//!
//! The ground is sampled in cells. Cells that the body can walk between, both ways, form a region. Regions are
//! linked, one way, by falls and by throws that the real judge accepts.

mod cells;
mod links;
pub mod map;

use glam::Vec3;
use serde::Serialize;

use crate::error::Result;
use crate::level::{Level, Material, Mesh, Place};
use crate::progress::Progress;
use crate::sim::Judge;
use cells::Grid;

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

pub struct Survey {
    grid: Grid,
    start: Option<Place>,
    regions: Vec<u32>,
    /// For each cell. `None` for floor that does not count: inside a solid, or too narrow to stand on.
    statuses: Vec<Option<Status>>,
}

#[derive(Serialize)]
pub struct Trap {
    pub at: Vec3,
    pub m2: f32,
}

#[derive(Serialize)]
pub struct AnchorReport {
    pub name: String,
    pub reachable: bool,
}

#[derive(Serialize)]
pub struct Report {
    pub reachable_m2: f32,
    pub trapped_m2: f32,
    pub unreachable_m2: f32,
    pub traps: Vec<Trap>,
    pub anchors: Vec<AnchorReport>,
    pub stopped_at_radius: bool,
}

pub fn survey(judge: &Judge, start: Option<Place>, progress: &Progress) -> Result<Survey> {
    let grid = Grid::sample(judge, start, progress)?;
    let mut graph = links::Graph::by_walking(judge, &grid, progress);
    if let Some(start) = start {
        graph.flood(judge, &grid, start.feet, progress);
    }
    let statuses = graph.statuses(judge, &grid, start);
    Ok(Survey { grid, start, regions: graph.regions, statuses })
}

impl Survey {
    fn counted(&self) -> impl Iterator<Item = (usize, Vec3, Status)> {
        self.statuses
            .iter()
            .enumerate()
            .filter_map(|(index, status)| Some((index, self.grid.cells[index].feet, (*status)?)))
    }

    pub fn report(&self, judge: &Judge) -> Report {
        let cell_area = self.grid.size * self.grid.size;
        let area = |wanted: Status| self.counted().filter(|cell| cell.2 == wanted).count() as f32 * cell_area;
        let mut trapped: Vec<(u32, Vec3)> = self
            .counted()
            .filter(|cell| cell.2 == Status::Trapped)
            .map(|(index, feet, _)| (self.regions[index], feet))
            .collect();
        trapped.sort_by_key(|cell| cell.0);
        let trap = |cells: &[(u32, Vec3)]| {
            let middle = cells.iter().map(|cell| cell.1).sum::<Vec3>() / cells.len() as f32;
            let at = cells.iter().map(|cell| cell.1).min_by(|a, b| a.distance(middle).total_cmp(&b.distance(middle)));
            Trap { at: at.unwrap_or(middle), m2: cells.len() as f32 * cell_area }
        };
        let mut traps: Vec<Trap> = trapped.chunk_by(|a, b| a.0 == b.0).map(trap).collect();
        traps.sort_by(|a, b| b.m2.total_cmp(&a.m2));
        let reached = |feet| {
            self.grid
                .cell_at(&judge.body(), feet)
                .is_some_and(|cell| matches!(self.statuses[cell], Some(Status::Reachable | Status::Trapped)))
        };
        let anchor = |anchor: &crate::sim::Anchor| AnchorReport {
            name: anchor.named.name.clone(),
            reachable: anchor.ground.is_some_and(|ground| reached(ground.point)),
        };
        Report {
            reachable_m2: area(Status::Reachable) + area(Status::Trapped),
            trapped_m2: area(Status::Trapped),
            unreachable_m2: area(Status::Unreachable),
            traps,
            anchors: judge.anchors.iter().map(anchor).collect(),
            stopped_at_radius: self.counted().any(|(_, feet, _)| self.grid.is_at_rim(feet)),
        }
    }

    /// The level with a tile of the map's colour on every cell.
    pub fn laid_over(&self, level: &Level) -> Level {
        let mut level = level.clone();
        for status in [Status::Reachable, Status::Trapped, Status::Unreachable] {
            let tile = |(index, feet, _): (usize, Vec3, Status)| {
                [(-1.0, -1.0), (-1.0, 1.0), (1.0, 1.0), (1.0, -1.0)].map(|(x, z)| {
                    let corner = feet + Vec3::new(x, 0.0, z) * 0.42 * self.grid.size;
                    corner.with_y(
                        crate::math::plane_height(
                            feet,
                            self.grid.cells[index].normal,
                            glam::Vec2::new(corner.x, corner.z),
                        ) + 0.02,
                    )
                })
            };
            let positions: Vec<Vec3> = self.counted().filter(|cell| cell.2 == status).flat_map(tile).collect();
            let triangles =
                (0..positions.len() as u32).step_by(4).flat_map(|i| [[i, i + 1, i + 2], [i, i + 2, i + 3]]).collect();
            let linear = Vec3::from(status.colour().map(|channel| (f32::from(channel) / 255.0).powf(2.2)));
            if !positions.is_empty() {
                let material = Material {
                    unlit: true,
                    alpha: crate::level::Alpha::Blend,
                    colour: linear.extend(0.7),
                    ..Material::matte(linear)
                };
                level.add("audit", Mesh::plain(positions, triangles), material);
            }
        }
        level
    }
}
