//! Walks the default scene: transforms, inherited marks and layers, spawns and anchors.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use glam::{DAffine3, DMat3, DVec3, Vec3};
use wildmatch::WildMatch;

use super::document::Document;
use super::hierarchy::{FileNode, Hierarchy};
use super::markup::{self, Marks, Markup};
use super::model::{Instance, Level, NamedPlace, Node, Place};
use super::options::{LoadOptions, Up};
use super::{limits, origin};
use crate::error::Result;
use crate::math::heading;

/// A node of the scene. Parents come before their children, and the order is that of
/// [`Level::nodes`].
pub struct SceneNode {
    pub source: usize,
    /// The transform into the *site*: the file's coordinates once they are scaled and upright,
    /// before any move to another origin.
    pub site_from_node: DAffine3,
    pub marks: Marks,
    faces_backwards: bool,
    pub parent: Option<usize>,
}

/// The subtree of each scene node. Nodes are in depth-first order, so a subtree is a range of
/// indices.
pub struct Subtrees {
    /// For each node, the index of the first node after its subtree.
    ends: Vec<usize>,
    /// The indices of the level's instances, sorted by node.
    by_node: Vec<u32>,
}

impl Subtrees {
    pub fn new(scene_nodes: &[SceneNode], level: &Level) -> Self {
        let mut ends: Vec<usize> = (1..=scene_nodes.len()).collect();
        for (index, scene_node) in scene_nodes.iter().enumerate().rev() {
            if let Some(parent) = scene_node.parent {
                ends[parent] = ends[parent].max(ends[index]);
            }
        }
        let mut by_node: Vec<u32> = (0..level.instances.len() as u32).collect();
        by_node.sort_by_key(|&index| level.instances[index as usize].node);
        Self { ends, by_node }
    }

    pub fn range(&self, node: usize) -> Range<usize> {
        node..self.ends[node]
    }

    pub fn instances<'a>(
        &'a self,
        level: &'a Level,
        nodes: Range<usize>,
    ) -> impl Iterator<Item = &'a Instance> {
        let instance = |index: &u32| &level.instances[*index as usize];
        let first_of = |node: usize| {
            self.by_node
                .partition_point(|index| (instance(index).node as usize) < node)
        };
        self.by_node[first_of(nodes.start)..first_of(nodes.end)]
            .iter()
            .map(instance)
    }
}

pub fn site_from_file(document: &Document, options: &LoadOptions) -> DAffine3 {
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
    let centre = &document.extensions["CESIUM_RTC"]["center"];
    let centre = DVec3::from_array([0, 1, 2].map(|axis| centre[axis].as_f64().unwrap_or(0.0)));
    DAffine3::from_mat3(upright * scale) * DAffine3::from_translation(centre)
}

fn traverse(
    document: &Document,
    hierarchy: &Hierarchy,
    options: &LoadOptions,
    warnings: &mut Vec<String>,
) -> Result<Vec<SceneNode>> {
    let site_from_file = site_from_file(document, options);
    let mut scene_nodes: Vec<SceneNode> = Vec::new();
    // Each entry is a node of the file, the index of its parent in the result, and its depth.
    let mut stack: Vec<(usize, Option<usize>, u64)> = hierarchy
        .roots
        .iter()
        .rev()
        .map(|&root| (root, None, 1))
        .collect();
    while let Some((source, parent, depth)) = stack.pop() {
        limits::DEPTH.check(depth, format_args!("nodes[{source}]"))?;
        let node = &document.nodes[source];
        let site_from_parent =
            parent.map_or(site_from_file, |parent| scene_nodes[parent].site_from_node);
        let site_from_node = site_from_parent * node.parent_from_node();
        if !site_from_node.is_finite() {
            let name = node.display_name(source);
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
            faces_backwards: false,
            parent,
        });
    }
    Ok(scene_nodes)
}

/// The rule of one `--mark` flag.
struct MarkRule<'a> {
    glob: WildMatch,
    mark: &'a str,
    matched: bool,
}

