//! The thread that loads, uploads and refines levels, and loads them again when their files change.

use crate::progress::Progress;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, SystemTime};

use super::setup::{Setup, Stage};
use super::terminal::{say, with_progress};
use crate::Judge;
use crate::audit;
use crate::error::{Error, Result};
use crate::level::{Level, Place};
use crate::render::{GpuLevel, Pass};
use crate::settings::Settings;
use crate::world::World;

/// Files are polled, not watched through the system: that also works on network shares, for exporters that replace
/// a file or its folder, and for a texture that is not there yet.
const POLL: Duration = Duration::from_millis(200);
/// Most faults in a file show within this time, and are then reported before any window opens.
const HEAD_START: Duration = Duration::from_millis(300);

type Stamp = Option<(SystemTime, u64)>;

#[derive(Default)]
struct Watch {
    files: Vec<PathBuf>,
    loaded: Vec<Stamp>,
    seen: Vec<Stamp>,
}

impl Watch {
    fn stamps(&self) -> Vec<Stamp> {
        self.files.iter().map(|path| path.metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok()).collect()
    }

    fn load(&mut self, setup: &Setup) -> Result<Stage> {
        let began = SystemTime::now();
        let stage = setup.load(&mut self.files);
        // A file that was written during the load may have been read too early, so it counts as not loaded.
        let settled = |stamp: Stamp| stamp.filter(|(written, _)| !(began..=SystemTime::now()).contains(written));
        self.loaded = self.stamps().into_iter().map(settled).collect();
        stage
    }

    /// Whether the files have changed, and have then stayed as they are for one poll.
    fn is_due(&mut self) -> bool {
        let now = self.stamps();
        let settled = now != self.loaded && now == self.seen;
        self.seen = now;
        settled
    }
}

pub struct FirstLoad {
    arrived: Option<(Stage, Watch)>,
    pending: Receiver<Result<(Stage, Watch)>>,
}

impl FirstLoad {
    pub fn start(setup: &Setup) -> Result<Self> {
        // Nothing may be written until all the files of the level are known.
        let patience = if setup.outputs.is_empty() { HEAD_START } else { Duration::MAX };
        let (setup, (done, pending)) = (setup.clone(), channel());
        std::thread::spawn(move || {
            let mut watch = Watch::default();
            done.send(watch.load(&setup).map(|stage| (stage, watch))).is_ok()
        });
        Ok(Self { arrived: pending.recv_timeout(patience).ok().transpose()?, pending })
    }

    /// `None` if it was cancelled.
    fn finish(self, cancel: &Progress) -> Result<Option<(Stage, Watch)>> {
        while self.arrived.is_none() && !cancel.is_cancelled() {
            match self.pending.recv_timeout(POLL) {
                Err(RecvTimeoutError::Timeout) => {}
                result => return result.map_err(|_| lost())?.map(Some),
            }
        }
        Ok(self.arrived)
    }

    pub fn wait(self) -> Result<Stage> {
        self.finish(&Progress::default())?.map(|(stage, _)| stage).ok_or_else(lost)
    }
}

fn lost() -> Error {
    Error::machine("the loader stopped", "please report this, with the level")
}

/// A way to look at a level.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Look {
    #[default]
    Normal,
    Solid,
    Reachable,
}

pub enum Request {
    Open(PathBuf),
    Show(Look, Box<Settings>),
}

pub enum News {
    Level {
        judge: Box<Judge>,
        start: Place,
        drawn: Arc<GpuLevel>,
        is_new: bool,
    },
    Look(Look, Arc<GpuLevel>),
    /// Play goes on.
    Notice(String),
    Fatal(Error),
}

pub struct Loader {
    pub news: Receiver<News>,
    requests: Option<Sender<Request>>,
    cancel: Arc<Progress>,
    thread: Option<JoinHandle<()>>,
}

impl Loader {
    pub fn start(setup: Setup, first: FirstLoad, pass: Arc<Pass>) -> Self {
        let ((send, news), (requests, queue), cancel) = (channel(), channel(), Arc::<Progress>::default());
        let mut worker =
            Worker { setup, pass, news: send, cancel: cancel.clone(), current: None, watch: Watch::default() };
        let thread = std::thread::spawn(move || {
            worker.run(first, queue).unwrap_or_else(|error| worker.tell(News::Fatal(error)))
        });
        Self { news, requests: Some(requests), cancel, thread: Some(thread) }
    }

