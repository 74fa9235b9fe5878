//! Reads the marks that an author puts in a name, in a node's properties or on the command line.

use super::door_names::split_words;
use crate::error::closest_match;
use crate::level::element::PropertyValue;
use crate::level::marks::Marks;

const KEYWORDS: &[(&str, Marks)] = &[
    ("noteleport", Marks::NO_TELEPORT),
    ("nocol", Marks::NOT_SOLID),
    ("colonly", Marks::NOT_DRAWN),
    ("convcolonly", Marks::NOT_DRAWN),
    ("noimp", Marks::EXCLUDED),
    ("occonly", Marks::EXCLUDED),
    ("navmesh", Marks::NAV_MESH),
    ("nav-mesh", Marks::NAV_MESH),
    ("spawn", Marks::SPAWN),
    ("spawn-point", Marks::SPAWN),
    ("omi_spawn_point", Marks::SPAWN),
    ("anchor", Marks::ANCHOR),
    ("waypoint", Marks::ANCHOR),
    ("rigid", Marks::RIGID),
];

/// Unreal's and Quake's names for a spawn. Ordinary names such as `PlayerStats` are close to them, so
/// they are not checked for typos.
const ENGINE_SPAWNS: &[(&str, Marks)] = &[
    ("playerstart", Marks::SPAWN),
    ("info_player_start", Marks::SPAWN),
];
/// The marks that are found in names as ordinary words: the door's by `door_names`.
const WORD_KEYWORDS: &[(&str, Marks)] = &[
    ("door", Marks::DOOR),
    ("locked", Marks::LOCKED),
    ("ladder", Marks::LADDER),
];

/// Godot's marks that change nothing here, since all is solid anyway, and one that is read
/// elsewhere. Others may stand before them.
const IGNORED_KEYWORDS: &[&str] = &[
    "alpha", "col", "convcol", "locked", "occ", "vcol", "vehicle", "wheel",
];
/// Unreal's names for a collision hull: convex, box, sphere and capsule.
const HULL_PREFIXES: [&str; 4] = ["ucx_", "ubx_", "usp_", "ucp_"];

/// The mark that a keyword stands for, ignoring case.
pub fn parse_keyword(text: &str) -> Option<Marks> {
    KEYWORDS
        .iter()
        .chain(ENGINE_SPAWNS)
        .chain(WORD_KEYWORDS)
        .find(|(word, _)| word.eq_ignore_ascii_case(text))
        .map(|(_, marks)| *marks)
}

pub fn unknown_mark_message(text: &str) -> String {
    format!(
        "has the unknown mark `{text}`; did you mean `{}`?",
        closest_match(
            text,
            KEYWORDS.iter().chain(WORD_KEYWORDS).map(|(word, _)| *word)
        )
    )
}

/// Whether `text` is a typo of a mark. Names are free text, so only a very small edit distance
/// counts.
fn is_misspelt(text: &str) -> bool {
    /// A mark of this length may have two typos, and a shorter one only one.
    const LONG_MARK_LENGTH: usize = 10;
    /// No mark is near this long, and comparing takes time by the length.
    const MAX_COMPARED_LENGTH: usize = 20;

    let max_typos = |word: &str| if word.len() >= LONG_MARK_LENGTH { 2 } else { 1 };
    let near = |word: &str| {
        text.len() < MAX_COMPARED_LENGTH && strsim::osa_distance(text, word) <= max_typos(word)
    };
    let ordinary_word = [
        "colony",
        "frigid",
        "pawn",
        "span",
        "spawns",
        "anchors",
        "waypoints",
        "navmeshes",
        "teleport",
    ]
    .contains(&text);
    !ordinary_word && KEYWORDS.iter().any(|(word, _)| near(word))
}

/// Strips the `.001` with which Blender tells copies apart.
fn strip_copy_number(name: &str) -> &str {
    match name.rsplit_once('.') {
        Some((stem, digits))
            if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) =>
        {
            stem
        }
        _ => name,
    }
}

/// Strips the `2`, `_001` or ` (1)` with which other tools, such as Godot and Unity, tell copies apart.
fn strip_trailing_number(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, '_' | ' ' | '(' | ')'))
}

