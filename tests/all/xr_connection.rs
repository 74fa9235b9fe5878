//! Connecting to real Monado and staying connected: with no loader, after losing the runtime, with
//! a stuck mirror window, and with other controller profiles.

use std::os::unix::fs::symlink;
use std::process::Command;
use std::time::Duration;

use arcstep::glam::{Vec2, Vec3, vec3};
use arcstep::{Input, Pose};

use crate::desktop::{landing_of, lawn};
use crate::support::live::*;
use crate::support::monado::Monado;
use crate::support::program::{RunOutput, TestDir, json_point};
use crate::support::{assert_near, env_path};

const SPAWN: Vec3 = vec3(1.0, 0.0, 8.0);

/// Hides the OpenXR loader behind empty files: the system's search for a library ends at the first
/// file of that name.
fn hide_the_loader<'a>(folder: &TestDir, command: &'a mut Command) -> &'a mut Command {
    for name in ["libopenxr_loader.so.1", "libopenxr_loader.so"] {
        folder.write(&format!("lib/{name}"), "");
    }
    command.env("LD_LIBRARY_PATH", folder.path("lib"))
}

/// Pulls and releases the trigger, and returns where the feet land.
fn teleport(monado: &Monado, game: &mut RunningGame, input: &mut Input) -> Vec3 {
    for trigger in [0.0, 1.0, 0.0] {
        monado.change_input(game, input, |input| input.right.trigger = trigger);
    }
    json_point(&game.expect("teleport")["feet"])
}

fn landing_offset(input: &Input) -> Vec3 {
    landing_of(input.right.aim.unwrap())
}

