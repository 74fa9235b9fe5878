//! Edge cases of the rig, which places the stage (the play area) in the world.

use std::f32::consts::{FRAC_PI_2, PI};

use arcstep::glam::{Quat, Vec3, vec3};
use arcstep::{Input, Judge, Place, Pose, Simulation, Space};

use crate::support::test_level::*;
use crate::support::writer::Shape;
use crate::support::{assert_angle, assert_near, random_between};

#[test]
fn a_teleport_puts_the_feet_on_the_marker_not_the_stage_centre() {
    for (level, by_stick) in
        TestLevel::variants_with(ramp(20.0, 9.0)).zip([false, true].into_iter().cycle())
    {
        let mut player = level.player("", Vec3::ZERO);
        player.move_head_to((1.5, 1.7, -1.0));
        player.hold_stick(0.0, f32::from(by_stick), 0.1);
        player.hold_stick(f32::from(by_stick), 0.0, 0.3);
        let marker = player.step().landing().unwrap();
        let yaw = player.stance().yaw;
        if by_stick {
            player.hold_stick(0.0, 0.0, 0.3)
        } else {
            player.pull_trigger()
        }
        assert_eq!(
            (player.take_event_kinds().as_str(), player.stance().feet),
            ("Teleport", marker)
        );
        assert_near(player.stance().head, marker + Vec3::Y * 1.7, 1e-3);
        assert_angle(
            player.stance().yaw,
            if by_stick { yaw - FRAC_PI_2 } else { yaw },
        );
        assert!(player.feet().y > 0.3);
    }
}

#[test]
fn turning_pivots_about_the_head() {
    let level = TestLevel::floor_only();
    for mode in ["snap", "smooth"] {
        let mut player = level.player(&format!("turn.mode={mode}"), Vec3::ZERO);
        player.move_head_to((1.0, 1.7, 0.0));
        let before = player.stance();
        let stage = player.step().world_from_stage;
        for turn in 1..=8 {
            player.hold_stick(1.0, 0.0, 0.5);
            assert_eq!(player.simulation.output().vignette > 0.9, mode == "smooth");
            player.hold_stick(0.0, 0.0, 0.1);
            assert_near(player.stance().head, before.head, 1e-4);
            assert_angle(player.stance().yaw, before.yaw - turn as f32 * PI / 4.0);
        }
        assert_near(
            player.step().world_from_stage.position,
            stage.position,
            1e-3,
        );
    }
}

#[test]
fn the_arc_and_the_facing_arrow_are_right_after_a_turn() {
    let level = TestLevel::floor_only();
    let mut player = level.player("turn.angle=90", Vec3::ZERO);
    player.hold_stick(-1.0, 0.0, FRAME);
    assert_near(
        player.simulation.output().landing().unwrap(),
        (0.0, 0.0, -3.957),
        1e-3,
    );
    for (x, y) in [(0.0, 0.0), (0.0, 1.0), (-0.7, -0.7)] {
        player.hold_stick(x, y, 0.1);
    }
    let shown = player.step().aim.unwrap().facing;
    player.hold_stick(0.0, 0.0, 0.3);
    assert_angle(shown, 0.75 * PI);
    assert_angle(player.stance().yaw, shown);
}

#[test]
fn height_does_not_drift() {
    let level = TestLevel::variants_with(Shape::block([2.0, 3.0], [0.0, 0.5], [-1.0, 1.0]))
        .next()
        .unwrap();
    let mut player = level.player(
        "teleport.transition=instant arc.smoothing=false",
        Vec3::ZERO,
    );
    let mut random = fastrand::Rng::with_seed(20);
    for trip in 0..2000 {
        let up = trip % 2 == 0;
        let height = random_between(&mut random, 0.9, 1.9);
        let target = if up { vec3(2.5, 0.5, 0.0) } else { Vec3::ZERO };
        let direction = throw_at(target - player.feet(), false) / 8.0;
        player.input.head = Some(Pose::looking(Vec3::Y * height, 0.0, 0.0));
        player.input.right.aim = Some(Pose::looking(
            HAND,
            if up { 0.0 } else { PI },
            direction.y.asin(),
        ));
        for trigger in [0.0, 1.0] {
            player.input.right.trigger = trigger;
            player.step();
        }
        assert!(
            (player.feet().y - target.y).abs() < 1e-6
                && (player.stance().head.y - target.y - height).abs() < 1e-5,
            "trip {trip}"
        );
    }
}

