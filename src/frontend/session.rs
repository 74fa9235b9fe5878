//! What the headset's loop and the window's loop share: the level in play, the player, and the exhibition's demo.

use std::sync::Arc;
use std::time::Instant;

use super::journal::Journal;
use super::loader::{FirstLoad, Loader, Look, News, Request};
use super::painter::Scene;
use super::setup::Setup;
use super::terminal::{interrupted, say};
use crate::app::{Demo, DemoChange};
use crate::error::Result;
use crate::level::Place;
use crate::overlay::{Chrome, Timings};
use crate::render::{GpuLevel, Pass};
use crate::settings::Settings;
use crate::{Event, Input, Judge, app::Game};

const NOTICE_SECONDS: f32 = 6.0;
/// A frame that took longer than this, as after a pause, moves the player no further.
const LONGEST_STEP: f32 = 0.25;

pub struct Plan {
    pub setup: Setup,
    pub first: FirstLoad,
    pub journal: Journal,
    pub demo: bool,
}

struct Playing {
    simulation: Game,
    start: Place,
    drawn: Arc<GpuLevel>,
    other_look: Option<Arc<GpuLevel>>,
}

pub struct Session {
    loader: Loader,
    pub journal: Journal,
    playing: Option<Playing>,
    demo: Demo,
    settings: Settings,
    look: Look,
    notice: Option<(String, f32)>,
    timings: Timings,
    pub quit: bool,
}

impl Session {
    pub fn new(Plan { setup, first, journal, demo }: Plan, pass: &Arc<Pass>) -> Self {
        Self {
            settings: setup.settings.clone(),
            loader: Loader::start(setup, first, pass.clone()),
            journal,
            playing: None,
            demo: Demo::new(demo),
            look: Look::Normal,
            notice: None,
            timings: Timings::default(),
            quit: false,
        }
    }

    pub fn simulation(&self) -> Option<&Game> {
        self.playing.as_ref().map(|playing| &playing.simulation)
    }

    pub fn settings(&self) -> &Settings {
        self.simulation().map_or(&self.settings, Game::settings)
    }

    pub fn should_end(&self) -> bool {
        self.quit || interrupted()
    }

    pub fn notify(&mut self, text: impl Into<String>) {
        self.notice = Some((text.into(), NOTICE_SECONDS));
    }

