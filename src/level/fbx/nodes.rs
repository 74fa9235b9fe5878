//! Imports the tree of nodes. Each keeps its index in ufbx's list.

use ufbx::{ElementType, Node, PropFlags, PropType, SceneRoot};

use super::convert::affine;
use super::meshes::MeshImporter;
use crate::level::element::PropertyValue;
use crate::level::imported::{ImportedNode, ImportedScene};
use crate::level::marks::Marks;

fn custom_properties(node: &Node) -> Box<[(String, PropertyValue)]> {
    let all = node.element.props.props.iter();
    let custom = all.filter(|property| property.flags.has_any(PropFlags::USER_DEFINED));
    Box::from_iter(custom.filter_map(|property| {
        let value = match property.type_ {
            PropType::Boolean => PropertyValue::Bool(property.value_int != 0),
            PropType::Integer | PropType::Number => PropertyValue::Number(property.value_vec4.x),
            PropType::String => PropertyValue::Text(property.value_str.to_string()),
            _ => return None,
        };
        Some((property.name.to_string(), value))
    }))
}

/// `posed` is the file in the pose that its deformed meshes are to have.
pub fn import_all(file: &SceneRoot, posed: &SceneRoot, scene: &mut ImportedScene) {
    let mut meshes = MeshImporter::new(posed);
    for node in &file.nodes {
        // A LOD group has its levels of detail as its children, the finest first.
        let is_lod_group = node.attrib_type == ElementType::LodGroup;
        let children = node
            .children
            .iter()
            .take(if is_lod_group { 1 } else { usize::MAX });
        let mut imported = ImportedNode {
            name: node.element.name.to_string(),
            children: children
                .map(|child| child.element.typed_id as usize)
                .collect(),
            parent_from_node: affine(&node.node_to_parent),
            #[cfg(feature = "play")]
            light: super::lights::import(file, node, &mut scene.warnings).map(Box::new),
            is_camera: node.camera.is_some(),
            properties: custom_properties(node),
            ..ImportedNode::default()
        };
        imported
            .marks
            .set(Marks::HIDDEN_UNLESS_NAV_MESH, !node.visible);
        meshes.attach(node, &mut imported, &mut scene.meshes);
        scene.nodes.push(imported);
    }
    scene.roots.push(file.root_node.element.typed_id as usize);
}
