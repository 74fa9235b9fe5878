//! The OpenXR session: its lifecycle, its events and its frame loop.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ash::vk::Handle;
use openxr as xr;

use super::actions::Actions;
use super::connect::Headset;
use super::eyes::{self, Eyes, STEREO};
use super::hands::{Hands, Moment};
use super::mirror::Mirror;
use super::rate::DisplayRate;
use super::rules::{self, Reaction, Recentres};
use crate::app::Game;
use crate::error::Result;
use crate::overlay::Chrome;
use crate::platform::screen::Screen;
use crate::player::{Axis, Input, Space};
use crate::render::{Gpu, Pass};
use crate::session::{FrameCount, Painter, Session};
use crate::settings::Settings;

/// How long a runtime gets to answer a request to exit.
const EXIT_PATIENCE: Duration = Duration::from_secs(5);
/// The loop sleeps this long while the runtime wants no frames.
const IDLE_FRAME: Duration = Duration::from_millis(16);

/// An OpenXR session with all that draws for it. Fields drop in order: what draws, then the
/// swapchain, then the session.
pub struct Frames {
    /// Draws the demo, where there is a mirror to show it in.
    demo: Option<Screen>,
    painter: Painter,
    eyes: Eyes,
    actions: Actions,
    hands: Hands,
    stage: xr::Space,
    head: xr::Space,
    stage_kind: xr::ReferenceSpaceType,
    blend: xr::EnvironmentBlendMode,
    waiter: xr::FrameWaiter,
    stream: xr::FrameStream<xr::Vulkan>,
    xr: xr::Session<xr::Vulkan>,
    gpu: Arc<Gpu>,
    running: bool,
    focused: bool,
    /// Whether the headset is worn. It stays true on a runtime that can't tell.
    worn: bool,
    /// After a loss the stage may lie anywhere, so the headset counts as taken off until somebody
    /// plays in it again.
    awaits_return: bool,
    /// The changes of the session's state that are still to be acted on.
    reactions: Vec<Reaction>,
    recentres: Recentres,
    last_time: Option<xr::Time>,
    rate: DisplayRate,
    pub count: FrameCount,
}

/// Holds the queue's lock during a call in which the runtime uses our Vulkan queue.
fn locked<T>(gpu: &Gpu, call: impl FnOnce() -> T) -> T {
    let _queue = gpu.queue();
    call()
}

fn seconds(nanoseconds: i64) -> f32 {
    nanoseconds as f32 / 1e9
}

impl Frames {
    pub fn new(headset: &Headset, mirror: &Mirror, settings: &Settings) -> Result<Self> {
        let Headset {
            runtime, system, ..
        } = headset;
        let instance = &runtime.instance;
        let gpu = Gpu::new(headset, false)?;
        let binding = xr::vulkan::SessionCreateInfo {
            instance: gpu.instance.raw.handle().as_raw() as _,
            physical_device: gpu.physical.as_raw() as _,
            device: gpu.device.handle().as_raw() as _,
            queue_family_index: gpu.family,
            queue_index: 0,
        };
        // SAFETY: the runtime made these handles, and the guard keeps the device alive for as long
        // as the session.
        let (xr, waiter, stream) = unsafe {
            instance.create_session_with_guard::<xr::Vulkan>(
                *system,
                &binding,
                Box::new(gpu.clone()),
            )
        }?;
        // SAFETY: only the painter draws into it, which comes before it among the fields.
        let swapchain = unsafe { Eyes::new(headset, &xr, &gpu, &settings.render) }?;
        let has_local_floor = instance.exts().ext_local_floor.is_some();
        let stage_type = rules::reference_space(&xr.enumerate_reference_spaces()?, has_local_floor);
        log::debug!("the stage is the runtime's {stage_type:?} space");
        let mut frame_loop = Self {
            demo: mirror
                .exists()
                .then(|| Screen::new(&swapchain.pass))
                .transpose()?,
            painter: Painter::new(&swapchain.pass)?,
            eyes: swapchain,
            actions: Actions::attach(runtime, &xr, settings.xr.controllers)?,
            hands: Hands::new(&xr),
            stage: xr.create_reference_space(stage_type, xr::Posef::IDENTITY)?,
            head: xr.create_reference_space(xr::ReferenceSpaceType::VIEW, xr::Posef::IDENTITY)?,
            stage_kind: stage_type,
            blend: rules::blend_mode(&instance.enumerate_environment_blend_modes(*system, STEREO)?),
            waiter,
            stream,
            xr,
            gpu,
            running: false,
            focused: false,
            worn: true,
            awaits_return: false,
            reactions: Vec::new(),
            recentres: Recentres::default(),
            last_time: None,
            rate: DisplayRate::default(),
            count: FrameCount::default(),
        };
        frame_loop.fetch_hidden_area();
        Ok(frame_loop)
    }

    pub fn pass(&self) -> &Arc<Pass> {
        &self.eyes.pass
    }

    /// Takes over a game that began with a headset that has been lost.
    pub fn resume(&mut self, session: &mut Session) -> Result<()> {
        self.awaits_return = true;
        session.move_to(self.pass())
    }

