//! The marks that an author can put on a node: in its name, its extras, its extensions or on the command line.

use std::ops::{BitOr, BitOrAssign};

use serde_json::Value;

use crate::error::nearest;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Marks(u8);

impl Marks {
    pub const NO_TELEPORT: Self = Self(1);
    pub const NOT_SOLID: Self = Self(2);
    pub const NOT_DRAWN: Self = Self(4);
    pub const ABSENT: Self = Self(8);
    pub const SPAWN: Self = Self(16);
    pub const ANCHOR: Self = Self(32);
    pub const PLACES: Self = Self(16 | 32);

    pub fn has(self, any_of: Self) -> bool {
        self.0 & any_of.0 != 0
    }

    pub fn without(self, these: Self) -> Self {
        Self(self.0 & !these.0)
    }

    /// What a node with these marks gets when it is under `parent`.
    pub fn under(self, parent: Self) -> Self {
        let mut inherited = parent.without(Self::PLACES);
        // A collision hull is usually the child of the detailed mesh that it stands in for.
        if self.has(Self::NOT_DRAWN) {
            inherited = inherited.without(Self::NOT_SOLID);
        }
        self | inherited
    }

    pub fn contradiction(self) -> Option<&'static str> {
        if self.has(Self::NOT_SOLID) && self.has(Self::NOT_DRAWN) {
            Some("is marked both nocol and colonly, so it is neither solid nor drawn")
        } else if self.has(Self::NOT_SOLID) && self.has(Self::NO_TELEPORT) {
            Some("is marked both nocol and noteleport; it is not solid, so the arc passes through it")
        } else if self.has(Self::ABSENT) && self.has(Self::NOT_DRAWN | Self::NO_TELEPORT | Self::PLACES) {
            Some("is left out of the level, so its other marks do nothing")
        } else if self.has(Self::NO_TELEPORT) && self.has(Self::ANCHOR) {
            Some("is marked both anchor and noteleport")
        } else {
            None
        }
    }
}

impl BitOr for Marks {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Marks {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

const WORDS: &[(&str, Marks)] = &[
    ("noteleport", Marks::NO_TELEPORT),
    ("nocol", Marks::NOT_SOLID),
    ("colonly", Marks::NOT_DRAWN),
    ("convcolonly", Marks::NOT_DRAWN),
    ("noimp", Marks::ABSENT),
    ("navmesh", Marks::ABSENT),
    ("spawn", Marks::SPAWN),
    ("spawn-point", Marks::SPAWN),
    ("omi_spawn_point", Marks::SPAWN),
    ("anchor", Marks::ANCHOR),
    ("waypoint", Marks::ANCHOR),
];

pub fn word(text: &str) -> Option<Marks> {
    WORDS.iter().find(|(word, _)| word.eq_ignore_ascii_case(text)).map(|(_, marks)| *marks)
}

pub fn unknown(text: &str) -> String {
    format!("has the unknown mark `{text}`; did you mean `{}`?", nearest(text, WORDS.iter().map(|(word, _)| *word)))
}

/// Names are free text, so only what is very near a mark is taken for a slip of the finger.
fn is_misspelt(text: &str) -> bool {
    let allowed = |word: &str| if word.len() >= 10 { 2 } else { 1 };
    let near = |word: &str| text.len() < 20 && strsim::osa_distance(text, word) <= allowed(word);
    let ordinary_word = ["colony", "pawn", "span", "spawns", "anchors", "waypoints", "navmeshes"].contains(&text);
    !ordinary_word && WORDS.iter().any(|(word, _)| near(word))
}

/// All that a node says about itself.
#[derive(Debug, Default, PartialEq)]
pub struct Markup {
    pub marks: Marks,
    /// Spawn and anchor marks from the name, which count only where there is no mesh.
    pub places_by_name: Marks,
    /// The name without its marks, and the number of its `LOD` suffix.
    pub detail: Option<(String, u32)>,
    pub layer: Option<String>,
    pub misspelt: Option<String>,
}

impl Markup {
    pub fn read_name(&mut self, name: &str) {
        let lower = name.trim().to_lowercase();
        let numbered = |(_, digits): &(&str, &str)| !digits.is_empty() && digits.bytes().all(|b| b.is_ascii_digit());
        let mut rest = lower.rsplit_once('.').filter(numbered).map_or(lower.as_str(), |(stem, _)| stem);
        let (mut marks, mut detail) = (Marks::default(), None);
        if rest.starts_with("ucx_") {
            marks |= Marks::NOT_DRAWN;
        }
        while !rest.is_empty() {
            let before = |word: &str| {
                rest.strip_suffix(word)
                    .and_then(|stem| if stem.is_empty() { Some(stem) } else { stem.strip_suffix(['-', '_']) })
            };
            let (stem, last) = rest.rsplit_once(['-', '_']).unwrap_or(("", rest));
            if let Some((stem, mark)) = WORDS.iter().find_map(|(word, mark)| Some((before(word)?, *mark))) {
                marks |= mark;
                rest = stem;
            } else if let Some(number) = last.strip_prefix("lod").and_then(|digits| digits.parse().ok()) {
                detail = Some(number);
                rest = stem;
            } else {
                self.misspelt = is_misspelt(last).then(|| last.to_owned());
                break;
            }
        }
        self.detail = detail.map(|number| (rest.to_owned(), number));
        self.marks |= marks.without(Marks::PLACES);
        self.places_by_name = Marks(marks.0 & Marks::PLACES.0);
    }

