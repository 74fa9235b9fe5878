//! The window. Its event loop has the main thread to itself and frames are made on another, because dragging a
//! window blocks the event loop on Windows.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::{DeviceEvent, DeviceId, ElementState, KeyEvent, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::raw_window_handle::{HasDisplayHandle, HasWindowHandle, RawDisplayHandle, RawWindowHandle};
use winit::window::{Window, WindowId};

use super::loader::Look;
use super::session::Session;
use crate::error::{Error, Result};
use crate::render::{Gpu, Pacing, Presenter};

pub enum Signal {
    Window(WindowEvent),
    /// The mouse's own motion, which goes on at the edge of the screen.
    Motion(glam::Vec2),
}

impl Signal {
    pub fn key_down(&self) -> Option<KeyCode> {
        match self {
            Self::Window(WindowEvent::KeyboardInput {
                event:
                    KeyEvent { physical_key: PhysicalKey::Code(code), state: ElementState::Pressed, repeat: false, .. },
                is_synthetic: false,
                ..
            }) => Some(*code),
            _ => None,
        }
    }
}

struct Handles(RawDisplayHandle, RawWindowHandle);

// SAFETY: they are only passed to Vulkan, which takes them on any thread, while `Link` keeps the window alive.
unsafe impl Send for Handles {}

/// The frame thread's end of the window.
pub struct Link {
    pub window: Arc<Window>,
    handles: Handles,
    signals: Receiver<Signal>,
    size: [u32; 2],
    hidden: bool,
}

impl Link {
    /// It must be dropped before the link.
    pub fn presenter(&self, gpu: &Arc<Gpu>, pacing: Pacing) -> Result<Presenter> {
        Presenter::new(gpu, pacing, |entry, instance| {
            // SAFETY: the handles are those of a window that outlives the frame thread.
            Ok(unsafe { ash_window::create_surface(entry, instance, self.handles.0, self.handles.1, None) }?)
        })
    }

    /// Zero while nothing of the window can be seen.
    pub fn visible_size(&self) -> [u32; 2] {
        if self.hidden { [0; 2] } else { self.size }
    }

    /// Acts on what any window does, be it a mirror or the game, and passes each signal on to `also`.
    pub fn pump(&mut self, session: &mut Session, mut also: impl FnMut(&Signal, &mut Session)) -> Result<()> {
        while let Ok(signal) = self.signals.try_recv() {
            match (&signal, signal.key_down()) {
                (Signal::Window(WindowEvent::CloseRequested | WindowEvent::Destroyed), _) => session.quit = true,
                (Signal::Window(WindowEvent::Resized(size)), _) => self.size = (*size).into(),
                (Signal::Window(WindowEvent::Occluded(hidden)), _) => self.hidden = *hidden,
                (Signal::Window(WindowEvent::DroppedFile(path)), _) => session.open(path.clone()),
                (_, Some(KeyCode::F3)) => session.toggle_readout()?,
                (_, Some(KeyCode::F4)) => session.toggle_look(Look::Solid),
                (_, Some(KeyCode::F5)) => session.toggle_look(Look::Reachable),
                _ => {}
            }
            also(&signal, session);
        }
        Ok(())
    }
}

pub struct Display(EventLoop<()>);

fn no_window(why: impl std::fmt::Display) -> Error {
    // The library's messages begin with a place in its own source.
    let why = why.to_string();
    Error::machine(
        "there is no display",
        format!("run on a desktop, or use --mode tour ({})", why.rsplit(": ").next().unwrap_or_default()),
    )
}

impl Display {
    /// Works once, on the main thread.
    pub fn connect() -> Result<Self> {
        // The X11 back end panics when libxkbcommon-x11 is not installed.
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(|_| {}));
        let made = std::panic::catch_unwind(|| EventLoop::new().map_err(no_window));
        std::panic::set_hook(report);
        made.unwrap_or_else(|_| Err(no_window("libxkbcommon-x11 may be missing"))).map(Self)
    }

    /// Opens the window, and runs `frames` on its own thread until it returns.
    pub fn run(self, size: [u32; 2], frames: impl FnOnce(Result<Link>) -> Result<()> + Send) -> Result<()> {
        let ((opened, link), wake) = (channel(), self.0.create_proxy());
        let mut handler = Handler { size, opened: Some(opened), open: None };
        std::thread::scope(|scope| {
            let thread = scope.spawn(move || {
                let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                    frames(link.recv().map_err(no_window).flatten())
                }));
                // The loop may have ended already.
                let _ = wake.send_event(());
                outcome
            });
            let ended = self.0.run_app(&mut handler);
            handler.opened = None;
            handler.forward(Signal::Window(WindowEvent::Destroyed));
            let outcome = thread.join().flatten().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            outcome.and(ended.map_err(|error| Error::machine(format!("the display was lost ({error})"), "start again")))
        })
    }
}

struct Handler {
    size: [u32; 2],
    opened: Option<Sender<Result<Link>>>,
    open: Option<(Arc<Window>, Sender<Signal>)>,
}

impl Handler {
    fn open(&mut self, event_loop: &ActiveEventLoop) -> Result<Link> {
        let attributes = Window::default_attributes()
            .with_title("arcstep")
            .with_inner_size(PhysicalSize::<u32>::from(self.size.map(|side| side.min(16_384))));
        let window = Arc::new(event_loop.create_window(attributes).map_err(no_window)?);
        let handles = Handles(
            window.display_handle().map_err(no_window)?.as_raw(),
            window.window_handle().map_err(no_window)?.as_raw(),
        );
        let (send, signals) = channel();
        self.open = Some((window.clone(), send));
        Ok(Link { size: window.inner_size().into(), window, handles, signals, hidden: false })
    }

    fn forward(&self, signal: Signal) {
        // Nobody listens once the frames have ended.
        if let Some((_, signals)) = &self.open {
            let _ = signals.send(signal);
        }
    }
}

impl ApplicationHandler for Handler {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if let Some(opened) = self.opened.take() {
            let _ = opened.send(self.open(event_loop));
        }
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        self.forward(Signal::Window(event));
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        if let DeviceEvent::MouseMotion { delta: (x, y) } = event {
            self.forward(Signal::Motion(glam::Vec2::new(x as f32, y as f32)));
        }
    }

    fn user_event(&mut self, event_loop: &ActiveEventLoop, (): ()) {
        event_loop.exit();
    }
}
