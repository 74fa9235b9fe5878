//! The OpenXR session: its lifecycle, its events and its frame loop.

use std::sync::Arc;
use std::time::{Duration, Instant};

use openxr as xr;

use super::actions::Actions;
use super::connect::Headset;
use super::failed_call::{Code, has_code, is_runtime_loss};
use super::frame_times::FrameTimes;
use super::graphics_session;
use super::hands::{FrameContext, HandInput};
use super::mirror::Mirror;
use super::outcome::Outcome;
use super::pacing::{FrameTime, Pacing};
use super::play_area::PlayArea;
use super::presence::{NOT_WORN_NOTICE, Presence};
use super::rules::{self, PendingRecentres, Transition};
use super::session_log;
use super::swapchain::{self, STEREO, StereoSwapchain};
use crate::error::Result;
use crate::game::Game;
use crate::math::Pose;
use crate::overlay::UiState;
use crate::platform::window_renderer::WindowRenderer;
use crate::player::{Axis, Input, Space};
use crate::render::{Gpu, RenderContext};
use crate::session::{FrameCount, FrameRecorder, Session};
use crate::settings::Settings;

/// How long a runtime gets to answer a request to exit.
const EXIT_TIMEOUT: Duration = Duration::from_secs(5);
/// The loop sleeps this long while the runtime wants no frames.
const IDLE_SLEEP: Duration = Duration::from_millis(16);

/// An OpenXR session with all that draws for it. Fields drop in order: what draws, then the
/// swapchain, then the session.
pub struct FrameLoop {
    /// Draws the demo, where there is a mirror to show it in.
    demo_renderer: Option<WindowRenderer>,
    recorder: FrameRecorder,
    swapchain: StereoSwapchain,
    actions: Actions,
    hands: HandInput,
    stage: xr::Space,
    view_space: xr::Space,
    play_area: PlayArea,
    stage_type: xr::ReferenceSpaceType,
    blend_mode: xr::EnvironmentBlendMode,
    waiter: xr::FrameWaiter,
    stream: xr::FrameStream<xr::Vulkan>,
    xr: xr::Session<xr::Vulkan>,
    gpu: Arc<Gpu>,
    running: bool,
    focused: bool,
    presence: Presence,
    /// After a loss the stage may lie anywhere, so the headset counts as taken off until somebody
    /// plays in it again.
    awaits_return: bool,
    /// The changes of the session's state that are still to be acted on.
    pending_transitions: Vec<Transition>,
    recentres: PendingRecentres,
    last_display_time: Option<xr::Time>,
    pacing: Pacing,
    frame_times: FrameTimes,
}

/// Holds the queue's lock during a call in which the runtime uses our Vulkan queue.
fn with_queue_lock<T>(gpu: &Gpu, call: impl FnOnce() -> T) -> T {
    let _queue = gpu.queue();
    call()
}

fn seconds(nanoseconds: i64) -> f32 {
    nanoseconds as f32 / 1e9
}

impl FrameLoop {
    pub fn new(headset: &Headset, mirror: &Mirror, settings: &Settings) -> Result<Self> {
        let Headset {
            runtime, system, ..
        } = headset;
        let instance = &runtime.instance;
        headset.note_in_log();
        let (xr, waiter, stream, gpu) = graphics_session::create(headset)?;
        // SAFETY: only the recorder draws into it, which comes before it among the fields.
        let swapchain = unsafe { StereoSwapchain::new(headset, &xr, &gpu, settings) }?;
        let has_local_floor = instance.exts().ext_local_floor.is_some();
        let spaces = xr
            .enumerate_reference_spaces()
            .of("xrEnumerateReferenceSpaces")?;
        let stage_type = rules::reference_space(&spaces, has_local_floor);
        session_log::note(format_args!(
            "the stage is the runtime's {stage_type:?} space"
        ));
        let create_space = |kind| {
            xr.create_reference_space(kind, xr::Posef::IDENTITY)
                .of("xrCreateReferenceSpace")
        };
        let mut frame_loop = Self {
            demo_renderer: mirror
                .exists()
                .then(|| WindowRenderer::new(&swapchain.pass))
                .transpose()?,
            recorder: FrameRecorder::new(&swapchain.pass)?,
            swapchain,
            actions: Actions::attach(runtime, &xr, settings.xr.controllers)?,
            hands: HandInput::new(&xr),
            stage: create_space(stage_type)?,
            view_space: create_space(xr::ReferenceSpaceType::VIEW)?,
            play_area: PlayArea::new(&xr, &spaces),
            stage_type,
            blend_mode: rules::blend_mode(
                &instance
                    .enumerate_environment_blend_modes(*system, STEREO)
                    .of("xrEnumerateEnvironmentBlendModes")?,
            ),
            waiter,
            stream,
            xr,
            gpu,
            running: false,
            focused: false,
            presence: Presence::new(),
            awaits_return: false,
            pending_transitions: Vec::new(),
            recentres: PendingRecentres::default(),
            last_display_time: None,
            pacing: Pacing::default(),
            frame_times: FrameTimes::default(),
        };
        frame_loop.fetch_hidden_area();
        Ok(frame_loop)
    }

