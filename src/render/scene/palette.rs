//! Deduplicates a level's materials, and packs their uniforms. Those that differ only in their name
//! or their colour are one, since the colour goes with each instance or vertex.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use glam::{Affine2, Vec3, Vec4};

use crate::level::{AlphaMode, Material, OPAQUE_ALPHA, TextureRef, TextureSlot};
use crate::render::pipelines::PipelineKey;
use crate::render::wgsl_layout::assert_mirrors_wgsl;

/// The values of `alpha_mode` in the shader.
const ALPHA_OPAQUE: f32 = 0.0;
const ALPHA_BLEND: f32 = 1.0;
const ALPHA_MASK: f32 = 2.0;
/// An alpha that equals the cutoff is drawn, and must be after interpolation too.
const CUTOFF_MARGIN: f32 = 1e-3;

/// Mirrors `Material` in shaders/material.wgsl, which describes the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct MaterialUniform {
    base_colour: Vec4,
    emissive: Vec3,
    alpha_cutoff: f32,
    specular: Vec3,
    specular_strength: f32,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    transmission: f32,
    alpha_mode: f32,
    unlit: f32,
    is_blended: f32,
    light_map_intensity: f32,
    has_glossiness: f32,
    has_coverage_map: f32,
    is_frosted: f32,

    /// The bits are in the first, and the rest is padding.
    maps: [u32; 4],

    uv_rows: [[Vec4; 2]; TextureSlot::ALL.len()],
}

assert_mirrors_wgsl!(MaterialUniform, Material);

impl From<&Material> for MaterialUniform {
    fn from(material: &Material) -> Self {
        let has_coverage_map = material.texel_cutoff().is_some();
        let slots = material.textures.iter().enumerate();
        Self {
            // A coverage map has the factor and the cutoff in it.
            base_colour: material
                .base_colour
                .max(Vec4::W * f32::from(has_coverage_map)),
            emissive: material.emissive,
            alpha_cutoff: match material.alpha_mode {
                AlphaMode::Blend => OPAQUE_ALPHA,
                _ if has_coverage_map => 0.5,
                _ => material.alpha_cutoff - CUTOFF_MARGIN,
            },
            specular: material.specular,
            specular_strength: material.specular_strength,
            metallic: material.metallic,
            roughness: material.roughness,
            normal_scale: material.normal_scale,
            occlusion_strength: material.occlusion_strength,
            transmission: material.transmission,
            alpha_mode: match material.alpha_mode {
                AlphaMode::Mask => ALPHA_MASK,
                AlphaMode::Blend if material.file_alpha_mode != AlphaMode::Opaque => ALPHA_BLEND,
                AlphaMode::Blend | AlphaMode::Opaque => ALPHA_OPAQUE,
            },
            unlit: f32::from(material.unlit),
            is_blended: f32::from(material.alpha_mode == AlphaMode::Blend),
            light_map_intensity: material.light_map_intensity,
            has_glossiness: f32::from(material.has_glossiness),
            has_coverage_map: f32::from(has_coverage_map),
            is_frosted: f32::from(material.is_frosted()),

            maps: [
                slots
                    .map(|(slot, map)| u32::from(map.is_some()) << slot)
                    .sum(),
                0,
                0,
                0,
            ],

            uv_rows: material.textures.map(uv_rows),
        }
    }
}

/// The rows of a texture's UV transform, each with the index of its UV set in w.
fn uv_rows(texture: Option<TextureRef>) -> [Vec4; 2] {
    let transform = texture.map_or(Affine2::IDENTITY, |texture| texture.transform);
    let set = texture.map_or(0, |texture| texture.uv_set);
    [0, 1].map(|row| {
        transform
            .matrix2
            .row(row)
            .extend(transform.translation[row])
            .extend(set as f32)
    })
}

/// A level's distinct materials.
pub struct MaterialPalette {
    /// The distinct materials, all with a white base colour.
    pub materials: Vec<Material>,
    /// For each of the level's materials, its index in `materials`.
    indices: Vec<u32>,
}

impl MaterialPalette {
    pub fn new(level_materials: &[Material]) -> Self {
        let mut materials = Vec::new();
        let mut known = HashMap::new();
        let intern = |material: &Material| {
            let white = Material {
                base_colour: Vec3::ONE.extend(material.base_colour.w),
                ..material.clone()
            };
            let key = (
                bytemuck::bytes_of(&MaterialUniform::from(&white)).to_vec(),
                white
                    .textures
                    .map(|map| map.map(|it| (it.image, it.sampler))),
                PipelineKey::new(&white, false, false),
                white.has_opaque_texels,
                white.texel_cutoff().map(f32::to_bits),
            );
            *known.entry(key).or_insert_with(|| {
                materials.push(white);
                materials.len() as u32 - 1
            })
        };
        let indices = level_materials.iter().map(intern).collect();
        Self { materials, indices }
    }

    /// The index in the palette of one of the level's materials.
    pub fn index_of(&self, material: u32) -> u32 {
        self.indices[material as usize]
    }
}