/// The mark that is all of `name`, or ends it after `-` or `_`, and what stands before it.
fn split_last_mark(name: &str) -> Option<(&str, Marks)> {
    let name = strip_trailing_number(name);
    let ignored = IGNORED_KEYWORDS.iter().map(|&word| (word, Marks::empty()));
    KEYWORDS
        .iter()
        .chain(ENGINE_SPAWNS)
        .copied()
        .chain(ignored)
        .find_map(|(word, mark)| match name.strip_suffix(word)? {
            "" => Some(("", mark)),
            stem => Some((stem.strip_suffix(['-', '_'])?, mark)),
        })
}

/// The marks that follow a `$`, wherever in the name that is.
fn dollar_marks(name: &str) -> Marks {
    let mut marks = Marks::empty();
    for rest in name.split('$').skip(1) {
        for &(word, mark) in KEYWORDS {
            let ends_there = |after: &str| !after.starts_with(char::is_alphabetic);
            if rest.strip_prefix(word).is_some_and(ends_there) {
                marks |= mark;
            }
        }
    }
    marks
}

/// An anchor's name without its marks, to show to a player. The number of a copy stays, since it may
/// be all that tells two apart.
pub fn anchor_title(name: &str) -> String {
    let stem = strip_trailing_number(strip_copy_number(name.trim()));
    let digits = &name.trim()[stem.len()..];
    // Only ASCII is lowered, so that offsets hold for both.
    let lower = stem.to_ascii_lowercase();
    let mut rest = lower.as_str();
    if let Some((before, _)) = rest
        .split_once('$')
        .filter(|_| !dollar_marks(rest).is_empty())
    {
        rest = before;
    }
    // A word that is ignored, or that begins the name, may be a real one: `Ferris_wheel-anchor`.
    let mut unread = rest;
    while let Some((before, marks)) = split_last_mark(unread) {
        if !marks.is_empty() && (!before.is_empty() || rest.len() == stem.len()) {
            rest = before;
        }
        unread = before;
    }
    if rest.len() == stem.len() {
        return name.to_owned();
    }
    let words = match stem[..rest.len()].trim() {
        "" => "Viewpoint",
        words => words,
    };
    match digits
        .trim_matches(|c: char| !c.is_ascii_digit())
        .parse::<u32>()
    {
        Ok(number) => format!("{words} {number}"),
        Err(_) => words.to_owned(),
    }
}

/// The marks in the name of a mesh or a material, which can't be a spawn or an anchor.
pub fn resource_marks(name: &str) -> Marks {
    let mut markup = Markup::default();
    markup.read_name(name);
    markup.marks
}

/// A warning for a misspelt mark in the name of a `kind` of thing, such as a material.
pub fn typo_warning(kind: &str, name: &str) -> Option<String> {
    let mut markup = Markup::default();
    markup.read_name(name);
    Some(format!(
        "{kind} `{name}` {}",
        unknown_mark_message(&markup.misspelt?)
    ))
}

/// Blender writes a ticked custom property as true or as 1, depending on its version.
pub fn is_truthy(value: &PropertyValue) -> bool {
    match value {
        PropertyValue::Bool(value) => *value,
        PropertyValue::Number(number) => *number == 1.0,
        PropertyValue::Text(text) => text.eq_ignore_ascii_case("true"),
    }
}

/// All the markup of one node.
#[derive(Debug, Default, PartialEq)]
pub struct Markup {
    pub marks: Marks,
    /// Spawn and anchor marks from the name, which count only where there is no mesh.
    pub places_by_name: Marks,
    /// The name without its marks, and the number of its `LOD` suffix.
    pub lod: Option<(String, u32)>,
    pub layer: Option<String>,
    pub misspelt: Option<String>,
}

