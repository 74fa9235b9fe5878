//! Walks the default scene: transforms, inherited marks and layers, spawns and anchors.

use std::collections::HashSet;

use glam::{Affine3A, Mat4, Quat, Vec3};
use gltf::json;
use wildmatch::WildMatch;

use super::document::Document;
use super::markup::{self, Marks, Markup};
use super::{Fault, Level, LoadOptions, NamedPlace, Node, Place, Up, broken, item, limits, mesh};
use crate::error::printable;
use crate::math::heading;

/// A node of the scene. Parents come before their children, and the order is that of [`Level::nodes`].
pub struct Visit {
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
    let rotation = glam::Vec4::from(rotation).try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4);
    Affine3A::from_scale_rotation_translation(scale.into(), rotation, translation.into())
}

fn parent_from_node(node: &json::Node) -> Affine3A {
    match &node.matrix {
        Some(matrix) => mesh::affine(Mat4::from_cols_array(matrix)),
        None => compose(
            node.scale.unwrap_or([1.0; 3]),
            node.rotation.map_or([0.0, 0.0, 0.0, 1.0], |rotation| rotation.0),
            node.translation.unwrap_or_default(),
        ),
    }
}

/// The parent of every node in the file, checked to form trees.
pub struct Hierarchy(Vec<Option<usize>>);

impl Hierarchy {
    pub fn of(document: &Document) -> Result<Self, Fault> {
        let mut parents = vec![None; document.nodes.len()];
        for (index, node) in document.nodes.iter().enumerate() {
            for child in node.children.iter().flatten().map(|child| child.value()) {
                item(&document.nodes, "nodes", child, format_args!("nodes[{index}].children"))?;
                if let Some(other) = parents[child].replace(index) {
                    let what = format!("is a child of nodes[{other}] and of nodes[{index}], a cycle or a shared node");
                    return Err(broken(format!("nodes[{child}]"), what));
                }
            }
        }
        let mut reached_from = vec![usize::MAX; parents.len()];
        for start in 0..parents.len() {
            let mut at = Some(start);
            while let Some(node) = at.filter(|&node| reached_from[node] >= start) {
                if std::mem::replace(&mut reached_from[node], start) == start {
                    return Err(broken(format!("nodes[{node}]"), "is its own ancestor, so the nodes form a cycle"));
                }
                at = parents[node];
            }
        }
        Ok(Self(parents))
    }

    /// For joints, which need not be part of the scene.
    pub fn file_from_node(&self, document: &Document, node: usize) -> Affine3A {
        let lineage = std::iter::successors(Some(node), |&node| self.0[node]).take(limits::DEPTH.most as usize);
        lineage.fold(Affine3A::IDENTITY, |below, node| parent_from_node(&document.nodes[node]) * below)
    }

    fn roots(&self, document: &Document) -> Result<Vec<usize>, Fault> {
        let scene = match document.scene {
            Some(index) if !document.scenes.is_empty() => Some(item(&document.scenes, "scenes", index, "scene")?),
            _ => document.scenes.iter().find(|scene| !scene.nodes.is_empty()),
        };
        let Some(scene) = scene else { return Ok((0..self.0.len()).filter(|&node| self.0[node].is_none()).collect()) };
        scene.nodes.iter().map(|&node| item(&document.nodes, "nodes", node, "scenes").map(|_| node)).collect()
    }
}

fn traverse(document: &Document, hierarchy: &Hierarchy, options: &LoadOptions) -> Result<Vec<Visit>, Fault> {
    let mut visits: Vec<Visit> = Vec::new();
    let mut seen = vec![false; document.nodes.len()];
    let mut stack: Vec<_> = hierarchy.roots(document)?.into_iter().rev().map(|root| (root, None, 1)).collect();
    while let Some((source, parent, depth)) = stack.pop() {
        if std::mem::replace(&mut seen[source], true) {
            continue;
        }
        limits::DEPTH.check(depth, format_args!("nodes[{source}]"))?;
        let node = &document.nodes[source];
        let above = parent.map_or_else(|| world_from_file(options), |parent: usize| visits[parent].world_from_node);
        let children = node.children.iter().flatten().rev();
        stack.extend(children.map(|child| (child.value(), Some(visits.len()), depth + 1)));
        visits.push(Visit { source, world_from_node: above * parent_from_node(node), marks: Marks::default(), parent });
    }
    Ok(visits)
}

struct Rule<'a> {
    glob: WildMatch,
    mark: &'a str,
    matched: bool,
}

