//! The images that a frame is drawn into.

use std::sync::Arc;

use ash::vk::ImageUsageFlags as Usage;
use ash::{Device, vk};

use super::gpu::{Gpu, Owned};
use super::memory::{Image, ImageSpec};
use super::pass::{DEPTH_FORMAT, Pass};
use crate::error::{Error, Result};

pub(crate) struct Target {
    pub(super) framebuffers: Vec<Owned<vk::Framebuffer>>,
    /// The finished frames, with a layer for each view.
    pub(super) images: Vec<vk::Image>,
    pub size: [u32; 2],
    _views: Vec<Owned<vk::ImageView>>,
    owned: Vec<Image>,
}

pub(super) fn framebuffer(
    gpu: &Arc<Gpu>,
    pass: vk::RenderPass,
    views: &[vk::ImageView],
    size: [u32; 2],
) -> Result<Owned<vk::Framebuffer>> {
    let info = vk::FramebufferCreateInfo::default()
        .render_pass(pass)
        .attachments(views)
        .width(size[0])
        .height(size[1])
        .layers(1);
    // SAFETY: callers pass views that fit the pass, and drop the framebuffer before them.
    unsafe { gpu.make(Device::create_framebuffer, Device::destroy_framebuffer, &info) }
}

impl Target {
    pub fn largest(gpu: &Gpu) -> u32 {
        gpu.limits.max_framebuffer_width.min(gpu.limits.max_framebuffer_height).min(gpu.limits.max_image_dimension2_d)
    }

    fn spec(pass: &Pass, size: [u32; 2]) -> Result<ImageSpec> {
        let ([width, height], most) = (size, Self::largest(&pass.gpu));
        if width.min(height) == 0 || width.max(height) > most {
            return Err(Error::input(
                format!("the size {width}x{height} is past this device's limit"),
                format!("use 1 to {most} pixels a side"),
            ));
        }
        Ok(ImageSpec::new(pass.format, size, pass.views, Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC))
    }

    pub fn offscreen(pass: &Pass, size: [u32; 2]) -> Result<Arc<Self>> {
        let image = Image::new(&pass.gpu, Self::spec(pass, size)?)?;
        let mut target = Self::onto(pass, size, vec![image.handle.raw])?;
        target.owned.push(image);
        Ok(Arc::new(target))
    }

    /// Draws into images of the pass's format that somebody else owns, and must keep for as long as this lives.
    pub fn onto(pass: &Pass, size: [u32; 2], images: Vec<vk::Image>) -> Result<Self> {
        let (gpu, spec) = (&pass.gpu, Self::spec(pass, size)?);
        let scratch = |format, usage| Image::new(gpu, ImageSpec { format, usage, samples: pass.samples, ..spec });
        let mut owned = vec![scratch(DEPTH_FORMAT, Usage::DEPTH_STENCIL_ATTACHMENT)?];
        if pass.samples != vk::SampleCountFlags::TYPE_1 {
            owned.push(scratch(pass.format, Usage::COLOR_ATTACHMENT)?);
        }
        let views = images.iter().map(|&image| spec.view(gpu, image, spec.whole())).collect::<Result<Vec<_>>>()?;
        let with_scratch = |view: &Owned<vk::ImageView>| {
            let attachments: Vec<_> = owned.iter().map(|image| image.view.raw).chain([view.raw]).collect();
            framebuffer(gpu, pass.main.raw, &attachments, size)
        };
        Ok(Self {
            framebuffers: views.iter().map(with_scratch).collect::<Result<_>>()?,
            images,
            size,
            _views: views,
            owned,
        })
    }
}
