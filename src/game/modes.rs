//! The modes that the player has switched on. None of them is saved.

use super::inspector::Inspector;
use super::overview::Overview;
use super::tape::Tape;
use crate::player::Input;

#[derive(Default)]
pub struct Modes {
    pub overview: Option<Overview>,
    pub tape: Option<Tape>,
    pub inspector: Option<Inspector>,
    pub flying: bool,
    /// Whether a teleport may go through a door or wall. This lasts until the next teleport, so
    /// that nobody goes through a second wall by mistake.
    pub through: bool,
}

impl Modes {
    /// Whether a tool is out, which has the trigger and points a straight ray.
    pub fn has_tool(&self) -> bool {
        self.tape.is_some() || self.inspector.is_some()
    }

    pub(super) fn put_tools_away(&mut self) {
        self.tape = None;
        self.inspector = None;
    }

    /// Returns the input as the player's simulation gets it in these modes.
    pub(super) fn filter_input(&self, input: &Input) -> Input {
        let mut input = *input;
        input.fly |= self.flying;
        input.through |= self.through;
        if self.has_tool() {
            input.left.trigger = 0.0;
            input.right.trigger = 0.0;
        }
        input
    }
}
