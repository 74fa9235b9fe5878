//! An LRU disk cache for the results of slow work, in the user's cache folder.
//!
//! An entry is content-addressed: it is named by a hash of all its inputs, so none is ever stale.
//! It begins with a checksum of its key and its contents, so a damaged one is ignored. The cache
//! only saves time, so no failure in it is an error.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use xxhash_rust::xxh3::Xxh3;

/// One folder of cache entries, with a limit on their total size.
#[derive(Clone)]
pub struct DiskCache {
    /// The cache's folder, or `None` for a user who has no cache folder.
    folder: Option<PathBuf>,
    /// The folder's name, which is also the extension of its entries.
    kind: &'static str,
    /// The size limit. Past it, the least recently used entries are deleted.
    max_bytes: u64,
}

fn checksum(key: u128, contents: &[u8]) -> [u8; 16] {
    let mut hash = Xxh3::new();
    hash.update(&key.to_le_bytes());
    hash.update(contents);
    hash.digest128().to_le_bytes()
}

impl DiskCache {
    pub fn for_user(kind: &'static str, max_bytes: u64) -> Self {
        Self {
            folder: dirs::cache_dir().map(|folder| folder.join("arcstep").join(kind)),
            kind,
            max_bytes,
        }
    }

    fn path(&self, key: u128) -> Option<PathBuf> {
        Some(
            self.folder
                .as_ref()?
                .join(format!("{key:032x}.{}", self.kind)),
        )
    }

    pub fn read(&self, key: u128) -> Option<Vec<u8>> {
        let path = self.path(key)?;
        let metadata = path.metadata().ok()?;
        if !metadata.is_file() || metadata.len() > self.max_bytes {
            return None;
        }
        let mut bytes = std::fs::read(&path).ok()?;
        let (stored_checksum, contents) = bytes.split_first_chunk()?;
        if *stored_checksum != checksum(key, contents) {
            log::debug!("{} is damaged", path.display());
            return None;
        }
        let file = File::options().write(true).open(&path);
        if let Err(error) = file.and_then(|file| file.set_modified(SystemTime::now())) {
            log::debug!("{} can't be marked as used: {error}", path.display());
        }
        bytes.drain(..stored_checksum.len());
        Some(bytes)
    }

    pub fn write(&self, key: u128, contents: &[u8]) {
        let (Some(folder), Some(path)) = (&self.folder, self.path(key)) else {
            return;
        };
        // Writing to a pipe would wait for a reader.
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return;
        }
        let entry = [&checksum(key, contents)[..], contents].concat();
        if let Err(error) = super::replace_or_create(&path, &entry) {
            log::debug!("nothing is cached: {error}");
        }
        if let Err(error) = self.evict(folder) {
            log::debug!("{} can't be trimmed: {error}", folder.display());
        }
    }

    /// Deletes the least recently used entries until the rest fit the size limit.
    fn evict(&self, folder: &Path) -> io::Result<()> {
        let mut entries = Vec::new();
        for entry in folder.read_dir()? {
            let path = entry?.path();
            let is_ours =
                path.extension() == Some(self.kind.as_ref()) || super::is_temporary(&path);
            // Another run may have deleted it just now.
            if is_ours && let Ok(metadata) = path.metadata() {
                entries.push((metadata.modified()?, metadata.len(), path));
            }
        }
        entries.sort();
        let mut total_bytes = 0;
        for (_, bytes, path) in entries.iter().rev() {
            total_bytes += bytes;
            if total_bytes > self.max_bytes {
                std::fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}

#[test]
fn eviction_deletes_only_its_own_least_recently_used_entries() {
    let folder = tempfile::tempdir().unwrap();
    let cache = DiskCache {
        folder: Some(folder.path().to_owned()),
        kind: "light",
        max_bytes: 250,
    };
    for (age, name) in [
        (2, "b.light"),
        (1, "a.light"),
        (3, "c.light"),
        (9, "notes.txt"),
    ] {
        let file = File::create(folder.path().join(name)).unwrap();
        file.set_len(100).unwrap();
        file.set_modified(SystemTime::now() - std::time::Duration::from_secs(age))
            .unwrap();
    }
    cache.evict(folder.path()).unwrap();
    let kept = ["a.light", "b.light", "c.light", "notes.txt"]
        .map(|name| folder.path().join(name).exists());
    assert_eq!(kept, [true, true, false, true]);
}
