//! Room-scale edge cases: players who put the headset on late, are tall, duck, or walk through
//! tables.

use std::f32::consts::FRAC_PI_2;

use arcstep::glam::{Vec2, Vec3, vec3};
use arcstep::{Event, Input, Judge, Place, Pose, Refusal, Simulation};

use crate::support::test_level::*;
use crate::support::writer::Shape;
use crate::support::{assert_angle, assert_near};

const START: Vec3 = vec3(3.0, 0.0, -2.0);
const START_YAW: f32 = 0.5;

fn unstarted_simulation(changes: &str) -> Simulation {
    let judge = Judge::new(TestLevel::floor_only().world, settings(changes)).unwrap();
    Simulation::starting_at(judge, Place::new(START, START_YAW))
}

/// The input of a headset on a desk: one without focus, and one that is not worn.
fn desk_inputs() -> [Input; 2] {
    let mut input = Input::default();
    input.head = Some(Pose::looking(
        vec3(1.5, 0.8, -1.2),
        120f32.to_radians(),
        0.0,
    ));
    let mut inputs = [input; 2];
    inputs[0].focused = false;
    inputs[1].worn = false;
    inputs
}

fn eyes_at(height: f32) -> Option<Pose> {
    Some(Pose::looking(Vec3::Y * height, 0.0, 0.0))
}

#[test]
fn play_begins_when_the_headset_is_put_on() {
    for mut desk in desk_inputs() {
        let mut simulation = unstarted_simulation("");
        for _ in 0..15 {
            let output = simulation.step(&desk, 1.0);
            assert_eq!((output.events.len(), output.fade), (0, 0.0));
            assert_near(output.stance.head, START + Vec3::Y * 0.8, 1e-4);
            assert_angle(output.stance.yaw, START_YAW);
        }
        desk.head = eyes_at(1.7);
        let carried = simulation.step(&desk, FRAME).stance.head;
        assert_near(carried, START + Vec3::Y * 1.7, 0.151);

        // A trigger that is held while the headset is put on must not teleport.
        let mut worn = Input::default();
        worn.right.trigger = 1.0;
        let output = simulation.step(&worn, FRAME);
        let [Event::Spawn(stance)] = output.events[..] else {
            panic!("{output:?}")
        };
        assert_near(stance.head, START + Vec3::Y * 1.7, 1e-4);
        assert_angle(stance.yaw, START_YAW);
        assert!(output.fade > 0.8, "the leap is hidden");
        let output = simulation.step(&worn, 1.0);
        assert_eq!((output.stance.feet, output.fade), (START, 0.0));
    }
}

#[test]
fn seated_height_is_measured_once_the_headset_is_worn() {
    for desk in desk_inputs() {
        let mut simulation = unstarted_simulation("comfort.seated=true");
        simulation.step(&desk, 1.0);
        let mut seated = Input::default();
        seated.head = eyes_at(1.25);
        assert_near(
            simulation.step(&seated, FRAME).stance.head,
            START + Vec3::Y * 1.7,
            1e-4,
        );
    }
}

#[test]
fn taking_the_headset_off_does_not_move_the_player() {
    let mut simulation = unstarted_simulation("");
    let mut input = Input::default();
    simulation.step(&input, FRAME);
    let [_, mut desk] = desk_inputs();
    desk.left.stick = Vec2::Y;
    assert_eq!(simulation.step(&desk, 5.0).stance.feet, START);
    input.head = Some(Pose::looking(vec3(1.0, 1.7, -1.0), 2.0, 0.0));
    let stance = simulation.step(&input, FRAME).stance;
    assert_near(stance.head, START + Vec3::Y * 1.7, 1e-4);
    assert_angle(stance.yaw, START_YAW);
}

fn low_ceiling() -> impl Iterator<Item = TestLevel> {
    TestLevel::variants_with(bar([2.0, 9.0], [1.85, 2.1]))
}

#[test]
fn a_tall_player_is_lowered_during_the_blink() {
    for (level, transition) in low_ceiling().zip(["blink", "dash"].into_iter().cycle()) {
        let mut player = level.player(&format!("teleport.transition={transition}"), Vec3::ZERO);
        player.input.head = eyes_at(1.88);
        player.step();
        for (undo, eyes) in [(false, 1.75), (true, 1.88)] {
            player.input.right.trigger = f32::from(!undo);
            player.input.right.undo = undo;
            for _ in 0..40 {
                let before = player.eye_height();
                let output = player.step().clone();
                assert_eq!(output.fade, output.blink);
                assert!((player.eye_height() - before).abs() < 1e-4 || output.blink == 1.0);
            }
            assert!(
                (player.eye_height() - eyes).abs() < 1e-3,
                "{}",
                player.eye_height()
            );
        }
        assert_eq!(player.take_event_kinds(), "Teleport Undo");
    }
}

