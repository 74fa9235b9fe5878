//! A level's images. Each is decoded, so that a broken one is found, but only a small copy is kept
//! of a large one. A bad image is a warning; only one past the limits is an error.

use std::borrow::Cow;
use std::sync::Arc;

use glam::{U8Vec4, Vec4};
use image::{DynamicImage, GenericImageView};
use rayon::prelude::*;

use super::bitmap::{Averaging, Bitmap, jittered_samples, mip_size};
use super::codecs::{self, MAX_BYTES_PER_PIXEL};
#[cfg(feature = "play")]
use super::image_source::ImageSource;
use crate::error::{Error, ErrorKind, Result};
use crate::level::io::byte_source::{FileRange, ImageBytes};
use crate::level::io::file_access::FileRole;
use crate::level::io::limits;
use crate::level::io::sources::{MAX_SHOWN_URI_CHARS, Sources};
use crate::memory;
use crate::progress::Progress;

/// An image of at most this many pixels is kept whole.
const MAX_SMALL_IMAGE_PIXELS: u64 = 512 * 512;
const MAX_PREVIEW_SIDE: u32 = 256;
/// Images of at most this many pixels together are decoded at once, however many cores there are.
const MAX_PIXELS_PER_BATCH: u64 = 4 * 4096 * 4096;

/// The minimum and the maximum of each channel of an image.
pub struct ChannelRange {
    pub min: Vec4,
    pub max: Vec4,
}

impl ChannelRange {
    fn of(image: &DynamicImage) -> Self {
        let mut min = U8Vec4::MAX;
        let mut max = U8Vec4::MIN;
        let rgba = image
            .as_rgba8()
            .map_or_else(|| Cow::Owned(image.to_rgba8()), Cow::Borrowed);
        for &pixel in rgba.as_chunks::<4>().0 {
            min = min.min(pixel.into());
            max = max.max(pixel.into());
        }
        Self {
            min: min.as_vec4() / 255.0,
            max: max.as_vec4() / 255.0,
        }
    }
}

#[cfg_attr(
    not(feature = "play"),
    expect(dead_code, reason = "the renderer reads the rest")
)]
/// A level's image as it stays in memory: a low-resolution preview, and the source of the rest.
pub struct LevelImage {
    pub size: [u32; 2],
    /// The whole of a small image, or one mip level of a large one.
    pub preview: Bitmap,
    /// For each pixel of the preview, the alpha of one source pixel in its footprint. A mean would
    /// make all of a fine net opaque, or none. Empty where the preview's own alpha will do.
    pub alpha_samples: Vec<u8>,
    /// Where to read the full resolution again. `None` for a small image.
    #[cfg(feature = "play")]
    pub source: Option<ImageSource>,
    /// The linear value that white stands for, which is over 1 only for an HDR image.
    pub gain: f32,
    pub channel_range: Option<ChannelRange>,
}

/// What the materials need of an image.
#[derive(Clone, Copy, Default)]
pub struct ImageNeeds {
    pub is_srgb: bool,
    pub channel_range: bool,
}

/// Where a scene's image is. It is read only if a material of the level needs it.
pub enum ImportedImage<'a> {
    /// A data URI, or the URI or path of a file, which is looked for among these sources.
    Uri(String, &'a Sources),
    /// An image among the reader's own data, with the closure that reads it.
    Embedded(Box<dyn Fn() -> Result<UndecodedImage> + Send + Sync + 'a>),
}

impl ImportedImage<'_> {
    pub(super) fn locate(&self) -> Result<UndecodedImage> {
        match self {
            Self::Embedded(read) => read(),
            Self::Uri(uri, sources) => {
                let file = sources.open(uri, FileRole::Image)?;
                let range = sources.range_in(Some(uri), FileRole::Image, 0..file.len());
                UndecodedImage::new(file.read_all()?, range)
            }
        }
    }
}

/// An image whose bytes have been found and whose header has been read.
pub struct UndecodedImage {
    pub(super) bytes: ImageBytes,
    pub(super) size: [u32; 2],
}

impl UndecodedImage {
    /// Reads the header of an encoded image. Its bytes are kept only if there is no `file` from which
    /// to read them again.
    pub fn new(bytes: Cow<[u8]>, file: Option<FileRange>) -> Result<Self> {
        Ok(Self {
            size: codecs::image_size(&bytes)?,
            bytes: file.map_or_else(|| ImageBytes::InMemory(bytes.into()), ImageBytes::InFile),
        })
    }