fn read_markup(node: &json::Node, rules: &mut [Rule]) -> Markup {
    let mut markup = Markup::default();
    let name = node.name.as_deref().unwrap_or_default();
    markup.read_name(name);
    if let Some(extras) = node.extras.as_ref().and_then(|raw| serde_json::from_str(raw.get()).ok()) {
        markup.read_extras(&extras);
    }
    if let Some(extensions) = &node.extensions {
        markup.read_extensions(&extensions.others);
    }
    for rule in rules.iter_mut().filter(|rule| rule.glob.matches(name)) {
        rule.matched = true;
        match (markup::word(rule.mark), rule.mark.strip_prefix("layer:").or(rule.mark.strip_prefix("layer="))) {
            (Some(mark), _) => markup.marks |= mark,
            (None, Some(layer)) => markup.layer = Some(layer.to_owned()),
            (None, None) => markup.misspelt = Some(rule.mark.to_owned()),
        }
    }
    markup
}

fn layer_index(level: &mut Level, name: &str, source: usize) -> Result<u8, Fault> {
    let name = printable(name);
    if let Some(known) = level.layers.iter().position(|layer| layer.eq_ignore_ascii_case(&name)) {
        return Ok(known as u8);
    }
    // The unnamed layer at index 0 is not one of the author's.
    limits::LAYERS.check(level.layers.len() as u64, format_args!("nodes[{source}].extras.layer"))?;
    level.layers.push(name);
    Ok(level.layers.len() as u8 - 1)
}

/// Fills in the level's nodes, layers, spawn and anchors.
pub fn walk(
    document: &Document,
    hierarchy: &Hierarchy,
    options: &LoadOptions,
    level: &mut Level,
) -> Result<Vec<Visit>, Fault> {
    let mut visits = traverse(document, hierarchy, options)?;
    let mut rules: Vec<Rule> = (options.marks.iter())
        .map(|(glob, mark)| Rule { glob: WildMatch::new_case_insensitive(glob), mark, matched: false })
        .collect();
    let markups: Vec<Markup> =
        visits.iter().map(|visit| read_markup(&document.nodes[visit.source], &mut rules)).collect();
    for rule in rules.iter().filter(|rule| !rule.matched) {
        level.warnings.push(format!("--mark {}={}: no node has such a name", rule.glob, rule.mark));
    }

    let mut holds_mesh = vec![false; visits.len()];
    let mut finest = HashSet::new();
    for (index, visit) in visits.iter().enumerate().rev() {
        holds_mesh[index] |= document.nodes[visit.source].mesh.is_some();
        if let Some(parent) = visit.parent {
            holds_mesh[parent] |= holds_mesh[index];
        }
        if let Some((stem, 0)) = &markups[index].detail {
            finest.insert((visit.parent, stem));
        }
    }

    for (index, markup) in markups.iter().enumerate() {
        let Visit { source, parent, .. } = visits[index];
        let name = document.nodes[source].name.as_deref().filter(|name| !name.is_empty());
        let name = name.map_or_else(|| format!("nodes[{source}]"), printable);
        let mut own = if holds_mesh[index] { markup.marks } else { markup.marks | markup.places_by_name };
        let complaints = markup.misspelt.as_deref().map(markup::unknown).into_iter();
        let complaints = complaints.chain(own.contradiction().map(str::to_owned));
        level.warnings.extend(complaints.map(|complaint| format!("node `{name}` {complaint}")));
        if markup.detail.as_ref().is_some_and(|(stem, number)| *number > 0 && finest.contains(&(parent, stem))) {
            own |= Marks::ABSENT;
        }
        let marks = own.under(parent.map_or(Marks::default(), |parent| visits[parent].marks));
        visits[index].marks = marks;
        let layer = match &markup.layer {
            Some(layer) => layer_index(level, layer, source)?,
            None => parent.map_or(0, |parent| level.nodes[parent].layer),
        };
        note_place(level, &name, &visits[index]);
        level.nodes.push(Node { name, layer, no_teleport: marks.has(Marks::NO_TELEPORT) });
    }
    Ok(visits)
}

fn note_place(level: &mut Level, name: &str, visit: &Visit) {
    let Visit { marks, world_from_node, .. } = visit;
    if !marks.has(Marks::PLACES) || marks.has(Marks::ABSENT) {
        return;
    } else if !world_from_node.is_finite() {
        return level.warnings.push(format!("node `{name}` has a non-finite transform, and is ignored"));
    }
    let axis = |axis: Vec3| world_from_node.transform_vector3(axis).normalize_or(axis);
    let place = Place::new(world_from_node.translation.into(), heading(axis(Vec3::NEG_Z), axis(Vec3::Y)));
    let named = NamedPlace { name: name.to_owned(), place };
    let is_plain = |name: &str| name.eq_ignore_ascii_case("spawn");
    if marks.has(Marks::SPAWN) && level.spawn.as_ref().is_none_or(|first| is_plain(name) && !is_plain(&first.name)) {
        level.spawn = Some(named.clone());
    }
    if marks.has(Marks::ANCHOR) {
        level.anchors.push(named);
    }
}
