//! Frame pacing for the window.

use std::time::{Duration, Instant};

use crate::platform::window::WindowLink;

/// The refresh rate of a monitor that does not report one.
const DEFAULT_MILLIHERTZ: u32 = 60_000;
/// The refresh rate is read this often, since a window can be moved to another monitor, and on
/// Wayland it is on none until it has been drawn.
const RATE_POLL_INTERVAL: Duration = Duration::from_secs(1);
/// Wayland requests no frames of a hidden window, and the game must go on meanwhile.
const REDRAW_TIMEOUT: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct FramePacer {
    millihertz: Option<u32>,
    rate_polled_at: Option<Instant>,
    /// Whether the window system did not request this frame, which then can't be late.
    pub is_unrequested: bool,
}

impl FramePacer {
    /// The monitor's refresh period, in seconds.
    pub fn period(&self) -> f32 {
        1e3 / self.millihertz.unwrap_or(DEFAULT_MILLIHERTZ) as f32
    }

    fn poll_refresh_rate(&mut self, link: &WindowLink) {
        if self
            .rate_polled_at
            .is_some_and(|at| at.elapsed() < RATE_POLL_INTERVAL)
        {
            return;
        }
        let Some(monitor) = link.surface.window.current_monitor() else {
            return;
        };
        self.rate_polled_at = Some(Instant::now());
        if let Some(millihertz @ 1..) = monitor.refresh_rate_millihertz()
            && self.millihertz.replace(millihertz) != Some(millihertz)
        {
            log::debug!(
                "the monitor shows {} frames a second",
                millihertz as f32 / 1e3
            );
        }
    }

    pub fn begin_frame(&mut self, link: &WindowLink) {
        self.poll_refresh_rate(link);
        if link.surface.is_on_wayland() {
            link.surface.window.pre_present_notify();
        }
    }

    /// Waits until the next frame is due, after one that began at `start`.
    pub fn wait(&mut self, link: &WindowLink, start: Instant, presented: bool) {
        if link.surface.is_on_wayland() {
            link.surface.window.request_redraw();
            self.is_unrequested = link.redraws.recv_timeout(REDRAW_TIMEOUT).is_err();
        }
        // Where nothing waits for the display, as in a hidden window, this keeps the loop from
        // spinning.
        let min_frame_time =
            Duration::from_secs_f32(self.period() * if presented { 0.5 } else { 1.0 });
        std::thread::sleep(min_frame_time.saturating_sub(start.elapsed()));
    }
}
