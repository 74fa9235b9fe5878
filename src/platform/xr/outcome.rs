//! Sorts OpenXR's calls into those that end play when they fail, and those that it goes on without.

use std::sync::{Mutex, PoisonError};

use super::failed_call::FailedCall;
use super::session_log;
use crate::error::Result;
use crate::terminal::warn;

/// The outcome of an OpenXR call.
pub trait Outcome<T> {
    /// For a call that play can't go on without.
    fn of(self, call: &'static str) -> Result<T>;

    /// For a call that only gives a `feature`. Its first failure is a warning, and a loss is left
    /// for the next call that matters to find.
    fn or_go_without(self, feature: &str, call: &'static str) -> Option<T>;
}

impl<T> Outcome<T> for openxr::Result<T> {
    fn of(self, call: &'static str) -> Result<T> {
        self.map_err(|code| FailedCall { call, code }.into())
    }

    fn or_go_without(self, feature: &str, call: &'static str) -> Option<T> {
        static REPORTED: Mutex<Vec<&str>> = Mutex::new(Vec::new());
        if let Err(code) = self {
            let failed = FailedCall { call, code };
            let mut reported = REPORTED.lock().unwrap_or_else(PoisonError::into_inner);
            if !failed.is_loss() && !reported.contains(&call) {
                reported.push(call);
                let warning = format!("going on without {feature} ({failed})");
                session_log::note(&warning);
                warn(warning);
            }
        }
        self.ok()
    }
}
