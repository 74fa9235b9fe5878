//! The curves that can be cast: parabolas, and cubic Bézier and Catmull-Rom splines.

use glam::Vec3;

/// The limit for each curve of a spline, so that flattening with a tolerance of 0 still ends.
const MAX_SEGMENTS: u32 = 1 << 16;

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
        Self {
            origin,
            velocity,
            gravity,
        }
    }

    /// The position after `t` seconds.
    pub fn position_at(&self, t: f32) -> Vec3 {
        self.origin + (self.velocity - Vec3::Y * (0.5 * self.gravity * t)) * t
    }

    /// The velocity after `t` seconds.
    pub fn velocity_at(&self, t: f32) -> Vec3 {
        self.velocity - Vec3::Y * (self.gravity * t)
    }

    /// The rest of the parabola after `t` seconds.
    pub(crate) fn after(&self, t: f32) -> Self {
        Self::new(self.position_at(t), self.velocity_at(t), self.gravity)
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
    /// Cubic Bézier curves: a start, then two handles and an end for each. Points that are left
    /// over are ignored.
    pub fn bezier(points: &[Vec3]) -> Self {
        Self {
            spans: points.array_windows().step_by(3).copied().collect(),
        }
    }

    /// The uniform Catmull-Rom spline through all of the points, the first and the last included.
    pub fn catmull_rom(points: &[Vec3]) -> Self {
        let tangent = |at: usize| {
            let before = at.saturating_sub(1);
            let after = (at + 1).min(points.len() - 1);
            (points[after] - points[before]) / (after - before) as f32
        };
        let span = |to: usize| {
            [
                points[to - 1],
                points[to - 1] + tangent(to - 1) / 3.0,
                points[to] - tangent(to) / 3.0,
                points[to],
            ]
        };
        Self {
            spans: (1..points.len()).map(span).collect(),
        }
    }

    /// The point at `t`, which runs from 0 to the number of curves. `None` if there is no curve.
    pub fn position_at(&self, t: f32) -> Option<Vec3> {
        let index = (t as usize).min(self.spans.len().checked_sub(1)?);
        Some(evaluate_bezier(
            &self.spans[index],
            (t - index as f32).clamp(0.0, 1.0),
        ))
    }

    /// A polyline that is nowhere more than `tolerance` metres from the spline. It has at most
    /// 65,536 segments for each curve.
    pub fn flatten(&self, tolerance: f32) -> impl Iterator<Item = Vec3> {
        let rest = self.spans.iter().flat_map(move |span| {
            // Wang's bound, from the largest second difference of the control points.
            let [a, b, c, d] = *span;
            let bend = (a - 2.0 * b + c).length().max((b - 2.0 * c + d).length());
            let segments =
                ((0.75 * bend / tolerance.max(0.0)).sqrt().ceil() as u32).clamp(1, MAX_SEGMENTS);
            (1..=segments).map(move |step| evaluate_bezier(span, step as f32 / segments as f32))
        });
        self.spans
            .first()
            .map(|span| span[0])
            .into_iter()
            .chain(rest)
    }
}

/// Evaluates a cubic Bézier curve by de Casteljau's algorithm.
fn evaluate_bezier(&[a, b, c, d]: &[Vec3; 4], t: f32) -> Vec3 {
    let ab = a.lerp(b, t);
    let bc = b.lerp(c, t);
    let cd = c.lerp(d, t);
    ab.lerp(bc, t).lerp(bc.lerp(cd, t), t)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_throw_at_45_degrees_has_the_analytic_apex() {
        let arc = Parabola::new(
            Vec3::ZERO,
            Vec3::new(1.0, 1.0, 0.0).normalize() * 10.0,
            9.81,
        );
        let apex = arc.velocity.y / 9.81;
        assert!(
            arc.position_at(apex)
                .abs_diff_eq(Vec3::new(50.0, 25.0, 0.0) / 9.81, 1e-3)
        );
        assert!(arc.velocity_at(apex).y.abs() < 1e-5);
        assert_eq!(
            Vec::from_iter(arc.points(3, 0.5)),
            [0.0, 0.5, 1.0].map(|t| arc.position_at(t))
        );
    }

    fn distance_to_segment(point: Vec3, &[a, b]: &[Vec3; 2]) -> f32 {
        let along = (point - a).dot(b - a) / a.distance_squared(b);
        point.distance(a.lerp(b, along.clamp(0.0, 1.0)))
    }

    #[test]
    fn splines_flatten_within_their_tolerance() {
        let mut random = fastrand::Rng::with_seed(5);
        for tolerance in [0.1, 0.003] {
            let points =
                [(); 7].map(|()| Vec3::new(random.f32(), random.f32(), random.f32()) * 10.0 - 5.0);
            for (spline, spans) in [
                (Spline::bezier(&points), 2.0),
                (Spline::catmull_rom(&points), 6.0),
            ] {
                let line = Vec::from_iter(spline.flatten(tolerance));
                assert!(line[0].abs_diff_eq(points[0], 1e-5));
                assert!(line[line.len() - 1].abs_diff_eq(points[6], 1e-5));
                for step in 0..=600 {
                    let point = spline.position_at(step as f32 / 600.0 * spans).unwrap();
                    assert!(
                        line.array_windows()
                            .any(|segment| distance_to_segment(point, segment) <= tolerance)
                    );
                }
            }
            assert!(
                Spline::catmull_rom(&points)
                    .position_at(3.0)
                    .unwrap()
                    .abs_diff_eq(points[3], 1e-5)
            );
        }
    }

    #[test]
    fn too_few_points_make_no_spline() {
        assert_eq!(Spline::bezier(&[Vec3::ZERO; 3]).flatten(0.1).count(), 0);
        assert_eq!(Spline::catmull_rom(&[]).flatten(0.1).count(), 0);
    }
}
