//! Leaves out the volumes that are not physical: IFC's spaces and openings, and a game's triggers.

use std::collections::{BTreeMap, HashMap};

use glam::Vec3;

use super::door_names::split_words;
use super::names::InstanceNames;
use super::probes::{self, MIN_GROUND_NORMAL_Y, Probe};
use super::topology;
use crate::level::marks::Marks;
use crate::level::material::AlphaMode;
use crate::level::model::{Instance, LeftOut, Level};
use crate::math::horizontal_part;

/// The IFC classes that stand for air, each with the reason that `info` gives.
const IFC_CLASSES: [(&str, &str); 3] = [
    ("IfcSpace", "it is an IfcSpace, the air in a room"),
    ("IfcOpeningElement", OPENING_REASON),
    ("IfcOpeningStandardCase", OPENING_REASON),
];
const OPENING_REASON: &str = "it is an IfcOpeningElement, the hole for a door or a window";
const TRIGGER_REASON: &str = "it is a closed volume in a material of alpha 0, like a trigger";
/// These words name a collider, or a group of colliders.
const COLLIDER_WORDS: &[&str] = &[
    "col",
    "coll",
    "convcol",
    "collider",
    "colliders",
    "collision",
    "collisions",
];
/// These words name a collider only in the object's own names.
const OBSTACLE_WORDS: &[&str] = &[
    "barrier",
    "blocker",
    "blocking",
    "clip",
    "playerclip",
    "wall",
    "walls",
];
/// An alpha under this is 0 in eight bits.
const MAX_ALPHA: f32 = 0.002;
/// Anything thinner, in metres, is a pane or an invisible wall. The excess allows for rounding.
const MIN_THICKNESS: f32 = 0.301;
/// A volume's thickness, and the ground under it, are measured at this many of its largest faces.
const MAX_SAMPLED_FACES: usize = 16;
/// A volume is a bridge if other ground is more than these metres under its bottom.
const MAX_HEIGHT_OVER_GROUND: f32 = 3.0;
/// The search for other ground begins this far under a volume's top, and so misses what stands on it.
const TOP_CLEARANCE: f32 = 0.02;
/// A volume that is lower than this fraction of its width may be the ground under another.
const MAX_SLAB_HEIGHT_RATIO: f32 = 0.25;

/// Whether `word` is in `name`, in any letter case, with no letter before or after it.
fn has_whole_word(name: &str, word: &str) -> bool {
    name.len() >= word.len()
        && (name.as_bytes().split(|byte| !byte.is_ascii_alphabetic()))
            .any(|run| run.eq_ignore_ascii_case(word.as_bytes()))
}

/// Why an instance is air by its IFC class, if it is. A space's furniture is on nodes of its own.
fn ifc_reason(names: &InstanceNames, instance: &Instance) -> Option<&'static str> {
    let node = names.node(instance);
    let texts = [
        &node.name,
        names.material(instance),
        node.ifc_class().unwrap_or(""),
    ];
    // Few names pass this test, which is several times as quick.
    let may_match = |text: &&str| {
        (text.as_bytes().array_windows())
            .any(|letters: &[u8; 4]| matches!(&letters.map(|it| it | 0x20), b"ifcs" | b"ifco"))
    };
    texts.into_iter().filter(may_match).find_map(|text| {
        let class = IFC_CLASSES.iter().find(|it| has_whole_word(text, it.0))?;
        Some(class.1)
    })
}

fn is_meant_as_collider(names: &InstanceNames, instance: &Instance) -> bool {
    let has_any = |name: &str, list: &[&str]| {
        (split_words(name).iter()).any(|word| list.contains(&word.as_str()))
    };
    let own = names.own(instance);
    let marks = names.scene_nodes[instance.node as usize].marks;
    instance.no_teleport
        || marks.intersects(Marks::DOOR | Marks::LOCKED)
        || own.iter().any(|name| has_any(name, OBSTACLE_WORDS))
        || (own.into_iter().chain(names.ancestors(instance)))
            .any(|name| has_any(name, COLLIDER_WORDS))
}

/// A triangle's normal, at a length of twice its area.
fn area_normal([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a)
}

fn centroid([a, b, c]: [Vec3; 3]) -> Vec3 {
    (a + b + c) / 3.0
}

/// Whether a closed mesh is thick behind each of its largest faces. `faces` has those first.
fn is_thick(faces: &[[Vec3; 3]]) -> bool {
    /// A hit within these metres is the ray's own face, or one that coincides with it.
    const MIN_DEPTH: f32 = 2e-3;
    // The sign of the volume says which way the faces are wound.
    let signed_volume = |&face: &[Vec3; 3]| area_normal(face).dot(face[0] - faces[0][0]);
    let winding = faces.iter().map(signed_volume).sum::<f32>().signum();
    faces.iter().take(MAX_SAMPLED_FACES).all(|&face| {
        let inward = -winding * area_normal(face).normalize_or_zero();
        (faces.iter())
            .filter_map(|&other| probes::intersect_line(centroid(face), inward, other))
            .filter(|&depth| depth > MIN_DEPTH)
            .reduce(f32::min)
            .is_some_and(|depth| depth > MIN_THICKNESS)
    })
}

