//! Yaw and pitch. Angles are radians: yaw 0 faces -Z and grows to the left.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec3};

/// Past this sine of pitch, 82 degrees, a forward vector says little about the heading.
const SIN_NEARLY_VERTICAL: f32 = 0.99;
/// Past this sine of pitch, 45 degrees, a pose that is upside down has tipped over rather than
/// rolled.
const SIN_STEEP_PITCH: f32 = 0.7;

/// The horizontal unit vector with this yaw.
pub fn forward(yaw: f32) -> Vec3 {
    Vec3::new(-yaw.sin(), 0.0, -yaw.cos())
}

pub fn yaw_of(direction: Vec3) -> f32 {
    // Adding zero turns -0 into 0, which is what should be printed.
    (-direction.x).atan2(-direction.z) + 0.0
}

/// The yaw of an orientation with these forward and up vectors. It stays stable when `front` points
/// straight up or down, or past that.
pub fn heading(front: Vec3, up: Vec3) -> f32 {
    let is_upright = up.y > 0.0 && front.y.abs() < SIN_NEARLY_VERTICAL;
    if !is_upright && front.y.abs() > SIN_STEEP_PITCH {
        return yaw_of(-up * front.y.signum());
    }
    yaw_of(front)
}

/// The rotation with this yaw and pitch, and no roll.
pub fn yaw_pitch_rotation(yaw: f32, pitch: f32) -> Quat {
    Quat::from_rotation_y(yaw) * Quat::from_rotation_x(pitch)
}

/// Wraps an angle into the range from -π to π.
pub fn wrap_angle(angle: f32) -> f32 {
    if angle.abs() <= PI {
        angle
    } else {
        PI - (PI - angle).rem_euclid(TAU)
    }
}
