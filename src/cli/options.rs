//! Merges the command line, the settings file and a script's header into a `Setup`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::args::Common;
use crate::error::{Error, Problem, Result};
use crate::files::OutputFiles;
use crate::level::FilePlace;
use crate::level::LoadOptions;
use crate::lighting::SkyImage;
use crate::record::Header;
use crate::settings::Settings;
use crate::settings::file::{self, SettingsFile};
use crate::streaming::Setup;
use crate::terminal::warn_all;

/// Whether a command needs a level's images. Decoding them is most of a load.
#[derive(Clone, Copy, PartialEq)]
pub enum TextureMode {
    Skip,
    /// Reads the images only to warn of broken ones.
    Check,
    Decode,
}

impl TextureMode {
    pub fn for_shot(shot: &Option<PathBuf>) -> Self {
        if shot.is_some() {
            Self::Decode
        } else {
            Self::Skip
        }
    }
}

/// A file that is named twice, as by `main.ifc *.ifc`, would put every face on top of itself.
fn without_repeats(files: &[PathBuf]) -> Vec<PathBuf> {
    let mut seen = HashSet::new();
    let is_new = |file: &&PathBuf| seen.insert(file.canonicalize().unwrap_or(file.to_path_buf()));
    files.iter().filter(is_new).cloned().collect()
}

impl Common {
    pub fn setup(&self, level: &[PathBuf], textures: TextureMode) -> Result<Setup> {
        let config = self.config.clone().or_else(file::default_path);
        self.merge(level, textures, &Header::default(), config)
    }

    /// Builds the setup for a replay. The script's header replaces the user's settings file, and
    /// the command line overrides both.
    pub fn setup_for_script(
        &self,
        level: &[PathBuf],
        textures: TextureMode,
        header: &Header,
    ) -> Result<Setup> {
        self.merge(level, textures, header, self.config.clone())
    }

    fn merge(
        &self,
        level: &[PathBuf],
        textures: TextureMode,
        header: &Header,
        config: Option<PathBuf>,
    ) -> Result<Setup> {
        let scripted_scale = header.scale.unwrap_or(1.0);
        let scripted_up = header.up().unwrap_or_default();
        let spawn = self.spawn.or(header.spawn);
        let options = LoadOptions {
            scale: self.scale.unwrap_or(scripted_scale),
            up: self.up.unwrap_or(scripted_up),
            marks: [&header.marks[..], &self.mark].concat(),
            textures: textures != TextureMode::Skip,
            validate_only: textures == TextureMode::Check,
            near_origin: true,
            start: spawn.map(FilePlace::point),
        };
        // `--spawn` overrides the recorded start, which also means nothing once the scale or up
        // axis differs.
        let keeps_start =
            self.spawn.is_none() && options.scale == scripted_scale && options.up == scripted_up;
        let settings = self.settings(header.settings()?, config.as_deref())?;
        Ok(Setup {
            sky: match textures {
                TextureMode::Check | TextureMode::Decode => {
                    SkyImage::from_settings(&settings.render)?
                }
                TextureMode::Skip => None,
            },
            given_scale: self.scale,
            scale_is_chosen: false,
            corrects_levels: false,
            level: without_repeats(level),
            options,
            spawn,
            recorded_start: if keeps_start { header.start } else { None },
            identifies_level: false,
            is_unlisted: false,
            settings,
            config,
            outputs: OutputFiles::default(),
            given_marks: self.mark.clone(),
            views: Vec::new(),
            given_warnings: Vec::new(),
        })
    }

    fn read_settings_file(&self, path: &Path, settings: &mut Settings) -> Result<SettingsFile> {
        match file::load(path, settings)? {
            Some(file) => Ok(file),
            // The user's own file need not exist, but one named by `--config` must.
            None if self.config.is_none() => Ok(SettingsFile::default()),
            None => {
                let error = Error::input(
                    "no such settings file",
                    "check the name, or create it empty",
                );
                Err(error
                    .with_problem(Problem::MissingFile(path.to_owned()))
                    .at(path.display()))
            }
        }
    }

    fn settings(&self, mut settings: Settings, config: Option<&Path>) -> Result<Settings> {
        let mut file = SettingsFile::default();
        if let Some(path) = config {
            file = self.read_settings_file(path, &mut settings)?;
        }
        warn_all(&file.warnings);
        for change in &self.set {
            let changed = match change.split_once('=') {
                Some((key, value)) => settings.set(key, value),
                None => Err(Error::input(
                    "has no `=`",
                    "write a key and a value, such as arc.speed=8",
                )),
            };
            changed.map_err(|error| error.at(format!("--set {change}")))?;
        }
        let Some(conflict) = settings.conflict() else {
            return Ok(settings);
        };
        let location = match (config, file.line_of(conflict.keys)) {
            (Some(path), Some(line)) => format!("{}: line {line}", path.display()),
            _ if self.set.is_empty() => "the script's header".into(),
            _ => "--set".into(),
        };
        Err(conflict.error.at(location))
    }
}
