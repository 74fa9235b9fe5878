//! Composes the frames of live play.

use super::{Playing, Session};
use crate::game::{DebugView, Game};
use crate::math::Pose;
use crate::overlay::{Loading, UiState};
use crate::render::{DrawItem, Frame};
use crate::session::compose;
use crate::streaming::LoadStatus;

impl Session {
    /// Adds the level and its light to a frame, or the debug view of them.
    pub(super) fn add_level(&self, frame: &mut Frame) {
        let environment = &self.light.environment;
        let Some(Playing {
            lights,
            gpu_level: Some(gpu_level),
            debug_geometry,
            ..
        }) = &self.playing
        else {
            frame.environment = Some(environment.clone());
            return;
        };
        match self.debug_view.zip(debug_geometry.as_ref()) {
            None => compose::add_level(frame, gpu_level, lights, environment),
            // The collision geometry takes the level's place, in plain daylight.
            Some((DebugView::Solid, solids)) => frame.items.push(DrawItem::in_place(solids)),
            Some((DebugView::Reachable, reachable_ground)) => {
                compose::add_level(frame, gpu_level, lights, environment);
                frame.items.push(DrawItem {
                    casts_shadow: false,
                    ..DrawItem::in_place(reachable_ground)
                });
            }
        }
    }

    fn compose_game(&self, frame: &mut Frame, game: Option<&Game>, ui: &UiState) {
        let game = game.filter(|_| self.is_drawn());
        self.add_level(frame);
        if let Some(game) = game {
            compose::add_world_state(frame, game);
        }
        compose::add_overlay(frame, game, ui);
        if game.is_some() {
            frame.fade = frame.fade.max(self.arrival_fade);
        }
    }

    /// The level that is being opened, or else the one in play while it is on its way to another
    /// device.
    pub(super) fn load_status(&self) -> Option<LoadStatus> {
        self.opening.clone().or_else(|| {
            let undrawn = self.playing.as_ref().filter(|_| !self.is_drawn())?;
            Some(LoadStatus::uploading(&undrawn.source.files))
        })
    }

    /// Fills a frame with what the player sees.
    pub fn compose(&self, frame: &mut Frame, ui: UiState) {
        let notice = self.notice.as_ref().map(|notice| notice.text.as_str());
        let status = self.load_status();
        let ui = UiState {
            notice: notice.or(ui.notice.filter(|_| self.is_drawn())),
            loading: status.as_ref().map(|status| Loading {
                name: &status.name,
                stage: status.stage,
                fraction: status.fraction,
            }),
            interactive: true,
            timings: self.timings,
            ..ui
        };
        self.compose_game(frame, self.game(), &ui);
    }

    /// Fills a frame with what a window shows: the demo while that runs, or else what the player
    /// sees.
    pub fn compose_for_window(&self, frame: &mut Frame, ui: UiState) {
        let Some(demo) = self.demo.game() else {
            return self.compose(frame, ui);
        };
        let ui = UiState {
            banner: Some("Try me!"),
            ..UiState::default()
        };
        self.compose_game(frame, Some(demo), &ui);
    }

    /// The pose that a window's frame is seen from.
    pub fn window_camera(&self) -> Pose {
        let game = self.demo.game().or(self.game()).filter(|_| self.is_drawn());
        game.map(Game::head).unwrap_or_default()
    }
}
