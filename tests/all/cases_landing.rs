//! Landing faults that other teleport systems have. Each is tried on every variant of its level.

use std::ops::RangeInclusive;

use arcstep::glam::{Quat, Vec3, vec3};
use arcstep::{Judge, Refusal};
use serde_json::json;

use crate::support::assert_near;
use crate::support::test_level::*;
use crate::support::writer::{Gltf, Shape};
use Expected::*;

#[derive(Clone, Debug)]
enum Expected {
    HitAt(f32, f32),
    LandsOnHit,
    /// Lands within a range of x, at a height.
    Lands(RangeInclusive<f32>, f32),
    RefusedOrLands(RangeInclusive<f32>, f32),
    Refused(Refusal),
}

#[track_caller]
fn check_from(
    levels: impl Iterator<Item = TestLevel>,
    hand: Vec3,
    head: Vec3,
    throws: &[(Vec3, Expected)],
) {
    for level in levels {
        for (velocity, expected) in throws {
            let outcome = level.throw("", hand, head, *velocity);
            let within = |x: &RangeInclusive<f32>, y: f32, feet: Vec3| {
                (x.start() - 1e-3..=x.end() + 1e-3).contains(&feet.x) && (feet.y - y).abs() < 1e-3
            };
            let holds = match expected {
                HitAt(x, y) => outcome
                    .hit
                    .is_some_and(|hit| hit.abs_diff_eq(vec3(*x, *y, 0.0), 1e-3)),
                LandsOnHit => outcome.landing.is_ok_and(|feet| Some(feet) == outcome.hit),
                Lands(x, y) => outcome.landing.is_ok_and(|feet| within(x, *y, feet)),
                RefusedOrLands(x, y) => outcome.landing.ok().is_none_or(|feet| within(x, *y, feet)),
                Refused(reason) => outcome.landing == Err(*reason),
            };
            assert!(
                holds,
                "at {velocity}: wanted {expected:?}, found {outcome:?}"
            );
        }
    }
}

#[track_caller]
fn check(obstacle: Shape, throws: &[(Vec3, Expected)]) {
    check_from(
        TestLevel::variants_with(obstacle),
        HAND,
        vec3(0.0, 1.7, 0.0),
        throws,
    );
}

fn at(x: f32, y: f32) -> Vec3 {
    throw_at((x, y, 0.0), false)
}

#[test]
fn a_hand_through_a_wall_is_blocked() {
    for x in [0.45, 0.7] {
        check_from(
            TestLevel::variants_with(bar([0.4, 0.5], [0.0, 3.0])),
            HAND.with_x(x),
            HAND.with_y(1.7),
            &[(LEVEL_THROW, Refused(Refusal::HandBlocked))],
        );
    }
}

#[test]
fn the_arc_stops_at_a_thin_wall() {
    check(
        sheet((2.0, 0.0), (2.0, 3.0)),
        &[
            (LEVEL_THROW, HitAt(2.0, 0.893)),
            (LEVEL_THROW, Lands(1.5..=1.75, 0.0)),
        ],
    );
}

#[test]
fn aiming_at_the_base_of_a_wall_lands_in_front_of_it() {
    check(
        bar([3.0, 3.1], [0.0, 3.0]),
        &Vec::from_iter(
            (2500..=3200).map(|mm| (at(mm as f32 / 1e3, 0.0), Lands(2.499..=2.75, 0.0))),
        ),
    );
}

#[test]
fn the_head_stays_clear_of_an_overhanging_wall() {
    check(
        sheet((3.0, 0.0), (2.0, 3.0)),
        &[(at(2.6, 0.0), Lands(2.1..=2.22, 0.0))],
    );
}

#[test]
fn a_wall_with_no_floor_at_its_base_is_refused() {
    let parts = vec![
        ("Floor", bar([-5.0, 2.0], [-1.0, 0.0])),
        ("Wall", bar([3.0, 3.1], [0.0, 3.0])),
    ];
    check_from(
        TestLevel::variants_of(parts),
        HAND,
        HAND,
        &[(LEVEL_THROW, Refused(Refusal::TooSteep))],
    );
}

