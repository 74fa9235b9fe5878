//! The commands, scripts and settings files, as a user meets them.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use arcstep::Pose;
use arcstep::glam::{Vec3, vec3};
use serde_json::{Value, json};

use crate::support::live::RunningGame;
use crate::support::program::{RunOutput, TestDir, json_lines, json_point};
use crate::support::test_level::{bar, file_of, floor};
use crate::support::writer::Shape;
use crate::support::{assert_near, corpus};

const THROW: &str = r#"{"from": [0, 1.2, 0], "velocity": [8, 0, 0], "head": [0, 1.7, 0]}"#;
const TELEPORT_SCRIPT: &str = "{\"for\": 0.5}\n{\"for\": 0.5, \"right\": {\"trigger\": 1}}\n";

fn flat_level() -> TestDir {
    TestDir::with_level(&file_of(&[("Floor", floor())]))
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect()
}

#[test]
fn aim_answers_each_line() {
    let answers = flat_level()
        .run_with_stdin(
            "aim level.glb",
            format!(
                "{THROW}\n\n{}",
                r#"{"from": [50, 1, 0], "velocity": [0, 0, 0]}"#
            ),
        )
        .lines();
    assert_near(json_point(&answers[0]["landing"]), (3.957, 0.0, 0.0), 1e-3);
    assert_eq!(
        (
            &answers[0]["hit"]["node"],
            &answers[0]["hit"]["normal"],
            answers[0].get("refused").unwrap()
        ),
        (&json!("Floor"), &json!([0.0, 1.0, 0.0]), &Value::Null)
    );
    assert_eq!(
        answers[1],
        json!({"hit": null, "landing": null, "refused": "no_hit"})
    );
}

