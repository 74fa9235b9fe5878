//! Edge cases of input and comfort.

use arcstep::glam::{Vec2, Vec3};
use arcstep::{Axis, Event, Input, Pose, Refusal};

use crate::support::test_level::*;
use crate::support::{assert_near, random_between};

/// Any blink or dash has arrived within this many frames.
const MAX_TRANSITION_FRAMES: usize = 90;

#[test]
fn losing_hand_tracking_or_focus_does_not_count_as_a_release() {
    let level = TestLevel::floor_only();
    let losses: [fn(&mut Input); 3] = [
        |input| input.right = Default::default(),
        |input| input.right.stick = Vec2::NAN,
        |input| {
            input.focused = false;
            input.right.stick = Vec2::ZERO;
            input.right.trigger = 0.0;
        },
    ];
    for (lose, by_stick) in losses
        .into_iter()
        .flat_map(|lose| [(lose, true), (lose, false)])
    {
        let mut player = level.player("arc.show=aiming", Vec3::ZERO);
        let rest = player.input;
        if by_stick {
            player.input.right.stick = Vec2::Y
        } else {
            player.input.right.trigger = 1.0
        }
        let held = player.input;
        assert!(player.run_for(0.2).landing().is_some());
        lose(&mut player.input);
        assert!(player.run_for(0.3).aim.is_none());
        for (input, event_kinds) in [(held, ""), (rest, ""), (held, ""), (rest, "Teleport")] {
            player.input = input;
            player.run_for(0.3);
            assert_eq!(player.take_event_kinds(), event_kinds);
        }
    }
}

#[test]
fn the_marker_is_never_stale() {
    for level in TestLevel::variants_of(vec![
        ("Floor", floor()),
        ("Lava-noteleport", bar([5.0, 9.0], [0.0, 0.01])),
    ]) {
        let mut player = level.player("", Vec3::ZERO);
        player.point(25.0);
        assert_eq!(
            player.run_for(0.3).aim.unwrap().verdict.outcome,
            Err(Refusal::Forbidden)
        );
        player.pull_trigger();
        assert_eq!(player.take_event_kinds(), "Forbidden");
        assert_near(player.feet(), Vec3::ZERO, 1e-3);
    }
}

#[test]
fn a_teleport_goes_to_the_marker_of_the_frame_before_the_trigger_pull() {
    let level = TestLevel::variants_with(stairs()).next().unwrap();
    let mut random = fastrand::Rng::with_seed(27);
    let mut arrivals = 0;
    for round in 0..1000 {
        let mut player = level.player(
            ["teleport.transition=blink", "teleport.transition=dash"][round % 2],
            Vec3::ZERO,
        );
        let yaw = random_between(&mut random, -1.5, 1.5);
        let pitch = random_between(&mut random, -0.8, 1.2);
        player.input.right.aim = Some(Pose::looking(HAND, yaw, pitch));
        let Some(marker) = player.run_for(0.05).landing() else {
            continue;
        };
        player.input.right.aim = Some(Pose::looking(HAND, yaw, pitch - 5f32.to_radians()));
        player.input.right.trigger = 1.0;
        for _ in 0..MAX_TRANSITION_FRAMES {
            if !player.step().events.is_empty() {
                break;
            }
            assert_eq!(player.simulation.output().landing(), Some(marker));
        }
        assert!(matches!(player.events[..], [Event::Teleport(stance)] if stance.feet == marker));
        arrivals += 1;
    }
    assert!(arrivals > 900);
}

#[test]
fn choosing_a_facing_is_not_a_turn() {
    let level = TestLevel::floor_only();
    let mut player = level.player("", Vec3::ZERO);
    for (x, y, seconds) in [
        (0.0, 1.0, 0.1),
        (0.7, 0.7, 0.1),
        (1.0, 0.0, 0.1),
        (0.0, 0.0, FRAME),
        (-0.4, 0.0, FRAME),
        (0.0, 0.0, 0.5),
    ] {
        player.hold_stick(x, y, seconds);
    }
    assert_eq!(player.take_event_kinds(), "Teleport");
    player.hold_stick(0.0, 1.0, 0.1);
    player.input.right.grip = 1.0;
    for y in [1.0, 0.0] {
        player.hold_stick(0.0, y, 0.3);
    }
    assert_eq!(player.take_event_kinds(), "", "the grip cancels");
}

#[test]
fn a_trackpad_acts_only_when_pressed() {
    let level = TestLevel::floor_only();
    let mut player = level.player("", Vec3::ZERO);
    player.input.axis = Axis::Trackpad;
    player.input.left.stick = Vec2::Y;
    for (x, y) in [(0.0, 1.0), (0.0, 0.0), (1.0, 0.0), (0.0, 1.0)] {
        player.hold_stick(x, y, 0.3);
    }
    assert_eq!(
        (player.take_event_kinds().as_str(), player.feet()),
        ("", Vec3::ZERO)
    );
    for pressed in [true, false] {
        player.input.right.stick_click = pressed;
        player.run_for(0.3);
    }
    assert_eq!(player.take_event_kinds(), "Teleport");
}

