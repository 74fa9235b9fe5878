//! Constructors for the errors that only a glTF file can have.

use std::fmt::Display;

use crate::error::{Error, Problem, Result};
use crate::level::io::errors::{EXPORT_AGAIN, broken_file, unsupported};

/// The error for a part of the file that breaks the glTF specification.
pub fn invalid_gltf(location: impl Display, message: impl Display) -> Error {
    broken_file(message, EXPORT_AGAIN).at(location)
}

pub fn gltf_1_error() -> Error {
    unsupported(
        "this is glTF 1.0",
        "export it again as glTF 2.0, or convert it with gltf-pipeline",
    )
}

/// The error for an index into the list `kind`, which has only `length` items.
pub fn out_of_range(kind: &str, index: usize, length: usize, location: impl Display) -> Error {
    invalid_gltf(
        location,
        format!("names {kind}[{index}], but there are only {length}"),
    )
}

/// Looks up an index that came from the file, and fails if it is out of range.
pub fn lookup<'a, T>(
    items: &'a [T],
    kind: &str,
    index: usize,
    location: impl Display,
) -> Result<&'a T> {
    items
        .get(index)
        .ok_or_else(|| out_of_range(kind, index, items.len(), location))
}

/// Turns an error in a part that a mesh can do without into a warning. A missing file or a limit
/// stays an error.
pub fn or_warn<T: Default>(
    result: Result<T>,
    consequence: &str,
    warnings: &mut Vec<String>,
) -> Result<T> {
    match result {
        Err(error) if *error.problem() == Problem::BrokenFile => {
            warnings.push(format!("{}; {consequence}", error.summary()));
            Ok(T::default())
        }
        other => other,
    }
}
