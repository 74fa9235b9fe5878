//! Landings and walks on random levels and real levels, judged by brute force, by players whose
//! eyes are from 0.9 to 2.05 m high. `ARCSTEP_LONG=1` runs them in full.

use std::f32::consts::TAU;
use std::sync::Arc;

use arcstep::glam::{DVec3, Quat, Vec2, Vec3};
use arcstep::settings::Transition;
use arcstep::{
    Event, Input, Judge, Level, LoadOptions, Output, Place, Pose, Refusal, Settings, Simulation,
    World,
};

use crate::support::brute_force;
use crate::support::brute_force::Triangle;
use crate::support::random_level::{RandomLevel, SITES};
use crate::support::test_level::*;
use crate::support::verdict_oracle::{check_landing, hits_open_ground, hits_wall_over_open_ground};
use crate::support::{corpus, iteration_count, random_between, random_direction};

struct RealLevel {
    name: String,
    world: Arc<World>,
    solid: Vec<Triangle>,
    /// The triangles that feet can stand on, which include a nav mesh.
    supports: Vec<Triangle>,
}

/// The corpus's levels. A compressed one has no second reader here, so its triangles are the
/// loader's. The oracle that judges them is still independent.
fn real_levels() -> impl Iterator<Item = RealLevel> {
    corpus("levels/").into_iter().map(|(path, _)| {
        let mut options = LoadOptions::default();
        let world = World::new(&Level::open(&path, &options).unwrap());
        options.marks.push(("navmesh".into(), "colonly".into()));
        let with_nav_mesh = World::new(&Level::open(&path, &options).unwrap());
        let [solid, supports] = [&world, &with_nav_mesh].map(|world| {
            let loaded = || {
                world
                    .triangles()
                    .map(|corners| corners.map(|at| at.as_dvec3()))
            };
            brute_force::file_triangles(&path).unwrap_or_else(|| loaded().collect())
        });
        let name = path.file_name().unwrap().to_string_lossy().into_owned();
        RealLevel {
            name,
            world: world.into(),
            solid,
            supports,
        }
    })
}

fn random_eye_height(random: &mut fastrand::Rng) -> f32 {
    random_between(random, 0.9, 2.05)
}

/// The default body's height when it is fully ducked, and when it is upright.
const MIN_BODY_HEIGHT: f64 = 0.85;
const MAX_BODY_HEIGHT: f64 = 1.8;

/// The body's height where nothing is overhead: its top is 0.1 m over the eyes.
fn body_height(eyes: f32) -> f64 {
    f64::from(eyes + 0.1).clamp(MIN_BODY_HEIGHT, MAX_BODY_HEIGHT)
}

/// The height that a body of `height` at `feet` takes for these eyes. It ducks with them at once,
/// and grows only as far as there is headroom. It never shrinks for want of headroom.
fn next_body_height(triangles: &[Triangle], feet: DVec3, mut height: f64, eyes: f32) -> f64 {
    const RADIUS: f64 = 0.25;
    const GROWTH_STEP: f64 = 0.002;
    /// A body needs a few millimetres over it to walk.
    const CEILING_GAP: f64 = 0.004;

    let target = body_height(eyes);
    while height < target {
        let taller = (height + GROWTH_STEP).min(target);
        let centre = feet + DVec3::Y * (taller + CEILING_GAP - RADIUS);
        if !brute_force::is_sphere_clear(triangles, centre, RADIUS) {
            break;
        }
        height = taller;
    }
    height.min(target)
}

fn random_levels(seed: u64, count_per_site: usize) -> impl Iterator<Item = RandomLevel> {
    let mut random = fastrand::Rng::with_seed(seed);
    let sites = SITES
        .into_iter()
        .flat_map(move |site| vec![site; count_per_site]);
    sites.map(move |site| RandomLevel::new(&mut random, site))
}

