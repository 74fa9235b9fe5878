//! The time that a frame may take, the resolution that fits it, and the count of missed frames.
//!
//! A runtime holds half of the display's rate for one of two reasons: the frames are too slow, or
//! the user has chosen so. It does not say which. So the resolution falls as for the first, and if
//! the longer period outlasts a low load, it becomes the budget.

use super::dynamic_resolution::{DynamicResolution, LOW_LOAD, MIN_SCALE, TARGET_LOAD};
use super::refresh_rate::RefreshRate;
use super::session_log;
use crate::session::FrameCount;

/// Seconds of low load after which a longer period is the user's choice. A runtime that only
/// throttles a slow program has let go by then.
const HELD_RATE_SECONDS: f32 = 5.0;
/// A frame of high load takes back this many frames of low load. So a shadow map now and then does
/// not begin the count anew.
const HIGH_LOAD_PENALTY: f32 = 4.0;

/// One frame, in seconds.
#[derive(Clone, Copy)]
pub struct FrameTime {
    /// The time since the frame before.
    pub dt: f32,
    pub predicted_period: f32,
    pub cpu: f32,
    /// `None` on a device that has no timestamps.
    pub gpu: Option<f32>,
}

/// A run of frames for which the runtime has predicted one period that is over the budget.
#[derive(Default)]
struct Slowdown {
    /// The period, in periods of the display.
    refreshes: f32,
    low_load_seconds: f32,
    /// The frames that were counted as missed only because of it.
    withheld: u64,
}

#[derive(Default)]
pub struct Pacing {
    pub refresh_rate: RefreshRate,
    /// How many refreshes the runtime lets pass between frames, by the user's choice.
    skipped_refreshes: f32,
    slowdown: Slowdown,
    last_cpu: f32,
    resolution: DynamicResolution,
    pub frame_count: FrameCount,
}

impl Pacing {
    pub fn budget(&self) -> f32 {
        self.refresh_rate.period() * (1.0 + self.skipped_refreshes)
    }

    /// The share of each side of the eyes' images to draw.
    pub fn scale(&self) -> f32 {
        self.resolution.scale
    }

    /// Takes a frame that has ended. Only those with the focus count, since a runtime slows the
    /// others down at will.
    pub fn observe(&mut self, frame: FrameTime, is_dynamic: bool, is_focused: bool) {
        self.frame_count
            .recount(self.refresh_rate.observe(frame.predicted_period));
        let missed_before = self.frame_count.missed;
        let refreshes = (frame.predicted_period / self.refresh_rate.period())
            .round()
            .max(1.0);
        self.skipped_refreshes = self.skipped_refreshes.min(refreshes - 1.0);
        let budget = self.budget();
        if is_focused {
            self.frame_count.record(frame.dt, budget);
        }
        let missed = self.frame_count.missed - missed_before;
        // It is the frame before this one that has made it late.
        let last_cpu = std::mem::replace(&mut self.last_cpu, frame.cpu);
        self.resolution = match frame.gpu.filter(|_| is_dynamic) {
            // Fewer pixels would not help a frame that the CPU made late.
            Some(gpu) => self
                .resolution
                .after_frame(gpu, budget, missed > 0 && last_cpu < budget),
            None => DynamicResolution::default(),
        };
        if refreshes != self.slowdown.refreshes {
            self.slowdown = Slowdown {
                refreshes,
                ..Slowdown::default()
            };
        }
        if is_focused && refreshes > 1.0 + self.skipped_refreshes {
            self.observe_slowdown(frame, missed, is_dynamic);
        }
    }

