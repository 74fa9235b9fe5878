//! Edge cases of walking. Each is tried on every variant of its level.

use arcstep::glam::{Vec2, Vec3, vec3};
use arcstep::{Contact, ContactDetector, LayerMask, NodeId, Phase, Pose};

use crate::support::assert_near;
use crate::support::test_level::*;
use crate::support::writer::Shape;

fn walk(player: &mut Player, stick: impl Into<Vec2>, seconds: f32) -> Vec3 {
    let before = player.feet();
    player.input.left.stick = stick.into();
    player.run_for(seconds);
    player.feet() - before
}

#[test]
fn speed_follows_the_stick_and_coasts() {
    for level in TestLevel::variants_of(vec![("Floor", floor())]) {
        let mut player = level.player("", Vec3::ZERO);
        walk(&mut player, Vec2::Y, 8.0 * FRAME);
        assert!((walk(&mut player, Vec2::Y, 2.0 * FRAME).x * 45.0 / 2.5 - 0.632).abs() < 0.01);
        assert!((0..40).all(|_| walk(&mut player, Vec2::Y, 4.0 * FRAME).x * 22.5 < 2.505));
        assert!(player.simulation.output().vignette > 0.9);
        assert!((walk(&mut player, Vec2::ZERO, 2.0).x - 0.25).abs() < 0.003);
        assert!(
            (walk(&mut player, Vec2::ONE, 2.0).length() - 4.75).abs() < 0.01,
            "diagonals are no faster"
        );
    }
}

#[test]
fn the_stick_is_relative_to_the_head_the_hand_or_the_world() {
    let level = TestLevel::floor_only();
    for (frame, direction) in [("head", Vec3::X), ("hand", Vec3::Z), ("world", Vec3::NEG_Z)] {
        let mut player = level.player(&format!("walk.relative_to={frame}"), Vec3::ZERO);
        player.input.left.aim = Some(Pose::looking(HAND, -90f32.to_radians(), -0.5));
        assert_near(walk(&mut player, Vec2::Y, 1.0).normalize(), direction, 1e-4);
    }
}

#[test]
fn slopes_keep_speed_and_heading() {
    for degrees in [10.0f32, 30.0, 44.0] {
        for level in TestLevel::variants_with(ramp(degrees, 16.0)) {
            for stick in [
                Vec2::Y,
                Vec2::NEG_Y,
                Vec2::ONE.normalize(),
                Vec2::new(0.8, -0.6),
            ] {
                let mut player = level.player(
                    "",
                    (
                        2.0 + 8.0 * degrees.to_radians().cos(),
                        8.0 * degrees.to_radians().sin(),
                        0.0,
                    ),
                );
                assert_eq!(walk(&mut player, Vec2::ZERO, 1.0), Vec3::ZERO);
                walk(&mut player, stick, 0.6);
                let displacement = walk(&mut player, stick, 1.0);
                assert!(
                    (displacement.length() / 2.5 - 1.0).abs() < 0.01,
                    "{degrees} {stick} {displacement}"
                );
                assert_near(
                    displacement.with_y(0.0).abs().normalize(),
                    vec3(stick.y, 0.0, stick.x).abs(),
                    3e-3,
                );
                assert_eq!(player.take_event_kinds(), "");
            }
        }
    }
}

#[test]
fn low_steps_and_stairs_are_climbed_and_the_rest_blocks() {
    let cliff = || {
        [sheet((-9.0, 0.0), (2.0, 0.0)), ramp(50.0, 9.0)]
            .into_iter()
            .collect()
    };
    let cases = [
        (ramp(60.0, 6.0), 0.0, 1.7..2.1),
        (bar([2.0, 9.0], [0.0, 0.3]), 0.3, 7.0..7.3),
        (bar([2.0, 9.0], [0.0, 0.5]), 0.0, 1.7..1.8),
        (stairs(), 1.8, 7.0..7.3),
        (
            [grating(0.2), bar([5.03, 9.0], [0.0, 0.2])]
                .into_iter()
                .collect(),
            0.2,
            7.0..7.3,
        ),
        (
            [ramp(30.0, 2.0), sheet((3.732, 1.0), (9.0, 1.0))]
                .into_iter()
                .collect(),
            1.0,
            6.8..7.1,
        ),
    ];
    let levels = cases.into_iter().flat_map(|(obstacle, y, x)| {
        TestLevel::variants_with(obstacle).map(move |level| (level, y, x.clone()))
    });
    for (level, height, reach) in levels
        .chain(TestLevel::variants_of(vec![("Cliff", cliff())]).map(|level| (level, 0.0, 1.7..2.2)))
    {
        let mut player = level.player("", Vec3::ZERO);
        for _ in 0..270 {
            let eyes = player.stance().head.y;
            walk(&mut player, Vec2::Y, FRAME);
            assert!(
                (player.stance().head.y - eyes).abs() < 0.04,
                "steps reach the eyes smoothed"
            );
        }
        assert!(
            (player.feet().y - height).abs() < 1e-3 && reach.contains(&player.feet().x),
            "{} for {height}",
            player.feet()
        );
        walk(&mut player, Vec2::NEG_Y, 3.0);
        assert_eq!(
            (
                player.feet().y.abs() < 1e-3,
                player.feet().x < 1.0,
                player.take_event_kinds().as_str()
            ),
            (true, true, "")
        );
    }
}

