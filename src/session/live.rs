//! What the headset's loop and the window's loop share: the level in play, the game, and the demo.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use image::RgbImage;

use super::frame_count::FrameCount;
use super::loader::{Arrival, LoadedLevel, Loader, News, Request};
use super::looks::Look;
use super::painter::Scene;
use super::setup::Setup;
use super::watch::Loading;
use crate::app::{Demo, DemoChange, Game, GameEvent, MenuRules};
use crate::error::{Result, printable};
use crate::files;
use crate::overlay::{Chrome, Timings};
use crate::player::{Input, Simulation, Stance};

use crate::record::{Journal, JournalFiles, Milestone};
use crate::render::{GpuLevel, Pass};
use crate::settings::{Changes, Settings};
use crate::terminal::{interrupted, say};

/// A notice stays for these seconds, and longer by the time that it takes to read.
const NOTICE_SECONDS: f32 = 3.0;
const CHARACTERS_READ_A_SECOND: f32 = 15.0;
/// A frame that took longer than this, as after a pause, moves the player no further.
const LONGEST_STEP: f32 = 0.25;
/// The readout's times close this share of a change each second, so that they can be read.
const READOUT_RESPONSE: f32 = 3.0;

/// All that is needed to begin playing.
pub struct Launch {
    pub setup: Setup,
    pub first: Loading,
    pub files: JournalFiles,
    pub demo: bool,
}

struct Playing {
    game: Game,
    journal: Journal,
    drawn: Arc<GpuLevel>,
    /// The look that was asked for, once it is ready.
    look: Option<Arc<GpuLevel>>,
}

struct Notice {
    text: String,
    seconds_left: f32,
}

