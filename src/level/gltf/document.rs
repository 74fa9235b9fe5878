//! The JSON of a glTF file. Geometry uses the gltf crate's types. What only affects appearance
//! stays untyped JSON, so that an odd material or camera never stops a level from opening. Nodes are
//! read here too, since the crate's hold f32, which is too coarse for map coordinates. Its `Root`
//! is not used, since one bad item in any list would fail all of it.

use glam::Vec3;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::compact::{FileAccessor, FileBufferView, FileMaterials, FileMesh};
use super::errors::{gltf_1_error, invalid_gltf};
use super::extensions;
use super::hierarchy::{FileNode, repair_node_list};
use super::lenient_json::{
    Lenient, MAX_MESSAGE_LENGTH, as_integer, list_or_nothing, or_empty, replace_non_finite,
};
use crate::error::{Result, excerpt};
use crate::level::io::errors::{EXPORT_AS_GLTF, broken_file, unsupported};
use crate::level::io::limits;
use crate::memory;

/// About how many bytes of memory a byte of JSON takes once parsed.
const MEMORY_PER_JSON_BYTE: u64 = 2;

/// A first pass that stores next to nothing, so that limits hold before the document is built.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Preamble {
    asset: Option<Value>,
    accessors: Option<IgnoredAny>,
    #[serde(default, deserialize_with = "or_empty")]
    extensions_required: Vec<String>,
}

