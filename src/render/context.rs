//! The render context, which all frames of one format and number of views share: render passes,
//! layouts, samplers and the fixed pipelines.

use std::ffi::CStr;
use std::sync::Arc;

use ash::vk::{
    DescriptorType as Descriptor, Format, ImageLayout as Layout, SampleCountFlags as Samples,
};
use ash::{Device, vk};

use super::textures::TextureCache;
use super::uniforms::ShadowConstants;
use super::vulkan::{
    Attachment, DescriptorSetLayout, Gpu, Owned, PipelineSpec, VertexAttribute, VertexStream,
    create_render_pass, create_sampler,
};

use crate::error::Result;
use crate::level::{AlphaMode, Material, TextureSlot};

macro_rules! shader {
    ($name:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".spv"))
    };
}

pub const DEPTH_FORMAT: Format = Format::D32_SFLOAT;

const FLOAT2: VertexAttribute = VertexAttribute {
    format: Format::R32G32_SFLOAT,
    bytes: 8,
};
const FLOAT3: VertexAttribute = VertexAttribute {
    format: Format::R32G32B32_SFLOAT,
    bytes: 12,
};
const FLOAT4: VertexAttribute = VertexAttribute {
    format: Format::R32G32B32A32_SFLOAT,
    bytes: 16,
};
const NORMAL: VertexAttribute = VertexAttribute {
    format: Format::R16G16B16A16_SNORM,
    bytes: 8,
};
const COLOUR: VertexAttribute = VertexAttribute {
    format: Format::R16G16B16A16_UNORM,
    bytes: 8,
};
const UINT: VertexAttribute = VertexAttribute {
    format: Format::R32_UINT,
    bytes: 4,
};
/// A level's vertex buffers: a `LevelVertex`, and the rows of an instance's transform with its
/// tint.
const LEVEL_STREAMS: &[VertexStream] = &[
    VertexStream {
        rate: vk::VertexInputRate::VERTEX,
        attributes: &[FLOAT3, NORMAL, NORMAL, FLOAT4, COLOUR],
    },
    VertexStream {
        rate: vk::VertexInputRate::INSTANCE,
        attributes: &[FLOAT4, FLOAT4, FLOAT4, FLOAT4],
    },
];
/// The overlay's vertex buffer, of the canvas's vertices.
const OVERLAY_STREAMS: &[VertexStream] = &[VertexStream {
    rate: vk::VertexInputRate::VERTEX,
    attributes: &[FLOAT3, FLOAT2, COLOUR, UINT],
}];

/// The properties of a material and an instance that need a pipeline of their own. Keys sort in the
/// order of drawing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PipelineKey {
    pub alpha: AlphaMode,
    /// Draws only those parts of a blended material that hide what is behind them.
    solid_parts: bool,
    /// Draws a door that is fading.
    pub fading: bool,
    has_maps: bool,
    matte: bool,
    double_sided: bool,
    mirrored: bool,
}

impl PipelineKey {
    /// The key for the solid parts of a blended surface, which are drawn, and cast shadows, like an
    /// alpha-masked one.
    pub fn solid_parts(self) -> Self {
        Self {
            alpha: AlphaMode::Mask,
            solid_parts: true,
            ..self
        }
    }

    /// The key for the same surface on a door that is fading.
    pub fn fading(self) -> Self {
        Self {
            alpha: AlphaMode::Blend,
            fading: true,
            ..self
        }
    }

    fn entry_point(self) -> &'static CStr {
        if self.fading {
            c"fading"
        } else if self.solid_parts {
            c"solid_parts"
        } else if self.matte {
            c"matte"
        } else {
            c"fragment"
        }
    }

    pub fn new(material: &Material, mirrored: bool) -> Self {
        Self {
            alpha: material.alpha_mode,
            solid_parts: false,
            fading: false,
            has_maps: material.has_extra_maps(),
            matte: material.is_matte(),
            double_sided: material.double_sided,
            mirrored,
        }
    }
}

/// The pipelines that do not depend on a level.
pub struct FixedPipelines {
    pub sky: Owned<vk::Pipeline>,
    /// The fade and the vignette.
    pub fade: Owned<vk::Pipeline>,
    pub overlay_depth_tested: Owned<vk::Pipeline>,
    pub overlay_on_top: Owned<vk::Pipeline>,
    pub opaque_caster: Owned<vk::Pipeline>,
    pub clipped_caster: Owned<vk::Pipeline>,
    pub masked_caster: Owned<vk::Pipeline>,
}

