//! The window. Its event loop has the main thread to itself and frames are made on another, because
//! dragging a window blocks the event loop on Windows.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, SyncSender, channel, sync_channel};
use std::time::Duration;

use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::{DeviceEvent, DeviceId, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::raw_window_handle::{
    HasDisplayHandle, HasWindowHandle, RawDisplayHandle, RawWindowHandle,
};
use winit::window::{Window, WindowId};

use crate::error::{Error, Result};
use crate::game::DebugView;
use crate::render::{Gpu, Pacing, Presenter};
use crate::session::Session;
use crate::terminal::exit_immediately;

/// Some window systems fail on a larger window, and no GPU could fill one.
const MAX_WINDOW_SIDE: u32 = 16_384;
/// An unresponsive display server keeps a window from closing, and must not keep the program from
/// exiting.
const EXIT_TIMEOUT: Duration = Duration::from_secs(3);

/// An event that the main thread forwards to the frame thread.
pub enum PlatformEvent {
    Window(WindowEvent),
    /// Raw mouse motion, which goes on at the edge of the screen.
    MouseMotion(glam::Vec2),
}

impl PlatformEvent {
    /// The key that this event presses. Repeats and synthetic presses don't count.
    pub fn pressed_key(&self) -> Option<KeyCode> {
        let Self::Window(WindowEvent::KeyboardInput {
            event,
            is_synthetic: false,
            ..
        }) = self
        else {
            return None;
        };
        match event.physical_key {
            PhysicalKey::Code(code) if event.state.is_pressed() && !event.repeat => Some(code),
            _ => None,
        }
    }
}

/// A window with its raw handles, from which a Vulkan surface can be made.
#[derive(Clone)]
pub struct WindowSurface {
    pub window: Arc<Window>,
    handles: (RawDisplayHandle, RawWindowHandle),
}

// SAFETY: the handles are only passed to Vulkan, which takes them on any thread, while the window
// is kept alive beside them.
unsafe impl Send for WindowSurface {}

impl WindowSurface {
    pub fn is_on_wayland(&self) -> bool {
        matches!(self.handles.0, RawDisplayHandle::Wayland(_))
    }

    pub fn create_presenter(&self, gpu: &Arc<Gpu>) -> Result<Presenter> {
        // On Wayland, a driver that waits for vsync blocks for as long as the window is hidden.
        let pacing = if self.is_on_wayland() {
            Pacing::External
        } else {
            Pacing::Vsync
        };
        let (display, window) = self.handles;
        let make_surface = |entry: &ash::Entry, instance: &ash::Instance| {
            // SAFETY: the handles are those of the window, which is alive.
            Ok(unsafe { ash_window::create_surface(entry, instance, display, window, None) }?)
        };
        // SAFETY: the surface is a new one, of that instance and of this window.
        unsafe { Presenter::new(gpu, pacing, self.window.clone(), make_surface) }
    }
}

/// The frame thread's end of the window.
pub struct WindowLink {
    pub surface: WindowSurface,
    events: Receiver<PlatformEvent>,
    /// Wayland's frame callbacks, each of which says that it is time for another frame.
    pub redraws: Receiver<()>,
    size: [u32; 2],
    hidden: bool,
    /// The files of a drop so far. Each comes as an event of its own.
    dropped: Vec<std::path::PathBuf>,
    closed: bool,
}

impl WindowLink {
    /// The window's size, or zero while none of it can be seen.
    pub fn visible_size(&self) -> [u32; 2] {
        if self.hidden { [0; 2] } else { self.size }
    }

    fn next_event(&mut self) -> Option<PlatformEvent> {
        let event = self.events.try_recv().ok()?;
        match event {
            PlatformEvent::Window(WindowEvent::CloseRequested | WindowEvent::Destroyed) => {
                self.closed = true
            }
            PlatformEvent::Window(WindowEvent::Resized(size)) => self.size = size.into(),
            PlatformEvent::Window(WindowEvent::Occluded(hidden)) => self.hidden = hidden,
            _ => {}
        }
        Some(event)
    }

    /// Whether the window has been closed. Discards all other pending events.
    pub fn was_closed(&mut self) -> bool {
        while self.next_event().is_some() {}
        self.closed
    }

    /// Handles the events that the mirror and the game's window have in common, and passes every
    /// event on to `on_event`.
    pub fn pump_events(
        &mut self,
        session: &mut Session,
        mut on_event: impl FnMut(&PlatformEvent, &mut Session),
    ) -> Result<()> {
        let dropped_before = self.dropped.len();
        while let Some(event) = self.next_event() {
            match (&event, event.pressed_key()) {
                (PlatformEvent::Window(WindowEvent::DroppedFile(path)), _) => {
                    self.dropped.push(path.clone())
                }
                (_, Some(KeyCode::F3)) => session.toggle_readout()?,
                (_, Some(KeyCode::F4)) => session.toggle_debug_view(DebugView::Solid),
                (_, Some(KeyCode::F5)) => session.toggle_debug_view(DebugView::Reachable),
                (_, Some(KeyCode::F12)) => session.take_screenshot(),
                _ => {}
            }
            on_event(&event, session);
        }
        if dropped_before > 0 && self.dropped.len() == dropped_before {
            session.open(std::mem::take(&mut self.dropped));
        }
        if self.closed {
            session.quit();
        }
        Ok(())
    }
}

/// The connection to the display server.
pub struct Display(EventLoop<()>);

fn no_display_error(reason: impl std::fmt::Display) -> Error {
    // winit's messages begin with a location in its own source.
    let reason = reason.to_string();
    let reason = reason.rsplit(": ").next().unwrap_or_default();
    Error::machine(
        "there is no display",
        format!("run on a desktop, or use --mode tour ({reason})"),
    )
}

impl Display {
    /// Connects to the display server. This works only once, and on the main thread.
    pub fn connect() -> Result<Self> {
        if cfg!(target_os = "macos") {
            return Err(Error::machine(
                "macOS is not supported",
                "use Linux or Windows, or --mode tour",
            ));
        }
        #[cfg(target_os = "linux")]
        super::x11::install_io_error_handler();
        // The X11 back end panics when libxkbcommon-x11 is not installed.
        let panic_hook = panic::take_hook();
        panic::set_hook(Box::new(|_| {}));
        let created = panic::catch_unwind(|| EventLoop::new().map_err(no_display_error));
        panic::set_hook(panic_hook);
        let event_loop =
            created.map_err(|_| no_display_error("libxkbcommon-x11 may be missing"))??;

        Ok(Self(event_loop))
    }

    /// Opens the window, and runs `frame_loop` on its own thread until it returns.
    pub fn run(
        self,
        size: [u32; 2],
        frame_loop: impl FnOnce(Result<WindowLink>) -> Result<()> + Send,
    ) -> Result<()> {
        let (link_sender, link) = channel();
        let (closing, closed) = channel::<()>();
        let waker = self.0.create_proxy();
        let mut handler = WindowHandler {
            size,
            link_sender: Some(link_sender),
            open: None,
        };
        let frame_thread = move || {
            let link = link.recv().map_err(no_display_error).flatten();
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| frame_loop(link)));
            // The event loop may have ended already.
            let _ = waker.send_event(());
            if closed.recv_timeout(EXIT_TIMEOUT) == Err(RecvTimeoutError::Timeout)
                && let Ok(outcome) = &outcome
            {
                exit_immediately(outcome.as_ref().err());
            }
            outcome
        };
        std::thread::scope(|scope| {
            let named = std::thread::Builder::new().name("frames".into());
            let thread = named
                .spawn_scoped(scope, frame_thread)
                .map_err(no_display_error)?;
            let ended = self.0.run_app(&mut handler);
            handler.forward_event(PlatformEvent::Window(WindowEvent::Destroyed));
            drop(handler);
            drop(closing);
            let outcome = thread
                .join()
                .flatten()
                .unwrap_or_else(|payload| panic::resume_unwind(payload));
            let lost = |source| {
                Error::machine(
                    format!("the display was lost ({source})"),
                    "start arcstep again once it is back",
                )
            };
            ended.map_err(lost).and(outcome)
        })
    }
}

