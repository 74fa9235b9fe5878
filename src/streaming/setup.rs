//! Loads a level as the user's options ask, builds its collision and chooses its start.

use std::path::PathBuf;
use std::sync::Arc;

use super::correction::{self, Correction};
use super::recent_levels::RecentLevels;
use crate::body::{Body, Walker};
use crate::error::Result;
use crate::files::OutputFiles;
use crate::game::Game;
use crate::level::{
    FilePlace, Level, LoadOptions, Place, SavedView, Up, add_ground, add_ground_plane,
};
use crate::lighting::SkyImage;
use crate::math::{Bounds, horizontal_part};
use crate::plan;
use crate::player::Simulation;
use crate::progress::{LoadStage, Progress};
use crate::record::{Header, LevelId};
use crate::settings::{self, DoorMode, GroundMode, Settings, SkyChoice};
use crate::teleport::{Judge, JudgeSettings, spawn};
use crate::terminal::{print_message, warn, with_progress};
use crate::things::Things;
use crate::world::World;

/// A level that is fewer metres across is a prop. The top of a crate or a statue may pass the
/// rules, but nobody opened the file to stand there.
const MIN_LEVEL_SIZE: f32 = 2.5;
/// Further from a world's origin than this, an f32 is no longer good to a millimetre.
const MAX_PRECISE_DISTANCE: f32 = 16_384.0;

/// What the command line, the settings file and a script's header ask for.
#[derive(Clone, Default)]
pub struct Setup {
    /// The files that make up the level, or none for the built-in level.
    pub level: Vec<PathBuf>,
    pub options: LoadOptions,
    /// The scale from the command line. Unlike one that was chosen in the menu, it is for every
    /// level.
    pub given_scale: Option<f32>,
    /// Whether the scale was once chosen in the menu.
    pub scale_is_chosen: bool,
    /// Whether this run corrects a level's units and up axis, unless they are known. [`Self::options`]
    /// stay without the correction, so that each new export is judged anew.
    pub corrects_levels: bool,
    pub spawn: Option<FilePlace>,
    /// The exact place at which a recording started.
    pub recorded_start: Option<FilePlace>,
    /// Whether a load makes a [`LevelId`], for which it reads all of the level's files once more.
    pub identifies_level: bool,
    /// Whether levels stay out of the list of recent ones.
    pub is_unlisted: bool,
    /// The settings, which have been checked.
    pub settings: Settings,
    /// The image that the settings name, if the command draws.
    pub sky: Option<Arc<SkyImage>>,
    /// The file that the menu's changes are saved in.
    pub config: Option<PathBuf>,
    /// The files that the command will write, which must be no part of the level.
    pub outputs: OutputFiles,
    /// The marks from the command line, which are for every level.
    pub given_marks: Vec<(String, String)>,
    /// The views that were saved in this level.
    pub views: Vec<SavedView>,
    /// The warnings that an earlier load of the level has given, and the next need not repeat.
    pub given_warnings: Vec<String>,
}

/// What to do with a level that has nowhere to stand.
#[derive(PartialEq)]
pub enum IfFloorless {
    Leave,
    AddGround,
}

/// A level with its collision and its start.
pub struct Prepared {
    pub level: Arc<Level>,
    /// The level's loose things, if it was loaded for play.
    pub things: Things,
    /// The level's name and hash, if [`Setup::identifies_level`].
    pub id: Option<LevelId>,
    /// The level's bounds, without a ground plane that was added.
    pub bounds: Bounds,
    pub judge: Judge,
    pub start: Option<Place>,
    /// Whether the level had nowhere to stand, and was given a ground plane.
    pub has_ground_plane: bool,
    pub correction: Option<Correction>,
    pub warnings: Vec<String>,
}

impl Prepared {
    pub fn into_game(self, settings: &Settings) -> Game {
        let start = self.start.unwrap_or_default();
        let player = Simulation::with_settings(self.judge, settings.clone(), start);
        Game::with_things(player, self.things)
    }
}

/// Returns warnings about anchors and layers that can't do what they were meant to.
pub fn markup_warnings(judge: &Judge) -> Vec<String> {
    let mut warnings = Vec::new();
    for anchor in judge.anchors().iter().filter(|anchor| !anchor.is_usable()) {
        warnings.push(format!(
            "anchor `{}` is not where the body can stand, so nothing snaps to it; \
             move it to open ground",
            anchor.name
        ));
    }
    if judge.rules().is_anchors_only() && judge.viewpoints().next().is_none() {
        warnings.push(
            "teleport.reach is `anchors`, but the level has no viewpoint; mark an `anchor`, or use \
             `anywhere`"
                .into(),
        );
    }
    for name in &judge.rules().arc.ignore_layers {
        if judge.world().layer(name).is_none() {
            warnings.push(format!(
                "arc.ignore_layers: the level has no layer `{name}`"
            ));
        }
    }
    warnings
}

