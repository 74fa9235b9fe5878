//! Queries with an upright capsule: overlap, penetration and sweep. Distances are exact, and
//! parry's shape cast gives the time of impact.

use std::cell::Cell;

use glam::{DVec3, Vec3, Vec3A};
use parry3d::math::Pose as ParryPose;
use parry3d::query::ShapeCastOptions;
use parry3d::query::details::cast_shapes_support_map_support_map;
use parry3d::shape::{Capsule as ParryCapsule, Triangle};

use super::World;
use super::collider::NodeId;
use super::filter::Filter;
use super::traversal::AabbCorners;
use crate::math::{Bounds, map3, rounding_error};

/// The early-out test in f32 has this factor of tolerance, so that it never overrules the exact
/// test.
const EARLY_OUT_TOLERANCE: f32 = 1.001;
/// The early-out test also allows for an error of this fraction of the coordinates.
const EARLY_OUT_RELATIVE_ERROR: f32 = 1e-6;
/// A sweep searches this much farther than the capsule can reach, so that rounding never loses a
/// contact.
const SWEEP_MARGIN: f32 = 1e-3;
/// A capsule this near to a triangle counts as sliding along it.
const CONTACT_DISTANCE: f32 = 2e-3;
/// A sweep may miss a bump this high on a fine scan, in an AABB under the second size. The walker's
/// skin width is larger, and it would otherwise read thousands of triangles that are all about as
/// near.
const SWEEP_TOLERANCE: f32 = 1e-3;
const TINY_AABB_SIZE: f32 = 0.02;
/// Distances that differ by this many rounding errors are equal.
const TIE_ROUNDING_ERRORS: f32 = 2.0;
/// This many bisections find a length of metres to a tenth of a millimetre.
const BISECTION_STEPS: usize = 16;

/// All points within `radius` of the axis from `base` to `length` above it. A sphere has no length.
#[derive(Clone, Copy, Debug)]
pub struct Capsule {
    pub base: Vec3,
    pub length: f32,
    pub radius: f32,
}

/// The point of a triangle that is closest to a capsule's axis.
#[derive(Clone, Copy, Debug)]
pub struct ClosestPoint {
    /// The distance from the capsule's axis.
    pub distance: f32,
    /// The unit vector from the triangle towards the axis.
    pub normal: Vec3,
    pub point: Vec3,
    pub node: NodeId,
    pub(super) collider: u32,
    corners: [Vec3; 3],
}

impl Capsule {
    pub fn sphere(centre: Vec3, radius: f32) -> Self {
        Self {
            base: centre,
            length: 0.0,
            radius,
        }
    }

    pub fn translated(self, offset: Vec3) -> Self {
        Self {
            base: self.base + offset,
            ..self
        }
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::from_points([self.base, self.base + Vec3::Y * self.length]).grown(self.radius)
    }

    fn rounding(&self) -> f32 {
        rounding_error(self.base, self.length + self.radius)
    }

    /// Returns a function that gives a lower bound on the squared distance of an AABB from the
    /// axis.
    #[inline(always)]
    fn aabb_distance_squared(&self) -> impl Fn(AabbCorners) -> f32 + use<> {
        let rounding = self.rounding();
        let low = Vec3A::from(self.base) - rounding;
        let high = Vec3A::from(self.base + Vec3::Y * self.length) + rounding;
        move |(min, max)| {
            let gap = (min - high).max(low - max).max(Vec3A::ZERO);
            gap.length_squared()
        }
    }

    /// Returns a conservative test, which every AABB that the capsule overlaps passes.
    #[inline(always)]
    fn aabb_overlap_test(&self) -> impl Fn(AabbCorners) -> bool + use<> {
        let (distance_squared, radius_squared) =
            (self.aabb_distance_squared(), self.radius * self.radius);
        move |corners| distance_squared(corners) <= radius_squared
    }

