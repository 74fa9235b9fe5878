//! What names say of a cutout. They only tip the balance where its shape leaves a doubt.

use crate::level::analysis::door_names::split_words;
use crate::level::analysis::names::InstanceNames;
use crate::level::model::Instance;

const BUILT_WORDS: &[&str] = &[
    "balustrade",
    "barrier",
    "bridge",
    "cage",
    "catwalk",
    "col",
    "collider",
    "deck",
    "door",
    "fence",
    "floor",
    "gate",
    "geländer",
    "glass",
    "grate",
    "grating",
    "grille",
    "handrail",
    "house",
    "ladder",
    "lattice",
    "net",
    "pane",
    "platform",
    "rail",
    "railing",
    "roof",
    "stair",
    "trellis",
    "wall",
    "window",
    "zaun",
];
const PLANT_WORDS: &[&str] = &[
    "bush",
    "clover",
    "fern",
    "flower",
    "foliage",
    "frond",
    "gras",
    "grass",
    "herbe",
    "hierba",
    "ivy",
    "laub",
    "leaf",
    "leaves",
    "meadow",
    "plant",
    "reed",
    "shrub",
    "tuft",
    "vegetation",
    "vine",
    "weed",
    "wheat",
];
const TREE_WORDS: &[&str] = &[
    "arbre", "baum", "bough", "branch", "crown", "tree", "treetop", "twig", "árbol",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hint {
    None,
    /// A fence, a pane or the like, which is solid whatever its shape.
    Built,
    Plant,
    Tree,
}

/// The hint of some names together. `None` if no word of theirs is known.
fn read<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<Hint> {
    let words = Vec::from_iter(names.into_iter().flat_map(split_words));
    let has = |list: &[&str]| {
        let is_listed = |stem: Option<&str>| stem.is_some_and(|stem| list.contains(&stem));
        let mut forms = words
            .iter()
            .flat_map(|word| ["", "s", "es"].map(|it| word.strip_suffix(it)));
        forms.any(is_listed)
    };
    match (has(BUILT_WORDS), has(TREE_WORDS), has(PLANT_WORDS)) {
        (false, false, false) => None,
        (true, false, false) => Some(Hint::Built),
        (true, ..) => Some(Hint::None),
        (false, true, _) => Some(Hint::Tree),
        (false, false, true) => Some(Hint::Plant),
    }
}

/// The hint of an instance's own names, or else of its parent's.
pub fn of(names: &InstanceNames, instance: &Instance) -> Hint {
    read(names.own(instance))
        .or_else(|| read(names.ancestors(instance).take(1)))
        .unwrap_or(Hint::None)
}
