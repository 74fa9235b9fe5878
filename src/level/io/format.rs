//! Detects a file's format from its content, whatever its name is.

use std::borrow::Cow;

use encoding_rs::UTF_8;

use super::byte_source::ByteSource;
use super::errors::{EXPORT_AGAIN, EXPORT_AS_GLTF, broken_file};
use crate::error::{Error, Result};

/// How many bytes at the start of a file are read to detect its format.
const SNIFF_BYTES: u64 = 4096;
pub const GLB_MAGIC: &[u8] = b"glTF";

/// The formats that have a reader.
pub enum Format {
    /// glTF, as JSON or in a .glb.
    Gltf,
}

pub fn read_prefix<'a>(store: &'a ByteSource) -> Result<Cow<'a, [u8]>> {
    store.read(0..store.len().min(SNIFF_BYTES))
}

/// Fails for the small pointer file that Git LFS leaves in the place of a file.
pub fn check_not_lfs_pointer(bytes: &[u8]) -> Result<()> {
    if bytes.starts_with(b"version https://git-lfs") {
        return Err(broken_file(
            "this is a Git LFS pointer, not the file itself",
            "run `git lfs pull`",
        ));
    }
    Ok(())
}

/// Decodes text as UTF-8, or in the encoding that a byte-order mark names.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// A file's format. Fails for one that has no reader.
pub fn detect(source: &ByteSource) -> Result<Format> {
    let bytes = read_prefix(source)?;
    let start = decode_text(&bytes);
    if bytes.starts_with(GLB_MAGIC) || start.trim_start().starts_with('{') {
        return Ok(Format::Gltf);
    }
    check_not_lfs_pointer(&bytes)?;
    Err(unknown_format_error(&bytes, &start))
}

/// The error for a file that has no reader, which names its format if that is recognised.
fn unknown_format_error(bytes: &[u8], start: &str) -> Error {
    let convert = |format: &str| {
        broken_file(
            format!("this is {format}, not glTF"),
            "open it in Blender and use File > Export > glTF 2.0",
        )
    };
    let is_obj_line = |line: &str| {
        ["v ", "vn ", "f ", "mtllib "]
            .iter()
            .any(|word| line.starts_with(word))
    };
    if start.trim().is_empty() {
        broken_file("the file is empty", EXPORT_AGAIN)
    } else if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"PK\x05\x06") {
        broken_file(
            "this is a .zip archive",
            "unpack it and open the .gltf or .glb inside",
        )
    } else if bytes.starts_with(b"Kaydara FBX")
        || start.starts_with("; FBX")
        || start.contains("FBXHeaderExtension")
    {
        convert("an FBX file")
    } else if bytes.starts_with(b"BLENDER") {
        convert("a .blend file")
    } else if bytes.starts_with(b"\x28\xb5\x2f\xfd") || bytes.starts_with(b"\x1f\x8b") {
        convert("a compressed file, such as a .blend")
    } else if start.lines().any(is_obj_line) {
        convert("a Wavefront OBJ file")
    } else {
        broken_file("this is not a glTF file", EXPORT_AS_GLTF).at("byte 0")
    }
}
