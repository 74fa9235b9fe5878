//! The curves that can be cast.

use glam::Vec3;

/// For each curve of a spline, so that a tolerance of 0 still ends.
const MOST_SEGMENTS: u32 = 1 << 16;

/// The path of something thrown, under a gravity that points along -Y.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Parabola {
    /// The position at time 0.
    pub origin: Vec3,
    /// The velocity at time 0.
    pub velocity: Vec3,
    /// The downward acceleration, 9.81 on Earth.
    pub gravity: f32,
}

impl Parabola {
    /// A parabola from its parts.
    pub fn new(origin: Vec3, velocity: Vec3, gravity: f32) -> Self {
        Self { origin, velocity, gravity }
    }

    /// The position after `t` seconds.
    pub fn position_at(&self, t: f32) -> Vec3 {
        self.origin + (self.velocity - Vec3::Y * (0.5 * self.gravity * t)) * t
    }

    /// The velocity after `t` seconds.
    pub fn velocity_at(&self, t: f32) -> Vec3 {
        self.velocity - Vec3::Y * (self.gravity * t)
    }

    /// `count` points, `time_step` seconds apart, the first of which is the origin.
    pub fn points(self, count: usize, time_step: f32) -> impl ExactSizeIterator<Item = Vec3> {
        (0..count).map(move |index| self.position_at(index as f32 * time_step))
    }
}

/// A chain of cubic curves.
#[derive(Clone, Debug, PartialEq)]
pub struct Spline {
    spans: Vec<[Vec3; 4]>,
}

impl Spline {
    /// Cubic Bézier curves: a start, then two handles and an end for each. Points that are left over are ignored.
    pub fn bezier(points: &[Vec3]) -> Self {
        Self { spans: points.array_windows().step_by(3).copied().collect() }
    }

    /// The uniform Catmull-Rom spline through all of the points, the first and the last included.
    pub fn catmull_rom(points: &[Vec3]) -> Self {
        let tangent = |at: usize| {
            let before = at.saturating_sub(1);
            let after = (at + 1).min(points.len() - 1);
            (points[after] - points[before]) / (after - before) as f32
        };
        let span = |to: usize| {
            [points[to - 1], points[to - 1] + tangent(to - 1) / 3.0, points[to] - tangent(to) / 3.0, points[to]]
        };
        Self { spans: (1..points.len()).map(span).collect() }
    }

    /// The point at `t`, which runs from 0 to the number of curves. `None` if there is no curve.
    pub fn position_at(&self, t: f32) -> Option<Vec3> {
        let index = (t as usize).min(self.spans.len().checked_sub(1)?);
        Some(cubic(&self.spans[index], (t - index as f32).clamp(0.0, 1.0)))
    }

    /// A polyline that is nowhere more than `tolerance` metres from the spline. It has at most 65,536 segments
    /// for each curve.
    pub fn flatten(&self, tolerance: f32) -> impl Iterator<Item = Vec3> {
        let rest = self.spans.iter().flat_map(move |span| {
            // Wang's bound, from the largest second difference of the control points.
            let [a, b, c, d] = *span;
            let bend = (a - 2.0 * b + c).length().max((b - 2.0 * c + d).length());
            let segments = ((0.75 * bend / tolerance.max(0.0)).sqrt().ceil() as u32).clamp(1, MOST_SEGMENTS);
            (1..=segments).map(move |step| cubic(span, step as f32 / segments as f32))
        });
        self.spans.first().map(|span| span[0]).into_iter().chain(rest)
    }
}

fn cubic(&[a, b, c, d]: &[Vec3; 4], t: f32) -> Vec3 {
    let ab = a.lerp(b, t);
    let bc = b.lerp(c, t);
    let cd = c.lerp(d, t);
    ab.lerp(bc, t).lerp(bc.lerp(cd, t), t)
}
