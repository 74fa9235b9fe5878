//! Reads a finished frame back from the GPU.

use ash::vk;
use gpu_allocator::MemoryLocation;
use image::{Rgb, RgbImage};

use super::renderer::Renderer;
use super::slot::InUse;
use super::target::Target;
use super::vulkan::{ALL_COLOUR, Buffer, Commands, colour_layer, extent};
use crate::error::Result;

const PIXEL_BYTES: usize = 4;

/// Reads back the frame that a renderer drew last into an off-screen `target`, with the eyes side
/// by side. `None` unless that was one of its latest frames. It waits for the GPU.
pub fn picture_of(renderer: &Renderer, target: &Target) -> Result<Option<RgbImage>> {
    let Some(InUse { image, .. }) = renderer.submitted_to(target) else {
        return Ok(None);
    };
    let context = &target.pass;
    let image = target.images[*image];
    let [width, height] = target.size;
    let size = PIXEL_BYTES * width as usize * height as usize * context.views as usize;
    let mut buffer = Buffer::new(
        &context.gpu,
        "picture",
        size,
        vk::BufferUsageFlags::TRANSFER_DST,
        MemoryLocation::GpuToCpu,
    )?;
    let copy = vk::BufferImageCopy::default()
        .image_subresource(colour_layer(0).layer_count(context.views))
        .image_extent(extent(target.size).into());
    let attachment = vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL;
    let transfer_src = vk::ImageLayout::TRANSFER_SRC_OPTIMAL;
    // SAFETY: a submitted frame leaves its image in the layout `attachment`. The buffer has space
    // for every layer, and both outlive the wait.
    Commands::new(&context.gpu, "picture")?.run(|commands| unsafe {
        commands.transition(image, ALL_COLOUR, attachment, transfer_src);
        commands.device().cmd_copy_image_to_buffer(
            commands.recording(),
            image,
            transfer_src,
            buffer.handle.raw,
            &[copy],
        );
        commands.transition(image, ALL_COLOUR, transfer_src, attachment);
    })?;
    let (pixels, _) = buffer.bytes().as_chunks::<PIXEL_BYTES>();
    Ok(Some(RgbImage::from_fn(
        width * context.views,
        height,
        |x, y| {
            let view = x / width;
            let row = (view * height + y) as usize;
            let [r, g, b, _] = pixels[row * width as usize + (x % width) as usize];
            Rgb(if context.format == vk::Format::B8G8R8A8_SRGB {
                [b, g, r]
            } else {
                [r, g, b]
            })
        },
    )))
}
