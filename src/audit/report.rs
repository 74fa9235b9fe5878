//! Sums a survey up: areas, traps, cut-off regions and anchors.

use glam::Vec3;
use rayon::prelude::*;
use serde::Serialize;

use super::grid::{Cell, is_outdoors};
use super::survey::{Status, Survey};
use super::{blockers, cut_off, regions};
use crate::level::FilePoint;
use crate::teleport::{Anchor, Judge};
use crate::world::Capsule;

/// A place that can be reached but not left.
#[derive(Serialize)]
pub struct Trap {
    pub at: FilePoint,
    pub m2: f32,
    /// The name of the trap's floor, or of a crevice's side.
    pub node: String,
    /// Whether the trap is a crevice in which the body sticks, rather than floor.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub wedged: bool,
}

/// Floor that a player is likely meant to get to, and can't.
#[derive(Serialize)]
pub struct CutOff {
    pub at: FilePoint,
    pub m2: f32,
    /// The name of the floor.
    pub node: String,
    /// The name of what blocks the nearest way in, if anything does.
    pub blocked_by: Option<String>,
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
    pub cut_off: Vec<CutOff>,
    pub traps: Vec<Trap>,
    pub anchors: Vec<AnchorReport>,
    pub stopped_at_radius: bool,
    #[serde(skip)]
    pub starts_indoors: bool,
    /// The share of the level's own floor that is reached. The rest is that of `cut_off`.
    #[serde(skip)]
    pub reached_share: f32,
}

/// The item whose position is nearest to the centroid of all. There must be one.
fn middle_of<T: Copy>(items: &[T], position: impl Fn(T) -> Vec3) -> T {
    let sum = items.iter().map(|&item| position(item).as_dvec3());
    let centroid = (sum.sum::<glam::DVec3>() / items.len() as f64).as_vec3();
    let distance = |item: &T| position(*item).distance(centroid);
    let nearest = items
        .iter()
        .min_by(|a, b| distance(a).total_cmp(&distance(b)));
    *nearest.expect("a region has a cell")
}

impl Survey {
    fn middle_cell(&self, cells: &[usize]) -> &Cell {
        &self.grid.cells[middle_of(cells, |cell| self.grid.cells[cell].feet)]
    }

    /// One trap for each trapped region and each crevice, the largest first.
    fn traps(&self, judge: &Judge) -> Vec<Trap> {
        let (world, body) = (judge.world(), judge.body());
        let trapped = self.with_status(Status::Trapped).map(|floor| floor.index);
        let regions = regions::group(trapped, &self.regions);
        let floors = regions.iter().map(|cells| {
            let middle = self.middle_cell(cells);
            Trap {
                at: world.file_point(middle.feet),
                m2: self.area_of(cells.len()),
                node: world.node_name(middle.node).into(),
                wedged: false,
            }
        });
        let crevices = self.crevices.iter().map(|positions| {
            let feet = middle_of(positions, |feet| feet);
            let around = Capsule {
                radius: body.height,
                ..body.capsule(feet)
            };
            let side = world.deepest_penetration(around, body.solid);
            Trap {
                at: world.file_point(feet),
                m2: self.area_of(positions.len()),
                node: side.map_or("", |side| world.node_name(side.node)).into(),
                wedged: true,
            }
        });
        let mut traps = Vec::from_iter(floors.chain(crevices));
        traps.sort_by(|a, b| b.m2.total_cmp(&a.m2));
        traps
    }

    fn cut_off(&self, judge: &Judge) -> Vec<CutOff> {
        let (world, body) = (judge.world(), judge.body());
        let describe = |cells: Vec<usize>| {
            let middle = self.middle_cell(&cells);
            let blocker = blockers::find(self, &body, &cells, middle.feet);
            CutOff {
                at: world.file_point(middle.feet),
                m2: self.area_of(cells.len()),
                node: world.node_name(middle.node).into(),
                blocked_by: blocker.map(|node| world.node_name(node).into()),
            }
        };
        let regions = cut_off::find(self, &body);
        regions.into_par_iter().map(describe).collect()
    }

    fn reaches(&self, judge: &Judge, anchor: &Anchor) -> bool {
        let cell = self.grid.cell_at(&judge.body(), anchor.place.feet);
        let floor = cell.and_then(|cell| self.floor_cell(cell));
        anchor.is_usable() && floor.is_some_and(|floor| floor.status != Status::Unreachable)
    }

    pub fn report(&self, judge: &Judge) -> AuditReport {
        let area = |status| self.area_of(self.with_status(status).count());
        let anchor = |anchor: &Anchor| AnchorReport {
            name: anchor.name.clone(),
            reachable: self.reaches(judge, anchor),
        };
        let cut_off = self.cut_off(judge);
        let cut_off_m2: f32 = cut_off.iter().map(|region| region.m2).sum();
        let reached = self
            .own_floor_cells(judge.world())
            .filter(|floor| floor.status != Status::Unreachable);
        let reached_m2 = self.area_of(reached.count());
        AuditReport {
            reachable_m2: area(Status::Reachable) + area(Status::Trapped),
            trapped_m2: area(Status::Trapped),
            unreachable_m2: area(Status::Unreachable),
            traps: self.traps(judge),
            anchors: judge.anchors().iter().map(anchor).collect(),
            stopped_at_radius: self
                .floor_cells()
                .any(|floor| self.grid.is_at_rim(floor.cell.feet)),
            starts_indoors: self
                .start
                .is_some_and(|start| !is_outdoors(&judge.body(), start.feet)),
            reached_share: if cut_off.is_empty() {
                1.0
            } else {
                reached_m2 / (reached_m2 + cut_off_m2)
            },
            cut_off,
        }
    }
}
