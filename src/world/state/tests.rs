//! Tests of the world's state, with no player.

use glam::Vec3;

use super::{Door, DoorUser, WorldOwner, WorldState};
use crate::settings::{AnimationMode, DoorMode, LevelSettings};
use crate::world::test_scene::{COURTYARD_DOOR, COURTYARD_LIFT, courtyard};
use crate::world::{Filter, World};

const FRAME: f32 = 1.0 / 90.0;

/// An owner that counts how often it is asked to move things.
struct Owner {
    world: World,
    moves: usize,
}

impl WorldOwner for Owner {
    fn world(&self) -> &World {
        &self.world
    }

    fn move_world<T>(&mut self, change: impl FnOnce(&mut World) -> T) -> T {
        self.moves += 1;
        change(&mut self.world)
    }
}

struct Tester {
    state: WorldState,
    owner: Owner,
    settings: LevelSettings,
}

impl Tester {
    fn new(doors: DoorMode, animations: AnimationMode) -> Self {
        let mut tester = Self {
            state: WorldState::default(),
            owner: Owner {
                world: courtyard(),
                moves: 0,
            },
            settings: LevelSettings {
                doors,
                animations,
                ..LevelSettings::default()
            },
        };
        tester.state.reset(&mut tester.owner, &tester.settings);
        tester
    }

    fn with_doors() -> Self {
        Self::new(DoorMode::Open, AnimationMode::Still)
    }

    /// A tester whose lift has gone up.
    fn with_lift_up() -> Self {
        let mut tester = Self::new(DoorMode::Solid, AnimationMode::Play);
        tester.run(10.0, &bystander());
        tester
    }

    /// Runs for these seconds. Returns, for each change of a door, whether it opened.
    fn run(&mut self, seconds: f32, user: &DoorUser) -> Vec<bool> {
        let mut changes = Vec::new();
        for _ in 0..(seconds / FRAME).round() as usize {
            self.state
                .step(&mut self.owner, &self.settings, FRAME.into());
            let on_change = |door: Door| changes.push(door.open);
            self.state
                .update_doors(&self.owner.world, user, FRAME, on_change);
        }
        changes
    }

    fn lift_rise(&self) -> f32 {
        let [above, below] = [10.0, -1.0].map(|y| COURTYARD_LIFT.with_y(y));
        let deck = self.owner.world.cast_segment(above, below, Filter::ALL);
        deck.unwrap().point.y - COURTYARD_LIFT.y
    }

    fn is_doorway_blocked(&self) -> bool {
        let [from, to] = line_through_door();
        self.owner
            .world
            .cast_segment(from, to, Filter::ALL)
            .is_some()
    }
}

fn line_through_door() -> [Vec3; 2] {
    [1.0, -1.0].map(|x| COURTYARD_DOOR + Vec3::new(x, 1.0, 0.0))
}

/// Somebody who stands still, this far in front of the door.
fn standing(distance: f32) -> DoorUser<'static> {
    DoorUser {
        centre: COURTYARD_DOOR + Vec3::new(distance, 0.9, 0.0),
        half_extents: Vec3::new(0.25, 0.7, 0.25),
        velocity: Vec3::ZERO,
        aim_line: &[],
        is_teleporting: false,
    }
}

fn bystander() -> DoorUser<'static> {
    standing(5.0)
}

#[test]
fn a_still_world_is_never_moved() {
    let mut tester = Tester::new(DoorMode::Solid, AnimationMode::Still);
    tester.run(10.0, &standing(0.0));
    assert_eq!(tester.owner.moves, 0);
}

#[test]
fn the_clock_plays_an_animation() {
    assert!(Tester::with_lift_up().lift_rise() > 2.0);
}

#[test]
fn stopping_the_animations_restores_the_rest_pose() {
    let mut tester = Tester::with_lift_up();
    tester.settings.animations = AnimationMode::Still;
    tester.run(FRAME, &bystander());
    assert!(tester.lift_rise().abs() < 1e-3);
}

#[test]
fn a_new_world_is_posed_by_the_same_clock() {
    let mut tester = Tester::with_lift_up();
    let rise = tester.lift_rise();
    tester.owner.world = courtyard();
    tester.state.reset(&mut tester.owner, &tester.settings);
    assert_eq!(tester.lift_rise(), rise);
}

#[test]
fn solid_doors_have_no_state() {
    assert!(
        Tester::new(DoorMode::Solid, AnimationMode::Play)
            .state
            .doors()
            .is_empty()
    );
}

#[test]
fn a_door_stays_shut_for_somebody_who_stands_before_it() {
    assert!(Tester::with_doors().run(1.0, &standing(0.8)).is_empty());
}

#[test]
fn a_door_opens_for_somebody_who_walks_at_it() {
    let walker = DoorUser {
        velocity: Vec3::NEG_X,
        ..standing(0.8)
    };
    assert_eq!(Tester::with_doors().run(FRAME, &walker), [true]);
}

#[test]
fn a_door_opens_only_for_an_aim_that_stays_past_it() {
    let mut tester = Tester::with_doors();
    let aim_line = &line_through_door();
    let aimer = DoorUser {
        aim_line,
        ..bystander()
    };
    assert!(tester.run(0.15, &aimer).is_empty());
    assert_eq!(tester.run(0.1, &aimer), [true]);
}

#[test]
fn an_open_door_swings_out_of_its_doorway() {
    let mut tester = Tester::with_doors();
    assert!(tester.is_doorway_blocked());
    tester.run(1.0, &standing(0.0));
    assert!(!tester.is_doorway_blocked());
}

#[test]
fn a_door_shuts_a_second_after_it_was_last_wanted() {
    let mut tester = Tester::with_doors();
    assert_eq!(tester.run(3.0, &standing(0.0)), [true]);
    assert!(tester.run(0.9, &bystander()).is_empty());
    assert_eq!(tester.run(0.2, &bystander()), [false]);
}
