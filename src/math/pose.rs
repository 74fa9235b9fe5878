//! A rigid transform: a position and an orientation.

use std::ops::Mul;

use glam::{Quat, Vec3, Vec4};

use super::angles::{heading, yaw_pitch_rotation};

/// The limit of a tracked coordinate, in metres. No room is this large, and sums of such numbers
/// stay exact enough.
const MAX_STAGE_COORDINATE: f32 = 1e4;

/// A position and an orientation. Forward is -Z.
///
/// A pose is also a transform, from the space of the thing that it describes to the space that it
/// is given in. `a_from_b * b_from_c` is `a_from_c`.
///
/// ```
/// use arcstep::{Pose, glam::Vec3};
///
/// let world_from_stage = Pose::looking(Vec3::X * 5.0, 90f32.to_radians(), 0.0);
/// let stage_from_eye = Pose::looking(Vec3::new(0.0, 1.7, -1.0), 0.0, 0.0);
/// let world_from_eye = world_from_stage * stage_from_eye;
/// assert!(world_from_eye.position.abs_diff_eq(Vec3::new(4.0, 1.7, 0.0), 1e-6));
/// let seen = world_from_eye.inverse().transform_point(Vec3::Y * 1.7);
/// assert!(seen.abs_diff_eq(Vec3::NEG_Z * 4.0, 1e-5));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Pose {
    /// The position, in metres.
    pub position: Vec3,
    /// The orientation. The quaternion need not be exactly of unit length.
    pub rotation: Quat,
}

#[cfg(feature = "play")]
fn pitch_of(direction: Vec3) -> f32 {
    direction.y.clamp(-1.0, 1.0).asin()
}

impl Pose {
    /// A pose from its parts.
    pub fn new(position: Vec3, rotation: Quat) -> Self {
        Self { position, rotation }
    }

    /// A pose from angles in radians: positive yaw turns left from -Z, and positive pitch looks up.
    pub fn looking(position: Vec3, yaw: f32, pitch: f32) -> Self {
        Self::new(position, yaw_pitch_rotation(yaw, pitch))
    }

    /// A pose that points at `target`, with no roll.
    #[cfg(feature = "play")]
    pub(crate) fn looking_at(position: Vec3, target: Vec3) -> Self {
        let direction = (target - position).normalize_or(Vec3::NEG_Z);
        Self::looking(
            position,
            super::angles::yaw_of(direction),
            pitch_of(direction),
        )
    }

    /// The angle above the horizon, in radians.
    #[cfg(feature = "play")]
    pub(crate) fn pitch(&self) -> f32 {
        pitch_of(self.forward())
    }

    /// The direction in which the pose points.
    pub fn forward(&self) -> Vec3 {
        self.rotation * Vec3::NEG_Z
    }

    /// The pose's heading as seen from above, in radians.
    pub fn yaw(&self) -> f32 {
        heading(self.forward(), self.rotation * Vec3::Y)
    }

    /// Takes a point from the pose's own space to the space that the pose is given in.
    pub fn transform_point(&self, point: Vec3) -> Vec3 {
        self.position + self.unit_rotation() * point
    }

    /// The transform that undoes this one: `b_from_a` for `a_from_b`.
    pub fn inverse(&self) -> Self {
        let rotation = self.unit_rotation().inverse();
        Self::new(rotation * -self.position, rotation)
    }

    /// The normalised rotation. A longer or shorter quaternion would scale what it rotates.
    fn unit_rotation(&self) -> Quat {
        /// This error in the squared length is far over the rounding of a few products, and makes a
        /// tenth of a millimetre in ten metres.
        const TOLERANCE: f32 = 1e-5;
        if (self.rotation.length_squared() - 1.0).abs() <= TOLERANCE {
            return self.rotation;
        }
        Vec4::from(self.rotation)
            .try_normalize()
            .map_or(Quat::IDENTITY, Quat::from_vec4)
    }

    /// The pose with its rotation normalised. `None` for one that no tracker can mean, such as the
    /// all-zero quaternion of an invalid pose.
    pub(crate) fn validated(self) -> Option<Self> {
        let rotation = Quat::from_vec4(Vec4::from(self.rotation).try_normalize()?);
        let is_in_range = self
            .position
            .abs()
            .cmple(Vec3::splat(MAX_STAGE_COORDINATE))
            .all();
        is_in_range.then_some(Self { rotation, ..self })
    }
}

impl Mul for Pose {
    type Output = Self;

    fn mul(self, inner: Self) -> Self {
        Self::new(
            self.transform_point(inner.position),
            self.unit_rotation() * inner.unit_rotation(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn poses_compose_and_invert_whatever_the_length_of_their_quaternions() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut number = || random.f32() * 4.0 - 2.0;
        for _ in 0..200 {
            let [outer, inner] = [(); 2].map(|()| {
                let rotation = Quat::from_xyzw(number(), number(), number(), number());
                Pose::new(Vec3::new(number(), number(), number()), rotation)
            });
            let matrix = |pose: Pose| {
                glam::Mat4::from_rotation_translation(pose.rotation.normalize(), pose.position)
            };
            assert!(matrix(outer * inner).abs_diff_eq(matrix(outer) * matrix(inner), 1e-4));
            assert!(matrix(outer.inverse()).abs_diff_eq(matrix(outer).inverse(), 1e-4));
            let point = outer.transform_point(Vec3::ONE);
            assert!(point.abs_diff_eq(matrix(outer).transform_point3(Vec3::ONE), 1e-4));
        }
    }
}
