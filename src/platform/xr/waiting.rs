//! Waiting for a headset: a moment for one that is warming up, or with `xr.reconnect` for good.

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
/// the longer it has been away, the more seldom it is tried.
pub const LEAST_BETWEEN_ATTEMPTS: Duration = Duration::from_secs(2);
const MOST_BETWEEN_ATTEMPTS: Duration = Duration::from_secs(10);

fn allowing_for_warm_up<T>(mut ask: impl FnMut() -> Result<T>) -> Result<T> {
    let began = Instant::now();
    loop {
        match ask() {
            Err(error) if rules::may_yet_come(&error) && began.elapsed() < WARM_UP => {
                std::thread::sleep(POLL)
            }
            outcome => return outcome,
        }
    }
}

/// The headset that is there now, or a moment from now.
pub fn find_headset() -> Result<Headset> {
    apart_from_the_window(|| {
        let runtime = Runtime::start(Entrance::find())?;
        allowing_for_warm_up(|| runtime.headset())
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

/// Returns false if the user gives up. An error from `meanwhile` ends the wait too.
pub fn linger(
    time: Duration,
    notice: &str,
    mirror: &mut Mirror,
    mut meanwhile: impl FnMut() -> Result<()>,
) -> Result<bool> {
    let began = Instant::now();
    while !mirror.was_closed() && !interrupted() {
        meanwhile()?;
        if began.elapsed() >= time {
            return Ok(true);
        }
        mirror.show_notice(notice);
        std::thread::sleep(POLL);
    }
    Ok(false)
}

/// Returns `None` if the user gives up.
pub fn until_one_comes(
    mirror: &mut Mirror,
    settings: &Settings,
    mut meanwhile: impl FnMut() -> Result<()>,
) -> Result<Option<Frames>> {
    let began = Instant::now();
    let mut runtime = None;
    let mut last_reason = None;
    loop {
        let reason = match attempt(&mut runtime) {
            Err(reason) => reason,
            Ok(headset) => match Frames::new(&headset, mirror, settings) {
                Ok(frames) => {
                    headset.announce();
                    return Ok(Some(frames));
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
        let pause = match runtime {
            Some(_) => LEAST_BETWEEN_ATTEMPTS,
            None => (began.elapsed() / 4).clamp(LEAST_BETWEEN_ATTEMPTS, MOST_BETWEEN_ATTEMPTS),
        };
        if !linger(pause, &notice, mirror, &mut meanwhile)? {
            return Ok(None);
        }
    }
}

#[test]
fn only_a_headset_that_may_yet_come_is_asked_for_again() {
    use openxr::sys::Result as Code;
    let askings = |code: Code| {
        let mut answers = [Err(code), Ok(())].into_iter();
        let found = allowing_for_warm_up(|| Ok(answers.next().unwrap()?));
        (found.is_ok(), 2 - answers.len())
    };
    assert_eq!(askings(Code::ERROR_FORM_FACTOR_UNAVAILABLE), (true, 2));
    assert_eq!(askings(Code::ERROR_FORM_FACTOR_UNSUPPORTED), (false, 1));
}
