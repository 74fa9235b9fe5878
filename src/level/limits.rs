//! The sizes past which a level is refused, before anything of that size is allocated.

use super::fault::unsupported;
use crate::error::Result;

/// A maximum, with the text of the error for exceeding it.
pub struct Limit {
    pub most: u64,
    name: &'static str,
    remedy: &'static str,
}

const SPLIT: &str = "split or simplify the level";

pub const FILE_BYTES: Limit = Limit {
    most: 4 << 30,
    name: "4 GiB of files",
    remedy: SPLIT,
};
pub const GEOMETRY_BYTES: Limit = Limit {
    most: 4 << 30,
    name: "4 GiB of decoded geometry",
    remedy: SPLIT,
};
pub const TEXTURE_BYTES: Limit = Limit {
    most: 8 << 30,
    name: "8 GiB of decoded textures",
    remedy: "scale the textures down",
};
pub const TRIANGLES: Limit = Limit {
    most: 100_000_000,
    name: "100 million triangles",
    remedy: SPLIT,
};
pub const NODES: Limit = Limit {
    most: 2_000_000,
    name: "2 million nodes",
    remedy: "join or instance the objects",
};
pub const ANIMATION_KEYS: Limit = Limit {
    most: 5_000_000,
    name: "5 million animation keys",
    remedy: "export fewer or shorter animations",
};
pub const DEPTH: Limit = Limit {
    most: 1000,
    name: "nesting 1,000 deep",
    remedy: "flatten the hierarchy",
};
pub const LAYERS: Limit = Limit {
    most: 32,
    name: "32 layers",
    remedy: "use fewer layer names",
};
pub const TEXTURE_SIDE: Limit = Limit {
    most: 16_384,
    name: "16,384 pixels a texture side",
    remedy: "scale the texture down",
};

impl Limit {
    pub fn check(&self, amount: u64, location: impl std::fmt::Display) -> Result<()> {
        if amount <= self.most {
            return Ok(());
        }
        Err(unsupported(
            format!("{amount} is past the limit of {}", self.name),
            self.remedy,
        )
        .at(location))
    }
}
