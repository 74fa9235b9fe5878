//! Builds the bottom-level BVHs of a level's meshes, on all cores.
//!
//! Most meshes get one AABB for each triangle. The few that would make queries slow, by their
//! slivers or by holding the same triangle many times, are then rebuilt with the slivers split and
//! the duplicates left out.

use std::collections::HashSet;
use std::sync::Arc;

use glam::{Mat3A, Vec3};
use parry3d::bounding_volume::Aabb;
use parry3d::partitioning::{Bvh, BvhBuildStrategy};
use rayon::prelude::*;

use super::collider::{Shape, UNBOUNDED_NORMAL_Y, node_aabb};
use super::slivers::{half_surface_area, slice_aabbs, slice_count};
use super::traversal::AabbCorners;
use crate::level::{Geometry, Instance, Level, Mesh};
use crate::math::{Bounds, Centroid, map3, median_split};

/// A larger mesh is cut into pieces, so that several cores can build its BVHs and each fits in the
/// cache.
const MAX_SHAPE_TRIANGLES: usize = 1 << 16;
/// The AABBs that the slivers of a whole level may add, counted for each instance of a mesh.
const MAX_EXTRA_AABBS: f32 = 300_000.0;
/// A BVH is rebuilt if its slivers need one more AABB for this many triangles.
const REBUILD_TRIANGLES_PER_EXTRA_AABB: usize = 16;
/// A shape of slivers is halved while that leaves less than this fraction of its AABB's area.
const MAX_SPLIT_AREA_RATIO: f32 = 0.85;
const MIN_SPLIT_AABBS: usize = 4;
/// One triangle in this many is searched for duplicates. Enough duplicates to be slow don't escape
/// that.
const DUPLICATE_SAMPLE_INTERVAL: usize = 127;
const MAX_HARMLESS_DUPLICATES: usize = 4;

/// A mesh of at most these triangles and metres has no BVH. A query that comes so near would read
/// most of them anyway.
const MAX_TINY_TRIANGLES: usize = 32;
const MAX_TINY_SIZE: f32 = 0.3;

/// A shape with a normal whose y is this large is ground to nearly any body.
const GROUND_NORMAL_Y: f64 = 0.9;

/// How a mesh is used by its wanted instances.
#[derive(Clone, Copy, Default)]
struct MeshUsage {
    count: u32,
    /// The rotation and scale of the instance that makes the mesh's AABBs largest.
    axes: Mat3A,
}

fn usages(level: &Level, is_wanted: fn(&Instance) -> bool) -> Vec<MeshUsage> {
    let aabb_growth = |axes: Mat3A| (axes.abs() * Vec3::ONE).element_sum();
    let mut usages = vec![MeshUsage::default(); level.meshes.len()];
    for instance in level
        .instances
        .iter()
        .filter(|instance| is_wanted(instance))
    {
        let usage = &mut usages[instance.mesh as usize];
        let axes = instance.world_from_mesh.matrix3;
        if usage.count == 0 || aabb_growth(axes) > aabb_growth(usage.axes) {
            usage.axes = axes;
        }
        usage.count += 1;
    }
    usages
}

/// An upper bound on the absolute y of the triangles' normals, with a margin for the rounding of
/// corners.
fn normal_y_bound(triangles: impl Iterator<Item = [Vec3; 3]>) -> f32 {
    const MARGIN: f32 = 0.05;
    let mut max_squared = 0.0;
    for corners in triangles {
        let [a, b, c] = map3(corners, |corner| corner.as_dvec3());
        let normal = (b - a).cross(c - a);
        if normal.y * normal.y > max_squared * normal.length_squared() {
            max_squared = normal.y * normal.y / normal.length_squared();
            if max_squared > GROUND_NORMAL_Y * GROUND_NORMAL_Y {
                return UNBOUNDED_NORMAL_Y;
            }
        }
    }
    max_squared.sqrt() as f32 + MARGIN
}

fn build_bvh(aabbs: impl Iterator<Item = Bounds>) -> Option<Box<Bvh>> {
    let leaves = aabbs.map(|Bounds { min, max }| Aabb::new(min, max));
    Some(Bvh::from_iter(BvhBuildStrategy::Binned, leaves.enumerate()).into())
}