/// A closed, thick volume that can't be seen.
struct InvisibleVolume {
    instance: usize,
    /// The columns in which to look for other ground.
    probes: Vec<Probe>,
    is_slab: bool,
}

impl InvisibleVolume {
    /// Measures a closed instance. `None` if it is thin.
    fn measure(level: &Level, index: usize) -> Option<Self> {
        let instance = &level.instances[index];
        let area = |face: &[Vec3; 3]| area_normal(*face).length();
        let mut faces = Vec::from_iter(level.triangles_of(instance).filter(|it| area(it) > 0.0));
        faces.sort_by(|a, b| area(b).total_cmp(&area(a)));
        if faces.is_empty() || !is_thick(&faces) {
            return None;
        }
        let bounds = instance.bounds;
        let is_level =
            |face: &[Vec3; 3]| area_normal(*face).y.abs() > MIN_GROUND_NORMAL_Y * area(face);
        let columns = faces
            .into_iter()
            .filter(is_level)
            .take(MAX_SAMPLED_FACES)
            .map(centroid);
        let heights = [
            bounds.max.y - TOP_CLEARANCE,
            bounds.min.y - MAX_HEIGHT_OVER_GROUND,
        ];
        let size = bounds.size();
        Some(Self {
            instance: index,
            probes: (columns.chain([bounds.centre()]))
                .map(|column| heights.map(|y| column.with_y(y)))
                .collect(),
            is_slab: size.y < MAX_SLAB_HEIGHT_RATIO * horizontal_part(size).max_element(),
        })
    }
}

/// Adds to `reasons` the invisible volumes that have other ground under most of them.
fn find_triggers(level: &Level, volumes: &[InvisibleVolume], reasons: &mut BTreeMap<usize, &str>) {
    if volumes.is_empty() {
        return;
    }
    let mut is_ground = vec![true; level.instances.len()];
    for index in (volumes.iter().map(|it| it.instance)).chain(reasons.keys().copied()) {
        is_ground[index] = false;
    }
    // Slabs come first, since one that stays is the ground under the triggers that stand on it.
    for slabs in [true, false] {
        let batch = volumes.iter().filter(|volume| volume.is_slab == slabs);
        let probes = Vec::from_iter(batch.clone().flat_map(|it| it.probes.iter().copied()));
        let hits = probes::find_hits(level, &probes, MIN_GROUND_NORMAL_Y, |index| {
            is_ground[index]
        });
        let mut hits = hits.into_iter();
        for InvisibleVolume {
            instance, probes, ..
        } in batch
        {
            let over_ground = hits.by_ref().take(probes.len()).filter(|&hit| hit).count();
            if 2 * over_ground > probes.len() || !level.instances[*instance].solid {
                reasons.insert(*instance, TRIGGER_REASON);
            } else {
                is_ground[*instance] = true;
            }
        }
    }
}

/// Removes the instances that are not physical, and lists their nodes in [`Level::left_out`].
pub fn leave_out(names: &InstanceNames, level: &mut Level) {
    let is_invisible = Vec::from_iter(level.materials.iter().map(|material| {
        material.file_alpha_mode == AlphaMode::Blend && material.base_colour.w < MAX_ALPHA
    }));
    let any_invisible = is_invisible.contains(&true);
    let mut reasons = BTreeMap::new();
    let mut volumes = Vec::new();
    let mut closed_meshes = HashMap::new();
    // What is not drawn is marked as a collider or a nav mesh.
    for (index, instance) in (level.instances.iter().enumerate()).filter(|(_, it)| it.drawn) {
        let mesh = level.mesh_of(instance);
        if let Some(reason) = ifc_reason(names, instance) {
            reasons.insert(index, reason);
        } else if any_invisible
            && is_invisible[mesh.material as usize]
            && !is_meant_as_collider(names, instance)
            && *(closed_meshes.entry(instance.mesh)).or_insert_with(|| topology::is_closed(mesh))
        {
            volumes.extend(InvisibleVolume::measure(level, index));
        }
    }
    find_triggers(level, &volumes, &mut reasons);
    if reasons.is_empty() {
        return;
    }
    level.left_out = Vec::from_iter(reasons.iter().map(|(&index, &why)| LeftOut {
        node: level.instances[index].node,
        why,
    }));
    level.left_out.sort_by_key(|it| it.node);
    level.left_out.dedup_by_key(|it| it.node);
    let mut stays = (0..).map(|index| !reasons.contains_key(&index));
    level.instances.retain(|_| stays.next() == Some(true));
}
