//! Packs grey images into the channels of one. FBX and OBJ have an image each for opacity, roughness
//! and metalness, which a material here takes as channels.

use std::io::Cursor;

use image::imageops::FilterType;
use image::{DynamicImage, ImageFormat, Rgba, RgbaImage};

use super::codecs::{self, MAX_BYTES_PER_PIXEL};
use super::texture::{ImportedImage, UndecodedImage};
use crate::error::{Error, Result};
use crate::level::io::limits;
use crate::memory;

/// What a grey image stands for. The value is its channel, as glTF has it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Channel {
    Roughness = 1,
    Metalness = 2,
    Opacity = 3,
}

fn decode(image: &ImportedImage) -> Result<DynamicImage> {
    let UndecodedImage { bytes, size } = image.locate()?;
    limits::TEXTURE_SIDE.check(size[0].max(size[1]).into(), "its size")?;
    memory::check_available(MAX_BYTES_PER_PIXEL * u64::from(size[0]) * u64::from(size[1]))?;
    Ok(codecs::decode(&bytes.read()?, size)?.0)
}

/// The image `base`, or a white one, with these channels replaced. It has the size of the first image.
pub fn pack<'a>(
    base: Option<ImportedImage<'a>>,
    channels: Vec<(Channel, ImportedImage<'a>)>,
) -> ImportedImage<'a> {
    ImportedImage::Embedded(Box::new(move || {
        let base = base.as_ref().map(decode).transpose()?;
        let mut packed = base.map(DynamicImage::into_rgba8);
        for (channel, image) in &channels {
            let grey = decode(image)?;
            let packed = packed.get_or_insert_with(|| {
                RgbaImage::from_pixel(grey.width(), grey.height(), Rgba([u8::MAX; 4]))
            });
            let grey = grey.resize_exact(packed.width(), packed.height(), FilterType::Triangle);
            let grey = grey.into_luma_alpha8();
            // An opacity map is either black and white, or any picture with an alpha channel.
            let from_alpha =
                *channel == Channel::Opacity && grey.pixels().any(|it| it[1] < u8::MAX);
            for (pixel, value) in packed.pixels_mut().zip(grey.pixels()) {
                pixel[*channel as usize] = value[usize::from(from_alpha)];
            }
        }
        let mut encoded = Cursor::new(Vec::new());
        (packed
            .unwrap_or_default()
            .write_to(&mut encoded, ImageFormat::Png))
        .map_err(|source| Error::machine(source, "please report this, with the level"))?;
        UndecodedImage::new(encoded.into_inner().into(), None)
    }))
}
