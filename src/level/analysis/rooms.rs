//! Finds the storeys and the rooms that a building model names, and the places from which to see
//! each room.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::probes::MIN_GROUND_NORMAL_Y;
use super::scene::SceneNode;
use crate::level::element::Element;
use crate::level::marks::Marks;
use crate::level::model::{Instance, Level, NamedStorey, Place, Room};
use crate::math::{Bounds, from_xz, triangle_contains, yaw_of};

/// The floor of a space may slope or step by this much. What is higher is its ceiling, or a sill.
const MAX_FLOOR_RISE: f32 = 0.3;
/// Storeys of one name in several files are one, if their heights agree to within this.
const SAME_HEIGHT: f32 = 0.05;
/// A room is sampled at about this many places, which are at least this far apart.
const PLACES_PER_ROOM: f32 = 100.0;
const MIN_PLACE_SPACING: f32 = 0.15;
/// This limit bounds the grid in a thin room that winds through a large box.
const MAX_GRID_SIDE: f32 = 64.0;
/// More distance from the walls than this makes a place no better.
const AMPLE_CLEARANCE: f32 = 1.0;
/// A space with more triangles in its floor is no room that somebody drew.
const MAX_FLOOR_TRIANGLES: usize = 2000;

/// The bottom of a space.
pub struct RoomFloor {
    pub triangles: Vec<[Vec3; 3]>,
    /// The edges that only one triangle has.
    pub outline: Vec<[Vec3; 2]>,
    pub bounds: Bounds,
    pub area: f32,
}

impl RoomFloor {
    fn of(level: &Level, instances: &[&Instance]) -> Option<Self> {
        let bottom = instances
            .iter()
            .map(|it| it.bounds.min.y)
            .reduce(f32::min)?;
        let is_floor = |&[a, b, c]: &[Vec3; 3]| {
            let normal = (b - a).cross(c - a);
            normal.y.abs() > MIN_GROUND_NORMAL_Y * normal.length()
                && a.max(b).max(c).y < bottom + MAX_FLOOR_RISE
        };
        let all = instances.iter().flat_map(|it| level.triangles_of(it));
        let triangles = Vec::from_iter(all.filter(is_floor).take(MAX_FLOOR_TRIANGLES));
        let mut edges = BTreeMap::new();
        for &[a, b, c] in &triangles {
            for edge in [[a, b], [b, c], [c, a]] {
                let mut key = edge.map(|end| (end * 1000.0).round().as_i64vec3().to_array());
                key.sort_unstable();
                if edges.remove(&key).is_none() {
                    edges.insert(key, edge);
                }
            }
        }
        let area_of = |&[a, b, c]: &[Vec3; 3]| (b - a).cross(c - a).y.abs() / 2.0;
        (!triangles.is_empty()).then(|| Self {
            outline: edges.into_values().collect(),
            bounds: Bounds::from_points(triangles.as_flattened().iter().copied()),
            area: triangles.iter().map(area_of).sum(),
            triangles,
        })
    }

    pub fn contains(&self, point: Vec2) -> bool {
        (self.triangles.iter()).any(|corners| triangle_contains(corners.map(Vec3::xz), point))
    }

    fn clearance(&self, point: Vec2) -> f32 {
        let distance = |edge: &[Vec3; 2]| {
            let [from, to] = edge.map(Vec3::xz);
            let (direction, length) = (to - from).normalize_and_length();
            point.distance(from + direction * (point - from).dot(direction).max(0.0).min(length))
        };
        self.outline
            .iter()
            .map(distance)
            .fold(AMPLE_CLEARANCE, f32::min)
    }

    /// A grid of points on the floor: those clear of the walls first, and of these the most central.
    fn sample_points(&self) -> Vec<Vec2> {
        let (centre, size) = (self.bounds.centre().xz(), self.bounds.size().xz());
        let spacing = (self.area / PLACES_PER_ROOM)
            .sqrt()
            .max(MIN_PLACE_SPACING)
            .max(size.max_element() / MAX_GRID_SIDE);
        let half = (size / spacing / 2.0).as_ivec2();
        let grid = (-half.x..=half.x)
            .flat_map(|x| (-half.y..=half.y).map(move |z| Vec2::new(x as f32, z as f32)))
            .map(|cell| centre + cell * spacing);
        // A triangle's centroid is on the floor even where no point of the grid is.
        let centroid = self.triangles[0].into_iter().sum::<Vec3>().xz() / 3.0;
        let on_floor = grid.filter(|&point| self.contains(point)).chain([centroid]);
        let mut ranked = Vec::from_iter(on_floor.map(|point| {
            let clearance = (self.clearance(point) / MIN_PLACE_SPACING) as i32;
            (clearance, point.distance(centre), point)
        }));
        ranked.sort_by(|a, b| b.0.cmp(&a.0).then(a.1.total_cmp(&b.1)));
        ranked.into_iter().map(|(.., point)| point).collect()
    }

