//! Builds graphics pipelines from short descriptions.

use std::ffi::CStr;
use std::sync::Arc;

use ash::{Device, vk};

use super::gpu::{Gpu, Owned};
use crate::error::Result;

#[derive(Clone, Copy)]
pub struct VertexAttribute {
    pub format: vk::Format,
    pub bytes: u32,
}

/// The layout of a vertex buffer whose attributes are tightly packed.
pub struct VertexStream {
    pub rate: vk::VertexInputRate,
    pub attributes: &'static [VertexAttribute],
}

/// How a fragment's colour joins the one that is there.
#[derive(Clone, Copy, PartialEq)]
pub enum Blend {
    Replace,
    /// It goes over it, with premultiplied alpha.
    Over,
    Multiply,
    /// It is not written.
    Keep,
}

#[derive(Clone, Copy)]
pub struct PipelineSpec {
    pub spirv: &'static [u8],
    pub vertex_entry: &'static CStr,
    pub fragment_entry: Option<&'static CStr>,
    pub streams: &'static [VertexStream],
    pub render_pass: vk::RenderPass,
    pub layout: vk::PipelineLayout,
    pub samples: vk::SampleCountFlags,
    pub cull_back_faces: bool,
    pub mirrored: bool,
    /// How a fragment's depth must compare with the one that is there. With reverse-Z, nearer is
    /// greater.
    pub depth_test: vk::CompareOp,
    pub depth_write: bool,
    /// Whether depth is biased, by what the command buffer sets.
    pub depth_bias: bool,
    pub blend: Blend,
    pub depth_only: bool,
}

impl PipelineSpec {
    /// # Safety
    /// The code must be SPIR-V that fits the streams, the layout and the render pass, and the
    /// pipeline must outlive the frames that use it.
    pub unsafe fn build(&self, gpu: &Arc<Gpu>, name: &str) -> Result<Owned<vk::Pipeline>> {
        let words: Vec<u32> = bytemuck::pod_collect_to_vec(self.spirv);
        let info = vk::ShaderModuleCreateInfo::default().code(&words);
        // SAFETY: the caller promises the code, and no frame uses a module.
        let module = unsafe {
            gpu.create_owned(
                name,
                Device::create_shader_module,
                Device::destroy_shader_module,
                &info,
            )
        }?;
        let stage = |kind, entry_point| {
            vk::PipelineShaderStageCreateInfo::default()
                .stage(kind)
                .module(module.raw)
                .name(entry_point)
        };
        let mut stages = vec![stage(vk::ShaderStageFlags::VERTEX, self.vertex_entry)];
        if let Some(entry_point) = self.fragment_entry {
            stages.push(stage(vk::ShaderStageFlags::FRAGMENT, entry_point));
        }

        let mut bindings = Vec::new();
        let mut attributes = Vec::new();
        for (binding, stream) in (0..).zip(self.streams) {
            let mut offset = 0;
            for &VertexAttribute { format, bytes } in stream.attributes {
                attributes.push(vk::VertexInputAttributeDescription {
                    location: attributes.len() as u32,
                    binding,
                    format,
                    offset,
                });
                offset += bytes;
            }
            bindings.push(vk::VertexInputBindingDescription {
                binding,
                stride: offset,
                input_rate: stream.rate,
            });
        }
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewport_count(1)
            .scissor_count(1);
        let raster = vk::PipelineRasterizationStateCreateInfo::default()
            .line_width(1.0)
            .depth_bias_enable(self.depth_bias)
            .cull_mode(if self.cull_back_faces {
                vk::CullModeFlags::BACK
            } else {
                vk::CullModeFlags::NONE
            })
            .front_face(if self.mirrored {
                vk::FrontFace::CLOCKWISE
            } else {
                vk::FrontFace::COUNTER_CLOCKWISE
            });
        let multisample =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(self.samples);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(self.depth_write || self.depth_test != vk::CompareOp::ALWAYS)
            .depth_write_enable(self.depth_write)
            .depth_compare_op(self.depth_test);
        let (source, destination) = match self.blend {
            Blend::Multiply => (vk::BlendFactor::ZERO, vk::BlendFactor::SRC_COLOR),
            _ => (vk::BlendFactor::ONE, vk::BlendFactor::ONE_MINUS_SRC_ALPHA),
        };
        // Alpha stays at the clear value of 1, since a compositor may blend by it.
        let colour = [vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(match self.blend {
                Blend::Keep => vk::ColorComponentFlags::empty(),
                _ => {
                    vk::ColorComponentFlags::R
                        | vk::ColorComponentFlags::G
                        | vk::ColorComponentFlags::B
                }
            })
            .blend_enable(matches!(self.blend, Blend::Over | Blend::Multiply))
            .src_color_blend_factor(source)
            .dst_color_blend_factor(destination)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default()
            .attachments(if self.depth_only { &[] } else { &colour });
        let mut states = vec![vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR];
        states.extend(self.depth_bias.then_some(vk::DynamicState::DEPTH_BIAS));
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&states);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(self.layout)
            .render_pass(self.render_pass);
        // SAFETY: all that `info` points to outlives the call, and Vulkan locks the cache itself.
        unsafe {
            let pipelines = gpu
                .device
                .create_graphics_pipelines(gpu.pipeline_cache, &[info], None)
                .map_err(|(_, code)| code)?;
            Ok(gpu.adopt(name, pipelines[0], Device::destroy_pipeline))
        }
    }
}
