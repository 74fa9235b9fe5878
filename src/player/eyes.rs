//! How high the eyes are in the world. The room is raised for a seated player, lags behind a step,
//! and sinks where a tall player would meet the ceiling.

use glam::Vec3;

use crate::body::{Body, EYE_ROUNDING, footing, headroom};

/// The time constant with which the eyes catch up with a step.
const STEP_SMOOTHING: f32 = 0.09;
/// On stairs the eyes fall behind by at most this many steps.
const MOST_LAG_IN_STEPS: f32 = 2.0;
/// Eyes that lag by less than this have caught up.
const CAUGHT_UP: f32 = 1e-5;
/// Metres a second. They are steady, because it is acceleration that makes people ill.
const SINKING_SPEED: f32 = 0.6;
const RISING_SPEED: f32 = 0.45;
/// For somebody who sets off from right before a lintel. They may be these metres late.
const FASTEST_SINKING: f32 = 1.8;
const GRACE: f32 = 0.03;
/// The eyes are down these seconds before they need to be, which allows for speeding up.
const EARLY: f32 = 0.2;
/// Probes for what is ahead are nearer together than a head is wide, so that no lintel is missed.
const PROBE_SPACING: f32 = 0.15;
const MOST_PROBES: usize = 24;

#[derive(Clone, Copy, Default)]
pub struct EyeLevel {
    /// Raises a seated player, or one in LOCAL space, to standing height.
    pub lift: f32,
    step_lag: f32,
    /// How far a tall player is lowered.
    dip: f32,
}

/// The places along a level `way` from `feet`, as far as the first wall, each with its distance.
fn probes(body: &Body, feet: Vec3, way: Vec3) -> impl Iterator<Item = (Vec3, f32)> {
    let count = ((way.length() / PROBE_SPACING).ceil() as usize).min(MOST_PROBES);
    let stride = way / count.max(1) as f32;
    let next = move |&(feet, distance): &(Vec3, f32)| {
        let ground = footing::support(body, feet + stride, body.step, body.step);
        let next = ground.map_or(feet + stride, |ground| ground.point);
        let is_clear = body.is_clear(body.capsule(feet).base, body.capsule(next).base);
        is_clear.then_some((next, distance + stride.length()))
    };
    std::iter::successors(Some((feet, 0.0)), next).take(count + 1)
}

impl EyeLevel {
    /// The height of the room's floor, for feet at this one.
    pub fn floor_for(&self, feet_y: f32) -> f32 {
        feet_y + self.lift + self.step_lag - self.dip
    }

    pub fn dip(&self) -> f32 {
        self.dip
    }

    /// For a jump, after which there is nothing to catch up with.
    pub fn settle(&mut self) {
        self.step_lag = 0.0;
        self.dip = 0.0;
    }

    /// Takes the height that the feet have suddenly gained, and catches up with it.
    pub fn ease_steps(&mut self, body: &Body, stepped: f32, dt: f32) {
        let most = MOST_LAG_IN_STEPS * body.step;
        let lag = (self.step_lag - stepped).clamp(-most, most);
        self.step_lag = if lag.abs() < CAUGHT_UP {
            0.0
        } else {
            lag * (-dt / STEP_SMOOTHING).exp()
        };
    }

    /// Sinks ahead of what a player who moves at `velocity` is about to pass under, and rises
    /// again after it. `height` is that of their own eyes over their feet.
    pub fn anticipate(&mut self, body: &Body, feet: Vec3, velocity: Vec3, height: f32, dt: f32) {
        let over_the_body = height - body.eye_height();
        let mut wanted = 0f32;
        let mut sinking = SINKING_SPEED;
        if over_the_body > EYE_ROUNDING {
            let way = velocity * (over_the_body / SINKING_SPEED + EARLY);
            let way = way.clamp_length_max(MOST_PROBES as f32 * PROBE_SPACING);
            for (place, distance) in probes(body, feet, way) {
                let dip = headroom::early_dip_at(body, place, height);
                wanted = wanted.max(dip);
                sinking = sinking.max((dip - self.dip) * velocity.length() / (distance + GRACE));
            }
        }
        self.dip = wanted.clamp(
            self.dip - RISING_SPEED * dt,
            self.dip + sinking.min(FASTEST_SINKING) * dt,
        );
    }

    /// Brings the eyes at once out of what is over these feet, and out of the steps under them.
    /// `lean` is the level way from the feet to the head.
    pub fn keep_clear(&mut self, body: &Body, feet: Vec3, lean: Vec3, height: f32) {
        let lowest = height.min(body.step + body.radius);
        self.step_lag = self.step_lag.max(lowest - height + self.dip);
        let seen_from = lean.with_y(height + self.step_lag - self.dip);
        let excess = headroom::dip_at(&body.under_eyes(height), feet, seen_from);
        let from_lag = excess.min(self.step_lag.max(0.0));
        self.step_lag -= from_lag;
        self.dip += excess - from_lag;
    }
}
