//! `walkable` against a slow reference, and how soon it answers, on whole levels.

use std::f32::consts::TAU;
use std::path::Path;
use std::sync::Arc;

use arcstep::glam::{Vec3, Vec3Swizzles};
use arcstep::{Input, Judge, Level, LoadOptions, Pose, Simulation, World};

use crate::support::house::house;
use crate::support::test_level::{FRAME, HAND, file_of, settings, world_of};
use crate::support::walk_oracle::WalkOracle;
use crate::support::{corpus, iteration_count, random_between, random_direction};

/// The reference counts its area by other squares than the program does.
const SURELY_AMPLE: f32 = 26.0;
/// Ways on a grid are longer than they need be, by up to this factor and these metres.
const ZIGZAG: (f32, f32) = (1.1, 1.0);

#[derive(Debug, Default)]
struct Agreement {
    /// Landings to which the reference has a way, and how many of them are refused.
    reached: usize,
    missed: Vec<[Vec3; 2]>,
    /// Landings to which it has none, and those that are allowed even so.
    cut_off: usize,
    wrong: Vec<[Vec3; 2]>,
}

/// From the start, and then from places that the throws have found.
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
        let mut pacer = WalkOracle::explore(world, start, ZIGZAG.0 * max_walk + ZIGZAG.1);
        let hand = start + HAND;
        for _ in 0..iteration_count(300, 2000) {
            let velocity = random_direction(&mut random) * random_between(&mut random, 4.0, 18.0);
            let feet = |judge: &Judge| Some(judge.throw(hand, velocity, hand).outcome.ok()?.feet);
            let wanted = feet(&anywhere);
            places.extend(wanted);
            if pacer.area() < SURELY_AMPLE {
                continue;
            }
            let found = feet(&walkable);
            agreement.wrong.extend(
                found
                    .filter(|&feet| pacer.path_length_to(feet).is_none())
                    .map(|feet| [start, feet]),
            );
            let Some(wanted) = wanted else { continue };
            match pacer.path_length_to(wanted) {
                Some(length) if length <= 0.75 * max_walk => {
                    agreement.reached += 1;
                    agreement
                        .missed
                        .extend((found != Some(wanted)).then_some([start, wanted]));
                }
                Some(_) => {}
                None => agreement.cut_off += 1,
            }
        }
    }
    agreement
}

/// The share of aims within 10 m that are answered in 0.25 s, for a player who takes every landing
/// at once and so gives the search no head start.
fn promptness(world: &Arc<World>, aims: usize) -> f32 {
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

/// Returns how many landings the reference could reach, and how many it could not.
fn check(name: &str, world: &Arc<World>, max_walk: f32) -> [usize; 2] {
    let Agreement {
        reached,
        missed,
        cut_off,
        wrong,
    } = compare(world, iteration_count(1, 4), max_walk);
    let prompt = promptness(world, iteration_count(100, 1000));
    println!(
        "{name}: {} of {reached} landings with a way, {} of {cut_off} without one, {:.1}% answered in time",
        reached - missed.len(),
        wrong.len(),
        100.0 * prompt
    );
    assert!(wrong.is_empty(), "{name}: there is no way {wrong:?}");
    assert!(
        missed.len() * 100 <= reached,
        "{name}: there is a way {missed:?}"
    );
    assert!(prompt >= 0.95, "{name}");
    [reached, cut_off]
}

fn open(path: &Path) -> Arc<World> {
    World::new(&Level::open(path, &LoadOptions::default()).unwrap()).into()
}

#[test]
fn ways_in_a_house_are_those_that_a_player_can_walk() {
    let [reached, cut_off] = check("house", &world_of(&file_of(&house())), 40.0);
    assert!(reached > 50 && cut_off > 0);
}

#[test_with::env(ARCSTEP_CORPUS)]
#[test]
fn ways_in_real_levels_are_those_that_a_player_can_walk() {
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
