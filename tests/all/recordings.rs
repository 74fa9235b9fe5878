//! Scripts of every released version. The files in recordings/ must never change: each events file
//! is what the release of that version printed.

use crate::support::assert_near;
use crate::support::program::{Folder, json_lines, point};
use crate::support::scene::{file_of, floor};

#[test]
fn a_version_1_script_clicks_on_the_menu_of_its_release() {
    let events = Folder::new().feed("replay -", include_str!("recordings/version-1-menu.jsonl"));
    assert_eq!(
        events.lines(),
        json_lines(include_str!("recordings/version-1-menu.events.jsonl"))
    );
}

#[test]
fn a_version_2_script_does_what_its_clicks_did_wherever_its_hand_points() {
    let events = Folder::new().feed("replay -", include_str!("recordings/version-2.jsonl"));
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
        let events = Folder::new().feed("replay -", script).lines();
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
    let folder = Folder::with(&level_with_spawn([1.0, 0.0, 2.0]));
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
    assert_near(point(&elsewhere[0]["feet"]), (3.0, 0.0, 3.0), 1e-5);
}

#[test]
fn version_1_refuses_what_only_version_2_has() {
    for (script, place) in [
        ("{\"version\": 1, \"start\": [0, 0, 0, 0]}", "line 1"),
        ("{\"version\": 1, \"clicks\": \"recorded\"}", "line 1"),
        ("{\"version\": 1}\n{\"chose\": [\"undo\"]}\n", "line 2"),
    ] {
        Folder::new()
            .feed("replay -", script)
            .fails(2, &[place, "\"version\": 2"]);
    }
}

#[test]
fn a_menu_that_opens_as_a_turn_ends_still_lets_go_of_the_controls() {
    let script = r#"{"version": 1, "settings": {"exhibit.turn": 1}}
        {"dt": 0.01, "left": {"stick": [0, 1]}}
        {"dt": 0.5, "left": {"stick": [0, 0]}, "right": {"stick": [0, 1]}}
        {"dt": 0.6, "right": {"menu": true}}
        {"for": 0.5, "right": {"menu": false}}
        {"for": 0.5, "right": {"stick": [0, 0]}}"#;
    let end = Folder::new().feed("replay -", script).json();
    assert_near(point(&end["feet"]), (0.0, 0.0, 12.0), 1e-5);
}
