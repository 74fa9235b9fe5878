//! The swapchain: blits finished frames to a window and presents them, for the desktop and for a
//! headset's mirror.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;

use ash::vk::ImageLayout as Layout;
use ash::{Device, khr, vk};

use super::blit::RenderedImage;
use super::vulkan::{Gpu, Owned, PresentSemaphores, PresentSync, extent};
use crate::error::{Error, Result};

/// After this many presents, no frame in flight can still use an earlier one's semaphore or
/// swapchain.
const RETIRE_AFTER_PRESENTS: usize = 8;
/// A hidden window may never give an image, and the game must go on meanwhile.
const ACQUIRE_TIMEOUT_NANOSECONDS: u64 = 100_000_000;
const SRGB_FORMATS: [vk::Format; 2] = [vk::Format::B8G8R8A8_SRGB, vk::Format::R8G8B8A8_SRGB];
/// Any composite alpha mode will do, since every frame's alpha is 1.
const COMPOSITE_ALPHAS: [vk::CompositeAlphaFlagsKHR; 4] = [
    vk::CompositeAlphaFlagsKHR::OPAQUE,
    vk::CompositeAlphaFlagsKHR::PRE_MULTIPLIED,
    vk::CompositeAlphaFlagsKHR::POST_MULTIPLIED,
    vk::CompositeAlphaFlagsKHR::INHERIT,
];

/// What sets the frame rate, which decides the present mode.
#[derive(Clone, Copy, PartialEq)]
pub enum Pacing {
    /// The display paces the loop.
    Vsync,
    /// Something other than the display paces the loop, and the newest frame replaces one that is
    /// still waiting.
    External,
}

struct Swapchain {
    raw: vk::SwapchainKHR,
    api: khr::swapchain::Device,
    images: Vec<vk::Image>,
    /// For each image, the semaphore that its blit signals and its present waits for.
    blit_semaphores: Vec<Owned<vk::Semaphore>>,
    size: [u32; 2],
    /// The window's size when the swapchain was made.
    window_size: [u32; 2],
    stale: bool,
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        // SAFETY: it is dropped only once it is `RETIRE_AFTER_PRESENTS` presents old, or the queue
        // is idle.
        unsafe { self.api.destroy_swapchain(self.raw, None) }
    }
}

/// Owns a window's surface and swapchain, and recreates the swapchain when the window changes.
pub struct Presenter {
    gpu: Arc<Gpu>,
    api: khr::surface::Instance,
    surface: vk::SurfaceKHR,
    pacing: Pacing,
    swapchain: Option<Swapchain>,
    /// Old swapchains, each with the count of presents when it was replaced.
    retired: VecDeque<(usize, Swapchain)>,
    /// A ring of semaphores, which acquiring an image signals.
    acquire_semaphores: Vec<Owned<vk::Semaphore>>,
    present_count: usize,
    /// The index of the image that has been acquired, and not yet presented.
    acquired_image: Option<u32>,
    _window: Arc<dyn Any + Send + Sync>,
}

fn create_semaphores(gpu: &Arc<Gpu>, count: usize) -> Result<Vec<Owned<vk::Semaphore>>> {
    // SAFETY: they are dropped with their swapchain, or once the queue is idle.
    (0..count)
        .map(|_| unsafe {
            gpu.create_owned(
                "window",
                Device::create_semaphore,
                Device::destroy_semaphore,
                &Default::default(),
            )
        })
        .collect()
}

