//! How a level is to be read.

/// The axis that points up in a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Up {
    /// As glTF requires.
    #[default]
    Y,
    /// As in an export that skipped the conversion.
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
    /// Pairs of a glob and a mark: nodes whose names match get the mark.
    pub marks: Vec<(String, String)>,
    /// Whether to decode textures, which collision does not need.
    pub textures: bool,
}

impl Default for LoadOptions {
    fn default() -> Self {
        Self {
            scale: 1.0,
            up: Up::Y,
            marks: Vec::new(),
            textures: true,
        }
    }
}