/// Stands a player on `feet`, facing -Z, and has them aim from 0.4 m under their eyes.
fn aim_from(player: &mut Simulation, feet: Vec3, eyes: f32, direction: Vec3) -> &Output {
    let mut input = Input::default();
    input.head = Some(Pose::looking(Vec3::Y * eyes, 0.0, 0.0));
    input.right.aim = Some(Pose::new(
        Vec3::Y * (eyes - 0.4),
        Quat::from_rotation_arc(Vec3::NEG_Z, direction),
    ));
    player
        .go_to(Place::new(feet, 0.0), Transition::Instant)
        .unwrap();
    player.step(&input, FRAME)
}

fn aiming_player(world: &Arc<World>, changes: &str) -> Simulation {
    Simulation::new(
        world.clone(),
        settings(&format!("arc.smoothing=false {changes}")),
    )
    .unwrap()
}

/// How many throws of each kind there were.
#[derive(Debug, Default)]
struct ThrowCounts {
    hits: usize,
    landings: usize,
    unassisted_landings: usize,
    on_open_ground: usize,
    /// The hits on open ground whose landing is exactly the hit.
    exact: usize,
    /// The hits on a wall with open ground at its foot, all of which assist has landed.
    on_walls: usize,
}

/// Throws in random directions from where earlier throws have landed, with assist and without, and
/// checks each verdict.
fn check_random_throws(
    world: &Arc<World>,
    triangles: &[Triangle],
    supports: &[Triangle],
    throws: usize,
    random: &mut fastrand::Rng,
) -> ThrowCounts {
    let mut with = aiming_player(world, "arc.speed=10");
    let mut without = aiming_player(world, "arc.speed=10 teleport.assist=false");
    let mut positions = vec![with.start().feet];
    let mut counts = ThrowCounts::default();
    for _ in 0..throws {
        let feet = positions[random.usize(..positions.len())];
        let eyes = random_eye_height(random);
        let direction = random_direction(random);
        let output = aim_from(&mut with, feet, eyes, direction);
        assert_eq!(output.fade, 0.0, "{eyes} {output:?}");
        let verdict = output.aim.unwrap().verdict;
        check_landing(triangles, supports, &verdict, body_height(eyes))
            .unwrap_or_else(|fault| panic!("a landing {fault}: {verdict:?}"));
        if eyes >= 1.7 {
            positions.extend(output.landing());
        }
        let Some(hit) = verdict.hit else { continue };
        counts.hits += 1;
        counts.landings += usize::from(verdict.outcome.is_ok());
        let is_on_an_anchor = verdict
            .outcome
            .is_ok_and(|landing| landing.facing.is_some());
        let unassisted = aim_from(&mut without, feet, eyes, direction).aim.unwrap();
        match unassisted.verdict.outcome {
            Ok(landing) => {
                counts.unassisted_landings += 1;
                assert_eq!(
                    output.landing(),
                    Some(landing.feet),
                    "assist changed a good landing"
                );
            }
            Err(Refusal::TooSteep) if hits_wall_over_open_ground(triangles, &verdict) => {
                counts.on_walls += 1;
                assert!(
                    verdict.outcome.is_ok(),
                    "assist missed a wall's foot: {verdict:?}"
                );
            }
            Err(_) => {}
        }
        if !is_on_an_anchor && hits_open_ground(triangles, &verdict) {
            counts.on_open_ground += 1;
            counts.exact += usize::from(output.landing() == Some(hit.point));
        }
    }
    assert!(
        counts.exact * 1000 >= counts.on_open_ground * 999 && counts.unassisted_landings > 0,
        "{counts:?}"
    );
    counts
}

/// A random player, who walks with the stick and with real steps, ducks, stands up and teleports.
struct Wanderer {
    random: fastrand::Rng,
    input: Input,
    eyes: f32,
    target_eyes: f32,
    /// The radius of the loop that the head makes in stage space.
    sway: f32,
}

impl Wanderer {
    fn new(sway: f32) -> Self {
        Self {
            random: fastrand::Rng::with_seed(40),
            input: Input::default(),
            eyes: 1.7,
            target_eyes: 1.7,
            sway,
        }
    }

