//! Slits: gaps that a ray passes through, but a player must not.

use arcstep::glam::{Quat, Vec3, vec3};
use arcstep::{Judge, Pose, Refusal};

use crate::support::assert_near;
use crate::support::test_level::*;
use crate::support::writer::Shape;

const HEAD: Vec3 = vec3(0.0, 1.7, 0.0);

/// A wall across the floor at `x`, with a horizontal gap between two heights. With no thickness it
/// is two sheets.
fn wall_with_gap(x: f32, thickness: f32, [low, high]: [f32; 2]) -> Shape {
    let piece = |y: [f32; 2]| {
        if thickness > 0.0 {
            bar([x, x + thickness], y)
        } else {
            sheet((x, y[0]), (x, y[1]))
        }
    };
    [piece([-0.5, low]), piece([high, 9.0])]
        .into_iter()
        .collect()
}

fn pitched(degrees: f32) -> Vec3 {
    Quat::from_rotation_z(degrees.to_radians()) * LEVEL_THROW
}

#[test]
fn an_arc_under_a_door_lands_in_front_of_it() {
    for (gap, thickness) in [(0.001, 0.0), (0.015, 0.04), (0.045, 0.0), (0.047, 0.3)] {
        for level in TestLevel::variants_with(wall_with_gap(2.98, thickness, [0.0, gap])) {
            let mut slipped = 0;
            for step in 0..=500 {
                let outcome = level.throw("", HAND, HEAD, pitched(-12.0 + 0.02 * step as f32));
                slipped += usize::from(outcome.hit.unwrap().x > 2.9801);
                assert!(
                    outcome.landing.is_ok_and(|feet| feet.x <= 2.731),
                    "{gap} {outcome:?}"
                );
            }
            assert!(slipped > 0 || gap < 0.002);
        }
    }
}

#[test]
fn an_anchor_does_not_snap_a_landing_through_the_gap_under_a_door() {
    for (gap, snaps) in [(0.012, false), (0.045, false), (0.07, true)] {
        let mut file = file_of(&[
            ("Floor", floor()),
            ("Leaf", wall_with_gap(2.98, 0.04, [0.0, gap])),
        ]);
        file.marker("Inside-anchor", [3.4, 0.0, 0.0], 0.0);
        let judge = Judge::new(world_of(&file), settings("")).unwrap();
        let lands_beyond = |step: i16| {
            let verdict = judge.throw(HAND, pitched(-30.0 + 0.02 * f32::from(step)), HEAD);
            verdict.outcome.unwrap().feet.x > 2.9
        };
        assert_eq!((0..=1500).any(lands_beyond), snaps, "{gap}");
    }
}

#[test]
fn an_arc_through_a_slit_is_judged_as_if_it_had_hit_there() {
    for thickness in [0.0, 0.02] {
        for level in TestLevel::variants_with(wall_with_gap(2.0, thickness, [0.872, 0.915])) {
            let outcome = level.throw("", HAND, HEAD, LEVEL_THROW);
            assert_near(outcome.hit.unwrap(), (3.957, 0.0, 0.0), 1e-3);
            assert_near(outcome.landing.unwrap(), (1.75, 0.0, 0.0), 3e-3);
            let unassisted = level.throw("teleport.assist=false", HAND, HEAD, LEVEL_THROW);
            assert_eq!(unassisted.landing, Err(Refusal::TooSteep));
        }
    }
    let file = file_of(&[
        ("Floor", floor()),
        ("Wall", wall_with_gap(2.0, 0.0, [0.872, 0.915])),
    ]);
    let judge = Judge::new(world_of(&file), settings("teleport.assist=false")).unwrap();
    let line = judge.throw(HAND, LEVEL_THROW, HEAD).line();
    assert_near(line.last().unwrap(), (2.0, 0.893, 0.0), 1e-3);
}

#[test]
fn two_sheets_hit_edge_on_form_a_slit() {
    let side = |z| {
        Shape::polygon(
            &[(2.0, 0.0), (2.5, 0.0), (2.5, 3.0), (2.0, 3.0)].map(|(x, y)| vec3(x, y, z)),
        )
    };
    for level in TestLevel::variants_with([side(-0.015), side(0.015)].into_iter().collect()) {
        assert!(level.throw("", HAND, HEAD, LEVEL_THROW).landing.unwrap().x < 2.0);
    }
}