#[test]
fn leaning_neither_drops_nor_lifts() {
    for level in TestLevel::variants_with(bar([-3.0, 0.2], [0.0, 3.0])) {
        let mut player = level.player("", (0.0, 3.0, 0.0));
        for place in [(0.0, 1.7, -0.6), (2.0, 1.7, -0.65), (-1.0, 1.7, -0.6)] {
            player.move_head_to(place);
            player.run_for(0.5);
            assert!(
                (player.feet().y - 3.0).abs() < 1e-3 && (player.feet().x - 0.2).abs() < 0.01,
                "{}",
                player.feet()
            );
        }
        player.move_head_to((-1.0, 1.7, -0.75));
        player.run_for(1.5);
        assert!(player.feet().y.abs() < 1e-3 && player.take_event_kinds() == "Exit Enter");
    }
    for level in TestLevel::variants_with(bar([0.3, 2.0], [0.0, 1.0])) {
        let mut player = level.player("", Vec3::ZERO);
        player.move_head_to((0.0, 1.5, -0.7));
        assert!(
            player.run_for(0.5).fade == 0.0
                && player.feet().y.abs() < 1e-3
                && player.feet().x < 0.051
        );
    }
}

#[test]
fn eyes_are_at_standing_height_in_local_space_and_when_seated() {
    for (space, changes, height) in [
        (Space::Local, "", 0.0),
        (Space::Floor, "comfort.seated=true", 1.1),
    ] {
        let mut simulation = Simulation::starting_at(
            Judge::new(TestLevel::floor_only().world, settings(changes)).unwrap(),
            Place::default(),
        );
        let mut input = Input::default();
        input.space = space;
        input.head = Some(Pose::looking(Vec3::Y * height, 0.0, 0.0));
        input.right.aim = Some(Pose::looking(Vec3::Y * (height - 0.5), 0.0, 0.0));
        assert_near(
            simulation.step(&input, FRAME).stance.head,
            (0.0, 1.7, 0.0),
            1e-5,
        );
        input.right.trigger = 1.0;
        assert_near(
            simulation.step(&input, 0.2).stance.head,
            (0.0, 1.7, -3.957),
            1e-3,
        );
        input.head = Some(Pose::looking(Vec3::Y * (height - 0.2), 0.0, 0.0));
        assert!((simulation.step(&input, FRAME).stance.head.y - 1.5).abs() < 1e-5);
        input.recentre = true;
        assert!((simulation.step(&input, FRAME).stance.head.y - 1.7).abs() < 1e-5);
    }
}

#[test]
fn recentring_does_not_move_the_player() {
    let level = TestLevel::floor_only();
    let mut player = level.player("", (1.0, 0.0, 2.0));
    player.hold_stick(0.0, 1.0, 0.1);
    let before = player.stance();
    player.input.head = Some(Pose::looking(vec3(-2.0, 1.7, 1.5), 1.0, 0.0));
    player.point(0.0);
    for _ in 0..2 {
        player.input.recentre = true;
        player.hold_stick(0.0, 0.0, 0.3);
    }
    assert_near(player.stance().feet, before.feet, 1e-4);
    assert_angle(player.stance().yaw, before.yaw);
    assert_eq!(player.take_event_kinds(), "");
}