impl Setup {
    /// Takes the files that the command will write, and checks them against all that is known
    /// before the level is read.
    pub fn will_write(&mut self, outputs: OutputFiles) -> Result<()> {
        for level in &self.level {
            outputs.check_not_input(level, "the level")?;
        }
        for file in self.config.iter().chain(&settings::file::default_path()) {
            outputs.check_not_input(file, "the settings file")?;
        }
        if let SkyChoice::Image(path) = &self.settings.render.sky {
            outputs.check_not_input((**path).as_ref(), "the sky")?;
        }
        if let Some(list) = RecentLevels::path() {
            outputs.check_not_input(&list, "the list of recent levels")?;
        }
        outputs.check()?;
        self.outputs = outputs;
        Ok(())
    }

    /// Takes the scale that was once chosen for this level in the menu, unless one is given.
    pub fn take_chosen_scale(&mut self) {
        // A list that can't be read is reported once the level is open.
        if self.given_scale.is_none()
            && let Ok(list) = RecentLevels::read()
            && let Some(scale) = list.chosen_scale(&self.level)
        {
            if scale != self.options.scale {
                print_message(format_args!(
                    "scaling it by {scale}, as was chosen in the menu; --scale overrides that"
                ));
            }
            self.options.scale = scale;
            self.scale_is_chosen = true;
        }
    }

    /// Whether the level is corrected if it turns out to need that.
    fn may_correct(&self) -> bool {
        let is_as_in_file = self.options.scale == 1.0 && self.options.up == Up::Y;
        self.corrects_levels && is_as_in_file && !self.scale_is_chosen && !self.level.is_empty()
    }

    /// The setup that loads the level with this correction, and looks for no other.
    pub fn with_correction(&self, correction: Option<Correction>) -> Self {
        let mut setup = Self {
            corrects_levels: false,
            ..self.clone()
        };
        if let Some(correction) = correction {
            correction.apply(&mut setup.options);
        }
        setup
    }

    /// Takes the marks that were once made in play in this level, and the views that were saved.
    pub fn take_remembered(&mut self) {
        let list = RecentLevels::read().unwrap_or_default();
        self.views = list.views(&self.level);
        let remembered = list.marks(&self.level);
        if !remembered.is_empty() {
            print_message(
                "applying the changes that were made with the inspector; the menu's Tools page undoes them",
            );
        }
        self.options.marks.clone_from(&self.given_marks);
        self.options.marks.extend(
            remembered
                .into_iter()
                .filter(|it| !self.given_marks.contains(it)),
        );
    }

    /// The setup for the same level with other marks.
    pub fn with_marks(&self, marks: &[(String, String)]) -> Self {
        let mut setup = Self {
            recorded_start: None,
            identifies_level: false,
            ..self.clone()
        };
        setup.options.marks = marks.to_vec();
        setup
    }

    /// The header of a recording that starts here.
    pub fn header(&self, level: Option<LevelId>, player: &Simulation) -> Header {
        let origin = player.judge().world().origin();
        let mut header = Header::for_recording(
            level,
            &self.settings,
            &self.options,
            self.spawn,
            player.start(),
            origin,
        );
        header.views.clone_from(&self.views);
        header
    }

    fn open(&self, progress: &Progress, files: &mut Vec<PathBuf>) -> Result<Level> {
        if self.level.is_empty() {
            return Level::built_in(&self.options);
        }
        let level = Level::open_listing_files(&self.level, &self.options, progress, files)?;
        for file in files {
            self.outputs.check_not_input(file, "part of the level")?;
        }
        Ok(level)
    }

    pub fn open_with_progress(&self) -> Result<Level> {
        let progress = Progress::default();
        with_progress("loading", &progress, || {
            self.open(&progress, &mut Vec::new())
        })
    }

    /// Builds a level's collision. It adds the ground that the level lacks.
    pub fn judge(&self, level: &mut Level) -> Judge {
        self.judge_in(World::new(level), level)
    }

    fn judge_in(&self, mut world: World, level: &mut Level) -> Judge {
        // The renderer neither batches a door nor lets it occlude.
        for (index, node) in (0..).zip(&mut level.nodes) {
            node.door
                .take_if(|_| node.mover.is_none() && !world.is_door_part(index));
        }
        if self.settings.level.ground == GroundMode::Auto {
            let mut with_open_doors = self.settings.level.clone();
            with_open_doors.doors = DoorMode::Open;
            let body = Body::new(&world, &self.settings.body, &with_open_doors);
            if let Some(ground) = plan::missing_ground(&body) {
                add_ground(level, ground);
                world.add_ground(level);
            }
        }
        Judge::with_rules(world.into(), JudgeSettings::from_settings(&self.settings))
    }

    /// Builds a level's collision and chooses its start.
    pub fn prepare(&self, level: Level, floorless: IfFloorless) -> Prepared {
        self.prepare_in(World::new(&level), level, floorless)
    }