    fn input(&mut self, frame: usize) -> &Input {
        let random = &mut self.random;
        if frame.is_multiple_of(170) {
            self.target_eyes = random_eye_height(random);
        }
        // Mostly at the pace of a person, but also at once, as a script can.
        let pace = if frame.is_multiple_of(3 * 170) {
            2.0
        } else {
            1.5 * FRAME
        };
        self.eyes += (self.target_eyes - self.eyes).clamp(-pace, pace);
        let sway = Vec2::from_angle(frame as f32 * 0.013) * self.sway;
        let head = Vec3::new(sway.x - self.sway, self.eyes, 0.5 * sway.y);
        self.input.head = Some(Pose::looking(head, 0.0, 0.0));
        if frame.is_multiple_of(60) {
            self.input.left.stick = Vec2::from_angle(random_between(random, 0.0, TAU))
                * random_between(random, 0.0, 2.0);
            let hand = head - Vec3::Y * 0.4 + random_direction(random) * 0.4;
            self.input.right.aim = Some(Pose::looking(
                hand,
                random_between(random, 0.0, TAU),
                random_between(random, -0.8, 1.0),
            ));
        }
        self.input.right.trigger = f32::from(frame % 300 == 299);
        &self.input
    }
}

/// Plays a [`Wanderer`] and checks each frame. Returns the events, and the feet in each frame.
fn wander(
    mut player: Simulation,
    triangles: &[Triangle],
    seconds: usize,
    sway: f32,
) -> (Vec<Event>, Vec<Vec3>) {
    let mut wanderer = Wanderer::new(sway);
    let mut events = Vec::new();
    let mut track = Vec::new();
    let mut close = Vec::new();
    let mut close_to = DVec3::INFINITY;
    let mut last_clear_head = DVec3::ZERO;
    let mut height = MIN_BODY_HEIGHT;
    let mut upright_frames = 0;
    for frame in 0..seconds * 90 {
        let before = player.output().stance;
        if player.output().fade < 1.0 {
            last_clear_head = before.head.as_dvec3();
        }

        let output = player.step(wanderer.input(frame), FRAME);
        let has_jumped = !output
            .events
            .iter()
            .all(|event| matches!(event, Event::Contact(..) | Event::Refused(_)));
        // The body takes its height before it moves.
        height = next_body_height(&close, before.feet.as_dvec3(), height, wanderer.eyes);
        let [feet, head] = [output.stance.feet, output.stance.head].map(|at| at.as_dvec3());
        events.extend(&output.events);
        track.push(output.stance.feet);
        if feet.distance(close_to) > 1.0 {
            close = brute_force::overlapping_box(triangles, feet, DVec3::splat(3.5));
            close_to = feet;
        }
        if has_jumped {
            height = next_body_height(&close, feet, MIN_BODY_HEIGHT, wanderer.eyes);
        }
        upright_frames += usize::from(height == MAX_BODY_HEIGHT);
        assert!(
            brute_force::penetration(&close, feet, height) < 0.01,
            "inside something at {feet}, frame {frame}, with a height of {height}"
        );
        assert!(
            head.distance(feet) < 3.0 + 2.0 * f64::from(sway),
            "the head has left the body at {feet}"
        );
        let stands_upright = (head - feet).with_y(0.0).length() < 0.05;
        assert!(
            output.fade == output.blink
                || !stands_upright
                || brute_force::penetration(&close, feet, MAX_BODY_HEIGHT) > -0.001,
            "a fade at {feet}, frame {frame}, with eyes at {}: {output:?}",
            wanderer.eyes
        );
        if !has_jumped {
            let from = before.feet.as_dvec3();
            let waist = DVec3::Y * 0.6;
            let has_walked = brute_force::is_clear(&close, from + waist, feet + waist);
            // Feet that were left behind can go far at once, to a head that is clear of walls.
            let has_caught_up = from.distance(feet) > 0.24
                && !output.head_in_wall
                && brute_force::is_clear(&close, last_clear_head, head);
            assert!(
                has_walked || has_caught_up,
                "through something from {from} to {feet}"
            );
        }
    }
    assert!(upright_frames > 0, "the whole body was never checked");
    let steps = track.array_windows().map(|[from, to]| from.distance(*to));
    let walked: f32 = steps.filter(|&step| step < 0.2).sum();
    assert!(
        walked > 0.4 * seconds as f32,
        "stuck after {walked} m: {:?}",
        player.output()
    );
    (events, track)
}

