//! Samples the places to stand in a level, and weighs how much each looks like its main ground.

use glam::Vec3;
use rayon::prelude::*;

use crate::body::{BOUNDS_MARGIN, Body, Surroundings, footing};
use crate::math::{Bounds, horizontal_distance, horizontal_part};
use crate::teleport::landing_rules::{LandingRules, Rule};
use crate::world::Hit;

/// Columns along each side of the level. Odd, so that the middle of the level is one of them.
const GRID_SIZE: usize = 25;
/// Geometry nearer than this counts towards a place's enclosure, which is the share of horizontal
/// rays that hit any. A place with none is out on an empty plain.
const ENCLOSURE_DISTANCE: f32 = 30.0;
/// The weight of a place with no enclosure. Enclosure on all sides adds 1.
const BASE_WEIGHT: f32 = 0.3;
/// With this much enclosure, a place under the back of a surface is a room with a one-sided
/// ceiling.
const ROOM_ENCLOSURE: f32 = 0.5;
/// One node that closes a place in is a crate or a wardrobe if it is lower than this.
const MAX_BOX_HEIGHT: f32 = 12.0;

/// Each sign that a place is not the main ground multiplies its weight by one of these factors.
const BURIED_FACTOR: f32 = 1e-6;
const ON_SKY_FACTOR: f32 = 1e-3;
const BOXED_IN_FACTOR: f32 = 0.01;
const ON_BACK_FACE_FACTOR: f32 = 0.05;
const UNDER_SURFACE_FACTOR: f32 = 0.2;
const ON_ROOF_FACTOR: f32 = 0.05;
const ADDED_GROUND_FACTOR: f32 = 1e-3;
/// Until a place has this weight, the search goes on with other columns.
const SUFFICIENT_WEIGHT: f32 = 0.02;

/// The main ground is the band of heights this thick that has the most weight in it.
const BAND_HEIGHT: f32 = 2.0;
/// A place in the band needs this share of the greatest weight: an unenclosed one passes, and a
/// penalised one does not.
const MIN_WEIGHT_SHARE: f32 = 0.22;
/// A place's score is its distance in metres from the nearest wall, up to this limit.
const MAX_CLEARANCE: f32 = 2.0;
/// The score loses this much for a slope of 90 degrees, for being the level's width from the middle
/// of the band, and for each metre over or under that middle.
const SLOPE_COST: f32 = 4.0;
const OFF_CENTRE_COST: f32 = 4.0;
const OFF_LEVEL_COST: f32 = 2.0;

/// The open places that are compared for their view.
const MAX_OPEN_PLACES: usize = 32;
/// A place with this share of the greatest clearance is level, and away from walls.
const MIN_OPEN_SHARE: f32 = 0.95;

pub struct Candidate {
    pub feet: Vec3,
    /// How much this place looks like the main ground.
    pub weight: f32,
    clearance: f32,
}

impl Candidate {
    /// Whether there is no sign that this is a roof, the sky or the inside of something.
    pub fn is_likely(&self) -> bool {
        self.weight > ON_ROOF_FACTOR * (BASE_WEIGHT + 1.0)
    }
}

/// Whether one low node that is not the floor closes the place in on all sides, whatever its
/// winding.
fn is_boxed_in(surroundings: &Surroundings, floor: &Hit) -> bool {
    let Some(lid) = surroundings.above else {
        return false;
    };
    lid.node != floor.node
        && lid.point.y - floor.point.y < MAX_BOX_HEIGHT
        && surroundings
            .around
            .iter()
            .all(|wall| wall.is_some_and(|wall| wall.node == lid.node))
}

/// Weighs a place. Also returns whether the ground is a real floor, which makes a roof of all that
/// is over it.
fn weigh(body: &Body, ground: &Hit, is_roof: bool) -> (Candidate, bool) {
    let feet = ground.point;
    let surroundings = Surroundings::probe(body, feet);
    let distances = surroundings
        .around
        .map(|hit| hit.map_or(f32::INFINITY, |hit| horizontal_distance(hit.point, feet)));
    let neighbours = distances
        .iter()
        .filter(|&&distance| distance < ENCLOSURE_DISTANCE);
    let enclosure = neighbours.count() as f32 / distances.len() as f32;
    let buried = surroundings.is_inside_solid(false);
    let on_back_face = ground.is_backface && !Surroundings::has_front_face_under(body, feet);
    let under_surface =
        !surroundings.under_sky && surroundings.above.is_some_and(|hit| hit.is_backface);
    let on_sky = body.is_sky_surface(ground);
    let mut confidence = 1.0;
    for (applies, factor) in [
        (buried, BURIED_FACTOR),
        (on_sky, ON_SKY_FACTOR),
        (is_boxed_in(&surroundings, ground), BOXED_IN_FACTOR),
        (on_back_face, ON_BACK_FACE_FACTOR),
        (under_surface, UNDER_SURFACE_FACTOR),
        (is_roof, ON_ROOF_FACTOR),
        (
            body.world.is_added_ground(ground.node) && surroundings.above.is_none(),
            ADDED_GROUND_FACTOR,
        ),
    ] {
        if applies {
            confidence *= factor;
        }
    }
    let wall_distance = distances.into_iter().fold(MAX_CLEARANCE, f32::min);
    let candidate = Candidate {
        feet,
        weight: confidence * (BASE_WEIGHT + enclosure),
        clearance: wall_distance - SLOPE_COST * (1.0 - ground.normal.y),
    };
    let is_floor =
        !on_back_face && !on_sky && (buried || !under_surface || enclosure > ROOM_ENCLOSURE);
    (candidate, is_floor)
}

