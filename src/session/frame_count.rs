//! Counts the frames that missed the display's refresh, and advises a setting that would help.

use crate::settings::RenderSettings;

/// Below this the picture is too soft for a lower scale to be good advice.
const MIN_ADVISED_SCALE: f32 = 0.65;
const MIN_SCALE: f32 = 0.1;
/// The factor by which the advice lowers `render.scale`. It leaves about half of the pixels.
const SCALE_STEP: f32 = 0.75;

/// The frames that were shown, and the refreshes for which no new frame was ready.
#[derive(Default)]
pub struct FrameCount {
    pub shown: u64,
    pub missed: u64,
}

/// The change of a setting that would save time at the least cost to the picture.
fn advice(settings: &RenderSettings) -> String {
    if !settings.culling {
        "render.culling=true".into()
    } else if !settings.lod {
        "render.lod=true".into()
    } else if settings.scale >= MIN_ADVISED_SCALE {
        format!("render.scale={:.2}", settings.scale * SCALE_STEP)
    } else if settings.shadows {
        "render.shadows=false".into()
    } else if settings.msaa > 1 {
        format!("render.msaa={}", settings.msaa / 2)
    } else if settings.lamp_shadows {
        "render.lamp_shadows=false".into()
    } else if settings.indirect {
        "render.indirect=false".into()
    } else {
        format!(
            "render.scale={:.2}",
            (settings.scale * SCALE_STEP).max(MIN_SCALE)
        )
    }
}

impl FrameCount {
    /// Counts a frame that took `seconds`, on a display that refreshes every `period` seconds.
    pub fn record(&mut self, seconds: f32, period: f32) {
        self.shown += 1;
        self.missed += ((seconds / period).round() as u64).saturating_sub(1);
    }

    pub fn add(&mut self, other: &Self) {
        self.shown += other.shown;
        self.missed += other.missed;
    }

    /// Corrects the count for a refresh rate that has turned out to be `rate_ratio` times the one
    /// that was assumed.
    pub fn recount(&mut self, rate_ratio: f32) {
        let refreshes = (self.shown + self.missed) as f64 * f64::from(rate_ratio);
        self.missed = (refreshes.round() as u64).saturating_sub(self.shown);
    }

    /// The message for the end of play, or `None` if no frame was missed.
    pub(super) fn report(&self, settings: &RenderSettings) -> Option<String> {
        let Self { shown, missed } = *self;
        if missed == 0 {
            return None;
        }
        Some(format!(
            "missed {missed} of {} frames; --set {} would help",
            shown + missed,
            advice(settings)
        ))
    }
}

#[test]
fn missed_frames_are_reported_with_a_setting_that_would_help() {
    let settings = RenderSettings::default();
    let mut frames = FrameCount::default();
    frames.record(0.011, 0.011);
    frames.record(0.012, 0.011);
    assert_eq!(frames.report(&settings), None);
    frames.record(0.033, 0.011);
    assert_eq!(
        frames.report(&settings).unwrap(),
        "missed 2 of 5 frames; --set render.scale=0.75 would help"
    );
    frames.recount(2.0);
    assert_eq!((frames.shown, frames.missed), (3, 7));
}