fn wait_for_the_lawn(monado: &Monado, name: &str) {
    monado.screen.wait_for_screenshot(name, |image| {
        [[0.0, 0.375], [0.375, 0.75]].into_iter().all(|eye| {
            count_pixels(image, eye, [0.0, 1.0], is_green) > 20_000
                && count_pixels(image, eye, [0.0, 1.0], is_arc) > 50
        })
    });
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn with_no_loader_the_active_runtime_is_found_and_the_trigger_teleports() {
    let monado = Monado::start();
    let doctor = |command: &mut Command| RunOutput::capture(command, b"").stdout;
    let with_loader = doctor(&mut monado.command("doctor"));
    assert!(with_loader.contains("libopenxr_loader"), "{with_loader}");
    let by_variable = doctor(hide_the_loader(
        &monado.folder,
        &mut monado.command("doctor"),
    ));
    assert!(
        by_variable.contains("directly") && by_variable.contains("headset         ok"),
        "{by_variable}"
    );

    monado.folder.write("config/openxr/1/other.json", "");
    let active = monado.folder.path("config/openxr/1/active_runtime.json");
    symlink(env_path("ARCSTEP_MONADO"), active).unwrap();
    let mut command = monado.command("level.glb --set render.scale=0.5");
    let mut game = monado.play(hide_the_loader(
        &monado.folder,
        command.env_remove("XR_RUNTIME_JSON"),
    ));
    let maps = std::fs::read_to_string(format!("/proc/{}/maps", game.process.0.id())).unwrap();
    assert!(maps.contains("libopenxr_monado") && !maps.contains("libopenxr_loader"));
    let mut input = Input::default();
    let feet = teleport(&monado, &mut game, &mut input);
    assert_near(feet, SPAWN + landing_offset(&input), 0.02);
    game.interrupt();
    game.expect_exit(0);
}

#[test]
fn a_runtime_that_cannot_be_loaded_directly_is_named_with_a_remedy() {
    let folder = TestDir::with_level(&lawn());
    let manifest = |library: &str| format!(r#"{{"runtime": {{"library_path": "{library}"}}}}"#);
    for (name, text, word) in [
        ("torn.json", "{\n\"runtime\": ".to_owned(), "line 2"),
        ("empty.json", "{}".to_owned(), "`runtime`"),
        ("blank.json", manifest(""), "is empty"),
        ("gone.json", manifest("./gone.so"), "gone.so"),
        ("other.json", manifest("libm.so.6"), "xrNegotiate"),
    ] {
        folder.write(name, text);
        let mut command = folder.command("level.glb --mode xr");
        command.env("XR_RUNTIME_JSON", folder.path(name));
        RunOutput::capture(hide_the_loader(&folder, &mut command), b"")
            .assert_exit(3, &["no OpenXR runtime", name, word, "XR_RUNTIME_JSON"]);
    }
}

fn check_reconnection(has_loader: bool) {
    let monado = Monado::start();
    let mirror = XServer::start();
    monado.kill_service();
    let mut command =
        monado.command("level.glb --size 640x360 --set xr.reconnect=true --set render.scale=0.5");
    if !has_loader {
        hide_the_loader(&monado.folder, &mut command);
    }
    let mut game = RunningGame::start(
        &monado.folder,
        command
            .env("DISPLAY", &mirror.name)
            .env("RUST_LOG", "arcstep=debug"),
    );
    let wait_for_the_notice = || {
        mirror.wait_for_screenshot("mirror-waiting", |image| {
            count_pixels(image, [0.0, 0.5], [0.0, 0.5], is_green) == 0
                && (2000..60_000).contains(&count_pixels(image, [0.0, 0.5], [0.0, 0.5], is_panel))
        })
    };
    wait_for_the_notice();
    let mut input = Input::default();
    monado.start_service(&input);
    game.expect("spawn");
    let feet = teleport(&monado, &mut game, &mut input);
    assert_near(feet, SPAWN + landing_offset(&input), 0.02);

    for held in [true, false] {
        monado.change_input(&game, &mut input, |input| input.right.menu = held);
    }
    game.expect("menu");
    let label = game.find_label("Comfort");

    monado.kill_service();
    wait_for_the_notice();
    // The new stage lies elsewhere, and is turned.
    let moved = Pose::looking(vec3(1.0, 0.0, -0.5), 1.0, 0.0);
    let at_first = input;
    input.head = input.head.map(|head| moved * head);
    input.right.aim = input.right.aim.map(|hand| moved * hand);
    // Monado's devices stand at its origin until the first packet, which is no part of the test.
    game.process.signal("STOP");
    monado.start_service(&input);
    game.process.signal("CONT");
    wait_for("the menu to follow", || {
        (game
            .find_label("Comfort")
            .distance(moved.transform_point(label))
            < 0.02)
            .then_some(())
    });
    for held in [false, true, false] {
        monado.change_input(&game, &mut input, |input| input.right.menu = held);
    }
    assert_eq!(game.skip_to_last_event()["open"], false);
    wait_for_the_lawn(&monado, "headset-back");
    mirror.wait_for_screenshot("mirror-back", |image| {
        count_pixels(image, [0.0, 0.5], [0.0, 0.5], is_green) > 20_000
    });
    let onward = teleport(&monado, &mut game, &mut input);
    assert_near(onward, feet + landing_offset(&at_first), 0.02);
    monado.change_input(&game, &mut input, |input| input.right.undo = true);
    assert_near(json_point(&game.expect("undo")["feet"]), feet, 1e-3);

    monado.kill_service();
    wait_for_the_notice();
    game.interrupt();
    let log = game.expect_exit(0);
    assert_eq!(
        log.matches("arcstep: the OpenXR runtime was lost").count(),
        2,
        "{log}"
    );
    assert_near(json_point(&game.expect("end")["feet"]), feet, 1e-3);
    game.check_replay();
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn reconnect_waits_for_the_runtime_and_resumes_at_the_same_position() {
    check_reconnection(true);
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn reconnect_works_without_a_loader() {
    check_reconnection(false);
}

#[test]
fn the_wait_for_a_headset_ends_on_a_broken_level_and_on_ctrl_c() {
    let folder = TestDir::with_level(&lawn());
    let mut game = RunningGame::start(
        &folder,
        &mut folder.command("level.glb --set xr.reconnect=true"),
    );
    game.wait_for_log("waiting for a headset: no OpenXR runtime");
    game.interrupt();
    game.expect_exit(0);
    folder.write("level.glb", "glTF");
    folder
        .run("level.glb --set xr.reconnect=true")
        .assert_exit(2, &["level.glb"]);
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn the_headset_keeps_rendering_while_the_mirror_is_stuck() {
    let monado = Monado::start();
    let mirror = XServer::start();
    let mut command = monado.command("level.glb --size 320x240 --set render.scale=0.5");
    let mut game = monado.play(command.env("DISPLAY", &mirror.name));
    let grass = |image: &_| count_pixels(image, [0.0, 0.25], [0.0, 0.33], is_green);
    mirror.wait_for_screenshot("mirror-before", |image| grass(image) > 10_000);

    // A stopped X server blocks any thread that presents to it.
    mirror.process.signal("STOP");
    let frames = || game.complete_lines("run.jsonl").len();
    let stuck_at = frames();
    wait_for("frames", || (frames() > stuck_at + 50).then_some(()));
    let mut input = Input::default();
    let feet = teleport(&monado, &mut game, &mut input);
    assert_near(feet, SPAWN + landing_offset(&input), 0.02);
    monado.change_input(&game, &mut input, |input| {
        input.head = Some(Pose::looking(Vec3::Y * 1.7, 0.0, 1.4))
    });
    monado.screen.wait_for_screenshot("headset-sky", |image| {
        count_pixels(image, [0.0, 0.75], [0.0, 1.0], is_green) == 0
    });

    mirror.process.signal("CONT");
    mirror.wait_for_screenshot("mirror-after", |image| grass(image) == 0);
    mirror.process.signal("STOP");
    game.settle();
    game.interrupt();
    assert!(!game.expect_exit(0).contains("warning"));
    game.expect("end");
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn with_the_mirror_off_no_window_opens_and_missed_frames_count_against_the_refresh_rate() {
    let monado = Monado::start();
    let desk = XServer::start();
    let mut command = monado.command("level.glb --set xr.mirror=false");
    let mut game = monado.play(
        command
            .env("DISPLAY", &desk.name)
            .env("RUST_LOG", "arcstep=debug"),
    );
    wait_for_the_lawn(&monado, "headset-alone");
    // So that frames are missed, however fast the machine is.
    monado.signal_service("STOP");
    std::thread::sleep(Duration::from_millis(200));
    monado.signal_service("CONT");
    for _ in 0..5 {
        game.settle();
    }
    let windows =
        output_of(Command::new("xwininfo").args(["-root", "-tree", "-display", &desk.name]));
    assert!(String::from_utf8(windows).unwrap().contains("0 children"));
    game.interrupt();
    let log = game.expect_exit(0);

    let number_after = |words: &str| -> f64 {
        let (_, rest) = log.split_once(words).unwrap_or_else(|| panic!("{log}"));
        rest.split(' ').next().unwrap().parse().unwrap()
    };
    let missed = number_after("arcstep: missed ");
    let expected = number_after(&format!("missed {missed} of "));
    let frames = game.complete_lines("run.jsonl");
    let latest = frames.iter().rev().take((expected - missed) as usize);
    let seconds: f64 = latest.filter_map(|frame| frame["dt"].as_f64()).sum();
    // A recording clamps long frames, so its seconds are a lower bound on the time that has passed.
    let min_frames = seconds * number_after("the display shows ");
    assert!(
        expected >= 0.95 * min_frames,
        "{expected} frames for {min_frames}"
    );
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn touch_controllers_teleport_turn_walk_and_undo() {
    let monado = Monado::start();
    let mut command = monado.command("level.glb --set xr.controllers=touch --set render.scale=0.5");
    let mut game = monado.play(command.env("RUST_LOG", "arcstep=debug"));
    game.wait_for_log("the controllers are /interaction_profiles/oculus/touch_controller");
    let mut input = Input::default();
    let feet = teleport(&monado, &mut game, &mut input);
    assert_near(feet, SPAWN + landing_offset(&input), 0.02);
    monado.change_input(&game, &mut input, |input| input.right.stick = Vec2::X);
    assert_eq!(game.expect("turn")["yaw"].as_f64().unwrap().round(), -45.0);
    monado.change_input(&game, &mut input, |input| input.left.undo = true);
    assert_near(json_point(&game.expect("undo")["feet"]), SPAWN, 1e-3);
    monado.change_input(&game, &mut input, |input| input.left.stick = Vec2::Y);
    monado.change_input(&game, &mut input, |input| input.right.menu = true);
    game.find_label("Comfort");
    game.interrupt();
    game.expect_exit(0);
    let end = game.skip_to_last_event();
    assert!(json_point(&end["feet"]).distance(SPAWN) > 0.5, "{end}");
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn the_simple_controller_teleports_and_opens_the_menu() {
    let monado = Monado::start();
    let mut command =
        monado.command("level.glb --set xr.controllers=simple --set render.scale=0.5");
    let mut game = monado.play(command.env("RUST_LOG", "arcstep=debug"));
    game.wait_for_log("the controllers are /interaction_profiles/khr/simple_controller");
    let mut input = Input::default();
    // This profile has no stick, so this must not turn the player.
    input.right.stick = Vec2::X;
    let feet = teleport(&monado, &mut game, &mut input);
    assert_near(feet, SPAWN + landing_offset(&input), 0.02);
    monado.change_input(&game, &mut input, |input| input.right.menu = true);
    game.find_label("Comfort");
    game.interrupt();
    game.expect_exit(0);
}

/// The layer ignores a setting that it does not know, and every test here would pass without it.
#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn the_tests_run_with_synchronisation_validation() {
    let folder = TestDir::new();
    let mut command = folder.command("doctor");
    let report = RunOutput::capture(
        command.env("VK_KHRONOS_VALIDATION_REPORT_FLAGS", "info"),
        b"",
    )
    .stdout;
    assert!(report.contains("SYNCHRONIZATION_VALIDATION"), "{report}");
}
