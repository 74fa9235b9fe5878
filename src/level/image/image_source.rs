//! The encoded source of a large image, which is read again when the GPU is ready for its full
//! resolution.

use xxhash_rust::xxh3::xxh3_128;

use super::bitmap::Bitmap;
use super::codecs;
use crate::error::Result;
use crate::level::io::byte_source::{ImageBytes, file_changed_error};

/// Where a large image's encoded bytes are, with a hash that detects a change to its file.
pub struct ImageSource {
    pub hash: u128,
    pub(super) bytes: ImageBytes,
}

impl ImageSource {
    pub fn read(&self) -> Result<EncodedImage> {
        let bytes = self.bytes.read()?;
        match &self.bytes {
            ImageBytes::InFile(range) if xxh3_128(&bytes) != self.hash => {
                Err(file_changed_error().at(range.path.display()))
            }
            _ => Ok(EncodedImage(bytes.into())),
        }
    }
}

pub struct EncodedImage(Vec<u8>);

impl EncodedImage {
    pub fn decode(&self, size: [u32; 2]) -> Result<Bitmap> {
        let rgba = codecs::decode(&self.0, size)?.0.into_rgba8().into_raw();
        Ok(Bitmap { size, rgba })
    }

    /// The BC7 blocks of one mip level, if this is a Basis texture that has that level.
    pub fn transcode_bc7(&self, mipmap: u32) -> Option<Vec<u8>> {
        match self.0.starts_with(codecs::KTX2_MAGIC) {
            #[cfg(feature = "decoders")]
            true => super::basis::ktx2_to_bc7(&self.0, mipmap).ok(),
            _ => {
                let _unused_without_a_transcoder = mipmap;
                None
            }
        }
    }
}
