//! Session focus at the start, and hand tracking, on real Monado.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::process::Stdio;

use arcstep::glam::{Vec3, vec3};
use arcstep::{Input, Pose};

use crate::desktop::{landing_of, lawn};
use crate::support::assert_near;
use crate::support::live::*;
use crate::support::monado::{FingerCurls, Monado};
use crate::support::program::json_point;

/// In these three poses the fingertips are 121, 25 and 7 mm apart.
pub const OPEN: Option<FingerCurls> = Some([0.0, 0.0]);
const NEARLY_PINCHED: Option<FingerCurls> = Some([0.7, 0.5]);
pub const PINCHED: Option<FingerCurls> = Some([1.0, 0.9]);

/// Takes a write lease on a file, so that opening it blocks until the returned handle is dropped.
fn block_opens(path: &Path) -> File {
    let file = File::options().write(true).open(path).unwrap();
    // The second call suppresses the signal that announces a blocked reader.
    for (command, value) in [(libc::F_SETLEASE, libc::F_WRLCK), (libc::F_SETOWN, 0)] {
        // SAFETY: the descriptor is open, and both commands take a number.
        assert_eq!(unsafe { libc::fcntl(file.as_raw_fd(), command, value) }, 0);
    }
    file
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn a_start_without_focus_waits_for_it() {
    let monado = Monado::start();
    let mut input = Input::default();
    input.head = Some(Pose::looking(vec3(1.5, 0.8, -1.2), 2.1, 0.0));
    monado.send(&input);
    // Monado gives the focus to each new client, so another must take it before the level has
    // loaded.
    let focused = || {
        let is_focused = |line: &&str| line.contains("arcstep") && line.contains("foc: 1");
        Some(
            monado
                .monado_ctl(&[])
                .lines()
                .find(is_focused)?
                .split_whitespace()
                .nth(1)?
                .to_owned(),
        )
    };
    let mut other = monado.command("--mode xr --set render.scale=0.1");
    let _other = ChildGuard(
        other
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    let other = wait_for("the other client", focused);

    let mut file = lawn();
    let texture = file.texture(1, |_, _| [255; 4]);
    file.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]["index"] = texture.into();
    file.json["images"][0] = serde_json::json!({"uri": "late.png"});
    monado.folder.write("level.glb", file.glb());
    image::RgbImage::new(1, 1)
        .save(monado.folder.path("late.png"))
        .unwrap();
    let late = block_opens(&monado.folder.path("late.png"));
    let mut command =
        monado.command("level.glb --mode xr --set render.scale=0.3 --set comfort.seated=true");
    let mut game = RunningGame::start(&monado.folder, &mut command);
    let ours = wait_for("our client", || focused().filter(|id| *id != other));
    monado.monado_ctl(&["-p", &other]);
    drop(late);

    game.wait_for_input("focused", false);
    monado.change_input(&game, &mut input, |input| {
        input.head = Some(Pose::looking(Vec3::Y * 1.25, 0.0, 0.0))
    });
    assert_eq!(monado.folder.read("events.jsonl"), "");
    monado.monado_ctl(&["-p", &ours]);
    let spawn = game.expect("spawn");
    assert_near(json_point(&spawn["head"]), (1.0, 1.7, 8.0), 1e-3);
    assert!(spawn["yaw"].as_f64().unwrap().abs() < 0.1);
    game.interrupt();
    game.expect_exit(0);
    game.check_replay();
}

/// A running game that is driven by simulated hand tracking.
struct TrackedHands<'a> {
    monado: &'a Monado,
    game: RunningGame<'a>,
    input: Input,
}

impl<'a> TrackedHands<'a> {
    fn start(monado: &'a Monado) -> Self {
        let mut input = Input::default();
        input.left.aim = Some(Pose::looking(vec3(-0.15, 1.5, -0.4), 0.0, 0.0));
        input.right.aim = Some(Pose::looking(vec3(0.15, 1.5, -0.4), 0.0, 0.0));
        monado.finger_curls.set([OPEN; 2]);
        monado.send(&input);
        let hands = Self {
            monado,
            game: monado.play(
                monado
                    .command("level.glb --mode xr")
                    .env("RUST_LOG", "arcstep=debug"),
            ),
            input,
        };
        hands.curl(OPEN, OPEN);
        hands
    }

