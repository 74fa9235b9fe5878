//! Tells what a file is from its content, and splits a .glb into its chunks.

use std::borrow::Cow;

use super::{Fault, broken};
use crate::text;

pub const VERSION_ONE: &str = "this is glTF 1.0; export it again as glTF 2.0, or convert it with gltf-pipeline";
pub const LFS_POINTER: &str = "this is a Git LFS pointer, not the file itself; run `git lfs pull`";

pub struct Container<'a> {
    pub json: Cow<'a, str>,
    pub binary: Option<&'a [u8]>,
}

pub fn is_lfs_pointer(bytes: &[u8]) -> bool {
    bytes.starts_with(b"version https://git-lfs")
}

pub fn split(bytes: &[u8]) -> Result<Container<'_>, Fault> {
    if bytes.starts_with(b"glTF") {
        return split_binary(bytes);
    }
    let start = text::decode(&bytes[..bytes.len().min(4096)]);
    if start.trim_start().starts_with('{') {
        return Ok(Container { json: text::decode(bytes), binary: None });
    }
    Err(what_else(bytes, &start))
}

fn what_else(bytes: &[u8], start: &str) -> Fault {
    let convert = |format| format!("this is {format}, not glTF; open it in Blender and use File > Export > glTF 2.0");
    let obj_line = |line: &str| ["v ", "vn ", "f ", "mtllib "].iter().any(|word| line.starts_with(word));
    if start.trim().is_empty() {
        "the file is empty; export the level again".into()
    } else if is_lfs_pointer(bytes) {
        LFS_POINTER.into()
    } else if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"PK\x05\x06") {
        "this is a .zip archive; unpack it and open the .gltf or .glb inside".into()
    } else if bytes.starts_with(b"Kaydara FBX") || start.starts_with("; FBX") || start.contains("FBXHeaderExtension") {
        convert("an FBX file")
    } else if bytes.starts_with(b"BLENDER") {
        convert("a .blend file")
    } else if bytes.starts_with(b"\x28\xb5\x2f\xfd") || bytes.starts_with(b"\x1f\x8b") {
        convert("a compressed file, such as a .blend")
    } else if start.lines().any(obj_line) {
        convert("a Wavefront OBJ file")
    } else {
        "byte 0: this is not a glTF file; export the level as glTF 2.0 (.glb or .gltf)".into()
    }
}

fn split_binary(bytes: &[u8]) -> Result<Container<'_>, Fault> {
    let truncated = |wanted: usize| {
        broken(format!("byte {}", bytes.len()), format!("the file is truncated, and should reach byte {wanted}"))
    };
    let range = |from: usize, length: usize| {
        let end = from.saturating_add(length);
        bytes.get(from..end).ok_or_else(|| truncated(end))
    };
    let word = |at| range(at, 4).map(|b| u32::from_le_bytes([b[0], b[1], b[2], b[3]]) as usize);
    match word(4)? {
        2 => {}
        1 => return Err(VERSION_ONE.into()),
        other => return Err(broken("byte 4", format!("the container's version is {other}, not 2"))),
    }
    let end = word(8)?;
    let json = range(20, word(12)?)?;
    if range(16, 4)? != b"JSON" {
        return Err(broken("byte 16", "the first chunk is not JSON"));
    }
    let (mut at, mut binary) = (20 + json.len(), None);
    while binary.is_none() && at + 8 <= end {
        let chunk = range(at + 8, word(at)?)?;
        binary = (range(at + 4, 4)? == b"BIN\0").then_some(chunk);
        at += 8 + chunk.len();
    }
    // Some writers pad with zeros where spaces belong.
    let length = json.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    Ok(Container { json: text::decode(&json[..length]), binary })
}
