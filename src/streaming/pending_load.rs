//! One load of a level in the background.

use std::time::{Duration, SystemTime};

use super::setup::{Prepared, Setup};
use super::watch::FileWatcher;
use crate::error::Result;
use crate::jobs::{Job, Priority};
use crate::progress::Progress;

/// Most faults in a file show within this time, and are then reported before any window opens.
const HEAD_START: Duration = Duration::from_millis(300);
/// How soon a wait for a load notices that it was cancelled.
const CANCEL_POLL: Duration = Duration::from_millis(20);

/// The end of a load. One that failed has a watcher too, so that the next export is tried.
pub struct FinishedLoad {
    pub outcome: Result<Prepared>,
    pub watcher: FileWatcher,
}

/// A load that has been started. Dropping it cancels the load.
pub struct PendingLoad {
    job: Job<FinishedLoad>,
    finished: Option<FinishedLoad>,
}

impl PendingLoad {
    pub(super) fn start(setup: &Setup) -> Self {
        let setup = setup.clone();
        Self::spawn(move |progress| {
            let began = SystemTime::now();
            let mut files = Vec::new();
            let outcome = setup.load_listing_files(progress, &mut files);
            FinishedLoad {
                outcome,
                watcher: FileWatcher::new(began, files),
            }
        })
    }

    pub(super) fn spawn(load: impl FnOnce(&Progress) -> FinishedLoad + Send + 'static) -> Self {
        let job = Job::compute("load", Priority::Load, |progress| Ok(load(progress)));
        Self {
            job: job.detached(),
            finished: None,
        }
    }

    /// Starts a load, and fails if the load does so at once.
    pub fn with_head_start(setup: &Setup) -> Result<Self> {
        let mut load = Self::start(setup);
        load.check_within(HEAD_START)?;
        Ok(load)
    }

    /// Fails if the load has failed.
    pub fn check(&mut self) -> Result<()> {
        self.check_within(Duration::ZERO)
    }

    fn check_within(&mut self, timeout: Duration) -> Result<()> {
        if self.finished.is_none() {
            self.finished = self.job.wait(timeout).map(|result| {
                result.unwrap_or_else(|crash| FinishedLoad {
                    outcome: Err(crash),
                    watcher: FileWatcher::default(),
                })
            });
        }
        match self.finished.as_ref().map(|load| &load.outcome) {
            Some(Err(error)) => Err(error.clone()),
            _ => Ok(()),
        }
    }

    /// Waits for the load. Fails if it crashes, or if `waiter` is cancelled first.
    pub(super) fn finish(self, waiter: &Progress) -> Result<FinishedLoad> {
        if let Some(load) = self.finished {
            return Ok(load);
        }
        loop {
            waiter.checkpoint()?;
            if let Some(load) = self.job.wait(CANCEL_POLL) {
                return load;
            }
        }
    }

    pub fn wait(self) -> Result<Prepared> {
        self.finish(&Progress::default())?.outcome
    }
}
