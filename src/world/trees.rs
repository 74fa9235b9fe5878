//! Builds a world from a level: its colliders, and the top-level BVHs over them.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use glam::{Affine3A, Mat3A, Vec3A};
use parry3d::bounding_volume::Aabb;
use parry3d::partitioning::{Bvh, BvhBuildStrategy};

use super::collider::{ANY_SLOPE, BOX_MARGIN, Collider, Colliders, NodeId, Placement, Shape};
use super::extent::{core_of, level_spots, standing};
use super::layers::LayerMask;
use super::moving::{AtRest, Motion};
use super::shapes::shapes_of;
use super::{Bulk, World};
use crate::level::{Alpha, Drive, Instance, Level, Material};
use crate::math::Bounds;

/// The shapes of all meshes that are solid somewhere, and which of them belong to each mesh.
fn all_shapes(level: &Level) -> (Vec<Shape>, Vec<Range<usize>>) {
    let shapes_by_mesh = shapes_of(level);
    let mut shapes = Vec::with_capacity(shapes_by_mesh.iter().map(Vec::len).sum());
    let mut ranges = Vec::new();
    for mesh_shapes in shapes_by_mesh {
        ranges.push(shapes.len()..shapes.len() + mesh_shapes.len());
        shapes.extend(mesh_shapes);
    }
    (shapes, ranges)
}

fn collider(level: &Level, instance: &Instance, shape: usize, is_first: bool) -> Collider {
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
        is_first_of_its_mesh: is_first,
        flattest: ANY_SLOPE,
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

/// For each instance, whether an earlier one has the same solid triangles in the same place, as
/// after a paste that nobody noticed. No query could tell the two apart but by its node.
fn copies(level: &Level) -> Vec<bool> {
    let mut first_by_key = HashMap::new();
    let is_duplicate = |(index, instance): (usize, &Instance)| {
        let node = &level.nodes[instance.node as usize];
        if !instance.solid || node.mover.or(node.door).is_some() {
            return false;
        }
        let geometry = &level.mesh_of(instance).geometry;
        let key = (
            bytemuck::cast::<_, [u32; 6]>([instance.bounds.min, instance.bounds.max]),
            geometry.triangles.len() as u32,
            collider(level, instance, 0, true).nature(),
        );
        let first = *first_by_key.entry(key).or_insert(index as u32) as usize;
        let original = &level.instances[first];
        first != index
            && original.world_from_mesh == instance.world_from_mesh
            && level.mesh_of(original).geometry == *geometry
    };
    level
        .instances
        .iter()
        .enumerate()
        .map(is_duplicate)
        .collect()
}

/// Collects colliders with their AABBs. Duplicates are kept apart, since the BVH leaves them out.
#[derive(Default)]
struct Gathered {
    colliders: Vec<Collider>,
    boxes: Vec<Aabb>,
    copies: Vec<Collider>,
}

impl Gathered {
    fn into_group(mut self, first_id: usize) -> Colliders {
        self.colliders.append(&mut self.copies);
        Colliders {
            list: self.colliders,
            tree: Bvh::from_leaves(BvhBuildStrategy::Binned, &self.boxes),
            first: first_id as u32,
        }
    }
}

/// Whether a transform only rotates about the vertical axis and scales uniformly.
fn keeps_slopes(transform: &Affine3A) -> bool {
    const TOLERANCE: f32 = 1e-3;
    let axes = transform.matrix3 * transform.matrix3.y_axis.y.recip();
    axes.y_axis.abs_diff_eq(Vec3A::Y, TOLERANCE)
        && (axes.transpose() * axes).abs_diff_eq(Mat3A::IDENTITY, TOLERANCE)
}

fn world_box(instance: &Instance, shape: &Shape) -> Aabb {
    let loose = shape
        .bounds()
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
        let (copies, (shapes, shape_ranges)) = rayon::join(|| copies(level), || all_shapes(level));
        let mut static_set = Gathered::default();
        let mut moving_set = Gathered::default();
        let mut rest_poses = Vec::new();
        let mut bounds = Bounds::EMPTY;
        let mut visible_bounds = Bounds::EMPTY;
        let mut bounds_without_sky = Bounds::EMPTY;
        let instances = level.instances.iter().zip(copies);
        for (instance, is_duplicate) in instances.filter(|(instance, _)| instance.solid) {
            let mover = level.nodes[instance.node as usize].mover;
            let shape_range = &shape_ranges[instance.mesh as usize];
            for shape in shape_range.clone() {
                let set = if mover.is_some() {
                    &mut moving_set
                } else {
                    &mut static_set
                };
                let mut collider = collider(level, instance, shape, shape == shape_range.start);
                if mover.is_none() && keeps_slopes(&instance.world_from_mesh) {
                    collider.flattest = shapes[shape].flattest;
                }
                if is_duplicate {
                    set.copies.push(collider);
                    continue;
                }
                set.boxes.push(world_box(instance, &shapes[shape]));
                set.colliders.push(collider);
                rest_poses.extend(mover.map(|mover| AtRest::of(mover, instance, &shapes[shape])));
            }
            bounds = bounds.union(instance.bounds);
            if !instance.nav_mesh {
                visible_bounds = visible_bounds.union(instance.bounds);
            }
            if !instance.backdrop {
                bounds_without_sky = bounds_without_sky.union(instance.bounds);
            }
        }
        let is_level_geometry =
            |instance: &Instance| instance.solid && !instance.backdrop && !instance.nav_mesh;
        let samples = level.sample_triangles(is_level_geometry);
        let static_set = static_set.into_group(0);
        let mut world = Self {
            moving: moving_set.into_group(static_set.list.len()),
            bulk: Arc::new(Bulk {
                shapes,
                still: static_set,
                nodes: level.nodes.clone(),
            }),
            at_rest: rest_poses.into(),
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
            built: bounds_without_sky,
            standing: standing(
                level
                    .instances
                    .iter()
                    .filter(|instance| is_level_geometry(instance)),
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
