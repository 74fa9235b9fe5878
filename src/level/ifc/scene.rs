//! Puts the products and their meshes together as a tree of nodes.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3};

use super::geometry::Meshes;
use super::model::{Model, Product};
use crate::level::imported::{ImportedMesh, ImportedNode, ImportedScene, display_name};

/// IFC has Z up.
const Y_UP_FROM_Z_UP: DMat3 = DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y);
/// A product with more ancestors is in a loop.
const MAX_DEPTH: usize = 100;

/// The product under whose node this one's goes. That is never a space, which is left out of the
/// level while its furniture stays.
fn parent_of(model: &Model, product: &Product) -> Option<u32> {
    let known = |id: Option<u32>| id.filter(|id| model.contains_key(id));
    let mut ancestors = std::iter::successors(known(product.parent), |id| known(model[id].parent));
    if ancestors.clone().nth(MAX_DEPTH).is_some() {
        return None;
    }
    ancestors.find(|id| !model[id].element.is_space())
}

fn geometry_warning(id: u32, product: &Product, meshes: &Meshes) -> Option<String> {
    let loss = if !meshes.shapes.contains_key(&id) {
        product
            .representations
            .has_body
            .then_some("its shape can't be made, so it is left out")?
    } else {
        meshes
            .is_incomplete(id)
            .then_some("a part of its shape can't be made")?
    };
    let name = display_name(&product.name, id as usize);
    let element = &product.element;
    Some(format!(
        "#{id}, the {} `{name}` ({}): {loss}",
        element.class, element.global_id
    ))
}

pub fn build<'a>(model: Model, mut meshes: Meshes, warnings: Vec<String>) -> ImportedScene<'a> {
    let mut scene = ImportedScene {
        file_from_scene: DAffine3::from_mat3(Y_UP_FROM_Z_UP),
        warnings,
        ..ImportedScene::default()
    };
    let indices = HashMap::<u32, usize>::from_iter(model.keys().copied().zip(0..));
    let parent_index = |product| parent_of(&model, product).map(|id| indices[&id]);
    let parents = Vec::from_iter(model.values().map(parent_index));
    for (&id, product) in &model {
        scene
            .warnings
            .extend(geometry_warning(id, product, &meshes));
    }
    if meshes.has_textures {
        scene
            .warnings
            .push("IFC textures are not drawn, only their colours".into());
    }

    let mut scene_from_nodes = Vec::new();
    for (id, product) in model {
        let mut node = ImportedNode {
            name: product.name,
            ..ImportedNode::default()
        };
        let mut scene_from_node = DAffine3::from_translation(DVec3::Z * product.elevation);
        // A storey's own shape is its gross volume.
        if let Some(shape) = meshes
            .shapes
            .remove(&id)
            .filter(|_| !product.element.is_storey())
        {
            scene_from_node = meshes.file_from_frame * DAffine3::from_translation(shape.origin);
            node.mesh = Some(scene.meshes.len());
            scene.meshes.push(ImportedMesh {
                primitives: shape.primitives,
                ..ImportedMesh::default()
            });
        }
        node.element = Some(Arc::new(product.element));
        scene.nodes.push(node);
        scene_from_nodes.push(scene_from_node);
    }
    for (index, parent) in parents.into_iter().enumerate() {
        let scene_from_parent = parent.map(|it| scene_from_nodes[it]).unwrap_or_default();
        scene.nodes[index].parent_from_node = scene_from_parent.inverse() * scene_from_nodes[index];
        match parent {
            Some(parent) => scene.nodes[parent].children.push(index),
            None => scene.roots.push(index),
        }
    }
    scene.materials = meshes.materials;
    scene.distinct_materials = meshes.distinct_materials;
    scene
}
