//! The error type. Each error says what failed, where, and what to do about it.

use std::fmt::{self, Display};
use std::io;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Whether an [`Error`] comes from the input or from the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file, setting or argument is wrong.
    BadInput,
    /// Something that the machine should provide is missing or was lost.
    Machine,
}

/// What went wrong, for a program that treats some failures differently from others.
///
/// ```
/// use arcstep::{Level, LoadOptions, Problem};
///
/// let error = Level::open("gone.glb", &LoadOptions::default()).unwrap_err();
/// assert_eq!(error.problem(), &Problem::MissingFile("gone.glb".into()));
/// let error = Level::from_bytes(b"{", &LoadOptions::default()).unwrap_err();
/// assert_eq!(error.problem(), &Problem::BrokenFile);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Problem {
    /// This file does not exist. It may be the level, or a buffer that the level names.
    MissingFile(PathBuf),
    /// This file exists, but can't be read.
    UnreadableFile(PathBuf),
    /// A file is damaged, or is in no format that can be read.
    BrokenFile,
    /// A file may be valid, but its version, an extension or its size is past what is supported.
    UnsupportedFile,
    /// The setting with this key is unknown, out of range, or at odds with another.
    BadSetting(String),
    /// Any other failure. A later release may give some of these a variant of their own.
    Other,
}

/// A failure. Its message says what failed, where, and what to do about it.
///
/// Where another error caused it, [`source`](std::error::Error::source) gives that one.
#[derive(Clone, Debug)]
pub struct Error(Box<ErrorParts>);

#[derive(Clone, Debug)]
struct ErrorParts {
    kind: ErrorKind,
    problem: Problem,
    /// What failed, prefixed with its locations, such as a file name.
    what: String,
    /// How many bytes of `what` those locations take.
    location_len: usize,
    remedy: String,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    fn new(kind: ErrorKind, what: impl Display, remedy: impl Display) -> Self {
        Self(Box::new(ErrorParts {
            kind,
            problem: Problem::Other,
            what: printable(&what.to_string()),
            location_len: 0,
            remedy: printable(&remedy.to_string()),
            source: None,
        }))
    }

    pub(crate) fn input(what: impl Display, remedy: impl Display) -> Self {
        Self::new(ErrorKind::BadInput, what, remedy)
    }

    pub(crate) fn machine(what: impl Display, remedy: impl Display) -> Self {
        Self::new(ErrorKind::Machine, what, remedy)
    }

    /// A failure to open or read `path`. The message does not name the path: add it with
    /// [`Self::at`].
    pub(crate) fn unreadable(path: &Path, source: io::Error) -> Self {
        let error = if source.kind() == io::ErrorKind::NotFound {
            Self::input("no such file", "check the name and the folder")
                .with_problem(Problem::MissingFile(path.to_owned()))
        } else {
            Self::input(
                format!("can't be read ({source})"),
                "check its name and permissions",
            )
            .with_problem(Problem::UnreadableFile(path.to_owned()))
        };
        error.caused_by(source)
    }

    pub(crate) fn with_problem(mut self, problem: Problem) -> Self {
        self.0.problem = problem;
        self
    }

    pub(crate) fn caused_by(
        mut self,
        source: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        self.0.source = Some(Arc::new(source));
        self
    }

    /// Prefixes the message with a location, such as a file name or a line.
    pub(crate) fn at(mut self, location: impl Display) -> Self {
        let prefix = printable(&format!("{location}: "));
        self.0.location_len += prefix.len();
        self.0.what.insert_str(0, &prefix);
        self
    }

    /// The message without its remedy.
    pub(crate) fn summary(&self) -> &str {
        &self.0.what
    }

    /// The summary without its locations.
    #[cfg(feature = "play")]
    pub(crate) fn bare_summary(&self) -> &str {
        &self.0.what[self.0.location_len..]
    }

    /// Whether the error comes from the input or from the machine.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What went wrong, such as a file that is missing rather than broken.
    pub fn problem(&self) -> &Problem {
        &self.0.problem
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.summary(), self.0.remedy)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}

/// Sources are ignored: they can't be compared, and their text is in the message.
impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        self.kind() == other.kind()
            && self.problem() == other.problem()
            && self.summary() == other.summary()
            && self.0.remedy == other.0.remedy
    }
}

impl Eq for Error {}

// Only the source keeps these traits from being derived. It is only ever read, so a panic can't
// leave it broken.
impl UnwindSafe for Error {}
impl RefUnwindSafe for Error {}

/// Replaces the characters that could control a terminal: control characters and bidirectional
/// overrides.
pub fn printable(text: &str) -> String {
    let is_control =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(is_control, "\u{fffd}")
}

/// Truncates a text that came from a file, and so may be of any length.
pub fn excerpt(text: &str, max_chars: usize) -> String {
    text.chars().take(max_chars).collect()
}

/// The known word with the least edit distance to `word`, for a "did you mean" hint.
pub fn closest_match<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> &'a str {
    /// Edit distance takes time in proportion to the length, and no known word is near this long.
    const MAX_WORD_CHARS: usize = 64;
    let word = excerpt(word, MAX_WORD_CHARS).to_lowercase();
    known
        .into_iter()
        .min_by_key(|known| strsim::osa_distance(&word, known))
        .unwrap_or_default()
}
