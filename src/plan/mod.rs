//! Floor-plan analysis: a level's storeys, horizontal cross-sections through it, and the ground
//! that it lacks.

mod ground;
mod outlines;
mod section;
mod storeys;

pub use ground::missing_ground;
pub use section::{Section, SectionQuery};
pub use storeys::{PLAN_CUT_HEIGHT, Storey, StoreyScan};
