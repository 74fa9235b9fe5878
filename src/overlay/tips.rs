//! The text of the tips on how to use the overview, or whichever tool is on.

use super::ui_state::{ControlNames, UiState};
use crate::game::{Game, Overview};
use crate::things::Holder;

#[derive(Clone, Copy)]
enum Device<'a> {
    Mouse,
    BareHand,
    Controller(&'a ControlNames),
}

fn overview_tips(overview: &Overview, device: Device, undo: Option<&str>) -> Vec<String> {
    let cut = overview.cut_label();
    let (mut lines, storey_control): (Vec<String>, String) = match device {
        Device::Mouse => (
            vec![
                "Click: stand there.  M: leave".into(),
                "Drag: orbit.  Right drag: slide.  Wheel: zoom".into(),
            ],
            "W, S".into(),
        ),
        Device::Controller(ControlNames {
            trigger,
            axis: Some(axis),
            ..
        }) => (
            vec![
                format!("{trigger}: stand there.  {}: leave", undo.unwrap_or("Menu")),
                "Grip: move.  Both grips: turn, resize".into(),
            ],
            format!("{axis} up, down"),
        ),
        Device::Controller(ControlNames { trigger, .. }) => (
            vec![format!("{trigger}: stand there.  Menu: leave")],
            "Menu".into(),
        ),
        Device::BareHand => (
            vec![
                "Pinch: stand there.  Menu: leave".into(),
                "Other hand, pinch and pull: turn".into(),
            ],
            "Menu".into(),
        ),
    };
    if overview.has_storeys() {
        lines.push(format!("{storey_control}: another storey (now {cut})"));
    }
    lines
}

/// The lines of tips. There are none unless the overview or a tool is on.
pub fn lines(game: &Game, ui: &UiState) -> Vec<String> {
    let hand = game.output().aiming_hand.index();
    let device = match &ui.controls {
        _ if !ui.headset => Device::Mouse,
        Some(names) if ui.bare_hands[hand].is_none() => Device::Controller(names),
        _ => Device::BareHand,
    };
    if let Some(overview) = game.overview() {
        let undo = ui.controls.and_then(|names| names.undo[hand]);
        return overview_tips(overview, device, undo);
    }
    let (click, put_away, walk) = match device {
        Device::Mouse => ("Click", "T", "W A S D"),
        Device::BareHand => ("Pinch", "Menu", "A controller's stick"),
        Device::Controller(names) if names.axis.is_none() => (names.trigger, "Menu", "A stick"),
        Device::Controller(names) => (names.trigger, "Grip", "The other stick"),
    };
    let modes = game.modes();
    let mut lines = Vec::new();
    if let Some(tape) = &modes.tape {
        let next = match tape.measurement.map(|set| set.to) {
            None => "measure from here",
            Some(None) => "measure to here",
            Some(Some(_)) => "clear",
        };
        lines.push(format!("{click}: {next}"));
        lines.push(format!("{put_away}: put the tape away"));
    }
    if modes.inspector.is_some() {
        lines.push(format!("{click}: read more, hide it or mark it"));
        lines.push(format!(
            "{}: put the inspector away",
            if ui.headset { put_away } else { "I" }
        ));
    }
    if game.things().is_holding(Holder::Gaze) {
        lines.push("R: drop.  V: throw".into());
    } else if !ui.headset && game.grab_outlines().next().is_some() {
        lines.push("R: pick up".into());
    }
    if modes.through {
        lines.push("The next teleport goes through a wall".into());
    }
    if modes.flying {
        lines.push(format!("{walk}: fly where you look"));
        lines.push(format!("{}: land", if ui.headset { "Menu" } else { "F" }));
    }
    lines
}
