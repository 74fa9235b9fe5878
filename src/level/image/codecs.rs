//! Decodes the image formats: PNG, JPEG, WebP, Radiance HDR and KTX2, and the TGA, BMP and TIFF that
//! come with FBX and OBJ.

use std::io::Cursor;

use image::codecs::hdr::HdrDecoder;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits, RgbImage};

use super::bitmap::srgb_byte_from_linear;
use crate::error::{Error, Result};
use crate::level::io::errors::broken_file;
use crate::level::io::limits;

pub const KTX2_MAGIC: &[u8] = b"\xabKTX 20\xbb";
const RADIANCE_MAGIC: &[u8] = b"#?";
const PNG_MAGIC: &[u8] = b"\x89PNG";

/// The byte offset of the width in each header. The height follows it.
const KTX2_SIZE_OFFSET: usize = 20;
const PNG_SIZE_OFFSET: usize = 16;
/// Four channels of 16 bits, which is the most that a decoder makes of a pixel.
pub const MAX_BYTES_PER_PIXEL: u64 = 8;
/// The largest scale factor of an HDR image. Brighter light is shown as white anyway, and would
/// leave too few steps for the dark.
const MAX_GAIN: f32 = 4.0;

fn reader(bytes: &[u8]) -> Result<ImageReader<Cursor<&[u8]>>> {
    let mut reader = ImageReader::new(Cursor::new(bytes))
        .with_guessed_format()
        .map_err(decode_error)?;
    // TGA has no magic number. Its second and third bytes say whether it has a palette, and its type.
    if let (None, [_, 0 | 1, 1..=3 | 9..=11, ..]) = (reader.format(), bytes) {
        reader.set_format(ImageFormat::Tga);
    }
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_BYTES_PER_PIXEL * limits::TEXTURE_SIDE.max.pow(2));
    reader.limits(limits);
    Ok(reader)
}

/// A Radiance file may name any program after its `#?`, and the strict decoder takes only one.
fn radiance_decoder(bytes: &[u8]) -> Result<HdrDecoder<&[u8]>> {
    HdrDecoder::new_nonstrict(bytes).map_err(decode_error)
}

fn decode_error(reason: impl std::fmt::Display) -> Error {
    broken_file(
        format!("can't be decoded ({reason})"),
        "save it again as PNG, JPEG, WebP or KTX2",
    )
}

pub fn image_size(bytes: &[u8]) -> Result<[u32; 2]> {
    let word = |at: usize| {
        bytes
            .get(at..)
            .and_then(|rest| rest.first_chunk().copied())
            .unwrap_or_default()
    };
    // Read from the header where that is easy, since a decoder may refuse a huge size without
    // telling it.
    if bytes.starts_with(KTX2_MAGIC) {
        return Ok([0, 4].map(|at| u32::from_le_bytes(word(KTX2_SIZE_OFFSET + at))));
    }
    if bytes.starts_with(PNG_MAGIC) && word(PNG_SIZE_OFFSET - 4) == *b"IHDR" {
        return Ok([0, 4].map(|at| u32::from_be_bytes(word(PNG_SIZE_OFFSET + at))));
    }
    if bytes.starts_with(RADIANCE_MAGIC) {
        return Ok(radiance_decoder(bytes)?.dimensions().into());
    }
    let size = reader(bytes)?.into_dimensions();
    Ok(size.map_err(decode_error)?.into())
}

/// Decodes an image of this size. Also returns its gain: the linear value that white stands for.
/// That is over 1 only for a Radiance HDR image, as light maps can be.
pub fn decode(bytes: &[u8], [width, height]: [u32; 2]) -> Result<(DynamicImage, f32)> {
    let mut gain = 1.0;
    let image = match bytes.starts_with(KTX2_MAGIC) {
        #[cfg(feature = "decoders")]
        true => {
            let rgba =
                super::basis::ktx2_to_rgba(bytes).map_err(|error| decode_error(error.summary()))?;
            let is_whole = rgba.len() as u64 == 4 * u64::from(width) * u64::from(height);
            let image = image::RgbaImage::from_raw(width, height, rgba);
            image.filter(|_| is_whole).map(DynamicImage::from)
        }
        _ if bytes.starts_with(RADIANCE_MAGIC) => {
            let image =
                DynamicImage::from_decoder(radiance_decoder(bytes)?).map_err(decode_error)?;
            let light = image.into_rgb32f().into_raw();
            gain = light.iter().copied().fold(1.0, f32::max).min(MAX_GAIN);
            let encoded = light
                .iter()
                .map(|light| srgb_byte_from_linear(light / gain));
            RgbImage::from_raw(width, height, encoded.collect()).map(DynamicImage::from)
        }
        _ => Some(reader(bytes)?.decode().map_err(decode_error)?),
    };
    let fits = |image: &DynamicImage| (image.width(), image.height()) == (width, height);
    match image.filter(|image| width.min(height) > 0 && fits(image)) {
        Some(image) => Ok((image, gain)),
        None => Err(decode_error("its size is wrong")),
    }
}
