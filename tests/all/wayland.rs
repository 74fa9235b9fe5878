//! The window on Wayland: in sway, which runs on Xvfb, so that the keys and clicks are real.

use std::process::Command;

use arcstep::glam::vec3;

use crate::desktop::{landing_of, lawn};
use crate::support::assert_near;
use crate::support::live::*;
use crate::support::program::{TestDir, json_point};

struct Sway<'a> {
    _process: ChildGuard,
    folder: &'a TestDir,
}

impl<'a> Sway<'a> {
    /// Starts sway. With no `screen` it is headless, and its monitor can have any refresh rate.
    fn start(folder: &'a TestDir, screen: Option<&XServer>, output: &str) -> Self {
        let config = format!("xwayland disable\ndefault_border none\nswaybg_command -\n{output}");
        folder.write("sway.conf", config);
        let mut command = Command::new("sway");
        command
            .arg("--config")
            .arg(folder.path("sway.conf"))
            .env("XDG_RUNTIME_DIR", folder.path(""))
            .env("SWAYSOCK", folder.path("sway.sock"))
            .envs([("WLR_BACKENDS", "headless"), ("WLR_RENDERER", "pixman")])
            .stderr(std::fs::File::create(folder.path("sway.log")).unwrap());
        if let Some(screen) = screen {
            command.envs([("WLR_BACKENDS", "x11"), ("DISPLAY", &screen.name)]);
        }
        let sway = Self {
            _process: ChildGuard(command.spawn().unwrap()),
            folder,
        };
        wait_for("sway", || folder.path("sway.sock").exists().then_some(()));
        sway.swaymsg("workspace 1");
        sway
    }

    fn swaymsg(&self, message: &str) {
        let socket = self.folder.path("sway.sock");
        output_of(
            Command::new("swaymsg")
                .env("SWAYSOCK", socket)
                .args(["--", message]),
        );
    }

    fn play(&self) -> RunningGame<'a> {
        let mut command = self.folder.command("level.glb --set render.scale=0.5");
        command
            .env("WAYLAND_DISPLAY", self.folder.path("wayland-1"))
            .env("RUST_LOG", "arcstep=debug");
        let mut game = RunningGame::start(self.folder, &mut command);
        game.expect("spawn");
        game.settle();
        game
    }
}

#[test_with::env(ARCSTEP_WAYLAND)]
#[test]
fn mouse_and_keys_teleport_turn_and_undo_through_resizing() {
    let screen = XServer::start();
    let folder = TestDir::with_level(&lawn());
    let sway = Sway::start(&folder, Some(&screen), "output * mode 640x360");
    screen.xdotool("mousemove 320 180");
    let mut game = sway.play();
    for action in [
        "mousemove_relative 1 1",
        "mousemove_relative -- -100 60 click 4",
    ] {
        screen.xdotool(action);
        game.settle();
    }
    screen.wait_for_screenshot("wayland", |image| {
        count_pixels(image, [0.0, 0.5], [0.0, 0.5], is_arc) > 100
            && count_pixels(image, [0.0, 0.5], [0.3, 0.5], is_green) > 9000
    });
    screen.xdotool("click 1");
    let feet = json_point(&game.expect("teleport")["feet"]);
    let hand = game.right_hand();
    let yaw = f64::from(hand.yaw().to_degrees());
    assert!(yaw > 5.0, "the mouse looked left: {yaw}");
    assert_near(feet, landing_of(hand) + vec3(1.0, 0.0, 8.0), 0.02);

    sway.swaymsg("output * mode 1000x500 scale 2");
    screen.wait_for_screenshot("wayland-resized", |image| {
        count_pixels(image, [0.55, 0.78], [0.55, 0.69], is_green) > 20_000
    });
    screen.xdotool("key BackSpace");
    assert_near(
        json_point(&game.expect("undo")["feet"]),
        (1.0, 0.0, 8.0),
        1e-4,
    );
    // This version of sway reports a mouse motion when the monitor grows under the pointer.
    let yaw = f64::from(game.head().yaw().to_degrees());
    screen.xdotool("key e");
    assert!((game.expect("turn")["yaw"].as_f64().unwrap() - (yaw - 45.0)).abs() < 0.01);
    sway.swaymsg("kill");
    game.expect_exit(0);
    game.check_replay();
}

#[test_with::env(ARCSTEP_WAYLAND)]
#[test]
fn the_refresh_rate_is_followed_and_a_hidden_window_still_reloads_and_quits() {
    let folder = TestDir::with_level(&lawn());
    let sway = Sway::start(&folder, None, "output * mode --custom 640x360@144Hz");
    let mut game = sway.play();
    game.wait_for_log("the monitor shows 144 frames");
    sway.swaymsg("output * mode --custom 640x360@75Hz");
    game.wait_for_log("the monitor shows 75 frames");

    sway.swaymsg("workspace 2");
    game.settle();
    folder.write("level.glb", lawn().glb());
    game.expect("reload");
    game.interrupt();
    game.expect_exit(0);
}

#[test_with::env(ARCSTEP_WAYLAND)]
#[test]
fn losing_the_compositor_exits_cleanly_with_status_3() {
    let folder = TestDir::with_level(&lawn());
    let sway = Sway::start(&folder, None, "output * mode --custom 640x360");
    let mut game = sway.play();
    drop(sway);
    assert!(game.expect_exit(3).contains("was lost"));
    game.expect("end");
    game.check_replay();
}
