//! Glowing triangles, in groups that can be aimed at. A ray that is sent anywhere finds a small one
//! so rarely that its light would be all blotches.

use std::collections::BTreeMap;

use glam::Vec3;

use super::facet::{Facet, Traits};
use crate::light::sampling::{Lottery, luminance};

/// The strongest. Rays find the others by chance.
const MOST_EMITTERS: usize = 256;
/// Triangles are grouped by cubes of this many metres.
const GROUP_SIZE: f32 = 1.0;
/// When more than this share of a level glows, no ray has far to look.
const MOSTLY: f32 = 0.25;

pub struct Emitter {
    pub centre: Vec3,
    pub area: f32,
    pub facets: Vec<u32>,
    /// Among the facets, by their area and brightness.
    pub lottery: Lottery,
    is_opaque: bool,
}

impl Emitter {
    /// Whether it is so near that rays will find it, and aiming at it would be the noisier way.
    #[inline]
    pub fn looms_over(&self, point: Vec3) -> bool {
        self.is_opaque && self.area > self.centre.distance_squared(point)
    }

    fn of(members: Vec<u32>, facets: &[Facet]) -> Self {
        let all = || members.iter().map(|&index| &facets[index as usize]);
        Self {
            centre: all().map(Facet::middle).sum::<Vec3>() / members.len() as f32,
            area: all().map(Facet::area).sum(),
            lottery: Lottery::of(all().map(|facet| facet.area() * luminance(facet.glow))),
            is_opaque: all().all(|facet| facet.opacity == u8::MAX),
            facets: members,
        }
    }

    /// Also gives each facet the number of its emitter.
    pub fn all_among(facets: &mut [Facet]) -> Vec<Self> {
        let glows = |facet: &Facet| facet.glow != Vec3::ZERO && !facet.is(Traits::PRELIT);
        let mut groups = BTreeMap::<[i32; 3], Vec<u32>>::new();
        for (index, facet) in (0..).zip(&*facets).filter(|(_, facet)| glows(facet)) {
            let cube = (facet.middle() / GROUP_SIZE).floor().as_ivec3();
            groups.entry(cube.to_array()).or_default().push(index);
        }
        let mut emitters: Vec<Self> = groups
            .into_values()
            .map(|members| Self::of(members, facets))
            .filter(|emitter| emitter.lottery.total().is_normal())
            .collect();
        let glowing: f32 = emitters.iter().map(|emitter| emitter.area).sum();
        if glowing > MOSTLY * facets.iter().map(Facet::area).sum::<f32>() {
            return Vec::new();
        }
        emitters.sort_by(|a, b| b.lottery.total().total_cmp(&a.lottery.total()));
        emitters.truncate(MOST_EMITTERS);
        for (number, emitter) in (1..).zip(&emitters) {
            for &index in &emitter.facets {
                facets[index as usize].emitter = number;
            }
        }
        emitters
    }
}
