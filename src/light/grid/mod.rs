//! Indirect light on one grid of cells.
//!
//! Light is kept in *probes* at the cells' corners, and blended between them. That alone would leak
//! through any wall that is thinner than a cell. So each cell is split along the walls in it into
//! *pockets* of air, and two pockets share the probe at a corner only if light can get from one to
//! the other. The light is then smooth wherever the air is open, and breaks exactly at a wall.
//!
//! A probe is not a point that looks round. It is the mean of rays that start on the surfaces near
//! it, so no ray is spent on empty air, and none on the inside of a wall counts.

mod bins;
mod blueprint;
mod direct;
mod draft;
mod field;
mod gather;
mod hot_spots;
mod lattice;
mod links;
mod probes;
mod scrap;
mod split;

pub use draft::{Draft, Studio};
pub use field::{Field, Route};
pub use lattice::{GRID_CELLS, GRIDS, Lattice};