impl Markup {
    pub fn read_name(&mut self, name: &str) {
        let lower = name.trim().to_lowercase();
        let mut rest = strip_copy_number(&lower);
        let mut marks = dollar_marks(rest);
        let mut lod = None;
        // Splitting every name of a large level into words would be slow.
        if lower.contains("ladder") && split_words(name).iter().any(|word| word == "ladder") {
            marks |= Marks::LADDER;
        }
        if HULL_PREFIXES.iter().any(|prefix| rest.starts_with(prefix)) {
            marks |= Marks::NOT_DRAWN;
        }
        while !rest.is_empty() {
            let (stem, last) = rest.rsplit_once(['-', '_']).unwrap_or(("", rest));
            if let Some((stem, mark)) = split_last_mark(rest) {
                marks |= mark;
                rest = stem;
            } else if let Some(number) = last
                .strip_prefix("lod")
                .and_then(|digits| digits.parse().ok())
            {
                lod = Some(number);
                rest = stem;
            } else {
                let is_split_mark =
                    last == "teleport" && stem.rsplit(['-', '_']).next() == Some("no");
                if is_split_mark || is_misspelt(last) && parse_keyword(last).is_none() {
                    self.misspelt = Some(last.to_owned());
                }
                break;
            }
        }
        self.lod = lod.map(|number| (rest.to_owned(), number));
        self.marks |= marks - Marks::PLACES;
        self.places_by_name = marks & Marks::PLACES;
    }

    pub fn read_properties(&mut self, properties: &[(String, PropertyValue)]) {
        for (key, value) in properties {
            let on = is_truthy(value);
            match parse_keyword(key) {
                Some(mark) if on => self.marks |= mark,
                None if key.eq_ignore_ascii_case("layer") => {
                    if let PropertyValue::Text(layer) = value {
                        self.layer = Some(layer.clone());
                    }
                }
                None if on && is_misspelt(&key.to_lowercase()) => self.misspelt = Some(key.clone()),
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_anchor_is_shown_without_its_marks() {
        for (name, title) in [
            ("Bridge-anchor", "Bridge"),
            ("Große Halle_Waypoint.002", "Große Halle 2"),
            ("Room 12-spawn-anchor", "Room 12"),
            ("Roof $anchor", "Roof"),
            ("Anchor (3)", "Viewpoint 3"),
            ("Alpha-anchor", "Alpha"),
            ("Ferris_wheel-anchor", "Ferris_wheel"),
            ("Door-anchor", "Door"),
            ("Anchorage 007", "Anchorage 007"),
        ] {
            assert_eq!(anchor_title(name), title);
        }
    }

    fn named(name: &str) -> Markup {
        let mut markup = Markup::default();
        markup.read_name(name);
        markup
    }

    #[test]
    fn marks_are_whole_names_or_suffixes() {
        for (name, marks) in [
            ("noteleport", Marks::NO_TELEPORT),
            ("Lava-NoTeleport.001", Marks::NO_TELEPORT),
            (
                "Wall_colonly_noteleport",
                Marks::NO_TELEPORT | Marks::NOT_DRAWN,
            ),
            ("UCX_Wall_01", Marks::NOT_DRAWN),
            ("Rock-convcolonly", Marks::NOT_DRAWN),
            ("Wall-colonly2", Marks::NOT_DRAWN),
            ("Wall-nocol_001", Marks::NOT_SOLID),
            ("Wall$nocol left", Marks::NOT_SOLID),
            ("Wall$nocolour", Marks::default()),
            ("Lava-noteleport-col", Marks::NO_TELEPORT),
            ("Blocker-occonly", Marks::EXCLUDED),
            ("UBX_Wall", Marks::NOT_DRAWN),
            ("USP_Rock_00", Marks::NOT_DRAWN),
            ("UCP_Post", Marks::NOT_DRAWN),
            ("NavMesh", Marks::NAV_MESH),
            ("SM_RoofLadder02", Marks::LADDER),
            ("ladder steel-nocol", Marks::LADDER | Marks::NOT_SOLID),
            ("Bladder", Marks::default()),
            ("Monocol", Marks::default()),
            ("nocol_wall", Marks::default()),
            ("Wall nocol", Marks::default()),
        ] {
            assert_eq!(named(name).marks, marks, "{name}");
        }
        assert_eq!(named("Tree_LOD2-nocol").lod, Some(("tree".into(), 2)));
    }

    #[test]
    fn only_near_misses_are_reported() {
        assert_eq!(
            named("Pool-noteleprot").misspelt.as_deref(),
            Some("noteleprot")
        );
        assert_eq!(named("Chess_Pawn").misspelt, None);
        assert_eq!(named("Wall_north").misspelt, None);
    }
}
