//! Pathfinding for `walkable` on whole levels: agreement with a slow oracle, and how soon it
//! answers.

use std::f32::consts::TAU;
use std::path::Path;
use std::sync::Arc;

use arcstep::glam::{Vec3, Vec3Swizzles};
use arcstep::{Input, Judge, Level, LoadOptions, Pose, Simulation, World};

use crate::support::house::house;
use crate::support::test_level::{FRAME, HAND, file_of, settings, world_of};
use crate::support::walk_oracle::WalkOracle;
use crate::support::{corpus, iteration_count, random_between, random_direction};

/// The area in m² from which the program surely requires a path. It has a margin, since the oracle
/// measures area on a different grid.
const MIN_COMPARED_AREA: f32 = 26.0;
/// Paths on a grid are longer than the shortest, by up to this factor plus these metres.
const GRID_DETOUR: (f32, f32) = (1.1, 1.0);

#[derive(Debug, Default)]
struct Agreement {
    /// The number of landings to which the oracle has a path. `missed` lists those that are
    /// refused.
    reached: usize,
    missed: Vec<[Vec3; 2]>,
    /// The number of landings to which the oracle has no path. `wrong` lists those that are allowed
    /// even so.
    unreachable: usize,
    wrong: Vec<[Vec3; 2]>,
}

/// Compares the judge with the oracle, from the spawn and then from places where throws have
/// landed.
fn compare(world: &Arc<World>, starts: usize, max_walk: f32) -> Agreement {
    let judge = |changes: &str| {
        let changes = format!(
            "level.doors=open teleport.max_distance=inf teleport.max_walk={max_walk} {changes}"
        );
        Judge::new(world.clone(), settings(&changes)).unwrap()
    };
    let anywhere = judge("");
    let walkable = judge("teleport.reach=walkable");
    let mut random = fastrand::Rng::with_seed(57);
    let mut agreement = Agreement::default();
    let mut places = vec![anywhere.start(None).unwrap().feet];
    for _ in 0..starts {
        let start = places[random.usize(places.len() / 2..places.len())];
        let mut oracle =
            WalkOracle::explore(world, start, GRID_DETOUR.0 * max_walk + GRID_DETOUR.1);
        let hand = start + HAND;
        for _ in 0..iteration_count(300, 2000) {
            let velocity = random_direction(&mut random) * random_between(&mut random, 4.0, 18.0);
            let feet = |judge: &Judge| Some(judge.throw(hand, velocity, hand).outcome.ok()?.feet);
            let expected = feet(&anywhere);
            places.extend(expected);
            if oracle.area() < MIN_COMPARED_AREA {
                continue;
            }
            let found = feet(&walkable);
            agreement.wrong.extend(
                found
                    .filter(|&feet| oracle.path_length_to(feet).is_none())
                    .map(|feet| [start, feet]),
            );
            let Some(expected) = expected else { continue };
            match oracle.path_length_to(expected) {
                Some(length) if length <= 0.75 * max_walk => {
                    agreement.reached += 1;
                    agreement
                        .missed
                        .extend((found != Some(expected)).then_some([start, expected]));
                }
                Some(_) => {}
                None => agreement.unreachable += 1,
            }
        }
    }
    agreement
}

/// The fraction of aims within 10 m that are answered in 0.25 s, for a player who takes every
/// landing at once and so gives the search no head start.
fn fraction_answered_in_time(world: &Arc<World>, aims: usize) -> f32 {
    let changes = "level.doors=open teleport.reach=walkable teleport.transition=instant arc.smoothing=false arc.speed=10";
    let mut player = Simulation::new(world.clone(), settings(changes)).unwrap();
    let mut random = fastrand::Rng::with_seed(58);
    let mut input = Input::default();
    let (mut asked, mut answered) = (0, 0);
    while asked < aims {
        input.right.aim = Some(Pose::looking(
            HAND,
            random_between(&mut random, 0.0, TAU),
            random_between(&mut random, -0.7, 0.9),
        ));
        for _ in 0..(0.25 / FRAME) as usize {
            player.step(&input, FRAME);
        }
        let output = player.output();
        let Some(verdict) = output.aim.map(|aim| aim.verdict) else {
            continue;
        };
        if verdict
            .hit
            .is_some_and(|hit| (hit.point - output.stance.feet).xz().length() <= 10.0)
        {
            asked += 1;
            answered += usize::from(verdict.pending.is_none());
        }
        for trigger in [1.0, 0.0] {
            input.right.trigger = trigger;
            player.step(&input, FRAME);
        }
    }
    answered as f32 / asked as f32
}

/// Checks one level, and returns how many landings the oracle could reach and how many it could
/// not.
fn check(name: &str, world: &Arc<World>, max_walk: f32) -> [usize; 2] {
    let Agreement {
        reached,
        missed,
        unreachable,
        wrong,
    } = compare(world, iteration_count(1, 4), max_walk);
    let in_time = fraction_answered_in_time(world, iteration_count(100, 1000));
    println!(
        "{name}: {} of {reached} landings with a way, {} of {unreachable} without one, {:.1}% answered in time",
        reached - missed.len(),
        wrong.len(),
        100.0 * in_time
    );
    assert!(wrong.is_empty(), "{name}: there is no way {wrong:?}");
    assert!(
        missed.len() * 100 <= reached,
        "{name}: there is a way {missed:?}"
    );
    assert!(in_time >= 0.95, "{name}");
    [reached, unreachable]
}

fn open(path: &Path) -> Arc<World> {
    World::new(&Level::open(path, &LoadOptions::default()).unwrap()).into()
}

#[test]
fn paths_in_a_house_are_those_that_a_player_can_walk() {
    let mut file = file_of(&house());
    // Indoors, where throws also hit the table, to which no path leads.
    file.root(serde_json::json!({"name": "spawn", "translation": [4, 0, 0]}));
    let [reached, unreachable] = check("house", &world_of(&file), 40.0);
    assert!(reached > 50 && unreachable > 0);
}

#[test_with::env(ARCSTEP_CORPUS)]
#[test]
fn paths_in_real_levels_are_those_that_a_player_can_walk() {
    let mut paths = Vec::from_iter(corpus("levels/").into_iter().map(|(path, _)| path));
    paths.retain(|path| !path.ends_with("level.nav.glb"));
    paths.extend(std::env::var_os("ARCSTEP_HOUSE").map(Into::into));
    let max_walk = iteration_count(10, 40) as f32;
    let counts = Vec::from_iter(
        paths
            .iter()
            .map(|path| check(&path.to_string_lossy(), &open(path), max_walk)),
    );
    assert!(
        [0, 1]
            .iter()
            .all(|&kind| counts.iter().any(|count| count[kind] > 20))
    );
}
