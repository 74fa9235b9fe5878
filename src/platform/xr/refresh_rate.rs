//! The display's refresh rate, against which missed frames are counted. The period that a runtime
//! predicts is no measure of it, since that grows when the program is slow.

/// No display has a shorter period. A runtime may predict a period of 0 before it knows.
const MIN_PERIOD: f32 = 1.0 / 500.0;
/// The period that is assumed until anything is known.
const DEFAULT_PERIOD: f32 = 1.0 / 90.0;

#[derive(Default)]
pub struct RefreshRate {
    reported_period: Option<f32>,
    min_predicted_period: Option<f32>,
}

fn is_plausible(period: &f32) -> bool {
    (MIN_PERIOD..1.0).contains(period)
}

impl RefreshRate {
    /// Sets the rate that `XR_FB_display_refresh_rate` reports.
    pub fn set_reported(&mut self, hertz: f32) {
        self.reported_period = Some(hertz.recip()).filter(is_plausible);
    }

    /// Records a frame's predicted period. Returns how many times faster the display has turned out
    /// to be than was thought until now.
    pub fn observe(&mut self, predicted: f32) -> f32 {
        let before = self.period();
        if is_plausible(&predicted) && self.min_predicted_period.is_none_or(|min| predicted < min) {
            self.min_predicted_period = Some(predicted);
        }
        (before / self.period()).max(1.0)
    }

    pub fn period(&self) -> f32 {
        self.reported_period
            .or(self.min_predicted_period)
            .unwrap_or(DEFAULT_PERIOD)
    }
}

#[test]
fn a_period_that_grows_with_the_load_is_not_the_displays() {
    let mut rate = RefreshRate::default();
    let corrections = [0.0, 0.04, 0.02, 0.01, 0.02, 0.0].map(|period| rate.observe(period));
    assert_eq!(corrections, [1.0, 1.0, 2.0, 2.0, 1.0, 1.0]);
    assert_eq!(rate.period(), 0.01);

    rate.set_reported(0.0);
    assert_eq!(rate.period(), 0.01);
    rate.set_reported(50.0);
    assert_eq!((rate.observe(0.005), rate.period()), (1.0, 0.02));
}
