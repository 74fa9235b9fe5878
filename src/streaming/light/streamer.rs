//! The frame thread's side of the light. It says where the player is, crossfades to what arrives,
//! and runs the auto-exposure. It never waits.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use glam::Vec3;

use super::bake_worker::{BakeRequest, BakeResult, BakeWorker};
use crate::error::Result;
use crate::jobs::{DeferredDrop, Job};
use crate::level::Level;
use crate::lighting::{AutoExposure, BakedLighting, LevelLights, Lights, SkyImage};
use crate::render::{
    Crossfade, Environment, Gpu, GpuIrradiance, GpuReflectionProbe, GpuSky, Uploader,
};
use crate::settings::RenderSettings;

const FADE_SECONDS: f32 = 0.5;
/// The worker gets a new request when the head has moved this many metres.
const REQUEST_DISTANCE: f32 = 0.25;

/// Moves a crossfade on by a fraction of its length, and returns whether it is over.
fn advance<T>(fade: &mut Crossfade<T>, fraction: f32) -> bool {
    fade.old_weight = (fade.old_weight - fraction).max(0.0);
    if fade.old_weight == 0.0 {
        fade.old = None;
    }
    fade.old_weight == 0.0
}

fn begin<T>(fade: &mut Crossfade<T>, new: Arc<T>) {
    fade.old = fade.new.replace(new);
    fade.old_weight = 1.0;
}

/// Fields drop in order: closing `requests` ends the worker.
pub struct LightStreamer {
    requests: Sender<Option<BakeRequest>>,
    worker: Job<()>,
    results: Receiver<(u32, BakeResult)>,
    pub environment: Environment,
    /// Whether the level's first bake has arrived whole.
    pub has_settled: bool,
    generation: u32,
    level: Option<(Arc<Level>, LevelLights)>,
    moved_nodes: Vec<u32>,
    /// The settings and the head's position in the last request.
    requested: Option<(RenderSettings, Vec3)>,
    /// A result that waits for the crossfade before it to end.
    next_irradiance: Option<(Arc<BakedLighting>, Arc<GpuIrradiance>)>,
    next_probe: Option<Arc<GpuReflectionProbe>>,
    bake: Option<Arc<BakedLighting>>,
    exposure: AutoExposure,
}

impl LightStreamer {
    pub fn start(gpu: &Arc<Gpu>, sky: Option<&Arc<SkyImage>>) -> Result<Self> {
        let environment = Environment {
            sky: sky.map(|image| GpuSky::upload(gpu, image)).transpose()?,
            ..Environment::PLAIN
        };
        let (requests, queue) = channel();
        let (sender, results) = channel();
        let worker = BakeWorker {
            results: sender,
            deferred: DeferredDrop::default(),
        };
        let gpu = gpu.clone();
        Ok(Self {
            requests,
            worker: Job::service("light", move |progress| {
                worker.run(&mut Uploader::new(&gpu, progress)?, &queue);
                Ok(())
            }),
            results,
            environment,
            has_settled: false,
            generation: 0,
            level: None,
            moved_nodes: Vec::new(),
            requested: None,
            next_irradiance: None,
            next_probe: None,
            bake: None,
            exposure: AutoExposure::default(),
        })
    }

    fn request(&self, request: Option<BakeRequest>) {
        // If the worker has crashed, `take_results` says so.
        let _ = self.requests.send(request);
    }

    fn cancel_request(&mut self) {
        self.generation += 1;
        self.has_settled = false;
        self.requested = None;
        self.next_irradiance = None;
        self.next_probe = None;
        self.request(None);
    }

    fn clear_light(&mut self) {
        self.bake = None;
        self.environment.irradiance = Crossfade::new(None);
        self.environment.reflection_probe = Crossfade::new(None);
        self.exposure = AutoExposure::default();
    }

    /// A level that `is_reloaded` has changed little, so it keeps its light until the new is there.
    pub fn set_level(&mut self, level: Arc<Level>, lights: LevelLights, is_reloaded: bool) {
        self.level = Some((level, lights));
        self.moved_nodes.clear();
        self.cancel_request();
        if !is_reloaded {
            self.clear_light();
        }
    }

    /// Bakes the light again if other nodes have left their places, so that their shade goes too.
    pub fn set_moved_nodes(&mut self, nodes: &[u32]) {
        if self.moved_nodes != nodes {
            nodes.clone_into(&mut self.moved_nodes);
            self.cancel_request();
        }
    }

    fn take_results(&mut self) -> Result<()> {
        while let Ok((generation, result)) = self.results.try_recv() {
            match result {
                _ if generation != self.generation => {}
                BakeResult::Irradiance(bake, uploaded) => {
                    self.next_irradiance = Some((bake, uploaded))
                }
                BakeResult::ReflectionProbe(probe) => self.next_probe = Some(probe),
                BakeResult::Settled => self.has_settled = true,
                BakeResult::Failure(error) => return Err(error),
            }
        }
        self.worker.check()
    }

    /// Returns the fraction of its remaining change that the exposure must make to keep up.
    fn advance_crossfades(&mut self, dt: f32) -> f32 {
        let fraction = dt / FADE_SECONDS;
        let remaining = self.environment.irradiance.old_weight;
        if advance(&mut self.environment.irradiance, fraction)
            && let Some((bake, uploaded)) = self.next_irradiance.take()
        {
            begin(&mut self.environment.irradiance, uploaded);
            self.bake = Some(bake);
            self.exposure.invalidate_metering();
            return 0.0;
        }
        if advance(&mut self.environment.reflection_probe, fraction)
            && let Some(probe) = self.next_probe.take()
        {
            begin(&mut self.environment.reflection_probe, probe);
        }
        if remaining > 0.0 {
            (fraction / remaining).min(1.0)
        } else {
            0.0
        }
    }

    /// Advances by one frame. `fade` is how far the view is faded to black. Play can go on after an
    /// error.
    pub fn update(
        &mut self,
        head: Vec3,
        settings: &RenderSettings,
        fade: f32,
        dt: f32,
    ) -> Result<()> {
        let Some((level, level_lights)) = &self.level else {
            return Ok(());
        };
        let sky = self.environment.sky.as_ref().map(|sky| &sky.image);
        let lights = Lights::new(level_lights, sky, settings);
        let is_current = |(requested, position): &(RenderSettings, Vec3)| {
            requested == settings && position.distance(head) < REQUEST_DISTANCE
        };
        if settings.indirect && !self.requested.as_ref().is_some_and(is_current) {
            self.requested = Some((settings.clone(), head));
            self.exposure.invalidate_metering();
            self.request(Some(BakeRequest {
                generation: self.generation,
                level: level.clone(),
                moved_nodes: self.moved_nodes.clone(),
                lights: lights.clone(),
                settings: settings.clone(),
                head,
            }));
        } else if !settings.indirect && self.requested.is_some() {
            self.cancel_request();
            self.clear_light();
        }
        let outcome = self.take_results();
        let catch_up = self.advance_crossfades(dt).max(fade);
        self.exposure.adapt(
            head,
            self.bake.as_deref(),
            &lights,
            settings,
            AutoExposure::blend_factor(dt, catch_up),
        );
        self.environment.exposure = self.exposure.exposure(settings);
        outcome
    }
}
