//! One attempt to reach the runtime and its headset, which may block for as long as it likes: WiVRn
//! answers nobody until a headset connects, and SteamVR may first have to start.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use super::connect::{Headset, Runtime};
use super::failed_call::{Code, has_code};
use super::loader::RuntimeLoader;
use super::remedies::OperatingSystem;
use crate::error::{Error, Result};
use crate::terminal::{is_shutdown_requested, print_message};

/// Whoever has a runtime running, and leaves the headset off, waits this long for their window.
const WARM_UP_TIMEOUT: Duration = Duration::from_secs(3);
/// A runtime that is silent for this long is named as the reason for the wait.
const NOTICE_DELAY: Duration = Duration::from_secs(1);
/// How long a command that has something else to do waits for a silent runtime.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(20);
pub const POLL_INTERVAL: Duration = Duration::from_millis(100);
pub const SILENCE_NOTICE: &str = "waiting for the OpenXR runtime to answer";

/// How long to wait for a runtime that does not answer.
#[derive(Clone, Copy, PartialEq)]
pub enum Patience {
    Limited,
    Endless,
}

/// A runtime that answers, and its headset or the reason why it has none.
pub struct Connection {
    pub runtime: Runtime,
    pub headset: Result<Headset>,
}

fn retry_during_warm_up<T>(mut query: impl FnMut() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    loop {
        match query() {
            Err(error)
                if has_code(&error, Code::ERROR_FORM_FACTOR_UNAVAILABLE)
                    && start.elapsed() < WARM_UP_TIMEOUT =>
            {
                std::thread::sleep(POLL_INTERVAL)
            }
            outcome => return outcome,
        }
    }
}

/// Asks the `known` runtime, or a new instance of the active one, for its headset. Returns `None` if
/// the user gives up: by Ctrl-C, or in `keep_waiting`, which is told whether the wait has been
/// announced.
pub fn connect(
    known: Option<Runtime>,
    patience: Patience,
    mut keep_waiting: impl FnMut(bool) -> bool,
) -> Option<Result<Connection>> {
    let (sender, answer) = channel();
    let mut is_silent = true;
    let (answered, has_answered) = channel();
    // A call can't be cancelled, so its thread is left behind. It is no job, since the runtime's own
    // threads would inherit a job's priority. On Windows it also keeps a runtime's multithreaded COM
    // away from the thread on which winit opens the window.
    let thread = std::thread::spawn(move || {
        let runtime = known.map_or_else(|| Runtime::start(RuntimeLoader::find()), Ok);
        // Nobody listens once the wait has been given up.
        let _ = answered.send(());
        let _ = sender.send(runtime.map(|runtime| Connection {
            headset: retry_during_warm_up(|| runtime.find_headset()),
            runtime,
        }));
    });
    let start = Instant::now();
    let mut is_announced = false;
    let remedy = OperatingSystem::CURRENT.silent_runtime_remedy();
    loop {
        let outcome = answer.recv_timeout(POLL_INTERVAL);
        if is_shutdown_requested() {
            return None;
        }
        match outcome {
            Ok(outcome) => return Some(outcome),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                std::panic::resume_unwind(thread.join().expect_err("it ended without an answer"))
            }
        }
        is_silent &= has_answered.try_recv().is_err();
        // A runtime that has answered is only warming up, unless that too takes too long.
        let delay = NOTICE_DELAY
            + if is_silent {
                Duration::ZERO
            } else {
                WARM_UP_TIMEOUT
            };
        if !is_announced && start.elapsed() >= delay {
            is_announced = true;
            print_message(format_args!("{SILENCE_NOTICE}; {remedy}"));
        }
        if patience == Patience::Limited && start.elapsed() >= ANSWER_TIMEOUT {
            let seconds = ANSWER_TIMEOUT.as_secs();
            return Some(Err(Error::machine(
                format!("the OpenXR runtime did not answer in {seconds} s"),
                remedy,
            )));
        }
        if !keep_waiting(is_announced) {
            return None;
        }
    }
}

#[test]
fn only_an_unavailable_headset_is_retried() {
    use super::outcome::Outcome;
    let attempts = |code: Code| {
        let mut results = [Err(code), Ok(())].into_iter();
        let found = retry_during_warm_up(|| results.next().unwrap().of("xrGetSystem"));
        (found.is_ok(), 2 - results.len())
    };
    assert_eq!(attempts(Code::ERROR_FORM_FACTOR_UNAVAILABLE), (true, 2));
    assert_eq!(attempts(Code::ERROR_FORM_FACTOR_UNSUPPORTED), (false, 1));
}
