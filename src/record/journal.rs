//! Writes what comes of play: events, the recording and saved settings. The writing is done by a job,
//! so that a slow disk never costs a frame.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use serde_json::Value;

use super::entry::Entry;
use super::events::{EventLog, Milestone};
use super::header::Header;
use super::level_id::LevelId;
use crate::error::{Error, Result};
use crate::files::{LineFile, WriteOutcome};
use crate::game::{Game, GameEvent};
use crate::jobs::Job;
use crate::player::Input;
use crate::settings::{self, Changes};
use crate::terminal::{UnfinishedFilesGuard, request_shutdown, to_json, warn};

#[derive(Clone, Default)]
pub struct JournalFiles {
    pub events: Option<PathBuf>,
    pub recording: Option<PathBuf>,
    /// Where the menu's changes are saved.
    pub settings: Option<PathBuf>,
    /// The command writes nothing else, so play ends if the file is a pipe that nobody reads any
    /// more.
    pub ends_with_its_reader: bool,
}

enum Write {
    Event(String),
    Record(Box<Entry>),
    Save(&'static str, Value),
    Other(Box<dyn FnOnce() -> Result<()> + Send>),
}

/// Writes the journal's files, in a job. Whatever goes wrong is said at once, and play goes on.
struct Writer {
    problems: Sender<String>,
    /// The first loss of a file that the user asked for, which decides the exit status.
    failure: Option<Error>,
    ends_with_its_reader: bool,
}

impl Writer {
    fn report(&self, problem: String) {
        warn(&problem);
        // A tour has no screen to show it on, and so nobody may listen.
        let _ = self.problems.send(problem);
    }

    fn give_up(&mut self, error: Error) {
        self.report(format!("{error} (play goes on without it)"));
        self.failure.get_or_insert(error);
    }

    fn open(&mut self, path: Option<&Path>, first_line: Option<&str>) -> Option<LineFile> {
        match LineFile::create(path?, first_line) {
            Ok(file) => Some(file),
            Err(error) => {
                self.give_up(error);
                None
            }
        }
    }

    fn write(&mut self, file: &mut Option<LineFile>, line: &str) {
        let Some(open) = file else { return };
        match open.write(line) {
            Ok(WriteOutcome::Written) => return,
            Ok(WriteOutcome::BrokenPipe) if self.ends_with_its_reader => request_shutdown(),
            Ok(WriteOutcome::BrokenPipe) => {}
            Err(error) => self.give_up(error),
        }
        *file = None;
    }

    fn run(mut self, files: &JournalFiles, header: &Header, writes: Receiver<Write>) -> Result<()> {
        let mut events = self.open(files.events.as_deref(), None);
        let mut recording = self.open(files.recording.as_deref(), Some(&to_json(header)));
        for write in writes {
            match write {
                Write::Event(line) => self.write(&mut events, &line),
                Write::Record(entry) => self.write(&mut recording, &to_json(&entry)),
                Write::Save(key, value) => {
                    if let Some(path) = &files.settings
                        && let Err(error) = settings::file::save(path, key, &value)
                    {
                        self.report(format!("{key} was not saved: {error}"));
                    }
                }
                Write::Other(work) => {
                    // In a job of its own, so that a panic in it does not end the recording.
                    let job = Job::service("write", |_| work());
                    if let Some(Err(error)) = job.wait(Duration::MAX) {
                        self.report(error.to_string());
                    }
                }
            }
        }
        self.failure.map_or(Ok(()), Err)
    }
}

pub struct Journal {
    writes: Sender<Write>,
    problems: Receiver<String>,
    writer: Job<()>,
    /// The error with which the writer has crashed, once that has been noticed.
    crash: Option<Error>,
    log: EventLog,
    /// The input of the last recorded frame, while recording.
    recorded: Option<Input>,
    /// Settings that have changed since that frame, other than by the menu.
    changes: Changes,
    /// The level that was reloaded since that frame, and the one that was opened.
    reloaded: Option<LevelId>,
    opened: Option<LevelId>,
    /// The marks that the level was loaded with since that frame.
    marked: Option<Vec<(String, String)>>,
    _unfinished: UnfinishedFilesGuard,
}

impl Journal {
    /// Replaces the files. Call it once the level is known, since nothing may be written before.
    pub fn begin(files: JournalFiles, header: Header) -> Self {
        let (writes, queue) = channel();
        let (sender, problems) = channel();
        let recorded = files.recording.is_some().then(Input::default);
        let writer = Writer {
            problems: sender,
            failure: None,
            ends_with_its_reader: files.ends_with_its_reader,
        };
        Self {
            writes,
            problems,
            writer: Job::service("journal", move |_| writer.run(&files, &header, queue)),
            crash: None,
            reloaded: None,
            opened: None,
            marked: None,
            log: EventLog::default(),
            recorded,
            changes: Changes::default(),
            _unfinished: UnfinishedFilesGuard::new(),
        }
    }

    fn send(&self, write: Write) {
        // If the writer has crashed, `take_problem` says so.
        let _ = self.writes.send(write);
    }

    /// For other files, such as a screenshot.
    pub fn write_later(&self, work: impl FnOnce() -> Result<()> + Send + 'static) {
        self.send(Write::Other(Box::new(work)));
    }

    /// What has gone wrong since this was last asked. It has been said on the terminal already.
    pub fn take_problem(&mut self) -> Option<String> {
        if let Err(crash) = self.writer.check() {
            warn(&crash);
            return Some(self.crash.insert(crash).to_string());
        }
        self.problems.try_iter().last()
    }

    pub fn log_milestone(&self, milestone: Milestone, game: &Game) {
        self.send(Write::Event(self.log.milestone(milestone, game)));
    }

    /// Writes the `reload` event, and notes the reload in the recording.
    pub fn log_reload(&mut self, level: Option<LevelId>, game: &Game) {
        self.reloaded = level;
        self.log_milestone(Milestone::Reload, game);
    }

    /// Notes in the recording that another level was opened.
    pub fn log_open(&mut self, level: Option<LevelId>) {
        self.opened = level;
    }

    /// Notes in the recording that the level was loaded again with these marks.
    pub fn log_marks(&mut self, marks: &[(String, String)]) {
        self.marked = Some(marks.to_vec());
    }

    /// Notes, for the recording, settings that were changed from outside the game.
    pub fn log_settings(&mut self, changes: &Changes) {
        self.changes.extend(changes);
    }

    /// Notes the step that `game` has just made. A recording holds only finite numbers, so `input`
    /// must have been [checked](Input::checked) before the game got it.
    pub fn log_step(&mut self, game: &Game, input: &Input, dt: f32) {
        if let Some(before) = self.recorded {
            let changes = std::mem::take(&mut self.changes);
            let entry = Entry {
                reloaded: self.reloaded.take(),
                opened: self.opened.take(),
                marked: self.marked.take(),
                ..Entry::between(&before, input, dt, changes, game.chosen())
            };
            self.send(Write::Record(Box::new(entry)));
            self.recorded = Some(*input);
        }
        for event in game.events() {
            if let GameEvent::Setting(key) = *event
                && let Some(value) = game.settings().value(key)
            {
                self.send(Write::Save(key, value));
            }
        }
        for line in self.log.advance(game, dt.into()) {
            self.send(Write::Event(line));
        }
    }

    /// Writes the `end` event, and waits until everything is on disk.
    pub fn close(self, game: &Game) -> Result<()> {
        self.log_milestone(Milestone::End, game);
        drop(self.writes);
        let outcome = self.crash.map(Err).or(self.writer.wait(Duration::MAX));
        outcome.unwrap_or(Ok(()))
    }
}
