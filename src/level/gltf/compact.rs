//! Compact forms of the file's accessors, buffer views, meshes and materials. A CAD export has a
//! million of them, and the gltf crate's own types take several times the memory.

use std::collections::HashMap;
use std::sync::Arc;

use gltf::json::accessor::sparse::Sparse;
use gltf::json::accessor::{ComponentType, Type};
use gltf::json::mesh::{Mode, MorphTarget, Semantic};
use gltf::json::validation::Checked;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::extensions::{DRACO, MESHOPT};
use crate::level::imported::ImportedMaterial;

#[derive(Deserialize)]
#[serde(from = "gltf::json::Accessor")]
pub struct FileAccessor {
    pub count: u64,
    pub offset: u64,
    pub view: Option<u32>,
    /// The component type and the element type. `None` if either is unknown.
    pub kind: Option<(ComponentType, Type)>,
    pub normalized: bool,
    pub sparse: Option<Box<Sparse>>,
}

impl From<gltf::json::Accessor> for FileAccessor {
    fn from(parsed: gltf::json::Accessor) -> Self {
        Self {
            count: parsed.count.0,
            offset: parsed.byte_offset.map_or(0, |offset| offset.0),
            view: parsed.buffer_view.map(|view| view.value() as u32),
            kind: match (parsed.component_type, parsed.type_) {
                (Checked::Valid(component), Checked::Valid(shape)) => Some((component.0, shape)),
                _ => None,
            },
            normalized: parsed.normalized,
            sparse: parsed.sparse.map(Box::new),
        }
    }
}

#[derive(Deserialize)]
#[serde(from = "gltf::json::buffer::View")]
pub struct FileBufferView {
    pub buffer: u32,
    /// The byte stride, or 0 for none.
    pub stride: u32,
    pub offset: u64,
    pub length: u64,
    /// The view's meshopt extension, if this build can decode it.
    pub meshopt: Option<Box<Value>>,
}

impl From<gltf::json::buffer::View> for FileBufferView {
    fn from(parsed: gltf::json::buffer::View) -> Self {
        let mut extensions = parsed.extensions.unwrap_or_default().others;
        let meshopt = MESHOPT.iter().find_map(|name| extensions.remove(*name));
        let stride = parsed.byte_stride.map_or(0, |stride| stride.0);
        Self {
            buffer: parsed.buffer.value() as u32,
            stride: stride.try_into().unwrap_or(u32::MAX),
            offset: parsed.byte_offset.map_or(0, |offset| offset.0),
            length: parsed.byte_length.0,
            meshopt: meshopt.filter(|_| cfg!(feature = "decoders")).map(Box::new),
        }
    }
}

pub struct FilePrimitive {
    /// Each attribute's semantic, with the index of its accessor.
    pub attributes: Box<[(Checked<Semantic>, u32)]>,
    pub indices: Option<u32>,
    pub material: Option<u32>,
    pub mode: Checked<Mode>,
    pub targets: Box<[MorphTarget]>,
    #[cfg_attr(
        not(feature = "decoders"),
        expect(dead_code, reason = "only the decoder reads it")
    )]
    pub draco: Option<Box<Value>>,
}

impl From<gltf::json::mesh::Primitive> for FilePrimitive {
    fn from(parsed: gltf::json::mesh::Primitive) -> Self {
        let attributes = parsed.attributes.into_iter();
        let mut extensions = parsed.extensions.unwrap_or_default().others;
        Self {
            attributes: attributes.map(|(it, at)| (it, at.value() as u32)).collect(),
            indices: parsed.indices.map(|index| index.value() as u32),
            material: parsed.material.map(|index| index.value() as u32),
            mode: parsed.mode,
            targets: parsed.targets.unwrap_or_default().into(),
            draco: extensions.remove(DRACO).map(Box::new),
        }
    }
}

#[derive(Deserialize)]
#[serde(from = "gltf::json::Mesh")]
pub struct FileMesh {
    pub name: Arc<str>,
    pub weights: Option<Box<[f32]>>,
    pub primitives: Box<[FilePrimitive]>,
}

impl From<gltf::json::Mesh> for FileMesh {
    fn from(parsed: gltf::json::Mesh) -> Self {
        // A new list, since collecting in place would keep the allocation of the larger elements.
        let mut primitives = Vec::with_capacity(parsed.primitives.len());
        primitives.extend(parsed.primitives.into_iter().map(FilePrimitive::from));
        Self {
            name: parsed.name.map(Into::into).unwrap_or_default(),
            weights: parsed.weights.map(Into::into),
            primitives: primitives.into(),
        }
    }
}

/// The file's materials, deduplicated: opaque ones that differ only in their name are stored once.
/// What becomes of any other depends on the vertices that use it.
#[derive(Default)]
pub struct FileMaterials {
    pub all: Vec<ImportedMaterial>,
    /// The JSON of each distinct material, with the file's index of the first that is like it.
    pub distinct: Vec<(usize, Value)>,
}

/// A level can do without materials, so any value but a list gives none.
impl<'de> Deserialize<'de> for FileMaterials {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let list = <&RawValue>::deserialize(from)?.get();
        let texts: Vec<&RawValue> = serde_json::from_str(list).unwrap_or_default();
        let mut materials = Self::default();
        let mut known = HashMap::new();
        for (index, text) in texts.into_iter().enumerate() {
            let mut json: Value = serde_json::from_str(text.get()).map_err(D::Error::custom)?;
            let name = json.as_object_mut().and_then(|it| it.shift_remove("name"));
            let next = materials.distinct.len() as u32;
            let mut distinct_index = next;
            if json["alphaMode"].is_null() || json["alphaMode"] == "OPAQUE" {
                distinct_index = *known.entry(json.to_string()).or_insert(next);
            }
            if distinct_index == next {
                materials.distinct.push((index, json));
            }
            let name = name.as_ref().and_then(Value::as_str);
            materials.all.push(ImportedMaterial {
                name: name.unwrap_or_default().into(),
                distinct_index,
            });
        }
        Ok(materials)
    }
}
