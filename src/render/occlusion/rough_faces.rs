//! Finds a mesh's rough faces by region growing: those that are bumpy but still thin, such as a
//! wall of rough stone.
//!
//! A ray from the front that passes within the boundary of such a face must meet one of its
//! triangles from the front, before it leaves the slab that the face lies in.

use std::collections::HashMap;

use glam::Vec3;

use crate::math::{Bounds, area_vector, weld_key};

/// A region grows over the neighbours whose normal has at least this cosine with its own.
const MIN_GROWTH_COS: f32 = 0.5;
/// A finished region drops the triangles whose normal has no more than this cosine with its own, so
/// that none faces away.
const MIN_FACING_COS: f32 = 0.05;
/// A rough face's thickness is at most this fraction of its width.
const MAX_THICKNESS_RATIO: f32 = 0.15;

/// The minimum of the heights, and how far the maximum is over it.
fn min_and_extent(heights: impl Iterator<Item = f32> + Clone) -> (f32, f32) {
    let min = heights.clone().fold(f32::MAX, f32::min);
    (min, heights.fold(f32::MIN, f32::max) - min)
}

/// A connected patch of triangles that face roughly one direction, and lie in a thin slab.
pub struct RoughFace {
    pub triangles: Vec<u32>,
    pub normal: Vec3,
    pub area: f32,
    /// A point on the back of the face's slab.
    pub point: Vec3,
    pub thickness: f32,
    pub bounds: Bounds,
    /// The boundary's edges, projected onto the boundary's own rearmost plane, and how far the
    /// boundary reaches forward from that.
    pub outline: Vec<[Vec3; 2]>,
    pub boundary_thickness: f32,
}

/// A triangle's directed edge, from one welded vertex to the next.
type HalfEdge = [u32; 2];

/// A mesh's half-edge adjacency, for growing regions of triangles with similar normals.
struct RegionGrower<'a> {
    triangles: &'a [[Vec3; 3]],
    half_edges: Vec<[HalfEdge; 3]>,
    /// Every half-edge with its triangle, sorted for binary search.
    owners: Vec<(HalfEdge, u32)>,
    is_assigned: Vec<bool>,
}

impl<'a> RegionGrower<'a> {
    fn new(triangles: &'a [[Vec3; 3]]) -> Self {
        let mut vertex_ids = HashMap::new();
        let mut weld = |corner: Vec3| {
            let next = vertex_ids.len() as u32;
            *vertex_ids.entry(weld_key(corner)).or_insert(next)
        };
        let welded = triangles.iter().map(|corners| corners.map(&mut weld));
        let half_edges = Vec::from_iter(welded.map(|[a, b, c]| [[a, b], [b, c], [c, a]]));
        let with_triangle = |(half_edges, triangle): (&[HalfEdge; 3], u32)| {
            half_edges.map(|half_edge| (half_edge, triangle))
        };
        let mut owners = Vec::from_iter(half_edges.iter().zip(0..).flat_map(with_triangle));
        owners.sort_unstable();
        Self {
            triangles,
            half_edges,
            owners,
            is_assigned: vec![false; triangles.len()],
        }
    }

    fn area_vector(&self, triangle: u32) -> Vec3 {
        area_vector(self.triangles[triangle as usize])
    }

    /// Flood-fills from the seed over unassigned triangles with similar normals, and returns the
    /// region.
    fn grow(&mut self, seed: u32) -> Vec<u32> {
        let mut region = vec![seed];
        let mut sum = self.area_vector(seed);
        self.is_assigned[seed as usize] = true;
        let mut next = 0;
        while let Some(&triangle) = region.get(next) {
            next += 1;
            for [from, to] in self.half_edges[triangle as usize] {
                let index = self.owners.partition_point(|(side, _)| *side < [to, from]);
                let Some(&(_, neighbour)) =
                    self.owners.get(index).filter(|owner| owner.0 == [to, from])
                else {
                    continue;
                };
                let area = self.area_vector(neighbour);
                let cosine = area.normalize_or_zero().dot(sum.normalize_or_zero());
                if cosine >= MIN_GROWTH_COS
                    && !std::mem::replace(&mut self.is_assigned[neighbour as usize], true)
                {
                    region.push(neighbour);
                    sum += area;
                }
            }
        }
        region
    }

    /// The region's boundary: the half-edges that have no twin in it.
    fn boundary_edges(&self, region: &[u32]) -> Vec<[Vec3; 2]> {
        let mut edges = Vec::new();
        for &triangle in region {
            let corners = self.triangles[triangle as usize];
            for (index, [from, to]) in self.half_edges[triangle as usize].into_iter().enumerate() {
                let ends = [corners[index], corners[(index + 1) % 3]];
                edges.push(([from.min(to), from.max(to)], from < to, ends));
            }
        }
        edges.sort_unstable_by_key(|edge| edge.0);
        let mut boundary = Vec::new();
        for coincident in edges.chunk_by(|a, b| a.0 == b.0) {
            let forwards = coincident.iter().filter(|edge| edge.1).count();
            let unmatched = forwards.abs_diff(coincident.len() - forwards);
            boundary.extend(std::iter::repeat_n(coincident[0].2, unmatched));
        }
        boundary
    }

    /// Makes a rough face of a region, unless it is too small, too flat or too thick.
    fn rough_face(
        &self,
        mut region: Vec<u32>,
        min_thickness: f32,
        min_area: f32,
    ) -> Option<RoughFace> {
        let sum: Vec3 = region
            .iter()
            .map(|&triangle| self.area_vector(triangle))
            .sum();
        let (normal, area) = sum.normalize_and_length();
        if area < min_area {
            return None;
        }
        region.retain(|&triangle| {
            self.area_vector(triangle).normalize_or_zero().dot(normal) > MIN_FACING_COS
        });
        let origin = self.triangles[*region.first()? as usize][0];
        let height = |corner: Vec3| normal.dot(corner - origin);
        let corners = region
            .iter()
            .flat_map(|&triangle| self.triangles[triangle as usize]);
        let (back, thickness) = min_and_extent(corners.clone().map(height));
        if !(min_thickness..MAX_THICKNESS_RATIO * area.sqrt()).contains(&thickness) {
            return None;
        }
        let boundary = self.boundary_edges(&region);
        let (boundary_back, boundary_thickness) =
            min_and_extent(boundary.as_flattened().iter().copied().map(height));
        let flattened = |corner: Vec3| corner - normal * (height(corner) - boundary_back);
        Some(RoughFace {
            bounds: Bounds::from_points(corners),
            outline: boundary.iter().map(|ends| ends.map(flattened)).collect(),
            boundary_thickness,
            triangles: region,
            normal,
            area,
            point: origin + normal * back,
            thickness,
        })
    }
}

/// The mesh's rough faces that are at least `min_thickness` metres thick, and `min_area` square
/// metres large.
pub fn find_rough_faces(
    triangles: &[[Vec3; 3]],
    min_thickness: f32,
    min_area: f32,
) -> Vec<RoughFace> {
    let mut grower = RegionGrower::new(triangles);
    let mut faces = Vec::new();
    for seed in 0..triangles.len() as u32 {
        if !grower.is_assigned[seed as usize] {
            let region = grower.grow(seed);
            faces.extend(grower.rough_face(region, min_thickness, min_area));
        }
    }
    faces
}
