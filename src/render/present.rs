//! Copies finished frames to a window, for the desktop and for a headset's mirror.

use std::collections::VecDeque;
use std::sync::Arc;

use ash::vk::ImageLayout as Layout;
use ash::{Device, khr, vk};

use super::gpu::{Gpu, Owned};
use super::memory::{ALL_COLOUR, Commands, Handover, colour_layer, extent, offset};
use super::target::Target;
use crate::error::{Error, Result};

/// After this many presents, no frame in flight can still use an earlier one's semaphore or swapchain.
const SAFE_AGE: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pacing {
    /// The display paces the loop.
    Vsync,
    /// Something else does, so a frame is skipped rather than waited for.
    NeverWait,
}

struct Swapchain {
    raw: vk::SwapchainKHR,
    api: khr::swapchain::Device,
    images: Vec<vk::Image>,
    copied: Vec<Owned<vk::Semaphore>>,
    size: [u32; 2],
    /// The window's size when it was made.
    made_for: [u32; 2],
    stale: bool,
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        // SAFETY: it is dropped only once it is `SAFE_AGE` presents old, or the queue is idle.
        unsafe { self.api.destroy_swapchain(self.raw, None) }
    }
}

pub(crate) struct Presenter {
    gpu: Arc<Gpu>,
    api: khr::surface::Instance,
    surface: vk::SurfaceKHR,
    pacing: Pacing,
    swapchain: Option<Swapchain>,
    /// Old swapchains, each with the count of presents when it was replaced.
    retired: VecDeque<(usize, Swapchain)>,
    acquired: Vec<Owned<vk::Semaphore>>,
    presents: usize,
    pending: Option<u32>,
}

fn semaphores(gpu: &Arc<Gpu>, count: usize) -> Result<Vec<Owned<vk::Semaphore>>> {
    // SAFETY: they are dropped with their swapchain, or once the queue is idle.
    (0..count)
        .map(|_| unsafe { gpu.make(Device::create_semaphore, Device::destroy_semaphore, &Default::default()) })
        .collect()
}

impl Presenter {
    /// Takes ownership of the surface that `make_surface` returns. Its window must outlive the presenter.
    pub fn new(
        gpu: &Arc<Gpu>,
        pacing: Pacing,
        make_surface: impl FnOnce(&ash::Entry, &ash::Instance) -> Result<vk::SurfaceKHR>,
    ) -> Result<Self> {
        let cannot = || {
            Error::machine(
                format!("{} can't draw to this display", gpu.name),
                "use a display on that GPU, or --mode tour",
            )
        };
        if !gpu.can_present {
            return Err(cannot());
        }
        let (entry, instance) = (&gpu.instance.entry, &gpu.instance.raw);
        let presenter = Self {
            gpu: gpu.clone(),
            api: khr::surface::Instance::new(entry, instance),
            acquired: semaphores(gpu, SAFE_AGE)?,
            surface: make_surface(entry, instance)?,
            pacing,
            swapchain: None,
            retired: VecDeque::new(),
            presents: 0,
            pending: None,
        };
        // SAFETY: the surface and the device are of one instance.
        let supported =
            unsafe { presenter.api.get_physical_device_surface_support(gpu.physical, gpu.family, presenter.surface) }?;
        supported.then_some(presenter).ok_or_else(cannot)
    }

    fn rebuild(&mut self, window: [u32; 2]) -> Result<()> {
        let (gpu, api) = (&self.gpu, khr::swapchain::Device::new(&self.gpu.instance.raw, &self.gpu.device));
        // SAFETY: the surface is alive, and the old swapchain is kept until no frame can use it.
        unsafe {
            let can = self.api.get_physical_device_surface_capabilities(gpu.physical, self.surface)?;
            let (least, most) = (can.min_image_extent, can.max_image_extent);
            let size = [window[0].max(least.width).min(most.width), window[1].max(least.height).min(most.height)];
            if size.contains(&0) {
                return Ok(());
            }
            let formats = self.api.get_physical_device_surface_formats(gpu.physical, self.surface)?;
            let srgb =
                formats.iter().find(|f| [vk::Format::B8G8R8A8_SRGB, vk::Format::R8G8B8A8_SRGB].contains(&f.format));
            let format = srgb.or(formats.first()).ok_or(vk::Result::ERROR_FORMAT_NOT_SUPPORTED)?;
            let modes = self.api.get_physical_device_surface_present_modes(gpu.physical, self.surface)?;
            let mut unpaced = [vk::PresentModeKHR::MAILBOX, vk::PresentModeKHR::IMMEDIATE].into_iter();
            let mode = unpaced.find(|mode| self.pacing == Pacing::NeverWait && modes.contains(mode));
            let most_images = if can.max_image_count == 0 { u32::MAX } else { can.max_image_count };
            // The lowest bit is OPAQUE, if that is offered.
            let alpha = 1 << can.supported_composite_alpha.as_raw().trailing_zeros().min(3);
            let info = vk::SwapchainCreateInfoKHR::default()
                .surface(self.surface)
                .min_image_count((can.min_image_count + 1).min(most_images))
                .image_format(format.format)
                .image_color_space(format.color_space)
                .image_extent(extent(size))
                .image_array_layers(1)
                .image_usage(vk::ImageUsageFlags::TRANSFER_DST)
                .pre_transform(can.current_transform)
                .composite_alpha(vk::CompositeAlphaFlagsKHR::from_raw(alpha))
                .present_mode(mode.unwrap_or(vk::PresentModeKHR::FIFO))
                .clipped(true)
                .old_swapchain(self.swapchain.as_ref().map_or(vk::SwapchainKHR::null(), |old| old.raw));
            let made = api.create_swapchain(&info, None);
            self.retired.extend(self.swapchain.take().map(|old| (self.presents, old)));
            // The window changed again meanwhile, so the next frame tries anew.
            if made == Err(vk::Result::ERROR_OUT_OF_DATE_KHR) {
                return Ok(());
            }
            let mut new = Swapchain {
                raw: made?,
                api,
                images: Vec::new(),
                copied: Vec::new(),
                size,
                made_for: window,
                stale: false,
            };
            new.images = new.api.get_swapchain_images(new.raw)?;
            new.copied = semaphores(gpu, new.images.len())?;
            self.swapchain = Some(new);
        }
        Ok(())
    }

