//! The levels that have been open, and the scale that was chosen for each, in a file beside the
//! user's settings.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::files;
use crate::level::{LoadOptions, Up};
use crate::settings;

/// The menu lists this many. One whose scale was chosen is kept for good.
const MOST_RECENT: usize = 20;

#[derive(Serialize, Deserialize)]
struct Shelved {
    path: PathBuf,
    /// As it was last opened.
    scale: f32,
    #[serde(default)]
    z_is_up: bool,
    /// In the menu, so that it holds also when the level is named on the command line.
    #[serde(default)]
    scale_is_chosen: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Shelf {
    /// The latest first.
    levels: Vec<Shelved>,
}

impl Shelf {
    pub fn path() -> Option<PathBuf> {
        Some(settings::file::default_path()?.with_file_name("levels.json"))
    }

    pub fn read() -> Result<Self> {
        let Some(path) = Self::path() else {
            return Ok(Self::default());
        };
        let broken = |source: serde_json::Error| {
            Error::input(
                &source,
                "mend it, or delete it to start a new list of recent levels",
            )
            .caused_by(source)
        };
        let read = match std::fs::read(&path) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(broken),
            Err(source) if source.kind() == ErrorKind::NotFound => Ok(Self::default()),
            Err(source) => Err(Error::unreadable(&path, source)),
        };
        read.map_err(|error| error.at(path.display()))
    }

    pub fn write(&self) -> Result<()> {
        let Some(path) = Self::path() else {
            return Ok(());
        };
        let text = serde_json::to_vec_pretty(self)
            .map_err(|source| files::unwritable(&path, source.into()))?;
        files::replace_or_create(&path, &text)
    }

    fn find(&self, level: &Path) -> Option<&Shelved> {
        let path = level.canonicalize().ok()?;
        self.levels.iter().find(|shelved| shelved.path == path)
    }

    pub fn chosen_scale(&self, level: &Path) -> Option<f32> {
        let shelved = self.find(level)?;
        shelved.scale_is_chosen.then_some(shelved.scale)
    }

    /// Gives `options` what the level was last opened with, if it has been.
    pub fn recall(&self, level: &Path, options: &mut LoadOptions) {
        if let Some(shelved) = self.find(level) {
            options.scale = shelved.scale;
            options.up = if shelved.z_is_up { Up::Z } else { Up::Y };
        }
    }

    /// Puts a level first. A choice of scale lasts until the next, whatever the command line says
    /// in between.
    pub fn note(&mut self, level: &Path, options: &LoadOptions, scale_is_chosen: bool) {
        // JSON can't hold a name that is not Unicode.
        let Some(path) = level
            .canonicalize()
            .ok()
            .filter(|path| path.to_str().is_some())
        else {
            return;
        };
        let chosen = if scale_is_chosen {
            Some(options.scale)
        } else {
            self.chosen_scale(level)
        };
        self.levels.retain(|shelved| shelved.path != path);
        let shelved = Shelved {
            path,
            scale: chosen.unwrap_or(options.scale),
            z_is_up: options.up == Up::Z,
            scale_is_chosen: chosen.is_some(),
        };
        self.levels.insert(0, shelved);
        if self.levels.len() > MOST_RECENT {
            let older = self.levels.split_off(MOST_RECENT);
            self.levels
                .extend(older.into_iter().filter(|shelved| shelved.scale_is_chosen));
        }
    }

    pub fn recent(&self, apart_from: Option<&Path>) -> Vec<PathBuf> {
        let open = apart_from.and_then(|level| level.canonicalize().ok());
        let paths = self
            .levels
            .iter()
            .take(MOST_RECENT)
            .map(|shelved| shelved.path.clone());
        paths.filter(|path| Some(path) != open.as_ref()).collect()
    }
}

/// The names of the files, with their folders where two are alike.
pub fn names_of(paths: &[PathBuf]) -> Vec<String> {
    let name = |path: &PathBuf| {
        let is_alone = paths
            .iter()
            .filter(|other| other.file_name() == path.file_name())
            .count()
            == 1;
        let skipped = path
            .iter()
            .count()
            .saturating_sub(if is_alone { 1 } else { 2 });
        PathBuf::from_iter(path.iter().skip(skipped))
            .display()
            .to_string()
    };
    paths.iter().map(name).collect()
}
