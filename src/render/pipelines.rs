//! The graphics pipelines: the fixed ones, and those that a level's materials need.

use std::ffi::CStr;
use std::sync::Arc;

use ash::vk::{self, Format, SampleCountFlags as Samples};

use super::vulkan::{Blend, Gpu, Owned, PipelineSpec, VertexAttribute, VertexStream};
use crate::error::Result;
use crate::level::{AlphaMode, Material};

macro_rules! shader {
    ($name:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".spv"))
    };
}

const FLOAT: VertexAttribute = VertexAttribute {
    format: Format::R32_SFLOAT,
    bytes: 4,
};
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
/// A level's vertex buffers, of `LevelVertex` and of `GpuInstance`.
const LEVEL_STREAMS: &[VertexStream] = &[
    VertexStream {
        rate: vk::VertexInputRate::VERTEX,
        attributes: &[FLOAT3, NORMAL, NORMAL, FLOAT4, COLOUR],
    },
    VertexStream {
        rate: vk::VertexInputRate::INSTANCE,
        attributes: &[FLOAT4, FLOAT4, FLOAT4, FLOAT4, FLOAT, UINT],
    },
];
/// The overlay's vertex buffer, of the canvas's vertices.
const OVERLAY_STREAMS: &[VertexStream] = &[VertexStream {
    rate: vk::VertexInputRate::VERTEX,
    attributes: &[FLOAT3, FLOAT2, COLOUR, UINT],
}];

/// The base from which all pipelines are derived: that of an opaque surface in the main pass.
pub fn surface_spec(
    render_pass: vk::RenderPass,
    layout: vk::PipelineLayout,
    samples: Samples,
) -> PipelineSpec {
    PipelineSpec {
        spirv: shader!("surface_plain"),
        vertex_entry: c"vertex",
        fragment_entry: Some(c"fragment"),
        streams: LEVEL_STREAMS,
        render_pass,
        layout,
        samples,
        cull_back_faces: false,
        mirrored: false,
        depth_test: vk::CompareOp::GREATER_OR_EQUAL,
        depth_write: true,
        depth_bias: false,
        blend: Blend::Replace,
        depth_only: false,
    }
}

/// The pipeline that copies one view's depth, from an image with this many samples.
pub fn depth_export_spec(
    render_pass: vk::RenderPass,
    layout: vk::PipelineLayout,
    source: Samples,
) -> PipelineSpec {
    PipelineSpec {
        spirv: shader!("depth_export"),
        fragment_entry: Some(if source == Samples::TYPE_1 {
            c"single_sampled"
        } else {
            c"multisampled"
        }),
        streams: &[],
        depth_test: vk::CompareOp::ALWAYS,
        depth_only: true,
        ..surface_spec(render_pass, layout, Samples::TYPE_1)
    }
}

/// The sides of triangles that the depth prepass draws.
#[derive(Clone, Copy)]
pub enum Facing {
    Front,
    MirroredFront,
    Both,
}

impl Facing {
    fn spec(self, base: PipelineSpec) -> PipelineSpec {
        PipelineSpec {
            cull_back_faces: !matches!(self, Self::Both),
            mirrored: matches!(self, Self::MirroredFront),
            depth_bias: true,
            ..base
        }
    }
}

/// The textures that a variant of the surface shaders can sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Maps {
    Colour,
    All,
    /// All, as tiles of an atlas.
    Atlas,
}

/// The fragment shaders of shaders/surface.wgsl.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum SurfaceShader {
    Full,
    Matte,
    CutOut,
    /// Draws only those parts of a blended material that hide what is behind them.
    SolidParts,
    /// Draws a door that is fading.
    Fading,
    /// Gives what is behind tinted glass its hue.
    Tint,
}

impl SurfaceShader {
    fn entry_point(self) -> &'static CStr {
        match self {
            Self::Full => c"fragment",
            Self::Matte => c"matte",
            Self::CutOut => c"cut_out",
            Self::SolidParts => c"solid_parts",
            Self::Fading => c"fading",
            Self::Tint => c"tint",
        }
    }
}