    /// The sample points, each facing along the longest wall, toward the farther end of the room.
    fn places(&self) -> Vec<Place> {
        let edges = self
            .outline
            .iter()
            .map(|[from, to]| (to - from).with_y(0.0));
        let longest = edges.max_by(|a, b| a.length().total_cmp(&b.length()));
        let axis = longest.unwrap_or(Vec3::NEG_Z);
        let place = |point: Vec2| {
            let feet = from_xz(point, self.bounds.min.y);
            let is_ahead = (self.bounds.centre() - feet).dot(axis) >= 0.0;
            Place::new(feet, yaw_of(if is_ahead { axis } else { -axis }))
        };
        self.sample_points().into_iter().map(place).collect()
    }
}

/// Whether a scene node, or one above it, is an element of this kind; and if so, which node.
pub fn enclosing(
    level: &Level,
    scene_nodes: &[SceneNode],
    node: usize,
    is_kind: fn(&Element) -> bool,
) -> Option<usize> {
    std::iter::successors(Some(node), |&above| scene_nodes[above].parent)
        .find(|&above| level.nodes[above].element.as_deref().is_some_and(is_kind))
}

/// Fills in the level's storeys, and returns the index among them of each storey's node.
fn collect_storeys(scene_nodes: &[SceneNode], level: &mut Level) -> BTreeMap<usize, usize> {
    let is_storey = |&node: &usize| {
        level.nodes[node]
            .element
            .as_deref()
            .is_some_and(Element::is_storey)
            && !scene_nodes[node].marks.contains(Marks::EXCLUDED)
    };
    let height =
        |node: usize| (scene_nodes[node].site_from_node.translation - level.origin).y as f32;
    let mut nodes = Vec::from_iter((0..scene_nodes.len()).filter(is_storey));
    nodes.sort_by(|&a, &b| height(a).total_cmp(&height(b)));
    let mut storeys: Vec<NamedStorey> = Vec::new();
    let mut indices = BTreeMap::new();
    for node in nodes {
        let (name, y) = (&level.nodes[node].name, height(node));
        if !storeys
            .last()
            .is_some_and(|last| last.name == *name && y - last.y < SAME_HEIGHT)
        {
            storeys.push(NamedStorey {
                name: name.clone(),
                y,
            });
        }
        indices.insert(node, storeys.len() - 1);
    }
    level.storeys = storeys;
    indices
}

/// Fills in the level's storeys and rooms, and returns the floor of each room. The spaces must not
/// have been left out yet.
pub fn collect(scene_nodes: &[SceneNode], level: &mut Level) -> Vec<RoomFloor> {
    let storeys = collect_storeys(scene_nodes, level);
    let mut spaces = BTreeMap::<usize, Vec<&Instance>>::new();
    for instance in &level.instances {
        let node = instance.node as usize;
        if level.nodes[node]
            .element
            .as_deref()
            .is_some_and(Element::is_space)
        {
            spaces.entry(node).or_default().push(instance);
        }
    }
    let room_of = |(&node, instances): (&usize, &Vec<&Instance>)| {
        let floor = RoomFloor::of(level, instances)?;
        let storey = enclosing(level, scene_nodes, node, Element::is_storey);
        let room = Room {
            name: level.nodes[node].name.clone(),
            storey: storey.and_then(|storey| storeys.get(&storey).copied()),
            places: floor.places(),
        };
        Some((room, floor))
    };
    let mut rooms: Vec<_> = spaces.par_iter().filter_map(room_of).collect();
    rooms.sort_by(|(a, _), (b, _)| (a.storey, &a.name).cmp(&(b.storey, &b.name)));
    let floors;
    (level.rooms, floors) = rooms.into_iter().unzip();
    floors
}
