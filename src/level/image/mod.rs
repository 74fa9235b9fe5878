//! Decodes a level's images, and makes their previews and mipmaps.

#[cfg(feature = "decoders")]
mod basis;
mod bitmap;
mod codecs;
#[cfg(feature = "play")]
mod cut_out;
#[cfg(feature = "play")]
mod image_source;
#[cfg(feature = "formats")]
mod packing;
mod texture;

#[cfg(feature = "formats")]
pub use packing::{Channel, pack};

pub use texture::{ImageNeeds, ImportedImage, LevelImage, UndecodedImage, decode_all};
#[cfg(feature = "play")]
pub use {
    bitmap::{Averaging, Bitmap, linear_from_srgb, mip_size},
    cut_out::CutOut,
    image_source::{EncodedImage, ImageSource},
};