fn read_markup(node: &FileNode, rules: &mut [MarkRule]) -> Markup {
    let mut markup = Markup::default();
    let name = node.name.as_deref().unwrap_or_default();
    markup.read_name(name);
    if let Some(extras) = &node.extras {
        markup.read_extras(extras);
    }
    if let Some(extensions) = &node.extensions {
        markup.read_extensions(extensions);
    }
    for rule in rules.iter_mut().filter(|rule| rule.glob.matches(name)) {
        rule.matched = true;
        match (
            markup::parse_keyword(rule.mark),
            rule.mark
                .strip_prefix("layer:")
                .or(rule.mark.strip_prefix("layer=")),
        ) {
            (Some(mark), _) => markup.marks |= mark,
            (None, Some(layer)) => markup.layer = Some(layer.to_owned()),
            (None, None) => markup.misspelt = Some(rule.mark.to_owned()),
        }
    }
    markup
}

/// For each node, whether it or anything under it has a mesh.
fn subtrees_with_meshes(document: &Document, scene_nodes: &[SceneNode]) -> Vec<bool> {
    let mut holds_mesh = vec![false; scene_nodes.len()];
    for (index, scene_node) in scene_nodes.iter().enumerate().rev() {
        holds_mesh[index] |= document.nodes[scene_node.source].mesh.is_some();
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
    document: &Document,
    hierarchy: &Hierarchy,
    options: &LoadOptions,
    level: &mut Level,
) -> Result<Vec<SceneNode>> {
    let mut scene_nodes = traverse(document, hierarchy, options, &mut level.warnings)?;
    let mut rules: Vec<MarkRule> = (options.marks.iter())
        .map(|(glob, mark)| MarkRule {
            glob: WildMatch::new_case_insensitive(glob),
            mark,
            matched: false,
        })
        .collect();
    // Read once for each node of the file, however often it is placed.
    let mut read = HashMap::new();
    for &SceneNode { source, .. } in &scene_nodes {
        read.entry(source)
            .or_insert_with(|| read_markup(&document.nodes[source], &mut rules));
    }
    let markups: Vec<&Markup> = scene_nodes.iter().map(|node| &read[&node.source]).collect();
    for rule in rules.iter().filter(|rule| !rule.matched) {
        level.warnings.push(format!(
            "--mark {}={}: no node has such a name",
            rule.glob, rule.mark
        ));
    }

    let holds_mesh = subtrees_with_meshes(document, &scene_nodes);
    let is_coarser = coarser_lods(&scene_nodes, &markups);

    for (index, markup) in markups.iter().enumerate() {
        let SceneNode { source, parent, .. } = scene_nodes[index];
        let name = document.nodes[source].display_name(source);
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
        scene_nodes[index].faces_backwards = markup.faces_backwards;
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
            ..Node::default()
        });
    }
    Ok(scene_nodes)
}

/// Fills in the level's spawn, anchors and cameras, once its origin is known.
pub fn collect_places(document: &Document, scene_nodes: &[SceneNode], level: &mut Level) {
    for (index, scene_node) in scene_nodes.iter().enumerate() {
        let marks = scene_node.marks;
        let is_camera = document.nodes[scene_node.source].camera.is_some();
        if !(is_camera || marks.intersects(Marks::PLACES)) || marks.intersects(Marks::EXCLUDED) {
            continue;
        }
        let name = level.nodes[index].name.clone();
        let world_from_node = origin::rebase(level.origin, scene_node.site_from_node);
        if !world_from_node.is_finite() {
            level.warnings.push(format!(
                "node `{name}` has a non-finite transform, and is ignored"
            ));
            continue;
        }
        let axis = |axis: Vec3| world_from_node.transform_vector3(axis).normalize_or(axis);
        let mut forward = axis(Vec3::NEG_Z);
        if scene_node.faces_backwards {
            forward = -forward;
        }
        let place = Place::new(
            world_from_node.translation.into(),
            heading(forward, axis(Vec3::Y)),
        );

        let is_plain = |name: &str| name.eq_ignore_ascii_case("spawn");
        let wins = level
            .spawn
            .as_ref()
            .is_none_or(|first| is_plain(&name) && !is_plain(&first.name));
        let named = NamedPlace { name, place };
        if marks.intersects(Marks::SPAWN) && wins {
            level.spawn = Some(named.clone());
        }
        if marks.intersects(Marks::ANCHOR) {
            level.anchors.push(named);
        } else if is_camera {
            // Older versions of Blender put a camera under its object, in a node that only turns
            // it.
            let only_turns =
                named.name.ends_with("_Orientation") || named.name.starts_with("Correction_");
            let name = match scene_node.parent {
                Some(parent) if only_turns => level.nodes[parent].name.clone(),
                _ => named.name,
            };
            level.cameras.push(NamedPlace { name, place });
        }
    }
}
