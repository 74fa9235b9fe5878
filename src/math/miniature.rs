//! The transform between the world and the overview's miniature, which stands in stage space.

use glam::{Quat, Vec3};

use super::angles::wrap_angle;
use super::pose::Pose;

/// The position, uniform scale and yaw of the miniature: `stage_from_world` for the overview.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Miniature {
    /// The position of the world's origin in stage space.
    pub origin: Vec3,
    pub scale: f32,
    pub yaw: f32,
}

impl Miniature {
    pub const LIFE_SIZE: Self = Self {
        origin: Vec3::ZERO,
        scale: 1.0,
        yaw: 0.0,
    };

    pub fn rotation(&self) -> Quat {
        Quat::from_rotation_y(self.yaw)
    }

    pub fn point_to_stage(&self, in_world: Vec3) -> Vec3 {
        self.origin + self.rotation() * in_world * self.scale
    }

    pub fn point_to_world(&self, in_stage: Vec3) -> Vec3 {
        self.rotation().inverse() * (in_stage - self.origin) / self.scale
    }

    pub fn pose_to_world(&self, in_stage: Pose) -> Pose {
        Pose::new(
            self.point_to_world(in_stage.position),
            self.rotation().inverse() * in_stage.rotation,
        )
    }

    /// The miniature after it is rotated and scaled about a fixed `pivot` in stage space.
    pub fn transformed_about(&self, pivot: Vec3, yaw_delta: f32, zoom: f32) -> Self {
        Self {
            origin: pivot + Quat::from_rotation_y(yaw_delta) * (self.origin - pivot) * zoom,
            scale: self.scale * zoom,
            yaw: wrap_angle(self.yaw + yaw_delta),
        }
    }
}
