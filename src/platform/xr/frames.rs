//! The OpenXR session and its frames.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ash::vk::Handle;
use openxr as xr;

use super::actions::Actions;
use super::connect::Headset;
use super::eyes::{self, Eyes, STEREO};
use super::hands::{Hands, Moment};
use super::mirror::Mirror;
use super::rules::{self, Reaction, Recentres};
use crate::app::Game;
use crate::error::Result;
use crate::overlay::Chrome;
use crate::platform::window::{Display, WindowLink};
use crate::player::{Axis, Input, Space};
use crate::render::Gpu;
use crate::session::{FrameCount, Launch, Painter, Session};
use crate::settings::RenderSettings;

/// How long a runtime gets to answer a request to exit.
const EXIT_PATIENCE: Duration = Duration::from_secs(5);
/// Paces the loop while the runtime wants no frames.
const IDLE_FRAME: Duration = Duration::from_millis(16);
/// A runtime may report a period of 0, by which frames can't be counted.
const SHORTEST_PERIOD: f32 = 1e-3;

pub fn play(
    headset: Headset,
    display: Option<Display>,
    size: [u32; 2],
    launch: Launch,
) -> Result<()> {
    let run = |link: Option<WindowLink>| {
        let mut frames = Frames::new(&headset, link, &launch.setup.settings.render)?;
        let mut session = Session::new(launch, &frames.eyes.pass)?;
        let outcome = frames.run(&mut session);
        session.close(outcome, &frames.count)
    };
    match display {
        Some(display) => display.run(size, |link| run(link.ok())),
        None => run(None),
    }
}

/// Fields drop in order: what draws, then the runtime's images, then the session.
struct Frames {
    mirror: Mirror,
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
    /// It stays true on a runtime that can't tell.
    worn: bool,
    reactions: Vec<Reaction>,
    recentres: Recentres,
    last_time: Option<xr::Time>,
    count: FrameCount,
}

/// The runtime uses our queue during these calls.
fn locked<T>(gpu: &Gpu, call: impl FnOnce() -> T) -> T {
    let _queue = gpu.queue();
    call()
}

fn seconds(nanoseconds: i64) -> f32 {
    nanoseconds as f32 / 1e9
}

impl Frames {
    fn new(headset: &Headset, link: Option<WindowLink>, settings: &RenderSettings) -> Result<Self> {
        let Headset {
            instance, system, ..
        } = headset;
        let gpu = Gpu::new(headset, link.is_some())?;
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
        let eyes = unsafe { Eyes::new(headset, &xr, &gpu, settings) }?;
        let has_local_floor = instance.exts().ext_local_floor.is_some();
        let stage_kind = rules::reference_space(&xr.enumerate_reference_spaces()?, has_local_floor);
        log::debug!("the stage is the runtime's {stage_kind:?} space");
        let mut frames = Self {
            mirror: Mirror::new(link, &eyes.pass),
            painter: Painter::new(&eyes.pass)?,
            eyes,
            actions: Actions::attach(instance, &xr)?,
            hands: Hands::new(&xr),
            stage: xr.create_reference_space(stage_kind, xr::Posef::IDENTITY)?,
            head: xr.create_reference_space(xr::ReferenceSpaceType::VIEW, xr::Posef::IDENTITY)?,
            stage_kind,
            blend: rules::blend_mode(&instance.enumerate_environment_blend_modes(*system, STEREO)?),
            waiter,
            stream,
            xr,
            gpu,
            running: false,
            focused: false,
            worn: true,
            reactions: Vec::new(),
            recentres: Recentres::default(),
            last_time: None,
            count: FrameCount::default(),
        };
        frames.fetch_hidden_area();
        Ok(frames)
    }

    fn fetch_hidden_area(&mut self) {
        self.painter.hidden_area =
            [0, 1].map(|eye| eyes::hidden_area(&self.xr, eye).unwrap_or_default());
    }

