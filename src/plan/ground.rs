//! Ground for a building that has none, as architects' exports often do.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::body::{BOUNDS_MARGIN, Body};
use crate::level::Mesh;
use crate::math::polygon::{subtract_all, triangulate};
use crate::math::{Bounds, forward, from_xz};
use crate::world::aabbs_overlap;

/// The ground reaches this far past the building, which is enough to see its front.
const GROUND_MARGIN: f32 = 25.0;
/// The ground is this far under the doorstep, so that it is hidden under the floors.
const GROUND_GAP: f32 = 0.02;
/// The path out of a door is followed in steps of this length, this far.
const PROBE_STEP: f32 = 0.25;
const MAX_PATH_LENGTH: f32 = 6.0;
/// Level ground that goes on for longer outside a door is a terrace or a garden.
const MAX_PORCH_DEPTH: f32 = 2.5;
/// A porch with a rail in front is left to one side, from this far outside the door.
const SIDESTEP_DISTANCE: f32 = 0.75;
/// Exits whose heights differ by less are on one level.
const SAME_LEVEL: f32 = 0.4;
/// A porch that is this far over the lowest exit is a balcony.
const MIN_BALCONY_HEIGHT: f32 = 2.0;
/// The columns along each side of the level, in which ground and doorways are looked for.
const GRID_SIZE: usize = 16;
/// A level has its own ground if that covers more than this share of what its buildings do. It
/// takes less where the exit is less sure: if it has no door, or leads onto a terrace or a garden.
const MIN_OWN_GROUND_SHARE: f32 = 1.0;
const MIN_GARDEN_SHARE: f32 = 0.5;
/// The largest doorway, as for a door.
const MAX_DOORWAY: Vec2 = Vec2::new(3.0, 3.2);
const MIN_LINTEL_HEIGHT: f32 = 0.04;
/// A cellar's floor has this headroom, and comes in triangles of at least this area.
const MIN_HEADROOM: f32 = 1.5;
const MIN_FLOOR_AREA: f32 = 0.1;
/// This limit bounds the work on a cellar whose floor is a scan.
const MAX_CELLAR_TRIANGLES: usize = 1000;

/// A door or a doorway that leads out onto nothing.
struct Exit {
    /// The height of its last step.
    y: f32,
    has_porch: bool,
    has_terrace: bool,
    has_floor_inside: bool,
}

fn ceiling_over(body: &Body, point: Vec3) -> Option<f32> {
    let top = point.with_y(body.world.bounds.max.y + BOUNDS_MARGIN);
    let ceiling = body.obstacle_between(point + Vec3::Y * body.step, top)?;
    (!body.is_backdrop(&ceiling)).then_some(ceiling.point.y - point.y)
}

fn ground_below(body: &Body, point: Vec3) -> Option<f32> {
    let ground = body.ground_at(point, body.step, body.depth_to_bottom(point))?;
    (!body.is_sky_surface(&ground)).then_some(ground.point.y)
}

/// Follows the path from the foot of an opening, over a porch and down its steps, to nothing.
fn exit(body: &Body, foot: Vec3, outward: Vec3) -> Option<Exit> {
    let (mut feet, mut level_length) = (foot, 0.0);
    let (mut has_porch, mut has_terrace) = (false, false);
    for _ in 0..(MAX_PATH_LENGTH / PROBE_STEP) as usize {
        let next = feet + outward * PROBE_STEP;
        if level_length > MAX_PORCH_DEPTH {
            // So deep a floor with a roof over it is a room.
            if ceiling_over(body, feet).is_some() {
                return None;
            }
            has_terrace = true;
        }
        if !body.is_clear(body.capsule(feet).base, body.capsule(next).base) {
            return None;
        }
        feet = next;
        level_length += PROBE_STEP;
        match ground_below(body, feet) {
            Some(y) if feet.y - y <= body.step => {
                has_porch |= level_length > 2.0 * PROBE_STEP;
                if feet.y - y > MIN_LINTEL_HEIGHT {
                    level_length = 0.0;
                }
                feet.y = y;
            }
            // A footing.
            Some(_) => {}
            None => {
                let beyond = [1.0, 2.0, 4.0].map(|distance| feet + outward * distance);
                let is_outdoors = body
                    .is_clear(body.capsule(feet).base, body.capsule(beyond[2]).base)
                    && beyond
                        .iter()
                        .all(|&point| ground_below(body, point).is_none())
                    && beyond
                        .iter()
                        .any(|&point| ceiling_over(body, point).is_none());
                return is_outdoors.then(|| Exit {
                    y: feet.y,
                    has_porch,
                    has_terrace,
                    has_floor_inside: body
                        .ground_at(foot - outward, body.step, body.step)
                        .is_some(),
                });
            }
        }
    }
    None
}