    /// Takes what the loader has finished.
    pub fn take_news(&mut self) -> Result<()> {
        while let Ok(news) = self.loader.news.try_recv() {
            match news {
                News::Level { judge, start, drawn, is_new } => self.take_level(*judge, start, drawn, is_new)?,
                News::Look(look, drawn) => {
                    if let Some(playing) = self.playing.as_mut().filter(|_| look == self.look) {
                        (playing.other_look, self.notice) = (Some(drawn), None);
                    }
                }
                News::Notice(text) => self.notify(text),
                News::Fatal(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn take_level(&mut self, judge: Judge, start: Place, drawn: Arc<GpuLevel>, is_new: bool) -> Result<()> {
        // The menu may have changed the settings since the loader was started.
        let judge = Judge::new(judge.world().clone(), self.settings().clone())?;
        let old = self.playing.take();
        // Freeing a large level takes longer than a frame, so its last owner is another thread.
        let garbage = (
            old.as_ref().map(|old| (old.drawn.clone(), old.simulation.player().judge().world().clone())),
            self.demo.forget_level(),
        );
        let simulation = match old.filter(|_| !is_new) {
            Some(Playing { mut simulation, .. }) => {
                simulation.set_judge(judge, start);
                self.journal.mark("reload", &simulation);
                simulation
            }
            None => Game::new(crate::Simulation::starting_at(judge, start), Default::default()),
        };
        self.journal.later(move || drop(garbage));
        (self.playing, self.notice) = (Some(Playing { simulation, start, drawn, other_look: None }), None);
        let look = std::mem::take(&mut self.look);
        self.toggle_look(look);
        Ok(())
    }

    pub fn open(&mut self, path: std::path::PathBuf) {
        self.notify(format!(
            "Opening {}",
            crate::error::printable(&path.file_name().unwrap_or_default().to_string_lossy())
        ));
        self.loader.ask(Request::Open(path));
    }

    pub fn toggle_look(&mut self, look: Look) {
        self.look = if self.look == look { Look::Normal } else { look };
        self.playing.iter_mut().for_each(|playing| playing.other_look = None);
        if self.look != Look::Normal {
            self.loader.ask(Request::Show(look, Box::new(self.settings().clone())));
            self.notify(if look == Look::Solid { "Finding what is solid" } else { "Finding what is reachable" });
        }
    }

    pub fn toggle_readout(&mut self) -> Result<()> {
        let Some(Playing { simulation, .. }) = &mut self.playing else { return Ok(()) };
        let mut settings = simulation.settings().clone();
        settings.hud.show ^= true;
        simulation.change_settings(&crate::settings::Changes::all(&settings))?;
        self.journal.note_setting(simulation, "hud.show");
        Ok(())
    }

    /// Any use of the window ends the demo. Returns whether one was running.
    pub fn window_was_used(&mut self) -> bool {
        self.demo.window_was_used();
        self.demo.game().is_some()
    }

    pub fn step(&mut self, input: &Input, dt: f32) -> Result<()> {
        let dt = dt.clamp(0.0, LONGEST_STEP);
        self.notice = self.notice.take().map(|(text, left)| (text, left - dt)).filter(|(_, left)| *left > 0.0);
        let Some(Playing { simulation, .. }) = &mut self.playing else { return Ok(()) };
        self.journal.step(simulation, input, dt)?;
        self.quit |= simulation.events().contains(&crate::app::GameEvent::Quit);
        if let Some(change) = self.demo.step(simulation, dt)? {
            self.journal.mark(if change == DemoChange::Started { "demo_start" } else { "demo_end" }, simulation);
        }
        Ok(())
    }

    /// Smooths the figures of the readout, so that they can be read.
    pub fn note_times(&mut self, frame_seconds: f32, work_began: Instant, gpu_ms: Option<f32>) {
        let ease = |shown: &mut f32, now: f32| *shown += (now - *shown) * (frame_seconds * 3.0).min(1.0);
        ease(&mut self.timings.frame_ms, frame_seconds * 1e3);
        ease(&mut self.timings.cpu_ms, work_began.elapsed().as_secs_f32() * 1e3);
        ease(&mut self.timings.gpu_ms, gpu_ms.unwrap_or(0.0));
    }

    fn scene_of<'a>(&'a self, simulation: Option<&'a Game>, chrome: Chrome<'a>) -> Scene<'a> {
        let drawn = self.playing.as_ref().map(|playing| playing.other_look.as_ref().unwrap_or(&playing.drawn));
        Scene { game: simulation, level: drawn, tiles: None, settings: &self.settings().render, chrome }
    }

    /// What the player sees.
    pub fn scene<'a>(&'a self, chrome: Chrome<'a>) -> Scene<'a> {
        let notice =
            self.notice.as_ref().map(|(text, _)| text.as_str()).or(self.playing.is_none().then_some("Loading"));
        self.scene_of(self.simulation(), Chrome { notice, interactive: true, timings: self.timings, ..chrome })
    }

    /// What the window shows instead, while the demo runs.
    pub fn demo_scene(&self) -> Option<Scene<'_>> {
        let demo = self.demo.game()?;
        Some(self.scene_of(Some(demo), Chrome { banner: Some("Try me!"), ..Chrome::default() }))
    }

    /// Ends the session, with the loop's own outcome taking precedence.
    pub fn close(self, outcome: Result<()>, frames: &FrameCount) -> Result<()> {
        frames.report(self.settings()).into_iter().for_each(say);
        let Self { journal, playing, .. } = self;
        outcome.and(journal.close(playing.as_ref().map(|playing| &playing.simulation)))
    }
}

/// How many frames came later than the display wanted them.
#[derive(Default)]
pub struct FrameCount {
    shown: u64,
    missed: u64,
}

impl FrameCount {
    pub fn note(&mut self, seconds: f32, period: f32) {
        self.shown += 1;
        self.missed += ((seconds / period).round() as u64).saturating_sub(1);
    }

    fn report(&self, settings: &Settings) -> Option<String> {
        let help = match settings.render {
            crate::settings::RenderSettings { culling: false, .. } => "render.culling=true".into(),
            crate::settings::RenderSettings { lod: false, .. } => "render.lod=true".into(),
            crate::settings::RenderSettings { scale: 0.65.., .. } => {
                format!("render.scale={:.2}", settings.render.scale * 0.75)
            }
            crate::settings::RenderSettings { shadows: true, .. } => "render.shadows=false".into(),
            _ => format!("render.msaa={}", (settings.render.msaa / 2).max(1)),
        };
        (self.missed > 0)
            .then(|| format!("missed {} of {} frames; --set {help} would help", self.missed, self.shown + self.missed))
    }
}

#[test]
fn missed_frames_are_reported_with_a_setting_that_would_help() {
    let mut frames = FrameCount::default();
    [0.011, 0.012].into_iter().for_each(|seconds| frames.note(seconds, 0.011));
    assert_eq!(frames.report(&Settings::default()), None);
    frames.note(0.033, 0.011);
    assert_eq!(
        frames.report(&Settings::default()).unwrap(),
        "missed 2 of 5 frames; --set render.scale=0.75 would help"
    );
}
