//! Images to RGBA pixels. A bad image is a warning; only one past the limits is an error.

use std::borrow::Cow;
use std::io::Cursor;
use std::sync::Arc;

use image::{ImageReader, Limits};
use rayon::prelude::*;

use super::accessor::Data;
use super::document::Loose;
use super::fault::{EXPORT_AGAIN, wrong};
use super::limits;
use super::sources::LONGEST_SHOWN_URI;
use crate::error::{Error, Result};
use crate::progress::Progress;

const KTX2_MAGIC: &[u8] = b"\xabKTX 20\xbb";
const RADIANCE_MAGIC: &[u8] = b"#?";
const PNG_MAGIC: &[u8] = b"\x89PNG";

/// Where the headers have the width, which the height follows.
const KTX2_SIZE_AT: usize = 20;
const PNG_SIZE_AT: usize = 16;
/// Four channels of 16 bits, which is the most that a decoder makes of a pixel.
const MOST_BYTES_PER_PIXEL: u64 = 8;
/// Brighter light is shown as white anyway, and would leave too few steps for the dark.
const MOST_GAIN: f32 = 4.0;

#[cfg_attr(
    not(feature = "play"),
    expect(dead_code, reason = "the renderer reads the size")
)]
pub struct Bitmap {
    pub width: u32,
    pub height: u32,
    pub rgba: Vec<u8>,
    /// What white stands for. It is over 1 only for a Radiance image, as light maps can be.
    pub gain: f32,
}

struct Encoded<'a> {
    bytes: Cow<'a, [u8]>,
    width: u32,
    height: u32,
}

fn reader(bytes: &[u8]) -> Result<ImageReader<Cursor<&[u8]>>> {
    let mut reader = ImageReader::new(Cursor::new(bytes))
        .with_guessed_format()
        .map_err(undecodable)?;
    let mut limits = Limits::default();
    limits.max_alloc = Some(MOST_BYTES_PER_PIXEL * limits::TEXTURE_SIDE.most.pow(2));
    reader.limits(limits);
    Ok(reader)
}

fn undecodable(why: impl std::fmt::Display) -> Error {
    wrong(
        format!("can't be decoded ({why})"),
        "save it again as PNG, JPEG, WebP or KTX2",
    )
}

fn fetch<'a>(data: &'a Data, index: usize) -> Result<Encoded<'a>> {
    let json = &data.document.images[index];
    let bytes = match (json["bufferView"].as_index(), json["uri"].as_str()) {
        (Some(view), _) => Cow::Borrowed(data.view(view, "bufferView")?.0),
        (None, Some(uri)) => Cow::Owned(data.sources.read(uri)?),
        (None, None) => return Err(wrong("has neither a uri nor a bufferView", EXPORT_AGAIN)),
    };
    let word = |at: usize| {
        bytes
            .get(at..)
            .and_then(|rest| rest.first_chunk().copied())
            .unwrap_or_default()
    };
    // Read from the header where that is easy, since a decoder may refuse a huge size without
    // telling it.
    let (width, height) = if bytes.starts_with(KTX2_MAGIC) {
        (
            u32::from_le_bytes(word(KTX2_SIZE_AT)),
            u32::from_le_bytes(word(KTX2_SIZE_AT + 4)),
        )
    } else if bytes.starts_with(PNG_MAGIC) && word(PNG_SIZE_AT - 4) == *b"IHDR" {
        (
            u32::from_be_bytes(word(PNG_SIZE_AT)),
            u32::from_be_bytes(word(PNG_SIZE_AT + 4)),
        )
    } else {
        reader(&bytes)?.into_dimensions().map_err(undecodable)?
    };
    Ok(Encoded {
        bytes,
        width,
        height,
    })
}

fn as_srgb(light: &[f32], white: f32) -> Vec<u8> {
    let byte = |light: f32| {
        let encoded = match light / white {
            dark @ ..0.003_130_8 => 12.92 * dark,
            bright => 1.055 * bright.powf(1.0 / 2.4) - 0.055,
        };
        (255.0 * encoded).round() as u8
    };
    let pixels = light.as_chunks().0.iter();
    pixels
        .flat_map(|&[r, g, b]| [byte(r), byte(g), byte(b), u8::MAX])
        .collect()
}

fn decode(
    Encoded {
        bytes,
        width,
        height,
    }: Encoded,
) -> Result<Bitmap> {
    let mut gain = 1.0;
    let rgba = match bytes.starts_with(KTX2_MAGIC) {
        #[cfg(feature = "decoders")]
        true => super::decoders::ktx2(&bytes).map_err(|error| undecodable(error.summary()))?,
        _ if bytes.starts_with(RADIANCE_MAGIC) => {
            let image = reader(&bytes)?.decode().map_err(undecodable)?;
            let light = image.into_rgb32f().into_raw();
            gain = light.iter().copied().fold(1.0, f32::max).min(MOST_GAIN);
            as_srgb(&light, gain)
        }
        _ => reader(&bytes)?
            .decode()
            .map_err(undecodable)?
            .into_rgba8()
            .into_raw(),
    };
    if rgba.is_empty() || rgba.len() as u64 != 4 * u64::from(width) * u64::from(height) {
        return Err(undecodable("its size is wrong"));
    }
    Ok(Bitmap {
        width,
        height,
        rgba,
        gain,
    })
}

/// The images, by their index in the file, and a warning for each of the `wanted` ones that is
/// missing or broken.
pub type Decoded = (Vec<Option<Arc<Bitmap>>>, Vec<String>);

pub fn decode_all(data: &Data, wanted: &[usize], progress: &Progress) -> Result<Decoded> {
    progress.expect(wanted.len());
    let fetched: Vec<_> = wanted.par_iter().map(|&index| fetch(data, index)).collect();
    data.sources.check_total()?;
    let mut total = 0;
    for (index, encoded) in wanted.iter().zip(&fetched) {
        let Ok(Encoded { width, height, .. }) = *encoded else {
            continue;
        };
        let place = format_args!("images[{index}]");
        limits::TEXTURE_SIDE.check(width.max(height).into(), place)?;
        total += 4 * u64::from(width) * u64::from(height);
        limits::TEXTURE_BYTES.check(total, place)?;
    }
    let decode_one = |encoded: Result<Encoded>| {
        progress.go_on()?;
        let image = encoded.and_then(decode);
        progress.advance();
        image
    };
    let decoded: Vec<_> = fetched.into_par_iter().map(decode_one).collect();
    progress.go_on()?;
    let mut images = vec![None; data.document.images.len()];
    let mut warnings = Vec::new();
    for (&index, image) in wanted.iter().zip(decoded) {
        match image {
            Ok(image) => images[index] = Some(Arc::new(image)),
            Err(error) => warnings.push(warning(data, index, error)),
        }
    }
    Ok((images, warnings))
}

fn warning(data: &Data, index: usize, mut error: Error) -> String {
    if let Some(uri) = data.document.images[index]["uri"].as_str()
        && uri.len() < LONGEST_SHOWN_URI
        && !error.summary().contains(uri)
    {
        error = error.at(format!("`{uri}`"));
    }
    format!("images[{index}]: {error} (a neutral stand-in is drawn)")
}