    pub fn read_extras(&mut self, extras: &Value) {
        for (key, value) in extras.as_object().into_iter().flatten() {
            // Blender writes a ticked custom property as true or as 1, depending on its version.
            let on = *value == true
                || value.as_f64() == Some(1.0)
                || value.as_str().is_some_and(|v| v.eq_ignore_ascii_case("true"));
            match word(key) {
                Some(mark) if on => self.marks |= mark,
                None if key.eq_ignore_ascii_case("layer") => self.layer = value.as_str().map(str::to_owned),
                None if key == "gltfExtensions" => {
                    value.as_object().into_iter().for_each(|all| self.read_extensions(all))
                }
                None if on && is_misspelt(&key.to_lowercase()) => self.misspelt = Some(key.clone()),
                _ => {}
            }
        }
    }

    pub fn read_extensions(&mut self, extensions: &serde_json::Map<String, Value>) {
        let hubs = extensions.get("MOZ_hubs_components").unwrap_or(&Value::Null);
        let hubs_spawn = hubs.get("spawn-point").is_some() || hubs["waypoint"]["canBeSpawnPoint"] == true;
        if hubs_spawn || extensions.contains_key("OMI_spawn_point") {
            self.marks |= Marks::SPAWN;
        }
        if hubs.get("waypoint").is_some() {
            self.marks |= Marks::ANCHOR;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
            ("Wall_colonly_noteleport", Marks::NO_TELEPORT | Marks::NOT_DRAWN),
            ("UCX_Wall_01", Marks::NOT_DRAWN),
            ("Rock-convcolonly", Marks::NOT_DRAWN),
            ("Monocol", Marks::default()),
            ("nocol_wall", Marks::default()),
            ("Wall nocol", Marks::default()),
        ] {
            assert_eq!(named(name).marks, marks, "{name}");
        }
        assert_eq!(named("Tree_LOD2-nocol").detail, Some(("tree".into(), 2)));
    }

    #[test]
    fn only_near_misses_are_reported() {
        assert_eq!(named("Pool-noteleprot").misspelt.as_deref(), Some("noteleprot"));
        assert_eq!(named("Chess_Pawn").misspelt, None);
        assert_eq!(named("Wall_north").misspelt, None);
    }
}
