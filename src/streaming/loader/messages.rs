//! What the frame thread and the loader say to each other.

use std::path::PathBuf;
use std::sync::Arc;

use crate::error::printable;
use crate::game::DebugView;
use crate::level::{Level, LoadOptions, Place, SavedView};
use crate::lighting::LevelLights;
use crate::progress::LoadStage;
use crate::record::LevelId;
use crate::render::{GpuLevel, RenderContext};
use crate::settings::Settings;
use crate::streaming::correction::Correction;
use crate::streaming::recent_levels::display_names;
use crate::teleport::Judge;
use crate::things::Things;

/// About how much of a load is done when its upload begins.
const FRACTION_BEFORE_UPLOAD: f32 = 0.8;

/// What the frame thread asks of the loader.
pub enum Request {
    /// Opens the level that these files make up.
    Open(Vec<PathBuf>),
    Reload,
    /// Loads the level of these files again with other marks, unless another has been opened since.
    Remark {
        files: Vec<PathBuf>,
        marks: Vec<(String, String)>,
    },
    /// Opens the same level again, and remembers the scale for it.
    Rescale(f32),
    /// Opens the same level again, and forgets the scale that was chosen for it.
    ForgetScale,
    /// Builds a debug view. Any other that is still being built is cancelled.
    ShowView(DebugView, Box<Settings>),
    HideView,
    /// Uploads the level again, for another device.
    ChangeDevice(Arc<RenderContext>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum LoadKind {
    /// The player stays where they are if the level has good ground there.
    Open,
    /// The player starts afresh, since their place means nothing in this level.
    Restart,
    /// The player stays where they are.
    Reload,
    /// So do the loose things, since only the marks have changed.
    Remark,
}

impl LoadKind {
    /// Whether the level is new to the player, and not the same one again.
    pub fn is_arrival(self) -> bool {
        matches!(self, Self::Open | Self::Restart)
    }
}

/// How far a level has come on its way to the player.
#[derive(Clone, Debug, PartialEq)]
pub struct LoadStatus {
    pub name: String,
    pub stage: &'static str,
    pub fraction: f32,
}

impl LoadStatus {
    /// The status at a stage before the upload, with this fraction of all those stages done.
    pub(super) fn at(files: &[PathBuf], stage: LoadStage, fraction: f32) -> Self {
        Self {
            name: match files {
                [] => "The courtyard".to_owned(),
                _ => printable(&display_names(&[files.to_vec()]).concat()),
            },
            stage: match stage {
                LoadStage::Reading => "Reading the file",
                LoadStage::Decoding => "Unpacking shapes and textures",
                LoadStage::Analysing => "Finding doors and rooms",
                LoadStage::Collision => "Making it solid",
                LoadStage::Start => "Finding a place to stand",
            },
            fraction: fraction * FRACTION_BEFORE_UPLOAD,
        }
    }

    pub fn beginning(files: &[PathBuf]) -> Self {
        Self::at(files, LoadStage::Reading, 0.0)
    }

    pub fn uploading(files: &[PathBuf]) -> Self {
        Self {
            stage: "Getting ready to draw",
            ..Self::at(files, LoadStage::Start, 1.0)
        }
    }
}

/// What is known of the level's file, and of the other levels that have been open.
#[derive(Default)]
pub struct LevelSource {
    /// The level's files. The built-in level has none.
    pub files: Vec<PathBuf>,
    /// The options that the level was loaded with, or has last been asked for with. They lack
    /// the correction.
    pub options: LoadOptions,
    pub correction: Option<Correction>,
    /// The saved views, as they were last remembered.
    pub views: Vec<SavedView>,
    /// Whether only the choice of the file's own scale keeps the level from being corrected.
    pub is_correction_off: bool,
    /// The level's name and hash, while recording.
    pub id: Option<LevelId>,
    pub likely_scale: Option<f32>,
    pub recent: Vec<Vec<PathBuf>>,
}

pub struct LoadedLevel {
    pub source: LevelSource,
    pub level: Arc<Level>,
    pub judge: Judge,
    pub things: Things,
    pub start: Place,
    pub lights: LevelLights,
    pub gpu_level: Arc<GpuLevel>,
    pub kind: LoadKind,
    /// A summary of the warnings, for a player who can't see the terminal.
    pub notice: Option<String>,
}

/// What the loader tells the frame thread.
pub enum LoaderEvent {
    /// A level that is being opened has come further. Reloads do not report this.
    Opening(LoadStatus),
    /// That level could not be opened. A notice follows, with the reason.
    NotOpened,
    Loaded(Box<LoadedLevel>),
    ViewBuilt(DebugView, Arc<GpuLevel>),
    /// The level has been uploaded to another device.
    DeviceChanged(Arc<Level>, Arc<GpuLevel>),
    /// Something has failed, and play goes on.
    Notice(String),
}
