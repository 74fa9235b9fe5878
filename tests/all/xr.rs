//! The headset's loop and controllers, on real Monado.

use arcstep::glam::{Vec2, Vec3, vec3};
use arcstep::{Input, Pose};

use crate::desktop::{landing_of, lawn};
use crate::support::assert_near;
use crate::support::lighting::mean_difference;
use crate::support::live::*;
use crate::support::monado::Monado;
use crate::support::program::{RunOutput, json_point};
use crate::support::writer::Shape;

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn the_trigger_takes_an_off_centre_player_to_the_marker_and_both_eyes_show_it() {
    let lab = Monado::start();
    let mirror = XServer::start();
    let mut game = lab.play(
        lab.command("level.glb --size 320x240 --set hud.show=true")
            .env("DISPLAY", &mirror.name),
    );
    let mut input = Input::default();
    let hand = Pose::looking(vec3(1.68, 1.42, -1.45), 0.3, 0.1);
    lab.change_input(&game, &mut input, |input| {
        input.head = Some(Pose::looking(vec3(1.5, 1.7, -1.0), 0.0, -0.25));
        input.right.aim = Some(hand);
        input.left.aim = Some(Pose::looking(vec3(1.35, 1.48, -1.5), 0.0, 0.3));
    });
    let shows = |picture: &_, x| {
        count_pixels(picture, x, [0.0, 1.0], is_arc) > 150
            && count_pixels(picture, x, [0.0, 1.0], is_green) > 20_000
    };
    lab.screen.wait_for_screenshot("headset", |picture| {
        shows(picture, [0.0, 0.375]) && shows(picture, [0.375, 0.75])
    });
    mirror.wait_for_screenshot("mirror", |picture| shows(picture, [0.0, 0.25]));
    lab.change_input(&game, &mut input, |input| input.right.trigger = 1.0);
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
    let lab = Monado::start();
    let mut game = lab.play(&mut lab.command("level.glb --mode xr --set render.scale=0.5"));
    let mut input = Input::default();
    for stick in [Vec2::Y, Vec2::NEG_X, Vec2::ZERO, Vec2::X, Vec2::ZERO] {
        lab.change_input(&game, &mut input, |input| input.right.stick = stick);
    }
    for (event, yaw) in [("teleport", 90.0), ("turn", 45.0)] {
        assert!((game.expect(event)["yaw"].as_f64().unwrap() - yaw).abs() < 0.1);
    }
    lab.change_input(&game, &mut input, |input| input.right.undo = true);
    assert_near(
        json_point(&game.expect("undo")["feet"]),
        (1.0, 0.0, 8.0),
        1e-3,
    );
    lab.change_input(&game, &mut input, |input| input.left.stick = Vec2::Y);
    game.interrupt();
    game.expect_exit(0);
    let walked = json_point(&game.expect("end")["feet"]) - vec3(1.0, 0.0, 8.0);
    assert!(walked.z < -0.5 && walked.x.abs() < 0.01, "{walked}");
    game.check_replay();
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn a_lost_hand_lost_focus_and_a_recentre_move_nobody() {
    let lab = Monado::start();
    let mut game = lab.play(&mut lab.command("level.glb --mode xr --set render.scale=0.5"));
    let mut input = Input::default();
    let hand = input.right.aim;
    lab.change_input(&game, &mut input, |input| input.right.stick = Vec2::Y);
    for aim in [None, hand] {
        lab.change_input(&game, &mut input, |input| input.right.aim = aim);
    }
    for stick in [Vec2::ZERO, Vec2::Y] {
        lab.change_input(&game, &mut input, |input| input.right.stick = stick);
    }

    let id = &lab.clients()[0];
    for _ in 0..2 {
        lab.monado_ctl(&["-i", id]);
        game.settle();
    }
    lab.change_input(&game, &mut input, |input| input.right.stick = Vec2::ZERO);

    lab.change_input(&game, &mut input, |input| {
        input.head = Some(Pose::looking(vec3(1.0, 1.7, 0.5), 0.5, 0.0))
    });
    lab.monado_ctl(&["-c"]);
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
    let lab = Monado::start();
    let found = RunOutput::capture(&mut lab.command("doctor"), b"").stdout;
    assert!(
        found.lines().take(4).all(|line| line.contains(" ok ")) && found.contains("Monado"),
        "{found}"
    );
    let mut game = RunningGame::start(&lab.folder, &mut lab.command("level.glb --mode xr"));
    game.expect("spawn");
    lab.kill_service();
    assert!(game.expect_exit(3).contains("runtime was lost"));
    RunOutput::capture(&mut lab.command("--mode xr"), b"").assert_exit(3, &["no OpenXR runtime"]);
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn the_demo_plays_in_the_mirror_and_leaves_the_wearer_where_they_are() {
    let lab = Monado::start();
    let mirror = XServer::start();
    let mut input = Input::default();
    let mut command =
        lab.command("level.glb --size 320x240 --set exhibit.idle=1 --set render.scale=0.5");
    let mut game = lab.play(command.env("DISPLAY", &mirror.name));
    game.expect("demo_start");
    mirror.wait_for_screenshot("mirror-demo", |picture| {
        count_pixels(picture, [0.1, 0.15], [0.02, 0.05], |[r, g, b]| {
            r + g + b < 260
        }) > 400
    });
    for _ in 0..5 {
        game.settle();
    }
    lab.change_input(&game, &mut input, |input| {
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
    let lab = Monado::start();
    let mut game = lab.play(&mut lab.command("level.glb --set hud.hints=false"));
    let plates = |picture: &_| {
        let is_plate = |[r, g, b]: [i32; 3]| r + g + b < 170;
        [[0.1, 0.28], [0.47, 0.65]].map(|x| count_pixels(picture, x, [0.35, 0.6], is_plate))
    };
    let before = plates(&lab.screen.wait_for_screenshot("headset-quiet", |picture| {
        count_pixels(picture, [0.0, 0.75], [0.0, 1.0], is_green) > 20_000
    }));
    let mut file = lawn();
    file.marker("Pond-noteleprot", [0.0; 3], 0.0);
    lab.folder.write("level.glb", file.glb());
    game.expect("reload");
    lab.screen.wait_for_screenshot("headset-notice", |picture| {
        plates(picture)
            .iter()
            .zip(before)
            .all(|(now, before)| *now > before + 2000)
    });
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn a_door_opens_in_both_eyes_and_the_trigger_takes_the_player_through_it() {
    let lab = Monado::start();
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
    lab.folder.write("level.glb", file.glb());
    let mut input = Input::default();
    input.right.aim = Some(Pose::looking(vec3(0.1, 1.3, -0.3), 0.0, -1.2));
    lab.send(&input);

    let mut game = lab.play(&mut lab.command("level.glb --mode xr --set hud.hints=false"));
    let reds = |picture: &_| {
        [[0.0, 0.375], [0.375, 0.75]].map(|eye| {
            count_pixels(picture, eye, [0.0, 1.0], |[r, g, b]| {
                r > g + 60 && r > b + 60
            })
        })
    };
    lab.screen.wait_for_screenshot("door-shut", |picture| {
        reds(picture).iter().all(|&red| red > 5000)
    });
    let hand = Pose::looking(vec3(0.1, 1.3, -0.3), 0.0, 0.0);
    lab.change_input(&game, &mut input, |input| input.right.aim = Some(hand));
    let door = game.expect("door");
    assert!(door["node"] == "FrontDoor" && door["open"] == true);
    lab.screen.wait_for_screenshot("door-open", |picture| {
        reds(picture).iter().all(|&red| red < 100)
    });

    lab.change_input(&game, &mut input, |input| input.right.trigger = 1.0);
    let feet = json_point(&game.expect("teleport")["feet"]);
    assert_near(feet, landing_of(hand) + vec3(1.0, 0.0, 8.0), 0.02);
    assert!(feet.z < 5.0 && game.expect("door")["open"] == false);
    game.interrupt();
    game.expect_exit(0);
    game.check_replay();
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn a_gpu_that_is_too_slow_gets_fewer_pixels_and_the_view_stays_the_same() {
    let lab = Monado::start();
    let [softer, full] = [true, false].map(|is_dynamic| {
        let options = format!("level.glb --set hud.hints=false --set render.dynamic={is_dynamic}");
        let mut command = lab.command(&format!("{options} --set render.indirect=false"));
        let mut game = lab.play(command.env("RUST_LOG", "arcstep=debug"));
        wait_for("twenty frames", || {
            game.complete_lines("run.jsonl").get(20).map(drop)
        });
        let picture = lab
            .screen
            .wait_for_screenshot(&format!("dynamic-{is_dynamic}"), |picture| {
                count_pixels(picture, [0.0, 0.75], [0.0, 1.0], is_green) > 20_000
            });
        game.interrupt();
        let log = game.expect_exit(0);
        let sizes_after = |words: &str| {
            let rests = log.split(words).skip(1);
            let lists = rests.map(|rest| rest.split_inclusive(']').next().unwrap());
            Vec::from_iter(lists.map(|list| serde_json::from_str::<[u32; 2]>(list).unwrap()))
        };
        let half = sizes_after("each eye has ")[0].map(|side| side.div_ceil(2));
        let last = sizes_after("each eye is drawn at ").pop();
        assert_eq!(last, is_dynamic.then_some(half));
        std::fs::remove_file(lab.folder.path("events.jsonl")).unwrap();
        std::fs::remove_file(lab.folder.path("run.jsonl")).unwrap();
        picture
    });
    assert!(mean_difference(&softer, &full) < 1.0);
}
