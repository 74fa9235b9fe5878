//! Images to RGBA pixels. A bad image is a warning; only one past the limits is an error.

use std::borrow::Cow;
use std::io::Cursor;
use std::sync::Arc;

use image::{ImageReader, Limits};
use rayon::prelude::*;

use super::accessor::Data;
use super::document::Loose;
use super::{Fault, Progress, limits};

const KTX2_MAGIC: &[u8] = b"\xabKTX 20\xbb";
const PNG_MAGIC: &[u8] = b"\x89PNG";

pub struct Image {
    pub width: u32,
    pub height: u32,
    pub rgba: Vec<u8>,
}

struct Encoded<'a> {
    bytes: Cow<'a, [u8]>,
    width: u32,
    height: u32,
}

fn reader(bytes: &[u8]) -> Result<ImageReader<Cursor<&[u8]>>, String> {
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(|error| error.to_string())?;
    let mut limits = Limits::default();
    limits.max_alloc = Some(8 * limits::TEXTURE_SIDE.most.pow(2));
    reader.limits(limits);
    Ok(reader)
}

fn undecodable(why: impl std::fmt::Display) -> String {
    format!("can't be decoded ({why}); save it again as PNG, JPEG, WebP or KTX2")
}

fn fetch<'a>(data: &'a Data, index: usize) -> Result<Encoded<'a>, String> {
    let json = &data.document.images[index];
    let bytes = match (json["bufferView"].as_index(), json["uri"].as_str()) {
        (Some(view), _) => Cow::Borrowed(data.view(view, "bufferView")?.0),
        (None, Some(uri)) => Cow::Owned(data.sources.read(uri)?),
        (None, None) => return Err("has neither a uri nor a bufferView; export the level again".into()),
    };
    let word = |at: usize| bytes.get(at..).and_then(|rest| rest.first_chunk().copied()).unwrap_or_default();
    // Read from the header where that is easy, since a decoder may refuse a huge size without telling it.
    let (width, height) = if bytes.starts_with(KTX2_MAGIC) {
        (u32::from_le_bytes(word(20)), u32::from_le_bytes(word(24)))
    } else if bytes.starts_with(PNG_MAGIC) && word(12) == *b"IHDR" {
        (u32::from_be_bytes(word(16)), u32::from_be_bytes(word(20)))
    } else {
        reader(&bytes)?.into_dimensions().map_err(undecodable)?
    };
    Ok(Encoded { bytes, width, height })
}

fn decode(Encoded { bytes, width, height }: Encoded) -> Result<Image, String> {
    let rgba = match bytes.starts_with(KTX2_MAGIC) {
        #[cfg(feature = "decoders")]
        true => super::decoders::ktx2(&bytes).map_err(undecodable)?,
        _ => reader(&bytes)?.decode().map_err(undecodable)?.into_rgba8().into_raw(),
    };
    if rgba.is_empty() || rgba.len() as u64 != 4 * u64::from(width) * u64::from(height) {
        return Err(undecodable("its size is wrong"));
    }
    Ok(Image { width, height, rgba })
}

/// The images, by their index in the file, and a warning for each of the `wanted` ones that is missing or broken.
pub type Decoded = (Vec<Option<Arc<Image>>>, Vec<String>);

pub fn decode_all(data: &Data, wanted: &[usize], progress: &Progress) -> Result<Decoded, Fault> {
    progress.expect(wanted.len());
    let fetched: Vec<_> = wanted.par_iter().map(|&index| fetch(data, index)).collect();
    data.sources.check_total()?;
    let mut total = 0;
    for (index, Encoded { width, height, .. }) in
        wanted.iter().zip(&fetched).filter_map(|(i, f)| Some((i, f.as_ref().ok()?)))
    {
        limits::TEXTURE_SIDE.check((*width.max(height)).into(), format_args!("images[{index}]"))?;
        total += 4 * u64::from(*width) * u64::from(*height);
        limits::TEXTURE_BYTES.check(total, format_args!("images[{index}]"))?;
    }
    let decoded: Vec<_> = fetched.into_par_iter().map(|f| f.and_then(decode)).inspect(|_| progress.advance()).collect();
    let (mut images, mut warnings) = (vec![None; data.document.images.len()], Vec::new());
    for (&index, image) in wanted.iter().zip(decoded) {
        match image {
            Ok(image) => images[index] = Some(Arc::new(image)),
            Err(why) => {
                let uri =
                    data.document.images[index]["uri"].as_str().filter(|uri| uri.len() < 200 && !why.contains(uri));
                let name = uri.map(|uri| format!("`{uri}`: ")).unwrap_or_default();
                warnings.push(format!("images[{index}]: {name}{why} (a neutral stand-in is drawn)"));
            }
        }
    }
    Ok((images, warnings))
}
