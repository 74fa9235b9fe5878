//! Teaches the controls one at a time, in the order in which a newcomer needs them.

use glam::Vec2;

use crate::player::{Axis, Event, Input, Output};

const FADE_SECONDS: f32 = 0.3;

/// The things that a player learns to do, in the order of teaching.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lesson {
    Teleport,
    Turn,
    Menu,
    Overview,
    Walk,
    Undo,
    Face,
}

impl Lesson {
    pub const ALL: [Self; 7] = [
        Self::Teleport,
        Self::Turn,
        Self::Menu,
        Self::Overview,
        Self::Walk,
        Self::Undo,
        Self::Face,
    ];

    /// For how many seconds the lesson is shown before it gives way to the next, so that somebody
    /// who never turns still hears of the menu; and how many times.
    fn patience(self) -> (f32, u32) {
        match self {
            Self::Teleport => (25.0, u32::MAX),
            Self::Turn | Self::Menu | Self::Overview => (15.0, 2),
            Self::Walk | Self::Undo | Self::Face => (8.0, 1),
        }
    }
}

/// What the player has learnt, and which hint is shown.
pub struct Hints {
    is_learnt: [bool; Lesson::ALL.len()],
    /// For how many seconds each lesson has been shown.
    shown: [f32; Lesson::ALL.len()],
    current: Option<Lesson>,
    opacity: f32,
    /// Seconds since this player began.
    age: f32,
    was_aiming: bool,
}

impl Default for Hints {
    fn default() -> Self {
        Self {
            is_learnt: Default::default(),
            shown: Default::default(),
            current: Some(Lesson::Teleport),
            opacity: 1.0,
            age: 0.0,
            was_aiming: false,
        }
    }
}

impl Hints {
    pub(super) fn learn(&mut self, lesson: Lesson) {
        self.is_learnt[lesson as usize] = true;
    }

    pub fn has_learnt(&self, lesson: Lesson) -> bool {
        self.is_learnt[lesson as usize]
    }

    /// Records the lessons that a step shows to be learnt.
    pub(super) fn observe(&mut self, input: &Input, output: &Output, dt: f32) {
        for event in &output.events {
            match event {
                // A teleport with no aim before it means that somebody at the keyboard sent the
                // player to an anchor.
                Event::Teleport(_)
                    if self.was_aiming || input.hand(output.aiming_hand).trigger > 0.0 =>
                {
                    self.learn(Lesson::Teleport)
                }
                Event::Turn(_) => self.learn(Lesson::Turn),
                Event::Undo(_) => self.learn(Lesson::Undo),
                _ => {}
            }
        }
        if let Some(aim) = &output.aim {
            let by_anchor = aim
                .verdict
                .outcome
                .is_ok_and(|landing| landing.facing.is_some());
            if aim.turns && !by_anchor {
                self.learn(Lesson::Face);
            }
        }
        if output.speed > 0.0 && input.hand(output.walking_hand).stick != Vec2::ZERO {
            self.learn(Lesson::Walk);
        }
        self.was_aiming = output.aim.is_some();
        self.age += dt;
    }

    /// The first lesson that is not learnt, among those that have been shown the fewest times.
    fn next_lesson(&self, axis: Axis) -> Option<Lesson> {
        let times_shown =
            |lesson: &Lesson| (self.shown[*lesson as usize] / lesson.patience().0) as u32;
        let is_due = |lesson: &Lesson| {
            let needs_axis = matches!(lesson, Lesson::Turn | Lesson::Walk | Lesson::Face);
            let needs_teleport = matches!(lesson, Lesson::Walk | Lesson::Undo | Lesson::Face);
            !self.has_learnt(*lesson)
                && times_shown(lesson) < lesson.patience().1
                && (!needs_axis || axis != Axis::None)
                && (!needs_teleport || self.has_learnt(Lesson::Teleport))
        };
        Lesson::ALL
            .into_iter()
            .filter(is_due)
            .min_by_key(times_shown)
    }

    /// Lets `dt` seconds pass in which a hint can be seen.
    pub(super) fn advance(&mut self, axis: Axis, dt: f32) {
        let next = self.next_lesson(axis);
        if next != self.current {
            self.opacity -= dt / FADE_SECONDS;
            if self.opacity <= 0.0 {
                log::debug!("the hint is {next:?}");
                (self.current, self.opacity) = (next, 0.0);
            }
        } else if let Some(lesson) = next {
            self.opacity = (self.opacity + dt / FADE_SECONDS).min(1.0);
            self.shown[lesson as usize] += dt;
        }
    }

    pub fn age(&self) -> f32 {
        self.age
    }

    /// The lesson to show, and its opacity.
    pub fn current(&self) -> Option<(Lesson, f32)> {
        Some((self.current?, self.opacity))
    }
}
