//! What is kept of the file's accessors, views, meshes and materials. A CAD model has a million of
//! them, and as they are parsed each takes several times the room.

use std::collections::HashMap;

use gltf_json::accessor::sparse::Sparse;
use gltf_json::accessor::{ComponentType, Type};
use gltf_json::mesh::{Mode, MorphTarget, Semantic};
use gltf_json::validation::Checked;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::extensions::{DRACO, MESHOPT};

#[derive(Deserialize)]
#[serde(from = "gltf_json::Accessor")]
pub struct FileAccessor {
    pub count: u64,
    pub offset: u64,
    pub view: Option<u32>,
    /// `None` if either is unknown.
    pub kind: Option<(ComponentType, Type)>,
    pub normalized: bool,
    pub sparse: Option<Box<Sparse>>,
}

impl From<gltf_json::Accessor> for FileAccessor {
    fn from(given: gltf_json::Accessor) -> Self {
        Self {
            count: given.count.0,
            offset: given.byte_offset.map_or(0, |offset| offset.0),
            view: given.buffer_view.map(|view| view.value() as u32),
            kind: match (given.component_type, given.type_) {
                (Checked::Valid(component), Checked::Valid(shape)) => Some((component.0, shape)),
                _ => None,
            },
            normalized: given.normalized,
            sparse: given.sparse.map(Box::new),
        }
    }
}

#[derive(Deserialize)]
#[serde(from = "gltf_json::buffer::View")]
pub struct FileView {
    pub buffer: u32,
    /// 0 for none.
    pub stride: u32,
    pub offset: u64,
    pub length: u64,
    /// Its meshopt extension, where that can be decoded.
    pub packing: Option<Box<Value>>,
}

impl From<gltf_json::buffer::View> for FileView {
    fn from(given: gltf_json::buffer::View) -> Self {
        let mut extensions = given.extensions.unwrap_or_default().others;
        let packing = MESHOPT.iter().find_map(|name| extensions.remove(*name));
        let stride = given.byte_stride.map_or(0, |stride| stride.0);
        Self {
            buffer: given.buffer.value() as u32,
            stride: stride.try_into().unwrap_or(u32::MAX),
            offset: given.byte_offset.map_or(0, |offset| offset.0),
            length: given.byte_length.0,
            packing: packing.filter(|_| cfg!(feature = "decoders")).map(Box::new),
        }
    }
}

pub struct FilePrimitive {
    /// Each with its accessor.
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

impl From<gltf_json::mesh::Primitive> for FilePrimitive {
    fn from(given: gltf_json::mesh::Primitive) -> Self {
        let attributes = given.attributes.into_iter();
        let mut extensions = given.extensions.unwrap_or_default().others;
        Self {
            attributes: attributes.map(|(it, at)| (it, at.value() as u32)).collect(),
            indices: given.indices.map(|index| index.value() as u32),
            material: given.material.map(|index| index.value() as u32),
            mode: given.mode,
            targets: given.targets.unwrap_or_default().into(),
            draco: extensions.remove(DRACO).map(Box::new),
        }
    }
}

#[derive(Deserialize)]
#[serde(from = "gltf_json::Mesh")]
pub struct FileMesh {
    pub name: Option<Box<str>>,
    pub weights: Option<Box<[f32]>>,
    pub primitives: Box<[FilePrimitive]>,
}

impl From<gltf_json::Mesh> for FileMesh {
    fn from(given: gltf_json::Mesh) -> Self {
        // A list of its own, since collecting would keep the room of the larger ones.
        let mut primitives = Vec::with_capacity(given.primitives.len());
        primitives.extend(given.primitives.into_iter().map(FilePrimitive::from));
        Self {
            name: given.name.map(Into::into),
            weights: given.weights.map(Into::into),
            primitives: primitives.into(),
        }
    }
}

pub struct FileMaterial {
    pub name: Option<Box<str>>,
    /// Among the distinct ones.
    pub number: u32,
}

/// Opaque materials that differ only in their name are stored once. What becomes of any other
/// depends on the vertices that use it.
#[derive(Default)]
pub struct FileMaterials {
    pub all: Vec<FileMaterial>,
    /// Each with the index of the first in the file that is like it.
    pub distinct: Vec<(usize, Value)>,
}

/// A level can do without them, whatever stands in their place.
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
            let mut number = next;
            if json["alphaMode"].is_null() || json["alphaMode"] == "OPAQUE" {
                number = *known.entry(json.to_string()).or_insert(next);
            }
            if number == next {
                materials.distinct.push((index, json));
            }
            let name = name.as_ref().and_then(Value::as_str).map(Into::into);
            materials.all.push(FileMaterial { name, number });
        }
        Ok(materials)
    }
}
