//! What all frames of one format and number of views share: render passes, layouts and the fixed pipelines.

use std::sync::Arc;

use ash::vk::{AccessFlags as Access, Format, ImageLayout as Layout, PipelineStageFlags as Stage};
use ash::{Device, vk};

use super::gpu::{Gpu, Owned};
use super::memory::{Commands, Image};
use super::pipeline::{PipelineSpec, SetLayout, Stream, shader};
use crate::canvas::Font;
use crate::error::Result;
use crate::level::{Alpha, Material};

pub(super) const DEPTH_FORMAT: Format = Format::D32_SFLOAT;

const FLOAT3: (Format, u32) = (Format::R32G32B32_SFLOAT, 12);
const FLOAT4: (Format, u32) = (Format::R32G32B32A32_SFLOAT, 16);
const COLOUR: (Format, u32) = (Format::R16G16B16A16_UNORM, 8);
/// `level::Vertex`, and the rows of an instance's transform.
const LEVEL_STREAMS: &[Stream] = &[
    (vk::VertexInputRate::VERTEX, &[FLOAT3, (Format::R16G16B16A16_SNORM, 8), FLOAT4, COLOUR]),
    (vk::VertexInputRate::INSTANCE, &[FLOAT4, FLOAT4, FLOAT4]),
];
/// `canvas::Vertex`.
const OVERLAY_STREAMS: &[Stream] =
    &[(vk::VertexInputRate::VERTEX, &[FLOAT3, (Format::R32G32_SFLOAT, 8), COLOUR, (Format::R32_UINT, 4)])];

/// What of a material and an instance needs a pipeline of its own. It sorts in the order of drawing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SurfaceKind {
    pub alpha: Alpha,
    has_maps: bool,
    /// So rough and plain that its highlights can't be seen, like most of most levels.
    matte: bool,
    double_sided: bool,
    mirrored: bool,
}

impl SurfaceKind {
    pub fn of(material: &Material, mirrored: bool, has_lamps: bool) -> Self {
        let has_maps = material.textures[1..].iter().any(Option::is_some);
        let is_plain = material.alpha == Alpha::Opaque && !material.unlit && material.emissive == glam::Vec3::ZERO;
        let is_rough = material.metallic == 0.0 && material.roughness >= 0.8 && material.specular.is_none();
        let matte = is_plain && is_rough && !has_maps && !has_lamps;
        Self { alpha: material.alpha, has_maps, matte, double_sided: material.double_sided, mirrored }
    }
}

pub(crate) struct Pass {
    pub gpu: Arc<Gpu>,
    pub views: u32,
    pub(super) format: Format,
    pub(super) samples: vk::SampleCountFlags,
    pub(super) main: Owned<vk::RenderPass>,
    pub(super) shadow: Owned<vk::RenderPass>,
    pub(super) frame_layout: SetLayout,
    pub(super) material_layout: SetLayout,
    pub(super) layout: Owned<vk::PipelineLayout>,
    pub(super) sky: Owned<vk::Pipeline>,
    pub(super) veil: Owned<vk::Pipeline>,
    pub(super) overlay_in_depth: Owned<vk::Pipeline>,
    pub(super) overlay_on_top: Owned<vk::Pipeline>,
    /// For opaque and for alpha-masked materials.
    pub(super) casters: [Owned<vk::Pipeline>; 2],
    pub(super) glyphs: Image,
    pub(super) glyph_sampler: Owned<vk::Sampler>,
    pub(super) shadow_sampler: Owned<vk::Sampler>,
    surface: PipelineSpec,
}

fn attachment(
    format: Format,
    samples: vk::SampleCountFlags,
    clear: bool,
    keep: bool,
    end: Layout,
) -> vk::AttachmentDescription {
    vk::AttachmentDescription::default()
        .format(format)
        .samples(samples)
        .load_op(if clear { vk::AttachmentLoadOp::CLEAR } else { vk::AttachmentLoadOp::DONT_CARE })
        .store_op(if keep { vk::AttachmentStoreOp::STORE } else { vk::AttachmentStoreOp::DONT_CARE })
        .stencil_load_op(vk::AttachmentLoadOp::DONT_CARE)
        .stencil_store_op(vk::AttachmentStoreOp::DONT_CARE)
        .final_layout(end)
}

