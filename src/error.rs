use std::fmt;

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file, setting or argument is wrong.
    BadInput,
    /// Something that the machine should provide is missing or was lost.
    Machine,
}

/// A failure. Its message says what failed, where, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn input(message: impl AsRef<str>) -> Self {
        Self { kind: ErrorKind::BadInput, message: printable(message.as_ref()) }
    }

    pub(crate) fn machine(message: impl AsRef<str>) -> Self {
        Self { kind: ErrorKind::Machine, message: printable(message.as_ref()) }
    }

    /// Puts a file name or a line in front of the message.
    pub(crate) fn at(self, place: impl fmt::Display) -> Self {
        Self { kind: self.kind, message: printable(&format!("{place}: {}", self.message)) }
    }

    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Replaces what could steer a terminal: control characters and overrides of the writing direction.
pub(crate) fn printable(text: &str) -> String {
    let steers = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().map(|c| if steers(c) { '\u{fffd}' } else { c }).collect()
}

/// The known word that is most like `word`.
pub(crate) fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> &'a str {
    let word: String = word.chars().take(64).flat_map(char::to_lowercase).collect();
    known.into_iter().min_by_key(|known| strsim::osa_distance(&word, known)).unwrap_or_default()
}
