//! Writes what comes of play: events, the recording and saved settings. The writing is done by a
//! thread of its own, so that a slow disk never costs a frame.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

use serde_json::Value;

use super::entry::Entry;
use super::events::{EventLog, Milestone};
use super::header::Header;
use crate::app::{Game, GameEvent};
use crate::error::{Error, Result};
use crate::files::{Delivery, LineFile};
use crate::player::Input;
use crate::settings::{self, Changes};
use crate::terminal::{UnfinishedFiles, interrupt, json, warn};

#[derive(Clone)]
pub struct JournalFiles {
    pub events: Option<PathBuf>,
    pub recording: Option<PathBuf>,
    /// Where the menu's changes are saved.
    pub settings: Option<PathBuf>,
    /// The command writes nothing else, so play ends if the file is a pipe that nobody reads any
    /// more.
    pub ends_with_its_reader: bool,
}

enum Job {
    Event(String),
    Record(Box<Entry>),
    Save(&'static str, Value),
    Other(Box<dyn FnOnce() -> Result<()> + Send>),
}

/// The other thread. Whatever goes wrong is said at once, and play goes on.
struct Writer {
    troubles: Sender<String>,
    /// The first loss of a file that the user asked for, which decides the exit status.
    failure: Option<Error>,
    ends_with_its_reader: bool,
}

impl Writer {
    fn complain(&self, trouble: String) {
        warn(&trouble);
        // A tour has no screen to show it on, and so nobody may listen.
        let _ = self.troubles.send(trouble);
    }

    fn give_up(&mut self, error: Error) {
        self.complain(format!("{error} (play goes on without it)"));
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
            Ok(Delivery::Written) => return,
            Ok(Delivery::ReaderHasGone) if self.ends_with_its_reader => interrupt(),
            Ok(Delivery::ReaderHasGone) => {}
            Err(error) => self.give_up(error),
        }
        *file = None;
    }

    fn run(mut self, files: &JournalFiles, header: &Header, jobs: Receiver<Job>) -> Result<()> {
        let mut events = self.open(files.events.as_deref(), None);
        let mut recording = self.open(files.recording.as_deref(), Some(&json(header)));
        for job in jobs {
            match job {
                Job::Event(line) => self.write(&mut events, &line),
                Job::Record(entry) => self.write(&mut recording, &json(&entry)),
                Job::Save(key, value) => {
                    if let Some(path) = &files.settings
                        && let Err(error) = settings::file::save(path, key, &value)
                    {
                        self.complain(format!("{key} was not saved: {error}"));
                    }
                }
                Job::Other(work) => {
                    if let Err(error) = work() {
                        self.complain(error.to_string());
                    }
                }
            }
        }
        self.failure.map_or(Ok(()), Err)
    }
}

pub struct Journal {
    jobs: Sender<Job>,
    troubles: Receiver<String>,
    writer: JoinHandle<Result<()>>,
    log: EventLog,
    /// The input of the last recorded frame, while recording.
    recorded: Option<Input>,
    /// Settings that have changed since that frame, other than by the menu.
    changes: Changes,
    _unfinished: UnfinishedFiles,
}

impl Journal {
    /// Replaces the files. Call it once the level is known, since nothing may be written before.
    pub fn begin(files: JournalFiles, header: Header) -> Self {
        let (jobs, queue) = channel();
        let (complaints, troubles) = channel();
        let recorded = files.recording.is_some().then(Input::default);
        let writer = Writer {
            troubles: complaints,
            failure: None,
            ends_with_its_reader: files.ends_with_its_reader,
        };
        Self {
            jobs,
            troubles,
            writer: std::thread::spawn(move || writer.run(&files, &header, queue)),
            log: EventLog::default(),
            recorded,
            changes: Changes::default(),
            _unfinished: UnfinishedFiles::begin(),
        }
    }

    fn send(&self, job: Job) {
        // The writer only ends when the journal closes.
        let _ = self.jobs.send(job);
    }

    /// For other files, such as a screenshot.
    pub fn write_later(&self, work: impl FnOnce() -> Result<()> + Send + 'static) {
        self.send(Job::Other(Box::new(work)));
    }

    /// What has gone wrong since this was last asked. It has been said on the terminal already.
    pub fn trouble(&self) -> Option<String> {
        self.troubles.try_iter().last()
    }

    pub fn note(&self, milestone: Milestone, game: &Game) {
        self.send(Job::Event(self.log.milestone(milestone, game)));
    }

    /// Notes, for the recording, settings that were changed from outside the game.
    pub fn note_settings(&mut self, changes: &Changes) {
        self.changes.extend(changes);
    }

    /// Notes the step that `game` has just made. A recording holds only finite numbers, so `input`
    /// must have been [checked](Input::checked) before the game got it.
    pub fn note_step(&mut self, game: &Game, input: &Input, dt: f32) {
        if let Some(before) = self.recorded {
            let changes = std::mem::take(&mut self.changes);
            let entry = Entry::between(&before, input, dt, changes, game.chosen());
            self.send(Job::Record(Box::new(entry)));
            self.recorded = Some(*input);
        }
        for event in game.events() {
            if let GameEvent::Setting(key) = *event
                && let Some(value) = game.settings().value(key)
            {
                self.send(Job::Save(key, value));
            }
        }
        for line in self.log.advance(game, dt.into()) {
            self.send(Job::Event(line));
        }
    }

    /// Writes the `end` event, and waits until everything is on disk.
    pub fn close(self, game: &Game) -> Result<()> {
        self.note(Milestone::End, game);
        drop(self.jobs);
        self.writer
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
