//! Selects a level's occluders: the faces that are thin, opaque, large and static.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use glam::{Vec2, Vec3, Vec3A, Vec3Swizzles};

use super::outline::outline_edges;
use super::rough_faces::{RoughFace, find_rough_faces};
use crate::error::Result;
use crate::level::{AlphaMode, Instance, Level};
use crate::math::{Bounds, area_vector, map3};
use crate::progress::Progress;
use crate::render::bvh::Bvh;
use crate::render::frustum::CentredBox;

/// The minimum areas of a triangle, a flat occluder and a rough one, in square metres.
const MIN_TRIANGLE_AREA: f32 = 0.005;
const MIN_FLAT_AREA: f32 = 1.0;
const MIN_ROUGH_AREA: f32 = 8.0;
/// A triangle with at least this fraction of a rough face's area may also be part of a flat
/// occluder.
const MIN_REUSED_AREA_FRACTION: f32 = 0.02;
/// These limits bound the work on a huge level, whose largest objects are looked at first.
const MAX_TRIANGLES_READ: usize = 16_000_000;
const MAX_ROUGH_MESH_TRIANGLES: usize = 200_000;
const MAX_FLAT_TRIANGLES: usize = 500_000;
/// Triangles are bucketed by their normal and their plane's distance, quantised in these steps, and
/// by the grid cell of these metres that they are in, so that no occluder spans a town.
const NORMAL_STEP: f32 = 0.01;
const DISTANCE_STEP: f32 = 0.01;
const GRID_CELL_SIZE: f32 = 64.0;
/// A flat occluder's triangles are within these metres of its plane.
const PLANE_TOLERANCE: f32 = 0.002;

/// A flat or rough face that hides what is behind it, as an outline within a slab.
pub struct Occluder {
    pub bounds: CentredBox,
    /// A point on the back of the slab that the occluder lies in.
    pub point: Vec3A,
    pub thickness: f32,
    /// The normal of the side that is drawn.
    pub normal: Vec3A,
    pub is_two_sided: bool,
    pub area: f32,
    pub edges: Range<usize>,
    /// How far the true boundary may lie in front of the flattened `edges`.
    pub boundary_thickness: f32,
}

/// A level's occluders, with their outlines' edges and a BVH over them.
#[derive(Default)]
pub struct Occluders {
    pub(super) faces: Vec<Occluder>,
    pub(super) edges: Vec<[Vec3A; 2]>,
    pub(super) bvh: Bvh,
    /// The nodes that the faces may come from.
    nodes: BTreeSet<u32>,
}

/// The area of the largest side of an instance's bounding box.
fn largest_side_area(instance: &Instance) -> f32 {
    let size = instance.bounds.size();
    (size * size.yzx()).max_element()
}

/// The static, opaque instances that are large enough to hold an occluder, largest first.
fn candidates(level: &Level) -> Vec<&Instance> {
    let mut instances = Vec::from_iter(level.instances.iter().filter(|instance| {
        let node = &level.nodes[instance.node as usize];
        instance.drawn
            && !instance.backdrop
            && !node.is_loose
            && node.mover.or(node.door).is_none()
            && level.material_of(instance).alpha_mode == AlphaMode::Opaque
            && largest_side_area(instance) >= MIN_FLAT_AREA
    }));
    instances.sort_by(|a, b| largest_side_area(b).total_cmp(&largest_side_area(a)));
    instances
}

/// An instance's triangles, wound so that the front is the side that is drawn.
fn front_facing_triangles(
    level: &Level,
    instance: &Instance,
) -> impl ExactSizeIterator<Item = [Vec3; 3]> {
    let is_mirrored = instance.is_mirrored();
    let wound = move |[a, b, c]: [Vec3; 3]| if is_mirrored { [a, c, b] } else { [a, b, c] };
    level.triangles_of(instance).map(wound)
}

/// A key that is equal for most triangles that are coplanar and near each other. `None` for a tiny
/// triangle.
fn plane_key(corners: [Vec3; 3]) -> Option<([i32; 3], i32, [i32; 3])> {
    let (normal, area) = area_vector(corners).normalize_and_length();
    let cell = (corners.iter().sum::<Vec3>() / 3.0 / GRID_CELL_SIZE).round();
    let distance = normal.dot(corners[0] - cell * GRID_CELL_SIZE);
    (area >= MIN_TRIANGLE_AREA).then(|| {
        (
            (normal / NORMAL_STEP).round().as_ivec3().to_array(),
            (distance / DISTANCE_STEP).round() as i32,
            cell.as_ivec3().to_array(),
        )
    })
}

