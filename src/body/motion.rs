//! Two pieces of walking that are useful alone: moving along a slope, and following a target
//! velocity.

use glam::Vec3;

/// Lays a level `wish` onto ground with this `normal`. The result has the wish's heading as seen
/// from above, and its length. (A plain projection veers downhill on a diagonal, and loses speed.)
/// On a wall it is zero.
///
/// ```
/// use arcstep::{along_slope, glam::Vec3};
/// let uphill = along_slope(Vec3::new(2.0, 0.0, 0.0), Vec3::new(-0.6, 0.8, 0.0));
/// assert!(uphill.abs_diff_eq(Vec3::new(1.6, 1.2, 0.0), 1e-6));
/// ```
pub fn along_slope(wish: Vec3, normal: Vec3) -> Vec3 {
    let horizontal = wish.with_y(0.0);
    horizontal
        .with_y(-normal.dot(horizontal) / normal.y)
        .normalize_or_zero()
        * horizontal.length()
}

/// Accelerates at `response * (target - velocity)`. The equation is solved rather than stepped, so
/// it never overshoots, and any split of a second into frames gives the same motion.
///
/// ```
/// use arcstep::{VelocityFollower, glam::Vec3};
/// let (velocity, _travelled) = VelocityFollower::new(10.0).advance(Vec3::ZERO, Vec3::X, 0.1);
/// assert!((velocity.x - 0.632).abs() < 1e-3);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VelocityFollower {
    response: f32,
}

impl VelocityFollower {
    /// A follower whose `response` is per second: 63% of a difference is gone after `1 / response`
    /// seconds. Below 0 counts as 0.
    pub fn new(response: f32) -> Self {
        Self {
            response: if response > 0.0 {
                response.min(f32::MAX)
            } else {
                0.0
            },
        }
    }

    /// The fraction of a difference in velocity that is gone after `dt`, by exponential decay.
    fn decay_fraction(&self, dt: f32) -> f32 {
        -(-self.response * dt).exp_m1()
    }

    /// The velocity after `dt` seconds, and the distance covered in them.
    pub fn advance(&self, velocity: Vec3, target: Vec3, dt: f32) -> (Vec3, Vec3) {
        let decay = self.decay_fraction(dt);
        let lag = if decay > 0.0 {
            decay / self.response
        } else {
            dt
        };
        (
            target + (velocity - target) * (1.0 - decay),
            target * dt + (velocity - target) * lag,
        )
    }

    /// The force that does the same to a body of this `mass` when a physics engine holds it for a
    /// step of `dt` seconds. With a `dt` of 0 it is `mass * response * (target - velocity)`.
    pub fn force(&self, mass: f32, velocity: Vec3, target: Vec3, dt: f32) -> Vec3 {
        (target - velocity)
            * mass
            * if dt > 0.0 {
                self.decay_fraction(dt) / dt
            } else {
                self.response
            }
    }
}
