//! Builds the trees, on all cores.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::partitioning::{Bvh, BvhBuildStrategy};
use rayon::prelude::*;

use super::{Collider, LayerMask, NodeId, Placement, Shape, World};
use crate::error::{Error, Result};
use crate::level::{Alpha, Geometry, Level, Material, Mesh};
use crate::math::Bounds;

/// A larger mesh is cut into pieces, so that several cores can build its trees and each fits in the cache.
const LARGEST_SHAPE: usize = 1 << 16;

/// A triangle's middle, and its index.
type Middle = (Vec3, u32);

/// Splits triangles at the median of their longest axis.
pub(crate) fn split_in_half(items: &mut [Middle]) -> (&mut [Middle], &mut [Middle]) {
    let axis = Bounds::of(items.iter().step_by(1 + items.len() / 512).map(|item| item.0)).size().max_position();
    let middle = items.len() / 2;
    items.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    items.split_at_mut(middle)
}

fn shape(geometry: &Arc<Geometry>, triangles: Vec<u32>) -> Shape {
    let count = if triangles.is_empty() { geometry.triangles.len() } else { triangles.len() };
    let leaf = |leaf: usize| {
        let [a, b, c] = geometry.corners(triangles.get(leaf).map_or(leaf, |&triangle| triangle as usize));
        (leaf, Aabb::new(a.min(b).min(c), a.max(b).max(c)))
    };
    let tree = Bvh::from_iter(BvhBuildStrategy::Binned, (0..count).map(leaf));
    Shape { geometry: geometry.clone(), triangles, tree }
}

fn pieces(geometry: &Arc<Geometry>, items: &mut [Middle]) -> Vec<Shape> {
    if items.len() <= LARGEST_SHAPE {
        return vec![shape(geometry, items.iter().map(|item| item.1).collect())];
    }
    let (low, high) = split_in_half(items);
    let (mut shapes, more) = rayon::join(|| pieces(geometry, low), || pieces(geometry, high));
    shapes.extend(more);
    shapes
}

fn shapes_of(geometry: &Arc<Geometry>) -> Vec<Shape> {
    if geometry.triangles.len() <= LARGEST_SHAPE {
        return vec![shape(geometry, Vec::new())];
    }
    pieces(geometry, &mut geometry.middles())
}

/// The bounds of most of the points, with a margin, so that a few far outliers don't stretch them.
fn core_of(points: &[Vec3], all: Bounds) -> Bounds {
    if points.is_empty() {
        return all;
    }
    let mut core = all;
    for axis in 0..3 {
        let mut values: Vec<f32> = points.iter().map(|point| point[axis]).collect();
        values.sort_by(f32::total_cmp);
        let outliers = values.len() / 20;
        (core.min[axis], core.max[axis]) = (values[outliers], values[values.len() - 1 - outliers]);
    }
    let core = core.grown(5.0 + 0.15 * core.size().max_element());
    Bounds { min: core.min.max(all.min), max: core.max.min(all.max) }
}

impl World {
    /// The solid parts of a level, with its layers, spawn and anchors.
    pub fn new(level: &Level) -> Self {
        let solid = || level.instances.iter().filter(|instance| instance.solid);
        let mut needed = vec![false; level.meshes.len()];
        solid().for_each(|instance| needed[instance.mesh as usize] = true);
        let build = |(mesh, needed): (&Arc<Mesh>, bool)| if needed { shapes_of(&mesh.geometry) } else { Vec::new() };
        let built: Vec<Vec<Shape>> = level.meshes.par_iter().zip(needed).map(build).collect();
        let (mut shapes, mut shapes_of_mesh) = (Vec::new(), Vec::new());
        for of_mesh in built {
            shapes_of_mesh.push(shapes.len()..shapes.len() + of_mesh.len());
            shapes.extend(of_mesh);
        }

        let (mut colliders, mut boxes) = (Vec::new(), Vec::new());
        for instance in solid() {
            let node = &level.nodes[instance.node as usize];
            let material = &level.materials[level.meshes[instance.mesh as usize].material as usize];
            let world_from_mesh = instance.world_from_mesh;
            for shape in shapes_of_mesh[instance.mesh as usize].clone() {
                let root = shapes[shape].tree.root_aabb();
                let loose = Bounds { min: root.mins, max: root.maxs }.transformed(&world_from_mesh).grown(1e-3);
                boxes.push(Aabb::new(loose.min.max(instance.bounds.min), loose.max.min(instance.bounds.max)));
                let placement =
                    Placement { world_from_mesh, spread: world_from_mesh.matrix3.abs(), mirrored: instance.mirrored() };
                colliders.push(Collider {
                    placement: (world_from_mesh != Affine3A::IDENTITY).then_some(placement),
                    shape: shape as u32,
                    node: NodeId(instance.node),
                    layer: LayerMask::of_index(node.layer.into()),
                    no_teleport: node.no_teleport,
                    glass: instance.drawn && material.alpha == Alpha::Blend,
                    cutout: instance.drawn && material.alpha == Alpha::Mask,
                    backdrop: instance.backdrop,
                });
            }
        }

        let bounds = solid().fold(Bounds::EMPTY, |all, instance| all.union(instance.bounds));
        let samples = level.sample_triangles(|instance| instance.solid && !instance.backdrop);
        let is_level = |[a, b, c]: &&[Vec3; 3]| (b - a).cross(c - a).normalize_or_zero().y.abs() > 0.7;
        let foreground = solid().filter(|instance| !instance.backdrop);
        Self {
            shapes,
            colliders,
            tree: Bvh::from_leaves(BvhBuildStrategy::Binned, &boxes),
            nodes: level.nodes.clone(),
            layers: level.layers.clone(),
            bounds,
            core: core_of(samples.as_flattened(), bounds),
            base: foreground.map(|instance| instance.bounds.min.y).fold(f32::INFINITY, f32::min),
            level_spots: samples
                .iter()
                .filter(is_level)
                .step_by(1 + samples.len() / 1024)
                .map(|[a, b, c]| (a + b + c) / 3.0)
                .collect(),
            spawn: level.spawn.clone(),
            anchors: level.anchors.clone(),
        }
    }

    /// A world of one node, `triangles`, for a program that has its own geometry. Triangles with a non-finite
    /// corner are left out; an index out of range is an error.
    pub fn from_triangles(positions: &[Vec3], triangles: &[[u32; 3]]) -> Result<Self, Error> {
        if let Some(at) = triangles.iter().position(|corners| corners.iter().any(|&i| i as usize >= positions.len())) {
            let count = positions.len();
            return Err(Error::input(format!("triangle {at}: an index is out of range; there are {count} positions")));
        }
        let (mut level, mesh) = (Level::empty(), Mesh::plain(positions.to_vec(), triangles.to_vec()));
        if !mesh.bounds.is_empty() {
            level.add("triangles", mesh, Material::unspecified(), true);
        }
        Ok(Self::new(&level))
    }
}
