//! The thread that gets levels ready for the frame thread, loads them again when their files
//! change, and frees them. It hands all long work to tasks, so that a reload or the end of play
//! never waits for an audit.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use super::keeper::Keeper;
use super::looks::Subject;
use super::setup::{Prepared, Setup};
use super::shelf::Shelf;
use super::task::{Task, start_thread};
use super::watch::{Loading, Watch};
use crate::app::Look;
use crate::error::{Error, Result};
use crate::level::{Level, LoadOptions, Place};
use crate::progress::Progress;
use crate::render::{GpuLevel, Pass};
use crate::settings::Settings;
use crate::teleport::Judge;
use crate::terminal::{say, warn};

/// How often files and tasks are looked at. A file must also stay unchanged for this long.
const POLL: Duration = Duration::from_millis(200);

pub enum Request {
    Open(PathBuf),
    /// Opens the same level again, and remembers the scale for it.
    Rescale(f32),
    /// Any look that is still being made is given up.
    Show(Look, Box<Settings>),
    StopShowing,
    /// Uploads the level again, for another device.
    MoveTo(Arc<Pass>),
    Quit,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Arrival {
    /// The player starts afresh.
    Opened,
    /// The player stays where they are.
    Reloaded,
}

/// What is known of the level's file, and of the others.
#[derive(Default)]
pub struct Provenance {
    /// `None` for the built-in level.
    pub path: Option<PathBuf>,
    pub is_scaled: bool,
    pub likely_scale: Option<f32>,
    pub recent: Vec<PathBuf>,
}

pub struct LoadedLevel {
    pub provenance: Provenance,
    pub level: Arc<Level>,
    pub judge: Judge,
    pub start: Place,
    pub drawn: Arc<GpuLevel>,
    pub arrival: Arrival,
    /// For a player who can't see the terminal.
    pub notice: Option<String>,
}

pub enum News {
    Level(Box<LoadedLevel>),
    Look(Look, Arc<GpuLevel>),
    Moved(Arc<Level>, Arc<GpuLevel>),
    /// Play goes on.
    Notice(String),
    Fatal(Error),
}

pub struct Loader {
    /// Set while it has work on the spare cores.
    pub is_busy: Arc<AtomicBool>,
    news: Receiver<News>,
    requests: Sender<Request>,
    /// Cancelled when play ends.
    work: Arc<Progress>,
    thread: Option<JoinHandle<()>>,
}

impl Loader {
    pub fn start(setup: Setup, first: Loading, pass: Arc<Pass>) -> Result<Self> {
        let (teller, news) = channel();
        let (requests, queue) = channel();
        let work = Arc::new(Progress::default());
        let is_busy = Arc::new(AtomicBool::new(true));
        let mut worker = Worker {
            is_busy: is_busy.clone(),
            given: LoadOptions {
                scale: setup.given_scale.unwrap_or(1.0),
                ..setup.options.clone()
            },
            recent: Vec::new(),
            setup,
            pass,
            news: teller,
            work: work.clone(),
            watch: Watch::default(),
            subject: None,
            refining: None,
            sharpening: None,
            making_look: None,
            refining_look: None,
            keeper: Keeper::default(),
        };
        let thread = start_thread("loader", move || {
            if let Err(error) = worker.run(first, &queue) {
                worker.tell(News::Fatal(error));
            }
        })?;
        Ok(Self {
            is_busy,
            news,
            requests,
            work,
            thread: Some(thread),
        })
    }

    pub fn ask(&self, request: Request) {
        // A worker that has ended has sent the reason.
        let _ = self.requests.send(request);
    }

