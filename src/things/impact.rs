//! Finds the moments at which a thing hits something, from the jumps in its velocity.
//!
//! rapier's collision events tell of a contact that begins, which may be well before the blow, and say
//! nothing when a box that lies on one edge falls flat.

use glam::Vec3;

/// A smaller jump, in metres a second, is no impact. A fall of 5 mm gives this.
const MIN_SPEED: f32 = 0.3;
/// An impact is also this many times the recent jumps, so that a thing that is pressed against a
/// wall or dragged hits only once. Those fade to this share with each step.
const ONSET_RATIO: f32 = 2.0;
const FADE_PER_STEP: f32 = 0.8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Impact {
    /// The middle of the thing.
    pub at: Vec3,
    /// The change of its velocity, in metres a second.
    pub speed: f32,
    /// Its longest side.
    pub size: f32,
}

#[derive(Default)]
pub struct ImpactDetector {
    /// The velocity with which the thing began the step. It is zero for one that was asleep.
    velocity: Vec3,
    recent_jump: f32,
}

impl ImpactDetector {
    pub fn begin_step(&mut self, velocity: Vec3) {
        self.velocity = velocity;
    }

    /// Returns the jump in the velocity, if that was sudden.
    pub fn end_step(&mut self, velocity: Vec3) -> Option<f32> {
        let jump = velocity.distance(std::mem::take(&mut self.velocity));
        let recent = self.recent_jump * FADE_PER_STEP;
        self.recent_jump = recent.max(jump);
        (jump > MIN_SPEED + ONSET_RATIO * recent).then_some(jump)
    }
}
