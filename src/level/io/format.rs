//! Detects a file's format from its content, whatever its name is.

use std::borrow::Cow;

use encoding_rs::UTF_8;

use super::byte_source::ByteSource;
use super::errors::{EXPORT_AGAIN, broken_file};
use crate::error::{Error, Result};

/// How many bytes at the start of a file are read to detect its format.
const SNIFF_BYTES: u64 = 4096;
pub const GLB_MAGIC: &[u8] = b"glTF";

pub const BINARY_FBX_MAGIC: &[u8] = b"Kaydara FBX Binary";
/// The endings of the files that are levels.
#[cfg(feature = "play")]
pub const LEVEL_EXTENSIONS: [&str; 6] = ["glb", "gltf", "ifc", "ifczip", "fbx", "obj"];
/// An OBJ file has no magic number. After its comments it begins with one of these words.
const OBJ_KEYWORDS: [&str; 9] = ["v", "vn", "vt", "f", "o", "g", "s", "mtllib", "usemtl"];

/// The formats that have a reader.
#[derive(Debug, PartialEq)]
pub enum Format {
    /// glTF, as JSON or in a .glb.
    Gltf,
    Ifc,
    /// A zip archive, which should be an .ifczip.
    Zip,
    Fbx,
    Obj,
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
    let text = start.trim_start();
    check_not_lfs_pointer(&bytes)?;
    if bytes.starts_with(GLB_MAGIC) || text.starts_with('{') {
        Ok(Format::Gltf)
    } else if is_step(text) {
        Ok(Format::Ifc)
    } else if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"PK\x05\x06") {
        Ok(Format::Zip)
    } else if bytes.starts_with(BINARY_FBX_MAGIC)
        || text.starts_with("; FBX")
        || text.contains("FBXHeaderExtension")
    {
        Ok(Format::Fbx)
    } else if is_obj(text, source.len() > SNIFF_BYTES) {
        Ok(Format::Obj)
    } else {
        Err(unknown_format_error(&bytes, text))
    }
}

/// Whether a text begins as a STEP file does, which is how IFC is written.
pub fn is_step(text: &str) -> bool {
    let mut rest = text.trim_start();
    while let Some((_, after)) = rest.strip_prefix("/*").and_then(|it| it.split_once("*/")) {
        rest = after.trim_start();
    }
    rest.starts_with("ISO-10303-21")
}

/// `goes_on` says that the file is longer than its `start`, which may be all one licence text.
fn is_obj(start: &str, goes_on: bool) -> bool {
    let mut first_words = start
        .split(['\n', '\r'])
        .filter_map(|line| line.split_whitespace().next());
    match first_words.find(|word| !word.starts_with('#')) {
        Some(word) => OBJ_KEYWORDS.contains(&word),
        None => goes_on && start.starts_with('#'),
    }
}

/// The error for a file that has no reader, which names its format if that is recognised.
fn unknown_format_error(bytes: &[u8], start: &str) -> Error {
    const FROM_BLENDER: &str = "open it from Blender with the extension that \
        `arcstep blender-extension arcstep.zip` writes, or use File > Export > glTF 2.0";
    if start.is_empty() {
        broken_file("the file is empty", EXPORT_AGAIN)
    } else if bytes.starts_with(b"BLENDER") {
        broken_file("this is a .blend file", FROM_BLENDER)
    } else if bytes.starts_with(b"\x28\xb5\x2f\xfd") || bytes.starts_with(b"\x1f\x8b") {
        broken_file("this is a compressed file, such as a .blend", FROM_BLENDER)
    } else if start.starts_with('<') && start.to_ascii_lowercase().contains("ifc") {
        broken_file("this is ifcXML", "export the model as a plain .ifc file")
    } else if start.lines().any(|line| line.starts_with("newmtl ")) {
        broken_file(
            "this holds only materials",
            "open the .obj file that goes with it",
        )
    } else {
        let remedy = "export the level in one of these formats, such as glTF 2.0 (.glb)";
        broken_file("this is not a glTF, IFC, FBX or OBJ file", remedy).at("byte 0")
    }
}

/// The format of the file at `path`, if it is one that has a reader.
#[cfg(feature = "play")]
pub fn format_of(path: &std::path::Path) -> Option<Format> {
    detect(&ByteSource::open(path).ok()?).ok()
}