    pub fn news(&self) -> Option<News> {
        self.news.try_recv().ok()
    }
}

impl Drop for Loader {
    fn drop(&mut self) {
        self.work.cancel();
        self.ask(Request::Quit);
        // It must not be using the device when that is torn down.
        if let Some(thread) = self.thread.take() {
            // A panic in it has been printed already.
            let _ = thread.join();
        }
    }
}

struct MadeLook {
    look: Look,
    model: Arc<Level>,
    drawn: Arc<GpuLevel>,
}

struct Worker {
    setup: Setup,
    /// What play began with, which goes for every level that has not been open before.
    given: LoadOptions,
    recent: Vec<PathBuf>,
    pass: Arc<Pass>,
    news: Sender<News>,
    work: Arc<Progress>,
    is_busy: Arc<AtomicBool>,
    watch: Watch,
    subject: Option<Subject>,
    refining: Option<Task<()>>,
    sharpening: Option<Task<()>>,
    making_look: Option<Task<MadeLook>>,
    refining_look: Option<Task<()>>,
    keeper: Keeper,
}

fn refine(drawn: &Arc<GpuLevel>, level: &Arc<Level>) -> Task<()> {
    let drawn = drawn.clone();
    let level = level.clone();
    Task::during_play(move |progress| drawn.refine(&level, progress))
}

fn sharpen(drawn: &Arc<GpuLevel>) -> Task<()> {
    let drawn = drawn.clone();
    Task::on_the_side(move |progress| {
        let sharpened = drawn.sharpen(progress);
        sharpened.map_err(|error| error.at("some textures stay blurry"))
    })
}

/// The most pressing warning, which is the first, and how many more there are.
fn notice_of(arrival: Arrival, warnings: &[String], provenance: &Provenance) -> Option<String> {
    let mut sentences = Vec::new();
    if arrival == Arrival::Reloaded {
        sentences.push("Reloaded.".to_owned());
    }
    if let [first, others @ ..] = warnings {
        sentences.push(match provenance.likely_scale {
            Some(_) => "This level looks far too large. Scale it in the menu.".to_owned(),
            None => format!("Warning: {first}"),
        });
        if !others.is_empty() {
            sentences.push(format!("({} more in the terminal)", others.len()));
        }
    }
    if sentences.is_empty() {
        return None;
    }
    Some(sentences.join(" "))
}

impl Worker {
    fn tell(&self, news: News) {
        // Nobody listens once play has ended.
        let _ = self.news.send(news);
    }

    fn complain(&self, message: String) {
        if !self.work.is_cancelled() {
            say(&message);
            self.tell(News::Notice(message));
        }
    }

    fn upload(&self, level: &Level) -> Result<Arc<GpuLevel>> {
        let texture_mb = self.setup.settings.render.texture_mb;
        GpuLevel::upload(&self.pass, level, texture_mb, &self.work)
    }

    fn run(&mut self, first: Loading, requests: &Receiver<Request>) -> Result<()> {
        let attempt = first.finish(&self.work)?;
        self.watch = attempt.watch;
        let prepared = attempt.outcome?;
        let drawn = self.upload(&prepared.level)?;
        self.shelve(false);
        self.deliver(prepared, drawn, Arrival::Opened);
        loop {
            self.work.go_on()?;
            let mut outcome = Ok(());
            match requests.recv_timeout(POLL) {
                Ok(Request::Quit) | Err(RecvTimeoutError::Disconnected) => return Ok(()),
                Ok(Request::Open(path)) => outcome = self.open(path),
                Ok(Request::Rescale(scale)) => outcome = self.rescale(scale),
                Ok(Request::Show(look, settings)) => self.show(look, *settings),
                Ok(Request::MoveTo(pass)) => self.move_to(pass)?,
                Ok(Request::StopShowing) => self.stop_showing(),
                Err(RecvTimeoutError::Timeout) if self.watch.is_due() => outcome = self.reload(),
                Err(RecvTimeoutError::Timeout) => {}
            }
            if let Err(error) = outcome {
                self.complain(format!("keeping the old level: {error}"));
            }
            if let Err(error) = self.collect() {
                self.complain(error.to_string());
            }
            self.keeper.sweep();
            let has_tasks = self.refining.is_some()
                || self.making_look.is_some()
                || self.refining_look.is_some();
            self.is_busy.store(has_tasks, Ordering::Relaxed);
        }
    }

    fn reload(&mut self) -> Result<()> {
        let attempt = Loading::start(&self.setup).finish(&self.work)?;
        self.watch = attempt.watch;
        let prepared = attempt.outcome?;
        let drawn = self.upload(&prepared.level)?;
        if let Some(path) = &self.setup.level {
            say(format_args!("reloaded {}", path.display()));
        }
        self.deliver(prepared, drawn, Arrival::Reloaded);
        Ok(())
    }

    fn move_to(&mut self, pass: Arc<Pass>) -> Result<()> {
        self.pass = pass;
        self.stop_showing();
        self.refining = None;
        self.sharpening = None;
        // Both devices may be one GPU, which need not have room for the level twice.
        self.keeper.sweep();
        let Some(Subject { level, .. }) = &self.subject else {
            return Ok(());
        };
        let drawn = self.upload(level)?;
        self.keeper.keep(&drawn);
        self.refining = Some(refine(&drawn, level));
        self.sharpening = Some(sharpen(&drawn));
        self.tell(News::Moved(level.clone(), drawn));
        Ok(())
    }

