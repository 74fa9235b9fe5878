//! What the headset's loop and the window's loop share: the level in play, the game, and the demo.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use super::frame_count::FrameCount;
use super::notice::Notice;
use super::{compose, screenshot};
use crate::audio::Speaker;
use crate::error::{Result, printable};
use crate::game::{
    BackgroundTiming, Choice, DebugView, Demo, DemoChange, Game, GameEvent, HostState,
};
use crate::jobs::Job;
use crate::level::Level;
use crate::lighting::LevelLights;
use crate::math::Pose;
use crate::overlay::{Timings, UiState};
use crate::player::{Input, Simulation};
use crate::record::{Journal, JournalFiles, Milestone};
use crate::render::{DrawItem, Frame, GpuLevel, RenderContext};
use crate::settings::{Changes, Settings};
use crate::streaming::{
    LevelSource, LightStreamer, LoadKind, LoadedLevel, Loader, LoaderEvent, PendingLoad,
    RecentLevels, Request, Setup, display_names, file_dialog,
};
use crate::terminal::{is_shutdown_requested, print_message};

/// A frame that took longer than this, as after a pause, moves the player no further.
const MAX_STEP_SECONDS: f32 = 0.25;
/// The readout's times close this share of a change each second, so that they can be read.
const READOUT_RESPONSE: f32 = 3.0;

