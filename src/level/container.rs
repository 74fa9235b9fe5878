//! Detects a file's format from its content, and splits a .glb into its chunks.

use std::borrow::Cow;
use std::ops::Range;

use encoding_rs::UTF_8;

use super::fault::{EXPORT_AGAIN, EXPORT_AS_GLTF, broken, version_one, wrong};
use super::store::Store;
use crate::error::{Error, Result};

/// How many bytes at the start of a file are read to detect its format.
const TELLING_BYTES: u64 = 4096;
/// The byte offsets of the fields in a .glb's header. A chunk's header is its length, then its
/// type.
const VERSION_AT: u64 = 4;
const LENGTH_AT: u64 = 8;
const FIRST_CHUNK_AT: u64 = 12;
const CHUNK_HEADER_BYTES: u64 = 8;
/// A file that is padded with zeros seems to have an empty chunk every eight bytes.
const MOST_OTHER_CHUNKS: usize = 100_000;

pub struct Container<'a> {
    pub json: Cow<'a, [u8]>,
    pub binary: Option<BinaryChunk<'a>>,
}

pub struct BinaryChunk<'a> {
    pub store: &'a Store<'a>,
    pub range: Range<u64>,
}

pub fn start_of<'a>(store: &'a Store) -> Result<Cow<'a, [u8]>> {
    store.read(0..store.len().min(TELLING_BYTES))
}

/// Fails for the small pointer file that Git LFS leaves in the place of a file.
pub fn check_is_no_pointer(bytes: &[u8]) -> Result<()> {
    if bytes.starts_with(b"version https://git-lfs") {
        return Err(wrong(
            "this is a Git LFS pointer, not the file itself",
            "run `git lfs pull`",
        ));
    }
    Ok(())
}

/// Decodes text as UTF-8, or in the encoding that a byte-order mark names.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

pub fn split<'a>(store: &'a Store) -> Result<Container<'a>> {
    let bytes = start_of(store)?;
    if bytes.starts_with(b"glTF") {
        return split_binary(store);
    }
    let start = text(&bytes);
    if start.trim_start().starts_with('{') {
        return Ok(Container {
            json: store.read(0..store.len())?,
            binary: None,
        });
    }
    check_is_no_pointer(&bytes)?;
    Err(what_else(&bytes, &start))
}

/// The error for a file that is not glTF, which names its format if that is recognised.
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

fn range(store: &Store, from: u64, length: u64) -> Result<Range<u64>> {
    let end = from + length;
    if end > store.len() {
        return Err(broken(
            format!("byte {}", store.len()),
            format!("the file is truncated, and should reach byte {end}"),
        ));
    }
    Ok(from..end)
}

fn word(store: &Store, offset: u64) -> Result<u64> {
    let word = store.read(range(store, offset, 4)?)?;
    Ok(u32::from_le_bytes([word[0], word[1], word[2], word[3]]).into())
}

/// The type of the chunk whose header is at `offset`, and the byte range of its content.
fn chunk(store: &Store, offset: u64) -> Result<([u8; 4], Range<u64>)> {
    let content = range(store, offset + CHUNK_HEADER_BYTES, word(store, offset)?)?;
    Ok(((word(store, offset + 4)? as u32).to_le_bytes(), content))
}

fn split_binary<'a>(store: &'a Store) -> Result<Container<'a>> {
    match word(store, VERSION_AT)? {
        2 => {}
        1 => return Err(version_one()),
        other => {
            return Err(broken(
                "byte 4",
                format!("the container's version is {other}, not 2"),
            ));
        }
    }
    let end = word(store, LENGTH_AT)?;
    let (kind, json) = chunk(store, FIRST_CHUNK_AT)?;
    if &kind != b"JSON" {
        return Err(broken("byte 16", "the first chunk is not JSON"));
    }
    let mut offset = json.end;
    let mut binary = None;
    for _ in 0..MOST_OTHER_CHUNKS {
        if offset + CHUNK_HEADER_BYTES > end {
            break;
        }
        let (kind, range) = chunk(store, offset)?;
        if &kind == b"BIN\0" {
            binary = Some(BinaryChunk { store, range });
            break;
        }
        offset = range.end;
    }
    Ok(Container {
        json: store.read(json)?,
        binary,
    })
}
