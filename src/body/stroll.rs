//! A walk towards one point by the real walker, which takes small drops and no others.

use glam::Vec3;

use super::walker::Walker;
use super::{Body, stride};
use crate::math::{flat, plan_distance};

/// 0.6 m, and a little for rounding.
pub const DEEPEST_DROP: f32 = 0.601;
/// Feet that are this near to their goal have arrived: seen from above, and in height.
const ARRIVED: f32 = 0.01;
const SAME_GROUND: f32 = 0.1;
/// A stride that gains less than this share of its length is only sliding along a wall.
const STOPPED: f32 = 0.2;
/// A drop is followed in steps of these seconds, each of which goes on by half a stride.
const FALL_STEP: f32 = 0.05;
const MOST_FALL_STEPS: u32 = 12;
/// Keeps rounding from cutting a stride in two.
const NEARLY_WHOLE: f32 = 0.999;

pub struct Stroll {
    /// It is always on the ground, unless it never was.
    pub walker: Walker,
    pub length: f32,
    /// It went down more than a step at once, so there may be no way back.
    pub has_dropped: bool,
    /// A measure of the time that it took.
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

    /// Follows a walker who has gone over an edge at the height `top`. Returns whether they land
    /// within a drop.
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

    /// Takes one stride towards `goal`. Returns false if it is there, or can get no nearer.
    pub fn advance(&mut self, body: &Body, goal: Vec3) -> bool {
        let before = self.walker.feet;
        let way = flat(goal - before);
        if self.walker.ground.is_none() || way.length() <= ARRIVED {
            return false;
        }
        let longest = NEARLY_WHOLE * stride::longest(body);
        let stride = way.clamp_length_max(longest);
        let mut walker = self.walker;
        walker.walk(body, stride);
        self.strides += 1;
        if walker.ground.is_none()
            && !self.drop(body, &mut walker, way.normalize() * longest, before.y)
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
        way.length() - plan_distance(walker.feet, goal) >= STOPPED * stride.length()
    }

    /// Goes as near to `goal` as it can.
    pub fn towards(mut self, body: &Body, goal: Vec3) -> Self {
        while self.advance(body, goal) {}
        self
    }
}