#[derive(Deserialize)]
struct NodeCount {
    #[serde(default, deserialize_with = "or_empty")]
    nodes: Vec<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SceneRoots {
    nodes: Vec<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Document {
    pub asset: Value,
    scene: Value,
    #[serde(deserialize_with = "or_empty")]
    scenes: Vec<Lenient<SceneRoots>>,
    #[serde(rename = "nodes", deserialize_with = "or_empty")]
    listed_nodes: Vec<Lenient<FileNode>>,
    #[serde(deserialize_with = "or_empty")]
    pub meshes: Vec<Lenient<FileMesh>>,
    #[serde(deserialize_with = "or_empty")]
    pub skins: Vec<Lenient<gltf::json::Skin>>,
    #[serde(deserialize_with = "or_empty")]
    pub accessors: Vec<Lenient<FileAccessor>>,
    #[serde(deserialize_with = "or_empty")]
    pub buffer_views: Vec<Lenient<FileBufferView>>,
    #[serde(deserialize_with = "or_empty")]
    pub buffers: Vec<Lenient<gltf::json::Buffer>>,
    pub materials: FileMaterials,
    #[serde(deserialize_with = "list_or_nothing")]
    pub textures: Vec<Value>,
    #[serde(deserialize_with = "list_or_nothing")]
    pub samplers: Vec<Value>,
    #[serde(deserialize_with = "list_or_nothing")]
    pub images: Vec<Value>,
    #[serde(deserialize_with = "list_or_nothing")]
    pub animations: Vec<Value>,
    pub extensions: Value,
    #[serde(deserialize_with = "list_or_nothing")]
    pub extensions_used: Vec<Value>,
    #[serde(deserialize_with = "list_or_nothing")]
    pub extensions_required: Vec<Value>,
    /// The file's nodes. An unreadable node is empty, and every child index is in range.
    #[serde(skip)]
    pub nodes: Vec<FileNode>,
    /// The nodes that the chosen scene lists. `None` if the file has no scene.
    #[serde(skip)]
    pub scene_roots: Option<Vec<usize>>,
}

impl Document {
    fn take_nodes(&mut self, warnings: &mut Vec<String>) {
        let count = self.listed_nodes.len();
        let take = |(index, listed): (usize, Lenient<FileNode>)| {
            let mut node = listed.into_item("nodes", index).unwrap_or_else(|error| {
                warnings.push(format!("{}; the node is left out", error.summary()));
                FileNode::default()
            });
            repair_node_list(
                &mut node.children,
                count,
                format_args!("nodes[{index}].children"),
                warnings,
            );
            node
        };
        self.nodes = std::mem::take(&mut self.listed_nodes)
            .into_iter()
            .enumerate()
            .map(take)
            .collect();
    }

    /// Chooses the default scene, or else the first that has nodes.
    fn choose_scene(&mut self, warnings: &mut Vec<String>) {
        let mut scene = None;
        if !self.scene.is_null() && !self.scenes.is_empty() {
            scene = self
                .scene
                .as_index()
                .and_then(|index| self.scenes.get(index)?.ok());
            if scene.is_none() {
                let named = excerpt(&self.scene.to_string(), MAX_MESSAGE_LENGTH);
                warnings.push(format!(
                    "scene: scenes[{named}] is missing or broken; another is shown"
                ));
            }
        }
        let mut readable = self.scenes.iter().filter_map(Lenient::ok);
        let scene = scene.or_else(|| readable.find(|scene| !scene.nodes.is_empty()));
        self.scene_roots = scene.map(|scene| scene.nodes.clone());
        if let Some(shown) = &mut self.scene_roots {
            repair_node_list(shown, self.nodes.len(), "scenes", warnings);
        }
    }
}

fn deserialize_json<T: DeserializeOwned>(text: &str) -> Result<T> {
    let source = match serde_json::from_str(text) {
        Ok(value) => return Ok(value),
        Err(source) => source,
    };
    // Tracking the path is slow, so it is done only to explain a failure.
    let mut deserializer = serde_json::Deserializer::from_str(text);
    let location = match serde_path_to_error::deserialize::<_, T>(&mut deserializer) {
        Err(traced) if traced.path().to_string().len() > 1 => traced.path().to_string(),
        _ => "JSON".to_owned(),
    };
    let mut message = excerpt(&source.to_string(), MAX_MESSAGE_LENGTH);
    if source.is_eof() {
        message.insert_str(0, "truncated: ");
    }
    Err(invalid_gltf(location, message).caused_by(source))
}

fn check_version(preamble: &Preamble, warnings: &mut Vec<String>) -> Result<()> {
    let has_version = preamble
        .asset
        .as_ref()
        .is_some_and(|asset| !asset["version"].is_null());
    if !has_version && preamble.accessors.is_some() {
        warnings.push("asset.version is missing; the file is read as glTF 2.0".into());
        return Ok(());
    }
    let Some(asset) = &preamble.asset else {
        return Err(broken_file("missing, so this JSON is not glTF", EXPORT_AS_GLTF).at("asset"));
    };
    let version = match &asset["version"] {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    match version.split('.').next() {
        Some("2") => Ok(()),
        Some("0" | "1") => Err(gltf_1_error()),
        _ => Err(unsupported(format!("is {version}"), EXPORT_AS_GLTF).at("asset.version")),
    }
}

fn parse_json(text: &str, warnings: &mut Vec<String>) -> Result<Document> {
    let preamble: Preamble = deserialize_json(text)?;
    check_version(&preamble, warnings)?;
    for name in &preamble.extensions_required {
        let checked = extensions::check_required(name);
        warnings.extend(checked.map_err(|error| error.at("extensionsRequired"))?);
    }
    limits::NODES.check(
        deserialize_json::<NodeCount>(text)?.nodes.len() as u64,
        "nodes",
    )?;
    memory::check_available(MEMORY_PER_JSON_BYTE * text.len() as u64)
        .map_err(|error| error.at("JSON"))?;
    deserialize_json(text)
}

pub fn parse(text: &str, warnings: &mut Vec<String>) -> Result<Document> {
    // Some writers pad with zeros where spaces belong.
    let text = text.trim_end_matches(['\0', '\u{1a}']);
    let mut document = match parse_json(text, warnings) {
        Ok(document) => document,
        Err(error) => {
            let (repaired, warning) = replace_non_finite(text).ok_or(error)?;
            *warnings = vec![warning];
            parse_json(&repaired, warnings)?
        }
    };
    document.take_nodes(warnings);
    document.choose_scene(warnings);
    Ok(document)
}

/// The largest value of a colour channel. Anything brighter is a mistake, and would overflow in the
/// shaders.
pub const MAX_COLOUR_VALUE: f32 = 1e4;

/// Getters for untyped JSON, in which a value of the wrong type counts as absent.
pub trait ValueExt {
    fn as_index(&self) -> Option<usize>;
    fn number_or(&self, default: f32) -> f32;
    fn numbers_or<const N: usize>(&self, default: [f32; N]) -> [f32; N];
    fn colour_or(&self, default: f32) -> Vec3 {
        Vec3::from(self.numbers_or([default; 3])).clamp(Vec3::ZERO, Vec3::splat(MAX_COLOUR_VALUE))
    }
}

impl ValueExt for Value {
    fn as_index(&self) -> Option<usize> {
        as_integer(self)?.try_into().ok()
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
