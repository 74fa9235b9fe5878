//! Things and the inspector on real Monado, and in a real window.

use arcstep::{Input, Pose};

use super::inspector::screened;
use super::*;
use crate::desktop::{lawn, open};
use crate::menu::Mouse;
use crate::support::live::*;
use crate::support::monado::{MENU, Monado, TRIGGER};
use crate::xr_focus_and_hands::OPEN;

/// Where the lawn's spawn is, and so the origin of stage space.
const START: Vec3 = vec3(1.0, 0.0, 8.0);
const ON_PLINTH: Vec3 = vec3(0.1, 1.4, -0.7);

fn lawn_with_vase() -> Gltf {
    let mut file = lawn();
    add(
        &mut file,
        "Plinth",
        &Shape::block([-0.1, 0.1], [-1.4, -0.1], [-0.1, 0.1]),
        START + ON_PLINTH,
    );
    let blue = file.matte([0.1, 0.1, 0.8], None);
    let vase = file.object("Vase", &cube(0.2).translated(1.1, 1.4, 7.3), Some(blue));
    file.json["nodes"][vase]["extras"] =
        json!({"Note": "<b>{0}</b> \u{1b}[31m".repeat(60_000), "Glaze": "cobalt"});
    file
}

fn is_orange([r, g, b]: [i32; 3]) -> bool {
    r > 200 && (120..215).contains(&g) && b < 150
}

