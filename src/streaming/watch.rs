//! Notices when a level's files have changed, for hot reload.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// A file's time of modification and its length, or `None` if it is not there.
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
pub struct FileWatcher {
    files: Vec<PathBuf>,
    at_load: Vec<Stamp>,
    at_last_poll: Vec<Stamp>,
}

impl FileWatcher {
    /// Watches the files of a load that has just ended.
    pub fn new(load_began: SystemTime, files: Vec<PathBuf>) -> Self {
        let mut watcher = Self {
            files,
            ..Self::default()
        };
        let during_load = load_began..=SystemTime::now();
        watcher.at_load = watcher.stamps();
        for stamp in &mut watcher.at_load {
            // A file that was written meanwhile may have been read too early, so it counts as not
            // loaded.
            stamp.take_if(|(written, _)| during_load.contains(written));
        }
        watcher
    }

    /// Counts the state that the last poll found as loaded.
    pub fn mark_loaded(&mut self) {
        self.at_load.clone_from(&self.at_last_poll);
    }

    fn stamps(&self) -> Vec<Stamp> {
        let stamp = |path: &PathBuf| {
            let file = path.metadata().ok()?;
            Some((file.modified().ok()?, file.len()))
        };
        self.files.iter().map(stamp).collect()
    }

    /// Whether the files have changed, and have then stayed as they are since the last poll.
    pub fn poll(&mut self) -> bool {
        let now = self.stamps();
        let settled = now != self.at_load && now == self.at_last_poll;
        self.at_last_poll = now;
        settled && !self.files.iter().any(|path| is_being_written(path))
    }
}
