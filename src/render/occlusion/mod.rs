//! Leaves out what is behind walls and floors.
//!
//! The level's large faces are drawn on the CPU, coarsely, from where the eyes are in this very
//! frame. So nothing pops in after a teleport. Every rounding is towards seeing more.

mod cover;
mod occluders;
mod outline;
mod relief;

pub use cover::Occlusion;
pub use occluders::Occluders;
