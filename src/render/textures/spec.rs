//! The size and format that one texture is to have on the GPU.

use std::sync::Arc;

use ash::vk::Format;
use xxhash_rust::xxh3::xxh3_128;

use crate::level::{Averaging, CutOut, LevelImage, mip_size};

/// A BC7 block has 16 bytes for a square of this many pixels a side.
pub const BLOCK_SIDE: u32 = 4;
pub const BLOCK_BYTES: usize = 16;
/// This is part of the cache key. Change it whenever mipmaps are made differently, so that none of
/// the old kind are read.
const CACHE_VERSION: u8 = 1;

/// An image, and how it is to be stored on the GPU.
#[derive(Clone)]
pub struct TextureSpec {
    pub image: Arc<LevelImage>,
    /// Whether the texels are sRGB, as colours are. Other data is linear.
    pub is_srgb: bool,
    /// The alpha test of a cut-out, whose alpha is stored as coverage.
    pub cut_out: Option<CutOut>,
    pub may_be_compressed: bool,
    /// How many of the largest mip levels are left out.
    pub dropped_mips: u32,
}

impl TextureSpec {
    pub fn size(&self) -> [u32; 2] {
        mip_size(self.image.size, self.dropped_mips)
    }

    pub fn averaging(&self) -> Averaging {
        Averaging {
            is_srgb: self.is_srgb,
            weighs_by_alpha: self.cut_out.is_some(),
        }
    }

    pub fn mipmap_sizes(&self) -> impl Iterator<Item = [u32; 2]> + use<> {
        let size = self.size();
        (0..=size[0].max(size[1]).ilog2()).map(move |times| mip_size(size, times))
    }

    /// Whether the texture has more pixels than the preview that the level keeps in memory.
    pub fn needs_original(&self) -> bool {
        self.size() > self.image.preview.size
    }

    pub fn is_compressed(&self) -> bool {
        self.may_be_compressed && self.needs_original()
    }

    pub fn format(&self) -> Format {
        match (self.is_compressed(), self.is_srgb) {
            (true, true) => Format::BC7_SRGB_BLOCK,
            (true, false) => Format::BC7_UNORM_BLOCK,
            (false, true) => Format::R8G8B8A8_SRGB,
            (false, false) => Format::R8G8B8A8_UNORM,
        }
    }

    /// The bytes of one mip level of this size.
    pub fn mip_bytes(&self, size: [u32; 2]) -> usize {
        let count = |block_side: u32| {
            size.map(|pixels| pixels.div_ceil(block_side) as usize)
                .iter()
                .product::<usize>()
        };
        if self.is_compressed() {
            BLOCK_BYTES * count(BLOCK_SIDE)
        } else {
            4 * count(1)
        }
    }

    /// The bytes of the whole mip chain.
    pub fn bytes(&self) -> u64 {
        let mipmaps = self.mipmap_sizes();
        mipmaps.map(|size| self.mip_bytes(size) as u64).sum()
    }

    /// The largest version of the texture that can be made from the preview alone.
    pub fn preview(&self) -> Self {
        let mut preview = self.clone();
        while preview.needs_original() {
            preview.dropped_mips += 1;
        }
        preview
    }

    /// The cache key, which is equal for equal contents in any level and any run. `None` if the
    /// texture needs no original.
    pub fn cache_key(&self) -> Option<u128> {
        let original = self.image.source.as_ref();
        let hash = original.filter(|_| self.needs_original())?.hash;
        let options = [
            CACHE_VERSION,
            self.is_srgb.into(),
            self.is_compressed().into(),
            self.dropped_mips as u8,
            self.cut_out.map_or(0, |test| test.cutoff),
            self.cut_out.is_some_and(|test| test.nearest).into(),
        ];
        Some(xxh3_128(&[&hash.to_le_bytes()[..], &options].concat()))
    }
}
