//! What the audit says of floor that can't be reached: which regions it lists, and what blocks them.

use arcstep::glam::{Affine3A, Quat, Vec3, vec3};
use serde_json::Value;

use crate::support::program::{TestDir, json_point};
use crate::support::test_level::{LevelVariant, file_of, level_variants};
use crate::support::writer::Shape;

type Parts = Vec<(&'static str, Shape)>;

/// A closed house of two rooms, in the middle of which is a wall with `door` in it: a hall from
/// x = -2 to 2, where the spawn is, and a room from there to `end`.
fn house(door: &'static str, end: f32, height: f32) -> Parts {
    let wall = |x, z| ("Wall", Shape::block(x, [0.0, height], z));
    let whole = [-2.2, end + 0.2];
    vec![
        ("Hall", Shape::block([-2.2, 2.1], [-0.2, 0.0], [-2.2, 2.2])),
        (
            "Room",
            Shape::block([2.1, whole[1]], [-0.2, 0.0], [-2.2, 2.2]),
        ),
        (
            "Roof",
            Shape::block(whole, [height, height + 0.2], [-2.2, 2.2]),
        ),
        wall(whole, [-2.2, -2.0]),
        wall(whole, [2.0, 2.2]),
        wall([-2.2, -2.0], [-2.0, 2.0]),
        wall([end, end + 0.2], [-2.0, 2.0]),
        wall([2.0, 2.2], [-2.0, 0.6]),
        wall([2.0, 2.2], [1.5, 2.0]),
        (
            "Lintel",
            Shape::block([2.0, 2.2], [2.1, height], [0.6, 1.5]),
        ),
        (door, Shape::block([2.08, 2.12], [0.0, 2.1], [0.6, 1.5])),
    ]
}

fn transform_of(variant: LevelVariant) -> Affine3A {
    let scale = vec3(1.0, 1.0, if variant.mirrored { -1.0 } else { 1.0 });
    let rotation = Quat::from_rotation_y(variant.yaw);
    Affine3A::from_scale_rotation_translation(scale, rotation, variant.translation)
}

/// A folder with the level, which is turned, mirrored, moved and wound as the variant says.
fn folder_with(parts: &Parts, variant: LevelVariant) -> TestDir {
    let mut parts = parts.clone();
    for (_, shape) in &mut parts {
        for position in &mut shape.positions {
            *position = transform_of(variant).transform_point3(*position);
        }
        if variant.mirrored != variant.flipped_winding {
            flip(shape);
        }
    }
    let mut file = file_of(&parts);
    file.marker("spawn", variant.translation.to_array(), 0.0);
    TestDir::with_level(&file)
}

fn flip(shape: &mut Shape) {
    for triangle in &mut shape.triangles {
        triangle.swap(0, 1);
    }
}

/// Checks the floor, the blocker and the area of each cut-off region, in every variant.
#[track_caller]
fn assert_cut_off(parts: &Parts, expected: &[(&str, Option<&str>, f64)]) {
    for variant in level_variants() {
        let report = folder_with(parts, variant)
            .run("audit level.glb --json")
            .json();
        let found = report["cut_off"].as_array().unwrap();
        let matches = |(region, &(floor, blocker, m2)): (&Value, &(&str, Option<&str>, f64))| {
            let local = transform_of(variant).inverse();
            let at = local.transform_point3(json_point(&region["at"]));
            let (_, shape) = parts.iter().find(|(name, _)| *name == floor).unwrap();
            let corners = || shape.positions.iter().copied();
            let [min, max] = [Vec3::min, Vec3::max].map(|end| corners().reduce(end).unwrap());
            region["node"] == floor
                && region["blocked_by"].as_str() == blocker
                && (region["m2"].as_f64().unwrap() / m2 - 1.0).abs() < 0.15
                && at.distance(at.clamp(min.with_y(max.y), max)) < 0.01
        };
        assert!(
            found.len() == expected.len() && found.iter().zip(expected).all(matches),
            "{variant:?}: {report}"
        );
    }
}

#[test]
fn cut_off_regions_come_largest_first_with_their_floor_and_blocker() {
    for door in ["Door-locked", "Wall panel"] {
        let mut parts = house(door, 8.0, 2.6);
        parts.push((
            "Island",
            Shape::block([-9.0, -3.0], [-0.2, 0.0], [9.0, 15.0]),
        ));
        let expected = [("Island", Some("Wall"), 36.0), ("Room", Some(door), 18.5)];
        assert_cut_off(&parts, &expected);
    }
    assert_cut_off(&house("Door", 8.0, 2.6), &[]);
}

#[test]
fn nothing_blocks_an_island_that_is_only_too_far() {
    let slab = |x| Shape::block(x, [-0.2, 0.0], [-2.0, 2.0]);
    let parts = vec![("Quay", slab([-2.0, 2.0])), ("Island", slab([30.0, 35.0]))];
    assert_cut_off(&parts, &[("Island", None, 20.0)]);
}

#[test]
fn the_tops_of_suspended_ceilings_are_no_lost_rooms_but_an_upper_floor_is() {
    let with_plate = |thickness: f32| {
        let mut parts = house("Door", 8.0, 5.0);
        let plate = Shape::block([2.2, 8.0], [2.7 - thickness, 2.7], [-2.0, 2.0]);
        parts.push(("Plate", plate));
        parts
    };
    assert_cut_off(&with_plate(0.05), &[]);
    assert_cut_off(&with_plate(0.2), &[("Plate", Some("Plate"), 18.5)]);
}

#[test]
fn furniture_in_a_lost_room_is_not_listed() {
    let mut parts = house("Door-locked", 8.0, 3.0);
    parts.push(("Bed", Shape::block([6.0, 8.0], [0.0, 0.6], [-2.0, -0.2])));
    assert_cut_off(&parts, &[("Room", Some("Door-locked"), 15.0)]);
}

#[test]
fn a_wall_that_is_wound_the_wrong_way_takes_no_floor_from_its_room() {
    let mut parts = house("Door-locked", 8.0, 2.6);
    flip(&mut parts[3].1);
    assert_cut_off(&parts, &[("Room", Some("Door-locked"), 18.5)]);
}

#[test]
fn the_inside_of_a_wall_that_is_wound_both_ways_is_no_room() {
    let mut parts = house("Door", 8.0, 2.6);
    let mut wall = Shape::block([5.0, 5.75], [-0.1, 2.7], [-2.1, 0.5]);
    let positions = wall.positions.clone();
    for triangle in &mut wall.triangles {
        if triangle
            .iter()
            .all(|&corner| positions[corner as usize].x == 5.0)
        {
            triangle.swap(0, 1);
        }
    }
    parts.push(("Party wall", wall));
    assert_cut_off(&parts, &[]);
}

#[test]
fn the_check_fails_for_a_start_that_is_shut_in_with_under_a_tenth_of_the_floor() {
    let check =
        |parts: &Parts| folder_with(parts, LevelVariant::default()).run("audit level.glb --check");
    let shut_in = check(&house("Door-locked", 38.0, 2.6));
    shut_in.assert_exit(1, &["the start is indoors"]);
    let line = shut_in.stdout.lines().find(|line| line.contains("cut off"));
    assert!(line.unwrap().ends_with("blocked by `Door-locked`"));
    check(&house("Door", 38.0, 2.6)).assert_exit(0, &[]);
    // With its roof counted as floor, this one would fail.
    check(&house("Door-locked", 30.0, 2.6)).assert_exit(0, &[]);

    let slab = |x| ("Ground", Shape::block(x, [-0.2, 0.0], [-2.0, 2.0]));
    check(&vec![slab([-1.0, 1.0]), slab([30.0, 70.0])]).assert_exit(0, &[]);
}
