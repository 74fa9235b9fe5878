//! The window beside a headset: the left eye, or the exhibition's demo.

use std::sync::Arc;

use winit::event::WindowEvent;
use winit::keyboard::KeyCode;

use crate::error::Result;
use crate::platform::screen::Screen;
use crate::platform::window::{Signal, WindowLink};
use crate::render::{Handover, Pacing, Pass, Presenter, Renderer};
use crate::session::Session;
use crate::terminal::warn;

/// Fields drop in order: what draws, then what is drawn to.
struct MirrorWindow {
    /// For the demo.
    screen: Screen,
    presenter: Presenter,
    link: WindowLink,
}

impl MirrorWindow {
    fn new(link: WindowLink, pass: &Arc<Pass>) -> Result<Self> {
        Ok(Self {
            screen: Screen::new(pass)?,
            presenter: link.presenter(&pass.gpu, Pacing::NeverWait)?,
            link,
        })
    }
}

/// Trouble with it only closes it, with a warning. The loss of the whole X server does end the
/// game, since Xlib lets no program go on after that.
pub struct Mirror {
    window: Option<MirrorWindow>,
    /// Tab was pressed in it.
    pub next_anchor: bool,
}

fn unless_troubled<T>(result: Result<T>) -> Option<T> {
    result
        .inspect_err(|error| warn(format_args!("going on without the mirror window: {error}")))
        .ok()
}

impl Mirror {
    pub fn new(link: Option<WindowLink>, pass: &Arc<Pass>) -> Self {
        Self {
            window: link.and_then(|link| unless_troubled(MirrorWindow::new(link, pass))),
            next_anchor: false,
        }
    }

    fn attempt<T>(&mut self, act: impl FnOnce(&mut MirrorWindow) -> Result<T>) -> Option<T> {
        let outcome = unless_troubled(act(self.window.as_mut()?));
        if outcome.is_none() {
            self.window = None;
        }
        outcome
    }

    pub fn pump(&mut self, session: &mut Session) -> Result<()> {
        let Some(window) = &mut self.window else {
            return Ok(());
        };
        window.link.pump(session, |signal, session| {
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

    /// Adds a copy of the left eye to the frame that has just been recorded.
    pub fn copy(&mut self, renderer: &Renderer) -> Handover {
        self.attempt(|window| window.presenter.copy(renderer, window.link.visible_size()))
            .flatten()
    }

    /// Shows that copy, once the frame has been submitted.
    pub fn present(&mut self) {
        self.attempt(|window| window.presenter.present());
    }

    pub fn show_demo(&mut self, session: &Session) {
        if let Some(scene) = session.demo_scene() {
            self.attempt(|window| {
                window
                    .screen
                    .show(&scene, &mut window.presenter, window.link.visible_size())
            });
        }
    }
}
