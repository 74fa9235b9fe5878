//! One of the runtime's swapchains, and the calls that take turns with it on its images.

use ash::vk::{self, Handle};
use openxr as xr;

use super::outcome::Outcome;
use crate::error::Result;
use crate::render::Gpu;

/// A swapchain of the runtime's, with two layers in each image.
pub struct Images(xr::Swapchain<xr::Vulkan>);

impl Images {
    pub fn new(
        session: &xr::Session<xr::Vulkan>,
        format: vk::Format,
        [width, height]: [u32; 2],
        usage: xr::SwapchainUsageFlags,
    ) -> xr::Result<(Self, Vec<vk::Image>)> {
        let swapchain = session.create_swapchain(&xr::SwapchainCreateInfo {
            create_flags: xr::SwapchainCreateFlags::EMPTY,
            // A compositor samples the images, and not every one adds that usage by itself.
            usage_flags: usage | xr::SwapchainUsageFlags::SAMPLED,
            format: format.as_raw() as u32,
            sample_count: 1,
            width,
            height,
            face_count: 1,
            array_size: 2,
            mip_count: 1,
        })?;
        let images = swapchain
            .enumerate_images()?
            .into_iter()
            .map(vk::Image::from_raw);
        Ok((Self(swapchain), images.collect()))
    }

    /// Waits for the next image, and returns its index. The runtime may use our queue.
    pub fn acquire(&mut self, gpu: &Gpu) -> Result<usize> {
        let queue = gpu.queue();
        let image = self.0.acquire_image().of("xrAcquireSwapchainImage")?;
        drop(queue);
        // The crate reports a wait that timed out as a success.
        self.0
            .wait_image(xr::Duration::INFINITE)
            .of("xrWaitSwapchainImage")?;
        Ok(image as usize)
    }

    pub fn release(&mut self, gpu: &Gpu) -> Result<()> {
        let _queue = gpu.queue();
        self.0.release_image().of("xrReleaseSwapchainImage")
    }

    pub fn sub_image(&self, eye: usize, size: [u32; 2]) -> xr::SwapchainSubImage<'_, xr::Vulkan> {
        let [width, height] = size.map(|side| side as i32);
        let area = xr::Rect2Di {
            offset: Default::default(),
            extent: xr::Extent2Di { width, height },
        };
        xr::SwapchainSubImage::new()
            .swapchain(&self.0)
            .image_array_index(eye as u32)
            .image_rect(area)
    }
}
