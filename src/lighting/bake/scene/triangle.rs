//! A triangle of the bake scene, with its mean material.

use bitflags::bitflags;
use bytemuck::{Pod, Zeroable};
use glam::Vec3;

#[derive(Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct TriangleFlags(u8);

bitflags! {
    impl TriangleFlags: u8 {
        const TWO_SIDED = 1;
        /// The level's author has lit the triangle, so that it looks the same under any light.
        const PRELIT = 2;
        /// The triangle is plain glass. It stops no light, but what is on its two sides is often
        /// very differently lit.
        const GLASS = 4;
        /// The triangle is too small and too isolated to enclose anything.
        const CLUTTER = 8;
/// The triangle is coloured glass, and its albedo is the light that it lets through.
const TINTED = 16;
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct BakeTriangle {
    /// The corners, anticlockwise as seen from the front.
    pub corners: [Vec3; 3],
    /// The share of light that the triangle reflects.
    pub albedo: Vec3,
    /// The radiance that the triangle has with no light on it.
    pub emission: Vec3,
    /// How many of 255 rays the triangle stops.
    pub opacity: u8,
    pub flags: TriangleFlags,
    /// The number of the triangle's emitter, counted from 1. It is 0 for none.
    pub emitter: u16,
}

impl BakeTriangle {
    /// The front normal, with a length of twice the area.
    #[inline]
    pub fn scaled_normal(&self) -> Vec3 {
        let [a, b, c] = self.corners;
        (b - a).cross(c - a)
    }

    pub fn area(&self) -> f32 {
        self.scaled_normal().length() / 2.0
    }

    pub fn point(&self, barycentric: Vec3) -> Vec3 {
        let [a, b, c] = self.corners;
        a + (b - a) * barycentric.y + (c - a) * barycentric.z
    }

    pub fn centroid(&self) -> Vec3 {
        self.point(Vec3::splat(1.0 / 3.0))
    }

    /// Whether the light on the triangle's two sides is kept apart.
    #[inline]
    pub fn is_wall(&self) -> bool {
        (self.opacity == u8::MAX || self.has(TriangleFlags::GLASS))
            && !self.has(TriangleFlags::CLUTTER)
    }

    /// Whether the triangle is prelit, or seems so: some exporters put baked light into the
    /// emission of a black material.
    pub fn looks_prelit(&self) -> bool {
        const MAX_BLACK_ALBEDO: f32 = 0.05;
        self.has(TriangleFlags::PRELIT)
            || self.emission != Vec3::ZERO && self.albedo.max_element() < MAX_BLACK_ALBEDO
    }

    #[inline]
    pub fn has(&self, flags: TriangleFlags) -> bool {
        self.flags.contains(flags)
    }
}
