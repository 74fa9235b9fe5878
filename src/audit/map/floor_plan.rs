//! Draws one floor plan: a storey, or the whole level from above. Sizes in the image are in pixels.

use std::collections::HashMap;
use std::ops::Range;

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};

use super::bitmap::{BACKGROUND, Bitmap, Colour, FOREGROUND};
use super::tiles::{Tile, TileKind};
use crate::audit::grid::is_outdoors;
use crate::audit::survey::Survey;
use crate::body::Surroundings;
use crate::canvas::{FontAtlas, Typesetter};
use crate::error::excerpt;
use crate::math::Bounds;
use crate::plan::{PLAN_CUT_HEIGHT, Section, SectionQuery};
use crate::teleport::Judge;
use crate::world::Filter;

pub const DOOR_COLOUR: Colour = [235, 120, 20];
pub const VIEWPOINT_COLOUR: Colour = [40, 70, 220];
pub const START_COLOUR: Colour = [225, 30, 140];
const TREAD_COLOUR: Colour = [40, 110, 90];
/// The longer side of a plan.
const PLAN_SIZE: f32 = 720.0;
const LABEL_HEIGHT: f32 = 16.0;
const MAX_LABEL_CHARS: usize = 28;
pub const DOT_SIZE: f32 = 11.0;
/// The start's dot is larger, so that it still shows round the dot of a viewpoint in the same
/// place.
pub const START_DOT_SIZE: f32 = 18.0;
/// A door with open sky this many metres to each side is in no building.
const DOOR_PROBE_DISTANCE: f32 = 0.6;
/// Tiles whose heights differ by more than this many metres are on different treads.
const MIN_RISER_HEIGHT: f32 = 0.05;
/// Tiles this many columns apart are enough to tell every room from a solid block.
const OPEN_POINT_SPACING: i32 = 3;

/// The part of the level that one plan shows.
pub struct FloorPlan {
    pub title: String,
    /// The bounds of what is shown, in world space, as seen from above.
    pub bounds: Bounds,
    /// The heights of the ground on this plan. Where one tile is over another, the first that
    /// [`TileKind`] lists is drawn, or with `from_above` the highest.
    pub heights: Range<f32>,
    pub from_above: bool,
    /// The height of the floor over which walls are cut.
    pub floor: f32,
}

/// A floor plan that is being drawn.
struct Drawing<'a> {
    plan: &'a FloorPlan,
    survey: &'a Survey,
    judge: &'a Judge,
    bitmap: Bitmap,
    /// The rectangles that labels and dots occupy.
    occupied: Vec<[Vec2; 2]>,
}

impl FloorPlan {
    pub fn pixels_per_metre(&self) -> f32 {
        PLAN_SIZE / self.bounds.size().xz().max_element()
    }

    fn to_pixels(&self, point: Vec2) -> Vec2 {
        (point - self.bounds.min.xz()) * self.pixels_per_metre()
    }

    fn shows(&self, feet: Vec3) -> bool {
        self.heights.contains(&feet.y) && self.bounds.contains(feet.with_y(self.bounds.min.y))
    }

    pub fn draw(
        &self,
        survey: &Survey,
        judge: &Judge,
        tiles: &[Tile],
        typesetter: &mut Typesetter,
    ) -> Bitmap {
        let mut drawing = Drawing {
            plan: self,
            survey,
            judge,
            bitmap: Bitmap::new(self.to_pixels(self.bounds.max.xz())),
            occupied: Vec::new(),
        };
        let section = drawing.section(tiles);
        // A hill or a high terrace is solid at the cut, and has ground on it all the same.
        for corners in &section.solid {
            drawing
                .bitmap
                .triangle(corners.map(|corner| self.to_pixels(corner)), FOREGROUND);
        }
        for line in &section.lines {
            drawing
                .bitmap
                .line(line.map(|end| self.to_pixels(end)), 1.5, FOREGROUND);
        }
        drawing.draw_tiles(tiles);
        drawing.draw_doors();
        drawing.draw_places(typesetter);
        drawing.bitmap
    }
}

