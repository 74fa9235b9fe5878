//! Classifies node and mesh names as doors or as walls and frames, in many languages.

/// The words for a door in English, German, French, Spanish, Italian and Portuguese, Dutch, the
/// Nordic languages, Polish, Czech, Hungarian, Turkish and Russian.
const DOOR_WORDS: &[&str] = &[
    "door",
    "doors",
    "tur",
    "türe",
    "tuere",
    "porte",
    "portes",
    "puerta",
    "puertas",
    "porta",
    "portas",
    "dorr",
    "ovi",
    "drzwi",
    "dveře",
    "dvere",
    "ajtó",
    "ajto",
    "kapı",
    "kapi",
    "дверь",
    "двери",
];
/// Suffixes, for the languages that join words, as in `Haustür`.
const DOOR_SUFFIXES: &[&str] = &[
    "door",
    "doors",
    "türblatt",
    "tuerblatt",
    "türflügel",
    "doorleaf",
    "tür",
    "türen",
    "tuer",
    "tueren",
    "deur",
    "deuren",
    "dörr",
    "dør",
];
/// Substrings, for Chinese, Japanese and Korean, which are written without spaces.
const DOOR_SUBSTRINGS: &[&str] = &["门", "門", "ドア", "扉", "도어", "방문", "현관문", "출입문"];
/// Words that contain those substrings or suffixes but mean no door: outdoor, indoor, department,
/// speciality and gatepost, and some French ones.
const FALSE_POSITIVES: &[&str] = &[
    "outdoor",
    "indoor",
    "アウトドア",
    "インドア",
    "아웃도어",
    "인도어",
    "部門",
    "部门",
    "専門",
    "专门",
    "門柱",
    "门柱",
    "grandeur",
    "profondeur",
    "vendeur",
    "splendeur",
];
const WALL_WORDS: &[&str] = &[
    "wall",
    "walls",
    "wand",
    "mur",
    "pared",
    "muro",
    "parete",
    "parede",
    "muur",
    "vägg",
    "ściana",
    "стена",
];
const WALL_SUBSTRINGS: &[&str] = &["墙", "牆", "壁", "벽"];
const FRAME_WORDS: &[&str] = &[
    "frame", "frames", "rahmen", "zarge", "cadre", "marco", "telaio", "batente", "kozijn", "karm",
    "рама",
];
const FRAME_SUBSTRINGS: &[&str] = &["框", "枠", "틀"];
const WINDOW_WORDS: &[&str] = &[
    "window", "windows", "fenster", "fenêtre", "ventana", "finestra", "raam", "okno", "окно",
];

/// What a name says that its object is. A later variant outweighs an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NameClass {
    Neither,
    /// A window, or perhaps a wall, such as `Drywall`. Only a door's name makes it a door.
    Window,
    Door,
    Frame,
    Wall,
}

/// Splits a name into lower-case words, at every non-letter and where the case changes:
/// `IFCDoor_2b` has `ifc`, `door` and `b`.
pub fn split_words(name: &str) -> Vec<String> {
    // macOS writes an accent as a combining character, which must not end the word.
    let is_accent = |character: &char| ('\u{300}'..='\u{36f}').contains(character);
    let letters: Vec<char> = name
        .chars()
        .filter(|character| !is_accent(character))
        .collect();
    let mut spaced = String::new();
    for (index, &letter) in letters.iter().enumerate() {
        let is_lower = |at: Option<usize>| {
            at.and_then(|at| letters.get(at))
                .is_some_and(|other| other.is_lowercase())
        };
        if letter.is_uppercase() && (is_lower(index.checked_sub(1)) || is_lower(Some(index + 1))) {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphabetic() { letter } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

pub fn classify(name: &str) -> NameClass {
    let mut words = split_words(name);
    // A GUID falls into many scraps, and no word of the lists has fewer bytes.
    words.retain(|word| word.len() >= 3);
    for word in &mut words {
        while let Some(lookalike) = FALSE_POSITIVES.iter().find(|it| word.contains(*it)) {
            *word = word.replace(lookalike, " ");
        }
    }
    let has = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    let has_substring = |list: &[&str]| {
        list.iter()
            .any(|substring| words.iter().any(|word| word.contains(substring)))
    };
    let ends_in_door = |word: &String| DOOR_SUFFIXES.iter().any(|ending| word.ends_with(ending));
    let is_wall_compound = |word: &String| word.contains("wall") || word.ends_with("wand");
    if words.array_windows().any(|pair| pair == &["ifc", "door"]) || has(&["ifcdoor"]) {
        NameClass::Door
    } else if has(WALL_WORDS) || has_substring(WALL_SUBSTRINGS) {
        NameClass::Wall
    } else if has(FRAME_WORDS) || has_substring(FRAME_SUBSTRINGS) {
        NameClass::Frame
    } else if has(DOOR_WORDS) || has_substring(DOOR_SUBSTRINGS) || words.iter().any(ends_in_door) {
        NameClass::Door
    } else if has(WINDOW_WORDS) || words.iter().any(is_wall_compound) {
        NameClass::Window
    } else {
        NameClass::Neither
    }
}

#[cfg(feature = "play")]
pub fn is_door_name(name: &str) -> bool {
    classify(name) == NameClass::Door
}

pub fn is_locked(name: &str) -> bool {
    // This is asked of every node, and splitting a name allocates.
    let has_the_letters = |letters: &[u8]| letters.eq_ignore_ascii_case(b"locked");
    name.as_bytes().windows("locked".len()).any(has_the_letters)
        && split_words(name).iter().any(|word| word == "locked")
}

#[test]
fn a_door_s_name_ends_in_the_word_and_has_no_wall_or_frame() {
    for (naming, names) in [
        (
            NameClass::Door,
            "frontdoor Türblatt Window_Door FrontDoor Door_WC IfcDoor IFCDoor DOOR01 door.003 Haustür Porte-2 Puerta ДВЕРЬ 玄関ドア 门1 Tu\u{308}r",
        ),
        (NameClass::Wall, "Door_Wall SM_Wall_Door_01 Wall_Frame"),
        (NameClass::Frame, "DoorFrame Tür_Rahmen 门框"),
        (NameClass::Window, "Window_02 IfcWindow"),
        (
            NameClass::Neither,
            "Outdoor Indoors Doorway Doormat Floor Portal Doorframe アウトドア 아웃도어 部門パネル 門柱 Grandeur",
        ),
    ] {
        for name in names.split(' ') {
            assert_eq!(classify(name), naming, "{name}");
        }
    }
    assert!(is_locked("LockedDoor") && is_locked("Door-locked.001") && !is_locked("Door_Unlocked"));
}
