//! The frame loop for play in a window.

mod cursor;
mod gamepad;
mod keyboard;
mod orbit;
mod pace;
mod signals;

use std::sync::Arc;
use std::time::Instant;

use super::screen::Screen;
use super::window::{Display, WindowLink};
use crate::error::Result;
use crate::overlay::Chrome;
use crate::player::Input;
use crate::render::{Gpu, Pass, Presenter, View};
use crate::session::{FrameCount, Launch, Session};
use gamepad::{Pad, Pads};
use pace::Pace;
use signals::WindowInput;

pub fn play(display: Display, gpu: Arc<Gpu>, size: [u32; 2], launch: Launch) -> Result<()> {
    display.run(size, |link| {
        let link = link?;
        let pass = Pass::offscreen(&gpu, 1, launch.setup.settings.render.msaa)?;
        let mut desktop = Desktop {
            screen: Screen::new(&pass)?,
            presenter: link.surface.presenter(&gpu)?,
            link,
            input: WindowInput::default(),
            pads: Pads::connect(),
            count: FrameCount::default(),
        };
        let mut session = Session::new(launch, &pass)?;
        let outcome = desktop.run(&mut session);
        session.close(outcome, &desktop.count)
    })
}

/// The state of the window's frame loop. Fields drop in order: what draws, then what is drawn to.
struct Desktop {
    screen: Screen,
    presenter: Presenter,
    link: WindowLink,
    input: WindowInput,
    pads: Pads,
    count: FrameCount,
}

impl Desktop {
    fn run(&mut self, session: &mut Session) -> Result<()> {
        let mut pacer = Pace::default();
        let mut last = Instant::now();
        let mut has_played = false;
        while !session.should_end() {
            self.screen.painter.renderer.wait_for_room()?;
            let start = Instant::now();
            let dt = (start - last).as_secs_f32();
            last = start;
            self.step(session, dt)?;
            pacer.before_the_frame(&self.link);
            let presented = self.draw(session)?;
            session.note_times(dt, start, self.screen.painter.renderer.stats.gpu_ms);
            if presented && !pacer.is_unwanted && session.game().is_some() {
                self.count.note(dt, pacer.period());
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
        self.link.pump(session, |signal, session| {
            self.input.take(signal, session, size)
        })?;
        session.window = Some(size);
        session.take_news()?;
        let pad = self.pads.poll();
        if pad != Pad::default() {
            session.window_was_used();
        }
        let Some(game) = session.game() else {
            return session.step(&Input::default(), dt);
        };
        let mouse_look = !keyboard::frees_the_cursor(game) && !session.is_browsing();
        self.input
            .hold_pointer(&self.link.surface.window, mouse_look);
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
        let ui = Chrome {
            help: self.input.shows_help.then_some(keyboard::KEYS),
            ..Chrome::default()
        };
        let scene = session.demo_scene().unwrap_or_else(|| session.scene(ui));
        self.screen
            .show(&scene, &mut self.presenter, self.link.visible_size())
    }
}
