//! The OpenXR interaction profiles of the supported controllers. One wrong path makes a runtime
//! reject a whole profile.

use openxr::ExtensionSet;

use crate::overlay::{ControlNames, Family};
use crate::player::Axis;
use crate::settings::Controllers;

#[derive(Clone, Copy)]
pub struct NamedButton {
    /// The button's path under `input/`.
    pub path: &'static str,
    label: &'static str,
}

const fn button(path: &'static str, label: &'static str) -> Option<NamedButton> {
    Some(NamedButton { path, label })
}

/// An interaction profile, and the paths that our actions are bound to in it.
pub struct InteractionProfile {
    pub path: &'static str,
    family: Family,
    pub trigger: &'static str,
    pub squeeze: Option<&'static str>,
    pub axis: Axis,
    /// The undo buttons of the left and the right hand.
    pub undo: [Option<NamedButton>; 2],
    pub menu: [Option<NamedButton>; 2],
    /// Whether each hand has `menu/click` besides the button in `menu`.
    pub second_menu: [bool; 2],
    /// Selects the flag of the extension that a runtime must list to know this profile.
    pub extension: Option<fn(&mut ExtensionSet) -> &mut bool>,
}

/// The Index's `squeeze/value` is a touch sensor, which reads 1 under fingers that only rest there.
pub const SQUEEZE_FORCE: &str = "squeeze/force";

const MENU_BUTTONS: [Option<NamedButton>; 2] = [button("menu/click", "Menu"); 2];
const TOUCH: InteractionProfile = InteractionProfile {
    path: "oculus/touch_controller",
    family: Family::Ringed,
    trigger: "trigger/value",
    squeeze: Some("squeeze/value"),
    axis: Axis::Stick,
    undo: [button("x/click", "X"), button("a/click", "A")],
    menu: [button("y/click", "Y"), button("b/click", "B")],
    second_menu: [true, false],
    extension: None,
};
const VIVE_WAND: InteractionProfile = InteractionProfile {
    path: "htc/vive_controller",
    family: Family::ViveWand,
    squeeze: Some("squeeze/click"),
    axis: Axis::Trackpad,
    undo: [None; 2],
    menu: MENU_BUTTONS,
    second_menu: [false; 2],
    ..TOUCH
};
const SIMPLE: InteractionProfile = InteractionProfile {
    path: "khr/simple_controller",
    family: Family::Simple,
    trigger: "select/click",
    squeeze: None,
    axis: Axis::None,
    ..VIVE_WAND
};

pub const PROFILES: [InteractionProfile; 12] = [
    SIMPLE,
    InteractionProfile {
        path: "valve/index_controller",
        family: Family::Index,
        squeeze: Some(SQUEEZE_FORCE),
        undo: [button("a/click", "A"); 2],
        menu: [button("b/click", "B"); 2],
        second_menu: [false; 2],
        ..TOUCH
    },
    TOUCH,
    VIVE_WAND,
    InteractionProfile {
        path: "microsoft/motion_controller",
        family: Family::MixedReality,
        axis: Axis::Stick,
        undo: [button("trackpad/click", "Pad"); 2],
        ..VIVE_WAND
    },
    InteractionProfile {
        path: "hp/mixed_reality_controller",
        second_menu: [true; 2],
        extension: Some(|all| &mut all.ext_hp_mixed_reality_controller),
        ..TOUCH
    },
    InteractionProfile {
        path: "facebook/touch_controller_pro",
        family: Family::Ringless,
        extension: Some(|all| &mut all.fb_touch_controller_pro),
        ..TOUCH
    },
    InteractionProfile {
        path: "meta/touch_controller_plus",
        family: Family::Ringless,
        extension: Some(|all| &mut all.meta_touch_controller_plus),
        ..TOUCH
    },
    InteractionProfile {
        path: "bytedance/pico4_controller",
        extension: Some(|all| &mut all.bd_controller_interaction),
        ..TOUCH
    },
    InteractionProfile {
        path: "htc/vive_cosmos_controller",
        squeeze: Some("squeeze/click"),
        extension: Some(|all| &mut all.htc_vive_cosmos_controller_interaction),
        ..TOUCH
    },
    InteractionProfile {
        path: "htc/vive_focus3_controller",
        // The extension's first version has no `squeeze/value`.
        squeeze: Some("squeeze/click"),
        extension: Some(|all| &mut all.htc_vive_focus3_controller_interaction),
        ..TOUCH
    },
    InteractionProfile {
        path: "khr/generic_controller",
        family: Family::Ringless,
        undo: [button("primary/click", "Button 1"); 2],
        menu: [button("secondary/click", "Button 2"); 2],
        second_menu: [false; 2],
        extension: Some(|all| &mut all.khr_generic_controller),
        ..TOUCH
    },
];

/// The profiles whose bindings are suggested to a runtime with these extensions enabled.
pub fn to_suggest(enabled: &ExtensionSet, choice: Controllers) -> Vec<&'static InteractionProfile> {
    let mut enabled = enabled.clone();
    let is_known =
        |profile: &&InteractionProfile| profile.extension.is_none_or(|flag| *flag(&mut enabled));
    match choice {
        Controllers::Any => PROFILES.iter().filter(is_known).collect(),
        Controllers::Touch => vec![&TOUCH],
        Controllers::Simple => vec![&SIMPLE],
    }
}

impl InteractionProfile {
    pub fn axis_path(&self) -> Option<&'static str> {
        match self.axis {
            Axis::Stick => Some("thumbstick"),
            Axis::Trackpad => Some("trackpad"),
            Axis::None => None,
        }
    }

    pub fn control_names(&self) -> ControlNames {
        let label = |button: Option<NamedButton>| Some(button?.label);
        ControlNames {
            family: self.family,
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

#[test]
fn a_profile_with_an_extension_is_suggested_only_where_that_is_listed() {
    let suggested = |listed: &ExtensionSet| {
        let all = to_suggest(
            &super::rules::extensions_to_enable(listed),
            Controllers::Any,
        );
        Vec::from_iter(all.iter().map(|profile| profile.path))
    };
    let core = suggested(&ExtensionSet::default());
    assert_eq!(core.len(), 5);
    for profile in &PROFILES[core.len()..] {
        let mut listed = ExtensionSet::default();
        *profile.extension.unwrap()(&mut listed) = true;
        assert_eq!(suggested(&listed), [&core[..], &[profile.path]].concat());
    }
}
