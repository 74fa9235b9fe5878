//! All that it takes to put one thing into the solver. Its shapes are made once, and outlast a tidying.

use glam::{Affine3A, Vec3};
use rapier3d::prelude::{
    Collider, ColliderBuilder, MassProperties, Pose, RigidBodyBuilder, SharedShape,
};

use super::shapes;
use crate::level::physics::{CollisionShape, PhysicsMaterial, RigidBody};
use crate::level::{Instance, Level, NodeTree};
use crate::math::Bounds;

/// Kilograms in a cubic metre of hull. Most things are hollow, so it is under that of wood.
const DENSITY: f32 = 300.0;
/// A large thing is all shell, and has these kilograms for each square metre of a cube's side.
const SHELL_DENSITY: f32 = 80.0;
/// A large thing has these metres in two directions.
const MIN_LARGE_SIZE: f32 = 0.4;
/// The inertia about each axis is at least this share of the largest, and that of the mass at these
/// metres. With its true inertia, a pencil shivers about its length and never sleeps.
const MIN_INERTIA_RATIO: f32 = 0.1;
const MIN_GYRATION_RADIUS: f32 = 0.015;
/// rapier has no rolling resistance, so without this a ball would roll for ever. Nor would a
/// weightless thing ever stop.
const DAMPING: f32 = 0.8;

/// A thing's body space has its origin in the middle of its AABB at rest, and the world's axes.
pub struct Blueprint {
    pub node: u32,
    /// The nodes that go with it, in order.
    pub members: Vec<u32>,
    pub rest_bounds: Bounds,
    pub mass: f32,
    pub colliders: Vec<Collider>,
    pub body: RigidBodyBuilder,
    /// A point in body space that is well inside a collider, as the centre of mass need not be.
    pub core: Vec3,
    pub starts_asleep: bool,
}

impl Blueprint {
    pub fn new(level: &Level, tree: &NodeTree, declared: &RigidBody) -> Self {
        let instances_of = |&node: &u32| tree.own_instances(level, node);
        let instances = Vec::from_iter(declared.members.iter().flat_map(instances_of));
        let rest_bounds = instances
            .iter()
            .fold(Bounds::EMPTY, |all, it| all.union(it.bounds));
        let origin = rest_bounds.centre();
        let hulls_of = |wanted: &dyn Fn(&Instance) -> bool, material| {
            let meshes = Vec::from_iter(instances.iter().filter(|it| wanted(it)).map(|it| {
                (
                    &*level.mesh_of(it).geometry,
                    Affine3A::from_translation(-origin) * it.world_from_mesh,
                )
            }));
            shapes::hulls(&meshes)
                .into_iter()
                .map(move |hull| shapes::collider(hull, material))
        };

        let mut builders = Vec::new();
        for placed in &declared.colliders {
            let shapes = shapes::declared(placed, origin).into_iter();
            builders.extend(
                shapes.map(|(pose, shape)| shapes::collider(shape, placed.material).position(pose)),
            );
            if matches!(placed.shape, CollisionShape::Drawn) {
                builders.extend(hulls_of(&|it| it.node == placed.node, placed.material));
            }
        }
        if builders.is_empty() {
            let has_solid = instances.iter().any(|it| it.solid && !it.foliage);
            builders.extend(hulls_of(
                &|it| it.solid && !it.foliage || !has_solid,
                PhysicsMaterial::default(),
            ));
        }
        if builders.is_empty() {
            let ball = SharedShape::ball(rest_bounds.size().max_element().max(0.01) / 2.0);
            builders.push(shapes::collider(ball, PhysicsMaterial::default()));
        }

        let at_unit_density =
            |it: &ColliderBuilder| it.shape.mass_properties(1.0).transform_by(&it.position);
        let parts = Vec::from_iter(builders.iter().map(at_unit_density));
        let largest = parts.iter().max_by(|a, b| a.mass().total_cmp(&b.mass()));
        let mut mass: MassProperties = parts.iter().copied().sum();
        let dynamics = declared.dynamics;
        let volume = mass.mass();
        let likely_mass = (volume * DENSITY).min(volume.cbrt().powi(2) * SHELL_DENSITY);
        mass.set_mass(dynamics.mass.unwrap_or(likely_mass), true);
        mass.local_com = dynamics
            .centre_of_mass
            .map_or(mass.local_com, |it| it - origin);
        let inertia = mass.principal_inertia();
        let min_inertia = (inertia.max_element() * MIN_INERTIA_RATIO)
            .max(mass.mass() * MIN_GYRATION_RADIUS.powi(2));
        mass.inv_principal_inertia = inertia.max(Vec3::splat(min_inertia)).recip();
        for builder in builders.clone() {
            let feet = shapes::feet(&builder.shape).into_iter();
            builders.extend(feet.map(|shape| ColliderBuilder {
                shape,
                ..builder.clone()
            }));
        }
        Self {
            node: declared.node,
            members: declared.members.clone(),
            rest_bounds,
            mass: mass.mass(),
            core: largest.map_or(Vec3::ZERO, |it| it.local_com),
            colliders: Vec::from_iter(builders.into_iter().map(|it| it.density(0.0).build())),
            body: RigidBodyBuilder::dynamic()
                .pose(Pose::from_translation(origin))
                .additional_mass_properties(mass)
                .linvel(dynamics.velocity)
                .angvel(dynamics.angular_velocity)
                .gravity_scale(dynamics.gravity_factor)
                .linear_damping(if dynamics.gravity_factor == 0.0 {
                    DAMPING
                } else {
                    0.0
                })
                .angular_damping(DAMPING)
                .ccd_enabled(true),
            starts_asleep: declared.starts_asleep,
        }
    }

    /// The radius of a sphere round the body's origin that holds all of it.
    pub fn radius(&self) -> f32 {
        self.rest_bounds.size().length() / 2.0
    }

    /// Whether the thing is large enough to block the player, and to be stood on.
    pub fn is_large(&self) -> bool {
        self.rest_bounds
            .size()
            .cmpge(Vec3::splat(MIN_LARGE_SIZE))
            .bitmask()
            .count_ones()
            >= 2
    }

    pub fn rest_pose(&self) -> Pose {
        Pose::from_translation(self.rest_bounds.centre())
    }

    /// The transform from where the thing's points were to where they are with this pose.
    pub fn world_from_rest(&self, pose: &Pose) -> Affine3A {
        let moved = *pose * self.rest_pose().inverse();
        Affine3A::from_rotation_translation(moved.rotation, moved.translation)
    }
}
