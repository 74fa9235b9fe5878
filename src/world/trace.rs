//! The exact meeting of a parabola with one box or one triangle. A straight line is the case
//! without gravity.

use glam::{DVec3, Vec2, Vec3, Vec3A, Vec3Swizzles};

use super::curves::Parabola;
use crate::math::{each, is_clear_of, rounding_near};

/// How far from its origin a cast usually ends, where the vertices may be rounded more coarsely.
const USUAL_REACH: f32 = 30.0;
/// Boxes are tested in f32, and are padded so that none is missed: by these metres, by this many
/// roundings, and by this share of the climb to the apex, which is subtracted from their heights.
const BOX_PADDING: f32 = 1e-4;
const BOX_ROUNDINGS: f32 = 4.0;
const APEX_ERROR: f32 = 1e-6;
/// Stands in for a speed of 0, whose reciprocal would make 0 * inf of a box's own face.
const TINY_SPEED: f32 = 1e-20;
/// A wall's edge gives way to a floor that is met within these metres and roundings after it.
const EDGE_REACH: f32 = 1e-4;
const EDGE_ROUNDINGS: f32 = 10.0;
/// Keeps that delay finite for a cast that hardly moves.
const LEAST_SPEED: f32 = 1e-3;
/// The quick test of a triangle's side lets this much more pass, so that it never overrules the
/// exact one.
const SIDE_SLACK: f32 = 1e-3;
/// What is left of a sum in f64 that should be 0.
const NEARLY_ZERO: f64 = 1e-12;

pub struct Trace {
    /// The origin, shifted so that subtracting it from a box's corners also pads the box.
    from_min: Vec3A,
    from_max: Vec3A,
    per_velocity: Vec3A,
    padding: f32,
    plan_origin: Vec2,
    /// The level unit vector across the path, or zero for a vertical one.
    across: Vec2,
    is_plumb: bool,
    half_gravity: f32,
    per_half_gravity: f32,
    apex_time: f32,
    origin: DVec3,
    velocity: DVec3,
    /// How far outside a triangle still counts as on it. Vertices are rounded, so seams are never
    /// quite closed.
    margin: f64,
    /// What a hit on the very edge of a wall loses, in seconds, to the floor that shares the edge.
    pub edge_delay: f32,
}

pub struct Crossing {
    pub t: f64,
    /// The time by which hits are ranked.
    pub rank: f32,
    /// Facing the cast.
    pub normal: Vec3,
    pub from_behind: bool,
}

impl Trace {
    /// `girth` widens every triangle in its own plane.
    #[inline]
    pub fn new(path: &Parabola, girth: f32) -> Self {
        let rounding = rounding_near(path.origin, USUAL_REACH);
        let apex_time = if path.gravity == 0.0 {
            0.0
        } else {
            path.velocity.y / path.gravity
        };
        let padding = BOX_PADDING
            + BOX_ROUNDINGS * rounding
            + girth
            + APEX_ERROR * (apex_time * path.velocity.y).abs();
        let velocity = Vec3A::from(path.velocity);
        let tiny = Vec3A::splat(TINY_SPEED);
        let moving = Vec3A::select(velocity.abs().cmplt(tiny), tiny, velocity);
        let speed = (path.velocity.length() + path.gravity.abs()).max(LEAST_SPEED);
        Self {
            from_min: Vec3A::from(path.origin) + padding,
            from_max: Vec3A::from(path.origin) - padding,
            per_velocity: moving.recip(),
            padding,
            plan_origin: path.origin.xz(),
            across: path.velocity.xz().perp().normalize_or_zero(),
            is_plumb: path.velocity.xz() == Vec2::ZERO,
            per_half_gravity: 2.0 / path.gravity,
            half_gravity: 0.5 * path.gravity,
            apex_time,
            origin: path.origin.as_dvec3(),
            velocity: path.velocity.as_dvec3(),
            margin: (rounding + girth).into(),
            edge_delay: (EDGE_REACH + EDGE_ROUNDINGS * rounding) / speed,
        }
    }

