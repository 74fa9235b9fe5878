//! How a recording says which level it was made in.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::error::{Error, Result, printable};
use crate::level::COURTYARD;
use crate::progress::Progress;

const CHUNK_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LevelId {
    /// The names of the level's files, without their folders, which would tell of the user. `None` for
    /// the built-in level.
    name: Option<String>,
    /// The XXH3 hash of the level's files, in hexadecimal. Only this decides whether two levels are
    /// the same.
    hash: String,
}

impl LevelId {
    /// Identifies a level that was read from `files`. `level` is empty for the built-in one.
    pub fn of(level: &[PathBuf], files: &[PathBuf], progress: &Progress) -> Result<Self> {
        let mut hasher = Xxh3::new();
        if level.is_empty() {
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
        let names = level.iter().filter_map(|path| path.file_name());
        let names = Vec::from_iter(names.map(|name| name.to_string_lossy()));
        Ok(Self {
            name: (!names.is_empty()).then(|| names.join(" + ")),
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
