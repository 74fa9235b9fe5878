//! From the hand's pose to the arc that is shown: an adaptive low-pass filter against tremor, and
//! hysteresis against flicker in the marker.

use glam::Vec3;

use super::controls::Intent;
use super::output::Aim;
use super::rig::Rig;
use crate::body::Body;
use crate::math::{Pose, forward, horizontal_part, wrap_angle, yaw_of};
use crate::pathfinding::{PathStatus, Pathfinder};
use crate::settings::Reach;
use crate::teleport::{Judge, Landing, Refusal, Thrower, Verdict};
use crate::world::Parabola;

/// The filter's time constant for a hand that is still.
const STILL_TIME_CONSTANT: f32 = 0.06;
/// A difference of this much is a movement, not tremor, and halves the lag. Larger ones leave next
/// to none.
const TREMOR_ANGLE: f32 = 1f32.to_radians();
/// A hand that has turned and moved less than this counts as held still.
const HOLD_ANGLE: f32 = 0.25f32.to_radians();
const HOLD_DISTANCE: f32 = 0.01;
/// A marker jumps if it moves this far, or changes height by this share of a step.
const MARKER_JUMP_DISTANCE: f32 = 0.3;
const MARKER_JUMP_IN_STEPS: f32 = 0.3;

/// The state that steadies the aim between frames.
#[derive(Default)]
pub struct Aimer {
    /// The filtered direction. It is in stage space, so that turning the rig never drags the arc
    /// behind it.
    smoothed: Option<Vec3>,
    /// The verdict that is shown, and the hand's unfiltered direction when it was new.
    held: Option<(Verdict, Vec3)>,
}

fn marker_jumps(body: &Body, from: &Landing, to: Result<Landing, Refusal>) -> bool {
    match to {
        Ok(to) => {
            (to.feet.y - from.feet.y).abs() > MARKER_JUMP_IN_STEPS * body.step
                || to.feet.distance(from.feet) > MARKER_JUMP_DISTANCE
        }
        // A blocked hand is never tremor, and must not keep a marker beyond the wall.
        Err(refusal) => refusal != Refusal::HandBlocked,
    }
}

impl Aimer {
    /// Drops the held landing, which may no longer be good, or no longer be in reach.
    pub fn release_marker(&mut self) {
        self.held = None;
    }

    /// Judges this frame's throw. `hand` is in stage space.
    pub fn aim(
        &mut self,
        judge: &Judge,
        rig: &Rig,
        hand: Pose,
        intent: &Intent,
        mut finder: Option<&mut Pathfinder>,
        dt: f32,
    ) -> Aim {
        let arc = &judge.rules().arc;
        let world_from_stage = rig.world_from_stage();
        let stance = rig.stance();
        let in_stage = if arc.smoothing {
            self.smooth(hand.forward(), dt)
        } else {
            hand.forward()
        };
        let direction = world_from_stage.rotation * in_stage;
        let hand = world_from_stage * hand;
        let body = rig.ducked_body(&judge.body());
        let thrower = Thrower {
            head: stance.head,
            feet_y: stance.feet.y,
            height: body.height,
            through: intent.through,
            waived: &[],
        };
        let mut find_path = |feet| match &mut finder {
            Some(finder) => finder.find_path(&judge.body(), &body, feet),
            None => PathStatus::Found,
        };
        let mut verdict = judge.throw_with(
            thrower,
            rig.throw_origin(hand.position),
            direction * arc.speed,
            &mut find_path,
        );
        if rig.head_collision.in_wall {
            verdict = verdict.with_head_in_wall();
        }
        if arc.smoothing {
            // Something may have moved into the old arc, or the path to its landing may be gone.
            let may_have_changed =
                judge.is_in_motion() || judge.rules().teleport.reach == Reach::Walkable;
            let still_lands = |arc: &Parabola, landing: &Landing| {
                if !may_have_changed {
                    // The player may have stood up.
                    return body.fits(landing.feet);
                }
                let again = judge.throw_with(thrower, arc.origin, arc.velocity, &mut find_path);
                again
                    .outcome
                    .is_ok_and(|again| again.feet.distance(landing.feet) <= HOLD_DISTANCE)
            };
            verdict = self.apply_hysteresis(&body, verdict, hand.forward(), still_lands);
        }

        let anchor_yaw = verdict.outcome.ok().and_then(|landing| landing.facing);
        let arc_yaw = || {
            yaw_of(
                horizontal_part(direction)
                    .try_normalize()
                    .unwrap_or(forward(stance.yaw)),
            )
        };
        let chosen = anchor_yaw.or(intent.roll.map(|roll| arc_yaw() + roll));
        Aim {
            verdict,
            facing: chosen.map_or(stance.yaw, wrap_angle),
            turns: chosen.is_some(),
        }
    }

    fn smooth(&mut self, direction: Vec3, dt: f32) -> Vec3 {
        let last = self.smoothed.unwrap_or(direction);
        let time_constant =
            STILL_TIME_CONSTANT / (1.0 + (last.distance(direction) / TREMOR_ANGLE).powi(2));
        let smoothed = direction
            .lerp(last, (-dt / time_constant).exp())
            .normalize_or(direction);
        self.smoothed = Some(smoothed);
        smoothed
    }

    /// Keeps the last landing while an aim that has hardly moved would send the marker somewhere
    /// else entirely.
    fn apply_hysteresis(
        &mut self,
        body: &Body,
        verdict: Verdict,
        direction: Vec3,
        still_lands: impl FnOnce(&Parabola, &Landing) -> bool,
    ) -> Verdict {
        if let Some((held, held_direction)) = self.held
            && let Ok(landing) = &held.outcome
            && held.breach.is_some() == verdict.breach.is_some()
            && direction.distance(held_direction) <= HOLD_ANGLE
            && verdict.arc.origin.distance(held.arc.origin) <= HOLD_DISTANCE
            && marker_jumps(body, landing, verdict.outcome)
            && still_lands(&held.arc, landing)
        {
            return held;
        }
        self.held = Some((verdict, direction));
        verdict
    }
}