    /// A time no later than the path's entry into the box, or `f32::MAX` if it stays out until
    /// `latest`.
    #[inline(always)]
    pub fn enters<const CURVED: bool>(&self, (min, max): (Vec3A, Vec3A), latest: f32) -> f32 {
        // Plain comparisons compile to one instruction each; `f32::min` spends more on NaN.
        let lesser = |a: f32, b: f32| if a < b { a } else { b };
        let greater = |a: f32, b: f32| if a > b { a } else { b };
        let low = min - self.from_min;
        let high = max - self.from_max;
        let at_low = low * self.per_velocity;
        let at_high = high * self.per_velocity;
        let near = at_low.min(at_high);
        let far = at_low.max(at_high);
        if !CURVED {
            let enter = greater(near.max_element(), 0.0);
            let leave = lesser(far.min_element(), latest);
            return if enter <= leave { enter } else { f32::MAX };
        }
        // x and z are linear in t, so they give an interval.
        let enter = greater(greater(near.x, near.z), 0.0);
        let leave = lesser(lesser(far.x, far.z), latest);
        if enter > leave {
            return f32::MAX;
        }
        // y depends only on the square of the time from the apex, so the box's height is a range of
        // such squares. Branches beat a branchless form here, since most boxes then need no root.
        let square_at =
            |level: f32| self.apex_time * self.apex_time - level * self.per_half_gravity;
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
        if enter <= leave { enter } else { f32::MAX }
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

    /// The first crossing of a triangle up to `latest` whose normal has a y of at least
    /// `least_normal_y`.
    #[inline(always)]
    pub fn crosses(
        &self,
        corners: [Vec3; 3],
        latest: f32,
        least_normal_y: f32,
    ) -> Option<Crossing> {
        if self.is_beside(corners) {
            return None;
        }
        self.solve(corners, latest, least_normal_y)
    }

    /// The path lies in an upright plane, and most triangles whose boxes it meets are wholly to one
    /// side of that.
    #[inline(always)]
    pub fn is_beside(&self, corners: [Vec3; 3]) -> bool {
        if self.is_plumb {
            return is_clear_of(corners, self.plan_origin, self.padding);
        }
        let sides = Vec3A::from(each(corners, |corner| {
            (corner.xz() - self.plan_origin).dot(self.across)
        }));
        let slack = Vec3A::splat(self.padding + SIDE_SLACK);
        sides.cmpgt(slack).all() | sides.cmplt(-slack).all()
    }

    fn solve(&self, corners: [Vec3; 3], latest: f32, least_normal_y: f32) -> Option<Crossing> {
        let [a, b, c] = each(corners, |corner| corner.as_dvec3() - self.origin);
        let normal = (b - a).cross(c - a);
        // The distance from the plane is qa t² + qb t + qc.
        let qa = -f64::from(self.half_gravity) * normal.y;
        let qb = normal.dot(self.velocity);
        let qc = -normal.dot(a);
        let discriminant = qb * qb - 4.0 * qa * qc;
        if discriminant < 0.0 {
            return None;
        }
        // This form of the roots loses no digits, and a wall, where qa is 0, only makes one of them
        // infinite.
        let q = -0.5 * (qb + discriminant.sqrt().copysign(qb));
        let one = q / qa;
        let other = qc / q;
        let roots = if other < one {
            [other, one]
        } else {
            [one, other]
        };
        roots
            .into_iter()
            .filter(|&t| t >= 0.0 && t <= latest.into())
            .find_map(|t| {
                let on_edge = self.holds([a, b, c], normal, self.offset_at(t))?;
                let slope = 2.0 * qa * t + qb;
                let from_behind = if slope == 0.0 { qa > 0.0 } else { slope > 0.0 };
                let normal = (normal.try_normalize()? * if from_behind { -1.0 } else { 1.0 })
                    .as_vec3()
                    + Vec3::ZERO;
                if normal.y < least_normal_y {
                    return None;
                }
                let delay = if on_edge {
                    self.edge_delay * normal.xz().length()
                } else {
                    0.0
                };
                Some(Crossing {
                    t,
                    rank: t as f32 + delay,
                    normal,
                    from_behind,
                })
            })
    }

    /// Whether a point of the triangle's plane is on the triangle, and then whether it is on an
    /// edge.
    #[inline(always)]
    fn holds(&self, [a, b, c]: [DVec3; 3], normal: DVec3, point: DVec3) -> Option<bool> {
        let slack = self.margin * self.margin * normal.length_squared();
        let mut on_edge = false;
        for (from, to) in [(a, b), (b, c), (c, a)] {
            let inward = (to - from).cross(point - from).dot(normal);
            let close = inward * inward <= slack * from.distance_squared(to);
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
        let in_box = point.cmpge(a.min(b).min(c) - self.margin).all()
            && point.cmple(a.max(b).max(c) + self.margin).all();
        let hair = f64::from(rounding_near(self.origin.as_vec3(), 1.0));
        let longest_squared = a.distance_squared(b).max(a.distance_squared(c));
        let has_width = normal.length_squared() > hair * hair * longest_squared;
        (in_box && has_width).then_some(true)
    }
}
