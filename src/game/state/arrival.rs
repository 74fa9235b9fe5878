//! Takes the player into another level at the place where they stand, so that two designs can be
//! compared.

use super::Game;
use crate::level::Place;
use crate::teleport::{Judge, spawn};
use crate::things::Things;

impl Game {
    /// Whether another level has good ground within a step of the player's feet. Places are compared
    /// in the files' own coordinates.
    pub fn can_stay_in(&self, judge: &Judge) -> bool {
        let in_file = self.world().origin() + self.output().stance.feet.as_dvec3();
        let feet = (in_file - judge.world().origin()).as_vec3();
        let body = judge.body();
        body.ground_at(feet, body.step, body.step)
            .is_some_and(|ground| spawn::is_good_start(&body, &ground))
    }

    /// Changes to another level, in which the player keeps their place and facing. The old level's
    /// marks are left behind.
    pub fn stay_in(&mut self, judge: Judge, start: Place, things: Things) {
        self.marks.clone_from(&things.level().catalogue.marks);
        self.initial_marks.clone_from(&self.marks);
        self.set_level(judge, start, things, false);
    }
}
