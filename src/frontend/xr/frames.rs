//! The OpenXR session and its frames, with a mirror window if there is a display.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ash::vk::{self, Handle};
use glam::{Vec2, Vec4};
use openxr as xr;
use winit::event::WindowEvent;
use winit::keyboard::KeyCode;

use super::actions::Actions;
use super::connect::Headset;
use super::rules::{self, Reaction, Recentres};
use crate::error::{Error, Result};
use crate::frontend::desktop::Screen;
use crate::frontend::painter::Painter;
use crate::frontend::session::{FrameCount, Plan, Session};
use crate::frontend::terminal::say;
use crate::frontend::window::{Display, Link, Signal};
use crate::overlay::Chrome;
use crate::render::{Gpu, Pacing, Pass, Presenter, Target, View};
use crate::settings::Settings;
use crate::{Axis, Input, Pose, Space};

const STEREO: xr::ViewConfigurationType = xr::ViewConfigurationType::PRIMARY_STEREO;
/// How long a runtime gets to answer a request to exit.
const EXIT_PATIENCE: Duration = Duration::from_secs(5);

pub fn play(headset: Headset, display: Option<Display>, size: [u32; 2], plan: Plan) -> Result<()> {
    let run = |link: Option<Link>| {
        let mut frames = Frames::new(&headset, link, &plan.setup.settings)?;
        let mut session = Session::new(plan, &frames.painter.renderer.pass);
        let outcome = frames.run(&mut session);
        session.close(outcome, &frames.count)
    };
    match display {
        Some(display) => display.run(size, |link| run(link.ok())),
        None => run(None),
    }
}

/// Fields drop in order: what draws, then what is drawn to.
struct Mirror {
    /// For the exhibition's demo.
    screen: Screen,
    presenter: Presenter,
    link: Link,
}

/// Fields drop in order: our use of the runtime's images, then the images, then the session.
struct Frames {
    mirror: Option<Mirror>,
    painter: Painter,
    target: Arc<Target>,
    swapchain: xr::Swapchain<xr::Vulkan>,
    actions: Actions,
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
    reactions: Vec<Reaction>,
    recentres: Recentres,
    last_time: Option<xr::Time>,
    next_anchor: bool,
    count: FrameCount,
}

impl Frames {
    fn new(headset: &Headset, link: Option<Link>, settings: &Settings) -> Result<Self> {
        let (instance, system) = (&headset.instance, headset.system);
        let gpu = Gpu::new(headset, link.is_some())?;
        let binding = xr::vulkan::SessionCreateInfo {
            instance: gpu.instance.raw.handle().as_raw() as _,
            physical_device: gpu.physical.as_raw() as _,
            device: gpu.device.handle().as_raw() as _,
            queue_family_index: gpu.family,
            queue_index: 0,
        };
        // SAFETY: the runtime made these handles, and the guard keeps the device alive for as long as the session.
        let (xr, waiter, stream) =
            unsafe { instance.create_session_with_guard::<xr::Vulkan>(system, &binding, Box::new(gpu.clone())) }?;
        let unusable =
            |what: &str| Error::machine(format!("the OpenXR runtime offers no {what}"), "use SteamVR or Monado");
        let format =
            rules::swapchain_format(&xr.enumerate_swapchain_formats()?).ok_or_else(|| unusable("8-bit sRGB images"))?;
        let eye = *instance
            .enumerate_view_configuration_views(system, STEREO)?
            .first()
            .ok_or_else(|| unusable("stereo views"))?;
        let size = [
            (eye.recommended_image_rect_width, eye.max_image_rect_width),
            (eye.recommended_image_rect_height, eye.max_image_rect_height),
        ]
        .map(|(advised, most)| {
            ((advised as f32 * settings.render.scale) as u32).min(most).clamp(1, Target::largest(&gpu))
        });
        let swapchain = xr.create_swapchain(&xr::SwapchainCreateInfo {
            create_flags: xr::SwapchainCreateFlags::EMPTY,
            usage_flags: xr::SwapchainUsageFlags::COLOR_ATTACHMENT | xr::SwapchainUsageFlags::TRANSFER_SRC,
            format: format.as_raw() as u32,
            sample_count: 1,
            width: size[0],
            height: size[1],
            face_count: 1,
            array_size: 2,
            mip_count: 1,
        })?;
        let pass = Pass::new(&gpu, format, 2, settings.render.msaa)?;
        let mirror = link.map(|link| {
            Ok(Mirror { screen: Screen::new(&pass)?, presenter: link.presenter(&gpu, Pacing::NeverWait)?, link })
        });
        let stage_kind =
            rules::reference_space(&xr.enumerate_reference_spaces()?, instance.exts().ext_local_floor.is_some());
        let blends = instance.enumerate_environment_blend_modes(system, STEREO)?;
        let opaque = xr::EnvironmentBlendMode::OPAQUE;
        let mut frames = Self {
            mirror: without_on_error(mirror.transpose()).flatten(),
            painter: Painter::new(&pass)?,
            target: Arc::new(Target::onto(
                &pass,
                size,
                swapchain.enumerate_images()?.into_iter().map(vk::Image::from_raw).collect(),
            )?),
            swapchain,
            actions: Actions::attach(instance, &xr)?,
            stage: xr.create_reference_space(stage_kind, xr::Posef::IDENTITY)?,
            head: xr.create_reference_space(xr::ReferenceSpaceType::VIEW, xr::Posef::IDENTITY)?,
            stage_kind,
            blend: blends.first().copied().filter(|_| !blends.contains(&opaque)).unwrap_or(opaque),
            waiter,
            stream,
            xr,
            gpu,
            running: false,
            focused: false,
            reactions: Vec::new(),
            recentres: Recentres::default(),
            last_time: None,
            next_anchor: false,
            count: FrameCount::default(),
        };
        frames.fetch_hidden_area();
        Ok(frames)
    }