    fn open(&mut self, path: PathBuf) -> Result<()> {
        let mut options = self.given.clone();
        // A list that can't be read is reported once the level is open.
        Shelf::read()
            .unwrap_or_default()
            .recall(&path, &mut options);
        self.replace(path, options, false)
    }

    fn rescale(&mut self, scale: f32) -> Result<()> {
        let Some(path) = self.setup.level.clone() else {
            return Ok(());
        };
        self.replace(
            path,
            LoadOptions {
                scale,
                ..self.setup.options.clone()
            },
            true,
        )
    }

    fn replace(
        &mut self,
        path: PathBuf,
        options: LoadOptions,
        scale_is_chosen: bool,
    ) -> Result<()> {
        // The spawn was meant for the old level.
        let setup = Setup {
            level: Some(path.clone()),
            options: LoadOptions {
                start: None,
                ..options
            },
            spawn: None,
            ..self.setup.clone()
        };
        let attempt = Loading::start(&setup).finish(&self.work)?;
        let prepared = attempt.outcome?;
        let drawn = self.upload(&prepared.level)?;
        self.setup = setup;
        self.watch = attempt.watch;
        self.shelve(scale_is_chosen);
        say(format_args!("opened {}", path.display()));
        self.deliver(prepared, drawn, Arrival::Opened);
        Ok(())
    }

    /// Notes the level among the recent ones. The list is read anew, since another run may have
    /// added to it, and one that can't be read is left as it is.
    fn shelve(&mut self, scale_is_chosen: bool) {
        let level = self.setup.level.as_deref();
        let noted = Shelf::read().and_then(|mut shelf| {
            self.recent = shelf.recent(level);
            let Some(level) = level else { return Ok(()) };
            shelf.note(level, &self.setup.options, scale_is_chosen);
            shelf.write()
        });
        if let Err(error) = noted {
            warn(error);
        }
    }

    fn deliver(&mut self, prepared: Prepared, drawn: Arc<GpuLevel>, arrival: Arrival) {
        let Prepared {
            level,
            judge,
            start,
            mut warnings,
            ..
        } = prepared;
        if let Some(warning) = drawn.warning() {
            warn(warning);
            warnings.push(warning.to_owned());
        }
        let provenance = Provenance {
            path: self.setup.level.clone(),
            is_scaled: self.setup.options.scale != 1.0,
            likely_scale: level.likely_scale,
            recent: self.recent.clone(),
        };
        let subject = Subject {
            level: Arc::new(level),
            world: judge.world().clone(),
            start,
        };
        self.is_busy.store(true, Ordering::Relaxed);
        self.keeper.keep(&drawn);
        self.keeper.keep(&subject.level);
        self.keeper.keep(&subject.world);
        self.keeper.keep(subject.world.bulk());
        let start = start.unwrap_or_default();
        drawn.note_eye(start.feet);
        self.tell(News::Level(Box::new(LoadedLevel {
            level: subject.level.clone(),
            judge,
            start,
            drawn: drawn.clone(),
            arrival,
            notice: notice_of(arrival, &warnings, &provenance),
            provenance,
        })));
        self.stop_showing();
        self.refining = Some(refine(&drawn, &subject.level));
        self.sharpening = Some(sharpen(&drawn));
        self.subject = Some(subject);
    }

    fn stop_showing(&mut self) {
        self.making_look = None;
        self.refining_look = None;
    }

    fn show(&mut self, look: Look, settings: Settings) {
        self.stop_showing();
        let Some(subject) = self.subject.clone() else {
            return;
        };
        let pass = self.pass.clone();
        self.making_look = Some(Task::during_play(move |progress| {
            let model = look.model(&subject, &settings, progress)?;
            let drawn = GpuLevel::upload(&pass, &model, settings.render.texture_mb, progress)?;
            Ok(MadeLook {
                look,
                model: Arc::new(model),
                drawn,
            })
        }));
    }

    /// Takes what the tasks have finished.
    fn collect(&mut self) -> Result<()> {
        Task::take_finished(&mut self.refining).transpose()?;
        Task::take_finished(&mut self.sharpening).transpose()?;
        Task::take_finished(&mut self.refining_look).transpose()?;
        if let Some(made) = Task::take_finished(&mut self.making_look).transpose()? {
            self.keeper.keep(&made.drawn);
            self.refining_look = Some(refine(&made.drawn, &made.model));
            self.tell(News::Look(made.look, made.drawn));
        }
        Ok(())
    }
}
