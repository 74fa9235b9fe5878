//! Tests of how throws, assist, anchors and starts apply the landing rules.

use glam::Vec3;

use super::{Judge, Landing, Refusal, Rule, Thrower};
use crate::level::Place;
use crate::settings::Settings;
use crate::world::test_scene::{add_block, floor, floor_with};
use crate::world::{NodeOptions, WorldBuilder};

const HEAD: Vec3 = Vec3::new(0.0, 1.7, 0.0);
const HAND: Vec3 = Vec3::new(0.0, 1.2, -0.3);
const NO_ASSIST: &[(&str, &str)] = &[("teleport.assist", "false")];
/// A wall whose near face is 5 m ahead.
const WALL: [[f32; 3]; 2] = [[-9.0, 0.0, -5.2], [9.0, 3.0, -5.0]];
/// A table whose near edge is 3 m ahead.
const TABLE: [[f32; 3]; 2] = [[-1.0, 0.0, -5.0], [1.0, 0.8, -3.0]];
/// A closed box that a body fits in, round a point 6 m ahead.
const CRATE: [[f32; 3]; 2] = [[-1.0, -0.5, -7.0], [1.0, 2.5, -5.0]];

fn ahead(distance: f32) -> Vec3 {
    Vec3::NEG_Z * distance
}

fn judge(scene: WorldBuilder, changes: &[(&str, &str)]) -> Judge {
    let mut settings = Settings::default();
    for (key, value) in changes {
        settings.set(key, value).unwrap();
    }
    Judge::new(scene.build(), settings).unwrap()
}

/// A floor with a pond from 3 to 5 m ahead, which is marked `noteleport`.
fn pond() -> WorldBuilder {
    let mut scene = floor();
    add_block(
        &mut scene,
        [[-1.0, 0.0, -5.0], [1.0, 0.02, -3.0]],
        NodeOptions::named("Pond").no_teleport(),
    );
    scene
}

/// Throws so that the arc is at `target` after 0.8 s.
fn throw_as(judge: &Judge, thrower: Thrower, target: Vec3) -> Result<Landing, Refusal> {
    const SECONDS: f32 = 0.8;
    let velocity = (target - HAND) / SECONDS + Vec3::Y * judge.rules().arc.gravity * SECONDS / 2.0;
    judge.throw_blocking(thrower, HAND, velocity).outcome
}

fn thrower(judge: &Judge) -> Thrower {
    judge.thrower_at(HEAD, judge.body().height)
}

fn throw(judge: &Judge, target: Vec3) -> Result<Landing, Refusal> {
    throw_as(judge, thrower(judge), target)
}

#[track_caller]
fn assert_lands(outcome: Result<Landing, Refusal>, expected: Vec3) {
    let feet = outcome.unwrap().feet;
    assert!(feet.distance(expected) < 0.005, "{feet} is not {expected}");
}

#[test]
fn a_throw_at_open_ground_lands_where_it_hits() {
    assert_lands(throw(&judge(floor(), &[]), ahead(4.0)), ahead(4.0));
}

#[test]
fn a_hand_through_a_wall_is_blocked() {
    let scene = floor_with(&[[[-9.0, 0.0, -0.2], [9.0, 3.0, -0.1]]]);
    assert_eq!(
        throw(&judge(scene, &[]), ahead(4.0)),
        Err(Refusal::HandBlocked)
    );
}

#[test]
fn a_throw_past_the_floor_has_no_hit() {
    assert_eq!(
        throw(&judge(floor(), &[]), ahead(50.0)),
        Err(Refusal::NoHit)
    );
}

#[test]
fn marked_ground_is_forbidden_even_at_its_rim() {
    assert_eq!(
        throw(&judge(pond(), &[]), ahead(3.1)),
        Err(Refusal::Forbidden)
    );
}

#[test]
fn a_throw_past_the_greatest_distance_is_too_far() {
    assert_eq!(
        throw(&judge(floor(), &[]), ahead(16.0)),
        Err(Refusal::TooFar)
    );
}

#[test]
fn a_throw_past_the_greatest_rise_is_too_far() {
    let judge = judge(floor_with(&[TABLE]), &[("teleport.max_rise", "0.7")]);
    assert_eq!(throw(&judge, ahead(4.0).with_y(0.8)), Err(Refusal::TooFar));
}

