//! JSON Lines: one object a line, read as it arrives.

use std::io::{BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytes;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Error, Result, excerpt};

/// In bytes. A file that is not made of lines must not be read into memory as one.
const MAX_LINE: usize = 1 << 20;
/// The parser's messages quote the input. These many characters of them are shown.
const MAX_MESSAGE: usize = 300;
const MAX_PATH: usize = 80;

pub struct Line {
    pub number: usize,
    text: String,
    has_line_end: bool,
}

impl Line {
    pub fn error(&self, error: Error) -> Error {
        error.at(format_args!("line {}", self.number))
    }

    /// Whether the file ends in the middle of this line's object, as it does when a disk fills up.
    pub fn is_truncated(&self) -> bool {
        // A power cut leaves zeros, and half a character is decoded as U+FFFD.
        let ends_in_garbage = self.text.ends_with(['\0', '\u{fffd}']);
        let stops_short =
            || serde_json::from_str::<Value>(&self.text).is_err_and(|error| error.is_eof());
        !self.has_line_end && (ends_in_garbage || stops_short())
    }

    /// `example` shows what a good line looks like.
    pub fn parse<T: DeserializeOwned>(&self, example: &str) -> Result<T> {
        let fault = |what: &str| {
            self.error(Error::input(
                what,
                format!("write each line like {example}"),
            ))
        };
        if !self.text.starts_with('{') {
            return Err(fault("not a JSON object"));
        }
        let source = match serde_json::from_str(&self.text) {
            Ok(value) => return Ok(value),
            Err(source) => source,
        };
        let message = source
            .to_string()
            .replace(" at line 1 column", " at column");
        let mut error = Error::input(
            excerpt(&message, MAX_MESSAGE),
            format!("write each line like {example}"),
        );
        // Tracking the path is slow, so it is done only to explain a failure.
        let mut again = serde_json::Deserializer::from_str(&self.text);
        if let Err(traced) = serde_path_to_error::deserialize::<_, T>(&mut again) {
            let path = traced.path().to_string();
            if (2..MAX_PATH).contains(&path.len()) {
                error = error.at(path);
            }
        }
        Err(self.error(error.caused_by(source)))
    }
}

/// The lines of a stream that are not blank. It may be UTF-8, or UTF-16 with a byte-order mark.
pub struct Lines<R> {
    reader: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    number: usize,
}

impl<R: Read> Lines<R> {
    pub fn new(reader: R) -> Self {
        Self {
            reader: BufReader::new(DecodeReaderBytes::new(reader)),
            number: 0,
        }
    }

    pub fn next_line(&mut self) -> Result<Option<Line>> {
        loop {
            self.number += 1;
            let place = format!("line {}", self.number);
            let mut bytes = Vec::new();
            let mut limited = self
                .reader
                .by_ref()
                .take((MAX_LINE + "\r\n".len() + 1) as u64);
            if let Err(source) = limited.read_until(b'\n', &mut bytes) {
                let error = Error::input(format!("can't be read ({source})"), "give a text file");
                return Err(error.caused_by(source).at(place));
            }
            if bytes.is_empty() {
                return Ok(None);
            }
            let text = String::from_utf8_lossy(&bytes);
            if text.trim_end_matches(['\r', '\n']).len() > MAX_LINE {
                let remedy = "put each JSON object on a line of its own";
                return Err(Error::input("longer than the limit of 1 MiB", remedy).at(place));
            }
            // Files that were joined with `cat` have marks in the middle, and DOS editors end them
            // with Ctrl-Z.
            let is_padding = |c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{1a}');
            let content = text.trim_matches(is_padding);
            if !content.is_empty() {
                return Ok(Some(Line {
                    number: self.number,
                    text: content.to_owned(),
                    has_line_end: text.ends_with('\n'),
                }));
            }
        }
    }
}
