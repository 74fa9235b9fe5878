//! Samples the places where the body fits, in columns on a square grid: a layered heightfield.

use std::ops::Range;

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use crate::body::{BOUNDS_MARGIN, Body, Walker, footing};
use crate::error::{Error, Result};
use crate::level::Place;
use crate::math::{Bounds, from_xz};
use crate::progress::Progress;
use crate::settings::AuditSettings;
use crate::teleport::{LandingRules, Rule};
use crate::world::{Capsule, Hit, NodeId};

/// The offsets to the eight columns round one.
pub const DIRECTIONS: [IVec2; 8] = [
    IVec2::X,
    IVec2::Y,
    IVec2::NEG_X,
    IVec2::NEG_Y,
    IVec2::ONE,
    IVec2::NEG_ONE,
    IVec2::new(1, -1),
    IVec2::new(-1, 1),
];

/// More columns would take gigabytes, and hours.
const MAX_COLUMNS: f32 = 5e7;
/// Levels are built on round numbers, so cells are centred between them, and offset by this
/// fraction of a cell to avoid ties.
const GRID_OFFSET: f32 = 1e-3;
/// Where a column's ray falls through a grating, a ray at one of these offsets hits it.
const GRATING_RAY_OFFSETS: [Vec3; 2] =
    [Vec3::new(0.017, 0.0, 0.017), Vec3::new(-0.017, 0.0, -0.017)];
/// What an offset ray hits within this height of known ground is the same ground.
const SAME_GROUND_TOLERANCE: f32 = 0.05;
/// Floor is covered by anything within the step height, plus this margin, over it.
const COVER_MARGIN: f32 = 0.01;
/// The steepest ground rises by this many cells from one cell to the next, with a margin.
const MAX_RISE_PER_CELL: f32 = 1.5;
/// A walk that ends this near to its goal has arrived.
const ARRIVAL_TOLERANCE: f32 = 0.04;

/// The landing rules that sampling a column has tested already, and one that is left to the throws
/// at a cell, which get into no solid.
const WAIVERS: &[Rule] = &[
    Rule::Clearance,
    Rule::Uncovered,
    Rule::Footing,
    Rule::OutsideSolids,
];

/// A place in a column where the body fits.
#[derive(Clone, Copy)]
pub struct Cell {
    pub feet: Vec3,
    pub normal: Vec3,
    pub node: NodeId,
    pub has_footing: bool,
    /// Whether a teleport may end here.
    pub is_landing: bool,
    /// Whether the ground is marked `noteleport`.
    pub is_forbidden: bool,
    /// Whether nothing solid is near enough to stop a step to the next cell.
    pub has_clearance: bool,
}

/// The cells of all columns, row by row, and in each column from the highest down.
pub struct Grid {
    pub cells: Vec<Cell>,
    /// The index of each column's first cell, and one more for the end.
    column_starts: Vec<u32>,
    pub corner: Vec2,
    pub columns: IVec2,
    /// The side of a cell.
    pub cell_size: f32,
    centre: Vec2,
    pub radius: f32,
    /// A height above all geometry, from which the rays start.
    top: f32,
}

/// Every ground hit in a column, gratings included, from the highest down.
fn ground_hits(body: &Body, top: Vec3) -> Vec<Hit> {
    let mut hits: Vec<Hit> = body.storeys(top).collect();
    let directly_found = hits.len();
    for offset in GRATING_RAY_OFFSETS {
        for offset_hit in body.storeys(top + offset) {
            let point = top.with_y(offset_hit.point.y);
            let (direct, added) = hits.split_at(directly_found);
            let near = direct.partition_point(|known| known.point.y > point.y);
            let is_new = (direct[near.saturating_sub(1)..].iter().take(2).chain(added))
                .all(|known| (known.point.y - point.y).abs() > SAME_GROUND_TOLERANCE);
            if is_new && footing::has_footing(body, point, offset_hit.normal) {
                hits.push(Hit {
                    point,
                    ..offset_hit
                });
            }
        }
    }
    hits.sort_by(|a, b| b.point.y.total_cmp(&a.point.y));
    hits
}

fn sample_column(body: &Body, top: Vec3, cell_size: f32) -> Vec<Cell> {
    let mut cells = Vec::new();
    let mut ground_above = f32::INFINITY;
    for ground in ground_hits(body, top) {
        let feet = ground.point;
        // Floor under something low enough to step onto is covered by it.
        let is_covered = ground_above - feet.y <= body.step + COVER_MARGIN;
        ground_above = feet.y;
        if is_covered || body.is_sky_surface(&ground) || !body.fits(feet) {
            continue;
        }
        let wider = Capsule {
            radius: body.radius + 0.5 * cell_size,
            ..body.capsule(feet + Vec3::Y * 0.5 * cell_size)
        };
        let has_footing = footing::has_footing(body, feet, ground.normal);
        cells.push(Cell {
            feet,
            normal: ground.normal,
            node: ground.node,
            is_forbidden: body.is_no_teleport(&ground),
            has_footing,
            is_landing: has_footing && LandingRules::new(body).allow(&ground, WAIVERS),
            has_clearance: body.world.find_overlap(wider, body.solid).is_none(),
        });
    }
    cells
}

