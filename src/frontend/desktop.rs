//! The window's loop.

use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::Vec2;
use winit::event::{MouseScrollDelta, WindowEvent};
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::window::{CursorGrabMode, Window};

use super::gamepad::{Pad, Pads};
use super::keyboard::{Control, Player};
use super::painter::Scene;
use super::session::{FrameCount, Plan, Session};
use super::terminal::say;
use super::window::{Display, Link, Signal};
use crate::error::Result;
use crate::files;
use crate::frontend::painter::Painter;
use crate::overlay::Chrome;
use crate::render::{Gpu, Pacing, Pass, Presenter, Target, View};

/// Draws scenes for a window, at its size.
pub struct Screen {
    painter: Painter,
    target: Option<Arc<Target>>,
}

impl Screen {
    pub fn new(pass: &Arc<Pass>) -> Result<Self> {
        Ok(Self { painter: Painter::new(pass)?, target: None })
    }

    /// Returns whether the window took the frame.
    pub fn show(&mut self, scene: &Scene, presenter: &mut Presenter, window: [u32; 2]) -> Result<bool> {
        if window.contains(&0) {
            return Ok(false);
        }
        let pass = &self.painter.renderer.pass;
        let size =
            window.map(|side| ((side as f32 * scene.settings.scale) as u32).clamp(1, Target::largest(&pass.gpu)));
        let target = match self.target.take().filter(|target| target.size == size) {
            Some(fitting) => fitting,
            None => Target::offscreen(pass, size)?,
        };
        let head = scene.game.map(|simulation| simulation.output().head).unwrap_or_default();
        let views = &[View::window(head, size); 2][..pass.views as usize];
        self.painter.record(&target, 0, scene, views)?;
        let handover = presenter.copy(self.painter.renderer.commands(), &target, 0, window)?;
        self.painter.renderer.submit(views, handover)?;
        self.target = Some(target);
        presenter.present()
    }
}

/// The mouse and keys as the window reports them.
#[derive(Default)]
struct Controls {
    player: Player,
    /// Without a window manager the focus never comes, and then it is not missed.
    had_focus: bool,
    unfocused: bool,
    /// The keys were dropped with the focus, which must not count as letting go.
    interrupted: bool,
    /// Whether a grab is wanted, and whether it was granted.
    grab: Option<(bool, bool)>,
    cursor: Option<Vec2>,
    help: bool,
    screenshot: bool,
}

impl Controls {
    fn hold_pointer(&mut self, window: &Window, wanted: bool) {
        if self.grab.is_none_or(|(before, _)| before != wanted) {
            let modes =
                if wanted { &[CursorGrabMode::Locked, CursorGrabMode::Confined][..] } else { &[CursorGrabMode::None] };
            let grabbed = modes.iter().any(|&mode| window.set_cursor_grab(mode).is_ok()) && wanted;
            window.set_cursor_visible(!grabbed);
            self.grab = Some((wanted, grabbed));
        }
    }

    fn take(&mut self, signal: &Signal, session: &mut Session, size: Vec2) {
        let (looking, grabbed) = self.grab.unwrap_or_default();
        let mut press = |control, down: bool| {
            // The press that ends the demo only wakes the window.
            if !(down && session.window_was_used()) {
                self.player.press(control, down);
            }
        };
        match signal {
            Signal::Window(WindowEvent::KeyboardInput { event, is_synthetic, .. }) if !event.repeat => {
                if let PhysicalKey::Code(code) = event.physical_key
                    && !(*is_synthetic && event.state.is_pressed())
                {
                    press(Control::Key(code), event.state.is_pressed());
                }
            }
            Signal::Window(WindowEvent::MouseInput { state, button, .. }) => {
                press(Control::Mouse(*button), state.is_pressed());
                // A click is the moment at which a refused grab is most likely to be granted.
                self.grab = self.grab.filter(|_| grabbed || !looking);
                self.unfocused = false;
            }
            Signal::Motion(pixels) if grabbed => {
                session.window_was_used();
                self.player.move_mouse(*pixels);
            }
            Signal::Window(WindowEvent::CursorMoved { position, .. }) => {
                let at = Vec2::new(position.x as f32, position.y as f32);
                let moved = self.cursor.replace(at).map(|before| at - before).filter(|moved| *moved != Vec2::ZERO);
                self.player.point(at / size.max(Vec2::ONE));
                if let Some(moved) = moved.filter(|_| !grabbed) {
                    session.window_was_used();
                    looking.then(|| self.player.move_mouse(moved));
                }
            }
            Signal::Window(WindowEvent::CursorLeft { .. }) => self.cursor = None,
            Signal::Window(WindowEvent::MouseWheel { delta, .. }) => {
                session.window_was_used();
                self.player.turn_wheel(match delta {
                    MouseScrollDelta::LineDelta(_, notches) => *notches,
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y as f32 / 40.0,
                });
            }
            Signal::Window(WindowEvent::Focused(focused)) => {
                self.had_focus |= focused;
                (self.unfocused, self.grab) = (self.had_focus && !focused, None);
                if self.unfocused {
                    self.interrupted = true;
                    self.player.release_all();
                }
            }
            _ => {}
        }
        self.help ^= signal.key_down() == Some(KeyCode::F1);
        self.screenshot |= signal.key_down() == Some(KeyCode::F12);
    }
}

