//! Builds a world's trees from a level, on all cores.

use std::ops::Range;
use std::sync::Arc;

use glam::Affine3A;
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::partitioning::{Bvh, BvhBuildStrategy};
use rayon::prelude::*;

use super::collider::{BOX_MARGIN, Collider, Colliders, NodeId, Placement, Shape};
use super::extent::{core_of, level_spots, standing};
use super::layers::LayerMask;
use super::moving::{AtRest, Motion};
use super::{Bulk, World};
use crate::level::{Alpha, Drive, Geometry, Instance, Level, Material};
use crate::math::{Bounds, Centroid, split_in_half};

/// A larger mesh is cut into pieces, so that several cores can build its trees and each fits in the
/// cache.
const LARGEST_SHAPE: usize = 1 << 16;

fn shape(geometry: &Arc<Geometry>, triangles: Vec<u32>) -> Shape {
    let count = if triangles.is_empty() {
        geometry.triangles.len()
    } else {
        triangles.len()
    };
    let leaf = |leaf: usize| {
        let [a, b, c] = geometry.corners(
            triangles
                .get(leaf)
                .map_or(leaf, |&triangle| triangle as usize),
        );
        (leaf, Aabb::new(a.min(b).min(c), a.max(b).max(c)))
    };
    let tree = Bvh::from_iter(BvhBuildStrategy::Binned, (0..count).map(leaf));
    Shape {
        geometry: geometry.clone(),
        triangles,
        tree,
    }
}

fn pieces(geometry: &Arc<Geometry>, items: &mut [Centroid]) -> Vec<Shape> {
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
    pieces(geometry, &mut geometry.centroids())
}

fn solid_instances(level: &Level) -> impl Iterator<Item = &Instance> {
    level.instances.iter().filter(|instance| instance.solid)
}

/// The shapes of all meshes that are solid somewhere, and which of them belong to each mesh.
fn all_shapes(level: &Level) -> (Vec<Shape>, Vec<Range<usize>>) {
    let mut needed = vec![false; level.meshes.len()];
    for instance in solid_instances(level) {
        needed[instance.mesh as usize] = true;
    }
    let meshes = level.meshes.par_iter().zip(needed);
    let built: Vec<Vec<Shape>> = meshes
        .map(|(mesh, needed)| {
            if needed {
                shapes_of(&mesh.geometry)
            } else {
                Vec::new()
            }
        })
        .collect();
    let mut shapes = Vec::new();
    let mut ranges = Vec::new();
    for of_mesh in built {
        ranges.push(shapes.len()..shapes.len() + of_mesh.len());
        shapes.extend(of_mesh);
    }
    (shapes, ranges)
}

fn collider(level: &Level, instance: &Instance, shape: usize) -> Collider {
    let node = &level.nodes[instance.node as usize];
    let Material {
        alpha,
        double_sided,
        ..
    } = *level.material_of(instance);
    let world_from_mesh = instance.world_from_mesh;
    let movers = std::iter::successors(node.mover, |&mover| level.movers[mover as usize].parent);
    let mut drives = movers.map(|mover| level.movers[mover as usize].drive);

    Collider {
        placement: if world_from_mesh == Affine3A::IDENTITY {
            None
        } else {
            Some(Placement::of(world_from_mesh))
        },
        shape: shape as u32,
        node: NodeId(instance.node),
        layer: LayerMask::of_index(node.layer.into()) & !LayerMask::DOORS,
        no_teleport: instance.no_teleport,
        nav_mesh: instance.nav_mesh,
        travels: drives.any(|drive| !matches!(drive, Drive::Door { .. })),
        drawn: instance.drawn,
        double_sided,
        glass: instance.drawn && alpha == Alpha::Blend,
        cutout: instance.drawn && alpha == Alpha::Mask,
        backdrop: instance.backdrop,
    }
}

/// Colliders and their boxes.
#[derive(Default)]
struct Gathered(Vec<Collider>, Vec<Aabb>);

impl Gathered {
    fn into_group(self, first: usize) -> Colliders {
        Colliders {
            list: self.0,
            tree: Bvh::from_leaves(BvhBuildStrategy::Binned, &self.1),
            first: first as u32,
        }
    }
}

fn world_box(instance: &Instance, shape: &Shape) -> Aabb {
    let root = shape.tree.root_aabb();
    let in_mesh = Bounds {
        min: root.mins,
        max: root.maxs,
    };
    let loose = in_mesh
        .transformed(&instance.world_from_mesh)
        .grown(BOX_MARGIN);
    Aabb::new(
        loose.min.max(instance.bounds.min),
        loose.max.min(instance.bounds.max),
    )
}

impl World {
    /// The solid parts of a level, with its layers, spawn and anchors.
    pub fn new(level: &Level) -> Self {
        let (shapes, shapes_of_mesh) = all_shapes(level);
        let mut still = Gathered::default();
        let mut moving = Gathered::default();
        let mut at_rest = Vec::new();
        let mut bounds = Bounds::EMPTY;
        let mut visible_bounds = Bounds::EMPTY;
        let mut built = Bounds::EMPTY;
        for instance in solid_instances(level) {
            let mover = level.nodes[instance.node as usize].mover;
            for shape in shapes_of_mesh[instance.mesh as usize].clone() {
                let Gathered(colliders, boxes) = if mover.is_some() {
                    &mut moving
                } else {
                    &mut still
                };
                boxes.push(world_box(instance, &shapes[shape]));
                colliders.push(collider(level, instance, shape));
                at_rest.extend(mover.map(|mover| AtRest::of(mover, instance, &shapes[shape])));
            }
            bounds = bounds.union(instance.bounds);
            if !instance.nav_mesh {
                visible_bounds = visible_bounds.union(instance.bounds);
            }
            if !instance.backdrop {
                built = built.union(instance.bounds);
            }
        }
        let is_scenery =
            |instance: &Instance| instance.solid && !instance.backdrop && !instance.nav_mesh;
        let samples = level.sample_triangles(is_scenery);
        let mut world = Self {
            moving: moving.into_group(still.0.len()),
            bulk: Arc::new(Bulk {
                shapes,
                still: still.into_group(0),
                nodes: level.nodes.clone(),
            }),
            at_rest: at_rest.into(),
            movers: level.movers.as_slice().into(),
            motions: level.movers.iter().map(Motion::at_rest).collect(),
            doors: Arc::default(),

            layers: level.layers.clone(),
            bounds,
            core: core_of(
                samples.as_flattened(),
                if samples.is_empty() {
                    bounds
                } else {
                    visible_bounds
                },
            ),
            built,
            standing: standing(
                level
                    .instances
                    .iter()
                    .filter(|instance| is_scenery(instance)),
                &samples,
            ),
            level_spots: level_spots(&samples),
            spawn: level.spawn.clone(),
            anchors: level.anchors.clone(),
            cameras: level.cameras.clone(),
            origin: level.origin,
        };
        world.admit_doors(&level.doors);
        log::debug!("built {} trees for {world:?}", world.bulk.shapes.len());
        world
    }
}
