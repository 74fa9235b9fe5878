//! The nodes of a file, and which of them the shown scene holds.

use glam::{DAffine3, DQuat, DVec3, DVec4};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::fault::{broken, unsupported};
use super::limits;
use crate::error::{Result, excerpt, printable};

/// A few nodes that share their children can stand for billions. No real file that breaks the rule
/// of one parent adds more than this many.
const MOST_REPEATS: u64 = 10_000;
/// Every repeat of a node has a copy of its name.
const LONGEST_NAME: usize = 1000;

/// `None` for a null, which is what JavaScript writes for a NaN.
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

/// All NaN if there are too many or too few.
fn numbers_or<const N: usize>(given: &Numbers, default: [f64; N]) -> [f64; N] {
    let Some(given) = given else { return default };
    match <[Option<f64>; N]>::try_from(&given[..]) {
        Ok(numbers) => numbers.map(|number| number.unwrap_or(f64::NAN)),
        Err(_) => [f64::NAN; N],
    }
}

/// A rotation of no length counts as none.
pub fn compose(scale: DVec3, rotation: DVec4, translation: DVec3) -> DAffine3 {
    if !rotation.is_finite() {
        return DAffine3::NAN;
    }
    let rotation = rotation
        .try_normalize()
        .map_or(DQuat::IDENTITY, DQuat::from_vec4);
    DAffine3::from_scale_rotation_translation(scale, rotation, translation)
}

/// The upper three rows of a matrix, whatever a file has put in the fourth.
pub fn affine(columns: [f64; 16]) -> DAffine3 {
    let column = |index: usize| DVec3::from_slice(&columns[4 * index..]);
    DAffine3::from_cols(column(0), column(1), column(2), column(3))
}

impl FileNode {
    pub fn extension(&self, name: &str) -> Option<&Value> {
        self.extensions.as_ref()?.get(name)
    }

    /// What to call the node that has this `index`.
    pub fn title(&self, index: usize) -> String {
        match self.name.as_deref() {
            None | Some("") => format!("nodes[{index}]"),
            Some(name) => printable(&excerpt(name, LONGEST_NAME)),
        }
    }

    /// Its translation, rotation and scale, which are what an animation changes.
    pub fn parts(&self) -> [DVec4; 3] {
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

    pub fn parent_from_node(&self) -> DAffine3 {
        if self.matrix.is_some() {
            return affine(numbers_or(&self.matrix, [0.0; 16]));
        }
        compose(
            numbers_or(&self.scale, [1.0; 3]).into(),
            numbers_or(&self.rotation, [0.0; 4]).into(),
            numbers_or(&self.translation, [0.0; 3]).into(),
        )
    }
}

/// Takes out of a list of nodes those that don't exist, with a warning, and those that repeat.
pub fn mend_list(
    list: &mut Vec<usize>,
    nodes: usize,
    place: impl std::fmt::Display,
    warnings: &mut Vec<String>,
) {
    if let Some(missing) = list.iter().find(|&&node| node >= nodes) {
        warnings.push(format!(
            "{place}: names nodes[{missing}], but there are only {nodes}; it is left out"
        ));
    }
    let mut seen = std::collections::HashSet::new();
    list.retain(|&node| node < nodes && seen.insert(node));
}

/// For each node, how many nodes it stands for with all that is under it. It fails for a cycle.
fn family_sizes(nodes: &[FileNode]) -> Result<Vec<u64>> {
    const UNSEEN: u64 = 0;

    let mut sizes = vec![UNSEEN; nodes.len()];
    let mut is_on_the_path = vec![false; nodes.len()];
    for start in 0..nodes.len() {
        // Each is a node, and how many of its children have been looked at.
        let mut path = vec![(start, 0)];
        while let Some((node, done)) = path.pop() {
            let children = &nodes[node].children;
            let Some(&child) = children.get(done) else {
                is_on_the_path[node] = false;
                sizes[node] = children
                    .iter()
                    .map(|&child| sizes[child])
                    .fold(1, u64::saturating_add);
                continue;
            };
            is_on_the_path[node] = true;
            if is_on_the_path[child] {
                return Err(broken(
                    format!("nodes[{child}]"),
                    "is its own ancestor, so the nodes form a cycle",
                ));
            }
            path.push((node, done + 1));
            if sizes[child] == UNSEEN {
                path.push((child, 0));
            }
        }
    }
    Ok(sizes)
}

/// The nodes of the shown scene, checked to have no cycle.
pub struct Hierarchy {
    pub roots: Vec<usize>,
    /// For each node of the file. Of several, one in the shown scene.
    parents: Vec<Option<usize>>,
}

impl Hierarchy {
    /// `scene` lists the shown scene's nodes. Without one, all nodes are shown.
    pub fn of(
        nodes: &[FileNode],
        scene: Option<&[usize]>,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let sizes = family_sizes(nodes)?;
        let mut roots = scene.map_or_else(|| (0..nodes.len()).collect(), <[usize]>::to_vec);
        let mut parents = vec![None; nodes.len()];
        let mut is_shown = vec![false; nodes.len()];
        let mut open = roots.clone();
        while let Some(node) = open.pop() {
            if is_shown[node] {
                continue;
            }
            is_shown[node] = true;
            for &child in &nodes[node].children {
                if parents[child].replace(node).is_some() {
                    let name = nodes[child].title(child);
                    warnings.push(format!(
                        "node `{name}` has more than one parent, and is placed under each"
                    ));
                }
                open.push(child);
            }
        }
        // Some writers list every node in the scene, and not only those at the top.
        roots.retain(|&root| parents[root].is_none());

        let placed = roots
            .iter()
            .map(|&root| sizes[root])
            .fold(0, u64::saturating_add);
        limits::NODES.check(placed, "nodes")?;
        if placed > nodes.len() as u64 + MOST_REPEATS {
            let what = format!(
                "nodes with more than one parent repeat others past the limit of {MOST_REPEATS} times"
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

    /// For joints, which need not be part of the scene.
    pub fn file_from_node(&self, nodes: &[FileNode], node: usize) -> DAffine3 {
        let lineage = std::iter::successors(Some(node), |&node| self.parents[node]);
        lineage
            .take(limits::DEPTH.most as usize)
            .fold(DAffine3::IDENTITY, |below, node| {
                nodes[node].parent_from_node() * below
            })
    }
}
