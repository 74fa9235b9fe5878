//! The system's own dialog for choosing a file.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::error::Error;
use crate::jobs::Job;
use crate::level::LEVEL_EXTENSIONS;

/// Nobody cancels this fast. The crate gives the same answer when no dialog could be shown.
const MIN_TIME_SHOWN: Duration = Duration::from_millis(300);

/// Asks for a level's files, beginning in the folder of the `current` one. The job's result is `None` if the
/// user has chosen nothing.
pub fn choose_level(current: Option<PathBuf>) -> Job<Option<Vec<PathBuf>>> {
    let job = Job::service("file dialog", move |_| {
        let upper_case = LEVEL_EXTENSIONS.map(str::to_uppercase);
        let extensions = [LEVEL_EXTENSIONS.map(String::from), upper_case].concat();
        let mut dialog = rfd::FileDialog::new()
            .set_title("Open a level")
            .add_filter("glTF, IFC, FBX and OBJ", &extensions);
        let level = current.and_then(|level| level.canonicalize().ok());
        if let Some(folder) = level.as_ref().and_then(|level| level.parent()) {
            dialog = dialog.set_directory(folder);
        }
        let began = Instant::now();
        let chosen = dialog.pick_files().filter(|files| !files.is_empty());
        if chosen.is_none() && began.elapsed() < MIN_TIME_SHOWN {
            return Err(Error::machine(
                "there is no file dialog",
                "drop a file on the window, or install xdg-desktop-portal or zenity",
            ));
        }
        Ok(chosen)
    });
    job.detached()
}
