//! Builds a world from a level: its colliders, and the top-level BVHs over them.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use glam::{Affine3A, Mat3A, Vec3A};
use parry3d::bounding_volume::Aabb;
use parry3d::partitioning::{Bvh, BvhBuildStrategy};

use super::collider::{
    AABB_MARGIN, Collider, ColliderSet, ColliderTransform, NodeId, Shape, UNBOUNDED_NORMAL_Y,
};
use super::extent::{floor_centroids, structure_bounds, trimmed_bounds};
use super::layers::LayerMask;
use super::moving::{Motion, RestPose};
use super::shapes::build_shapes;
use super::{SharedWorld, World};
use crate::level::{AlphaMode, Instance, Level, Material, MoverDriver};
use crate::math::Bounds;

/// The shapes of all meshes that have a wanted instance, and which of them belong to each mesh.
pub(super) fn all_shapes(
    level: &Level,
    is_wanted: fn(&Instance) -> bool,
) -> (Vec<Shape>, Vec<Range<usize>>) {
    let shapes_by_mesh = build_shapes(level, is_wanted);
    let mut shapes = Vec::with_capacity(shapes_by_mesh.iter().map(Vec::len).sum());
    let mut ranges = Vec::new();
    for mesh_shapes in shapes_by_mesh {
        ranges.push(shapes.len()..shapes.len() + mesh_shapes.len());
        shapes.extend(mesh_shapes);
    }
    (shapes, ranges)
}

pub(super) fn collider(
    level: &Level,
    instance: &Instance,
    shape: usize,
    is_first: bool,
) -> Collider {
    let node = &level.nodes[instance.node as usize];
    let Material {
        alpha_mode: alpha,
        double_sided,
        base_colour,
        ..
    } = *level.material_of(instance);
    let world_from_mesh = instance.world_from_mesh;
    let movers = std::iter::successors(node.mover, |&mover| level.movers[mover as usize].parent);
    let mut drives = movers.map(|mover| level.movers[mover as usize].driver);

    Collider {
        transform: if world_from_mesh == Affine3A::IDENTITY {
            None
        } else {
            Some(ColliderTransform::new(world_from_mesh))
        },
        shape: shape as u32,
        is_first_of_instance: is_first,
        max_normal_y: UNBOUNDED_NORMAL_Y,
        node: NodeId(instance.node),
        layer: LayerMask::from_index(node.layer.into()) & !LayerMask::DOORS,
        no_teleport: instance.no_teleport,
        nav_mesh: instance.nav_mesh,
        is_platform: drives.any(|drive| !matches!(drive, MoverDriver::Door { .. })),
        is_loose: false,
        is_ghost: false,
        drawn: instance.drawn,
        double_sided,
        glass: instance.drawn && alpha == AlphaMode::Blend,
        transparent: alpha == AlphaMode::Blend && base_colour.w == 0.0,
        cutout: instance.drawn && alpha == AlphaMode::Mask,
        foliage: instance.foliage,
        backdrop: instance.backdrop,
    }
}

