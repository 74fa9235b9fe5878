//! From a throw to a verdict: the rules of a good landing, assist, anchors, and where to start.
//! Nothing here knows about input or time.

mod advice;
mod anchor;
mod assist;
mod breach;
mod context;
mod grating;
mod judge;
mod line;
mod outcome;
#[cfg(feature = "play")]
pub mod overview_pick;
mod rules;
mod slit;
pub mod spawn;
mod verdict;

pub use anchor::Anchor;
pub use context::Thrower;
pub use judge::Judge;
pub use rules::Rules;
pub use verdict::{Breach, Landing, Refusal, Verdict};