impl Occluders {
    /// Finds the level's occluders. Fails only if it is cancelled.
    pub fn build(level: &Level, progress: &Progress) -> Result<Self> {
        let mut occluders = Self::default();
        let mut buckets: BTreeMap<_, Vec<[Vec3; 3]>> = BTreeMap::new();
        let (mut triangles_read, mut flat_count) = (0, 0);
        for instance in candidates(level) {
            progress.checkpoint()?;
            occluders.nodes.insert(instance.node);
            let is_two_sided = level.material_of(instance).double_sided;
            let fronts = front_facing_triangles(level, instance);
            let mut is_consumed = vec![false; fronts.len()];
            if fronts.len() <= MAX_ROUGH_MESH_TRIANGLES
                && largest_side_area(instance) >= MIN_ROUGH_AREA
            {
                let triangles = Vec::from_iter(front_facing_triangles(level, instance));
                for rough_face in find_rough_faces(&triangles, PLANE_TOLERANCE, MIN_ROUGH_AREA) {
                    for index in rough_face.triangles.iter().map(|&index| index as usize) {
                        let area = area_vector(triangles[index]).length();
                        is_consumed[index] = area < MIN_REUSED_AREA_FRACTION * rough_face.area;
                    }
                    occluders.add_rough(&rough_face, is_two_sided);
                }
            }
            triangles_read += fronts.len();
            let remaining = fronts
                .zip(is_consumed)
                .filter(|(_, is_consumed)| !is_consumed);
            let flat = remaining.filter_map(|(corners, _)| Some((plane_key(corners)?, corners)));
            for (plane, corners) in flat.take(MAX_FLAT_TRIANGLES - flat_count) {
                buckets
                    .entry((plane, is_two_sided))
                    .or_default()
                    .push(corners);
                flat_count += 1;
            }
            if triangles_read >= MAX_TRIANGLES_READ {
                break;
            }
        }
        for ((_, is_two_sided), triangles) in buckets {
            progress.checkpoint()?;
            occluders.add_flat(triangles, is_two_sided);
        }
        let faces = &occluders.faces;
        occluders.bvh = Bvh::new(0..faces.len() as u32, |face| faces[face as usize].bounds);
        log::debug!("{} faces can hide things", faces.len());
        Ok(occluders)
    }

    /// Whether the occluders would be wrong without this node.
    pub fn depend_on(&self, node: u32) -> bool {
        self.nodes.contains(&node)
    }

    fn add_rough(&mut self, face: &RoughFace, is_two_sided: bool) {
        let first = self.edges.len();
        let outline = &face.outline;
        self.edges
            .extend(outline.iter().map(|ends| ends.map(Vec3A::from)));
        self.faces.push(Occluder {
            bounds: CentredBox::from_bounds(face.bounds),
            boundary_thickness: face.boundary_thickness,
            point: face.point.into(),
            thickness: face.thickness,
            normal: face.normal.into(),
            is_two_sided,
            area: face.area,
            edges: first..self.edges.len(),
        });
    }

    /// Merges a bucket of nearly coplanar triangles into one occluder, if they are large enough
    /// together.
    fn add_flat(&mut self, mut triangles: Vec<[Vec3; 3]>, is_two_sided: bool) {
        let area_of = |corners: &[Vec3; 3]| area_vector(*corners).length();
        let by_area = |a: &&[Vec3; 3], b: &&[Vec3; 3]| area_of(a).total_cmp(&area_of(b));
        let Some(&largest) = triangles.iter().max_by(by_area) else {
            return;
        };
        let (point, normal) = (largest[0], area_vector(largest).normalize());
        let is_in_plane = |corner: &Vec3| normal.dot(corner - point).abs() <= PLANE_TOLERANCE;
        triangles.retain(|corners| corners.iter().all(is_in_plane));
        let area = triangles.iter().map(area_of).sum();
        if area < MIN_FLAT_AREA {
            return;
        }
        let (right, up) = normal.any_orthonormal_pair();
        let in_plane = |corner: Vec3| Vec2::new(right.dot(corner - point), up.dot(corner - point));
        let in_world = |at: Vec2| Vec3A::from(point + right * at.x + up * at.y);
        let outline = outline_edges(triangles.iter().map(|&corners| map3(corners, in_plane)));
        let first = self.edges.len();
        self.edges
            .extend(outline.iter().map(|ends| ends.map(in_world)));
        self.faces.push(Occluder {
            bounds: CentredBox::from_bounds(Bounds::from_points(triangles.into_flattened())),
            point: point.into(),
            thickness: 0.0,
            boundary_thickness: 0.0,
            normal: normal.into(),
            is_two_sided,
            area,
            edges: first..self.edges.len(),
        });
    }
}
