//! `arcstep replay`: a script through the real game.

use std::path::Path;

use super::args::{Common, Replay};
use super::camera::Camera;
use super::options::Textures;
use crate::app::{Game, GameEvent};
use crate::error::Result;
use crate::files::{LineFile, Outputs};
use crate::record::{EventLog, Milestone, Script};
use crate::terminal::{print, reader_has_gone, warn_of_all};

/// Standard output, and the file of `--events`.
struct Audience {
    copy: Option<LineFile>,
    /// Files are wanted, so the run goes on when nobody reads standard output any more.
    has_files: bool,
}

impl Audience {
    fn tell(&mut self, line: &str) -> Result<()> {
        if let Some(copy) = &mut self.copy {
            copy.write(line)?;
        }
        print(line)
    }

    fn has_left(&self) -> bool {
        !self.has_files && reader_has_gone()
    }
}

fn perform(
    script: &Script,
    replay: &Replay,
    game: &mut Game,
    log: &mut EventLog,
    audience: &mut Audience,
) -> Result<()> {
    for cue in &script.cues {
        if !cue.set.is_empty() {
            game.change_settings(&cue.set)?;
        }
        game.choose(&cue.chose);
        for (input, dt) in cue.frames(replay.hz) {
            game.step(&input, dt as f32)?;
            for line in log.advance(game, dt) {
                audience.tell(&line)?;
            }
            if replay.trace {
                audience.tell(&log.frame(game))?;
            }
            if game.events().contains(&GameEvent::Quit) || audience.has_left() {
                return Ok(());
            }
        }
    }
    Ok(())
}

pub fn run(replay: &Replay, common: &Common) -> Result<()> {
    let outputs = Outputs::named(&[("--events", &replay.events), ("--shot", &replay.shot.shot)]);
    let script = if replay.script == Path::new("-") {
        outputs.spare_standard_input()?;
        Script::read(None)?
    } else {
        outputs.spare(&replay.script, "the script")?;
        Script::read(Some(&replay.script))?
    };
    let mut setup = common.setup_for_script(
        &replay.level,
        Textures::for_shot(&replay.shot.shot),
        &script.header,
    )?;
    setup.will_write(outputs)?;
    script.check_settings(&setup.settings)?;
    warn_of_all(&script.warnings);
    let (level, mut game) = setup
        .load()?
        .into_game(&setup.settings, script.header.menu_rules());
    let camera = Camera::for_shot(&replay.shot, &game)?;

    let copy = replay
        .events
        .as_deref()
        .map(|path| LineFile::create(path, None));
    let mut audience = Audience {
        copy: copy.transpose()?,
        has_files: !setup.outputs.is_empty(),
    };
    let mut log = EventLog::default();
    perform(&script, replay, &mut game, &mut log, &mut audience)?;
    audience.tell(&log.milestone(Milestone::End, &game))?;
    if let Some(camera) = camera {
        camera.shoot(&setup, level, &game)?;
    }
    Ok(())
}
