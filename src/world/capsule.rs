//! An upright capsule against the world: exact distances, and parry's shape cast for the time of
//! contact.

use std::cell::Cell;

use glam::{DVec3, Vec3, Vec3A};
use parry3d::math::Pose as ParryPose;
use parry3d::query::ShapeCastOptions;
use parry3d::query::details::cast_shapes_support_map_support_map;
use parry3d::shape::{Capsule as ParryCapsule, Triangle};

use super::World;
use super::collider::NodeId;
use super::filter::Filter;
use super::search::Corners;
use crate::math::{Bounds, each, rounding_near};

/// The quick test in f32 lets this factor more pass, so that it never overrules the exact one.
const QUICK_TEST_SLACK: f32 = 1.001;
/// And this share of the coordinates.
const QUICK_TEST_ROUNDING: f32 = 1e-6;
/// A sweep looks this much farther than the capsule can reach, for the same reason.
const SWEEP_SLACK: f32 = 1e-3;
/// A capsule this near to a triangle counts as sliding along it.
const IN_CONTACT: f32 = 2e-3;
/// A sweep may miss a bump this high on a fine scan, in a box under the second size. The walker's
/// skin is thicker, and it would otherwise read thousands of triangles that are all about as near.
const SWEEP_GRAIN: f32 = 1e-3;
const TINY_BOX: f32 = 0.02;
/// Distances that differ by this many roundings are equal.
const TIE: f32 = 2.0;
/// These find a length of metres to a tenth of a millimetre.
const HALVINGS: usize = 16;

/// All points within `radius` of the axis from `base` to `length` above it. A sphere has no length.
#[derive(Clone, Copy, Debug)]
pub struct Capsule {
    pub base: Vec3,
    pub length: f32,
    pub radius: f32,
}

#[derive(Clone, Copy, Debug)]
pub struct Nearest {
    /// From the capsule's axis.
    pub distance: f32,
    /// From the triangle towards the axis.
    pub normal: Vec3,
    pub point: Vec3,
    pub node: NodeId,
    pub(super) collider: u32,
    corners: [Vec3; 3],
}

impl Capsule {
    pub fn ball(centre: Vec3, radius: f32) -> Self {
        Self {
            base: centre,
            length: 0.0,
            radius,
        }
    }

    pub fn moved(self, by: Vec3) -> Self {
        Self {
            base: self.base + by,
            ..self
        }
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::of([self.base, self.base + Vec3::Y * self.length]).grown(self.radius)
    }

    fn rounding(&self) -> f32 {
        rounding_near(self.base, self.length + self.radius)
    }

    /// A measure of boxes: no more than the square of their distance from the axis.
    #[inline(always)]
    fn gap_squared(&self) -> impl Fn(Corners) -> f32 + use<> {
        let rounding = self.rounding();
        let low = Vec3A::from(self.base) - rounding;
        let high = Vec3A::from(self.base + Vec3::Y * self.length) + rounding;
        move |(min, max)| {
            let gap = (min - high).max(low - max).max(Vec3A::ZERO);
            gap.length_squared()
        }
    }

    /// A test of boxes, which all that it touches pass.
    #[inline(always)]
    fn may_touch(&self) -> impl Fn(Corners) -> bool + use<> {
        let (gap_squared, reach) = (self.gap_squared(), self.radius * self.radius);
        move |corners| gap_squared(corners) <= reach
    }

    /// The nearest points of the triangle and of the axis, from the base, if they are less than
    /// `within` apart. In f64, because parry's iterative answer is millimetres off beside a
    /// triangle that is a kilometre wide.
    fn nearest_points(&self, corners: [Vec3; 3], within: f32) -> Option<(DVec3, DVec3)> {
        let [p, q, r] = each(corners, |corner| Vec3A::from(corner - self.base));
        let box_gap = (p.min(q).min(r) - Vec3A::Y * self.length)
            .max(-p.max(q).max(r))
            .max(Vec3A::ZERO);
        if box_gap.length_squared() > within * within * QUICK_TEST_SLACK {
            return None;
        }
        // A small triangle that lies aslant is well inside its box, and wholly beyond the plane
        // that faces the axis through one of its corners.
        let outward = p - Vec3A::Y * p.y.clamp(0.0, self.length);
        let nearest_corner = outward.dot(p).min(outward.dot(q)).min(outward.dot(r));
        let beyond = nearest_corner - outward.y.max(0.0) * self.length;
        let far = (p.abs() + q.abs() + r.abs()).max_element() + self.length;
        if beyond > (within + QUICK_TEST_ROUNDING * far) * outward.length() {
            return None;
        }
        let [a, b, c] = each(corners, |corner| corner.as_dvec3() - self.base.as_dvec3());
        let length = f64::from(self.length);
        let mut least = f64::from(within).powi(2);
        let normal = (b - a).cross(c - a);
        let area = normal.length_squared();
        // How far the axis's two ends are over the triangle's plane, times the normal's length.
        let low = -normal.dot(a);
        let high = low + normal.y * length;
        if low * high > 0.0 && low.abs().min(high.abs()).powi(2) >= least * area {
            return None;
        }
        let mut best = None;
        let mut consider = |on_triangle: DVec3, height: f64| {
            let distance = on_triangle.distance_squared(DVec3::Y * height);
            if distance < least {
                least = distance;
                best = Some((on_triangle, DVec3::Y * height));
            }
        };
        let edges = [(a, b), (b, c), (c, a)];
        if area > 0.0 {
            let nearest_to_plane = if low == high {
                0.0
            } else {
                (low / (low - high)).clamp(0.0, 1.0) * length
            };
            let foot =
                DVec3::Y * nearest_to_plane - normal * ((low + normal.y * nearest_to_plane) / area);
            if edges
                .iter()
                .all(|&(from, to)| (to - from).cross(foot - from).dot(normal) >= 0.0)
            {
                consider(foot, nearest_to_plane);
                return best;
            }
        }
        for (from, to) in edges {
            let along = to - from;
            let on_edge = |fraction: f64| {
                from + along
                    * if fraction.is_nan() {
                        0.0
                    } else {
                        fraction.clamp(0.0, 1.0)
                    }
            };
            let level = along.with_y(0.0);
            let height = on_edge(-from.dot(level) / level.length_squared())
                .y
                .clamp(0.0, length);
            let point = on_edge((DVec3::Y * height - from).dot(along) / along.length_squared());
            consider(point, point.y.clamp(0.0, length));
        }
        best
    }

