//! The loader's own thread: it opens, reloads and uploads levels, and hands them over.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use super::level_jobs::LevelJobs;
use super::messages::{LevelSource, LoadKind, LoadStatus, LoadedLevel, LoaderEvent, Request};
use crate::error::Result;
use crate::jobs::DeferredDrop;
use crate::level::{Level, LoadOptions};
use crate::lighting::LevelLights;
use crate::progress::Progress;
use crate::render::{GpuLevel, RenderContext};
use crate::streaming::correction::Correction;
use crate::streaming::debug_views::CurrentLevel;
use crate::streaming::pending_load::{FinishedLoad, PendingLoad};
use crate::streaming::recent_levels::RecentLevels;
use crate::streaming::setup::{Prepared, Setup};
use crate::streaming::watch::FileWatcher;
use crate::terminal::{print_message, warn, warn_all};

/// How often files and jobs are looked at. A file must also stay unchanged for this long.
const POLL: Duration = Duration::from_millis(200);

/// A level that has been loaded, with all that it takes to draw it.
struct Uploaded {
    prepared: Prepared,
    lights: LevelLights,
    gpu_level: Arc<GpuLevel>,
}

/// What opening a level does to the scale that is remembered as chosen for it.
#[derive(Clone, Copy, PartialEq)]
enum ScaleChoice {
    Kept,
    Made,
    Forgotten,
}

pub struct Worker<'a> {
    setup: Setup,
    /// The correction that the current level was loaded with.
    correction: Option<Correction>,
    /// The options that play began with, which go for every level that has not been open before.
    initial_options: LoadOptions,
    recent: Vec<Vec<PathBuf>>,
    context: Arc<RenderContext>,
    events: Sender<LoaderEvent>,
    /// The loader's own progress, which is cancelled when play ends.
    progress: &'a Progress,
    watcher: FileWatcher,
    current: Option<CurrentLevel>,
    jobs: LevelJobs,
    deferred: DeferredDrop,
}