/// The attachments are depth, then colour if there is any, then what it is resolved into if it is multisampled.
fn render_pass(
    gpu: &Arc<Gpu>,
    attachments: &[vk::AttachmentDescription],
    views: Option<u32>,
) -> Result<Owned<vk::RenderPass>> {
    let depth = vk::AttachmentReference { attachment: 0, layout: Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL };
    let [colour, resolve] =
        [1, 2].map(|attachment| [vk::AttachmentReference { attachment, layout: Layout::COLOR_ATTACHMENT_OPTIMAL }]);
    let mut subpass = vk::SubpassDescription::default().depth_stencil_attachment(&depth);
    if attachments.len() > 1 {
        subpass = subpass.color_attachments(&colour);
    }
    if attachments.len() > 2 {
        subpass = subpass.resolve_attachments(&resolve);
    }
    // Frames in flight share the depth and shadow images, so each pass waits for earlier uses of them.
    let stages = Stage::EARLY_FRAGMENT_TESTS
        | Stage::LATE_FRAGMENT_TESTS
        | Stage::FRAGMENT_SHADER
        | Stage::COLOR_ATTACHMENT_OUTPUT;
    let writes = Access::DEPTH_STENCIL_ATTACHMENT_WRITE | Access::COLOR_ATTACHMENT_WRITE;
    let reads = Access::DEPTH_STENCIL_ATTACHMENT_READ | Access::COLOR_ATTACHMENT_READ | Access::SHADER_READ;
    let dependencies = [(vk::SUBPASS_EXTERNAL, 0), (0, vk::SUBPASS_EXTERNAL)].map(|(src_subpass, dst_subpass)| {
        let dependency = vk::SubpassDependency { src_subpass, dst_subpass, ..Default::default() };
        dependency.src_stage_mask(stages).dst_stage_mask(stages).src_access_mask(writes).dst_access_mask(writes | reads)
    });
    let (subpasses, masks) = ([subpass], [(1 << views.unwrap_or(0)) - 1]);
    let mut multiview = vk::RenderPassMultiviewCreateInfo::default().view_masks(&masks).correlation_masks(&masks);
    let info =
        vk::RenderPassCreateInfo::default().attachments(attachments).subpasses(&subpasses).dependencies(&dependencies);
    let info = if views.is_some() { info.push_next(&mut multiview) } else { info };
    // SAFETY: all that `info` points to outlives the call. Frames in flight hold the `Pass`.
    unsafe { gpu.make(Device::create_render_pass, Device::destroy_render_pass, &info) }
}

pub(super) fn sampler(gpu: &Arc<Gpu>, info: vk::SamplerCreateInfo) -> Result<Owned<vk::Sampler>> {
    // SAFETY: a sampler's description holds no pointers, and its owner outlives the sets that name it.
    unsafe { gpu.make(Device::create_sampler, Device::destroy_sampler, &info) }
}

