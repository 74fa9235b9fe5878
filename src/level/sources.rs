//! Finds the bytes behind a URI: embedded data, or a regular file. Never a device, a pipe or the
//! network.

use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use super::fault::{EXPORT_AGAIN, unsupported, wrong};
use super::store::{FileRange, Store, size_of_regular_file};
use super::{container, limits};
use crate::error::{Error, Result, excerpt};

/// These many characters of a URI are shown in a message.
pub const LONGEST_SHOWN_URI: usize = 200;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

#[derive(Default)]
pub struct Sources {
    /// Both are `None` for a level that came from memory.
    main: Option<PathBuf>,
    folder: Option<PathBuf>,
    bytes_read: AtomicU64,
    paths: Mutex<Vec<PathBuf>>,
}

impl Sources {
    pub fn beside(level: &Path) -> Self {
        let folder = match level.parent() {
            Some(folder) if folder != Path::new("") => folder,
            _ => Path::new("."),
        };
        Self {
            main: Some(level.to_owned()),
            folder: Some(folder.to_owned()),
            ..Self::default()
        }
    }

    pub fn into_paths(self) -> Vec<PathBuf> {
        self.paths.into_inner().unwrap_or_default()
    }

    /// Fails if the files asked for so far, read or not, are past the limit together.
    pub fn check_total(&self) -> Result<()> {
        limits::FILE_BYTES.check(self.bytes_read.load(Ordering::Relaxed), "files")
    }

    /// Lists the file that a URI names as part of the level, read or not. Returns its size, or 0.
    pub fn note(&self, uri: &str) -> u64 {
        if is_data(uri) {
            return 0;
        }
        let Ok(path) = self.locate(uri) else { return 0 };
        let size = path.metadata().map_or(0, |file| file.len());
        self.list(path);
        size
    }

    fn list(&self, path: PathBuf) {
        if let Ok(mut paths) = self.paths.lock() {
            paths.push(path);
        }
    }

    pub fn open_main(&self, path: &Path) -> Result<Store<'static>> {
        self.list(path.to_owned());
        self.open_file(path)
    }

    fn open_file(&self, path: &Path) -> Result<Store<'static>> {
        let length = size_of_regular_file(path)?;
        self.bytes_read.fetch_add(length, Ordering::Relaxed);
        self.check_total()?;
        Store::open(path)
    }

    /// In the file that a URI names, or without one in the level's own. `None` if that is no file.
    pub fn range_in(&self, uri: Option<&str>, range: Range<u64>) -> Option<FileRange> {
        let path = match uri {
            Some(uri) if is_data(uri) => return None,
            Some(uri) => self.locate(uri).ok()?,
            None => self.main.clone()?,
        };
        Some(FileRange { path, range })
    }

    pub fn open(&self, uri: &str) -> Result<Store<'static>> {
        if is_data(uri) {
            return Ok(Store::Memory(read_data(uri)?.into()));
        }
        let read = || {
            let store = self.open_file(&self.locate(uri)?)?;
            container::check_is_no_pointer(&container::start_of(&store)?)?;
            Ok(store)
        };
        read().map_err(|error: Error| error.at(format!("`{}`", excerpt(uri, LONGEST_SHOWN_URI))))
    }

    fn locate(&self, uri: &str) -> Result<PathBuf> {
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
        let mut spellings = vec![decoded, &literal];
        // An absolute path from the author's machine usually means the file of that name beside the
        // level.
        if decoded.starts_with('/') || decoded.get(1..3) == Some(":/") {
            spellings.extend(decoded.rsplit('/').next());
        }
        let found = spellings
            .into_iter()
            .find_map(|path| find_any_case(folder, path));
        Ok(found.unwrap_or_else(|| folder.join(decoded)))
    }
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
        .ok_or_else(|| wrong("the data URI has no comma", EXPORT_AGAIN))?;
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
        wrong(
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