    pub fn render_context(&self) -> &Arc<RenderContext> {
        &self.swapchain.pass
    }

    /// Takes over a game that began with a headset that has been lost.
    pub fn resume(&mut self, session: &mut Session) -> Result<()> {
        self.awaits_return = true;
        session.change_device(self.render_context())
    }

    /// Drops the session under the queues' locks, since the game's other threads still use the
    /// device, and a runtime may wait for all of it.
    pub fn destroy(self) {
        let gpu = self.gpu.clone();
        let _queues = gpu.lock_all_queues();
        drop(self);
    }

    /// Reads the refresh rate. It only improves the count of missed frames, so a runtime that fails
    /// to give it is no error.
    fn fetch_refresh_rate(&mut self) {
        if self.xr.instance().exts().fb_display_refresh_rate.is_some()
            && let Ok(hertz) = self.xr.get_display_refresh_rate()
        {
            session_log::note(format_args!("the display shows {hertz} frames a second"));
            self.pacing.refresh_rate.set_reported(hertz);
        }
    }

    fn fetch_hidden_area(&mut self) {
        self.recorder.hidden_area =
            [0, 1].map(|eye| swapchain::hidden_area_mesh(&self.xr, eye).unwrap_or_default());
    }

    /// Handles the runtime's events. Changes of state are deferred, since a session must not end in
    /// the middle of a frame.
    fn handle_events(&mut self) -> Result<()> {
        let mut buffer = xr::EventDataBuffer::new();
        let instance = self.xr.instance().clone();
        while let Some(event) = instance.poll_event(&mut buffer).of("xrPollEvent")? {
            self.play_area.observe(&event);
            match event {
                xr::Event::SessionStateChanged(change) => {
                    session_log::note(format_args!("the session is {:?}", change.state()));
                    self.focused = change.state() == xr::SessionState::FOCUSED;
                    self.pending_transitions
                        .push(rules::transition_for(change.state()));
                }
                xr::Event::UserPresenceChangedEXT(change) => {
                    self.presence.set_reported(change.is_user_present());
                }
                xr::Event::InstanceLossPending(_) => {
                    return Err(Code::ERROR_INSTANCE_LOST).of("xrPollEvent");
                }
                xr::Event::ReferenceSpaceChangePending(change)
                    if change.reference_space_type() == self.stage_type =>
                {
                    self.recentres.push(change.change_time());
                }
                xr::Event::InteractionProfileChanged(_) => self.actions.update_profile(&self.xr),
                xr::Event::DisplayRefreshRateChangedFB(_) => self.fetch_refresh_rate(),
                xr::Event::VisibilityMaskChangedKHR(_) => self.fetch_hidden_area(),
                _ => {}
            }
        }
        Ok(())
    }

    /// Handles events and the deferred changes of state. Returns false once the runtime asks us to
    /// exit.
    fn poll(&mut self) -> Result<bool> {
        self.handle_events()?;
        for transition in std::mem::take(&mut self.pending_transitions) {
            match transition {
                Transition::Begin => {
                    with_queue_lock(&self.gpu, || self.xr.begin(STEREO)).of("xrBeginSession")?;
                    self.running = true;
                    self.fetch_refresh_rate();
                }
                Transition::End => {
                    with_queue_lock(&self.gpu, || self.xr.end()).of("xrEndSession")?;
                    self.running = false;
                    self.last_display_time = None;
                }
                Transition::Quit => return Ok(false),
                Transition::Lost => return Err(Code::ERROR_SESSION_LOST).of("xrPollEvent"),
                Transition::Nothing => {}
            }
        }
        Ok(true)
    }

