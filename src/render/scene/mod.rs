//! A level on the GPU, and the choice of what to draw of it.

mod cull;
mod level;
mod lod;
mod materials;
mod poses;

pub use cull::{Draw, DrawList};
pub use level::GpuLevel;
pub use poses::{Poses, Staged};
