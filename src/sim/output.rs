//! What the simulation tells the renderer and the front end each frame.

use glam::Vec3;

use super::input::Pose;
use super::menu::MenuView;
use crate::body::{Contact, Phase};
use crate::teleport::{Refusal, Verdict};

/// Where the player is, in world space.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Stance {
    /// The body's point on the ground.
    pub feet: Vec3,
    /// The point between the eyes.
    pub head: Vec3,
    /// The head's heading in radians.
    pub yaw: f32,
}

/// Something that happened during a step. A [`Stance`] is the one just afterwards.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// The player was put on the start.
    Spawn(Stance),
    /// The player arrived on the marker.
    Teleport(Stance),
    /// A snap turn, or the end of a smooth one.
    Turn(Stance),
    /// A teleport was taken back.
    Undo(Stance),
    /// The player fell out of the world, or lost their ground to a new level, and was put on good ground.
    Rescue(Stance),
    /// The player tried to teleport where there is no landing.
    Refused(Refusal),
    /// The filtered contact with the ground began or ended.
    Contact(Phase, Contact),
    /// The menu opened or closed.
    Menu(bool),
    /// The player changed the setting with this key in the menu.
    Setting(&'static str),
    /// The player chose to quit in the menu.
    Quit,
}

/// A pulse for one controller.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Haptic {
    /// 0 to 1.
    pub amplitude: f32,
    /// How long it lasts.
    pub seconds: f32,
}

impl Haptic {
    pub(super) const AIM_IS_GOOD: Self = Self { amplitude: 0.2, seconds: 0.015 };
    pub(super) const ARRIVAL: Self = Self { amplitude: 0.5, seconds: 0.025 };
    pub(super) const REFUSAL: Self = Self { amplitude: 0.9, seconds: 0.04 };
}

/// The arc to draw.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Aim {
    /// The throw, and what would become of it.
    pub verdict: Verdict,
    /// The yaw that the head would have on arrival, in radians.
    pub facing: f32,
    /// Whether arriving turns the player to `facing`.
    pub(crate) turns: bool,
}

/// The things that a player learns to do, for the labels that teach them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Teleport,
    Face,
    Turn,
    Walk,
    Undo,
    Menu,
}

/// The state after a step, in world space.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Output {
    /// Apply this to the eyes' poses in stage space to get the views.
    pub world_from_stage: Pose,
    /// Where the player is.
    pub stance: Stance,
    /// Where to draw the left and the right hand.
    pub hands: [Option<Pose>; 2],
    /// `None` while no arc is shown.
    pub aim: Option<Aim>,
    /// How black the view is, from 0 to 1.
    pub fade: f32,
    /// How far the edges of the view are darkened, from 0 to 1.
    pub vignette: f32,
    /// The filtered contact with the ground.
    pub grounded: bool,
    /// What happened during the step.
    pub events: Vec<Event>,
    /// Pulses for the left and the right controller.
    pub haptics: [Option<Haptic>; 2],
    pub(crate) head: Pose,
    pub(crate) aiming_hand: usize,

    /// The part of `fade` that hides a jump, and so also hides text.
    pub(crate) blink: f32,
    pub(crate) head_in_wall: bool,
    pub(crate) speed: f32,
    pub(crate) raw_contact: bool,
    pub(crate) contact_level: f32,
    pub(crate) menu: Option<MenuView>,
    /// Seconds since each [`Action`] was first used.
    pub(crate) known_for: [Option<f32>; 6],
    /// Seconds left of a visitor's turn.
    pub(crate) turn_left: Option<f32>,
    /// Seconds without input or head motion.
    pub(crate) idle: f32,
    pub(crate) age: f32,
}

impl Output {
    /// Where the marker is, if the aim is good.
    pub fn landing(&self) -> Option<Vec3> {
        Some(self.aim?.verdict.outcome.ok()?.feet)
    }

    pub(super) fn learn(&mut self, action: Action) {
        self.known_for[action as usize].get_or_insert(0.0);
    }
}
