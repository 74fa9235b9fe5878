//! How many frames came later than the display wanted them.

use crate::settings::RenderSettings;

/// Below this the picture is too soft for a lower scale to be good advice.
const MIN_ADVISED_SCALE: f32 = 0.65;
const MIN_SCALE: f32 = 0.1;
/// About half of the pixels.
const SCALE_STEP: f32 = 0.75;

#[derive(Default)]
pub struct FrameCount {
    shown: u64,
    missed: u64,
}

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
    pub fn record(&mut self, seconds: f32, period: f32) {
        self.shown += 1;
        self.missed += ((seconds / period).round() as u64).saturating_sub(1);
    }

    pub fn add(&mut self, other: &Self) {
        self.shown += other.shown;
        self.missed += other.missed;
    }

    /// For when the display has turned out to be so many `times` as fast as was thought.
    pub fn recount(&mut self, times: f32) {
        let wanted = (self.shown + self.missed) as f64 * f64::from(times);
        self.missed = (wanted.round() as u64).saturating_sub(self.shown);
    }

    /// `None` if none was missed.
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
