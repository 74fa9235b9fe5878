//! A button, trigger or grip, with hysteresis.

/// A button's state. It does nothing until it has been seen released, so that a lost hand never
/// counts as letting go.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Button {
    #[default]
    Unknown,
    Up,
    Down,
}

/// The transitions of a button in one frame.
#[derive(Clone, Copy, Default)]
pub struct Edges {
    pub pressed: bool,
    pub released: bool,
}

impl Button {
    /// A button counts as pressed from the first value up, and as released from the second down, so
    /// that a finger that rests between them does nothing.
    pub const PRESS_THRESHOLD: f32 = 0.6;
    pub const RELEASE_THRESHOLD: f32 = 0.3;

    /// Takes a value from 0 to 1, or a `bool`.
    pub fn update(&mut self, value: impl Into<f32>) -> Edges {
        let value = value.into();
        let before = *self;
        if value <= Self::RELEASE_THRESHOLD {
            *self = Self::Up;
        } else if value >= Self::PRESS_THRESHOLD && before == Self::Up {
            *self = Self::Down;
        }
        Edges {
            pressed: before == Self::Up && *self == Self::Down,
            released: before == Self::Down && *self == Self::Up,
        }
    }
}