impl FixedPipelines {
    /// # Safety
    /// The render passes and the layout must be those of one [`RenderContext`], which is to keep
    /// the pipelines.
    unsafe fn new(
        gpu: &Arc<Gpu>,
        surface_spec: PipelineSpec,
        shadow_pass: vk::RenderPass,
    ) -> Result<Self> {
        let sky = PipelineSpec {
            spirv: shader!("screen"),
            fragment_entry: Some(c"sky"),
            streams: &[],
            depth_write: false,
            ..surface_spec
        };
        let fade = PipelineSpec {
            fragment_entry: Some(c"fade"),
            depth_test: false,
            blend: true,
            ..sky
        };
        let depth_tested = PipelineSpec {
            spirv: shader!("overlay"),
            streams: OVERLAY_STREAMS,
            blend: true,
            ..surface_spec
        };
        let on_top = PipelineSpec {
            depth_test: false,
            depth_write: false,
            ..depth_tested
        };
        let masked = PipelineSpec {
            spirv: shader!("shadow"),
            render_pass: shadow_pass,
            samples: Samples::TYPE_1,
            depth_only: true,
            ..surface_spec
        };
        let opaque = PipelineSpec {
            fragment_entry: None,
            ..masked
        };
        let clipped = PipelineSpec {
            fragment_entry: Some(c"clipped"),
            ..masked
        };
        // SAFETY: the shaders were written for these streams and this layout.
        unsafe {
            Ok(Self {
                sky: sky.build(gpu, "sky")?,
                fade: fade.build(gpu, "veil")?,
                overlay_depth_tested: depth_tested.build(gpu, "overlay in depth")?,
                overlay_on_top: on_top.build(gpu, "overlay on top")?,
                opaque_caster: opaque.build(gpu, "opaque shadow caster")?,
                clipped_caster: clipped.build(gpu, "trimmed shadow caster")?,
                masked_caster: masked.build(gpu, "masked shadow caster")?,
            })
        }
    }
}

/// The Vulkan objects that all frames of one format and number of views share. Frames in flight
/// hold the context, so the GPU is done with all of it when it is dropped.
pub struct RenderContext {
    pub gpu: Arc<Gpu>,
    pub view_count: u32,
    pub(super) format: Format,
    pub(super) samples: Samples,
    pub(super) main_pass: Owned<vk::RenderPass>,
    pub(super) shadow_pass: Owned<vk::RenderPass>,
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
fn main_attachments(format: Format, samples: Samples) -> Vec<Attachment> {
    let depth = Attachment {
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
/// then their shadow maps and the environment's textures.
fn frame_bindings() -> Vec<Descriptor> {
    let mut bindings = vec![
        Descriptor::UNIFORM_BUFFER,
        Descriptor::SAMPLED_IMAGE,
        Descriptor::SAMPLER,
        Descriptor::SAMPLED_IMAGE,
        Descriptor::SAMPLER,
        Descriptor::STORAGE_BUFFER,
    ];
    bindings.extend([Descriptor::SAMPLED_IMAGE; 8]);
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
    pub fn new(gpu: &Arc<Gpu>, format: Format, view_count: u32, msaa: u32) -> Result<Arc<Self>> {
        assert!(
            matches!(view_count, 1 | 2),
            "the shaders have room for two views"
        );
        let samples = sample_count(gpu, msaa);
        log::debug!("a pass of {view_count} views in {format:?}, with {samples:?} samples");
        // SAFETY: the attachments are in order, and the device offers the samples.
        let main_pass = unsafe {
            create_render_pass(
                gpu,
                "main",
                &main_attachments(format, samples),
                Some(view_count),
            )
        }?;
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

        let surface_spec = PipelineSpec {
            spirv: shader!("surface_plain"),
            fragment_entry: Some(c"fragment"),
            streams: LEVEL_STREAMS,
            render_pass: main_pass.raw,
            layout: pipeline_layout.raw,
            samples,
            cull_back_faces: false,
            mirrored: false,
            depth_test: true,
            depth_write: true,
            blend: false,
            alpha_to_coverage: false,
            depth_only: false,
        };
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
            // SAFETY: all three were made above.
            pipelines: unsafe { FixedPipelines::new(gpu, surface_spec, shadow_pass.raw) }?,
            // SAFETY: every device has such samplers.
            linear_sampler: unsafe { create_sampler(gpu, "smooth", linear) }?,
            // SAFETY: as above.
            shadow_sampler: unsafe { create_sampler(gpu, "shadows", comparison) }?,
            textures: TextureCache::default(),
            main_pass,
            shadow_pass,
            frame_layout,
            material_layout,
            pipeline_layout,
            surface_spec,
        }))
    }

    /// A context for screenshots and windows, whose frames are drawn off screen first.
    pub fn offscreen(gpu: &Arc<Gpu>, view_count: u32, msaa: u32) -> Result<Arc<Self>> {
        Self::new(gpu, Format::R8G8B8A8_SRGB, view_count, msaa)
    }

    /// Builds the pipeline for a key. With `is_clipped` its shader discards what is in the hole or
    /// outside the clip box.
    pub(super) fn surface_pipeline(
        &self,
        key: PipelineKey,
        is_clipped: bool,
    ) -> Result<Owned<vk::Pipeline>> {
        let spec = PipelineSpec {
            spirv: match (key.has_maps, is_clipped) {
                (false, false) => self.surface_spec.spirv,
                (true, false) => shader!("surface_mapped"),
                (false, true) => shader!("clipped_plain"),
                (true, true) => shader!("clipped_mapped"),
            },
            fragment_entry: Some(key.entry_point()),
            cull_back_faces: !key.double_sided,
            mirrored: key.mirrored,
            depth_write: key.alpha != AlphaMode::Blend,
            blend: key.alpha == AlphaMode::Blend,
            alpha_to_coverage: key.alpha == AlphaMode::Mask && !key.solid_parts,
            ..self.surface_spec
        };
        // SAFETY: all these shaders fit the level's streams, and frames in flight hold the level
        // that keeps the pipeline.
        unsafe { spec.build(&self.gpu, &format!("{key:?}")) }
    }
}
