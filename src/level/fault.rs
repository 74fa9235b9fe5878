//! The errors of a level's file. Whoever opened the file puts its name in front.

use std::fmt::Display;

use crate::error::{Error, Problem, Result};

pub const EXPORT_AGAIN: &str = "export the level again";
pub const EXPORT_AS_GLTF: &str = "export the level as glTF 2.0 (.glb or .gltf)";

/// A file that is not what it should be, where another export would not be the whole remedy.
pub fn wrong(what: impl Display, remedy: impl Display) -> Error {
    Error::input(what, remedy).with(Problem::BrokenFile)
}

/// A part of the file that breaks the rules of glTF.
pub fn broken(place: impl Display, what: impl Display) -> Error {
    wrong(what, EXPORT_AGAIN).at(place)
}

pub fn unsupported(what: impl Display, remedy: impl Display) -> Error {
    Error::input(what, remedy).with(Problem::UnsupportedFile)
}

pub fn version_one() -> Error {
    unsupported(
        "this is glTF 1.0",
        "export it again as glTF 2.0, or convert it with gltf-pipeline",
    )
}

/// Looks up an index that came from the file.
pub fn item<'a, T>(items: &'a [T], kind: &str, index: usize, place: impl Display) -> Result<&'a T> {
    items.get(index).ok_or_else(|| {
        broken(
            place,
            format!("names {kind}[{index}], but there are only {}", items.len()),
        )
    })
}
