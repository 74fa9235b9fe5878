//! Times the stages of a bake for the debug log. However many cores there are, a stage takes as long
//! as its longest task, so those are what limit a bake on a large machine.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

/// A stage of parallel tasks. It is logged when it is dropped.
pub struct Stage {
    name: &'static str,
    /// The nanoseconds of all tasks, and of the longest.
    work: AtomicU64,
    longest: AtomicU64,
}

impl Stage {
    pub fn new(name: &'static str) -> Self {
        Self {
            name,
            work: AtomicU64::new(0),
            longest: AtomicU64::new(0),
        }
    }

    /// Runs a stage that is one task.
    pub fn serial<T>(name: &'static str, task: impl FnOnce() -> T) -> T {
        Self::new(name).task(task)
    }

    #[inline]
    pub fn task<T>(&self, task: impl FnOnce() -> T) -> T {
        let started = log::log_enabled!(log::Level::Debug).then(Instant::now);
        let result = task();
        if let Some(started) = started {
            let nanoseconds = started.elapsed().as_nanos() as u64;
            self.work.fetch_add(nanoseconds, Ordering::Relaxed);
            self.longest.fetch_max(nanoseconds, Ordering::Relaxed);
        }
        result
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        let [work, longest] =
            [&mut self.work, &mut self.longest].map(|it| *it.get_mut() as f64 / 1e6);
        log::debug!(
            "stage {}: {work:.1} ms of work, {longest:.1} ms in its longest task",
            self.name
        );
    }
}