    /// Changes of state are kept for later, since a session must not end in the middle of a frame.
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
                xr::Event::VisibilityMaskChangedKHR(_) => self.fetch_hidden_area(),
                _ => {}
            }
        }
        Ok(())
    }

    /// Returns false once the runtime wants us gone.
    fn poll(&mut self) -> Result<bool> {
        self.take_events()?;
        for reaction in self.reactions.drain(..) {
            match reaction {
                Reaction::Begin => {
                    locked(&self.gpu, || self.xr.begin(STEREO))?;
                    self.running = true;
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

    fn run(&mut self, session: &mut Session) -> Result<()> {
        let mut leaving_since: Option<Instant> = None;
        // A level that fails to load still ends the runtime's session in good order.
        let mut outcome = Ok(());
        while self.poll()? && leaving_since.is_none_or(|since| since.elapsed() < EXIT_PATIENCE) {
            self.mirror.pump(session)?;
            outcome = outcome.and(session.take_news());
            if leaving_since.is_none() && (session.should_end() || outcome.is_err()) {
                if !self.running {
                    break;
                }
                self.xr.request_exit()?;
                leaving_since = Some(Instant::now());
            }
            if self.running {
                self.frame(session)?;
            } else {
                self.idle(session)?;
            }
        }
        outcome
    }

    /// A headset that lies on its stand may have no frames, and then the demo is all there is to
    /// show.
    fn idle(&mut self, session: &mut Session) -> Result<()> {
        let began = Instant::now();
        std::thread::sleep(IDLE_FRAME);
        self.mirror.show_demo(session);
        let nobody = Input {
            head: None,
            focused: false,
            worn: self.worn,
            ..Input::default()
        };
        session.step(&nobody, began.elapsed().as_secs_f32())
    }

    fn locate_views(&self, time: xr::Time) -> Result<Option<[xr::View; 2]>> {
        let (flags, views) = self.xr.locate_views(STEREO, time, &self.stage)?;
        Ok(rules::valid_views(flags, &views))
    }

    fn input(&mut self, session: &Session, time: xr::Time, dt: f32) -> Result<Input> {
        let head = rules::located(self.head.locate(&self.stage, time)?);
        let readings = self.actions.read(&self.xr, &self.stage, time)?;
        let moment = Moment {
            stage: &self.stage,
            time,
            dt,
            head: if self.focused { head } else { None },
            aiming_hand: session
                .game()
                .map(|game| game.output().aiming_hand)
                .unwrap_or_default(),
        };
        let [left, right] = self.hands.read(readings, &moment)?;
        let axis = match self.actions.profile {
            Some(profile) if self.hands.bare[moment.aiming_hand.index()].is_none() => profile.axis,
            _ => Axis::Stick,
        };
        Ok(Input {
            head,
            left,
            right,
            focused: self.focused,
            worn: self.worn,
            recentre: self.recentres.takes_effect(time),
            space: if self.stage_kind == xr::ReferenceSpaceType::LOCAL {
                Space::Local
            } else {
                Space::Floor
            },
            axis,
            fly: false,
            through: false,
            next_anchor: std::mem::take(&mut self.mirror.next_anchor),
        })
    }

    fn frame(&mut self, session: &mut Session) -> Result<()> {
        let state = self.waiter.wait()?;
        let time = state.predicted_display_time;
        locked(&self.gpu, || self.stream.begin())?;
        let period = seconds(state.predicted_display_period.as_nanos());
        let dt = self
            .last_time
            .map_or(period, |last| seconds(time.as_nanos() - last.as_nanos()));
        self.last_time = Some(time);
        self.painter.renderer.wait_for_room()?;
        // A recentre during the waits must be known before the poses are read, or it would look
        // like a stride.
        self.take_events()?;

        let began = Instant::now();
        let input = self.input(session, time, dt)?;
        session.step(&input, dt)?;
        if self.focused
            && let Some(game) = session.game()
        {
            self.actions.pulse(&self.xr, game.haptics())?;
            self.count.note(dt, period.max(SHORTEST_PERIOD));
        }
        let mut drawn_from = None;
        if state.should_render
            && let Some(located) = self.locate_views(time)?
        {
            drawn_from = Some(self.draw(session, located, time)?);
        }
        session.note_times(dt, began, self.painter.renderer.stats.gpu_ms);

        self.end_frame(time, drawn_from)?;
        self.mirror.present();
        self.mirror.show_demo(session);
        Ok(())
    }

    /// Returns the views that the frame was drawn from.
    fn draw(
        &mut self,
        session: &Session,
        located: [xr::View; 2],
        time: xr::Time,
    ) -> Result<[xr::View; 2]> {
        let scene_from_stage = session
            .game()
            .map(Game::scene_from_stage)
            .unwrap_or_default();
        let image = locked(&self.gpu, || self.eyes.swapchain.acquire_image())? as usize;
        // The crate reports a wait that timed out as a success.
        self.eyes.swapchain.wait_image(xr::Duration::INFINITE)?;
        let chrome = Chrome {
            headset: true,
            controls: self.actions.profile.map(|profile| profile.names()),
            bare_hands: self.hands.bare.each_ref().map(Option::as_ref),
            ..Chrome::default()
        };
        let views = eyes::in_scene(located, scene_from_stage);
        self.painter
            .record(&self.eyes.target, image, &session.scene(chrome), &views)?;
        let handover = if session.demo_is_running() {
            None
        } else {
            self.mirror.copy(&self.painter.renderer)
        };
        // Recording took time, in which the prediction has got better.
        let located = self.locate_views(time)?.unwrap_or(located);
        self.painter
            .renderer
            .submit(&eyes::in_scene(located, scene_from_stage), handover)?;
        locked(&self.gpu, || self.eyes.swapchain.release_image())?;
        Ok(located)
    }

    /// A frame that was not drawn is still ended, with no layers.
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
