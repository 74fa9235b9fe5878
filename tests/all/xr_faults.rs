//! Runtimes that misbehave: real Monado, with single answers altered by the liar.

use std::process::{Command, Stdio};

use arcstep::glam::{Vec3, vec3};
use arcstep::{Input, Pose};

use crate::support::liar::{Liar, Lies};
use crate::support::live::*;
use crate::support::miniature::Miniature;
use crate::support::monado::{MENU, Monado, TRIGGER};
use crate::support::program::RunOutput;
use crate::xr_focus_and_hands::{OPEN, PINCHED};

fn command(monado: &Monado, liar: &Liar, options: &str) -> Command {
    let mut command = monado.command(&format!(
        "level.glb --set render.scale=0.3 --set render.indirect=false {options}"
    ));
    command.env("RUST_LOG", "arcstep=debug");
    liar.attach(command)
}

fn failing(call: &str) -> Lies {
    Lies {
        failing_call: Some(call.into()),
        ..Lies::default()
    }
}

fn reaching_out() -> Input {
    let mut input = Input::default();
    input.right.aim = Some(Pose::looking(vec3(0.15, 1.5, -0.4), 0.0, 0.0));
    input
}

fn pinch(monado: &Monado, game: &RunningGame, input: &mut Input) {
    for curls in [OPEN, OPEN, PINCHED, OPEN] {
        monado.finger_curls.set([None, curls]);
        monado.change_input(game, input, |_| {});
    }
}

