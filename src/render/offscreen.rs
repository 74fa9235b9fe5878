//! Frames that go to memory: pictures and benchmarks.

use std::sync::Arc;

use ash::vk;
use gpu_allocator::MemoryLocation;
use image::{Rgb, RgbImage};

use super::memory::{ALL_COLOUR, Buffer, Commands, colour_layer, extent};
use super::pass::Pass;
use super::renderer::{Renderer, Scene, Stats};
use super::target::Target;
use super::view::View;
use super::{Gpu, SystemVulkan};
use crate::error::Result;
use crate::sim::Pose;

pub(crate) struct Offscreen {
    pub renderer: Renderer,
    /// One, or one for each eye where the driver can't be trusted with both at once.
    targets: Vec<Arc<Target>>,
    stereo: bool,
}

impl Offscreen {
    /// `size` is that of one eye.
    pub fn new(size: [u32; 2], stereo: bool, msaa: u32) -> Result<Self> {
        let (gpu, eyes) = (Gpu::new(&SystemVulkan, false)?, 1 + u32::from(stereo));
        let pass = Pass::offscreen(&gpu, if gpu.multiview_is_sound { eyes } else { 1 }, msaa)?;
        let targets = (0..eyes / pass.views).map(|_| Target::offscreen(&pass, size)).collect::<Result<_>>()?;
        Ok(Self { targets, renderer: Renderer::new(&pass)?, stereo })
    }

    /// Submits a frame, without waiting for it.
    pub fn draw(&mut self, scene: &Scene, head: Pose) -> Result<()> {
        let size = self.targets[0].size;
        let (eyes, window) = (View::stereo(head, size), [View::window(head, size)]);
        let views = if self.stereo { &eyes[..] } else { &window };
        for (target, views) in self.targets.iter().zip(views.chunks(self.renderer.pass.views as usize)) {
            self.renderer.record(target, 0, scene, views)?;
            self.renderer.submit(views, None)?;
        }
        Ok(())
    }

    /// Waits for the frame, and returns what it cost.
    pub fn finish(&mut self) -> Result<Stats> {
        let mut gpu_ms = Some(0.0);
        for wait in [Renderer::wait_for_room, Renderer::finish].into_iter().skip(2 - self.targets.len()) {
            wait(&mut self.renderer)?;
            gpu_ms = gpu_ms.zip(self.renderer.stats.gpu_ms).map(|(sum, eye)| sum + eye);
        }
        Ok(Stats { gpu_ms, ..self.renderer.stats })
    }

    pub fn picture(&self) -> Result<RgbImage> {
        let parts =
            self.targets.iter().map(|target| target.picture(&self.renderer.pass)).collect::<Result<Vec<_>>>()?;
        let (width, height) = parts[0].dimensions();
        Ok(RgbImage::from_fn(width * parts.len() as u32, height, |x, y| parts[(x / width) as usize][(x % width, y)]))
    }
}

impl Target {
    /// The last frame of an off-screen target, with the eyes side by side. It waits for the GPU.
    pub fn picture(&self, pass: &Pass) -> Result<RgbImage> {
        let ([width, height], image) = (self.size, self.images[0]);
        let layer_bytes = 4 * width as usize * height as usize;
        let mut buffer = Buffer::new(
            &pass.gpu,
            layer_bytes * pass.views as usize,
            vk::BufferUsageFlags::TRANSFER_DST,
            MemoryLocation::GpuToCpu,
        )?;
        let layers = vk::ImageSubresourceLayers { layer_count: pass.views, ..colour_layer(0, 0) };
        let copy = vk::BufferImageCopy::default().image_subresource(layers).image_extent(extent(self.size).into());
        let (drawn, source) = (vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL, vk::ImageLayout::TRANSFER_SRC_OPTIMAL);
        Commands::new(&pass.gpu)?.run(|commands| {
            commands.transition(image, ALL_COLOUR, drawn, source);
            // SAFETY: the buffer has room for every layer, and outlives the wait.
            unsafe {
                commands.device().cmd_copy_image_to_buffer(commands.raw, image, source, buffer.handle.raw, &[copy])
            };
            commands.transition(image, ALL_COLOUR, source, drawn);
        })?;
        let pixels = buffer.bytes().as_chunks::<4>().0;
        Ok(RgbImage::from_fn(width * pass.views, height, |x, y| {
            let [r, g, b, _] = pixels[(x / width * height + y) as usize * width as usize + (x % width) as usize];
            Rgb([r, g, b])
        }))
    }
}

#[cfg(test)]
mod tests {
    use std::alloc::{GlobalAlloc, Layout, System};
    use std::cell::Cell;

    use super::*;
    use crate::render::{Chrome, GpuLevel};
    use crate::sim::autopilot::Autopilot;
    use crate::{Level, Settings, Simulation, World};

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

    #[test]
    fn the_heap_does_not_grow_over_a_thousand_frames() {
        if std::env::var_os("ARCSTEP_VULKAN").is_none() {
            return crate::frontend::terminal::say("NOT RUN: the heap over a thousand frames needs ARCSTEP_VULKAN");
        }
        let level = Level::built_in(&Default::default()).unwrap();
        let mut settings = Settings::default();
        settings.hud.show = true;
        settings.render.shadows = false;
        let (world, mut offscreen) = (Arc::new(World::new(&level)), Offscreen::new([16, 16], true, 1).unwrap());
        let drawn = GpuLevel::upload(&offscreen.renderer.pass, &level).unwrap();
        drawn.refine(&level, &false.into()).unwrap();
        // The same stretch of the tour each time, so that the first lets every list reach its size.
        let live_after_a_lap = [(); 5].map(|()| {
            let (mut simulation, mut autopilot) =
                (Simulation::new(world.clone(), settings.clone()).unwrap(), Autopilot::default());
            for _ in 0..250 {
                let head = simulation.step(&autopilot.steer(&simulation, 0.03), 0.03).head;
                let scene =
                    Scene { playing: Some((&drawn, &simulation)), settings: &settings, chrome: Chrome::default() };
                offscreen.draw(&scene, head).unwrap();
            }
            LIVE_BYTES.get()
        });
        assert_eq!(live_after_a_lap, [live_after_a_lap[0]; 5]);
        assert!(live_after_a_lap[0] > 0);
    }
}