pub struct Session {
    loader: Loader,
    setup: Setup,
    files: JournalFiles,
    /// `None` until the first level is there.
    playing: Option<Playing>,
    demo: Demo,
    look: Option<Look>,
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
        pass: &Arc<Pass>,
    ) -> Result<Self> {
        Ok(Self {
            loader: Loader::start(setup.clone(), first, pass.clone())?,
            setup,
            files,
            playing: None,
            demo: Demo::new(demo),
            look: None,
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
        self.quit || interrupted()
    }

    fn notify(&mut self, text: impl Into<String>) {
        let text = text.into();
        let seconds_left = NOTICE_SECONDS + text.len() as f32 / CHARACTERS_READ_A_SECOND;
        self.notice = Some(Notice { text, seconds_left });
    }

    /// Takes what the other threads have finished, or failed at.
    pub fn take_news(&mut self) -> Result<()> {
        while let Some(news) = self.loader.news() {
            match news {
                News::Level(level) => self.take_level(*level),
                News::Look(look, drawn) => {
                    if self.look == Some(look)
                        && let Some(playing) = &mut self.playing
                    {
                        playing.look = Some(drawn);
                        self.notice = None;
                    }
                }
                News::Notice(text) => self.notify(text),
                News::Fatal(error) => return Err(error),
            }
        }
        if let Some(trouble) = self
            .playing
            .as_ref()
            .and_then(|playing| playing.journal.trouble())
        {
            self.notify(trouble);
        }
        Ok(())
    }

    fn take_level(&mut self, level: LoadedLevel) {
        let LoadedLevel {
            judge,
            start,
            drawn,
            arrival,
            notice,
        } = level;
        // The menu may have changed the settings since the loader was started.
        let settings = self.settings().clone();
        let new_game = |judge| {
            Game::new(
                Simulation::with_settings(judge, settings, start),
                MenuRules::default(),
            )
        };
        if let Some(playing) = &mut self.playing {
            playing.drawn = drawn;
            if arrival == Arrival::Reloaded {
                playing.game.set_judge(judge, start);
                playing.journal.note(Milestone::Reload, &playing.game);
            } else {
                playing.game = new_game(judge);
            }
        } else {
            let game = new_game(judge);
            let journal = Journal::begin(self.files.clone(), self.setup.header(game.player()));
            self.playing = Some(Playing {
                game,
                journal,
                drawn,
                look: None,
            });
        }
        self.demo.forget_level();
        self.notice = None;
        self.show(self.look);
        if let Some(text) = notice {
            self.notify(text);
        }
    }

    pub fn open(&mut self, path: PathBuf) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        self.notify(format!("Opening {}", printable(&name)));
        self.loader.ask(Request::Open(path));
    }

    pub fn toggle_look(&mut self, look: Look) {
        if self.look == Some(look) {
            self.notice = None;
            self.show(None);
        } else {
            self.show(Some(look));
        }
    }

    fn show(&mut self, look: Option<Look>) {
        self.look = look;
        let Some(playing) = &mut self.playing else {
            return;
        };
        playing.look = None;
        match look {
            Some(look) => {
                self.loader
                    .ask(Request::Show(look, Box::new(self.settings().clone())));
                self.notify(look.notice());
            }
            None => self.loader.ask(Request::StopShowing),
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
        journal.note_settings(&changes);
        Ok(())
    }

    /// Saves a picture in the working folder, and says how to start where it was taken.
    pub fn save_screenshot(&mut self, picture: RgbImage) {
        let Some(playing) = &self.playing else { return };
        let Stance { feet, yaw, .. } = playing.game.output().stance;
        let feet = playing.game.world().origin() + feet.as_dvec3();
        let spawn = format!(
            "--spawn {:.3},{:.3},{:.3},{:.1}",
            feet.x,
            feet.y,
            feet.z,
            yaw.to_degrees()
        );
        let notice = format!("Screenshot: {spawn}");
        playing.journal.write_later(move || {
            let mut names = (1..).map(|number| format!("arcstep-{number:03}.png"));
            let name = names
                .find(|name| Path::new(name).symlink_metadata().is_err())
                .unwrap_or_default();
            files::write_png(name.as_ref(), &picture)?;
            say(format_args!("saved {name}; start here with {spawn}"));
            Ok(())
        });
        self.notify(notice);
    }

    pub fn demo_is_running(&self) -> bool {
        self.demo.game().is_some()
    }

    /// Any use of the window ends the demo.
    pub fn window_was_used(&mut self) {
        self.demo.window_was_used();
    }

    pub fn step(&mut self, input: &Input, dt: f32) -> Result<()> {
        let dt = dt.clamp(0.0, LONGEST_STEP);
        if let Some(notice) = &mut self.notice {
            notice.seconds_left -= dt;
        }
        self.notice.take_if(|notice| notice.seconds_left <= 0.0);
        let Some(Playing { game, journal, .. }) = &mut self.playing else {
            return Ok(());
        };
        let input = input.checked();
        game.step(&input, dt)?;
        journal.note_step(game, &input, dt);
        self.quit |= game.events().contains(&GameEvent::Quit);
        match self.demo.step(game, dt)? {
            Some(DemoChange::Started) => journal.note(Milestone::DemoStart, game),
            Some(DemoChange::Ended) => journal.note(Milestone::DemoEnd, game),
            None => {}
        }
        Ok(())
    }

    /// Takes one frame's figures for the readout.
    pub fn note_times(&mut self, frame_seconds: f32, work_began: Instant, gpu_ms: Option<f32>) {
        let share = (frame_seconds * READOUT_RESPONSE).min(1.0);
        let ease = |shown: &mut f32, now: f32| *shown += (now - *shown) * share;
        ease(&mut self.timings.frame_ms, frame_seconds * 1e3);
        ease(
            &mut self.timings.cpu_ms,
            work_began.elapsed().as_secs_f32() * 1e3,
        );
        ease(&mut self.timings.gpu_ms, gpu_ms.unwrap_or(0.0));
    }

    fn scene_of<'a>(&'a self, game: Option<&'a Game>, chrome: Chrome<'a>) -> Scene<'a> {
        let mut scene = Scene {
            game,
            level: None,
            tiles: None,
            settings: &self.settings().render,
            chrome,
        };
        if let Some(playing) = &self.playing {
            scene.level = Some(&playing.drawn);
            match (self.look, &playing.look) {
                (Some(Look::Solid), Some(solids)) => scene.level = Some(solids),
                (Some(Look::Reachable), Some(tiles)) => scene.tiles = Some(tiles),
                _ => {}
            }
        }
        scene
    }

    /// What the player sees.
    pub fn scene<'a>(&'a self, chrome: Chrome<'a>) -> Scene<'a> {
        let notice = match (&self.notice, &self.playing) {
            (Some(notice), _) => Some(notice.text.as_str()),
            (None, None) => Some("Loading"),
            (None, Some(_)) => None,
        };
        self.scene_of(
            self.game(),
            Chrome {
                notice,
                interactive: true,
                timings: self.timings,
                ..chrome
            },
        )
    }

    /// What the window shows instead, while the demo runs.
    pub fn demo_scene(&self) -> Option<Scene<'_>> {
        let chrome = Chrome {
            banner: Some("Try me!"),
            ..Chrome::default()
        };
        Some(self.scene_of(Some(self.demo.game()?), chrome))
    }

    /// Ends the session, with the loop's own outcome taking precedence.
    pub fn close(self, outcome: Result<()>, frames: &FrameCount) -> Result<()> {
        if let Some(report) = frames.report(&self.settings().render) {
            say(report);
        }
        match self.playing {
            Some(Playing { game, journal, .. }) => outcome.and(journal.close(&game)),
            None => outcome,
        }
    }
}
