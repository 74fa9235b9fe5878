//! The mouse while its cursor is free: in the menu and in the overview.

use glam::{Quat, Vec2, Vec3};

use super::orbit::OrbitControls;
use crate::game::{Choice, Game};
use crate::math::Pose;
use crate::render::View;

/// A press that moves farther than this fraction of the window is a drag, and no click.
const DRAG_THRESHOLD: f32 = 0.008;

/// Which of the mouse's buttons are down.
#[derive(Clone, Copy, Default)]
pub struct MouseButtons {
    pub left: bool,
    pub other: bool,
}

pub struct Cursor {
    /// The cursor's position, from (0, 0) at the window's top left to (1, 1).
    pub position: Vec2,
    /// The cursor's position when a drag last acted, or the left button went down.
    drag_origin: Vec2,
    /// While the left button is down over the miniature: whether the press is still a click, and no
    /// drag.
    is_click: Option<bool>,
    /// The fraction of a row that is left over from a wheel that turns smoothly.
    scroll_remainder: f32,
    orbit: Option<OrbitControls>,
}

impl Default for Cursor {
    fn default() -> Self {
        Self {
            position: Vec2::splat(0.5),
            drag_origin: Vec2::splat(0.5),
            is_click: None,
            scroll_remainder: 0.0,
            orbit: None,
        }
    }
}

impl Cursor {
    /// The head's pose, while the overview's orbit controls set it.
    pub fn head_pose(&self) -> Option<Pose> {
        self.orbit.as_ref().map(OrbitControls::head)
    }

    /// The pose of a hand that points from the head through the cursor.
    pub fn hand_pose(&self, head: Pose, view: &View) -> Pose {
        let rotation = Quat::from_rotation_arc(Vec3::NEG_Z, view.ray(self.position));
        Pose::new(head.position, head.rotation * rotation)
    }

    /// Adds the choices that the wheel and a drag make. Returns whether a click on the miniature
    /// has ended: it can't count before, since every drag begins like a click.
    pub fn update(
        &mut self,
        game: &Game,
        view: &View,
        buttons: MouseButtons,
        notches: f32,
        choices: &mut Vec<Choice>,
    ) -> bool {
        match game.overview() {
            Some(overview) => {
                _ = self.orbit.get_or_insert_with(|| {
                    OrbitControls::new(overview.initial_head, overview.centre())
                })
            }
            None => self.orbit = None,
        }
        if game.menu().is_some() {
            self.scroll_remainder -= notches;
            if self.scroll_remainder.abs() >= 1.0 {
                choices.push(Choice::Scroll(self.scroll_remainder as i32));
                self.scroll_remainder = self.scroll_remainder.fract();
            }
        }
        let (Some(orbit), None) = (&mut self.orbit, game.menu()) else {
            // A button that is still down from the menu is no click.
            self.is_click = buttons.left.then_some(false);
            self.drag_origin = self.position;
            return false;
        };
        if notches != 0.0 {
            orbit.zoom(notches, self.position, view);
        }
        let has_clicked = !buttons.left && self.is_click.take() == Some(true);
        let delta = self.position - self.drag_origin;
        if buttons.left {
            let is_click = self.is_click.get_or_insert(true);
            *is_click &= delta.length() < DRAG_THRESHOLD;
            if !*is_click && delta != Vec2::ZERO {
                orbit.rotate(delta);
            }
        } else if buttons.other && delta != Vec2::ZERO {
            orbit.pan(self.drag_origin, self.position, view);
        }
        if self.is_click != Some(true) {
            self.drag_origin = self.position;
        }
        choices.extend(orbit.take_manipulations().into_iter().map(Choice::Model));
        has_clicked
    }
}
