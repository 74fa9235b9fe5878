//! What the headset's loop and the window's loop share: the level in play, the game, and the demo.

mod choices;
mod frames;
mod levels;
mod screenshots;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use super::frame_count::FrameCount;
use super::notice::Notice;
use crate::audio::Speaker;
use crate::error::Result;
use crate::game::{DebugView, Demo, DemoChange, Game, GameEvent};
use crate::jobs::Job;
use crate::lighting::LevelLights;
use crate::overlay::Timings;
use crate::player::Input;
use crate::record::{Journal, JournalFiles, Milestone};
use crate::render::{GpuLevel, RenderContext};
use crate::settings::Settings;
use crate::streaming::{LevelSource, LightStreamer, LoadStatus, Loader, PendingLoad, Setup};
use crate::terminal::{is_shutdown_requested, print_message};
use screenshots::Screenshots;

/// A frame that took longer than this, as after a pause, moves the player no further.
const MAX_STEP_SECONDS: f32 = 0.25;
/// The readout's times close this share of a change each second, so that they can be read.
const READOUT_RESPONSE: f32 = 3.0;
/// A level that has arrived fades in from black over this time.
const ARRIVAL_FADE_SECONDS: f32 = 0.6;

/// All that is needed to begin playing.
pub struct Launch {
    pub setup: Setup,
    pub first: PendingLoad,
    pub files: JournalFiles,
    pub demo: bool,
}

/// The level in play, with its game.
struct Playing {
    source: LevelSource,
    game: Game,
    journal: Journal,
    lights: LevelLights,
    /// The level on the GPU. `None` while it is on its way to another device, and nobody plays.
    gpu_level: Option<Arc<GpuLevel>>,
    /// The geometry of the debug view that was asked for, once it is ready.
    debug_geometry: Option<Arc<GpuLevel>>,
}

/// One run of play, from the first load to the end. It outlives levels, and Vulkan devices.
pub struct Session {
    /// The window's size, when play is in a window.
    pub window: Option<[u32; 2]>,
    /// How many levels have arrived, reloads included.
    pub loads: u32,
    context: Arc<RenderContext>,
    light: LightStreamer,
    loader: Loader,
    speaker: Speaker,
    dialog: Option<Job<Option<Vec<PathBuf>>>>,
    /// The level that is being opened.
    opening: Option<LoadStatus>,
    /// The opacity of the black from which a level that has arrived fades in. The game knows nothing
    /// of it, so a replay is the same.
    arrival_fade: f32,
    screenshots: Screenshots,
    setup: Setup,
    files: JournalFiles,
    /// The game and its level. `None` until the first level is there.
    playing: Option<Playing>,
    demo: Demo,
    debug_view: Option<DebugView>,
    notice: Option<Notice>,
    timings: Timings,
    quit: bool,
}

impl Session {
    pub fn new(
        Launch {
            setup,
            first,
            files,
            demo,
        }: Launch,
        context: &Arc<RenderContext>,
    ) -> Result<Self> {
        let loader = Loader::start(setup.clone(), first, context.clone());
        Ok(Self {
            window: None,
            loads: 0,
            context: context.clone(),
            dialog: None,
            opening: Some(LoadStatus::beginning(&setup.level)),
            arrival_fade: 0.0,
            screenshots: Screenshots::new(),
            light: LightStreamer::start(&context.gpu, setup.sky.as_ref())?,
            loader,
            speaker: Speaker::start(),
            setup,
            files,
            playing: None,
            demo: Demo::new(demo),
            debug_view: None,
            notice: None,
            timings: Timings::default(),
            quit: false,
        })
    }

    pub fn game(&self) -> Option<&Game> {
        Some(&self.playing.as_ref()?.game)
    }

    pub fn settings(&self) -> &Settings {
        self.game().map_or(&self.setup.settings, Game::settings)
    }

    pub fn quit(&mut self) {
        self.quit = true;
    }

