//! The mouse in the overview. The head keeps looking at one point of the room, and the mouse turns,
//! tips, zooms and slides the model about that point.

use std::ops::RangeInclusive;

use glam::{Vec2, Vec3};

use crate::app::Handling;
use crate::math::Pose;
use crate::render::View;

/// For a drag across the whole window.
const DEGREES_ACROSS: f32 = 360.0;
const RADIANS_DOWN: f32 = 2.5;
/// From nearly straight down to nearly level.
const PITCHES: RangeInclusive<f32> = -1.55..=-0.15;
const ZOOM_PER_NOTCH: f32 = 1.15;
/// A cursor near the horizon means no point that is farther than these metres from the focus.
const REACH: f32 = 2.0;

pub struct Orbit {
    /// These two are in stage space.
    eyes: Vec3,
    focus: Vec3,
    yaw: f32,
    /// Since they were last taken.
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

    /// At the height of the focus.
    fn under(&self, cursor: Vec2, view: &View) -> Vec3 {
        let ray = self.head().rotation * view.ray(cursor);
        let length = (self.focus.y - self.eyes.y) / ray.y.min(-f32::EPSILON);
        let offset = (self.eyes + ray * length - self.focus).with_y(0.0);
        self.focus + offset.clamp_length_max(REACH)
    }

    /// `drag` is in shares of the window. A model can't be tipped, so it swings round under the
    /// eyes instead, which looks the same.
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
