//! Finds the bytes behind a URI: embedded data, or a regular file. Never a device, a pipe or the network.

use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use super::{Fault, container, limits};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

#[derive(Default)]
pub struct Sources {
    /// `None` for a level that came from memory.
    folder: Option<PathBuf>,
    bytes_read: AtomicU64,
    paths: Mutex<Vec<PathBuf>>,
}

impl Sources {
    pub fn beside(level: &Path) -> Self {
        let folder = level.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        Self { folder: Some(folder.to_owned()), ..Self::default() }
    }

    pub fn into_paths(self) -> Vec<PathBuf> {
        self.paths.into_inner().unwrap_or_default()
    }

    /// Fails if the files asked for so far, read or not, are past the limit together.
    pub fn check_total(&self) -> Result<(), Fault> {
        limits::FILE_BYTES.check(self.bytes_read.load(Ordering::Relaxed), "files")
    }

    /// Lists the file that a URI names as part of the level, read or not. Returns its size, or 0.
    pub fn note(&self, uri: &str) -> u64 {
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

    pub fn read_main(&self, path: &Path) -> Result<Vec<u8>, Fault> {
        self.list(path.to_owned());
        self.read_file(path)
    }

    fn read_file(&self, path: &Path) -> Result<Vec<u8>, Fault> {
        let unreadable = |error: std::io::Error| match error.kind() {
            std::io::ErrorKind::NotFound => "no such file; check the name and the folder".to_owned(),
            _ => format!("can't be read ({error}); check its name and permissions"),
        };
        // Asked before opening, because opening a pipe blocks.
        let file = path.metadata().map_err(unreadable)?;
        if !file.is_file() {
            let kind = if file.is_dir() { "a folder" } else { "a device or a pipe" };
            return Err(format!("is {kind}, not a regular file; name the file itself"));
        }
        self.bytes_read.fetch_add(file.len(), Ordering::Relaxed);
        self.check_total()?;
        let mut bytes = Vec::with_capacity(file.len() as usize);
        // Files under /proc claim to be regular and empty, and some never end.
        std::fs::File::open(path).and_then(|open| open.take(file.len()).read_to_end(&mut bytes)).map_err(unreadable)?;
        Ok(bytes)
    }

    pub fn read(&self, uri: &str) -> Result<Vec<u8>, Fault> {
        if is_data(uri) {
            return read_data(uri);
        }
        let named = |fault: &str| format!("`{}`: {fault}", uri.chars().take(200).collect::<String>());
        let bytes = self.locate(uri).and_then(|path| self.read_file(&path)).map_err(|fault| named(&fault))?;
        if container::is_lfs_pointer(&bytes) { Err(named(container::LFS_POINTER)) } else { Ok(bytes) }
    }

    fn locate(&self, uri: &str) -> Result<PathBuf, Fault> {
        let folder = self.folder.as_ref().filter(|_| !is_data(uri));
        let folder = folder.ok_or("a level read from memory has no files beside it; embed them, or open it by path")?;
        let literal = uri.replace('\\', "/");
        let decoded = percent_decode_str(&literal).decode_utf8_lossy().replace('\\', "/");
        let on_disk = if cfg!(windows) { decoded.strip_prefix("file:///") } else { None };
        let on_disk = on_disk.or(decoded.strip_prefix("file://").filter(|path| path.starts_with('/')));
        let decoded = on_disk.unwrap_or(&decoded);
        if decoded.starts_with("//") || decoded.contains("://") {
            return Err("the network is never read; download the file and put it beside the level".into());
        }
        // An absolute path from the author's machine usually means the file of that name beside the level.
        let absolute = decoded.starts_with('/') || decoded.get(1..3) == Some(":/");
        let bare_name = decoded.rsplit('/').next().filter(|_| absolute);
        let found = [decoded, &literal].into_iter().chain(bare_name).find_map(|path| find_any_case(folder, path));
        Ok(found.unwrap_or_else(|| folder.join(decoded)))
    }
}

fn is_data(uri: &str) -> bool {
    uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:"))
}

fn read_data(uri: &str) -> Result<Vec<u8>, Fault> {
    let (header, data) = uri.split_once(',').ok_or("the data URI has no comma; export the level again")?;
    let plain = || percent_decode_str(data);
    if !header.ends_with("base64") {
        return Ok(plain().collect());
    }
    BASE64
        .decode(data)
        .or_else(|_| BASE64.decode(plain().filter(|byte| !byte.is_ascii_whitespace()).collect::<Vec<_>>()))
        .map_err(|error| format!("the data URI is not base64 ({error}); export the level again"))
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
                    .map(|e| e.path())
                    .min()?
            }
            _ => exact,
        };
    }
    Some(path)
}