impl Pass {
    /// `msaa` is lowered to what the device can do.
    pub fn new(gpu: &Arc<Gpu>, format: Format, views: u32, msaa: u32) -> Result<Arc<Self>> {
        use vk::DescriptorType as Kind;
        let offered = gpu.limits.framebuffer_color_sample_counts & gpu.limits.framebuffer_depth_sample_counts;
        let one = vk::SampleCountFlags::TYPE_1;
        let counts = [8, 4, 2].into_iter().filter(|&count| count <= msaa).map(vk::SampleCountFlags::from_raw);
        let samples = counts.into_iter().find(|&count| offered.contains(count)).unwrap_or(one);
        let mut attachments = vec![
            attachment(DEPTH_FORMAT, samples, true, false, Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL),
            attachment(format, samples, true, samples == one, Layout::COLOR_ATTACHMENT_OPTIMAL),
        ];
        attachments
            .extend((samples != one).then(|| attachment(format, one, false, true, Layout::COLOR_ATTACHMENT_OPTIMAL)));
        let main = render_pass(gpu, &attachments, Some(views))?;
        let shadow =
            render_pass(gpu, &[attachment(DEPTH_FORMAT, one, true, true, Layout::SHADER_READ_ONLY_OPTIMAL)], None)?;

        let frame_layout = SetLayout::new(
            gpu,
            vec![Kind::UNIFORM_BUFFER, Kind::SAMPLED_IMAGE, Kind::SAMPLER, Kind::SAMPLED_IMAGE, Kind::SAMPLER],
        )?;
        let material_layout = SetLayout::new(
            gpu,
            [&[Kind::UNIFORM_BUFFER][..], &[Kind::SAMPLED_IMAGE; 5], &[Kind::SAMPLER; 5]].concat(),
        )?;
        let sets = [frame_layout.handle.raw, material_layout.handle.raw];
        let cascade = [vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::VERTEX, offset: 0, size: 4 }];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&cascade);
        // SAFETY: the set layouts live in the same `Pass`.
        let layout = unsafe { gpu.make(Device::create_pipeline_layout, Device::destroy_pipeline_layout, &info) }?;

        let surface = PipelineSpec {
            code: shader!("surface_plain"),
            fragment: Some(c"fragment"),
            streams: LEVEL_STREAMS,
            render_pass: main.raw,
            layout: layout.raw,
            samples,
            cull: false,
            mirrored: false,
            depth_test: true,
            depth_write: true,
            blend: false,
            alpha_to_coverage: false,
            depth_only: false,
        };
        let sky = PipelineSpec {
            code: shader!("screen"),
            fragment: Some(c"backdrop"),
            streams: &[],
            depth_write: false,
            ..surface
        };
        let overlay = PipelineSpec { code: shader!("overlay"), streams: OVERLAY_STREAMS, blend: true, ..surface };
        let caster = PipelineSpec {
            code: shader!("shadow"),
            render_pass: shadow.raw,
            samples: one,
            depth_only: true,
            ..surface
        };
        let clamp = vk::SamplerAddressMode::CLAMP_TO_EDGE;
        let smooth = vk::SamplerCreateInfo::default()
            .mag_filter(vk::Filter::LINEAR)
            .min_filter(vk::Filter::LINEAR)
            .address_mode_u(clamp)
            .address_mode_v(clamp);
        let font = Font::get();
        Ok(Arc::new(Self {
            gpu: gpu.clone(),
            views,
            format,
            samples,
            sky: sky.build(gpu)?,
            veil: PipelineSpec { fragment: Some(c"veil"), depth_test: false, blend: true, ..sky }.build(gpu)?,
            overlay_in_depth: overlay.build(gpu)?,
            overlay_on_top: PipelineSpec { depth_test: false, depth_write: false, ..overlay }.build(gpu)?,
            casters: [PipelineSpec { fragment: None, ..caster }.build(gpu)?, caster.build(gpu)?],
            glyphs: Commands::new(gpu)?.upload_texture(Format::R8_UNORM, Font::SIZE, &font.distances)?,
            glyph_sampler: sampler(gpu, smooth)?,
            shadow_sampler: sampler(gpu, smooth.compare_enable(true).compare_op(vk::CompareOp::GREATER_OR_EQUAL))?,
            main,
            shadow,
            frame_layout,
            material_layout,
            layout,
            surface,
        }))
    }

    /// For pictures and windows, whose frames are drawn off screen first.
    pub fn offscreen(gpu: &Arc<Gpu>, views: u32, msaa: u32) -> Result<Arc<Self>> {
        Self::new(gpu, Format::R8G8B8A8_SRGB, views, msaa)
    }

    pub(super) fn surface_pipeline(&self, kind: SurfaceKind) -> Result<Owned<vk::Pipeline>> {
        let spec = PipelineSpec {
            code: if kind.has_maps { shader!("surface_mapped") } else { self.surface.code },
            fragment: Some(if kind.matte { c"matte" } else { c"fragment" }),
            cull: !kind.double_sided,
            mirrored: kind.mirrored,
            depth_write: kind.alpha != Alpha::Blend,
            blend: kind.alpha == Alpha::Blend,
            alpha_to_coverage: kind.alpha == Alpha::Mask,
            ..self.surface
        };
        spec.build(&self.gpu)
    }
}
