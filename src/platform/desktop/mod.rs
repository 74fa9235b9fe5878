//! The frame loop for play in a window.

mod cursor;
mod gamepad;
mod keyboard;
mod orbit;
mod pacing;
mod window_input;

use std::sync::Arc;
use std::time::Instant;

use super::window::{Display, WindowLink};
use super::window_renderer::WindowRenderer;
use crate::error::Result;
use crate::overlay::UiState;
use crate::player::Input;
use crate::render::{Gpu, Presenter, RenderContext, View};
use crate::session::{FrameCount, Launch, Session};
use gamepad::{Pad, Pads};
use pacing::FramePacer;
use window_input::WindowInput;

pub fn play(display: Display, gpu: Arc<Gpu>, size: [u32; 2], launch: Launch) -> Result<()> {
    display.run(size, |link| {
        let link = link?;
        let pass = RenderContext::offscreen(&gpu, 1, launch.setup.settings.render.msaa)?;
        let mut desktop = Desktop {
            screen: WindowRenderer::new(&pass)?,
            presenter: link.surface.create_presenter(&gpu)?,
            link,
            input: WindowInput::default(),
            pads: Pads::connect(),
            frame_count: FrameCount::default(),
        };
        let mut session = Session::new(launch, &pass)?;
        let outcome = desktop.run(&mut session);
        session.close(outcome, &desktop.frame_count)
    })
}

/// The state of the window's frame loop. Fields drop in order: what draws, then what is drawn to.
struct Desktop {
    screen: WindowRenderer,
    presenter: Presenter,
    link: WindowLink,
    input: WindowInput,
    pads: Pads,
    frame_count: FrameCount,
}

impl Desktop {
    fn run(&mut self, session: &mut Session) -> Result<()> {
        let mut pacer = FramePacer::default();
        let mut last = Instant::now();
        let mut has_played = false;
        while !session.should_end() {
            self.screen.recorder.renderer.wait_for_free_slot()?;
            let start = Instant::now();
            let dt = (start - last).as_secs_f32();
            last = start;
            self.step(session, dt)?;
            pacer.begin_frame(&self.link);
            let presented = self.draw(session)?;
            session.record_timings(dt, start, self.screen.recorder.renderer.stats.gpu_ms);
            if presented && !pacer.is_unrequested && session.game().is_some() {
                self.frame_count.record(dt, pacer.period());
                if !std::mem::replace(&mut has_played, true) {
                    log::debug!("showed the first frame of play");
                }
            }
            pacer.wait(&self.link, start, presented);
        }
        Ok(())
    }

    fn step(&mut self, session: &mut Session, dt: f32) -> Result<()> {
        let size = self.link.visible_size().map(|side| side.max(1));
        self.link.pump_events(session, |signal, session| {
            self.input.handle_event(signal, session, size)
        })?;
        session.window = Some(size);
        session.poll()?;
        let pad = self.pads.poll();
        if pad != Pad::default() {
            session.window_was_used();
        }
        let Some(game) = session.game() else {
            return session.step(&Input::default(), dt);
        };
        let mouse_look = !keyboard::is_cursor_free(game) && !session.is_browsing();
        self.input
            .update_pointer_grab(&self.link.surface.window, mouse_look);
        let (input, choices) =
            self.input
                .next_frame(game, &pad, &View::window(game.head(), size), dt);
        for choice in choices {
            session.choose(choice);
        }
        session.step(&input, dt)
    }

    /// Draws a frame. Returns whether it was presented.
    fn draw(&mut self, session: &mut Session) -> Result<bool> {
        let ui = UiState {
            help: self.input.shows_help.then_some(keyboard::HELP_LINES),
            ..UiState::default()
        };
        let window_size = self.link.visible_size();
        self.screen
            .draw_and_present(session, ui, &mut self.presenter, window_size)
    }
}