/// The properties of a material and an instance that need a pipeline of their own. Keys sort in the
/// order of drawing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PipelineKey {
    pub alpha: AlphaMode,
    maps: Maps,
    pub shader: SurfaceShader,
    double_sided: bool,
    /// Whether the back faces show only where the mesh is cut open.
    is_solid: bool,
    mirrored: bool,
}

impl PipelineKey {
    pub fn new(material: &Material, mirrored: bool, is_solid: bool) -> Self {
        Self {
            alpha: material.alpha_mode,
            maps: match material.atlas_uv_set() {
                Some(_) => Maps::Atlas,
                None if material.has_extra_maps() => Maps::All,
                None => Maps::Colour,
            },
            shader: match material.alpha_mode {
                AlphaMode::Mask => SurfaceShader::CutOut,
                _ if material.is_matte() => SurfaceShader::Matte,
                _ => SurfaceShader::Full,
            },
            double_sided: material.double_sided,
            is_solid,
            mirrored,
        }
    }

    /// A key for each shader that surfaces are drawn with, and its name.
    pub fn one_of_each() -> impl Iterator<Item = (String, Self)> {
        use SurfaceShader::{CutOut, Fading, Full, Matte, SolidParts, Tint};

        let shaders = [Matte, Full, CutOut, SolidParts, Fading, Tint];
        let plain = Self::new(&Material::fallback(), false, false);
        [Maps::Colour, Maps::All, Maps::Atlas]
            .into_iter()
            .flat_map(move |maps| {
                shaders.map(|shader| {
                    (
                        format!("{shader:?}, maps: {maps:?}"),
                        Self {
                            maps,
                            shader,
                            ..plain
                        },
                    )
                })
            })
    }

    pub fn facing(self) -> Facing {
        match (self.double_sided && !self.is_solid, self.mirrored) {
            (true, _) => Facing::Both,
            (false, true) => Facing::MirroredFront,
            (false, false) => Facing::Front,
        }
    }

    /// The key for the solid parts of a blended surface, which are drawn, and cast shadows, like an
    /// alpha-masked one.
    pub fn solid_parts(self) -> Self {
        Self {
            alpha: AlphaMode::Mask,
            shader: SurfaceShader::SolidParts,
            ..self
        }
    }

    /// The key for the same surface on a door that is fading.
    pub fn fading(self) -> Self {
        Self {
            alpha: AlphaMode::Blend,
            shader: SurfaceShader::Fading,
            ..self
        }
    }

    /// The key that goes before this one if the surface is tinted glass.
    pub fn tint(self) -> Option<Self> {
        (self.shader == SurfaceShader::Full).then_some(Self {
            shader: SurfaceShader::Tint,
            ..self
        })
    }

    /// The key's pipeline. With `is_clipped` its shader discards what is in the hole or outside the
    /// clip box.
    pub fn spec(self, base: PipelineSpec, is_clipped: bool) -> PipelineSpec {
        PipelineSpec {
            spirv: match (self.maps, is_clipped) {
                (Maps::Colour, false) => base.spirv,
                (Maps::All, false) => shader!("surface_mapped"),
                (Maps::Atlas, false) => shader!("surface_atlas"),
                (Maps::Colour, true) => shader!("clipped_plain"),
                (Maps::All, true) => shader!("clipped_mapped"),
                (Maps::Atlas, true) => shader!("clipped_atlas"),
            },
            fragment_entry: Some(self.shader.entry_point()),
            cull_back_faces: !self.double_sided || self.is_solid && !is_clipped,
            mirrored: self.mirrored,
            depth_write: self.alpha != AlphaMode::Blend,
            depth_bias: true,
            blend: match (self.shader, self.alpha) {
                (SurfaceShader::Tint, _) => Blend::Multiply,
                (_, AlphaMode::Blend) => Blend::Over,
                _ => Blend::Replace,
            },
            ..base
        }
    }
}

