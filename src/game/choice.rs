//! What a player can choose, in the menu or by a key. Recordings hold these, so that the menu and
//! the keys are free to change.

use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};

use crate::level::{FilePlace, SavedView};
use crate::settings::Changes;

/// A command from the menu or a key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Choice {
    Set(Changes),
    Undo,
    Restart,
    Quit,
    Close,
    Page(MenuPage),
    /// Scrolls the menu's list down by this many rows.
    Scroll(i32),
    Overview(bool),
    /// Moves the overview's cut up by this many storeys.
    Storey(i32),
    /// Moves the overview's miniature.
    Model(Manipulation),
    /// Shows the cut of the overview that was being made in the background.
    Cut,
    /// Goes to the level's viewpoint with this index.
    Viewpoint(usize),
    Fly(bool),
    Through(bool),
    Tape(bool),
    Inspect(bool),
    /// Gives a mark to all that a pattern matches, as `--mark` does.
    Mark(String, String),
    /// Takes back the marks that have this pattern.
    Unmark(String),
    /// Puts every loose thing back.
    Tidy,
    /// Picks up the thing that the player looks at, or drops it.
    Take(bool),
    /// Throws that thing where the player looks.
    Throw,

    // What a guide at the desk does. A move comes after a cue, and always by a blink.
    /// Sends the player to the landing that is nearest to this place.
    Send(FilePlace),
    /// Takes back the player's last teleport.
    #[serde(rename = "send_back")]
    SendBack,
    /// Begins a new visitor's turn, at the start.
    #[serde(rename = "start_over")]
    StartOver,
    /// Shows a beacon at this point of the file, or none.
    Point(Option<DVec3>),
    /// Adds a viewpoint, in place of any saved one with its name.
    Save(SavedView),
    /// Removes the saved view with this name.
    Forget(String),

    // The game leaves the rest to the host, which has the files and the GPU.
    Look(Option<DebugView>),
    Screenshot,
    /// Opens the recent level with this index in the menu's list.
    Recent(usize),
    Browse,
    /// Opens the level again with this scale and no correction, and remembers that for its file.
    Scale(f32),
    /// Forgets that scale, so that the level's units and up axis are corrected if they need it.
    Correct,
}

impl Choice {
    /// The rest can be made with nobody in the headset, since a guide gets ready between visitors.
    pub fn needs_wearer(&self) -> bool {
        !matches!(
            self,
            Self::Set(_)
                | Self::Quit
                | Self::Unmark(_)
                | Self::Tidy
                | Self::Point(_)
                | Self::Save(_)
                | Self::Forget(_)
                | Self::StartOver
                | Self::Look(_)
                | Self::Recent(_)
                | Self::Browse
                | Self::Scale(_)
                | Self::Correct
        )
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MenuPage {
    #[default]
    Go,
    Tools,
    Comfort,
    Picture,
    Levels,
    /// The list of controls, which has no tab of its own.
    Controls,
    /// The guide's own page, which only the desk has.
    #[serde(skip)]
    Visit,
    /// The inspector's card, which has no tab.
    #[serde(skip)]
    Card,
}

impl MenuPage {
    /// The page whose tab this one is under.
    pub fn tab(self) -> Self {
        match self {
            Self::Controls => Self::Tools,
            page => page,
        }
    }
}

/// When work that would cost a frame, such as cutting the overview, takes hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BackgroundTiming {
    /// In the step that asks for it, which waits.
    #[default]
    AtOnce,
    /// In the first step after it is done. The game notes that as a choice, so that a recording
    /// holds the frame.
    #[serde(skip)]
    WhenDone,
    /// In the step that is given that choice.
    Recorded,
}

/// A debug view of the level.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DebugView {
    /// The collision geometry, drawn in place of the level.
    Solid,
    /// The audit's tiles, drawn over the level.
    Reachable,
}

/// A change to the miniature's transform, in stage space: a rotation and a scaling, then a
/// translation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Manipulation {
    /// The pivot of the rotation and the scaling.
    pub about: Vec3,
    /// The rotation, in degrees to the left.
    pub turn: f32,
    pub zoom: f32,
    pub slide: Vec3,
}

impl Default for Manipulation {
    fn default() -> Self {
        Self {
            about: Vec3::ZERO,
            turn: 0.0,
            zoom: 1.0,
            slide: Vec3::ZERO,
        }
    }
}
