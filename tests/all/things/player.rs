//! The player among loose things.

use super::*;
use crate::support::{assert_near, iteration_count, random_between};

fn feet_at_end(events: &[Value]) -> Vec3 {
    json_point(&events.last().unwrap()["feet"])
}

#[test]
fn walking_pushes_what_is_light_and_is_stopped_by_what_is_heavy() {
    for (side, mass, is_pushed) in [(0.2, 1, true), (0.8, 20, true), (0.8, 2000, false)] {
        let mut file = yard();
        let node = add(&mut file, "Crate", &cube(side), (0.0, side / 2.0, -1.5));
        file.json["nodes"][node]["extensions"]["KHR_physics_rigid_bodies"]["motion"]["mass"] =
            mass.into();
        let lines = [
            wait(1.0),
            json!({"for": 2, "left": {"stick": [0, 0.6]}}),
            json!({"for": 3, "left": {"stick": [0, 0]}}),
        ];
        let events = replay(&file, "", lines);
        let (at, feet) = (rest_of(&events, "Crate"), feet_at_end(&events));
        if is_pushed {
            assert!(
                at.distance(vec3(0.0, side / 2.0, -1.5)) > 0.3
                    && feet.z < -1.8
                    && feet.y.abs() < 0.01,
                "{side}: {at}, {feet}"
            );
        } else {
            assert_near(at, (0.0, 0.4, -1.5), 0.02);
            assert_near(feet, (0.0, 0.0, -0.85), 0.03);
        }
    }
}

#[test]
fn a_large_thing_is_landed_on_where_it_has_fallen_and_can_not_be_lifted_from_on_top() {
    let mut file = yard();
    add(
        &mut file,
        "Crate-rigid",
        &Shape::block([-1.0, 1.0], [0.0, 0.6], [-1.0, 1.0]),
        (0.2, 3.0, -4.0),
    );
    let hop = vec![
        wait(2.5),
        json!({"for": 0.2, "right": {"pitch": -2}}),
        json!({"for": 0.5, "right": {"trigger": 1}}),
    ];
    let lines = [hop, grab_at(vec3(0.0, 0.02, -0.3)), vec![wait(2.0)]].concat();
    let events = replay(&file, "", lines.clone());
    assert!((feet_at_end(&events).y - 0.6).abs() < 0.01, "{events:?}");
    assert!(of_kind(&events, "grab").is_empty());
    // When it is put back, the player falls, and it falls round them.
    let events = replay(
        &file,
        "",
        [lines, vec![json!({"chose": ["tidy"]}), wait(3.0)]].concat(),
    );
    assert!(feet_at_end(&events).y.abs() < 0.01, "{events:?}");
}

/// Random play among falling, thrown and carried things, in a low room whose walls have no thickness.
#[test]
fn nobody_leaves_a_sealed_room_or_is_launched_among_loose_things() {
    const HALF_WIDTH: f32 = 2.0;
    const HEIGHT: f32 = 2.6;

    let mut grabs = 0;
    for seed in 0..iteration_count(6, 200) as u64 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut between = |low, high| random_between(&mut random, low, high);
        let mut file = yard();
        let mut room = Shape::block(
            [-HALF_WIDTH, HALF_WIDTH],
            [0.0, HEIGHT],
            [-HALF_WIDTH, HALF_WIDTH],
        );
        room.triangles
            .iter_mut()
            .for_each(|corners| corners.swap(0, 1));
        file.object("Room", &room, None);
        for index in 0..12u8 {
            let half = [0.45, 0.3, 0.45]
                .map(|most| between(0.04, most))
                .map(|it| [-it, it]);
            let at = (
                f32::from(index % 3) * 1.2 - 1.2,
                0.5 + f32::from(index / 6),
                f32::from(index / 3 % 2) * 2.2 - 1.1,
            );
            add(
                &mut file,
                "Box-rigid",
                &Shape::block(half[0], half[1], half[2]),
                at,
            );
        }
        let mut lines = Vec::new();
        for _ in 0..120 {
            let mut hand = || {
                let pos = [between(-0.7, 0.7), between(0.0, 1.4), between(-0.7, 0.7)];
                let (yaw, pitch) = (between(-180.0, 180.0), between(-85.0, 30.0));
                json!({"pos": pos, "yaw": yaw, "pitch": pitch, "grip": between(0.0, 1.3).round(), "trigger": between(0.0, 0.8).round()})
            };
            let (mut left, right) = (hand(), hand());
            left["stick"] = json!([between(-1.0, 1.0), between(-1.0, 1.0)]);
            lines.push(json!({"for": between(0.05, 0.5), "left": left, "right": right}));
        }
        let events = replay(&file, "--trace", lines);
        grabs += of_kind(&events, "grab").len();
        let is_inside =
            |at: Vec3| at.x.abs().max(at.z.abs()) < HALF_WIDTH && (-0.01..HEIGHT).contains(&at.y);
        let mut last_feet = None;
        for event in &events {
            match event["event"].as_str().unwrap() {
                "frame" => {
                    let feet = json_point(&event["feet"]);
                    assert!(
                        is_inside(feet) && is_inside(json_point(&event["head"])),
                        "seed {seed}: {event}"
                    );
                    // A stride of the stick, and a step up.
                    let moved = feet - last_feet.replace(feet).unwrap_or(feet);
                    assert!(
                        moved.with_y(0.0).length() < 0.08 && moved.y < 0.36,
                        "seed {seed}: {moved} in {event}"
                    );
                }
                "teleport" | "rescue" => last_feet = None,
                "rest" => assert!(is_inside(json_point(&event["at"])), "seed {seed}: {event}"),
                _ => {}
            }
        }
    }
    assert!(grabs >= 10, "{grabs}");
}
