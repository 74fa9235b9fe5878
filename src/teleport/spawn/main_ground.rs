//! A start for a level that marks none: open ground in its main part, facing something to see.

use glam::Vec3;
use rayon::prelude::*;

use crate::body::{BOUNDS_MARGIN, Body, Surroundings, footing};
use crate::level::Place;
use crate::math::{Bounds, forward, horizontal_distance, horizontal_part, wrap_angle};
use crate::teleport::landing_rules::{LandingRules, Rule};
use crate::world::{Hit, NavMeshes};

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

struct Candidate {
    feet: Vec3,
    /// How much this place looks like the main ground.
    weight: f32,
    clearance: f32,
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

fn grid_over(bounds: Bounds) -> Vec<Vec3> {
    let column = |index: usize| {
        let cell = Vec3::new((index % GRID_SIZE) as f32, 0.0, (index / GRID_SIZE) as f32);
        bounds.centre() + ((cell + 0.5) / GRID_SIZE as f32 - 0.5) * bounds.size()
    };
    (0..GRID_SIZE * GRID_SIZE).map(column).collect()
}

/// The candidates of the whole level, sorted by height.
fn all_candidates(body: &Body) -> Vec<Candidate> {
    let world = body.world;
    let mut found: Vec<Candidate> = Vec::new();
    for columns in [
        &grid_over(world.core_bounds),
        &grid_over(world.bounds),
        &world.floor_centroids,
    ] {
        found.par_extend(
            columns
                .par_iter()
                .flat_map_iter(|&column| candidates(body, column)),
        );
        if found
            .iter()
            .any(|candidate| candidate.weight > SUFFICIENT_WEIGHT)
        {
            break;
        }
    }
    found.sort_by(|a, b| a.feet.y.total_cmp(&b.feet.y));
    found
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

fn most_open_place(band: &[Candidate], core: Bounds) -> Option<Vec3> {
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
    Some(likely.max_by(|a, b| score(a).total_cmp(&score(b)))?.feet)
}

/// How much there is to see along one ray: neither a wall in the face, nor the empty horizon.
fn view_interest(body: &Body, feet: Vec3, viewpoint: Vec3, direction: Vec3) -> f32 {
    /// The ray's length, in multiples of `ENCLOSURE_DISTANCE`.
    const RAY_LENGTH: f32 = 6.0;
    /// A hit no higher than this over the feet is only more ground.
    const MIN_FEATURE_HEIGHT: f32 = 0.1;
    const EMPTY_VIEW_INTEREST: f32 = 0.15;
    /// Interest grows by 1 over these metres, from a little below zero, up to a limit.
    const GOOD_DISTANCE: f32 = 8.0;
    const NEAR_WALL_PENALTY: f32 = 0.2;
    const MAX_DISTANCE_INTEREST: f32 = 1.5;

    match body.obstacle_between(
        viewpoint,
        viewpoint + direction * RAY_LENGTH * ENCLOSURE_DISTANCE,
    ) {
        Some(hit) if !body.is_backdrop(&hit) && hit.point.y > feet.y + MIN_FEATURE_HEIGHT => {
            (hit.point.distance(viewpoint) / GOOD_DISTANCE).min(MAX_DISTANCE_INTEREST)
                - NEAR_WALL_PENALTY
        }
        _ => EMPTY_VIEW_INTEREST,
    }
}

/// The yaw with the most to see.
fn best_view_yaw(body: &Body, feet: Vec3) -> f32 {
    const YAW_STEP_DEGREES: usize = 15;
    const EYES_UNDER_TOP: f32 = 0.1;
    /// The rays of one view, in radians to the side and as slopes. Straight ahead counts twice.
    const RAY_YAWS: [f32; 6] = [-0.5, -0.25, 0.0, 0.0, 0.25, 0.5];
    const RAY_SLOPES: [f32; 2] = [0.0, -0.12];
    /// Facing the level's middle adds this much, and less within these metres of it.
    const INWARD_INTEREST: f32 = 0.3;
    const CENTRE_RADIUS: f32 = 5.0;

    let viewpoint = feet + Vec3::Y * (body.height - EYES_UNDER_TOP);
    let inward = horizontal_part(body.world.core_bounds.centre() - feet)
        .clamp_length_max(CENTRE_RADIUS)
        / CENTRE_RADIUS;
    let mut best_yaw = 0.0;
    let mut best = f32::MIN;
    for degrees in (0..360u16).step_by(YAW_STEP_DEGREES) {
        let yaw = wrap_angle(f32::from(degrees).to_radians());
        let mut total_interest = 0.0;
        for turn in RAY_YAWS {
            for slope in RAY_SLOPES {
                total_interest +=
                    view_interest(body, feet, viewpoint, forward(yaw + turn) + Vec3::Y * slope);
            }
        }
        let interest = total_interest / (RAY_YAWS.len() * RAY_SLOPES.len()) as f32
            + INWARD_INTEREST * forward(yaw).dot(inward);
        if interest > best {
            best = interest;
            best_yaw = yaw;
        }
    }
    best_yaw
}

fn find_for(body: &Body) -> Option<Place> {
    let candidates = all_candidates(body);
    let feet = most_open_place(heaviest_band(&candidates)?, body.world.core_bounds)?;
    Some(Place::new(feet, best_view_yaw(body, feet)))
}

/// Finds the start, on visible ground unless a nav mesh is all that there is.
pub fn find(body: &Body) -> Option<Place> {
    let mut without_nav_meshes = *body;
    without_nav_meshes.ground.nav_meshes = NavMeshes::Ignored;
    find_for(&without_nav_meshes).or_else(|| find_for(body))
}
