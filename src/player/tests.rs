//! Tests of a player, from input to output.

use std::f32::consts::FRAC_PI_2;

use glam::{Affine3A, Vec2, Vec3};

use super::{Event, Input, Simulation};
use crate::level::Place;
use crate::math::{Pose, horizontal_distance};
use crate::settings::{Settings, Side, Transition};
use crate::teleport::{Judge, Refusal};
use crate::world::test_scene::{
    COURTYARD_DOOR, COURTYARD_LIFT, add_block, courtyard, floor, floor_with,
};
use crate::world::{NodeOptions, World};

const FRAME: f32 = 1.0 / 90.0;

/// Steps a simulation with a given input.
struct Tester {
    player: Simulation,
    input: Input,
}

impl Tester {
    /// A player who has stood on `start` for a moment.
    fn new(world: World, start: Place, changes: &[(&str, &str)]) -> Self {
        let mut settings = Settings::default();
        for (key, value) in changes {
            settings.set(key, value).unwrap();
        }
        let mut tester = Self {
            player: Simulation::starting_at(Judge::new(world, settings).unwrap(), start),
            input: Input::default(),
        };
        tester.run(0.2);
        tester
    }

    fn at_origin(world: World) -> Self {
        Self::new(world, Place::default(), &[])
    }

    fn on_floor() -> Self {
        Self::at_origin(floor().build())
    }

    /// Runs for these seconds, and returns the events other than those of contact.
    fn run(&mut self, seconds: f32) -> Vec<Event> {
        let mut events = Vec::new();
        for _ in 0..(seconds / FRAME).round() as usize {
            events.extend_from_slice(&self.player.step(&self.input, FRAME).events);
        }
        events.retain(|event| !matches!(event, Event::Contact(..)));
        events
    }

    fn feet(&self) -> Vec3 {
        self.player.output().stance.feet
    }

    fn aim(&mut self, yaw: f32, pitch: f32) {
        self.input.right.aim = Some(Pose::looking(Vec3::new(0.2, 1.2, -0.3), yaw, pitch));
    }

    fn pull_trigger(&mut self) -> Vec<Event> {
        self.input.right.trigger = 1.0;
        let events = self.run(0.4);
        self.input.right.trigger = 0.0;
        self.run(FRAME);
        events
    }

    fn press_undo(&mut self) -> Vec<Event> {
        self.input.right.undo = true;
        let events = self.run(0.4);
        self.input.right.undo = false;
        self.run(FRAME);
        events
    }

    fn go_to(&mut self, feet: Vec3) {
        self.player
            .go_to(Place::new(feet, 0.0), Transition::Instant)
            .unwrap();
        self.run(FRAME);
    }

    #[track_caller]
    fn assert_at(&self, expected: Vec3) {
        assert!(
            self.feet().distance(expected) < 1e-3,
            "{} is not {expected}",
            self.feet()
        );
    }
}

#[test]
fn the_first_step_puts_the_player_on_the_spawn() {
    let mut scene = floor();
    let feet = Vec3::new(2.0, 0.0, 3.0);
    scene.set_spawn(Place::new(feet + Vec3::Y, 1.0)).unwrap();
    let mut player = Simulation::new(scene.build(), Settings::default()).unwrap();
    let Event::Spawn(stance) = player.step(&Input::default(), FRAME).events[0] else {
        panic!("{player:?}");
    };
    assert!(stance.feet.distance(feet) < 1e-4);
    assert!((stance.yaw - 1.0).abs() < 1e-4);
}

#[test]
fn nobody_starts_until_the_headset_is_worn() {
    let mut player = Simulation::new(floor().build(), Settings::default()).unwrap();
    let unworn = Input {
        worn: false,
        ..Input::default()
    };
    assert!(player.step(&unworn, FRAME).events.is_empty());
    assert!(matches!(
        player.step(&Input::default(), FRAME).events[0],
        Event::Spawn(_)
    ));
}

#[test]
fn a_world_with_no_ground_has_no_player() {
    assert!(Simulation::new(World::builder().build(), Settings::default()).is_err());
}

