//! The labels beside the controllers, which fade as each control is used.

use glam::Vec2;

use super::card::{self, Align};
use super::chrome::ControlNames;
use crate::app::{Game, Lesson};
use crate::canvas::Canvas;
use crate::settings::Side;

/// In metres.
const LINE_HEIGHT: f32 = 0.017;
/// In lines: how far a label is to the outer side of its hand.
const BESIDE_THE_HAND: f32 = 2.2;
/// The hand is level with this share of the label's height.
const HAND_LEVEL: f32 = 0.3;

fn labels(game: &Game, names: &ControlNames, side: Side) -> Vec<(String, f32)> {
    let aiming_hand = game.output().aiming_hand;
    let mut labels = Vec::new();
    let mut add = |text: String, lesson| labels.push((text, game.hints().opacity(lesson)));
    if side == aiming_hand {
        add(format!("{}: teleport", names.trigger), Lesson::Teleport);
        if let Some(axis) = names.axis {
            add(format!("{axis} up: go, facing"), Lesson::Face);
            add(format!("{axis} < >: turn"), Lesson::Turn);
        }
    } else if let Some(axis) = names.axis {
        add(format!("{axis}: walk"), Lesson::Walk);
    }
    for (pair, does, lesson) in [
        (names.undo, "undo", Lesson::Undo),
        (names.menu, "menu", Lesson::Menu),
    ] {
        // A button that both hands have is labelled once.
        let is_labelled_here = side == aiming_hand || pair[aiming_hand.index()].is_none();
        if is_labelled_here && let Some(button) = pair[side.index()] {
            add(format!("{button}: {does}"), lesson);
        }
    }
    labels
}

pub fn draw(canvas: &mut Canvas, game: &Game, names: &ControlNames) {
    for (side, outward, near_edge) in [(Side::Left, -1.0, 1.0), (Side::Right, 1.0, 0.0)] {
        let Some(hand) = game.output().hands[side.index()] else {
            continue;
        };
        let sheet = canvas.facing_eye(hand.position, LINE_HEIGHT);
        let at = Vec2::X * BESIDE_THE_HAND * outward;
        card::draw(
            canvas,
            &sheet,
            at,
            Align(Vec2::new(near_edge, HAND_LEVEL)),
            &labels(game, names, side),
        );
    }
}

#[test]
fn labels_match_the_controller_and_fade_once_used() {
    let mut game = crate::app::tests::in_courtyard();
    let mut input = crate::player::Input::default();
    let wand = ControlNames {
        trigger: "Trigger",
        axis: Some("Pad"),
        undo: [None; 2],
        menu: [Some("Menu"); 2],
    };
    let shown = |game: &Game, side| {
        let visible = labels(game, &wand, side)
            .into_iter()
            .filter(|(_, opacity)| *opacity > 0.0);
        Vec::from_iter(visible.map(|(text, _)| text))
    };
    game.step(&input, 0.1).unwrap();
    assert_eq!(shown(&game, Side::Left), ["Pad: walk"]);
    assert_eq!(
        shown(&game, Side::Right),
        [
            "Trigger: teleport",
            "Pad up: go, facing",
            "Pad < >: turn",
            "Menu: menu"
        ]
    );
    input.right.trigger = 1.0;
    game.step(&input, 2.0).unwrap();
    assert_eq!(
        shown(&game, Side::Right),
        ["Pad up: go, facing", "Pad < >: turn", "Menu: menu"]
    );
}
