//! The boundary to the decoders of compressed geometry and textures, none of which is trusted with bad input.

use std::panic::{AssertUnwindSafe, catch_unwind};

use draco_core::{DecodeLimits, DecoderBuffer, MeshDecoder};
use meshopt::ffi;
use serde_json::Value;

use super::document::Loose;

/// No meshopt stream expands by more than this, so a larger claim is refused before it is allocated.
const MESHOPT_BEST_RATIO: usize = 2048;

fn contained<T>(decode: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|_| Err("the compressed data is corrupt".into()))
}

pub fn meshopt_view(packed: &[u8], packing: &Value) -> Result<Vec<u8>, String> {
    let (count, stride) = (packing["count"].as_index().unwrap_or(0), packing["byteStride"].as_index().unwrap_or(0));
    let (mode, filter) = (packing["mode"].as_str().unwrap_or(""), packing["filter"].as_str().unwrap_or("NONE"));
    let vertex_stride = stride.is_multiple_of(4) && (4..=256).contains(&stride);
    // The C++ only asserts all of this.
    let decode = match (mode, filter, stride) {
        ("ATTRIBUTES", "NONE" | "EXPONENTIAL", _) if vertex_stride => ffi::meshopt_decodeVertexBuffer,
        ("ATTRIBUTES", "OCTAHEDRAL", 4 | 8) | ("ATTRIBUTES", "QUATERNION", 8) => ffi::meshopt_decodeVertexBuffer,
        ("TRIANGLES", "NONE", 2 | 4) if count.is_multiple_of(3) => ffi::meshopt_decodeIndexBuffer,
        ("INDICES", "NONE", 2 | 4) => ffi::meshopt_decodeIndexSequence,
        _ => {
            return Err(format!("meshopt has no mode `{mode}` with filter `{filter}`, stride {stride}, count {count}"));
        }
    };
    let length = count.checked_mul(stride).filter(|length| length / MESHOPT_BEST_RATIO <= packed.len());
    let length = length.ok_or("the meshopt data is too short for its count")?;
    // Words, because the decoders write through pointers to 16- and 32-bit values.
    let mut words = vec![0u32; length.div_ceil(4)];
    let out = words.as_mut_ptr().cast();
    // SAFETY: `out` has room for `count` elements of `stride` bytes, and the match above admits only the strides
    // that each decoder and filter accepts. They check their input against its length.
    unsafe {
        if decode(out, count, stride, packed.as_ptr(), packed.len()) != 0 {
            return Err("the meshopt data is corrupt".into());
        }
        match filter {
            "OCTAHEDRAL" => ffi::meshopt_decodeFilterOct(out, count, stride),
            "QUATERNION" => ffi::meshopt_decodeFilterQuat(out, count, stride),
            "EXPONENTIAL" => ffi::meshopt_decodeFilterExp(out, count, stride),
            _ => {}
        }
    }
    Ok(bytemuck::cast_slice(&words)[..length].to_vec())
}

pub struct Draco(draco_core::Mesh);

impl Draco {
    /// `vertices` and `triangles` are what the accessors announce, which is what the limits were checked against.
    pub fn decode(packed: &[u8], vertices: u64, triangles: u64) -> Result<Self, String> {
        // Encoders split vertices at seams, so a stream may hold more than its accessors say.
        let (points, faces) = (4 * vertices.max(triangles) + 1024, 2 * triangles + 1024);
        let limits =
            DecodeLimits::default().with_max_points(points).with_max_faces(faces).with_max_decoded_bytes(256 * points);
        contained(|| {
            let mut mesh = draco_core::Mesh::new();
            let decoded = MeshDecoder::new().decode(&mut DecoderBuffer::new(packed).with_limits(limits), &mut mesh);
            decoded.map(|()| Self(mesh)).map_err(|error| format!("the Draco data is corrupt ({error})"))
        })
    }

    pub fn indices(&self) -> Vec<u32> {
        self.0.faces().iter().flatten().map(|point| point.0).collect()
    }

    /// Components that the attribute lacks are 1.
    pub fn attribute<const N: usize>(&self, id: usize, unit: f32) -> Result<Vec<[f32; N]>, String> {
        let attribute =
            self.0.attribute_by_unique_id(id as u32).ok_or(format!("the Draco data has no attribute {id}"))?;
        let width = attribute.num_components() as usize;
        let unit = if attribute.data_type() == draco_core::DataType::Float32 { 1.0 } else { unit };
        let values = contained(|| Ok(attribute.read_f32s(self.0.num_points(), N)))?;
        let element = |stored: &[f32; N]| std::array::from_fn(|i| if i < width { stored[i] * unit } else { 1.0 });
        Ok(values.as_chunks::<N>().0.iter().map(element).collect())
    }
}

/// The largest level of a Basis texture, as RGBA.
pub fn ktx2(bytes: &[u8]) -> Result<Vec<u8>, String> {
    contained(|| {
        basisu::Transcoder::new(bytes)
            .and_then(|texture| texture.transcode(0, basisu::TargetFormat::Rgba32, basisu::DecodeFlags::NONE))
            .map_err(|error| format!("not a readable Basis texture: {error:?}"))
    })
}
