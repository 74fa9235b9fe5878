//! Pathfinding for `teleport.reach = "walkable"`: paths are found with the real walker, a little in
//! each frame of play.

mod aboard;
mod effort;
mod finder;
mod flood;
mod island;
mod net;
#[cfg(feature = "play")]
mod survey;

pub use finder::{MAX_PATH_POINTS, PathQuery, PathStatus, Pathfinder};
#[cfg(feature = "play")]
pub use {net::CELL_SIZE, survey::reachable_places};
