//! What a newcomer is shown, on real Monado: the hints, the overview, and an exhibition's menu.

use arcstep::Input;
use image::RgbImage;
use serde_json::json;

use crate::support::live::*;
use crate::support::monado::{MENU, Monado, TRIGGER};

/// Where each eye of Monado's window shows a hint, while the hands are out of view.
const HINT_X: [[f32; 2]; 2] = [[0.2, 0.36], [0.56, 0.72]];
const HINT_Y: [f32; 2] = [0.33, 0.47];

fn has_hint(image: &RgbImage) -> bool {
    HINT_X
        .into_iter()
        .all(|x| count_pixels(image, x, HINT_Y, is_panel) > 2000)
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn a_level_head_is_led_from_the_teleport_to_an_overview_that_is_in_view() {
    let monado = Monado::start();
    let mut game = monado.play(monado.command("level.glb").env("RUST_LOG", "arcstep=debug"));
    let mut input = Input::default();
    let expect_hint = |game: &RunningGame, lesson: &str| {
        game.wait_for_log(&format!("the hint is Some({lesson})"));
        game.settle();
        monado
            .screen
            .wait_for_screenshot(&format!("hint-{lesson}"), has_hint);
    };
    monado.screen.wait_for_screenshot("hint-Teleport", has_hint);
    monado.click(&game, &mut input, TRIGGER);
    expect_hint(&game, "Turn");
    monado.click(&game, &mut input, |input, is_down| {
        input.right.stick.x = is_down.into()
    });
    expect_hint(&game, "Menu");
    monado.click(&game, &mut input, MENU);
    monado.click(&game, &mut input, MENU);
    expect_hint(&game, "Overview");
    monado.click(&game, &mut input, MENU);
    game.skip_to_last_event();
    monado.click_label(&game, &mut input, "Overview of the level");
    game.expect("menu");
    game.expect("overview");
    // The lawn is all that is green in the overview's room.
    monado
        .screen
        .wait_for_screenshot("overview-in-view", |image| {
            [[0.1, 0.3], [0.45, 0.65]].into_iter().all(|x| {
                count_pixels(image, x, [0.0, 0.42], is_green) < 100
                    && count_pixels(image, x, [0.42, 0.7], is_green) > 10_000
            })
        });
    game.interrupt();
    game.expect_exit(0);
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn an_exhibitions_visitor_can_neither_quit_nor_change_the_level() {
    let monado = Monado::start();
    for (option, is_offered) in [("exhibit.turn=600", false), ("exhibit.turn=0", true)] {
        let mut command = monado.command(&format!("level.glb --set {option}"));
        let mut game = monado.play(command.env("RUST_LOG", "arcstep=debug"));
        monado.click(&game, &mut Input::default(), MENU);
        game.find_label("Close menu");
        game.interrupt();
        let log = game.expect_exit(0);
        for label in ["Quit", "Levels"] {
            assert_eq!(
                log.contains(&format!("[{},", json!(label))),
                is_offered,
                "{label}"
            );
        }
        std::fs::remove_file(monado.folder.path("events.jsonl")).unwrap();
    }
}
