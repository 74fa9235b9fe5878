//! Draws the labels beside the hands, which fade as each control is used.

use glam::Vec2;

use super::card::{self, Pivot};
use super::ui_state::{ControlNames, UiState};
use crate::canvas::Canvas;
use crate::game::{Game, Lesson};
use crate::settings::Side;

/// A label's line height, in metres.
const LINE_HEIGHT: f32 = 0.017;
/// How far a label is from its hand, in lines.
const CONTROLLER_OFFSET: f32 = 2.2;
const BARE_HAND_OFFSET: f32 = 4.0;
/// The hand is level with this fraction of the label's height.
const PIVOT_HEIGHT: f32 = 0.3;

fn controller_labels(game: &Game, names: &ControlNames, side: Side) -> Vec<(String, f32)> {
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
    for (pair, action, lesson) in [
        (names.undo, "undo", Lesson::Undo),
        (names.menu, "menu", Lesson::Menu),
    ] {
        // A button that both hands have is labelled once.
        let is_labelled_here = side == aiming_hand || pair[aiming_hand.index()].is_none();
        if is_labelled_here && let Some(button) = pair[side.index()] {
            add(format!("{button}: {action}"), lesson);
        }
    }
    labels
}

fn gesture_labels(game: &Game, side: Side) -> Vec<(String, f32)> {
    let output = game.output();
    let is_alone = output.hands[side.other().index()].is_none();
    let is_aiming = side == output.aiming_hand;
    let lessons = [
        (is_aiming, "Pinch: teleport", Lesson::Teleport),
        (!is_aiming, "Pinch, pull < >: turn", Lesson::Turn),
        (
            !is_aiming || is_alone,
            "Palm to you, pinch: menu",
            Lesson::Menu,
        ),
        (is_aiming && is_alone, "Palm to you, pinch,", Lesson::Turn),
        (is_aiming && is_alone, "  and pull < >: turn", Lesson::Turn),
    ];
    let shown_here = lessons
        .into_iter()
        .filter(|(is_shown_here, ..)| *is_shown_here);
    shown_here
        .map(|(_, text, lesson)| (text.to_owned(), game.hints().opacity(lesson)))
        .collect()
}

pub fn draw(canvas: &mut Canvas, game: &Game, ui: &UiState) {
    for (side, outward, near_edge) in [(Side::Left, -1.0, 1.0), (Side::Right, 1.0, 0.0)] {
        let Some(hand) = game.output().hands[side.index()] else {
            continue;
        };
        let plane = canvas.billboard(hand.position, LINE_HEIGHT);
        if ui.bare_hands[side.index()].is_some() {
            // Bare hands are held far out, so what is beside them is out of view.
            let at = Vec2::NEG_Y * BARE_HAND_OFFSET;
            card::draw(canvas, &plane, at, Pivot::TOP, &gesture_labels(game, side));
        } else if let Some(names) = &ui.controls {
            let at = Vec2::X * CONTROLLER_OFFSET * outward;
            let align = Pivot(Vec2::new(near_edge, PIVOT_HEIGHT));
            card::draw(
                canvas,
                &plane,
                at,
                align,
                &controller_labels(game, names, side),
            );
        }
    }
}

#[test]
fn labels_match_the_controller_and_fade_once_used() {
    let mut game = crate::game::tests::courtyard_game();
    let mut input = crate::player::Input::default();
    let wand = ControlNames {
        trigger: "Trigger",
        axis: Some("Pad"),
        undo: [None; 2],
        menu: [Some("Menu"); 2],
    };
    let shown = |game: &Game, side| {
        let visible = controller_labels(game, &wand, side)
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