fn end(mut game: RunningGame) -> String {
    game.interrupt();
    let log = game.expect_exit(0);
    game.expect("end");
    game.check_replay();
    log
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn a_press_or_a_pinch_wakes_a_headset_that_is_said_not_to_be_worn() {
    let monado = Monado::start();
    let lies = Lies {
        extensions: vec!["XR_EXT_user_presence".into()],
        is_worn: Some(false),
        ..Lies::default()
    };
    let mut liar = Liar::new(&monado.folder, lies);
    let mut input = reaching_out();
    monado.send(&input);
    let mut game = RunningGame::start(
        &monado.folder,
        &mut command(
            &monado,
            &liar,
            "--set render.scale=1 --set render.dynamic=false",
        ),
    );
    game.wait_for_input("worn", false);
    monado.screen.wait_for_screenshot("not-worn", |image| {
        [[0.1, 0.28], [0.47, 0.65]].into_iter().all(|x| {
            count_pixels(image, x, [0.2, 0.6], is_panel) > 1000
                && count_pixels(image, x, [0.0, 1.0], is_green) > 5000
        })
    });
    game.settle();
    assert_eq!(monado.folder.read("events.jsonl"), "");
    // The press that wakes it does nothing else.
    monado.click(&game, &mut input, TRIGGER);
    game.expect("spawn");
    monado.click(&game, &mut input, TRIGGER);
    game.expect("teleport");

    for is_worn in [true, false] {
        liar.change(|lies| lies.is_worn = Some(is_worn));
        game.settle();
    }
    game.wait_for_input("worn", false);
    pinch(&monado, &game, &mut input);
    game.wait_for_input("worn", true);
    pinch(&monado, &game, &mut input);
    game.expect("teleport");
    end(game);
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn on_an_index_only_a_squeeze_holds_the_overview() {
    let monado = Monado::start();
    monado.fingers_rest_on_grips.set(true);
    let mut input = Input::default();
    monado.send(&input);
    let liar = Liar::new(&monado.folder, Lies::default());
    let mut game = monado.play(&mut command(&monado, &liar, ""));
    monado.click(&game, &mut input, MENU);
    monado.click_label(&game, &mut input, "Overview of the level");
    let last_origin = || {
        let opened = wait_for("the overview", || {
            game.complete_lines("events.jsonl")
                .into_iter()
                .rfind(|event| event["event"] == "overview")
        });
        Miniature::from_event(&opened).origin
    };
    for (force, is_held) in [
        (0.0, false),
        (0.35, false),
        (0.45, true),
        (0.15, true),
        (0.05, false),
    ] {
        monado.change_input(&game, &mut input, |input| input.right.grip = force);
        let before = last_origin();
        monado.change_input(&game, &mut input, |input| {
            input.right.aim.as_mut().unwrap().position += Vec3::X * 0.05
        });
        assert_eq!(last_origin().distance(before) > 0.04, is_held, "{force}");
    }
    game.skip_to_last_event();
    end(game);
}

/// A stopped Monado accepts connections and answers none, as WiVRn does with no headset.
#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn a_silent_runtime_is_announced_then_given_up_or_waited_for() {
    let monado = Monado::start();
    monado.signal_service("STOP");
    let spawn = |arguments| {
        monado
            .command(arguments)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let [doctor, auto] = ["doctor", "level.glb --set tour.hops=1"].map(spawn);
    for options in ["", "--mode xr", "--set xr.reconnect=true"] {
        let mut game = RunningGame::start(
            &monado.folder,
            &mut monado.command(&format!("level.glb {options}")),
        );
        game.wait_for_log("waiting for the OpenXR runtime to answer");
        game.interrupt();
        assert!(!game.expect_exit(0).contains("playing"));
    }
    let mut patient = RunningGame::start(
        &monado.folder,
        &mut monado.command("level.glb --mode xr --set render.scale=0.3"),
    );
    for (child, words) in [(doctor, "Vulkan          ok"), (auto, "playing the tour")] {
        let output = child.wait_with_output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            output.status.success()
                && text.contains("did not answer in 20 s")
                && text.contains(words),
            "{text}"
        );
    }
    monado.signal_service("CONT");
    patient.expect("spawn");
    end(patient);
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn joints_take_over_from_a_controller_that_has_no_pose() {
    let monado = Monado::start();
    monado.keeps_controllers_on.set(true);
    let mut liar = Liar::new(&monado.folder, Lies::default());
    let mut game = monado.play(&mut command(&monado, &liar, ""));
    let mut input = reaching_out();
    // While it has a pose, the controller comes first.
    pinch(&monado, &game, &mut input);
    assert_eq!(game.skip_to_last_event()["event"], "spawn");
    liar.change(|lies| lies.controllers_have_no_pose = true);
    pinch(&monado, &game, &mut input);
    game.expect("teleport");
    end(game);
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn play_goes_on_without_a_pulse_joints_or_depth() {
    let monado = Monado::start();
    let lies = Lies {
        refuses_depth_images: true,
        ..failing("xrApplyHapticFeedback")
    };
    let mut liar = Liar::new(&monado.folder, lies);
    let mut game = monado.play(&mut command(&monado, &liar, ""));
    let mut input = Input::default();
    input.left.aim = None;
    for call in ["xrApplyHapticFeedback", "xrLocateHandJointsEXT"] {
        liar.change(|lies| lies.failing_call = Some(call.into()));
        for _ in 0..2 {
            monado.click(&game, &mut input, TRIGGER);
            game.expect("teleport");
            monado.click(&game, &mut input, |input, is_down| {
                input.right.undo = is_down
            });
            game.expect("undo");
        }
        assert!(liar.calls(&format!("{call} failed")).len() > 1);
    }
    let log = end(game);
    let warnings = Vec::from_iter(
        log.lines()
            .filter(|line| line.contains("warning: going on without")),
    );
    let calls = [
        "xrCreateSwapchain",
        "xrApplyHapticFeedback",
        "xrLocateHandJointsEXT",
    ];
    assert!(
        warnings.len() == 3
            && warnings
                .iter()
                .zip(calls)
                .all(|(line, call)| line.contains(call)),
        "{log}"
    );
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn play_goes_on_when_frames_with_depth_are_refused() {
    let monado = Monado::start();
    let liar = Liar::new(
        &monado.folder,
        Lies {
            refuses_depth_layer: true,
            ..Lies::default()
        },
    );
    let log = end(monado.play(&mut command(&monado, &liar, "")));
    assert!(
        log.contains("going on without the depth layer (xrEndFrame"),
        "{log}"
    );
    assert!(liar.calls("xrEndFrame at a scale").len() > 3);
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn a_call_that_keeps_failing_is_named_with_a_remedy_and_ends_the_retries() {
    let monado = Monado::start();
    // A frame that fails is first tried without its depth.
    for (call, remedy, per_session) in [
        ("xrCreateSwapchain", "lower render.scale", 1),
        ("xrEndFrame", "--report", 2),
    ] {
        let liar = Liar::new(&monado.folder, failing(call));
        for (options, failures) in [("", 1), ("--set xr.reconnect=true", 1 + 3)] {
            let run = RunOutput::capture(&mut command(&monado, &liar, options), b"");
            run.assert_exit(3, &[&format!("{call}: ERROR_RUNTIME_FAILURE"), remedy]);
            assert!(!run.stderr.contains("was lost"), "{}", run.stderr);
            assert_eq!(
                liar.calls(&format!("{call} failed")).len(),
                failures * per_session
            );
        }
    }
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn extensions_that_monado_lacks_are_used_where_they_are_listed() {
    let monado = Monado::start();
    let extensions = ["XR_FB_color_space", "XR_KHR_generic_controller"]
        .map(String::from)
        .into();
    let liar = Liar::new(
        &monado.folder,
        Lies {
            extensions,
            ..Lies::default()
        },
    );
    let log = end(monado.play(&mut command(&monado, &liar, "")));
    assert!(!log.contains("warning:"), "{log}");
    assert_eq!(liar.calls("xrSetColorSpaceFB"), ["REC709"]);
    let mut bound = liar.calls("/interaction_profiles/khr/generic_controller /user/hand/left/");
    bound.sort();
    assert_eq!(
        bound.join(" ").replace("input/", ""),
        "aim/pose grip/pose primary/click secondary/click squeeze/value thumbstick \
         thumbstick/click trigger/value output/haptic"
    );
    assert_eq!(liar.calls("xrCreateSwapchain sampled:"), ["true"; 2]);
}

#[test_with::env(ARCSTEP_MONADO)]
#[test]
fn the_report_tells_of_the_last_session_and_names_no_user_or_folder() {
    let monado = Monado::start();
    let report = |mut command: Command| {
        RunOutput::capture(&mut command, b"").assert_exit(0, &["wrote report.txt"]);
        let text = monado.folder.read("report.txt");
        let folder = monado.folder.path("").display().to_string();
        assert!(
            !text.contains(folder.trim_matches('/')) && !text.contains("/usr"),
            "{text}"
        );
        text
    };
    let without_runtime = report(monado.folder.command("doctor --report report.txt"));
    assert!(
        without_runtime.contains("OpenXR runtime  missing") && without_runtime.ends_with("none\n")
    );

    let mut liar = Liar::new(&monado.folder, Lies::default());
    let mut game = monado.play(&mut command(&monado, &liar, ""));
    liar.change(|lies| lies.failing_call = Some("xrEndFrame".into()));
    game.expect_exit(3);
    let text = report(monado.command("doctor --report report.txt"));
    for words in [
        "Monado",
        "  XR_KHR_vulkan_enable2\n",
        "llvmpipe",
        "Mesa",
        "the session is FOCUSED",
        "index_controller",
        "each eye has [",
        "frames, median/longest ms",
        "failed: the OpenXR runtime refused a call (xrEndFrame: ERROR_RUNTIME_FAILURE)",
    ] {
        assert!(text.contains(words), "no {words} in {text}");
    }
    monado
        .folder
        .run("doctor --report level.glb")
        .assert_exit(2, &["--report level.glb", "not written"]);
}