    pub fn ask(&self, request: Request) {
        // A worker that has ended has sent the reason.
        let _ = self.requests.as_ref().map(|requests| requests.send(request));
    }
}

impl Drop for Loader {
    fn drop(&mut self) {
        self.cancel.cancel();
        self.requests = None;
        // It must not be using the device when that is torn down. A panic in it has been printed already.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Worker {
    setup: Setup,
    pass: Arc<Pass>,
    news: Sender<News>,
    cancel: Arc<Progress>,
    current: Option<(Level, Arc<World>, Option<Place>)>,
    watch: Watch,
}

impl Worker {
    fn tell(&self, news: News) {
        // Nobody listens once play has ended.
        let _ = self.news.send(news);
    }

    fn run(&mut self, first: FirstLoad, requests: Receiver<Request>) -> Result<()> {
        let Some((stage, watch)) = first.finish(&self.cancel)? else { return Ok(()) };
        self.watch = watch;
        self.deliver(stage, true)?;
        loop {
            let outcome = match requests.recv_timeout(POLL) {
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
                Err(RecvTimeoutError::Timeout) if !self.watch.is_due() => continue,
                Err(RecvTimeoutError::Timeout) => {
                    self.watch.load(&self.setup).and_then(|stage| self.deliver(stage, false))
                }
                Ok(Request::Open(path)) => self.open(path),
                Ok(Request::Show(look, settings)) => self.show(look, *settings),
            };
            if let Err(error) = outcome {
                let message = format!("keeping the old level: {error}");
                say(&message);
                self.tell(News::Notice(message));
            }
        }
    }

    fn open(&mut self, path: PathBuf) -> Result<()> {
        // The spawn was meant for the old level.
        let (setup, mut watch) = (Setup { level: Some(path), spawn: None, ..self.setup.clone() }, Watch::default());
        let stage = watch.load(&setup)?;
        (self.setup, self.watch) = (setup, watch);
        self.deliver(stage, true)
    }

    fn deliver(&mut self, Stage { level, judge, start, .. }: Stage, is_new: bool) -> Result<()> {
        let (drawn, world) = (GpuLevel::upload(&self.pass, &level, &self.cancel)?, judge.world().clone());
        if let Some(path) = self.setup.level.as_ref().filter(|_| self.current.is_some()) {
            say(format_args!("{} {}", if is_new { "opened" } else { "reloaded" }, path.display()));
        }
        self.tell(News::Level {
            judge: Box::new(judge),
            start: start.unwrap_or_default(),
            drawn: drawn.clone(),
            is_new,
        });
        let (level, ..) = self.current.insert((level, world, start));
        // Half of the cores are left to the frames.
        let threads = (rayon::current_num_threads() / 2).max(1);
        match rayon::ThreadPoolBuilder::new().num_threads(threads).build() {
            Ok(pool) => pool.install(|| drawn.refine(level, &self.cancel)),
            Err(_) => drawn.refine(level, &self.cancel),
        }
    }

    fn show(&self, look: Look, settings: Settings) -> Result<()> {
        let Some((level, world, start)) = &self.current else { return Ok(()) };
        let shown = if look == Look::Solid {
            crate::level::solids_of(level)
        } else {
            let judge = Judge::new(world.clone(), settings.clone())?;
            with_progress("auditing", |progress| audit::Survey::run(&judge, &settings.audit, *start, progress)).map(
                |survey| {
                    let mut both = level.clone();
                    let tiles = survey.tiles();
                    for instance in &tiles.instances {
                        let geometry = &tiles.mesh_of(instance).geometry;
                        both.add(
                            "audit",
                            crate::level::Mesh::plain(geometry.positions.clone(), geometry.triangles.clone()),
                            tiles.material_of(instance).clone(),
                        );
                    }
                    both
                },
            )?
        };
        let drawn = GpuLevel::upload(&self.pass, &shown, &self.cancel)?;
        self.tell(News::Look(look, drawn.clone()));
        drawn.refine(&shown, &self.cancel)
    }
}
