//! Builds the trees of a level's meshes, on all cores.
//!
//! Most meshes get one box for each triangle. The few that would make queries slow, by their
//! slivers or by holding the same triangle many times, are then built again with more care.

use std::collections::HashSet;
use std::sync::Arc;

use glam::{Mat3A, Vec3};
use parry3d::bounding_volume::Aabb;
use parry3d::partitioning::{Bvh, BvhBuildStrategy};
use rayon::prelude::*;

use super::collider::{ANY_SLOPE, Shape, corners_of};
use super::search::Corners;
use super::slivers::{area_of, slices, slices_wanted};
use crate::level::{Geometry, Level, Mesh};
use crate::math::{Bounds, Centroid, each, split_in_half};

/// A larger mesh is cut into pieces, so that several cores can build its trees and each fits in the
/// cache.
const LARGEST_SHAPE: usize = 1 << 16;
/// The boxes that the slivers of a whole level may add, counted for each use of a mesh.
const MOST_EXTRA_BOXES: f32 = 300_000.0;
/// A tree is built again if its slivers want one more box for this many triangles.
const WORTH_BUILDING_AGAIN: usize = 16;
/// A shape of slivers is halved while that leaves less than this share of its box.
const WORTH_HALVING: f32 = 0.85;
const SMALLEST_HALF: usize = 4;
/// One triangle in this many is searched for copies. Enough copies to be slow don't escape that.
const COPY_SEARCH_STRIDE: usize = 127;
const HARMLESS_COPIES: usize = 4;

/// A mesh of at most these triangles and metres has no tree. A query that comes so near would read
/// most of them anyway.
const TINY_COUNT: usize = 32;
const TINY_SIZE: f32 = 0.3;

/// A shape with a normal whose y is this large is ground to nearly any body.
const LEVEL: f64 = 0.9;

/// How a mesh is used where it is solid.
#[derive(Clone, Copy, Default)]
struct Usage {
    count: u32,
    /// Of the use that makes its boxes largest.
    axes: Mat3A,
}

fn usages(level: &Level) -> Vec<Usage> {
    let swelling = |axes: Mat3A| (axes.abs() * Vec3::ONE).element_sum();
    let mut usages = vec![Usage::default(); level.meshes.len()];
    for instance in level.instances.iter().filter(|instance| instance.solid) {
        let usage = &mut usages[instance.mesh as usize];
        let axes = instance.world_from_mesh.matrix3;
        if usage.count == 0 || swelling(axes) > swelling(usage.axes) {
            usage.axes = axes;
        }
        usage.count += 1;
    }
    usages
}

/// The most that the y of any normal is, up or down, and a little more for the rounding of corners.
fn flattest_of(triangles: impl Iterator<Item = [Vec3; 3]>) -> f32 {
    const MARGIN: f32 = 0.05;
    let mut most_squared = 0.0;
    for corners in triangles {
        let [a, b, c] = each(corners, |corner| corner.as_dvec3());
        let normal = (b - a).cross(c - a);
        if normal.y * normal.y > most_squared * normal.length_squared() {
            most_squared = normal.y * normal.y / normal.length_squared();
            if most_squared > LEVEL * LEVEL {
                return ANY_SLOPE;
            }
        }
    }
    most_squared.sqrt() as f32 + MARGIN
}

fn tree_of(boxes: impl Iterator<Item = Bounds>) -> Option<Box<Bvh>> {
    let leaves = boxes.map(|Bounds { min, max }| Aabb::new(min, max));
    Some(Bvh::from_iter(BvhBuildStrategy::Binned, leaves.enumerate()).into())
}

/// A shape with one box for each triangle, and how many more its slivers want.
struct PlainShape {
    shape: Shape,
    extra_boxes: usize,
}

impl PlainShape {
    /// Of the whole mesh, if no `triangles` are named.
    fn new(geometry: &Arc<Geometry>, triangles: Box<[u32]>, axes: &Mat3A) -> Self {
        let count = match triangles.len() {
            0 => geometry.triangles.len(),
            some => some,
        };
        let mut extra_boxes = 0;
        let all = (0..count).map(|leaf| {
            geometry.corners(triangles.get(leaf).map_or(leaf, |&index| index as usize))
        });
        let flattest = flattest_of(all.clone());
        let tree = tree_of(all.map(|corners @ [a, b, c]| {
            extra_boxes += slices_wanted(corners, axes) as usize - 1;
            Bounds {
                min: a.min(b).min(c),
                max: a.max(b).max(c),
            }
        }));
        if extra_boxes * WORTH_BUILDING_AGAIN < count {
            extra_boxes = 0;
        }
        let shape = Shape {
            geometry: geometry.clone(),
            triangles,
            tree,
            flattest,
        };
        Self { shape, extra_boxes }
    }

    fn pieces(geometry: &Arc<Geometry>, items: &mut [Centroid], axes: &Mat3A) -> Vec<Self> {
        if items.len() <= LARGEST_SHAPE {
            let triangles = items.iter().map(|item| item.1).collect();
            return vec![Self::new(geometry, triangles, axes)];
        }
        let (low, high) = split_in_half(items);
        let (mut pieces, more) = rayon::join(
            || Self::pieces(geometry, low, axes),
            || Self::pieces(geometry, high, axes),
        );
        pieces.extend(more);
        pieces
    }

