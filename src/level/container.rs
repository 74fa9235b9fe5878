//! Detects a file's format from its content, and splits a .glb into its chunks.

use std::borrow::Cow;
use std::ops::Range;

use encoding_rs::UTF_8;

use super::byte_source::ByteSource;
use super::errors::{EXPORT_AGAIN, EXPORT_AS_GLTF, broken_file, gltf_1_error, invalid_gltf};
use crate::error::{Error, Result};

/// How many bytes at the start of a file are read to detect its format.
const SNIFF_BYTES: u64 = 4096;
/// The byte offsets of the fields in a .glb's header. A chunk's header is its length, then its
/// type.
const VERSION_OFFSET: u64 = 4;
const LENGTH_OFFSET: u64 = 8;
const FIRST_CHUNK_OFFSET: u64 = 12;
const CHUNK_HEADER_BYTES: u64 = 8;
/// A file that is padded with zeros seems to have an empty chunk every eight bytes.
const MAX_OTHER_CHUNKS: usize = 100_000;

pub struct Container<'a> {
    pub json: Cow<'a, [u8]>,
    pub binary: Option<BinaryChunk<'a>>,
}

pub struct BinaryChunk<'a> {
    pub source: &'a ByteSource<'a>,
    pub range: Range<u64>,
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

pub fn split<'a>(store: &'a ByteSource) -> Result<Container<'a>> {
    let bytes = read_prefix(store)?;
    if bytes.starts_with(b"glTF") {
        return split_glb(store);
    }
    let start = decode_text(&bytes);
    if start.trim_start().starts_with('{') {
        return Ok(Container {
            json: store.read(0..store.len())?,
            binary: None,
        });
    }
    check_not_lfs_pointer(&bytes)?;
    Err(not_gltf_error(&bytes, &start))
}

/// The error for a file that is not glTF, which names its format if that is recognised.
fn not_gltf_error(bytes: &[u8], start: &str) -> Error {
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

fn checked_range(store: &ByteSource, from: u64, length: u64) -> Result<Range<u64>> {
    let end = from + length;
    if end > store.len() {
        return Err(invalid_gltf(
            format!("byte {}", store.len()),
            format!("the file is truncated, and should reach byte {end}"),
        ));
    }
    Ok(from..end)
}

fn read_u32(store: &ByteSource, offset: u64) -> Result<u64> {
    let word = store.read(checked_range(store, offset, 4)?)?;
    Ok(u32::from_le_bytes([word[0], word[1], word[2], word[3]]).into())
}

/// The type of the chunk whose header is at `offset`, and the byte range of its content.
fn read_chunk_header(store: &ByteSource, offset: u64) -> Result<([u8; 4], Range<u64>)> {
    let content = checked_range(store, offset + CHUNK_HEADER_BYTES, read_u32(store, offset)?)?;
    Ok(((read_u32(store, offset + 4)? as u32).to_le_bytes(), content))
}

fn split_glb<'a>(store: &'a ByteSource) -> Result<Container<'a>> {
    match read_u32(store, VERSION_OFFSET)? {
        2 => {}
        1 => return Err(gltf_1_error()),
        other => {
            return Err(invalid_gltf(
                "byte 4",
                format!("the container's version is {other}, not 2"),
            ));
        }
    }
    let end = read_u32(store, LENGTH_OFFSET)?;
    let (kind, json) = read_chunk_header(store, FIRST_CHUNK_OFFSET)?;
    if &kind != b"JSON" {
        return Err(invalid_gltf("byte 16", "the first chunk is not JSON"));
    }
    let mut offset = json.end;
    let mut binary = None;
    for _ in 0..MAX_OTHER_CHUNKS {
        if offset + CHUNK_HEADER_BYTES > end {
            break;
        }
        let (kind, range) = read_chunk_header(store, offset)?;
        if &kind == b"BIN\0" {
            binary = Some(BinaryChunk {
                source: store,
                range,
            });
            break;
        }
        offset = range.end;
    }
    Ok(Container {
        json: store.read(json)?,
        binary,
    })
}
