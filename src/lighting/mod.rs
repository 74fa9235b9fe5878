//! Computes a level's lighting on the CPU: its light sources, the irradiance volumes round the
//! player, the reflection probe and auto-exposure. Nothing here knows about the GPU.
//!
//! All light is in Blender's units, in which a white surface under a sun of strength π has a
//! radiance of 1.

mod auto_exposure;
mod bake;
mod reflection_probe;
mod sampling;
mod sources;

pub use auto_exposure::{AutoExposure, Exposure};
pub use bake::{
    BakedLighting, Baker, BspChild, CASCADES, CascadeCentres, GRID_CELLS, IrradianceVolume,
    ProbeGrid,
};
pub use reflection_probe::ReflectionProbe;
pub use sources::{Lamp, LevelLights, Lights, SkyImage, Sun, is_bulb};