    /// The closest points of the triangle and of the axis, relative to the base, if they are less
    /// than `max_distance` apart. They are found in f64, because parry's iterative answer is
    /// millimetres off beside a triangle that is a kilometre wide.
    fn closest_points(&self, corners: [Vec3; 3], max_distance: f32) -> Option<(DVec3, DVec3)> {
        let [p, q, r] = map3(corners, |corner| Vec3A::from(corner - self.base));
        let aabb_gap = (p.min(q).min(r) - Vec3A::Y * self.length)
            .max(-p.max(q).max(r))
            .max(Vec3A::ZERO);
        if aabb_gap.length_squared() > max_distance * max_distance * EARLY_OUT_TOLERANCE {
            return None;
        }
        // A separating plane test. A small triangle that lies diagonally is well inside its AABB,
        // and wholly beyond the plane that faces the axis through one of its corners.
        let outward = p - Vec3A::Y * p.y.clamp(0.0, self.length);
        let nearest_corner = outward.dot(p).min(outward.dot(q)).min(outward.dot(r));
        let beyond = nearest_corner - outward.y.max(0.0) * self.length;
        let magnitude = (p.abs() + q.abs() + r.abs()).max_element() + self.length;
        if beyond > (max_distance + EARLY_OUT_RELATIVE_ERROR * magnitude) * outward.length() {
            return None;
        }
        let [a, b, c] = map3(corners, |corner| corner.as_dvec3() - self.base.as_dvec3());
        let length = f64::from(self.length);
        let mut best_squared = f64::from(max_distance).powi(2);
        let normal = (b - a).cross(c - a);
        let normal_squared = normal.length_squared();
        // How far the axis's two ends are over the triangle's plane, times the normal's length.
        let low = -normal.dot(a);
        let high = low + normal.y * length;
        if low * high > 0.0 && low.abs().min(high.abs()).powi(2) >= best_squared * normal_squared {
            return None;
        }
        let mut best = None;
        let mut consider = |on_triangle: DVec3, height: f64| {
            let distance = on_triangle.distance_squared(DVec3::Y * height);
            if distance < best_squared {
                best_squared = distance;
                best = Some((on_triangle, DVec3::Y * height));
            }
        };
        let edges = [(a, b), (b, c), (c, a)];
        if normal_squared > 0.0 {
            let nearest_to_plane = if low == high {
                0.0
            } else {
                (low / (low - high)).clamp(0.0, 1.0) * length
            };
            let projection = DVec3::Y * nearest_to_plane
                - normal * ((low + normal.y * nearest_to_plane) / normal_squared);
            if edges
                .iter()
                .all(|&(from, to)| (to - from).cross(projection - from).dot(normal) >= 0.0)
            {
                consider(projection, nearest_to_plane);
                return best;
            }
        }
        for (from, to) in edges {
            let edge = to - from;
            let on_edge = |fraction: f64| {
                from + edge
                    * if fraction.is_nan() {
                        0.0
                    } else {
                        fraction.clamp(0.0, 1.0)
                    }
            };
            let horizontal = edge.with_y(0.0);
            let height = on_edge(-from.dot(horizontal) / horizontal.length_squared())
                .y
                .clamp(0.0, length);
            let point = on_edge((DVec3::Y * height - from).dot(edge) / edge.length_squared());
            consider(point, point.y.clamp(0.0, length));
        }
        best
    }

    pub fn overlaps_triangle(&self, corners: [Vec3; 3]) -> bool {
        self.closest_points(corners, self.radius).is_some()
    }

    /// The point of a triangle that is deepest in the capsule, if any is in it.
    pub fn overlapping_point(&self, corners: [Vec3; 3]) -> Option<Vec3> {
        let (on_triangle, _) = self.closest_points(corners, self.radius)?;
        Some(self.base + on_triangle.as_vec3())
    }

    fn closest_point(
        &self,
        corners: [Vec3; 3],
        node: NodeId,
        collider: u32,
        max_distance: f32,
    ) -> Option<ClosestPoint> {
        let (on_triangle, on_axis) = self.closest_points(corners, max_distance)?;
        let (normal, distance) = (on_axis - on_triangle).as_vec3().normalize_and_length();
        Some(ClosestPoint {
            distance,
            normal,
            point: self.base + on_triangle.as_vec3(),
            node,
            collider,
            corners,
        })
    }

    /// The fraction of `motion` after which the capsule first touches the triangle.
    fn time_of_impact(&self, motion: Vec3, corners: [Vec3; 3]) -> Option<f32> {
        let [a, b, c] = corners.map(|corner| corner - self.base);
        let capsule = ParryCapsule::new(Vec3::ZERO, Vec3::Y * self.length, self.radius);
        let triangle = Triangle::new(a, b, c);
        let options = ShapeCastOptions {
            compute_impact_geometry_on_penetration: false,
            ..ShapeCastOptions::with_max_time_of_impact(1.0)
        };
        cast_shapes_support_map_support_map(
            &ParryPose::IDENTITY,
            -motion,
            &capsule,
            &triangle,
            options,
        )
        .map(|hit| hit.time_of_impact)
    }
}

impl World {
    /// Any one triangle that the capsule overlaps.
    pub(crate) fn find_overlap(&self, capsule: Capsule, filter: Filter) -> Option<[Vec3; 3]> {
        self.find_overlap_except(capsule, filter, |_| false)
    }

