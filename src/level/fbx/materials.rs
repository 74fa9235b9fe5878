//! Imports materials. ufbx maps the shaders of each program to one set of PBR values.

use glam::{Vec3, Vec4};
use ufbx::{MaterialMap, SceneRoot, ShaderType, Texture};

use super::convert::vec4;
use super::textures::{TextureImporter, file_of, path_of};
use crate::level::image::Channel;
use crate::level::imported::{ImportedMaterial, ImportedScene};
use crate::level::io::sources::Sources;
use crate::level::material::{AlphaMode, Material, OPAQUE_ALPHA, TextureSlot};

/// Exporters write any shininess into a Phong material, often one that would make a wall a mirror.
const MIN_PHONG_ROUGHNESS: f32 = 0.5;
/// The parts of names by which a normal map is told from a height map.
const NORMAL_MAP_HINTS: [&str; 5] = ["norm", "nrm", "_nor", "_ddn", "_n."];

fn value_or(map: &MaterialMap, default: f32) -> Vec4 {
    let value = vec4(map.value_vec4);
    match map.value_components {
        _ if !(map.has_value && value.is_finite()) => Vec4::splat(default),
        1 => Vec4::splat(value.x.max(0.0)),
        _ => value.max(Vec4::ZERO),
    }
}

/// The factor on a map's texture, or its value where it has none. A texture replaces the value.
fn factor(map: &MaterialMap, default: f32) -> Vec4 {
    if file_of(map).is_some() {
        Vec4::ONE
    } else {
        value_or(map, default)
    }
}

fn mean(colour: Vec4) -> f32 {
    colour.truncate().element_sum() / 3.0
}

fn is_phong(source: &ufbx::Material) -> bool {
    !source.features.pbr.enabled && source.shader_type != ShaderType::BlenderPhong
}

/// Blender's .mtl files hold its roughness in the shininess, and the metalness of a material that
/// reflects in the ambient colour.
fn read_blenders_phong(source: &ufbx::Material, material: &mut Material) {
    const MAX_SHININESS: f32 = 1000.0;
    const REFLECTING_MODELS: [i64; 2] = [3, 6];
    let shininess = value_or(&source.fbx.specular_exponent, 0.0).x;
    if file_of(&source.pbr.roughness).is_none() {
        material.roughness = (1.0 - (shininess / MAX_SHININESS).sqrt()).max(0.0);
    }
    let model = source.element.props.find_prop("illum");
    if model.is_some_and(|it| REFLECTING_MODELS.contains(&it.value_int)) {
        material.metallic = value_or(&source.fbx.ambient_color, 0.0).x.min(1.0);
    }
}

fn opacity(source: &ufbx::Material) -> f32 {
    let property = |name| Some(source.element.props.find_prop(name)?.value_vec4.x as f32);
    let fbx = &source.fbx;
    let opacity = if source.pbr.opacity.has_value {
        mean(value_or(&source.pbr.opacity, 1.0))
    } else if let Some(opacity) = property("Opacity").or(property("Tr").map(|it| 1.0 - it)) {
        opacity
    } else {
        1.0 - value_or(&fbx.transparency_factor, 0.0).x
            * mean(value_or(&fbx.transparency_color, 1.0))
    };
    if opacity.is_nan() {
        1.0
    } else {
        opacity.clamp(0.0, 1.0)
    }
}

/// An OBJ's bump map is a height map to most programs, but Blender writes its normal map there.
fn normal_map(source: &ufbx::Material, is_from_blender: bool) -> Option<&Texture> {
    let texture = file_of(&source.pbr.normal_map)?;
    let is_bump = file_of(&source.fbx.bump).is_some_and(|it| it.file_index == texture.file_index);
    let name = path_of(texture).to_lowercase();
    let is_named_so = NORMAL_MAP_HINTS.iter().any(|hint| name.contains(hint));
    (!is_bump || is_from_blender || is_named_so).then_some(texture)
}

fn import(
    source: &ufbx::Material,
    is_from_blender: bool,
    textures: &mut TextureImporter,
) -> Material {
    let (pbr, fbx) = (&source.pbr, &source.fbx);
    let opacity_maps = [
        &pbr.opacity,
        &fbx.transparency_color,
        &fbx.transparency_factor,
    ];
    let opacity_map = opacity_maps.into_iter().find_map(file_of);
    let alpha = if opacity_map.is_some() {
        1.0
    } else {
        opacity(source)
    };
    // A library that is missing leaves its materials with no values.
    let grey = Material::fallback().base_colour.x;
    let colour = factor(&pbr.base_color, grey) * value_or(&pbr.base_factor, 1.0).x;
    let emissive = factor(&pbr.emission_color, 0.0) * value_or(&pbr.emission_factor, 1.0).x;
    let mut material = Material {
        base_colour: colour.min(Vec4::ONE).with_w(alpha),
        roughness: factor(&pbr.roughness, 1.0).x.min(1.0),
        metallic: factor(&pbr.metalness, 0.0).x.min(1.0),
        emissive: emissive.truncate(),
        ..Material::matte(Vec3::ONE)
    };
    let mut roughness_map = file_of(&pbr.roughness);
    if is_phong(source) && is_from_blender {
        read_blenders_phong(source, &mut material);
    } else if is_phong(source) && alpha >= OPAQUE_ALPHA {
        // Its texture is of shininess, not of roughness.
        roughness_map = None;
        material.roughness = value_or(&pbr.roughness, 1.0)
            .x
            .clamp(MIN_PHONG_ROUGHNESS, 1.0);
    }
    if source.features.pbr.enabled && source.features.transmission.enabled {
        material.transmission = value_or(&pbr.transmission_factor, 0.0).x.min(1.0);
    }
    if alpha < OPAQUE_ALPHA || opacity_map.is_some() {
        material.file_alpha_mode = AlphaMode::Blend;
    }
    if material.file_alpha_mode == AlphaMode::Blend || material.transmission > 0.0 {
        material.alpha_mode = AlphaMode::Blend;
    }
    let mut set = |slot: TextureSlot, base, channels: &[_]| {
        material.textures[slot as usize] = textures.import(base, channels);
    };
    set(
        TextureSlot::BaseColour,
        file_of(&pbr.base_color),
        &[(Channel::Opacity, opacity_map)],
    );
    set(
        TextureSlot::MetallicRoughness,
        None,
        &[
            (Channel::Roughness, roughness_map),
            (Channel::Metalness, file_of(&pbr.metalness)),
        ],
    );
    set(
        TextureSlot::Normal,
        normal_map(source, is_from_blender),
        &[],
    );
    set(TextureSlot::Emissive, file_of(&pbr.emission_color), &[]);
    material
}

/// Imports every material, each under its index in ufbx's list, and the images that they use. One
/// more follows them, for faces that have none.
pub fn import_all<'a>(
    file: &SceneRoot,
    is_from_blender: bool,
    sources: &'a Sources,
    scene: &mut ImportedScene<'a>,
) {
    let mut textures = TextureImporter::new(file, is_from_blender, sources);
    for source in &file.materials {
        scene.materials.push(ImportedMaterial {
            name: (*source.element.name).into(),
            distinct_index: source.element.typed_id,
        });
        scene
            .distinct_materials
            .push(import(source, is_from_blender, &mut textures));
    }
    // These formats have no rule for winding, so it too shows both sides.
    let grey = Material::fallback().base_colour.truncate();
    scene.materials.push(ImportedMaterial {
        name: "".into(),
        distinct_index: file.materials.len() as u32,
    });
    scene.distinct_materials.push(Material::matte(grey));
    scene.images = textures.images;
}
