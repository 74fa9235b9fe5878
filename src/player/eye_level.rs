//! How high the eyes are in the world. The stage is raised or lowered to a chosen eye height, lags
//! behind a step, and sinks where a tall player would meet the ceiling.

use glam::Vec3;

use crate::body::{Body, EYE_HEIGHT_TOLERANCE, footing, headroom};

/// The time constant with which the eyes catch up with a step.
const STEP_TIME_CONSTANT: f32 = 0.09;
/// On stairs the eyes fall behind by at most this many steps.
const MAX_LAG_IN_STEPS: f32 = 2.0;
/// Eyes that lag by less than this have caught up.
const LAG_EPSILON: f32 = 1e-5;
/// Vertical speeds, in metres a second. They are constant, because it is acceleration that makes
/// people ill.
const SINKING_SPEED: f32 = 0.6;
const RISING_SPEED: f32 = 0.45;
/// The speed limit for somebody who sets off from right before a lintel. The eyes may be these
/// metres late.
const MAX_SINKING_SPEED: f32 = 1.8;
const GRACE_DISTANCE: f32 = 0.03;
/// The eyes are down these seconds before they need to be, which allows for speeding up.
const LEAD_SECONDS: f32 = 0.2;
/// Probes for what is ahead are nearer together than a head is wide, so that no lintel is missed.
const PROBE_SPACING: f32 = 0.15;
const MAX_PROBES: usize = 24;

/// The vertical offsets between the feet and the stage's floor.
#[derive(Clone, Copy, Default)]
pub struct EyeLevel {
    /// The offset that brings the eyes to the chosen height, or those of a seated player, or of one
    /// in LOCAL space, to standing height.
    pub lift: f32,
    step_lag: f32,
    /// How far a tall player is lowered.
    dip: f32,
}

/// The places along a horizontal `displacement` from `feet`, as far as the first wall, each with
/// its distance.
fn probes(body: &Body, feet: Vec3, displacement: Vec3) -> impl Iterator<Item = (Vec3, f32)> {
    let count = ((displacement.length() / PROBE_SPACING).ceil() as usize).min(MAX_PROBES);
    let step = displacement / count.max(1) as f32;
    let next = move |&(feet, distance): &(Vec3, f32)| {
        let ground = footing::find_support(body, feet + step, body.step, body.step);
        let next = ground.map_or(feet + step, |ground| ground.point);
        let is_clear = body.is_clear(body.capsule(feet).base, body.capsule(next).base);
        is_clear.then_some((next, distance + step.length()))
    };
    std::iter::successors(Some((feet, 0.0)), next).take(count + 1)
}

impl EyeLevel {
    /// The height of the stage's floor, for feet at `feet_y`.
    pub fn floor_for(&self, feet_y: f32) -> f32 {
        feet_y + self.lift + self.step_lag - self.dip
    }

    pub fn dip(&self) -> f32 {
        self.dip
    }

    /// Clears the lag and the dip after a jump, when there is nothing to catch up with.
    pub fn reset_offsets(&mut self) {
        self.step_lag = 0.0;
        self.dip = 0.0;
    }

    /// Step smoothing: takes the height that the feet have suddenly gained, and catches up with it.
    pub fn smooth_steps(&mut self, body: &Body, stepped: f32, dt: f32) {
        let max_lag = MAX_LAG_IN_STEPS * body.step;
        let lag = (self.step_lag - stepped).clamp(-max_lag, max_lag);
        self.step_lag = if lag.abs() < LAG_EPSILON {
            0.0
        } else {
            lag * (-dt / STEP_TIME_CONSTANT).exp()
        };
    }

    /// Sinks ahead of what a player who moves at `velocity` is about to pass under, and rises
    /// again after it. `height` is that of their own eyes over their feet.
    pub fn anticipate_ceiling(
        &mut self,
        body: &Body,
        feet: Vec3,
        velocity: Vec3,
        height: f32,
        dt: f32,
    ) {
        let excess_height = height - body.eye_height();
        let mut wanted = 0f32;
        let mut sinking = SINKING_SPEED;
        if excess_height > EYE_HEIGHT_TOLERANCE {
            let displacement = velocity * (excess_height / SINKING_SPEED + LEAD_SECONDS);
            let displacement = displacement.clamp_length_max(MAX_PROBES as f32 * PROBE_SPACING);
            for (place, distance) in probes(body, feet, displacement) {
                let dip = headroom::early_eye_drop_at(body, place, height);
                wanted = wanted.max(dip);
                sinking =
                    sinking.max((dip - self.dip) * velocity.length() / (distance + GRACE_DISTANCE));
            }
        }
        self.dip = wanted.clamp(
            self.dip - RISING_SPEED * dt,
            self.dip + sinking.min(MAX_SINKING_SPEED) * dt,
        );
    }

    /// Brings the eyes at once out of what is over these feet, and out of the steps under them.
    /// `lean` is the horizontal offset from the feet to the head.
    pub fn keep_clear(&mut self, body: &Body, feet: Vec3, lean: Vec3, height: f32) {
        let lowest = height.min(body.step + body.radius);
        self.step_lag = self.step_lag.max(lowest - height + self.dip);
        let seen_from = lean.with_y(height + self.step_lag - self.dip);
        let excess = headroom::eye_drop_at(&body.for_eye_height(height), feet, seen_from);
        let from_lag = excess.min(self.step_lag.max(0.0));
        self.step_lag -= from_lag;
        self.dip += excess - from_lag;
    }
}
