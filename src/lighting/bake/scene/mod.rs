//! The bake scene: the triangles of a level that are round the player, in a BVH for ray casts.

mod clutter;
mod collector;
mod emitters;
mod material_sampler;
mod triangle;

use std::time::Duration;

use glam::{Vec3, Vec3A};
use obvhs::BvhBuildParams;
use obvhs::aabb::Aabb;
use obvhs::cwbvh::CwBvh;
use obvhs::cwbvh::builder::build_cwbvh;
use obvhs::ray::Ray;

pub use collector::SceneCollector;
pub use emitters::Emitter;
pub use triangle::{BakeTriangle, TriangleFlags};

use super::stage::Stage;
use crate::error::Result;
use crate::lighting::sampling::hash_to_unit;
use crate::math::Bounds;

/// Triangles overlap by this share of their size, so that no ray slips between two.
const EDGE_TOLERANCE: f32 = 1e-5;
/// The margin that gives a flat triangle's AABB some thickness.
const BOX_MARGIN: f32 = 1e-4;

/// Where a ray hits a triangle.
pub struct RayHit<'a> {
    pub triangle: &'a BakeTriangle,
    pub point: Vec3,
    pub direction: Vec3,
    pub distance: f32,
    /// The triangle's normal, on the side that the ray came from.
    pub normal: Vec3,
    pub is_back_face: bool,
}

impl RayHit<'_> {
    /// A point about `height` over the surface. It is back along the ray, since in a sharp corner
    /// one that is straight above would be through the next wall.
    #[inline]
    pub fn offset_point(&self, height: f32) -> Vec3 {
        const MIN_COSINE: f32 = 0.4;
        let cosine = (-self.direction.dot(self.normal)).max(MIN_COSINE);
        self.point - self.direction * (height / cosine).min(self.distance)
    }

    /// Whether the side that was hit is drawn. The back of a one-sided triangle stops light, and
    /// reflects none.
    pub fn is_drawn(&self) -> bool {
        !self.is_back_face || self.triangle.has(TriangleFlags::TWO_SIDED)
    }
}

pub struct BakeScene {
    /// The triangles that can stop a ray come first, in the BVH's order.
    pub triangles: Vec<BakeTriangle>,
    pub emitters: Vec<Emitter>,
    /// The boxes that movers pass through, which need light in mid-air.
    pub swept_bounds: Vec<Bounds>,
    /// Whether something can be carried anywhere, and needs light there.
    pub has_loose_things: bool,
    /// The bounds of all that is lit.
    pub bounds: Bounds,
    /// A hash that differs between any two scenes that would be lit differently.
    pub fingerprint: u128,
    has_tinted_glass: bool,
    bvh: CwBvh,
}

/// The distance along a ray to a triangle, by Möller and Trumbore's test. It is infinite for a
/// miss.
#[inline(always)]
fn intersect_triangle(triangle: &BakeTriangle, ray: &Ray) -> f32 {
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
    if u >= -EDGE_TOLERANCE
        && v >= -EDGE_TOLERANCE
        && u + v <= 1.0 + EDGE_TOLERANCE
        && distance > 0.0
    {
        return distance;
    }
    f32::INFINITY
}

impl BakeScene {
    pub fn new(collector: &SceneCollector) -> Result<Self> {
        let mut triangles = collector.triangles()?;
        let swept_bounds = collector.swept_bounds();
        let mut hash = xxhash_rust::xxh3::Xxh3::new();
        hash.update(bytemuck::cast_slice(&triangles));
        for bounds in &swept_bounds {
            hash.update(bytemuck::bytes_of(&[bounds.min, bounds.max]));
        }
        let has_loose_things = collector.level.nodes.iter().any(|node| node.is_loose);
        hash.update(&[has_loose_things.into()]);

        let blocks = |triangle: &BakeTriangle| {
            triangle.opacity > 0 || triangle.is_wall() || triangle.has(TriangleFlags::TINTED)
        };
        triangles.sort_by_key(|triangle| !blocks(triangle));
        let blockers = triangles.partition_point(blocks);
        let boxes = Vec::from_iter(triangles[..blockers].iter().map(|triangle| {
            // A ground that reaches the horizon would cost the AABBs near the player their
            // precision.
            let bounds = Bounds::from_points(triangle.corners).intersection(collector.bounds);
            let Bounds { min, max } = bounds.grown(BOX_MARGIN);
            Aabb::new(min.into(), max.into())
        }));
        let bvh = Stage::serial("BVH", || {
            build_cwbvh(
                &boxes,
                BvhBuildParams::fast_build(),
                &mut Duration::default(),
            )
        });
        let order = bvh.primitive_indices.iter().map(|&index| index as usize);
        let mut triangles = Vec::from_iter(
            order
                .chain(blockers..triangles.len())
                .map(|index| triangles[index]),
        );

        let lit = triangles
            .iter()
            .filter(|triangle| !triangle.has(TriangleFlags::PRELIT));
        let static_bounds = Bounds::from_points(lit.flat_map(|triangle| triangle.corners));
        Ok(Self {
            emitters: Emitter::build_all(&mut triangles),
            has_tinted_glass: triangles.iter().any(|it| it.has(TriangleFlags::TINTED)),
            triangles,
            bounds: swept_bounds
                .iter()
                .copied()
                .fold(static_bounds, Bounds::union),
            swept_bounds,
            has_loose_things,
            fingerprint: hash.digest128(),
            bvh,
        })
    }

