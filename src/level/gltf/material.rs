//! Reads glTF's materials, with their textures and samplers.

use glam::{Affine2, Vec2, Vec3, Vec4};
use serde_json::Value;

use super::document::{Document, MAX_COLOUR_VALUE, ValueExt};
use crate::level::material::{
    AlphaMode, DIELECTRIC_F0, Material, OPAQUE_ALPHA, Sampler, TextureRef, TextureSlot, WrapMode,
};

/// glTF names a sampler's modes by their numbers in OpenGL.
const NEAREST: usize = 9728;
const LINEAR: usize = 9729;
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
    let specular = &extensions["KHR_materials_specular"];
    let maps = [
        colour_map,
        surface_map,
        &json["normalTexture"],
        &json["occlusionTexture"],
        &json["emissiveTexture"],
        &extensions["KHR_materials_transmission"]["transmissionTexture"],
        light_map,
        gloss.map_or(&specular["specularColorTexture"], |_| surface_map),
        &specular["specularTexture"],
    ];
    let mut textures = maps.map(|map| read_texture_ref(document, map));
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
    let mut material = Material {
        base_colour: Vec4::from(colour.numbers_or([1.0; 4])).clamp(Vec4::ZERO, Vec4::ONE),
        metallic: gloss.map_or(fraction(&pbr["metallicFactor"], 1.0), |_| 0.0),
        roughness: match gloss {
            Some(gloss) => 1.0 - fraction(&gloss["glossinessFactor"], 1.0),
            None => fraction(&pbr["roughnessFactor"], 1.0),
        },
        specular: match gloss {
            Some(gloss) => gloss["specularFactor"].colour_or(1.0).min(Vec3::ONE),
            None => {
                specular["specularColorFactor"].colour_or(1.0)
                    * f0_from_ior(&extensions["KHR_materials_ior"]["ior"])
            }
        },
        specular_strength: fraction(&specular["specularFactor"], 1.0),
        has_glossiness: gloss.is_some(),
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
        has_vertex_alpha: false,
        double_sided: json["doubleSided"] == true,
        unlit: extensions.get("KHR_materials_unlit").is_some(),
        textures,
    };
    for (slot, map) in TextureSlot::ALL.into_iter().zip(maps) {
        if material.texture(slot).is_none() && !map.is_null() {
            material.drop_map(slot);
            let place = format!("materials[{index}]: textures[{}]", map["index"]);
            let warning = format!("{place} has no image; drawn without it");
            if !warnings
                .iter()
                .rev()
                .take(maps.len())
                .any(|earlier| *earlier == warning)
            {
                warnings.push(warning);
            }
        }
    }
    if transmission > 0.0 {
        material.base_colour *= volume_tint(&extensions["KHR_materials_volume"]).extend(1.0);
    } else if is_from_ifcopenshell(document) && material.base_colour.w >= OPAQUE_ALPHA {
        material.roughness = 1.0;
    }
    material
}

/// IfcOpenShell writes one over IFC's specular exponent as the roughness. Revit gives that exponent
/// as 64 or 128 for any material, which would make mirrors of walls and ceilings.
fn is_from_ifcopenshell(document: &Document) -> bool {
    let generator = document.asset["generator"].as_str();
    generator.is_some_and(|name| name.contains("IfcOpenShell"))
}

/// The reflectance at normal incidence for an index of refraction, in which 0 stands for infinity.
fn f0_from_ior(ior: &Value) -> f32 {
    match ior.number_or(f32::NAN) {
        0.0 => 1.0,
        ior @ 1.0.. => ((ior - 1.0) / (ior + 1.0)).powi(2),
        _ => DIELECTRIC_F0,
    }
}

/// The colour that light has after the thickness of a volume, by Beer's law.
fn volume_tint(volume: &Value) -> Vec3 {
    let distance = volume["attenuationDistance"].number_or(f32::INFINITY);
    let depth = volume["thicknessFactor"].number_or(0.0) / distance;
    let colour = volume["attenuationColor"].colour_or(1.0).min(Vec3::ONE);
    colour.powf(depth.max(0.0))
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
            no_mipmaps: matches!(sampler["minFilter"].as_index(), Some(NEAREST | LINEAR)),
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
