//! Walks the default scene: transforms, inherited marks and layers, spawns and anchors.

use std::collections::HashSet;

use glam::{Affine3A, Mat4, Quat, Vec3};
use gltf::json;
use wildmatch::WildMatch;

use super::document::Document;
use super::fault::{broken, item};
use super::markup::{self, Marks, Markup};
use super::model::{Level, NamedPlace, Node, Place};
use super::options::{LoadOptions, Up};
use super::{limits, primitive};
use crate::error::{Result, printable};
use crate::math::heading;

/// A node of the scene. Parents come before their children, and the order is that of
/// [`Level::nodes`].
pub struct SceneNode {
    pub source: usize,
    pub world_from_node: Affine3A,
    pub marks: Marks,
    parent: Option<usize>,
}

pub fn world_from_file(options: &LoadOptions) -> Affine3A {
    let upright = match options.up {
        Up::Y => Affine3A::IDENTITY,
        Up::Z => Affine3A::from_mat3(glam::Mat3::from_cols(Vec3::X, Vec3::NEG_Z, Vec3::Y)),
    };
    upright * Affine3A::from_scale(Vec3::splat(options.scale))
}

pub fn compose(scale: [f32; 3], rotation: [f32; 4], translation: [f32; 3]) -> Affine3A {
    let rotation = glam::Vec4::from(rotation)
        .try_normalize()
        .map_or(Quat::IDENTITY, Quat::from_vec4);
    Affine3A::from_scale_rotation_translation(scale.into(), rotation, translation.into())
}

fn parent_from_node(node: &json::Node) -> Affine3A {
    match &node.matrix {
        Some(matrix) => primitive::affine(Mat4::from_cols_array(matrix)),
        None => compose(
            node.scale.unwrap_or([1.0; 3]),
            node.rotation
                .map_or([0.0, 0.0, 0.0, 1.0], |rotation| rotation.0),
            node.translation.unwrap_or_default(),
        ),
    }
}

/// The parent of every node in the file, checked to form trees.
pub struct Hierarchy(Vec<Option<usize>>);

impl Hierarchy {
    pub fn of(document: &Document) -> Result<Self> {
        let mut parents = vec![None; document.nodes.len()];
        for (index, node) in document.nodes.iter().enumerate() {
            for child in node.children.iter().flatten().map(|child| child.value()) {
                item(
                    &document.nodes,
                    "nodes",
                    child,
                    format_args!("nodes[{index}].children"),
                )?;
                if let Some(other) = parents[child].replace(index) {
                    let parents = format!("nodes[{other}] and of nodes[{index}]");
                    let what = format!("is a child of {parents}, a cycle or a shared node");
                    return Err(broken(format!("nodes[{child}]"), what));
                }
            }
        }
        // Each climb ends at a root or where an earlier one has been. Only a cycle meets itself.
        let mut reached_from = vec![usize::MAX; parents.len()];
        for start in 0..parents.len() {
            let mut at = Some(start);
            while let Some(node) = at
                && reached_from[node] >= start
            {
                if reached_from[node] == start {
                    return Err(broken(
                        format!("nodes[{node}]"),
                        "is its own ancestor, so the nodes form a cycle",
                    ));
                }
                reached_from[node] = start;
                at = parents[node];
            }
        }
        Ok(Self(parents))
    }

    /// For joints, which need not be part of the scene.
    pub fn file_from_node(&self, document: &Document, node: usize) -> Affine3A {
        let lineage = std::iter::successors(Some(node), |&node| self.0[node])
            .take(limits::DEPTH.most as usize);
        lineage.fold(Affine3A::IDENTITY, |below, node| {
            parent_from_node(&document.nodes[node]) * below
        })
    }

    fn roots(&self, document: &Document) -> Result<Vec<usize>> {
        let scene = match document.scene {
            Some(index) if !document.scenes.is_empty() => {
                Some(item(&document.scenes, "scenes", index, "scene")?)
            }
            _ => document.scenes.iter().find(|scene| !scene.nodes.is_empty()),
        };
        let Some(scene) = scene else {
            return Ok((0..self.0.len())
                .filter(|&node| self.0[node].is_none())
                .collect());
        };
        for &node in &scene.nodes {
            item(&document.nodes, "nodes", node, "scenes")?;
        }
        Ok(scene.nodes.clone())
    }
}

fn traverse(
    document: &Document,
    hierarchy: &Hierarchy,
    options: &LoadOptions,
) -> Result<Vec<SceneNode>> {
    let mut scene_nodes: Vec<SceneNode> = Vec::new();
    let mut seen = vec![false; document.nodes.len()];
    // Each is a node of the file, the place of its parent in the result, and its depth.
    let mut stack: Vec<(usize, Option<usize>, u64)> = hierarchy
        .roots(document)?
        .into_iter()
        .rev()
        .map(|root| (root, None, 1))
        .collect();
    while let Some((source, parent, depth)) = stack.pop() {
        if seen[source] {
            continue;
        }
        seen[source] = true;
        limits::DEPTH.check(depth, format_args!("nodes[{source}]"))?;
        let node = &document.nodes[source];
        let above = match parent {
            Some(parent) => scene_nodes[parent].world_from_node,
            None => world_from_file(options),
        };
        let children = node.children.iter().flatten().rev();
        stack.extend(children.map(|child| (child.value(), Some(scene_nodes.len()), depth + 1)));
        scene_nodes.push(SceneNode {
            source,
            world_from_node: above * parent_from_node(node),
            marks: Marks::default(),
            parent,
        });
    }
    Ok(scene_nodes)
}

