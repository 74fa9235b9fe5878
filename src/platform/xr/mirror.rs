//! The frame thread's end of the mirror window beside a headset, which shows the guide's desk, the
//! exhibition's demo, or why there is no headset. Nothing here waits for that window.

use std::time::Duration;

use winit::event::WindowEvent;

use super::desk_input;
use super::mirror_thread::{Content, MirrorThread};
use crate::desk::{Desk, DeskView};
use crate::error::Result;
use crate::jobs::Allocation;
use crate::platform::window::{PlatformEvent, WindowLink};
use crate::render::{MirrorReadback, Renderer, View};
use crate::session::Session;
use crate::terminal::warn;

struct MirrorWindow {
    link: WindowLink,
    thread: MirrorThread,
}

/// The mirror window, if there is one. An error in it only stops its images, with a warning. The
/// loss of the whole X server does end the game, since Xlib lets no program go on after that.
pub struct Mirror {
    window: Option<MirrorWindow>,
    /// The snapshot that is part of the frame being recorded.
    pending_snapshot: Option<MirrorReadback>,
    /// A snapshot that is being made. The mirror goes without frames until it is there.
    new_snapshot: Option<Allocation<MirrorReadback>>,
    desk: Desk,
}

impl Mirror {
    pub fn new(link: Option<WindowLink>) -> Self {
        Self {
            window: link.map(|link| MirrorWindow {
                thread: MirrorThread::start(link.surface.clone()),
                link,
            }),
            pending_snapshot: None,
            new_snapshot: None,
            desk: Desk::default(),
        }
    }

    /// Returns the value. On an error, it warns and disables the mirror.
    fn ok_or_disable<T>(&mut self, result: Result<T>) -> Option<T> {
        if let Err(error) = &result {
            warn(format_args!("going on without the mirror window: {error}"));
            if let Some(window) = &mut self.window {
                window.thread.is_disabled = true;
            }
        }
        result.ok()
    }

    pub fn exists(&self) -> bool {
        self.window.is_some()
    }

    pub fn pump_events(&mut self, session: &mut Session) -> Result<()> {
        let Some(window) = &mut self.window else {
            return Ok(());
        };
        window.link.pump_events(session, |event, session| {
            let is_mouse = matches!(
                event,
                PlatformEvent::Window(
                    WindowEvent::MouseInput { .. } | WindowEvent::CursorMoved { .. }
                )
            );
            if is_mouse || event.pressed_key().is_some() {
                session.window_was_used();
            }
            if let Some(input) = desk_input::translate(event, self.desk.is_typing())
                && let Some(game) = session.game()
            {
                for choice in self.desk.handle(input, game) {
                    session.choose(choice);
                }
            }
        })
    }

    /// Whether the window has been closed. It takes the place of `pump_events` while nobody plays.
    pub fn was_closed(&mut self) -> bool {
        self.window
            .as_mut()
            .is_some_and(|window| window.link.was_closed())
    }

    /// The window's size, if it is ready for another image.
    pub fn size_if_ready(&mut self) -> Option<[u32; 2]> {
        let MirrorWindow { link, thread } = self.window.as_mut()?;
        let polled = thread.poll();
        let size = link.visible_size();
        let is_ready = thread.has_capacity() && !size.contains(&0);
        self.ok_or_disable(polled)?;
        is_ready.then_some(size)
    }

    /// Takes the frame that has just been recorded for the desk's picture, if that wants it.
    pub fn record_eye(&mut self, renderer: &mut Renderer, session: &Session) {
        if !session.demo_is_running() && Desk::wants_picture(session.game()) {
            self.record_copy(renderer);
        }
    }

    /// Adds a copy of the first view to the frame that has just been recorded.
    pub fn record_copy(&mut self, renderer: &mut Renderer) {
        let Some(window_size) = self.size_if_ready() else {
            return;
        };
        let made = Allocation::take(&mut self.new_snapshot, Duration::ZERO);
        let spare = self.ok_or_disable(made).flatten();
        let spare = spare.or_else(|| self.window.as_mut()?.thread.spare_snapshots.pop());
        self.pending_snapshot = spare.and_then(|spare| spare.record(renderer, window_size));
        if self.pending_snapshot.is_none() && self.new_snapshot.is_none() {
            self.new_snapshot = Some(MirrorReadback::allocate(renderer, window_size));
        }
    }

    /// Starts to read the copy back, once its frame has been submitted.
    fn take_snapshot(&mut self) -> Option<MirrorReadback> {
        let mut snapshot = self.pending_snapshot.take()?;
        self.ok_or_disable(snapshot.start_download())?;
        Some(snapshot)
    }

    /// Shows the desk after a step. `eye` is the first view, in stage space, of the frame that has just
    /// been submitted, if there is one.
    pub fn show_desk(&mut self, session: &Session, eye: Option<View>) {
        if !self.exists() || session.demo_is_running() {
            return;
        }
        let game = session.game().filter(|_| session.is_drawn());
        if let Some(game) = game {
            self.desk.observe(game);
        }
        let snapshot = self.take_snapshot();
        if let Some(eye) = eye.filter(|_| snapshot.is_some()) {
            self.desk.set_picture(eye);
        }
        let Some(window_size) = self.size_if_ready() else {
            return;
        };
        // A view without a picture must not take the place of the next one that has.
        if snapshot.is_some() || self.window.as_ref().is_some_and(|it| it.thread.is_idle()) {
            let view = self.desk.view(game, session.loads, window_size);
            self.show(Content::Desk(snapshot, Box::new(view)));
        }
    }

    /// Fills the window with the frame that has just been submitted, which was drawn for it.
    pub fn show_alone(&mut self, window_size: [u32; 2]) {
        if let Some(snapshot) = self.take_snapshot() {
            self.desk.forget_picture();
            let view = DeskView::of_picture(window_size);
            self.show(Content::Desk(Some(snapshot), Box::new(view)));
        }
    }

    pub fn show_notice(&mut self, text: &str) {
        self.pending_snapshot = None;
        self.new_snapshot = None;
        if self.size_if_ready().is_some() {
            self.show(Content::Notice(text.to_owned()));
        }
    }

    fn show(&mut self, content: Content) {
        if let Some(MirrorWindow { link, thread }) = &mut self.window {
            thread.show(content, link.visible_size());
        }
    }
}