/// The exits that go out of a door and then to one side.
fn exits_to_the_side(body: &Body, foot: Vec3, outward: Vec3) -> Option<Exit> {
    let outside = foot + outward * SIDESTEP_DISTANCE;
    let is_clear = body.is_clear(body.capsule(foot).base, body.capsule(outside).base);
    let sides = [1.0, -1.0].map(|side| Vec3::Y.cross(outward) * side);
    let found = sides
        .into_iter()
        .filter(|_| is_clear)
        .find_map(|side| exit(body, outside, side))?;
    let has_floor_inside = body
        .ground_at(foot - outward, body.step, body.step)
        .is_some();
    Some(Exit {
        has_floor_inside,
        ..found
    })
}

fn door_exits(body: &Body, follow: fn(&Body, Vec3, Vec3) -> Option<Exit>) -> Vec<Exit> {
    let sides = body.world.accepted_doors().flat_map(|door| {
        let foot = door
            .shape
            .world_point(Vec3::NEG_Y * door.shape.half_extents.y);
        [(foot, door.shape.normal), (foot, -door.shape.normal)]
    });
    sides
        .filter_map(|(foot, outward)| follow(body, foot, outward))
        .collect()
}

/// The tops of a grid of columns over the level.
fn columns(body: &Body) -> impl Iterator<Item = Vec3> + use<> {
    let bounds = body.world.bounds_without_sky;
    (0..GRID_SIZE * GRID_SIZE).map(move |index| {
        let cell = Vec2::new((index % GRID_SIZE) as f32, (index / GRID_SIZE) as f32);
        let across = (cell + 0.5) / GRID_SIZE as f32 * bounds.size().xz();
        from_xz(bounds.min.xz() + across, bounds.max.y + GROUND_GAP)
    })
}

/// The doorway that a ray from an indoor floor leaves the building by: a place on it with a jamb on
/// each side, and a lintel that is lower than the room's ceiling.
fn doorway_along(body: &Body, feet: Vec3, direction: Vec3, ceiling: f32) -> Option<Vec3> {
    const STEP: f32 = 0.08;
    let waist = body.capsule(feet).base;
    let far = waist + direction * body.world.bounds_without_sky.size().length();
    let is_open = body
        .obstacle_between(waist, far)
        .is_none_or(|hit| body.is_backdrop(&hit));
    if !is_open || ground_below(body, feet + direction * MAX_PATH_LENGTH).is_some() {
        return None;
    }
    let mut points =
        (0..(MAX_PATH_LENGTH / STEP) as usize).map(|step| feet + direction * STEP * step as f32);
    points.find(|&point| {
        let waist = body.capsule(point).base;
        let reach = Vec3::Y.cross(direction) * MAX_DOORWAY.x;
        let width = || {
            Some(
                body.obstacle_between(waist, waist + reach)?.t
                    + body.obstacle_between(waist, waist - reach)?.t,
            )
        };
        let max_height = MAX_DOORWAY.y.min(ceiling - MIN_LINTEL_HEIGHT);
        ceiling_over(body, point)
            .is_some_and(|height| (MIN_HEADROOM..=max_height).contains(&height))
            && width().is_some_and(|share| share <= 1.0)
    })
}

/// The exits that have no door in them, found by looking out from the lowest floors.
fn doorway_exits(body: &Body) -> Vec<Exit> {
    const DIRECTIONS: usize = 24;
    const MAX_FLOORS: usize = 4;
    let mut exits = Vec::new();
    for (index, top) in columns(body).enumerate() {
        let storeys = Vec::from_iter(body.storeys(top));
        let rooms = storeys
            .iter()
            .rev()
            .filter(|floor| body.fits(floor.point))
            .take(MAX_FLOORS);
        for floor in rooms.filter(|floor| body.ground_above(floor.point).is_none()) {
            let Some(ceiling) = ceiling_over(body, floor.point) else {
                continue;
            };
            // Each column looks in every third direction, which costs less and finds as much.
            for step in (index % 3..DIRECTIONS).step_by(3) {
                let direction = forward(step as f32 / DIRECTIONS as f32 * TAU);
                let doorway = doorway_along(body, floor.point, direction, ceiling);
                exits.extend(doorway.and_then(|foot| exit(body, foot, direction)));
            }
        }
    }
    // With no door either, it may be any gap in a ruin or a scaffold.
    exits.retain(|exit| !exit.has_terrace);
    exits
}