/// One `--mark`.
struct MarkRule<'a> {
    glob: WildMatch,
    mark: &'a str,
    matched: bool,
}

fn read_markup(node: &json::Node, rules: &mut [MarkRule]) -> Markup {
    let mut markup = Markup::default();
    let name = node.name.as_deref().unwrap_or_default();
    markup.read_name(name);
    if let Some(extras) = node
        .extras
        .as_ref()
        .and_then(|raw| serde_json::from_str(raw.get()).ok())
    {
        markup.read_extras(&extras);
    }
    if let Some(extensions) = &node.extensions {
        markup.read_extensions(&extensions.others);
    }
    for rule in rules.iter_mut().filter(|rule| rule.glob.matches(name)) {
        rule.matched = true;
        match (
            markup::word(rule.mark),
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
fn mesh_holders(document: &Document, scene_nodes: &[SceneNode]) -> Vec<bool> {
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
fn coarser_copies(scene_nodes: &[SceneNode], markups: &[Markup]) -> Vec<bool> {
    let mut finest = HashSet::new();
    for (scene_node, markup) in scene_nodes.iter().zip(markups) {
        if let Some((stem, 0)) = &markup.lod {
            finest.insert((scene_node.parent, stem));
        }
    }
    let is_coarser = |(scene_node, markup): (&SceneNode, &Markup)| match &markup.lod {
        Some((stem, 1..)) => finest.contains(&(scene_node.parent, stem)),
        _ => false,
    };
    scene_nodes.iter().zip(markups).map(is_coarser).collect()
}

/// Fills in the level's nodes, layers, spawn and anchors.
pub fn walk(
    document: &Document,
    hierarchy: &Hierarchy,
    options: &LoadOptions,
    level: &mut Level,
) -> Result<Vec<SceneNode>> {
    let mut scene_nodes = traverse(document, hierarchy, options)?;
    let mut rules: Vec<MarkRule> = (options.marks.iter())
        .map(|(glob, mark)| MarkRule {
            glob: WildMatch::new_case_insensitive(glob),
            mark,
            matched: false,
        })
        .collect();
    let markups: Vec<Markup> = scene_nodes
        .iter()
        .map(|scene_node| read_markup(&document.nodes[scene_node.source], &mut rules))
        .collect();
    for rule in rules.iter().filter(|rule| !rule.matched) {
        level.warnings.push(format!(
            "--mark {}={}: no node has such a name",
            rule.glob, rule.mark
        ));
    }

    let holds_mesh = mesh_holders(document, &scene_nodes);
    let is_coarser = coarser_copies(&scene_nodes, &markups);

    for (index, markup) in markups.iter().enumerate() {
        let SceneNode { source, parent, .. } = scene_nodes[index];
        let name = match document.nodes[source].name.as_deref() {
            None | Some("") => format!("nodes[{source}]"),
            Some(name) => printable(name),
        };
        let mut own = markup.marks;
        if !holds_mesh[index] {
            own |= markup.places_by_name;
        }
        if let Some(word) = &markup.misspelt {
            level
                .warnings
                .push(format!("node `{name}` {}", markup::unknown(word)));
        }
        if let Some(contradiction) = own.contradiction() {
            level
                .warnings
                .push(format!("node `{name}` {contradiction}"));
        }
        if is_coarser[index] {
            own |= Marks::ABSENT;
        }
        let marks = own.under(parent.map_or(Marks::default(), |parent| scene_nodes[parent].marks));
        scene_nodes[index].marks = marks;
        let layer = match &markup.layer {
            Some(layer) => {
                level.layer_index(layer, format_args!("nodes[{source}].extras.layer"))?
            }
            None => parent.map_or(0, |parent| level.nodes[parent].layer),
        };
        note_place(level, &name, &scene_nodes[index]);
        level.nodes.push(Node {
            name,
            layer,
            no_teleport: marks.intersects(Marks::NO_TELEPORT),
        });
    }
    Ok(scene_nodes)
}

fn note_place(level: &mut Level, name: &str, scene_node: &SceneNode) {
    let SceneNode {
        marks,
        world_from_node,
        ..
    } = scene_node;
    if !marks.intersects(Marks::PLACES) || marks.intersects(Marks::ABSENT) {
        return;
    }
    if !world_from_node.is_finite() {
        level.warnings.push(format!(
            "node `{name}` has a non-finite transform, and is ignored"
        ));
        return;
    }
    let axis = |axis: Vec3| world_from_node.transform_vector3(axis).normalize_or(axis);
    let place = Place::new(
        world_from_node.translation.into(),
        heading(axis(Vec3::NEG_Z), axis(Vec3::Y)),
    );
    let named = NamedPlace {
        name: name.to_owned(),
        place,
    };
    let is_plain = |name: &str| name.eq_ignore_ascii_case("spawn");
    let wins = level
        .spawn
        .as_ref()
        .is_none_or(|first| is_plain(name) && !is_plain(&first.name));
    if marks.intersects(Marks::SPAWN) && wins {
        level.spawn = Some(named.clone());
    }
    if marks.intersects(Marks::ANCHOR) {
        level.anchors.push(named);
    }
}
