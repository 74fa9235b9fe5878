//! Where a scale model of the level stands in the player's room.

use glam::{Quat, Vec3};

use super::angles::wrapped;
use super::pose::Pose;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Miniature {
    /// Where the world's origin is in stage space.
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

    pub fn in_stage(&self, in_world: Vec3) -> Vec3 {
        self.origin + self.rotation() * in_world * self.scale
    }

    pub fn in_world(&self, in_stage: Vec3) -> Vec3 {
        self.rotation().inverse() * (in_stage - self.origin) / self.scale
    }

    pub fn pose_in_world(&self, in_stage: Pose) -> Pose {
        Pose::new(
            self.in_world(in_stage.position),
            self.rotation().inverse() * in_stage.rotation,
        )
    }

    /// Turned and scaled about a point of stage space, which stays where it is.
    pub fn changed_about(&self, pivot: Vec3, turn: f32, zoom: f32) -> Self {
        Self {
            origin: pivot + Quat::from_rotation_y(turn) * (self.origin - pivot) * zoom,
            scale: self.scale * zoom,
            yaw: wrapped(self.yaw + turn),
        }
    }
}
