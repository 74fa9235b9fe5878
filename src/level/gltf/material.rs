//! Reads glTF's materials, with their textures and samplers.

use glam::{Affine2, Vec2, Vec3, Vec4};
use serde_json::Value;

use super::document::{Document, MAX_COLOUR_VALUE, ValueExt};
use crate::level::material::{AlphaMode, Material, Sampler, TextureRef, TextureSlot, WrapMode};

/// glTF names a sampler's modes by their numbers in OpenGL.
const NEAREST: usize = 9728;
const CLAMP_TO_EDGE: usize = 33071;
const MIRRORED_REPEAT: usize = 33648;

/// The lowest light map intensity, since the shader takes 0 for no light map at all.
const MIN_LIGHT_MAP_INTENSITY: f32 = 1e-6;

/// Reads the material whose index in the file is `index`.
pub fn read(
    document: &Document,
    index: usize,
    json: &Value,
    warnings: &mut Vec<String>,
) -> Material {
    let extensions = &json["extensions"];
    let pbr = &json["pbrMetallicRoughness"];
    let gloss = extensions.get("KHR_materials_pbrSpecularGlossiness");
    let (colour, colour_map, surface_map) = match gloss {
        Some(gloss) => (
            &gloss["diffuseFactor"],
            &gloss["diffuseTexture"],
            &gloss["specularGlossinessTexture"],
        ),
        None => (
            &pbr["baseColorFactor"],
            &pbr["baseColorTexture"],
            &pbr["metallicRoughnessTexture"],
        ),
    };
    let light_map = &extensions["MOZ_lightmap"];
    let maps = [
        colour_map,
        surface_map,
        &json["normalTexture"],
        &json["occlusionTexture"],
        &json["emissiveTexture"],
        &extensions["KHR_materials_transmission"]["transmissionTexture"],
        light_map,
    ];
    let mut textures = maps.map(|map| {
        let found = read_texture_ref(document, map);
        if found.is_none() && !map.is_null() {
            let place = format!("materials[{index}]: textures[{}]", map["index"]);
            warnings.push(format!("{place} has no image; drawn without it"));
        }
        found
    });
    if let Some(texture) = &mut textures[TextureSlot::LightMap as usize]
        && light_map["texCoord"].is_null()
    {
        texture.uv_set = 1;
    }
    let fraction = |value: &Value, default| value.number_or(default).clamp(0.0, 1.0);
    let transmission = fraction(
        &extensions["KHR_materials_transmission"]["transmissionFactor"],
        0.0,
    );
    let alpha = match json["alphaMode"].as_str().map(str::to_uppercase).as_deref() {
        Some("BLEND") => AlphaMode::Blend,
        Some("MASK") => AlphaMode::Mask,
        _ => AlphaMode::Opaque,
    };
    let strength = extensions["KHR_materials_emissive_strength"]["emissiveStrength"].number_or(1.0);
    Material {
        base_colour: Vec4::from(colour.numbers_or([1.0; 4])).clamp(Vec4::ZERO, Vec4::ONE),
        metallic: fraction(&pbr["metallicFactor"], 1.0),
        roughness: match gloss {
            Some(gloss) => 1.0 - fraction(&gloss["glossinessFactor"], 1.0),
            None => fraction(&pbr["roughnessFactor"], 1.0),
        },
        specular: gloss.map(|gloss| gloss["specularFactor"].colour_or(1.0).min(Vec3::ONE)),
        emissive: json["emissiveFactor"].colour_or(0.0) * strength.clamp(0.0, MAX_COLOUR_VALUE),
        normal_scale: json["normalTexture"]["scale"].number_or(1.0),
        occlusion_strength: fraction(&json["occlusionTexture"]["strength"], 1.0),
        light_map_intensity: light_map["intensity"]
            .number_or(1.0)
            .clamp(MIN_LIGHT_MAP_INTENSITY, MAX_COLOUR_VALUE),
        transmission,
        alpha_mode: if transmission > 0.0 {
            AlphaMode::Blend
        } else {
            alpha
        },
        alpha_cutoff: json["alphaCutoff"].number_or(0.5),
        file_alpha_mode: alpha,
        has_opaque_texels: false,
        double_sided: json["doubleSided"] == true,
        unlit: extensions.get("KHR_materials_unlit").is_some(),
        textures,
    }
}

fn read_texture_ref(document: &Document, info: &Value) -> Option<TextureRef> {
    let texture = document.textures.get(info["index"].as_index()?)?;
    let extension = |name: &str| texture["extensions"][name]["source"].as_index();
    // The plain source comes before Basis because it is less lossy.
    let image = extension("EXT_texture_webp")
        .or(extension("MOZ_texture_rgbe"))
        .or(texture["source"].as_index())
        .or(extension("KHR_texture_basisu"));
    let sampler = texture["sampler"]
        .as_index()
        .and_then(|index| document.samplers.get(index))
        .unwrap_or(&Value::Null);
    let wrap = ["wrapS", "wrapT"].map(|axis| match sampler[axis].as_index() {
        Some(CLAMP_TO_EDGE) => WrapMode::Clamp,
        Some(MIRRORED_REPEAT) => WrapMode::Mirror,
        _ => WrapMode::Repeat,
    });
    let uv_transform = &info["extensions"]["KHR_texture_transform"];
    Some(TextureRef {
        image: image.filter(|&image| image < document.images.len())?,
        sampler: Sampler {
            wrap,
            nearest: sampler["magFilter"].as_index() == Some(NEAREST),
        },
        uv_set: uv_transform["texCoord"]
            .as_index()
            .or(info["texCoord"].as_index())
            .unwrap_or(0)
            .min(1),
        // The angle is anticlockwise in a space whose v points down.
        transform: Affine2::from_scale_angle_translation(
            Vec2::from(uv_transform["scale"].numbers_or([1.0; 2])),
            -uv_transform["rotation"].number_or(0.0),
            Vec2::from(uv_transform["offset"].numbers_or([0.0; 2])),
        ),
    })
}
