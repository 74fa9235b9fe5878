//! Asks the loader for levels, and takes them into play.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Playing, Session};
use crate::error::Result;
use crate::game::{BackgroundTiming, Game};
use crate::jobs::Job;
use crate::level::Level;
use crate::player::Simulation;
use crate::record::Journal;
use crate::render::{GpuLevel, RenderContext};
use crate::streaming::{
    LevelSource, LightStreamer, LoadKind, LoadStatus, LoadedLevel, LoaderEvent, Request,
};
use crate::terminal::print_message;

impl Session {
    /// Takes what the other threads have finished, or failed at.
    pub fn poll(&mut self) -> Result<()> {
        // A new level would cancel a jump that is under way.
        let is_jumping =
            self.is_drawn() && self.game().is_some_and(|game| game.player().is_jumping());
        while !is_jumping && let Some(event) = self.loader.next_event()? {
            match event {
                LoaderEvent::Opening(status) => self.opening = Some(status),
                LoaderEvent::NotOpened => self.opening = None,
                LoaderEvent::Loaded(level) => self.take_level(*level),
                LoaderEvent::ViewBuilt(view, gpu_level) => {
                    if self.debug_view == Some(view)
                        && gpu_level.is_for(&self.context)
                        && let Some(playing) = &mut self.playing
                    {
                        playing.debug_geometry = Some(gpu_level);
                        self.notice = None;
                    }
                }
                LoaderEvent::DeviceChanged(level, gpu_level) => {
                    self.set_gpu_level(level, gpu_level, LoadKind::Open);
                    self.set_debug_view(self.debug_view);
                }
                LoaderEvent::Notice(text) => self.notify(text),
            }
        }
        match Job::take_finished(&mut self.dialog) {
            Some(Ok(Some(files))) => self.open(files),
            Some(Err(error)) => {
                print_message(&error);
                self.notify(error.to_string());
            }
            Some(Ok(None)) | None => {}
        }
        if let Some(problem) = self
            .playing
            .as_mut()
            .and_then(|playing| playing.journal.take_problem())
        {
            self.notify(problem);
        }
        Ok(())
    }

    fn take_level(&mut self, loaded: LoadedLevel) {
        let LoadedLevel {
            source,
            level,
            judge,
            things,
            start,
            lights,
            gpu_level,
            kind,
            notice,
        } = loaded;
        // The menu may have changed the settings since the loader was started.
        let settings = self.settings().clone();
        let new_game = |judge, things| {
            let mut game =
                Game::with_things(Simulation::with_settings(judge, settings, start), things);
            game.background = BackgroundTiming::WhenDone;
            game
        };
        self.loads += 1;
        self.opening.take_if(|_| kind.is_arrival());
        let id = source.id.clone();
        if let Some(playing) = &mut self.playing {
            playing.lights = lights;
            match kind {
                LoadKind::Remark => {
                    playing.game.set_level(judge, start, things, true);
                    playing.journal.log_marks(&level.catalogue.marks);
                }
                LoadKind::Reload => {
                    playing.source.likely_scale = source.likely_scale;
                    playing.source.correction = source.correction;
                    playing.game.set_level(judge, start, things, false);
                    playing.journal.log_reload(id, &playing.game);
                }
                LoadKind::Open | LoadKind::Restart => {
                    // The loader has not heard of the views that were saved since it opened the level.
                    let views = if kind == LoadKind::Open {
                        &source.views
                    } else {
                        &playing.source.views
                    }
                    .clone();
                    playing.source = LevelSource { views, ..source };
                    if kind == LoadKind::Open && playing.game.can_stay_in(&judge) {
                        playing.game.stay_in(judge, start, things);
                    } else {
                        playing.game = new_game(judge, things);
                    }
                    playing.game.set_views(playing.source.views.clone());
                    playing.journal.log_open(id);
                }
            }
        } else {
            let mut game = new_game(judge, things);
            game.set_views(source.views.clone());
            // A replay corrects nothing, so the header says how the level was read.
            let header = self
                .setup
                .with_correction(source.correction)
                .header(id, game.player());
            let journal = Journal::begin(self.files.clone(), header);
            self.playing = Some(Playing {
                source,
                game,
                journal,
                lights,
                gpu_level: None,
                debug_geometry: None,
            });
        }
        self.set_gpu_level(level, gpu_level, kind);
        self.demo.reset();
        self.set_debug_view(self.debug_view);
        if let Some(text) = notice {
            self.notify(text);
        }
    }

    /// Starts to draw a level. An upload for an earlier device is ignored, since the loader repeats it.
    fn set_gpu_level(&mut self, level: Arc<Level>, gpu_level: Arc<GpuLevel>, kind: LoadKind) {
        if gpu_level.is_for(&self.context)
            && let Some(playing) = &mut self.playing
        {
            self.light
                .set_level(level, playing.lights.clone(), !kind.is_arrival());
            if kind.is_arrival() || playing.gpu_level.is_none() {
                self.arrival_fade = 1.0;
            }
            playing.gpu_level = Some(gpu_level);
        }
    }

    /// Draws with another device from now on. The game stands still until the level is there.
    pub fn change_device(&mut self, context: &Arc<RenderContext>) -> Result<()> {
        let sky = self.setup.sky.as_ref();
        self.light = LightStreamer::start(&context.gpu, sky)?;
        self.context = context.clone();
        if let Some(playing) = &mut self.playing {
            playing.gpu_level = None;
            playing.debug_geometry = None;
        }
        self.loader.request(Request::ChangeDevice(context.clone()));
        Ok(())
    }

    /// Opens the level that these files make up. There must be at least one.
    pub fn open(&mut self, files: Vec<PathBuf>) {
        self.opening
            .get_or_insert_with(|| LoadStatus::beginning(&files));
        self.loader.request(Request::Open(files));
    }

    /// Loads the level again, as when its file changes.
    pub fn reload(&self) {
        self.loader.request(Request::Reload);
    }
}
