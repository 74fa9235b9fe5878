//! A sky gradient in five colours.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

/// The colours of a sky. For a sky image, they stand in wherever it would be blurred.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SkyGradient {
    pub zenith: Vec3,
    pub horizon: Vec3,
    pub ground: Vec3,
    /// The light from the whole sky on a surface that faces up. It is paler than the zenith, as if
    /// there were clouds, since shade that is lit by blue alone looks wrong on a screen.
    pub above: Vec3,
    /// The light from the whole sky on a surface that faces down.
    pub below: Vec3,
}
