//! The frame thread's end of the window beside a headset, which shows the left eye, the
//! exhibition's demo, or why there is no headset. Nothing here waits for that window.

use winit::event::WindowEvent;
use winit::keyboard::KeyCode;

use super::projector::{Content, Projector};
use crate::error::Result;
use crate::platform::window::{Signal, WindowLink};
use crate::render::{Renderer, Snapshot};
use crate::session::Session;
use crate::terminal::warn;

/// Trouble with it only stops its pictures, with a warning. The loss of the whole X server does end
/// the game, since Xlib lets no program go on after that.
pub struct Mirror {
    link: Option<WindowLink>,
    projector: Option<Projector>,
    /// It is part of the frame that is being made.
    taken: Option<Snapshot>,
    /// Tab was pressed in it.
    pub next_anchor: bool,
}

impl Mirror {
    pub fn new(link: Option<WindowLink>) -> Self {
        Self {
            projector: link
                .as_ref()
                .map(|link| Projector::start(link.surface.clone())),
            link,
            taken: None,
            next_anchor: false,
        }
    }

    fn unless_troubled<T>(&mut self, result: Result<T>) -> Option<T> {
        if let Err(error) = &result {
            warn(format_args!("going on without the mirror window: {error}"));
            if let Some(projector) = &mut self.projector {
                projector.is_off = true;
            }
        }
        result.ok()
    }

    pub fn exists(&self) -> bool {
        self.link.is_some()
    }

    pub fn pump(&mut self, session: &mut Session) -> Result<()> {
        let Some(link) = &mut self.link else {
            return Ok(());
        };
        link.pump(session, |signal, session| {
            let is_mouse = matches!(
                signal,
                Signal::Window(WindowEvent::MouseInput { .. } | WindowEvent::CursorMoved { .. })
            );
            if is_mouse || signal.key_down().is_some() {
                session.window_was_used();
            }
            self.next_anchor |= signal.key_down() == Some(KeyCode::Tab);
        })
    }

    /// In place of `pump`, while nobody plays.
    pub fn was_closed(&mut self) -> bool {
        self.link.as_mut().is_some_and(WindowLink::was_closed)
    }

    /// The window's size, if it is ready for another picture.
    pub fn wants(&mut self) -> Option<[u32; 2]> {
        let news = self.projector.as_mut()?.take_news();
        self.unless_troubled(news)?;
        let size = self.link.as_ref()?.visible_size();
        (self.projector.as_ref()?.has_room() && !size.contains(&0)).then_some(size)
    }

    /// Adds a copy of the first view to the frame that has just been recorded.
    pub fn copy(&mut self, renderer: &mut Renderer) {
        let Some(window) = self.wants() else { return };
        let spare = self.projector.as_mut().and_then(|one| one.spare.pop());
        self.taken = self.unless_troubled(Snapshot::take(renderer, window, spare));
    }

    /// Sends that copy on its way, once the frame has been submitted.
    pub fn hand_over(&mut self) {
        if let Some(mut snapshot) = self.taken.take()
            && self.unless_troubled(snapshot.fetch()).is_some()
        {
            self.show(Content::Picture(snapshot));
        }
    }

    pub fn show_notice(&mut self, text: &str) {
        self.taken = None;
        if self.wants().is_some() {
            self.show(Content::Notice(text.to_owned()));
        }
    }

    fn show(&mut self, content: Content) {
        if let (Some(projector), Some(link)) = (&mut self.projector, &self.link) {
            projector.show(content, link.visible_size());
        }
    }
}
