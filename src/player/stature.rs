//! How tall the player is made: the offset from their real eyes to those in the world, for a chosen
//! eye height, a seated player, or a headset that does not know the floor.

use super::input::Space;
use crate::settings::{MIN_EYE_HEIGHT, Settings};

/// The conditions that the offset was measured for.
#[derive(Clone, Copy, PartialEq)]
struct Conditions {
    space: Space,
    seated: bool,
    chosen_height: Option<f32>,
}

/// The offset is measured once, so that the eyes still follow every real movement of the head.
#[derive(Default)]
pub struct Stature {
    measured_for: Option<Conditions>,
    offset: f32,
    /// How far the chosen eye height is over that of the standing body.
    pub excess: f32,
}

impl Stature {
    pub fn is_for_other_space(&self, space: Space) -> bool {
        self.measured_for
            .is_some_and(|before| before.space != space)
    }

    /// Whether `comfort.eye_height` is in force.
    pub fn is_chosen(&self) -> bool {
        self.measured_for
            .is_some_and(|conditions| conditions.chosen_height.is_some())
    }

    /// Takes the head's height in stage space, and returns how far to lift the stage. The offset is
    /// measured again if the conditions have changed, or with `remeasure`.
    pub fn update(
        &mut self,
        head_y: f32,
        space: Space,
        settings: &Settings,
        remeasure: bool,
    ) -> f32 {
        let conditions = Conditions {
            space,
            seated: settings.comfort.seated,
            chosen_height: settings.comfort.chosen_eye_height(),
        };
        let standing = settings.body.eye_height();
        if remeasure || self.measured_for != Some(conditions) {
            let is_lifted = conditions.seated || space == Space::Local;
            let wanted = conditions.chosen_height.or(is_lifted.then_some(standing));
            self.offset = wanted.map_or(0.0, |height| height - head_y);
            self.measured_for = Some(conditions);
        }
        let Some(chosen) = conditions.chosen_height else {
            self.excess = 0.0;
            return self.offset;
        };
        self.excess = (chosen - standing).max(0.0);
        // An adult with a child's eyes can crouch by more than the child is tall.
        self.offset.max(MIN_EYE_HEIGHT - head_y)
    }
}
