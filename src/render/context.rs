//! The render context, which all frames of one format and number of views share: render passes,
//! layouts, samplers and the fixed pipelines.

use std::sync::Arc;

use ash::vk::{
    DescriptorType as Descriptor, Format, ImageLayout as Layout, SampleCountFlags as Samples,
};
use ash::{Device, vk};

use super::pipelines::{FixedPipelines, PipelineKey, surface_spec};
use super::textures::TextureCache;
use super::uniforms::ShadowConstants;
use super::vulkan::{
    Attachment, DescriptorSetLayout, Gpu, Owned, PipelineSpec, create_render_pass, create_sampler,
};

use crate::error::Result;
use crate::level::TextureSlot;

pub const DEPTH_FORMAT: Format = Format::D32_SFLOAT;
pub const TINT_FORMAT: Format = Format::R8G8B8A8_UNORM;

/// The Vulkan objects that all frames of one format and number of views share. Frames in flight
/// hold the context, so the GPU is done with all of it when it is dropped.
pub struct RenderContext {
    pub gpu: Arc<Gpu>,
    pub view_count: u32,
    pub(super) format: Format,
    pub(super) samples: Samples,
    /// Whether a frame leaves its depth behind, with that of the panels in it, to be exported.
    pub(super) keeps_depth: bool,
    pub(super) main_pass: Owned<vk::RenderPass>,
    /// The main pass in two halves, between which the transmission buffer is filled.
    pub(super) split_main_pass: [Owned<vk::RenderPass>; 2],
    pub(super) shadow_pass: Owned<vk::RenderPass>,
    pub(super) tint_pass: Owned<vk::RenderPass>,
    pub(super) frame_layout: DescriptorSetLayout,
    pub(super) material_layout: DescriptorSetLayout,
    pub(super) pipeline_layout: Owned<vk::PipelineLayout>,
    pub(super) pipelines: FixedPipelines,
    pub(super) textures: TextureCache,
    pub(super) linear_sampler: Owned<vk::Sampler>,
    pub(super) shadow_sampler: Owned<vk::Sampler>,
    /// The base from which the surface pipelines are derived.
    surface_spec: PipelineSpec,
}

/// The highest sample count, up to `msaa`, that the device has for both colour and depth.
fn sample_count(gpu: &Gpu, msaa: u32) -> Samples {
    let limits = &gpu.caps.limits;
    let supported = limits.framebuffer_color_sample_counts & limits.framebuffer_depth_sample_counts;
    [Samples::TYPE_8, Samples::TYPE_4, Samples::TYPE_2]
        .into_iter()
        .find(|&count| count.as_raw() <= msaa && supported.contains(count))
        .unwrap_or(Samples::TYPE_1)
}

/// The main pass's attachments: depth, colour, and with MSAA the resolve target.
fn main_attachments(format: Format, samples: Samples, keeps_depth: bool) -> Vec<Attachment> {
    let mut depth = Attachment {
        format: DEPTH_FORMAT,
        samples,
        load: vk::AttachmentLoadOp::CLEAR,
        store: vk::AttachmentStoreOp::DONT_CARE,
        initial_layout: Layout::UNDEFINED,
        final_layout: Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
    };
    let colour = Attachment {
        format,
        final_layout: Layout::COLOR_ATTACHMENT_OPTIMAL,
        ..depth
    };
    let stored = Attachment {
        samples: Samples::TYPE_1,
        store: vk::AttachmentStoreOp::STORE,
        ..colour
    };
    if keeps_depth {
        depth.store = vk::AttachmentStoreOp::STORE;
    }
    if samples == Samples::TYPE_1 {
        return vec![depth, stored];
    }
    vec![
        depth,
        colour,
        Attachment {
            load: vk::AttachmentLoadOp::DONT_CARE,
            ..stored
        },
    ]
}

