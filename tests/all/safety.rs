//! Landings and walks on random scenes and real levels, judged by brute force. `ARCSTEP_LONG=1`
//! runs them in full.

use std::sync::Arc;

use arcstep::glam::{Affine3A, DVec3, Vec2, Vec3};
use arcstep::{
    Event, Input, Judge, Level, LoadOptions, Pose, Settings, Simulation, Verdict, World,
};

use crate::support::brute::{self, Triangle};
use crate::support::scene::*;
use crate::support::writer::Shape;
use crate::support::{any_direction, between, corpus, rounds};

/// At the origin, and 5,000 km from it.
const SITES: [DVec3; 2] = [DVec3::ZERO, DVec3::new(3_000_000.37, 412.81, -4_000_000.59)];

fn random_scene(random: &mut fastrand::Rng, site: DVec3) -> (Arc<World>, Vec<Triangle>) {
    let mut thing = || {
        let x = between(random, 0.02, 2.0);
        let y = between(random, 0.05, 3.0);
        let z = between(random, 0.02, 2.0);
        let shape = match random.u8(..4) {
            0 => Shape::block([-x, x], [0.0, y], [-z, z]),
            1 => Shape::block([-x, x], [y, y + 0.1], [-z, z]),
            2 => Shape::prism(
                &[Vec3::ZERO, Vec3::X * 2.0 * x, Vec3::new(2.0 * x, y, 0.0)],
                Vec3::Z * 2.0 * z,
            ),
            _ => Shape::polygon(&[
                Vec3::ZERO,
                Vec3::Z * 2.0 * z,
                Vec3::new(x, y, 2.0 * z),
                Vec3::new(x, y, 0.0),
            ]),
        };
        shape
            .transformed(Affine3A::from_rotation_y(between(random, 0.0, 6.3)))
            .at(
                between(random, -14.0, 14.0),
                0.0,
                between(random, -14.0, 14.0),
            )
    };
    let all: Shape = (0..70).map(|_| thing()).chain([floor()]).collect();
    let mut file = file_of(&[("All", all.clone())]);
    file.json["nodes"][0]["translation"] = serde_json::json!(site);
    let mut options = LoadOptions::default();
    options.near_origin = true;
    let world = World::new(&Level::from_bytes(&file.glb(), &options).unwrap());
    // Rounded as any world's triangles are, or a landing exactly in a wall's plane would be a toss-up.
    let shift = (site - world.origin()).as_vec3();
    let in_world = |corners: Triangle| corners.map(|corner| (corner.as_vec3() + shift).as_dvec3());
    let triangles = brute::of_shape(&all).into_iter().map(in_world).collect();
    (world.into(), triangles)
}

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
            brute::of_file(&path).unwrap_or_else(|| loaded().collect())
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

fn check_landing(
    triangles: &[Triangle],
    supports: &[Triangle],
    verdict: &Verdict,
) -> Result<(), &'static str> {
    let Ok(landing) = verdict.outcome else {
        return Ok(());
    };
    let feet = landing.feet.as_dvec3();
    let normal = landing.normal.as_dvec3();
    let close = brute::near(triangles, feet, DVec3::new(0.8, 2.4, 0.8));
    let under = brute::near(supports, feet, DVec3::new(0.17, 0.25, 0.17));
    let on_disc = |offset: DVec3| feet + offset.with_y(-normal.dot(offset) / normal.y);
    if !brute::is_supported(&under, feet, 0.035)
        || !brute::compass(12).all(|way| brute::is_supported(&under, on_disc(way * 0.09), 0.1))
    {
        return Err("off the ground");
    } else if brute::penetration(&close, feet) > 0.005 {
        return Err("inside something");
    }
    let arc = verdict.arc;
    // The arc came through a gap at some time, or else it is its hit that was assisted.
    let times = verdict.hit.map(|hit| hit.t).into_iter().chain(
        (0..5000)
            .map(|ms| ms as f32 / 1e3)
            .take_while(|&t| verdict.hit.is_none_or(|hit| t < hit.t)),
    );
    let mut contacts = times.enumerate().filter(|&(i, t)| {
        let at = arc.position_at(t).as_dvec3();
        (at - feet).with_y(0.0).length() < 0.52
            && (i == 0
                || arc.velocity_at(t).y < 0.0
                    && brute::ground(&close, at, 0.02).is_none()
                    && brute::is_supported(&close, at, 0.02))
    });
    let has_path = |(_, t): (usize, f32)| {
        let start = arc
            .position_at((t - 0.01 / arc.velocity_at(t).length()).max(0.0))
            .as_dvec3();
        let level = start.y.max(feet.y + 0.01);
        let path = [
            start,
            start.with_y(level),
            feet.with_y(level),
            feet + DVec3::Y * 0.002,
        ];
        arc.position_at(t).distance(landing.feet) < 0.01
            || path
                .array_windows()
                .all(|[from, to]| brute::is_clear(&close, *from, *to))
    };
    if !contacts.any(has_path) {
        return Err("without a clear path");
    }
    Ok(())
}

fn is_plainly_open(triangles: &[Triangle], point: Vec3, normal: Vec3, head: Vec3) -> bool {
    if normal.y < 0.9999 || (point - head).with_y(0.0).length() > 15.0 {
        return false;
    }
    let point = point.as_dvec3();
    let close = brute::near(triangles, point, DVec3::new(0.5, 2.1, 0.5));
    brute::near(
        &close,
        point + DVec3::Y * 1.015,
        DVec3::new(0.5, 0.995, 0.5),
    )
    .is_empty()
        && [0.06, 0.12, 0.3, 0.5].into_iter().all(|radius| {
            brute::compass(12)
                .all(|way| brute::ground(&close, point + way * radius, 0.01).is_some())
        })
}

