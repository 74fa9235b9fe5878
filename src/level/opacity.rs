//! Finds out how much of a blended material is really transparent. Blender writes BLEND whenever a
//! texture feeds the alpha, also for a brick wall.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::material::{Alpha, Map, Material, SOLID};
use super::model::Level;
use super::texture::LevelImage;

const RED: usize = 0;
const ALPHA: usize = 3;

/// The images that decide a material's alpha mode. Collision depends on that, so they are always
/// decoded.
pub fn deciding_images(material: &Material) -> Vec<usize> {
    let mut maps = Vec::new();
    if material.alpha == Alpha::Blend {
        maps.extend(material.texture(Map::Transmission));
        if material.own_alpha != Alpha::Opaque && material.colour.w >= SOLID {
            maps.extend(material.texture(Map::Colour));
        }
    }
    maps.iter().map(|texture| texture.image).collect()
}

/// The range of one channel of a material's texture. A missing or broken texture counts as white.
fn range_of(
    images: &[Option<Arc<LevelImage>>],
    material: &Material,
    slot: Map,
    channel: usize,
) -> RangeInclusive<f32> {
    match material
        .texture(slot)
        .and_then(|texture| images[texture.image].as_ref()?.extremes.as_ref())
    {
        Some(image) => image.least[channel]..=image.most[channel],
        None => 1.0..=1.0,
    }
}

/// For each material, the minimum alpha of a vertex that is drawn with it.
fn least_vertex_alphas(level: &Level) -> Vec<f32> {
    let mut min = vec![1f32; level.materials.len()];
    for mesh in &level.meshes {
        let index = mesh.material as usize;
        if level.materials[index].alpha == Alpha::Blend {
            min[index] = mesh
                .colours
                .iter()
                .map(|colour| colour.w)
                .fold(min[index], f32::min);
        }
    }
    min
}

fn refined(
    images: &[Option<Arc<LevelImage>>],
    original: &Material,
    min_vertex_alpha: f32,
) -> Material {
    let mut material = original.clone();
    let transmitted = range_of(images, original, Map::Transmission, RED);
    if 1.0 - material.transmission * transmitted.end() >= SOLID {
        material.transmission = 0.0;
        material.textures[Map::Transmission as usize] = None;
        material.alpha = material.own_alpha;
    }
    if material.alpha != Alpha::Blend {
        return material;
    }
    let mut min = 1.0 - material.transmission * transmitted.end();
    let mut max = 1.0 - material.transmission * transmitted.start();
    if material.own_alpha != Alpha::Opaque {
        let alphas = range_of(images, original, Map::Colour, ALPHA);
        min *= material.colour.w * alphas.start() * min_vertex_alpha;
        max *= material.colour.w * alphas.end();
    }
    if min >= SOLID {
        material.alpha = Alpha::Opaque;
    } else {
        material.has_solid_parts = max >= SOLID;
    }
    material
}

/// Makes opaque the blended materials with nothing transparent in them, and records which of the
/// rest have opaque texels.
pub fn refine_materials(level: &mut Level) {
    for (index, min) in least_vertex_alphas(level).into_iter().enumerate() {
        let material = &mut level.materials[index];
        if material.alpha == Alpha::Blend {
            *material = refined(&level.images, material, min);
        }
    }
}
