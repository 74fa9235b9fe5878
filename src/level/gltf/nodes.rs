//! Converts the file's nodes, with their extras and the extensions that stand for marks.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::accessor::GltfData;
use super::hierarchy::FileNode;
use super::instancing;
use super::meshes::MeshImporter;
use crate::error::Result;
use crate::level::element::PropertyValue;
use crate::level::imported::ImportedNode;
use crate::level::marks::Marks;

fn read_marks(extensions: &Map<String, Value>, node: &mut ImportedNode) {
    let extension = |name: &str| extensions.get(name).unwrap_or(&Value::Null);
    let hubs = extension("MOZ_hubs_components");
    let is_hubs_spawn =
        hubs.get("spawn-point").is_some() || hubs["waypoint"]["canBeSpawnPoint"] == true;
    let is_waypoint = hubs.get("waypoint").is_some();
    node.faces_backwards |= is_hubs_spawn || is_waypoint;
    for (mark, is_set) in [
        (
            Marks::SPAWN,
            is_hubs_spawn || extensions.contains_key("OMI_spawn_point"),
        ),
        (Marks::ANCHOR, is_waypoint),
        (Marks::NAV_MESH, hubs.get("nav-mesh").is_some()),
        (
            Marks::HIDDEN,
            extension("KHR_node_visibility")["visible"] == false,
        ),
        // Hubs hides every nav mesh, and walks on it all the same.
        (
            Marks::HIDDEN_UNLESS_NAV_MESH,
            hubs["visible"]["visible"] == false,
        ),
    ] {
        if is_set {
            node.marks |= mark;
        }
    }
}

/// Adds an extra as a property. Of an object or a list, it adds each member, as `name.key` or
/// `name[0]`.
fn add_property(name: String, value: Value, properties: &mut Vec<(String, PropertyValue)>) {
    /// Some exporters keep whole meshes in their extras. The length of a name is bounded too, since
    /// each member has a copy of it.
    const MAX_WITH_MEMBERS: usize = 200;
    const MAX_NAME_BYTES: usize = 200;

    let members = match value {
        Value::Bool(value) => return properties.push((name, PropertyValue::Bool(value))),
        Value::String(text) => return properties.push((name, PropertyValue::Text(text))),
        Value::Number(number) => {
            return properties.extend(number.as_f64().map(|it| (name, PropertyValue::Number(it))));
        }
        _ if name.len() > MAX_NAME_BYTES => return,
        Value::Null => return,
        Value::Object(members) => Vec::from_iter(
            members
                .into_iter()
                .take(MAX_WITH_MEMBERS)
                .map(|(key, it)| (format!("{name}.{key}"), it)),
        ),
        Value::Array(members) => Vec::from_iter(
            (0..MAX_WITH_MEMBERS)
                .zip(members)
                .map(|(index, it)| (format!("{name}[{index}]"), it)),
        ),
    };
    for (name, member) in members {
        if properties.len() < MAX_WITH_MEMBERS {
            add_property(name, member, properties);
        }
    }
}

fn read_extras(mut extras: Map<String, Value>, node: &mut ImportedNode) {
    // An exporter that does not know an extension may pass it on here.
    if let Some(Value::Object(extensions)) = extras.shift_remove("gltfExtensions") {
        read_marks(&extensions, node);
    }
    // An exact capacity, since a CAD export has extras on every node.
    let mut properties = Vec::with_capacity(extras.len());
    for (name, value) in extras {
        add_property(name, value, &mut properties);
    }
    node.properties = properties.into();
}

/// Converts every node, so that each keeps its index. Only a placed node gets its mesh, since a fault
/// in any other does not matter.
pub fn import_all<'a>(
    data: &Arc<GltfData<'a>>,
    nodes: Vec<FileNode>,
    is_placed: &[bool],
    meshes: &mut MeshImporter,
    warnings: &mut Vec<String>,
) -> Result<Vec<ImportedNode<'a>>> {
    let import = |(index, mut file_node): (usize, FileNode)| {
        let mut node = ImportedNode {
            parent_from_node: file_node.parent_from_node(),
            #[cfg(feature = "play")]
            light: super::lights::read(&data.document, &file_node).map(Box::new),
            is_camera: file_node.camera.is_some(),
            ..ImportedNode::default()
        };
        if let Some(mesh) = file_node.mesh.filter(|_| is_placed[index]) {
            node.mesh = Some(meshes.import(mesh, &mut file_node, index, warnings)?);
            if data.document.meshes[mesh].ok().is_some() {
                node.copies = instancing::import(data, &file_node, index)?;
            }
        }
        if let Some(Value::Object(extras)) = file_node.extras.map(|extras| *extras) {
            read_extras(extras, &mut node);
        }
        if let Some(extensions) = &file_node.extensions {
            read_marks(extensions, &mut node);
        }
        node.name = file_node.name.unwrap_or_default();
        node.children = file_node.children;
        Ok(node)
    };
    // Collecting reuses the list's allocation, as long as an imported node is no larger.
    nodes.into_iter().enumerate().map(import).collect()
}
