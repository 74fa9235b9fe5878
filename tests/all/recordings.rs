//! Scripts of every released version. The files in recordings/ must never change: each events file
//! is what the release of that version printed.

use serde_json::json;

use crate::desktop::{lawn, open};

use crate::support::assert_near;
use crate::support::live::XServer;
use crate::support::program::{TestDir, json_lines, json_point};
use crate::support::test_level::{file_of, floor};
use crate::support::writer::Shape;

#[test]
fn a_version_1_script_clicks_on_the_menu_of_its_release() {
    let events =
        TestDir::new().run_with_stdin("replay -", include_str!("recordings/version-1-menu.jsonl"));
    assert_eq!(
        events.lines(),
        json_lines(include_str!("recordings/version-1-menu.events.jsonl"))
    );
}

#[test]
fn a_version_2_script_replays_its_recorded_clicks_wherever_its_hand_points() {
    let events =
        TestDir::new().run_with_stdin("replay -", include_str!("recordings/version-2.jsonl"));
    assert_eq!(
        events.lines(),
        json_lines(include_str!("recordings/version-2.events.jsonl"))
    );
}

#[test]
fn recorded_clicks_ignore_the_rows_that_the_hand_points_at() {
    let script = include_str!("recordings/version-1-menu.jsonl");
    let settings_changed = |header: &str| {
        let script = script.replacen(r#""version": 1"#, header, 1);
        let events = TestDir::new().run_with_stdin("replay -", script).lines();
        events
            .iter()
            .filter(|event| event["event"] == "setting")
            .count()
    };
    assert!(settings_changed(r#""version": 1"#) > 20);
    assert_eq!(settings_changed(r#""version": 2, "clicks": "recorded""#), 0);
}

#[test]
fn a_recording_starts_where_it_did_although_the_spawn_has_moved() {
    let level_with_spawn = |at| {
        let mut file = file_of(&[("Floor", floor())]);
        file.marker("spawn", at, 33.0);
        file
    };
    let folder = TestDir::with_level(&level_with_spawn([1.0, 0.0, 2.0]));
    assert_eq!(
        folder
            .run("level.glb --mode tour --record run --events events")
            .status,
        0
    );
    assert_eq!(json_lines(&folder.read("run"))[0]["version"], 2);

    folder.write("level.glb", level_with_spawn([-7.0, 0.0, 5.0]).glb());
    assert_eq!(
        folder.run("replay run level.glb").lines(),
        json_lines(&folder.read("events"))
    );
    let elsewhere = folder.run("replay run level.glb --spawn 3,0,3").lines();
    assert_near(json_point(&elsewhere[0]["feet"]), (3.0, 0.0, 3.0), 1e-5);
}

#[test]
fn a_replay_in_another_level_warns_and_names_both() {
    let mut file = file_of(&[("Floor", floor())]);
    file.marker("spawn", [0.0; 3], 0.0);
    file.json["buffers"] = json!([{"uri": "floor.bin", "byteLength": file.binary.len()}]);
    let folder = TestDir::new();
    for copy in ["a/hall.gltf", "b/renamed.gltf"] {
        folder.write(copy, file.json.to_string());
        folder.write(&format!("{}/floor.bin", &copy[..1]), &file.binary);
    }
    assert_eq!(folder.run("a/hall.gltf --mode tour --record run").status, 0);
    assert_eq!(
        json_lines(&folder.read("run"))[0]["level"]["name"],
        "hall.gltf"
    );
    let warnings = |level: &str| {
        let output = folder.run(format!("replay run {level}").trim());
        assert_eq!(output.status, 0);
        output.stderr
    };
    assert_eq!(warnings("a/hall.gltf"), "");
    assert_eq!(warnings("b/renamed.gltf"), "");
    assert!(warnings("a/hall.gltf --scale 1.1").contains("another --scale"));
    assert!(
        warnings("").contains("run: this was recorded in `hall.gltf`, not in the built-in level")
    );
    folder.write("a/floor.bin", [&file.binary[..], &[1]].concat());
    assert!(warnings("a/hall.gltf").contains("`hall.gltf` has changed"));
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn a_replay_warns_at_the_time_of_a_reload() {
    let screen = XServer::start();
    let folder = TestDir::with_level(&lawn());
    let (mut game, _) = open(&screen, &folder, "");
    folder.write("level.glb", file_of(&[("Floor", floor())]).glb());
    let reloaded_at = game.expect("reload")["t"].as_f64().unwrap();
    screen.xdotool("key e");
    game.expect("turn");
    game.interrupt();
    game.expect_exit(0);
    folder.write("level.glb", lawn().glb());
    let warnings = folder.run("replay run.jsonl level.glb").stderr;
    let expected = format!("`level.glb` was reloaded at {reloaded_at:.2} s");
    assert!(warnings.contains(&expected), "{warnings}");
    assert!(!warnings.contains("has changed"), "{warnings}");
}

#[test]
fn version_1_refuses_what_only_version_2_has() {
    for (script, place) in [
        ("{\"version\": 1, \"start\": [0, 0, 0, 0]}", "line 1"),
        ("{\"version\": 1, \"clicks\": \"recorded\"}", "line 1"),
        ("{\"version\": 1}\n{\"worn\": false}\n", "line 2"),
        ("{\"version\": 1}\n{\"chose\": [\"undo\"]}\n", "line 2"),
    ] {
        TestDir::new()
            .run_with_stdin("replay -", script)
            .assert_exit(2, &[place, "\"version\": 2"]);
    }
}

#[test]
fn a_menu_that_opens_as_an_exhibition_turn_ends_still_releases_the_controls() {
    let script = r#"{"version": 1, "settings": {"exhibit.turn": 1}}
        {"dt": 0.01, "left": {"stick": [0, 1]}}
        {"dt": 0.5, "left": {"stick": [0, 0]}, "right": {"stick": [0, 1]}}
        {"dt": 0.6, "right": {"menu": true}}
        {"for": 0.5, "right": {"menu": false}}
        {"for": 0.5, "right": {"stick": [0, 0]}}"#;
    let end = TestDir::new().run_with_stdin("replay -", script).json();
    assert_near(json_point(&end["feet"]), (0.0, 0.0, 12.0), 1e-5);
}

#[test]
fn both_versions_are_played_by_the_same_rules() {
    let thing = |x: f32, y| Shape::block([x - 0.5, x + 0.5], y, [-1.2, -0.5]);
    let mut file = file_of(&[
        ("Floor", floor()),
        ("Table", thing(5.0, [0.0, 0.75])),
        ("Beam", thing(10.0, [1.4, 3.0])),
        ("Ceiling", thing(15.0, [1.85, 3.0])),
    ]);
    file.marker("spawn", [0.0; 3], 0.0);
    let folder = TestDir::with_level(&file);
    let on_the_desk = r#"{"focused": false, "head": {"pos": [1, 0.8, 0]}}
        {"for": 2, "focused": true, "head": {"pos": [0, 1.7, 0]}}"#;
    let moved_to = |pos: &str| format!("{{}}\n{{\"for\": 1, \"head\": {{\"pos\": [{pos}]}}}}");
    for (x, lines, field, expected) in [
        (0, on_the_desk.into(), "feet", (0.0, 0.0, 0.0)),
        (5, moved_to("0, 1.7, -2"), "feet", (5.0, 0.0, -2.0)),
        (
            10,
            moved_to("0, 0.9, 0") + "\n" + &moved_to("0, 0.9, -1"),
            "feet",
            (10.0, 0.0, -1.0),
        ),
        (15, moved_to("0, 1.88, -1"), "head", (15.0, 1.75, -1.0)),
    ] {
        for version in [1, 2] {
            let header = format!(
                r#"{{"version": {version}, "spawn": [{x}, 0, 0, 0], "settings": {{"exhibit.idle": 9, "body.duck": true}}}}"#
            );
            let end = folder
                .run_with_stdin("replay - level.glb", format!("{header}\n{lines}"))
                .json();
            assert_near(json_point(&end[field]), expected, 0.005);
        }
    }
}
