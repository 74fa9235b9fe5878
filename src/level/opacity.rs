//! Finds out how much of a blended material is really see-through. Blender writes BLEND whenever a
//! texture feeds the alpha, also for a brick wall.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::material::{Alpha, Map, Material, SOLID};
use super::model::Level;
use super::texture::LevelImage;

const RED: usize = 0;
const ALPHA: usize = 3;

/// The images that decide a material's kind. Collision depends on that, so they are always decoded.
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

/// The range of one channel of a map. One that is absent or broken counts as white.
fn range_of(
    images: &[Option<Arc<LevelImage>>],
    material: &Material,
    map: Map,
    channel: usize,
) -> RangeInclusive<f32> {
    match material
        .texture(map)
        .and_then(|texture| images[texture.image].as_ref()?.extremes.as_ref())
    {
        Some(image) => image.least[channel]..=image.most[channel],
        None => 1.0..=1.0,
    }
}

/// For each material, the least alpha of a vertex that is drawn with it.
fn least_vertex_alphas(level: &Level) -> Vec<f32> {
    let mut least = vec![1f32; level.materials.len()];
    for mesh in &level.meshes {
        let index = mesh.material as usize;
        if level.materials[index].alpha == Alpha::Blend {
            least[index] = mesh
                .colours
                .iter()
                .map(|colour| colour.w)
                .fold(least[index], f32::min);
        }
    }
    least
}

fn refined(
    images: &[Option<Arc<LevelImage>>],
    given: &Material,
    least_vertex_alpha: f32,
) -> Material {
    let mut material = given.clone();
    let transmitted = range_of(images, given, Map::Transmission, RED);
    if 1.0 - material.transmission * transmitted.end() >= SOLID {
        material.transmission = 0.0;
        material.textures[Map::Transmission as usize] = None;
        material.alpha = material.own_alpha;
    }
    if material.alpha != Alpha::Blend {
        return material;
    }
    let mut least = 1.0 - material.transmission * transmitted.end();
    let mut most = 1.0 - material.transmission * transmitted.start();
    if material.own_alpha != Alpha::Opaque {
        let alphas = range_of(images, given, Map::Colour, ALPHA);
        least *= material.colour.w * alphas.start() * least_vertex_alpha;
        most *= material.colour.w * alphas.end();
    }
    if least >= SOLID {
        material.alpha = Alpha::Opaque;
    } else {
        material.has_solid_parts = most >= SOLID;
    }
    material
}

/// Makes opaque what blends with nothing, and notes which of the rest has parts that hide things.
pub fn refine_materials(level: &mut Level) {
    for (index, least) in least_vertex_alphas(level).into_iter().enumerate() {
        let material = &mut level.materials[index];
        if material.alpha == Alpha::Blend {
            *material = refined(&level.images, material, least);
        }
    }
}
