//! How a recording says which level it was made in.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::error::{Error, Result, printable};
use crate::level::COURTYARD;
use crate::progress::Progress;

const CHUNK_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LevelId {
    /// The file's name without its folder, which would tell of the user. `None` for the built-in
    /// level.
    name: Option<String>,
    /// The XXH3 hash of the level's files, in hexadecimal. Only this decides whether two levels are
    /// the same.
    hash: String,
}

impl LevelId {
    /// Identifies a level that was read from `files`. `level` is `None` for the built-in one.
    pub fn of(level: Option<&Path>, files: &[PathBuf], progress: &Progress) -> Result<Self> {
        let mut hasher = Xxh3::new();
        if level.is_none() {
            hasher.update(COURTYARD);
        }
        let mut chunk = vec![0; CHUNK_BYTES];
        // A level opens without its images, so one that can't be read counts as empty.
        let regular = files.iter().filter(|path| path.is_file());
        for (path, mut file) in regular.filter_map(|path| Some((path, File::open(path).ok()?))) {
            let unreadable = |source| Error::unreadable(path, source).at(path.display());
            while let length @ 1.. = file.read(&mut chunk).map_err(unreadable)? {
                progress.checkpoint()?;
                hasher.update(&chunk[..length]);
            }
        }
        let name = level.and_then(Path::file_name);
        Ok(Self {
            name: name.map(|name| name.to_string_lossy().into_owned()),
            hash: format!("{:016x}", hasher.digest()),
        })
    }

    pub fn describe(&self) -> String {
        match &self.name {
            Some(name) => format!("`{}`", printable(name)),
            None => "the built-in level".into(),
        }
    }

    /// A warning, if a recording that was made in this level is replayed in another.
    pub fn mismatch(&self, given: &Self) -> Option<String> {
        if self.hash.eq_ignore_ascii_case(&given.hash) {
            return None;
        }
        let recorded = self.describe();
        let what = if self.name == given.name {
            format!("{recorded} has changed since this was recorded")
        } else {
            format!(
                "this was recorded in {recorded}, not in {}",
                given.describe()
            )
        };
        Some(format!(
            "{what}, so the replay may differ; give the level that it was recorded in"
        ))
    }
}
