//! The measuring tape, through scripts.

use arcstep::glam::{Affine3A, Vec3, vec3};
use serde_json::{Value, json};

use crate::support::assert_near;
use crate::support::incremental_script::IncrementalScript;
use crate::support::miniature::{click_script, pose_pointing_at};
use crate::support::program::json_point;
use crate::support::test_level::{bar, file_of, floor};
use crate::support::writer::{Gltf, Shape};

const YAW: f32 = 0.4;

fn rotated(point: Vec3) -> Vec3 {
    Affine3A::from_rotation_y(YAW).transform_point3(point)
}

/// A script with the tape switched on, in a corridor that is 1.5 m wide and 2.4 m high, and is not
/// axis-aligned.
fn corridor_with_tape() -> IncrementalScript {
    let parts = [
        floor(),
        bar([-0.8, -0.7], [0.0, 2.4]),
        bar([0.8, 0.9], [0.0, 2.4]),
        bar([-0.8, 0.9], [2.4, 2.5]),
    ];
    let mut file =
        file_of(&parts.map(|shape| ("Part", shape.transformed(Affine3A::from_rotation_y(YAW)))));
    file.marker("spawn", [0.0; 3], 0.0);
    let mut script = IncrementalScript::new(&file, "");
    script.play([json!({"for": 0.1, "chose": [{"tape": true}]})]);
    script
}

fn click_on(target: Vec3) -> [Value; 3] {
    click_script(pose_pointing_at(vec3(0.0, 1.3, 0.0), rotated(target)))
}

#[track_caller]
fn assert_length(found: &Value, expected: f32) {
    assert!(
        (found.as_f64().unwrap() as f32 - expected).abs() < 1e-3,
        "{found}"
    );
}

#[test]
fn the_tape_measures_headroom_and_width_at_one_point_and_the_distance_to_a_second() {
    let [on_the_floor, on_a_wall, outside] = [
        vec3(0.2, 0.0, -2.0),
        vec3(0.8, 2.0, -3.0),
        vec3(0.0, 0.0, -9.0),
    ];
    let mut script = corridor_with_tape();
    for [from, to] in [[on_the_floor, on_a_wall], [on_a_wall, outside]] {
        assert_eq!(
            script.play([from, to, to].into_iter().flat_map(click_on)),
            "measure measure"
        );
        let [first, second] = &script.events[..] else {
            unreachable!()
        };
        assert_near(json_point(&first["from"]), rotated(from), 1e-3);
        assert_length(&first["headroom"], 2.4);
        assert_length(&first["width"], 1.5);
        assert_length(&second["length"], from.distance(to));
    }
    script.play(click_on(outside));
    assert_eq!(
        ["headroom", "width"].map(|key| script.events[0].get(key)),
        [Some(&Value::Null); 2]
    );
}

#[test]
fn the_stick_still_teleports_and_the_grip_puts_the_tape_away() {
    let mut script = corridor_with_tape();
    let ahead = json!({"for": 0.1, "right": {"yaw": YAW.to_degrees(), "pitch": -30}});
    let stick = [1, 0].map(|y| json!({"for": 0.4, "right": {"stick": [0, y]}}));
    assert_eq!(script.play([ahead].into_iter().chain(stick)), "teleport");
    let squeeze = [1, 0].map(|grip| json!({"for": 0.1, "right": {"grip": grip}}));
    assert_eq!(
        script.play(squeeze.into_iter().chain(click_on(vec3(0.0, 0.0, -2.0)))),
        "teleport"
    );
}

/// A wall across the view that fills these ranges of x, y and z, before it is rotated.
fn part(x: [f32; 2], y: [f32; 2], z: [f32; 2]) -> Shape {
    Shape::block(x, y, z).transformed(Affine3A::from_rotation_y(YAW))
}

fn wall(z: f32) -> Shape {
    part([-20.0, 20.0], [0.0, 3.0], [z - 0.2, z])
}

/// A floor, the spawn, a wall 3 m behind it, and these parts.
fn hall_with(parts: &[(&str, Shape)]) -> Gltf {
    let mut file = file_of(&[&[("Floor", floor()), ("Back", wall(3.2))], parts].concat());
    file.marker("spawn", [0.0; 3], YAW.to_degrees());
    file
}

/// The width at what is straight ahead, once `lines` have been played.
fn width_ahead(file: &Gltf, lines: &[Value]) -> Value {
    let mut script = IncrementalScript::new(file, "");
    let tape = json!({"for": 0.1, "chose": [{"tape": true}]});
    let click = click_script(pose_pointing_at(vec3(0.0, 1.3, 0.0), vec3(0.0, 1.3, -1.0)));
    script.play([tape].into_iter().chain(lines.iter().cloned()).chain(click));
    let measure = script.events.iter().find(|it| it["event"] == "measure");
    measure.unwrap()["width"].clone()
}

#[test]
fn the_tape_measures_to_the_first_thing_that_is_drawn() {
    for (name, width) in [("Near-nocol", 6.0), ("Near-colonly", 12.0), ("Near", 6.0)] {
        let file = hall_with(&[(name, wall(-3.0)), ("Far", wall(-9.0))]);
        assert_length(&width_ahead(&file, &[]), width);
    }
    assert_length(
        &width_ahead(&hall_with(&[("Far", wall(-700.0))]), &[]),
        703.0,
    );
}

#[test]
fn the_tape_follows_a_moving_wall_that_is_not_solid() {
    let mut file = hall_with(&[]);
    let node = file.object("Screen-nocol", &wall(-3.0), None);
    crate::cases_riding::shuttle(&mut file, node, rotated(Vec3::Z * -2.0).into());
    assert_length(&width_ahead(&file, &[json!({"for": 4})]), 8.0);
}

#[test]
fn the_tape_stops_at_a_door_until_it_has_faded() {
    let sides = [[-20.0, -0.45], [0.45, 20.0]].map(|x| part(x, [0.0, 3.0], [-3.1, -2.9]));
    let file = hall_with(&[
        ("Part", sides.into_iter().collect()),
        ("Door", part([-0.45, 0.45], [0.0, 2.1], [-3.04, -3.0])),
        ("Far", wall(-9.0)),
    ]);
    assert_length(&width_ahead(&file, &[]), 6.0);
    let walk_up =
        [(0.95, 1), (0.4, 0)].map(|(time, y)| json!({"for": time, "left": {"stick": [0, y]}}));
    assert_length(&width_ahead(&file, &walk_up), 12.0);
}
