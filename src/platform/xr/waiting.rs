//! Waiting for a headset: a moment for one that is warming up, or with `xr.reconnect` for good.

use std::time::{Duration, Instant};

use super::connect::{Headset, Runtime, apart_from_the_window};
use super::entrance::Entrance;
use super::frames::Frames;
use super::mirror::Mirror;
use super::rules;
use crate::error::Result;
use crate::settings::Settings;
use crate::terminal::{interrupted, say};

/// Whoever has a runtime running, and leaves the headset off, waits this long for their window.
const WARM_UP: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(100);
/// Starting a runtime is costly, and one that is not there says so on the terminal each time.
const BETWEEN_ATTEMPTS: Duration = Duration::from_secs(2);

/// The headset that is there now, or a moment from now.
pub fn find_headset() -> Result<Headset> {
    apart_from_the_window(|| {
        let runtime = Runtime::start(Entrance::find())?;
        let began = Instant::now();
        loop {
            match runtime.headset() {
                Err(error) if rules::may_yet_come(&error) && began.elapsed() < WARM_UP => {
                    std::thread::sleep(POLL)
                }
                outcome => return outcome,
            }
        }
    })
}

/// Keeps a runtime that answers from one attempt to the next.
fn attempt(kept: &mut Option<Runtime>) -> Result<Headset> {
    let runtime = match kept.take() {
        Some(runtime) => runtime,
        None => Runtime::start(Entrance::find())?,
    };
    let outcome = runtime.headset();
    if outcome.as_ref().is_err_and(rules::may_yet_come) {
        *kept = Some(runtime);
    }
    outcome
}

/// Returns `None` if the user gives up. An error from `meanwhile` ends the wait too.
pub fn until_one_comes(
    mirror: &mut Mirror,
    settings: &Settings,
    mut meanwhile: impl FnMut() -> Result<()>,
) -> Result<Option<Frames>> {
    let mut runtime = None;
    let mut last_reason = None;
    loop {
        let reason = match attempt(&mut runtime) {
            Err(reason) => reason,
            Ok(headset) => match Frames::new(&headset, mirror, settings) {
                Err(reason) if rules::is_a_loss(&reason) => reason,
                frames => return frames.map(Some),
            },
        };
        if last_reason.as_ref() != Some(&reason) {
            say(format_args!("waiting for a headset: {reason}"));
        }
        let notice = format!("Waiting for a headset: {}", reason.summary());
        last_reason = Some(reason);
        let began = Instant::now();
        while began.elapsed() < BETWEEN_ATTEMPTS {
            if mirror.was_closed() || interrupted() {
                return Ok(None);
            }
            meanwhile()?;
            mirror.show_notice(&notice);
            std::thread::sleep(POLL);
        }
    }
}
