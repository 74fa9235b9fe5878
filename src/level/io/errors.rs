//! Constructors for the errors in a level's file. The caller that opened the file prefixes its
//! name.

use std::fmt::Display;

use crate::error::{Error, Problem};

pub const EXPORT_AGAIN: &str = "export the level again";
pub const EXPORT_AS_GLTF: &str = "export the level as glTF 2.0 (.glb or .gltf)";

/// The error for a broken file, where exporting it again would not be the whole remedy.
pub fn broken_file(message: impl Display, remedy: impl Display) -> Error {
    Error::input(message, remedy).with_problem(Problem::BrokenFile)
}

pub fn unsupported(message: impl Display, remedy: impl Display) -> Error {
    Error::input(message, remedy).with_problem(Problem::UnsupportedFile)
}

/// Runs another crate's decoder or reader, and turns a panic in it into an error about `what`.
#[cfg(any(feature = "decoders", feature = "formats"))]
pub fn catch_panic<T>(
    what: &str,
    read: impl FnOnce() -> crate::error::Result<T>,
) -> crate::error::Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(broken_file(format!("{what} is corrupt"), EXPORT_AGAIN)))
}
