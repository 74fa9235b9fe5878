//! Unpacks an .ifczip, which is a zip archive with one .ifc file in it.

use std::io::{Cursor, Read};

use zip::ZipArchive;

use crate::error::{Result, excerpt};
use crate::level::io::errors::{EXPORT_AGAIN, broken_file};
use crate::level::io::limits;
use crate::level::io::sources::MAX_SHOWN_URI_CHARS;
use crate::memory;

/// macOS adds a file `._NAME` of its own for each one that it packs.
fn is_model(path: &str) -> bool {
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
    name.to_ascii_lowercase().ends_with(".ifc") && !name.starts_with("._")
}

pub fn unzip(bytes: &[u8]) -> Result<Vec<u8>> {
    let damaged = |reason: &dyn std::fmt::Display| {
        broken_file(
            format!("the zip archive can't be unpacked ({reason})"),
            EXPORT_AGAIN,
        )
    };
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|source| damaged(&source))?;
    let models = Vec::from_iter((0..archive.len()).filter(|&index| {
        let name = archive.name_for_index(index);
        name.is_some_and(|name| name.is_ok_and(|name| is_model(&name)))
    }));
    let [model] = models[..] else {
        return Err(broken_file(
            format!(
                "this is a .zip archive with {} .ifc files in it, not one",
                models.len()
            ),
            "unpack it and open the level inside",
        ));
    };
    let mut file = archive.by_index(model).map_err(|source| damaged(&source))?;
    let name = excerpt(
        &String::from_utf8_lossy(file.name_raw()),
        MAX_SHOWN_URI_CHARS,
    );
    let size = file.size();
    limits::FILE_BYTES.check(size, format_args!("`{name}`, unpacked"))?;
    memory::check_available(size)?;
    let mut unpacked = Vec::with_capacity(size as usize);
    // The size is only what the archive claims. Reading past it also reaches the checksum.
    let read = file.by_ref().take(size + 1).read_to_end(&mut unpacked);
    if read.map_err(|source| damaged(&source))? as u64 != size {
        return Err(damaged(&format_args!(
            "`{name}` has not the size that is listed"
        )));
    }
    Ok(unpacked)
}
