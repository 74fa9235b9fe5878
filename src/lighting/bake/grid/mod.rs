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

mod binning;
mod bsp_builder;
mod convex_polygon;
mod direct_light;
mod gather;
mod hot_spots;
mod irradiance_volume;
mod layout;
mod probe_grid;
mod probe_sharing;
mod probe_sums;
mod radiosity;

pub use irradiance_volume::{BspChild, IrradianceVolume};
pub use probe_grid::{CASCADES, GRID_CELLS, ProbeGrid};
pub use radiosity::{BakeContext, Draft};
