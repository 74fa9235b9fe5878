//! Computes a level's lighting on the CPU: its light sources, the irradiance volumes round the
//! player, the reflection probe and auto-exposure. Nothing here knows about the GPU.
//!
//! All light is in Blender's units, in which a white surface under a sun of strength π has a
//! radiance of 1.

mod bake;
mod baker;
mod eye;
mod grid;
mod panorama;
mod sampling;
mod scenery;
mod sets;
mod sources;
#[cfg(test)]
mod tests;

pub use bake::BakedLighting;
pub use baker::{Baker, CascadeCentres};
pub use eye::{AutoExposure, Exposure};
pub use grid::{BspChild, CASCADES, GRID_CELLS, IrradianceVolume, ProbeGrid};
pub use panorama::ReflectionProbe;
pub use sources::{Lamp, LevelLights, Lights, SkyImage, Sun, is_bulb};
