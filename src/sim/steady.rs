//! Takes the tremor out of an aim, and the flicker out of its marker.

use glam::Vec3;

use crate::teleport::{Judge, Refusal, Verdict};

/// The filter's time constant for a hand that is still.
const STILL_LAG: f32 = 0.06;
/// A difference of this much is a movement, not tremor, and halves the lag. Larger ones leave next to none.
const TREMOR: f32 = 1f32.to_radians();
const HOLD_ANGLE: f32 = 0.25f32.to_radians();
const HOLD_DISTANCE: f32 = 0.01;

/// A low-pass filter on a direction in stage space, so that turning the rig never drags the arc behind it.
#[derive(Default)]
pub(super) struct Smoother(Option<Vec3>);

impl Smoother {
    pub fn smooth(&mut self, direction: Vec3, dt: f32) -> Vec3 {
        let last = self.0.unwrap_or(direction);
        let lag = STILL_LAG / (1.0 + (last.distance(direction) / TREMOR).powi(2));
        *self.0.insert(direction.lerp(last, (-dt / lag).exp()).normalize_or(direction))
    }
}

/// Keeps the last landing while an aim that has hardly moved would send the marker somewhere else entirely.
#[derive(Default)]
pub(super) struct Hold(Option<(Verdict, Vec3)>);

impl Hold {
    /// `direction` is the hand's own, before smoothing.
    pub fn steady(&mut self, judge: &Judge, verdict: Verdict, direction: Vec3) -> Verdict {
        if let Some((held @ Verdict { outcome: Ok(landing), .. }, held_direction)) = self.0 {
            let still = direction.distance(held_direction) <= HOLD_ANGLE
                && verdict.arc.origin.distance(held.arc.origin) <= HOLD_DISTANCE;
            let leaps = match verdict.outcome {
                Ok(new) => {
                    (new.feet.y - landing.feet.y).abs() > 0.3 * judge.rules().body.step
                        || new.feet.distance(landing.feet) > 0.3
                }
                Err(refusal) => refusal != Refusal::HandBlocked,
            };
            if still && leaps {
                return held;
            }
        }
        self.0 = Some((verdict, direction));
        verdict
    }
}