#[test]
fn a_throw_past_the_greatest_drop_is_too_far() {
    let judge = judge(
        floor_with(&[[[-1.0, 0.0, -1.0], [1.0, 0.5, 1.0]]]),
        &[("teleport.max_drop", "0.4")],
    );
    assert_eq!(throw(&judge, ahead(4.0)), Err(Refusal::TooFar));
}

#[test]
fn a_wall_is_too_steep() {
    let judge = judge(floor_with(&[WALL]), NO_ASSIST);
    assert_eq!(
        throw(&judge, ahead(5.0).with_y(1.0)),
        Err(Refusal::TooSteep)
    );
}

#[test]
fn the_foot_of_a_wall_has_no_room() {
    assert_eq!(
        throw(&judge(floor_with(&[WALL]), NO_ASSIST), ahead(4.9)),
        Err(Refusal::NoRoom)
    );
}

#[test]
fn the_edge_of_a_table_has_no_footing() {
    let judge = judge(floor_with(&[TABLE]), NO_ASSIST);
    assert_eq!(
        throw(&judge, ahead(3.03).with_y(0.8)),
        Err(Refusal::NoFooting)
    );
}

#[test]
fn a_table_has_no_path() {
    let judge = judge(
        floor_with(&[TABLE]),
        &[("teleport.reach", "walkable"), NO_ASSIST[0]],
    );
    assert_eq!(throw(&judge, ahead(4.0).with_y(0.8)), Err(Refusal::NoPath));
}

#[test]
fn forbidden_comes_before_too_far() {
    let judge = judge(pond(), &[("teleport.max_distance", "2")]);
    assert_eq!(throw(&judge, ahead(4.0)), Err(Refusal::Forbidden));
}

#[test]
fn too_far_comes_before_too_steep() {
    let judge = judge(floor_with(&[WALL]), &[("teleport.max_distance", "2")]);
    assert_eq!(throw(&judge, ahead(5.0).with_y(1.0)), Err(Refusal::TooFar));
}

#[test]
fn no_room_comes_before_no_footing() {
    let shelf = [[-1.0, 0.75, -5.0], [1.0, 0.8, -4.9]];
    let judge = judge(floor_with(&[WALL, shelf]), NO_ASSIST);
    assert_eq!(throw(&judge, ahead(4.93).with_y(0.8)), Err(Refusal::NoRoom));
}

#[test]
fn a_thrower_can_waive_the_range() {
    let judge = judge(floor(), &[]);
    let thrower = Thrower {
        waived: &[Rule::InRange],
        ..thrower(&judge)
    };
    assert_lands(throw_as(&judge, thrower, ahead(30.0)), ahead(30.0));
}

#[test]
fn what_the_arc_passes_through_covers_nothing() {
    let mut scene = floor();
    add_block(
        &mut scene,
        [[-9.0, 0.1, -9.0], [9.0, 0.2, -2.0]],
        NodeOptions::named("Ford").layer("water"),
    );
    let judge = judge(scene, &[("arc.ignore_layers", "water")]);
    assert_lands(throw(&judge, ahead(4.0)), ahead(4.0));
}

#[test]
fn assist_moves_a_landing_one_radius_from_a_wall() {
    assert_lands(
        throw(&judge(floor_with(&[WALL]), &[]), ahead(4.9)),
        ahead(4.75),
    );
}

#[test]
fn assist_takes_a_hit_on_a_wall_down_to_its_foot() {
    let judge = judge(floor_with(&[WALL]), &[]);
    assert_lands(throw(&judge, ahead(5.0).with_y(1.0)), ahead(4.75));
}

#[test]
fn assist_moves_a_whole_foot_onto_a_table() {
    let judge = judge(floor_with(&[TABLE]), &[]);
    assert_lands(
        throw(&judge, ahead(3.03).with_y(0.8)),
        ahead(3.1).with_y(0.8),
    );
}

#[test]
fn assist_brings_a_landing_back_into_range() {
    assert_lands(throw(&judge(floor(), &[]), ahead(15.3)), ahead(15.0));
}

#[test]
fn assist_moves_no_landing_onto_marked_ground() {
    let mut scene = floor_with(&[WALL]);
    add_block(
        &mut scene,
        [[-2.0, 0.0, -4.8], [2.0, 0.02, -3.0]],
        NodeOptions::named("Pond").no_teleport(),
    );
    assert_eq!(throw(&judge(scene, &[]), ahead(4.9)), Err(Refusal::NoRoom));
}

