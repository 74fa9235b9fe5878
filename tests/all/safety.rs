//! Landings and walks on random scenes and real levels, judged by brute force, by players whose
//! eyes are from 0.9 to 2.05 m high. `ARCSTEP_LONG=1` runs them in full.

use std::f32::consts::TAU;
use std::sync::Arc;

use arcstep::glam::{DVec3, Quat, Vec2, Vec3};
use arcstep::settings::Transition;
use arcstep::{
    Event, Input, Judge, Level, LoadOptions, Output, Place, Pose, Settings, Simulation, World,
};

use crate::support::brute_force;
use crate::support::brute_force::Triangle;
use crate::support::random_level::{RandomLevel, SITES};
use crate::support::test_level::*;
use crate::support::verdict_oracle::{check_landing, hits_open_ground};
use crate::support::{corpus, iteration_count, random_between, random_direction};

struct RealLevel {
    name: String,
    world: Arc<World>,
    solid: Vec<Triangle>,
    /// What feet can be on, which includes a nav mesh.
    supports: Vec<Triangle>,
}

/// A compressed level has no second reader here, so its triangles are the loader's. The judging is
/// still apart.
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

fn any_eye_height(random: &mut fastrand::Rng) -> f32 {
    random_between(random, 0.9, 2.05)
}

fn body_height(eyes: f32) -> f64 {
    f64::from(eyes + 0.1).min(1.8)
}

