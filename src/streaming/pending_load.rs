//! One load of a level in the background.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::setup::{Prepared, Setup};
use super::watch::FileWatcher;
use crate::error::Result;
use crate::jobs::{Job, Priority};
use crate::progress::{LoadStage, Progress};

/// Most faults in a file show within this time, and are then reported before any window opens.
const HEAD_START: Duration = Duration::from_millis(300);
/// How often a wait for a load reports its progress, and checks that it is still wanted.
const CANCEL_POLL: Duration = Duration::from_millis(20);

/// The end of a load. One that failed has a watcher too, so that the next export is tried.
pub struct FinishedLoad {
    pub outcome: Result<Prepared>,
    pub watcher: FileWatcher,
}

/// A load that has been started. Dropping it cancels the load.
pub struct PendingLoad {
    job: Job<FinishedLoad>,
    /// The load counts in this, and not in the job's own, which nobody else can read.
    progress: Arc<Progress>,
    finished: Option<FinishedLoad>,
}

impl Drop for PendingLoad {
    fn drop(&mut self) {
        self.progress.cancel();
    }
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
        let progress = Arc::new(Progress::default());
        let shared = progress.clone();
        let job = Job::compute("load", Priority::Load, move |_| Ok(load(&shared)));
        Self {
            progress,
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

    /// Waits for the load. Fails if it crashes, or if `waiter` is cancelled first. Meanwhile
    /// `report` is given the stage, and the fraction that is done.
    pub(super) fn finish(
        mut self,
        waiter: &Progress,
        mut report: impl FnMut(LoadStage, f32),
    ) -> Result<FinishedLoad> {
        if let Some(load) = self.finished.take() {
            return Ok(load);
        }
        loop {
            waiter.checkpoint()?;
            let (stage, fraction) = self.progress.of_load();
            report(stage, fraction);
            if let Some(load) = self.job.wait(CANCEL_POLL) {
                return load;
            }
        }
    }

    pub fn wait(self) -> Result<Prepared> {
        self.finish(&Progress::default(), |_, _| {})?.outcome
    }
}
