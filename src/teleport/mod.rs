//! From a throw to a verdict: the rules of a good landing, assist, anchors, and where to start.
//! Nothing here knows about input or time.
//!
//! `landing_rules` says whether a body may land on one site, `landing_search` chooses the sites that
//! a throw tries, and `judge` takes a throw through both.

mod advice;
mod anchor;
mod assist;
#[cfg(feature = "play")]
pub mod ballistics;
mod breach;
mod climbs;
mod grating;
mod judge;
mod ladder_throw;
mod landing_rules;
mod landing_search;
mod line;
#[cfg(feature = "play")]
pub mod nearby;
#[cfg(feature = "play")]
pub mod overview_pick;
pub mod refuge;
mod rooms;
mod settings;
mod slit;
pub mod spawn;
#[cfg(test)]
mod tests;
mod throw;
mod verdict;

pub use anchor::Anchor;
pub use judge::Judge;
pub use landing_rules::{LandingRules, Rule, STANDING_WAIVERS, Site};
pub use settings::JudgeSettings;
pub use throw::Thrower;
pub use verdict::{Breach, Landing, Refusal, Verdict};
