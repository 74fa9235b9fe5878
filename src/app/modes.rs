//! What the player has switched on for now. None of it is saved.

use super::overview::Overview;
use super::tape::Tape;
use crate::player::Input;

#[derive(Default)]
pub struct Modes {
    pub overview: Option<Overview>,
    pub tape: Option<Tape>,
    pub flying: bool,
    /// It lasts until the next teleport, so that nobody goes through a second wall by mistake.
    pub through: bool,
}

impl Modes {
    /// The input as the player's body gets it.
    pub(super) fn applied_to(&self, input: &Input) -> Input {
        let mut input = *input;
        input.fly |= self.flying;
        input.through |= self.through;
        if self.tape.is_some() {
            input.left.trigger = 0.0;
            input.right.trigger = 0.0;
        }
        input
    }
}