/// Runs for some seconds, and asserts that the view does not fade and the eye height does not jump.
fn run_smoothly(player: &mut Player, seconds: f32, mut each_frame: impl FnMut(&mut Input)) {
    for _ in 0..(seconds / FRAME) as usize {
        let before = player.eye_height();
        each_frame(&mut player.input);
        assert!(player.step().fade == 0.0, "at {}", player.feet());
        assert!(
            (player.eye_height() - before).abs() < 0.008,
            "at {}",
            player.feet()
        );
    }
}

#[test]
fn a_tall_player_is_lowered_smoothly_ahead_of_a_walk() {
    for (level, height) in low_ceiling().flat_map(|level| [(level.clone(), 1.88), (level, 2.05)]) {
        let mut player = level.player("", Vec3::ZERO);
        player.input.head = eyes_at(height);
        player.step();
        for (direction, eyes) in [(1.0, 1.75), (-1.0, height)] {
            run_smoothly(&mut player, 1.5, |input| {
                input.left.stick = Vec2::Y * direction
            });
            run_smoothly(&mut player, 1.0, |input| input.left.stick = Vec2::ZERO);
            assert!(
                (player.eye_height() - eyes).abs() < 1e-3,
                "{}",
                player.eye_height()
            );
        }
        for (direction, eyes) in [(1.0, 1.75), (-1.0, height)] {
            run_smoothly(&mut player, 3.0, |input| {
                input.head.as_mut().unwrap().position.z -= direction * FRAME
            });
            run_smoothly(&mut player, 1.0, |_| {});
            assert!(
                (player.eye_height() - eyes).abs() < 1e-3,
                "{}",
                player.eye_height()
            );
        }
    }
}

#[test]
fn a_tall_player_who_starts_just_before_a_lintel_is_lowered_smoothly() {
    for (level, x) in low_ceiling().zip([1.3, 1.5, 1.7, 1.76, 1.8, 1.9]) {
        for by_stick in [true, false] {
            let mut player = level.player("", (x, 0.0, 0.0));
            player.input.head = eyes_at(2.05);
            player.run_for(2.0);
            player.input.left.stick.y = by_stick.into();
            for _ in 0..120 {
                let before = player.eye_height();
                player.input.head.as_mut().unwrap().position.z -= f32::from(!by_stick) * FRAME;
                player.step();
                assert!(
                    (player.eye_height() - before).abs() < 0.021,
                    "{x} {by_stick} {before} {}",
                    player.feet()
                );
            }
            assert!((player.eye_height() - 1.75).abs() < 1e-3);
        }
    }
}

#[test]
fn a_tall_player_passes_a_thin_lintel_and_is_not_lowered_beside_a_wall() {
    let parts = [sheet((3.0, 1.82), (3.0, 3.0)), bar([6.0, 6.1], [0.0, 3.0])];
    for level in TestLevel::variants_with(parts.into_iter().collect()) {
        let mut player = level.player("", Vec3::ZERO);
        player.input.head = eyes_at(2.0);
        player.step();
        let mut lowest = f32::MAX;
        player.input.left.stick = Vec2::Y;
        for _ in 0..400 {
            assert_eq!(player.step().fade, 0.0);
            lowest = lowest.min(player.eye_height());
        }
        assert!(player.feet().x > 5.7 && (player.eye_height() - 2.0).abs() < 1e-3 && lowest < 1.74);
    }
}

#[test]
fn no_sudden_move_fades_a_tall_player_where_the_body_fits() {
    for level in low_ceiling() {
        let mut player = level.player("", Vec3::ZERO);
        for (height, z) in [
            (2.05, 0.0),
            (2.05, -3.0),
            (0.9, -3.0),
            (2.05, -3.0),
            (2.05, 0.0),
        ] {
            player.input.head = Some(Pose::looking(vec3(0.0, height, z), 0.0, 0.0));
            for _ in 0..60 {
                assert_eq!(player.step().fade, 0.0, "{height} {z}");
            }
            assert_near(player.feet(), (-z, 0.0, 0.0), 1e-3);
        }
    }
}

fn beam() -> impl Iterator<Item = TestLevel> {
    TestLevel::variants_with(bar([1.0, 1.3], [1.4, 3.0]))
}