    fn curl(&self, left: Option<FingerCurls>, right: Option<FingerCurls>) {
        self.monado.finger_curls.set([left, right]);
        self.monado.send(&self.input);
        self.game.settle();
    }

    /// Moves the right hand until its ray meets a point ahead, as a person would, and pinches.
    fn pinch_at(&mut self, target: Vec3) {
        self.input.right.aim = Some(Pose::looking(vec3(0.19, 1.6, -0.3), 0.0, 0.0));
        for _ in 0..4 {
            self.curl(OPEN, OPEN);
            let ray = self.game.right_hand();
            let hit = ray.position + ray.forward() * (target.z - ray.position.z) / ray.forward().z;
            // The ray comes from the shoulder, so the hand has to move about a third of the
            // distance.
            self.input.right.aim.as_mut().unwrap().position += (target - hit) / 3.0;
        }
        for right in [OPEN, PINCHED] {
            self.curl(OPEN, right);
        }
    }

    fn end(mut self) {
        self.game.interrupt();
        let log = self.game.expect_exit(0);
        assert!(
            !log.contains("warning:"),
            "the profile for bare hands is accepted: {log}"
        );
        self.game.expect("end");
        self.game.check_replay();
    }
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn bare_hands_teleport_and_turn_and_yield_to_a_controller() {
    let monado = Monado::start();
    let mut hands = TrackedHands::start(&monado);
    monado.screen.wait_for_screenshot("bare-hands", |image| {
        let is_glove = |[r, g, b]: [i32; 3]| {
            r > 90 && (0..15).contains(&(g - r)) && (3..20).contains(&(b - g))
        };
        [[0.0, 0.375], [0.375, 0.75]]
            .into_iter()
            .all(|x| count_pixels(image, x, [0.42, 0.6], is_glove) > 1500)
    });
    let open = hands.game.right_hand();
    hands.curl(OPEN, NEARLY_PINCHED);
    hands.curl(OPEN, PINCHED);
    let closed = hands.game.right_hand();
    assert!(
        closed.forward().distance(open.forward()) < 0.002,
        "the aim is steady"
    );
    let arrival = hands.game.expect("teleport");
    assert_near(
        json_point(&arrival["feet"]),
        landing_of(open) + vec3(1.0, 0.0, 8.0),
        0.05,
    );

    // A trembling pinch does not fire, nor does a hand that is already pinched when tracking
    // begins.
    hands.curl(OPEN, NEARLY_PINCHED);
    hands.curl(OPEN, PINCHED);
    hands.curl(OPEN, OPEN);
    let right = hands.input.right.aim.take();
    hands.curl(None, None);
    hands.input.right.aim = right;
    hands.curl(OPEN, PINCHED);
    hands.curl(OPEN, OPEN);

    hands.curl(PINCHED, OPEN);
    hands.input.left.aim.as_mut().unwrap().position.x -= 0.1;
    hands.curl(PINCHED, OPEN);
    assert!((hands.game.expect("turn")["yaw"].as_f64().unwrap() - 45.0).abs() < 0.1);

    hands.curl(OPEN, None);
    assert_eq!(hands.game.right_hand().position, right.unwrap().position);
    hands.input.right.undo = true;
    hands.curl(OPEN, None);
    hands.game.expect("undo");
    hands.end();
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn bare_hands_open_the_menu_and_click_in_it() {
    let monado = Monado::start();
    let mut hands = TrackedHands::start(&monado);
    // Fingers up, and the palm to the face.
    hands.input.left.aim = Some(Pose::looking(
        vec3(-0.2, 1.45, -0.4),
        std::f32::consts::PI,
        1.9,
    ));
    for left in [OPEN, PINCHED, OPEN] {
        hands.curl(left, OPEN);
    }
    assert_eq!(hands.game.expect("menu")["open"], true);
    for label in ["Comfort", "Teleport effect"] {
        hands.pinch_at(hands.game.find_label(label));
    }
    assert_eq!(hands.game.expect("setting")["value"], "dash");
    monado
        .screen
        .wait_for_screenshot("bare-hands-menu", |image| {
            count_pixels(image, [0.15, 0.22], [0.3, 0.45], |[r, g, b]| {
                r + g + b < 200
            }) > 3000
        });
    hands.end();
}
