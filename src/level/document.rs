//! The JSON of a glTF file. Geometry uses the gltf crate's types. What only affects the look stays
//! loose JSON, so that an odd material or camera never stops a level from opening.

use glam::Vec3;
use gltf::json;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::fault::{EXPORT_AS_GLTF, broken, unsupported, version_one, wrong};
use super::limits;
use crate::error::{Result, excerpt};

/// The parser's messages quote the file. These many characters of them are shown.
const LONGEST_MESSAGE: usize = 300;

const ALWAYS_READ: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
    "MOZ_hubs_components",
    "OMI_spawn_point",
];
const NEED_DECODERS: &[&str] = &[
    "EXT_meshopt_compression",
    "KHR_draco_mesh_compression",
    "KHR_texture_basisu",
];
/// These refine a material that is still recognisable without them.
const APPROXIMATED: &[&str] = &[
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_dispersion",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_variants",
    "KHR_materials_volume",
];

/// A first pass that stores next to nothing, so that limits hold before the document is built.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Preamble {
    asset: Option<Value>,
    #[serde(default)]
    extensions_required: Vec<String>,
}

#[derive(Deserialize)]
struct NodeCount {
    #[serde(default)]
    nodes: Vec<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SceneRoots {
    pub nodes: Vec<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Document {
    pub scene: Option<usize>,
    pub scenes: Vec<SceneRoots>,
    pub nodes: Vec<json::Node>,
    pub meshes: Vec<json::Mesh>,
    pub skins: Vec<json::Skin>,
    pub accessors: Vec<json::Accessor>,
    pub buffer_views: Vec<json::buffer::View>,
    pub buffers: Vec<json::Buffer>,
    pub materials: Vec<Value>,
    pub textures: Vec<Value>,
    pub samplers: Vec<Value>,
    pub images: Vec<Value>,
    pub animations: Vec<IgnoredAny>,
    pub extensions: Value,
}

fn read<T: DeserializeOwned>(text: &str) -> Result<T> {
    let source = match serde_json::from_str(text) {
        Ok(value) => return Ok(value),
        Err(source) => source,
    };
    // Tracking the path is slow, so it is done only to explain a failure.
    let mut again = serde_json::Deserializer::from_str(text);
    let place = match serde_path_to_error::deserialize::<_, T>(&mut again) {
        Err(traced) if traced.path().to_string().len() > 1 => traced.path().to_string(),
        _ => "JSON".to_owned(),
    };
    let mut what = excerpt(&source.to_string(), LONGEST_MESSAGE);
    if source.is_eof() {
        what.insert_str(0, "truncated: ");
    }
    Err(broken(place, what).caused_by(source))
}

fn check_version(asset: Option<&Value>) -> Result<()> {
    let Some(asset) = asset else {
        return Err(wrong("missing, so this JSON is not glTF", EXPORT_AS_GLTF).at("asset"));
    };
    let version = match &asset["version"] {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    match version.split('.').next() {
        Some("2") => Ok(()),
        Some("0" | "1") => Err(version_one()),
        _ => Err(unsupported(format!("is {version}"), EXPORT_AS_GLTF).at("asset.version")),
    }
}

fn check_required(name: &str, warnings: &mut Vec<String>) -> Result<()> {
    if APPROXIMATED.contains(&name) {
        warnings.push(format!(
            "{name} is not drawn; materials that use it look plainer"
        ));
    } else if NEED_DECODERS.contains(&name) {
        if !cfg!(feature = "decoders") {
            return Err(unsupported(
                format!("{name} is not in this build"),
                "build with the feature `decoders`",
            ));
        }
    } else if !ALWAYS_READ.contains(&name) {
        return Err(unsupported(
            format!("{name} is not supported"),
            "export the level without it",
        ));
    }
    Ok(())
}

pub fn parse(text: &str, warnings: &mut Vec<String>) -> Result<Document> {
    let text = text.trim_end_matches(['\0', '\u{1a}']);
    let preamble: Preamble = read(text)?;
    check_version(preamble.asset.as_ref())?;
    for name in &preamble.extensions_required {
        check_required(name, warnings).map_err(|error| error.at("extensionsRequired"))?;
    }
    limits::NODES.check(read::<NodeCount>(text)?.nodes.len() as u64, "nodes")?;
    read(text)
}

/// Anything brighter is a mistake, and would overflow in the shaders.
pub const BRIGHTEST: f32 = 1e4;

/// Reading loose JSON, where anything of the wrong type counts as absent.
pub trait Loose {
    fn as_index(&self) -> Option<usize>;
    fn number_or(&self, default: f32) -> f32;
    fn numbers_or<const N: usize>(&self, default: [f32; N]) -> [f32; N];
    fn colour_or(&self, default: f32) -> Vec3 {
        Vec3::from(self.numbers_or([default; 3])).clamp(Vec3::ZERO, Vec3::splat(BRIGHTEST))
    }
}

impl Loose for Value {
    fn as_index(&self) -> Option<usize> {
        self.as_u64().and_then(|index| index.try_into().ok())
    }

    fn number_or(&self, default: f32) -> f32 {
        self.as_f64()
            .map(|number| number as f32)
            .filter(|number| number.is_finite())
            .unwrap_or(default)
    }

    fn numbers_or<const N: usize>(&self, default: [f32; N]) -> [f32; N] {
        std::array::from_fn(|i| self[i].number_or(default[i]))
    }
}
