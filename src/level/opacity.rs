//! Finds out how much of a blended material is really see-through. Blender writes BLEND whenever a
//! texture feeds the alpha, also for a brick wall.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;

use glam::{U8Vec4, Vec4};
use rayon::prelude::*;

use super::material::{Alpha, Map, Material, SOLID};
use super::model::Level;
use super::texture::Bitmap;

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

/// The least and the most of each channel of an image.
struct Extremes {
    least: Vec4,
    most: Vec4,
}

impl Extremes {
    fn of(image: &Bitmap) -> Self {
        let mut least = U8Vec4::MAX;
        let mut most = U8Vec4::MIN;
        for &pixel in image.rgba.as_chunks::<4>().0 {
            least = least.min(pixel.into());
            most = most.max(pixel.into());
        }
        Self {
            least: least.as_vec4() / 255.0,
            most: most.as_vec4() / 255.0,
        }
    }
}

/// The range of one channel of a map. One that is absent or broken counts as white.
fn range_of(
    images: &HashMap<usize, Extremes>,
    material: &Material,
    map: Map,
    channel: usize,
) -> RangeInclusive<f32> {
    match material
        .texture(map)
        .and_then(|texture| images.get(&texture.image))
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
    images: &HashMap<usize, Extremes>,
    given: &Material,
    least_vertex_alpha: f32,
) -> Material {
    let mut material = given.clone();
    if material.alpha != Alpha::Blend {
        return material;
    }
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
    let deciding: BTreeSet<usize> = level.materials.iter().flat_map(deciding_images).collect();
    let measure = |index: usize| Some((index, Extremes::of(level.images.get(index)?.as_ref()?)));
    let images = deciding.into_par_iter().filter_map(measure).collect();
    let materials = level.materials.iter().zip(least_vertex_alphas(level));
    level.materials = materials
        .map(|(material, least)| refined(&images, material, least))
        .collect();
}
