//! The tips on how to use the overview, or whichever tool is on. Most lines are a control, a tab and
//! what it does.

use super::ui_state::{ControlNames, Device, UiState};
use crate::game::{Game, Overview};
use crate::things::Holder;

fn overview_tips(
    overview: &Overview,
    device: Device,
    undo: Option<&str>,
    is_alone: bool,
) -> Vec<String> {
    let (click, moves, storey_control, leave): (_, &[&str], _, _) = match device {
        Device::Mouse => (
            "Click",
            &["Drag, wheel\tTurn, zoom", "Right drag\tMove"],
            "W, S".into(),
            "M",
        ),
        Device::Controller(ControlNames {
            axis: Some(axis), ..
        }) => (
            "Trigger",
            if is_alone {
                &["Grip\tMove it; with the stick, resize it"]
            } else {
                &["Grip\tMove it; both grips turn and resize"]
            },
            format!("{axis} up, down"),
            undo.unwrap_or("Menu"),
        ),
        Device::Controller(_) => ("Trigger", &[], "Menu".into(), "Menu"),
        Device::BareHand => (
            "Pinch",
            &["Other hand\tPinch and pull to turn it"],
            "Menu".into(),
            "Menu",
        ),
    };
    let mut lines = vec![format!("{click}\tStand where you point")];
    lines.extend(moves.iter().map(|&line| line.into()));
    if overview.has_storeys() {
        let cut = overview.cut_label();
        lines.push(format!(
            "{storey_control}\tCut open a storey (showing {cut})"
        ));
    }
    lines.push(format!("{leave}\tLeave the overview"));
    lines
}

/// The lines of tips. There are none unless the overview or a tool is on.
pub fn lines(game: &Game, ui: &UiState) -> Vec<String> {
    let hand = game.output().aiming_hand;
    let device = ui.device(hand);
    let is_alone = game.output().is_one_handed;
    if let Some(overview) = game.overview() {
        let undo = ui.controls.and_then(|names| names.undo[hand.index()]);
        return overview_tips(overview, device, undo, is_alone);
    }
    let (click, put_away, walk) = match device {
        Device::Mouse => ("Click", "T", "W A S D"),
        Device::BareHand => ("Pinch", "Menu", "A controller's stick"),
        Device::Controller(names) if names.axis.is_none() => ("Trigger", "Menu", "A stick"),
        Device::Controller(_) if is_alone => ("Trigger", "Grip", "Stick, clicked once"),
        Device::Controller(_) => ("Trigger", "Grip", "The other stick"),
    };
    let modes = game.modes();
    let mut lines = Vec::new();
    if let Some(tape) = &modes.tape {
        let next = match tape.measurement.map(|set| set.to) {
            None => "Measure from here",
            Some(None) => "Measure to here",
            Some(Some(_)) => "Clear",
        };
        lines.push(format!("{click}\t{next}"));
        lines.push(format!("{put_away}\tPut the tape away"));
    }
    if modes.inspector.is_some() {
        lines.push(format!("{click}\tRead, hide or mark it"));
        let put_away = if ui.headset { put_away } else { "I" };
        lines.push(format!("{put_away}\tPut the inspector away"));
    }
    if game.things().is_holding(Holder::Gaze) {
        lines.extend(["R\tDrop".into(), "V\tThrow".into()]);
    } else if !ui.headset && game.grab_outlines().next().is_some() {
        lines.push("R\tPick up".into());
    }
    if modes.through {
        lines.push("The next teleport goes through a wall".into());
    }
    if game.output().walking_hand == hand && !modes.flying {
        lines.push("Click the stick\tAim with it again".into());
    }
    if modes.flying {
        lines.push(format!("{walk}\tFly where you look"));
        lines.push(format!("{}\tLand", if ui.headset { "Menu" } else { "F" }));
    }
    lines
}
