//! The job that gets levels ready for the frame thread, loads them again when their files change,
//! and frees them. It hands all long work to other jobs, so that a reload or the end of play never
//! waits for an audit.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use super::debug_views::CurrentLevel;
use super::pending_load::{FinishedLoad, PendingLoad};
use super::recent_levels::RecentLevels;
use super::setup::{Prepared, Setup};
use super::watch::FileWatcher;
use crate::error::Result;
use crate::game::DebugView;
use crate::jobs::{DeferredDrop, Job, Priority};
use crate::level::{Level, LoadOptions, Place};
use crate::lighting::LevelLights;
use crate::progress::Progress;
use crate::record::LevelId;
use crate::render::{GpuLevel, RenderContext};
use crate::settings::Settings;
use crate::teleport::Judge;
use crate::terminal::{print_message, warn, warn_all};
use crate::things::Things;

/// How often files and jobs are looked at. A file must also stay unchanged for this long.
const POLL: Duration = Duration::from_millis(200);

/// What the frame thread asks of the loader.
pub enum Request {
    /// Opens the level that these files make up.
    Open(Vec<PathBuf>),
    Reload,
    /// Loads the level of these files again with other marks, unless another has been opened since.
    Remark {
        files: Vec<PathBuf>,
        marks: Vec<(String, String)>,
    },
    /// Opens the same level again, and remembers the scale for it.
    Rescale(f32),
    /// Builds a debug view. Any other that is still being built is cancelled.
    ShowView(DebugView, Box<Settings>),
    HideView,
    /// Uploads the level again, for another device.
    ChangeDevice(Arc<RenderContext>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum LoadKind {
    /// The player starts afresh.
    Open,
    /// The player stays where they are.
    Reload,
    /// So do the loose things, since only the marks have changed.
    Remark,
}

/// What is known of the level's file, and of the other levels that have been open.
#[derive(Default)]
pub struct LevelSource {
    /// The level's files. The built-in level has none.
    pub files: Vec<PathBuf>,
    /// The options that the level was loaded with, or has last been asked for with.
    pub options: LoadOptions,
    /// The level's name and hash, while recording.
    pub id: Option<LevelId>,
    pub likely_scale: Option<f32>,
    pub recent: Vec<Vec<PathBuf>>,
}

pub struct LoadedLevel {
    pub source: LevelSource,
    pub level: Arc<Level>,
    pub judge: Judge,
    pub things: Things,
    pub start: Place,
    pub lights: LevelLights,
    pub gpu_level: Arc<GpuLevel>,
    pub kind: LoadKind,
    /// A summary of the warnings, for a player who can't see the terminal.
    pub notice: Option<String>,
}

/// What the loader tells the frame thread.
pub enum LoaderEvent {
    Loaded(Box<LoadedLevel>),
    ViewBuilt(DebugView, Arc<GpuLevel>),
    /// The level has been uploaded to another device.
    DeviceChanged(Arc<Level>, Arc<GpuLevel>),
    /// Something has failed, and play goes on.
    Notice(String),
}

/// The frame thread's handle to the loader. Fields drop in order: closing `requests` wakes the job.
pub struct Loader {
    requests: Sender<Request>,
    job: Job<()>,
    events: Receiver<LoaderEvent>,
}

impl Loader {
    pub fn start(setup: Setup, first: PendingLoad, context: Arc<RenderContext>) -> Self {
        let (event_sender, events) = channel();
        let (requests, queue) = channel();
        let job = Job::service("loader", move |progress| {
            let mut worker = Worker {
                initial_options: LoadOptions {
                    scale: setup.given_scale.unwrap_or(1.0),
                    ..setup.options.clone()
                },
                recent: Vec::new(),
                setup,
                context,
                events: event_sender,
                progress,
                watcher: FileWatcher::default(),
                current: None,
                needs_lods: None,
                wanted_view: None,
                lod_job: None,
                texture_job: None,
                view_job: None,
                view_lod_job: None,
                deferred: DeferredDrop::default(),
            };
            worker.run(first, &queue)
        });
        Self {
            requests,
            job,
            events,
        }
    }

    pub fn request(&self, request: Request) {
        // If the job has ended, `next_event` gives the reason.
        let _ = self.requests.send(request);
    }

    /// Never waits. Fails if the first level can't be loaded, or if the loader has crashed.
    pub fn next_event(&self) -> Result<Option<LoaderEvent>> {
        self.job.check()?;
        Ok(self.events.try_recv().ok())
    }
}

/// A level that has been loaded, with all that it takes to draw it.
struct Uploaded {
    prepared: Prepared,
    lights: LevelLights,
    gpu_level: Arc<GpuLevel>,
}

struct BuiltView {
    view: DebugView,
    level: Arc<Level>,
    gpu_level: Arc<GpuLevel>,
}

struct Worker<'a> {
    setup: Setup,
    /// The options that play began with, which go for every level that has not been open before.
    initial_options: LoadOptions,
    recent: Vec<Vec<PathBuf>>,
    context: Arc<RenderContext>,
    events: Sender<LoaderEvent>,
    /// The loader's own progress, which is cancelled when play ends.
    progress: &'a Progress,
    watcher: FileWatcher,
    current: Option<CurrentLevel>,
    /// The current level's upload, until its levels of detail have been built.
    needs_lods: Option<Arc<GpuLevel>>,
    /// The debug view that was asked for, until it has been built.
    wanted_view: Option<(DebugView, Box<Settings>)>,
    lod_job: Option<Job<()>>,
    texture_job: Option<Job<()>>,
    view_job: Option<Job<BuiltView>>,
    view_lod_job: Option<Job<()>>,
    deferred: DeferredDrop,
}

fn build_lods(gpu_level: Arc<GpuLevel>, level: Arc<Level>) -> Job<()> {
    Job::compute("levels of detail", Priority::Geometry, move |progress| {
        gpu_level.build_occluders_and_lods(&level, progress)
    })
}

fn load_textures(gpu_level: Arc<GpuLevel>) -> Job<()> {
    Job::compute("textures", Priority::Appearance, move |progress| {
        let loaded = gpu_level.stream_textures(progress);
        loaded.map_err(|error| error.at("some textures stay blurry"))
    })
}

/// The most pressing warning, which is the first, and how many more there are.
fn notice_for(kind: LoadKind, warnings: &[String], source: &LevelSource) -> Option<String> {
    let mut sentences = Vec::new();
    if kind == LoadKind::Reload {
        sentences.push("Reloaded.".to_owned());
    }
    if let [first, others @ ..] = warnings {
        sentences.push(match source.likely_scale {
            Some(_) => "This level looks far too large. Scale it in the menu.".to_owned(),
            None => format!("Warning: {first}"),
        });
        if !others.is_empty() {
            sentences.push(format!("({} more in the terminal)", others.len()));
        }
    }
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

impl Worker<'_> {
    fn send(&self, event: LoaderEvent) {
        // Nobody listens once play has ended.
        let _ = self.events.send(event);
    }

    fn report(&self, message: String) {
        if !self.progress.is_cancelled() {
            print_message(&message);
            self.send(LoaderEvent::Notice(message));
        }
    }

    fn upload(&self, level: &Level, lights: &LevelLights) -> Result<Arc<GpuLevel>> {
        let texture_mb = self.setup.settings.render.texture_mb;
        GpuLevel::upload(
            &self.context,
            level,
            &lights.lamps,
            texture_mb,
            self.progress,
        )
    }

    /// Works out the lights of a level that has just been loaded, and uploads it.
    fn upload_new(&self, prepared: Prepared) -> Result<Uploaded> {
        let lights = LevelLights::new(&prepared.level);
        Ok(Uploaded {
            gpu_level: self.upload(&prepared.level, &lights)?,
            lights,
            prepared,
        })
    }

    fn run(&mut self, first: PendingLoad, requests: &Receiver<Request>) -> Result<()> {
        let load = first.finish(self.progress)?;
        self.watcher = load.watcher;
        let uploaded = self.upload_new(load.outcome?)?;
        self.add_to_recent(false);
        self.deliver(uploaded, LoadKind::Open);
        loop {
            self.progress.checkpoint()?;
            self.start_geometry_jobs();
            let mut outcome = Ok(());
            match requests.recv_timeout(POLL) {
                Ok(Request::Open(files)) => outcome = self.open(files),
                Ok(Request::Reload) => outcome = self.reload(),
                Ok(Request::Remark { files, marks }) => outcome = self.remark(&files, &marks),
                Ok(Request::Rescale(scale)) => outcome = self.rescale(scale),
                Ok(Request::ShowView(view, settings)) => self.set_view(Some((view, settings))),
                Ok(Request::HideView) => self.set_view(None),
                Ok(Request::ChangeDevice(context)) => self.change_device(context)?,
                Err(RecvTimeoutError::Timeout) if self.watcher.poll() => outcome = self.reload(),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
            if let Err(error) = outcome {
                self.report(format!("keeping the old level: {error}"));
            }
            if let Err(error) = self.collect_results() {
                self.report(error.to_string());
            }
            self.deferred.collect();
        }
    }

    /// Waits for a load. The geometry jobs have parallel sections of many seconds, which the load
    /// would have to wait for, so they are cancelled. They start again if the old level stays.
    fn load(&mut self, setup: &Setup) -> Result<FinishedLoad> {
        self.lod_job = None;
        self.view_job = None;
        self.view_lod_job = None;
        PendingLoad::start(setup).finish(self.progress)
    }

    fn describe_level(&self) -> String {
        let paths = self.setup.level.iter().map(|path| path.to_string_lossy());
        Vec::from_iter(paths).join(" + ")
    }

    fn reload(&mut self) -> Result<()> {
        self.setup.given_warnings.clear();
        let load = self.load(&self.setup.clone());
        // A load that crashes has no files to watch, and the same export must not be tried again.
        let load = load.inspect_err(|_| self.watcher.mark_loaded())?;
        self.watcher = load.watcher;
        let uploaded = self.upload_new(load.outcome?)?;
        print_message(format_args!("reloaded {}", self.describe_level()));
        self.deliver(uploaded, LoadKind::Reload);
        Ok(())
    }

    fn remark(&mut self, files: &[PathBuf], marks: &[(String, String)]) -> Result<()> {
        if files != self.setup.level {
            return Ok(());
        }
        // A later reload must have the marks too, even if this load fails.
        self.setup.options.marks = marks.to_vec();
        let load = self.load(&self.setup.with_marks(marks))?;
        let uploaded = self.upload_new(load.outcome?)?;
        self.deliver(uploaded, LoadKind::Remark);
        Ok(())
    }

    fn change_device(&mut self, context: Arc<RenderContext>) -> Result<()> {
        self.context = context;
        self.cancel_jobs();
        // Both devices may be one GPU, which need not have room for the level twice.
        self.deferred.collect();
        let Some(CurrentLevel { level, lights, .. }) = self.current.clone() else {
            return Ok(());
        };
        let gpu_level = self.upload(&level, &lights)?;
        self.stream_in(&gpu_level);
        self.send(LoaderEvent::DeviceChanged(level, gpu_level));
        Ok(())
    }

    fn open(&mut self, files: Vec<PathBuf>) -> Result<()> {
        let mut options = self.initial_options.clone();
        // A list that can't be read is reported once the level is open.
        RecentLevels::read()
            .unwrap_or_default()
            .restore_options(&files, &mut options);
        let mut setup = Setup {
            level: files,
            options,
            ..self.setup.clone()
        };
        setup.take_remembered_marks();
        self.replace_level(setup.level, setup.options, false)
    }

    fn rescale(&mut self, scale: f32) -> Result<()> {
        if self.setup.level.is_empty() {
            return Ok(());
        }
        let options = LoadOptions {
            scale,
            ..self.setup.options.clone()
        };
        self.replace_level(self.setup.level.clone(), options, true)
    }

    fn replace_level(
        &mut self,
        files: Vec<PathBuf>,
        options: LoadOptions,
        scale_is_chosen: bool,
    ) -> Result<()> {
        // The spawn was meant for the old level.
        let setup = Setup {
            level: files,
            options: LoadOptions {
                start: None,
                ..options
            },
            spawn: None,
            given_warnings: Vec::new(),
            ..self.setup.clone()
        };
        let load = self.load(&setup)?;
        let uploaded = self.upload_new(load.outcome?)?;
        self.setup = setup;
        self.watcher = load.watcher;
        self.add_to_recent(scale_is_chosen);
        print_message(format_args!("opened {}", self.describe_level()));
        self.deliver(uploaded, LoadKind::Open);
        Ok(())
    }

    /// Puts the level first among the recent ones. The list is read anew, since another run may have
    /// added to it, and one that can't be read is left as it is.
    fn add_to_recent(&mut self, scale_is_chosen: bool) {
        let level = &self.setup.level;
        let added = RecentLevels::read().and_then(|mut list| {
            warn_all(&list.warnings);
            list.add(level, &self.setup.options, scale_is_chosen);
            self.recent = list.paths_except(level);
            if level.is_empty() || self.setup.is_unlisted {
                Ok(())
            } else {
                list.write()
            }
        });
        if let Err(error) = added {
            warn(error);
        }
    }

    fn deliver(&mut self, uploaded: Uploaded, kind: LoadKind) {
        let Uploaded {
            prepared,
            lights,
            gpu_level,
        } = uploaded;
        let Prepared {
            level,
            id,
            judge,
            things,
            start,
            mut warnings,
            ..
        } = prepared;
        if let Some(warning) = gpu_level.warning() {
            warn(warning);
            warnings.push(warning.to_owned());
        }
        let known = std::mem::replace(&mut self.setup.given_warnings, warnings.clone());
        warnings.retain(|it| !known.contains(it));
        let source = LevelSource {
            files: self.setup.level.clone(),
            options: self.setup.options.clone(),
            id,
            likely_scale: level.likely_scale,
            recent: self.recent.clone(),
        };
        let current = CurrentLevel {
            level,
            lights: lights.clone(),
            world: judge.world().clone(),
            start,
        };
        self.deferred.retain(&current.level);
        self.deferred.retain(&current.world);
        self.deferred.retain(current.world.shared());
        let start = start.unwrap_or_default();
        gpu_level.set_viewer_position(start.feet);
        self.send(LoaderEvent::Loaded(Box::new(LoadedLevel {
            level: current.level.clone(),
            judge,
            things,
            start,
            lights,
            gpu_level: gpu_level.clone(),
            kind,
            notice: notice_for(kind, &warnings, &source),
            source,
        })));
        self.cancel_jobs();
        self.current = Some(current);
        self.stream_in(&gpu_level);
    }

    /// Starts on what an upload lacks at first: its levels of detail and its full textures.
    fn stream_in(&mut self, gpu_level: &Arc<GpuLevel>) {
        self.deferred.retain(gpu_level);
        self.needs_lods = Some(gpu_level.clone());
        self.start_geometry_jobs();
        self.texture_job = Some(load_textures(gpu_level.clone()));
    }

    fn cancel_jobs(&mut self) {
        self.set_view(None);
        self.needs_lods = None;
        self.lod_job = None;
        self.texture_job = None;
    }

    fn set_view(&mut self, view: Option<(DebugView, Box<Settings>)>) {
        self.wanted_view = view;
        self.view_job = None;
        self.view_lod_job = None;
    }

    /// Starts those that are needed and are not running.
    fn start_geometry_jobs(&mut self) {
        let Some(current) = &self.current else { return };
        if let (None, Some(gpu_level)) = (&self.lod_job, &self.needs_lods) {
            self.lod_job = Some(build_lods(gpu_level.clone(), current.level.clone()));
        }
        if let (None, Some((view, settings))) = (&self.view_job, &self.wanted_view) {
            let (view, settings) = (*view, settings.clone());
            let (current, context) = (current.clone(), self.context.clone());
            let build = move |progress: &Progress| {
                let level = current.build_view(view, &settings, progress)?;
                let texture_mb = settings.render.texture_mb;
                Ok(BuiltView {
                    view,
                    gpu_level: GpuLevel::upload(&context, &level, &[], texture_mb, progress)?,
                    level: Arc::new(level),
                })
            };
            self.view_job = Some(Job::compute("debug view", Priority::Geometry, build));
        }
    }

    fn collect_results(&mut self) -> Result<()> {
        if let Some(outcome) = Job::take_finished(&mut self.lod_job) {
            self.needs_lods = None;
            outcome?;
        }
        Job::take_finished(&mut self.texture_job).transpose()?;
        Job::take_finished(&mut self.view_lod_job).transpose()?;
        if let Some(outcome) = Job::take_finished(&mut self.view_job) {
            self.wanted_view = None;
            let built = outcome?;
            self.deferred.retain(&built.gpu_level);
            self.view_lod_job = Some(build_lods(built.gpu_level.clone(), built.level));
            self.send(LoaderEvent::ViewBuilt(built.view, built.gpu_level));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::render::{Gpu, SystemVulkan};

    // Makes cargo build the tests again when the variable changes.
    const _: Option<&str> = option_env!("ARCSTEP_VULKAN");

    /// The message with which play ends when the first level comes from `load`.
    fn fatal_message(load: fn(Setup) -> Result<Prepared>) -> String {
        let gpu = Gpu::new(&SystemVulkan, false).unwrap();
        let first = PendingLoad::spawn(move |_| FinishedLoad {
            outcome: load(Setup::default()),
            watcher: FileWatcher::default(),
        });
        let context = RenderContext::offscreen(&gpu, 1, 1).unwrap();
        let loader = Loader::start(Setup::default(), first, context);
        loop {
            match loader.next_event() {
                Ok(event) => assert!(event.is_none()),
                Err(error) => return error.to_string(),
            }
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    #[test_with::env(ARCSTEP_VULKAN)]
    #[test]
    fn a_panic_while_reading_a_level_ends_play_with_a_message() {
        let message = fatal_message(|_| panic!("a bug in a reader"));
        assert!(
            message.contains("`load` crashed (a bug in a reader)"),
            "{message}"
        );
    }

    #[test_with::env(ARCSTEP_VULKAN)]
    #[test]
    fn a_panic_in_the_loader_itself_ends_play_with_a_message() {
        let message = fatal_message(|setup| {
            let mut prepared = setup.load()?;
            // The upload indexes the meshes by the instances.
            Arc::make_mut(&mut prepared.level).meshes.clear();
            Ok(prepared)
        });
        assert!(message.contains("`loader` crashed"), "{message}");
    }
}
