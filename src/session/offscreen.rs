//! Frames that go to memory: pictures and benchmarks.

use std::sync::Arc;

use image::RgbImage;

use super::painter::{Painter, Scene};
use crate::error::Result;
use crate::level::Level;
use crate::math::Pose;
use crate::progress::Progress;
use crate::render::{
    Gpu, GpuLevel, RenderContext, RenderTarget, Stats, SystemVulkan, View, read_back_frame,
};
use crate::settings::RenderSettings;
use crate::terminal::{warn, with_progress};

pub struct Offscreen {
    painter: Painter,
    /// One, or one for each eye where the driver can't be trusted with both at once.
    targets: Vec<Arc<RenderTarget>>,
    stereo: bool,
}

impl Offscreen {
    /// `size` is that of one eye.
    pub fn new(size: [u32; 2], stereo: bool, msaa: u32) -> Result<Self> {
        let gpu = Gpu::new(&SystemVulkan, false)?;
        let eyes = if stereo { 2 } else { 1 };
        let pass = RenderContext::offscreen(
            &gpu,
            if gpu.caps.reliable_multiview { eyes } else { 1 },
            msaa,
        )?;
        let targets = (0..eyes / pass.view_count).map(|_| RenderTarget::offscreen(&pass, size));
        Ok(Self {
            targets: targets.collect::<Result<_>>()?,
            painter: Painter::new(&pass)?.blocking(),
            stereo,
        })
    }

    fn pass(&self) -> &Arc<RenderContext> {
        &self.painter.renderer.context
    }

    pub fn gpu(&self) -> &Arc<Gpu> {
        &self.pass().gpu
    }

    /// With its levels of detail, and its textures sharp.
    pub fn upload(&self, level: &Level, settings: &RenderSettings) -> Result<Arc<GpuLevel>> {
        let progress = Progress::default();
        let drawn = GpuLevel::upload(self.pass(), level, settings.texture_mb, &progress)?;
        drawn.warning().inspect(|warning| warn(warning));
        drawn.build_occluders_and_lods(level, &progress)?;
        with_progress("preparing textures", &progress, || {
            drawn.stream_textures(&progress)
        })?;
        Ok(drawn)
    }

    /// Submits a frame, without waiting for it.
    pub fn draw(&mut self, scene: &Scene, head: Pose) -> Result<()> {
        let size = self.targets[0].size;
        let views: &[View] = if self.stereo {
            &View::stereo(head, size)
        } else {
            &[View::window(head, size)]
        };
        for (target, views) in self
            .targets
            .iter()
            .zip(views.chunks(self.pass().view_count as usize))
        {
            self.painter.record(target.full_region(), scene, views)?;
            self.painter.renderer.submit(views, None)?;
        }
        Ok(())
    }

    /// Waits for the frame, and returns what it cost.
    pub fn finish(&mut self) -> Result<Stats> {
        let renderer = &mut self.painter.renderer;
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

    /// The last frame, with the eyes side by side.
    pub fn read_back(&self) -> Result<RgbImage> {
        let mut parts = Vec::new();
        for target in &self.targets {
            parts.push(
                read_back_frame(&self.painter.renderer, target)?.expect("a frame has been drawn"),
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
mod tests {
    use std::alloc::{GlobalAlloc, Layout, System};
    use std::cell::Cell;

    use super::*;
    use crate::game::{Autopilot, Game};
    use crate::player::Simulation;
    use crate::render::Environment;
    use crate::settings::Settings;
    use crate::world::World;

    thread_local!(static LIVE_BYTES: Cell<isize> = const { Cell::new(0) });

    struct Counting;

    // SAFETY: every call goes to the system's allocator unchanged.
    unsafe impl GlobalAlloc for Counting {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            LIVE_BYTES.set(LIVE_BYTES.get() + layout.size() as isize);
            // SAFETY: as above.
            unsafe { System.alloc(layout) }
        }
        unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
            LIVE_BYTES.set(LIVE_BYTES.get() - layout.size() as isize);
            // SAFETY: as above.
            unsafe { System.dealloc(pointer, layout) }
        }
    }

    #[global_allocator]
    static ALLOCATOR: Counting = Counting;

    // Makes cargo build the tests again when the variable changes.
    const _: Option<&str> = option_env!("ARCSTEP_VULKAN");

    #[test_with::env(ARCSTEP_VULKAN)]
    #[test]
    fn the_heap_does_not_grow_over_a_thousand_frames() {
        let level = Level::built_in(&Default::default()).unwrap();
        let mut settings = Settings::default();
        settings.hud.show = true;
        settings.render.shadows = false;
        let world = Arc::new(World::new(&level));
        let mut offscreen = Offscreen::new([16, 16], true, 1).unwrap();
        let drawn = offscreen.upload(&level, &settings.render).unwrap();
        // The same stretch of the tour each time, so that the first lets every list reach its size.
        let live_after_a_lap = [(); 5].map(|()| {
            let player = Simulation::new(world.clone(), settings.clone()).unwrap();
            let mut game = Game::new(player);
            let mut autopilot = Autopilot::default();
            for _ in 0..250 {
                game.step(&autopilot.next_input(game.player(), 0.03), 0.03)
                    .unwrap();
                offscreen
                    .draw(
                        &Scene::of(&game, &drawn, &Environment::PLAIN, false),
                        game.output().head,
                    )
                    .unwrap();
            }
            LIVE_BYTES.get()
        });
        assert_eq!(live_after_a_lap, [live_after_a_lap[0]; 5]);
        assert!(live_after_a_lap[0] > 0);
    }
}
