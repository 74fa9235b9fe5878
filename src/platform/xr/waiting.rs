//! Waits for a headset: briefly for one that is warming up, or indefinitely with `xr.reconnect`.

use std::time::{Duration, Instant};

use super::connect::{Headset, Runtime, on_separate_thread};
use super::frame_loop::FrameLoop;
use super::loader::RuntimeLoader;
use super::mirror::Mirror;
use super::rules;
use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::terminal::{is_shutdown_requested, print_message};

/// Whoever has a runtime running, and leaves the headset off, waits this long for their window.
const WARM_UP_TIMEOUT: Duration = Duration::from_secs(3);
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Starting a runtime is costly, and one that is not there says so on the terminal each time. So
/// the retries back off: the longer it has been away, the more seldom it is tried.
pub const MIN_RETRY_DELAY: Duration = Duration::from_secs(2);
const MAX_RETRY_DELAY: Duration = Duration::from_secs(10);

fn retry_during_warm_up<T>(mut query: impl FnMut() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    loop {
        match query() {
            Err(error)
                if rules::is_headset_unavailable(&error) && start.elapsed() < WARM_UP_TIMEOUT =>
            {
                std::thread::sleep(POLL_INTERVAL)
            }
            outcome => return outcome,
        }
    }
}

/// Finds the headset that is connected now, or within `WARM_UP_TIMEOUT`.
pub fn find_headset() -> Result<Headset> {
    on_separate_thread(|| {
        let runtime = Runtime::start(RuntimeLoader::find())?;
        retry_during_warm_up(|| runtime.find_headset())
    })
}

/// Tries once to find a headset. A runtime that answers is kept in `cached` for the next attempt.
fn try_find_headset(cached: &mut Option<Runtime>) -> Result<Headset> {
    let runtime = match cached.take() {
        Some(runtime) => runtime,
        None => Runtime::start(RuntimeLoader::find())?,
    };
    let outcome = runtime.find_headset();
    if outcome.as_ref().is_err_and(rules::is_headset_unavailable) {
        *cached = Some(runtime);
    }
    outcome
}

/// Waits for `duration` with a notice in the mirror. Returns false if the user gives up. An error
/// from `on_poll` ends the wait too.
pub fn wait_with_notice(
    duration: Duration,
    notice: &str,
    mirror: &mut Mirror,
    mut on_poll: impl FnMut() -> Result<()>,
) -> Result<bool> {
    let start = Instant::now();
    while !mirror.was_closed() && !is_shutdown_requested() {
        on_poll()?;
        if start.elapsed() >= duration {
            return Ok(true);
        }
        mirror.show_notice(notice);
        std::thread::sleep(POLL_INTERVAL);
    }
    Ok(false)
}

/// Retries until a headset's session starts. Returns `None` if the user gives up.
pub fn wait_for_headset(
    mirror: &mut Mirror,
    settings: &Settings,
    mut on_poll: impl FnMut() -> Result<()>,
) -> Result<Option<FrameLoop>> {
    let start = Instant::now();
    let mut runtime = None;
    let mut last_reason = None;
    loop {
        let reason = match try_find_headset(&mut runtime) {
            Err(reason) => reason,
            Ok(headset) => match FrameLoop::new(&headset, mirror, settings) {
                Ok(frame_loop) => {
                    headset.announce();
                    return Ok(Some(frame_loop));
                }
                Err(error) if !rules::is_runtime_loss(&error) => return Err(error),
                Err(loss) => Error::machine(loss.summary(), "start it again"),
            },
        };
        if last_reason.as_ref() != Some(&reason) {
            print_message(format_args!("waiting for a headset: {reason}"));
        }
        let notice = format!("Waiting for a headset: {}", reason.summary());
        last_reason = Some(reason);
        let delay = match runtime {
            Some(_) => MIN_RETRY_DELAY,
            None => (start.elapsed() / 4).clamp(MIN_RETRY_DELAY, MAX_RETRY_DELAY),
        };
        if !wait_with_notice(delay, &notice, mirror, &mut on_poll)? {
            return Ok(None);
        }
    }
}

#[test]
fn only_an_unavailable_headset_is_retried() {
    use openxr::sys::Result as Code;
    let attempts = |code: Code| {
        let mut results = [Err(code), Ok(())].into_iter();
        let found = retry_during_warm_up(|| Ok(results.next().unwrap()?));
        (found.is_ok(), 2 - results.len())
    };
    assert_eq!(attempts(Code::ERROR_FORM_FACTOR_UNAVAILABLE), (true, 2));
    assert_eq!(attempts(Code::ERROR_FORM_FACTOR_UNSUPPORTED), (false, 1));
}
