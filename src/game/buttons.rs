//! Edge detection for the buttons that the game layer handles itself.

use glam::{IVec2, Vec2};

use crate::player::{Button, Input};
use crate::settings::Side;

/// What was pressed in one frame.
#[derive(Default)]
pub struct Presses {
    pub menu: bool,
    pub click: bool,
    /// Whether the grip of the aiming hand was pressed.
    pub cancel: bool,
    /// Whether that grip is still held.
    pub is_gripping: bool,
    pub undo: bool,
    /// A flick of either stick: +x is to the right and +y is forward.
    pub flick: IVec2,
}

const FLICK_DIRECTIONS: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];

/// The state of the buttons. By default each is unknown, so that it must be released before it
/// acts.
#[derive(Default)]
pub struct Buttons {
    menu_buttons: [Button; 2],
    trigger: Button,
    grip: Button,
    undo: Button,
    flicks: [Button; 4],
    aiming_hand: Option<Side>,
}

impl Buttons {
    /// The state with the menu buttons and the trigger released. Play begins so, so that a script's
    /// first line can open the menu.
    pub fn released() -> Self {
        Self {
            menu_buttons: [Button::Up; 2],
            trigger: Button::Up,
            ..Self::default()
        }
    }

    /// Ignores each held button until it is released.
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
            let menu_button = &mut self.menu_buttons[side.index()];
            if input.is_hand_active(side) {
                presses.menu |= menu_button.update(input.hand(side).menu).pressed;
            } else {
                *menu_button = Button::Unknown;
            }
        }
        if !input.is_hand_active(aiming_hand) {
            *self = Self {
                menu_buttons: self.menu_buttons,
                aiming_hand: self.aiming_hand,
                ..Self::default()
            };
            return presses;
        }
        let hand = input.hand(aiming_hand);
        presses.click = self.trigger.update(hand.trigger).pressed;
        presses.cancel = self.grip.update(hand.grip).pressed;
        presses.is_gripping = self.grip == Button::Down;
        presses.undo = self
            .undo
            .update(input.left.undo || input.right.undo)
            .pressed;
        let stick = dominant_stick(input);
        // Keep only the dominant axis, so that a diagonal push does one thing.
        let dominant = stick * Vec2::AXES[stick.abs().max_position()];
        for (button, direction) in self.flicks.iter_mut().zip(FLICK_DIRECTIONS) {
            if button.update(dominant.dot(direction.as_vec2())).pressed {
                presses.flick += direction;
            }
        }
        presses
    }
}

/// The position of whichever stick is pushed farther.
pub fn dominant_stick(input: &Input) -> Vec2 {
    let [left, right] = input.hands().map(|hand| hand.stick);
    if left.length() > right.length() {
        left
    } else {
        right
    }
}
