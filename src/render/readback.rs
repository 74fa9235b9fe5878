//! Reads a finished frame back from the GPU.

use ash::vk;
use gpu_allocator::MemoryLocation;
use image::{Rgb, RgbImage};

use super::frame_slot::FrameResources;
use super::renderer::Renderer;
use super::target::RenderTarget;
use super::vulkan::{Buffer, CommandBuffer, FULL_COLOUR_RANGE, colour_layer, extent};
use crate::error::Result;

const PIXEL_BYTES: usize = 4;

/// Reads back the frame that a renderer drew last into an off-screen `target`, with the eyes side
/// by side. `None` unless that was one of its latest frames. It waits for the GPU.
pub fn read_back_frame(renderer: &Renderer, target: &RenderTarget) -> Result<Option<RgbImage>> {
    let Some(FrameResources { image, .. }) = renderer.submitted_frame(target) else {
        return Ok(None);
    };
    let context = &target.context;
    let image = target.images[*image];
    let [width, height] = target.size;
    let size = PIXEL_BYTES * width as usize * height as usize * context.view_count as usize;
    let mut buffer = Buffer::new(
        &context.gpu,
        "picture",
        size,
        vk::BufferUsageFlags::TRANSFER_DST,
        MemoryLocation::GpuToCpu,
    )?;
    let copy = vk::BufferImageCopy::default()
        .image_subresource(colour_layer(0).layer_count(context.view_count))
        .image_extent(extent(target.size).into());
    let attachment = vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL;
    let transfer_src = vk::ImageLayout::TRANSFER_SRC_OPTIMAL;
    // SAFETY: a submitted frame leaves its image in the layout `attachment`. The buffer has space
    // for every layer, and both outlive the wait.
    CommandBuffer::new(&context.gpu, "picture")?.run_transfers(|commands| unsafe {
        commands.transition_layout(image, FULL_COLOUR_RANGE, attachment, transfer_src);
        commands.device().cmd_copy_image_to_buffer(
            commands.recording_handle(),
            image,
            transfer_src,
            buffer.handle.raw,
            &[copy],
        );
        commands.transition_layout(image, FULL_COLOUR_RANGE, transfer_src, attachment);
    })?;
    let (pixels, _) = buffer.mapped_bytes().as_chunks::<PIXEL_BYTES>();
    Ok(Some(RgbImage::from_fn(
        width * context.view_count,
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
