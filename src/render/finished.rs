//! A picture that commands have just finished, and its copy into an image of another shape.

use ash::vk::{self, ImageLayout as Layout};

use super::vulkan::{ALL_COLOUR, Commands, colour_layer, offset};

pub struct Finished<'a> {
    commands: &'a Commands,
    image: vk::Image,
    pub size: [u32; 2],
    layout: Layout,
}

/// The blit that fills a window with the largest middle part of a frame that has its shape.
fn cropped(frame: [u32; 2], window: [u32; 2]) -> vk::ImageBlit {
    let zoom = (frame[0] as f32 / window[0] as f32).min(frame[1] as f32 / window[1] as f32);
    let margin = [0, 1]
        .map(|axis| frame[axis].saturating_sub((window[axis] as f32 * zoom).ceil() as u32) / 2);
    vk::ImageBlit::default()
        .src_subresource(colour_layer(0))
        .src_offsets([
            offset(margin, 0),
            offset([frame[0] - margin[0], frame[1] - margin[1]], 1),
        ])
        .dst_subresource(colour_layer(0))
        .dst_offsets([Default::default(), offset(window, 1)])
}

impl<'a> Finished<'a> {
    /// # Safety
    /// The commands must have no render pass open, and leave the image in `layout`. It must have
    /// this size, be fit to copy from, and outlive their submission.
    pub(super) unsafe fn new(
        commands: &'a Commands,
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

    /// Fills `to` from the first layer, and leaves it in `layout`. The picture keeps its own.
    ///
    /// # Safety
    /// `to` must be of the same device, have this size, be fit to copy to, and outlive the
    /// submission.
    pub(super) unsafe fn copy_to(&self, to: vk::Image, size: [u32; 2], layout: Layout) {
        let (commands, from) = (self.commands, self.image);
        let read = Layout::TRANSFER_SRC_OPTIMAL;
        let written = Layout::TRANSFER_DST_OPTIMAL;
        // SAFETY: `new` and the caller have promised all that these need.
        unsafe {
            commands.transition(from, ALL_COLOUR, self.layout, read);
            commands.transition(to, ALL_COLOUR, Layout::UNDEFINED, written);
            commands.blit(from, to, cropped(self.size, size));
            commands.transition(to, ALL_COLOUR, written, layout);
            commands.transition(from, ALL_COLOUR, read, self.layout);
        }
    }
}
