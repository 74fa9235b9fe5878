//! Wrappers for the meshopt and Draco decoders, neither of which is trusted with bad input.

use draco_core::{DecodeLimits, DecoderBuffer, MeshDecoder};
use meshopt::ffi;
use serde_json::Value;

use super::document::ValueExt;
use crate::error::{Error, Result};
use crate::level::io::errors::{EXPORT_AGAIN, broken_file, catch_panic};

/// No meshopt stream expands by more than this, so a larger claim is refused before it is
/// allocated.
const MESHOPT_MAX_RATIO: usize = 2048;

/// Encoders split vertices at seams, so a Draco stream may hold this many times the vertices that
/// its accessors announce. The other limits are as generous, and still bound what is allocated.
const DRACO_VERTEX_GROWTH: u64 = 4;
const DRACO_FACE_GROWTH: u64 = 2;
const DRACO_SLACK: u64 = 1024;
const DRACO_BYTES_PER_VERTEX: u64 = 256;

fn corrupt(what: impl std::fmt::Display) -> Error {
    broken_file(what, EXPORT_AGAIN)
}

/// Decompresses a buffer view, given the JSON of its meshopt extension.
pub fn decode_meshopt(compressed: &[u8], extension: &Value) -> Result<Vec<u8>> {
    let count = extension["count"].as_index().unwrap_or(0);
    let stride = extension["byteStride"].as_index().unwrap_or(0);
    let mode = extension["mode"].as_str().unwrap_or("");
    let filter = extension["filter"].as_str().unwrap_or("NONE");
    let vertex_stride = stride.is_multiple_of(4) && (4..=256).contains(&stride);
    // The C++ only asserts all of this.
    let decode = match (mode, filter, stride) {
        ("ATTRIBUTES", "NONE" | "EXPONENTIAL", _) if vertex_stride => {
            ffi::meshopt_decodeVertexBuffer
        }
        ("ATTRIBUTES", "OCTAHEDRAL" | "COLOR", 4 | 8) | ("ATTRIBUTES", "QUATERNION", 8) => {
            ffi::meshopt_decodeVertexBuffer
        }
        ("TRIANGLES", "NONE", 2 | 4) if count.is_multiple_of(3) => ffi::meshopt_decodeIndexBuffer,
        ("INDICES", "NONE", 2 | 4) => ffi::meshopt_decodeIndexSequence,
        _ => {
            let what = format!("`{mode}` with filter `{filter}`, stride {stride}, count {count}");
            return Err(corrupt(format!("meshopt has no mode {what}")));
        }
    };
    let length = count.saturating_mul(stride);
    if length / MESHOPT_MAX_RATIO > compressed.len() {
        return Err(corrupt("the meshopt data is too short for its count"));
    }
    // Words, because the decoders write through pointers to 16- and 32-bit values.
    let mut words = vec![0u32; length.div_ceil(4)];
    let out = words.as_mut_ptr().cast();
    // SAFETY: `out` has room for `count` elements of `stride` bytes, and the match above admits
    // only the strides that each decoder and filter accepts. They check their input against its
    // length.
    unsafe {
        if decode(out, count, stride, compressed.as_ptr(), compressed.len()) != 0 {
            return Err(corrupt("the meshopt data is corrupt"));
        }
        match filter {
            "OCTAHEDRAL" => ffi::meshopt_decodeFilterOct(out, count, stride),
            "QUATERNION" => ffi::meshopt_decodeFilterQuat(out, count, stride),
            "COLOR" => ffi::meshopt_decodeFilterColor(out, count, stride),
            "EXPONENTIAL" => ffi::meshopt_decodeFilterExp(out, count, stride),
            _ => {}
        }
    }
    Ok(bytemuck::cast_slice(&words)[..length].to_vec())
}

pub struct DracoMesh(draco_core::Mesh);

impl DracoMesh {
    /// `vertices` and `triangles` are what the accessors announce, which is what the limits were
    /// checked against.
    pub fn decode(compressed: &[u8], vertices: u64, triangles: u64) -> Result<Self> {
        let points = DRACO_VERTEX_GROWTH * vertices.max(triangles) + DRACO_SLACK;
        let limits = DecodeLimits::default()
            .with_max_points(points)
            .with_max_faces(DRACO_FACE_GROWTH * triangles + DRACO_SLACK)
            .with_max_decoded_bytes(DRACO_BYTES_PER_VERTEX * points);
        catch_panic("the compressed data", || {
            let mut mesh = draco_core::Mesh::new();
            let mut buffer = DecoderBuffer::new(compressed).with_limits(limits);
            match MeshDecoder::new().decode(&mut buffer, &mut mesh) {
                Ok(()) => Ok(Self(mesh)),
                Err(source) => {
                    Err(corrupt(format!("the Draco data is corrupt ({source})")).caused_by(source))
                }
            }
        })
    }

    pub fn vertex_count(&self) -> usize {
        self.0.num_points()
    }

    pub fn indices(&self) -> Vec<u32> {
        self.0
            .faces()
            .iter()
            .flatten()
            .map(|point| point.0)
            .collect()
    }

    /// Reads the attribute with this id, with integers multiplied by `scale`. Missing components
    /// are 1.
    pub fn attribute<const N: usize>(&self, id: usize, scale: f32) -> Result<Vec<[f32; N]>> {
        let attribute = self
            .0
            .attribute_by_unique_id(id as u32)
            .ok_or_else(|| corrupt(format!("the Draco data has no attribute {id}")))?;
        let width = attribute.num_components() as usize;
        let scale = if attribute.data_type() == draco_core::DataType::Float32 {
            1.0
        } else {
            scale
        };
        let values = catch_panic("the compressed data", || {
            Ok(attribute.read_f32s(self.0.num_points(), N))
        })?;
        let element = |stored: &[f32; N]| {
            std::array::from_fn(|i| if i < width { stored[i] * scale } else { 1.0 })
        };
        Ok(values.as_chunks::<N>().0.iter().map(element).collect())
    }
}