#[test]
fn aim_takes_the_height_of_the_body() {
    let folder = TestDir::with_level(&file_of(&[
        ("Floor", floor()),
        ("Beam", bar([3.0, 6.0], [1.4, 3.0])),
    ]));
    let throw = |height| {
        folder.run_with_stdin(
            "aim level.glb",
            THROW.replace('}', &format!(r#", "height": {height}}}"#)),
        )
    };
    assert_eq!(throw(1.8).json()["refused"], "no_room");
    assert_near(
        json_point(&throw(1.3).json()["landing"]),
        (3.957, 0.0, 0.0),
        1e-3,
    );
    throw(-1.0).assert_exit(2, &["line 1", "height"]);
}

#[test]
fn replay_prints_events_at_the_rate_asked_for() {
    let folder = flat_level();
    let events = folder
        .run_with_stdin(
            "replay - level.glb --spawn -3,0,-4,90 --hz 50 --trace --set arc.speed=8",
            TELEPORT_SCRIPT,
        )
        .lines();
    let events_of = |kind: &'static str| {
        Vec::from_iter(events.iter().filter(move |event| event["event"] == kind))
    };
    assert_eq!(
        (
            events_of("frame").len(),
            events_of("contact").len(),
            &events_of("end")[0]["t"]
        ),
        (50, 1, &json!(1.0))
    );
    assert_near(
        json_point(&events_of("teleport")[0]["feet"]),
        (-7.257, 0.0, -4.2),
        1e-3,
    );
    assert_eq!(
        events_of("frame")[20]["landing"],
        events_of("teleport")[0]["feet"]
    );
}

#[test]
fn the_first_line_of_a_script_can_act() {
    for (hand, event) in [
        (r#"{"trigger": 1}"#, "teleport"),
        (r#"{"stick": [1, 0]}"#, "turn"),
    ] {
        let events = flat_level()
            .run_with_stdin(
                "replay - level.glb",
                format!(r#"{{"for": 1, "right": {hand}}}"#),
            )
            .lines();
        assert_eq!(
            events.iter().filter(|line| line["event"] == event).count(),
            1
        );
    }
}

#[test]
fn a_version_1_script_replays_the_same_in_any_encoding() {
    let folder = flat_level();
    let script = include_str!("recordings/version-1.jsonl");
    for saved in [
        script.into(),
        format!("\u{feff}{}", script.replace('\n', "\r\n\r\n")).into_bytes(),
        utf16(script),
    ] {
        folder.write("run.jsonl", saved);
        let events = folder.run("replay run.jsonl level.glb").lines();
        assert_eq!(
            Vec::from_iter(events.iter().map(|event| event["event"].as_str().unwrap())),
            ["spawn", "contact", "teleport", "turn", "end"]
        );
        assert_near(json_point(&events[4]["feet"]), (-0.8, 0.0, -23.957), 1e-3);
        assert!((events[4]["yaw"].as_f64().unwrap() + 30.0).abs() < 1e-3);
    }
}

#[test]
fn bad_input_names_the_file_the_place_and_the_remedy() {
    let folder = flat_level();
    for (line, words) in [
        ("{\"for\": ", "column"),
        ("[1]", "not a JSON object"),
        (r#"{"right": {"triger": 1}}"#, "triger"),
        (r#"{"head": {"pos": [0, 1e39, 0]}}"#, "head"),
        (r#"{"for": null}"#, "null"),
        (r#"{"for": -1}"#, "seconds from 0"),
        (r#"{"for": 1e300}"#, "seconds from 0"),
        (r#"{"set": {"arc.sped": 1}}"#, "arc.speed"),
        (r#"{"set": {"contact.lower": 0.7}}"#, "contact.upper"),
        (
            &format!("{{\"space\": \"{}\"}}", "x".repeat(1 << 20)),
            "1 MiB",
        ),
    ] {
        folder.write("bad.jsonl", format!("{{}}\n\n{line}\n"));
        let output = folder.run("replay bad.jsonl level.glb");
        output.assert_exit(2, &["bad.jsonl", "line 3", words]);
        assert_eq!(
            (output.stdout.as_str(), output.stderr.lines().count()),
            ("", 1)
        );
    }
    folder
        .run_with_stdin("replay -", r#"{"version": 3}"#)
        .assert_exit(2, &["version 3", "update"]);
    folder
        .run_with_stdin("aim", r#"{"from": [0, 0, 0], "velocity": [1e39, 0, 0]}"#)
        .assert_exit(2, &["line 1", "velocity"]);
    for (arguments, words) in [
        (
            "missing.glb --mode xr",
            &["missing.glb", "no such file"][..],
        ),
        ("replay missing.jsonl", &["missing.jsonl"]),
        ("info --config missing.toml", &["missing.toml"]),
        ("info --set walk.speed=-1", &["walk.speed", "from 0 to 100"]),
        ("info --set arc.speed=nan", &["arc.speed"]),
        ("info --set body.step=2", &["body.step", "body.height"]),
        ("info --set turn.mode=fast", &["snap or smooth"]),
        ("info --scale 0", &["--scale"]),
        ("info --spawn 1,inf,3", &["--spawn"]),
        ("bench --size 0x10", &["--size"]),
        ("--mode tour --events nowhere/events", &["nowhere/events"]),
        (
            "level.glb --mode tour --record level.glb",
            &["it is the level"],
        ),
    ] {
        folder.run(arguments).assert_exit(2, words);
    }
}

#[test]
fn settings_come_from_the_command_line_then_the_file_in_any_encoding() {
    let folder = flat_level();
    let range =
        |arguments: &str| json_point(&folder.run_with_stdin(arguments, THROW).json()["landing"]).x;
    let text = "# note\n[arc]\ngravity = 5\nspeeed = 1\n\
     [teleport]\ntransition = \"DASH\"\nmax_drop = inf\n";
    for saved in [
        text.into(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
        utf16(text),
    ] {
        folder.write("config/arcstep/settings.toml", saved);
        assert!(
            (range("aim level.glb") - 5.543).abs() < 1e-3
                && (range("aim level.glb --set arc.gravity=9.81") - 3.957).abs() < 1e-3
        );
        folder
            .run("info")
            .assert_exit(0, &["line 4", "did you mean `arc.speed`"]);
    }
    for (text, words) in [
        ("\n[arc]\nspeed = \"fast\"", ["line 3", "arc.speed"]),
        ("[arc\n", ["line 1", "key = value"]),
        ("\ncontact.lower = 0.9", ["line 2", "contact.upper"]),
    ] {
        folder.write("config/arcstep/settings.toml", text);
        folder.run("info").assert_exit(2, &words);
        assert_eq!(
            folder
                .run_with_stdin("replay - level.glb", TELEPORT_SCRIPT)
                .status,
            0,
            "a replay ignores the user's file"
        );
    }
}

#[test]
fn a_missing_runtime_display_or_gpu_exits_with_3_and_auto_falls_back_to_the_tour() {
    let folder = flat_level();
    folder.run("--mode xr").assert_exit(3, &["no OpenXR"]);
    folder.run("--mode desktop").assert_exit(3, &["no display"]);
    let without_vulkan = |arguments| {
        RunOutput::capture(
            folder
                .command(arguments)
                .envs([("VK_DRIVER_FILES", "none"), ("VK_ICD_FILENAMES", "none")]),
            b"",
        )
    };
    for arguments in ["bench", "--mode tour --shot x.png"] {
        without_vulkan(arguments).assert_exit(3, &["Vulkan"]);
    }
    without_vulkan("level.glb")
        .assert_exit(0, &["playing the tour, because no OpenXR", "no display"]);
    let report = without_vulkan("doctor").stdout;
    assert!(
        ["runtime", "headset", "Vulkan", "display"]
            .iter()
            .all(|part| report.lines().any(|line| line[..15].contains(part)
                && line.contains(" missing ")
                && line.contains(';'))),
        "{report}"
    );
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let folder = flat_level();
    folder.write("long.jsonl", r#"{"for": 600}"#);
    let mut child = folder
        .command("replay long.jsonl level.glb --trace")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    BufReader::new(child.stdout.take().unwrap())
        .read_line(&mut String::new())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

/// Runs the tour, checks that its recording replays, and returns the feet at the spawn and after
/// each teleport.
fn stops(folder: &TestDir, arguments: &str) -> Vec<Vec3> {
    let output = folder.run(&format!(
        "{arguments} --mode tour --events events --record run"
    ));
    let events = json_lines(&folder.read("events"));
    let stops = Vec::from_iter(
        events
            .iter()
            .filter(|event| event["event"] == "spawn" || event["event"] == "teleport")
            .map(|event| json_point(&event["feet"])),
    );
    assert_eq!(
        (output.status, output.stdout.lines().count()),
        (0, stops.len())
    );
    assert_eq!(
        folder
            .run(&format!(
                "replay run {}",
                arguments.split(' ').next().unwrap()
            ))
            .lines(),
        events
    );
    stops
}

#[test]
fn the_tour_climbs_explores_and_replays() {
    let folder = TestDir::with_level(&file_of(&[
        ("Floor", floor()),
        ("Terrace", bar([4.0, 9.0], [0.0, 3.0])),
        (
            "Stairs",
            (1..=15)
                .map(|step| {
                    Shape::block(
                        [4.0, 6.0],
                        [0.0, 0.2 * step as f32],
                        [5.0, 9.8 - 0.3 * step as f32],
                    )
                })
                .collect(),
        ),
    ]));
    for arguments in [
        "",
        "level.glb --scale 0.8 --spawn -1,0,2,33 --set arc.show=aiming --set controls.hand=left",
    ] {
        let stops = stops(&folder, arguments);
        assert!(
            stops.len() == 13 && stops.iter().any(|stop| stop.y > 2.0),
            "{stops:?}"
        );
        assert!((0..13).all(|i| {
            stops[..i]
                .iter()
                .all(|earlier| earlier.distance(stops[i]) >= 2.0)
        }));
    }
}

#[test]
fn a_short_exhibition_turn_does_not_keep_the_tour_going_for_ever() {
    let folder = flat_level();
    let mut tour = RunningGame::start(
        &folder,
        &mut folder.command("level.glb --mode tour --set exhibit.turn=1"),
    );
    assert_eq!(
        tour.expect_exit(0),
        flat_level().run("level.glb --mode tour").stdout
    );
}

#[test_with::env(ARCSTEP_CORPUS)]
#[test]
fn the_tour_makes_ten_hops_on_every_real_level() {
    for (path, _) in corpus("levels/")
        .into_iter()
        .filter(|(path, _)| !path.ends_with("level.nav.glb"))
    {
        assert!(
            stops(&TestDir::new(), path.to_str().unwrap()).len() > 10,
            "{path:?}"
        );
    }
}

#[test]
fn the_built_in_level_has_no_warnings_and_passes_its_audit() {
    let info = TestDir::new().run("info --json").json();
    assert_eq!(
        (&info["warnings"], info["anchors"].as_array().unwrap().len()),
        (&json!([]), 4)
    );
    assert_eq!(
        TestDir::new()
            .run("audit --check --set audit.radius=32")
            .status,
        0
    );
    let into_the_pool = r#"{"from": [2, 1.5, 2], "velocity": [0, 0, 0]}"#;
    assert_eq!(
        TestDir::new().run_with_stdin("aim", into_the_pool).json()["refused"],
        "forbidden"
    );
}

#[test]
fn the_built_in_tower_is_out_of_reach_from_the_ground_but_not_from_the_bridge() {
    let top = vec3(13.0, 7.8, -15.0);
    // Every pitch that could reach, towards the tower and to both sides of its middle.
    let landings_on_top = |origins: &[Vec3]| {
        let mut throws = String::new();
        for feet in origins {
            let hand = feet + Vec3::Y * 1.6;
            let to_top = top - hand;
            for yaw_step in -4..=4 {
                for pitch in 45..90 {
                    let yaw =
                        f32::atan2(-to_top.x, -to_top.z) + (yaw_step as f32 * 8.0).to_radians();
                    let pose = Pose::looking(hand, yaw, (pitch as f32).to_radians());
                    throws += &format!(
                        "{}\n",
                        json!({"from": hand, "velocity": pose.forward() * 10.0})
                    );
                }
            }
        }
        let folder = TestDir::new();
        folder.write("throws", throws);
        let output = folder
            .command("aim")
            .stdin(File::open(folder.path("throws")).unwrap())
            .output()
            .unwrap();
        let answers = json_lines(&String::from_utf8(output.stdout).unwrap());
        let landings = Vec::from_iter(answers.iter().filter(|answer| !answer["landing"].is_null()));
        assert!(
            landings.len() > answers.len() / 10,
            "too few throws land anywhere to show much"
        );
        landings
            .iter()
            .filter(|answer| json_point(&answer["landing"]).y > top.y - 0.5)
            .count()
    };
    let ground = [
        (9.1, -14.0),
        (9.1, -17.0),
        (7.0, -13.0),
        (6.5, -10.5),
        (4.0, -11.0),
        (13.5, -3.5),
    ];
    assert_eq!(landings_on_top(&ground.map(|(x, z)| vec3(x, 0.0, z))), 0);
    assert!(landings_on_top(&[vec3(7.5, 3.06, -7.25), vec3(11.0, 3.06, -8.0)]) > 10);
}

#[test]
fn diagnostics_are_printed_only_when_asked_for() {
    let folder = flat_level();
    let stderr_at = |level| {
        RunOutput::capture(folder.command("info level.glb").env("RUST_LOG", level), b"").stderr
    };
    assert_eq!(stderr_at("warn"), "");
    assert!(
        stderr_at("debug").contains("DEBUG arcstep::level"),
        "{}",
        stderr_at("debug")
    );
}

#[test]
fn help_has_examples_and_shells_have_completions() {
    assert!(TestDir::new().run("--help").stdout.contains("Examples:"));
    assert!(
        TestDir::new()
            .run("completions bash")
            .stdout
            .contains("--spawn")
    );
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn bench_reports_its_figures_and_refuses_a_size_over_the_device_limit() {
    let bench = |more: &str| {
        TestDir::new()
            .run(&format!(
                "bench --json --size 64x64 --frames 6 --set render.indirect=false {more}"
            ))
            .json()
    };
    let report = bench("");
    let unculled = bench("--set render.culling=false --set render.lod=false");
    assert!(
        ["frame_ms", "cpu_ms", "gpu_ms"]
            .iter()
            .all(|name| report[name]["p50"].is_f64() && report[name]["p99"].is_f64())
            && report["load_ms"].is_f64()
            && report["light_ms"].is_f64()
    );
    assert_eq!(
        unculled["triangles_drawn"],
        TestDir::new().run("info --json").json()["triangles"]
    );
    assert!(
        report["triangles_drawn"].as_u64().unwrap() < unculled["triangles_drawn"].as_u64().unwrap()
            && report["draws"].as_u64().unwrap() > 0
    );
    TestDir::new()
        .run("bench --size 99999x10")
        .assert_exit(2, &["limit"]);
}
