//! Software occlusion culling: leaves out what is behind walls and floors.
//!
//! The level's large faces are rasterised on the CPU, coarsely, from where the eyes are in this
//! very frame. So nothing pops in after a teleport. The test is conservative: every rounding is
//! towards seeing more.

mod budget;
mod buffer;
mod occluders;
mod outline;
mod rough_faces;

pub use budget::EdgeBudget;
pub use buffer::OcclusionCuller;
pub use occluders::Occluders;
