//! A file that grows by a line at a time.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::{create_atomically, is_stream, write_error};
use crate::error::Result;

/// The outcome of writing a line.
#[derive(Debug, PartialEq)]
pub enum WriteOutcome {
    Written,
    /// The file is a pipe whose reader has closed it.
    BrokenPipe,
}

/// An output file that is appended to in whole lines.
pub struct LineFile {
    path: PathBuf,
    file: File,
    /// The length of the complete lines, in bytes. `None` for a device or a pipe, which must not be
    /// truncated.
    complete_length: Option<u64>,
}

impl LineFile {
    /// Replaces what is at `path`, unless even the first line can't be written.
    pub fn create(path: &Path, first_line: Option<&str>) -> Result<Self> {
        if is_stream(path) {
            let mut stream = Self {
                path: path.to_owned(),
                file: create_atomically(path, b"")?,
                complete_length: None,
            };
            // A broken pipe is noticed again at the next line.
            if let Some(line) = first_line {
                stream.write(line)?;
            }
            return Ok(stream);
        }
        let start = first_line.map_or(String::new(), |line| format!("{line}\n"));
        Ok(Self {
            path: path.to_owned(),
            file: create_atomically(path, start.as_bytes())?,
            complete_length: Some(start.len() as u64),
        })
    }

    /// Appends a line in one write, so that a killed program leaves whole lines.
    pub fn write(&mut self, line: &str) -> Result<WriteOutcome> {
        let bytes = format!("{line}\n").into_bytes();
        match self.file.write_all(&bytes) {
            Ok(()) => {
                self.complete_length = self
                    .complete_length
                    .map(|length| length + bytes.len() as u64);
                Ok(WriteOutcome::Written)
            }
            Err(source) if source.kind() == ErrorKind::BrokenPipe => Ok(WriteOutcome::BrokenPipe),
            Err(source) => {
                // A full disk takes a part of the line.
                if let Some(length) = self.complete_length
                    && let Err(error) = self.file.set_len(length)
                {
                    log::warn!("{} may end in a torn line: {error}", self.path.display());
                }
                Err(write_error(&self.path, source))
            }
        }
    }
}
