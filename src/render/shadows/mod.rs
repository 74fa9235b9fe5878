//! Shadow maps: cascades for the sun, and a cube for each lamp.

mod casters;
mod lamps;
mod level_maps;
mod maps;
mod sun;

pub use casters::{CasterHistory, casters};
pub use lamps::{LampShadows, MAX_REALTIME_LAMPS, UNBAKED_RANGE_SCALE};
pub use level_maps::{LevelMapSides, LevelMaps};
pub use maps::{ShadowMaps, ShadowRedraw, TexelRect};
pub use sun::SunShadows;
