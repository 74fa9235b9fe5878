//! The headset's loop and controllers, on real Monado.

use arcstep::glam::{Vec2, Vec3, vec3};
use arcstep::{Input, Pose};

use crate::desktop::{landing_of, lawn};
use crate::support::assert_near;
use crate::support::live::*;
use crate::support::monado::Monado;
use crate::support::program::{RunOutput, json_point};
use crate::support::writer::Shape;

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn the_trigger_takes_an_off_centre_player_to_the_marker_and_both_eyes_show_it() {
    let monado = Monado::start();
    let mirror = XServer::start();
    let mut game = monado.play(
        monado
            .command("level.glb --size 320x240 --set hud.show=true")
            .env("DISPLAY", &mirror.name),
    );
    let mut input = Input::default();
    let hand = Pose::looking(vec3(1.68, 1.42, -1.45), 0.3, 0.1);
    monado.change_input(&game, &mut input, |input| {
        input.head = Some(Pose::looking(vec3(1.5, 1.7, -1.0), 0.0, -0.25));
        input.right.aim = Some(hand);
        input.left.aim = Some(Pose::looking(vec3(1.35, 1.48, -1.5), 0.0, 0.3));
    });
    let shows = |image: &_, x| {
        count_pixels(image, x, [0.0, 1.0], is_arc) > 150
            && count_pixels(image, x, [0.0, 1.0], is_green) > 20_000
    };
    monado.screen.wait_for_screenshot("headset", |image| {
        shows(image, [0.0, 0.375]) && shows(image, [0.375, 0.75])
    });
    mirror.wait_for_screenshot("mirror", |image| shows(image, [0.0, 0.25]));
    monado.change_input(&game, &mut input, |input| input.right.trigger = 1.0);
    let arrival = game.expect("teleport");
    assert_near(
        json_point(&arrival["feet"]),
        landing_of(hand) + vec3(1.0, 0.0, 8.0),
        0.02,
    );
    assert_near(
        json_point(&arrival["head"]) - json_point(&arrival["feet"]),
        Vec3::Y * 1.7,
        1e-3,
    );
    game.interrupt();
    let log = game.expect_exit(0);
    assert!(
        log.contains("CoreValidation-Initialize"),
        "the OpenXR layer was active"
    );
    assert!(
        log.contains("playing in the headset") && !log.contains("warning"),
        "every profile is accepted: {log}"
    );
    game.check_replay();
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn sticks_face_turn_and_walk_and_a_button_undoes() {
    let monado = Monado::start();
    let mut game = monado.play(&mut monado.command("level.glb --mode xr --set render.scale=0.5"));
    let mut input = Input::default();
    for stick in [Vec2::Y, Vec2::NEG_X, Vec2::ZERO, Vec2::X, Vec2::ZERO] {
        monado.change_input(&game, &mut input, |input| input.right.stick = stick);
    }
    for (event, yaw) in [("teleport", 90.0), ("turn", 45.0)] {
        assert!((game.expect(event)["yaw"].as_f64().unwrap() - yaw).abs() < 0.1);
    }
    monado.change_input(&game, &mut input, |input| input.right.undo = true);
    assert_near(
        json_point(&game.expect("undo")["feet"]),
        (1.0, 0.0, 8.0),
        1e-3,
    );
    monado.change_input(&game, &mut input, |input| input.left.stick = Vec2::Y);
    game.interrupt();
    game.expect_exit(0);
    let walked = json_point(&game.expect("end")["feet"]) - vec3(1.0, 0.0, 8.0);
    assert!(walked.z < -0.5 && walked.x.abs() < 0.01, "{walked}");
    game.check_replay();
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn lost_tracking_lost_focus_and_a_recentre_do_not_move_the_player() {
    let monado = Monado::start();
    let mut game = monado.play(&mut monado.command("level.glb --mode xr --set render.scale=0.5"));
    let mut input = Input::default();
    let hand = input.right.aim;
    monado.change_input(&game, &mut input, |input| input.right.stick = Vec2::Y);
    for aim in [None, hand] {
        monado.change_input(&game, &mut input, |input| input.right.aim = aim);
    }
    for stick in [Vec2::ZERO, Vec2::Y] {
        monado.change_input(&game, &mut input, |input| input.right.stick = stick);
    }

    let id = &monado.clients()[0];
    for _ in 0..2 {
        monado.monado_ctl(&["-i", id]);
        game.settle();
    }
    monado.change_input(&game, &mut input, |input| input.right.stick = Vec2::ZERO);

    monado.change_input(&game, &mut input, |input| {
        input.head = Some(Pose::looking(vec3(1.0, 1.7, 0.5), 0.5, 0.0))
    });
    monado.monado_ctl(&["-c"]);
    game.wait_for_input("recentre", true);
    game.settle();
    game.interrupt();
    game.expect_exit(0);
    let end = game.expect("end");
    assert_near(json_point(&end["feet"]), (2.0, 0.0, 8.5), 0.01);
    assert!((end["yaw"].as_f64().unwrap() - 28.65).abs() < 0.1, "{end}");
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn a_lost_runtime_is_a_message_and_status_3() {
    let monado = Monado::start();
    let found = RunOutput::capture(&mut monado.command("doctor"), b"").stdout;
    assert!(
        found
            .lines()
            .take_while(|line| line.contains(" ok "))
            .count()
            >= 4
            && found.contains("Monado"),
        "{found}"
    );
    let mut game = RunningGame::start(&monado.folder, &mut monado.command("level.glb --mode xr"));
    game.expect("spawn");
    monado.kill_service();
    assert!(game.expect_exit(3).contains("runtime was lost"));
    RunOutput::capture(&mut monado.command("--mode xr"), b"")
        .assert_exit(3, &["no OpenXR runtime"]);
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn the_demo_plays_in_the_mirror_and_leaves_the_wearer_where_they_are() {
    let monado = Monado::start();
    let mirror = XServer::start();
    let mut input = Input::default();
    let mut command =
        monado.command("level.glb --size 320x240 --set exhibit.idle=1 --set render.scale=0.5");
    let mut game = monado.play(command.env("DISPLAY", &mirror.name));
    game.expect("demo_start");
    mirror.wait_for_screenshot("mirror-demo", |image| {
        count_pixels(image, [0.1, 0.15], [0.02, 0.05], |[r, g, b]| {
            r + g + b < 260
        }) > 400
    });
    for _ in 0..5 {
        game.settle();
    }
    monado.change_input(&game, &mut input, |input| {
        input.head = Some(Pose::looking(Vec3::Y * 1.7, 0.5, 0.0))
    });
    assert_near(
        json_point(&game.expect("demo_end")["feet"]),
        (1.0, 0.0, 8.0),
        1e-4,
    );
    game.interrupt();
    game.expect_exit(0);
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn a_reload_and_its_warning_are_shown_in_both_eyes() {
    let monado = Monado::start();
    let mut game = monado.play(&mut monado.command("level.glb --set hud.hints=false"));
    let panels = |image: &_| {
        let is_panel_colour = |[r, g, b]: [i32; 3]| r + g + b < 170;
        [[0.1, 0.28], [0.47, 0.65]].map(|x| count_pixels(image, x, [0.35, 0.6], is_panel_colour))
    };
    let before = panels(
        &monado.screen.wait_for_screenshot("headset-quiet", |image| {
            count_pixels(image, [0.0, 0.75], [0.0, 1.0], is_green) > 20_000
        }),
    );
    let mut file = lawn();
    file.marker("Pond-noteleprot", [0.0; 3], 0.0);
    monado.folder.write("level.glb", file.glb());
    game.expect("reload");
    monado
        .screen
        .wait_for_screenshot("headset-notice", |image| {
            panels(image)
                .iter()
                .zip(before)
                .all(|(now, before)| *now > before + 2000)
        });
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn a_door_opens_in_both_eyes_and_the_trigger_takes_the_player_through_it() {
    let monado = Monado::start();
    let mut file = lawn();
    let piece = |x, y| Shape::block(x, y, [5.4, 5.6]);
    let wall = [
        piece([-4.0, 0.5], [0.0, 4.0]),
        piece([1.5, 6.0], [0.0, 4.0]),
        piece([0.5, 1.5], [2.1, 4.0]),
    ];
    file.object("Front", &wall.into_iter().collect(), None);
    let red = file.matte([0.8, 0.02, 0.02], None);
    let leaf = file.object(
        "FrontDoor",
        &Shape::block([0.5, 1.5], [0.0, 2.1], [5.48, 5.52]),
        Some(red),
    );
    file.animate(
        leaf,
        "translation",
        "LINEAR",
        &[0.0, 0.5],
        &[[0.0; 3], [1.1, 0.0, 0.0]],
    );
    monado.folder.write("level.glb", file.glb());
    let mut input = Input::default();
    input.right.aim = Some(Pose::looking(vec3(0.1, 1.3, -0.3), 0.0, -1.2));
    monado.send(&input);

    let mut game = monado.play(&mut monado.command("level.glb --mode xr --set hud.hints=false"));
    let reds = |image: &_| {
        [[0.0, 0.375], [0.375, 0.75]]
            .map(|eye| count_pixels(image, eye, [0.0, 1.0], |[r, g, b]| r > g + 60 && r > b + 60))
    };
    monado.screen.wait_for_screenshot("door-shut", |image| {
        reds(image).iter().all(|&red| red > 5000)
    });
    let hand = Pose::looking(vec3(0.1, 1.3, -0.3), 0.0, 0.0);
    monado.change_input(&game, &mut input, |input| input.right.aim = Some(hand));
    let door = game.expect("door");
    assert!(door["node"] == "FrontDoor" && door["open"] == true);
    monado.screen.wait_for_screenshot("door-open", |image| {
        reds(image).iter().all(|&red| red < 100)
    });

    monado.change_input(&game, &mut input, |input| input.right.trigger = 1.0);
    let feet = json_point(&game.expect("teleport")["feet"]);
    assert_near(feet, landing_of(hand) + vec3(1.0, 0.0, 8.0), 0.02);
    assert!(feet.z < 5.0 && game.expect("door")["open"] == false);
    game.interrupt();
    game.expect_exit(0);
    game.check_replay();
}
