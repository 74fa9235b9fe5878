//! Transcodes Basis Universal textures in KTX2 files.

use crate::error::Result;
use crate::level::io::errors::{EXPORT_AGAIN, broken_file, catch_panic};

fn transcode(bytes: &[u8], mip_level: u32, format: basisu::TargetFormat) -> Result<Vec<u8>> {
    catch_panic("the compressed data", || {
        basisu::Transcoder::new(bytes)
            .and_then(|texture| texture.transcode(mip_level, format, basisu::DecodeFlags::NONE))
            .map_err(|error| {
                broken_file(
                    format!("not a readable Basis texture: {error:?}"),
                    EXPORT_AGAIN,
                )
            })
    })
}

/// Decodes the largest mip level of a Basis texture to RGBA.
pub fn ktx2_to_rgba(bytes: &[u8]) -> Result<Vec<u8>> {
    transcode(bytes, 0, basisu::TargetFormat::Rgba32)
}

#[cfg(feature = "play")]
pub fn ktx2_to_bc7(bytes: &[u8], mip_level: u32) -> Result<Vec<u8>> {
    transcode(bytes, mip_level, basisu::TargetFormat::Bc7Rgba)
}
