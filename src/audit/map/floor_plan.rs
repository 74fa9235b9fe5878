//! Draws one floor plan: a storey, or the whole level from above. Sizes in the image are in pixels.

use std::collections::HashMap;
use std::ops::Range;

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};

use super::ground::{Ground, Tile, is_under_the_sky};
use super::paper::{Colour, INK, PAPER, Paper};
use crate::audit::survey::Survey;
use crate::body::Surroundings;
use crate::canvas::{Font, Typesetter};
use crate::error::excerpt;
use crate::math::Bounds;
use crate::plan::{Knife, Section};
use crate::teleport::Judge;
use crate::world::Filter;

pub const DOOR: Colour = [235, 120, 20];
pub const VIEWPOINT: Colour = [40, 70, 220];
pub const START: Colour = [225, 30, 140];
const TREAD: Colour = [40, 110, 90];
/// The longer side of a plan.
const SIDE: f32 = 720.0;
const NAME: f32 = 16.0;
const LONGEST_NAME: usize = 28;
pub const DOT: f32 = 11.0;
/// The start's dot is larger, so that it still shows round the dot of a viewpoint in the same
/// place.
pub const START_DOT: f32 = 18.0;
/// Architects cut a plan this many metres over the floor: through doors and windows, and over
/// tables.
const CUT_HEIGHT: f32 = 1.2;
/// A door with open sky this many metres to each side is in no building.
const BESIDE_A_DOOR: f32 = 0.6;
/// Tiles whose heights differ by more than this many metres are on different treads.
const RISER: f32 = 0.05;
/// Tiles this many columns apart are enough to tell every room from a solid block.
const OPEN_EVERY: i32 = 3;

/// The part of the level that one plan shows.
pub struct FloorPlan {
    pub title: String,
    /// The bounds of what is shown, in world space, as seen from above.
    pub frame: Bounds,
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
    paper: Paper,
    /// The rectangles that labels and dots occupy.
    labelled: Vec<[Vec2; 2]>,
}

impl FloorPlan {
    pub fn pixels_in_a_metre(&self) -> f32 {
        SIDE / self.frame.size().xz().max_element()
    }

    fn on_paper(&self, point: Vec2) -> Vec2 {
        (point - self.frame.min.xz()) * self.pixels_in_a_metre()
    }

    fn shows(&self, feet: Vec3) -> bool {
        self.heights.contains(&feet.y) && self.frame.contains(feet.with_y(self.frame.min.y))
    }

    pub fn draw(
        &self,
        survey: &Survey,
        judge: &Judge,
        tiles: &[Tile],
        typesetter: &mut Typesetter,
    ) -> Paper {
        let mut drawing = Drawing {
            plan: self,
            survey,
            judge,
            paper: Paper::new(self.on_paper(self.frame.max.xz())),
            labelled: Vec::new(),
        };
        let section = drawing.section(tiles);
        // A hill or a high terrace is solid at the cut, and has ground on it all the same.
        for corners in &section.solid {
            drawing
                .paper
                .triangle(corners.map(|corner| self.on_paper(corner)), INK);
        }
        for line in &section.lines {
            drawing
                .paper
                .line(line.map(|end| self.on_paper(end)), 1.5, INK);
        }
        drawing.ground(tiles);
        drawing.doors();
        drawing.places(typesetter);
        drawing.paper
    }
}

