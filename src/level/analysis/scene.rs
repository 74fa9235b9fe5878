//! Walks the imported node tree: global transforms, and inherited marks and layers.

use std::collections::{HashMap, HashSet};

use super::mark_rules::MarkRules;
use super::markup::{self, Markup};
use crate::error::Result;
use crate::level::imported::{ImportedScene, display_name};
use crate::level::io::limits;
use crate::level::marks::Marks;
use crate::level::model::{Level, Node};
use crate::level::options::{LoadOptions, Up};
use glam::{DAffine3, DMat3, DVec3};

/// A node of the scene. Parents come before their children, and the order is that of
/// [`Level::nodes`].
pub struct SceneNode {
    /// The node's index in the imported scene.
    pub source: usize,
    /// The transform into the *site*: the file's coordinates once they are scaled and upright,
    /// before any move to another origin.
    pub site_from_node: DAffine3,
    pub marks: Marks,
    pub parent: Option<usize>,
}

pub fn site_from_scene(imported: &ImportedScene, options: &LoadOptions) -> DAffine3 {
    let upright = match options.up {
        Up::Y => DMat3::IDENTITY,
        Up::Z => DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y),
    };
    // As an f32, 0.001 is off by enough to move a level at map coordinates by a quarter of a metre.
    let scale = options
        .scale
        .to_string()
        .parse()
        .unwrap_or(f64::from(options.scale));
    DAffine3::from_mat3(upright * scale) * imported.file_from_scene
}

fn traverse(
    imported: &ImportedScene,
    options: &LoadOptions,
    warnings: &mut Vec<String>,
) -> Result<Vec<SceneNode>> {
    let site_from_scene = site_from_scene(imported, options);
    let mut scene_nodes: Vec<SceneNode> = Vec::new();
    // Each entry is a node of the file, the index of its parent in the result, and its depth.
    let mut stack: Vec<(usize, Option<usize>, u64)> = imported
        .roots
        .iter()
        .rev()
        .map(|&root| (root, None, 1))
        .collect();
    while let Some((source, parent, depth)) = stack.pop() {
        limits::DEPTH.check(depth, format_args!("nodes[{source}]"))?;
        limits::NODES.check(scene_nodes.len() as u64 + 1, "nodes")?;
        let node = &imported.nodes[source];
        let site_from_parent =
            parent.map_or(site_from_scene, |parent| scene_nodes[parent].site_from_node);
        let site_from_node = site_from_parent * node.parent_from_node;
        if !site_from_node.is_finite() {
            let name = display_name(&node.name, source);
            warnings.push(format!(
                "node `{name}` has a broken transform, and is left out with all that is under it"
            ));
            continue;
        }
        let children = node.children.iter().rev();
        stack.extend(children.map(|&child| (child, Some(scene_nodes.len()), depth + 1)));
        scene_nodes.push(SceneNode {
            source,
            site_from_node,
            marks: Marks::default(),
            parent,
        });
    }
    Ok(scene_nodes)
}

fn read_markup(imported: &ImportedScene, index: usize, rules: &MarkRules) -> Markup {
    let node = &imported.nodes[index];
    let mut markup = Markup {
        marks: node.marks,
        ..Markup::default()
    };
    if let Some("IfcDoor" | "IfcDoorStandardCase") = node.ifc_class() {
        markup.marks |= Marks::DOOR;
    }
    // What is in a storey called "Ladder deck" is no ladder, and a space has no triangles to mark.
    if !(node.element.as_ref()).is_some_and(|it| it.is_storey() || it.is_space()) {
        markup.read_name(&node.name);
    }
    // In a building, it is a kind of duct or of insulation.
    if node.ifc_class().is_some() {
        markup.marks -= Marks::RIGID;
    }
    markup.read_properties(&node.properties);
    if markup.marks.contains(Marks::HIDDEN_UNLESS_NAV_MESH)
        && !markup.marks.contains(Marks::NAV_MESH)
    {
        markup.marks |= Marks::HIDDEN;
    }
    rules.apply(imported, index, &mut markup);
    markup
}

/// For each node, whether it or anything under it has a mesh.
fn subtrees_with_meshes(imported: &ImportedScene, scene_nodes: &[SceneNode]) -> Vec<bool> {
    let mut holds_mesh = vec![false; scene_nodes.len()];
    for (index, scene_node) in scene_nodes.iter().enumerate().rev() {
        holds_mesh[index] |= imported.nodes[scene_node.source].mesh.is_some();
        if let Some(parent) = scene_node.parent {
            holds_mesh[parent] |= holds_mesh[index];
        }
    }
    holds_mesh
}

/// For each node, whether it is a coarser level of detail of a sibling that is marked `LOD0`.
fn coarser_lods(scene_nodes: &[SceneNode], markups: &[&Markup]) -> Vec<bool> {
    let mut finest = HashSet::new();
    for (scene_node, markup) in scene_nodes.iter().zip(markups) {
        if let Some((stem, 0)) = &markup.lod {
            finest.insert((scene_node.parent, stem));
        }
    }
    let is_coarser = |(scene_node, markup): (&SceneNode, &&Markup)| match &markup.lod {
        Some((stem, 1..)) => finest.contains(&(scene_node.parent, stem)),
        _ => false,
    };
    scene_nodes.iter().zip(markups).map(is_coarser).collect()
}

/// Fills in the level's nodes and layers.
pub fn walk(
    imported: &ImportedScene,
    options: &LoadOptions,
    rules: &MarkRules,
    level: &mut Level,
) -> Result<Vec<SceneNode>> {
    let mut scene_nodes = traverse(imported, options, &mut level.warnings)?;

    // Read once for each node of the file, however often it is placed.
    let mut read = HashMap::new();
    for &SceneNode { source, .. } in &scene_nodes {
        read.entry(source)
            .or_insert_with(|| read_markup(imported, source, rules));
    }
    let markups: Vec<&Markup> = scene_nodes.iter().map(|node| &read[&node.source]).collect();
    level.warnings.extend(rules.warnings());

    let holds_mesh = subtrees_with_meshes(imported, &scene_nodes);
    let is_coarser = coarser_lods(&scene_nodes, &markups);

    for (index, markup) in markups.iter().enumerate() {
        let SceneNode { source, parent, .. } = scene_nodes[index];
        let name = display_name(&imported.nodes[source].name, source);
        let mut own = markup.marks;
        if !holds_mesh[index] {
            own |= markup.places_by_name;
        }
        if let Some(word) = &markup.misspelt {
            level.warnings.push(format!(
                "node `{name}` {}",
                markup::unknown_mark_message(word)
            ));
        }
        if let Some(contradiction) = own.contradiction() {
            level
                .warnings
                .push(format!("node `{name}` {contradiction}"));
        }
        if is_coarser[index] {
            own |= Marks::EXCLUDED;
        }
        let marks =
            own.inherit(parent.map_or(Marks::default(), |parent| scene_nodes[parent].marks));
        scene_nodes[index].marks = marks;
        let layer = match &markup.layer {
            Some(layer) => {
                level.layer_index(layer, format_args!("nodes[{source}].extras.layer"))?
            }
            None => parent.map_or(0, |parent| level.nodes[parent].layer),
        };

        level.nodes.push(Node {
            name,
            layer,
            source: Some(source as u32),
            parent: parent.map(|parent| parent as u32),
            element: imported.nodes[source].element.clone(),
            ..Node::default()
        });
    }
    Ok(scene_nodes)
}
