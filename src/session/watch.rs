//! Loading a level in the background, and noticing when its files have changed.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::setup::{Prepared, Setup};
use super::task::Task;
use crate::error::Result;
use crate::progress::Progress;

/// Most faults in a file show within this time, and are then reported before any window opens.
const HEAD_START: Duration = Duration::from_millis(300);
/// How soon a wait for a load notices that it was cancelled.
const CANCEL_POLL: Duration = Duration::from_millis(20);

/// When a file was written, and its length. `None` if it is not there.
type Stamp = Option<(SystemTime, u64)>;

/// On Windows an exporter may keep others from reading until it is done, and need not change the
/// file's time when it lets go.
fn is_being_written(path: &Path) -> bool {
    const SHARING_VIOLATION: i32 = 32;
    cfg!(windows)
        && File::open(path).is_err_and(|error| error.raw_os_error() == Some(SHARING_VIOLATION))
}

/// Files are polled, not watched through the system: that also works on network shares, for
/// exporters that replace a file or its folder, and for a texture that is not there yet.
#[derive(Default)]
pub struct Watch {
    files: Vec<PathBuf>,
    loaded: Vec<Stamp>,
    seen: Vec<Stamp>,
}

impl Watch {
    /// For files whose load has just ended.
    fn since(began: SystemTime, files: Vec<PathBuf>) -> Self {
        let mut watch = Self {
            files,
            ..Self::default()
        };
        let during_load = began..=SystemTime::now();
        watch.loaded = watch.stamps();
        for stamp in &mut watch.loaded {
            // A file that was written meanwhile may have been read too early, so it counts as not
            // loaded.
            stamp.take_if(|(written, _)| during_load.contains(written));
        }
        watch
    }

    fn stamps(&self) -> Vec<Stamp> {
        let stamp = |path: &PathBuf| {
            let file = path.metadata().ok()?;
            Some((file.modified().ok()?, file.len()))
        };
        self.files.iter().map(stamp).collect()
    }

    /// Whether the files have changed, and have then stayed as they are since this was last asked.
    pub fn is_due(&mut self) -> bool {
        let now = self.stamps();
        let settled = now != self.loaded && now == self.seen;
        self.seen = now;
        settled && !self.files.iter().any(|path| is_being_written(path))
    }
}

/// A load that failed has a watch too, so that the next export is tried.
pub struct Attempt {
    pub outcome: Result<Prepared>,
    pub watch: Watch,
}

pub struct Loading {
    task: Task<Attempt>,
    arrived: Option<Attempt>,
}

impl Loading {
    pub(super) fn start(setup: &Setup) -> Self {
        let setup = setup.clone();
        let task = Task::detached(move |progress| {
            let began = SystemTime::now();
            let mut files = Vec::new();
            let outcome = setup.load_noting(progress, &mut files);
            Ok(Attempt {
                outcome,
                watch: Watch::since(began, files),
            })
        });
        Self {
            task,
            arrived: None,
        }
    }

    /// Starts, and fails if the load does so at once.
    pub fn with_head_start(setup: &Setup) -> Result<Self> {
        let mut loading = Self::start(setup);
        loading.fail_within(HEAD_START)?;
        Ok(loading)
    }

    /// Fails if the load has.
    pub fn check(&mut self) -> Result<()> {
        self.fail_within(Duration::ZERO)
    }

    fn fail_within(&mut self, patience: Duration) -> Result<()> {
        if self.arrived.is_none() {
            self.arrived = self.task.wait(patience).transpose()?;
        }
        match self.arrived.as_ref().map(|attempt| &attempt.outcome) {
            Some(Err(error)) => Err(error.clone()),
            _ => Ok(()),
        }
    }

    /// Fails if `waiter` is cancelled first, which cancels the load.
    pub(super) fn finish(self, waiter: &Progress) -> Result<Attempt> {
        if let Some(attempt) = self.arrived {
            return Ok(attempt);
        }
        loop {
            waiter.go_on()?;
            if let Some(attempt) = self.task.wait(CANCEL_POLL) {
                return attempt;
            }
        }
    }

    pub fn wait(self) -> Result<Prepared> {
        self.finish(&Progress::default())?.outcome
    }
}