/// For each instance, whether an earlier one has the same solid triangles in the same place, as
/// after a paste that nobody noticed. No query could tell the two apart but by its node.
fn find_duplicates(level: &Level) -> Vec<bool> {
    let mut first_by_key = HashMap::new();
    let is_duplicate = |(index, instance): (usize, &Instance)| {
        let node = &level.nodes[instance.node as usize];
        if !instance.solid || node.mover.or(node.door).is_some() {
            return false;
        }
        #[cfg(feature = "play")]
        if node.is_loose {
            return false;
        }
        let geometry = &level.mesh_of(instance).geometry;
        let key = (
            bytemuck::cast::<_, [u32; 6]>([instance.bounds.min, instance.bounds.max]),
            geometry.triangles.len() as u32,
            collider(level, instance, 0, true).filter_key(),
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
struct ColliderSetBuilder {
    colliders: Vec<Collider>,
    aabbs: Vec<Aabb>,
    duplicates: Vec<Collider>,
}

impl ColliderSetBuilder {
    fn build(mut self, first_id: usize) -> ColliderSet {
        self.colliders.append(&mut self.duplicates);
        ColliderSet {
            list: self.colliders,
            bvh: Bvh::from_leaves(BvhBuildStrategy::Binned, &self.aabbs),
            first_id: first_id as u32,
        }
    }
}

/// Whether a transform only rotates about the vertical axis and scales uniformly.
fn preserves_slopes(transform: &Affine3A) -> bool {
    const TOLERANCE: f32 = 1e-3;
    let axes = transform.matrix3 * transform.matrix3.y_axis.y.recip();
    axes.y_axis.abs_diff_eq(Vec3A::Y, TOLERANCE)
        && (axes.transpose() * axes).abs_diff_eq(Mat3A::IDENTITY, TOLERANCE)
}

pub(super) fn world_aabb(instance: &Instance, shape: &Shape) -> Aabb {
    let loose = shape
        .bounds()
        .transformed(&instance.world_from_mesh)
        .grown(AABB_MARGIN);
    Aabb::new(
        loose.min.max(instance.bounds.min),
        loose.max.min(instance.bounds.max),
    )
}

impl World {
    /// The solid parts of a level, with its layers, spawn and anchors.
    pub fn new(level: &Level) -> Self {
        let (copies, (shapes, shape_ranges)) = rayon::join(
            || find_duplicates(level),
            || all_shapes(level, |instance| instance.solid),
        );
        let mut static_set = ColliderSetBuilder::default();
        let mut moving_set = ColliderSetBuilder::default();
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
                if mover.is_none() && preserves_slopes(&instance.world_from_mesh) {
                    collider.max_normal_y = shapes[shape].max_normal_y;
                }
                if is_duplicate {
                    set.duplicates.push(collider);
                    continue;
                }
                set.aabbs.push(world_aabb(instance, &shapes[shape]));
                set.colliders.push(collider);
                rest_poses
                    .extend(mover.map(|mover| RestPose::new(mover, instance, &shapes[shape])));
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
        let static_set = static_set.build(0);
        let mut world = Self {
            moving: moving_set.build(static_set.list.len()),
            shared: Arc::new(SharedWorld {
                shapes,
                static_colliders: static_set,
                nodes: level.nodes.clone(),
                #[cfg(feature = "play")]
                decor: Default::default(),
            }),
            edits: Default::default(),
            rest_poses: rest_poses.into(),
            movers: level.movers.as_slice().into(),
            motions: level.movers.iter().map(Motion::at_rest).collect(),
            doors: Arc::default(),
            rejected_doors: Arc::default(),
            added_ground: None,

            ladders: level.ladders.as_slice().into(),
            layers: level.layers.clone(),
            bounds,
            core_bounds: trimmed_bounds(
                samples.as_flattened(),
                if samples.is_empty() {
                    bounds
                } else {
                    visible_bounds
                },
            ),
            bounds_without_sky,
            structure_bounds: structure_bounds(
                level
                    .instances
                    .iter()
                    .filter(|instance| is_level_geometry(instance)),
                &samples,
            ),
            floor_centroids: floor_centroids(&samples),
            spawn: level.spawn.clone(),
            anchors: level.anchors.clone(),
            cameras: level.cameras.clone(),
            rooms: level.rooms.as_slice().into(),
            #[cfg(feature = "play")]
            storeys: level.storeys.as_slice().into(),
            origin: level.origin,
        };
        world.select_doors(&level.doors);
        log::debug!("built {} trees for {world:?}", world.shared.shapes.len());
        world
    }

    /// Takes in the ground that was added to the level after this world was built, without building
    /// the rest again. The ground changes none of the estimates of where the level is.
    #[cfg(feature = "play")]
    pub(crate) fn add_ground(&mut self, level: &Level) {
        let Some(instance) = level.instances.last() else {
            return;
        };
        let mut alone = Level::empty();
        alone.add_mesh("", level.mesh_of(instance).clone(), Material::fallback());
        let shared =
            Arc::get_mut(&mut self.shared).expect("a world that is being made has no clones");
        let set = &mut shared.static_colliders;
        for (index, shape) in build_shapes(&alone, |_| true)
            .into_iter()
            .flatten()
            .enumerate()
        {
            set.bvh
                .insert(world_aabb(instance, &shape), set.list.len() as u32);
            set.list
                .push(collider(level, instance, shared.shapes.len(), index == 0));
            shared.shapes.push(shape);
        }
        shared
            .nodes
            .push(level.nodes[instance.node as usize].clone());
        self.moving.first_id = set.list.len() as u32;
        self.bounds = self.bounds.union(instance.bounds);
        self.added_ground = Some(NodeId(instance.node));
    }
}
