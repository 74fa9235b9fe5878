//! The options for loading a level.

/// The axis that points up in a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Up {
    /// +Y is up, as glTF requires.
    #[default]
    Y,
    /// +Z is up, as in an export that skipped the conversion.
    Z,
}

/// How to read a level.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LoadOptions {
    /// Metres for each unit of the file.
    pub scale: f32,
    /// The axis that points up in the file.
    pub up: Up,
    /// Pairs of a glob and a mark: nodes, meshes and materials whose names match get the mark.
    pub marks: Vec<(String, String)>,
    /// Whether to keep textures, which collision does not need.
    pub textures: bool,
    /// Moves a level whose middle is over a kilometre from its origin, as one at map coordinates
    /// is, to that middle. So far out, an `f32` is too coarse to walk on.
    /// [`Level::origin`](crate::Level::origin) says how far it was moved. Off by default, which
    /// keeps the file's coordinates.
    pub near_origin: bool,
    /// Whether textures are decoded only to find the broken ones, and nothing will be drawn.
    pub(crate) validate_only: bool,
    /// The start that the user has asked for. In a level with several distant sites, it picks the
    /// one that gets the origin.
    pub(crate) start: Option<glam::DVec3>,
}

impl Default for LoadOptions {
    fn default() -> Self {
        Self {
            scale: 1.0,
            up: Up::Y,
            marks: Vec::new(),
            textures: true,
            near_origin: false,
            validate_only: false,
            start: None,
        }
    }
}

impl LoadOptions {
    pub(super) fn is_for_drawing(&self) -> bool {
        self.textures && !self.validate_only
    }
}