#[test]
fn a_head_in_a_wall_fades_and_is_not_trapped() {
    for level in TestLevel::variants_with(Shape::block([1.0, 1.4], [0.0, 3.0], [-0.1, 0.3])) {
        let mut player = level.player("", Vec3::ZERO);
        player.move_head_to((0.0, 1.7, -1.2));
        assert_eq!(player.step().fade, 1.0);
        player.move_head_to((0.0, 1.7, 0.0));
        assert!(player.step().fade == 0.0 && player.step().landing().is_some());
        player.move_head_to((0.0, 1.7, -2.2));
        player.pull_trigger();
        assert_eq!(
            (player.take_event_kinds().as_str(), player.step().fade),
            ("HandBlocked", 1.0)
        );
        player.undo();
        assert!(
            player.take_event_kinds() == "Undo"
                && player.step().fade == 0.0
                && player.feet().x < 1.0
        );
    }
}

#[test]
fn the_stick_does_not_carry_a_head_through_the_level_and_backs_it_out_of_a_wall() {
    for level in TestLevel::variants_with(bar([1.0, 1.1], [0.0, 3.0])) {
        let mut player = level.player("", Vec3::ZERO);
        player.input.head = Some(Pose::looking(vec3(0.0, 1.7, -1.4), 0.0, 0.0));
        assert!(player.run_for(0.1).fade == 1.0 && (0.74..0.751).contains(&player.feet().x));
        for (stick, fade) in [((0.3, 1.0), 1.0), ((-0.3, -1.0), 0.0)] {
            player.input.left.stick = stick.into();
            assert_eq!(player.run_for(2.0).fade, fade);
            assert!(level.to_local(player.stance().head).x < 1.41);
        }
        assert_near(
            player.stance().head - player.stance().feet,
            Vec3::Y * 1.7,
            1e-3,
        );
    }
}

#[test]
fn forty_teleports_can_be_undone() {
    let level = TestLevel::floor_only();
    let mut player = level.player("", Vec3::ZERO);
    let trail = Vec::from_iter((0..40).map(|_| {
        let before = player.stance();
        for (x, y) in [(0.0, 1.0), (0.9, 0.3), (0.0, 0.0)] {
            player.hold_stick(x, y, 0.3);
        }
        before
    }));
    for before in trail.iter().rev() {
        player.undo();
        assert_eq!(player.stance().feet, before.feet);
        assert_angle(player.stance().yaw, before.yaw);
    }
}

#[test]
fn the_rig_stays_finite_for_any_input() {
    let level = TestLevel::variants_with(stairs()).next().unwrap();
    let mut player = level.player("turn.mode=smooth teleport.transition=dash", Vec3::ZERO);
    let mut random = fastrand::Rng::with_seed(3);
    let extremes = [
        f32::NAN,
        f32::INFINITY,
        f32::NEG_INFINITY,
        f32::MAX,
        -1e20,
        9e3,
        1e-40,
        0.0,
    ];
    for _ in 0..4000 {
        let mut number = || {
            if random.u8(..14) == 0 {
                extremes[random.usize(..extremes.len())]
            } else {
                random_between(&mut random, -1.0, 1.0)
            }
        };
        let mut pose = || {
            Some(Pose::new(
                vec3(number(), 1.0 + number(), number()),
                Quat::from_xyzw(number(), number(), number(), number()),
            ))
        };
        let input = &mut player.input;
        input.head = pose();
        input.left.aim = pose();
        input.right.aim = pose();
        input.left.stick = (number(), number()).into();
        input.right.stick = (number(), number()).into();
        input.right.trigger = number();
        input.recentre = number() > 0.9;
        input.fly = number() > 0.9;
        input.right.undo = number() > 0.8;
        player.dt = number() * 0.1;
        let output = player.step();
        let all = output.stance.feet
            + output.stance.head
            + output.world_from_stage.position
            + output.stance.yaw
            + output.fade
            + output.vignette;
        assert!(
            all.is_finite() && output.world_from_stage.rotation.is_normalized(),
            "{output:?}"
        );
    }
}
