//! Dynamic resolution: how much of the eyes' images is drawn. A softer frame is better than a late
//! one.

/// The lowest scale of each side. A quarter of the pixels is as soft as text can be read.
pub const MIN_SCALE: f32 = 0.5;
/// The scale moves in steps of this, and rises by at most this many at a time.
const SCALE_STEP: f32 = 0.05;
const MAX_STEPS_UP: f32 = 2.0;
/// A *load* is the fraction of the display's period that the GPU took. The runtime needs the rest.
const MAX_LOAD: f32 = 0.9;
pub const TARGET_LOAD: f32 = 0.78;
/// Under this load, the runtime has ample room for its compositor and its encoder. A frame that is
/// missed then has another cause, such as the network, which fewer pixels would not help.
pub const LOW_LOAD: f32 = 0.5;
/// The scale drops by `STEPS_DOWN_FOR_MISSES` once this many missed frames have piled up. They are
/// forgotten at `MISSES_FORGOTTEN_PER_SECOND`.
const MISSES_TO_DROP: f32 = 3.0;
const MISSES_FORGOTTEN_PER_SECOND: f32 = 1.0;
const STEPS_DOWN_FOR_MISSES: f32 = 2.0;
/// The times of frames that were in flight at a change say nothing about the new scale.
const FRAMES_IN_FLIGHT: u32 = 3;
/// The scale drops after this many overloaded frames in a row. One or two are a shadow map or an
/// upload, which fewer pixels would not help.
const OVERLOADED_FRAMES_TO_DROP: u32 = 3;
/// The seconds of headroom before the scale rises. They double (exponential backoff) whenever a
/// rise has to be taken back within `RISE_TRIAL_SECONDS`.
const MIN_RISE_DELAY: f32 = 2.0;
const MAX_RISE_DELAY: f32 = 64.0;
const RISE_TRIAL_SECONDS: f32 = 10.0;

/// Chooses the render scale from the GPU's frame times, and from the frames that were missed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DynamicResolution {
    pub scale: f32,
    frames_since_change: u32,
    /// How many of the latest frames were all overloaded, and the lowest load among them.
    overload: (u32, f32),
    /// For how many seconds there has been headroom for a step up, and the highest load in those.
    headroom: (f32, f32),
    /// The missed frames that have not been forgotten yet.
    misses: f32,
    /// The seconds of headroom that the next rise needs.
    rise_delay: f32,
    seconds_since_rise: f32,
}

impl Default for DynamicResolution {
    fn default() -> Self {
        Self {
            scale: 1.0,
            frames_since_change: 0,
            overload: (0, f32::MAX),
            headroom: (0.0, 0.0),
            misses: 0.0,
            rise_delay: MIN_RISE_DELAY,
            seconds_since_rise: f32::INFINITY,
        }
    }
}

impl DynamicResolution {
    /// The scale at which this load would become `TARGET_LOAD`, if all of it were per pixel.
    fn scale_for_target_load(&self, load: f32) -> f32 {
        let steps = (self.scale * (TARGET_LOAD / load).sqrt() / SCALE_STEP).floor();
        (steps * SCALE_STEP).clamp(MIN_SCALE, 1.0)
    }

    fn with_scale(self, scale: f32) -> Self {
        Self {
            scale,
            rise_delay: self.rise_delay,
            seconds_since_rise: self.seconds_since_rise,
            ..Self::default()
        }
    }

    /// The state after one more frame, which took the GPU `gpu_seconds` of the display's `period`.
    #[must_use]
    pub fn after_frame(mut self, gpu_seconds: f32, period: f32, was_missed: bool) -> Self {
        let load = gpu_seconds / period;
        self.seconds_since_rise += period;
        self.frames_since_change = self.frames_since_change.saturating_add(1);
        if self.frames_since_change <= FRAMES_IN_FLIGHT || !(load > 0.0 && load.is_finite()) {
            return self;
        }
        if load > MAX_LOAD {
            return self.after_overloaded_frame(load);
        }
        self.overload = Self::default().overload;
        self.misses = (self.misses - MISSES_FORGOTTEN_PER_SECOND * period).max(0.0);
        self.misses = (self.misses + f32::from(was_missed)).min(MISSES_TO_DROP);
        let keeps_missing = self.misses >= MISSES_TO_DROP;
        if keeps_missing && load > LOW_LOAD {
            let steps = (self.scale / SCALE_STEP).round() - STEPS_DOWN_FOR_MISSES;
            return self.dropped_to((steps * SCALE_STEP).max(MIN_SCALE));
        }
        if keeps_missing || self.scale_for_target_load(load) <= self.scale {
            self.headroom = Self::default().headroom;
            return self;
        }
        self.headroom = (self.headroom.0 + period, self.headroom.1.max(load));
        if self.headroom.0 < self.rise_delay {
            return self;
        }
        if self.seconds_since_rise.is_finite() {
            // The last rise has held.
            self.rise_delay = (self.rise_delay / 2.0).max(MIN_RISE_DELAY);
        }
        self.seconds_since_rise = 0.0;
        let max_scale = ((self.scale / SCALE_STEP).round() + MAX_STEPS_UP) * SCALE_STEP;
        self.with_scale(self.scale_for_target_load(self.headroom.1).min(max_scale))
    }

