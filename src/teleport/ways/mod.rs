//! `teleport.reach = "walkable"`: ways on foot, found by the real walker while the player plays.

mod aboard;
mod effort;
mod finder;
mod flood;
mod island;
mod net;
#[cfg(feature = "play")]
mod survey;

pub use finder::{MOST_WAY_POINTS, Way, Wayfinder, Ways};
#[cfg(feature = "play")]
pub use {net::SPACING, survey::footsteps};
