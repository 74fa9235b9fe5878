//! Copies a frame's depth into images of an XR runtime, which reprojects late frames by it.
//!
//! It is a pass of its own for each eye. Vulkan 1.1 can't resolve depth, the runtime chooses the
//! format, and WGSL has no multisampled arrays.

use std::sync::Arc;

use ash::vk::{ImageLayout as Layout, ImageUsageFlags as Usage};
use ash::{Device, vk};

use super::pipelines::depth_export_spec;
use super::renderer::Renderer;
use super::target::RenderTarget;
use super::vulkan::{
    Attachment, Binding, DescriptorSetLayout, DescriptorSets, ImageSpec, Owned, create_framebuffer,
    create_render_pass, extent,
};
use crate::error::Result;

/// Fields drop in order: what refers to the views, then those, then the target.
pub struct DepthExport {
    /// For each of the runtime's images, a framebuffer for each view.
    framebuffers: Vec<Vec<Owned<vk::Framebuffer>>>,
    /// For each view, its layer of the target's depth buffer.
    sources: DescriptorSets,
    pipeline: Owned<vk::Pipeline>,
    pipeline_layout: Owned<vk::PipelineLayout>,
    _set_layout: DescriptorSetLayout,
    pass: Owned<vk::RenderPass>,
    _views: Vec<Owned<vk::ImageView>>,
    target: Arc<RenderTarget>,
}

impl DepthExport {
    /// # Safety
    /// The images must be depth attachments of `format`, which has no stencil, with the target's
    /// size and layers, and outlive this.
    pub unsafe fn new(
        target: &Arc<RenderTarget>,
        format: vk::Format,
        images: &[vk::Image],
    ) -> Result<Arc<Self>> {
        let context = &target.context;
        assert!(context.keeps_depth, "the frames leave no depth to export");
        let (gpu, name) = (&context.gpu, "depth export");
        let attachment = Attachment {
            format,
            samples: vk::SampleCountFlags::TYPE_1,
            load: vk::AttachmentLoadOp::DONT_CARE,
            store: vk::AttachmentStoreOp::STORE,
            initial_layout: Layout::UNDEFINED,
            final_layout: Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
        };
        let spec = ImageSpec::new(
            format,
            target.size,
            context.view_count,
            Usage::DEPTH_STENCIL_ATTACHMENT,
        );
        let set_layout =
            DescriptorSetLayout::new(gpu, name, vec![vk::DescriptorType::SAMPLED_IMAGE; 2])?;
        let sets = [set_layout.handle.raw];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
        // SAFETY: the images are as promised, the shader fits the layout and the pass, and frames in
        // flight hold all of this.
        unsafe {
            let pass = create_render_pass(gpu, name, &[attachment], None)?;
            let (depth_buffer, depth_spec) = target.depth_buffer();
            let mut views = depth_spec.layer_views(gpu, name, depth_buffer)?;
            // The shader has a binding for each kind of source, and reads one.
            let bindings = views.iter().map(|view| vec![Binding::Texture(view.raw); 2]);
            let sources = set_layout.allocate_sets(&Vec::from_iter(bindings))?;
            let mut framebuffers = Vec::new();
            for &image in images {
                let layers = spec.layer_views(gpu, name, image)?;
                let framebuffer =
                    |view: &Owned<_>| create_framebuffer(&pass, name, &[view.raw], target.size);
                framebuffers.push(layers.iter().map(framebuffer).collect::<Result<_>>()?);
                views.extend(layers);
            }
            let pipeline_layout = gpu.create_owned(
                name,
                Device::create_pipeline_layout,
                Device::destroy_pipeline_layout,
                &info,
            )?;
            Ok(Arc::new(Self {
                framebuffers,
                sources,
                pipeline: depth_export_spec(pass.raw, pipeline_layout.raw, context.samples)
                    .build(gpu, name)?,
                pipeline_layout,
                _set_layout: set_layout,
                pass,
                _views: views,
                target: target.clone(),
            }))
        }
    }

    /// Adds the copy into one of the images to the frame that the renderer has just recorded.
    pub fn record(self: &Arc<Self>, renderer: &mut Renderer, image: usize) {
        let (commands, frame) = renderer.recorded_frame();
        assert!(
            Arc::ptr_eq(&frame.target, &self.target),
            "the frame has another target"
        );
        frame.copy_targets.push(self.clone());
        let (device, recording) = (commands.device(), commands.recording_handle());
        let (depth_buffer, spec) = self.target.depth_buffer();
        let area = vk::Rect2D::from(extent(frame.size));
        let [width, height] = frame.size.map(|side| side as f32);
        let viewport = vk::Viewport::default()
            .width(width)
            .height(height)
            .max_depth(1.0);
        let graphics = vk::PipelineBindPoint::GRAPHICS;
        // SAFETY: the frame has ended its passes and left its depth as an attachment, and it holds
        // all of this.
        unsafe {
            commands.transition_layout(
                depth_buffer,
                spec.full_range(),
                Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
                Layout::SHADER_READ_ONLY_OPTIMAL,
            );
            for (framebuffer, &source) in self.framebuffers[image].iter().zip(&self.sources.raw) {
                let info = vk::RenderPassBeginInfo::default()
                    .render_pass(self.pass.raw)
                    .framebuffer(framebuffer.raw)
                    .render_area(area);
                device.cmd_begin_render_pass(recording, &info, vk::SubpassContents::INLINE);
                device.cmd_bind_pipeline(recording, graphics, self.pipeline.raw);
                device.cmd_bind_descriptor_sets(
                    recording,
                    graphics,
                    self.pipeline_layout.raw,
                    0,
                    &[source],
                    &[],
                );
                device.cmd_set_viewport(recording, 0, &[viewport]);
                device.cmd_set_scissor(recording, 0, &[area]);
                device.cmd_draw(recording, 3, 1, 0, 0);
                device.cmd_end_render_pass(recording);
            }
        }
    }
}
