//! Failures, each with what failed, where, and what to do about it.

use std::fmt::{self, Display};
use std::io;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Whose fault an [`Error`] is.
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
    /// This file is not there. It may be the level, or a buffer that the level names.
    MissingFile(PathBuf),
    /// This file is there, but can't be read.
    UnreadableFile(PathBuf),
    /// A file is damaged, or is not glTF at all.
    BrokenFile,
    /// A file may be sound, but its version, an extension or its size is past what is supported.
    UnsupportedFile,
    /// The setting with this key is unknown, out of range, or at odds with another.
    BadSetting(String),
    /// Anything else. A later release may give some of these a variant of their own.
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
    /// With the places in front.
    what: String,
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

    /// A failure to open or read `path`. The message does not name it: that is for [`Self::at`].
    pub(crate) fn unreadable(path: &Path, source: io::Error) -> Self {
        let error = if source.kind() == io::ErrorKind::NotFound {
            Self::input("no such file", "check the name and the folder")
                .with(Problem::MissingFile(path.to_owned()))
        } else {
            Self::input(
                format!("can't be read ({source})"),
                "check its name and permissions",
            )
            .with(Problem::UnreadableFile(path.to_owned()))
        };
        error.caused_by(source)
    }

    pub(crate) fn with(mut self, problem: Problem) -> Self {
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

    /// Puts a file name or a line in front of the message.
    pub(crate) fn at(mut self, place: impl Display) -> Self {
        self.0.what = printable(&format!("{place}: {}", self.0.what));
        self
    }

    /// The message without its remedy.
    pub(crate) fn summary(&self) -> &str {
        &self.0.what
    }

    /// Whose fault it is.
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

/// Sources can't be compared, and what they say is in the message.
impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        self.kind() == other.kind()
            && self.problem() == other.problem()
            && self.summary() == other.summary()
            && self.0.remedy == other.0.remedy
    }
}

impl Eq for Error {}

// The source alone would take these away. It is only ever read, so a panic can't leave it broken.
impl UnwindSafe for Error {}
impl RefUnwindSafe for Error {}

/// Replaces what could steer a terminal: control characters and overrides of the writing direction.
pub fn printable(text: &str) -> String {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(steers, "\u{fffd}")
}

/// The start of a text that came from a file, and so may be of any length.
pub fn excerpt(text: &str, characters: usize) -> String {
    text.chars().take(characters).collect()
}

/// The known word that is most like `word`.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> &'a str {
    /// Comparing takes time by the length, and no known word is near this long.
    const LONGEST_WORD: usize = 64;
    let word = excerpt(word, LONGEST_WORD).to_lowercase();
    known
        .into_iter()
        .min_by_key(|known| strsim::osa_distance(&word, known))
        .unwrap_or_default()
}
