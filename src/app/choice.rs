//! What a player can choose, in the menu or by a key. Recordings hold these, so that the menu and
//! the keys are free to change.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::settings::Changes;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Choice {
    Set(Changes),
    Undo,
    Restart,
    Quit,
    Close,
    Page(MenuPage),
    /// Rows down the menu's list.
    Scroll(i32),
    Overview(bool),
    /// Storeys up, for the overview's cut.
    Storey(i32),
    Model(Handling),
    /// By its place among the level's.
    Viewpoint(usize),
    Fly(bool),
    Through(bool),
    Tape(bool),

    // The game leaves the rest to whoever has the files and the GPU.
    Look(Option<Look>),
    Screenshot,
    /// By its place in the menu's list.
    Recent(usize),
    Browse,
    Scale(f32),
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
}

/// Another way to look at a level.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Look {
    /// Drawn in the place of the level.
    Solid,
    /// Drawn over the level.
    Reachable,
}

/// A move of the overview's model, in stage space: it is turned and zoomed, and then it slides.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Handling {
    pub about: Vec3,
    /// Degrees to the left.
    pub turn: f32,
    pub zoom: f32,
    pub slide: Vec3,
}

impl Default for Handling {
    fn default() -> Self {
        Self {
            about: Vec3::ZERO,
            turn: 0.0,
            zoom: 1.0,
            slide: Vec3::ZERO,
        }
    }
}
