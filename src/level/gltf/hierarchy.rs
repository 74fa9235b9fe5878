//! The node hierarchy of a file, and which nodes the chosen scene holds.

use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::errors::invalid_gltf;
use crate::error::Result;
use crate::level::imported::display_name;
use crate::level::io::errors::unsupported;
use crate::level::io::limits;

/// A few nodes that share their children can stand for billions. No real file that breaks the rule
/// of one parent adds more than this many.
const MAX_REPEATS: u64 = 10_000;

/// An optional array of numbers. An element is `None` for a null, which is what JavaScript writes
/// for a NaN.
type Numbers = Option<Box<[Option<f64>]>>;

/// A node as the file has it. Its transform is in f64, since it may hold map coordinates.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct FileNode {
    pub name: Option<String>,
    pub children: Vec<usize>,
    pub mesh: Option<usize>,
    pub skin: Option<usize>,
    pub camera: Option<usize>,
    pub weights: Option<Vec<f32>>,
    pub extras: Option<Box<Value>>,
    pub extensions: Option<Box<Map<String, Value>>>,
    matrix: Numbers,
    scale: Numbers,
    rotation: Numbers,
    translation: Numbers,
}

/// The given numbers, or `default` if there are none. All are NaN if there are too many or too few.
fn numbers_or<const N: usize>(given: &Numbers, default: [f64; N]) -> [f64; N] {
    let Some(given) = given else { return default };
    match <[Option<f64>; N]>::try_from(&given[..]) {
        Ok(numbers) => numbers.map(|number| number.unwrap_or(f64::NAN)),
        Err(_) => [f64::NAN; N],
    }
}

/// The transform with this scale, rotation and translation. A zero quaternion counts as no
/// rotation.
pub fn compose_trs(scale: DVec3, rotation: DVec4, translation: DVec3) -> DAffine3 {
    if !rotation.is_finite() {
        return DAffine3::NAN;
    }
    let rotation = rotation
        .try_normalize()
        .map_or(DQuat::IDENTITY, DQuat::from_vec4);
    DAffine3::from_scale_rotation_translation(scale, rotation, translation)
}

/// The upper three rows of a matrix, whatever a file has put in the fourth.
pub fn affine_from_columns(columns: [f64; 16]) -> DAffine3 {
    let column = |index: usize| DVec3::from_slice(&columns[4 * index..]);
    DAffine3::from_cols(column(0), column(1), column(2), column(3))
}

impl FileNode {
    pub fn extension(&self, name: &str) -> Option<&Value> {
        self.extensions.as_ref()?.get(name)
    }

    /// The name to show in messages for this node, whose index in the file is `index`.
    pub fn display_name(&self, index: usize) -> String {
        display_name(self.name.as_deref().unwrap_or_default(), index)
    }

    /// The node's translation, rotation and scale, which are what an animation changes.
    pub fn trs(&self) -> [DVec4; 3] {
        if self.matrix.is_some() {
            let (scale, rotation, translation) =
                self.parent_from_node().to_scale_rotation_translation();
            return [translation.extend(0.0), rotation.into(), scale.extend(0.0)];
        }
        [
            DVec3::from(numbers_or(&self.translation, [0.0; 3])).extend(0.0),
            DVec4::from(numbers_or(&self.rotation, [0.0; 4])).normalize_or(DVec4::W),
            DVec3::from(numbers_or(&self.scale, [1.0; 3])).extend(0.0),
        ]
    }

    pub fn set_parent_from_node(&mut self, transform: DAffine3) {
        self.matrix = Some(DMat4::from(transform).to_cols_array().map(Some).into());
    }

    pub fn parent_from_node(&self) -> DAffine3 {
        if self.matrix.is_some() {
            return affine_from_columns(numbers_or(&self.matrix, [0.0; 16]));
        }
        compose_trs(
            numbers_or(&self.scale, [1.0; 3]).into(),
            numbers_or(&self.rotation, [0.0; 4]).into(),
            numbers_or(&self.translation, [0.0; 3]).into(),
        )
    }
}

/// Removes from a list of node indices those that are out of range, with a warning, and the
/// duplicates.
pub fn repair_node_list(
    list: &mut Vec<usize>,
    node_count: usize,
    location: impl std::fmt::Display,
    warnings: &mut Vec<String>,
) {
    if let Some(missing) = list.iter().find(|&&node| node >= node_count) {
        warnings.push(format!(
            "{location}: names nodes[{missing}], but there are only {node_count}; it is left out"
        ));
    }
    let mut seen = std::collections::HashSet::new();
    list.retain(|&node| node < node_count && seen.insert(node));
}