    pub fn should_end(&self) -> bool {
        self.quit || is_shutdown_requested()
    }

    fn notify(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice::new(text.into()));
    }

    /// Whether a level is on the GPU. Until one is, steps do nothing.
    pub fn is_drawn(&self) -> bool {
        self.playing
            .as_ref()
            .is_some_and(|playing| playing.gpu_level.is_some())
    }

    /// Whether the level has its full textures, and all of its first bake if it wants one.
    pub fn has_settled(&self) -> bool {
        let gpu_level = self
            .playing
            .as_ref()
            .and_then(|playing| playing.gpu_level.as_ref());
        gpu_level.is_some_and(|level| level.has_all_textures())
            && (self.light.has_settled || !self.settings().render.indirect)
    }

    fn update_timers(&mut self, dt: f32) {
        // People start the program first, and then pick the headset up.
        if self.game().is_none_or(|game| game.player().has_wearer()) {
            self.notice.take_if(|notice| notice.tick(dt));
        }
        self.arrival_fade = (self.arrival_fade - dt / ARRIVAL_FADE_SECONDS).max(0.0);
        self.update_screenshots(dt);
    }

    /// Whether a file dialog is open, which needs the pointer.
    pub fn is_browsing(&self) -> bool {
        self.dialog.is_some()
    }

    pub fn demo_is_running(&self) -> bool {
        self.demo.game().is_some()
    }

    /// Notes that somebody has used the window, which ends the demo.
    pub fn window_was_used(&mut self) {
        self.demo.note_window_input();
    }

    pub fn step(&mut self, input: &Input, dt: f32) -> Result<()> {
        let dt = dt.clamp(0.0, MAX_STEP_SECONDS);
        self.update_timers(dt);
        let Some(Playing {
            game,
            journal,
            gpu_level: Some(_),
            ..
        }) = &mut self.playing
        else {
            return Ok(());
        };
        let input = input.checked();
        game.step(&input, dt)?;
        journal.log_step(game, &input, dt);
        self.speaker.advance(game, dt);
        self.quit |= game.events().contains(&GameEvent::Quit);
        match self.demo.step(game, dt)? {
            Some(DemoChange::Started) => journal.log_milestone(Milestone::DemoStart, game),
            Some(DemoChange::Ended) => journal.log_milestone(Milestone::DemoEnd, game),
            None => {}
        }
        let shown_game = self.demo.game().unwrap_or(game);
        let (head, fade) = (shown_game.output().head.position, shown_game.fade());
        self.light.set_moved_nodes(game.things().moved_nodes());
        let light_update = self.light.update(head, &game.settings().render, fade, dt);
        let chosen = game.chosen().to_vec();
        if let Err(error) = light_update {
            print_message(&error);
            self.notify(error.to_string());
        }
        for choice in &chosen {
            self.apply_choice(choice);
        }
        self.follow_marks();
        self.follow_views();
        Ok(())
    }

    /// Takes one frame's figures for the readout.
    pub fn record_timings(&mut self, frame_seconds: f32, work_began: Instant, gpu_ms: Option<f32>) {
        let share = (frame_seconds * READOUT_RESPONSE).min(1.0);
        let ease = |shown: &mut f32, now: f32| *shown += (now - *shown) * share;
        ease(&mut self.timings.frame_ms, frame_seconds * 1e3);
        ease(
            &mut self.timings.cpu_ms,
            work_began.elapsed().as_secs_f32() * 1e3,
        );
        ease(&mut self.timings.gpu_ms, gpu_ms.unwrap_or(0.0));
    }

    /// Ends the session, with the loop's own outcome taking precedence.
    pub fn close(self, outcome: Result<()>, frames: &FrameCount) -> Result<()> {
        if let Some(report) = frames.report(&self.settings().render) {
            print_message(report);
        }
        match self.playing {
            Some(Playing { game, journal, .. }) => outcome.and(journal.close(&game)),
            None => outcome,
        }
    }
}