    /// Drops the session under the queue's lock, since the game's other threads still use the
    /// device.
    pub fn abandon(self) {
        let gpu = self.gpu.clone();
        locked(&gpu, || drop(self));
    }

    /// Reads the refresh rate. It only improves the count of missed frames, so a runtime that fails
    /// to give it is no error.
    fn fetch_rate(&mut self) {
        if self.xr.instance().exts().fb_display_refresh_rate.is_some()
            && let Ok(hertz) = self.xr.get_display_refresh_rate()
        {
            log::debug!("the display shows {hertz} frames a second");
            self.rate.state(hertz);
        }
    }

    fn fetch_hidden_area(&mut self) {
        self.painter.hidden_area =
            [0, 1].map(|eye| eyes::hidden_area(&self.xr, eye).unwrap_or_default());
    }

    /// Handles the runtime's events. Changes of state are deferred, since a session must not end in
    /// the middle of a frame.
    fn take_events(&mut self) -> Result<()> {
        let mut buffer = xr::EventDataBuffer::new();
        let instance = self.xr.instance().clone();
        while let Some(event) = instance.poll_event(&mut buffer)? {
            match event {
                xr::Event::SessionStateChanged(change) => {
                    log::debug!("the session is {:?}", change.state());
                    self.focused = change.state() == xr::SessionState::FOCUSED;
                    self.reactions.push(rules::react(change.state()));
                }
                xr::Event::UserPresenceChangedEXT(change) => {
                    self.worn = change.is_user_present();
                    log::debug!("the headset is worn: {}", self.worn);
                }
                xr::Event::InstanceLossPending(_) => {
                    return Err(xr::sys::Result::ERROR_INSTANCE_LOST.into());
                }
                xr::Event::ReferenceSpaceChangePending(change)
                    if change.reference_space_type() == self.stage_kind =>
                {
                    self.recentres.announce(change.change_time());
                }
                xr::Event::InteractionProfileChanged(_) => self.actions.note_profile(&self.xr)?,
                xr::Event::DisplayRefreshRateChangedFB(_) => self.fetch_rate(),
                xr::Event::VisibilityMaskChangedKHR(_) => self.fetch_hidden_area(),
                _ => {}
            }
        }
        Ok(())
    }

    /// Handles events and the deferred changes of state. Returns false once the runtime asks us to
    /// exit.
    fn poll(&mut self) -> Result<bool> {
        self.take_events()?;
        for transition in std::mem::take(&mut self.reactions) {
            match transition {
                Reaction::Begin => {
                    locked(&self.gpu, || self.xr.begin(STEREO))?;
                    self.running = true;
                    self.fetch_rate();
                }
                Reaction::End => {
                    locked(&self.gpu, || self.xr.end())?;
                    self.running = false;
                    self.last_time = None;
                }
                Reaction::Quit => return Ok(false),
                Reaction::Lost => return Err(xr::sys::Result::ERROR_SESSION_LOST.into()),
                Reaction::Nothing => {}
            }
        }
        Ok(true)
    }

    pub fn run(&mut self, session: &mut Session, mirror: &mut Mirror) -> Result<()> {
        let mut exit_requested_at: Option<Instant> = None;
        // A level that fails to load still ends the runtime's session cleanly.
        let mut outcome = Ok(());
        while self.poll()? && exit_requested_at.is_none_or(|since| since.elapsed() < EXIT_PATIENCE)
        {
            mirror.pump(session)?;
            outcome = outcome.and(session.take_news());
            if exit_requested_at.is_none() && (session.should_end() || outcome.is_err()) {
                if !self.running {
                    break;
                }
                self.xr.request_exit()?;
                exit_requested_at = Some(Instant::now());
            }
            if self.running {
                self.frame(session, mirror)?;
            } else {
                self.idle(session)?;
            }
            self.show_demo(session, mirror)?;
        }
        outcome
    }

    fn is_worn(&self) -> bool {
        self.worn && !self.awaits_return
    }

    /// The input while nothing is tracked.
    fn nobody(&self) -> Input {
        Input {
            head: None,
            focused: false,
            worn: self.is_worn(),
            ..Input::default()
        }
    }

    /// Steps the game without a frame. A headset that lies on its stand may have no frames, and
    /// then the demo is all there is to show.
    fn idle(&mut self, session: &mut Session) -> Result<()> {
        let start = Instant::now();
        std::thread::sleep(IDLE_FRAME);
        session.step(&self.nobody(), start.elapsed().as_secs_f32())
    }

    fn show_demo(&mut self, session: &Session, mirror: &mut Mirror) -> Result<()> {
        if let (Some(scene), Some(demo)) = (session.demo_scene(), &mut self.demo)
            && let Some(window_size) = mirror.wants()
        {
            let views = demo.record(&scene, window_size)?;
            mirror.copy(&mut demo.painter.renderer);
            demo.painter.renderer.submit(&views, None)?;
            mirror.hand_over();
        }
        Ok(())
    }

