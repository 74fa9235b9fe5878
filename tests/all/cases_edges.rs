//! Edges with nothing to land on below, and holes in the ground.

use arcstep::Refusal;
use arcstep::glam::{Vec3, vec3};

use crate::support::assert_near;
use crate::support::test_level::*;
use crate::support::writer::Shape;

/// A quay that ends at x = 3, and whatever lies beyond it.
fn quay(beyond: &[(&'static str, Shape)]) -> impl Iterator<Item = TestLevel> + use<> {
    TestLevel::variants_of([&[("Quay", bar([-5.0, 3.0], [-3.0, 0.0]))], beyond].concat())
}

#[test]
fn the_stick_stops_at_an_edge_over_nothing_or_water_and_slides_along_it() {
    let water = [
        ("Water-noteleport", sheet((3.0, -0.8), (9.0, -0.8))),
        ("Bed", bar([3.0, 9.0], [-3.2, -3.0])),
    ];
    let cliff = [("Cliff", sheet((3.0, -0.5), (5.0, -6.0)))];
    let ledge = [("Ledge", bar([3.0, 3.1], [-1.2, -1.0]))];
    for level in [&[][..], &water, &cliff, &ledge].into_iter().flat_map(quay) {
        let mut player = level.player("", Vec3::ZERO);
        player.input.left.stick.y = 1.0;
        player.run_for(3.0);
        assert_near(player.feet(), (3.0, 0.0, 0.0), 0.01);
        player.input.left.stick = (0.7, 0.7).into();
        player.run_for(1.0);
        assert!(
            (player.feet().x - 3.0).abs() < 0.01 && player.feet().z.abs() > 1.0,
            "{}",
            player.feet()
        );
        assert_eq!(player.take_event_kinds(), "");
    }
}

#[test]
fn the_stick_walks_off_an_edge_with_ground_below_and_down_a_step_into_water() {
    let slope = [
        ("Slope", sheet((3.0, -0.5), (4.0, -3.0))),
        ("Beach", sheet((4.0, -3.0), (15.0, -3.0))),
    ];
    let footing = [("Footing", bar([3.0, 3.3], [-1.2, -0.9]))];
    for (beyond, y) in [
        (&[("Beach", sheet((3.0, -2.0), (15.0, -2.0)))][..], -2.0),
        (
            &[("Ford-noteleport", sheet((3.0, -0.3), (15.0, -0.3)))],
            -0.3,
        ),
        (&slope, -3.0),
        (&footing, -0.9),
    ] {
        for level in quay(beyond) {
            let mut player = level.player("", Vec3::ZERO);
            player.input.left.stick.y = 1.0;
            player.run_for(3.0);
            assert!((player.feet().y - y).abs() < 1e-3, "{}", player.feet());
        }
    }
}

#[test]
fn real_steps_still_go_over_an_edge_and_end_in_a_rescue() {
    for level in quay(&[]) {
        let mut player = level.player("", (2.5, 0.0, 0.0));
        player.move_head_to((0.0, 1.7, -1.5));
        player.run_for(2.0);
        assert!(player.take_event_kinds().contains("Rescue"));
    }
}

/// A sheet of ground with a rectangular hole at x = 3, over a floor that is 3 m lower.
fn holed(length: f32, width: f32) -> impl Iterator<Item = TestLevel> {
    let ([near, far], side) = ([3.0 - length / 2.0, 3.0 + length / 2.0], width / 2.0);
    let quad = |[x0, x1]: [f32; 2], [z0, z1]: [f32; 2]| {
        Shape::polygon(&[
            vec3(x0, 0.0, z0),
            vec3(x0, 0.0, z1),
            vec3(x1, 0.0, z1),
            vec3(x1, 0.0, z0),
        ])
    };
    let scan = [
        quad([-5.0, near], [-5.0, 5.0]),
        quad([far, 9.0], [-5.0, 5.0]),
        quad([near, far], [-5.0, -side]),
        quad([near, far], [side, 5.0]),
    ];
    TestLevel::variants_of(vec![
        ("Scan", scan.into_iter().collect()),
        ("Cellar", sheet((-5.0, -3.0), (9.0, -3.0))),
    ])
}

#[test]
fn a_small_hole_is_walked_over_and_an_arc_through_it_lands_beside_it() {
    for size in [0.1, 0.25, 0.44] {
        for level in holed(size, size) {
            let mut player = level.player("walk.speed=0.5", (2.5, 0.0, 0.01));
            player.input.left.stick.y = 1.0;
            player.run_for(3.0);
            assert!(
                player.feet().x > 3.5 && player.feet().y.abs() < 1e-3,
                "{}",
                player.feet()
            );
            assert_eq!(player.take_event_kinds(), "");

            let landing = level
                .throw("", HAND, HAND, throw_at((3.0, 0.0, 0.0), true))
                .landing
                .unwrap();
            let offset = (landing - Vec3::X * 3.0).abs();
            assert!(
                offset.length() < 0.5 && offset.max_element() > size / 2.0 && offset.y < 1e-3,
                "{landing}"
            );
        }
    }
}

#[test]
fn a_hatch_and_a_trench_are_no_such_hole() {
    for (length, width) in [(0.5, 0.5), (0.6, 0.6), (0.4, 2.0)] {
        for level in holed(length, width) {
            let landing: Result<_, Refusal> = level
                .throw("", vec3(3.0, 1.2, 0.0), vec3(2.0, 1.7, 0.0), Vec3::ZERO)
                .landing;
            assert_near(landing.unwrap(), (3.0, -3.0, 0.0), 1e-3);
        }
    }
}
