//! What a level says of physics: its rigid bodies, and their shapes and materials.

use std::sync::Arc;

use glam::{Affine3A, Vec3};

use super::mesh::Geometry;

/// How the coefficients of two materials that touch become one.
#[derive(Clone, Copy)]
pub enum CombineRule {
    Average,
    Minimum,
    Maximum,
    Multiply,
}

#[derive(Clone, Copy)]
pub struct PhysicsMaterial {
    pub friction: f32,
    pub friction_rule: CombineRule,
    pub restitution: f32,
    pub restitution_rule: CombineRule,
}

impl Default for PhysicsMaterial {
    /// The defaults of `KHR_physics_rigid_bodies`.
    fn default() -> Self {
        Self {
            friction: 0.6,
            friction_rule: CombineRule::Average,
            restitution: 0.0,
            restitution_rule: CombineRule::Average,
        }
    }
}

/// A collision shape, centred on its node.
#[derive(Clone)]
pub enum CollisionShape {
    Cuboid {
        size: Vec3,
    },
    /// A cylinder along Y, with its radii at the bottom and at the top.
    Cylinder {
        height: f32,
        radii: [f32; 2],
    },
    /// The hull of two spheres whose centres are `height` apart along Y. A sphere has no height.
    Capsule {
        height: f32,
        radii: [f32; 2],
    },
    Mesh {
        parts: Vec<Arc<Geometry>>,
        is_convex: bool,
    },
    /// The triangles of the node itself.
    Drawn,
}

/// How a dynamic body moves. Vectors are in its node's space in a file, and in world space in a level.
#[derive(Clone, Copy)]
pub struct Dynamics {
    /// The mass in kilograms. Without one, it follows from the volume.
    pub mass: Option<f32>,
    pub centre_of_mass: Option<Vec3>,
    pub velocity: Vec3,
    pub angular_velocity: Vec3,
    pub gravity_factor: f32,
}

impl Default for Dynamics {
    fn default() -> Self {
        Self {
            mass: None,
            centre_of_mass: None,
            velocity: Vec3::ZERO,
            angular_velocity: Vec3::ZERO,
            gravity_factor: 1.0,
        }
    }
}

/// What a file says of one node.
#[derive(Default)]
pub struct NodePhysics {
    pub dynamics: Option<Dynamics>,
    /// Whether the node is a body of its own that is not dynamic.
    pub is_fixed_body: bool,
    pub collider: Option<(CollisionShape, PhysicsMaterial)>,
    /// What makes no sense, worded to follow the node's name.
    pub fault: Option<String>,
}

#[derive(Clone)]
pub struct PlacedCollider {
    pub node: u32,
    pub world_from_shape: Affine3A,
    pub shape: CollisionShape,
    pub material: PhysicsMaterial,
}

/// A node that is loose from the first frame.
#[derive(Clone, Default)]
pub struct RigidBody {
    pub node: u32,
    /// The nodes that go with it, in order: itself, those under it that are no bodies, and its hulls.
    pub members: Vec<u32>,
    pub dynamics: Dynamics,
    /// The file's own shapes. Without any, they are made from the triangles.
    pub colliders: Vec<PlacedCollider>,
    /// Whether it stays where it is until something touches it.
    pub starts_asleep: bool,
}

#[derive(Clone, Default)]
pub struct Physics {
    pub bodies: Vec<RigidBody>,
    /// The colliders that belong to no dynamic body, sorted by node.
    pub fixed: Vec<PlacedCollider>,
}
