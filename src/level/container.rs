//! Tells what a file is from its content, and splits a .glb into its chunks.

use std::borrow::Cow;

use encoding_rs::UTF_8;

use super::fault::{EXPORT_AGAIN, EXPORT_AS_GLTF, broken, version_one, wrong};
use crate::error::{Error, Result};

/// This much of a file tells what it is.
const TELLING_BYTES: usize = 4096;
/// Where the parts of a .glb's header are. A chunk's header is its length, then its type.
const VERSION_AT: usize = 4;
const LENGTH_AT: usize = 8;
const FIRST_CHUNK_AT: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;

pub struct Container<'a> {
    pub json: Cow<'a, str>,
    pub binary: Option<&'a [u8]>,
}

/// Fails for the small text that Git LFS leaves in the place of a file.
pub fn check_is_no_pointer(bytes: &[u8]) -> Result<()> {
    if bytes.starts_with(b"version https://git-lfs") {
        return Err(wrong(
            "this is a Git LFS pointer, not the file itself",
            "run `git lfs pull`",
        ));
    }
    Ok(())
}

/// UTF-8, or what a byte-order mark says.
fn text(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

pub fn split(bytes: &[u8]) -> Result<Container<'_>> {
    if bytes.starts_with(b"glTF") {
        return split_binary(bytes);
    }
    let start = text(&bytes[..bytes.len().min(TELLING_BYTES)]);
    if start.trim_start().starts_with('{') {
        return Ok(Container {
            json: text(bytes),
            binary: None,
        });
    }
    check_is_no_pointer(bytes)?;
    Err(what_else(bytes, &start))
}

fn what_else(bytes: &[u8], start: &str) -> Error {
    let convert = |format: &str| {
        wrong(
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
        wrong("the file is empty", EXPORT_AGAIN)
    } else if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"PK\x05\x06") {
        wrong(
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
        wrong("this is not a glTF file", EXPORT_AS_GLTF).at("byte 0")
    }
}

fn range(bytes: &[u8], from: usize, length: usize) -> Result<&[u8]> {
    let end = from.saturating_add(length);
    bytes.get(from..end).ok_or_else(|| {
        broken(
            format!("byte {}", bytes.len()),
            format!("the file is truncated, and should reach byte {end}"),
        )
    })
}

fn word(bytes: &[u8], at: usize) -> Result<usize> {
    let word = range(bytes, at, 4)?;
    Ok(u32::from_le_bytes([word[0], word[1], word[2], word[3]]) as usize)
}

/// The type and the content of the chunk whose header is at `at`.
fn chunk(bytes: &[u8], at: usize) -> Result<(&[u8], &[u8])> {
    let content = range(bytes, at + CHUNK_HEADER_BYTES, word(bytes, at)?)?;
    Ok((range(bytes, at + 4, 4)?, content))
}

fn split_binary(bytes: &[u8]) -> Result<Container<'_>> {
    match word(bytes, VERSION_AT)? {
        2 => {}
        1 => return Err(version_one()),
        other => {
            return Err(broken(
                "byte 4",
                format!("the container's version is {other}, not 2"),
            ));
        }
    }
    let end = word(bytes, LENGTH_AT)?;
    let (kind, json) = chunk(bytes, FIRST_CHUNK_AT)?;
    if kind != b"JSON" {
        return Err(broken("byte 16", "the first chunk is not JSON"));
    }
    let mut at = FIRST_CHUNK_AT + CHUNK_HEADER_BYTES + json.len();
    let mut binary = None;
    while at + CHUNK_HEADER_BYTES <= end {
        let (kind, content) = chunk(bytes, at)?;
        if kind == b"BIN\0" {
            binary = Some(content);
            break;
        }
        at += CHUNK_HEADER_BYTES + content.len();
    }
    // Some writers pad with zeros where spaces belong.
    let length = json
        .iter()
        .rposition(|&byte| byte != 0)
        .map_or(0, |last| last + 1);
    Ok(Container {
        json: text(&json[..length]),
        binary,
    })
}
