//! Access to the bytes of a level's files. A large file is read piece by piece, so that it is never
//! in memory beside all that is made of it.

use std::borrow::Cow;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use crate::error::{Error, Problem, Result};
use crate::memory;

/// A smaller file is read at once, so that a level of thousands does not keep them all open.
const LARGE_FILE_BYTES: u64 = 16 << 20;
/// Past this many cached ranges, the whole file is cached in their place.
const MAX_CACHED_RANGES: usize = 1000;

/// The size of a file, which must be a regular one. This is checked before opening, because opening
/// a pipe blocks.
pub fn regular_file_size(path: &Path) -> Result<u64> {
    let file = path
        .metadata()
        .map_err(|source| Error::unreadable(path, source))?;
    if file.is_file() {
        return Ok(file.len());
    }
    let kind = if file.is_dir() {
        "a folder"
    } else {
        "a device or a pipe"
    };
    let error = Error::input(
        format!("is {kind}, not a regular file"),
        "name the file itself",
    );
    Err(error.with_problem(Problem::UnreadableFile(path.to_owned())))
}

pub fn file_changed_error() -> Error {
    Error::input(
        "changed while it was read",
        "open it again once it has been written",
    )
}

pub struct OpenFile {
    file: Mutex<File>,
    path: PathBuf,
    length: u64,
    modified: Option<SystemTime>,
    /// The cache of ranges that are requested repeatedly.
    cache: Mutex<HashMap<Range<u64>, Arc<Vec<u8>>>>,
}

impl OpenFile {
    fn new(path: &Path) -> Result<Self> {
        let length = regular_file_size(path)?;
        let file = File::open(path).map_err(|source| Error::unreadable(path, source))?;
        Ok(Self {
            modified: file
                .metadata()
                .and_then(|metadata| metadata.modified())
                .ok(),
            file: Mutex::new(file),
            path: path.to_owned(),
            length,
            cache: Mutex::default(),
        })
    }

    /// Reads a range, or fewer bytes if the file ends sooner.
    fn read(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let length = range.end - range.start;
        memory::check_available(length)?;
        let mut bytes = Vec::with_capacity(length as usize);
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        // Files under /proc claim to be regular and empty, and some never end.
        file.seek(SeekFrom::Start(range.start))
            .and_then(|_| file.by_ref().take(length).read_to_end(&mut bytes))
            .map_err(|source| Error::unreadable(&self.path, source))?;
        Ok(bytes)
    }

    fn read_exact(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let bytes = self.read(range.clone())?;
        if bytes.len() as u64 != range.end - range.start {
            return Err(file_changed_error());
        }
        Ok(bytes)
    }

    /// Fails if the pieces that have been read may be of different exports.
    pub fn check_unchanged(&self) -> Result<()> {
        let file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let modified = file.metadata().and_then(|metadata| metadata.modified());
        if modified.ok() != self.modified {
            return Err(file_changed_error());
        }
        Ok(())
    }
}

/// Bytes that have been read: owned or borrowed, or a range of a cached block.
pub enum FileBytes<'a> {
    Uncached(Cow<'a, [u8]>),
    Cached(Arc<Vec<u8>>, Range<usize>),
}

impl Deref for FileBytes<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Uncached(bytes) => bytes,
            Self::Cached(bytes, range) => &bytes[range.clone()],
        }
    }
}

/// Random access to bytes in memory or in an open file.
pub enum ByteSource<'a> {
    Memory(Cow<'a, [u8]>),
    File(Arc<OpenFile>),
}

impl ByteSource<'_> {
    pub fn open(path: &Path) -> Result<Self> {
        let file = OpenFile::new(path)?;
        if file.length < LARGE_FILE_BYTES {
            return Ok(Self::Memory(file.read(0..file.length)?.into()));
        }
        Ok(Self::File(Arc::new(file)))
    }

    pub fn len(&self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::File(file) => file.length,
        }
    }

    /// Reads a range, which must be in bounds.
    pub fn read(&self, range: Range<u64>) -> Result<Cow<'_, [u8]>> {
        match self {
            Self::Memory(bytes) => Ok(bytes[range.start as usize..range.end as usize].into()),
            Self::File(file) => Ok(file.read_exact(range)?.into()),
        }
    }

    pub fn read_all(&self) -> Result<Cow<'_, [u8]>> {
        self.read(0..self.len())
    }

    /// Like [`Self::read`], but caches the range, which may be requested thousands of times.
    pub fn read_cached(&self, range: Range<u64>) -> Result<FileBytes<'_>> {
        let Self::File(file) = self else {
            return self.read(range).map(FileBytes::Uncached);
        };
        let mut cache = file.cache.lock().unwrap_or_else(PoisonError::into_inner);
        // Ranges that overlap could add up to any size.
        let whole = 0..file.length;
        let cached_bytes = || cache.keys().map(|it| it.end - it.start).sum::<u64>();
        let is_full = !cache.contains_key(&range)
            && (cache.len() >= MAX_CACHED_RANGES || cached_bytes() >= file.length);
        let cached_range = if is_full { whole } else { range.clone() };
        let bytes = match cache.entry(cached_range.clone()) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new
                .insert(file.read_exact(cached_range.clone())?.into())
                .clone(),
        };
        let [start, end] = [range.start, range.end].map(|at| (at - cached_range.start) as usize);
        Ok(FileBytes::Cached(bytes, start..end))
    }
}

/// A byte range of a file that is not open.
pub struct FileRange {
    pub path: PathBuf,
    pub range: Range<u64>,
}

impl FileRange {
    fn read(&self) -> Result<Vec<u8>> {
        OpenFile::new(&self.path)
            .and_then(|file| file.read_exact(self.range.clone()))
            .map_err(|error| error.at(self.path.display()))
    }
}

/// The encoded bytes of an image. One that is in a file is read whenever it is needed, and so takes
/// no memory in between.
pub enum ImageBytes {
    InFile(FileRange),
    /// The bytes from a data URI, or from a level that was loaded from memory.
    InMemory(Vec<u8>),
}

impl ImageBytes {
    pub fn read(&self) -> Result<Cow<'_, [u8]>> {
        match self {
            Self::InFile(range) => Ok(range.read()?.into()),
            Self::InMemory(bytes) => Ok(bytes.into()),
        }
    }
}
