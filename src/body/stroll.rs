//! Simulates a straight walk towards one point with the real character controller. It takes small
//! drops and no others.

use glam::Vec3;

use super::walker::Walker;
use super::{Body, stride};
use crate::math::{flat, plan_distance};

/// The deepest drop that a walk takes: 0.6 m, and a little for rounding.
pub const DEEPEST_DROP: f32 = 0.601;
/// Feet that are this near to their goal have arrived: horizontally, and in height.
const ARRIVED: f32 = 0.01;
const SAME_GROUND: f32 = 0.1;
/// A stride that gains less than this fraction of its length is only sliding along a wall.
const STOPPED: f32 = 0.2;
/// A drop is simulated in steps of these seconds, each of which advances by half a stride.
const FALL_STEP: f32 = 0.05;
const MOST_FALL_STEPS: u32 = 12;
/// Strides are shortened by this factor, which keeps rounding from cutting one in two.
const NEARLY_WHOLE: f32 = 0.999;

/// A simulated walk, with its length and cost so far.
pub struct Stroll {
    /// The walker is always on the ground, unless it never was.
    pub walker: Walker,
    pub length: f32,
    /// Whether the walk went down more than a step at once, so that there may be no path back.
    pub has_dropped: bool,
    /// The strides simulated, as a measure of the work done.
    pub strides: u32,
}

impl Stroll {
    pub fn from(body: &Body, feet: Vec3) -> Self {
        Self {
            walker: Walker::at(body, feet),
            length: 0.0,
            has_dropped: false,
            strides: 1,
        }
    }

    pub fn is_at(&self, goal: Vec3) -> bool {
        let feet = self.walker.feet;
        self.walker.ground.is_some()
            && plan_distance(feet, goal) <= ARRIVED
            && (feet.y - goal.y).abs() <= SAME_GROUND
    }

    /// Simulates the fall of a walker that has gone over an edge at the height `top`. Returns
    /// whether it lands within `MAX_DROP`.
    fn drop(&mut self, body: &Body, walker: &mut Walker, stride: Vec3, top: f32) -> bool {
        let has_ground = |ahead: f32| {
            body.ground_at(walker.feet + stride * ahead, body.step, DEEPEST_DROP)
                .is_some()
        };
        if !has_ground(0.0) && !has_ground(2.0) {
            return false;
        }
        for _ in 0..MOST_FALL_STEPS {
            self.strides += 2;
            walker.walk(body, stride / 2.0);
            walker.fall(body, FALL_STEP);
            if walker.ground.is_some() || top - walker.feet.y > DEEPEST_DROP {
                break;
            }
        }
        walker.ground.is_some()
    }

    /// Takes one stride towards `goal`. Returns false if the walker is there, or can get no nearer.
    pub fn advance(&mut self, body: &Body, goal: Vec3) -> bool {
        let before = self.walker.feet;
        let offset = flat(goal - before);
        if self.walker.ground.is_none() || offset.length() <= ARRIVED {
            return false;
        }
        let max_stride = NEARLY_WHOLE * stride::longest(body);
        let stride = offset.clamp_length_max(max_stride);
        let mut walker = self.walker;
        walker.walk(body, stride);
        self.strides += 1;
        if walker.ground.is_none()
            && !self.drop(body, &mut walker, offset.normalize() * max_stride, before.y)
        {
            return false;
        }
        let descent = before.y - walker.feet.y;
        if descent > DEEPEST_DROP.max(body.step) {
            return false;
        }
        self.has_dropped |= descent > body.step;
        self.length += before.distance(walker.feet);
        self.walker = walker;
        offset.length() - plan_distance(walker.feet, goal) >= STOPPED * stride.length()
    }

    /// Walks as near to `goal` as possible.
    pub fn towards(mut self, body: &Body, goal: Vec3) -> Self {
        while self.advance(body, goal) {}
        self
    }
}
