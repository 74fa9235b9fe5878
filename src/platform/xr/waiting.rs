//! Waits for a headset with `xr.reconnect`: for ever while it is away, but not while it fails.

use std::time::{Duration, Instant};

use super::attempt::{self, Connection, POLL_INTERVAL, Patience, SILENCE_NOTICE};
use super::failed_call::{Code, has_code, is_runtime_loss};
use super::frame_loop::FrameLoop;
use super::mirror::Mirror;
use super::session_log;
use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::terminal::{is_shutdown_requested, print_message};

/// Starting a runtime is costly, and one that is not there says so on the terminal each time. So
/// the retries back off: the longer it has been away, the more seldom it is tried.
pub const MIN_RETRY_DELAY: Duration = Duration::from_secs(2);
const MAX_RETRY_DELAY: Duration = Duration::from_secs(10);
/// A runtime that is there, and fails this often in a row, will not mend by being asked again.
const MAX_FAILURES: u32 = 3;
/// A session that has shown this many frames has worked, whatever ends it.
const MIN_FRAMES_TO_FORGIVE: u64 = 1000;

/// Counts the sessions in a row that have ended in `XR_ERROR_RUNTIME_FAILURE`.
#[derive(Default)]
pub struct Failures(u32);

impl Failures {
    /// Whether to try again after a session that showed `frames` and ended in `error`.
    pub fn allow_retry(&mut self, error: &Error, frames: u64) -> bool {
        if frames >= MIN_FRAMES_TO_FORGIVE {
            self.0 = 0;
        }
        if has_code(error, Code::ERROR_RUNTIME_FAILURE) {
            self.0 += 1;
            return self.0 < MAX_FAILURES;
        }
        is_runtime_loss(error)
    }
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
    failures: &mut Failures,
    mut on_poll: impl FnMut() -> Result<()>,
) -> Result<Option<FrameLoop>> {
    let start = Instant::now();
    let mut runtime = None;
    let mut last_reason = None;
    loop {
        let mut polled = Ok(());
        let outcome = attempt::connect(runtime.take(), Patience::Endless, |is_announced| {
            if is_announced {
                mirror.show_notice(&format!("Still {SILENCE_NOTICE}"));
            }
            polled = on_poll();
            polled.is_ok() && !mirror.was_closed()
        });
        polled?;
        let reason = match outcome {
            None => return Ok(None),
            Some(Err(reason)) => reason,
            Some(Ok(Connection {
                runtime: answering,
                headset: Err(reason),
            })) => {
                // Only a runtime that may find a headset later is worth keeping.
                runtime =
                    has_code(&reason, Code::ERROR_FORM_FACTOR_UNAVAILABLE).then_some(answering);
                reason
            }
            Some(Ok(Connection {
                headset: Ok(headset),
                ..
            })) => match FrameLoop::new(&headset, mirror, settings) {
                Ok(frame_loop) => {
                    headset.announce();
                    return Ok(Some(frame_loop));
                }
                Err(error) if !failures.allow_retry(&error, 0) => return Err(error),
                Err(error) => {
                    session_log::note_failure(&error);
                    Error::machine(error.summary(), "trying again")
                }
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
fn a_loss_is_always_retried_and_a_failure_only_until_it_repeats() {
    use super::failed_call::FailedCall;
    let error = |code| {
        Error::from(FailedCall {
            call: "xrEndFrame",
            code,
        })
    };
    let mut failures = Failures::default();
    assert!((0..10).all(|_| failures.allow_retry(&error(Code::ERROR_INSTANCE_LOST), 0)));
    assert!(!failures.allow_retry(&error(Code::ERROR_VALIDATION_FAILURE), 0));
    let retries = [0, 5, 90_000, 0, 0]
        .map(|frames| failures.allow_retry(&error(Code::ERROR_RUNTIME_FAILURE), frames));
    assert_eq!(retries, [true, true, true, true, false]);
}
