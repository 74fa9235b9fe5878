//! The sun, its shadows, and a level's lamps.

mod lamps;
mod shadows;
mod sun;

pub use lamps::{LampUniform, Lamps, MOST_LAMPS};
pub use shadows::{CASCADES, SHADOW_MAP_SIZE, ShadowPatch, Shadows};
pub use sun::Sun;
