//! Detects an airborne player who will not land: wedged, or falling past everything.

use glam::Vec3;

use crate::body::{Body, Walker};

/// A body that has stayed within this distance for these seconds, with no ground, is wedged. One
/// that slides along a gutter is not.
const WEDGED_RADIUS: f32 = 0.3;
const WEDGED_SECONDS: f32 = 1.5;
/// After this long without ground, undo helps even with no teleport to take back.
const MAX_STUMBLE_SECONDS: f32 = 0.5;
/// A fall with nothing below is ended after about 8 m: enough to see what has happened, and over
/// before it makes anyone ill.
const MAX_FALL_SECONDS: f32 = 1.25;
/// Ground that is farther down is a stray object, and a quarter of a minute away.
const MAX_FALL_DEPTH: f32 = 500.0;

/// Times how long the body has been without ground, and without moving.
#[derive(Default)]
pub struct StuckDetector {
    /// Seconds without ground.
    airborne_for: f32,
    rested_at: Vec3,
    rested_for: f32,
}

fn has_nothing_below(body: &Body, feet: Vec3) -> bool {
    let waist = body.capsule(feet).base;
    body.obstacle_between(waist, feet - Vec3::Y * MAX_FALL_DEPTH)
        .is_none_or(|below| body.is_sky_surface(&below))
}

impl StuckDetector {
    pub fn update(&mut self, walker: &Walker, dt: f32) {
        if walker.ground.is_some() {
            *self = Self::default();
            return;
        }
        self.airborne_for += dt;
        self.rested_for += dt;
        if walker.feet.distance(self.rested_at) > WEDGED_RADIUS {
            self.rested_at = walker.feet;
            self.rested_for = 0.0;
        }
    }

    /// Whether the player may want help: wedged, or airborne for longer than a stumble.
    pub fn may_be_stuck(&self, walker: &Walker) -> bool {
        self.airborne_for > MAX_STUMBLE_SECONDS || walker.wedge.is_some()
    }

    /// Whether the player must be rescued: wedged for too long, or falling with nothing below.
    pub fn needs_rescue(&self, body: &Body, walker: &Walker) -> bool {
        let is_falling = walker.wedge.is_none() && self.airborne_for >= MAX_FALL_SECONDS;
        self.rested_for >= WEDGED_SECONDS || is_falling && has_nothing_below(body, walker.feet)
    }
}
