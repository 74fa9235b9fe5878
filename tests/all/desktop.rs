//! The window, on Xvfb with software Vulkan, under real mouse and key events.

use arcstep::glam::{Vec3, vec3};
use arcstep::{Parabola, Pose};

use crate::support::assert_near;
use crate::support::live::*;
use crate::support::program::{TestDir, json_point};
use crate::support::test_level::{bar, floor};
use crate::support::writer::Gltf;

pub fn lawn() -> Gltf {
    let mut file = Gltf::default();
    let green = file.matte([0.1, 0.5, 0.05], None);
    file.object("Lawn", &floor(), Some(green));
    file.object("Wall", &bar([-9.0, -8.0], [0.0, 3.0]), None);
    file.marker("spawn", [1.0, 0.0, 8.0], 0.0);
    file.marker("anchor", [-5.0, 0.0, 15.0], 90.0);
    file
}

/// Where a throw at the default speed meets the ground at height 0.
pub fn landing_of(hand: Pose) -> Vec3 {
    let arc = Parabola::new(hand.position, hand.forward() * 10.0, 9.81);
    arc.position_at(
        (arc.velocity.y + (arc.velocity.y.powi(2) + 2.0 * 9.81 * arc.origin.y).sqrt()) / 9.81,
    )
}

/// Starts the game on the desktop. Returns it and the id of its window, which has the focus.
pub fn open<'a>(screen: &XServer, folder: &'a TestDir, options: &str) -> (RunningGame<'a>, String) {
    screen.xdotool("mousemove 320 180");
    let mut game = RunningGame::start(
        folder,
        folder
            .command(&format!("level.glb --size 640x360 {options}"))
            .env("DISPLAY", &screen.name)
            .env("PATH", folder.path("bin"))
            .env("RUST_LOG", "arcstep=debug"),
    );
    game.expect("spawn");
    let window = screen
        .xdotool("search --sync --name ^arcstep$")
        .trim()
        .to_owned();
    screen.xdotool(&format!("windowfocus --sync {window}"));
    game.settle();
    (game, window)
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn mouse_and_keys_teleport_turn_walk_and_undo_through_resizing() {
    let screen = XServer::start();
    let folder = TestDir::with_level(&lawn());
    let (mut game, window) = open(&screen, &folder, "");
    screen.xdotool("mousemove_relative -- -100 60 click 4");
    game.settle();
    screen.wait_for_screenshot("window", |image| {
        count_pixels(image, [0.0, 0.5], [0.0, 0.5], is_arc) > 200
            && count_pixels(image, [0.0, 0.5], [0.3, 0.5], is_green) > 9000
    });
    screen.xdotool("click 1");
    let arrival = game.expect("teleport");
    let hand = game.right_hand();
    let yaw = f64::from(hand.yaw().to_degrees());
    assert!(
        yaw > 5.0 && hand.forward().y < 0.1,
        "the mouse looked left and down"
    );
    assert_near(
        json_point(&arrival["feet"]),
        landing_of(hand) + vec3(1.0, 0.0, 8.0),
        0.02,
    );

    for change in [
        "windowsize W 333 555",
        "windowunmap --sync W",
        "windowmap --sync W windowsize W 640 360 windowfocus --sync W",
    ] {
        screen.xdotool(&change.replace('W', &window));
        game.settle();
    }
    screen.xdotool("key BackSpace");
    assert_near(
        json_point(&game.expect("undo")["feet"]),
        (1.0, 0.0, 8.0),
        1e-4,
    );
    screen.xdotool("key e");
    assert!((game.expect("turn")["yaw"].as_f64().unwrap() - (yaw - 45.0)).abs() < 0.01);
    for action in ["mousedown 3", "mousemove_relative 0 200", "mouseup 3"] {
        screen.xdotool(action);
        game.settle();
    }
    assert!((game.expect("teleport")["yaw"].as_f64().unwrap() - (yaw + 135.0)).abs() < 0.5);
    screen.xdotool("key Tab");
    assert_near(
        json_point(&game.expect("teleport")["feet"]),
        (-5.0, 0.0, 15.0),
        1e-4,
    );
    for action in ["keydown w keydown d", "keyup w keyup d key F12"] {
        screen.xdotool(action);
        game.settle();
    }
    game.interrupt();
    let log = game.expect_exit(0);
    assert_near(
        (json_point(&game.expect("end")["feet"]) - vec3(-5.0, 0.0, 15.0)).normalize(),
        vec3(-1.0, 0.0, -1.0).normalize(),
        0.15,
    );
    assert!(
        log.contains("playing on the desktop")
            && log.contains("--spawn -")
            && image::open(folder.path("arcstep-001.png")).is_ok(),
        "{log}"
    );
    game.check_replay();
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn keys_show_the_help_and_the_readout() {
    let screen = XServer::start();
    let folder = TestDir::with_level(&lawn());
    let _game = open(&screen, &folder, "");
    screen.xdotool("key F1 key F3");
    screen.wait_for_screenshot("help-and-readout", |image| {
        count_pixels(image, [0.0, 0.2], [0.0, 0.2], is_panel) > 15_000
            && count_pixels(image, [0.3, 0.5], [0.0, 0.3], is_panel) > 25_000
    });
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn a_changed_file_reloads_and_a_broken_one_leaves_the_level_running() {
    let screen = XServer::start();
    let mut file = lawn();
    let folder = TestDir::with_level(&file);
    let (mut game, _) = open(&screen, &folder, "--spawn 3,0,3");
    folder.write("level.glb", &file.glb()[..500]);
    wait_for("the message", || {
        folder
            .read("log")
            .contains("keeping the old level")
            .then_some(())
    });
    file.object(
        "Lava-noteleport",
        &bar([5.0, 9.0], [0.0, 0.1]).translated(-4.0, 0.0, -7.0),
        None,
    );
    folder.write("level.glb", file.glb());
    assert_near(
        json_point(&game.expect("reload")["feet"]),
        (3.0, 0.0, 3.0),
        1e-5,
    );
    screen.xdotool("key F4");
    screen.wait_for_screenshot("solids", |image| {
        count_pixels(image, [0.0, 0.5], [0.25, 0.5], |[r, g, _]| r > g + 70) > 3000
    });
    screen.xdotool("key F5");
    screen.wait_for_screenshot("reachable", |image| {
        count_pixels(image, [0.0, 0.5], [0.25, 0.5], |[r, g, b]| {
            g > b + 20 && b > r + 30
        }) > 9000
    });
    file.object("Crate", &bar([2.0, 3.5], [0.0, 3.0]), None);
    folder.write("level.glb", file.glb());
    game.expect("reload");
    assert_near(
        json_point(&game.expect("rescue")["feet"]),
        (3.8, 0.0, 3.0),
        0.25,
    );
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn the_demo_plays_when_idle_without_moving_the_player_and_a_killed_game_replays() {
    let screen = XServer::start();
    let folder = TestDir::with_level(&lawn());
    let (mut game, _) = open(&screen, &folder, "--set exhibit.idle=3");
    game.expect("demo_start");
    screen.wait_for_screenshot("demo", |image| {
        count_pixels(image, [0.2, 0.3], [0.02, 0.07], |[r, g, b]| r + g + b < 260) > 1500
    });
    for _ in 0..5 {
        game.settle();
    }
    screen.xdotool("click 1");
    assert_near(
        json_point(&game.expect("demo_end")["feet"]),
        (1.0, 0.0, 8.0),
        1e-5,
    );
    screen.xdotool("key space");
    game.expect("teleport");
    game.process.0.kill().unwrap();
    game.check_replay();
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn a_refused_pointer_grab_still_lets_the_mouse_look() {
    let screen = XServer::start();
    let folder = TestDir::with_level(&lawn());
    // A button that is held over another program's window gives that program the pointer.
    let _other = ChildGuard(
        std::process::Command::new("xev")
            .args(["-display", &screen.name, "-geometry", "50x50+900+600"])
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap(),
    );
    screen.xdotool("search --sync --onlyvisible --name Tester mousemove 920 620 mousedown 2");
    let (mut game, _) = open(&screen, &folder, "");
    for action in ["mouseup 2 mousemove 300 180", "mousemove 340 180", "key q"] {
        screen.xdotool(action);
        game.settle();
    }
    assert!((30.0..44.0).contains(&game.expect("turn")["yaw"].as_f64().unwrap()));
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn the_arc_shows_in_a_window_that_never_got_the_focus() {
    let screen = XServer::start();
    let folder = TestDir::with_level(&lawn());
    let mut game = RunningGame::start(
        &folder,
        folder
            .command("level.glb --size 640x360")
            .env("DISPLAY", &screen.name),
    );
    game.expect("spawn");
    game.settle();
    screen.wait_for_screenshot("unfocused", |image| {
        count_pixels(image, [0.0, 0.5], [0.0, 0.5], is_arc) > 200
    });
}
