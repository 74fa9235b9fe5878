//! Deduplicates a level's materials, and packs their uniforms. Those that differ only in their name
//! or their colour are one, since the colour goes with each instance or vertex.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use glam::{Affine2, Vec3, Vec4};

use crate::level::{Alpha, Map, Material, SOLID, TextureUse};
use crate::render::pass::SurfaceKind;

/// The values of `alpha_mode` in the shader.
const IGNORE_ALPHA: f32 = 0.0;
const BLEND_BY_ALPHA: f32 = 1.0;
const CUT_BY_ALPHA: f32 = 2.0;

/// Mirrors `Material` in shaders/material.wgsl, which describes the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct MaterialUniform {
    colour: Vec4,
    emissive: Vec3,
    cutoff: f32,
    specular: Vec3,
    has_specular: f32,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    transmission: f32,
    alpha_use: f32,
    unlit: f32,
    blends: f32,
    /// The intensity is in x, and the rest is padding.
    light_map_intensity: Vec4,
    uv_rows: [[Vec4; 2]; Map::ALL.len()],
}

impl From<&Material> for MaterialUniform {
    fn from(material: &Material) -> Self {
        let has_normal_map = material.texture(Map::Normal).is_some();
        Self {
            colour: material.colour,
            emissive: material.emissive,
            cutoff: if material.alpha == Alpha::Blend {
                SOLID
            } else {
                material.cutoff
            },
            specular: material.specular.unwrap_or_default(),
            has_specular: f32::from(material.specular.is_some()),
            metallic: material.metallic,
            roughness: material.roughness,
            normal_scale: if has_normal_map {
                material.normal_scale
            } else {
                0.0
            },
            occlusion_strength: material.occlusion_strength,
            transmission: material.transmission,
            alpha_use: match material.alpha {
                Alpha::Mask => CUT_BY_ALPHA,
                Alpha::Blend if material.own_alpha != Alpha::Opaque => BLEND_BY_ALPHA,
                Alpha::Blend | Alpha::Opaque => IGNORE_ALPHA,
            },
            unlit: f32::from(material.unlit),
            blends: f32::from(material.alpha == Alpha::Blend),
            light_map_intensity: match material.texture(Map::Light) {
                Some(_) => Vec4::X * material.light_map_intensity,
                None => Vec4::ZERO,
            },
            uv_rows: material.textures.map(uv_rows),
        }
    }
}

/// The rows of a texture's UV transform, each with the index of its UV set in w.
fn uv_rows(texture: Option<TextureUse>) -> [Vec4; 2] {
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
pub struct Palette {
    /// The distinct materials, all with a white base colour.
    pub materials: Vec<Material>,
    /// For each of the level's materials, its index in `materials`.
    numbers: Vec<u32>,
}

impl Palette {
    pub fn of(level_materials: &[Material]) -> Self {
        let mut materials = Vec::new();
        let mut known = HashMap::new();
        let intern = |material: &Material| {
            let white = Material {
                colour: Vec3::ONE.extend(material.colour.w),
                ..material.clone()
            };
            let key = (
                bytemuck::bytes_of(&MaterialUniform::from(&white)).to_vec(),
                white
                    .textures
                    .map(|map| map.map(|it| (it.image, it.sampler))),
                SurfaceKind::of(&white, false),
                white.has_solid_parts,
            );
            *known.entry(key).or_insert_with(|| {
                materials.push(white);
                materials.len() as u32 - 1
            })
        };
        let indices = level_materials.iter().map(intern).collect();
        Self {
            materials,
            numbers: indices,
        }
    }

    /// The index in the palette of one of the level's materials.
    pub fn number_of(&self, material: u32) -> u32 {
        self.numbers[material as usize]
    }
}
