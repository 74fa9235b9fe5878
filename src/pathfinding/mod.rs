//! Pathfinding for `teleport.reach = "walkable"`: paths are found with the real walker, a little in
//! each frame of play.

mod budget;
mod dijkstra;
mod graph;
mod grid;
mod islands;
mod links;
mod movers;
mod pathfinder;
#[cfg(feature = "play")]
mod reachable;

pub use links::Links;
pub use pathfinder::{MAX_PATH_POINTS, PathQuery, PathStatus, Pathfinder};
#[cfg(feature = "play")]
pub use {grid::CELL_SIZE, reachable::reachable_places};
