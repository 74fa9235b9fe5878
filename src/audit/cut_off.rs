//! Tells the unreachable regions that a player is meant to get to from roofs, the tops of ceilings
//! and furniture.

use glam::{IVec2, Vec3};
use rayon::prelude::*;

use super::grid::{DIRECTIONS, is_outdoors};
use super::regions::{self, holds_for_most};
use super::survey::{FloorCell, Status, Survey};
use crate::body::{Body, Surroundings};
use crate::world::Hit;

/// The body fits on about this many square metres of the smallest lavatory.
const MIN_AREA: f32 = 0.25;
/// A plate that is thinner than this carries nobody.
const MAX_CEILING_THICKNESS: f32 = 0.075;
/// The ray for a plate's underside starts this far under its top.
const FACE_GAP: f32 = 0.002;
/// Furniture is at most as high as a wardrobe, and from most of its top the floor is this near.
const MAX_FURNITURE_HEIGHT: f32 = 2.2;
const MAX_FURNITURE_REACH: f32 = 1.5;

struct RegionClassifier<'a> {
    survey: &'a Survey,
    body: &'a Body<'a>,
    inside_out: bool,
}

impl RegionClassifier<'_> {
    /// Whether ground is the top of something, and not its underside seen from within.
    fn faces_up(&self, feet: Vec3) -> bool {
        Surroundings::has_front_face_under(self.body, feet) != self.inside_out
    }

    /// Whether a lower storey lies under these feet, or the ground that a building stands on.
    fn is_over_floor(&self, feet: Vec3) -> bool {
        let is_floor = |ground: Hit| {
            let faces_up = ground.is_backface == self.inside_out || self.faces_up(ground.point);
            faces_up && !self.body.is_no_teleport(&ground) && !self.body.is_backdrop(&ground)
        };
        let mut under = self.body.storeys(feet - Vec3::Y * self.body.height);
        under.any(is_floor)
    }

    fn is_roof(&self, feet: Vec3) -> bool {
        is_outdoors(self.body, feet) && self.is_over_floor(feet)
    }

    /// Whether the feet are on the back of a sheet, or on a thin plate with air under it.
    fn is_on_ceiling(&self, feet: Vec3) -> bool {
        let ground_between = |top: f32, bottom: f32| self.body.ground_at(feet, -top, bottom);
        let is_thin = ground_between(FACE_GAP, MAX_CEILING_THICKNESS).is_some()
            && ground_between(MAX_CEILING_THICKNESS, self.body.step).is_none();
        (is_thin || !self.faces_up(feet)) && self.is_over_floor(feet)
    }

    /// Whether the cell is only a part of the larger floor beside it: the top of furniture that
    /// stands on that floor, or a pocket behind furniture in a room that is cut off as a whole.
    fn is_part_of_room(&self, cell: usize) -> bool {
        let Self { survey, body, .. } = *self;
        let Some(here) = survey.floor_cell(cell) else {
            return false;
        };
        let feet = here.cell.feet;
        let eyes = feet + Vec3::Y * body.eye_height();
        let is_its_room = |there: FloorCell| {
            let drop = feet.y - there.cell.feet.y;
            let over = there.cell.feet.with_y(eyes.y);
            survey.region_size(there.region) > survey.region_size(here.region)
                && (-body.step..=MAX_FURNITURE_HEIGHT).contains(&drop)
                && (drop > body.step || there.status == Status::Unreachable)
                && body.is_clear(eyes, over)
                && body.is_clear(over, body.capsule(there.cell.feet).base)
        };
        let grid = &survey.grid;
        let columns = |direction: IVec2| grid.columns_from(feet, direction, MAX_FURNITURE_REACH);
        (DIRECTIONS.into_iter().flat_map(columns))
            .flat_map(|column| grid.cells_in(column))
            .filter_map(|other| survey.floor_cell(other))
            .any(is_its_room)
    }

    fn is_cut_off(&self, cells: &[usize]) -> bool {
        let sampled = &self.survey.grid.cells;
        self.survey.area_of(cells.len()) >= MIN_AREA
            && cells.iter().any(|&cell| sampled[cell].is_landing)
            && !holds_for_most(cells, |cell| {
                let feet = sampled[cell].feet;
                self.is_roof(feet) || self.is_on_ceiling(feet) || self.is_part_of_room(cell)
            })
    }
}

/// The cells of each cut-off region, the largest first.
pub fn find(survey: &Survey, body: &Body) -> Vec<Vec<usize>> {
    let classifier = RegionClassifier {
        survey,
        body,
        inside_out: survey.inside_out,
    };
    let unreachable = survey
        .own_floor_cells(body.world)
        .filter(|floor| floor.status == Status::Unreachable);
    let mut found: Vec<_> = regions::group(unreachable.map(|floor| floor.index), &survey.regions)
        .into_par_iter()
        .filter(|cells| classifier.is_cut_off(cells))
        .collect();
    found.sort_by_key(|cells| std::cmp::Reverse(cells.len()));
    found
}
