//! The controllers that we know. One wrong path makes a runtime reject a whole profile.

use crate::Axis;
use crate::overlay::ControlNames;

/// A control's path under `input/`, and what its label says.
type Control = Option<(&'static str, &'static str)>;

pub struct Profile {
    pub path: &'static str,
    pub trigger: &'static str,
    pub squeeze: Option<&'static str>,
    pub axis: Axis,
    /// For the left and the right hand.
    pub undo: [Control; 2],
    pub menu: [Control; 2],
    pub needs_hp_extension: bool,
}

const MENU: [Control; 2] = [Some(("menu/click", "Menu")); 2];
const TOUCH: Profile = Profile {
    path: "oculus/touch_controller",
    trigger: "trigger/value",
    squeeze: Some("squeeze/value"),
    axis: Axis::Stick,
    undo: [Some(("x/click", "X")), Some(("a/click", "A"))],
    menu: [Some(("y/click", "Y")), Some(("b/click", "B"))],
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
    Profile { path: "khr/simple_controller", trigger: "select/click", squeeze: None, axis: Axis::None, ..WAND },
    Profile {
        path: "valve/index_controller",
        undo: [Some(("a/click", "A")); 2],
        menu: [Some(("b/click", "B")); 2],
        ..TOUCH
    },
    TOUCH,
    WAND,
    Profile {
        path: "microsoft/motion_controller",
        axis: Axis::Stick,
        undo: [Some(("trackpad/click", "Pad")); 2],
        ..WAND
    },
    Profile { path: "hp/mixed_reality_controller", needs_hp_extension: true, ..TOUCH },
];

impl Profile {
    pub fn axis_path(&self) -> Option<&'static str> {
        [(Axis::Stick, "thumbstick"), (Axis::Trackpad, "trackpad")]
            .into_iter()
            .find(|(axis, _)| *axis == self.axis)
            .map(|(_, path)| path)
    }

    /// The menu button proper, where there is one besides B or Y.
    pub fn second_menu(&self, side: usize) -> Option<&'static str> {
        (self.needs_hp_extension || self.path == TOUCH.path && side == 0).then_some("menu/click")
    }

    pub fn names(&self) -> ControlNames {
        let label = |control: Control| control.map(|(_, label)| label);
        ControlNames {
            trigger: if self.squeeze.is_some() { "Trigger" } else { "Select" },
            axis: self.axis_path().map(|_| if self.axis == Axis::Stick { "Stick" } else { "Pad" }),
            undo: self.undo.map(label),
            menu: self.menu.map(label),
        }
    }
}
