//! Floor-plan analysis: a level's storeys, and horizontal cross-sections through it. The overview
//! and the audit's map share this.

mod outlines;
mod section;
mod storeys;

pub use section::{Section, SectionQuery};
pub use storeys::{Storey, StoreyScan};
