//! When the window's next frame is due.

use std::time::{Duration, Instant};

use crate::platform::window::WindowLink;

/// For a monitor that does not tell its rate.
const USUAL_MILLIHERTZ: u32 = 60_000;
/// A window can be moved to another monitor, and on Wayland it is on none until it has been drawn.
const BETWEEN_READINGS: Duration = Duration::from_secs(1);
/// Wayland asks no frames of a hidden window, and the game must go on meanwhile.
const REDRAW_PATIENCE: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Pace {
    millihertz: Option<u32>,
    read_at: Option<Instant>,
    /// The window system did not ask for this frame, so it can't be late.
    pub is_unwanted: bool,
}

impl Pace {
    /// The seconds of one of the monitor's frames.
    pub fn period(&self) -> f32 {
        1e3 / self.millihertz.unwrap_or(USUAL_MILLIHERTZ) as f32
    }

    fn read_the_rate(&mut self, link: &WindowLink) {
        if self
            .read_at
            .is_some_and(|at| at.elapsed() < BETWEEN_READINGS)
        {
            return;
        }
        let Some(monitor) = link.surface.window.current_monitor() else {
            return;
        };
        self.read_at = Some(Instant::now());
        if let Some(millihertz @ 1..) = monitor.refresh_rate_millihertz()
            && self.millihertz.replace(millihertz) != Some(millihertz)
        {
            log::debug!(
                "the monitor shows {} frames a second",
                millihertz as f32 / 1e3
            );
        }
    }

    pub fn before_the_frame(&mut self, link: &WindowLink) {
        self.read_the_rate(link);
        if link.surface.is_on_wayland() {
            link.surface.window.pre_present_notify();
        }
    }

    /// After a frame that `began` then, and that the window took if it is `shown`.
    pub fn wait(&mut self, link: &WindowLink, began: Instant, shown: bool) {
        if link.surface.is_on_wayland() {
            link.surface.window.request_redraw();
            self.is_unwanted = link.redraws.recv_timeout(REDRAW_PATIENCE).is_err();
        }
        // Where nothing waits for the display, as in a hidden window, this keeps the loop from
        // spinning.
        let shortest = Duration::from_secs_f32(self.period() * if shown { 0.5 } else { 1.0 });
        std::thread::sleep(shortest.saturating_sub(began.elapsed()));
    }
}
