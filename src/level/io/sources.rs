//! Finds the bytes behind a URI: embedded data, or a regular file. Never a device, a pipe or the
//! network.

use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use super::byte_source::{ByteSource, FileRange, OpenFile, file_changed_error, regular_file_size};
use super::errors::{EXPORT_AGAIN, broken_file, unsupported};
use super::file_access::{self, FileRole};
use super::{format, limits};
use crate::error::{Error, Result, excerpt};

/// These many characters of a URI are shown in a message.
pub const MAX_SHOWN_URI_CHARS: usize = 200;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Resolves a level's URIs, and lists the files that they name.
#[derive(Default)]
pub struct Sources {
    /// The level's own file. `None`, like `folder`, for a level that came from memory.
    main: Option<PathBuf>,
    folder: Option<PathBuf>,
    /// The canonical paths of `folder` and, if the level is a link, of the folder that it leads to.
    own_folders: Vec<PathBuf>,
    /// The total of all the level's files.
    bytes_read: Arc<AtomicU64>,
    paths: Mutex<Vec<PathBuf>>,
    /// The large files that are read piece by piece.
    open_files: Mutex<Vec<Arc<OpenFile>>>,
}

impl Sources {
    /// The sources of each of a level's own files, which share one limit.
    pub fn beside_each(files: &[PathBuf]) -> Vec<Self> {
        let bytes_read = Arc::default();
        let beside = |file: &PathBuf| Self::beside(file, Arc::clone(&bytes_read));
        files.iter().map(beside).collect()
    }

    fn beside(level: &Path, bytes_read: Arc<AtomicU64>) -> Self {
        let folder = match level.parent() {
            Some(folder) if folder != Path::new("") => folder,
            _ => Path::new("."),
        };
        let target = level.canonicalize().ok();
        let target_folder = target.as_deref().and_then(Path::parent).map(Path::to_owned);
        Self {
            main: Some(level.to_owned()),
            own_folders: folder
                .canonicalize()
                .into_iter()
                .chain(target_folder)
                .collect(),
            folder: Some(folder.to_owned()),
            bytes_read,
            paths: Mutex::new(vec![level.to_owned()]),
            open_files: Mutex::default(),
        }
    }

    pub fn into_paths(self) -> Vec<PathBuf> {
        self.paths.into_inner().unwrap_or_default()
    }

    /// Fails if the files asked for so far, read or not, are past the limit together.
    pub fn check_total(&self) -> Result<()> {
        limits::FILE_BYTES.check(self.bytes_read.load(Ordering::Relaxed), "files")
    }

    /// Fails if a file that is read piece by piece has been written since it was opened.
    pub fn check_unchanged(&self) -> Result<()> {
        let files = self
            .open_files
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        files.iter().try_for_each(|file| file.check_unchanged())
    }

    /// Lists the file that a URI names as part of the level, read or not. Returns its size, or 0.
    pub fn register(&self, uri: &str, role: FileRole) -> u64 {
        if is_data(uri) {
            return 0;
        }
        let Ok(path) = self.locate(uri, role) else {
            return 0;
        };
        let size = path.metadata().map_or(0, |file| file.len());
        self.list(path);
        size
    }

    fn list(&self, path: PathBuf) {
        if let Ok(mut paths) = self.paths.lock() {
            paths.push(path);
        }
    }