    fn after_overloaded_frame(mut self, load: f32) -> Self {
        self.overload = (self.overload.0 + 1, self.overload.1.min(load));
        if self.overload.0 < OVERLOADED_FRAMES_TO_DROP {
            return self;
        }
        self.dropped_to(self.scale_for_target_load(self.overload.1))
    }

    fn dropped_to(mut self, scale: f32) -> Self {
        if self.seconds_since_rise < RISE_TRIAL_SECONDS {
            self.rise_delay = (2.0 * self.rise_delay).min(MAX_RISE_DELAY);
        }
        self.seconds_since_rise = f32::INFINITY;
        self.with_scale(scale)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RATE: usize = 90;

    /// Simulates a run, and returns the scale and the load of each frame. `load_at` is given the
    /// seconds and the scale, and its result arrives two frames late, with a tenth of noise.
    fn simulate(seconds: usize, load_at: impl Fn(f32, f32) -> f32) -> Vec<(f32, f32)> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut resolution = DynamicResolution::default();
        let mut frames: Vec<(f32, f32)> = Vec::new();
        for frame in 0..seconds * RATE {
            let load = load_at(frame as f32 / RATE as f32, resolution.scale);
            frames.push((resolution.scale, load * (0.95 + 0.1 * random.f32())));
            if let Some(finished) = frame.checked_sub(2) {
                let period = 1.0 / RATE as f32;
                resolution = resolution.after_frame(frames[finished].1 * period, period, false);
            }
        }
        frames
    }

    fn count_changes(frames: &[(f32, f32)]) -> usize {
        frames.array_windows().filter(|[a, b]| a.0 != b.0).count()
    }

    fn count_late_frames(frames: &[(f32, f32)]) -> usize {
        frames.iter().filter(|(_, load)| *load > 1.0).count()
    }

    #[test]
    fn any_steady_load_is_met_within_half_a_second_and_then_nothing_changes() {
        for full in (1..=60).map(|step| step as f32 * 0.05) {
            for fixed in [0.0, 0.2, 0.5] {
                let frames = simulate(60, |_, scale| {
                    full * (fixed + (1.0 - fixed) * scale * scale)
                });
                let settled = &frames[RATE / 2..];
                assert!(count_changes(settled) <= 1, "{full} {fixed}");
                assert!(count_late_frames(settled) == 0 || settled[0].0 == MIN_SCALE);
                let (scale, load) = frames[frames.len() - 1];
                assert!(scale == 1.0 || full > 0.85 && load > 0.55, "{full} {fixed}");
            }
        }
    }

    #[test]
    fn the_scale_drops_at_once_under_load_and_recovers_after_it() {
        let weight = |seconds: f32| {
            if (5.0..10.0).contains(&seconds) {
                2.0
            } else {
                0.4
            }
        };
        let frames = simulate(25, |seconds, scale| weight(seconds) * scale * scale);
        assert!(count_late_frames(&frames) <= 6);
        assert!((0.55..0.65).contains(&frames[9 * RATE].0));
        assert_eq!(frames[22 * RATE].0, 1.0);
    }

    #[test]
    fn a_slow_frame_now_and_then_changes_nothing() {
        let frames = simulate(
            30,
            |seconds, _| if seconds.fract() < 0.02 { 5.0 } else { 0.5 },
        );
        assert_eq!(
            (count_late_frames(&frames), count_changes(&frames)),
            (60, 0)
        );
    }

    #[test]
    fn rises_back_off_at_a_cliff_in_the_cost() {
        let frames = simulate(600, |_, scale| if scale > 0.81 { 1.1 } else { 0.4 });
        assert!(
            count_changes(&frames[300 * RATE..]) <= 15,
            "{}",
            count_changes(&frames[300 * RATE..])
        );
        assert!(count_late_frames(&frames) < frames.len() / 200);
    }

    #[test]
    fn extreme_or_invalid_times_keep_the_scale_within_its_limits() {
        for (load, end) in [(1e9, MIN_SCALE), (0.0, 1.0), (-1.0, 1.0), (f32::NAN, 1.0)] {
            assert_eq!(simulate(5, |_, _| load)[4 * RATE].0, end);
        }
    }
}
