//! Steadies the visitor's picture. The level is not drawn again: the left eye's image is shown as a
//! plane in front of a second camera in the same place, which has no roll and turns smoothly. A
//! rotation needs no depth, so that reprojection is exact.

use glam::{Vec2, Vec3, Vec4};

use super::layout::{Layout, Rect};
use crate::math::{Pose, wrap_angle};
use crate::render::View;
use crate::settings::MirrorPicture;

/// The time constant with which the camera follows the head.
const FOLLOW_SECONDS: f32 = 0.35;
/// The camera lags by at most this many radians, and its picture is narrower than the eye's by as
/// much on each side, so that it stays filled.
const MAX_LAG: f32 = 0.09;
/// The camera looks this many radians lower than the head, since the arc and its marker are low.
const DOWNWARD_BIAS: f32 = 0.14;
/// The picture's narrowest and widest shape. It gets wider by losing its top, never the floor.
const ASPECTS: [f32; 2] = [1.05, 1.2];

/// The yaw and the pitch of the steady camera, in stage space, so that a teleport or a snap turn is a
/// plain cut.
#[derive(Default)]
pub struct SteadyCamera(Option<Vec2>);

/// The angles from the eye's axis to the left and the right edge of its image.
fn side_angles(eye: &View) -> [f32; 2] {
    [eye.tangents.x.atan(), eye.tangents.y.atan()]
}

impl SteadyCamera {
    pub fn follow(&mut self, eye: &View, dt: f32) {
        let [left, right] = side_angles(eye);
        let target = Vec2::new(
            eye.pose.yaw() - left.midpoint(right),
            eye.pose.pitch() - DOWNWARD_BIAS,
        );
        let lag =
            (self.0.unwrap_or(target) - target).map(wrap_angle) * (-dt / FOLLOW_SECONDS).exp();
        self.0 = Some(target + lag.clamp_length_max(MAX_LAG));
    }

    /// How to show the image of `eye`, which is in stage space.
    pub fn frame(&self, eye: View, layout: &Layout, picture: MirrorPicture) -> Framing {
        let pane = layout.picture;
        let Some(angles) = self.0.filter(|_| picture == MirrorPicture::Steady) else {
            return Framing::plain(eye, layout);
        };
        let aspect = (pane.size().x / pane.size().y).clamp(ASPECTS[0], ASPECTS[1]);
        let width = pane.size().x.min(pane.size().y * aspect);
        let [left, right] = side_angles(&eye);
        let focal_length = width / 2.0 / ((right - left) / 2.0 - MAX_LAG).tan();
        let pose = Pose::looking(eye.pose.position, angles.x, angles.y);
        let axis = pane.centre() + Vec2::Y * (width / ASPECTS[0] - width / aspect) / 2.0;
        Framing {
            eye,
            camera: window_view(pose, layout.window, axis, focal_length),
            shown: Rect::around(pane.centre(), Vec2::new(width, width / aspect) / 2.0),
        }
    }
}

/// The view of the whole window, for a camera whose axis goes through the pixel `axis`.
fn window_view(pose: Pose, window: Rect, axis: Vec2, focal_length: f32) -> View {
    let [min, max] = [window.min, window.max].map(|corner| (corner - axis) / focal_length);
    View {
        pose,
        tangents: Vec4::new(min.x, max.x, min.y, max.y),
    }
}

/// Where an eye's image appears in the window.
#[derive(Clone, Copy)]
pub struct Framing {
    pub eye: View,
    /// The camera that the whole window is drawn with.
    pub camera: View,
    /// The part of the window that shows the image.
    pub shown: Rect,
}

impl Framing {
    /// The whole image, as large as fits.
    pub fn plain(eye: View, layout: &Layout) -> Self {
        let [left, right, down, up] = eye.tangents.to_array();
        let image = Rect {
            min: Vec2::new(left, down),
            max: Vec2::new(right, up),
        };
        let (pane, extent) = (layout.picture, image.max - image.min);
        let focal_length = (pane.size() / extent).min_element();
        let axis = pane.centre() - image.centre() * focal_length;
        Self {
            eye,
            camera: window_view(eye.pose, layout.window, axis, focal_length),
            shown: Rect::around(pane.centre(), extent * focal_length / 2.0),
        }
    }

    /// The direction, in stage space, that a pixel of the window shows.
    pub fn direction_at(&self, window: Rect, pixel: Vec2) -> Vec3 {
        let across = (pixel - window.min) / window.size();
        self.camera.pose.rotation * self.camera.ray(across.with_y(1.0 - across.y))
    }
}

#[cfg(test)]
mod tests {
    use glam::Quat;

    use super::*;
    use crate::desk::layout::Arrangement;

    fn eye(yaw: f32, pitch: f32, roll: f32) -> View {
        let rotation = Pose::looking(Vec3::ZERO, yaw, pitch).rotation * Quat::from_rotation_z(roll);
        View::stereo(Pose::new(Vec3::ZERO, rotation), [100, 100])[0]
    }

    #[test]
    fn the_picture_is_level_takes_out_a_shake_and_keeps_up_with_a_turn() {
        let layout = Layout::new([1280, 720], Arrangement::Beside);
        let mut camera = SteadyCamera::default();
        let mut look = |eye: View| {
            camera.follow(&eye, 1.0 / 90.0);
            camera
                .frame(eye, &layout, MirrorPicture::Steady)
                .camera
                .pose
        };
        // A head that shakes by two degrees, four times a second, facing where the yaw wraps round.
        for frame in 0..180 {
            let shake = 0.035 * (frame as f32 / 90.0 * 4.0 * std::f32::consts::TAU).sin();
            let pose = look(eye(std::f32::consts::PI + shake, shake, 0.3));
            assert!((pose.rotation * Vec3::X).y.abs() < 1e-5);
            assert!(pose.forward().x.abs() < 0.035 / 4.0, "{frame}");
        }
        assert!((look(eye(1.0, 0.0, 0.0)).yaw() - 1.0).abs() <= MAX_LAG + 1e-4);
    }

    #[test]
    fn a_marker_two_metres_ahead_of_a_level_head_is_in_the_picture() {
        for arrangement in [
            Arrangement::Beside,
            Arrangement::LargePlan,
            Arrangement::PictureOnly,
        ] {
            let layout = Layout::new([1920, 1080], arrangement);
            let (mut camera, eye) = (SteadyCamera::default(), eye(0.0, 0.0, 0.0));
            camera.follow(&eye, 0.01);
            let framing = camera.frame(eye, &layout, MirrorPicture::Steady);
            let bottom = framing.shown.centre().with_y(framing.shown.min.y);
            let lowest = framing.direction_at(layout.window, bottom);
            let (eye_height, near_edge) = (1.7, 2.0 - 0.31);
            assert!(
                lowest.y / lowest.z > eye_height / near_edge,
                "{arrangement:?} {lowest}"
            );
        }
    }
}
