//! The link between long work and whoever waits for it.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use crate::error::{Error, Result};

const NAP: Duration = Duration::from_millis(5);

/// How much is done, for another thread to show, and whether that thread still wants the result.
#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicUsize,
    total: AtomicUsize,
    cancelled: AtomicBool,
    paused: AtomicBool,
}

/// The worker's side.
impl Progress {
    pub fn expect(&self, more: usize) {
        self.total.fetch_add(more, Ordering::Relaxed);
    }

    pub fn advance(&self) {
        self.done.fetch_add(1, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    /// Fails once the work is cancelled, so that `?` ends it. Nobody waits for that error.
    /// While the work is paused, this waits.
    pub fn go_on(&self) -> Result<()> {
        while self.paused.load(Ordering::Relaxed) && !self.is_cancelled() {
            std::thread::sleep(NAP);
        }
        if self.is_cancelled() {
            return Err(Error::machine("the work was cancelled", "ask for it again"));
        }
        Ok(())
    }
}

/// The side of whoever waits.
#[cfg(feature = "play")]
impl Progress {
    pub fn done(&self) -> usize {
        self.done.load(Ordering::Relaxed)
    }

    pub fn total(&self) -> usize {
        self.total.load(Ordering::Relaxed)
    }

    pub fn pause(&self, is_paused: bool) {
        self.paused.store(is_paused, Ordering::Relaxed);
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }
}
