//! Rescues from movers, and jumps to places that a mover has taken.

use arcstep::Event;
use arcstep::glam::{Affine3A, Vec3, vec3};
use serde_json::json;

use crate::cases_riding::{PLAY, shuttle, with_mover};
use crate::support::incremental_script::IncrementalScript;
use crate::support::program::json_point;
use crate::support::test_level::*;
use crate::support::writer::{Gltf, Shape};

/// Plays for `seconds`, and returns the time and the place of each rescue.
fn rescues(level: &TestLevel, start: Vec3, seconds: f32) -> Vec<(f32, Vec3)> {
    let mut player = level.player(PLAY, start);
    let mut rescues = Vec::new();
    for frame in 0..(seconds / FRAME) as usize {
        for event in &player.step().events {
            if let Event::Rescue(stance) = event {
                rescues.push((frame as f32 * FRAME, level.to_local(stance.feet)));
            }
        }
    }
    rescues
}

#[test]
fn a_crate_in_the_corner_of_a_cube_room_gives_at_most_two_rescues_to_free_floor() {
    for (yaw, height) in [(0.35, 1.0), (0.0, 1.0), (0.8, 2.5)] {
        let block = Shape::block([-0.75, 0.75], [0.0, height], [-0.85, 0.85]);
        let mut file = with_mover(
            block.transformed(Affine3A::from_rotation_y(yaw)),
            |file, node| {
                let places = [[0.0; 3], [2.1, 0.0, 2.1], [0.0; 3]];
                file.animate(node, "translation", "LINEAR", &[0.0, 5.0, 10.0], &places);
            },
        );
        file.object(
            "Room",
            &Shape::block([-3.0, 3.0], [0.0, 3.0], [-3.0, 3.0]),
            None,
        );
        for level in TestLevel::variants_of_file(&file) {
            let rescues = rescues(&level, vec3(2.2, 0.0, 2.2), 10.0);
            assert!(
                rescues.len() <= 2 && (yaw != 0.0 || !rescues.is_empty()),
                "{rescues:?}"
            );
            for (_, feet) in rescues {
                assert!(
                    feet.y.abs() < 1e-3 && feet.abs().max_element() < 2.75,
                    "{feet}"
                );
            }
        }
    }
}

#[test]
fn with_no_free_floor_rescues_are_a_second_apart() {
    let mut file = file_of(&[("Ledge", Shape::block([-1.0, 1.0], [-1.0, 0.0], [-1.0, 1.0]))]);
    file.object("Sea-noteleport", &floor().translated(0.0, -40.0, 0.0), None);
    let press = file.object(
        "Press-noteleport",
        &Shape::block([-2.0, 2.0], [3.0, 6.0], [-2.0, 2.0]),
        None,
    );
    shuttle(&mut file, press, [0.0, -2.5, 0.0]);
    for level in TestLevel::variants_of_file(&file) {
        let rescues = rescues(&level, Vec3::ZERO, 8.0);
        assert!(rescues.len() > 1);
        for [(before, _), (after, _)] in rescues.array_windows() {
            assert!(after - before > 0.999, "{rescues:?}");
        }
    }
}

/// A level in which a block of this height covers x = 4 to 6 from the fourth second to the fifth.
fn block_that_arrives(height: f32) -> Gltf {
    let block = Shape::block([4.0, 6.0], [0.0, height], [7.0, 9.0]);
    let mut file = with_mover(block, |file, node| shuttle(file, node, [0.0, 0.0, -8.0]));
    file.marker("spawn", [0.0; 3], 0.0);
    file.marker("View-anchor", [5.0, 0.0, 0.0], 0.0);
    file
}

#[track_caller]
fn assert_clear_of_block(feet: Vec3, height: f32) {
    let offset = (feet - Vec3::X * 5.0).abs().max_element();
    if height < 0.35 {
        assert!(feet.distance(vec3(5.0, height, 0.0)) < 1e-3, "{feet}");
    } else {
        assert!(
            feet.y.abs() < 1e-3 && (1.25..2.0).contains(&offset),
            "{feet}"
        );
    }
}

#[test]
fn the_next_anchor_and_undo_end_clear_of_what_has_arrived() {
    for height in [0.2, 1.0, 3.0] {
        for level in TestLevel::variants_of_file(&block_that_arrives(height)) {
            let mut visitor = level.player(PLAY, Vec3::ZERO);
            visitor.run_for(3.9);
            visitor.input.next_anchor = true;
            visitor.step();
            visitor.input.next_anchor = false;
            visitor.run_for(0.3);
            assert_eq!(visitor.take_event_kinds(), "Teleport");
            assert_clear_of_block(visitor.feet(), height);

            let mut returner = level.player(PLAY, Vec3::X * 5.0);
            returner.pull_trigger();
            returner.run_for(3.6);
            returner.undo();
            assert_eq!(returner.take_event_kinds(), "Teleport Undo");
            assert_clear_of_block(returner.feet(), height);
        }
    }
}

#[test]
fn a_viewpoint_of_the_menu_ends_clear_of_what_has_arrived() {
    let mut script = IncrementalScript::new(&block_that_arrives(3.0), "");
    let lines = [
        json!({"for": 4}),
        json!({"for": 0.4, "chose": [{"viewpoint": 0}]}),
    ];
    assert_eq!(script.play(lines), "teleport");
    assert_clear_of_block(json_point(&script.end["feet"]), 3.0);
}