impl Drawing<'_> {
    fn section(&self, tiles: &[Tile]) -> Section {
        let body = self.judge.body();
        let bounds = self.plan.bounds;
        let cut = self.plan.floor + PLAN_CUT_HEIGHT;
        let start = self.survey.start.map(|start| start.feet);
        // Ground that has been reached is in a room, whichever way its walls are wound.
        let open_points = tiles
            .iter()
            .filter(|tile| tile.is_reached && tile.column % OPEN_POINT_SPACING == IVec2::ZERO)
            .map(|tile| tile.feet)
            .chain(start)
            .filter(|feet| (body.step..body.height).contains(&(cut - feet.y)));
        let query = SectionQuery {
            region: Bounds {
                min: bounds.min,
                max: bounds.max.with_y(cut),
            },
            filter: Filter {
                backdrops: false,
                ..body.solid
            },
            inside_out: start.is_some_and(|feet| Surroundings::is_inside_out(&body, feet)),
            open_points: &Vec::from_iter(open_points.map(Vec3::xz)),
        };
        Section::compute(body.world, &query)
    }

    /// The corners of a cell's square, in pixels.
    fn cell_rect(&self, feet: Vec3) -> [Vec2; 2] {
        let half = self.survey.grid.cell_size / 2.0;
        [feet.xz() - half, feet.xz() + half].map(|corner| self.plan.to_pixels(corner))
    }

    fn draw_tiles(&mut self, tiles: &[Tile]) {
        let mut drawn: Vec<&Tile> = Vec::new();
        for column in tiles.chunk_by(|a, b| a.column == b.column) {
            let mut shown = column.iter().filter(|tile| self.plan.shows(tile.feet));
            drawn.extend(if self.plan.from_above {
                shown.next()
            } else {
                // A roof would hide the attic under it.
                shown
                    .filter(|tile| !tile.is_roof)
                    .min_by_key(|tile| tile.kind)
            });
        }
        // Where a tile is smaller than a pixel, the last one wins.
        drawn.sort_by_key(|tile| std::cmp::Reverse(tile.kind));
        for tile in &drawn {
            let [min, max] = self.cell_rect(tile.feet);
            self.bitmap.rectangle(min, max, tile.kind.colour());
        }
        self.draw_treads(&drawn);
        for feet in self
            .survey
            .crevices
            .iter()
            .flatten()
            .filter(|feet| self.plan.shows(**feet))
        {
            let [min, max] = self.cell_rect(*feet);
            self.bitmap.rectangle(min, max, TileKind::Trapped.colour());
        }
    }

    fn draw_treads(&mut self, drawn: &[&Tile]) {
        let stairs = drawn.iter().filter(|tile| tile.kind == TileKind::Stair);
        let heights: HashMap<IVec2, f32> = stairs
            .clone()
            .map(|tile| (tile.column, tile.feet.y))
            .collect();
        for tile in stairs {
            let [min, max] = self.cell_rect(tile.feet);
            for (step, edge) in [(IVec2::X, min.with_x(max.x)), (IVec2::Y, min.with_y(max.y))] {
                if heights
                    .get(&(tile.column + step))
                    .is_some_and(|next| (next - tile.feet.y).abs() > MIN_RISER_HEIGHT)
                {
                    self.bitmap.line([edge, max], 1.2, TREAD_COLOUR);
                }
            }
        }
    }

    fn draw_doors(&mut self) {
        let body = self.judge.body();
        for door in self.judge.world().accepted_doors() {
            let half = door.shape.half_extents;
            let foot = |side: f32| {
                door.shape
                    .world_point(Vec3::new(side * half.x, -half.y, 0.0))
            };
            let is_cut = (door.shape.centre.y - self.plan.floor - PLAN_CUT_HEIGHT).abs() < half.y;
            let is_shown = if self.plan.from_above {
                let beside = |z: f32| door.shape.world_point(Vec3::new(0.0, -half.y, z));
                let sides = [-DOOR_PROBE_DISTANCE, DOOR_PROBE_DISTANCE].map(beside);
                is_cut && sides.into_iter().all(|feet| is_outdoors(&body, feet))
            } else {
                is_cut || self.plan.shows(foot(0.0))
            };
            if is_shown {
                let width = (2.0 * half.z * self.plan.pixels_per_metre()).clamp(3.0, DOT_SIZE);
                self.bitmap.line(
                    [foot(-1.0), foot(1.0)].map(|end| self.plan.to_pixels(end.xz())),
                    width,
                    DOOR_COLOUR,
                );
            }
        }
    }

    /// Draws a label beside the dot, wherever it covers no other. With no such place the label is
    /// left out.
    fn draw_label(&mut self, typesetter: &mut Typesetter, dot: Vec2, name: &str) {
        let name = excerpt(name, MAX_LABEL_CHARS);
        let size = Vec2::new(
            typesetter.rasterise_line(&name, LABEL_HEIGHT, 0).width() as f32,
            LABEL_HEIGHT * FontAtlas::CELL.y,
        );
        let sides = [(1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0)];
        let corners =
            sides.map(|side| dot - size / 2.0 + Vec2::from(side) * (size / 2.0 + DOT_SIZE));
        let is_free = |corner: &Vec2| {
            let is_apart = |[min, max]: &[Vec2; 2]| {
                corner.cmpge(*max).any() || (*corner + size).cmple(*min).any()
            };
            corner.min_element() >= 0.0
                && (*corner + size).cmple(self.bitmap.size()).all()
                && self.occupied.iter().all(is_apart)
        };
        if let Some(corner) = corners.into_iter().find(is_free) {
            self.bitmap.rectangle(corner, corner + size, BACKGROUND);
            self.bitmap.text(typesetter, corner, LABEL_HEIGHT, &name);
            self.occupied.push([corner, corner + size]);
        }
    }

    fn draw_places(&mut self, typesetter: &mut Typesetter) {
        let judge = self.judge;
        let body = judge.body();
        let unusable = judge.anchors().iter().filter(|anchor| !anchor.is_usable());
        let viewpoints = judge.viewpoints().chain(unusable).map(|anchor| {
            (
                anchor.place.feet,
                anchor.title.as_str(),
                VIEWPOINT_COLOUR,
                DOT_SIZE,
            )
        });
        let start = self
            .survey
            .start
            .map(|start| (start.feet, "start", START_COLOUR, START_DOT_SIZE));
        let mut places = Vec::from_iter(start.into_iter().chain(viewpoints));
        places.retain(|&(feet, ..)| {
            self.plan.shows(feet) && (!self.plan.from_above || is_outdoors(&body, feet))
        });
        for &(feet, .., width) in &places {
            let dot = self.plan.to_pixels(feet.xz());
            self.bitmap.line([dot; 2], width + 4.0, BACKGROUND);
            self.occupied.push([dot - width / 2.0, dot + width / 2.0]);
        }
        for &(feet, _, colour, width) in &places {
            let dot = self.plan.to_pixels(feet.xz());
            self.bitmap.line([dot; 2], width, colour);
        }
        for (feet, name, ..) in places {
            self.draw_label(typesetter, self.plan.to_pixels(feet.xz()), name);
        }
    }
}
