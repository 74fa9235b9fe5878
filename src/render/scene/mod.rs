//! The GPU scene: a level's buffers, materials and LODs, and the culling that makes draws of them.

mod batching;
mod cull;
mod item;
mod level;
mod lod;
mod materials;
mod palette;
mod poses;

pub use cull::{Draw, DrawList};
pub use item::{DrawItem, ItemSnapshot};
pub use level::GpuLevel;
pub use poses::LevelPoses;
