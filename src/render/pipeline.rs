//! Graphics pipelines from short descriptions, and descriptor sets.

use std::ffi::CStr;
use std::sync::Arc;

use ash::{Device, vk};

use super::gpu::{Gpu, Owned};
use crate::error::Result;

macro_rules! shader {
    ($name:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".spv"))
    };
}
pub(super) use shader;

/// A vertex buffer's stride and rate, and its attributes' formats and sizes.
pub(super) type Stream = (vk::VertexInputRate, &'static [(vk::Format, u32)]);

#[derive(Clone, Copy)]
pub(super) struct PipelineSpec {
    pub code: &'static [u8],
    pub fragment: Option<&'static CStr>,
    pub streams: &'static [Stream],
    pub render_pass: vk::RenderPass,
    pub layout: vk::PipelineLayout,
    pub samples: vk::SampleCountFlags,
    pub cull: bool,
    pub mirrored: bool,
    pub depth_test: bool,
    pub depth_write: bool,
    /// With premultiplied alpha.
    pub blend: bool,
    pub alpha_to_coverage: bool,
    pub depth_only: bool,
}

impl PipelineSpec {
    pub fn build(&self, gpu: &Arc<Gpu>) -> Result<Owned<vk::Pipeline>> {
        let words: Vec<u32> = bytemuck::pod_collect_to_vec(self.code);
        let info = vk::ShaderModuleCreateInfo::default().code(&words);
        // SAFETY: the build script made and validated the code.
        let module = unsafe { gpu.make(Device::create_shader_module, Device::destroy_shader_module, &info) }?;
        let stage = |kind, name| vk::PipelineShaderStageCreateInfo::default().stage(kind).module(module.raw).name(name);
        let mut stages = vec![stage(vk::ShaderStageFlags::VERTEX, c"vertex")];
        stages.extend(self.fragment.map(|name| stage(vk::ShaderStageFlags::FRAGMENT, name)));

        let (mut bindings, mut attributes) = (Vec::new(), Vec::new());
        for (binding, &(input_rate, fields)) in (0..).zip(self.streams) {
            let mut offset = 0;
            for &(format, size) in fields {
                attributes.push(vk::VertexInputAttributeDescription {
                    location: attributes.len() as u32,
                    binding,
                    format,
                    offset,
                });
                offset += size;
            }
            bindings.push(vk::VertexInputBindingDescription { binding, stride: offset, input_rate });
        }
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes);
        let assembly =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let raster = vk::PipelineRasterizationStateCreateInfo::default()
            .line_width(1.0)
            .cull_mode(if self.cull { vk::CullModeFlags::BACK } else { vk::CullModeFlags::NONE })
            .front_face(if self.mirrored { vk::FrontFace::CLOCKWISE } else { vk::FrontFace::COUNTER_CLOCKWISE });
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(self.samples)
            .alpha_to_coverage_enable(self.alpha_to_coverage);
        // Reverse-Z: nearer is greater.
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(self.depth_test)
            .depth_write_enable(self.depth_write)
            .depth_compare_op(vk::CompareOp::GREATER_OR_EQUAL);
        // Alpha stays at the clear value of 1, since a compositor may blend by it.
        let colour = [vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::R | vk::ColorComponentFlags::G | vk::ColorComponentFlags::B)
            .blend_enable(self.blend)
            .src_color_blend_factor(vk::BlendFactor::ONE)
            .dst_color_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)];
        let blend =
            vk::PipelineColorBlendStateCreateInfo::default().attachments(if self.depth_only { &[] } else { &colour });
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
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
        // SAFETY: all that `info` points to outlives the call. Frames in flight hold their pipelines' owners.
        let made = unsafe { gpu.device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
        Ok(Owned { raw: made.map_err(|(_, code)| code)?[0], gpu: gpu.clone(), destroy: Device::destroy_pipeline })
    }
}

#[derive(Clone, Copy)]
pub(super) enum Binding {
    Uniform { buffer: vk::Buffer, offset: usize, size: usize },
    Texture(vk::ImageView),
    Sampler(vk::Sampler),
}

/// The layout of a descriptor set, whose bindings are numbered in order.
pub(super) struct SetLayout {
    pub handle: Owned<vk::DescriptorSetLayout>,
    kinds: Vec<vk::DescriptorType>,
}

/// Descriptor sets, with the pool that they live in.
pub(super) struct Sets {
    pub raw: Vec<vk::DescriptorSet>,
    _pool: Owned<vk::DescriptorPool>,
}

impl SetLayout {
    pub fn new(gpu: &Arc<Gpu>, kinds: Vec<vk::DescriptorType>) -> Result<Self> {
        let stages = vk::ShaderStageFlags::VERTEX | vk::ShaderStageFlags::FRAGMENT;
        let binding = |(index, &kind)| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(index)
                .descriptor_type(kind)
                .descriptor_count(1)
                .stage_flags(stages)
        };
        let bindings: Vec<_> = (0..).zip(&kinds).map(binding).collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        // SAFETY: the bindings outlive the call.
        let handle =
            unsafe { gpu.make(Device::create_descriptor_set_layout, Device::destroy_descriptor_set_layout, &info) }?;
        Ok(Self { handle, kinds })
    }

    /// One set for each list of bindings. There must be at least one.
    pub fn sets(&self, contents: &[Vec<Binding>]) -> Result<Sets> {
        let (gpu, count) = (&self.handle.gpu, contents.len() as u32);
        let sizes: Vec<_> =
            self.kinds.iter().map(|&ty| vk::DescriptorPoolSize { ty, descriptor_count: count }).collect();
        let layouts = vec![self.handle.raw; contents.len()];
        // SAFETY: the pool is sized for these sets, and callers keep what is bound alive for as long as the sets.
        unsafe {
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(count).pool_sizes(&sizes);
            let pool = gpu.make(Device::create_descriptor_pool, Device::destroy_descriptor_pool, &info)?;
            let raw = gpu.device.allocate_descriptor_sets(
                &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool.raw).set_layouts(&layouts),
            )?;
            for (&set, bindings) in raw.iter().zip(contents) {
                for (index, (&kind, &binding)) in (0..).zip(self.kinds.iter().zip(bindings)) {
                    let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(index).descriptor_type(kind);
                    let image =
                        vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL);
                    let apply = |write: vk::WriteDescriptorSet| gpu.device.update_descriptor_sets(&[write], &[]);
                    match binding {
                        Binding::Uniform { buffer, offset, size } => {
                            apply(write.buffer_info(&[vk::DescriptorBufferInfo {
                                buffer,
                                offset: offset as u64,
                                range: size as u64,
                            }]));
                        }
                        Binding::Texture(view) => apply(write.image_info(&[image.image_view(view)])),
                        Binding::Sampler(sampler) => apply(write.image_info(&[image.sampler(sampler)])),
                    }
                }
            }
            Ok(Sets { raw, _pool: pool })
        }
    }
}
