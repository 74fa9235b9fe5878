//! Blits a rendered image into an image of another size, cropped to its aspect ratio.

use ash::vk::{self, ImageLayout as Layout};

use super::vulkan::{CommandBuffer, FULL_COLOUR_RANGE, colour_layer, offset};

/// An image that the commands being recorded have finished writing, and that can now be blitted.
pub struct RenderedImage<'a> {
    commands: &'a CommandBuffer,
    image: vk::Image,
    pub size: [u32; 2],
    layout: Layout,
}

/// The blit that fills a window with the largest centred crop of a frame that has the window's
/// aspect ratio.
fn cropping_blit(frame: [u32; 2], window: [u32; 2]) -> vk::ImageBlit {
    let scale = (frame[0] as f32 / window[0] as f32).min(frame[1] as f32 / window[1] as f32);
    let margin = [0, 1]
        .map(|axis| frame[axis].saturating_sub((window[axis] as f32 * scale).ceil() as u32) / 2);
    vk::ImageBlit::default()
        .src_subresource(colour_layer(0))
        .src_offsets([
            offset(margin, 0),
            offset([frame[0] - margin[0], frame[1] - margin[1]], 1),
        ])
        .dst_subresource(colour_layer(0))
        .dst_offsets([Default::default(), offset(window, 1)])
}

impl<'a> RenderedImage<'a> {
    /// # Safety
    /// The commands must have no render pass open, and leave the image in `layout`. The image must
    /// have this size, be usable as a transfer source, and outlive their submission.
    pub(super) unsafe fn new(
        commands: &'a CommandBuffer,
        image: vk::Image,
        size: [u32; 2],
        layout: Layout,
    ) -> Self {
        Self {
            commands,
            image,
            size,
            layout,
        }
    }

    /// Blits the first layer into `to`, and leaves that in `layout`. The source keeps its own
    /// layout.
    ///
    /// # Safety
    /// `to` must be of the same device, have this size, be usable as a transfer destination, and
    /// outlive the submission.
    pub(super) unsafe fn blit_to(&self, to: vk::Image, size: [u32; 2], layout: Layout) {
        let (commands, from) = (self.commands, self.image);
        let transfer_src = Layout::TRANSFER_SRC_OPTIMAL;
        let transfer_dst = Layout::TRANSFER_DST_OPTIMAL;
        // SAFETY: `new` and the caller have promised all that these need.
        unsafe {
            commands.transition_layout(from, FULL_COLOUR_RANGE, self.layout, transfer_src);
            commands.transition_layout(to, FULL_COLOUR_RANGE, Layout::UNDEFINED, transfer_dst);
            commands.blit(from, to, cropping_blit(self.size, size));
            commands.transition_layout(to, FULL_COLOUR_RANGE, transfer_dst, layout);
            commands.transition_layout(from, FULL_COLOUR_RANGE, transfer_src, self.layout);
        }
    }
}
