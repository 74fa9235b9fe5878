//! The GPU scene: a level's buffers, materials and LODs, and the culling that makes draws of them.

mod batching;
mod blend_order;
mod cull;
mod drawable;
mod flush;
mod item;
mod level;
mod lod;
mod materials;
mod palette;
mod panes;
mod parts;
mod pieces;
mod poses;
mod solids;
mod vertices;

pub use cull::{Draw, DrawList, GpuInstance};
pub use item::{DrawItem, ItemSnapshot};
pub use level::GpuLevel;
pub use poses::LevelPoses;