/// The attachments of a pass that is cut in two: the first half keeps all, and the second goes on.
fn split_attachments(whole: &[Attachment]) -> [Vec<Attachment>; 2] {
    let kept = |it: &Attachment| Attachment {
        store: vk::AttachmentStoreOp::STORE,
        ..*it
    };
    let resumed = |it: &Attachment| match it.load {
        vk::AttachmentLoadOp::CLEAR => Attachment {
            load: vk::AttachmentLoadOp::LOAD,
            initial_layout: it.final_layout,
            ..*it
        },
        _ => *it,
    };
    [
        whole.iter().map(kept).collect(),
        whole.iter().map(resumed).collect(),
    ]
}

/// The tint pass draws colours where the depth of a shadow map lets it.
const TINT_ATTACHMENTS: [Attachment; 2] = [
    Attachment {
        load: vk::AttachmentLoadOp::LOAD,
        ..SHADOW_ATTACHMENT
    },
    Attachment {
        format: TINT_FORMAT,
        ..SHADOW_ATTACHMENT
    },
];

const SHADOW_ATTACHMENT: Attachment = Attachment {
    format: DEPTH_FORMAT,
    samples: Samples::TYPE_1,
    load: vk::AttachmentLoadOp::CLEAR,
    store: vk::AttachmentStoreOp::STORE,
    // Only a dirty rectangle of the map may be drawn, and the rest must stay.
    initial_layout: Layout::SHADER_READ_ONLY_OPTIMAL,
    final_layout: Layout::SHADER_READ_ONLY_OPTIMAL,
};

/// The frame's descriptor set: its uniforms, the sun's shadow maps, the glyph atlas, the lamps, and
/// then their shadow maps, the environment's textures, the sun's tints and the transmission buffer.
fn frame_bindings() -> Vec<Descriptor> {
    let mut bindings = vec![
        Descriptor::UNIFORM_BUFFER,
        Descriptor::SAMPLED_IMAGE,
        Descriptor::SAMPLER,
        Descriptor::SAMPLED_IMAGE,
        Descriptor::SAMPLER,
        Descriptor::UNIFORM_BUFFER,
    ];
    bindings.extend([Descriptor::SAMPLED_IMAGE; 10]);
    bindings
}

/// A material's descriptor set: its uniforms, at a dynamic offset that each draw gives, then a
/// texture for each map, then a sampler for each.
fn material_bindings() -> Vec<Descriptor> {
    let mut bindings = vec![Descriptor::UNIFORM_BUFFER_DYNAMIC];
    bindings.extend([Descriptor::SAMPLED_IMAGE; TextureSlot::ALL.len()]);
    bindings.extend([Descriptor::SAMPLER; TextureSlot::ALL.len()]);
    bindings
}

impl RenderContext {
    /// `format` must be one that the GPU can render to. `msaa` is lowered to what the GPU supports.
    pub fn new(
        gpu: &Arc<Gpu>,
        format: Format,
        view_count: u32,
        msaa: u32,
        keeps_depth: bool,
    ) -> Result<Arc<Self>> {
        assert!(
            matches!(view_count, 1 | 2),
            "the shaders have room for two views"
        );
        let samples = sample_count(gpu, msaa);
        log::debug!("a pass of {view_count} views in {format:?}, with {samples:?} samples");
        // SAFETY: the attachments are in order, and the device offers the samples.
        let main =
            |it: &[Attachment]| unsafe { create_render_pass(gpu, "main", it, Some(view_count)) };
        let attachments = main_attachments(format, samples, keeps_depth);
        let main_pass = main(&attachments)?;
        let [first_half, second_half] = split_attachments(&attachments).map(|it| main(&it));
        // SAFETY: these are in order too.
        let tint_pass = unsafe { create_render_pass(gpu, "tint", &TINT_ATTACHMENTS, None) }?;
        // SAFETY: depth alone is in order too.
        let shadow_pass = unsafe { create_render_pass(gpu, "shadow", &[SHADOW_ATTACHMENT], None) }?;

        let frame_layout = DescriptorSetLayout::new(gpu, "frame", frame_bindings())?;
        let material_layout = DescriptorSetLayout::new(gpu, "material", material_bindings())?;
        let sets = [frame_layout.handle.raw, material_layout.handle.raw];
        let push_constants = [vk::PushConstantRange {
            stage_flags: vk::ShaderStageFlags::VERTEX,
            offset: 0,
            size: size_of::<ShadowConstants>() as u32,
        }];
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&sets)
            .push_constant_ranges(&push_constants);
        // SAFETY: the set layouts live in the same `RenderContext`.
        let pipeline_layout = unsafe {
            gpu.create_owned(
                "all pipelines",
                Device::create_pipeline_layout,
                Device::destroy_pipeline_layout,
                &info,
            )
        }?;

