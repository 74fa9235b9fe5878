//! The bake scene: the triangles of a level that are round the player, in a BVH for ray casts.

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
use obvhs::ray::Ray;

pub use collect::Collector;
pub use emitters::Emitter;
pub use facet::{Facet, Traits};

use super::sampling::scrambled;
use crate::error::Result;
use crate::math::Bounds;

/// Triangles overlap by this share of their size, so that no ray slips between two.
const OVERLAP: f32 = 1e-5;
/// The margin that gives a flat triangle's AABB some thickness.
const BOX_MARGIN: f32 = 1e-4;

/// Where a ray hits a triangle.
pub struct Strike<'a> {
    pub facet: &'a Facet,
    pub point: Vec3,
    pub direction: Vec3,
    pub distance: f32,
    /// The triangle's normal, on the side that the ray came from.
    pub normal: Vec3,
    pub is_from_behind: bool,
}

impl Strike<'_> {
    /// A point about `height` over the surface. It is back along the ray, since in a sharp corner
    /// one that is straight above would be through the next wall.
    #[inline]
    pub fn lifted(&self, height: f32) -> Vec3 {
        const FLATTEST: f32 = 0.4;
        let cosine = (-self.direction.dot(self.normal)).max(FLATTEST);
        self.point - self.direction * (height / cosine).min(self.distance)
    }

    /// Whether the side that was hit is drawn. The back of a one-sided triangle stops light, and
    /// reflects none.
    pub fn is_drawn(&self) -> bool {
        !self.is_from_behind || self.facet.is(Traits::TWO_SIDED)
    }
}

pub struct Scenery {
    /// The triangles that can stop a ray come first, in the BVH's order.
    pub facets: Vec<Facet>,
    pub emitters: Vec<Emitter>,
    /// The boxes that movers pass through, which need light in mid-air.
    pub swept: Vec<Bounds>,
    /// The bounds of all that is lit.
    pub bounds: Bounds,
    /// A hash that differs between any two scenes that would be lit differently.
    pub fingerprint: u128,
    tree: CwBvh,
}

/// The distance along a ray to a triangle, by Möller and Trumbore's test. It is infinite for a
/// miss.
#[inline(always)]
fn distance_to(triangle: &Facet, ray: &Ray) -> f32 {
    let [a, b, c] = triangle.corners;
    let a = Vec3A::from(a);
    let edge1 = Vec3A::from(b) - a;
    let edge2 = Vec3A::from(c) - a;
    let p = ray.direction.cross(edge2);
    let inverse_determinant = edge1.dot(p).recip();
    let offset = ray.origin - a;
    let u = offset.dot(p) * inverse_determinant;
    let q = offset.cross(edge1);
    let v = ray.direction.dot(q) * inverse_determinant;
    let distance = edge2.dot(q) * inverse_determinant;
    if u >= -OVERLAP && v >= -OVERLAP && u + v <= 1.0 + OVERLAP && distance > 0.0 {
        return distance;
    }
    f32::INFINITY
}

impl Scenery {
    pub fn new(collector: &Collector) -> Result<Self> {
        let mut triangles = collector.facets()?;
        let swept_bounds = collector.swept();
        let mut hash = xxhash_rust::xxh3::Xxh3::new();
        hash.update(bytemuck::cast_slice(&triangles));
        for bounds in &swept_bounds {
            hash.update(bytemuck::bytes_of(&[bounds.min, bounds.max]));
        }

        let blocks = |triangle: &Facet| triangle.opacity > 0 || triangle.is_a_wall();
        triangles.sort_by_key(|triangle| !blocks(triangle));
        let blockers = triangles.partition_point(blocks);
        let boxes = Vec::from_iter(triangles[..blockers].iter().map(|triangle| {
            // A ground that reaches the horizon would cost the AABBs near the player their
            // precision.
            let bounds = Bounds::of(triangle.corners).intersection(collector.bounds);
            let Bounds { min, max } = bounds.grown(BOX_MARGIN);
            Aabb::new(min.into(), max.into())
        }));
        let bvh = build_cwbvh(
            &boxes,
            BvhBuildParams::fast_build(),
            &mut Duration::default(),
        );
        let order = bvh.primitive_indices.iter().map(|&index| index as usize);
        let mut triangles = Vec::from_iter(
            order
                .chain(blockers..triangles.len())
                .map(|index| triangles[index]),
        );

        let lit = triangles
            .iter()
            .filter(|triangle| !triangle.is(Traits::PRELIT));
        let static_bounds = Bounds::of(lit.flat_map(|triangle| triangle.corners));
        Ok(Self {
            emitters: Emitter::all_among(&mut triangles),
            facets: triangles,
            bounds: swept_bounds
                .iter()
                .copied()
                .fold(static_bounds, Bounds::union),
            swept: swept_bounds,
            fingerprint: hash.digest128(),
            tree: bvh,
        })
    }

    /// Intersects a triangle with a stochastic alpha test, so that foliage and fences stop their
    /// share of the rays.
    #[inline(always)]
    fn stop(&self, ray: &Ray, index: usize) -> f32 {
        let triangle = &self.facets[index];
        let distance = distance_to(triangle, ray);
        if triangle.opacity < u8::MAX
            && distance < ray.tmax
            && scrambled(distance.to_bits()) * 255.0 >= f32::from(triangle.opacity)
        {
            return f32::INFINITY;
        }
        distance
    }

    /// Finds the nearest hit of a ray. `direction` has a length of 1.
    pub fn cast(&self, origin: Vec3, direction: Vec3, max_distance: f32) -> Option<Strike<'_>> {
        let ray = Ray::new(origin.into(), direction.into(), 0.0, max_distance);
        let mut hit = obvhs::ray::RayHit::none();
        let intersect = |ray: &Ray, index| self.stop(ray, index);
        if !self.tree.ray_traverse(ray, &mut hit, intersect) {
            return None;
        }
        let triangle = &self.facets[hit.primitive_id as usize];
        let front = triangle.cross().normalize();
        let is_back_face = front.dot(direction) > 0.0;
        Some(Strike {
            facet: triangle,
            point: origin + direction * hit.t,
            direction,
            distance: hit.t,
            normal: if is_back_face { -front } else { front },
            is_from_behind: is_back_face,
        })
    }

    /// Casts a shadow ray, and returns whether nothing stops it.
    pub fn is_open(&self, origin: Vec3, direction: Vec3, max_distance: f32) -> bool {
        let ray = Ray::new(origin.into(), direction.into(), 0.0, max_distance);
        self.tree
            .ray_traverse_miss(ray, |ray, index| self.stop(ray, index))
    }

    pub fn has_a_wall_between(&self, from: Vec3, to: Vec3) -> bool {
        let (direction, distance) = (to - from).normalize_and_length();
        let ray = Ray::new(from.into(), direction.into(), 0.0, distance);
        let intersect = |ray: &Ray, index: usize| match &self.facets[index] {
            wall if wall.is_a_wall() => distance_to(wall, ray),
            _ => f32::INFINITY,
        };
        !self.tree.ray_traverse_miss(ray, intersect)
    }

    /// The emitter that a triangle belongs to.
    #[inline]
    pub fn emitter_of(&self, triangle: &Facet) -> Option<&Emitter> {
        self.emitters
            .get(usize::from(triangle.emitter.checked_sub(1)?))
    }
}