/// The places to stand in one column, from the lowest up.
fn candidates(body: &Body, column: Vec3) -> Vec<Candidate> {
    let top = column.with_y(body.world.bounds.max.y + BOUNDS_MARGIN);
    let rules = LandingRules::new(body);
    // A buried place is weighed down instead of refused, since a level may have no other.
    let is_landing = |ground: &Hit| {
        footing::may_have_footing(body, ground.point, ground.normal)
            && rules.allow(ground, &[Rule::OutsideSolids])
    };
    let storeys: Vec<Hit> = body.storeys(top).filter(is_landing).collect();
    let mut found = Vec::new();
    let mut is_roof = false;
    for ground in storeys.iter().rev() {
        let (candidate, is_floor) = weigh(body, ground, is_roof);
        found.push(candidate);
        is_roof |= is_floor;
    }
    found
}

/// Whether no real floor is under these feet, as there is under a balcony or a roof.
pub fn is_lowest_floor(body: &Body, feet: Vec3) -> bool {
    let is_added = |below: &Candidate| {
        body.ground_at(below.feet, body.step, body.step)
            .is_some_and(|ground| body.world.is_added_ground(ground.node))
    };
    let column = candidates(body, feet);
    let mut below = column
        .iter()
        .filter(|below| below.feet.y < feet.y - body.height);
    !below.any(|below| below.is_likely() || is_added(below))
}

fn grid_over(bounds: Bounds) -> Vec<Vec3> {
    let column = |index: usize| {
        let cell = Vec3::new((index % GRID_SIZE) as f32, 0.0, (index / GRID_SIZE) as f32);
        bounds.centre() + ((cell + 0.5) / GRID_SIZE as f32 - 0.5) * bounds.size()
    };
    (0..GRID_SIZE * GRID_SIZE).map(column).collect()
}

/// The candidates of the whole level and of the file's origin, sorted by height, and how far apart
/// neighbours may be.
pub fn all_candidates(body: &Body) -> (Vec<Candidate>, f32) {
    let world = body.world;
    let origin = -world.origin().as_vec3();
    let mut found = candidates(body, origin);
    let at_origin = found.len();
    let mut spacing = 0.0;
    for (columns, bounds) in [
        (&grid_over(world.core_bounds), world.core_bounds),
        (&grid_over(world.bounds), world.bounds),
        (&world.floor_centroids, world.core_bounds),
    ] {
        // A little more than the diagonal of a cell.
        spacing = 1.05 * horizontal_part(bounds.size()).length() / GRID_SIZE as f32;
        found.par_extend(
            columns
                .par_iter()
                .flat_map_iter(|&column| candidates(body, column)),
        );
        if found[at_origin..]
            .iter()
            .any(|candidate| candidate.weight > SUFFICIENT_WEIGHT)
        {
            break;
        }
    }
    found.sort_by(|a, b| a.feet.y.total_cmp(&b.feet.y));
    (found, spacing)
}

fn total_weight(band: &[Candidate]) -> f32 {
    band.iter().map(|candidate| candidate.weight).sum()
}

/// The band of heights with the most weight. A tie goes to the lower one.
fn heaviest_band(sorted: &[Candidate]) -> Option<&[Candidate]> {
    let band_from = |first: usize| {
        let top = sorted[first].feet.y + BAND_HEIGHT;
        &sorted[first..sorted.partition_point(|candidate| candidate.feet.y <= top)]
    };
    (0..sorted.len())
        .rev()
        .map(band_from)
        .max_by(|a, b| total_weight(a).total_cmp(&total_weight(b)))
}

/// The open places of a region that have the most round them, at any height. A town may lie on a hill
/// over its plain.
pub fn built_up_places(region: &[Candidate]) -> impl Iterator<Item = Vec3> {
    let is_open = |it: &&Candidate| it.is_likely() && it.clearance > MIN_OPEN_SHARE * MAX_CLEARANCE;
    let mut open = Vec::from_iter(region.iter().filter(is_open));
    open.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    open.into_iter().take(MAX_OPEN_PLACES).map(|it| it.feet)
}

/// The most open and central places on the main level of a region, the best first. Its candidates must
/// be sorted by height.
pub fn open_places(region: &[Candidate], core: Bounds) -> Vec<Vec3> {
    let band = heaviest_band(region).unwrap_or_default();
    let moment: Vec3 = band
        .iter()
        .map(|candidate| candidate.feet * candidate.weight)
        .sum();
    let middle = moment / total_weight(band);
    let max_weight = band
        .iter()
        .map(|candidate| candidate.weight)
        .fold(0.0, f32::max);
    let width = horizontal_part(core.size()).length().max(1.0);
    let score = |candidate: &Candidate| {
        candidate.clearance
            - OFF_CENTRE_COST * horizontal_distance(candidate.feet, middle) / width
            - OFF_LEVEL_COST * (candidate.feet.y - middle.y).abs()
    };
    let likely = band
        .iter()
        .filter(|candidate| candidate.weight > MIN_WEIGHT_SHARE * max_weight);
    let mut likely = Vec::from_iter(likely);
    likely.sort_by(|a, b| score(b).total_cmp(&score(a)));
    // The best alone would all be neighbours, with one view.
    let stride = (likely.len() / 2 / MAX_OPEN_PLACES).max(1);
    let best_half = likely.iter().take(likely.len().div_ceil(2));
    best_half
        .step_by(stride)
        .take(MAX_OPEN_PLACES)
        .map(|candidate| candidate.feet)
        .collect()
}
