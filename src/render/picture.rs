//! Reads a finished frame back from the GPU.

use ash::vk;
use gpu_allocator::MemoryLocation;
use image::{Rgb, RgbImage};

use super::memory::{ALL_COLOUR, Buffer, Commands, colour_layer, extent};
use super::pass::Pass;
use super::target::Target;
use crate::error::Result;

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
