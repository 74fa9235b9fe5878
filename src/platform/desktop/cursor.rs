//! The mouse while its cursor is free: in the menu and in the overview.

use glam::{Quat, Vec2, Vec3};

use super::orbit::Orbit;
use crate::app::{Choice, Game};
use crate::math::Pose;
use crate::render::View;

/// A press that moves farther than this fraction of the window is a drag, and no click.
const SLIP: f32 = 0.008;

/// Which of the mouse's buttons are down.
#[derive(Clone, Copy, Default)]
pub struct Drag {
    pub left: bool,
    pub other: bool,
}

pub struct Cursor {
    /// The cursor's position, from (0, 0) at the window's top left to (1, 1).
    pub at: Vec2,
    /// The cursor's position when a drag last acted, or the left button went down.
    from: Vec2,
    /// While the left button is down over the miniature: whether the press is still a click, and no
    /// drag.
    is_a_click: Option<bool>,
    /// The fraction of a row that is left over from a wheel that turns smoothly.
    scrolled: f32,
    orbit: Option<Orbit>,
}

impl Default for Cursor {
    fn default() -> Self {
        Self {
            at: Vec2::splat(0.5),
            from: Vec2::splat(0.5),
            is_a_click: None,
            scrolled: 0.0,
            orbit: None,
        }
    }
}

impl Cursor {
    /// The head's pose, while the overview's orbit controls set it.
    pub fn head(&self) -> Option<Pose> {
        self.orbit.as_ref().map(Orbit::head)
    }

    /// The pose of a hand that points from the head through the cursor.
    pub fn hand(&self, head: Pose, view: &View) -> Pose {
        let rotation = Quat::from_rotation_arc(Vec3::NEG_Z, view.ray(self.at));
        Pose::new(head.position, head.rotation * rotation)
    }

    /// Adds the choices that the wheel and a drag make. Returns whether a click on the miniature
    /// has ended: it can't count before, since every drag begins like a click.
    pub fn choose(
        &mut self,
        game: &Game,
        view: &View,
        buttons: Drag,
        notches: f32,
        choices: &mut Vec<Choice>,
    ) -> bool {
        match game.overview() {
            Some(overview) => {
                _ = self
                    .orbit
                    .get_or_insert_with(|| Orbit::new(overview.first_head, overview.middle()))
            }
            None => self.orbit = None,
        }
        if game.menu().is_some() {
            self.scrolled -= notches;
            if self.scrolled.abs() >= 1.0 {
                choices.push(Choice::Scroll(self.scrolled as i32));
                self.scrolled = self.scrolled.fract();
            }
        }
        let (Some(orbit), None) = (&mut self.orbit, game.menu()) else {
            // A button that is still down from the menu is no click.
            self.is_a_click = buttons.left.then_some(false);
            self.from = self.at;
            return false;
        };
        if notches != 0.0 {
            orbit.zoom(notches, self.at, view);
        }
        let has_clicked = !buttons.left && self.is_a_click.take() == Some(true);
        let delta = self.at - self.from;
        if buttons.left {
            let is_click = self.is_a_click.get_or_insert(true);
            *is_click &= delta.length() < SLIP;
            if !*is_click && delta != Vec2::ZERO {
                orbit.turn(delta);
            }
        } else if buttons.other && delta != Vec2::ZERO {
            orbit.slide(self.from, self.at, view);
        }
        if self.is_a_click != Some(true) {
            self.from = self.at;
        }
        choices.extend(orbit.take_handlings().into_iter().map(Choice::Model));
        has_clicked
    }
}
