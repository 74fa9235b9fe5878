//! The thread that keeps the light up with the player: it starts bakes, takes panoramas, sends both
//! to the GPU, and frees the old ones.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use glam::Vec3;

use crate::error::{Error, Result};
use crate::level::Level;
use crate::light::{Bake, Baker, Lights, Panorama, Region};
use crate::progress::Progress;
use crate::render::{Gpu, GpuGrids, GpuPanorama};
use crate::session::keeper::Keeper;
use crate::session::task::Task;
use crate::settings::RenderSettings;

const POLL: Duration = Duration::from_millis(30);
/// A panorama is taken again when the head is so many metres from it,
const PANORAMA_STRAY: f32 = 0.7;
/// but no more often than it can be faded in.
const PANORAMA_REST: Duration = Duration::from_millis(500);

/// What the light should be. Each replaces the one before.
pub struct Order {
    /// Counts the times that what was delivered has become useless.
    pub era: u32,
    pub level: Arc<Level>,
    pub lights: Lights,
    pub settings: RenderSettings,
    pub head: Vec3,
}

pub enum Parcel {
    Grids(Arc<Bake>, Arc<GpuGrids>),
    Panorama(Arc<GpuPanorama>),
    Failure(Error),
}

/// A bake that is under way, or done.
struct Commission {
    lights: u128,
    region: Region,
    task: Option<Task<()>>,
    stages: Receiver<Bake>,
}

/// The work for one level.
struct Workbench {
    order: Order,
    /// The fingerprint of the order's.
    lights: u128,
    baker: Arc<Mutex<Baker>>,
    commission: Option<Commission>,
    bake: Option<Arc<Bake>>,
    panorama_side: Option<usize>,
    /// Where and when the latest of this bake was taken.
    panorama: Option<(Vec3, Instant)>,
}

impl Workbench {
    fn new(order: Order) -> Self {
        let baker = Baker::new(order.level.clone());
        Self {
            lights: order.lights.fingerprint(),
            baker: Arc::new(Mutex::new(baker)),
            commission: None,
            bake: None,
            panorama_side: Panorama::side_for(&order.level),
            panorama: None,
            order,
        }
    }

    fn amend(&mut self, order: Order) {
        if order.settings != self.order.settings {
            self.lights = order.lights.fingerprint();
            self.panorama = None;
        }
        self.order = order;
    }

    /// A bake is finished before the grids follow the player, or one who keeps moving would never
    /// get any.
    fn start_what_is_due(&mut self) {
        let head = self.order.head;
        let mut region = Region::around(head);
        if let Some(last) = &self.commission {
            region = last.region.following(head);
            let is_of_use = last.lights == self.lights && !region.is_far_from(&last.region);
            if is_of_use && (last.task.is_some() || region == last.region) {
                return;
            }
        }
        self.commission = None;
        let (teller, stages) = channel();
        let baker = self.baker.clone();
        let lights = self.order.lights.clone();
        let task = Task::during_play(move |progress| {
            // Nobody listens to a bake that was given up.
            let show = |bake| drop(teller.send(bake));
            let mut baker = baker.lock().unwrap_or_else(PoisonError::into_inner);
            show(baker.bake(region, &lights, progress, show)?);
            log::debug!("the light has settled");
            Ok(())
        });
        self.commission = Some(Commission {
            lights: self.lights,
            region,
            task: Some(task),
            stages,
        });
    }

    fn pause(&self, is_paused: bool) {
        if let Some(task) = self.commission.as_ref().and_then(|one| one.task.as_ref()) {
            task.pause(is_paused);
        }
    }

    fn take_grids(&mut self, gpu: &Arc<Gpu>) -> Result<Option<Parcel>> {
        let Some(commission) = &mut self.commission else {
            return Ok(None);
        };
        Task::take_finished(&mut commission.task).transpose()?;
        let Some(bake) = commission.stages.try_iter().last() else {
            return Ok(None);
        };
        self.pause(true);
        let grids = GpuGrids::upload(gpu, &bake.fields, &Progress::default())?;
        let bake = self.bake.insert(Arc::new(bake));
        self.panorama = None;
        Ok(Some(Parcel::Grids(bake.clone(), Arc::new(grids))))
    }

    fn take_panorama(&mut self, gpu: &Arc<Gpu>) -> Result<Option<Parcel>> {
        let head = self.order.head;
        let is_due = self.panorama.is_none_or(|(place, time)| {
            place.distance(head) > PANORAMA_STRAY && time.elapsed() > PANORAMA_REST
        });
        let (Some(bake), Some(side), true) = (&self.bake, self.panorama_side, is_due) else {
            return Ok(None);
        };
        self.pause(true);
        let panorama = Panorama::take(bake, head, side, &self.order.settings);
        self.panorama = Some((head, Instant::now()));
        let uploaded = GpuPanorama::upload(gpu, &panorama)?;
        Ok(Some(Parcel::Panorama(Arc::new(uploaded))))
    }
}

pub struct Workshop {
    pub gpu: Arc<Gpu>,
    /// With the era of their order.
    pub parcels: Sender<(u32, Parcel)>,
    /// Other work has the cores that the frames can spare.
    pub is_crowded: Arc<AtomicBool>,
    pub keeper: Keeper,
}

impl Workshop {
    fn send(&mut self, era: u32, outcome: Result<Option<Parcel>>) {
        let Some(parcel) = outcome.unwrap_or_else(|error| Some(Parcel::Failure(error))) else {
            return;
        };
        match &parcel {
            Parcel::Grids(bake, grids) => {
                self.keeper.keep(bake);
                self.keeper.keep(grids);
            }
            Parcel::Panorama(panorama) => self.keeper.keep(panorama),
            Parcel::Failure(_) => {}
        }
        // Nobody listens once play has ended.
        let _ = self.parcels.send((era, parcel));
    }

    /// `None` for an order stops all work. It returns when no more can come.
    pub fn run(mut self, orders: &Receiver<Option<Order>>) {
        let mut bench: Option<Workbench> = None;
        loop {
            match orders.recv_timeout(POLL) {
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {}
                Ok(first) => match (orders.try_iter().last().unwrap_or(first), &mut bench) {
                    (Some(order), Some(bench)) if bench.order.era == order.era => {
                        bench.amend(order)
                    }
                    (order, _) => bench = order.map(Workbench::new),
                },
            }
            self.keeper.sweep();
            let Some(bench) = &mut bench else { continue };
            if self.is_crowded.load(Ordering::Relaxed) {
                bench.pause(true);
                continue;
            }
            bench.start_what_is_due();
            self.send(bench.order.era, bench.take_grids(&self.gpu));
            self.send(bench.order.era, bench.take_panorama(&self.gpu));
            bench.pause(false);
        }
    }
}