#[test]
fn a_teleport_goes_to_the_marker_of_the_frame_before() {
    let mut tester = Tester::on_floor();
    let marker = tester.player.output().landing().unwrap();
    // Pulling a trigger jerks the hand.
    tester.aim(0.3, 0.1);
    assert!(
        matches!(tester.pull_trigger()[..], [Event::Teleport(stance)] if stance.feet == marker)
    );
}

#[test]
fn a_refused_teleport_moves_nobody() {
    let mut tester = Tester::new(
        floor().build(),
        Place::default(),
        &[("teleport.max_distance", "2")],
    );
    assert_eq!(tester.pull_trigger(), [Event::Refused(Refusal::TooFar)]);
    tester.assert_at(Vec3::ZERO);
}

#[test]
fn a_held_stick_makes_one_snap_turn() {
    let mut tester = Tester::on_floor();
    tester.input.right.stick = Vec2::X;
    assert!(matches!(tester.run(1.0)[..], [Event::Turn(_)]));
    assert!((tester.player.output().stance.yaw.to_degrees() + 45.0).abs() < 1e-3);
}

#[test]
fn a_turn_is_about_the_head() {
    let mut tester = Tester::on_floor();
    tester.input.head = Some(Pose::looking(Vec3::new(0.5, 1.7, 0.0), 0.0, 0.0));
    tester.run(0.5);
    let head = tester.player.output().stance.head;
    tester.input.right.stick = Vec2::X;
    assert!(
        matches!(tester.run(0.1)[..], [Event::Turn(stance)] if stance.head.distance(head) < 1e-4)
    );
}

#[test]
fn undo_takes_back_the_last_teleport() {
    let mut tester = Tester::on_floor();
    tester.pull_trigger();
    let between = tester.feet();
    tester.pull_trigger();
    assert!(tester.feet().distance(between) > 1.0);
    assert!(matches!(tester.press_undo()[..], [Event::Undo(_)]));
    tester.assert_at(between);
}

#[test]
fn undo_does_nothing_before_a_teleport() {
    assert!(Tester::on_floor().press_undo().is_empty());
}

#[test]
fn undo_skips_a_place_that_a_new_world_has_blocked() {
    let mut tester = Tester::on_floor();
    tester.go_to(Vec3::X * 5.0);
    tester.go_to(Vec3::X * 10.0);
    let post = [[4.9, 0.0, -0.1], [5.1, 3.0, 0.1]];
    tester
        .player
        .set_world(floor_with(&[post]).build(), None)
        .unwrap();
    tester.press_undo();
    tester.assert_at(Vec3::ZERO);
}

#[test]
fn undo_keeps_a_place_that_could_only_be_walked_to() {
    let mut tester = Tester::on_floor();
    tester.go_to(Vec3::X * 10.0);
    // The place is now marked, and too near to an edge for a whole foot.
    let mut scene = World::builder();
    add_block(
        &mut scene,
        [[-0.03, -1.0, -5.0], [5.0, 0.0, 5.0]],
        NodeOptions::named("Pond").no_teleport(),
    );
    add_block(
        &mut scene,
        [[5.0, -1.0, -5.0], [15.0, 0.0, 5.0]],
        NodeOptions::named("Bank"),
    );
    tester.player.set_world(scene.build(), None).unwrap();
    tester.press_undo();
    tester.assert_at(Vec3::ZERO);
}

#[test]
fn the_other_hand_aims_once_the_first_has_been_lost_for_a_second() {
    let mut tester = Tester::on_floor();
    tester.input.right.aim = None;
    tester.run(0.9);
    assert_eq!(tester.player.output().aiming_hand, Side::Right);
    tester.run(0.2);
    assert_eq!(tester.player.output().aiming_hand, Side::Left);
}

#[test]
fn the_stick_walks_at_the_set_speed() {
    let mut tester = Tester::new(floor().build(), Place::default(), &[("walk.speed", "2")]);
    tester.input.left.stick = Vec2::Y;
    tester.run(2.0);
    let before = tester.feet();
    tester.run(1.0);
    tester.assert_at(before + Vec3::NEG_Z * 2.0);
}

