//! Sums up the frames' times for the session's log.

use super::pacing::{FrameTime, Pacing};
use super::session_log;

const SECONDS_PER_NOTE: f32 = 10.0;

/// The frames since the last note.
#[derive(Default)]
pub struct FrameTimes {
    frames: Vec<FrameTime>,
    seconds: f32,
}

impl FrameTimes {
    pub fn add(&mut self, frame: FrameTime, pacing: &Pacing) {
        self.frames.push(frame);
        self.seconds += frame.dt;
        if self.seconds >= SECONDS_PER_NOTE {
            self.note(pacing);
        }
    }

    fn spread(&mut self, seconds: fn(&FrameTime) -> f32) -> String {
        self.frames
            .sort_unstable_by(|a, b| seconds(a).total_cmp(&seconds(b)));
        let count = self.frames.len();
        let [median, longest] = [count / 2, count - 1].map(|at| 1e3 * seconds(&self.frames[at]));
        format!("{median:.1}/{longest:.1}")
    }

    pub fn note(&mut self, pacing: &Pacing) {
        if self.frames.is_empty() {
            return;
        }
        let apart = self.spread(|frame| frame.dt);
        let cpu = self.spread(|frame| frame.cpu);
        let gpu = self.spread(|frame| frame.gpu.unwrap_or(0.0));
        session_log::note(format_args!(
            "{} frames, median/longest ms: {apart} apart, CPU {cpu}, GPU {gpu}; \
             budget {:.1} ms, {} missed so far",
            self.frames.len(),
            1e3 * pacing.budget(),
            pacing.frame_count.missed,
        ));
        self.frames.clear();
        self.seconds = 0.0;
    }
}
