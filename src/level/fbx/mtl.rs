//! Finds the material libraries (.mtl files) that an OBJ names.

use std::collections::BTreeSet;

use ufbx::FileFormat;

use super::parse::parse;
use crate::error::Result;
use crate::level::io::file_access::FileRole;
use crate::level::io::format::decode_text;
use crate::level::io::sources::Sources;
use crate::progress::Progress;

/// The names on an `mtllib` line. The format parts them by spaces, but exporters also write names
/// that have spaces in them, so a name ends only at `.mtl`.
fn names_in(line: &str) -> Vec<&str> {
    let lower = line.to_ascii_lowercase();
    let ends = lower
        .match_indices(".mtl ")
        .map(|(at, ending)| at + ending.len());
    let mut start = 0;
    let names = ends
        .chain([line.len()])
        .map(|end| &line[std::mem::replace(&mut start, end)..end]);
    names
        .map(|name| name.trim().trim_matches('"'))
        .filter(|name| !name.is_empty())
        .collect()
}

/// The file that the arguments of a map name, after its options, as in `-s 2 2 1 old wall.png`.
pub fn file_name_in(arguments: &str) -> &str {
    let (mut rest, mut is_in_option, mut needs_value) = (arguments.trim(), false, false);
    while let Some((word, after)) = rest.split_once([' ', '\t']) {
        let is_number = word.parse::<f32>().is_ok();
        let is_option = word.starts_with('-') && !is_number;
        if !(is_option || needs_value || is_in_option && is_number) {
            break;
        }
        is_in_option |= is_option;
        needs_value = is_option;
        rest = after.trim_start();
    }
    rest.trim_matches('"')
}

fn read(name: &str, sources: &Sources) -> Result<String> {
    sources.register(name, FileRole::Materials);
    let file = sources.open(name, FileRole::Materials)?;
    let text = decode_text(&file.read_all()?).replace('\r', "\n");
    // Alone, so that its fault is not taken for the OBJ's.
    parse(text.as_bytes(), FileFormat::Mtl, "", &Progress::default())
        .map_err(|error| error.at(format!("`{name}`")))?;
    Ok(text)
}

/// The text of all libraries. One that can't be read is a warning.
pub fn read_libraries(obj: &str, sources: &Sources, warnings: &mut Vec<String>) -> String {
    let lines = obj
        .lines()
        .filter_map(|line| line.trim_start().strip_prefix("mtllib"));
    let mut libraries = String::new();
    for name in BTreeSet::from_iter(lines.flat_map(names_in)) {
        match read(name, sources) {
            Ok(text) => libraries.extend([&*text, "\n"]),
            Err(error) => {
                warnings.push(format!("mtllib {error} (its materials are drawn in grey)"))
            }
        }
    }
    libraries
}

#[test]
fn a_maps_file_name_follows_its_options() {
    for options in [
        "",
        "-s 2 1.5 1 ",
        "-o -0.5  0 -clamp on ",
        "-imfchan l\t-bm 1 ",
    ] {
        assert_eq!(
            file_name_in(&format!("{options}old wall.png")),
            "old wall.png"
        );
    }
    assert_eq!(file_name_in("2 walls.png"), "2 walls.png");
}

#[test]
fn a_name_may_have_spaces_and_a_line_several_names() {
    assert_eq!(names_in(" my house.MTL"), ["my house.MTL"]);
    assert_eq!(names_in(" a.mtl  old town.mtl "), ["a.mtl", "old town.mtl"]);
    assert_eq!(names_in(" \"a b.mtl\""), ["a b.mtl"]);
    assert!(names_in(" ").is_empty());
}