    fn pixels(&self) -> u64 {
        u64::from(self.size[0]) * u64::from(self.size[1])
    }

    fn decode(self, needs: ImageNeeds) -> Result<LevelImage> {
        let is_small = self.pixels() <= MAX_SMALL_IMAGE_PIXELS;
        let size = self.size;
        let bytes = self.bytes.read()?;
        let (image, gain) = codecs::decode(&bytes, size)?;
        let extremes = needs.channel_range.then(|| ChannelRange::of(&image));
        let mut alphas = Vec::new();
        let preview = if is_small {
            let rgba = image.into_rgba8().into_raw();
            Bitmap { size, rgba }
        } else {
            let mip_level = (size[0].max(size[1]) / (MAX_PREVIEW_SIDE + 1)).ilog2() + 1;
            let pixel = |x, y| image.get_pixel(x, y).0;
            let preview_size = mip_size(size, mip_level);
            if image.color().has_alpha() {
                alphas.extend(jittered_samples(size, preview_size).map(|[x, y]| pixel(x, y)[3]));
            }
            let averaging = Averaging {
                is_srgb: needs.is_srgb,
                weighs_by_alpha: false,
            };
            Bitmap::downsample_from(size, pixel, preview_size, averaging)
        };
        #[cfg(feature = "play")]
        let hash = xxhash_rust::xxh3::xxh3_128(&bytes);
        Ok(LevelImage {
            size,
            preview,
            alpha_samples: alphas,
            #[cfg(feature = "play")]
            source: (!is_small).then_some(ImageSource {
                hash,
                bytes: self.bytes,
            }),
            gain,
            channel_range: extremes,
        })
    }
}

/// The images, by their index in the file, and a warning for each requested one that is missing or
/// broken.
pub type DecodedImages = (Vec<Option<Arc<LevelImage>>>, Vec<String>);

pub fn decode_all(
    imported: &[ImportedImage],
    requests: &[(usize, ImageNeeds)],
    progress: &Progress,
) -> Result<DecodedImages> {
    progress.add_total(requests.len());
    let locate = |&(index, needs): &(usize, ImageNeeds)| (index, needs, imported[index].locate());
    let located: Vec<_> = requests.par_iter().map(locate).collect();
    for &(index, _) in requests {
        if let ImportedImage::Uri(_, sources) = imported[index] {
            sources.check_total()?;
        }
    }
    let mut total = 0;
    let mut batches = vec![(0, Vec::new())];
    for (index, needs, image) in located {
        let pixels = image.as_ref().map_or(0, UndecodedImage::pixels);
        let location = format_args!("images[{index}]");
        if let Ok(UndecodedImage { size, .. }) = image {
            limits::TEXTURE_SIDE.check(size[0].max(size[1]).into(), location)?;
            total += 4 * pixels;
            limits::TEXTURE_BYTES.check(total, location)?;
        }
        match batches.last_mut() {
            Some((sum, batch)) if *sum + pixels <= MAX_PIXELS_PER_BATCH => {
                *sum += pixels;
                batch.push((index, needs, image));
            }
            _ => batches.push((pixels, vec![(index, needs, image)])),
        }
    }
    let decode_one = |(index, needs, image): (usize, ImageNeeds, Result<UndecodedImage>)| {
        let image = progress
            .checkpoint()
            .and(image)
            .and_then(|it| it.decode(needs));
        progress.advance();
        (index, image)
    };
    let mut images = vec![None; imported.len()];
    let mut warnings = Vec::new();
    for (pixels, batch) in batches {
        memory::check_available(MAX_BYTES_PER_PIXEL * pixels)
            .map_err(|error| error.at("images"))?;
        let decoded: Vec<_> = batch.into_par_iter().map(decode_one).collect();
        progress.checkpoint()?;
        for (index, image) in decoded {
            match image {
                Ok(image) => images[index] = Some(Arc::new(image)),
                Err(error) if error.kind() == ErrorKind::Machine => return Err(error),
                Err(error) => warnings.push(image_warning(&imported[index], index, error)),
            }
        }
    }
    Ok((images, warnings))
}

fn image_warning(image: &ImportedImage, index: usize, mut error: Error) -> String {
    if let ImportedImage::Uri(uri, _) = image
        && uri.len() < MAX_SHOWN_URI_CHARS
        && !error.summary().contains(uri)
    {
        error = error.at(format!("`{uri}`"));
    }
    format!("images[{index}]: {error} (a neutral stand-in is drawn)")
}