    fn locate_views(&self, time: xr::Time) -> Result<Option<[xr::View; 2]>> {
        let (flags, views) = self.xr.locate_views(STEREO, time, &self.stage)?;
        Ok(rules::valid_views(flags, &views))
    }

    fn input(&mut self, session: &Session, time: xr::Time, dt: f32) -> Result<Input> {
        let head = rules::located(self.head.locate(&self.stage, time)?);
        let hand_actions = self.actions.read(&self.xr, &self.stage, time)?;
        let context = Moment {
            stage: &self.stage,
            time,
            dt,
            head: if self.focused { head } else { None },
            aiming_hand: session
                .game()
                .map(|game| game.output().aiming_hand)
                .unwrap_or_default(),
        };
        let [left, right] = self.hands.read(hand_actions, &context)?;
        let axis = match self.actions.profile {
            Some(profile) if self.hands.bare[context.aiming_hand.index()].is_none() => profile.axis,
            _ => Axis::Stick,
        };
        Ok(Input {
            head,
            left,
            right,
            focused: self.focused,
            worn: self.is_worn(),
            recentre: self.recentres.takes_effect(time),
            space: if self.stage_kind == xr::ReferenceSpaceType::LOCAL {
                Space::Local
            } else {
                Space::Floor
            },
            axis,
            fly: false,
            through: false,
            next_anchor: false,
        })
    }

    fn frame(&mut self, session: &mut Session, mirror: &mut Mirror) -> Result<()> {
        let state = self.waiter.wait()?;
        let time = state.predicted_display_time;
        locked(&self.gpu, || self.stream.begin())?;
        let period = seconds(state.predicted_display_period.as_nanos());
        let dt = self
            .last_time
            .map_or(period, |last| seconds(time.as_nanos() - last.as_nanos()));
        self.last_time = Some(time);
        self.count.recount(self.rate.observe(period));
        self.painter.renderer.wait_for_room()?;
        // A recentre during the waits must be known before the poses are read, or it would look
        // like a stride.
        self.take_events()?;

        let start = Instant::now();
        let mut input = self.input(session, time, dt)?;
        input.next_anchor = std::mem::take(&mut mirror.next_anchor);
        if self.awaits_return
            && self.focused
            && self.worn
            && input.head.is_some()
            && session.is_drawn()
        {
            self.awaits_return = false;
            input.worn = true;
            input.recentre = true;
        }
        session.step(&input, dt)?;
        if self.focused
            && let Some(game) = session.game()
        {
            self.actions.pulse(&self.xr, game.haptics())?;
            self.count.note(dt, self.rate.period());
        }
        let mut drawn_from = None;
        if state.should_render
            && let Some(located) = self.locate_views(time)?
        {
            drawn_from = Some(self.draw(session, mirror, located, time)?);
        }
        session.note_times(dt, start, self.painter.renderer.stats.gpu_ms);

        self.end_frame(time, drawn_from)?;
        mirror.hand_over();
        Ok(())
    }

    /// Draws and submits both eyes. Returns the views that the frame was drawn from.
    fn draw(
        &mut self,
        session: &Session,
        mirror: &mut Mirror,
        located: [xr::View; 2],
        time: xr::Time,
    ) -> Result<[xr::View; 2]> {
        let render_from_stage = session
            .game()
            .map(Game::scene_from_stage)
            .unwrap_or_default();
        let image = locked(&self.gpu, || self.eyes.swapchain.acquire_image())? as usize;
        // The crate reports a wait that timed out as a success.
        self.eyes.swapchain.wait_image(xr::Duration::INFINITE)?;
        let ui = Chrome {
            headset: true,
            controls: self.actions.profile.map(|profile| profile.names()),
            bare_hands: self.hands.bare.each_ref().map(Option::as_ref),
            ..Chrome::default()
        };
        let views = eyes::in_scene(located, render_from_stage);
        let gpu_ms = self.painter.renderer.stats.gpu_ms;
        let is_dynamic = session.settings().render.dynamic;
        self.eyes
            .adapt(gpu_ms.filter(|_| is_dynamic), self.rate.period());
        self.painter
            .record(self.eyes.easel(image), &session.scene(ui), &views)?;
        if !session.demo_is_running() {
            mirror.copy(&mut self.painter.renderer);
        }
        // Late latching: recording took time, in which the prediction has got better.
        let located = self.locate_views(time)?.unwrap_or(located);
        self.painter
            .renderer
            .submit(&eyes::in_scene(located, render_from_stage), None)?;
        locked(&self.gpu, || self.eyes.swapchain.release_image())?;
        Ok(located)
    }

    /// Ends the frame. One that was not drawn is still ended, with no layers.
    fn end_frame(&mut self, time: xr::Time, drawn_from: Option<[xr::View; 2]>) -> Result<()> {
        let Some(located) = drawn_from else {
            return Ok(locked(&self.gpu, || {
                self.stream.end(time, self.blend, &[])
            })?);
        };
        let views = self.eyes.projection_views(located);
        let layer = xr::CompositionLayerProjection::new()
            .space(&self.stage)
            .views(&views);
        Ok(locked(&self.gpu, || {
            self.stream.end(time, self.blend, &[&layer])
        })?)
    }
}
