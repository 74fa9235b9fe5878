//! The demo that plays in the window while nobody is there.

use std::sync::Arc;

use super::autopilot::Autopilot;
use super::game::{Game, MenuRules};
use crate::error::Result;
use crate::player::Simulation;
use crate::teleport::Judge;

/// In the first seconds of play the head and hands settle, which is no reason to end `--demo`.
const SETTLING_SECONDS: f32 = 1.0;
/// An autopilot with nowhere to go starts again after these seconds.
const RETRY_SECONDS: f32 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DemoChange {
    Started,
    Ended,
}

/// A game of its own, so that it can never move somebody who wears the headset.
struct Showing {
    game: Game,
    autopilot: Autopilot,
    stuck_for: f32,
}

impl Showing {
    fn beside(real: &Game) -> Self {
        let mut settings = Autopilot::settings_for(real.settings());
        settings.hud.show = false;
        let judge = real.player().judge();
        let mut world = judge.world().clone();
        if !world.motions().is_empty() {
            Arc::make_mut(&mut world).rest();
        }
        let judge = Judge::with_rules(world, judge.rules().clone());
        let player = Simulation::with_settings(judge, settings, real.player().start());
        Self {
            game: Game::new(player, MenuRules::default()),
            autopilot: Autopilot::default(),
            stuck_for: 0.0,
        }
    }
}

pub struct Demo {
    showing: Option<Showing>,
    asked_for: bool,
    /// Seconds since the window was last used.
    window_idle: f32,
}

impl Demo {
    /// If it is `asked_for`, it starts without waiting for `exhibit.idle`.
    pub fn new(asked_for: bool) -> Self {
        Self {
            showing: None,
            asked_for,
            window_idle: 0.0,
        }
    }

    /// `None` while it does not run.
    pub fn game(&self) -> Option<&Game> {
        Some(&self.showing.as_ref()?.game)
    }

    /// Any use of the window ends it with the next step.
    pub fn window_was_used(&mut self) {
        self.window_idle = 0.0;
        self.asked_for = false;
    }

    /// It starts anew, in the level that the real game then has.
    pub fn forget_level(&mut self) {
        self.showing = None;
    }

    /// Follows a step of the `real` game.
    pub fn step(&mut self, real: &Game, dt: f32) -> Result<Option<DemoChange>> {
        self.window_idle += dt;
        if real.idle() <= 0.0 && real.hints().age() >= SETTLING_SECONDS {
            self.asked_for = false;
        }
        let patience = real.settings().exhibit.idle;
        let is_deserted = patience > 0.0 && real.idle().min(self.window_idle) >= patience;
        let was_showing = self.showing.is_some();
        if !self.asked_for && !is_deserted {
            self.showing = None;
            return Ok(was_showing.then_some(DemoChange::Ended));
        }

        let showing = self.showing.get_or_insert_with(|| Showing::beside(real));
        if showing.autopilot.is_stuck() {
            showing.stuck_for += dt;
        }
        if showing.stuck_for >= RETRY_SECONDS {
            *showing = Showing::beside(real);
        }
        let input = showing.autopilot.steer(showing.game.player(), dt);
        showing.game.step(&input, dt)?;
        Ok(if was_showing {
            None
        } else {
            Some(DemoChange::Started)
        })
    }
}
