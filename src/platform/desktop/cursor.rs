//! The mouse while its cursor is free: in the menu and in the overview.

use glam::{Quat, Vec2, Vec3};

use super::orbit::Orbit;
use crate::app::{Choice, Game};
use crate::math::Pose;
use crate::render::View;

/// A press that moves farther than this share of the window is a drag, and no click.
const SLIP: f32 = 0.008;

/// Which of the mouse's buttons are down.
#[derive(Clone, Copy, Default)]
pub struct Drag {
    pub left: bool,
    pub other: bool,
}

pub struct Cursor {
    /// From (0, 0) at the window's top left to (1, 1).
    pub at: Vec2,
    /// Where it was when a drag last acted, or the left button went down.
    from: Vec2,
    /// While the left button is down over the model: whether it has yet to move.
    is_a_click: Option<bool>,
    /// What is left of a row, from a wheel that turns smoothly.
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
    /// The head, while the overview has it.
    pub fn head(&self) -> Option<Pose> {
        self.orbit.as_ref().map(Orbit::head)
    }

    /// The hand that points through it.
    pub fn hand(&self, head: Pose, view: &View) -> Pose {
        let through = Quat::from_rotation_arc(Vec3::NEG_Z, view.ray(self.at));
        Pose::new(head.position, head.rotation * through)
    }

    /// Adds what the wheel and a drag choose. Returns whether a click on the model has ended: it
    /// can't count before, since every drag begins like one.
    pub fn choose(
        &mut self,
        game: &Game,
        view: &View,
        drag: Drag,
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
            self.is_a_click = drag.left.then_some(false);
            self.from = self.at;
            return false;
        };
        if notches != 0.0 {
            orbit.zoom(notches, self.at, view);
        }
        let has_clicked = !drag.left && self.is_a_click.take() == Some(true);
        let moved = self.at - self.from;
        if drag.left {
            let is_a_click = self.is_a_click.get_or_insert(true);
            *is_a_click &= moved.length() < SLIP;
            if !*is_a_click && moved != Vec2::ZERO {
                orbit.turn(moved);
            }
        } else if drag.other && moved != Vec2::ZERO {
            orbit.slide(self.from, self.at, view);
        }
        if self.is_a_click != Some(true) {
            self.from = self.at;
        }
        choices.extend(orbit.take_handlings().into_iter().map(Choice::Model));
        has_clicked
    }
}