impl Drawing<'_> {
    fn section(&self, tiles: &[Tile]) -> Section {
        let body = self.judge.body();
        let bounds = self.plan.frame;
        let cut = self.plan.floor + CUT_HEIGHT;
        let start = self.survey.start.map(|start| start.feet);
        // Ground that has been reached is in a room, whichever way its walls are wound.
        let open_points = tiles
            .iter()
            .filter(|tile| tile.is_reached && tile.column % OPEN_EVERY == IVec2::ZERO)
            .map(|tile| tile.feet)
            .chain(start)
            .filter(|feet| (body.step..body.height).contains(&(cut - feet.y)));
        let query = Knife {
            region: Bounds {
                min: bounds.min,
                max: bounds.max.with_y(cut),
            },
            filter: Filter {
                backdrops: false,
                ..body.solid
            },
            inside_out: start.is_some_and(|feet| Surroundings::is_inside_out(&body, feet)),
            open: &Vec::from_iter(open_points.map(Vec3::xz)),
        };
        Section::of(body.world, &query)
    }

    /// The corners of a cell's square, in pixels.
    fn square(&self, feet: Vec3) -> [Vec2; 2] {
        let half = self.survey.grid.size / 2.0;
        [feet.xz() - half, feet.xz() + half].map(|corner| self.plan.on_paper(corner))
    }

    fn ground(&mut self, tiles: &[Tile]) {
        let mut drawn: Vec<&Tile> = Vec::new();
        for column in tiles.chunk_by(|a, b| a.column == b.column) {
            let mut shown = column.iter().filter(|tile| self.plan.shows(tile.feet));
            drawn.extend(if self.plan.from_above {
                shown.next()
            } else {
                // A roof would hide the attic under it.
                shown
                    .filter(|tile| !tile.is_roof)
                    .min_by_key(|tile| tile.ground)
            });
        }
        // Where a tile is smaller than a pixel, the last one wins.
        drawn.sort_by_key(|tile| std::cmp::Reverse(tile.ground));
        for tile in &drawn {
            let [min, max] = self.square(tile.feet);
            self.paper.rectangle(min, max, tile.ground.colour());
        }
        self.treads(&drawn);
        for feet in self
            .survey
            .crevices
            .iter()
            .flatten()
            .filter(|feet| self.plan.shows(**feet))
        {
            let [min, max] = self.square(*feet);
            self.paper.rectangle(min, max, Ground::Trapped.colour());
        }
    }

    fn treads(&mut self, drawn: &[&Tile]) {
        let stairs = drawn.iter().filter(|tile| tile.ground == Ground::Stair);
        let heights: HashMap<IVec2, f32> = stairs
            .clone()
            .map(|tile| (tile.column, tile.feet.y))
            .collect();
        for tile in stairs {
            let [min, max] = self.square(tile.feet);
            for (step, edge) in [(IVec2::X, min.with_x(max.x)), (IVec2::Y, min.with_y(max.y))] {
                if heights
                    .get(&(tile.column + step))
                    .is_some_and(|next| (next - tile.feet.y).abs() > RISER)
                {
                    self.paper.line([edge, max], 1.2, TREAD);
                }
            }
        }
    }

    fn doors(&mut self) {
        let body = self.judge.body();
        for door in self.judge.world().door_claims() {
            let half = door.leaf.half;
            let foot = |side: f32| door.leaf.point(Vec3::new(side * half.x, -half.y, 0.0));
            let is_cut = (door.leaf.centre.y - self.plan.floor - CUT_HEIGHT).abs() < half.y;
            let is_shown = if self.plan.from_above {
                let beside = |z: f32| door.leaf.point(Vec3::new(0.0, -half.y, z));
                let sides = [-BESIDE_A_DOOR, BESIDE_A_DOOR].map(beside);
                is_cut && sides.into_iter().all(|feet| is_under_the_sky(&body, feet))
            } else {
                is_cut || self.plan.shows(foot(0.0))
            };
            if is_shown {
                let width = (2.0 * half.z * self.plan.pixels_in_a_metre()).clamp(3.0, DOT);
                self.paper.line(
                    [foot(-1.0), foot(1.0)].map(|end| self.plan.on_paper(end.xz())),
                    width,
                    DOOR,
                );
            }
        }
    }

    /// Draws a label beside the dot, wherever it covers no other. With no such place the label is
    /// left out.
    fn name(&mut self, typesetter: &mut Typesetter, dot: Vec2, name: &str) {
        let name = excerpt(name, LONGEST_NAME);
        let size = Vec2::new(
            typesetter.line(&name, NAME).width() as f32,
            NAME * Font::CELL.y,
        );
        let sides = [(1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0)];
        let corners = sides.map(|side| dot - size / 2.0 + Vec2::from(side) * (size / 2.0 + DOT));
        let is_free = |corner: &Vec2| {
            let is_apart = |[min, max]: &[Vec2; 2]| {
                corner.cmpge(*max).any() || (*corner + size).cmple(*min).any()
            };
            corner.min_element() >= 0.0
                && (*corner + size).cmple(self.paper.size()).all()
                && self.labelled.iter().all(is_apart)
        };
        if let Some(corner) = corners.into_iter().find(is_free) {
            self.paper.rectangle(corner, corner + size, PAPER);
            self.paper.text(typesetter, corner, NAME, &name);
            self.labelled.push([corner, corner + size]);
        }
    }

    fn places(&mut self, typesetter: &mut Typesetter) {
        let judge = self.judge;
        let body = judge.body();
        let unusable = judge.anchors().iter().filter(|anchor| !anchor.is_usable());
        let viewpoints = judge
            .viewpoints()
            .chain(unusable)
            .map(|anchor| (anchor.place.feet, anchor.name.as_str(), VIEWPOINT, DOT));
        let start = self
            .survey
            .start
            .map(|start| (start.feet, "start", START, START_DOT));
        let mut places = Vec::from_iter(start.into_iter().chain(viewpoints));
        places.retain(|&(feet, ..)| {
            self.plan.shows(feet) && (!self.plan.from_above || is_under_the_sky(&body, feet))
        });
        for &(feet, .., width) in &places {
            let dot = self.plan.on_paper(feet.xz());
            self.paper.line([dot; 2], width + 4.0, PAPER);
            self.labelled.push([dot - width / 2.0, dot + width / 2.0]);
        }
        for &(feet, _, colour, width) in &places {
            let dot = self.plan.on_paper(feet.xz());
            self.paper.line([dot; 2], width, colour);
        }
        for (feet, name, ..) in places {
            self.name(typesetter, self.plan.on_paper(feet.xz()), name);
        }
    }
}
