//! One eye or camera: its pose, its asymmetric frustum and its reverse-Z projection.

use glam::{Mat4, Vec2, Vec3, Vec4};

use crate::math::{Miniature, Pose};

/// The near plane, in metres: nearer than a hand or a wall ever gets to the eye. With reverse-Z
/// that costs no precision.
pub const NEAR: f32 = 0.03;
const WINDOW_VERTICAL_FOV: f32 = 70f32.to_radians();
/// An average adult's interpupillary distance, in metres.
const IPD: f32 = 0.064;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct View {
    /// The pose in render space: the world, or the stage while a miniature is shown.
    pub pose: Pose,
    /// The tangents of the left, right, lower and upper edge. Left and lower are negative.
    pub tangents: Vec4,
}

impl View {
    pub fn window(head: Pose, [width, height]: [u32; 2]) -> Self {
        let up = (WINDOW_VERTICAL_FOV / 2.0).tan();
        let right = up * width as f32 / height as f32;
        Self {
            pose: head,
            tangents: Vec4::new(-right, right, -up, up),
        }
    }

    /// The eyes of a typical headset, with a vertical field of view of 90 degrees.
    pub fn stereo(head: Pose, [width, height]: [u32; 2]) -> [Self; 2] {
        let right = width as f32 / height as f32;
        [-0.5, 0.5].map(|side| Self {
            pose: Pose {
                position: head.transform_point(Vec3::X * side * IPD),
                ..head
            },
            tangents: Vec4::new(-right, right, -1.0, 1.0),
        })
    }

    /// The point between the eyes.
    pub fn centre(views: &[Self]) -> Vec3 {
        views.iter().map(|view| view.pose.position).sum::<Vec3>() / views.len() as f32
    }

    /// The direction, in view space, through a point of the image from (0, 0) at the top left to
    /// (1, 1).
    pub fn ray(&self, at: Vec2) -> Vec3 {
        let [left, right, down, up] = self.tangents.to_array();
        Vec3::new(left + (right - left) * at.x, up + (down - up) * at.y, -1.0).normalize()
    }

    /// The side of a pixel, one metre ahead, in an image that is `height` pixels high.
    pub(super) fn pixel_tangent(&self, height: u32) -> f32 {
        (self.tangents.w - self.tangents.z) / height as f32
    }

    pub(super) fn in_world(&self, miniature: &Miniature) -> Self {
        Self {
            pose: miniature.pose_to_world(self.pose),
            ..*self
        }
    }

    pub(super) fn world_from_view(&self, origin: Vec3) -> Mat4 {
        Mat4::from_rotation_translation(self.pose.rotation, self.pose.position - origin)
    }

    /// The projection: asymmetric, with an infinite far plane, reverse-Z, and Vulkan's Y pointing
    /// down.
    pub(super) fn clip_from_view(&self) -> Mat4 {
        let [left, right, down, up] = self.tangents.to_array();
        let width = right - left;
        let height = down - up;
        Mat4::from_cols(
            Vec4::new(2.0 / width, 0.0, 0.0, 0.0),
            Vec4::new(0.0, 2.0 / height, 0.0, 0.0),
            Vec4::new((right + left) / width, (down + up) / height, 0.0, -1.0),
            Vec4::new(0.0, 0.0, NEAR, 0.0),
        )
    }

    /// The inward normals of the frustum's four side planes, each turned outward by about `margin`
    /// radians.
    pub(super) fn side_plane_normals(&self, margin: f32) -> [Vec3; 4] {
        let [left, right, down, up] = self.tangents.to_array();
        let normals = [
            Vec3::new(1.0, 0.0, left),
            Vec3::new(-1.0, 0.0, -right),
            Vec3::new(0.0, 1.0, down),
            Vec3::new(0.0, -1.0, -up),
        ];
        let turned_out = |normal: Vec3| {
            normal.normalize() + (Vec3::NEG_Z).reject_from(normal).normalize() * margin
        };
        normals.map(|normal| self.pose.rotation * turned_out(normal))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_canted_asymmetric_eye_projects_and_culls_by_its_own_four_angles() {
        let view = View {
            pose: Pose::looking(Vec3::new(1.0, 2.0, 3.0), 0.2, -0.1),
            tangents: Vec4::new(-1.4, 0.8, -1.1, 0.9),
        };
        let clip_from_world = view.clip_from_view() * view.world_from_view(Vec3::ZERO).inverse();
        let point_at = |at: Vec2| view.pose.transform_point(view.ray(at) * 5.0);
        let inside = |at: Vec2| {
            view.side_plane_normals(0.0)
                .iter()
                .all(|normal| normal.dot(point_at(at) - view.pose.position) >= 0.0)
        };
        for corner in [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE] {
            assert!(
                clip_from_world
                    .project_point3(point_at(corner))
                    .truncate()
                    .abs_diff_eq(corner * 2.0 - 1.0, 1e-5)
            );
            assert!(inside(corner.lerp(Vec2::splat(0.5), 0.01)));
        }
        assert!(
            [(-0.01, 0.5), (1.01, 0.5), (0.5, -0.01), (0.5, 1.01)]
                .into_iter()
                .all(|at| !inside(at.into()))
        );
        let depth = |distance: f32| {
            view.clip_from_view()
                .project_point3(Vec3::NEG_Z * distance)
                .z
        };
        assert!(depth(NEAR) == 1.0 && depth(1e6) > 0.0 && depth(1e6) < depth(1e3));
    }
}
