//! Sends, beacons and saved views, as scripts choose them.

use arcstep::glam::{Vec3, vec3};
use serde_json::{Value, json};

use super::site;
use crate::support::assert_near;
use crate::support::incremental_script::IncrementalScript;
use crate::support::program::{TestDir, json_point};
use crate::support::writer::Shape;

fn send(x: f32, y: f32, z: f32, yaw: f32) -> Value {
    json!({"for": 1.5, "chose": [{"send": [x, y, z, yaw]}]})
}

fn feet(script: &IncrementalScript) -> Vec3 {
    json_point(&script.end["feet"])
}

#[test]
fn a_send_comes_after_a_second_in_the_dark_whatever_the_transition_and_can_be_undone() {
    for settings in [
        "teleport.transition=dash",
        "teleport.transition=instant",
        "teleport.fade=0",
    ] {
        let lines = [
            json!({"for": 0.5}),
            send(-5.0, 0.0, 3.0, 120.0),
            json!({"for": 1.5, "chose": ["send_back"]}),
        ];
        let events = TestDir::with_level(&site())
            .run_with_stdin(
                &format!("replay - level.glb --trace --set {settings}"),
                lines.map(|line| format!("{line}\n")).concat(),
            )
            .lines();
        let frames = Vec::from_iter(events.iter().filter(|event| event["event"] == "frame"));
        let moves = Vec::from_iter(frames.array_windows().filter_map(|[before, after]| {
            let has_moved = json_point(&before["head"]).distance(json_point(&after["head"])) > 1e-3;
            (has_moved || before["yaw"] != after["yaw"]).then_some(after)
        }));
        let [there, back] = moves[..] else {
            panic!("{settings}: {moves:?}")
        };
        assert!(there["fade"] == 1.0 && back["fade"] == 1.0, "{settings}");
        assert!(
            (1.48..1.7).contains(&there["t"].as_f64().unwrap()),
            "{there}"
        );
        assert_near(json_point(&there["feet"]), (-5.0, 0.0, 3.0), 1e-3);
        assert!((there["yaw"].as_f64().unwrap() - 120.0).abs() < 0.01);
        assert_near(json_point(&back["feet"]), (1.0, 0.0, 8.0), 1e-3);
    }
}

#[test]
fn a_send_takes_the_nearest_landing_within_a_metre_and_never_one_inside_a_solid() {
    let mut script = IncrementalScript::new(&site(), "");
    for (point, landing) in [
        (vec3(-7.95, 0.0, 3.0), vec3(-7.75, 0.0, 3.0)),
        (vec3(4.4, 0.0, -2.0), vec3(3.75, 0.0, -2.0)),
        (vec3(0.0, 0.9, 0.0), Vec3::ZERO),
        (vec3(6.0, 3.3, -2.0), vec3(6.0, 3.0, -2.0)),
    ] {
        assert_eq!(
            script.play([send(point.x, point.y, point.z, 0.0)]),
            "teleport"
        );
        assert_near(feet(&script), landing, 0.05);
    }
    for (point, reason) in [
        (vec3(6.0, 0.0, -2.0), "no_room"),
        (vec3(6.0, 0.0, 5.0), "forbidden"),
        (vec3(0.0, 1.1, 0.0), "no_hit"),
        (vec3(3e38, 0.0, 1e20), "no_hit"),
    ] {
        assert_eq!(
            script.play([send(point.x, point.y, point.z, 0.0)]),
            "refused"
        );
        assert_eq!(script.events[0]["reason"], reason, "{point}");
        assert_near(feet(&script), (6.0, 3.0, -2.0), 0.05);
    }
}

#[test]
fn a_cue_is_heard_and_a_refusal_is_not() {
    for (line, is_heard) in [
        (send(6.0, 0.0, 5.0, 0.0), false),
        (send(0.0, 0.0, 0.0, 0.0), true),
    ] {
        let folder = TestDir::with_level(&site());
        let script = json!({"for": 0.5, "chose": line["chose"]}).to_string();
        folder
            .run_with_stdin("replay - level.glb --wav heard.wav", script)
            .lines();
        let samples = hound::WavReader::open(folder.path("heard.wav"))
            .unwrap()
            .into_samples::<i16>();
        assert_eq!(
            samples.map(Result::unwrap).any(|sample| sample != 0),
            is_heard
        );
    }
}

