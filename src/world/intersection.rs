//! Analytic intersection of a parabola with one AABB or one triangle. A ray is the case without
//! gravity.

use glam::{DVec3, Vec2, Vec3, Vec3A, Vec3Swizzles};

use super::curves::Parabola;
use crate::math::{is_triangle_beyond_xz, map3, rounding_error};

/// How far from its origin a cast usually ends, where the vertices may be rounded more coarsely.
const TYPICAL_CAST_LENGTH: f32 = 30.0;
/// AABBs are tested in f32, and are padded so that none is missed: by these metres, by this many
/// rounding errors, and by this fraction of the climb to the apex, which is subtracted from their
/// heights.
const AABB_PADDING: f32 = 1e-4;
const AABB_ROUNDING_ERRORS: f32 = 4.0;
const APEX_RELATIVE_ERROR: f32 = 1e-6;
/// Replaces a speed of 0, whose reciprocal would give 0 * inf on an AABB's own face.
const TINY_SPEED: f32 = 1e-20;
/// A hit on a wall's edge loses to a floor that is hit within these metres and rounding errors
/// after it.
const EDGE_TIE_DISTANCE: f32 = 1e-4;
const EDGE_TIE_ROUNDING_ERRORS: f32 = 10.0;
/// This lower limit keeps the edge delay finite for a cast that hardly moves.
const MIN_SPEED: f32 = 1e-3;
/// The early-out test of a triangle's side has this much more tolerance, so that it never overrules
/// the exact test.
const SIDE_TOLERANCE: f32 = 1e-3;
/// The residue of a sum in f64 that should be 0.
const NEARLY_ZERO: f64 = 1e-12;

/// A parabola with all that its AABB and triangle tests need precomputed.
pub struct PreparedCast {
    /// The origin, shifted so that subtracting it from an AABB's corners also pads the AABB.
    origin_for_min: Vec3A,
    origin_for_max: Vec3A,
    inverse_velocity: Vec3A,
    padding: f32,
    origin_xz: Vec2,
    /// The horizontal unit vector across the path, or zero for a vertical path.
    across: Vec2,
    is_vertical: bool,
    half_gravity: f32,
    inverse_half_gravity: f32,
    apex_time: f32,
    origin: DVec3,
    velocity: DVec3,
    /// How far outside a triangle a point still counts as on it. Vertices are rounded, so seams are
    /// never quite closed.
    margin: f64,
    /// The seconds added to the rank of a hit on the very edge of a wall, so that the floor that
    /// shares the edge wins.
    pub edge_delay: f32,
}

/// An intersection of the path with one triangle.
pub struct Intersection {
    pub t: f64,
    /// The time by which hits are ranked: `t`, plus any edge delay.
    pub rank: f32,
    /// The triangle's unit normal, facing the cast.
    pub normal: Vec3,
    pub is_backface: bool,
}

impl PreparedCast {
    /// Prepares a cast along `path`. `dilation` widens every triangle in its own plane.
    #[inline]
    pub fn new(path: &Parabola, dilation: f32) -> Self {
        let rounding = rounding_error(path.origin, TYPICAL_CAST_LENGTH);
        let apex_time = if path.gravity == 0.0 {
            0.0
        } else {
            path.velocity.y / path.gravity
        };
        let padding = AABB_PADDING
            + AABB_ROUNDING_ERRORS * rounding
            + dilation
            + APEX_RELATIVE_ERROR * (apex_time * path.velocity.y).abs();
        let velocity = Vec3A::from(path.velocity);
        let tiny = Vec3A::splat(TINY_SPEED);
        let nonzero_velocity = Vec3A::select(velocity.abs().cmplt(tiny), tiny, velocity);
        let speed = (path.velocity.length() + path.gravity.abs()).max(MIN_SPEED);
        Self {
            origin_for_min: Vec3A::from(path.origin) + padding,
            origin_for_max: Vec3A::from(path.origin) - padding,
            inverse_velocity: nonzero_velocity.recip(),
            padding,
            origin_xz: path.origin.xz(),
            across: path.velocity.xz().perp().normalize_or_zero(),
            is_vertical: path.velocity.xz() == Vec2::ZERO,
            inverse_half_gravity: 2.0 / path.gravity,
            half_gravity: 0.5 * path.gravity,
            apex_time,
            origin: path.origin.as_dvec3(),
            velocity: path.velocity.as_dvec3(),
            margin: (rounding + dilation).into(),
            edge_delay: (EDGE_TIE_DISTANCE + EDGE_TIE_ROUNDING_ERRORS * rounding) / speed,
        }
    }

    /// The slab test, extended to parabolas. Returns a time no later than the path's entry into the
    /// AABB, or `f32::MAX` if it stays out until `max_time`.
    #[inline(always)]
    pub fn aabb_entry_time<const CURVED: bool>(
        &self,
        (min, max): (Vec3A, Vec3A),
        max_time: f32,
    ) -> f32 {
        // Plain comparisons compile to one instruction each; `f32::min` spends more on NaN.
        let lesser = |a: f32, b: f32| if a < b { a } else { b };
        let greater = |a: f32, b: f32| if a > b { a } else { b };
        let low = min - self.origin_for_min;
        let high = max - self.origin_for_max;
        let at_low = low * self.inverse_velocity;
        let at_high = high * self.inverse_velocity;
        let near = at_low.min(at_high);
        let far = at_low.max(at_high);
        if !CURVED {
            let enter = greater(near.max_element(), 0.0);
            let exit = lesser(far.min_element(), max_time);
            return if enter <= exit { enter } else { f32::MAX };
        }
        // x and z are linear in t, so they give an interval.
        let enter = greater(greater(near.x, near.z), 0.0);
        let exit = lesser(lesser(far.x, far.z), max_time);
        if enter > exit {
            return f32::MAX;
        }
        // y depends only on the square of the time from the apex, so the AABB's height is a range
        // of such squares. Branches beat a branchless form here, since most AABBs then need no
        // root.
        let square_at =
            |height: f32| self.apex_time * self.apex_time - height * self.inverse_half_gravity;
        let at_bottom = square_at(low.y);
        let at_top = square_at(high.y);
        let inner = lesser(at_bottom, at_top);
        let outer = greater(at_bottom, at_top);
        let from_apex = enter - self.apex_time;
        let enter = match from_apex * from_apex {
            square if square < inner => self.apex_time + inner.sqrt(),
            square if square <= outer => return enter,
            // The root of a height that the path never reaches is NaN, which fails the last
            // comparison.
            _ if from_apex < 0.0 => self.apex_time - outer.sqrt(),
            _ => return f32::MAX,
        };
        if enter <= exit { enter } else { f32::MAX }
    }