#[test]
fn ducking_passes_under_a_beam_and_must_duck_is_reported() {
    for level in beam() {
        for (changes, height, passes) in [
            ("", 1.0, true),
            ("", 1.7, false),
            ("body.duck=false", 1.0, false),
        ] {
            let mut player = level.player(changes, Vec3::ZERO);
            player.input.head = eyes_at(height);
            player.input.left.stick = Vec2::Y;
            assert_eq!(player.run_for(1.5).must_duck, height == 1.7);
            assert_eq!(player.feet().x > 2.0, passes);

            let mut player = level.player(changes, Vec3::ZERO);
            player.move_head_to((0.0, height, 0.0));
            player.move_head_to((0.0, height, -2.0));
            let output = player.step();
            assert_eq!([output.head_in_wall, output.must_duck], [height == 1.7; 2]);
            assert_eq!(player.feet().x > 1.99, passes);
        }
    }
}

#[test]
fn a_landing_is_judged_at_the_ducked_height_and_standing_up_there_fades() {
    for level in TestLevel::variants_with(bar([3.0, 6.0], [1.4, 3.0])) {
        let mut player = level.player("", Vec3::ZERO);
        let verdict = player.step().aim.unwrap().verdict;
        assert_eq!(verdict.outcome, Err(Refusal::NoRoom));
        assert!(verdict.advice().unwrap().contains("duck"));

        player.input.head = eyes_at(1.0);
        assert!(player.run_for(0.1).landing().is_some());
        player.input.head = eyes_at(1.7);
        assert_eq!(player.step().landing(), None, "the hand has not moved");
        player.input.head = eyes_at(1.0);
        player.step();
        player.pull_trigger();
        assert_near(player.feet(), (3.957, 0.0, 0.0), 1e-3);
        assert_eq!(player.step().fade, 0.0);

        player.move_head_to((0.0, 1.7, 0.0));
        assert!(player.step().fade == 1.0 && player.step().must_duck);
        assert_near(player.feet(), (3.957, 0.0, 0.0), 1e-3);
        player.input.left.stick = Vec2::NEG_Y;
        assert_eq!(player.run_for(1.0).fade, 0.0, "the stick backs out");
        player.input.left.stick = Vec2::Y;
        player.run_for(2.0);
        assert!(player.feet().x < 2.76, "the body has grown again");
    }
}

#[test]
fn undo_takes_a_player_who_has_stood_up_out_from_under_a_beam() {
    for (level, teleports) in
        TestLevel::variants_with(bar([1.0, 4.0], [1.4, 3.0])).zip([true, false].into_iter().cycle())
    {
        let mut player = level.player("", Vec3::ZERO);
        player.move_head_to((0.0, 1.0, 0.0));
        player.move_head_to((0.0, 1.0, -2.0));
        if teleports {
            player.pull_trigger();
        }
        player.move_head_to((0.0, 1.7, -2.0));
        player.undo();
        assert!(player.step().fade == 0.0 && (0.3..0.76).contains(&player.feet().x));
    }
}

#[test]
fn the_body_does_not_duck_under_a_table_or_creep_under_a_sloping_ceiling() {
    for level in TestLevel::variants_with(bar([1.0, 2.0], [0.8, 0.85])) {
        let mut player = level.player("", Vec3::ZERO);
        player.input.head = eyes_at(0.4);
        player.input.left.stick = Vec2::Y;
        assert!(!player.run_for(2.0).must_duck && player.feet().x < 1.0);
    }
    for level in TestLevel::variants_with(sheet((0.0, 2.0), (10.0, 1.0))) {
        let mut player = level.player("", Vec3::ZERO);
        player.input.left.stick = Vec2::Y;
        assert!(player.run_for(10.0).fade == 0.0 && player.feet().x < 2.0);
    }
}

fn with_obstacle(name: &'static str, shape: Shape) -> impl Iterator<Item = TestLevel> {
    TestLevel::variants_of(vec![("Floor", floor()), (name, shape)])
}

fn table() -> Shape {
    bar([0.5, 1.2], [0.0, 0.75])
}

#[test]
fn the_feet_catch_up_with_a_head_that_has_passed_over_a_table() {
    for level in TestLevel::variants_with(table()) {
        let mut player = level.player("", Vec3::ZERO);
        player.move_head_to((0.0, 1.7, -1.72));
        player.run_for(0.4);
        assert!(player.feet().x < 0.3);
        player.run_for(0.15);
        assert_near(player.feet(), (1.72, 0.0, 0.0), 1e-3);

        let mut player = level.player("", Vec3::ZERO);
        player.move_head_to((0.0, 1.7, -1.5));
        player.input.left.stick = Vec2::Y;
        player.step();
        assert_near(player.feet(), (1.5, 0.0, 0.0), 0.01);
        player.run_for(1.0);
        assert!(player.feet().x > 3.5 && player.take_event_kinds().is_empty());
    }
}

