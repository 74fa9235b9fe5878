//! The demo, or attract mode, that plays in the window while nobody is there.

use std::sync::Arc;

use super::autopilot::Autopilot;
use super::state::Game;
use crate::error::Result;
use crate::player::Simulation;
use crate::teleport::Judge;

/// The head and hands settle for this long at the start of play, which is no reason to end
/// `--demo`.
const SETTLING_SECONDS: f32 = 1.0;
/// A stuck autopilot starts again after this long.
const RETRY_SECONDS: f32 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DemoChange {
    Started,
    Ended,
}

/// A running demo. It has a game of its own, so that it can never move somebody who wears the
/// headset.
struct DemoRun {
    game: Game,
    autopilot: Autopilot,
    stuck_for: f32,
}

impl DemoRun {
    /// Starts a demo in the level of the `real` game.
    fn new(real: &Game) -> Self {
        let mut settings = Autopilot::settings_for(real.settings());
        settings.hud.show = false;
        let judge = real.player().judge();
        let mut world = judge.world().clone();
        if !world.motions().is_empty() {
            Arc::make_mut(&mut world).reset_to_rest();
        }
        if world.has_edits() {
            Arc::make_mut(&mut world).clear_edits();
        }
        let judge = Judge::with_rules(world, judge.rules().clone());
        let player = Simulation::with_settings(judge, settings, real.player().start());
        Self {
            game: Game::new(player),
            autopilot: Autopilot::default(),
            stuck_for: 0.0,
        }
    }
}

/// Starts, steps and ends the demo.
pub struct Demo {
    run: Option<DemoRun>,
    requested: bool,
    /// Seconds since the window was last used.
    window_idle: f32,
}

impl Demo {
    /// If the demo is `requested`, it starts without waiting for `exhibit.idle`.
    pub fn new(requested: bool) -> Self {
        Self {
            run: None,
            requested,
            window_idle: 0.0,
        }
    }

    /// The demo's game, or `None` while the demo is not running.
    pub fn game(&self) -> Option<&Game> {
        Some(&self.run.as_ref()?.game)
    }

    /// Records a use of the window, which ends the demo at the next step.
    pub fn note_window_input(&mut self) {
        self.window_idle = 0.0;
        self.requested = false;
    }

    /// Makes the demo start anew, in the level that the real game then has.
    pub fn reset(&mut self) {
        self.run = None;
    }

    /// Advances the demo. Call this after each step of the `real` game.
    pub fn step(&mut self, real: &Game, dt: f32) -> Result<Option<DemoChange>> {
        self.window_idle += dt;
        if real.idle() <= 0.0 && real.hints().age() >= SETTLING_SECONDS {
            self.requested = false;
        }
        let idle_timeout = real.settings().exhibit.idle;
        let is_idle = idle_timeout > 0.0 && real.idle().min(self.window_idle) >= idle_timeout;
        let was_running = self.run.is_some();
        if !self.requested && !is_idle {
            self.run = None;
            return Ok(was_running.then_some(DemoChange::Ended));
        }

        let run = self.run.get_or_insert_with(|| DemoRun::new(real));
        if run.autopilot.is_stuck() {
            run.stuck_for += dt;
        }
        if run.stuck_for >= RETRY_SECONDS {
            *run = DemoRun::new(real);
        }
        let input = run.autopilot.next_input(run.game.player(), dt);
        run.game.step(&input, dt)?;
        Ok(if was_running {
            None
        } else {
            Some(DemoChange::Started)
        })
    }
}
