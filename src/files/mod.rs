//! Atomic file writes, so that a failure never leaves half a file, and checks so that a mistyped
//! path never replaces the user's work.

mod cache;
mod lines;
mod outputs;

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};
pub use cache::DiskCache;
pub use lines::{LineFile, WriteOutcome};
pub use outputs::OutputFiles;

const TEMPORARY_PREFIX: &str = ".arcstep";

/// The error for a failure to write `path`.
pub fn write_error(path: &Path, source: io::Error) -> Error {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    let remedy = match source.kind() {
        StorageFull | QuotaExceeded | FileTooLarge => {
            "make room on the disk, or name a file on another"
        }
        _ => "name a file in a folder that you can write to",
    };
    let error = Error::input(format!("can't be written ({source})"), remedy);
    error.caused_by(source).at(path.display())
}

/// Whether the path is a device or a pipe, such as /dev/stdout. Renaming a file onto one would
/// replace it.
fn is_stream(path: &Path) -> bool {
    let standard = ["/dev/stdout", "/dev/stderr", "/dev/fd"];
    standard.iter().any(|name| path.starts_with(name))
        || path.metadata().is_ok_and(|file| !file.is_file())
}

fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(folder) if folder != Path::new("") => folder,
        _ => Path::new("."),
    }
}

/// The path with its symlinks resolved, also where the file does not exist yet.
fn resolve_symlinks(path: &Path) -> PathBuf {
    if let Ok(existing) = path.canonicalize() {
        return existing;
    }
    match (folder_of(path).canonicalize(), path.file_name()) {
        (Ok(folder), Some(name)) => folder.join(name),
        _ => path.to_owned(),
    }
}

/// Whether the path is named like a temporary file: one that is still being written, or whose
/// writer was killed.
fn is_temporary(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().starts_with(TEMPORARY_PREFIX)
}

fn create_temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    // The file is created here, because those that `tempfile` creates are readable only by their
    // owner.
    tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .make_in(folder_of(path), |candidate| File::create_new(candidate))
}

fn try_create_atomically(path: &Path, bytes: &[u8]) -> io::Result<File> {
    if is_stream(path) {
        let mut stream = File::options().append(true).open(path)?;
        stream.write_all(bytes)?;
        return Ok(stream);
    }
    let target = resolve_symlinks(path);
    let mut temporary = create_temporary_beside(&target)?;
    if let Ok(old) = target.metadata() {
        temporary.as_file().set_permissions(old.permissions())?;
    }
    // The write goes through the `File`, so that an error does not name the temporary path.
    temporary.as_file_mut().write_all(bytes)?;
    temporary.as_file().sync_data()?;
    Ok(temporary.persist(target)?)
}

/// Atomically replaces `path` with a file that begins with `bytes`, and returns it open for
/// appending.
fn create_atomically(path: &Path, bytes: &[u8]) -> Result<File> {
    try_create_atomically(path, bytes).map_err(|error| write_error(path, error))
}

/// Atomically replaces the file at `path`.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    create_atomically(path, bytes)?;
    Ok(())
}

/// Like `replace`, but creates the folder first. It is for the program's own files.
pub fn replace_or_create(path: &Path, bytes: &[u8]) -> Result<()> {
    std::fs::create_dir_all(folder_of(path)).map_err(|source| write_error(path, source))?;
    replace(path, bytes)
}

pub fn write_png(path: &Path, pixels: &image::RgbImage) -> Result<()> {
    let mut bytes = io::Cursor::new(Vec::new());
    let encoded = pixels.write_to(&mut bytes, image::ImageFormat::Png);
    encoded.map_err(|source| write_error(path, io::Error::other(source)))?;
    replace(path, bytes.get_ref())
}
