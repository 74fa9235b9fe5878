//! Renders frames into memory, for pictures and benchmarks.

use std::sync::Arc;

use image::RgbImage;

use super::compose;
use super::recorder::FrameRecorder;
use crate::error::Result;
use crate::game::Game;
use crate::level::Level;
use crate::lighting::LevelLights;
use crate::math::Pose;
use crate::overlay::UiState;
use crate::progress::Progress;
use crate::render::{
    Frame, Gpu, GpuLevel, RenderContext, RenderTarget, Stats, SystemVulkan, View, read_back_frame,
};
use crate::settings::RenderSettings;
use crate::streaming::BlockingLightBaker;
use crate::terminal::{warn, with_progress};

/// A renderer with a device of its own, and no window or headset.
pub struct Offscreen {
    recorder: FrameRecorder,
    /// One target for all views, or one for each eye where the driver's multiview is unreliable.
    targets: Vec<Arc<RenderTarget>>,
    stereo: bool,
}

impl Offscreen {
    /// Opens a device for frames that have `size` pixels for each eye.
    pub fn new(size: [u32; 2], stereo: bool, msaa: u32) -> Result<Self> {
        let gpu = Gpu::new(&SystemVulkan, false)?;
        let eyes = if stereo { 2 } else { 1 };
        let context = RenderContext::offscreen(
            &gpu,
            if gpu.caps.reliable_multiview { eyes } else { 1 },
            msaa,
        )?;
        let targets =
            (0..eyes / context.view_count).map(|_| RenderTarget::offscreen(&context, size));
        Ok(Self {
            targets: targets.collect::<Result<_>>()?,
            recorder: FrameRecorder::new(&context)?.blocking(),
            stereo,
        })
    }

    fn context(&self) -> &Arc<RenderContext> {
        &self.recorder.renderer.context
    }

    pub fn gpu(&self) -> &Arc<Gpu> {
        &self.context().gpu
    }

    /// Uploads a level, and waits for its levels of detail and its full-resolution textures.
    pub fn upload(
        &self,
        level: &Level,
        lights: &LevelLights,
        settings: &RenderSettings,
    ) -> Result<Arc<GpuLevel>> {
        let progress = Progress::default();
        let gpu_level = GpuLevel::upload(
            self.context(),
            level,
            &lights.lamps,
            settings.texture_mb,
            &progress,
        )?;
        gpu_level.warning().inspect(|warning| warn(warning));
        gpu_level.build_occluders_and_lods(level, &progress)?;
        with_progress("preparing textures", &progress, || {
            gpu_level.stream_textures(&progress)
        })?;
        Ok(gpu_level)
    }

    /// Submits a frame of a game with nobody at the controls, without waiting for it.
    pub fn draw_game(
        &mut self,
        game: &Game,
        gpu_level: &Arc<GpuLevel>,
        light: &BlockingLightBaker,
    ) -> Result<()> {
        let ui = UiState {
            headset: self.stereo,
            ..UiState::default()
        };
        self.draw(game.head(), &game.settings().render, |frame| {
            compose::add_level(frame, gpu_level, &light.level_lights, &light.environment);
            compose::add_world_state(frame, game);
            compose::add_overlay(frame, Some(game), &ui);
        })
    }

    /// Submits the frame that `compose` fills, without waiting for it.
    fn draw(
        &mut self,
        head: Pose,
        settings: &RenderSettings,
        compose: impl Fn(&mut Frame),
    ) -> Result<()> {
        let size = self.targets[0].size;
        let views: &[View] = if self.stereo {
            &View::stereo(head, size)
        } else {
            &[View::window(head, size)]
        };
        for (target, views) in self
            .targets
            .iter()
            .zip(views.chunks(self.context().view_count as usize))
        {
            self.recorder
                .record(target.full_region(), views, settings, &compose)?;
            self.recorder.renderer.submit(views, None)?;
        }
        Ok(())
    }

    /// Waits for the frame, and returns what it cost.
    pub fn finish(&mut self) -> Result<Stats> {
        let renderer = &mut self.recorder.renderer;
        let mut first_eye_ms = Some(0.0);
        if self.targets.len() == 2 {
            renderer.wait_for_free_slot()?;
            first_eye_ms = renderer.stats.gpu_ms;
        }
        renderer.wait_for_last_frame()?;
        let gpu_ms = first_eye_ms
            .zip(renderer.stats.gpu_ms)
            .map(|(first, last)| first + last);
        Ok(Stats {
            gpu_ms,
            ..renderer.stats
        })
    }

    /// Reads back the last frame, with the eyes side by side.
    pub fn read_back(&self) -> Result<RgbImage> {
        let mut parts = Vec::new();
        for target in &self.targets {
            parts.push(
                read_back_frame(&self.recorder.renderer, target)?.expect("a frame has been drawn"),
            );
        }
        let (width, height) = parts[0].dimensions();
        Ok(RgbImage::from_fn(
            width * parts.len() as u32,
            height,
            |x, y| parts[(x / width) as usize][(x % width, y)],
        ))
    }
}

#[cfg(test)]
mod tests;
