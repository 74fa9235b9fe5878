//! Makes a floor of the rooms of a storey that has none. An architect's model may leave the slabs to
//! the engineer's.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::probes::{self, MIN_GROUND_NORMAL_Y};
use super::rooms::{RoomFloor, enclosing};
use super::scene::SceneNode;
use crate::level::door_shape::DoorShape;
use crate::level::element::Element;
use crate::level::material::Material;
use crate::level::mesh::Mesh;
use crate::level::model::Level;
use crate::math::polygon::{subtract_all, triangulate};

/// A room has a floor if there is ground from this far over its bottom to this far under it.
const PROBE_ABOVE: f32 = 0.2;
const PROBE_BELOW: f32 = 0.5;
const PROBES_PER_ROOM: usize = 5;
/// In a storey where a larger share of the area has a floor, the rest is shafts and galleries.
const MAX_FLOORED_SHARE: f32 = 0.5;
/// A space ends at the face of its wall. A rim this wide closes the gap in an ordinary wall's opening.
const RIM_WIDTH: f32 = 0.16;
/// A door may be in a thicker wall, so it gets a threshold that reaches this far to each side.
const THRESHOLD_DEPTH: f32 = 0.55;
/// The floor is open over the treads that it would leave less headroom than this.
const STAIR_HEADROOM: f32 = 2.3;
/// A tread that is no lower than this is level with the floor.
const LEVEL_TOLERANCE: f32 = 0.02;
/// This limit bounds the work on a stair whose railing is part of it.
const MAX_TREADS_PER_ROOM: usize = 500;
const MIN_TREAD_AREA: f32 = 0.01;
const FLOOR_GREY: f32 = 0.45;

/// For each room, whether most of its probes meet ground.
fn find_floored(level: &Level) -> Vec<bool> {
    let probes = level.rooms.iter().flat_map(|room| {
        (0..PROBES_PER_ROOM).map(|index| {
            let feet = room.places[index * room.places.len() / PROBES_PER_ROOM].feet;
            [feet + Vec3::Y * PROBE_ABOVE, feet - Vec3::Y * PROBE_BELOW]
        })
    });
    let hits = probes::find_hits(level, &Vec::from_iter(probes), MIN_GROUND_NORMAL_Y, |_| {
        true
    });
    let is_floored = |hits: &[bool]| 2 * hits.iter().filter(|&&hit| hit).count() > hits.len();
    hits.chunks(PROBES_PER_ROOM).map(is_floored).collect()
}

/// The treads and landings of all stairs and ramps.
fn treads(level: &Level, scene_nodes: &[SceneNode]) -> Vec<[Vec3; 3]> {
    let stairs = level.instances.iter().filter(|instance| {
        // A node past the scene's was split off a copy, and is no stair.
        let node = instance.node as usize;
        node < scene_nodes.len()
            && enclosing(level, scene_nodes, node, Element::is_stair_or_ramp).is_some()
    });
    let is_tread = |&[a, b, c]: &[Vec3; 3]| {
        let normal = (b - a).cross(c - a);
        normal.y.abs() > (MIN_GROUND_NORMAL_Y * normal.length()).max(2.0 * MIN_TREAD_AREA)
    };
    stairs
        .flat_map(|it| level.triangles_of(it))
        .filter(is_tread)
        .collect()
}

/// The convex pieces of a room's floor and its rim, with the wells of the stairs that come up to it.
/// `doors` are sorted by the height of their foot.
fn pieces(floor: &RoomFloor, treads: &[[Vec3; 3]], doors: &[DoorShape]) -> Vec<Vec<Vec2>> {
    let y = floor.bounds.min.y;
    let [first, end] =
        [-PROBE_ABOVE, PROBE_ABOVE].map(|rise| doors.partition_point(|it| it.foot().y < y + rise));
    let beside = |door: &DoorShape, x: f32, z: f32| {
        door.world_point(Vec3::new(x * door.half_extents.x, 0.0, z * THRESHOLD_DEPTH))
            .xz()
    };
    let thresholds = (doors[first..end].iter())
        .filter(|door| {
            [-1.0, 1.0]
                .into_iter()
                .any(|z| floor.contains(beside(door, 0.0, z)))
        })
        .map(|door| {
            [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)]
                .map(|(x, z)| beside(door, x, z))
                .to_vec()
        });
    let reach = floor.bounds.grown(RIM_WIDTH);
    let is_under = |&&[a, b, c]: &&[Vec3; 3]| {
        let (min, max) = (a.min(b).min(c), a.max(b).max(c));
        max.y > y - STAIR_HEADROOM
            && min.y < y - LEVEL_TOLERANCE
            && (min.cmple(reach.max) & max.cmpge(reach.min)).bitmask() & 0b101 == 0b101
    };
    let holes = treads.iter().filter(is_under).take(MAX_TREADS_PER_ROOM);
    let rim = floor.outline.iter().map(|edge| {
        let [from, to] = edge.map(Vec3::xz);
        let side = (to - from).normalize_or_zero().perp();
        let is_inward = floor.contains(from.midpoint(to) + side * LEVEL_TOLERANCE / 2.0);
        let outward = side * if is_inward { -RIM_WIDTH } else { RIM_WIDTH };
        vec![from, to, to + outward, from + outward]
    });
    let inside = floor
        .triangles
        .iter()
        .map(|corners| corners.map(Vec3::xz).to_vec());
    subtract_all(
        inside.chain(rim).chain(thresholds).collect(),
        holes.map(|hole| hole.map(Vec3::xz)),
    )
}

/// Adds the floors that are missing. `floors` are those of the level's rooms, which are sorted by
/// storey.
pub fn add_missing(floors: &[RoomFloor], scene_nodes: &[SceneNode], level: &mut Level) {
    let storeys = level.rooms.iter().map(|room| room.storey);
    let rooms = Vec::from_iter(storeys.zip(floors.iter().zip(find_floored(level))));
    let mut all_treads = None;
    let mut doors = Vec::from_iter(level.doors.iter().map(|door| door.shape));
    doors.sort_by(|a, b| a.foot().y.total_cmp(&b.foot().y));
    for of_storey in rooms.chunk_by(|a, b| a.0 == b.0) {
        let bare = of_storey.iter().filter(|(_, (_, is_floored))| !is_floored);
        let bare = Vec::from_iter(bare.map(|(_, (floor, _))| *floor));
        let area: f32 = of_storey.iter().map(|(_, (floor, _))| floor.area).sum();
        let bare_area: f32 = bare.iter().map(|floor| floor.area).sum();
        if area - bare_area >= MAX_FLOORED_SHARE * area {
            continue;
        }
        let treads = all_treads.get_or_insert_with(|| treads(level, scene_nodes));
        let (positions, triangles) = triangulate(bare.iter().flat_map(|floor| {
            let pieces = pieces(floor, treads, &doors).into_iter();
            pieces.map(|piece| (piece, floor.bounds.min.y))
        }));
        let storey = of_storey[0]
            .0
            .map_or("the rooms", |it| &level.storeys[it].name);
        let name = format!("floor of {storey}");
        level.warnings.push(format!(
            "no slab is under `{storey}`, so a floor was made of its spaces"
        ));
        let material = Material::matte(Vec3::splat(FLOOR_GREY));
        level.add_mesh(&name, Mesh::from_triangles(positions, triangles), material);
    }
}
