//! The transmission buffer: a blurred copy of the picture so far, which frosted glass shows. It is
//! filled only in frames that have such glass in view.

use ash::vk::{self, ImageLayout as Layout, ImageUsageFlags as Usage};

use super::context::RenderContext;
use super::vulkan::{
    CommandBuffer, FULL_COLOUR_RANGE, ImageSpec, SampledTarget, colour_layer, offset,
};
use crate::error::Result;
use crate::level::mip_size;

/// A mip chain for each view, which begins at half of the picture's size.
pub struct TransmissionBuffer {
    pub target: SampledTarget,
    view_count: u32,
}

impl TransmissionBuffer {
    pub fn new(context: &RenderContext, picture_size: [u32; 2]) -> Result<Self> {
        let size = mip_size(picture_size, 1);
        let usage = Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        // With two layers it is an array to the shader, even for one view.
        let spec = ImageSpec {
            mip_levels: size[0].max(size[1]).ilog2() + 1,
            ..ImageSpec::new(context.format, size, 2, usage)
        };
        Ok(Self {
            target: SampledTarget::new(&context.gpu, "transmission", spec)?,
            view_count: context.view_count,
        })
    }

    /// Fills the buffer from the part of `picture` that has this size.
    ///
    /// # Safety
    /// No render pass may be open. The picture must be a colour attachment with a layer for each
    /// view, and both it and the buffer must outlive the submission.
    pub unsafe fn fill(&self, commands: &CommandBuffer, picture: vk::Image, size: [u32; 2]) {
        let (buffer, spec) = (self.target.image.handle.raw, self.target.spec);
        let (source, destination) = (Layout::TRANSFER_SRC_OPTIMAL, Layout::TRANSFER_DST_OPTIMAL);
        let attachment = Layout::COLOR_ATTACHMENT_OPTIMAL;
        let layers = |level| colour_layer(level).layer_count(self.view_count);
        let corners = |size| [Default::default(), offset(size, 1)];
        let mut from = (picture, 0, size);
        // SAFETY: each level is written, and then becomes the source of the next.
        unsafe {
            commands.transition_layout(picture, FULL_COLOUR_RANGE, attachment, source);
            commands.transition_layout(buffer, FULL_COLOUR_RANGE, Layout::UNDEFINED, destination);
            for level in 0..spec.mip_levels {
                let size = mip_size(spec.size, level);
                let region = vk::ImageBlit::default()
                    .src_subresource(layers(from.1))
                    .src_offsets(corners(from.2))
                    .dst_subresource(layers(level))
                    .dst_offsets(corners(size));
                commands.blit(from.0, buffer, region);
                let written = FULL_COLOUR_RANGE.base_mip_level(level).level_count(1);
                commands.transition_layout(buffer, written, destination, source);
                from = (buffer, level, size);
            }
            commands.transition_layout(
                buffer,
                FULL_COLOUR_RANGE,
                source,
                Layout::SHADER_READ_ONLY_OPTIMAL,
            );
            commands.transition_layout(picture, FULL_COLOUR_RANGE, source, attachment);
        }
    }
}
