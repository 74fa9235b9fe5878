//! Simulates a straight walk towards one point with the real character controller. It takes small
//! drops and no others.

use glam::Vec3;

use super::walker::Walker;
use super::{Body, stride};
use crate::math::{horizontal_distance, horizontal_part};

/// The deepest drop that a walk takes: 0.6 m, and a little for rounding.
pub const MAX_DROP: f32 = 0.601;
/// Feet that are this near to their goal have arrived: horizontally, and in height.
const ARRIVAL_DISTANCE: f32 = 0.01;
const ARRIVAL_HEIGHT: f32 = 0.1;
/// A stride that gains less than this fraction of its length is only sliding along a wall.
const MIN_PROGRESS_FRACTION: f32 = 0.2;
/// A drop is simulated in steps of these seconds, each of which advances by half a stride.
const FALL_TIME_STEP: f32 = 0.05;
const MAX_FALL_STEPS: u32 = 12;
/// Strides are shortened by this factor, which keeps rounding from cutting one in two.
const STRIDE_SCALE: f32 = 0.999;

/// A simulated walk, with its length and cost so far.
pub struct SimulatedWalk {
    /// The walker is always on the ground, unless it never was.
    pub walker: Walker,
    pub length: f32,
    /// Whether the walk went down more than a step at once, so that there may be no path back.
    pub has_dropped: bool,
    /// The strides simulated, as a measure of the work done.
    pub strides: u32,
}

impl SimulatedWalk {
    pub fn new(body: &Body, feet: Vec3) -> Self {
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
            && horizontal_distance(feet, goal) <= ARRIVAL_DISTANCE
            && (feet.y - goal.y).abs() <= ARRIVAL_HEIGHT
    }

    /// Simulates the fall of a walker that has gone over an edge at the height `top`. Returns
    /// whether it lands within `MAX_DROP`.
    fn simulate_drop(&mut self, body: &Body, walker: &mut Walker, stride: Vec3, top: f32) -> bool {
        let has_ground = |ahead: f32| {
            body.ground_at(walker.feet + stride * ahead, body.step, MAX_DROP)
                .is_some()
        };
        if !has_ground(0.0) && !has_ground(2.0) {
            return false;
        }
        for _ in 0..MAX_FALL_STEPS {
            self.strides += 2;
            walker.walk(body, stride / 2.0);
            walker.fall(body, FALL_TIME_STEP);
            if walker.ground.is_some() || top - walker.feet.y > MAX_DROP {
                break;
            }
        }
        walker.ground.is_some()
    }

    /// Takes one stride towards `goal`. Returns false if the walker is there, or can get no nearer.
    pub fn advance(&mut self, body: &Body, goal: Vec3) -> bool {
        let before = self.walker.feet;
        let offset = horizontal_part(goal - before);
        if self.walker.ground.is_none() || offset.length() <= ARRIVAL_DISTANCE {
            return false;
        }
        let max_stride = STRIDE_SCALE * stride::max_length(body);
        let stride = offset.clamp_length_max(max_stride);
        let mut walker = self.walker;
        walker.walk(body, stride);
        self.strides += 1;
        if walker.ground.is_none()
            && !self.simulate_drop(body, &mut walker, offset.normalize() * max_stride, before.y)
        {
            return false;
        }
        let descent = before.y - walker.feet.y;
        if descent > MAX_DROP.max(body.step) {
            return false;
        }
        self.has_dropped |= descent > body.step;
        self.length += before.distance(walker.feet);
        self.walker = walker;
        offset.length() - horizontal_distance(walker.feet, goal)
            >= MIN_PROGRESS_FRACTION * stride.length()
    }

    /// Walks as near to `goal` as possible.
    pub fn walk_towards(mut self, body: &Body, goal: Vec3) -> Self {
        while self.advance(body, goal) {}
        self
    }
}