#[test]
fn a_ceiling_is_refused_as_too_steep() {
    let up = Quat::from_rotation_z(60f32.to_radians()) * LEVEL_THROW;
    check(
        sheet((-5.0, 2.5), (5.0, 2.5)),
        &[(up, HitAt(0.891, 2.5)), (up, Refused(Refusal::TooSteep))],
    );
}

#[test]
fn a_landing_under_furniture_is_refused() {
    check(
        Shape::block([3.0, 5.0], [0.7, 0.75], [-1.0, 1.0]),
        &[(LEVEL_THROW, Refused(Refusal::NoRoom))],
    );
}

#[test]
fn slopes_are_ground_up_to_the_limit() {
    for (degrees, expected) in [
        (10.0, LandsOnHit),
        (30.0, LandsOnHit),
        (44.0, LandsOnHit),
        (45.0, LandsOnHit),
        (46.0, RefusedOrLands(0.0..=2.0, 0.0)),
        (60.0, RefusedOrLands(0.0..=2.0, 0.0)),
    ] {
        check(ramp(degrees, 6.0), &[(LEVEL_THROW, expected)]);
    }
}

#[test]
fn stairs_are_ground() {
    let tread = |i: u8, along: f32| {
        throw_at(
            (
                2.0 + along + 0.28 * f32::from(i),
                0.18 * f32::from(i + 1),
                0.0,
            ),
            true,
        )
    };
    check(
        stairs(),
        &Vec::from_iter(
            (0..9).flat_map(|i| [0.14, 0.02].map(|along| (tread(i, along), LandsOnHit))),
        ),
    );
}

#[test]
fn the_arc_does_not_slip_through_a_grating() {
    for (top, high) in [(0.5, false), (0.5, true), (2.5, true)] {
        let aims = (0..=290).map(|i| 2.5 + 0.0069 * i as f32);
        check(
            grating(top),
            &Vec::from_iter(aims.map(|x| {
                (
                    throw_at((x, top, 0.0), high),
                    Lands(x - 0.002..=x + 0.002, top),
                )
            })),
        );
    }
}

#[test]
fn a_landing_on_a_rail_is_refused() {
    check(
        bar([3.0, 3.05], [0.0, 1.0]),
        &[
            (at(3.025, 1.0), Refused(Refusal::NoFooting)),
            (
                throw_at((3.025, 1.0, 0.0), true),
                Refused(Refusal::NoFooting),
            ),
        ],
    );
}

#[test]
fn assist_lifts_a_hit_just_under_a_ledge_onto_it() {
    check(
        Shape::block([3.0, 6.0], [0.0, 2.0], [-2.0, 2.0]),
        &[
            (at(3.0, 1.85), Lands(3.099..=3.11, 2.0)),
            (at(3.0, 1.0), Lands(2.74..=2.75, 0.0)),
        ],
    );
}

#[test]
fn slope_is_judged_in_world_space_not_in_node_space() {
    for (scale, copies) in [[1.0, 1.0, 1.0], [-1.0, 1.0, 1.0], [2.0, 1.0, 0.5]]
        .into_iter()
        .flat_map(|scale| [(scale, 1), (scale, 2)])
    {
        let mut file = Gltf::default();
        let mesh = file.mesh(
            &Shape::polygon(
                &[(-10.0, -10.0), (10.0, -10.0), (10.0, 10.0), (-10.0, 10.0)]
                    .map(|(x, y)| vec3(x, y, 0.0)),
            ),
            None,
        );
        for copy in 0..copies {
            let quad = file.add(
                "nodes",
                json!({"mesh": mesh, "rotation": Quat::from_rotation_x(-90f32.to_radians())}),
            );
            file.root(
                json!({"children": [quad], "translation": [0, -1 - 9 * copy, 0], "scale": scale}),
            );
        }
        let verdict =
            Judge::new(world_of(&file), settings(""))
                .unwrap()
                .throw(HAND, LEVEL_THROW, HAND);
        assert_near(verdict.outcome.unwrap().feet, (5.358, -1.0, 0.0), 1e-3);
    }
}