#[test]
fn a_slit_is_detected_right_up_to_its_end() {
    let jaw = |y| Shape::block([2.0, 2.03], y, [-0.004, 1.0]);
    for level in
        TestLevel::variants_with([jaw([0.0, 0.87]), jaw([0.91, 3.0])].into_iter().collect())
    {
        assert!(level.throw("", HAND, HEAD, LEVEL_THROW).landing.unwrap().x < 2.2);
    }
}

#[test]
fn no_landing_is_on_top_of_a_wall_with_a_roof_just_over_it() {
    for gap in [0.012, 0.045, 0.2] {
        let parts = [
            bar([2.0, 2.3], [0.0, 2.4]),
            sheet((-3.0, 2.4 + gap), (2.3, 2.4 + gap)),
        ];
        for level in TestLevel::variants_with(parts.into_iter().collect()) {
            for step in 0..200 {
                let outcome = level.throw("", HAND, HEAD, pitched(35.0 + 0.1 * step as f32));
                assert!(
                    !outcome.landing.is_ok_and(|feet| feet.y > 1.0),
                    "{gap} {outcome:?}"
                );
            }
        }
    }
}

#[test]
fn one_edge_a_wider_gap_and_a_corner_are_not_slits() {
    let beside = Shape::block([-1.0, 3.0], [0.0, 3.0], [0.002, 1.0]);
    let lintel = sheet((2.0, 0.9), (2.0, 3.0));
    let jamb = Shape::block([2.0, 2.1], [0.0, 3.0], [0.005, 1.0]);
    for obstacle in [
        sheet((2.0, 0.0), (2.0, 0.892)),
        beside,
        [lintel, jamb].into_iter().collect(),
        wall_with_gap(2.0, 0.0, [0.89, 0.943]),
        wall_with_gap(2.0, 0.02, [0.85, 0.903]),
    ] {
        for level in TestLevel::variants_with(obstacle) {
            assert_near(
                level.throw("", HAND, HEAD, LEVEL_THROW).landing.unwrap(),
                (3.957, 0.0, 0.0),
                1e-3,
            );
        }
    }
    for level in TestLevel::variants_with(wall_with_gap(3.95, 0.5, [0.0, 0.02])) {
        let outcome = level.throw("teleport.assist=false", HAND, HEAD, LEVEL_THROW);
        assert_eq!(
            outcome.landing,
            Err(Refusal::NoRoom),
            "it ends in the crack"
        );
    }
}

#[test]
fn a_hand_through_a_slit_is_blocked() {
    for thickness in [0.0, 0.1] {
        for level in TestLevel::variants_with(wall_with_gap(0.4, thickness, [1.18, 1.22])) {
            for x in [0.41, 0.45, 0.7] {
                let outcome = level.throw("", HAND.with_x(x), HAND, LEVEL_THROW);
                assert_eq!(
                    outcome.landing,
                    Err(Refusal::HandBlocked),
                    "{thickness} {x}"
                );
            }
        }
    }
}

#[test]
fn a_head_through_a_slit_is_in_the_wall() {
    for thickness in [0.0, 0.06] {
        for level in TestLevel::variants_with(wall_with_gap(1.0, thickness, [1.678, 1.722])) {
            let mut player = level.player("", Vec3::ZERO);
            for mm in (0..2000).step_by(4).chain((0..2000).step_by(4).rev()) {
                let at = vec3(0.0, 1.7, -(mm as f32) / 1e3);
                player.input.head = Some(Pose::looking(at, 0.0, 0.0));
                player.input.right.aim = player.input.head;
                let landing = player.step().landing();
                assert!(
                    landing.is_none_or(|feet| level.to_local(feet).x < 1.0),
                    "{mm}"
                );
                assert!(player.step().fade == 1.0 || mm < 1000, "{mm}");
            }
            assert!(player.step().fade == 0.0 && player.feet().length() < 0.01);
        }
    }
}