/// A shape with one AABB for each triangle, and how many more its slivers need.
struct UnsplitShape {
    shape: Shape,
    extra_aabbs: usize,
}

impl UnsplitShape {
    /// Builds a shape of these `triangles`, or of the whole mesh if the list is empty.
    fn new(geometry: &Arc<Geometry>, triangles: Box<[u32]>, axes: &Mat3A) -> Self {
        let count = match triangles.len() {
            0 => geometry.triangles.len(),
            some => some,
        };
        let mut extra_aabbs = 0;
        let all_corners = (0..count).map(|leaf| {
            geometry.corners(triangles.get(leaf).map_or(leaf, |&index| index as usize))
        });
        let max_normal_y = normal_y_bound(all_corners.clone());
        let bvh = build_bvh(all_corners.map(|corners @ [a, b, c]| {
            extra_aabbs += slice_count(corners, axes) as usize - 1;
            Bounds {
                min: a.min(b).min(c),
                max: a.max(b).max(c),
            }
        }));
        if extra_aabbs * REBUILD_TRIANGLES_PER_EXTRA_AABB < count {
            extra_aabbs = 0;
        }
        let shape = Shape {
            geometry: geometry.clone(),
            triangles,
            bvh,
            max_normal_y,
        };
        Self { shape, extra_aabbs }
    }

    /// Splits a large mesh at the median until each piece is small enough, and builds the pieces in
    /// parallel.
    fn build_pieces(geometry: &Arc<Geometry>, items: &mut [Centroid], axes: &Mat3A) -> Vec<Self> {
        if items.len() <= MAX_SHAPE_TRIANGLES {
            let triangles = items.iter().map(|item| item.1).collect();
            return vec![Self::new(geometry, triangles, axes)];
        }
        let (low, high) = median_split(items);
        let (mut pieces, more) = rayon::join(
            || Self::build_pieces(geometry, low, axes),
            || Self::build_pieces(geometry, high, axes),
        );
        pieces.extend(more);
        pieces
    }

    fn from_mesh(mesh: &Mesh, usage: &MeshUsage) -> Vec<Self> {
        let geometry = &mesh.geometry;
        let size = (usage.axes.abs() * mesh.bounds.size()).max_element();
        match geometry.triangles.len() {
            _ if usage.count == 0 => Vec::new(),
            ..=MAX_TINY_TRIANGLES if size <= MAX_TINY_SIZE => vec![Self {
                shape: Shape {
                    geometry: geometry.clone(),
                    triangles: Box::default(),
                    bvh: None,
                    max_normal_y: UNBOUNDED_NORMAL_Y,
                },
                extra_aabbs: 0,
            }],
            ..=MAX_SHAPE_TRIANGLES => vec![Self::new(geometry, Box::default(), &usage.axes)],
            _ => Self::build_pieces(geometry, &mut geometry.centroids(), &usage.axes),
        }
    }

    fn has_duplicates(&self, bvh: &Bvh) -> bool {
        let shape = &self.shape;
        let is_duplicated = |leaf: u32| {
            let Some(leaf_node) = bvh.leaf_node(leaf) else {
                return false;
            };
            let (min, max) = node_aabb(leaf_node);
            let encloses = |(low, high): AabbCorners| (low.cmple(min) & high.cmpge(max)).all();
            let enclosing = bvh.leaves(|node| encloses(node_aabb(node)));
            let mut duplicates =
                enclosing.filter(|&other| shape.corners(other) == shape.corners(leaf));
            duplicates.nth(MAX_HARMLESS_DUPLICATES).is_some()
        };
        (0..bvh.leaf_count())
            .step_by(DUPLICATE_SAMPLE_INTERVAL)
            .any(is_duplicated)
    }