#[test]
fn the_feet_catch_up_with_a_child_who_passes_beside_a_lamp() {
    let lamp = Shape::block([0.7, 1.0], [0.9, 3.0], [0.15, 0.45]);
    for level in TestLevel::variants_with([table(), lamp].into_iter().collect()) {
        let mut player = level.player("", Vec3::ZERO);
        player.move_head_to((0.0, 0.9, 0.0));
        player.move_head_to((0.0, 0.9, -2.0));
        player.run_for(0.6);
        assert_near(player.feet(), (2.0, 0.0, 0.0), 1e-3);
    }
}

#[test]
fn leaning_over_a_rail_is_not_crossing_it() {
    for level in TestLevel::variants_with(bar([0.3, 0.35], [0.0, 1.0])) {
        let mut player = level.player("", Vec3::ZERO);
        player.move_head_to((0.0, 1.7, -0.8));
        player.run_for(3.0);
        assert!(player.feet().x < 0.051);
        player.input.left.stick = Vec2::NEG_Y;
        player.run_for(1.0);
        assert!(player.feet().x < -1.4);
    }
}

#[test]
fn the_feet_never_cross_an_invisible_fence_bars_or_a_drop() {
    let bars = (-12..12).map(|i| 0.4 * i as f32 + 0.19);
    let bars = bars.map(|z| Shape::block([0.5, 0.52], [0.0, 3.0], [z, z + 0.02]));
    let balcony = vec![
        ("Floor", bar([-5.0, 0.6], [-1.0, 0.0])),
        ("Rail", bar([0.5, 0.6], [0.0, 1.0])),
        ("Street", bar([0.6, 9.0], [-1.0, -0.5])),
    ];
    let levels = with_obstacle("Fence-colonly", table())
        .chain(with_obstacle("Bars", bars.collect()))
        .chain(TestLevel::variants_of(balcony));
    for level in levels {
        let mut player = level.player("", Vec3::ZERO);
        player.move_head_to((0.0, 1.7, -2.0));
        assert_eq!(player.run_for(1.0).fade, 0.0);
        player.input.left.stick = Vec2::Y;
        player.run_for(1.0);
        assert!(player.feet().x < 0.5, "{}", player.feet());
    }
}

#[test]
fn undo_after_a_recentre_restores_the_facing() {
    let level = TestLevel::floor_only();
    let mut player = level.player("", Vec3::ZERO);
    player.input.head = Some(Pose::looking(Vec3::Y * 1.7, FRAC_PI_2, 0.0));
    player.point(0.0);
    let before = player.run_for(0.3).stance;
    player.pull_trigger();
    for yaw in [0.0, -2.5] {
        player.input.head = Some(Pose::looking(vec3(yaw, 1.7, 0.5), yaw, 0.0));
        player.input.recentre = true;
        player.run_for(0.1);
    }
    player.undo();
    assert_eq!(player.take_event_kinds(), "Teleport Undo");
    assert_near(player.stance().head, before.head, 1e-4);
    assert_angle(player.stance().yaw, before.yaw);
}

#[test]
fn advice_distinguishes_a_ceiling_from_a_wall_and_says_what_to_do() {
    let parts = [bar([-5.0, 2.0], [2.5, 2.6]), bar([3.0, 6.0], [0.0, 0.5])];
    for level in TestLevel::variants_with(parts.into_iter().collect()) {
        for (changes, pitch, refusal, words) in [
            ("", 50.0, Refusal::TooSteep, "Ceiling: aim lower"),
            (
                "teleport.assist=false",
                -5.0,
                Refusal::TooSteep,
                "Too steep: aim at level ground",
            ),
            (
                "teleport.max_distance=2",
                10.0,
                Refusal::TooFar,
                "Too far: come nearer",
            ),
            (
                "teleport.max_rise=0.2",
                10.0,
                Refusal::TooFar,
                "Too high: aim lower",
            ),
        ] {
            let mut player = level.player(changes, Vec3::ZERO);
            player.point(pitch);
            let verdict = player.run_for(0.5).aim.unwrap().verdict;
            assert_eq!(
                (verdict.outcome, verdict.advice()),
                (Err(refusal), Some(words))
            );
        }
    }
}
