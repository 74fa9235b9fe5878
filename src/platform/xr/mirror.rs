//! The frame thread's end of the mirror window beside a headset, which shows the left eye, the
//! exhibition's demo, or why there is no headset. Nothing here waits for that window.

use std::time::Duration;

use winit::event::WindowEvent;
use winit::keyboard::KeyCode;

use super::mirror_thread::{Content, MirrorThread};
use crate::error::Result;
use crate::jobs::Allocation;
use crate::platform::window::{PlatformEvent, WindowLink};
use crate::render::{MirrorReadback, Renderer};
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
    /// Whether Tab was pressed in the window.
    pub next_anchor: bool,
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
            next_anchor: false,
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
            self.next_anchor |= event.pressed_key() == Some(KeyCode::Tab);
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

    /// Reads the copy back and sends it to the mirror thread, once the frame has been submitted.
    pub fn send_snapshot(&mut self) {
        if let Some(mut snapshot) = self.pending_snapshot.take()
            && self.ok_or_disable(snapshot.start_download()).is_some()
        {
            self.show(Content::Snapshot(snapshot));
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