#[test]
fn a_snap_turn_is_immediate_and_does_not_repeat() {
    let level = TestLevel::floor_only();
    let mut player = level.player("", Vec3::ZERO);
    player.hold_stick(1.0, 0.0, FRAME);
    assert_eq!(player.take_event_kinds(), "Turn");
    player.run_for(2.0);
    for i in 0..50 {
        player.hold_stick([0.65, 0.75][i % 2], 0.0, 0.03);
    }
    assert_eq!(player.take_event_kinds(), "");
}

#[test]
fn hand_tremor_is_smoothed_without_noticeable_lag() {
    let level = TestLevel::floor_only();
    let mut random = fastrand::Rng::with_seed(31);
    let mut player = level.player("", Vec3::ZERO);
    let mut shown = |pitch: f32| {
        player.point(pitch);
        (player.step().aim.unwrap().verdict.arc.velocity.y / 8.0)
            .asin()
            .to_degrees()
    };
    let raw = Vec::from_iter((0..900).map(|_| random_between(&mut random, 9.7, 10.3)));
    let smooth = Vec::from_iter(raw.iter().map(|&pitch| shown(pitch)));
    let spread = |values: &[f32]| {
        values[30..]
            .iter()
            .map(|value| (value - 10.0).powi(2))
            .sum::<f32>()
            .sqrt()
    };
    assert!(spread(&smooth) < 0.5 * spread(&raw));
    assert!(((0..13).map(|_| shown(30.0)).fold(0.0, |_, last| last) - 30.0).abs() < 0.3);
}

#[test]
fn the_marker_does_not_flicker_at_a_ledge() {
    for level in TestLevel::variants_with(bar([2.0, 4.0], [0.0, 0.8])) {
        let mut player = level.player("", Vec3::ZERO);
        let mut random = fastrand::Rng::with_seed(32);
        let edge = (throw_at((4.0, 0.8, 0.0), false).y / 8.0)
            .asin()
            .to_degrees();
        let on_ledge = Vec::from_iter((0..200).map(|_| {
            player.point(edge + random_between(&mut random, -0.1, 0.1));
            let marker = level.to_local(player.step().landing().unwrap());
            assert!(
                marker.y.abs() < 1e-3 || (marker.y - 0.8).abs() < 1e-3 && marker.x < 3.902,
                "{marker}"
            );
            marker.y > 0.4
        }));
        assert!(
            on_ledge
                .windows(2)
                .filter(|pair| pair[0] != pair[1])
                .count()
                <= 1
        );
    }
}

#[test]
fn a_blink_moves_on_a_black_frame_and_haptic_pulses_mark_each_phase() {
    let level = TestLevel::floor_only();
    for hz in [72.0, 144.0] {
        let mut player = level.player("", Vec3::ZERO);
        player.dt = 1.0 / hz;
        player.input.right.trigger = 1.0;
        assert!((0..MAX_TRANSITION_FRAMES).any(|_| player.step().stance.feet != Vec3::ZERO));
        assert!(
            player.simulation.output().fade == 1.0
                && player.simulation.output().haptics[1].is_some()
        );
        assert_eq!(player.run_for(0.12).fade, 0.0);
    }
    let mut player = level.player("", (15.0, 0.0, 0.0));
    let mut tick = |pitch, trigger| {
        player.point(pitch);
        player.input.right.trigger = trigger;
        player.step().haptics[1]
            .inspect(|haptic| assert!((0.015..=0.04).contains(&haptic.seconds)))
            .is_some()
    };
    assert_eq!(
        [
            tick(0.0, 0.0),
            tick(40.0, 0.0),
            tick(40.0, 1.0),
            tick(0.0, 0.0),
            tick(0.0, 0.0)
        ],
        [false, false, true, true, false]
    );
}

#[test]
fn the_left_hand_aims_when_chosen_or_alone_even_without_a_stick() {
    let level = TestLevel::floor_only();
    for (changes, alone) in [("controls.hand=LEFT", false), ("", true)] {
        let mut player = level.player(changes, Vec3::ZERO);
        player.input.axis = Axis::None;
        if alone {
            player.input.right.aim = None;
        }
        player.run_for(1.2);
        player.input.left.trigger = 1.0;
        player.run_for(0.3);
        assert_near(player.feet(), (4.257, 0.0, -0.2), 1e-3);
    }
}

#[test]
fn the_simulation_ignores_the_menu_button_and_the_exhibition() {
    let level = TestLevel::floor_only();
    let mut player = level.player("exhibit.turn=1", Vec3::ZERO);
    player.input.right.menu = true;
    assert!(player.run_for(0.1).landing().is_some());
    player.pull_trigger();
    player.run_for(3.0);
    assert_eq!(player.take_event_kinds(), "Teleport");
}

#[test]
fn flight_passes_through_walls_and_ends_on_valid_ground() {
    let level = TestLevel::variants_with(bar([2.0, 2.2], [0.0, 3.0]))
        .next()
        .unwrap();
    let mut player = level.player("", Vec3::ZERO);
    player.input.fly = true;
    player.input.left.stick = Vec2::Y;
    player.input.head = Some(Pose::looking(Vec3::Y * 1.7, 0.0, 0.2));
    player.run_for(1.0);
    assert!(player.feet().x > 5.0 && player.feet().y > 1.0);
    player.input.fly = false;
    player.input.left.stick = Vec2::ZERO;
    assert!(player.run_for(0.5).grounded && player.feet().x > 5.0 && player.feet().y.abs() < 1e-4);
}
