//! Steps the simulation and writes what comes of it: events, the recording and saved settings. The writing is done
//! by a thread of its own, so that a slow disk never costs a frame.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Sender, channel};
use std::thread::JoinHandle;

use super::events::EventLog;
use super::script::{Changes, Entry, Header};
use super::setup::Setup;
use super::terminal::{interrupt, json, say};
use crate::error::Result;
use crate::files;
use crate::settings::file;
use crate::{Event, Input, app::Game};

enum Job {
    Event(String),
    Record(Box<Entry>),
    Save(&'static str, serde_json::Value),
    Other(Box<dyn FnOnce() + Send>),
}

struct Sink(Option<(PathBuf, File)>);

impl Sink {
    fn open(path: Option<&Path>, start: &str) -> Result<Self> {
        path.map(|path| Ok((path.to_owned(), files::begin(path, start.as_bytes())?))).transpose().map(Self)
    }

    /// A line goes out in one write, so a killed program leaves whole lines.
    fn line(&mut self, line: String) -> Result<()> {
        let Some((path, file)) = &mut self.0 else { return Ok(()) };
        let result = match file.write_all((line + "\n").as_bytes()) {
            Ok(()) => return Ok(()),
            Err(error) if error.kind() == ErrorKind::BrokenPipe => {
                interrupt();
                Ok(())
            }
            Err(error) => Err(files::unwritable(path, error)),
        };
        self.0 = None;
        result
    }
}

pub struct Journal {
    jobs: Sender<Job>,
    writer: JoinHandle<Result<()>>,
    log: EventLog,
    /// The input of the last recorded frame, while recording.
    recorded: Option<Input>,
    changes: Changes,
}

impl Journal {
    pub fn open(events: Option<&Path>, record: Option<&Path>, setup: &Setup) -> Result<Self> {
        let (mut event_sink, mut script) =
            (Sink::open(events, "")?, Sink::open(record, &(Header::line(setup) + "\n"))?);
        let ((jobs, queue), config) = (channel(), setup.config.clone());
        let work = move |outcome: Result<()>, job| {
            match job {
                Job::Event(line) => return outcome.and(event_sink.line(line)),
                Job::Record(entry) => return outcome.and(script.line(json(&entry))),
                Job::Save(key, value) => {
                    if let Err(error) = config.iter().try_for_each(|path| file::save(path, key, &value)) {
                        say(format_args!("warning: {key} was not saved: {error}"));
                    }
                }
                Job::Other(work) => work(),
            }
            outcome
        };
        let writer = std::thread::spawn(move || queue.into_iter().fold(Ok(()), work));
        Ok(Self {
            jobs,
            writer,
            log: EventLog::default(),
            recorded: record.map(|_| Input::default()),
            changes: Changes::default(),
        })
    }

    fn send(&self, job: Job) {
        // The writer only ends when the journal closes.
        let _ = self.jobs.send(job);
    }

    pub fn later(&self, work: impl FnOnce() + Send + 'static) {
        self.send(Job::Other(Box::new(work)));
    }

    pub fn mark(&self, event: &str, simulation: &Game) {
        self.send(Job::Event(self.log.mark(event, simulation)));
    }

    /// Notes, for the recording, a setting that the front end has changed.
    pub fn note_setting(&mut self, simulation: &Game, key: &str) {
        self.changes.include(key, simulation.settings());
    }

    pub fn step(&mut self, simulation: &mut Game, input: &Input, dt: f32) -> Result<()> {
        // The step gets exactly what is recorded.
        let input = input.checked();
        if let Some(before) = self.recorded.as_mut().map(|recorded| std::mem::replace(recorded, input)) {
            let entry = Entry::between(&before, &input, dt, std::mem::take(&mut self.changes));
            self.send(Job::Record(Box::new(entry)));
        }
        simulation.step(&input, dt)?;
        for event in simulation.events() {
            if let crate::app::GameEvent::Setting(key) = *event {
                simulation.settings().value(key).into_iter().for_each(|value| self.send(Job::Save(key, value)));
            }
        }
        self.log.advance(simulation, dt.into()).for_each(|line| self.send(Job::Event(line)));
        Ok(())
    }

    /// Writes the `end` event, and waits until everything is on disk.
    pub fn close(self, simulation: Option<&Game>) -> Result<()> {
        simulation.into_iter().for_each(|simulation| self.send(Job::Event(self.log.end(simulation))));
        drop(self.jobs);
        self.writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
