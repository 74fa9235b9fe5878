//! The sizes past which a level is refused, before anything of that size is allocated.

use super::errors::unsupported;
use crate::error::Result;

/// A maximum, with the text of the error for exceeding it.
pub struct Limit {
    pub max: u64,
    name: &'static str,
    remedy: &'static str,
}

const SPLIT_REMEDY: &str = "split or simplify the level";

pub const FILE_BYTES: Limit = Limit {
    max: 4 << 30,
    name: "4 GiB of files",
    remedy: SPLIT_REMEDY,
};
pub const GEOMETRY_BYTES: Limit = Limit {
    max: 4 << 30,
    name: "4 GiB of decoded geometry",
    remedy: SPLIT_REMEDY,
};
pub const TEXTURE_BYTES: Limit = Limit {
    max: 8 << 30,
    name: "8 GiB of decoded textures",
    remedy: "scale the textures down",
};
pub const TRIANGLES: Limit = Limit {
    max: 100_000_000,
    name: "100 million triangles",
    remedy: SPLIT_REMEDY,
};
pub const NODES: Limit = Limit {
    max: 2_000_000,
    name: "2 million nodes",
    remedy: "join or instance the objects",
};
pub const ANIMATION_KEYS: Limit = Limit {
    max: 5_000_000,
    name: "5 million animation keys",
    remedy: "export fewer or shorter animations",
};
pub const DEPTH: Limit = Limit {
    max: 1000,
    name: "nesting 1,000 deep",
    remedy: "flatten the hierarchy",
};
pub const LAYERS: Limit = Limit {
    max: 32,
    name: "32 layers",
    remedy: "use fewer layer names",
};
pub const TEXTURE_SIDE: Limit = Limit {
    max: 16_384,
    name: "16,384 pixels a texture side",
    remedy: "scale the texture down",
};

impl Limit {
    /// The error for a reader that has stopped at the limit, and so can't tell the amount.
    #[cfg(feature = "formats")]
    pub fn exceeded(&self) -> crate::error::Error {
        unsupported(format!("is past the limit of {}", self.name), self.remedy)
    }
    pub fn check(&self, amount: u64, location: impl std::fmt::Display) -> Result<()> {
        if amount <= self.max {
            return Ok(());
        }
        Err(unsupported(
            format!("{amount} is past the limit of {}", self.name),
            self.remedy,
        )
        .at(location))
    }
}
