//! Groups emissive triangles into area lights that can be sampled directly. A ray in a random
//! direction hits a small one so rarely that its light would be all blotches.

use std::collections::BTreeMap;

use glam::Vec3;

use super::triangle::{BakeTriangle, TriangleFlags};
use crate::lighting::sampling::{DiscreteDistribution, luminance};

/// Only the strongest emitters are sampled directly. Rays find the others by chance.
const MAX_EMITTERS: usize = 256;
/// Triangles are grouped by cubes of this many metres.
const GROUP_SIZE: f32 = 1.0;
/// When more than this share of a level's area is emissive, rays find it easily, and there are no
/// emitters.
const MAX_EMISSIVE_SHARE: f32 = 0.25;

/// An area light: the emissive triangles in one cube.
pub struct Emitter {
    pub centre: Vec3,
    pub area: f32,
    pub triangles: Vec<u32>,
    /// The distribution over the triangles, by their area and luminance.
    pub distribution: DiscreteDistribution,
    is_opaque: bool,
}

impl Emitter {
    /// Whether the emitter is so near that hemisphere rays will find it, and light sampling would
    /// be the noisier method.
    #[inline]
    pub fn is_large_from(&self, point: Vec3) -> bool {
        self.is_opaque && self.area > self.centre.distance_squared(point)
    }

    fn new(members: Vec<u32>, triangles: &[BakeTriangle]) -> Self {
        let all = || members.iter().map(|&index| &triangles[index as usize]);
        Self {
            centre: all().map(BakeTriangle::centroid).sum::<Vec3>() / members.len() as f32,
            area: all().map(BakeTriangle::area).sum(),
            distribution: DiscreteDistribution::new(
                all().map(|triangle| triangle.area() * luminance(triangle.emission)),
            ),
            is_opaque: all().all(|triangle| triangle.opacity == u8::MAX),
            triangles: members,
        }
    }

    /// Builds the emitters of a scene, and gives each triangle the number of its emitter.
    pub fn build_all(triangles: &mut [BakeTriangle]) -> Vec<Self> {
        let is_emissive = |triangle: &BakeTriangle| {
            triangle.emission != Vec3::ZERO && !triangle.has(TriangleFlags::PRELIT)
        };
        let mut groups = BTreeMap::<[i32; 3], Vec<u32>>::new();
        for (index, triangle) in (0..)
            .zip(&*triangles)
            .filter(|(_, triangle)| is_emissive(triangle))
        {
            let cube = (triangle.centroid() / GROUP_SIZE).floor().as_ivec3();
            groups.entry(cube.to_array()).or_default().push(index);
        }
        let mut emitters: Vec<Self> = groups
            .into_values()
            .map(|members| Self::new(members, triangles))
            .filter(|emitter| emitter.distribution.total().is_normal())
            .collect();
        let emissive_area: f32 = emitters.iter().map(|emitter| emitter.area).sum();
        if emissive_area
            > MAX_EMISSIVE_SHARE * triangles.iter().map(BakeTriangle::area).sum::<f32>()
        {
            return Vec::new();
        }
        emitters.sort_by(|a, b| b.distribution.total().total_cmp(&a.distribution.total()));
        emitters.truncate(MAX_EMITTERS);
        for (number, emitter) in (1..).zip(&emitters) {
            for &index in &emitter.triangles {
                triangles[index as usize].emitter = number;
            }
        }
        emitters
    }
}
