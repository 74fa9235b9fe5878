//! Text files as editors save them: UTF-8 with or without a byte-order mark, or UTF-16 from Notepad and PowerShell.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};

use crate::error::{Error, Result};

const LONGEST_LINE: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Utf8,
    Utf16 { big_endian: bool },
}

/// The encoding, and the length of the byte-order mark.
fn sniff(start: &[u8]) -> (Encoding, usize) {
    match start {
        [0xef, 0xbb, 0xbf, ..] => (Encoding::Utf8, 3),
        [0xff, 0xfe, ..] => (Encoding::Utf16 { big_endian: false }, 2),
        [0xfe, 0xff, ..] => (Encoding::Utf16 { big_endian: true }, 2),
        [1..=0x7f, 0, 1..=0x7f, 0, ..] => (Encoding::Utf16 { big_endian: false }, 0),
        [0, 1..=0x7f, 0, 1..=0x7f, ..] => (Encoding::Utf16 { big_endian: true }, 0),
        _ => (Encoding::Utf8, 0),
    }
}

fn decode_as(encoding: Encoding, bytes: &[u8]) -> Cow<'_, str> {
    match encoding {
        Encoding::Utf8 => String::from_utf8_lossy(bytes),
        Encoding::Utf16 { big_endian } => {
            let unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
            let units = bytes.as_chunks().0.iter().map(|&pair| unit(pair));
            char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
        }
    }
}

pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let (encoding, mark) = sniff(bytes);
    decode_as(encoding, &bytes[mark..])
}

pub(crate) struct Line {
    pub number: usize,
    pub text: String,
}

/// The lines of a stream that are not blank, read as they arrive and never longer than the limit.
pub(crate) struct Lines<R> {
    reader: R,
    encoding: Option<Encoding>,
    number: usize,
}

impl<R: BufRead> Lines<R> {
    pub fn new(reader: R) -> Self {
        Self { reader, encoding: None, number: 0 }
    }

    fn read_raw(&mut self) -> io::Result<(Encoding, Vec<u8>)> {
        let encoding = match self.encoding {
            Some(known) => known,
            None => {
                let (encoding, mark) = sniff(self.reader.fill_buf()?);
                self.reader.consume(mark);
                *self.encoding.insert(encoding)
            }
        };
        let mut bytes = Vec::new();
        if let Encoding::Utf16 { big_endian } = encoding {
            let (newline, mut unit) = (if big_endian { [0, b'\n'] } else { [b'\n', 0] }, [0; 2]);
            while unit != newline && bytes.len() <= 2 * LONGEST_LINE + 4 && !self.reader.fill_buf()?.is_empty() {
                self.reader.read_exact(&mut unit)?;
                bytes.extend(unit);
            }
        } else {
            self.reader.by_ref().take(LONGEST_LINE as u64 + 3).read_until(b'\n', &mut bytes)?;
        }
        Ok((encoding, bytes))
    }

    pub fn next_line(&mut self) -> Result<Option<Line>> {
        loop {
            self.number += 1;
            let number = self.number;
            let (encoding, bytes) = self
                .read_raw()
                .map_err(|error| Error::input(format!("line {number}: can't be read ({error}); give a text file")))?;
            if bytes.is_empty() {
                return Ok(None);
            }
            let text = decode_as(encoding, &bytes);
            if text.trim_end_matches(['\r', '\n']).len() > LONGEST_LINE {
                return Err(Error::input(format!(
                    "line {number}: longer than the limit of 1 MiB; put each JSON object on a line of its own"
                )));
            }
            // Files that were joined with `cat` have marks in the middle, and DOS editors end them with Ctrl-Z.
            let text = text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{1a}'));
            if !text.is_empty() {
                return Ok(Some(Line { number, text: text.to_owned() }));
            }
        }
    }
}