    pub fn point_at(&self, t: f64) -> DVec3 {
        // A floor at 0 should be hit at 0, not at the rounding error of a sum.
        let point = self.origin + self.offset_at(t);
        DVec3::select(
            point.abs().cmplt(DVec3::splat(NEARLY_ZERO)),
            DVec3::ZERO,
            point,
        )
    }

    #[inline(always)]
    fn offset_at(&self, t: f64) -> DVec3 {
        (self.velocity - DVec3::Y * (f64::from(self.half_gravity) * t)) * t
    }

    /// The first intersection with a triangle, up to `max_time`, whose normal has a y of at least
    /// `min_normal_y`.
    #[inline(always)]
    pub fn intersect_triangle(
        &self,
        corners: [Vec3; 3],
        max_time: f32,
        min_normal_y: f32,
    ) -> Option<Intersection> {
        if self.is_triangle_to_one_side(corners) {
            return None;
        }
        self.solve(corners, max_time, min_normal_y)
    }

    /// An early-out test: whether the triangle is wholly to one side of the vertical plane that
    /// holds the path. Most triangles whose AABBs the path enters are.
    #[inline(always)]
    pub fn is_triangle_to_one_side(&self, corners: [Vec3; 3]) -> bool {
        if self.is_vertical {
            return is_triangle_beyond_xz(corners, self.origin_xz, self.padding);
        }
        let sides = Vec3A::from(map3(corners, |corner| {
            (corner.xz() - self.origin_xz).dot(self.across)
        }));
        let tolerance = Vec3A::splat(self.padding + SIDE_TOLERANCE);
        sides.cmpgt(tolerance).all() | sides.cmplt(-tolerance).all()
    }

    fn solve(&self, corners: [Vec3; 3], max_time: f32, min_normal_y: f32) -> Option<Intersection> {
        let [a, b, c] = map3(corners, |corner| corner.as_dvec3() - self.origin);
        let normal = (b - a).cross(c - a);
        // The distance from the plane is qa t² + qb t + qc.
        let qa = -f64::from(self.half_gravity) * normal.y;
        let qb = normal.dot(self.velocity);
        let qc = -normal.dot(a);
        let discriminant = qb * qb - 4.0 * qa * qc;
        if discriminant < 0.0 {
            return None;
        }
        // This form of the quadratic formula avoids cancellation, and a wall, where qa is 0, only
        // makes one of the roots infinite.
        let q = -0.5 * (qb + discriminant.sqrt().copysign(qb));
        let root_a = q / qa;
        let root_b = qc / q;
        let roots = if root_b < root_a {
            [root_b, root_a]
        } else {
            [root_a, root_b]
        };
        roots
            .into_iter()
            .filter(|&t| t >= 0.0 && t <= max_time.into())
            .find_map(|t| {
                let on_edge = self.classify_point([a, b, c], normal, self.offset_at(t))?;
                let slope = 2.0 * qa * t + qb;
                let is_backface = if slope == 0.0 { qa > 0.0 } else { slope > 0.0 };
                let normal = (normal.try_normalize()? * if is_backface { -1.0 } else { 1.0 })
                    .as_vec3()
                    + Vec3::ZERO;
                if normal.y < min_normal_y {
                    return None;
                }
                let delay = if on_edge {
                    self.edge_delay * normal.xz().length()
                } else {
                    0.0
                };
                Some(Intersection {
                    t,
                    rank: t as f32 + delay,
                    normal,
                    is_backface,
                })
            })
    }

    /// Tests a point of the triangle's plane. Returns `None` if it is outside the triangle, and
    /// otherwise whether it is on an edge.
    #[inline(always)]
    fn classify_point(&self, [a, b, c]: [DVec3; 3], normal: DVec3, point: DVec3) -> Option<bool> {
        let tolerance_squared = self.margin * self.margin * normal.length_squared();
        let mut on_edge = false;
        for (from, to) in [(a, b), (b, c), (c, a)] {
            let inward = (to - from).cross(point - from).dot(normal);
            let close = inward * inward <= tolerance_squared * from.distance_squared(to);
            if inward < 0.0 && !close {
                return None;
            }
            on_edge |= close;
        }
        if !on_edge {
            return Some(false);
        }
        // Widened edges meet far beyond a sharp corner, and a sliver's normal is only rounding
        // noise.
        let in_aabb = point.cmpge(a.min(b).min(c) - self.margin).all()
            && point.cmple(a.max(b).max(c) + self.margin).all();
        let min_width = f64::from(rounding_error(self.origin.as_vec3(), 1.0));
        let longest_squared = a.distance_squared(b).max(a.distance_squared(c));
        let has_width = normal.length_squared() > min_width * min_width * longest_squared;
        (in_aabb && has_width).then_some(true)
    }
}