impl Presenter {
    /// # Safety
    /// `make_surface` must return a new surface of the instance that it is given, on a window that
    /// lives for as long as `window` does.
    pub unsafe fn new(
        gpu: &Arc<Gpu>,
        pacing: Pacing,
        window: Arc<dyn Any + Send + Sync>,
        make_surface: impl FnOnce(&ash::Entry, &ash::Instance) -> Result<vk::SurfaceKHR>,
    ) -> Result<Self> {
        let unsupported = || {
            Error::machine(
                format!("{} can't draw to this display", gpu.name),
                "use a display on that GPU, or --mode tour",
            )
        };
        if !gpu.caps.present {
            return Err(unsupported());
        }
        let entry = &gpu.instance.entry;
        let instance = &gpu.instance.raw;
        let presenter = Self {
            gpu: gpu.clone(),
            api: khr::surface::Instance::new(entry, instance),
            acquire_semaphores: create_semaphores(gpu, RETIRE_AFTER_PRESENTS)?,
            surface: make_surface(entry, instance)?,
            pacing,
            swapchain: None,
            retired: VecDeque::new(),
            present_count: 0,
            acquired_image: None,
            _window: window,
        };
        // SAFETY: the surface and the device are of one instance.
        let supported = unsafe {
            presenter.api.get_physical_device_surface_support(
                gpu.physical,
                gpu.queue_family,
                presenter.surface,
            )
        }?;
        if !supported {
            return Err(unsupported());
        }
        Ok(presenter)
    }

    fn surface_format(&self) -> Result<vk::SurfaceFormatKHR> {
        // SAFETY: the surface is alive.
        let formats = unsafe {
            self.api
                .get_physical_device_surface_formats(self.gpu.physical, self.surface)
        }?;
        let srgb = formats
            .iter()
            .find(|offered| SRGB_FORMATS.contains(&offered.format));
        Ok(*srgb
            .or(formats.first())
            .ok_or(vk::Result::ERROR_FORMAT_NOT_SUPPORTED)?)
    }

    fn present_mode(&self) -> Result<vk::PresentModeKHR> {
        if self.pacing == Pacing::Vsync {
            return Ok(vk::PresentModeKHR::FIFO);
        }
        // SAFETY: the surface is alive.
        let modes = unsafe {
            self.api
                .get_physical_device_surface_present_modes(self.gpu.physical, self.surface)
        }?;
        let unpaced = [vk::PresentModeKHR::MAILBOX, vk::PresentModeKHR::IMMEDIATE];
        Ok(unpaced
            .into_iter()
            .find(|mode| modes.contains(mode))
            .unwrap_or(vk::PresentModeKHR::FIFO))
    }