struct WindowHandler {
    size: [u32; 2],
    link_sender: Option<Sender<Result<WindowLink>>>,
    open: Option<OpenWindow>,
}

/// The main thread's end of the window.
struct OpenWindow {
    _window: Arc<Window>,
    events: Sender<PlatformEvent>,
    redraw: SyncSender<()>,
}

impl WindowHandler {
    fn open(&mut self, event_loop: &ActiveEventLoop) -> Result<WindowLink> {
        let attributes = Window::default_attributes()
            .with_title("arcstep")
            .with_inner_size(PhysicalSize::<u32>::from(
                self.size.map(|side| side.min(MAX_WINDOW_SIDE)),
            ));
        let window = Arc::new(
            event_loop
                .create_window(attributes)
                .map_err(no_display_error)?,
        );
        let handles = (
            window.display_handle().map_err(no_display_error)?.as_raw(),
            window.window_handle().map_err(no_display_error)?.as_raw(),
        );
        let (event_sender, events) = channel();
        let (redraw, redraws) = sync_channel(1);
        self.open = Some(OpenWindow {
            _window: window.clone(),
            events: event_sender,
            redraw,
        });
        Ok(WindowLink {
            size: window.inner_size().into(),
            surface: WindowSurface { window, handles },
            events,
            redraws,
            hidden: false,
            dropped: Vec::new(),
            closed: false,
        })
    }

    fn forward_event(&self, event: PlatformEvent) {
        // The receiver is gone once the frame thread has ended.
        if let Some(open) = &self.open {
            let _ = open.events.send(event);
        }
    }
}

impl ApplicationHandler for WindowHandler {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if let Some(link_sender) = self.link_sender.take() {
            let _ = link_sender.send(self.open(event_loop));
        }
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match (event, &self.open) {
            // If the channel is full, a redraw is already pending.
            (WindowEvent::RedrawRequested, Some(open)) => _ = open.redraw.try_send(()),
            (event, _) => self.forward_event(PlatformEvent::Window(event)),
        }
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        if let DeviceEvent::MouseMotion { delta: (x, y) } = event {
            self.forward_event(PlatformEvent::MouseMotion(glam::Vec2::new(
                x as f32, y as f32,
            )));
        }
    }

    fn user_event(&mut self, event_loop: &ActiveEventLoop, (): ()) {
        event_loop.exit();
    }
}
