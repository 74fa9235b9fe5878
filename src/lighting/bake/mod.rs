//! Bakes the indirect light round the player into cascaded irradiance volumes.

mod baked_lighting;
mod baker;
mod grid;
mod scene;
mod stage;
#[cfg(test)]
mod tests;

pub use baked_lighting::BakedLighting;
pub use baker::{Baker, CascadeCentres};
pub use grid::{BspChild, CASCADES, GRID_CELLS, IrradianceVolume, ProbeGrid};