    /// Any one triangle that the capsule overlaps, and that is not ignored.
    pub(crate) fn find_overlap_except(
        &self,
        capsule: Capsule,
        filter: Filter,
        is_ignored: impl Fn([Vec3; 3]) -> bool,
    ) -> Option<[Vec3; 3]> {
        let mut found = None;
        self.visit_triangles(filter, capsule.aabb_overlap_test(), |corners, _| {
            if capsule.overlaps_triangle(corners) && !is_ignored(corners) {
                found = Some(corners);
            }
            found.is_none()
        });
        found
    }

    /// How much of its length the capsule can have, from its base up, and overlap nothing.
    pub(crate) fn max_free_length(&self, mut capsule: Capsule, filter: Filter) -> f32 {
        let shortened = Cell::new(capsule);
        let may_overlap = |corners| shortened.get().aabb_overlap_test()(corners);
        self.visit_triangles(filter, may_overlap, |corners, _| {
            if capsule.overlaps_triangle(corners) {
                let mut too_long = capsule.length;
                capsule.length = 0.0;
                for _ in 0..BISECTION_STEPS {
                    let length = capsule.length.midpoint(too_long);
                    if (Capsule { length, ..capsule }).overlaps_triangle(corners) {
                        too_long = length;
                    } else {
                        capsule.length = length;
                    }
                }
                shortened.set(capsule);
            }
            capsule.length > 0.0
        });
        capsule.length
    }

    /// The closest point of the triangle that penetrates deepest into the capsule.
    pub(crate) fn deepest_penetration(
        &self,
        capsule: Capsule,
        filter: Filter,
    ) -> Option<ClosestPoint> {
        self.closest_in_region(capsule, capsule, capsule.radius, 0.0, filter, |_| false)
    }

    /// Of the triangles that overlap `region`, finds the one closest to `capsule`. Tiny ones may be
    /// missed, if they are at most `tolerance` nearer or deeper.
    fn closest_in_region(
        &self,
        region: Capsule,
        capsule: Capsule,
        max_distance: f32,
        tolerance: f32,
        filter: Filter,
        is_ignored: impl Fn([Vec3; 3]) -> bool,
    ) -> Option<ClosestPoint> {
        let mut best: Option<ClosestPoint> = None;
        let (region_distance_squared, distance_squared) = (
            region.aabb_distance_squared(),
            capsule.aabb_distance_squared(),
        );
        let aabb_cost = |corners @ (min, max): AabbCorners| {
            let is_tiny = (max - min).cmplt(Vec3A::splat(TINY_AABB_SIZE)).all();
            let tolerance = if is_tiny { tolerance } else { 0.0 };
            if region_distance_squared(corners) > (region.radius - tolerance).powi(2) {
                return f32::MAX;
            }
            let gap = distance_squared(corners);
            if is_tiny {
                (gap.sqrt() + tolerance).powi(2)
            } else {
                gap
            }
        };
        self.find_min_cost(
            filter,
            max_distance * max_distance,
            aabb_cost,
            |corners, collider, _| {
                let best_distance = best.map_or(max_distance, |best| best.distance);
                let closer = capsule.closest_point(
                    corners,
                    self.node_of(collider),
                    collider,
                    best_distance,
                )?;
                (region.overlaps_triangle(corners) && !is_ignored(corners)).then(|| {
                    best = Some(closer);
                    // A triangle that is nearer only by rounding is not worth finding, and a flat
                    // floor may have thousands of those.
                    let tie = (TIE_ROUNDING_ERRORS * capsule.rounding()).min(closer.distance / 2.0);
                    (closer.distance - tie).powi(2)
                })
            },
        );
        best
    }

    /// Sweeps the capsule by a `motion` shorter than its radius. If it overlaps anything at the
    /// end, returns how far it gets first, and the contact there. The normal comes from exact
    /// closest points, since that of a shape cast tilts at a mesh's internal edges.
    pub(crate) fn sweep_capsule(
        &self,
        capsule: Capsule,
        motion: Vec3,
        filter: Filter,
        is_ignored: impl Fn([Vec3; 3]) -> bool,
    ) -> Option<(Vec3, ClosestPoint)> {
        let end = capsule.translated(motion);
        let first = self.closest_in_region(
            end,
            capsule,
            capsule.radius + motion.length() + SWEEP_MARGIN,
            SWEEP_TOLERANCE,
            filter,
            &is_ignored,
        )?;
        // The shape cast is slow, and slowest for a capsule that is sliding along a wall already.
        if first.distance >= capsule.radius + CONTACT_DISTANCE
            && let Some(time) = capsule.time_of_impact(motion, first.corners)
            && time.is_finite()
        {
            let travelled = motion * time;
            let contact = self.closest_in_region(
                end,
                capsule.translated(travelled),
                f32::MAX,
                SWEEP_TOLERANCE,
                filter,
                &is_ignored,
            )?;
            return Some((travelled, contact));
        }
        Some((Vec3::ZERO, first))
    }
}