/// The exit on the level that most are on. A tie goes to the lower level.
fn main_exit(mut exits: Vec<Exit>) -> Option<Exit> {
    exits.sort_by(|a, b| a.y.total_cmp(&b.y));
    let lowest = exits.first()?.y;
    exits.retain(|exit| !exit.has_porch || exit.y < lowest + MIN_BALCONY_HEIGHT);
    let count_from = |&first: &usize| {
        exits[first..].partition_point(|exit| exit.y < exits[first].y + SAME_LEVEL)
    };
    let first = (0..exits.len()).rev().max_by_key(count_from)?;
    Some(exits.swap_remove(first))
}

/// Whether much of the level is open ground at about this height, or lower.
fn has_own_ground(body: &Body, y: f32, min_share: f32) -> bool {
    let tops = Vec::from_iter(columns(body).filter_map(|top| ground_below(body, top)));
    let open = tops.iter().filter(|&&top| top < y + MIN_HEADROOM).count();
    open as f32 > min_share * (tops.len() - open) as f32
}

/// The triangles, seen from above, of the indoor floors that are lower than `y`.
fn cellar_floors(body: &Body, y: f32) -> Vec<[Vec2; 3]> {
    let mut region = body.world.bounds;
    region.max.y = y;
    let mut floors = Vec::new();
    let is_indoor_floor = |point: Vec3| {
        body.ground_above(point).is_none()
            && ceiling_over(body, point).is_some_and(|height| height > MIN_HEADROOM)
    };
    let overlaps = |corners| aabbs_overlap(region, corners);
    body.world
        .visit_triangles(body.ground, overlaps, |corners @ [a, b, c], _| {
            let (normal, twice_the_area) = (b - a).cross(c - a).normalize_and_length();
            let centre = (a + b + c) / 3.0;
            // The centre may be under a wall.
            let probes = [
                centre,
                centre.midpoint(a),
                centre.midpoint(b),
                centre.midpoint(c),
            ];
            if centre.y < y
                && body.is_ground(normal.abs())
                && twice_the_area > 2.0 * MIN_FLOOR_AREA
                && probes.into_iter().any(is_indoor_floor)
            {
                floors.push(corners.map(|corner| corner.xz()));
            }
            floors.len() < MAX_CELLAR_TRIANGLES
        });
    floors
}

fn mesh_with_holes(bounds: Bounds, y: f32, holes: &[[Vec2; 3]]) -> Mesh {
    let (min, max) = (bounds.min.xz(), bounds.max.xz());
    let square = vec![min, min.with_y(max.y), max, max.with_y(min.y)];
    let pieces = subtract_all(vec![square], holes.iter().copied());
    let (positions, triangles) = triangulate(pieces.into_iter().map(|piece| (piece, y)));
    Mesh::from_triangles(positions, triangles)
}

/// The ground that the level lacks, if its doors or doorways lead out onto nothing. It leaves out the
/// cellars. `body` must pass doors.
pub fn missing_ground(body: &Body) -> Option<Mesh> {
    if body.world.bounds_without_sky.is_empty() {
        return None;
    }
    let by_door = main_exit(door_exits(body, exit))
        .or_else(|| main_exit(door_exits(body, exits_to_the_side)));
    let is_sure = by_door.as_ref().is_some_and(|exit| !exit.has_terrace);
    let exit = by_door.or_else(|| main_exit(doorway_exits(body)))?;
    if has_own_ground(
        body,
        exit.y,
        if is_sure {
            MIN_OWN_GROUND_SHARE
        } else {
            MIN_GARDEN_SHARE
        },
    ) {
        return None;
    }
    let y = exit.y - GROUND_GAP;
    // Under a storey with no floor, what is only a little lower is its footings.
    let highest_cellar = if exit.has_floor_inside {
        y
    } else {
        y - MIN_HEADROOM
    };
    let holes = cellar_floors(body, highest_cellar);
    Some(mesh_with_holes(
        body.world.bounds_without_sky.grown(GROUND_MARGIN),
        y,
        &holes,
    ))
}