#[test]
fn seams_between_tiles_change_neither_the_normal_nor_the_landing() {
    let cells = || (4..20).flat_map(|x| (-4..4).map(move |z| (x as f32 * 0.25, z as f32 * 0.25)));
    let quads = cells().map(|(x, z)| {
        Shape::polygon(
            &[(x, z), (x, z + 0.25), (x + 0.25, z + 0.25), (x + 0.25, z)]
                .map(|(x, z)| vec3(x, 0.0, z)),
        )
    });
    let tiles = cells().map(|(x, z)| Shape::block([x, x + 0.25], [-0.2, 0.0], [z, z + 0.25]));
    for level in TestLevel::variants_of(vec![("Quads", quads.collect())])
        .chain(TestLevel::variants_of(vec![("Tiles", tiles.collect())]))
    {
        for (x, z) in
            (10..38).flat_map(|x| (-6..=6).map(move |z| (x as f32 * 0.125, z as f32 * 0.125)))
        {
            let outcome = level.throw("", HAND, HAND, throw_at((x, 0.0, z), false));
            assert!(
                outcome.normal.distance(Vec3::Y) < 0.1f32.to_radians(),
                "{x} {z} {outcome:?}"
            );
            assert_near(outcome.landing.unwrap(), (x, 0.0, z), 1e-3);
        }
    }
}

#[test]
fn helper_volumes_and_glass_let_the_arc_pass() {
    let pane = sheet((2.0, 0.0), (2.0, 3.0));
    check_from(
        TestLevel::variants_of(vec![("Floor", floor()), ("Pane-nocol", pane.clone())]),
        HAND,
        HAND,
        &[(LEVEL_THROW, Lands(3.957..=3.957, 0.0))],
    );
    for (material, setting) in [
        (
            json!({
                "alphaMode": "BLEND",
                "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 0.3]},
            }),
            "level.glass=pass",
        ),
        (
            json!({"extensions": {"KHR_materials_transmission": {"transmissionFactor": 1}}}),
            "level.glass=pass",
        ),
        (json!({"alphaMode": "MASK"}), "level.cutout=pass"),
    ] {
        let mut file = file_of(&[("Floor", floor())]);
        let material = file.add("materials", material);
        file.object("Pane", &pane, Some(material));
        let x = |changes| {
            Judge::new(world_of(&file), settings(changes))
                .unwrap()
                .throw(HAND, LEVEL_THROW, HAND)
                .outcome
                .unwrap()
                .feet
                .x
        };
        assert!(
            x("") <= 1.75 && (x(setting) - 3.957).abs() < 1e-3,
            "{setting}"
        );
    }
}

#[test]
fn distance_is_measured_horizontally() {
    let throws = [
        (LEVEL_THROW, HitAt(16.632, 0.0)),
        (LEVEL_THROW, Refused(Refusal::TooFar)),
        (Vec3::Y * 8.0, Lands(0.0..=0.0, 0.0)),
        (Vec3::Y * -8.0, Lands(0.0..=0.0, 0.0)),
    ];
    check_from(
        TestLevel::variants_of(vec![("Floor", floor())]),
        HAND.with_y(21.2),
        HAND.with_y(21.7),
        &throws,
    );
}

#[test]
fn assist_brings_a_throw_back_into_range_and_can_be_switched_off() {
    let level = TestLevel::floor_only();
    assert_near(
        level
            .throw("teleport.max_distance=3.7", HAND, HAND, LEVEL_THROW)
            .landing
            .unwrap(),
        (3.7, 0.0, 0.0),
        3e-3,
    );
    assert_eq!(
        level
            .throw(
                "teleport.max_distance=3.7 teleport.assist=false",
                HAND,
                HAND,
                LEVEL_THROW
            )
            .landing,
        Err(Refusal::TooFar)
    );
    let level = TestLevel::variants_with(bar([3.0, 6.0], [0.0, 1.0]))
        .next()
        .unwrap();
    assert_eq!(
        level
            .throw("teleport.max_rise=0.9", HAND, HAND, at(4.5, 1.0))
            .landing,
        Err(Refusal::TooFar)
    );
    assert_eq!(
        level
            .throw(
                "teleport.max_drop=0.9",
                vec3(5.0, 2.2, 0.0),
                vec3(5.0, 2.7, 0.0),
                LEVEL_THROW
            )
            .landing,
        Err(Refusal::TooFar)
    );
}
