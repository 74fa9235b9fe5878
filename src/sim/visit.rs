//! Whether anyone is there, and how long their turn has lasted.

use super::input::{Input, Pose};

/// A headset on a table trembles less than this, and one on a head more.
const STILL: (f32, f32) = (0.02, 0.03);

#[derive(Default)]
pub(super) struct Visit {
    resting: Option<Input>,
    /// Seconds without input or head motion.
    pub idle: f32,
    /// Seconds since the first input of this turn.
    pub played: Option<f32>,
}

impl Visit {
    pub fn observe(&mut self, input: &Input, dt: f32) {
        let resting = self.resting.get_or_insert(*input);
        let moved = |a: Option<Pose>, b: Option<Pose>| {
            a.zip(b).is_some_and(|(a, b)| {
                a.position.distance(b.position) > STILL.0 || a.forward().distance(b.forward()) > STILL.1
            })
        };
        let hands_busy = input.hands().into_iter().zip(resting.hands()).any(|(now, then)| {
            now.trigger > 0.3 || now.stick.length() > 0.3 || now.undo || now.menu || moved(now.aim, then.aim)
        });
        self.idle += dt;
        self.played = self.played.map(|played| played + dt);
        if hands_busy || moved(input.head, resting.head) {
            (*resting, self.idle) = (*input, 0.0);
            self.played.get_or_insert(0.0);
        } else if resting.head.is_none() {
            *resting = *input;
        }
    }
}
