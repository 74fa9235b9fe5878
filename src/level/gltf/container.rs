//! Splits a .glb into its chunks. The gltf crate does so for a well-formed file that is in memory.
//! It can't for the others: it needs all of a file at once, refuses unknown chunks, padding and a
//! wrong length, and does not say at which byte a file is broken.

use std::borrow::Cow;
use std::ops::Range;

use gltf::binary::Glb;

use super::errors::{gltf_1_error, invalid_gltf};
use crate::error::Result;
use crate::level::io::byte_source::ByteSource;
use crate::level::io::format::{GLB_MAGIC, read_prefix};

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

/// The JSON of a .gltf or a .glb, and where a .glb's binary chunk is.
pub fn split<'a>(store: &'a ByteSource) -> Result<Container<'a>> {
    if !read_prefix(store)?.starts_with(GLB_MAGIC) {
        return Ok(Container {
            json: store.read(0..store.len())?,
            binary: None,
        });
    }
    split_well_formed(store).map_or_else(|| walk_chunks(store), Ok)
}

fn split_well_formed<'a>(store: &'a ByteSource) -> Option<Container<'a>> {
    let ByteSource::Memory(bytes) = store else {
        return None;
    };
    // The crate subtracts the header's size from the declared length, unchecked.
    if read_u32(store, LENGTH_OFFSET).ok()? != store.len() {
        return None;
    }
    let Glb { json, bin, .. } = Glb::from_slice(bytes).ok()?;
    let start = FIRST_CHUNK_OFFSET + 2 * CHUNK_HEADER_BYTES + json.len() as u64;
    let binary = bin.map(|bin| BinaryChunk {
        source: store,
        range: start..start + bin.len() as u64,
    });
    Some(Container { json, binary })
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

/// Finds the chunks by their headers alone, and skips those of unknown types.
fn walk_chunks<'a>(store: &'a ByteSource) -> Result<Container<'a>> {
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