#[test]
fn a_wall_stops_a_walk() {
    let mut tester =
        Tester::at_origin(floor_with(&[[[-9.0, 0.0, -2.2], [9.0, 3.0, -2.0]]]).build());
    tester.input.left.stick = Vec2::Y;
    tester.run(2.0);
    assert!(
        (-1.75..-1.73).contains(&tester.feet().z),
        "{}",
        tester.feet()
    );
}

#[test]
fn a_walk_climbs_a_step() {
    let mut tester =
        Tester::at_origin(floor_with(&[[[-9.0, 0.0, -9.0], [9.0, 0.3, -2.0]]]).build());
    tester.input.left.stick = Vec2::Y;
    tester.run(2.0);
    assert!((tester.feet().y - 0.3).abs() < 1e-3, "{}", tester.feet());
}

#[test]
fn a_player_who_walks_off_the_world_is_rescued_near_its_edge() {
    let mut tester = Tester::new(floor().build(), Place::new(Vec3::NEG_Z * 38.0, 0.0), &[]);
    for _ in 0..28 {
        tester.input.head.as_mut().unwrap().position.z -= 0.1;
        tester.run(0.05);
    }
    tester.run(0.2);
    assert!(tester.feet().y < -0.1);
    assert!(matches!(tester.run(2.0)[..], [Event::Rescue(_)]));
    assert!(
        tester.feet().distance(Vec3::NEG_Z * 40.0) < 0.5,
        "{}",
        tester.feet()
    );
}

#[test]
fn a_player_whom_a_new_world_buries_is_rescued() {
    let mut tester = Tester::on_floor();
    let block = [[-1.0, -0.5, -1.0], [1.0, 5.0, 1.0]];
    tester
        .player
        .set_world(floor_with(&[block]).build(), None)
        .unwrap();
    assert!(matches!(tester.run(0.4)[..], [Event::Rescue(_)]));
    assert!(
        (1.25..1.6).contains(&horizontal_distance(tester.feet(), Vec3::ZERO)),
        "{}",
        tester.feet()
    );
}

/// A player who has walked at the courtyard's door from 2 m away, and the events of that walk.
fn walk_at_door(mode: &str) -> (Tester, Vec<Event>) {
    let start = Place::new(COURTYARD_DOOR + Vec3::X * 2.0, FRAC_PI_2);
    let mut tester = Tester::new(
        courtyard(),
        start,
        &[("level.doors", mode), ("arc.show", "aiming")],
    );
    tester.input.left.stick = Vec2::Y;
    let events = tester.run(1.2);
    (tester, events)
}

#[test]
fn a_door_opens_for_a_player_who_walks_through_it() {
    let (tester, events) = walk_at_door("open");
    assert!(matches!(events[..], [Event::Door(door)] if door.open));
    assert!(tester.player.output().doors[0].openness > 0.5);
    assert!(tester.feet().x < COURTYARD_DOOR.x - 0.5);
}

#[test]
fn a_solid_door_stops_the_player() {
    let (tester, events) = walk_at_door("solid");
    assert!(events.is_empty());
    assert!(tester.feet().x > COURTYARD_DOOR.x + 0.25);
}

#[test]
fn a_lift_carries_the_player_as_far_as_the_output_moves_it() {
    let start = Place::new(COURTYARD_LIFT, 0.0);
    let mut tester = Tester::new(courtyard(), start, &[("level.animations", "play")]);
    tester.run(7.0);
    let motions = tester.player.output().motions.iter();
    let rise = motions
        .map(|motion| motion.world_from_rest.translation.y)
        .fold(0.0, f32::max);
    assert!(rise > 1.0);
    tester.assert_at(COURTYARD_LIFT + Vec3::Y * rise);
}

#[test]
fn a_node_that_the_host_moves_carries_the_player() {
    let mut scene = floor();
    let raft = add_block(
        &mut scene,
        [[-1.0, 0.0, -1.0], [1.0, 0.2, 1.0]],
        NodeOptions::named("Raft").movable(),
    );
    let mut tester = Tester::new(scene.build(), Place::new(Vec3::Y * 0.2, 0.0), &[]);
    tester
        .player
        .move_nodes([(raft, Affine3A::from_translation(Vec3::X * 0.5))])
        .unwrap();
    tester.run(FRAME);
    tester.assert_at(Vec3::new(0.5, 0.2, 0.0));
}