impl Grid {
    /// A grid round the start, without cells until it is [sampled](Self::sample).
    pub fn new(body: &Body, settings: &AuditSettings, start: Option<Place>) -> Result<Self> {
        let AuditSettings {
            cell: cell_size,
            radius,
            ..
        } = *settings;
        let mut bounds = body.world.bounds;
        if bounds.is_empty() {
            bounds = Bounds::from_points([Vec3::ZERO]);
        }
        let centre = start.map_or(bounds.centre(), |start| start.feet).xz();
        let corner = (bounds.min.xz().max(centre - radius) / cell_size).floor() * cell_size
            + GRID_OFFSET * cell_size;
        let span = ((bounds.max.xz().min(centre + radius) - corner) / cell_size)
            .ceil()
            .max(Vec2::ONE);
        if span.x * span.y > MAX_COLUMNS {
            return Err(Error::input(
                format!("the audit would need {} by {} cells", span.x, span.y),
                "raise audit.cell or lower audit.radius",
            ));
        }
        Ok(Self {
            cells: Vec::new(),
            column_starts: vec![0],
            corner,
            columns: span.as_ivec2(),
            cell_size,
            centre,
            radius,
            top: bounds.max.y + BOUNDS_MARGIN,
        })
    }

    /// Samples one row. Returns its cells, and how many of them each of its columns has.
    fn sample_row(
        &self,
        body: &Body,
        z: i32,
        progress: &Progress,
    ) -> Result<(Vec<Cell>, Vec<u32>)> {
        let mut cells = Vec::new();
        let mut counts = Vec::new();
        for x in 0..self.columns.x {
            progress.checkpoint()?;
            let centre = self.corner + (IVec2::new(x, z).as_vec2() + 0.5) * self.cell_size;
            let before = cells.len();
            if centre.distance(self.centre) <= self.radius {
                cells.extend(sample_column(
                    body,
                    from_xz(centre, self.top),
                    self.cell_size,
                ));
            }
            counts.push((cells.len() - before) as u32);
        }
        progress.advance();
        Ok((cells, counts))
    }

    pub fn sample(&mut self, body: &Body, progress: &Progress) -> Result<()> {
        let rows = (0..self.columns.y)
            .into_par_iter()
            .map(|z| self.sample_row(body, z, progress));
        for (cells, counts) in rows.collect::<Result<Vec<_>>>()? {
            let mut end = self.cells.len() as u32;
            for count in counts {
                end += count;
                self.column_starts.push(end);
            }
            self.cells.extend(cells);
        }
        Ok(())
    }

    pub fn cells_in(&self, column: IVec2) -> Range<usize> {
        if column.cmplt(IVec2::ZERO).any() || column.cmpge(self.columns).any() {
            return 0..0;
        }
        let index = column.y as usize * self.columns.x as usize + column.x as usize;
        self.column_starts[index] as usize..self.column_starts[index + 1] as usize
    }

    fn column_of(&self, feet: Vec3) -> IVec2 {
        ((feet.xz() - self.corner) / self.cell_size)
            .floor()
            .as_ivec2()
    }

    /// The columns in one of the [`DIRECTIONS`] from that of `feet`, up to `distance` away.
    pub fn columns_from(
        &self,
        feet: Vec3,
        direction: IVec2,
        distance: f32,
    ) -> impl Iterator<Item = IVec2> + use<> {
        let column = self.column_of(feet);
        let count = (distance / (self.cell_size * direction.as_vec2().length())).ceil() as i32;
        (1..=count).map(move |step| column + direction * step)
    }

    /// Whether `feet` is within a cell of the audit's radius, or beyond it.
    pub fn is_at_rim(&self, feet: Vec3) -> bool {
        feet.xz().distance(self.centre) > self.radius - self.cell_size
    }

    /// The cells of a column to which a step and a slope together could lead, from a neighbour at
    /// height `y`.
    pub fn cells_near_height(&self, body: &Body, column: IVec2, y: f32) -> Range<usize> {
        let max_rise = body.step + MAX_RISE_PER_CELL * self.cell_size;
        let all = self.cells_in(column);
        let downwards = &self.cells[all.clone()];
        let above = downwards.partition_point(|cell| cell.feet.y - y > max_rise);
        let not_below = downwards.partition_point(|cell| cell.feet.y - y >= -max_rise);
        all.start + above..all.start + not_below
    }

    /// The nearest cell that a body standing at `feet` can step to.
    pub fn cell_at(&self, body: &Body, feet: Vec3) -> Option<usize> {
        let column = self.column_of(feet);
        let mut near = Vec::new();
        for z in -1..=1 {
            for x in -1..=1 {
                near.extend(self.cells_near_height(body, column + IVec2::new(x, z), feet.y));
            }
        }
        let feet_of = |cell: usize| self.cells[cell].feet;
        near.sort_by(|&a, &b| {
            feet_of(a)
                .distance(feet)
                .total_cmp(&feet_of(b).distance(feet))
        });
        near.into_iter()
            .find(|&cell| can_walk(body, feet, feet_of(cell)))
    }
}

/// Whether nothing but the sky is over these feet.
pub fn is_outdoors(body: &Body, feet: Vec3) -> bool {
    let waist = body.capsule(feet).base;
    let overhead =
        body.obstacle_between(waist, waist.with_y(body.world.bounds.max.y + body.height));
    overhead.is_none_or(|hit| body.is_backdrop(&hit))
}

/// Whether the real walker gets from one place to the other without leaving the ground.
pub fn can_walk(body: &Body, from: Vec3, to: Vec3) -> bool {
    if !body.is_clear(body.capsule(from).base, body.capsule(to).base) {
        return false;
    }
    let mut walker = Walker::at(body, from);
    walker.follow_head(body, to);
    walker.ground.is_some() && walker.feet.distance(to) < ARRIVAL_TOLERANCE
}