    /// Plays until the game or the runtime ends.
    pub fn run(&mut self, session: &mut Session, mirror: &mut Mirror) -> Result<()> {
        let outcome = self.run_frames(session, mirror);
        // A runtime that is going down may fail a call first, and own up to it only when polled.
        if let Err(failure) = &outcome
            && has_code(failure, Code::ERROR_RUNTIME_FAILURE)
            && let Err(loss) = self.poll()
            && is_runtime_loss(&loss)
        {
            session_log::note_failure(failure);
            return Err(loss);
        }
        outcome
    }

    /// Notes the last frames in the log, and returns the count of all.
    pub fn finish_count(&mut self) -> &FrameCount {
        self.frame_times.note(&self.pacing);
        &self.pacing.frame_count
    }

    fn run_frames(&mut self, session: &mut Session, mirror: &mut Mirror) -> Result<()> {
        let mut exit_requested_at: Option<Instant> = None;
        // A level that fails to load still ends the runtime's session cleanly.
        let mut outcome = Ok(());
        while self.poll()? && exit_requested_at.is_none_or(|since| since.elapsed() < EXIT_TIMEOUT) {
            mirror.pump_events(session)?;
            outcome = outcome.and(session.poll());
            if exit_requested_at.is_none() && (session.should_end() || outcome.is_err()) {
                if !self.running {
                    break;
                }
                self.xr.request_exit().of("xrRequestExitSession")?;
                exit_requested_at = Some(Instant::now());
            }
            if self.running {
                self.run_frame(session, mirror)?;
            } else {
                self.idle(session)?;
                mirror.show_desk(session, None);
            }
            self.show_demo(session, mirror)?;
        }
        outcome
    }

    fn is_worn(&self) -> bool {
        self.presence.is_worn && !self.awaits_return
    }

    /// The input while nothing is tracked.
    fn untracked_input(&self) -> Input {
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
        std::thread::sleep(IDLE_SLEEP);
        session.step(&self.untracked_input(), start.elapsed().as_secs_f32())
    }

    fn show_demo(&mut self, session: &Session, mirror: &mut Mirror) -> Result<()> {
        if session.demo_is_running()
            && let Some(demo) = &mut self.demo_renderer
            && let Some(window_size) = mirror.size_if_ready()
        {
            let views = demo.record(session, UiState::default(), window_size)?;
            mirror.record_copy(&mut demo.recorder.renderer);
            demo.recorder.renderer.submit(&views, None)?;
            mirror.show_alone(window_size);
        }
        Ok(())
    }

    fn locate_views(&self, time: xr::Time) -> Result<Option<[xr::View; 2]>> {
        let (flags, views) = self
            .xr
            .locate_views(STEREO, time, &self.stage)
            .of("xrLocateViews")?;
        Ok(rules::valid_views(flags, &views))
    }

