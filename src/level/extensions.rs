//! What becomes of a file that requires an extension.

use super::fault::unsupported;
use crate::error::Result;

const READ: &[&str] = &[
    "CESIUM_RTC",
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_transform",
    "MOZ_hubs_components",
    "MOZ_lightmap",
    "MOZ_texture_rgbe",
    "OMI_spawn_point",
];
pub const MESHOPT: [&str; 2] = ["KHR_meshopt_compression", "EXT_meshopt_compression"];
pub const DRACO: &str = "KHR_draco_mesh_compression";
const BASIS: &str = "KHR_texture_basisu";

/// These refine a material that is still recognisable without them. Each is the start of a name.
const OF_MATERIALS: &[&str] = &[
    "ADOBE_materials_",
    "EXT_materials_",
    "KHR_blend",
    "KHR_materials_",
    "KHR_technique",
    "MSFT_packing_",
    "NV_materials_",
];
/// Kinds of image, beside which a file may have a plain one.
const OF_TEXTURES: &[&str] = &[
    "EXT_texture_",
    "GOOGLE_texture_",
    "MOZ_texture_",
    "MSFT_texture_",
    BASIS,
];
/// Metadata, motion, sound, light and behaviour: the triangles are the same without them.
const BESIDE_THE_TRIANGLES: &[&str] = &[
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
    "KHR_implicit_shapes",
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
    let is_among = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    let packs_geometry = MESHOPT.contains(&name) || name == DRACO;
    if READ.contains(&name) || cfg!(feature = "decoders") && (packs_geometry || name == BASIS) {
        return Ok(None);
    }
    let consequence = if is_among(OF_MATERIALS) {
        "is not drawn; materials that use it look plainer"
    } else if is_among(OF_TEXTURES) {
        "is not read; export the textures as PNG, JPEG or WebP to see them"
    } else if is_among(BESIDE_THE_TRIANGLES) {
        "is ignored"
    } else if packs_geometry {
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