/// A new correction, or else the most pressing warning, which is the first, and how many more there
/// are.
fn notice_for(
    kind: LoadKind,
    correction: Option<Correction>,
    warnings: &[String],
    source: &LevelSource,
) -> Option<String> {
    let mut sentences = Vec::new();
    if kind == LoadKind::Reload {
        sentences.push("Reloaded.".to_owned());
    }
    if let Some(correction) = correction {
        sentences.push(format!(
            "This level seems to be {}, and has been corrected. Undo that on the menu's Levels page.",
            correction.describe()
        ));
    } else if let [first, others @ ..] = warnings {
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

impl<'a> Worker<'a> {
    pub fn new(
        setup: Setup,
        context: Arc<RenderContext>,
        events: Sender<LoaderEvent>,
        progress: &'a Progress,
    ) -> Self {
        Self {
            initial_options: LoadOptions {
                scale: setup.given_scale.unwrap_or(1.0),
                ..setup.options.clone()
            },
            recent: Vec::new(),
            setup,
            correction: None,
            context,
            events,
            progress,
            watcher: FileWatcher::default(),
            current: None,
            jobs: LevelJobs::default(),
            deferred: DeferredDrop::default(),
        }
    }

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

    /// Waits for a level that is being opened and uploads it, and tells the player how far it is.
    fn finish_opening(
        &self,
        load: PendingLoad,
        files: &[PathBuf],
    ) -> Result<(Uploaded, FileWatcher)> {
        let mut reported = None;
        let load = load.finish(self.progress, |stage, fraction| {
            if reported.replace((stage, fraction)) != Some((stage, fraction)) {
                self.send(LoaderEvent::Opening(LoadStatus::at(files, stage, fraction)));
            }
        })?;
        let prepared = load.outcome?;
        self.send(LoaderEvent::Opening(LoadStatus::uploading(files)));
        Ok((self.upload_new(prepared)?, load.watcher))
    }

    pub fn run(&mut self, first: PendingLoad, requests: &Receiver<Request>) -> Result<()> {
        let (uploaded, watcher) = self.finish_opening(first, &self.setup.level)?;
        self.watcher = watcher;
        self.add_to_recent(ScaleChoice::Kept);
        self.deliver(uploaded, LoadKind::Open);
        loop {
            self.progress.checkpoint()?;
            if let Some(current) = &self.current {
                self.jobs.start_geometry_jobs(current, &self.context);
            }
            let mut outcome = Ok(());
            match requests.recv_timeout(POLL) {
                Ok(Request::Open(files)) => outcome = self.open(files),
                Ok(Request::Reload) => outcome = self.reload(),
                Ok(Request::Remark { files, marks }) => outcome = self.remark(&files, &marks),
                Ok(Request::Rescale(scale)) => outcome = self.rescale(scale, ScaleChoice::Made),
                Ok(Request::ForgetScale) => outcome = self.rescale(1.0, ScaleChoice::Forgotten),
                Ok(Request::ShowView(view, settings)) => self.jobs.set_view(Some((view, settings))),
                Ok(Request::HideView) => self.jobs.set_view(None),
                Ok(Request::ChangeDevice(context)) => self.change_device(context)?,
                Err(RecvTimeoutError::Timeout) if self.watcher.poll() => outcome = self.reload(),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
            if let Err(error) = outcome {
                self.report(format!("keeping the old level: {error}"));
            }
            match self.jobs.collect_results() {
                Ok(Some(built)) => {
                    self.deferred.retain(&built.gpu_level);
                    self.send(LoaderEvent::ViewBuilt(built.view, built.gpu_level));
                }
                Ok(None) => {}
                Err(error) => self.report(error.to_string()),
            }
            self.deferred.collect();
        }
    }

    fn start_load(&mut self, setup: &Setup) -> PendingLoad {
        self.jobs.make_way_for_load();
        PendingLoad::start(setup)
    }

    /// Waits for a load that the player is not shown.
    fn load(&mut self, setup: &Setup) -> Result<FinishedLoad> {
        self.start_load(setup).finish(self.progress, |_, _| {})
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
        // Hiding a door or a ceiling must not change the units.
        let setup = self
            .setup
            .with_marks(marks)
            .with_correction(self.correction);
        let prepared = Prepared {
            correction: self.correction,
            ..self.load(&setup)?.outcome?
        };
        let uploaded = self.upload_new(prepared)?;
        self.deliver(uploaded, LoadKind::Remark);
        Ok(())
    }

    fn change_device(&mut self, context: Arc<RenderContext>) -> Result<()> {
        self.context = context;
        self.jobs.cancel_all();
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
        // A list that can't be read is reported once the level is open.
        let list = RecentLevels::read().unwrap_or_default();
        let mut options = self.initial_options.clone();
        list.restore_options(&files, &mut options);
        let mut setup = Setup {
            scale_is_chosen: list.chosen_scale(&files).is_some(),
            level: files,
            options,
            ..self.setup.clone()
        };
        setup.take_remembered();
        self.replace_level(setup, ScaleChoice::Kept)
    }

    fn rescale(&mut self, scale: f32, choice: ScaleChoice) -> Result<()> {
        if self.setup.level.is_empty() {
            return Ok(());
        }
        let mut setup = self.setup.clone();
        setup.options.scale = scale;
        setup.scale_is_chosen = choice == ScaleChoice::Made;
        self.replace_level(setup, choice)
    }

    fn replace_level(&mut self, mut setup: Setup, choice: ScaleChoice) -> Result<()> {
        // The spawn was meant for the old level.
        setup.options.start = None;
        setup.spawn = None;
        setup.given_warnings.clear();
        let load = self.start_load(&setup);
        let opened = self.finish_opening(load, &setup.level);
        let (uploaded, watcher) = opened.inspect_err(|_| self.send(LoaderEvent::NotOpened))?;
        self.setup = setup;
        self.watcher = watcher;
        self.add_to_recent(choice);
        print_message(format_args!("opened {}", self.describe_level()));
        // A ground plane is everywhere, and only its start is sure to face the model.
        let may_stay = choice == ScaleChoice::Kept && !uploaded.prepared.has_ground_plane;
        self.deliver(
            uploaded,
            if may_stay {
                LoadKind::Open
            } else {
                LoadKind::Restart
            },
        );
        Ok(())
    }

    /// Puts the level first among the recent ones. The list is read anew, since another run may have
    /// added to it, and one that can't be read is left as it is.
    fn add_to_recent(&mut self, choice: ScaleChoice) {
        let level = &self.setup.level;
        let added = RecentLevels::read().and_then(|mut list| {
            warn_all(&list.warnings);
            if choice == ScaleChoice::Forgotten {
                list.forget_chosen_scale(level);
            }
            list.add(level, &self.setup.options, choice == ScaleChoice::Made);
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
            correction,
            mut warnings,
            ..
        } = prepared;
        if let Some(warning) = gpu_level.warning() {
            warn(warning);
            warnings.push(warning.to_owned());
        }
        let known = std::mem::replace(&mut self.setup.given_warnings, warnings.clone());
        warnings.retain(|it| !known.contains(it));
        let earlier = std::mem::replace(&mut self.correction, correction);
        let new_correction = correction.filter(|_| kind.is_arrival() || correction != earlier);
        if let Some(correction) = new_correction {
            print_message(format_args!(
                "the level seems to be {}, so it is played with {}; the menu's Levels page undoes that",
                correction.describe(),
                correction.command_line()
            ));
        }
        let source = LevelSource {
            correction,
            views: self.setup.views.clone(),
            is_correction_off: self.setup.corrects_levels
                && self.setup.scale_is_chosen
                && self.setup.options.scale == 1.0,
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
            notice: notice_for(kind, new_correction, &warnings, &source),
            source,
        })));
        self.jobs.cancel_all();
        self.current = Some(current);
        self.stream_in(&gpu_level);
    }

    fn stream_in(&mut self, gpu_level: &Arc<GpuLevel>) {
        self.deferred.retain(gpu_level);
        if let Some(current) = &self.current {
            self.jobs.stream_in(gpu_level, current);
        }
    }
}