#[test]
fn the_body_slides_along_walls_rests_in_corners_and_never_tunnels() {
    for level in TestLevel::variants_with(sheet((2.0, 0.0), (2.0, 3.0))) {
        let mut player = level.player("", (1.0, 0.0, 0.0));
        walk(&mut player, Vec2::ONE, 1.0);
        assert_near(
            walk(&mut player, Vec2::ONE, 1.0).abs(),
            (0.0, 0.0, 1.768),
            0.02,
        );
        player.dt = 1.0;
        walk(&mut player, Vec2::Y, 3.0);
        assert!((1.74..=1.751).contains(&player.feet().x));
    }
    for spread in [2.0, 0.6] {
        let wall = |z: f32| {
            Shape::polygon(&[
                vec3(4.0, 0.0, 0.0),
                vec3(4.0, 3.0, 0.0),
                vec3(2.0, 3.0, z),
                vec3(2.0, 0.0, z),
            ])
        };
        for level in TestLevel::variants_with([wall(spread), wall(-spread)].into_iter().collect()) {
            let mut player = level.player("", (0.0, 0.0, 0.2));
            walk(&mut player, Vec2::Y, 3.0);
            assert!(
                (0..90).all(|_| walk(&mut player, Vec2::Y, FRAME).length() < 3e-4)
                    && (3.0..3.66).contains(&player.feet().x),
                "{}",
                player.feet()
            );
        }
    }
}

#[test]
fn contact_is_steady_through_dropouts() {
    let touch = Contact::new(Vec3::ZERO, Vec3::Y, NodeId::default(), LayerMask::ALL);
    let runs = (1..=4)
        .flat_map(|gap| [vec![true; 10], vec![false; gap]])
        .chain([vec![true; 40], vec![false; 20]]);
    let mut detector = ContactDetector::new(5.0, 0.6, 0.1).unwrap();
    let phases = (1..)
        .zip(runs.flatten())
        .filter_map(|(frame, raw)| Some((frame, detector.update(raw.then_some(touch), FRAME)?.0)));
    assert_eq!(
        Vec::from_iter(phases.filter(|(_, phase)| *phase != Phase::Stay)),
        [(3, Phase::Enter), (97, Phase::Exit)]
    );
}

#[test]
fn a_fall_ends_on_the_ground_or_with_a_rescue_to_the_last_safe_ground() {
    for level in TestLevel::variants_with(bar([-3.0, 1.0], [0.0, 2.0])) {
        for push in [1.0, 0.25] {
            let mut player = level.player("", (0.0, 2.0, 0.0));
            walk(&mut player, Vec2::Y * push, 3.5);
            assert_eq!(
                (
                    player.take_event_kinds().as_str(),
                    player.feet().y.abs() < 1e-3
                ),
                ("Exit Enter", true)
            );
        }
        let mut player = level.player("", (18.0, 0.0, 0.0));
        player.step_off_the_edge();
        walk(&mut player, Vec2::ZERO, 3.0);
        assert_eq!(player.take_event_kinds(), "Exit Rescue Enter");
        assert!((19.0..19.91).contains(&player.feet().x) && player.feet().y.abs() < 1e-3);
    }
}

#[test]
fn the_frame_rate_does_not_change_the_walk() {
    for level in TestLevel::variants_of(vec![("Floor-noteleport", floor()), ("Stairs", stairs())]) {
        let ends = [45.0, 72.0, 90.0, 144.0].map(|hz| {
            let mut player = level.player("", (-2.0, 0.0, 0.0));
            player.dt = 1.0 / hz;
            for (stick, seconds) in [
                ((0.0, 1.0), 2.0),
                ((0.7, 0.7), 1.0),
                ((-0.6, 0.8), 1.0),
                ((0.0, 0.0), 1.0),
            ] {
                walk(&mut player, stick, seconds);
            }
            player.feet()
        });
        assert!(
            ends[0].x > 6.0 && ends.iter().all(|end| end.distance(ends[0]) < 0.02),
            "{ends:?}"
        );
    }
}
