//! A triangle, with what light needs to know of it.

use bitflags::bitflags;
use bytemuck::{Pod, Zeroable};
use glam::Vec3;

#[derive(Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Traits(u8);

bitflags! {
    impl Traits: u8 {
        const TWO_SIDED = 1;
        /// Its author has lit it, so that it looks the same under any light.
        const PRELIT = 2;
        /// Plain glass. It stops no light, but what is on its two sides is often very differently
        /// lit.
        const PANE = 4;
        /// Too small and too lonely to shut anything in.
        const LOOSE = 8;
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Facet {
    /// Anticlockwise, as seen from its front.
    pub corners: [Vec3; 3],
    /// The share of light that it sends back.
    pub albedo: Vec3,
    /// The radiance that it has with no light on it.
    pub glow: Vec3,
    /// Of 255 rays, how many it stops.
    pub opacity: u8,
    pub traits: Traits,
    /// The number of the emitter that it belongs to, counted from 1.
    pub emitter: u16,
}

impl Facet {
    /// As long as twice its area.
    #[inline]
    pub fn cross(&self) -> Vec3 {
        let [a, b, c] = self.corners;
        (b - a).cross(c - a)
    }

    pub fn area(&self) -> f32 {
        self.cross().length() / 2.0
    }

    pub fn point(&self, weights: Vec3) -> Vec3 {
        let [a, b, c] = self.corners;
        a + (b - a) * weights.y + (c - a) * weights.z
    }

    pub fn middle(&self) -> Vec3 {
        self.point(Vec3::splat(1.0 / 3.0))
    }

    /// Whether the light on its two sides is kept apart.
    #[inline]
    pub fn is_a_wall(&self) -> bool {
        (self.opacity == u8::MAX || self.is(Traits::PANE)) && !self.is(Traits::LOOSE)
    }

    /// Some exporters put baked light into the emission of a black material.
    pub fn shows_its_own_light(&self) -> bool {
        const BLACK: f32 = 0.05;
        self.is(Traits::PRELIT) || self.glow != Vec3::ZERO && self.albedo.max_element() < BLACK
    }

    #[inline]
    pub fn is(&self, traits: Traits) -> bool {
        self.traits.contains(traits)
    }
}