#[test]
fn assist_moves_no_landing_through_a_wall() {
    // The alley is narrower than the body, and there is open ground just behind each of its sides.
    let sides = [-0.11, 0.1].map(|x| [[x, 0.0, -9.0], [x + 0.01, 3.0, -2.0]]);
    assert_eq!(
        throw(&judge(floor_with(&sides), &[]), ahead(5.0)),
        Err(Refusal::NoRoom)
    );
}

#[test]
fn going_through_lands_behind_a_wall() {
    let judge = judge(floor_with(&[WALL]), &[]);
    let thrower = Thrower {
        through: true,
        ..thrower(&judge)
    };
    assert_lands(throw_as(&judge, thrower, ahead(6.5)), ahead(6.5));
}

#[test]
fn going_through_never_lands_inside_a_solid() {
    let judge = judge(
        floor_with(&[WALL, [[-2.0, -0.5, -9.0], [2.0, 2.5, -5.1]]]),
        &[],
    );
    let thrower = Thrower {
        through: true,
        ..thrower(&judge)
    };
    assert_lands(throw_as(&judge, thrower, ahead(6.5)), ahead(4.75));
}

fn with_anchor(mut scene: WorldBuilder, feet: Vec3) -> Judge {
    scene.add_anchor("Anchor", Place::new(feet, 1.0)).unwrap();
    judge(scene, &[])
}

#[test]
fn a_landing_snaps_to_an_anchor_nearby() {
    assert_lands(
        throw(&with_anchor(floor(), ahead(4.5)), ahead(4.0)),
        ahead(4.5),
    );
}

#[test]
fn no_landing_snaps_to_an_anchor_out_of_range() {
    assert_lands(
        throw(&with_anchor(floor(), ahead(15.3)), ahead(14.9)),
        ahead(14.9),
    );
}

#[test]
fn no_landing_snaps_through_a_wall() {
    let judge = with_anchor(floor_with(&[WALL]), ahead(5.46));
    assert!(judge.anchors()[0].is_usable());
    assert_lands(throw(&judge, ahead(4.74)), ahead(4.74));
}

#[test]
fn an_anchor_on_marked_ground_is_unusable() {
    assert!(!with_anchor(pond(), ahead(4.0)).anchors()[0].is_usable());
}

#[test]
fn an_anchor_may_be_inside_a_closed_mesh() {
    assert!(with_anchor(floor_with(&[CRATE]), ahead(6.0)).anchors()[0].is_usable());
}

fn start_near(scene: WorldBuilder, feet: Vec3) -> Vec3 {
    judge(scene, &[])
        .start(Some(Place::new(feet, 0.0)))
        .unwrap()
        .feet
}

#[test]
fn a_wanted_start_may_be_on_marked_ground() {
    assert!(start_near(pond(), ahead(4.0)).distance(ahead(4.0).with_y(0.02)) < 1e-4);
}

#[test]
fn a_wanted_start_may_be_inside_a_closed_mesh() {
    assert!(start_near(floor_with(&[CRATE]), ahead(6.0)).distance(ahead(6.0)) < 1e-4);
}

#[test]
fn a_start_that_is_moved_goes_out_of_a_solid() {
    // The nearest place where the body fits is inside the crate.
    let feet = start_near(floor_with(&[CRATE]), ahead(5.2));
    assert!(feet.z > -4.75, "{feet}");
}

#[test]
fn the_automatic_start_is_not_on_marked_ground() {
    let mut scene = floor();
    add_block(
        &mut scene,
        [[-10.0, 0.0, -10.0], [10.0, 0.02, 10.0]],
        NodeOptions::named("Lake").no_teleport(),
    );
    let feet = judge(scene, &[]).start(None).unwrap().feet;
    assert!(feet.abs().max_element() > 10.0, "{feet}");
}

#[test]
fn the_automatic_start_is_on_a_slab_rather_than_under_it() {
    let slab = [[-40.0, 0.1, -40.0], [40.0, 0.2, 40.0]];
    let feet = judge(floor_with(&[slab]), &[]).start(None).unwrap().feet;
    assert!((feet.y - 0.2).abs() < 1e-4, "{feet}");
}
