//! The job that keeps the light up with the player. It starts bakes, captures the reflection probe,
//! uploads both, and frees the old ones.

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use glam::Vec3;

use crate::error::{Error, Result};
use crate::jobs::{DeferredDrop, Job, Priority};
use crate::level::Level;
use crate::lighting::{BakedLighting, Baker, CascadeCentres, Lights, ReflectionProbe};
use crate::render::{GpuIrradiance, GpuReflectionProbe, Uploader};
use crate::settings::RenderSettings;

const POLL: Duration = Duration::from_millis(30);
/// The reflection probe is captured again when the head is this many metres from it.
const MAX_PROBE_DISTANCE: f32 = 0.7;
/// The reflection probe is captured no more often than it can be faded in.
const MIN_PROBE_INTERVAL: Duration = Duration::from_millis(500);

/// What the light should be. Each request replaces the one before.
pub struct BakeRequest {
    /// The generation goes up whenever all earlier results have become useless.
    pub generation: u32,
    pub level: Arc<Level>,
    /// The nodes that have left their places since the level was loaded.
    pub moved_nodes: Vec<u32>,
    pub lights: Lights,
    pub settings: RenderSettings,
    pub head: Vec3,
}

pub enum BakeResult {
    Irradiance(Arc<BakedLighting>, Arc<GpuIrradiance>),
    ReflectionProbe(Arc<GpuReflectionProbe>),
    /// A bake has ended, and all of its light has been sent.
    Settled,
    Failure(Error),
}

/// A bake that is under way, or done.
struct StartedBake {
    lights_hash: u128,
    region: CascadeCentres,
    /// `None` once the bake is done.
    job: Option<Job<()>>,
    /// Whether the bake has ended since that was last reported.
    has_settled: bool,
    /// The bake's drafts, and then its final result.
    stages: Receiver<BakedLighting>,
}

/// The worker's state for one generation of requests.
struct Generation {
    request: BakeRequest,
    /// The hash of the request's lights.
    lights_hash: u128,
    baker: Arc<Mutex<Baker>>,
    started: Option<StartedBake>,
    /// The latest stage that was uploaded.
    bake: Option<Arc<BakedLighting>>,
    probe_size: Option<usize>,
    /// Where and when the reflection probe was last captured from `bake`.
    last_capture: Option<(Vec3, Instant)>,
}

impl Generation {
    fn new(request: BakeRequest) -> Self {
        let baker = Baker::new(match &request.moved_nodes[..] {
            [] => request.level.clone(),
            nodes => request.level.with_loose_nodes(nodes).into(),
        });
        Self {
            lights_hash: request.lights.fingerprint(),
            baker: Arc::new(Mutex::new(baker)),
            started: None,
            bake: None,
            probe_size: ReflectionProbe::resolution_for(&request.level),
            last_capture: None,
            request,
        }
    }

    fn update(&mut self, request: BakeRequest) {
        if request.settings != self.request.settings {
            self.lights_hash = request.lights.fingerprint();
            self.last_capture = None;
        }
        self.request = request;
    }

    /// A bake is finished before the region follows the player, or one who keeps moving would never
    /// get any light.
    fn start_bake_if_needed(&mut self) {
        let head = self.request.head;
        let mut region = CascadeCentres::around(head);
        if let Some(last) = &self.started {
            region = last.region.following(head);
            let is_useful =
                last.lights_hash == self.lights_hash && !region.is_far_from(&last.region);
            if is_useful && (last.job.is_some() || region == last.region) {
                return;
            }
        }
        self.started = None;
        let (sender, stages) = channel();
        let baker = self.baker.clone();
        let lights = self.request.lights.clone();
        let job = Job::compute("bake", Priority::Appearance, move |progress| {
            // Nobody listens to a bake that was cancelled.
            let send = |bake| drop(sender.send(bake));
            let mut baker = baker.lock().unwrap_or_else(PoisonError::into_inner);
            progress.checkpoint()?;
            send(baker.bake(region, &lights, progress, send)?);
            log::debug!("the light has settled");
            Ok(())
        });
        self.started = Some(StartedBake {
            lights_hash: self.lights_hash,
            region,
            job: Some(job),
            has_settled: false,
            stages,
        });
    }

    fn upload_latest_stage(&mut self, uploader: &mut Uploader) -> Result<Option<BakeResult>> {
        let Some(started) = &mut self.started else {
            return Ok(None);
        };
        started.has_settled |= Job::take_finished(&mut started.job).transpose()?.is_some();
        let Some(bake) = started.stages.try_iter().last() else {
            return Ok(None);
        };
        let uploaded = GpuIrradiance::upload(uploader, &bake.volumes)?;
        let bake = self.bake.insert(Arc::new(bake)).clone();
        self.last_capture = None;
        Ok(Some(BakeResult::Irradiance(bake, Arc::new(uploaded))))
    }

    fn capture_probe_if_due(&mut self, uploader: &mut Uploader) -> Result<Option<BakeResult>> {
        let head = self.request.head;
        let is_due = self.last_capture.is_none_or(|(position, time)| {
            position.distance(head) > MAX_PROBE_DISTANCE && time.elapsed() > MIN_PROBE_INTERVAL
        });
        let (Some(bake), Some(size), true) = (&self.bake, self.probe_size, is_due) else {
            return Ok(None);
        };
        let probe = ReflectionProbe::capture(bake, head, size, &self.request.settings);
        self.last_capture = Some((head, Instant::now()));
        let uploaded = GpuReflectionProbe::upload(uploader, &probe)?;
        Ok(Some(BakeResult::ReflectionProbe(Arc::new(uploaded))))
    }
}

pub struct BakeWorker {
    /// Each result goes with the generation of its request.
    pub results: Sender<(u32, BakeResult)>,
    pub deferred: DeferredDrop,
}

impl BakeWorker {
    fn send(&mut self, generation: u32, outcome: Result<Option<BakeResult>>) {
        let Some(result) = outcome.unwrap_or_else(|error| Some(BakeResult::Failure(error))) else {
            return;
        };
        match &result {
            BakeResult::Irradiance(bake, uploaded) => {
                self.deferred.retain(bake);
                self.deferred.retain(uploaded);
            }
            BakeResult::ReflectionProbe(probe) => self.deferred.retain(probe),
            BakeResult::Settled | BakeResult::Failure(_) => {}
        }
        // Nobody listens once play has ended.
        let _ = self.results.send((generation, result));
    }

    /// Serves requests until their channel closes. A request of `None` stops all work.
    pub fn run(mut self, uploader: &mut Uploader, requests: &Receiver<Option<BakeRequest>>) {
        let mut current: Option<Generation> = None;
        loop {
            match requests.recv_timeout(POLL) {
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {}
                Ok(first) => match (requests.try_iter().last().unwrap_or(first), &mut current) {
                    (Some(request), Some(current))
                        if current.request.generation == request.generation =>
                    {
                        current.update(request)
                    }
                    (request, _) => current = request.map(Generation::new),
                },
            }
            self.deferred.collect();
            let Some(current) = &mut current else {
                continue;
            };
            let generation = current.request.generation;
            current.start_bake_if_needed();
            self.send(generation, current.upload_latest_stage(uploader));
            self.send(generation, current.capture_probe_if_due(uploader));
            if let Some(started) = &mut current.started
                && std::mem::take(&mut started.has_settled)
            {
                self.send(generation, Ok(Some(BakeResult::Settled)));
            }
        }
    }
}
