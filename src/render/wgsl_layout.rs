//! Checks at compile time that the Rust mirror of each WGSL struct has the layout that naga gave it.
//!
//! `assert_mirrors_wgsl!(RustName, WgslName)` stands beside each mirror, and fails the build unless
//! both have the same size, and the same fields at the same offsets. shaders/layouts.rs generates it.

/// Marks a WGSL struct whose mirror has been checked, so that no check can be forgotten.
#[diagnostic::on_unimplemented(
    message = "no Rust struct is checked against the WGSL struct `{Self}`",
    note = "put `assert_mirrors_wgsl!` beside the struct that mirrors it"
)]
pub trait HasRustMirror {}

const fn require_mirror<T: HasRustMirror>() {}

include!(concat!(env!("OUT_DIR"), "/wgsl_layout.rs"));

pub(super) use assert_mirrors_wgsl;