#[test]
fn a_send_is_safe_while_they_aim_have_the_overview_or_the_menu_open_or_hold_a_thing() {
    let mut file = site();
    file.object(
        "Table",
        &Shape::block([0.5, 1.5], [0.0, 0.8], [7.0, 7.6]),
        None,
    );
    file.object(
        "Vase",
        &Shape::block([1.1, 1.3], [0.8, 1.0], [7.3, 7.5]),
        None,
    );
    let let_go = json!({"for": 3, "right": {"stick": [0, 0], "grip": 0, "menu": false}});
    for (before, during, after) in [
        (json!({"right": {"stick": [0, 1]}}), "teleport", ""),
        (json!({"overview": true}), "teleport overview", ""),
        (json!({"right": {"menu": true}}), "menu teleport", ""),
        (
            json!({"right": {"pos": [0.2, 0.95, -0.6], "grip": 1}}),
            "teleport",
            "release rest",
        ),
    ] {
        let mut script = IncrementalScript::new(&file, "");
        script.play([before.clone(), json!({"for": 0.3})]);
        assert_eq!(script.play([send(-5.0, 0.0, 3.0, 0.0)]), during, "{before}");
        assert_eq!(script.play([let_go.clone()]), after, "{before}");
        assert_near(feet(&script), (-5.0, 0.0, 3.0), 1e-3);
        if let Some(rest) = script.events.last() {
            assert_near(json_point(&rest["at"]), (-4.8, 0.1, 2.4), 0.3);
        }
    }
}

fn with_lift() -> IncrementalScript {
    let mut file = site();
    let lift = file.object(
        "Lift",
        &Shape::block([-1.0, 1.0], [0.0, 0.2], [-6.0, -4.0]),
        None,
    );
    file.animate(
        lift,
        "translation",
        "LINEAR",
        &[0.0, 10.0, 20.0],
        &[[0.0; 3], [0.0, 15.0, 0.0], [0.0; 3]],
    );
    IncrementalScript::new(&file, "")
}

#[test]
fn a_view_on_a_lift_rides_it_whenever_views_are_saved() {
    let mut script = with_lift();
    let save = |name: &str, z: f32| json!({"for": 1, "chose": [{"save": {"name": name, "at": [0, 0.2, z, 0]}}]});
    script.play([json!({"for": 1}), save("Lift", -5.0), save("Lawn", 0.0)]);
    script.play([json!({"for": 1, "chose": [{"viewpoint": 1}]})]);
    assert_near(feet(&script), (0.0, 0.2 + 1.5 * 4.1, -5.0), 0.05);
}

#[test]
fn a_send_follows_a_lift_through_the_cue_and_takes_a_rider_off_one() {
    let mut script = with_lift();
    assert_eq!(script.play([send(0.0, 0.35, -5.0, 0.0)]), "teleport");
    assert_near(feet(&script), (0.0, 0.2 + 1.5 * 1.6, -5.0), 0.05);
    assert_eq!(
        script.play([send(0.0, 0.0, 2.0, 0.0), json!({"for": 1})]),
        "teleport"
    );
    assert_near(feet(&script), (0.0, 0.0, 2.0), 1e-3);
}

#[test]
fn starting_over_takes_back_a_visitors_place_and_history_and_keeps_the_marks_and_saved_views() {
    let mut script = IncrementalScript::new(&site(), "");
    let save = |x: f32| json!({"save": {"name": "Gate", "at": [x, 0, -5, 45]}});
    script.play([json!({"chose": [save(1.0), save(2.0), {"mark": ["Block", "noimp"]}]})]);
    assert_eq!(script.play([send(6.0, 0.0, -2.0, 0.0)]), "teleport");
    assert_eq!(
        script.play([json!({"for": 1.5, "chose": ["start_over"]})]),
        "spawn"
    );
    assert_eq!(script.play([json!({"for": 0.5, "chose": ["undo"]})]), "");
    assert_eq!(script.play([send(6.0, 0.0, -2.0, 0.0)]), "teleport");
    let go = |index: usize| json!({"for": 0.5, "chose": [{"viewpoint": index}]});
    assert_eq!(script.play([go(1), go(2)]), "teleport");
    assert_near(feet(&script), (2.0, 0.0, -5.0), 1e-3);
    assert_eq!(
        script.play([json!({"chose": [{"forget": "Gate"}]}), go(1)]),
        ""
    );
}

