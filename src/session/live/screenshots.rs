//! Takes the screenshots that the player asks for, and tells them of it.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};

use super::{Playing, Session};
use crate::error::printable;
use crate::session::screenshot;

/// The delay before a screenshot in a headset, in which the player can look away from the menu.
const SELF_TIMER_SECONDS: f32 = 3.0;
const HEADSET_SCREENSHOT_SIZE: [u32; 2] = [1920, 1080];

pub struct Screenshots {
    /// The seconds that are left until a screenshot.
    self_timer: Option<f32>,
    /// The paths of those that could not be saved in the working folder, from the job that writes them.
    saved_elsewhere: (Sender<PathBuf>, Receiver<PathBuf>),
}

impl Screenshots {
    pub fn new() -> Self {
        Self {
            self_timer: None,
            saved_elsewhere: channel(),
        }
    }

    pub fn start_self_timer(&mut self) {
        self.self_timer = Some(SELF_TIMER_SECONDS);
    }
}

impl Session {
    pub fn take_screenshot(&mut self) {
        let Some(Playing {
            source,
            game,
            journal,
            ..
        }) = &self.playing
        else {
            return;
        };
        let size = self.window.unwrap_or(HEADSET_SCREENSHOT_SIZE);
        let context = self.context.clone();
        let mut frame = screenshot::begin_frame(game, &context, size, &self.settings().render);
        self.add_level(&mut frame);
        let mut options = screenshot::spawn_option(game);
        // With `--spawn`, nothing is corrected.
        if let Some(correction) = source.correction {
            options = format!("{options} {}", correction.command_line());
        }
        let notice = format!("Screenshot taken: {options}");
        let saved_elsewhere = self.screenshots.saved_elsewhere.0.clone();
        journal.write_later(move || {
            let path = screenshot::save(&frame, &context, size, &options)?;
            if path.is_absolute() {
                // Nobody listens once play has ended.
                let _ = saved_elsewhere.send(path);
            }
            Ok(())
        });
        self.notify(notice);
    }

    pub(super) fn update_screenshots(&mut self, dt: f32) {
        if let Ok(path) = self.screenshots.saved_elsewhere.1.try_recv() {
            self.notify(format!(
                "Screenshot saved as {}",
                printable(&path.to_string_lossy())
            ));
        }
        let Some(seconds_left) = self.screenshots.self_timer.take() else {
            return;
        };
        if seconds_left > dt {
            self.screenshots.self_timer = Some(seconds_left - dt);
            self.notify(format!("Screenshot in {:.0}", seconds_left.ceil()));
        } else {
            self.take_screenshot();
        }
    }
}
