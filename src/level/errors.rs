//! Constructors for the errors in a level's file. The caller that opened the file prefixes its
//! name.

use std::fmt::Display;

use crate::error::{Error, Problem, Result};

pub const EXPORT_AGAIN: &str = "export the level again";
pub const EXPORT_AS_GLTF: &str = "export the level as glTF 2.0 (.glb or .gltf)";

/// The error for a broken file, where exporting it again would not be the whole remedy.
pub fn broken_file(message: impl Display, remedy: impl Display) -> Error {
    Error::input(message, remedy).with_problem(Problem::BrokenFile)
}

/// The error for a part of the file that breaks the glTF specification.
pub fn invalid_gltf(location: impl Display, message: impl Display) -> Error {
    broken_file(message, EXPORT_AGAIN).at(location)
}

pub fn unsupported(message: impl Display, remedy: impl Display) -> Error {
    Error::input(message, remedy).with_problem(Problem::UnsupportedFile)
}

pub fn gltf_1_error() -> Error {
    unsupported(
        "this is glTF 1.0",
        "export it again as glTF 2.0, or convert it with gltf-pipeline",
    )
}

/// Looks up an index that came from the file, and fails if it is out of range.
pub fn lookup<'a, T>(
    items: &'a [T],
    kind: &str,
    index: usize,
    location: impl Display,
) -> Result<&'a T> {
    items.get(index).ok_or_else(|| {
        invalid_gltf(
            location,
            format!("names {kind}[{index}], but there are only {}", items.len()),
        )
    })
}
