//! The controllers that we know. One wrong path makes a runtime reject a whole profile.

use crate::overlay::ControlNames;
use crate::player::Axis;

#[derive(Clone, Copy)]
pub struct NamedButton {
    /// Under `input/`.
    pub path: &'static str,
    label: &'static str,
}

const fn button(path: &'static str, label: &'static str) -> Option<NamedButton> {
    Some(NamedButton { path, label })
}

pub struct Profile {
    pub path: &'static str,
    pub trigger: &'static str,
    pub squeeze: Option<&'static str>,
    pub axis: Axis,
    /// For the left and the right hand.
    pub undo: [Option<NamedButton>; 2],
    pub menu: [Option<NamedButton>; 2],
    pub needs_hp_extension: bool,
}

const MENU: [Option<NamedButton>; 2] = [button("menu/click", "Menu"); 2];
const TOUCH: Profile = Profile {
    path: "oculus/touch_controller",
    trigger: "trigger/value",
    squeeze: Some("squeeze/value"),
    axis: Axis::Stick,
    undo: [button("x/click", "X"), button("a/click", "A")],
    menu: [button("y/click", "Y"), button("b/click", "B")],
    needs_hp_extension: false,
};
const WAND: Profile = Profile {
    path: "htc/vive_controller",
    squeeze: Some("squeeze/click"),
    axis: Axis::Trackpad,
    undo: [None; 2],
    menu: MENU,
    ..TOUCH
};

pub const PROFILES: [Profile; 6] = [
    Profile {
        path: "khr/simple_controller",
        trigger: "select/click",
        squeeze: None,
        axis: Axis::None,
        ..WAND
    },
    Profile {
        path: "valve/index_controller",
        undo: [button("a/click", "A"); 2],
        menu: [button("b/click", "B"); 2],
        ..TOUCH
    },
    TOUCH,
    WAND,
    Profile {
        path: "microsoft/motion_controller",
        axis: Axis::Stick,
        undo: [button("trackpad/click", "Pad"); 2],
        ..WAND
    },
    Profile {
        path: "hp/mixed_reality_controller",
        needs_hp_extension: true,
        ..TOUCH
    },
];

impl Profile {
    pub fn axis_path(&self) -> Option<&'static str> {
        match self.axis {
            Axis::Stick => Some("thumbstick"),
            Axis::Trackpad => Some("trackpad"),
            Axis::None => None,
        }
    }

    /// The menu button proper, where there is one besides B or Y.
    pub fn second_menu(&self, side: usize) -> Option<&'static str> {
        let is_left_touch = self.path == TOUCH.path && side == 0;
        if self.needs_hp_extension || is_left_touch {
            Some("menu/click")
        } else {
            None
        }
    }

    pub fn names(&self) -> ControlNames {
        let label = |button: Option<NamedButton>| Some(button?.label);
        ControlNames {
            trigger: if self.squeeze.is_some() {
                "Trigger"
            } else {
                "Select"
            },
            axis: match self.axis {
                Axis::Stick => Some("Stick"),
                Axis::Trackpad => Some("Pad"),
                Axis::None => None,
            },
            undo: self.undo.map(label),
            menu: self.menu.map(label),
        }
    }
}