    /// Records a copy of the first view, cropped to the window's shape. `None` if the window has no image to give.
    pub fn copy(&mut self, commands: &Commands, target: &Target, image: usize, window: [u32; 2]) -> Result<Handover> {
        if !window.contains(&0) && self.swapchain.as_ref().is_none_or(|chain| chain.stale || chain.made_for != window) {
            self.rebuild(window)?;
        }
        let Some(chain) = self.swapchain.as_mut().filter(|_| !window.contains(&0)) else { return Ok(None) };
        let acquired = self.acquired[self.presents % SAFE_AGE].raw;
        let patience = if self.pacing == Pacing::Vsync { 100_000_000 } else { 0 };
        // SAFETY: the semaphore's last wait was `SAFE_AGE` presents ago.
        let index = match unsafe { chain.api.acquire_next_image(chain.raw, patience, acquired, vk::Fence::null()) } {
            Ok((index, _)) => index,
            Err(code @ (vk::Result::NOT_READY | vk::Result::TIMEOUT | vk::Result::ERROR_OUT_OF_DATE_KHR)) => {
                chain.stale |= code == vk::Result::ERROR_OUT_OF_DATE_KHR;
                return Ok(None);
            }
            Err(code) => return Err(code.into()),
        };
        let (from, to, whole) = (target.images[image], chain.images[index as usize], target.size);
        let zoom = (whole[0] as f32 / chain.size[0] as f32).min(whole[1] as f32 / chain.size[1] as f32);
        let margin = [0, 1].map(|axis| whole[axis].saturating_sub((chain.size[axis] as f32 * zoom).ceil() as u32) / 2);
        let region = vk::ImageBlit::default()
            .src_subresource(colour_layer(0, 0))
            .src_offsets([offset(margin, 0), offset([whole[0] - margin[0], whole[1] - margin[1]], 1)])
            .dst_subresource(colour_layer(0, 0))
            .dst_offsets([Default::default(), offset(chain.size, 1)]);
        commands.transition(from, ALL_COLOUR, Layout::COLOR_ATTACHMENT_OPTIMAL, Layout::TRANSFER_SRC_OPTIMAL);
        commands.transition(to, ALL_COLOUR, Layout::UNDEFINED, Layout::TRANSFER_DST_OPTIMAL);
        commands.blit(from, to, region);
        commands.transition(to, ALL_COLOUR, Layout::TRANSFER_DST_OPTIMAL, Layout::PRESENT_SRC_KHR);
        commands.transition(from, ALL_COLOUR, Layout::TRANSFER_SRC_OPTIMAL, Layout::COLOR_ATTACHMENT_OPTIMAL);
        self.pending = Some(index);
        Ok(Some((acquired, chain.copied[index as usize].raw)))
    }

    /// Shows the copy, once its commands have been submitted. Returns whether there was one.
    pub fn present(&mut self) -> Result<bool> {
        let Some((chain, index)) = self.swapchain.as_mut().zip(self.pending.take()) else { return Ok(false) };
        let (waits, chains, indices) = ([chain.copied[index as usize].raw], [chain.raw], [index]);
        let info = vk::PresentInfoKHR::default().wait_semaphores(&waits).swapchains(&chains).image_indices(&indices);
        // SAFETY: the image was acquired, its semaphore's signal is submitted, and the queue is locked.
        match unsafe { chain.api.queue_present(*self.gpu.queue(), &info) } {
            Ok(suboptimal) => chain.stale |= suboptimal,
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => chain.stale = true,
            Err(code) => return Err(code.into()),
        }
        self.presents += 1;
        self.retired.pop_front_if(|(since, _)| *since + SAFE_AGE < self.presents);
        Ok(true)
    }
}

impl Drop for Presenter {
    fn drop(&mut self) {
        self.gpu.finish();
        self.retired.clear();
        self.swapchain = None;
        // SAFETY: its swapchains are gone.
        unsafe { self.api.destroy_surface(self.surface, None) }
    }
}
