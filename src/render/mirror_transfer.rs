//! Transfers a frame's first view from one Vulkan device to a mirror window on another, through
//! host memory. The first device never waits for the second.

use std::sync::Arc;

use ash::vk::{self, ImageLayout as Layout, ImageUsageFlags as Usage};
use gpu_allocator::MemoryLocation;

use super::context::RenderContext;
use super::frame::Picture;
use super::renderer::Renderer;
use super::vulkan::{
    Buffer, CommandBuffer, FULL_COLOUR_RANGE, Gpu, GpuImage, ImageSpec, colour_layer, extent,
};
use crate::error::Result;
use crate::jobs::Allocation;

const PIXEL_BYTES: usize = 4;
/// A larger window gets its image stretched, since each pixel crosses the bus twice.
const MAX_PIXELS: f32 = 1920.0 * 1080.0;

/// An image, and a host-visible staging buffer of its pixels.
struct StagingImage {
    /// The commands come first, so that dropping waits for the GPU before the rest goes.
    commands: CommandBuffer,
    image: Arc<GpuImage>,
    pixels: Buffer,
    format: vk::Format,
    size: [u32; 2],
}

impl StagingImage {
    fn new(
        gpu: &Arc<Gpu>,
        format: vk::Format,
        size: [u32; 2],
        location: MemoryLocation,
    ) -> Result<Self> {
        // Every image here has a view, which transfers alone don't allow.
        let usage = Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::SAMPLED;
        let spec = ImageSpec::new(format, size, 1, usage);
        let bytes = PIXEL_BYTES * size[0] as usize * size[1] as usize;
        let usage = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        Ok(Self {
            commands: CommandBuffer::new(gpu, "mirror")?,
            image: Arc::new(GpuImage::new(gpu, "mirror", spec)?),
            pixels: Buffer::new(gpu, "mirror", bytes, usage, location)?,
            format,
            size,
        })
    }

    fn matches(&self, gpu: &Arc<Gpu>, format: vk::Format, size: [u32; 2]) -> bool {
        Arc::ptr_eq(self.commands.gpu(), gpu) && (self.format, self.size) == (format, size)
    }

    fn region(&self) -> vk::BufferImageCopy {
        vk::BufferImageCopy::default()
            .image_subresource(colour_layer(0))
            .image_extent(extent(self.size).into())
    }
}

/// A size with the frame's aspect ratio, and no more pixels than the frame has or the window can show.
fn transfer_size(window: [u32; 2], frame: [u32; 2]) -> [u32; 2] {
    let [width, height] = frame.map(|side| side as f32);
    let scale = (MAX_PIXELS / (width * height))
        .sqrt()
        .min((window[0] as f32 / width).max(window[1] as f32 / height))
        .min(1.0);
    [width, height].map(|side| ((side * scale) as u32).max(1))
}

/// The half of the transfer on the device that drew the frame.
pub struct MirrorReadback(StagingImage);

impl MirrorReadback {
    /// Orders a readback for frames like the one that the renderer has just recorded.
    pub fn allocate(renderer: &Renderer, window: [u32; 2]) -> Allocation<Self> {
        let size = transfer_size(window, renderer.recorded_image().size);
        let (gpu, format) = (renderer.context.gpu.clone(), renderer.context.format);
        let make =
            move || StagingImage::new(&gpu, format, size, MemoryLocation::GpuToCpu).map(Self);
        renderer.allocations.allocate(make)
    }

    /// Adds a blit to the frame that the renderer has just
    /// recorded. A readback that was made for other frames is freed instead.
    pub fn record(self, renderer: &mut Renderer, window: [u32; 2]) -> Option<Self> {
        let size = transfer_size(window, renderer.recorded_image().size);
        let RenderContext { gpu, format, .. } = &*renderer.context;
        if !self.0.matches(gpu, *format, size) {
            renderer.allocations.free(self.0.image.clone());
            renderer.allocations.free(Arc::new(self));
            return None;
        }
        let (_, frame) = renderer.recorded_frame();
        frame.copy_targets.push(self.0.image.clone());
        let image = self.0.image.handle.raw;
        // SAFETY: the image has this size, and the frame holds it.
        unsafe {
            renderer
                .recorded_image()
                .blit_to(image, size, Layout::TRANSFER_SRC_OPTIMAL)
        };
        Some(self)
    }

    /// Starts the copy of the pixels to host memory. The frame must have been submitted.
    pub fn start_download(&mut self) -> Result<()> {
        let region = self.0.region();
        let (image, pixels) = (self.0.image.handle.raw, self.0.pixels.handle.raw);
        // SAFETY: the frame has left the image as a transfer's source. The buffer has space for it,
        // and both outlive the commands.
        self.0.commands.submit_transfers(|commands| unsafe {
            commands.device().cmd_copy_image_to_buffer(
                commands.recording_handle(),
                image,
                Layout::TRANSFER_SRC_OPTIMAL,
                pixels,
                &[region],
            );
        })
    }
}

/// The half of the transfer on the window's device.
pub struct MirrorUpload(StagingImage);

impl MirrorUpload {
    /// Waits for the readback to finish, and submits the upload of its pixels to `gpu`.
    pub fn from_readback(
        gpu: &Arc<Gpu>,
        MirrorReadback(source): &mut MirrorReadback,
        spare: Option<Self>,
    ) -> Result<Self> {
        let mut staging = match spare {
            Some(Self(spare)) if spare.matches(gpu, source.format, source.size) => spare,
            _ => StagingImage::new(gpu, source.format, source.size, MemoryLocation::CpuToGpu)?,
        };
        staging.commands.wait()?;
        source.commands.wait()?;
        staging.pixels.write(0, source.pixels.mapped_bytes());
        let region = staging.region();
        let (image, pixels) = (staging.image.handle.raw, staging.pixels.handle.raw);
        let (written, read) = (
            Layout::TRANSFER_DST_OPTIMAL,
            Layout::SHADER_READ_ONLY_OPTIMAL,
        );
        // SAFETY: the buffer has a whole image's pixels, and both outlive the commands. The barriers
        // order the copy between the frames that show the image, which are on the same queue.
        staging.commands.submit_transfers(|commands| unsafe {
            commands.transition_layout(image, FULL_COLOUR_RANGE, Layout::UNDEFINED, written);
            let handle = commands.recording_handle();
            commands
                .device()
                .cmd_copy_buffer_to_image(handle, pixels, image, written, &[region]);
            commands.transition_layout(image, FULL_COLOUR_RANGE, written, read);
        })?;
        Ok(Self(staging))
    }

    pub fn picture(&self) -> Picture {
        Picture(self.0.image.clone())
    }
}

#[test]
fn transfer_size_has_the_frames_aspect_ratio_without_spare_pixels() {
    assert_eq!(transfer_size([1000, 600], [2000, 2200]), [1000, 1100]);
    assert_eq!(transfer_size([3840, 2160], [3000, 3000]), [1440, 1440]);
    assert_eq!(transfer_size([1000, 2000], [500, 500]), [500, 500]);
    assert_eq!(transfer_size([1, 1], [500, 100]), [5, 1]);
}