/// The pipelines that do not depend on a level.
pub struct FixedPipelines {
    pub sky: Owned<vk::Pipeline>,
    /// The fade and the vignette.
    pub fade: Owned<vk::Pipeline>,
    pub overlay_depth_tested: Owned<vk::Pipeline>,
    pub flat_triangles: Owned<vk::Pipeline>,
    pub flat_lines: Owned<vk::Pipeline>,
    pub picture: Owned<vk::Pipeline>,
    pub overlay_on_top: Owned<vk::Pipeline>,
    /// Gives what is drawn on top its own depth.
    pub depth_on_top: Owned<vk::Pipeline>,
    pub depth_in_front: Owned<vk::Pipeline>,
    pub opaque_caster: Owned<vk::Pipeline>,
    pub clipped_caster: Owned<vk::Pipeline>,
    pub masked_caster: Owned<vk::Pipeline>,
    pub tinted_caster: Owned<vk::Pipeline>,
    /// The depth prepass, for each kind of [`Facing`].
    pub depth_prepass: [Owned<vk::Pipeline>; 3],
}

impl FixedPipelines {
    /// # Safety
    /// The render passes and the layout must be those of one render context, which is to keep
    /// the pipelines.
    pub unsafe fn new(
        gpu: &Arc<Gpu>,
        surface_spec: PipelineSpec,
        shadow_pass: vk::RenderPass,
        tint_pass: vk::RenderPass,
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
            depth_test: vk::CompareOp::ALWAYS,
            blend: Blend::Over,
            ..sky
        };
        let depth_tested = PipelineSpec {
            spirv: shader!("overlay"),
            streams: OVERLAY_STREAMS,
            blend: Blend::Over,
            ..surface_spec
        };
        let flat_triangles = PipelineSpec {
            vertex_entry: c"flat_triangle",
            fragment_entry: Some(c"plain"),
            streams: &[VertexStream {
                rate: vk::VertexInputRate::VERTEX,
                attributes: &[FLOAT2],
            }],
            ..depth_tested
        };
        let flat_lines = PipelineSpec {
            vertex_entry: c"flat_line",
            streams: &[VertexStream {
                rate: vk::VertexInputRate::INSTANCE,
                attributes: &[FLOAT4],
            }],
            ..flat_triangles
        };
        let on_top = PipelineSpec {
            depth_test: vk::CompareOp::ALWAYS,
            depth_write: false,
            ..depth_tested
        };
        let picture = PipelineSpec {
            fragment_entry: Some(c"picture"),
            ..on_top
        };
        let depth_in_front = PipelineSpec {
            fragment_entry: Some(c"solid_parts"),
            blend: Blend::Keep,
            ..depth_tested
        };
        let depth_on_top = PipelineSpec {
            depth_test: vk::CompareOp::ALWAYS,
            ..depth_in_front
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
        let tinted = PipelineSpec {
            fragment_entry: Some(c"tinted"),
            render_pass: tint_pass,
            depth_write: false,
            blend: Blend::Multiply,
            depth_only: false,
            ..masked
        };
        let prepass = |facing: Facing| PipelineSpec {
            vertex_entry: c"depth_vertex",
            fragment_entry: None,
            blend: Blend::Keep,
            ..facing.spec(surface_spec)
        };
        // SAFETY: the shaders were written for these streams and this layout.
        unsafe {
            Ok(Self {
                sky: sky.build(gpu, "sky")?,
                fade: fade.build(gpu, "veil")?,
                overlay_depth_tested: depth_tested.build(gpu, "overlay in depth")?,
                flat_triangles: flat_triangles.build(gpu, "flat triangles")?,
                flat_lines: flat_lines.build(gpu, "flat lines")?,
                picture: picture.build(gpu, "picture")?,
                overlay_on_top: on_top.build(gpu, "overlay on top")?,
                depth_on_top: depth_on_top.build(gpu, "depth on top")?,
                depth_in_front: depth_in_front.build(gpu, "depth in front")?,
                opaque_caster: opaque.build(gpu, "opaque shadow caster")?,
                clipped_caster: clipped.build(gpu, "trimmed shadow caster")?,
                masked_caster: masked.build(gpu, "masked shadow caster")?,
                tinted_caster: tinted.build(gpu, "tinted shadow caster")?,
                depth_prepass: [
                    prepass(Facing::Front).build(gpu, "depth of fronts")?,
                    prepass(Facing::MirroredFront).build(gpu, "depth of mirrored fronts")?,
                    prepass(Facing::Both).build(gpu, "depth of both sides")?,
                ],
            })
        }
    }
}
