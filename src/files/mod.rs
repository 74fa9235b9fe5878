//! Writing the program's files so that a failure never leaves half of one, and a slip of the
//! finger never replaces the user's work.

mod cache;
mod lines;
mod outputs;

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};
pub use cache::Cache;
pub use lines::{Delivery, LineFile};
pub use outputs::Outputs;

const TEMPORARY_PREFIX: &str = ".arcstep";

pub fn unwritable(path: &Path, source: io::Error) -> Error {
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

/// A device or a pipe, such as /dev/stdout. Renaming a file onto one would replace it.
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

/// The path with its links followed, also where the file is not there yet.
fn resolved(path: &Path) -> PathBuf {
    if let Ok(existing) = path.canonicalize() {
        return existing;
    }
    match (folder_of(path).canonicalize(), path.file_name()) {
        (Ok(folder), Some(name)) => folder.join(name),
        _ => path.to_owned(),
    }
}

/// Whether it is named like a file that is still being written, or whose writer was killed.
fn is_temporary(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().starts_with(TEMPORARY_PREFIX)
}

fn temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    // Made by hand, because the crate's own files can be read by their owner alone.
    tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .make_in(folder_of(path), |at| File::create_new(at))
}

fn try_to_begin(path: &Path, bytes: &[u8]) -> io::Result<File> {
    if is_stream(path) {
        let mut stream = File::options().append(true).open(path)?;
        stream.write_all(bytes)?;
        return Ok(stream);
    }
    let target = resolved(path);
    let mut temporary = temporary_beside(&target)?;
    if let Ok(old) = target.metadata() {
        temporary.as_file().set_permissions(old.permissions())?;
    }
    // Through the file itself, so that an error does not name the temporary one.
    temporary.as_file_mut().write_all(bytes)?;
    temporary.as_file().sync_data()?;
    Ok(temporary.persist(target)?)
}

/// Puts a file that begins with `bytes` in the place of `path` in one step, and returns it open
/// for more.
fn begin(path: &Path, bytes: &[u8]) -> Result<File> {
    try_to_begin(path, bytes).map_err(|error| unwritable(path, error))
}

pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    begin(path, bytes)?;
    Ok(())
}

/// For the program's own files, whose folder may not be there yet.
pub fn replace_or_create(path: &Path, bytes: &[u8]) -> Result<()> {
    std::fs::create_dir_all(folder_of(path)).map_err(|source| unwritable(path, source))?;
    replace(path, bytes)
}

pub fn write_png(path: &Path, picture: &image::RgbImage) -> Result<()> {
    let mut bytes = io::Cursor::new(Vec::new());
    let encoded = picture.write_to(&mut bytes, image::ImageFormat::Png);
    encoded.map_err(|source| unwritable(path, io::Error::other(source)))?;
    replace(path, bytes.get_ref())
}
