//! Dynamic resolution: how much of the eyes' images is drawn. A softer frame is better than a late
//! one.

/// The lowest scale of each side. A quarter of the pixels is as soft as text can be read.
const LEAST_SCALE: f32 = 0.5;
/// The scale moves in steps of this, and rises by at most this many at a time.
const STEP: f32 = 0.05;
const MOST_STEPS_UP: f32 = 2.0;
/// A *load* is the fraction of the display's period that the GPU took. The runtime needs the rest.
const TOO_HEAVY: f32 = 0.9;
const AIM: f32 = 0.78;
/// The times of frames that were in flight at a change say nothing about the new scale.
const FRAMES_UNDER_WAY: u32 = 3;
/// The scale drops after this many overloaded frames in a row. One or two are a shadow map or an
/// upload, which fewer pixels would not help.
const HEAVY_FRAMES: u32 = 3;
/// The seconds of headroom before the scale rises. They double (exponential backoff) whenever a
/// rise has to be taken back within `RISE_TRIAL_SECONDS`.
const LEAST_PATIENCE: f32 = 2.0;
const MOST_PATIENCE: f32 = 64.0;
const ON_TRIAL: f32 = 10.0;

/// Chooses the render scale from the GPU's frame times.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Resolution {
    pub scale: f32,
    frames_since_change: u32,
    /// How many of the latest frames were all overloaded, and the lowest load among them.
    heavy: (u32, f32),
    /// For how many seconds there has been headroom for a step up, and the highest load in those.
    easy: (f32, f32),
    /// The seconds of headroom that the next rise needs.
    patience: f32,
    seconds_since_rise: f32,
}

impl Default for Resolution {
    fn default() -> Self {
        Self {
            scale: 1.0,
            frames_since_change: 0,
            heavy: (0, f32::MAX),
            easy: (0.0, 0.0),
            patience: LEAST_PATIENCE,
            seconds_since_rise: f32::INFINITY,
        }
    }
}

impl Resolution {
    /// The scale at which this load would become `TARGET_LOAD`, if all of it were per pixel.
    fn bearable(&self, load: f32) -> f32 {
        let steps = (self.scale * (AIM / load).sqrt() / STEP).floor();
        (steps * STEP).clamp(LEAST_SCALE, 1.0)
    }

    fn changed_to(self, scale: f32) -> Self {
        Self {
            scale,
            patience: self.patience,
            seconds_since_rise: self.seconds_since_rise,
            ..Self::default()
        }
    }

    /// The state after one more frame, which took the GPU `gpu_seconds` of the display's `period`.
    #[must_use]
    pub fn after(mut self, gpu_seconds: f32, period: f32) -> Self {
        let load = gpu_seconds / period;
        self.seconds_since_rise += period;
        self.frames_since_change = self.frames_since_change.saturating_add(1);
        if self.frames_since_change <= FRAMES_UNDER_WAY || !(load > 0.0 && load.is_finite()) {
            return self;
        }
        if load > TOO_HEAVY {
            return self.after_a_heavy_frame(load);
        }
        self.heavy = Self::default().heavy;
        if self.bearable(load) <= self.scale {
            self.easy = Self::default().easy;
            return self;
        }
        self.easy = (self.easy.0 + period, self.easy.1.max(load));
        if self.easy.0 < self.patience {
            return self;
        }
        if self.seconds_since_rise.is_finite() {
            // The last rise has held.
            self.patience = (self.patience / 2.0).max(LEAST_PATIENCE);
        }
        self.seconds_since_rise = 0.0;
        let max_scale = ((self.scale / STEP).round() + MOST_STEPS_UP) * STEP;
        self.changed_to(self.bearable(self.easy.1).min(max_scale))
    }

    fn after_a_heavy_frame(mut self, load: f32) -> Self {
        self.heavy = (self.heavy.0 + 1, self.heavy.1.min(load));
        if self.heavy.0 < HEAVY_FRAMES {
            return self;
        }
        if self.seconds_since_rise < ON_TRIAL {
            self.patience = (2.0 * self.patience).min(MOST_PATIENCE);
        }
        self.seconds_since_rise = f32::INFINITY;
        self.changed_to(self.bearable(self.heavy.1))
    }

    pub fn of(&self, size: [u32; 2]) -> [u32; 2] {
        size.map(|side| ((side as f32 * self.scale).round() as u32).clamp(1, side))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RATE: usize = 90;

    /// Simulates a run, and returns the scale and the load of each frame. `load_at` is given the
    /// seconds and the scale, and its result arrives two frames late, with a tenth of noise.
    fn trace(seconds: usize, load_at: impl Fn(f32, f32) -> f32) -> Vec<(f32, f32)> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut resolution = Resolution::default();
        let mut frames: Vec<(f32, f32)> = Vec::new();
        for frame in 0..seconds * RATE {
            let load = load_at(frame as f32 / RATE as f32, resolution.scale);
            frames.push((resolution.scale, load * (0.95 + 0.1 * random.f32())));
            if let Some(finished) = frame.checked_sub(2) {
                let period = 1.0 / RATE as f32;
                resolution = resolution.after(frames[finished].1 * period, period);
            }
        }
        frames
    }

    fn changes(frames: &[(f32, f32)]) -> usize {
        frames.array_windows().filter(|[a, b]| a.0 != b.0).count()
    }

    fn late(frames: &[(f32, f32)]) -> usize {
        frames.iter().filter(|(_, load)| *load > 1.0).count()
    }

    #[test]
    fn any_steady_load_is_met_within_half_a_second_and_then_nothing_changes() {
        for full in (1..=60).map(|step| step as f32 * 0.05) {
            for fixed in [0.0, 0.2, 0.5] {
                let frames = trace(60, |_, scale| {
                    full * (fixed + (1.0 - fixed) * scale * scale)
                });
                let settled = &frames[RATE / 2..];
                assert!(changes(settled) <= 1, "{full} {fixed}");
                assert!(late(settled) == 0 || settled[0].0 == LEAST_SCALE);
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
        let frames = trace(25, |seconds, scale| weight(seconds) * scale * scale);
        assert!(late(&frames) <= 6);
        assert!((0.55..0.65).contains(&frames[9 * RATE].0));
        assert_eq!(frames[22 * RATE].0, 1.0);
    }

    #[test]
    fn a_slow_frame_now_and_then_changes_nothing() {
        let frames = trace(
            30,
            |seconds, _| if seconds.fract() < 0.02 { 5.0 } else { 0.5 },
        );
        assert_eq!((late(&frames), changes(&frames)), (60, 0));
    }

    #[test]
    fn rises_back_off_at_a_cliff_in_the_cost() {
        let frames = trace(600, |_, scale| if scale > 0.81 { 1.1 } else { 0.4 });
        assert!(
            changes(&frames[300 * RATE..]) <= 15,
            "{}",
            changes(&frames[300 * RATE..])
        );
        assert!(late(&frames) < frames.len() / 200);
    }

    #[test]
    fn extreme_or_invalid_times_keep_the_scale_within_its_limits() {
        for (load, end) in [(1e9, LEAST_SCALE), (0.0, 1.0), (-1.0, 1.0), (f32::NAN, 1.0)] {
            assert_eq!(trace(5, |_, _| load)[4 * RATE].0, end);
        }
    }
}
