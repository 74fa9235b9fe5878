//! Render targets: the images that a frame is drawn into, with their depth and MSAA attachments.

use std::sync::Arc;

use ash::vk;
use ash::vk::ImageUsageFlags as Usage;

use super::context::{DEPTH_FORMAT, RenderContext};
use super::transmission::TransmissionBuffer;
use super::vulkan::{Gpu, GpuImage, ImageSpec, Owned, create_framebuffer};
use crate::error::{Error, Result};

/// A set of colour images, such as a swapchain's, with a framebuffer for each.
pub struct RenderTarget {
    pub(super) framebuffers: Vec<Owned<vk::Framebuffer>>,
    /// The images that hold finished frames, with a layer for each view.
    pub(super) images: Vec<vk::Image>,
    pub size: [u32; 2],
    pub(super) transmission: TransmissionBuffer,
    _views: Vec<Owned<vk::ImageView>>,
    /// The depth buffer comes first.
    owned_images: Vec<GpuImage>,
    depth_spec: ImageSpec,
    pub(super) context: Arc<RenderContext>,
}

/// Where one frame is drawn: into one of a target's images, from its top left corner.
#[derive(Clone, Copy)]
pub struct TargetRegion<'a> {
    pub target: &'a Arc<RenderTarget>,
    pub image: usize,
    /// The size to draw, which is at most the target's.
    pub size: [u32; 2],
}

impl RenderTarget {
    /// The whole of the target's first image.
    pub fn full_region(self: &Arc<Self>) -> TargetRegion<'_> {
        TargetRegion {
            target: self,
            image: 0,
            size: self.size,
        }
    }

    /// The longest side, in pixels, that a target can have on this device.
    pub fn max_side(gpu: &Gpu) -> u32 {
        let limits = &gpu.caps.limits;
        limits
            .max_framebuffer_width
            .min(limits.max_framebuffer_height)
            .min(limits.max_image_dimension2_d)
    }

    fn image_spec(context: &RenderContext, [width, height]: [u32; 2]) -> Result<ImageSpec> {
        let max_side = Self::max_side(&context.gpu);
        if width.min(height) == 0 || width.max(height) > max_side {
            return Err(Error::input(
                format!("the size {width}x{height} is past this device's limit"),
                format!("use 1 to {max_side} pixels a side"),
            ));
        }
        Ok(ImageSpec::new(
            context.format,
            [width, height],
            context.view_count,
            Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC,
        ))
    }

    pub fn offscreen(context: &Arc<RenderContext>, size: [u32; 2]) -> Result<Arc<Self>> {
        let image = GpuImage::new(&context.gpu, "frame", Self::image_spec(context, size)?)?;
        // SAFETY: the image was made to fit, and the target keeps it.
        let mut target = unsafe { Self::from_images(context, size, vec![image.handle.raw]) }?;
        target.owned_images.push(image);
        Ok(Arc::new(target))
    }

    /// A target that draws into images which are owned elsewhere.
    ///
    /// # Safety
    /// The images must have this size, the context's format and a layer for each of its views, be
    /// usable as colour attachments and transfer sources, and outlive the target.
    pub unsafe fn from_images(
        context: &Arc<RenderContext>,
        size: [u32; 2],
        images: Vec<vk::Image>,
    ) -> Result<Self> {
        let gpu = &context.gpu;
        let spec = Self::image_spec(context, size)?;
        let multisampled = |format, usage| ImageSpec {
            format,
            usage,
            samples: context.samples,
            ..spec
        };
        let mut depth_spec = multisampled(DEPTH_FORMAT, Usage::DEPTH_STENCIL_ATTACHMENT);
        if context.keeps_depth {
            depth_spec.usage |= Usage::SAMPLED;
        }
        let mut owned_images = vec![GpuImage::new(gpu, "depth", depth_spec)?];
        if context.samples != vk::SampleCountFlags::TYPE_1 {
            let spec = multisampled(context.format, Usage::COLOR_ATTACHMENT);
            owned_images.push(GpuImage::new(gpu, "multisampled colour", spec)?);
        }
        let mut views = Vec::new();
        let mut framebuffers = Vec::new();
        for &image in &images {
            // SAFETY: the caller promises an image of this spec.
            let view = unsafe { spec.create_view(gpu, "frame", image, spec.full_range()) }?;
            let attachments: Vec<_> = owned_images
                .iter()
                .map(|image| image.view.raw)
                .chain([view.raw])
                .collect();
            // SAFETY: the views are in the pass's order, and the target drops them after the
            // framebuffers.
            framebuffers.push(unsafe {
                create_framebuffer(&context.main_pass, "frame", &attachments, size)
            }?);
            views.push(view);
        }
        Ok(Self {
            framebuffers,
            images,
            size,
            transmission: TransmissionBuffer::new(context, size)?,
            _views: views,
            owned_images,
            depth_spec,
            context: context.clone(),
        })
    }

    pub(super) fn depth_buffer(&self) -> (vk::Image, ImageSpec) {
        (self.owned_images[0].handle.raw, self.depth_spec)
    }

    pub(super) fn is_for(&self, context: &Arc<RenderContext>) -> bool {
        Arc::ptr_eq(&self.context, context)
    }
}
