//! The screenshot that `--shot` asks for.

use std::path::Path;

use super::args::Shot;
use crate::error::Result;
use crate::files;
use crate::game::Game;
use crate::lighting::{LevelLights, SkyImage};
use crate::session::Offscreen;
use crate::streaming::{BlockingLightBaker, Setup};

/// Renders and saves the last frame. It is created before the run, so that a missing GPU is
/// reported at once.
pub struct ScreenshotCamera<'a> {
    offscreen: Offscreen,
    path: &'a Path,
}

impl<'a> ScreenshotCamera<'a> {
    /// Returns `None` if no screenshot is wanted.
    pub fn for_shot(shot: &'a Shot, game: &Game) -> Result<Option<Self>> {
        let Some(path) = &shot.shot else {
            return Ok(None);
        };
        let offscreen = Offscreen::new(shot.size(), shot.stereo, game.settings().render.msaa)?;
        Ok(Some(Self { offscreen, path }))
    }

    /// Bakes the light, renders the game's current frame, and writes it as a PNG file.
    pub fn capture(mut self, setup: &Setup, game: &Game) -> Result<()> {
        let settings = &game.settings().render;
        // A script may have chosen another sky.
        let mut sky = setup.sky.clone();
        if settings.sky != setup.settings.render.sky {
            sky = SkyImage::from_settings(settings)?;
        }
        let level = game
            .things()
            .level()
            .with_loose_nodes(game.things().moved_nodes());
        let lights = LevelLights::new(&level);
        let gpu_level = self
            .offscreen
            .upload(game.things().level(), &lights, settings)?;
        let gpu = self.offscreen.gpu();
        let mut light = BlockingLightBaker::new(gpu, level.into(), lights, sky.as_ref(), settings)?;
        if game.overview().is_none() {
            light.settle(game.head().position)?;
        }
        self.offscreen.draw_game(game, &gpu_level, &light)?;
        files::write_png(self.path, &self.offscreen.read_back()?)
    }
}