    /// It only saves work, so a runtime that fails to give it is no error.
    fn fetch_hidden_area(&mut self) {
        let offered = self.xr.instance().exts().khr_visibility_mask.is_some();
        self.painter.hidden_area = [0, 1].map(|eye| {
            let mask = offered
                .then(|| {
                    self.xr.get_visibility_mask_khr(STEREO, eye, xr::VisibilityMaskTypeKHR::HIDDEN_TRIANGLE_MESH).ok()
                })
                .flatten();
            let corners = mask.filter(|mask| mask.indices.len().is_multiple_of(3)).and_then(|mask| {
                mask.indices
                    .iter()
                    .map(|&index| mask.vertices.get(index as usize).map(|at| Vec2::new(at.x, at.y)))
                    .collect()
            });
            corners.unwrap_or_default()
        });
    }

    /// Changes of state are kept for later, since a session must not end in the middle of a frame.
    fn take_events(&mut self) -> Result<()> {
        let (mut buffer, instance) = (xr::EventDataBuffer::new(), self.xr.instance().clone());
        while let Some(event) = instance.poll_event(&mut buffer)? {
            match event {
                xr::Event::SessionStateChanged(change) => {
                    self.focused = change.state() == xr::SessionState::FOCUSED;
                    self.reactions.push(rules::react(change.state()));
                }
                xr::Event::InstanceLossPending(_) => return Err(xr::sys::Result::ERROR_INSTANCE_LOST.into()),
                xr::Event::ReferenceSpaceChangePending(change) if change.reference_space_type() == self.stage_kind => {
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
                Reaction::Begin => self.running = locked(&self.gpu, || self.xr.begin(STEREO)).map(|_| true)?,
                Reaction::End => {
                    (self.running, self.last_time) = (locked(&self.gpu, || self.xr.end()).map(|_| false)?, None)
                }
                Reaction::Quit => return Ok(false),
                Reaction::Lost => return Err(xr::sys::Result::ERROR_SESSION_LOST.into()),
                Reaction::Nothing => {}
            }
        }
        Ok(true)
    }

    fn run(&mut self, session: &mut Session) -> Result<()> {
        let (mut leaving, mut failure): (Option<Instant>, _) = (None, Ok(()));
        while self.poll()? && leaving.is_none_or(|since| since.elapsed() < EXIT_PATIENCE) {
            if let Some(mirror) = &mut self.mirror {
                mirror.link.pump(session, |signal, session| {
                    if signal.key_down().is_some()
                        || matches!(
                            signal,
                            Signal::Window(WindowEvent::MouseInput { .. } | WindowEvent::CursorMoved { .. })
                        )
                    {
                        session.window_was_used();
                    }
                    self.next_anchor |= signal.key_down() == Some(KeyCode::Tab);
                })?;
            }
            failure = failure.and(session.take_news());
            if leaving.is_none() && (session.should_end() || failure.is_err()) {
                if !self.running {
                    break;
                }
                self.xr.request_exit()?;
                leaving = Some(Instant::now());
            }
            if self.running {
                self.frame(session)?;
            } else {
                // A headset that lies on its stand may have no frames, and then the demo is all there is to show.
                let began = Instant::now();
                std::thread::sleep(Duration::from_millis(16));
                self.show_demo(session);
                session
                    .step(&Input { head: None, focused: false, ..Input::default() }, began.elapsed().as_secs_f32())?;
            }
        }
        failure
    }

    fn locate_views(&self, time: xr::Time) -> Result<Option<[xr::View; 2]>> {
        let (flags, views) = self.xr.locate_views(STEREO, time, &self.stage)?;
        Ok(rules::valid_views(flags, &views))
    }

    fn input(&mut self, time: xr::Time) -> Result<Input> {
        let [left, right] = self.actions.read(&self.xr, &self.stage, time)?;
        Ok(Input {
            head: rules::located(self.head.locate(&self.stage, time)?),
            left,
            right,
            focused: self.focused,
            recentre: self.recentres.takes_effect(time),
            space: if self.stage_kind == xr::ReferenceSpaceType::LOCAL { Space::Local } else { Space::Floor },
            axis: self.actions.profile.map_or(Axis::Stick, |profile| profile.axis),
            fly: false,
            next_anchor: std::mem::take(&mut self.next_anchor),
        })
    }

    fn frame(&mut self, session: &mut Session) -> Result<()> {
        let state = self.waiter.wait()?;
        let time = state.predicted_display_time;
        locked(&self.gpu, || self.stream.begin())?;
        let seconds = |nanos: i64| nanos as f32 / 1e9;
        let period = seconds(state.predicted_display_period.as_nanos());
        let dt = self.last_time.replace(time).map_or(period, |last| seconds(time.as_nanos() - last.as_nanos()));
        self.painter.renderer.wait_for_room()?;
        // A recentre during the waits must be known before the poses are read, or it would look like a stride.
        self.take_events()?;

        let began = Instant::now();
        session.step(&self.input(time)?, dt)?;
        if let Some(simulation) = session.simulation().filter(|_| self.focused) {
            self.actions.pulse(&self.xr, simulation.haptics())?;
            self.count.note(dt, period.max(1e-3));
        }
        let located = if state.should_render { self.locate_views(time)? } else { None };
        let eyes = located.map(|eyes| self.draw(session, eyes, time)).transpose()?;
        session.note_times(dt, began, self.painter.renderer.stats.gpu_ms);

        let [width, height] = self.target.size.map(|side| side as i32);
        let views = [0, 1].map(|eye| {
            let area = xr::Rect2Di { offset: Default::default(), extent: xr::Extent2Di { width, height } };
            let image =
                xr::SwapchainSubImage::new().swapchain(&self.swapchain).image_array_index(eye as u32).image_rect(area);
            let (pose, fov) = eyes.map(|eyes| (eyes[eye].pose, eyes[eye].fov)).unwrap_or_default();
            xr::CompositionLayerProjectionView::new().pose(pose).fov(fov).sub_image(image)
        });
        let layer = xr::CompositionLayerProjection::new().space(&self.stage).views(&views);
        locked(&self.gpu, || self.stream.end(time, self.blend, eyes.map(|_| &*layer).as_slice()))?;
        self.with_mirror(|mirror| mirror.presenter.present());
        self.show_demo(session);
        Ok(())
    }

    /// Returns the views that the frame was drawn from.
    fn draw(&mut self, session: &Session, eyes: [xr::View; 2], time: xr::Time) -> Result<[xr::View; 2]> {
        let world_from_stage =
            session.simulation().map(|simulation| simulation.output().world_from_stage).unwrap_or_default();
        let image = locked(&self.gpu, || self.swapchain.acquire_image())? as usize;
        // The crate reports a wait that timed out as a success.
        self.swapchain.wait_image(xr::Duration::INFINITE)?;
        let chrome = Chrome {
            headset: true,
            controls: self.actions.profile.map(|profile| profile.names()),
            ..Chrome::default()
        };
        self.painter.record(&self.target, image, &session.scene(chrome), &in_world(eyes, world_from_stage))?;
        let mirrored = self.mirror.as_mut().filter(|_| session.demo_scene().is_none());
        let copy = mirrored.map(|mirror| {
            mirror.presenter.copy(self.painter.renderer.commands(), &self.target, image, mirror.link.visible_size())
        });
        let eyes = self.locate_views(time)?.unwrap_or(eyes);
        self.painter.renderer.submit(&in_world(eyes, world_from_stage), copy.clone().and_then(Result::ok).flatten())?;
        locked(&self.gpu, || self.swapchain.release_image())?;
        self.with_mirror(|_| copy.transpose());
        Ok(eyes)
    }

    fn show_demo(&mut self, session: &Session) {
        if let Some(scene) = session.demo_scene() {
            self.with_mirror(|mirror| mirror.screen.show(&scene, &mut mirror.presenter, mirror.link.visible_size()));
        }
    }

    fn with_mirror<T>(&mut self, act: impl FnOnce(&mut Mirror) -> Result<T>) {
        if without_on_error(self.mirror.as_mut().map(act).transpose()).is_none() {
            self.mirror = None;
        }
    }
}

/// Trouble with the mirror never ends the game.
fn without_on_error<T>(result: Result<T>) -> Option<T> {
    result.inspect_err(|error| say(format_args!("warning: going on without the mirror window: {error}"))).ok()
}

/// The runtime uses our queue during these calls.
fn locked<T>(gpu: &Gpu, call: impl FnOnce() -> T) -> T {
    let _queue = gpu.queue();
    call()
}

/// The rig goes only into the view matrices. The runtime gets its poses back as it gave them.
fn in_world(eyes: [xr::View; 2], world_from_stage: Pose) -> [View; 2] {
    eyes.map(|xr::View { pose, fov }| View {
        pose: world_from_stage * (rules::pose(pose).unwrap_or_default()),
        tangents: Vec4::from([fov.angle_left, fov.angle_right, fov.angle_down, fov.angle_up].map(f32::tan)),
    })
}
