//! `arcstep replay`: a script through the real simulation.

use std::io::Write;

use super::args::{Common, Replay, Shot};
use crate::error::Result;
use crate::files;
use crate::frontend::events::EventLog;
use crate::frontend::script::Script;
use crate::frontend::terminal::print;
use crate::frontend::{offscreen::Offscreen, painter::Scene};
use crate::level::Level;
use crate::{Event, app::Game};

pub fn run(replay: &Replay, common: &Common) -> Result<()> {
    let script = Script::read(&replay.script)?;
    let mut setup = common.setup_from(replay.level.clone(), replay.shot.shot.is_some(), Some(&script.header))?;
    let outputs = files::Outputs::named(&[("--events", &replay.events), ("--shot", &replay.shot.shot)]);
    if replay.script == std::path::Path::new("-") {
        outputs.spare_standard_input()?;
    } else {
        outputs.spare(&replay.script, "the script")?;
    }
    setup.will_write(outputs)?;
    script.check_settings(&setup.settings).map_err(|error| error.at(replay.script.display()))?;
    let (level, mut simulation) = setup.load_for_play()?;
    let camera = Camera::for_shot(&replay.shot, &simulation)?;
    let mut copy = replay.events.as_ref().map(|path| files::begin(path, b"").map(|file| (path, file))).transpose()?;
    let mut emit = |line: String| {
        copy.iter_mut()
            .try_for_each(|(path, file)| writeln!(file, "{line}").map_err(|error| files::unwritable(path, error)))?;
        print(line)
    };
    let mut log = EventLog::default();
    'script: for cue in &script.cues {
        if !cue.set.is_empty() {
            let changed = simulation.change_settings(&cue.set);
            changed.map_err(|error| error.at(format!("{}: line {}", replay.script.display(), cue.line)))?;
        }
        for (input, dt) in cue.frames(replay.hz) {
            simulation.step(&input, dt as f32)?;
            log.advance(&simulation, dt).try_for_each(&mut emit)?;
            if replay.trace {
                emit(log.frame(&simulation))?;
            }
            if simulation.events().contains(&crate::app::GameEvent::Quit) {
                break 'script;
            }
        }
    }
    emit(log.end(&simulation))?;
    camera.map_or(Ok(()), |camera| camera.shoot(&level, &simulation))
}

/// Takes the picture that `--shot` asks for. It is made first, so that a missing GPU is reported before the run.
pub struct Camera<'a> {
    offscreen: Offscreen,
    shot: &'a Shot,
}

impl<'a> Camera<'a> {
    pub fn for_shot(shot: &'a Shot, simulation: &Game) -> Result<Option<Self>> {
        let camera = |_| {
            Ok(Self { offscreen: Offscreen::new(shot.size(), shot.stereo, simulation.settings().render.msaa)?, shot })
        };
        shot.shot.as_ref().map(camera).transpose()
    }

    pub fn shoot(mut self, level: &Level, simulation: &Game) -> Result<()> {
        let drawn = self.offscreen.upload(level)?;
        let scene = Scene::of(simulation, &drawn, self.shot.stereo);
        self.offscreen.draw(&scene, simulation.output().head)?;
        self.shot.shot.iter().try_for_each(|path| files::write_png(path, &self.offscreen.picture()?))
    }
}
