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

pub use bake::Bake;
pub use baker::{Baker, Region};
pub use eye::{Adaptation, Eye};
pub use grid::{Field, GRID_CELLS, GRIDS, Lattice, Route};
pub use panorama::Panorama;
pub use sources::{Fixtures, Lamp, Lights, SkyImage, Sun, is_a_bulb};