/// The size of each node's subtree, counting shared children each time, by depth-first search.
/// Fails for a cycle.
fn subtree_sizes(nodes: &[FileNode]) -> Result<Vec<u64>> {
    const UNVISITED: u64 = 0;

    let mut sizes = vec![UNVISITED; nodes.len()];
    let mut is_on_stack = vec![false; nodes.len()];
    for start in 0..nodes.len() {
        // The DFS stack. Each entry is a node, and how many of its children have been visited.
        let mut stack = vec![(start, 0)];
        while let Some((node, visited)) = stack.pop() {
            let children = &nodes[node].children;
            let Some(&child) = children.get(visited) else {
                is_on_stack[node] = false;
                sizes[node] = children
                    .iter()
                    .map(|&child| sizes[child])
                    .fold(1, u64::saturating_add);
                continue;
            };
            is_on_stack[node] = true;
            if is_on_stack[child] {
                return Err(invalid_gltf(
                    format!("nodes[{child}]"),
                    "is its own ancestor, so the nodes form a cycle",
                ));
            }
            stack.push((node, visited + 1));
            if sizes[child] == UNVISITED {
                stack.push((child, 0));
            }
        }
    }
    Ok(sizes)
}

/// The node hierarchy of the chosen scene, checked to have no cycle.
pub struct Hierarchy {
    pub roots: Vec<usize>,
    /// The parent of each node of the file. Of several parents, it is one in the chosen scene.
    parents: Vec<Option<usize>>,
}

impl Hierarchy {
    /// Builds the hierarchy. `scene` lists the chosen scene's nodes. Without one, all nodes are
    /// used.
    pub fn new(
        nodes: &[FileNode],
        scene: Option<&[usize]>,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let sizes = subtree_sizes(nodes)?;
        let mut roots = scene.map_or_else(|| (0..nodes.len()).collect(), <[usize]>::to_vec);
        let mut parents = vec![None; nodes.len()];
        let mut is_in_scene = vec![false; nodes.len()];
        let mut stack = roots.clone();
        while let Some(node) = stack.pop() {
            if is_in_scene[node] {
                continue;
            }
            is_in_scene[node] = true;
            for &child in &nodes[node].children {
                if parents[child].replace(node).is_some() {
                    let name = nodes[child].display_name(child);
                    warnings.push(format!(
                        "node `{name}` has more than one parent, and is placed under each"
                    ));
                }
                stack.push(child);
            }
        }
        // Some writers list every node in the scene, and not only those at the top.
        roots.retain(|&root| parents[root].is_none());

        let placed = roots
            .iter()
            .map(|&root| sizes[root])
            .fold(0, u64::saturating_add);
        limits::NODES.check(placed, "nodes")?;
        if placed > nodes.len() as u64 + MAX_REPEATS {
            let what = format!(
                "nodes with more than one parent repeat others past the limit of {MAX_REPEATS} times"
            );
            return Err(unsupported(what, "give each node one parent").at("nodes"));
        }
        for (index, node) in nodes.iter().enumerate() {
            for &child in &node.children {
                parents[child].get_or_insert(index);
            }
        }
        Ok(Self { roots, parents })
    }

    /// For each node, whether it is in the scene, with no broken transform on it or above it.
    pub fn placed_nodes(&self, nodes: &[FileNode]) -> Vec<bool> {
        let mut is_placed = vec![false; nodes.len()];
        let mut stack = self.roots.clone();
        while let Some(node) = stack.pop() {
            if !is_placed[node] && nodes[node].parent_from_node().is_finite() {
                is_placed[node] = true;
                stack.extend(&nodes[node].children);
            }
        }
        is_placed
    }

    /// A node, and then those above it.
    pub fn ancestry(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.parents[node])
            .take(limits::DEPTH.max as usize)
    }

    /// A node's global transform. It is for joints, which need not be part of the scene.
    pub fn scene_from_node(&self, nodes: &[FileNode], node: usize) -> DAffine3 {
        self.ancestry(node).fold(DAffine3::IDENTITY, |below, node| {
            nodes[node].parent_from_node() * below
        })
    }
}