fn in_both_eyes(test: fn([i32; 3]) -> bool) -> impl Fn(&image::RgbImage) -> bool {
    move |picture| {
        [[0.0, 0.375], [0.375, 0.75]]
            .into_iter()
            .all(|x| count_pixels(picture, x, [0.0, 1.0], test) > 20)
    }
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn on_monado_a_thing_is_inspected_picked_up_carried_on_a_teleport_and_thrown() {
    let monado = Monado::start();
    monado.folder.write("level.glb", lawn_with_vase().glb());
    let mut game = monado.play(
        monado
            .command("level.glb --mode xr --set hud.hints=false --set render.dynamic=false")
            .env("RUST_LOG", "arcstep=debug"),
    );
    let mut input = Input::default();
    let at = |position| Some(Pose::looking(position, 0.0, 0.0));

    monado.click(&game, &mut input, MENU);
    monado.click_label(&game, &mut input, "Tools");
    monado.click_label(&game, &mut input, "Inspector");
    monado.change_input(&game, &mut input, |input| {
        input.right.aim = at(ON_PLINTH + Vec3::Z * 0.4)
    });
    assert_eq!(game.skip_to_last_event()["node"], "Vase");
    monado
        .screen
        .wait_for_screenshot("xr-inspector", in_both_eyes(is_orange));
    monado.click(&game, &mut input, TRIGGER);
    game.find_label("Hide this");
    monado
        .screen
        .wait_for_screenshot("xr-inspector-card", in_both_eyes(is_arc));
    monado.click_label(&game, &mut input, "Forbid landing here");
    monado.click(&game, &mut input, |input, is_down| {
        input.right.grip = is_down.into()
    });

    game.skip_to_last_event();
    monado.change_input(&game, &mut input, |input| {
        input.left.aim = at(ON_PLINTH + vec3(-0.12, 0.0, 0.12))
    });
    monado
        .screen
        .wait_for_screenshot("xr-thing-in-reach", in_both_eyes(is_arc));
    monado.change_input(&game, &mut input, |input| input.left.grip = 1.0);
    assert_eq!(game.expect("grab")["node"], "Vase");
    monado.change_input(&game, &mut input, |input| {
        input.left.aim = at(vec3(-0.3, 1.55, -0.5));
        input.right.aim = Some(Pose::looking(vec3(0.3, 1.2, -0.3), -0.3, 0.0));
    });
    monado.click(&game, &mut input, TRIGGER);
    let feet = json_point(&game.expect("teleport")["feet"]);
    monado.screen.wait_for_screenshot(
        "xr-thing-held",
        in_both_eyes(|[r, g, b]| b > r + 50 && b > g + 50),
    );

    // The hand moves in real time, at 3 m/s, until the game has seen it for some frames.
    let (began, first_frame) = (
        std::time::Instant::now(),
        game.complete_lines("run.jsonl").len(),
    );
    wait_for("the throw", || {
        input.left.aim = at(vec3(-0.3, 1.55, -0.5 - 3.0 * began.elapsed().as_secs_f32()));
        input.left.grip = f32::from(game.complete_lines("run.jsonl").len() < first_frame + 4);
        monado.send(&input);
        (input.left.grip == 0.0).then_some(())
    });
    game.expect("release");
    let thrown = json_point(&game.expect("rest")["at"]);
    assert!(
        thrown.z
            < game
                .complete_lines("run.jsonl")
                .iter()
                .rev()
                .find_map(|it| it["left"]["pos"][2].as_f64())
                .unwrap() as f32
                + feet.z
                - 0.5,
        "{thrown}"
    );
    game.interrupt();
    game.expect_exit(0);
    assert!(monado.folder.read("run.jsonl").contains(r#""marked""#));
    game.check_replay();
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn on_monado_a_fist_grabs_and_is_never_a_pinch() {
    let monado = Monado::start();
    monado.folder.write("level.glb", lawn_with_vase().glb());
    monado.finger_curls.set([None, OPEN]);
    let mut input = Input::default();
    input.right.aim = Some(Pose::looking(ON_PLINTH + Vec3::Z * 0.05, 0.0, 0.0));
    monado.send(&input);
    let mut game = monado.play(&mut monado.command("level.glb --mode xr --set render.scale=0.2"));
    for curl in [0.25, 0.5, 0.75, 1.0, 0.75, 0.5, 0.25, 0.0] {
        monado.finger_curls.set([None, Some([curl, 0.9 * curl])]);
        monado.other_fingers_curl.set(curl);
        monado.change_input(&game, &mut input, |_| {});
    }
    game.expect("grab");
    game.expect("release");
    game.interrupt();
    game.expect_exit(0);
    assert!(
        game.complete_lines("run.jsonl")
            .iter()
            .all(|line| line["right"]["trigger"].is_null())
    );
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn in_a_window_a_mark_is_remembered_for_the_file_until_it_is_undone() {
    let screen = XServer::start();
    let folder = TestDir::with_level(&screened());
    let shows_screen = |picture: &image::RgbImage| {
        count_pixels(picture, [0.23, 0.27], [0.2, 0.24], |[r, g, _]| r > g + 40) > 100
    };
    let remembered = || {
        serde_json::from_str::<Value>(&folder.read("config/arcstep/levels.json")).unwrap()["levels"]
            [0]["marks"]
            .clone()
    };
    let click = |game: &RunningGame, label: &str| {
        screen.xdotool(&Mouse::click_on(game, game.find_label(label)));
        game.settle();
    };

    let (mut game, _) = open(&screen, &folder, "--mark Floor=layer:lawn");
    screen.xdotool("key i");
    assert_eq!(game.expect("inspect")["node"], "Screen");
    screen.wait_for_screenshot("window-inspector", |picture| {
        count_pixels(picture, [0.0, 0.5], [0.0, 0.5], is_orange) > 100
    });
    screen.xdotool("click 1");
    game.find_label("Hide this");
    game.settle();
    screen.wait_for_screenshot("window-inspector-card", |picture| !shows_screen(picture));
    click(&game, "Hide this");
    screen.wait_for_screenshot("window-hidden", |picture| !shows_screen(picture));
    wait_for("the new load", || {
        folder.read("run.jsonl").contains("marked").then_some(())
    });
    game.interrupt();
    game.expect_exit(0);
    game.check_replay();
    assert_eq!(remembered(), json!([["nodes[2]", "noimp"]]));

    let (mut game, _) = open(&screen, &folder, "");
    assert_eq!(game.complete_lines("run.jsonl")[0]["marks"], remembered());
    screen.xdotool("key Escape");
    click(&game, "Tools");
    click(&game, "Hidden: nodes[2]");
    click(&game, "Close menu");
    screen.wait_for_screenshot("window-unhidden", shows_screen);
    game.interrupt();
    game.expect_exit(0);
    game.check_replay();
    assert!(remembered().is_null());
}