/// Hops about at random. Returns the shares of hits that land with and without assist.
fn throw_about(
    world: &Arc<World>,
    triangles: &[Triangle],
    supports: &[Triangle],
    throws: usize,
    random: &mut fastrand::Rng,
) -> String {
    let [with, without] = ["arc.speed=10", "teleport.assist=false"]
        .map(|changes| Judge::new(world.clone(), settings(changes)).unwrap());
    let mut stands = vec![with.start(None).unwrap().feet];
    let mut hits = 0;
    let mut assisted = 0;
    let mut unassisted = 0;
    let mut open = 0;
    let mut exact = 0;
    for _ in 0..throws {
        let feet = stands[random.usize(..stands.len())];
        let hand = feet + HAND;
        let head = feet + Vec3::Y * 1.7;
        let velocity = any_direction(random) * 10.0;
        let verdict = with.throw(hand, velocity, head);
        check_landing(triangles, supports, &verdict)
            .unwrap_or_else(|fault| panic!("a landing {fault}: {verdict:?}"));
        stands.extend(verdict.outcome.map(|landing| landing.feet));
        let Some(hit) = verdict.hit else { continue };
        hits += 1;
        assisted += usize::from(verdict.outcome.is_ok());
        unassisted += usize::from(without.throw(hand, velocity, head).outcome.is_ok());
        if is_plainly_open(triangles, hit.point, hit.normal, head) {
            open += 1;
            exact += usize::from(
                verdict
                    .outcome
                    .is_ok_and(|landing| landing.feet == hit.point),
            );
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

fn wander(world: &Arc<World>, triangles: &[Triangle], seconds: usize) -> Vec<Event> {
    let mut simulation = Simulation::new(world.clone(), Settings::default()).unwrap();
    let mut random = fastrand::Rng::with_seed(40);
    let mut input = Input::default();
    let mut events = Vec::new();
    let mut walked = 0.0;
    let mut close = Vec::new();
    let mut close_to = DVec3::INFINITY;
    for frame in 0..seconds * 90 {
        if frame % 60 == 0 {
            input.left.stick =
                Vec2::from_angle(between(&mut random, 0.0, 6.3)) * between(&mut random, 0.3, 2.0);
            input.right.aim = Some(Pose::looking(
                HAND,
                between(&mut random, 0.0, 6.3),
                between(&mut random, -0.8, 1.0),
            ));
        }
        let sway = Vec2::from_angle(frame as f32 * 0.013) * 0.4;
        input.head = Some(Pose::looking(
            Vec3::new(sway.x - 0.4, 1.7, 0.5 * sway.y),
            0.0,
            0.0,
        ));
        input.right.trigger = f32::from(frame % 300 == 299);
        let before = simulation.output().stance.feet.as_dvec3();
        let output = simulation.step(&input, FRAME);
        let feet = output.stance.feet.as_dvec3();
        events.extend(&output.events);
        if feet.distance(close_to) > 1.0 {
            close = brute::near(triangles, feet, DVec3::splat(3.5));
            close_to = feet;
        }
        assert!(
            brute::penetration(&close, feet) < 0.01,
            "inside something at {feet}, frame {frame}"
        );
        assert!(
            output.stance.head.distance(output.stance.feet) < 3.0,
            "the head has left the body at {feet}"
        );
        if output
            .events
            .iter()
            .all(|event| matches!(event, Event::Contact(..)))
        {
            let waist = DVec3::Y * 1.0;
            assert!(
                brute::is_clear(&close, before + waist, feet + waist),
                "through something from {before} to {feet}"
            );
            walked += before.distance(feet);
        }
    }
    assert!(
        walked > 0.4 * seconds as f64,
        "stuck after {walked} m: {:?}",
        simulation.output()
    );
    events
}

#[test]
fn landings_are_safe_and_generous_on_random_scenes() {
    let mut random = fastrand::Rng::with_seed(33);
    for site in SITES
        .into_iter()
        .flat_map(|site| vec![site; rounds(10, 100)])
    {
        let (world, triangles) = random_scene(&mut random, site);
        throw_about(&world, &triangles, &triangles, 1000, &mut random);
    }
}

#[test_with::env(ARCSTEP_CORPUS)]
#[test]
fn landings_are_safe_and_generous_on_real_levels() {
    for RealLevel {
        name,
        world,
        solid,
        supports,
    } in real_levels()
    {
        println!(
            "{name}: {}",
            throw_about(
                &world,
                &solid,
                &supports,
                rounds(500, 12_500),
                &mut fastrand::Rng::with_seed(34)
            )
        );
    }
}

fn check_walks(world: &Arc<World>, triangles: &[Triangle]) {
    let seconds = rounds(30, 600);
    assert_eq!(
        wander(world, triangles, seconds),
        wander(world, &[], seconds)
    );
}

#[test]
fn walks_stay_out_of_things_and_repeat_on_random_scenes() {
    let mut random = fastrand::Rng::with_seed(35);
    for site in SITES.into_iter().flat_map(|site| vec![site; rounds(3, 10)]) {
        let (world, triangles) = random_scene(&mut random, site);
        check_walks(&world, &triangles);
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