    /// Intersects a triangle with a stochastic alpha test, so that foliage and fences stop their
    /// share of the rays.
    #[inline(always)]
    fn intersect_alpha_tested(&self, ray: &Ray, index: usize) -> f32 {
        let triangle = &self.triangles[index];
        let distance = intersect_triangle(triangle, ray);
        if triangle.opacity < u8::MAX
            && distance < ray.tmax
            && hash_to_unit(distance.to_bits()) * 255.0 >= f32::from(triangle.opacity)
        {
            return f32::INFINITY;
        }
        distance
    }

    /// Finds the nearest hit of a ray. `direction` has a length of 1.
    pub fn cast_ray(&self, origin: Vec3, direction: Vec3, max_distance: f32) -> Option<RayHit<'_>> {
        let ray = Ray::new(origin.into(), direction.into(), 0.0, max_distance);
        let mut hit = obvhs::ray::RayHit::none();
        let intersect = |ray: &Ray, index| self.intersect_alpha_tested(ray, index);
        if !self.bvh.ray_traverse(ray, &mut hit, intersect) {
            return None;
        }
        let triangle = &self.triangles[hit.primitive_id as usize];
        let front = triangle.scaled_normal().normalize();
        let is_back_face = front.dot(direction) > 0.0;
        Some(RayHit {
            triangle,
            point: origin + direction * hit.t,
            direction,
            distance: hit.t,
            normal: if is_back_face { -front } else { front },
            is_back_face,
        })
    }

    /// Casts a shadow ray, and returns whether nothing stops it.
    pub fn is_unoccluded(&self, origin: Vec3, direction: Vec3, max_distance: f32) -> bool {
        let ray = Ray::new(origin.into(), direction.into(), 0.0, max_distance);
        self.bvh
            .ray_traverse_miss(ray, |ray, index| self.intersect_alpha_tested(ray, index))
    }

    /// The colour that tinted glass gives to light from the sky or the sun in this direction.
    #[inline]
    pub fn tint_towards(&self, origin: Vec3, direction: Vec3) -> Vec3 {
        let mut tint = Vec3::ONE;
        if self.has_tinted_glass {
            let ray = Ray::new(origin.into(), direction.into(), 0.0, f32::INFINITY);
            self.bvh.ray_traverse_miss(ray, |ray, index| {
                let triangle = &self.triangles[index];
                if triangle.has(TriangleFlags::TINTED)
                    && intersect_triangle(triangle, ray).is_finite()
                {
                    tint *= triangle.albedo;
                }
                f32::INFINITY
            });
        }
        tint
    }

    pub fn has_wall_between(&self, from: Vec3, to: Vec3) -> bool {
        let (direction, distance) = (to - from).normalize_and_length();
        let ray = Ray::new(from.into(), direction.into(), 0.0, distance);
        let intersect = |ray: &Ray, index: usize| match &self.triangles[index] {
            wall if wall.is_wall() => intersect_triangle(wall, ray),
            _ => f32::INFINITY,
        };
        !self.bvh.ray_traverse_miss(ray, intersect)
    }

    /// The emitter that a triangle belongs to.
    #[inline]
    pub fn emitter_of(&self, triangle: &BakeTriangle) -> Option<&Emitter> {
        self.emitters
            .get(usize::from(triangle.emitter.checked_sub(1)?))
    }
}