pub fn play(display: Display, gpu: Arc<Gpu>, size: [u32; 2], plan: Plan) -> Result<()> {
    display.run(size, |link| {
        let mut link = link?;
        let pass = Pass::offscreen(&gpu, 1, plan.setup.settings.render.msaa)?;
        let mut presenter = link.presenter(&gpu, Pacing::Vsync)?;
        let (mut session, mut frames) = (Session::new(plan, &pass), FrameCount::default());
        let outcome = Screen::new(&pass)
            .and_then(|mut screen| run(&mut link, &mut presenter, &mut screen, &mut session, &mut frames));
        session.close(outcome, &frames)
    })
}

fn run(
    link: &mut Link,
    presenter: &mut Presenter,
    screen: &mut Screen,
    session: &mut Session,
    frames: &mut FrameCount,
) -> Result<()> {
    let refresh =
        link.window.current_monitor().and_then(|monitor| monitor.refresh_rate_millihertz()).filter(|&rate| rate > 0);
    let period = 1e3 / refresh.unwrap_or(60_000) as f32;
    let (mut controls, mut pads, mut last) = (Controls::default(), Pads::connect(), Instant::now());
    while !session.should_end() {
        screen.painter.renderer.wait_for_room()?;
        let began = Instant::now();
        let dt = (began - std::mem::replace(&mut last, began)).as_secs_f32();
        let size = link.visible_size();
        link.pump(session, |signal, session| controls.take(signal, session, Vec2::from(size.map(|side| side as f32))))?;
        session.take_news()?;

        let menu = session.simulation().filter(|simulation| simulation.menu().is_some());
        let menu = menu.map(|simulation| View::window(simulation.output().head, size.map(|side| side.max(1))));
        controls.hold_pointer(&link.window, menu.is_none() && !controls.unfocused);
        let pad = pads.poll();
        if pad != Pad::default() {
            session.window_was_used();
        }
        let mut input = controls.player.input(session.settings(), &pad, menu, dt);
        input.focused = !std::mem::take(&mut controls.interrupted);
        session.step(&input, dt)?;

        let scene = session.demo_scene().unwrap_or_else(|| {
            session.scene(Chrome { help: controls.help.then_some(super::keyboard::KEYS), ..Chrome::default() })
        });
        let shown = screen.show(&scene, presenter, link.visible_size())?;
        session.note_times(dt, began, screen.painter.renderer.stats.gpu_ms);
        if std::mem::take(&mut controls.screenshot) {
            screenshot(screen, session)?;
        }
        if shown && session.simulation().is_some() {
            frames.note(dt, period);
        }
        // Where nothing waits for the display, as in a hidden window, this keeps the loop from spinning.
        std::thread::sleep(
            Duration::from_secs_f32(if shown { 0.5 * period } else { period }).saturating_sub(began.elapsed()),
        );
    }
    Ok(())
}

fn screenshot(screen: &Screen, session: &mut Session) -> Result<()> {
    let Some((target, simulation)) = screen.target.as_ref().zip(session.simulation()) else { return Ok(()) };
    let (picture, stance) = (target.picture(&screen.painter.renderer.pass)?, simulation.output().stance);
    let spawn = format!(
        "--spawn {:.3},{:.3},{:.3},{:.1}",
        stance.feet.x,
        stance.feet.y,
        stance.feet.z,
        stance.yaw.to_degrees()
    );
    session.notify(format!("Screenshot: {spawn}"));
    session.journal.later(move || {
        let name = (1..)
            .map(|number| format!("arcstep-{number:03}.png"))
            .find(|name| !std::path::Path::new(name).exists())
            .unwrap_or_default();
        match files::write_png(name.as_ref(), &picture) {
            Ok(()) => say(format_args!("saved {name}; start here with {spawn}")),
            Err(error) => say(format_args!("warning: {error}; start here with {spawn}")),
        }
    });
    Ok(())
}
