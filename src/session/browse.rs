//! The system's own dialog for choosing a file.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::task::Task;
use crate::error::Error;

/// Nobody cancels this fast. The crate gives the same answer when no dialog could be shown.
const NEVER_SHOWN: Duration = Duration::from_millis(300);

/// Its outcome is `None` if the user has chosen nothing. It begins in the folder of `beside`.
pub fn for_a_level(beside: Option<PathBuf>) -> Task<Option<PathBuf>> {
    Task::detached(move |_| {
        let mut dialog = rfd::FileDialog::new()
            .set_title("Open a level")
            .add_filter("glTF", &["glb", "gltf", "GLB", "GLTF"]);
        let level = beside.and_then(|level| level.canonicalize().ok());
        if let Some(folder) = level.as_ref().and_then(|level| level.parent()) {
            dialog = dialog.set_directory(folder);
        }
        let began = Instant::now();
        let chosen = dialog.pick_file();
        if chosen.is_none() && began.elapsed() < NEVER_SHOWN {
            return Err(Error::machine(
                "there is no file dialog",
                "drop a file on the window, or install xdg-desktop-portal or zenity",
            ));
        }
        Ok(chosen)
    })
}
