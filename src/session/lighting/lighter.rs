//! The frame thread's side of the light: it says where the player is, fades in what arrives, and
//! lets the eye adapt. It never waits.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

use glam::Vec3;

use super::workshop::{Order, Parcel, Workshop};
use crate::error::{Error, Result};
use crate::level::Level;
use crate::light::{Bake, Eye, Fixtures, Lights, SkyImage};
use crate::render::{Ambience, Crossfade, Gpu, GpuGrids, GpuPanorama, GpuSky};
use crate::session::keeper::Keeper;
use crate::session::task::start_thread;
use crate::settings::RenderSettings;

const FADE_SECONDS: f32 = 0.5;
/// The workshop is told when the head has moved so many metres.
const STRIDE: f32 = 0.25;

/// Moves a fade on, and returns whether it is over.
fn advance<T>(fade: &mut Crossfade<T>, share: f32) -> bool {
    fade.old_share = (fade.old_share - share).max(0.0);
    if fade.old_share == 0.0 {
        fade.old = None;
    }
    fade.old_share == 0.0
}

fn begin<T>(fade: &mut Crossfade<T>, new: Arc<T>) {
    fade.old = fade.new.replace(new);
    fade.old_share = 1.0;
}

pub struct Lighter {
    pub ambience: Ambience,
    /// `None` only while it is dropped.
    workshop: Option<(Sender<Option<Order>>, JoinHandle<()>)>,
    parcels: Receiver<(u32, Parcel)>,
    era: u32,
    level: Option<(Arc<Level>, Fixtures)>,
    /// What the workshop was last told.
    ordered: Option<(RenderSettings, Vec3)>,
    /// They wait for the fade before them to end.
    next_grids: Option<(Arc<Bake>, Arc<GpuGrids>)>,
    next_panorama: Option<Arc<GpuPanorama>>,
    bake: Option<Arc<Bake>>,
    eye: Eye,
}

impl Lighter {
    /// No bake goes on while `is_crowded` is set.
    pub fn start(
        gpu: &Arc<Gpu>,
        sky: Option<&Arc<SkyImage>>,
        is_crowded: Arc<AtomicBool>,
    ) -> Result<Self> {
        let (orders, queue) = channel();
        let (sender, parcels) = channel();
        let workshop = Workshop {
            gpu: gpu.clone(),
            parcels: sender,
            is_crowded,
            keeper: Keeper::default(),
        };
        Ok(Self {
            ambience: Ambience {
                sky: sky.map(|image| GpuSky::upload(gpu, image)).transpose()?,
                ..Ambience::PLAIN
            },
            workshop: Some((orders, start_thread("light", move || workshop.run(&queue))?)),
            parcels,
            era: 0,
            level: None,
            ordered: None,
            next_grids: None,
            next_panorama: None,
            bake: None,
            eye: Eye::default(),
        })
    }

    fn order(&self, order: Option<Order>) {
        if let Some((orders, _)) = &self.workshop {
            // It ends only when it is told to, or with a panic that has been printed.
            let _ = orders.send(order);
        }
    }

    fn give_up_the_order(&mut self) {
        self.era += 1;
        self.ordered = None;
        self.next_grids = None;
        self.next_panorama = None;
        self.order(None);
    }

    fn put_out(&mut self) {
        self.bake = None;
        self.ambience.grids = Crossfade::of(None);
        self.ambience.panorama = Crossfade::of(None);
        self.eye = Eye::default();
    }

    /// A level that `is_reloaded` has changed little, so it keeps its light until the new is there.
    pub fn take_level(&mut self, level: Arc<Level>, fixtures: Fixtures, is_reloaded: bool) {
        self.level = Some((level, fixtures));
        self.give_up_the_order();
        if !is_reloaded {
            self.put_out();
        }
    }

    /// Returns what has gone wrong in the background, if anything has.
    fn take_parcels(&mut self) -> Option<Error> {
        while let Ok((era, parcel)) = self.parcels.try_recv() {
            match parcel {
                _ if era != self.era => {}
                Parcel::Grids(bake, grids) => self.next_grids = Some((bake, grids)),
                Parcel::Panorama(panorama) => self.next_panorama = Some(panorama),
                Parcel::Failure(error) => return Some(error),
            }
        }
        None
    }

    /// Returns the share of its way that the eye must go to keep up with the fade.
    fn fade_in(&mut self, dt: f32) -> f32 {
        let share = dt / FADE_SECONDS;
        let left = self.ambience.grids.old_share;
        if advance(&mut self.ambience.grids, share)
            && let Some((bake, grids)) = self.next_grids.take()
        {
            begin(&mut self.ambience.grids, grids);
            self.bake = Some(bake);
            self.eye.look_again();
            return 0.0;
        }
        if advance(&mut self.ambience.panorama, share)
            && let Some(panorama) = self.next_panorama.take()
        {
            begin(&mut self.ambience.panorama, panorama);
        }
        if left > 0.0 {
            (share / left).min(1.0)
        } else {
            0.0
        }
    }

    /// One frame. `darkness` is how far the view is faded to black. Play can go on after an error.
    pub fn follow(
        &mut self,
        head: Vec3,
        settings: &RenderSettings,
        darkness: f32,
        dt: f32,
    ) -> Result<()> {
        let Some((level, fixtures)) = &self.level else {
            return Ok(());
        };
        let sky = self.ambience.sky.as_ref().map(|sky| &sky.image);
        let lights = Lights::new(fixtures, sky, settings);
        let is_ordered = |(ordered, at): &(RenderSettings, Vec3)| {
            ordered == settings && at.distance(head) < STRIDE
        };
        if settings.indirect && !self.ordered.as_ref().is_some_and(is_ordered) {
            self.ordered = Some((settings.clone(), head));
            self.eye.look_again();
            self.order(Some(Order {
                era: self.era,
                level: level.clone(),
                lights: lights.clone(),
                settings: settings.clone(),
                head,
            }));
        } else if !settings.indirect && self.ordered.is_some() {
            self.give_up_the_order();
            self.put_out();
        }
        let failure = self.take_parcels();
        let haste = self.fade_in(dt).max(darkness);
        self.eye.adapt(
            head,
            self.bake.as_deref(),
            &lights,
            settings,
            Eye::pace(dt, haste),
        );
        self.ambience.adaptation = self.eye.adaptation(settings);
        failure.map_or(Ok(()), Err)
    }
}

impl Drop for Lighter {
    fn drop(&mut self) {
        // It must not be using the device when that is torn down.
        if let Some((orders, thread)) = self.workshop.take() {
            drop(orders);
            // A panic in it has been printed already.
            let _ = thread.join();
        }
    }
}
