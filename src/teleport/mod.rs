//! From a throw to a verdict: the rules of a good landing, assist, anchors, and where to start.
//! Nothing here knows about input or time.

mod advice;
#[cfg(feature = "play")]
pub mod afar;
mod anchor;
mod assist;
mod breach;
mod grating;
mod judge;
mod line;
mod main_ground;
mod outcome;
mod rules;
mod slit;
pub mod spawn;
mod trial;
mod verdict;
pub mod ways;

pub use anchor::Anchor;
pub use judge::Judge;
pub use rules::Rules;
pub use trial::Thrower;
pub use verdict::{Breach, Landing, Refusal, Verdict};
