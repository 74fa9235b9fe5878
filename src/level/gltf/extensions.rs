//! Decides what happens to a file for each glTF extension that it uses or requires.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::error::{Result, excerpt, printable};
use crate::level::io::errors::unsupported;

const SUPPORTED: &[&str] = &[
    "CESIUM_RTC",
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_implicit_shapes",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_physics_rigid_bodies",
    "KHR_texture_transform",
    "MOZ_hubs_components",
    "MOZ_lightmap",
    "MOZ_texture_rgbe",
    "OMI_physics_body",
    "OMI_physics_shape",
    "OMI_spawn_point",
];
pub const MESHOPT: [&str; 2] = ["KHR_meshopt_compression", "EXT_meshopt_compression"];
pub const DRACO: &str = "KHR_draco_mesh_compression";
const BASIS: &str = "KHR_texture_basisu";

/// The name prefixes of extensions that refine a material, which is still recognisable without
/// them.
const MATERIAL_PREFIXES: &[&str] = &[
    "ADOBE_materials_",
    "EXT_materials_",
    "KHR_blend",
    "KHR_materials_",
    "KHR_technique",
    "MSFT_packing_",
    "NV_materials_",
];
/// The name prefixes of extensions for image formats, beside which a file may have a plain
/// fallback.
const TEXTURE_PREFIXES: &[&str] = &[
    "EXT_texture_",
    "GOOGLE_texture_",
    "MOZ_texture_",
    "MSFT_texture_",
    BASIS,
];
/// The name prefixes of extensions for metadata, motion, sound, light and behaviour. The triangles
/// are the same without them.
const IGNORED_PREFIXES: &[&str] = &[
    "AGI_",
    "CESIUM_primitive_outline",
    "EXT_instance_features",
    "EXT_lights_",
    "EXT_mesh_features",
    "EXT_mesh_manifold",
    "EXT_structural_metadata",
    "GODOT_single_root",
    "KHR_animation_pointer",
    "KHR_audio",
    "KHR_interactivity",
    "KHR_lights_",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_physics_",
    "KHR_xmp",
    "MSFT_audio_emitter",
    "MSFT_lod",
    "OMI_",
    "VRM",
];

/// Returns a warning if the level will lack something. It fails for an extension that is unknown,
/// or without which the geometry can't be read.
pub fn check_required(name: &str) -> Result<Option<String>> {
    let has_prefix = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    let compresses_geometry = MESHOPT.contains(&name) || name == DRACO;
    if SUPPORTED.contains(&name)
        || cfg!(feature = "decoders") && (compresses_geometry || name == BASIS)
    {
        return Ok(None);
    }
    let consequence = if name == "KHR_materials_volume" {
        "only tints; glass is drawn thin, with no refraction"
    } else if has_prefix(MATERIAL_PREFIXES) {
        "is not drawn; materials that use it look plainer"
    } else if has_prefix(TEXTURE_PREFIXES) {
        "is not read; export the textures as PNG, JPEG or WebP to see them"
    } else if has_prefix(IGNORED_PREFIXES) {
        "is ignored"
    } else if compresses_geometry {
        return Err(unsupported(
            format!("{name} is not in this build"),
            "build with the feature `decoders`",
        ));
    } else {
        return Err(unsupported(
            format!("{name} is not supported"),
            "export the level without it",
        ));
    };
    Ok(Some(format!("{name} {consequence}")))
}

/// A line for each ignored extension that a file uses but does not require.
pub fn ignored(used: &[Value], required: &[Value]) -> Vec<String> {
    const MAX_LINES: usize = 50;
    const MAX_NAME_CHARS: usize = 100;

    let mut optional = BTreeSet::from_iter(used.iter().filter_map(Value::as_str));
    for name in required.iter().filter_map(Value::as_str) {
        optional.remove(name);
    }
    let line = |name| {
        let name = printable(&excerpt(name, MAX_NAME_CHARS));
        check_required(&name).unwrap_or_else(|_| Some(format!("{name} is ignored")))
    };
    optional
        .into_iter()
        .filter_map(line)
        .take(MAX_LINES)
        .collect()
}
