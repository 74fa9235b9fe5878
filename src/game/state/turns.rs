//! Ends one visitor's turn, and makes the game ready for the next.

use super::Game;
use crate::game::hints::Hints;
use crate::game::modes::Modes;
use crate::player::Input;

impl Game {
    /// Tracks the visitor's activity, and restarts when their turn runs out.
    pub(super) fn update_visitor(&mut self, input: &Input, dt: f32) {
        self.visitor.observe(input, dt);
        if self.turn_time_left() == Some(0.0) {
            self.end_turn();
            self.player.restart();
        }
    }

    /// Whether the game resets for each wearer. In an exhibition, whoever puts the headset on next
    /// is somebody new.
    pub fn resets_for_each_wearer(&self) -> bool {
        let exhibit = &self.settings().exhibit;
        exhibit.idle > 0.0 || exhibit.turn > 0.0
    }

    pub(super) fn end_turn(&mut self) {
        self.visitor.end_turn();
        self.hints = Hints::default();
        self.show_menu(false);
        self.show_overview(false);
        self.modes = Modes::default();
        self.last_page = None;
        self.guiding.cue = None;
        self.guiding.beacon = None;
        self.tidy();
        // Outside an exhibition marks are remembered for the file, and may be the guide's own work.
        if self.resets_for_each_wearer() {
            self.set_marks(self.initial_marks.clone());
        }
    }
}
