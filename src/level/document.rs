//! The JSON of a glTF file. Geometry uses the gltf crate's types. What only affects the look stays loose JSON, so
//! that an odd material or camera never stops a level from opening.

use glam::Vec3;
use gltf::json;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::{Fault, broken, container, limits};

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
const NEED_DECODERS: &[&str] = &["EXT_meshopt_compression", "KHR_draco_mesh_compression", "KHR_texture_basisu"];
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
struct Header {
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
pub struct Scene {
    pub nodes: Vec<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Document {
    pub scene: Option<usize>,
    pub scenes: Vec<Scene>,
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

fn read<T: DeserializeOwned>(text: &str) -> Result<T, Fault> {
    serde_json::from_str(text).map_err(|plain| {
        // Tracking the path is slow, so it is done only to explain a failure.
        let traced = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(text));
        let path = traced.err().map(|error| error.path().to_string()).filter(|path| path.len() > 1);
        let what: String = plain.to_string().chars().take(300).collect();
        broken(path.as_deref().unwrap_or("JSON"), if plain.is_eof() { format!("truncated: {what}") } else { what })
    })
}

pub fn parse(text: &str, warnings: &mut Vec<String>) -> Result<Document, Fault> {
    let text = text.trim_end_matches(['\0', '\u{1a}']);
    let header: Header = read(text)?;
    let asset = header.asset.ok_or("asset: missing, so this JSON is not glTF; export the level as glTF 2.0")?;
    let version = asset["version"].as_str().map_or_else(|| asset["version"].to_string(), str::to_owned);
    match version.split('.').next() {
        Some("2") => {}
        Some("0" | "1") => return Err(container::VERSION_ONE.into()),
        _ => return Err(format!("asset.version: is {version}; export the level as glTF 2.0")),
    }
    for name in &header.extensions_required {
        let among = |list: &[&str]| list.contains(&name.as_str());
        if among(APPROXIMATED) {
            warnings.push(format!("{name} is not drawn; materials that use it look plainer"));
        } else if among(NEED_DECODERS) && !cfg!(feature = "decoders") {
            return Err(format!("extensionsRequired: {name} needs a build with the feature `decoders`"));
        } else if !among(ALWAYS_READ) && !among(NEED_DECODERS) {
            return Err(format!("extensionsRequired: {name} is not supported; export the level without it"));
        }
    }
    limits::NODES.check(read::<NodeCount>(text)?.nodes.len() as u64, "nodes")?;
    read(text)
}

/// Reading loose JSON, where anything of the wrong type counts as absent.
pub trait Loose {
    fn as_index(&self) -> Option<usize>;
    fn number_or(&self, default: f32) -> f32;
    fn numbers_or<const N: usize>(&self, default: [f32; N]) -> [f32; N];
    fn colour_or(&self, default: f32) -> Vec3 {
        Vec3::from(self.numbers_or([default; 3])).clamp(Vec3::ZERO, Vec3::splat(1e4))
    }
}

impl Loose for Value {
    fn as_index(&self) -> Option<usize> {
        self.as_u64().and_then(|index| index.try_into().ok())
    }

    fn number_or(&self, default: f32) -> f32 {
        self.as_f64().map(|number| number as f32).filter(|number| number.is_finite()).unwrap_or(default)
    }

    fn numbers_or<const N: usize>(&self, default: [f32; N]) -> [f32; N] {
        std::array::from_fn(|i| self[i].number_or(default[i]))
    }
}
