//! Orbit controls for the overview. The head keeps looking at one point in stage space, and the
//! mouse turns, tilts, zooms and pans the miniature about that point.

use std::ops::RangeInclusive;

use glam::{Vec2, Vec3};

use crate::app::Handling;
use crate::math::Pose;
use crate::render::View;

/// The yaw for a drag across the whole window, and the pitch for one down it.
const DEGREES_ACROSS: f32 = 360.0;
const RADIANS_DOWN: f32 = 2.5;
/// The pitch runs from nearly straight down to nearly level.
const PITCHES: RangeInclusive<f32> = -1.55..=-0.15;
const ZOOM_PER_NOTCH: f32 = 1.15;
/// The point under the cursor is kept within these metres of the focus, for a cursor near the
/// horizon.
const REACH: f32 = 2.0;

pub struct Orbit {
    /// The camera's position. It and `focus` are in stage space.
    eyes: Vec3,
    focus: Vec3,
    yaw: f32,
    /// The moves of the miniature since they were last taken.
    handlings: Vec<Handling>,
}

impl Orbit {
    pub fn new(head: Pose, focus: Vec3) -> Self {
        Self {
            eyes: head.position,
            focus,
            yaw: head.yaw(),
            handlings: Vec::new(),
        }
    }

    pub fn head(&self) -> Pose {
        Pose::looking(
            self.eyes,
            self.yaw,
            Pose::facing(self.eyes, self.focus).pitch(),
        )
    }

    /// The point where the cursor's ray meets the horizontal plane through the focus.
    fn under(&self, cursor: Vec2, view: &View) -> Vec3 {
        let ray = self.head().rotation * view.ray(cursor);
        let length = (self.focus.y - self.eyes.y) / ray.y.min(-f32::EPSILON);
        let offset = (self.eyes + ray * length - self.focus).with_y(0.0);
        self.focus + offset.clamp_length_max(REACH)
    }

    /// Orbits by `drag`, which is in fractions of the window. The miniature can't be tilted, so it
    /// swings round under the camera instead, which looks the same.
    pub fn turn(&mut self, drag: Vec2) {
        let pitch =
            (self.head().pitch() - drag.y * RADIANS_DOWN).clamp(*PITCHES.start(), *PITCHES.end());
        let focus = Pose::looking(self.eyes, self.yaw, pitch)
            .transform_point(Vec3::NEG_Z * self.eyes.distance(self.focus));
        self.handlings.push(Handling {
            about: self.focus,
            turn: drag.x * DEGREES_ACROSS,
            slide: focus - self.focus,
            ..Handling::default()
        });
        self.focus = focus;
    }

    pub fn slide(&mut self, from: Vec2, to: Vec2, view: &View) {
        let slide = self.under(to, view) - self.under(from, view);
        self.handlings.push(Handling {
            slide,
            ..Handling::default()
        });
    }

    pub fn zoom(&mut self, notches: f32, cursor: Vec2, view: &View) {
        self.handlings.push(Handling {
            about: self.under(cursor, view),
            zoom: ZOOM_PER_NOTCH.powf(notches),
            ..Handling::default()
        });
    }

    pub fn take_handlings(&mut self) -> Vec<Handling> {
        std::mem::take(&mut self.handlings)
    }
}