    fn observe_slowdown(&mut self, frame: FrameTime, missed: u64, is_dynamic: bool) {
        let budget = self.budget();
        // With nothing left to give up, any load that fits is as low as it gets.
        let can_drop = is_dynamic && self.scale() > MIN_SCALE;
        let max_gpu_load = if can_drop { LOW_LOAD } else { TARGET_LOAD };
        let is_low = frame.gpu.is_some_and(|gpu| gpu <= max_gpu_load * budget)
            && frame.cpu <= TARGET_LOAD * budget;
        let slowdown = &mut self.slowdown;
        let weight = if is_low { 1.0 } else { -HIGH_LOAD_PENALTY };
        slowdown.low_load_seconds =
            (slowdown.low_load_seconds + weight * frame.predicted_period).max(0.0);
        slowdown.withheld += missed.min((frame.predicted_period / budget).round() as u64 - 1);
        if slowdown.low_load_seconds >= HELD_RATE_SECONDS {
            self.frame_count.missed -= slowdown.withheld.min(self.frame_count.missed);
            self.skipped_refreshes = slowdown.refreshes - 1.0;
            self.slowdown = Slowdown::default();
            self.resolution = DynamicResolution::default();
            let hertz = self.budget().recip();
            session_log::note(format_args!("the runtime holds {hertz:.0} frames a second"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PERIOD: f32 = 1.0 / 90.0;

    /// Plays `seconds` with a GPU load of `full_load` at full resolution. `refreshes` is the runtime:
    /// given the load, it says how many refreshes the frame took, and how many it predicts.
    fn play(
        pacing: &mut Pacing,
        seconds: f32,
        full_load: f32,
        mut refreshes: impl FnMut(f32) -> [f32; 2],
    ) {
        pacing.refresh_rate.set_reported(PERIOD.recip());
        let mut time = 0.0;
        while time < seconds {
            let load = full_load * pacing.scale().powi(2);
            let [dt, predicted_period] = refreshes(load).map(|count| count * PERIOD);
            let frame = FrameTime {
                dt,
                predicted_period,
                cpu: 0.1 * PERIOD,
                gpu: Some(load * PERIOD),
            };
            pacing.observe(frame, true, true);
            time += dt;
        }
    }

    #[test]
    fn a_half_rate_that_the_user_chose_is_the_budget_until_it_ends() {
        for full_load in [0.2, 0.6, 1.0, 1.7] {
            let mut pacing = Pacing::default();
            play(&mut pacing, 8.0, full_load, |_| [2.0; 2]);
            assert_eq!(
                (pacing.scale(), pacing.frame_count.missed),
                (1.0, 0),
                "{full_load}"
            );
            play(&mut pacing, 1.0, full_load, |_| [1.0; 2]);
            assert_eq!(
                (pacing.budget(), pacing.scale() < 1.0),
                (PERIOD, full_load > 0.9)
            );
        }
    }

    #[test]
    fn a_half_rate_that_slow_frames_caused_is_left_again() {
        let mut pacing = Pacing::default();
        // It lets go only after two seconds of frames that fit.
        let mut fitting = 0;
        play(&mut pacing, 30.0, 1.5, |load| {
            fitting = if load < 0.9 { fitting + 1 } else { 0 };
            [if fitting > 90 { 1.0 } else { 2.0 }; 2]
        });
        assert_eq!(pacing.budget(), PERIOD);
        assert!((0.65..0.8).contains(&pacing.scale()), "{}", pacing.scale());
        assert!((90..120).contains(&pacing.frame_count.missed));
    }

    #[test]
    fn frames_that_never_fit_stay_missed() {
        let mut pacing = Pacing::default();
        play(&mut pacing, 30.0, 5.0, |_| [2.0; 2]);
        assert_eq!(pacing.frame_count.missed, pacing.frame_count.shown);
    }

    #[test]
    fn missed_frames_make_room_for_a_costly_compositor() {
        let mut pacing = Pacing::default();
        let with_compositor = |load: f32| [(load + 0.35).ceil(), 1.0];
        play(&mut pacing, 300.0, 0.85, with_compositor);
        assert!((0.75..0.9).contains(&pacing.scale()), "{}", pacing.scale());
        assert!(pacing.frame_count.missed < pacing.frame_count.shown / 200);
    }

    #[test]
    fn frames_that_the_cpu_made_late_cost_no_pixels() {
        let mut pacing = Pacing::default();
        for index in 0..900 {
            let times = |is_slow| PERIOD * if is_slow { 2.0 } else { 0.9 };
            let frame = FrameTime {
                dt: times(index % 9 == 1),
                predicted_period: PERIOD,
                cpu: times(index % 9 == 0),
                gpu: Some(0.7 * PERIOD),
            };
            pacing.observe(frame, true, true);
            assert_eq!(pacing.scale(), 1.0);
        }
        assert_eq!(pacing.frame_count.missed, 100);
    }

    #[test]
    fn frames_that_are_missed_under_a_low_load_cost_no_pixels() {
        let mut pacing = Pacing::default();
        let mut random = fastrand::Rng::with_seed(1);
        play(&mut pacing, 30.0, 0.3, |_| {
            [1.0 + f32::from(random.f32() < 0.1), 1.0]
        });
        assert!(pacing.scale() == 1.0 && pacing.frame_count.missed > 100);
    }
}
