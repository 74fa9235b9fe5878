//! Orbit controls for the overview. The head keeps looking at one point in stage space, and the
//! mouse turns, tilts, zooms and pans the miniature about that point.

use std::ops::RangeInclusive;

use glam::{Vec2, Vec3};

use crate::game::Manipulation;
use crate::math::Pose;
use crate::render::View;

/// The yaw for a drag across the whole window, and the pitch for one down it.
const YAW_DEGREES_PER_WINDOW: f32 = 360.0;
const PITCH_RADIANS_PER_WINDOW: f32 = 2.5;
/// The pitch runs from nearly straight down to nearly level.
const PITCH_RANGE: RangeInclusive<f32> = -1.55..=-0.15;
/// The camera begins at least this steep, so that it looks into the rooms.
const MAX_INITIAL_PITCH: f32 = -0.8;
const ZOOM_PER_NOTCH: f32 = 1.15;
/// The point under the cursor is kept within these metres of the focus, for a cursor near the
/// horizon.
const MAX_CURSOR_DISTANCE: f32 = 2.0;

pub struct OrbitControls {
    /// The camera's position. It and `focus` are in stage space.
    camera: Vec3,
    focus: Vec3,
    yaw: f32,
    /// The moves of the miniature since they were last taken.
    manipulations: Vec<Manipulation>,
}

impl OrbitControls {
    pub fn new(head: Pose, focus: Vec3) -> Self {
        let mut controls = Self {
            camera: head.position,
            focus,
            yaw: head.yaw(),
            manipulations: Vec::new(),
        };
        let too_level = controls.head().pitch() - MAX_INITIAL_PITCH;
        if too_level > 0.0 {
            controls.rotate(Vec2::Y * too_level / PITCH_RADIANS_PER_WINDOW);
        }
        controls
    }

    pub fn head(&self) -> Pose {
        Pose::looking(
            self.camera,
            self.yaw,
            Pose::looking_at(self.camera, self.focus).pitch(),
        )
    }

    /// The point where the cursor's ray meets the horizontal plane through the focus.
    fn point_under_cursor(&self, cursor: Vec2, view: &View) -> Vec3 {
        let ray = self.head().rotation * view.ray(cursor);
        let length = (self.focus.y - self.camera.y) / ray.y.min(-f32::EPSILON);
        let offset = (self.camera + ray * length - self.focus).with_y(0.0);
        self.focus + offset.clamp_length_max(MAX_CURSOR_DISTANCE)
    }

    /// Orbits by `drag`, which is in fractions of the window. The miniature can't be tilted, so it
    /// swings round under the camera instead, which looks the same.
    pub fn rotate(&mut self, drag: Vec2) {
        let pitch = (self.head().pitch() - drag.y * PITCH_RADIANS_PER_WINDOW)
            .clamp(*PITCH_RANGE.start(), *PITCH_RANGE.end());
        let focus = Pose::looking(self.camera, self.yaw, pitch)
            .transform_point(Vec3::NEG_Z * self.camera.distance(self.focus));
        self.manipulations.push(Manipulation {
            about: self.focus,
            turn: drag.x * YAW_DEGREES_PER_WINDOW,
            slide: focus - self.focus,
            ..Manipulation::default()
        });
        self.focus = focus;
    }

    pub fn pan(&mut self, from: Vec2, to: Vec2, view: &View) {
        let slide = self.point_under_cursor(to, view) - self.point_under_cursor(from, view);
        self.manipulations.push(Manipulation {
            slide,
            ..Manipulation::default()
        });
    }

    pub fn zoom(&mut self, notches: f32, cursor: Vec2, view: &View) {
        self.manipulations.push(Manipulation {
            about: self.point_under_cursor(cursor, view),
            zoom: ZOOM_PER_NOTCH.powf(notches),
            ..Manipulation::default()
        });
    }

    pub fn take_manipulations(&mut self) -> Vec<Manipulation> {
        std::mem::take(&mut self.manipulations)
    }
}
