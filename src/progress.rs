//! Progress reporting, pausing and cancellation for background work.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use crate::error::{Error, Result};

/// How often paused work checks whether it has been resumed or cancelled.
const PAUSE_POLL_INTERVAL: Duration = Duration::from_millis(5);

/// A progress counter and cancellation token, shared by a worker and the thread that waits for it.
#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicUsize,
    total: AtomicUsize,
    cancelled: AtomicBool,
    paused: AtomicBool,
}

/// The methods that the worker calls.
impl Progress {
    pub fn add_total(&self, steps: usize) {
        self.total.fetch_add(steps, Ordering::Relaxed);
    }

    pub fn advance(&self) {
        self.done.fetch_add(1, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    /// Blocks while the work is paused, and fails once it is cancelled, so that `?` ends it. Nobody
    /// waits for that error.
    pub fn checkpoint(&self) -> Result<()> {
        // A thread of the pool never waits, since the work that this one is paused for needs it.
        while self.paused.load(Ordering::Relaxed)
            && !self.is_cancelled()
            && rayon::current_thread_index().is_none()
        {
            std::thread::sleep(PAUSE_POLL_INTERVAL);
        }
        if self.is_cancelled() {
            return Err(Error::machine("the work was cancelled", "ask for it again"));
        }
        Ok(())
    }
}

/// The methods that the waiting thread calls.
#[cfg(feature = "play")]
impl Progress {
    pub fn done(&self) -> usize {
        self.done.load(Ordering::Relaxed)
    }

    pub fn total(&self) -> usize {
        self.total.load(Ordering::Relaxed)
    }

    pub fn set_paused(&self, is_paused: bool) {
        self.paused.store(is_paused, Ordering::Relaxed);
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }
}
