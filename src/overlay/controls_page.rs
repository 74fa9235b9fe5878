//! The menu's list of controls, worded for the device in use. Each line is a control, a tab and what
//! it does.

use super::controller::Family;
use super::ui_state::{ControlNames, Device, UiState};
use crate::game::Game;
use crate::settings::ArcShow;

/// Names a button of both hands, such as "X or A".
fn either(pair: [Option<&str>; 2]) -> Option<String> {
    let mut names = Vec::from_iter(pair.into_iter().flatten());
    names.dedup();
    (!names.is_empty()).then(|| names.join(" or "))
}

fn controller_lines(names: &ControlNames, is_alone: bool) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(axis) = names.axis {
        let lower = axis.to_lowercase();
        lines.push(format!("{axis} sideways\tTurn"));
        lines.push(format!("{axis} forward\tTeleport with a facing"));
        lines.push(if is_alone {
            format!("Click the {lower}\tWalk with it, or aim again")
        } else {
            format!("Other {lower}\tWalk")
        });
    }
    if names.family != Family::Simple {
        lines.push("Grip\tPick up, or cancel the arc".into());
    }
    lines.extend(either(names.undo).map(|button| format!("{button}\tTake back a teleport")));
    lines.extend(either(names.menu).map(|button| format!("{button}\tOpen or close the menu")));
    lines
}

pub fn lines(game: &Game, ui: &UiState) -> Vec<String> {
    let is_alone = game.output().is_one_handed;
    let (click, mut lines) = match ui.device(game.output().aiming_hand) {
        Device::Mouse => return vec!["F1\tList the keys".into()],
        Device::Controller(names) => ("Trigger", controller_lines(names, is_alone)),
        Device::BareHand => {
            let turn = if is_alone {
                "Palm to you, pinch, pull\tTurn"
            } else {
                "Other hand: pinch, pull\tTurn"
            };
            let lines = [turn, "Fist\tPick up", "Palm to you, pinch\tOpen the menu"];
            ("Pinch", lines.map(String::from).into())
        }
    };
    let teleport = match game.settings().arc.show {
        ArcShow::Aiming => "Hold to aim, and let go",
        _ => "Teleport",
    };
    lines.insert(0, format!("{click}\t{teleport}"));
    lines
}
