//! The places where the body fits, in columns on a square grid.

use std::ops::Range;

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::level::Place;
use crate::math::raised;
use crate::progress::Progress;
use crate::sim::Judge;
use crate::sim::body::Body;
use crate::sim::walker::Walker;
use crate::world::Capsule;

const MOST_COLUMNS: f32 = 5e7;

#[derive(Clone, Copy)]
pub struct Cell {
    pub feet: Vec3,
    pub normal: Vec3,
    /// A teleport may end here.
    pub is_landing: bool,
    pub has_footing: bool,
    /// Nothing solid is near enough to stop a step to the next cell.
    pub is_roomy: bool,
}

pub struct Grid {
    pub cells: Vec<Cell>,
    /// Where each column's cells begin, and one more for the end.
    starts: Vec<u32>,
    pub corner: Vec2,
    pub columns: IVec2,
    pub size: f32,
    centre: Vec2,
    radius: f32,
}

fn column(body: &Body, top: Vec3, size: f32) -> Vec<Cell> {
    let mut cells = Vec::new();
    let mut lid = f32::INFINITY;
    // A column that falls through a grating is caught by a second one just beside it.
    let mut storeys: Vec<_> = body.storeys(top).collect();
    for beside in [Vec3::new(0.017, 0.0, 0.017), Vec3::new(-0.017, 0.0, -0.017)]
        .into_iter()
        .flat_map(|offset| body.storeys(top + offset))
    {
        let point = top.with_y(beside.point.y);
        if storeys.iter().all(|known| (known.point.y - point.y).abs() > 0.05) && body.has_footing(point, beside.normal)
        {
            storeys.push(crate::Hit { point, ..beside });
        }
    }
    storeys.sort_by(|a, b| b.point.y.total_cmp(&a.point.y));
    for ground in storeys {
        let (feet, collider) = (ground.point, body.world.collider(&ground));
        // Floor under something low enough to step onto is covered by it.
        let covered = std::mem::replace(&mut lid, feet.y) - feet.y <= body.step + 0.01;
        let is_sky = collider.backdrop && (feet.y - body.world.base).abs() > 2.0;
        let is_roomy = body
            .world
            .obstacle(
                Capsule { radius: body.radius + 0.5 * size, ..body.capsule(feet + Vec3::Y * 0.5 * size) },
                body.solid,
            )
            .is_none();
        if !covered && !is_sky && body.fits(feet) {
            let has_footing = body.has_footing(feet, ground.normal);
            cells.push(Cell {
                feet,
                normal: ground.normal,
                is_landing: has_footing && !collider.no_teleport,
                has_footing,
                is_roomy,
            });
        }
    }
    cells
}

impl Grid {
    pub fn sample(judge: &Judge, start: Option<Place>, progress: &Progress) -> Result<Self> {
        let (body, size, radius) = (judge.body(), judge.settings.audit.cell, judge.settings.audit.radius);
        let bounds = Some(body.world.bounds)
            .filter(|bounds| !bounds.is_empty())
            .unwrap_or(crate::math::Bounds::of([Vec3::ZERO]));
        let centre = start.map_or(bounds.centre(), |start| start.feet).xz();
        // Levels are built on round numbers, so cells are centred between them, a hair off to avoid ties.
        let corner = (bounds.min.xz().max(centre - radius) / size).floor() * size + 1e-3 * size;
        let span = ((bounds.max.xz().min(centre + radius) - corner) / size).ceil().max(Vec2::ONE);
        if span.x * span.y > MOST_COLUMNS {
            return Err(Error::input(
                format!("the audit would need {} by {} cells", span.x, span.y),
                "raise audit.cell or lower audit.radius",
            ));
        }
        let columns = span.as_ivec2();
        progress.expect(3 * columns.y as usize);
        let row = |z: i32| {
            progress.advance();
            let middles = (0..columns.x).map(|x| corner + (IVec2::new(x, z).as_vec2() + 0.5) * size);
            let (mut cells, mut counts) = (Vec::new(), Vec::new());
            for at in middles {
                let found = if at.distance(centre) <= radius {
                    column(&body, raised(at, bounds.max.y + 1.0), size)
                } else {
                    Vec::new()
                };
                counts.push(found.len() as u32);
                cells.extend(found);
            }
            (cells, counts)
        };
        let mut grid = Self { cells: Vec::new(), starts: vec![0], corner, columns, size, centre, radius };
        for (cells, counts) in (0..columns.y).into_par_iter().map(row).collect::<Vec<_>>() {
            let mut end = grid.cells.len() as u32;
            for count in counts {
                end += count;
                grid.starts.push(end);
            }
            grid.cells.extend(cells);
        }
        Ok(grid)
    }

    pub fn column_of(&self, point: Vec3) -> IVec2 {
        ((point.xz() - self.corner) / self.size).floor().as_ivec2()
    }

    pub fn cells_in(&self, column: IVec2) -> Range<usize> {
        if column.cmplt(IVec2::ZERO).any() || column.cmpge(self.columns).any() {
            return 0..0;
        }
        let index = column.y as usize * self.columns.x as usize + column.x as usize;
        self.starts[index] as usize..self.starts[index + 1] as usize
    }

    pub fn is_at_rim(&self, feet: Vec3) -> bool {
        feet.xz().distance(self.centre) > self.radius - self.size
    }

    /// The nearest cell that a body standing at `feet` can step to.
    pub fn cell_at(&self, body: &Body, feet: Vec3) -> Option<usize> {
        let around = (-1..=1).flat_map(|z| (-1..=1).map(move |x| IVec2::new(x, z)));
        let near = around.flat_map(|offset| self.cells_in(self.column_of(feet) + offset));
        let mut near: Vec<usize> =
            near.filter(|&cell| (self.cells[cell].feet.y - feet.y).abs() <= body.step + 1.5 * self.size).collect();
        near.sort_by(|&a, &b| self.cells[a].feet.distance(feet).total_cmp(&self.cells[b].feet.distance(feet)));
        near.into_iter().find(|&cell| walks(body, feet, self.cells[cell].feet))
    }
}

/// Whether the real walker gets from one place to the other without leaving the ground.
pub fn walks(body: &Body, from: Vec3, to: Vec3) -> bool {
    let waist = Vec3::Y * (body.step + body.radius);
    if !body.is_clear(from + waist, to + waist) {
        return false;
    }
    let mut walker = Walker::at(body, from);
    walker.follow(body, to);
    walker.ground.is_some() && walker.feet.distance(to) < 0.04
}