    /// Rebuilds the shape if slivers or duplicates make it slow. Its slivers get `budget_fraction`
    /// of the extra AABBs that they need.
    fn rebuild_if_slow(self, axes: &Mat3A, budget_fraction: f32) -> Vec<Shape> {
        let is_slow = |bvh: &&Bvh| {
            self.extra_aabbs as f32 * budget_fraction >= 1.0 || self.has_duplicates(bvh)
        };
        let Some(bvh) = self.shape.bvh.as_deref().filter(is_slow) else {
            return vec![self.shape];
        };
        let shape = &self.shape;
        let budget_fraction = if self.extra_aabbs == 0 {
            0.0
        } else {
            budget_fraction
        };
        let mut seen = HashSet::new();
        let mut aabbs = Vec::new();
        for leaf in 0..bvh.leaf_count() {
            let corners = shape.corners(leaf);
            if seen.insert(bytemuck::cast::<_, [u32; 9]>(corners)) {
                let extra = (slice_count(corners, axes) - 1) as f32 * budget_fraction;
                let row = slice_aabbs(corners, 1 + extra as u32);
                aabbs.extend(row.map(|slice| (slice, shape.triangle(leaf))));
            }
        }
        let mut items = Vec::from_iter(aabbs.iter().map(|(slice, _)| slice.centre()).zip(0..));
        let sliced = SlicedShape {
            whole: shape,
            aabbs,
            axes,
        };
        let mut shapes = Vec::new();
        sliced.add_shapes(&mut items, &mut shapes);
        shapes
    }
}

/// The AABBs of a shape whose slivers have been split.
struct SlicedShape<'a> {
    whole: &'a Shape,
    /// Each AABB with its triangle's index.
    aabbs: Vec<(Bounds, u32)>,
    axes: &'a Mat3A,
}

impl SlicedShape<'_> {
    fn enclosing_area(&self, items: &[Centroid]) -> f32 {
        let aabbs = items.iter().map(|item| self.aabbs[item.1 as usize].0);
        half_surface_area(self.axes.abs() * aabbs.fold(Bounds::EMPTY, Bounds::union).size())
    }

    /// Builds shapes from the items, halving them while that saves area. A mesh that is one plank
    /// is a sliver itself, to the top-level BVH, and so becomes a row of shapes.
    fn add_shapes(&self, items: &mut [Centroid], shapes: &mut Vec<Shape>) {
        if items.len() >= 2 * MIN_SPLIT_AABBS {
            let whole_area = self.enclosing_area(items);
            let (low, high) = median_split(items);
            if self.enclosing_area(low) + self.enclosing_area(high)
                < MAX_SPLIT_AREA_RATIO * whole_area
            {
                self.add_shapes(low, shapes);
                return self.add_shapes(high, shapes);
            }
        }
        let aabbs = items.iter().map(|item| self.aabbs[item.1 as usize]);
        shapes.push(Shape {
            geometry: self.whole.geometry.clone(),
            triangles: aabbs.clone().map(|(_, triangle)| triangle).collect(),
            max_normal_y: self.whole.max_normal_y,
            bvh: build_bvh(aabbs.map(|(slice, _)| slice)),
        });
    }
}

/// Builds the shapes of each mesh. A mesh with no wanted instance has none.
pub fn build_shapes(level: &Level, is_wanted: fn(&Instance) -> bool) -> Vec<Vec<Shape>> {
    let usages = usages(level, is_wanted);
    let meshes = level.meshes.par_iter().zip(&usages);
    let unsplit: Vec<_> = meshes
        .map(|(mesh, usage)| UnsplitShape::from_mesh(mesh, usage))
        .collect();
    let extra_for_mesh = |(pieces, usage): (&Vec<UnsplitShape>, &MeshUsage)| {
        let per_instance: usize = pieces.iter().map(|piece| piece.extra_aabbs).sum();
        per_instance as f32 * usage.count as f32
    };
    let total_extra: f32 = unsplit.iter().zip(&usages).map(extra_for_mesh).sum();
    let budget_fraction = (MAX_EXTRA_AABBS / total_extra).min(1.0);
    let rebuild = |(pieces, usage): (Vec<UnsplitShape>, &MeshUsage)| {
        let pieces = pieces.into_par_iter();
        let rebuilt: Vec<_> = pieces
            .map(|it| it.rebuild_if_slow(&usage.axes, budget_fraction))
            .collect();
        let mut shapes: Vec<_> = rebuilt.into_iter().flatten().collect();
        shapes.shrink_to_fit();
        shapes
    };
    unsplit.into_par_iter().zip(&usages).map(rebuild).collect()
}
