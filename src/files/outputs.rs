//! The files that a command was asked to write, and the checks that keep them from destroying
//! anything.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytes;
use same_file::Handle;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{create_temporary_beside, is_stream, resolve_symlinks, write_error};
use crate::error::{Error, Result};
use crate::level::{Format, LEVEL_EXTENSIONS, format_of};

/// One output path from the command line.
#[derive(Clone, Debug)]
struct Destination {
    /// The option that named the file, such as `--record`.
    option: &'static str,
    path: PathBuf,
}

impl Destination {
    fn error(&self, reason: &str) -> Error {
        let Self { option, path } = self;
        let remedy = format!("give {option} the name of a new file");
        let error = Error::input(format!("not written, because {reason}"), remedy);
        error.at(format!("{option} {}", path.display()))
    }
}

/// The files that a command was asked to write.
#[derive(Clone, Debug, Default)]
pub struct OutputFiles(Vec<Destination>);

impl OutputFiles {
    /// Collects the paths of these options, leaving out those that were not given.
    pub fn from_options(options: &[(&'static str, &Option<PathBuf>)]) -> Self {
        let mut destinations = Vec::new();
        for &(option, path) in options {
            if let Some(path) = path.clone() {
                destinations.push(Destination { option, path });
            }
        }
        Self(destinations)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Fails if an output is the file `input`. `role` completes "it is", such as "the script".
    pub fn check_not_input(&self, input: &Path, role: &str) -> Result<()> {
        match self
            .0
            .iter()
            .find(|output| is_same_file(&output.path, input))
        {
            Some(output) => Err(output.error(&format!("it is {role}"))),
            None => Ok(()),
        }
    }

    /// Fails if an output is the file that the shell has redirected to standard input.
    pub fn check_not_stdin(&self) -> Result<()> {
        let Ok(input) = Handle::stdin() else {
            return Ok(());
        };
        match self
            .0
            .iter()
            .find(|output| file_handle(&output.path).as_ref() == Some(&input))
        {
            Some(output) => Err(output.error("it is being read as standard input")),
            None => Ok(()),
        }
    }

    /// Fails if an output is a level, is named twice, or can't be written. It changes nothing
    /// on disk, and is called first, so that a long run never fails on a path that was wrong from
    /// the start.
    pub fn check(&self) -> Result<()> {
        for (index, output) in self.0.iter().enumerate() {
            let path = &output.path;
            if is_level(path) {
                return Err(output.error("it is a level file"));
            }
            if path.is_dir() || !ends_in_file_name(path) {
                return Err(output.error("it names a folder"));
            }
            if is_stream(path) {
                continue;
            }
            if let Some(duplicate) = self.0[..index]
                .iter()
                .find(|earlier| is_same_file(&earlier.path, path))
            {
                return Err(output.error(&format!("{} names it too", duplicate.option)));
            }
            create_temporary_beside(&resolve_symlinks(path))
                .map_err(|error| write_error(path, error))?;
        }
        Ok(())
    }
}

/// Whether the path ends in a file name. It is false for `level.glb/` and `level.glb/.`, which the
/// system treats as folders and `Path` as the file.
fn ends_in_file_name(path: &Path) -> bool {
    let raw_path = path.as_os_str().as_encoded_bytes();
    path.file_name()
        .is_some_and(|name| raw_path.ends_with(name.as_encoded_bytes()))
}

/// A handle that identifies the file. `None` for anything but a regular file, since opening a pipe
/// would block.
fn file_handle(path: &Path) -> Option<Handle> {
    if !path.is_file() {
        return None;
    }
    Handle::from_path(path).ok()
}

/// Whether two paths are the same file. Names are compared too, for a file that is looked for but
/// does not exist yet.
fn is_same_file(one: &Path, other: &Path) -> bool {
    match (file_handle(one), file_handle(other)) {
        (Some(one), Some(other)) => one == other,
        _ => !is_stream(one) && resolve_symlinks(one) == resolve_symlinks(other),
    }
}

/// Whether the file is a level, by its extension or its contents. The extension protects a damaged
/// level, and the contents one that is named otherwise.
fn is_level(path: &Path) -> bool {
    if !path.is_file() {
        return false;
    }
    let has_level_contents = || match format_of(path) {
        Some(Format::Gltf) => has_gltf_contents(path).unwrap_or(false),
        Some(Format::Zip) => holds_level(path).unwrap_or(false),
        format => format.is_some(),
    };
    has_level_extension(path)
        || has_level_extension(&resolve_symlinks(path))
        || has_level_contents()
}

fn has_level_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    LEVEL_EXTENSIONS
        .iter()
        .any(|it| extension.eq_ignore_ascii_case(it))
}

fn holds_level(archive: &Path) -> zip::result::ZipResult<bool> {
    let archive = zip::ZipArchive::new(File::open(archive)?)?;
    let mut names = archive.file_names().flatten();
    Ok(names.any(|name| has_level_extension(Path::new(&*name))))
}

/// Tells glTF from other JSON, such as a recording.
fn has_gltf_contents(path: &Path) -> std::io::Result<bool> {
    let mut magic = [0; 4];
    File::open(path)?.read_exact(&mut magic)?;
    if magic == *b"glTF" {
        return Ok(true);
    }
    let text = BufReader::new(DecodeReaderBytes::new(File::open(path)?));
    let fields = HashMap::<String, IgnoredAny>::deserialize(
        &mut serde_json::Deserializer::from_reader(text),
    );
    // Every glTF document has this field.
    Ok(fields.is_ok_and(|fields| fields.contains_key("asset")))
}
