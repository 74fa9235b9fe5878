//! Render passes of one subpass, and their framebuffers.

use std::sync::Arc;

use ash::vk::{AccessFlags as Access, ImageLayout as Layout, PipelineStageFlags as Stage};
use ash::{Device, vk};

use super::gpu::{Gpu, Owned};
use crate::error::Result;

#[derive(Clone, Copy)]
pub struct Attachment {
    pub format: vk::Format,
    pub samples: vk::SampleCountFlags,
    pub load: vk::AttachmentLoadOp,
    pub store: vk::AttachmentStoreOp,
    pub initial_layout: Layout,
    pub final_layout: Layout,
}

impl Attachment {
    fn description(&self) -> vk::AttachmentDescription {
        vk::AttachmentDescription::default()
            .format(self.format)
            .samples(self.samples)
            .load_op(self.load)
            .store_op(self.store)
            .stencil_load_op(vk::AttachmentLoadOp::DONT_CARE)
            .stencil_store_op(vk::AttachmentStoreOp::DONT_CARE)
            .initial_layout(self.initial_layout)
            .final_layout(self.final_layout)
    }
}

/// Frames in flight share the depth and shadow images, so each pass waits for earlier uses of them.
fn dependency(src_subpass: u32, dst_subpass: u32) -> vk::SubpassDependency {
    let stages = Stage::EARLY_FRAGMENT_TESTS
        | Stage::LATE_FRAGMENT_TESTS
        | Stage::FRAGMENT_SHADER
        | Stage::COLOR_ATTACHMENT_OUTPUT;
    let writes = Access::DEPTH_STENCIL_ATTACHMENT_WRITE | Access::COLOR_ATTACHMENT_WRITE;
    let reads =
        Access::DEPTH_STENCIL_ATTACHMENT_READ | Access::COLOR_ATTACHMENT_READ | Access::SHADER_READ;
    vk::SubpassDependency::default()
        .src_subpass(src_subpass)
        .dst_subpass(dst_subpass)
        .src_stage_mask(stages)
        .dst_stage_mask(stages)
        .src_access_mask(writes)
        .dst_access_mask(writes | reads)
}

/// Creates a render pass. With `views`, it is a multiview pass that draws that many layers at once.
///
/// # Safety
/// The attachments must be depth, then colour if there is any, then its resolve target if it is
/// multisampled, all in formats and sample counts that the device has. The pass must outlive the
/// frames that use it.
pub unsafe fn create_render_pass(
    gpu: &Arc<Gpu>,
    name: &str,
    attachments: &[Attachment],
    views: Option<u32>,
) -> Result<Owned<vk::RenderPass>> {
    let reference = |attachment, layout| vk::AttachmentReference { attachment, layout };
    let depth = reference(0, Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL);
    let colour = [reference(1, Layout::COLOR_ATTACHMENT_OPTIMAL)];
    let resolve = [reference(2, Layout::COLOR_ATTACHMENT_OPTIMAL)];
    let mut subpass = vk::SubpassDescription::default().depth_stencil_attachment(&depth);
    if attachments.len() > 1 {
        subpass = subpass.color_attachments(&colour);
    }
    if attachments.len() > 2 {
        subpass = subpass.resolve_attachments(&resolve);
    }
    let subpasses = [subpass];
    let descriptions: Vec<_> = attachments.iter().map(Attachment::description).collect();
    let dependencies = [
        dependency(vk::SUBPASS_EXTERNAL, 0),
        dependency(0, vk::SUBPASS_EXTERNAL),
    ];
    let mut info = vk::RenderPassCreateInfo::default()
        .attachments(&descriptions)
        .subpasses(&subpasses)
        .dependencies(&dependencies);
    let masks = [(1 << views.unwrap_or(0)) - 1];
    let mut multiview = vk::RenderPassMultiviewCreateInfo::default()
        .view_masks(&masks)
        .correlation_masks(&masks);
    if views.is_some() {
        info = info.push_next(&mut multiview);
    }
    // SAFETY: all that `info` points to outlives the call, and the rest is the caller's promise.
    unsafe {
        gpu.create_owned(
            name,
            Device::create_render_pass,
            Device::destroy_render_pass,
            &info,
        )
    }
}

/// # Safety
/// The views must fit the pass and the size, and outlive the framebuffer.
pub unsafe fn create_framebuffer(
    pass: &Owned<vk::RenderPass>,
    name: &str,
    views: &[vk::ImageView],
    [width, height]: [u32; 2],
) -> Result<Owned<vk::Framebuffer>> {
    let info = vk::FramebufferCreateInfo::default()
        .render_pass(pass.raw)
        .attachments(views)
        .width(width)
        .height(height)
        .layers(1);
    // SAFETY: passed on to the caller.
    unsafe {
        pass.gpu.create_owned(
            name,
            Device::create_framebuffer,
            Device::destroy_framebuffer,
            &info,
        )
    }
}