    pub fn touches(&self, corners: [Vec3; 3]) -> bool {
        self.nearest_points(corners, self.radius).is_some()
    }

    fn nearest(
        &self,
        corners: [Vec3; 3],
        node: NodeId,
        collider: u32,
        within: f32,
    ) -> Option<Nearest> {
        let (on_triangle, on_axis) = self.nearest_points(corners, within)?;
        let (normal, distance) = (on_axis - on_triangle).as_vec3().normalize_and_length();
        Some(Nearest {
            distance,
            normal,
            point: self.base + on_triangle.as_vec3(),
            node,
            collider,
            corners,
        })
    }

    /// The fraction of `motion` after which the capsule first touches the triangle.
    fn time_of_contact(&self, motion: Vec3, corners: [Vec3; 3]) -> Option<f32> {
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
    /// Some triangle that the capsule touches.
    pub(crate) fn obstacle(&self, capsule: Capsule, filter: Filter) -> Option<[Vec3; 3]> {
        let mut found = None;
        self.all_where(filter, capsule.may_touch(), |corners, _| {
            if capsule.touches(corners) {
                found = Some(corners);
            }
            found.is_none()
        });
        found
    }

    /// How much of its length the capsule can have, from its base up, and touch nothing.
    pub(crate) fn clear_length(&self, mut capsule: Capsule, filter: Filter) -> f32 {
        let so_far = Cell::new(capsule);
        let may_touch = |corners| so_far.get().may_touch()(corners);
        self.all_where(filter, may_touch, |corners, _| {
            if capsule.touches(corners) {
                let mut too_long = capsule.length;
                capsule.length = 0.0;
                for _ in 0..HALVINGS {
                    let length = capsule.length.midpoint(too_long);
                    if (Capsule { length, ..capsule }).touches(corners) {
                        too_long = length;
                    } else {
                        capsule.length = length;
                    }
                }
                so_far.set(capsule);
            }
            capsule.length > 0.0
        });
        capsule.length
    }

    /// The triangle that reaches deepest into the capsule.
    pub(crate) fn deepest(&self, capsule: Capsule, filter: Filter) -> Option<Nearest> {
        self.nearest_of(capsule, capsule, capsule.radius, 0.0, filter)
    }

    /// Of the triangles that touch `among`, the one nearest to `capsule`. Tiny ones may be missed,
    /// if they are at most `grain` nearer or deeper.
    fn nearest_of(
        &self,
        among: Capsule,
        capsule: Capsule,
        within: f32,
        grain: f32,
        filter: Filter,
    ) -> Option<Nearest> {
        let mut best: Option<Nearest> = None;
        let (gap_to_among, gap_squared) = (among.gap_squared(), capsule.gap_squared());
        let cost_of_box = |corners @ (min, max): Corners| {
            let is_tiny = (max - min).cmplt(Vec3A::splat(TINY_BOX)).all();
            let grain = if is_tiny { grain } else { 0.0 };
            if gap_to_among(corners) > (among.radius - grain).powi(2) {
                return f32::MAX;
            }
            let gap = gap_squared(corners);
            if is_tiny {
                (gap.sqrt() + grain).powi(2)
            } else {
                gap
            }
        };
        self.seek_least(
            filter,
            within * within,
            cost_of_box,
            |corners, collider, _| {
                let to_beat = best.map_or(within, |best| best.distance);
                let nearer = capsule.nearest(corners, self.node_of(collider), collider, to_beat)?;
                among.touches(corners).then(|| {
                    best = Some(nearer);
                    // What is nearer only by rounding is not worth seeking, and a flat floor may
                    // have thousands of those.
                    let tie = (TIE * capsule.rounding()).min(nearer.distance / 2.0);
                    (nearer.distance - tie).powi(2)
                })
            },
        );
        best
    }

    /// If the capsule touches anything after a `motion` shorter than its radius: how far it gets
    /// first, and what it meets there. The normal is exact, since that of a shape cast tilts at a
    /// mesh's inner edges.
    pub(crate) fn sweep(
        &self,
        capsule: Capsule,
        motion: Vec3,
        filter: Filter,
    ) -> Option<(Vec3, Nearest)> {
        let end = capsule.moved(motion);
        let first = self.nearest_of(
            end,
            capsule,
            capsule.radius + motion.length() + SWEEP_SLACK,
            SWEEP_GRAIN,
            filter,
        )?;
        // The cast is slow, and slowest for a capsule that is sliding along a wall already.
        if first.distance >= capsule.radius + IN_CONTACT
            && let Some(time) = capsule.time_of_contact(motion, first.corners)
            && time.is_finite()
        {
            let travelled = motion * time;
            let met =
                self.nearest_of(end, capsule.moved(travelled), f32::MAX, SWEEP_GRAIN, filter)?;
            return Some((travelled, met));
        }
        Some((Vec3::ZERO, first))
    }
}
