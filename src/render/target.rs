//! The images that a frame is drawn into.

use std::sync::Arc;

use ash::vk;
use ash::vk::ImageUsageFlags as Usage;

use super::pass::{DEPTH_FORMAT, Pass};
use super::vulkan::{Gpu, GpuImage, ImageSpec, Owned, framebuffer};
use crate::error::{Error, Result};

pub struct Target {
    pub(super) framebuffers: Vec<Owned<vk::Framebuffer>>,
    /// The finished frames, with a layer for each view.
    pub(super) images: Vec<vk::Image>,
    pub size: [u32; 2],
    _views: Vec<Owned<vk::ImageView>>,
    owned: Vec<GpuImage>,
    pub(super) pass: Arc<Pass>,
}

/// Where one frame is drawn: into one of a target's images, from its top left corner.
#[derive(Clone, Copy)]
pub struct Easel<'a> {
    pub target: &'a Arc<Target>,
    pub image: usize,
    /// At most the target's.
    pub size: [u32; 2],
}

impl Target {
    /// The whole of its first image.
    pub fn easel(self: &Arc<Self>) -> Easel<'_> {
        Easel {
            target: self,
            image: 0,
            size: self.size,
        }
    }

    pub fn largest(gpu: &Gpu) -> u32 {
        let limits = &gpu.can.limits;
        limits
            .max_framebuffer_width
            .min(limits.max_framebuffer_height)
            .min(limits.max_image_dimension2_d)
    }

    fn spec(pass: &Pass, [width, height]: [u32; 2]) -> Result<ImageSpec> {
        let most = Self::largest(&pass.gpu);
        if width.min(height) == 0 || width.max(height) > most {
            return Err(Error::input(
                format!("the size {width}x{height} is past this device's limit"),
                format!("use 1 to {most} pixels a side"),
            ));
        }
        Ok(ImageSpec::new(
            pass.format,
            [width, height],
            pass.views,
            Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC,
        ))
    }

    pub fn offscreen(pass: &Arc<Pass>, size: [u32; 2]) -> Result<Arc<Self>> {
        let image = GpuImage::new(&pass.gpu, "frame", Self::spec(pass, size)?)?;
        // SAFETY: the image was made to fit, and the target keeps it.
        let mut target = unsafe { Self::onto(pass, size, vec![image.handle.raw]) }?;
        target.owned.push(image);
        Ok(Arc::new(target))
    }

    /// Draws into images that somebody else owns.
    ///
    /// # Safety
    /// The images must have this size, the pass's format and a layer for each of its views, be
    /// usable as colour attachments and to copy from, and outlive the target.
    pub unsafe fn onto(pass: &Arc<Pass>, size: [u32; 2], images: Vec<vk::Image>) -> Result<Self> {
        let gpu = &pass.gpu;
        let spec = Self::spec(pass, size)?;
        let scratch = |name, format, usage| {
            GpuImage::new(
                gpu,
                name,
                ImageSpec {
                    format,
                    usage,
                    samples: pass.samples,
                    ..spec
                },
            )
        };
        let mut owned = vec![scratch(
            "depth",
            DEPTH_FORMAT,
            Usage::DEPTH_STENCIL_ATTACHMENT,
        )?];
        if pass.samples != vk::SampleCountFlags::TYPE_1 {
            owned.push(scratch(
                "multisampled colour",
                pass.format,
                Usage::COLOR_ATTACHMENT,
            )?);
        }
        let mut views = Vec::new();
        let mut framebuffers = Vec::new();
        for &image in &images {
            // SAFETY: the caller promises an image of this spec.
            let view = unsafe { spec.view(gpu, "frame", image, spec.whole()) }?;
            let attachments: Vec<_> = owned
                .iter()
                .map(|image| image.view.raw)
                .chain([view.raw])
                .collect();
            // SAFETY: the views are in the pass's order, and the target drops them after the
            // framebuffers.
            framebuffers.push(unsafe { framebuffer(&pass.main, "frame", &attachments, size) }?);
            views.push(view);
        }
        Ok(Self {
            framebuffers,
            images,
            size,
            _views: views,
            owned,
            pass: pass.clone(),
        })
    }

    pub(super) fn is_for(&self, pass: &Arc<Pass>) -> bool {
        Arc::ptr_eq(&self.pass, pass)
    }
}