    fn read_input(&mut self, session: &Session, time: xr::Time, dt: f32) -> Result<Input> {
        let head = rules::valid_pose(
            self.view_space
                .locate(&self.stage, time)
                .of("xrLocateSpace")?,
        );
        let hand_actions = self.actions.read(&self.xr, &self.stage, time)?;
        let context = FrameContext {
            stage: &self.stage,
            time,
            dt,
            head: if self.focused { head } else { None },
            aiming_hand: session
                .game()
                .map(|game| game.output().aiming_hand)
                .unwrap_or_default(),
        };
        let [left, right] = self.hands.read(hand_actions, &context);
        let pinches = self.hands.gestures.pinches();
        self.presence
            .observe([&left, &right], pinches, self.focused);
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
            recentre: self.recentres.take_due(time),
            space: if self.stage_type == xr::ReferenceSpaceType::LOCAL {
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

    fn run_frame(&mut self, session: &mut Session, mirror: &mut Mirror) -> Result<()> {
        let state = self.waiter.wait().of("xrWaitFrame")?;
        let time = state.predicted_display_time;
        with_queue_lock(&self.gpu, || self.stream.begin()).of("xrBeginFrame")?;
        let period = seconds(state.predicted_display_period.as_nanos());
        let dt = self
            .last_display_time
            .map_or(period, |last| seconds(time.as_nanos() - last.as_nanos()));
        self.last_display_time = Some(time);
        self.recorder.renderer.wait_for_free_slot()?;
        // A recentre during the waits must be known before the poses are read, or it would look
        // like a stride.
        self.handle_events()?;

        let start = Instant::now();
        let mut input = self.read_input(session, time, dt)?;
        if self.awaits_return
            && self.focused
            && self.presence.is_worn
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
            self.actions.apply_haptics(&self.xr, game.haptics());
        }
        let mut drawn_from = None;
        if state.should_render
            && let Some(located) = self.locate_views(time)?
        {
            drawn_from = Some(self.draw(session, mirror, located, time)?);
        }
        let gpu_ms = self.recorder.renderer.stats.gpu_ms;
        session.record_timings(dt, start, gpu_ms);
        let frame = FrameTime {
            dt,
            predicted_period: period,
            cpu: start.elapsed().as_secs_f32(),
            gpu: gpu_ms.map(|ms| ms / 1e3),
        };
        let is_played = self.focused && session.game().is_some();
        self.pacing
            .observe(frame, session.settings().render.dynamic, is_played);
        self.frame_times.add(frame, &self.pacing);

        self.end_frame(time, drawn_from)?;
        let eye = drawn_from.map(|located| swapchain::render_views(located, Pose::default())[0]);
        mirror.show_desk(session, eye);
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
            .map(Game::render_from_stage)
            .unwrap_or_default();
        let image = self.swapchain.images.acquire(&self.gpu)?;
        let ui = UiState {
            headset: true,
            notice: (self.focused && !self.presence.is_worn).then_some(NOT_WORN_NOTICE),
            controls: self.actions.profile.map(|profile| profile.control_names()),
            bare_hands: self.hands.bare.each_ref().map(Option::as_ref),
            play_area: self.play_area.locate(&self.xr, &self.stage, time),
            ..UiState::default()
        };
        let views = swapchain::render_views(located, render_from_stage);
        self.swapchain.set_scale(self.pacing.scale());
        self.recorder.record(
            self.swapchain.target_region(image),
            &views,
            &session.settings().render,
            |frame| session.compose(frame, ui),
        )?;
        if let Some(depth) = self.swapchain.depth_layer() {
            depth.record(&mut self.recorder.renderer)?;
        }
        mirror.record_eye(&mut self.recorder.renderer, session);
        // Late latching: recording took time, in which the prediction has got better.
        let located = self.locate_views(time)?.unwrap_or(located);
        self.recorder
            .renderer
            .submit(&swapchain::render_views(located, render_from_stage), None)?;
        self.swapchain.images.release(&self.gpu)?;
        if let Some(depth) = self.swapchain.depth_layer() {
            depth.images.release(&self.gpu)?;
        }
        Ok(located)
    }

    /// Ends the frame. One that was not drawn is still ended, with no layers.
    fn end_frame(&mut self, time: xr::Time, drawn_from: Option<[xr::View; 2]>) -> Result<()> {
        let _queue = self.gpu.queue();
        let ended = match drawn_from {
            None => self.stream.end(time, self.blend_mode, &[]),
            Some(located) => self.swapchain.with_projection_views(located, |views| {
                let layer = xr::CompositionLayerProjection::new()
                    .space(&self.stage)
                    .views(views);
                self.stream.end(time, self.blend_mode, &[&layer])
            }),
        };
        // The depth layer is what a runtime is most likely to refuse, so the next frame tries without.
        if drawn_from.is_some()
            && ended.is_err()
            && let Some(depth) = self.swapchain.depth_layer()
        {
            depth.is_refused = true;
            ended.or_go_without("the depth layer", "xrEndFrame");
            return Ok(());
        }
        ended.of("xrEndFrame")
    }
}
