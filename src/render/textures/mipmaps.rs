//! Builds the mip chain of a texture from its preview or its original image, in the format that
//! the GPU takes.

use block_compression::{BC7Settings, CompressionVariant};
use rayon::prelude::*;

use super::spec::{BLOCK_BYTES, BLOCK_SIDE, TextureSpec};
use crate::error::Result;
use crate::files::DiskCache;
use crate::level::{Bitmap, EncodedImage, ImageSource, mip_size};
use crate::memory;
use crate::progress::Progress;

const MAX_CACHE_BYTES: u64 = 4 << 30;
/// The memory that one pixel needs: in the decoder's output, as RGBA, and in the mipmaps of that.
const WORKING_BYTES_PER_PIXEL: u64 = 12;

/// The rows of blocks that each thread compresses in one parallel section.
const ROWS_PER_THREAD: usize = 16;

fn compress_bc7(bitmap: &Bitmap, progress: &Progress) -> Result<Vec<u8>> {
    let [width, height] = bitmap.size;
    let [columns, rows] = bitmap.size.map(|side| side.div_ceil(BLOCK_SIDE));
    let mut blocks = vec![0; BLOCK_BYTES * columns as usize * rows as usize];
    let compress_row = |(row, blocks): (usize, &mut [u8])| {
        let padded = columns * BLOCK_SIDE;
        let mut strip = Vec::with_capacity((padded * BLOCK_SIDE) as usize);
        for y in (0..BLOCK_SIDE).map(|y| (row as u32 * BLOCK_SIDE + y).min(height - 1)) {
            strip.extend((0..padded).map(|x| bitmap.pixel(x.min(width - 1), y)));
        }
        let settings = if strip.iter().all(|pixel| pixel[3] == u8::MAX) {
            BC7Settings::opaque_ultra_fast()
        } else {
            BC7Settings::alpha_ultrafast()
        };
        block_compression::encode::compress_rgba8(
            CompressionVariant::BC7(settings),
            strip.as_flattened(),
            blocks,
            padded,
            BLOCK_SIDE,
            4 * padded,
        );
    };
    // Short parallel sections let the other jobs have the pool in between.
    let row_bytes = BLOCK_BYTES * columns as usize;
    let batch_rows = ROWS_PER_THREAD * rayon::current_num_threads();
    for (number, batch) in blocks.chunks_mut(row_bytes * batch_rows).enumerate() {
        progress.checkpoint()?;
        let rows = batch.par_chunks_mut(row_bytes).enumerate();
        rows.for_each(|(row, blocks)| compress_row((number * batch_rows + row, blocks)));
    }
    Ok(blocks)
}

/// Transcodes the mip levels that a Basis texture has of its own, from the largest that is wanted.
fn transcode_mips(spec: &TextureSpec, encoded: &EncodedImage) -> Vec<Vec<u8>> {
    let wanted = (spec.dropped_mips..).zip(spec.mipmap_sizes());
    let stored = wanted.map_while(|(mipmap, size)| {
        let blocks = encoded.transcode_bc7(mipmap)?;
        (blocks.len() == spec.mip_bytes(size)).then_some(blocks)
    });
    stored.collect()
}

fn build_mip_chain(
    spec: &TextureSpec,
    original: &ImageSource,
    progress: &Progress,
) -> Result<Vec<u8>> {
    let full_size = spec.image.size;
    memory::check_available(
        WORKING_BYTES_PER_PIXEL * u64::from(full_size[0]) * u64::from(full_size[1]),
    )?;
    let encoded = original.read()?;
    let mut mipmaps = Vec::new();
    if spec.is_compressed() && spec.cut_out.is_none() {
        mipmaps = transcode_mips(spec, &encoded);
        log::debug!("transcoded {} mipmaps", mipmaps.len());
    }
    let missing = spec.dropped_mips + mipmaps.len() as u32..=full_size[0].max(full_size[1]).ilog2();
    if !missing.is_empty() {
        let mut bitmap = encoded.decode(full_size)?;
        spec.cut_out.inspect(|test| test.apply(&mut bitmap));
        for mipmap in 0..=*missing.end() {
            progress.checkpoint()?;
            if mipmap > 0 {
                bitmap = bitmap.downsampled(mip_size(full_size, mipmap), spec.averaging());
            }
            if spec.cut_out.is_some() {
                bitmap.dilate_colours();
            }
            match (missing.contains(&mipmap), spec.is_compressed()) {
                (true, true) => mipmaps.push(compress_bc7(&bitmap, progress)?),
                (true, false) => mipmaps.push(bitmap.rgba.clone()),
                (false, _) => {}
            }
        }
    }
    Ok(mipmaps.concat())
}

/// Returns a texture's mip levels end to end, made from its preview.
pub fn preview_mip_chain(spec: &TextureSpec) -> Vec<u8> {
    let mut bitmap = spec.image.preview.clone();
    // The mean alpha in the preview of a large image is near enough to its coverage.
    if let Some(test) = spec.cut_out
        && bitmap.size == spec.image.size
    {
        test.apply(&mut bitmap);
    }
    let mip_level = |size| {
        if bitmap.size != size {
            bitmap = bitmap.downsampled(size, spec.averaging());
        }
        if spec.cut_out.is_some() {
            bitmap.dilate_colours();
        }
        bitmap.rgba.clone()
    };
    spec.mipmap_sizes().flat_map(mip_level).collect()
}

/// Returns the mip levels end to end, from the largest on. BC7 compression is slow, so compressed
/// chains are cached on disk.
pub fn load_mip_chain(
    spec: &TextureSpec,
    original: &ImageSource,
    progress: &Progress,
) -> Result<Vec<u8>> {
    let Some(key) = spec.cache_key().filter(|_| spec.is_compressed()) else {
        return build_mip_chain(spec, original, progress);
    };
    let cache = DiskCache::for_user("textures", MAX_CACHE_BYTES);
    let cached = cache.read(key);
    if let Some(bytes) = cached.filter(|bytes| bytes.len() as u64 == spec.bytes()) {
        log::debug!("took a texture from the cache");
        return Ok(bytes);
    }
    let bytes = build_mip_chain(spec, original, progress)?;
    cache.write(key, &bytes);
    Ok(bytes)
}