        let surface_spec = surface_spec(main_pass.raw, pipeline_layout.raw, samples);
        let linear = vk::SamplerCreateInfo::default()
            .mag_filter(vk::Filter::LINEAR)
            .min_filter(vk::Filter::LINEAR)
            .mipmap_mode(vk::SamplerMipmapMode::LINEAR)
            .max_lod(vk::LOD_CLAMP_NONE)
            .address_mode_u(vk::SamplerAddressMode::CLAMP_TO_EDGE)
            .address_mode_v(vk::SamplerAddressMode::CLAMP_TO_EDGE)
            .address_mode_w(vk::SamplerAddressMode::CLAMP_TO_EDGE);
        let comparison = linear
            .mipmap_mode(vk::SamplerMipmapMode::NEAREST)
            .max_lod(0.0)
            .compare_enable(true)
            .compare_op(vk::CompareOp::GREATER_OR_EQUAL);
        Ok(Arc::new(Self {
            gpu: gpu.clone(),
            view_count,
            format,
            samples,
            keeps_depth,
            // SAFETY: all four were made above.
            pipelines: unsafe {
                FixedPipelines::new(gpu, surface_spec, shadow_pass.raw, tint_pass.raw)
            }?,
            // SAFETY: every device has such samplers.
            linear_sampler: unsafe { create_sampler(gpu, "smooth", linear) }?,
            // SAFETY: as above.
            shadow_sampler: unsafe { create_sampler(gpu, "shadows", comparison) }?,
            textures: TextureCache::default(),
            main_pass,
            split_main_pass: [first_half?, second_half?],
            shadow_pass,
            tint_pass,
            frame_layout,
            material_layout,
            pipeline_layout,
            surface_spec,
        }))
    }

    /// A context for screenshots and windows, whose frames are drawn off screen first.
    pub fn offscreen(gpu: &Arc<Gpu>, view_count: u32, msaa: u32) -> Result<Arc<Self>> {
        Self::new(gpu, Format::R8G8B8A8_SRGB, view_count, msaa, false)
    }

    /// Builds a pipeline for every surface shader, and tells `announce` its name first. No image is
    /// made, so this also works with a driver that compiles for a GPU which is not there.
    pub fn compile_surface_shaders(&self, mut announce: impl FnMut(&str)) -> Result<()> {
        for (name, key) in PipelineKey::one_of_each() {
            for (is_clipped, suffix) in [(false, ""), (true, ", clipped")] {
                announce(&format!("{name}{suffix}"));
                self.surface_pipeline(key, is_clipped)?;
            }
        }
        Ok(())
    }

    pub(super) fn surface_pipeline(
        &self,
        key: PipelineKey,
        is_clipped: bool,
    ) -> Result<Owned<vk::Pipeline>> {
        let spec = key.spec(self.surface_spec, is_clipped);
        // SAFETY: all these shaders fit the level's streams, and frames in flight hold the level
        // that keeps the pipeline.
        unsafe { spec.build(&self.gpu, &format!("{key:?}")) }
    }
}