    fn all_of(mesh: &Mesh, usage: &Usage) -> Vec<Self> {
        let geometry = &mesh.geometry;
        let size = (usage.axes.abs() * mesh.bounds.size()).max_element();
        match geometry.triangles.len() {
            _ if usage.count == 0 => Vec::new(),
            ..=TINY_COUNT if size <= TINY_SIZE => vec![Self {
                shape: Shape {
                    geometry: geometry.clone(),
                    triangles: Box::default(),
                    tree: None,
                    flattest: ANY_SLOPE,
                },
                extra_boxes: 0,
            }],
            ..=LARGEST_SHAPE => vec![Self::new(geometry, Box::default(), &usage.axes)],
            _ => Self::pieces(geometry, &mut geometry.centroids(), &usage.axes),
        }
    }

    fn has_copies(&self, tree: &Bvh) -> bool {
        let shape = &self.shape;
        let is_copied = |leaf: u32| {
            let Some(own) = tree.leaf_node(leaf) else {
                return false;
            };
            let (min, max) = corners_of(own);
            let holds = |(low, high): Corners| (low.cmple(min) & high.cmpge(max)).all();
            let holders = tree.leaves(|node| holds(corners_of(node)));
            let mut copies = holders.filter(|&other| shape.corners(other) == shape.corners(leaf));
            copies.nth(HARMLESS_COPIES).is_some()
        };
        (0..tree.leaf_count())
            .step_by(COPY_SEARCH_STRIDE)
            .any(is_copied)
    }

    /// `share` is how much of the boxes that they want its slivers get.
    fn improved(self, axes: &Mat3A, share: f32) -> Vec<Shape> {
        let is_slow = |tree: &&Bvh| self.extra_boxes as f32 * share >= 1.0 || self.has_copies(tree);
        let Some(tree) = self.shape.tree.as_deref().filter(is_slow) else {
            return vec![self.shape];
        };
        let shape = &self.shape;
        let share = if self.extra_boxes == 0 { 0.0 } else { share };
        let mut known = HashSet::new();
        let mut boxes = Vec::new();
        for leaf in 0..tree.leaf_count() {
            let corners = shape.corners(leaf);
            if known.insert(bytemuck::cast::<_, [u32; 9]>(corners)) {
                let extra = (slices_wanted(corners, axes) - 1) as f32 * share;
                let row = slices(corners, 1 + extra as u32);
                boxes.extend(row.map(|slice| (slice, shape.triangle(leaf))));
            }
        }
        let mut items = Vec::from_iter(boxes.iter().map(|(slice, _)| slice.centre()).zip(0..));
        let sliced = Sliced {
            whole: shape,
            boxes,
            axes,
        };
        let mut shapes = Vec::new();
        sliced.add_shapes(&mut items, &mut shapes);
        shapes
    }
}

struct Sliced<'a> {
    whole: &'a Shape,
    /// Each with its triangle.
    boxes: Vec<(Bounds, u32)>,
    axes: &'a Mat3A,
}

impl Sliced<'_> {
    fn area_round(&self, items: &[Centroid]) -> f32 {
        let boxes = items.iter().map(|item| self.boxes[item.1 as usize].0);
        area_of(self.axes.abs() * boxes.fold(Bounds::EMPTY, Bounds::union).size())
    }

    /// A mesh that is one plank is a sliver itself, to the tree over all meshes. It becomes a row
    /// of shapes.
    fn add_shapes(&self, items: &mut [Centroid], shapes: &mut Vec<Shape>) {
        if items.len() >= 2 * SMALLEST_HALF {
            let whole = self.area_round(items);
            let (low, high) = split_in_half(items);
            if self.area_round(low) + self.area_round(high) < WORTH_HALVING * whole {
                self.add_shapes(low, shapes);
                return self.add_shapes(high, shapes);
            }
        }
        let boxes = items.iter().map(|item| self.boxes[item.1 as usize]);
        shapes.push(Shape {
            geometry: self.whole.geometry.clone(),
            triangles: boxes.clone().map(|(_, triangle)| triangle).collect(),
            flattest: self.whole.flattest,
            tree: tree_of(boxes.map(|(slice, _)| slice)),
        });
    }
}

/// The shapes of each mesh. One that is nowhere solid has none.
pub fn shapes_of(level: &Level) -> Vec<Vec<Shape>> {
    let usages = usages(level);
    let meshes = level.meshes.par_iter().zip(&usages);
    let plain: Vec<_> = meshes
        .map(|(mesh, usage)| PlainShape::all_of(mesh, usage))
        .collect();
    let wanted_by = |(pieces, usage): (&Vec<PlainShape>, &Usage)| {
        let each: usize = pieces.iter().map(|piece| piece.extra_boxes).sum();
        each as f32 * usage.count as f32
    };
    let wanted: f32 = plain.iter().zip(&usages).map(wanted_by).sum();
    let share = (MOST_EXTRA_BOXES / wanted).min(1.0);
    let improve = |(pieces, usage): (Vec<PlainShape>, &Usage)| {
        let pieces = pieces.into_par_iter();
        let improved: Vec<_> = pieces.map(|it| it.improved(&usage.axes, share)).collect();
        let mut shapes: Vec<_> = improved.into_iter().flatten().collect();
        shapes.shrink_to_fit();
        shapes
    };
    plain.into_par_iter().zip(&usages).map(improve).collect()
}
