//! The display's refresh rate, against which missed frames are counted. The period that a runtime
//! predicts is no measure of it, since that grows when the program is slow.

/// No display has a shorter period. A runtime may predict a period of 0 before it knows.
const SHORTEST_PERIOD: f32 = 1.0 / 500.0;
/// The period that is assumed until anything is known.
const USUAL_PERIOD: f32 = 1.0 / 90.0;

#[derive(Default)]
pub struct DisplayRate {
    stated: Option<f32>,
    least_predicted: Option<f32>,
}

fn is_credible(period: &f32) -> bool {
    (SHORTEST_PERIOD..1.0).contains(period)
}

impl DisplayRate {
    /// Sets the rate that `XR_FB_display_refresh_rate` reports.
    pub fn state(&mut self, hertz: f32) {
        self.stated = Some(hertz.recip()).filter(is_credible);
    }

    /// Records a frame's predicted period. Returns how many times faster the display has turned out
    /// to be than was thought until now.
    pub fn observe(&mut self, predicted: f32) -> f32 {
        let before = self.period();
        if is_credible(&predicted) && self.least_predicted.is_none_or(|min| predicted < min) {
            self.least_predicted = Some(predicted);
        }
        (before / self.period()).max(1.0)
    }

    pub fn period(&self) -> f32 {
        self.stated.or(self.least_predicted).unwrap_or(USUAL_PERIOD)
    }
}

#[test]
fn a_period_that_grows_with_the_load_is_not_the_displays() {
    let mut rate = DisplayRate::default();
    let corrections = [0.0, 0.04, 0.02, 0.01, 0.02, 0.0].map(|period| rate.observe(period));
    assert_eq!(corrections, [1.0, 1.0, 2.0, 2.0, 1.0, 1.0]);
    assert_eq!(rate.period(), 0.01);

    rate.state(0.0);
    assert_eq!(rate.period(), 0.01);
    rate.state(50.0);
    assert_eq!((rate.observe(0.005), rate.period()), (1.0, 0.02));
}
