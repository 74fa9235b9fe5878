//! The menu's list of controls, worded for the devices and the settings in use. Each line is a
//! control, a tab and what it does.

use super::controller::Family;
use super::ui_state::{ControlNames, Device, UiState};
use crate::game::Game;
use crate::settings::{ArcShow, Side};

/// How a stick or a trackpad is worked. A trackpad acts as a stick only while it is pressed.
struct AxisWords {
    sideways: &'static str,
    forward: &'static str,
    centre: &'static str,
    by_side: [&'static str; 2],
}

const STICK: AxisWords = AxisWords {
    sideways: "Stick sideways",
    forward: "Stick forward",
    centre: "Click the stick",
    by_side: ["Left stick", "Right stick"],
};
const PAD: AxisWords = AxisWords {
    sideways: "Press pad's side",
    forward: "Press pad's top",
    centre: "Press pad's middle",
    by_side: ["Press left pad", "Press right pad"],
};

fn axis_words(names: &ControlNames) -> Option<AxisWords> {
    names
        .axis
        .map(|axis| if axis == "Stick" { STICK } else { PAD })
}

/// Names a button of the controllers that are held, such as "X or A".
fn button_name(pair: [Option<&str>; 2], held: &[Side]) -> Option<String> {
    let mut names = Vec::from_iter(held.iter().filter_map(|side| pair[side.index()]));
    names.dedup();
    (!names.is_empty()).then(|| names.join(" or "))
}

pub fn lines(game: &Game, ui: &UiState) -> Vec<String> {
    let output = game.output();
    let (aiming, other) = (output.aiming_hand, output.aiming_hand.other());
    let other_device = (!output.is_one_handed).then(|| ui.device(other));
    let teleport = match game.settings().arc.show {
        ArcShow::Aiming => "Hold, let go to teleport",
        _ => "Teleport",
    };
    let mut lines = Vec::new();
    let mut add = |control: &str, action: &str| lines.push(format!("{control}\t{action}"));

    match ui.device(aiming) {
        Device::Mouse => add("F1", "List the keys"),
        Device::BareHand => {
            add("Pinch", teleport);
            match other_device {
                None => add("Palm to you, pinch, pull", "Turn"),
                Some(Device::Controller(names)) => {
                    if let Some(axis) = axis_words(names) {
                        add(axis.by_side[other.index()], "Walk");
                    }
                }
                Some(_) => add("Other hand: pinch, pull", "Turn"),
            }
            if game.has_physics() {
                add("Fist", "Pick up");
            }
            add("Palm to you, pinch", "Open the menu");
        }
        Device::Controller(names) => {
            let has_two = matches!(other_device, Some(Device::Controller(_)));
            add("Trigger", teleport);
            if let Some(axis) = axis_words(names) {
                add(axis.sideways, "Turn");
                if output.walking_hand == aiming {
                    add(axis.forward, "Walk");
                    add(axis.centre, "Aim with it again");
                } else {
                    add(axis.forward, "Aim, and choose facing");
                    if has_two {
                        add(axis.by_side[other.index()], "Walk");
                    } else if output.is_one_handed {
                        add(axis.centre, "Walk with it instead");
                    }
                }
            }
            match names.family {
                Family::Simple => {}
                _ if game.has_physics() => add("Grip", "Pick up, or cancel"),
                _ => add("Grip", "Cancel the arc"),
            }
            let held = if has_two {
                &[Side::Left, Side::Right][..]
            } else {
                &[aiming]
            };
            if let Some(button) = button_name(names.undo, held) {
                add(&button, "Take back a teleport");
            }
            if let Some(button) = button_name(names.menu, held) {
                add(&button, "Open or close menu");
            }
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::canvas::Canvas;
    use crate::game::tests::Tester;
    use crate::game::{Arrow, Choice, MenuPage, menu_layout};
    use crate::overlay::tests::{TOUCH, in_headset};
    use crate::overlay::{BareHand, menu};
    use crate::settings::{PhysicsMode, Settings};

    const WAND: ControlNames = ControlNames {
        axis: Some("Pad"),
        undo: [None; 2],
        menu: [Some("Menu"); 2],
        ..TOUCH
    };
    const PLAIN: ControlNames = ControlNames {
        family: Family::Simple,
        axis: None,
        ..WAND
    };
    const BARE: BareHand = BareHand {
        skeleton: None,
        is_pinching: false,
    };

    #[derive(Clone, Copy, PartialEq)]
    enum Hands {
        Two,
        One,
        OneThatWalks,
        LeftBare,
        RightBare,
        BothBare,
    }

    /// The list, as one text. This checks that it is drawn between the tabs and the footer.
    fn listed(names: ControlNames, hands: Hands, settings: &Settings) -> String {
        let mut tester = Tester::new(settings.clone());
        if matches!(hands, Hands::One | Hands::OneThatWalks) {
            tester.input.left.aim = None;
            tester.run_for(1.5);
        }
        for is_down in [hands == Hands::OneThatWalks, false] {
            tester.input.right.stick_click = is_down;
            tester.run_for(0.1);
        }
        tester.toggle_menu();
        tester.game.choose(&[Choice::Page(MenuPage::Controls)]);
        tester.run_for(0.1);
        let ui = UiState {
            controls: Some(names),
            bare_hands: [Hands::LeftBare, Hands::RightBare]
                .map(|it| [it, Hands::BothBare].contains(&hands).then_some(&BARE)),
            ..in_headset()
        };

        let game = &tester.game;
        let mut canvas = Canvas::default();
        canvas.begin(game.head().position, [2000, 2000]);
        menu::draw(&mut canvas, game, &ui);
        let panel = game.menu().unwrap();
        let panel_from_render = (game.render_from_stage() * panel.pose).inverse();
        let on_panel = |at| panel_from_render.transform_point(at + canvas.camera) / panel.scale;
        let [top, bottom] = menu_layout::ROWS_Y;
        let inside = canvas.sprites().filter(|ends| {
            let mut ends = ends.iter().map(|&at| on_panel(at));
            ends.all(|at| at.x.abs() < menu_layout::HALF_SIZE.x && (bottom..top).contains(&at.y))
        });
        let text = lines(game, &ui).join("\n");
        let letters = text.chars().filter(|it| !it.is_whitespace());
        assert_eq!(inside.count(), "Controls".len() + letters.count(), "{text}");
        text
    }

    #[test]
    fn the_list_is_true_of_each_device_and_fits_the_menu() {
        use Hands::*;

        for (names, hands, present, absent) in [
            (TOUCH, Two, "Left stick\tWalk", "Click"),
            (TOUCH, Two, "X or A\tTake back", "pad"),
            (TOUCH, One, "\nA\tTake back", "Left stick"),
            (TOUCH, OneThatWalks, "Stick forward\tWalk", "facing"),
            (TOUCH, LeftBare, "\nB\tOpen", "Walk"),
            (TOUCH, RightBare, "Left stick\tWalk", "Other hand"),
            (TOUCH, BothBare, "Other hand: pinch, pull\tTurn", "stick"),
            (WAND, Two, "Press left pad\tWalk", "Take back"),
            (WAND, One, "Press pad's middle\tWalk", "Stick"),
            (PLAIN, Two, "Trigger\tTeleport\nMenu\t", "Grip"),
        ] {
            let text = listed(names, hands, &Settings::default());
            assert!(text.contains(present) && !text.contains(absent), "{text}");
        }
    }

    #[test]
    fn the_list_follows_the_settings() {
        for (show, physics) in [
            (ArcShow::Aiming, PhysicsMode::On),
            (ArcShow::Always, PhysicsMode::Off),
        ] {
            let mut settings = Settings::default();
            (settings.arc.show, settings.level.physics) = (show, physics);
            for (names, hands) in [(WAND, Hands::One), (TOUCH, Hands::BothBare)] {
                let text = listed(names, hands, &settings);
                assert_eq!(text.contains("let go to teleport"), show == ArcShow::Aiming);
                assert_eq!(text.contains("Pick up"), physics == PhysicsMode::On);
            }
        }
    }

    #[test]
    fn the_list_opens_from_the_tools_and_the_menu_does_not_open_on_it_again() {
        let mut tester = Tester::with_defaults();
        tester.open_page("Tools");
        tester.click("List the controls", Arrow::Forward);
        assert_eq!(tester.game.menu().unwrap().page, MenuPage::Controls);
        tester.toggle_menu();
        tester.toggle_menu();
        assert_eq!(tester.game.menu().unwrap().page, MenuPage::Tools);
    }
}