#[test]
fn a_guide_can_change_settings_before_anybody_wears_the_headset() {
    let line = json!({"for": 0.2, "worn": false, "chose": [{"set": {"turn.mode": "smooth"}}]});
    let events = TestDir::with_level(&site())
        .run_with_stdin("replay - level.glb", line.to_string())
        .lines();
    assert_eq!(events[0]["value"], "smooth");
}

#[test]
fn neither_a_saved_view_nor_flying_in_a_solid_opens_solids_to_a_send() {
    let mut file = site();
    file.object(
        "Shed",
        &Shape::block([10.0, 14.0], [0.0, 3.0], [-4.0, 0.0]),
        None,
    );
    let mut script = IncrementalScript::new(&file, "--spawn=6,0,2,0");
    let view = json!({"save": {"name": "Inside", "at": [12, 0, -2, 0]}});
    script.play([json!({"chose": [view]})]);
    assert_eq!(script.play([send(12.0, 0.0, -2.0, 0.0)]), "refused");
    script.play([
        json!({"chose": [{"fly": true}]}),
        json!({"for": 0.55, "left": {"stick": [0, 1]}}),
        json!({"for": 0.5, "left": {"stick": [0, 0]}}),
    ]);
    assert!((-3.7..-0.3).contains(&feet(&script).z), "{}", feet(&script));
    assert_eq!(script.play([send(12.0, 0.0, -2.0, 0.0)]), "refused");
}

#[test]
fn a_send_lands_on_no_invisible_lid_and_keeps_to_anchors_only() {
    let mut file = site();
    file.object(
        "Lid-colonly",
        &Shape::block([-1.0, 3.0], [5.0, 5.1], [-1.0, 3.0]),
        None,
    );
    let mut script = IncrementalScript::new(&file, "");
    assert_eq!(script.play([send(1.0, 5.1, 1.0, 0.0)]), "refused");

    let mut script = IncrementalScript::new(&file, "--set teleport.reach=anchors");
    assert_eq!(script.play([send(0.0, 0.0, 0.0, 0.0)]), "refused");
    assert_eq!(script.events[0]["reason"], "no_anchor");
    assert_eq!(script.play([send(-5.4, 0.0, 0.3, 0.0)]), "teleport");
    assert_near(feet(&script), (-6.0, 0.0, 0.0), 1e-3);
}

#[test]
fn a_send_can_be_called_off_outlasts_a_new_mark_and_never_waits_for_a_wearer() {
    let begin = json!({"for": 0.3, "chose": [{"send": [0, 0, 0, 0]}]});
    let then = |choice: Value| json!({"for": 1.5, "chose": [choice]});
    let mut script = IncrementalScript::new(&site(), "");
    script.play([send(-5.0, 0.0, 3.0, 0.0)]);
    assert_eq!(script.play([begin.clone(), then(json!("send_back"))]), "");
    script.play([begin, then(json!({"mark": ["Block", "noimp"]}))]);
    assert_near(feet(&script), Vec3::ZERO, 1e-3);

    let lines = [
        json!({"for": 0.2, "worn": false, "chose": [{"send": [0, 0, 0, 0]}]}),
        json!({"for": 2, "worn": true}),
    ];
    let events = TestDir::with_level(&site())
        .run_with_stdin(
            "replay - level.glb",
            lines.map(|line| format!("{line}\n")).concat(),
        )
        .lines();
    assert_near(
        json_point(&events.last().unwrap()["feet"]),
        (1.0, 0.0, 8.0),
        1e-3,
    );
}

#[test]
fn the_eyes_get_another_height_only_in_the_dark() {
    let set = json!({"for": 0.5, "chose": [{"set": {"comfort.eye_height": 1.1}}]});
    let frames = TestDir::with_level(&site())
        .run_with_stdin(
            "replay - level.glb --trace",
            format!("{{\"for\": 0.5}}\n{set}\n"),
        )
        .lines();
    let is_lowered =
        |frame: &&Value| frame["event"] == "frame" && json_point(&frame["head"]).y < 1.5;
    assert_eq!(frames.iter().find(is_lowered).unwrap()["fade"], 1.0);
}