/// The delay before a screenshot in a headset, in which the player can view away from the menu.
const SELF_TIMER_SECONDS: f32 = 3.0;
const HEADSET_SCREENSHOT_SIZE: [u32; 2] = [1920, 1080];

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
    /// The seconds that are left until a screenshot.
    self_timer: Option<f32>,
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
            self_timer: None,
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

    /// Takes what the other threads have finished, or failed at.
    pub fn poll(&mut self) -> Result<()> {
        // A new level would cancel a jump that is under way.
        let is_jumping =
            self.is_drawn() && self.game().is_some_and(|game| game.player().is_jumping());
        while !is_jumping && let Some(event) = self.loader.next_event()? {
            match event {
                LoaderEvent::Loaded(level) => self.take_level(*level),
                LoaderEvent::ViewBuilt(view, gpu_level) => {
                    if self.debug_view == Some(view)
                        && gpu_level.is_for(&self.context)
                        && let Some(playing) = &mut self.playing
                    {
                        playing.debug_geometry = Some(gpu_level);
                        self.notice = None;
                    }
                }
                LoaderEvent::DeviceChanged(level, gpu_level) => {
                    self.set_gpu_level(level, gpu_level, LoadKind::Open);
                    self.set_debug_view(self.debug_view);
                }
                LoaderEvent::Notice(text) => self.notify(text),
            }
        }
        match Job::take_finished(&mut self.dialog) {
            Some(Ok(Some(files))) => self.open(files),
            Some(Err(error)) => {
                print_message(&error);
                self.notify(error.to_string());
            }
            Some(Ok(None)) | None => {}
        }
        if let Some(problem) = self
            .playing
            .as_mut()
            .and_then(|playing| playing.journal.take_problem())
        {
            self.notify(problem);
        }
        Ok(())
    }

    fn take_level(&mut self, loaded: LoadedLevel) {
        let LoadedLevel {
            source,
            level,
            judge,
            things,
            start,
            lights,
            gpu_level,
            kind,
            notice,
        } = loaded;
        // The menu may have changed the settings since the loader was started.
        let settings = self.settings().clone();
        let new_game = |judge, things| {
            let mut game =
                Game::with_things(Simulation::with_settings(judge, settings, start), things);
            game.background = BackgroundTiming::WhenDone;
            game
        };
        self.loads += 1;
        let id = source.id.clone();
        if let Some(playing) = &mut self.playing {
            playing.lights = lights;
            match kind {
                LoadKind::Remark => {
                    playing.game.set_level(judge, start, things, true);
                    playing.journal.log_marks(&level.catalogue.marks);
                }
                LoadKind::Reload => {
                    playing.source.likely_scale = source.likely_scale;
                    playing.game.set_level(judge, start, things, false);
                    playing.journal.log_reload(id, &playing.game);
                }
                LoadKind::Open => {
                    playing.source = source;
                    playing.game = new_game(judge, things);
                    playing.journal.log_open(id);
                }
            }
        } else {
            let game = new_game(judge, things);
            let journal = Journal::begin(self.files.clone(), self.setup.header(id, game.player()));
            self.playing = Some(Playing {
                source,
                game,
                journal,
                lights,
                gpu_level: None,
                debug_geometry: None,
            });
        }
        self.set_gpu_level(level, gpu_level, kind);
        self.demo.reset();
        self.set_debug_view(self.debug_view);
        if let Some(text) = notice {
            self.notify(text);
        }
    }

    /// Starts to draw a level. An upload for an earlier device is ignored, since the loader repeats it.
    fn set_gpu_level(&mut self, level: Arc<Level>, gpu_level: Arc<GpuLevel>, kind: LoadKind) {
        if gpu_level.is_for(&self.context)
            && let Some(playing) = &mut self.playing
        {
            self.light
                .set_level(level, playing.lights.clone(), kind != LoadKind::Open);
            playing.gpu_level = Some(gpu_level);
        }
    }

    /// Draws with another device from now on. The game stands still until the level is there.
    pub fn change_device(&mut self, context: &Arc<RenderContext>) -> Result<()> {
        let sky = self.setup.sky.as_ref();
        self.light = LightStreamer::start(&context.gpu, sky)?;
        self.context = context.clone();
        if let Some(playing) = &mut self.playing {
            playing.gpu_level = None;
            playing.debug_geometry = None;
        }
        self.loader.request(Request::ChangeDevice(context.clone()));
        Ok(())
    }

    /// Whether a level is on the GPU. Until one is, steps do nothing.
    pub fn is_drawn(&self) -> bool {
        self.playing
            .as_ref()
            .is_some_and(|playing| playing.gpu_level.is_some())
    }

    /// Opens the level that these files make up. There must be at least one.
    pub fn open(&mut self, files: Vec<PathBuf>) {
        let name = display_names(std::slice::from_ref(&files)).concat();
        self.notify(format!("Opening {}", printable(&name)));
        self.loader.request(Request::Open(files));
    }

    /// Loads the level again, as when its file changes.
    pub fn reload(&self) {
        self.loader.request(Request::Reload);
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

    pub fn toggle_debug_view(&mut self, view: DebugView) {
        self.set_debug_view(if self.debug_view == Some(view) {
            None
        } else {
            Some(view)
        });
    }

    fn set_debug_view(&mut self, view: Option<DebugView>) {
        self.debug_view = view;
        let Some(playing) = &mut self.playing else {
            return;
        };
        playing.debug_geometry = None;
        playing.game.host = HostState {
            debug_view: view,
            recent: display_names(&playing.source.recent),
            can_browse: self.window.is_some(),
            is_at_desk: self.window.is_some(),
            likely_scale: playing.source.likely_scale,
            is_scaled: playing.source.options.scale != 1.0,
        };
        self.notice = None;
        match view {
            Some(view) => {
                self.loader
                    .request(Request::ShowView(view, Box::new(self.settings().clone())));
                self.notify(match view {
                    DebugView::Solid => "Finding what is solid",
                    DebugView::Reachable => "Finding what is reachable",
                });
            }
            None => self.loader.request(Request::HideView),
        }
    }

    pub fn toggle_readout(&mut self) -> Result<()> {
        let Some(Playing { game, journal, .. }) = &mut self.playing else {
            return Ok(());
        };
        let mut settings = game.settings().clone();
        settings.hud.show = !settings.hud.show;
        let mut changes = Changes::default();
        changes.include("hud.show", &settings);
        game.change_settings(&changes)?;
        journal.log_settings(&changes);
        Ok(())
    }

    /// Queues a choice, for a key that does what a row of the menu does.
    pub fn choose(&mut self, choice: Choice) {
        if let Some(playing) = &mut self.playing {
            playing.game.choose(&[choice]);
        }
    }

    /// Does what the game leaves to the program.
    fn apply_choice(&mut self, choice: &Choice) {
        let Some(Playing { source, .. }) = &self.playing else {
            return;
        };
        match *choice {
            Choice::Look(view) => self.set_debug_view(view),
            Choice::Screenshot if self.window.is_some() => self.take_screenshot(),
            Choice::Screenshot => self.self_timer = Some(SELF_TIMER_SECONDS),
            Choice::Recent(index) => {
                if let Some(files) = source.recent.get(index) {
                    self.open(files.clone());
                }
            }
            Choice::Browse if self.dialog.is_none() => {
                self.dialog = Some(file_dialog::choose_level(source.files.first().cloned()));
            }
            Choice::Scale(scale) => {
                self.notify("Scaling the level");
                self.loader.request(Request::Rescale(scale));
            }
            _ => {}
        }
    }

    /// Has the level loaded again if its marks have changed, and remembers them for its file.
    fn follow_marks(&mut self) {
        let Some(Playing {
            source,
            game,
            journal,
            ..
        }) = &mut self.playing
        else {
            return;
        };
        if source.options.marks == game.marks() {
            return;
        }
        let (files, before, marks) = (
            source.files.clone(),
            source.options.clone(),
            game.marks().to_vec(),
        );
        source.options.marks.clone_from(&marks);
        self.loader.request(Request::Remark {
            files: files.clone(),
            marks: marks.clone(),
        });
        if !files.is_empty() && !self.setup.is_unlisted && !game.resets_for_each_wearer() {
            journal.write_later(move || {
                let mut list = RecentLevels::read()?;
                list.change_marks(&files, &before, &marks);
                list.write()
            });
        }
    }

    pub fn take_screenshot(&mut self) {
        let Some(Playing { game, journal, .. }) = &self.playing else {
            return;
        };
        let size = self.window.unwrap_or(HEADSET_SCREENSHOT_SIZE);
        let context = self.context.clone();
        let mut frame = screenshot::begin_frame(game, &context, size, &self.settings().render);
        self.add_level(&mut frame);
        let spawn_option = screenshot::spawn_option(game);
        let notice = format!("Screenshot taken: {spawn_option}");
        journal.write_later(move || screenshot::save(&frame, &context, size, &spawn_option));
        self.notify(notice);
    }

    fn update_timers(&mut self, dt: f32) {
        self.notice.take_if(|notice| notice.tick(dt));
        let Some(seconds_left) = self.self_timer.take() else {
            return;
        };
        if seconds_left > dt {
            self.self_timer = Some(seconds_left - dt);
            self.notify(format!("Screenshot in {:.0}", seconds_left.ceil()));
        } else {
            self.take_screenshot();
        }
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

    /// Adds the level and its light to a frame, or the debug view of them.
    fn add_level(&self, frame: &mut Frame) {
        let environment = &self.light.environment;
        let Some(Playing {
            lights,
            gpu_level: Some(gpu_level),
            debug_geometry,
            ..
        }) = &self.playing
        else {
            frame.environment = Some(environment.clone());
            return;
        };
        match self.debug_view.zip(debug_geometry.as_ref()) {
            None => compose::add_level(frame, gpu_level, lights, environment),
            // The collision geometry takes the level's place, in plain daylight.
            Some((DebugView::Solid, solids)) => frame.items.push(DrawItem::in_place(solids)),
            Some((DebugView::Reachable, reachable_ground)) => {
                compose::add_level(frame, gpu_level, lights, environment);
                frame.items.push(DrawItem {
                    casts_shadow: false,
                    ..DrawItem::in_place(reachable_ground)
                });
            }
        }
    }

    fn compose_game(&self, frame: &mut Frame, game: Option<&Game>, ui: &UiState) {
        let game = game.filter(|_| self.is_drawn());
        self.add_level(frame);
        if let Some(game) = game {
            compose::add_world_state(frame, game);
        }
        compose::add_overlay(frame, game, ui);
    }

    /// Fills a frame with what the player sees.
    pub fn compose(&self, frame: &mut Frame, ui: UiState) {
        let notice = match &self.notice {
            Some(notice) => Some(notice.text.as_str()),
            None if self.is_drawn() => ui.notice,
            None => Some("Loading"),
        };
        let ui = UiState {
            notice,
            interactive: true,
            timings: self.timings,
            ..ui
        };
        self.compose_game(frame, self.game(), &ui);
    }

    /// Fills a frame with what a window shows: the demo while that runs, or else what the player
    /// sees.
    pub fn compose_for_window(&self, frame: &mut Frame, ui: UiState) {
        let Some(demo) = self.demo.game() else {
            return self.compose(frame, ui);
        };
        let ui = UiState {
            banner: Some("Try me!"),
            ..UiState::default()
        };
        self.compose_game(frame, Some(demo), &ui);
    }

    /// The pose that a window's frame is seen from.
    pub fn window_camera(&self) -> Pose {
        let game = self.demo.game().or(self.game()).filter(|_| self.is_drawn());
        game.map(Game::head).unwrap_or_default()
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
