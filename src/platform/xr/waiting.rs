//! Waits for a headset: briefly for one that is warming up, or indefinitely with `xr.reconnect`.

use std::time::{Duration, Instant};

use super::connect::{Headset, Runtime, apart_from_the_window};
use super::entrance::Entrance;
use super::frames::Frames;
use super::mirror::Mirror;
use super::rules;
use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::terminal::{interrupted, say};

/// Whoever has a runtime running, and leaves the headset off, waits this long for their window.
const WARM_UP: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(100);
/// Starting a runtime is costly, and one that is not there says so on the terminal each time. So
/// the retries back off: the longer it has been away, the more seldom it is tried.
pub const LEAST_BETWEEN_ATTEMPTS: Duration = Duration::from_secs(2);
const MOST_BETWEEN_ATTEMPTS: Duration = Duration::from_secs(10);

fn allowing_for_warm_up<T>(mut query: impl FnMut() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    loop {
        match query() {
            Err(error) if rules::may_yet_come(&error) && start.elapsed() < WARM_UP => {
                std::thread::sleep(POLL)
            }
            outcome => return outcome,
        }
    }
}

/// Finds the headset that is connected now, or within `WARM_UP_TIMEOUT`.
pub fn find_headset() -> Result<Headset> {
    apart_from_the_window(|| {
        let runtime = Runtime::start(Entrance::find())?;
        allowing_for_warm_up(|| runtime.headset())
    })
}

/// Tries once to find a headset. A runtime that answers is kept in `cached` for the next attempt.
fn attempt(cached: &mut Option<Runtime>) -> Result<Headset> {
    let runtime = match cached.take() {
        Some(runtime) => runtime,
        None => Runtime::start(Entrance::find())?,
    };
    let outcome = runtime.headset();
    if outcome.as_ref().is_err_and(rules::may_yet_come) {
        *cached = Some(runtime);
    }
    outcome
}

/// Waits for `duration` with a notice in the mirror. Returns false if the user gives up. An error
/// from `on_poll` ends the wait too.
pub fn linger(
    duration: Duration,
    notice: &str,
    mirror: &mut Mirror,
    mut on_poll: impl FnMut() -> Result<()>,
) -> Result<bool> {
    let start = Instant::now();
    while !mirror.was_closed() && !interrupted() {
        on_poll()?;
        if start.elapsed() >= duration {
            return Ok(true);
        }
        mirror.show_notice(notice);
        std::thread::sleep(POLL);
    }
    Ok(false)
}

/// Retries until a headset's session starts. Returns `None` if the user gives up.
pub fn until_one_comes(
    mirror: &mut Mirror,
    settings: &Settings,
    mut on_poll: impl FnMut() -> Result<()>,
) -> Result<Option<Frames>> {
    let start = Instant::now();
    let mut runtime = None;
    let mut last_reason = None;
    loop {
        let reason = match attempt(&mut runtime) {
            Err(reason) => reason,
            Ok(headset) => match Frames::new(&headset, mirror, settings) {
                Ok(frame_loop) => {
                    headset.announce();
                    return Ok(Some(frame_loop));
                }
                Err(error) if !rules::is_a_loss(&error) => return Err(error),
                Err(loss) => Error::machine(loss.summary(), "start it again"),
            },
        };
        if last_reason.as_ref() != Some(&reason) {
            say(format_args!("waiting for a headset: {reason}"));
        }
        let notice = format!("Waiting for a headset: {}", reason.summary());
        last_reason = Some(reason);
        let delay = match runtime {
            Some(_) => LEAST_BETWEEN_ATTEMPTS,
            None => (start.elapsed() / 4).clamp(LEAST_BETWEEN_ATTEMPTS, MOST_BETWEEN_ATTEMPTS),
        };
        if !linger(delay, &notice, mirror, &mut on_poll)? {
            return Ok(None);
        }
    }
}

#[test]
fn only_an_unavailable_headset_is_retried() {
    use openxr::sys::Result as Code;
    let attempts = |code: Code| {
        let mut results = [Err(code), Ok(())].into_iter();
        let found = allowing_for_warm_up(|| Ok(results.next().unwrap()?));
        (found.is_ok(), 2 - results.len())
    };
    assert_eq!(attempts(Code::ERROR_FORM_FACTOR_UNAVAILABLE), (true, 2));
    assert_eq!(attempts(Code::ERROR_FORM_FACTOR_UNSUPPORTED), (false, 1));
}
