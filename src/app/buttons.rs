//! The buttons that the game itself listens to.

use glam::{IVec2, Vec2};

use crate::player::{Button, Input};
use crate::settings::Side;

/// What was pressed in one frame.
#[derive(Default)]
pub struct Presses {
    pub toggle: bool,
    pub click: bool,
    /// The grip of the aiming hand.
    pub cancel: bool,
    pub undo: bool,
    /// A flick of either stick, to the right and forward.
    pub flick: IVec2,
}

const FLICKS: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];

/// The default has forgotten what is held, so that each must be released before it acts.
#[derive(Default)]
pub struct Buttons {
    toggles: [Button; 2],
    trigger: Button,
    grip: Button,
    undo: Button,
    flicks: [Button; 4],
    aiming_hand: Option<Side>,
}

impl Buttons {
    /// Play begins with everything at rest, so a script's first line can open the menu.
    pub fn at_rest() -> Self {
        Self {
            toggles: [Button::Up; 2],
            trigger: Button::Up,
            ..Self::default()
        }
    }

    pub fn disarm(&mut self) {
        *self = Self {
            aiming_hand: self.aiming_hand,
            ..Self::default()
        };
    }

    pub fn read(&mut self, input: &Input, aiming_hand: Side) -> Presses {
        if self.aiming_hand.is_some_and(|before| before != aiming_hand) {
            self.disarm();
        }
        self.aiming_hand = Some(aiming_hand);
        let mut presses = Presses::default();
        for side in [Side::Left, Side::Right] {
            let toggle = &mut self.toggles[side.index()];
            if input.heeds(side) {
                presses.toggle |= toggle.update(input.hand(side).menu).pressed;
            } else {
                *toggle = Button::Unknown;
            }
        }
        if !input.heeds(aiming_hand) {
            *self = Self {
                toggles: self.toggles,
                aiming_hand: self.aiming_hand,
                ..Self::default()
            };
            return presses;
        }
        let hand = input.hand(aiming_hand);
        presses.click = self.trigger.update(hand.trigger).pressed;
        presses.cancel = self.grip.update(hand.grip).pressed;
        presses.undo = self
            .undo
            .update(input.left.undo || input.right.undo)
            .pressed;
        let stick = pushed_stick(input);
        // Only along its main direction, so that a slanted push does one thing.
        let main = stick * Vec2::AXES[stick.abs().max_position()];
        for (button, way) in self.flicks.iter_mut().zip(FLICKS) {
            if button.update(main.dot(way.as_vec2())).pressed {
                presses.flick += way;
            }
        }
        presses
    }
}

/// Whichever is pushed farther.
pub fn pushed_stick(input: &Input) -> Vec2 {
    let [left, right] = input.hands().map(|hand| hand.stick);
    if left.length() > right.length() {
        left
    } else {
        right
    }
}
