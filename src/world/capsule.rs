//! An upright capsule against the world: exact distances, and rapier's shape cast for the time of
//! contact.

use glam::{DVec3, Vec3, Vec3A};
use rapier3d::parry::math::Pose as RapierPose;
use rapier3d::parry::query::ShapeCastOptions;
use rapier3d::parry::query::details::cast_shapes_support_map_support_map;
use rapier3d::parry::shape::{Capsule as RapierCapsule, Triangle};

use super::World;
use super::collider::NodeId;
use super::filter::Filter;
use crate::math::{Bounds, each};

/// The quick test in f32 lets this factor more pass, so that it never overrules the exact one.
const QUICK_TEST_SLACK: f32 = 1.001;
/// A sweep looks this much farther than the capsule can reach, for the same reason.
const SWEEP_SLACK: f32 = 1e-3;
/// A capsule this near to a triangle counts as sliding along it.
const IN_CONTACT: f32 = 2e-3;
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
        Bounds {
            min: self.base,
            max: self.base + Vec3::Y * self.length,
        }
        .grown(self.radius)
    }

    /// The nearest points of the triangle and of the axis, from the base, if they are less than
    /// `within` apart. In f64, because rapier's iterative answer is millimetres off beside a
    /// triangle that is a kilometre wide.
    fn nearest_points(&self, corners: [Vec3; 3], within: f32) -> Option<(DVec3, DVec3)> {
        let [p, q, r] = each(corners, |corner| Vec3A::from(corner - self.base));
        let box_gap = (p.min(q).min(r) - Vec3A::Y * self.length)
            .max(-p.max(q).max(r))
            .max(Vec3A::ZERO);
        if box_gap.length_squared() > within * within * QUICK_TEST_SLACK {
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
        let capsule = RapierCapsule::new(Vec3::ZERO, Vec3::Y * self.length, self.radius);
        let triangle = Triangle::new(a, b, c);
        let options = ShapeCastOptions {
            compute_impact_geometry_on_penetration: false,
            ..ShapeCastOptions::with_max_time_of_impact(1.0)
        };
        cast_shapes_support_map_support_map(
            &RapierPose::IDENTITY,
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
        self.all_near(capsule.bounds(), filter, |corners, _| {
            if capsule.touches(corners) {
                found = Some(corners);
            }
            found.is_none()
        });
        found
    }

    /// How much of its length the capsule can have, from its base up, and touch nothing.
    pub(crate) fn clear_length(&self, mut capsule: Capsule, filter: Filter) -> f32 {
        self.all_near(capsule.bounds(), filter, |corners, _| {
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
            }
            capsule.length > 0.0
        });
        capsule.length
    }

    /// The triangle that reaches deepest into the capsule.
    pub(crate) fn deepest(&self, capsule: Capsule, filter: Filter) -> Option<Nearest> {
        self.nearest_of(capsule, capsule, capsule.radius, filter)
    }

    /// Of the triangles that touch `among`, the one nearest to `capsule`.
    fn nearest_of(
        &self,
        among: Capsule,
        capsule: Capsule,
        within: f32,
        filter: Filter,
    ) -> Option<Nearest> {
        let mut best: Option<Nearest> = None;
        self.all_near(among.bounds(), filter, |corners, collider| {
            let to_beat = best.map_or(within, |best| best.distance);
            let nearer = capsule.nearest(corners, self.node_of(collider), collider, to_beat);
            if nearer.is_some() && among.touches(corners) {
                best = nearer;
            }
            true
        });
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
            filter,
        )?;
        // The cast is slow, and slowest for a capsule that is sliding along a wall already.
        if first.distance >= capsule.radius + IN_CONTACT
            && let Some(time) = capsule.time_of_contact(motion, first.corners)
            && time.is_finite()
        {
            let travelled = motion * time;
            let met = self.nearest_of(end, capsule.moved(travelled), f32::MAX, filter)?;
            return Some((travelled, met));
        }
        Some((Vec3::ZERO, first))
    }
}