    fn recreate_swapchain(&mut self, window: [u32; 2]) -> Result<()> {
        // SAFETY: the surface is alive.
        let caps = unsafe {
            self.api
                .get_physical_device_surface_capabilities(self.gpu.physical, self.surface)
        }?;
        let size = [
            window[0]
                .max(caps.min_image_extent.width)
                .min(caps.max_image_extent.width),
            window[1]
                .max(caps.min_image_extent.height)
                .min(caps.max_image_extent.height),
        ];
        if size.contains(&0) {
            return Ok(());
        }
        let format = self.surface_format()?;
        // A maximum of zero means no limit.
        let mut image_count = caps.min_image_count + 1;
        if caps.max_image_count > 0 {
            image_count = image_count.min(caps.max_image_count);
        }
        let alpha = COMPOSITE_ALPHAS
            .into_iter()
            .find(|&alpha| caps.supported_composite_alpha.contains(alpha));
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(self.surface)
            .min_image_count(image_count)
            .image_format(format.format)
            .image_color_space(format.color_space)
            .image_extent(extent(size))
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::TRANSFER_DST)
            .pre_transform(caps.current_transform)
            .composite_alpha(alpha.unwrap_or(COMPOSITE_ALPHAS[0]))
            .present_mode(self.present_mode()?)
            .clipped(true)
            .old_swapchain(
                self.swapchain
                    .as_ref()
                    .map(|old| old.raw)
                    .unwrap_or_default(),
            );
        log::debug!(
            "a swapchain of {size:?} in {:?}, {:?}",
            info.image_format,
            info.present_mode
        );
        let api = khr::swapchain::Device::new(&self.gpu.instance.raw, &self.gpu.device);
        // SAFETY: `info` keeps to what the surface can do, and the old swapchain is kept until no
        // frame can use it.
        let created = unsafe { api.create_swapchain(&info, None) };
        if let Some(old) = self.swapchain.take() {
            self.retired.push_back((self.present_count, old));
        }
        // The window changed again meanwhile, so the next frame tries anew.
        if created == Err(vk::Result::ERROR_OUT_OF_DATE_KHR) {
            return Ok(());
        }
        let mut new = Swapchain {
            raw: created?,
            api,
            images: Vec::new(),
            blit_semaphores: Vec::new(),
            size,
            window_size: window,
            stale: false,
        };
        // SAFETY: the swapchain is alive.
        new.images = unsafe { new.api.get_swapchain_images(new.raw) }?;
        new.blit_semaphores = create_semaphores(&self.gpu, new.images.len())?;
        self.swapchain = Some(new);
        Ok(())
    }

    /// Acquires a swapchain image and records a blit of `source` into it, cropped to the window's
    /// aspect ratio. `None` if the window has no image to give.
    pub fn acquire_and_blit(
        &mut self,
        source: &RenderedImage,
        window: [u32; 2],
    ) -> Result<PresentSync> {
        if window.contains(&0) {
            return Ok(None);
        }
        if self
            .swapchain
            .as_ref()
            .is_none_or(|swapchain| swapchain.stale || swapchain.window_size != window)
        {
            self.recreate_swapchain(window)?;
        }
        let Some(swapchain) = &mut self.swapchain else {
            return Ok(None);
        };
        let acquired = self.acquire_semaphores[self.present_count % RETIRE_AFTER_PRESENTS].raw;
        // SAFETY: the semaphore's last wait was `RETIRE_AFTER_PRESENTS` presents ago.
        let index = match unsafe {
            swapchain.api.acquire_next_image(
                swapchain.raw,
                ACQUIRE_TIMEOUT_NANOSECONDS,
                acquired,
                vk::Fence::null(),
            )
        } {
            Ok((index, _)) => index,
            Err(vk::Result::NOT_READY | vk::Result::TIMEOUT) => return Ok(None),
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => {
                swapchain.stale = true;
                return Ok(None);
            }
            Err(code) => return Err(code.into()),
        };
        self.acquired_image = Some(index);
        let image = swapchain.images[index as usize];
        // SAFETY: the swapchain and its semaphores are kept for `RETIRE_AFTER_PRESENTS` presents.
        unsafe {
            source.blit_to(image, swapchain.size, Layout::PRESENT_SRC_KHR);
            Ok(Some(PresentSemaphores::new(
                acquired,
                swapchain.blit_semaphores[index as usize].raw,
            )))
        }
    }

    /// Presents the blitted image, once its commands have been submitted. Returns whether there was
    /// one.
    pub fn present(&mut self) -> Result<bool> {
        let Some((swapchain, index)) = self.swapchain.as_mut().zip(self.acquired_image.take())
        else {
            return Ok(false);
        };
        let waits = [swapchain.blit_semaphores[index as usize].raw];
        let swapchains = [swapchain.raw];
        let indices = [index];
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(&waits)
            .swapchains(&swapchains)
            .image_indices(&indices);
        // SAFETY: the image was acquired, its semaphore's signal is submitted, and the queue is
        // locked.
        match unsafe { swapchain.api.queue_present(*self.gpu.queue(), &info) } {
            Ok(suboptimal) => swapchain.stale |= suboptimal,
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => swapchain.stale = true,
            Err(code) => return Err(code.into()),
        }
        self.present_count += 1;
        self.retired
            .pop_front_if(|(since, _)| *since + RETIRE_AFTER_PRESENTS < self.present_count);
        Ok(true)
    }
}

impl Drop for Presenter {
    fn drop(&mut self) {
        self.gpu.wait_idle();
        self.retired.clear();
        self.swapchain = None;
        // SAFETY: its swapchains are gone.
        unsafe { self.api.destroy_surface(self.surface, None) }
    }
}
