//! The jobs that go on after a level has arrived: levels of detail, textures and debug views.

use std::sync::Arc;

use crate::error::Result;
use crate::game::DebugView;
use crate::jobs::{Job, Priority};
use crate::level::Level;
use crate::progress::Progress;
use crate::render::{GpuLevel, RenderContext};
use crate::settings::Settings;
use crate::streaming::debug_views::CurrentLevel;

pub struct BuiltView {
    pub view: DebugView,
    level: Arc<Level>,
    pub gpu_level: Arc<GpuLevel>,
}

#[derive(Default)]
pub struct LevelJobs {
    /// The current level's upload, until its levels of detail have been built.
    needs_lods: Option<Arc<GpuLevel>>,
    /// The debug view that was asked for, until it has been built.
    wanted_view: Option<(DebugView, Box<Settings>)>,
    lod_job: Option<Job<()>>,
    texture_job: Option<Job<()>>,
    view_job: Option<Job<BuiltView>>,
    view_lod_job: Option<Job<()>>,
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

impl LevelJobs {
    /// Starts on what an upload lacks at first: its levels of detail and its full textures.
    pub fn stream_in(&mut self, gpu_level: &Arc<GpuLevel>, current: &CurrentLevel) {
        self.needs_lods = Some(gpu_level.clone());
        self.lod_job = Some(build_lods(gpu_level.clone(), current.level.clone()));
        self.texture_job = Some(load_textures(gpu_level.clone()));
    }

    pub fn cancel_all(&mut self) {
        self.set_view(None);
        self.needs_lods = None;
        self.lod_job = None;
        self.texture_job = None;
    }

    /// The geometry jobs have parallel sections of many seconds, which a load would have to wait for,
    /// so they are cancelled. They start again if the old level stays.
    pub fn make_way_for_load(&mut self) {
        self.lod_job = None;
        self.view_job = None;
        self.view_lod_job = None;
    }

    pub fn set_view(&mut self, view: Option<(DebugView, Box<Settings>)>) {
        self.wanted_view = view;
        self.view_job = None;
        self.view_lod_job = None;
    }

    /// Starts the geometry jobs that are needed and are not running.
    pub fn start_geometry_jobs(&mut self, current: &CurrentLevel, context: &Arc<RenderContext>) {
        if let (None, Some(gpu_level)) = (&self.lod_job, &self.needs_lods) {
            self.lod_job = Some(build_lods(gpu_level.clone(), current.level.clone()));
        }
        if let (None, Some((view, settings))) = (&self.view_job, &self.wanted_view) {
            let (view, settings) = (*view, settings.clone());
            let (current, context) = (current.clone(), context.clone());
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

    /// Takes the results of the jobs that have ended, and returns a debug view if one is ready.
    pub fn collect_results(&mut self) -> Result<Option<BuiltView>> {
        if let Some(outcome) = Job::take_finished(&mut self.lod_job) {
            self.needs_lods = None;
            outcome?;
        }
        Job::take_finished(&mut self.texture_job).transpose()?;
        Job::take_finished(&mut self.view_lod_job).transpose()?;
        let Some(outcome) = Job::take_finished(&mut self.view_job) else {
            return Ok(None);
        };
        self.wanted_view = None;
        let built = outcome?;
        self.view_lod_job = Some(build_lods(built.gpu_level.clone(), built.level.clone()));
        Ok(Some(built))
    }
}
