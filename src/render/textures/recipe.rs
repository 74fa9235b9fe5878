//! What one texture is to be on the GPU.

use std::sync::Arc;

use ash::vk::Format;
use xxhash_rust::xxh3::xxh3_128;

use crate::level::{LevelImage, halved};

/// BC7 has 16 bytes for a square of this many pixels a side.
pub const BLOCK: u32 = 4;
pub const BLOCK_BYTES: usize = 16;
/// It changes with the way that mipmaps are made, so that the cache holds none of the old kind.
const METHOD: u8 = 1;

#[derive(Clone)]
pub struct Recipe {
    pub image: Arc<LevelImage>,
    /// Colours are stored as sRGB, and other numbers as they are.
    pub is_srgb: bool,
    pub may_be_compressed: bool,
    /// How many of the largest mipmaps are left out.
    pub dropped: u32,
}

impl Recipe {
    pub fn size(&self) -> [u32; 2] {
        halved(self.image.size, self.dropped)
    }

    pub fn mipmap_sizes(&self) -> impl Iterator<Item = [u32; 2]> + use<> {
        let size = self.size();
        (0..=size[0].max(size[1]).ilog2()).map(move |times| halved(size, times))
    }

    /// Whether it has more pixels than the level keeps in memory.
    pub fn needs_the_original(&self) -> bool {
        self.size() > self.image.preview.size
    }

    pub fn is_compressed(&self) -> bool {
        self.may_be_compressed && self.needs_the_original()
    }

    pub fn format(&self) -> Format {
        match (self.is_compressed(), self.is_srgb) {
            (true, true) => Format::BC7_SRGB_BLOCK,
            (true, false) => Format::BC7_UNORM_BLOCK,
            (false, true) => Format::R8G8B8A8_SRGB,
            (false, false) => Format::R8G8B8A8_UNORM,
        }
    }

    pub fn bytes_of(&self, size: [u32; 2]) -> usize {
        let count = |side: u32| {
            size.map(|it| it.div_ceil(side) as usize)
                .iter()
                .product::<usize>()
        };
        if self.is_compressed() {
            BLOCK_BYTES * count(BLOCK)
        } else {
            4 * count(1)
        }
    }

    pub fn bytes(&self) -> u64 {
        let mipmaps = self.mipmap_sizes();
        mipmaps.map(|size| self.bytes_of(size) as u64).sum()
    }

    /// As much of it as can be had without the original.
    pub fn previewed(&self) -> Self {
        let mut preview = self.clone();
        while preview.needs_the_original() {
            preview.dropped += 1;
        }
        preview
    }

    /// Equal for equal contents, in any level and any run. `None` if it needs no original.
    pub fn key(&self) -> Option<u128> {
        let original = self.image.original.as_ref();
        let hash = original.filter(|_| self.needs_the_original())?.hash;
        let how = [
            METHOD,
            self.is_srgb.into(),
            self.is_compressed().into(),
            self.dropped as u8,
        ];
        Some(xxh3_128(&[&hash.to_le_bytes()[..], &how].concat()))
    }
}