#[test]
fn landings_are_safe_and_generous_on_random_levels() {
    let mut random = fastrand::Rng::with_seed(33);
    for RandomLevel {
        world, triangles, ..
    } in random_levels(32, iteration_count(6, 100))
    {
        let counts = check_random_throws(&world, &triangles, &triangles, 1000, &mut random);
        assert!(
            counts.on_open_ground > 0 && counts.on_walls > 0,
            "{counts:?}"
        );
    }
}

#[test_with::env(ARCSTEP_CORPUS)]
#[test]
fn landings_are_safe_and_generous_on_real_levels() {
    let (mut on_open_ground, mut on_walls) = (0, 0);
    for level in real_levels() {
        let mut random = fastrand::Rng::with_seed(34);
        let counts = check_random_throws(
            &level.world,
            &level.solid,
            &level.supports,
            iteration_count(500, 12_500),
            &mut random,
        );
        let percent = |landings: usize| 100.0 * landings as f32 / counts.hits as f32;
        println!(
            "{}: {:.1}% of hits land, {:.1}% without assist; {counts:?}",
            level.name,
            percent(counts.landings),
            percent(counts.unassisted_landings)
        );
        on_open_ground += counts.on_open_ground;
        on_walls += counts.on_walls;
    }
    // A cramped level has no open ground, and a flat one no walls.
    assert!(on_open_ground > 0 && on_walls > 0);
}

#[test]
fn no_throw_at_a_gap_leaves_a_sealed_room() {
    let mut random = fastrand::Rng::with_seed(36);
    let mut slipped = 0;
    for level in random_levels(37, iteration_count(4, 100)) {
        let mut player = aiming_player(&level.world, "");
        let mut positions = vec![level.room_centre()];
        for _ in 0..1000 {
            let feet = positions[random.usize(..positions.len())];
            let eyes = random_eye_height(&mut random);
            let gap = level.gaps[random.usize(..level.gaps.len())];
            let displacement = gap - (feet + Vec3::Y * (eyes - 0.4));
            let direction = throw_at(HAND + displacement, false).normalize_or(Vec3::X);
            let output = aim_from(&mut player, feet, eyes, direction);
            let verdict = output.aim.unwrap().verdict;
            check_landing(
                &level.triangles,
                &level.triangles,
                &verdict,
                body_height(eyes),
            )
            .unwrap_or_else(|fault| panic!("a landing {fault}: {verdict:?}"));
            assert!(
                output.landing().is_none_or(|feet| level.is_in_room(feet)),
                "{verdict:?}"
            );
            slipped += usize::from(verdict.hit != verdict.contact);
            if eyes >= 1.7 {
                positions.extend(output.landing());
            }
        }
    }
    println!("{slipped} arcs slipped through");
    assert!(slipped > 1000);
}

#[test]
fn nobody_wanders_out_of_a_sealed_room() {
    for level in random_levels(38, iteration_count(2, 10)) {
        let judge = Judge::new(level.world.clone(), Settings::default()).unwrap();
        let player = Simulation::starting_at(judge, Place::new(level.room_centre(), 0.0));
        let (_, track) = wander(player, &level.triangles, iteration_count(60, 600), 1.5);
        assert!(track.into_iter().all(|feet| level.is_in_room(feet)));
    }
}

fn check_walks(world: &Arc<World>, triangles: &[Triangle]) {
    let run = || {
        let player = Simulation::new(world.clone(), Settings::default()).unwrap();
        wander(player, triangles, iteration_count(30, 600), 0.4)
    };
    assert!(run() == run(), "two runs differ");
}

#[test]
fn walks_never_penetrate_and_are_deterministic_on_random_levels() {
    for level in random_levels(35, iteration_count(3, 10)) {
        check_walks(&level.world, &level.triangles);
    }
}

#[test_with::env(ARCSTEP_CORPUS)]
#[test]
fn walks_never_penetrate_and_are_deterministic_on_real_levels() {
    for level in real_levels() {
        println!("{}", level.name);
        check_walks(&level.world, &level.solid);
    }
}
