//! The part of a level that is round the player, as triangles that rays can be cast at.

mod collect;
mod emitters;
mod facet;
mod loose;
mod paint;

use std::time::Duration;

use glam::{Vec3, Vec3A};
use obvhs::BvhBuildParams;
use obvhs::aabb::Aabb;
use obvhs::cwbvh::CwBvh;
use obvhs::cwbvh::builder::build_cwbvh;
use obvhs::ray::{Ray, RayHit};

pub use collect::Collector;
pub use emitters::Emitter;
pub use facet::{Facet, Traits};

use super::sampling::scrambled;
use crate::error::Result;
use crate::math::Bounds;

/// Triangles overlap by this share of their size, so that no ray slips between two.
const OVERLAP: f32 = 1e-5;
/// Gives a flat triangle's box some thickness.
const BOX_MARGIN: f32 = 1e-4;

/// Where a ray ends.
pub struct Strike<'a> {
    pub facet: &'a Facet,
    pub point: Vec3,
    pub direction: Vec3,
    pub distance: f32,
    /// Towards where the ray came from.
    pub normal: Vec3,
    pub is_from_behind: bool,
}

impl Strike<'_> {
    /// A point about so high over the surface. It is back along the ray, since in a sharp corner
    /// one that is straight above would be through the next wall.
    #[inline]
    pub fn lifted(&self, height: f32) -> Vec3 {
        const FLATTEST: f32 = 0.4;
        let steepness = (-self.direction.dot(self.normal)).max(FLATTEST);
        self.point - self.direction * (height / steepness).min(self.distance)
    }

    /// The back of a one-sided triangle stops light, and sends none.
    pub fn is_drawn(&self) -> bool {
        !self.is_from_behind || self.facet.is(Traits::TWO_SIDED)
    }
}

pub struct Scenery {
    /// Those that can stop a ray come first, in the order of the tree.
    pub facets: Vec<Facet>,
    pub emitters: Vec<Emitter>,
    /// Where things move, which need light in mid-air.
    pub swept: Vec<Bounds>,
    /// Of all that is lit.
    pub bounds: Bounds,
    /// Differs between any two that light would treat differently.
    pub fingerprint: u128,
    tree: CwBvh,
}

/// Möller and Trumbore's test. Infinite for a miss.
#[inline(always)]
fn distance_to(facet: &Facet, ray: &Ray) -> f32 {
    let [a, b, c] = facet.corners;
    let a = Vec3A::from(a);
    let first = Vec3A::from(b) - a;
    let second = Vec3A::from(c) - a;
    let across = ray.direction.cross(second);
    let inverse = first.dot(across).recip();
    let offset = ray.origin - a;
    let u = offset.dot(across) * inverse;
    let up = offset.cross(first);
    let v = ray.direction.dot(up) * inverse;
    let distance = second.dot(up) * inverse;
    if u >= -OVERLAP && v >= -OVERLAP && u + v <= 1.0 + OVERLAP && distance > 0.0 {
        return distance;
    }
    f32::INFINITY
}

impl Scenery {
    pub fn new(collector: &Collector) -> Result<Self> {
        let mut facets = collector.facets()?;
        let swept = collector.swept();
        let mut hash = xxhash_rust::xxh3::Xxh3::new();
        hash.update(bytemuck::cast_slice(&facets));
        for bounds in &swept {
            hash.update(bytemuck::bytes_of(&[bounds.min, bounds.max]));
        }

        let blocks = |facet: &Facet| facet.opacity > 0 || facet.is_a_wall();
        facets.sort_by_key(|facet| !blocks(facet));
        let blockers = facets.partition_point(blocks);
        let boxes = Vec::from_iter(facets[..blockers].iter().map(|facet| {
            // A ground that reaches the horizon would cost the boxes near the player their
            // precision.
            let bounds = Bounds::of(facet.corners).intersection(collector.bounds);
            let Bounds { min, max } = bounds.grown(BOX_MARGIN);
            Aabb::new(min.into(), max.into())
        }));
        let tree = build_cwbvh(
            &boxes,
            BvhBuildParams::fast_build(),
            &mut Duration::default(),
        );
        let order = tree.primitive_indices.iter().map(|&index| index as usize);
        let mut facets = Vec::from_iter(
            order
                .chain(blockers..facets.len())
                .map(|index| facets[index]),
        );

        let lit = facets.iter().filter(|facet| !facet.is(Traits::PRELIT));
        let still = Bounds::of(lit.flat_map(|facet| facet.corners));
        Ok(Self {
            emitters: Emitter::all_among(&mut facets),
            facets,
            bounds: swept.iter().copied().fold(still, Bounds::union),
            swept,
            fingerprint: hash.digest128(),
            tree,
        })
    }

    /// Leaves and fences stop their share of the rays.
    #[inline(always)]
    fn stop(&self, ray: &Ray, index: usize) -> f32 {
        let facet = &self.facets[index];
        let distance = distance_to(facet, ray);
        if facet.opacity < u8::MAX
            && distance < ray.tmax
            && scrambled(distance.to_bits()) * 255.0 >= f32::from(facet.opacity)
        {
            return f32::INFINITY;
        }
        distance
    }

    /// `direction` has a length of 1.
    pub fn cast(&self, from: Vec3, direction: Vec3, farthest: f32) -> Option<Strike<'_>> {
        let ray = Ray::new(from.into(), direction.into(), 0.0, farthest);
        let mut hit = RayHit::none();
        let stop = |ray: &Ray, index| self.stop(ray, index);
        if !self.tree.ray_traverse(ray, &mut hit, stop) {
            return None;
        }
        let facet = &self.facets[hit.primitive_id as usize];
        let front = facet.cross().normalize();
        let is_from_behind = front.dot(direction) > 0.0;
        Some(Strike {
            facet,
            point: from + direction * hit.t,
            direction,
            distance: hit.t,
            normal: if is_from_behind { -front } else { front },
            is_from_behind,
        })
    }

    pub fn is_open(&self, from: Vec3, direction: Vec3, farthest: f32) -> bool {
        let ray = Ray::new(from.into(), direction.into(), 0.0, farthest);
        self.tree
            .ray_traverse_miss(ray, |ray, index| self.stop(ray, index))
    }

    pub fn has_a_wall_between(&self, from: Vec3, to: Vec3) -> bool {
        let (direction, distance) = (to - from).normalize_and_length();
        let ray = Ray::new(from.into(), direction.into(), 0.0, distance);
        let stop = |ray: &Ray, index: usize| match &self.facets[index] {
            wall if wall.is_a_wall() => distance_to(wall, ray),
            _ => f32::INFINITY,
        };
        !self.tree.ray_traverse_miss(ray, stop)
    }

    /// The emitter that a facet belongs to.
    #[inline]
    pub fn emitter_of(&self, facet: &Facet) -> Option<&Emitter> {
        self.emitters
            .get(usize::from(facet.emitter.checked_sub(1)?))
    }
}
