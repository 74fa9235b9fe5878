//! `arcstep replay`: a script through the real game.

use std::path::Path;

use super::args::{Common, Replay};
use super::options::TextureMode;
use super::screenshot::ScreenshotCamera;
use crate::audio::Soundtrack;
use crate::error::Result;
use crate::files::{LineFile, OutputFiles};
use crate::game::{BackgroundTiming, Game, GameEvent};
use crate::record::{EventLog, Milestone, Script};
use crate::streaming::Setup;
use crate::terminal::{is_stdout_closed, print, warn, warn_all};

/// Standard output, and the file of `--events`.
struct EventSink {
    copy: Option<LineFile>,
    /// Files are wanted, so the run goes on when nobody reads standard output any more.
    has_files: bool,
}

impl EventSink {
    fn write(&mut self, line: &str) -> Result<()> {
        if let Some(copy) = &mut self.copy {
            copy.write(line)?;
        }
        print(line)
    }

    fn is_unread(&self) -> bool {
        !self.has_files && is_stdout_closed()
    }
}

/// Loads the level again with other marks, as play does in the background.
fn remark(setup: &mut Setup, game: &mut Game, marks: &[(String, String)]) -> Result<()> {
    let prepared = setup.with_marks(marks).load()?;
    setup.given_warnings = prepared.warnings;
    game.set_level(
        prepared.judge,
        prepared.start.unwrap_or_default(),
        prepared.things,
        true,
    );
    Ok(())
}

/// The seconds that a script lasts, at `hz` frames a second.
fn duration(script: &Script, hz: f64) -> f64 {
    let mut seconds = 0.0;
    for step in &script.steps {
        let mut frames = step.frames(hz);
        let count = frames.size_hint().0 as f64;
        seconds += frames.next().map_or(0.0, |(_, dt)| count * dt);
    }
    seconds
}

fn play(
    setup: &mut Setup,
    script: &Script,
    replay: &Replay,
    game: &mut Game,
    log: &mut EventLog,
    sink: &mut EventSink,
    soundtrack: &mut Option<Soundtrack>,
) -> Result<()> {
    let mut migration = script.migration();
    for step in &script.steps {
        if let Some(warning) = script.level_change(step, log.seconds()) {
            warn(warning);
        }
        if let Some(marks) = &step.marked {
            remark(setup, game, marks)?;
        }
        if !step.set.is_empty() {
            game.change_settings(&step.set)?;
        }
        game.choose(&step.chose);
        for (input, dt) in step.frames(replay.hz) {
            migration.apply(game, &input)?;
            game.step(&input, dt as f32)?;
            if let Some(soundtrack) = soundtrack {
                soundtrack.advance(game, dt);
            }
            for line in log.advance(game, dt) {
                sink.write(&line)?;
            }
            if replay.trace {
                sink.write(&log.frame(game))?;
            }
            if game.events().contains(&GameEvent::Quit) || sink.is_unread() {
                return Ok(());
            }
            let is_due = game.background == BackgroundTiming::AtOnce && !game.player().is_jumping();
            if is_due && game.marks() != game.things().level().catalogue.marks {
                let marks = game.marks().to_vec();
                remark(setup, game, &marks)?;
            }
        }
    }
    Ok(())
}

pub fn run(replay: &Replay, common: &Common) -> Result<()> {
    let outputs = OutputFiles::from_options(&[
        ("--events", &replay.events),
        ("--wav", &replay.wav),
        ("--shot", &replay.shot.shot),
    ]);
    let script = if replay.script == Path::new("-") {
        outputs.check_not_stdin()?;
        Script::read(None)?
    } else {
        outputs.check_not_input(&replay.script, "the script")?;
        Script::read(Some(&replay.script))?
    };
    let mut setup = common.setup_for_script(
        &replay.level,
        TextureMode::for_shot(&replay.shot.shot),
        &script.header,
    )?;
    setup.will_write(outputs)?;
    script.check_settings(&setup.settings)?;
    let wav = replay.wav.as_deref();
    let mut soundtrack = wav
        .map(|path| Soundtrack::new(path, duration(&script, replay.hz)))
        .transpose()?;
    warn_all(&script.warnings);
    setup.identifies_level = script.header.level.is_some();
    let prepared = setup.load()?;
    if let Some(warning) = prepared
        .id
        .as_ref()
        .and_then(|id| script.level_mismatch(id))
    {
        warn(warning);
    }
    if let Some(warning) = script.options_mismatch(&setup.options) {
        warn(warning);
    }
    setup.given_warnings.clone_from(&prepared.warnings);
    let mut game = prepared.into_game(&setup.settings);
    game.set_views(script.header.views.clone());
    game.clicks = script.header.clicks();
    game.background = script.header.background.unwrap_or_default();
    let camera = ScreenshotCamera::for_shot(&replay.shot, &game)?;

    let copy = replay
        .events
        .as_deref()
        .map(|path| LineFile::create(path, None));
    let mut sink = EventSink {
        copy: copy.transpose()?,
        has_files: !setup.outputs.is_empty(),
    };
    let mut log = EventLog::default();
    play(
        &mut setup,
        &script,
        replay,
        &mut game,
        &mut log,
        &mut sink,
        &mut soundtrack,
    )?;
    sink.write(&log.milestone(Milestone::End, &game))?;
    if let Some(soundtrack) = soundtrack {
        soundtrack.save()?;
    }
    if let Some(camera) = camera {
        camera.capture(&setup, &game)?;
    }
    Ok(())
}
