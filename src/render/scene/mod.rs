//! A level on the GPU, and the choice of what to draw of it.

mod cull;
mod level;
mod lod;
mod materials;
mod merging;
mod palette;
mod poses;

pub use cull::{Draw, DrawList};
pub use level::GpuLevel;
pub use materials::Dressing;
pub use poses::{Poses, Staged};
