//! Finds out how much of a blended material is really transparent. Blender writes BLEND whenever a
//! texture feeds the alpha, also for a brick wall.

use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::level::image::LevelImage;
use crate::level::material::{AlphaMode, Material, OPAQUE_ALPHA, TextureSlot};
use crate::level::model::Level;

const RED: usize = 0;
const ALPHA: usize = 3;

/// The images that decide a material's alpha mode. Collision depends on that, so they are always
/// decoded.
pub fn opacity_images(material: &Material) -> Vec<usize> {
    let mut maps = Vec::new();
    if material.alpha_mode == AlphaMode::Blend {
        maps.extend(material.texture(TextureSlot::Transmission));
        if material.file_alpha_mode != AlphaMode::Opaque && material.base_colour.w >= OPAQUE_ALPHA {
            maps.extend(material.texture(TextureSlot::BaseColour));
        }
    }
    maps.iter().map(|texture| texture.image).collect()
}

/// The range of one channel of a material's texture. A missing or broken texture counts as white.
fn channel_range(
    images: &[Option<Arc<LevelImage>>],
    material: &Material,
    slot: TextureSlot,
    channel: usize,
) -> RangeInclusive<f32> {
    match material
        .texture(slot)
        .and_then(|texture| images[texture.image].as_ref()?.channel_range.as_ref())
    {
        Some(image) => image.min[channel]..=image.max[channel],
        None => 1.0..=1.0,
    }
}

/// For each material, the minimum alpha of a vertex that is drawn with it.
fn min_vertex_alphas(level: &Level) -> Vec<f32> {
    let mut min = vec![1f32; level.materials.len()];
    for mesh in &level.meshes {
        let index = mesh.material as usize;
        if level.materials[index].alpha_mode != AlphaMode::Opaque {
            min[index] = mesh
                .colours
                .iter()
                .map(|colour| colour.w)
                .fold(min[index], f32::min);
        }
    }
    min
}

fn refine_material(
    images: &[Option<Arc<LevelImage>>],
    original: &Material,
    min_vertex_alpha: f32,
) -> Material {
    let mut material = original.clone();
    let transmitted = channel_range(images, original, TextureSlot::Transmission, RED);
    if 1.0 - material.transmission * transmitted.end() >= OPAQUE_ALPHA {
        material.transmission = 0.0;
        material.textures[TextureSlot::Transmission as usize] = None;
        material.alpha_mode = material.file_alpha_mode;
    }
    if material.alpha_mode != AlphaMode::Blend {
        return material;
    }
    let mut min = 1.0 - material.transmission * transmitted.end();
    let mut max = 1.0 - material.transmission * transmitted.start();
    if material.file_alpha_mode != AlphaMode::Opaque {
        let alphas = channel_range(images, original, TextureSlot::BaseColour, ALPHA);
        min *= material.base_colour.w * alphas.start() * min_vertex_alpha;
        max *= material.base_colour.w * alphas.end();
    }
    if min >= OPAQUE_ALPHA {
        material.alpha_mode = AlphaMode::Opaque;
    } else {
        material.has_opaque_texels = max >= OPAQUE_ALPHA;
    }
    material
}

/// Makes opaque the materials with nothing transparent in them, and records which of the blended
/// ones have opaque texels.
pub fn refine_materials(level: &mut Level) {
    for (index, min) in min_vertex_alphas(level).into_iter().enumerate() {
        let material = &mut level.materials[index];
        if material.alpha_mode == AlphaMode::Blend {
            *material = refine_material(&level.images, material, min);
        }
        material.has_vertex_alpha = min < OPAQUE_ALPHA;
        if material.alpha_mode == AlphaMode::Mask && material.alpha_cutoff <= 0.0 {
            material.alpha_mode = AlphaMode::Opaque;
        }
    }
}
