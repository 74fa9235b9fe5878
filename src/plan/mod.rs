//! The level as an architect draws it: its storeys, and what a level cut through it meets. The
//! overview and the audit's map share this.

mod outlines;
mod section;
mod storeys;

pub use section::{Knife, Section};
pub use storeys::{Elevation, Storey};
