//! Whether the headset is worn. A runtime's word for it can be wrong, and then every control would
//! be dead.

use super::session_log;
use crate::player::{Button, Hand};

/// What a wearer sees while the runtime says that there is none.
pub const NOT_WORN_NOTICE: &str = "Press a button, or pinch, to play";

pub struct Presence {
    /// It stays true on a runtime that can't tell.
    pub is_worn: bool,
    /// Each hand's trigger, grip, undo, menu and pinch.
    buttons: [[Button; 5]; 2],
}

impl Presence {
    pub fn new() -> Self {
        Self {
            is_worn: true,
            buttons: Default::default(),
        }
    }

    pub fn set_reported(&mut self, is_worn: bool) {
        session_log::note(format_args!("the headset is worn: {is_worn}"));
        self.is_worn = is_worn;
    }

    /// Takes a fresh press or pinch as proof of a wearer, until the runtime next says otherwise. One
    /// that is merely held is not, since a controller may lie on its trigger.
    pub fn observe(&mut self, hands: [&Hand; 2], pinches: [bool; 2], is_focused: bool) {
        for ((buttons, hand), is_pinching) in self.buttons.iter_mut().zip(hands).zip(pinches) {
            if !is_focused || hand.aim.is_none() {
                *buttons = Default::default();
                continue;
            }
            let values = [
                hand.trigger,
                hand.grip,
                hand.undo.into(),
                hand.menu.into(),
                is_pinching.into(),
            ];
            for (button, value) in buttons.iter_mut().zip(values) {
                if button.update(value).pressed && !self.is_worn {
                    session_log::note("a press shows that the headset is worn");
                    self.is_worn = true;
                }
            }
        }
    }
}

#[test]
fn only_a_fresh_press_with_the_focus_overrules_the_runtime() {
    let is_worn_after = |frames: &[(f32, bool)]| {
        let mut presence = Presence::new();
        presence.set_reported(false);
        for &(trigger, is_focused) in frames {
            let hand = Hand {
                trigger,
                ..crate::player::Input::default().right
            };
            presence.observe([&Hand::default(), &hand], [false; 2], is_focused);
        }
        presence.is_worn
    };
    assert!(is_worn_after(&[(0.0, true), (1.0, true), (0.0, true)]));
    assert!(!is_worn_after(&[(1.0, true), (1.0, true), (0.0, true)]));
    assert!(!is_worn_after(&[(0.0, false), (1.0, false)]));
    assert!(!is_worn_after(&[(0.0, true), (0.0, false), (1.0, true)]));
}
