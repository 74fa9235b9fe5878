//! Bakes the irradiance volume of one cascade.
//!
//! Light is stored in *probes* (ambient cubes) at the cells' corners, and interpolated between
//! them. That alone would leak through any wall that is thinner than a cell. So a BSP splits each
//! cell along the walls in it into *regions* of air, and two regions share the probe at a corner
//! only if light can get from one to the other. The light is then smooth wherever the air is open,
//! and breaks exactly at a wall.
//!
//! A probe casts no rays from its own position. It is the mean of rays that start on the *surfels*
//! near it, so no ray is spent on empty air, and none on the inside of a wall counts.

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

pub use draft::{BakeContext, Draft};
pub use field::{BspChild, IrradianceVolume};
pub use lattice::{CASCADES, GRID_CELLS, ProbeGrid};