fn random_scenes(seed: u64, each_site: usize) -> impl Iterator<Item = RandomLevel> {
    let mut random = fastrand::Rng::with_seed(seed);
    let sites = SITES
        .into_iter()
        .flat_map(move |site| vec![site; each_site]);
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

/// Hops about at random. Returns the shares of hits that land with and without assist.
fn throw_about(
    world: &Arc<World>,
    triangles: &[Triangle],
    supports: &[Triangle],
    throws: usize,
    random: &mut fastrand::Rng,
) -> String {
    let mut with = aiming_player(world, "arc.speed=10");
    let mut without = aiming_player(world, "arc.speed=10 teleport.assist=false");
    let mut stands = vec![with.start().feet];
    let mut hits = 0;
    let mut assisted = 0;
    let mut unassisted = 0;
    let mut open = 0;
    let mut exact = 0;
    for _ in 0..throws {
        let feet = stands[random.usize(..stands.len())];
        let eyes = any_eye_height(random);
        let direction = random_direction(random);
        let output = aim_from(&mut with, feet, eyes, direction);
        assert_eq!(output.fade, 0.0, "{eyes} {output:?}");
        let verdict = output.aim.unwrap().verdict;
        check_landing(triangles, supports, &verdict, body_height(eyes))
            .unwrap_or_else(|fault| panic!("a landing {fault}: {verdict:?}"));
        if eyes >= 1.7 {
            stands.extend(output.landing());
        }
        let Some(hit) = verdict.hit else { continue };
        hits += 1;
        assisted += usize::from(verdict.outcome.is_ok());
        unassisted += usize::from(
            aim_from(&mut without, feet, eyes, direction)
                .landing()
                .is_some(),
        );
        let is_on_an_anchor = verdict
            .outcome
            .is_ok_and(|landing| landing.facing.is_some());
        if !is_on_an_anchor && hits_open_ground(triangles, &verdict) {
            open += 1;
            exact += usize::from(output.landing() == Some(hit.point));
        }
    }
    assert!(
        exact * 1000 >= open * 999 && assisted >= unassisted && unassisted > 0,
        "{exact} of {open}"
    );
    format!(
        "{:.1}% of {hits} hits land, {:.1}% without assist; {exact} of {open} on open ground",
        100.0 * assisted as f32 / hits as f32,
        100.0 * unassisted as f32 / hits as f32
    )
}

/// Somebody who walks with the stick and in their room, ducks, stands up, and teleports.
struct Wanderer {
    random: fastrand::Rng,
    input: Input,
    eyes: f32,
    wanted_eyes: f32,
    /// How far they stray from the middle of their room.
    sway: f32,
}

impl Wanderer {
    fn new(sway: f32) -> Self {
        Self {
            random: fastrand::Rng::with_seed(40),
            input: Input::default(),
            eyes: 1.7,
            wanted_eyes: 1.7,
            sway,
        }
    }

    fn input(&mut self, frame: usize) -> &Input {
        let random = &mut self.random;
        if frame.is_multiple_of(170) {
            self.wanted_eyes = any_eye_height(random);
        }
        // Mostly at the pace of a person, but also at once, as a script can.
        let pace = if frame.is_multiple_of(3 * 170) {
            2.0
        } else {
            1.5 * FRAME
        };
        self.eyes += (self.wanted_eyes - self.eyes).clamp(-pace, pace);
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

/// Returns the events, and every place that the feet were.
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
    let mut head_in_the_clear = DVec3::ZERO;
    for frame in 0..seconds * 90 {
        let before = player.output().stance;
        if player.output().fade < 1.0 {
            head_in_the_clear = before.head.as_dvec3();
        }

        let output = player.step(wanderer.input(frame), FRAME);
        let [feet, head] = [output.stance.feet, output.stance.head].map(|at| at.as_dvec3());
        events.extend(&output.events);
        track.push(output.stance.feet);
        if feet.distance(close_to) > 1.0 {
            close = brute_force::overlapping_box(triangles, feet, DVec3::splat(3.5));
            close_to = feet;
        }
        assert!(
            brute_force::penetration(&close, feet, 0.85) < 0.01,
            "inside something at {feet}, frame {frame}"
        );
        assert!(
            head.distance(feet) < 3.0 + 2.0 * f64::from(sway),
            "the head has left the body at {feet}"
        );
        let stands_upright = (head - feet).with_y(0.0).length() < 0.05;
        assert!(
            output.fade == output.blink
                || !stands_upright
                || brute_force::penetration(&close, feet, 1.8) > -0.001,
            "a fade at {feet}, frame {frame}, with eyes at {}: {output:?}",
            wanderer.eyes
        );
        if output
            .events
            .iter()
            .all(|event| matches!(event, Event::Contact(..)))
            && frame > 0
        {
            let from = before.feet.as_dvec3();
            let waist = DVec3::Y * 0.6;
            let has_walked = brute_force::is_clear(&close, from + waist, feet + waist);
            // Feet that were left behind can go a long way at once, to a head that is in the clear.
            let has_caught_up = from.distance(feet) > 0.24
                && !output.head_in_wall
                && brute_force::is_clear(&close, head_in_the_clear, head);
            assert!(
                has_walked || has_caught_up,
                "through something from {from} to {feet}"
            );
        }
    }
    let strides = track.array_windows().map(|[from, to]| from.distance(*to));
    let walked: f32 = strides.filter(|&stride| stride < 0.2).sum();
    assert!(
        walked > 0.4 * seconds as f32,
        "stuck after {walked} m: {:?}",
        player.output()
    );
    (events, track)
}

#[test]
fn landings_are_safe_and_generous_on_random_scenes() {
    let mut random = fastrand::Rng::with_seed(33);
    for RandomLevel {
        world, triangles, ..
    } in random_scenes(32, iteration_count(6, 100))
    {
        throw_about(&world, &triangles, &triangles, 1000, &mut random);
    }
}

#[test_with::env(ARCSTEP_CORPUS)]
#[test]
fn landings_are_safe_and_generous_on_real_levels() {
    for level in real_levels() {
        let mut random = fastrand::Rng::with_seed(34);
        let figures = throw_about(
            &level.world,
            &level.solid,
            &level.supports,
            iteration_count(500, 12_500),
            &mut random,
        );
        println!("{}: {figures}", level.name);
    }
}

#[test]
fn no_throw_at_a_gap_leaves_a_sealed_room() {
    let mut random = fastrand::Rng::with_seed(36);
    let mut slipped = 0;
    for scene in random_scenes(37, iteration_count(4, 100)) {
        let mut player = aiming_player(&scene.world, "");
        let mut stands = vec![scene.room_centre()];
        for _ in 0..1000 {
            let feet = stands[random.usize(..stands.len())];
            let eyes = any_eye_height(&mut random);
            let gap = scene.gaps[random.usize(..scene.gaps.len())];
            let way = gap - (feet + Vec3::Y * (eyes - 0.4));
            let direction = throw_at(HAND + way, false).normalize_or(Vec3::X);
            let output = aim_from(&mut player, feet, eyes, direction);
            let verdict = output.aim.unwrap().verdict;
            check_landing(
                &scene.triangles,
                &scene.triangles,
                &verdict,
                body_height(eyes),
            )
            .unwrap_or_else(|fault| panic!("a landing {fault}: {verdict:?}"));
            assert!(
                output.landing().is_none_or(|feet| scene.is_in_room(feet)),
                "{verdict:?}"
            );
            slipped += usize::from(verdict.hit != verdict.contact);
            if eyes >= 1.7 {
                stands.extend(output.landing());
            }
        }
    }
    println!("{slipped} arcs slipped through");
    assert!(slipped > 1000);
}

#[test]
fn nobody_wanders_out_of_a_sealed_room() {
    for scene in random_scenes(38, iteration_count(2, 10)) {
        let judge = Judge::new(scene.world.clone(), Settings::default()).unwrap();
        let player = Simulation::starting_at(judge, Place::new(scene.room_centre(), 0.0));
        let (_, track) = wander(player, &scene.triangles, iteration_count(60, 600), 1.5);
        assert!(track.into_iter().all(|feet| scene.is_in_room(feet)));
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
fn walks_stay_out_of_things_and_repeat_on_random_scenes() {
    for scene in random_scenes(35, iteration_count(3, 10)) {
        check_walks(&scene.world, &scene.triangles);
    }
}

#[test_with::env(ARCSTEP_CORPUS)]
#[test]
fn walks_stay_out_of_things_and_repeat_on_real_levels() {
    for level in real_levels() {
        println!("{}", level.name);
        check_walks(&level.world, &level.solid);
    }
}
