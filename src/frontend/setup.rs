//! From what the user asked for to a level that is ready to stand in.

use std::path::PathBuf;

use glam::Vec3;

use super::terminal::{warn, with_progress};
use crate::error::Result;
use crate::files::Outputs;
use crate::level::{Level, LoadOptions, Place};
use crate::math::flat;
use crate::progress::Progress;
use crate::settings::Settings;
use crate::world::World;
use crate::{Judge, app::Game};

/// Metres across.
const SMALLEST_LEVEL: f32 = 2.5;

#[derive(Clone)]
pub struct Setup {
    /// `None` for the built-in level.
    pub level: Option<PathBuf>,
    pub options: LoadOptions,
    /// As typed, with the yaw in degrees, because a recording must repeat it to the last bit.
    pub spawn: Option<[f32; 4]>,
    pub settings: Settings,
    /// Where the menu's changes are saved.
    pub config: Option<PathBuf>,
    /// What the command will write, which must be no part of the level.
    pub outputs: Outputs,
}

fn spawn_place([x, y, z, yaw]: [f32; 4]) -> Place {
    Place::new(Vec3::new(x, y, z), (yaw % 360.0).to_radians())
}

/// What to do with a model that has nowhere to stand.
#[derive(PartialEq)]
pub enum Floorless {
    Leave,
    AddGround,
}

pub struct Stage {
    pub level: Level,
    pub judge: Judge,
    pub start: Option<Place>,
    pub warnings: Vec<String>,
}

impl Stage {
    pub fn into_play(self) -> (Level, Game) {
        (
            self.level,
            Game::new(crate::Simulation::starting_at(self.judge, self.start.unwrap_or_default()), Default::default()),
        )
    }
}

impl Setup {
    /// Takes the files that the command will write, and checks them against all that is known before the level is read.
    pub fn will_write(&mut self, outputs: Outputs) -> Result<()> {
        if let Some(level) = &self.level {
            outputs.spare(level, "the level")?;
        }
        for settings in self.config.iter().chain(&crate::settings::file::default_path()) {
            outputs.spare(settings, "the settings file")?;
        }
        outputs.check()?;
        self.outputs = outputs;
        Ok(())
    }

    fn open(&self, progress: &Progress, files: &mut Vec<PathBuf>) -> Result<Level> {
        let Some(path) = &self.level else { return Level::built_in(&self.options) };
        let level = Level::open_noting(path, &self.options, progress, files)?;
        for file in files {
            self.outputs.spare(file, "part of the level")?;
        }
        Ok(level)
    }

    pub fn open_with_progress(&self) -> Result<Level> {
        with_progress("loading", |progress| self.open(progress, &mut Vec::new()))
    }

    pub fn prepare(&self, mut level: Level, floorless: Floorless) -> Result<Stage> {
        let mut judge = Judge::new(World::new(&level), self.settings.clone())?;
        let mut warnings = [level.warnings(), &complaints(&judge)].concat();
        let wanted = self.spawn.map(spawn_place);
        let mut start = crate::teleport::spawn::choose(&judge.body(), wanted, &mut warnings);
        // The top of a crate or a statue may pass the rules, but nobody opened the file to stand there.
        let is_prop =
            flat(level.bounds().size()).max_element() < SMALLEST_LEVEL && self.spawn.is_none() && level.spawn.is_none();
        if (start.is_none() || is_prop) && floorless == Floorless::AddGround {
            let viewpoint = crate::level::add_ground_plane(&mut level);
            judge = Judge::new(World::new(&level), self.settings.clone())?;
            start = judge.start(wanted.or(Some(viewpoint))).or(Some(viewpoint));
            warnings.push("there is nowhere to stand, so a ground plane was added under the model".into());
        }
        Ok(Stage { level, judge, start, warnings })
    }

    /// Loads for playing, with progress and warnings on the terminal, and lists the files that were looked for.
    pub fn load(&self, files: &mut Vec<PathBuf>) -> Result<Stage> {
        let stage = with_progress("loading", |progress| {
            // The last share stands for the collision trees.
            progress.expect(1);
            self.prepare(self.open(progress, files)?, Floorless::AddGround)
        })?;
        warn(&stage.warnings);
        Ok(stage)
    }

    pub fn load_for_play(&self) -> Result<(Level, Game)> {
        self.load(&mut Vec::new()).map(Stage::into_play)
    }
}

/// Warnings about anchors and layers that can't do what they were meant to.
pub fn complaints(judge: &Judge) -> Vec<String> {
    let mut warnings = Vec::new();
    for anchor in judge.anchors().iter().filter(|anchor| !anchor.is_usable()) {
        warnings.push(format!(
            "anchor `{}` is not where the body can stand, so nothing snaps to it; \
             move it to open ground",
            anchor.name
        ));
    }
    for name in &judge.rules().arc.ignore_layers {
        if judge.world().layer(name).is_none() {
            warnings.push(format!("arc.ignore_layers: the level has no layer `{name}`"));
        }
    }
    warnings
}
