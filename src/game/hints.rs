//! Tracks which controls the player has learnt, for the labels that teach the rest.

use glam::Vec2;

use crate::player::{Event, Input, Output};

/// A label stays for this long after its control is first used, and fades during the last second.
const LINGER_SECONDS: f32 = 1.5;
/// The opening hint goes after this long in any case, also with a second's fade.
const OPENING_SECONDS: f32 = 12.0;

/// The things that a player learns to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lesson {
    Teleport,
    Face,
    Turn,
    Walk,
    Undo,
    Menu,
}

/// The timers that decide each hint's opacity.
#[derive(Default)]
pub struct Hints {
    /// Seconds since each lesson was learnt.
    since_learnt: [Option<f32>; 6],
    /// Seconds since this player began.
    age: f32,
    was_aiming: bool,
}

impl Hints {
    pub(super) fn learn(&mut self, lesson: Lesson) {
        self.since_learnt[lesson as usize].get_or_insert(0.0);
    }

    /// Records the lessons that a step shows to be learnt, and advances the timers.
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
        if output.speed > 0.0 && input.hand(output.aiming_hand.other()).stick != Vec2::ZERO {
            self.learn(Lesson::Walk);
        }
        self.was_aiming = output.aim.is_some();
        self.age += dt;
        for seconds in self.since_learnt.iter_mut().flatten() {
            *seconds += dt;
        }
    }

    pub fn age(&self) -> f32 {
        self.age
    }

    /// The opacity of the label for a lesson: it fades once the lesson is learnt.
    pub fn opacity(&self, lesson: Lesson) -> f32 {
        match self.since_learnt[lesson as usize] {
            Some(seconds) => (LINGER_SECONDS - seconds).clamp(0.0, 1.0),
            None => 1.0,
        }
    }

    pub fn opening_opacity(&self) -> f32 {
        (OPENING_SECONDS - self.age).clamp(0.0, 1.0)
    }
}
