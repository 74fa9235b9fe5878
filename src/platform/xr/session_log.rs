//! The log of the last session in a headset, which `arcstep doctor --report` passes on. People send
//! that to strangers, so no note may hold a path.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::failed_call::FailedCall;
use crate::error::{Error, ErrorKind, printable};
use crate::files;
use crate::jobs::Job;

/// A long session keeps this many of its first lines, which say what it ran on, and of its last.
const KEPT_LINES: usize = 200;
/// A disk that is stuck for longer at the end of play loses the last notes.
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);

type Note = (Instant, String);

static NOTES: Mutex<Option<Sender<Note>>> = Mutex::new(None);

fn notes() -> MutexGuard<'static, Option<Sender<Note>>> {
    NOTES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn path() -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("arcstep").join("session.log"))
}

/// Adds a line to the debug log, and to the session's if one is open.
pub fn note(text: impl Display) {
    log::debug!("{text}");
    if let Some(notes) = &*notes() {
        // The log only helps, so play goes on without it.
        let _ = notes.send((Instant::now(), text.to_string()));
    }
}

/// What can be said of an error without naming a file or a folder.
pub fn without_paths(error: &Error) -> String {
    let summary = match error.bare_summary() {
        _ if error.kind() == ErrorKind::BadInput => "a file or a setting was at fault",
        summary if summary.contains(['/', '\\']) => {
            "the reason names a file, and is on the terminal"
        }
        summary => summary,
    };
    match FailedCall::behind(error) {
        Some(failed) if !summary.contains(failed.call) => format!("{summary} ({failed})"),
        _ => summary.into(),
    }
}

/// Replaces each word of `names` where it is a whole word of the text.
fn without_words(text: &str, names: &[String]) -> String {
    let is_separator = |c: char| !c.is_alphabetic();
    let names = names.iter().flat_map(|name| name.split(is_separator));
    // A single letter names nobody, and is many other things.
    let names = Vec::from_iter(
        names
            .filter(|name| name.chars().count() > 1)
            .map(str::to_lowercase),
    );
    let redact = |piece: &str| {
        let word = piece.trim_end_matches(is_separator);
        match names.contains(&word.to_lowercase()) {
            true => piece.replacen(word, "(user)", 1),
            false => piece.to_owned(),
        }
    };
    text.split_inclusive(is_separator).map(redact).collect()
}

/// A headset's name, without that of its owner.
pub fn without_user(headset: &str) -> String {
    let variables = ["USER", "USERNAME", "LOGNAME", "SUDO_USER"];
    without_words(
        headset,
        &Vec::from_iter(variables.into_iter().flat_map(std::env::var)),
    )
}

pub fn note_failure(error: &Error) {
    note(format_args!("failed: {}", without_paths(error)));
}

/// The last session's log and how long ago it ended, if there has been one.
pub fn read() -> Option<(String, Duration)> {
    let path = path()?;
    let written = path.metadata().and_then(|file| file.modified()).ok()?;
    Some((
        std::fs::read_to_string(path).ok()?,
        written.elapsed().unwrap_or_default(),
    ))
}

/// Writes the whole file after each burst of notes, so that a crash or a hang leaves one too.
fn write_notes(began: Instant, notes: &Receiver<Note>) {
    let mut lines = Vec::new();
    while let Ok(first) = notes.recv() {
        for (time, text) in std::iter::once(first).chain(notes.try_iter()) {
            let seconds = (time - began).as_secs_f32();
            lines.push(format!("{seconds:8.2} s  {}\n", printable(&text)));
        }
        if lines.len() > 2 * KEPT_LINES {
            lines.splice(KEPT_LINES..=lines.len() - KEPT_LINES, ["...\n".into()]);
        }
        if let Some(path) = path()
            && let Err(error) = files::replace_or_create(&path, lines.concat().as_bytes())
        {
            log::debug!("{error}");
        }
    }
}

/// The open log. It replaces the last one at its first note.
pub struct SessionLog(Job<()>);

impl SessionLog {
    pub fn open() -> Self {
        let (sender, receiver) = channel();
        let began = Instant::now();
        *notes() = Some(sender);
        let writer = Job::service("session log", move |_| {
            write_notes(began, &receiver);
            Ok(())
        });
        Self(writer.detached())
    }
}

impl Drop for SessionLog {
    fn drop(&mut self) {
        *notes() = None;
        self.0.wait(EXIT_TIMEOUT);
    }
}

#[test]
fn an_error_loses_its_paths_and_keeps_its_call() {
    let failed = FailedCall {
        call: "xrGetSystem",
        code: super::failed_call::Code::ERROR_RUNTIME_FAILURE,
    };
    let of_file = |what: &str| Error::machine(what, "look in /home/ada");
    assert!(without_paths(&failed.into()).contains("xrGetSystem: ERROR_RUNTIME_FAILURE"));
    assert!(without_paths(&of_file("no headset").caused_by(failed)).contains("xrGetSystem"));
    for error in [
        of_file("out of memory").at("ada.ifc"),
        of_file("My ada/x.json is torn"),
        of_file(r"C:\Users\ada lovelace\x.dll is gone"),
        Error::input("ada: is a folder", "name a file"),
    ] {
        assert!(!without_paths(&error).contains("ada"), "{error}");
    }
}

#[test]
fn a_users_name_goes_only_where_it_is_a_word() {
    assert_eq!(
        without_words(
            "Ada's Quest 3 on ada-pc, a Radar adapter",
            &["ada.a3".into()]
        ),
        "(user)'s Quest 3 on (user)-pc, a Radar adapter"
    );
}
