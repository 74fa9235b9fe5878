//! Writing the program's files so that a failure never leaves half of one.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use crate::error::{Error, Result};

pub(crate) fn unwritable(path: &Path, error: impl std::fmt::Display) -> Error {
    Error::input(format!(
        "{}: can't be written ({error}); name a file in a folder that you can write to",
        path.display()
    ))
}

/// Puts a file that begins with `bytes` in the place of `path` in one step, and returns it open for more.
pub(crate) fn begin(path: &Path, bytes: &[u8]) -> Result<File> {
    let attempt = || -> io::Result<File> {
        let old = std::fs::metadata(path).ok();
        // Renaming onto a device or a pipe, such as /dev/stdout, would replace it.
        if old.as_ref().is_some_and(|old| !old.is_file())
            || ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|name| path.starts_with(name))
        {
            let mut stream = File::options().append(true).open(path)?;
            return stream.write_all(bytes).map(|()| stream);
        }
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut temporary = tempfile::Builder::new().prefix(".arcstep").make_in(folder, |at| File::create_new(at))?;
        if let Some(old) = old {
            temporary.as_file().set_permissions(old.permissions())?;
        }
        temporary.write_all(bytes)?;
        temporary.as_file().sync_data()?;
        Ok(temporary.persist(target)?)
    };
    attempt().map_err(|error| unwritable(path, error))
}

pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    begin(path, bytes).map(drop)
}

pub(crate) fn write_png(path: &Path, picture: &image::RgbImage) -> Result<()> {
    let mut bytes = io::Cursor::new(Vec::new());
    picture.write_to(&mut bytes, image::ImageFormat::Png).map_err(|error| unwritable(path, error))?;
    replace(path, bytes.get_ref())
}