    pub fn open_main(&self, path: &Path) -> Result<ByteSource<'static>> {
        self.open_file(path, FileRole::Buffer)
    }

    fn open_file(&self, path: &Path, role: FileRole) -> Result<ByteSource<'static>> {
        let length = regular_file_size(path)?;
        self.bytes_read.fetch_add(length, Ordering::Relaxed);
        self.check_total()?;
        let source = ByteSource::open(path)?;
        // An image is read in one piece, and need not stay open.
        if let (ByteSource::File(file), FileRole::Buffer) = (&source, role) {
            let mut files = self
                .open_files
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            files.push(file.clone());
        }
        Ok(source)
    }

    /// A range of the file that a URI names, or without one of the level's own. `None` if that is no
    /// file.
    pub fn range_in(
        &self,
        uri: Option<&str>,
        role: FileRole,
        range: Range<u64>,
    ) -> Option<FileRange> {
        let path = match uri {
            Some(uri) if is_data(uri) => return None,
            Some(uri) => self.locate(uri, role).ok()?,
            None => self.main.clone()?,
        };
        Some(FileRange { path, range })
    }

    pub fn open(&self, uri: &str, role: FileRole) -> Result<ByteSource<'static>> {
        if is_data(uri) {
            return Ok(ByteSource::Memory(read_data(uri)?.into()));
        }
        let read = || {
            let store = self.open_file(&self.locate(uri, role)?, role)?;
            format::check_not_lfs_pointer(&format::read_prefix(&store)?)?;
            Ok(store)
        };
        read().map_err(|error: Error| error.at(format!("`{}`", excerpt(uri, MAX_SHOWN_URI_CHARS))))
    }

    /// The first file that the URI may mean and that the level may read. If there is no such file at
    /// all, it is the path as written, which can be watched until one appears.
    fn locate(&self, uri: &str, role: FileRole) -> Result<PathBuf> {
        let Some(folder) = &self.folder else {
            return Err(unsupported(
                "a level read from memory has no files beside it",
                "embed them, or open it by path",
            ));
        };
        let literal = uri.replace('\\', "/");
        let decoded = percent_decode_str(&literal)
            .decode_utf8_lossy()
            .replace('\\', "/");
        let decoded = without_file_scheme(&decoded);
        if decoded.starts_with("//") || decoded.contains("://") {
            return Err(unsupported(
                "the network is never read",
                "download the file and put it beside the level",
            ));
        }
        let name = decoded.rsplit('/').next().unwrap_or_default();
        // An absolute path from the author's machine usually means the file of that name beside the
        // level.
        let is_absolute = decoded.starts_with('/') || decoded.get(1..3) == Some(":/");
        let beside = (is_absolute || role != FileRole::Buffer).then_some(name);
        let as_spelt = [decoded, &literal].into_iter().chain(beside);
        let texture_folders = std::iter::once(role)
            .filter(|&role| role == FileRole::Image)
            .flat_map(|_| texture_folders(folder));
        let found = as_spelt
            .filter_map(|path| find_any_case(folder, path))
            .chain(texture_folders.filter_map(|folder| find_any_case(&folder, name)));
        let mut refusal = None;
        for path in found {
            match self.check_access(&path, role) {
                Ok(()) => return Ok(path),
                Err(error) => refusal = refusal.or(Some(error)),
            }
        }
        // Windows opens `gone/../file` although there is no folder `gone`.
        let as_written = folder.join(decoded);
        refusal.map_or_else(
            || self.check_access(&as_written, role).map(|()| as_written),
            Err,
        )
    }

    fn check_access(&self, path: &Path, role: FileRole) -> Result<()> {
        // What is no regular file is refused as that, when it is opened.
        if !path.is_file() {
            return Ok(());
        }
        let file = path
            .canonicalize()
            .map_err(|source| Error::unreadable(path, source))?;
        let check = |folder: &PathBuf| file_access::check(folder, &file, role);
        let verdict = self.own_folders.iter().map(check).reduce(Result::or);
        verdict.unwrap_or_else(|| Err(file_changed_error()))
    }
}

/// The folders beside a level in which exporters and asset packs put its images.
fn texture_folders(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let named_so = entries.filter(|entry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        name == "textures" || name.ends_with(".fbm")
    });
    let mut folders = Vec::from_iter(named_so.map(|entry| entry.path()));
    folders.sort();
    folders
}

fn without_file_scheme(uri: &str) -> &str {
    match uri.strip_prefix("file://") {
        // The drive letter follows a slash that is no part of the path.
        Some(path) if cfg!(windows) && path.starts_with('/') => &path[1..],
        Some(path) if path.starts_with('/') => path,
        _ => uri,
    }
}

fn is_data(uri: &str) -> bool {
    uri.get(..5)
        .is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:"))
}

fn read_data(uri: &str) -> Result<Vec<u8>> {
    let (header, data) = uri
        .split_once(',')
        .ok_or_else(|| broken_file("the data URI has no comma", EXPORT_AGAIN))?;
    let plain = || percent_decode_str(data);
    if !header.ends_with("base64") {
        return Ok(plain().collect());
    }
    if let Ok(bytes) = BASE64.decode(data) {
        return Ok(bytes);
    }
    // Some writers escape the text, or break it into lines.
    let tidied: Vec<u8> = plain().filter(|byte| !byte.is_ascii_whitespace()).collect();
    BASE64.decode(tidied).map_err(|source| {
        broken_file(
            format!("the data URI is not base64 ({source})"),
            EXPORT_AGAIN,
        )
        .caused_by(source)
    })
}

/// Levels made on Windows or macOS often spell a name in another letter case than the file has.
fn find_any_case(folder: &Path, relative: &str) -> Option<PathBuf> {
    let mut path = folder.to_owned();
    for component in Path::new(relative).components() {
        let exact = path.join(component);
        path = match component {
            Component::Normal(name) if !exact.exists() => {
                let wanted = name.to_string_lossy().to_lowercase();
                let entries = path.read_dir().ok()?.flatten();
                entries
                    .filter(|entry| entry.file_name().to_string_lossy().to_lowercase() == wanted)
                    .map(|entry| entry.path())
                    .min()?
            }
            _ => exact,
        };
    }
    Some(path)
}