    fn prepare_in(&self, world: World, mut level: Level, floorless: IfFloorless) -> Prepared {
        let bounds = level.bounds();
        let mut judge = self.judge_in(world, &mut level);
        let mut warnings = [level.warnings(), &markup_warnings(&judge)].concat();
        let wanted = self.spawn.map(|spawn| spawn.in_world(level.origin));
        let mut start = spawn::choose(&judge.body(), wanted, &mut warnings);

        let is_small = horizontal_part(bounds.size()).max_element() < MIN_LEVEL_SIZE;
        let is_prop = is_small && wanted.is_none() && level.spawn.is_none();
        let has_ground_plane = (start.is_none() || is_prop) && floorless == IfFloorless::AddGround;
        if has_ground_plane {
            let viewpoint = add_ground_plane(&mut level);
            judge = self.judge(&mut level);
            start = judge.start(wanted.or(Some(viewpoint))).or(Some(viewpoint));
            warnings.push(
                "there is nowhere to stand, so a ground plane was added under the model".into(),
            );
        }
        if let Some(recorded) = self.recorded_start {
            let recorded = recorded.in_world(level.origin);
            let body = judge.body();
            if !body.fits(recorded.feet) || Walker::at(&body, recorded.feet).ground.is_none() {
                warnings.push(
                    "the script starts where the body can't stand; name the level that it was \
                     recorded in, or give --spawn"
                        .into(),
                );
            }
            start = Some(recorded);
        }
        if start.is_some_and(|start| start.feet.length() > MAX_PRECISE_DISTANCE) {
            warnings.push(
                "the start is so far from the rest of the level that walking \
                there is coarse; mark a spawn there, or remove the stray objects"
                    .into(),
            );
        }
        Prepared {
            level: level.into(),
            things: Things::default(),
            bounds,
            judge,
            start,
            has_ground_plane,
            correction: None,
            warnings,
            id: None,
        }
    }

    fn open_with_world(
        &self,
        progress: &Progress,
        files: &mut Vec<PathBuf>,
    ) -> Result<(Level, World)> {
        let level = self.open(progress, files)?;
        progress.begin_stage(LoadStage::Collision);
        let world = World::new(&level);
        Ok((level, world))
    }

    /// Opens the level, and again with other units or another up axis if it proves to need them.
    fn open_corrected(
        &self,
        progress: &Progress,
        files: &mut Vec<PathBuf>,
    ) -> Result<(Level, World, Option<Correction>)> {
        // Hiding a door or a ceiling must not change the units.
        if self.may_correct() && self.options.marks != self.given_marks {
            let unmarked = self.with_marks(&self.given_marks);
            let (.., correction) = unmarked.open_corrected(progress, files)?;
            let corrected = self.with_correction(correction);
            let (level, world) = corrected.open_with_world(progress, &mut Vec::new())?;
            return Ok((level, world, correction));
        }
        let (level, world) = self.open_with_world(progress, files)?;
        if self.may_correct() {
            for candidate in correction::candidates(&level, &world) {
                let setup = self.with_correction(Some(candidate.correction));
                match setup.open_with_world(progress, &mut Vec::new()) {
                    Ok((level, world)) if candidate.is_confirmed_by(&world) => {
                        return Ok((level, world, Some(candidate.correction)));
                    }
                    Ok(_) => log::debug!("{candidate:?} gives no door"),
                    // The level did open as it is, and so is not lost to a guess.
                    Err(error) => log::debug!("{candidate:?} fails: {error}"),
                }
                progress.checkpoint()?;
            }
        }
        Ok((level, world, None))
    }

    /// Loads the level for play, with progress and warnings on the terminal, and lists the level's files.
    pub(super) fn load_listing_files(
        &self,
        progress: &Progress,
        files: &mut Vec<PathBuf>,
    ) -> Result<Prepared> {
        let prepared = with_progress("loading", progress, || -> Result<Prepared> {
            // The last share stands for the collision trees.
            progress.add_total(1);
            let (level, world, correction) = self.open_corrected(progress, files)?;
            progress.begin_stage(LoadStage::Start);
            let mut prepared = self.prepare_in(world, level, IfFloorless::AddGround);
            prepared.correction = correction;
            prepared.judge.world().build_decor(&prepared.level);
            prepared.things = Things::new(prepared.level.clone(), prepared.judge.world());
            if self.identifies_level {
                prepared.id = Some(LevelId::of(&self.level, files, progress)?);
            }
            Ok(prepared)
        })?;
        prepared
            .warnings
            .iter()
            .filter(|it| !self.given_warnings.contains(it))
            .for_each(warn);
        Ok(prepared)
    }

    pub fn load(&self) -> Result<Prepared> {
        self.load_listing_files(&Progress::default(), &mut Vec::new())
    }
}
