//! Platforms that carry the player, things that push them, and the animations that move both.

use std::f32::consts::{PI, TAU};

use arcstep::glam::{Quat, Vec2, Vec3, vec3};
use arcstep::{Event, Judge, Level, LoadOptions, Place, Pose, Simulation};
use serde_json::json;

use crate::support::brute_force;
use crate::support::test_level::*;
use crate::support::writer::{Gltf, Shape};
use crate::support::{assert_angle, assert_near, iteration_count, random_between};

pub const PLAY: &str = "level.animations=play";

/// Animates `node` to `far` and back in eight seconds, with a wait of one second at each end.
pub fn shuttle(file: &mut Gltf, node: usize, far: [f32; 3]) {
    file.animate(
        node,
        "translation",
        "LINEAR",
        &[0.0, 1.0, 4.0, 5.0, 8.0],
        &[[0.0; 3], [0.0; 3], far, far, [0.0; 3]],
    );
}

/// Animates `node` through one full turn in eight seconds.
fn spin(file: &mut Gltf, node: usize) {
    let turns =
        [0.0, 1.0, 2.0, 3.0].map(|third| Quat::from_rotation_y(third * TAU / 3.0).to_array());
    file.animate(
        node,
        "rotation",
        "LINEAR",
        &[0.0, 8.0 / 3.0, 16.0 / 3.0, 8.0],
        &turns,
    );
}

pub fn with_mover(shape: Shape, animate: impl FnOnce(&mut Gltf, usize)) -> Gltf {
    let mut file = file_of(&[("Floor", floor())]);
    let node = file.object("Mover", &shape, None);
    animate(&mut file, node);
    file
}

/// A deck that rises, one that slides, and one that turns.
fn platforms() -> [Gltf; 3] {
    let deck = || Shape::block([-2.0, 2.0], [-0.1, 0.1], [-2.0, 2.0]);
    [
        with_mover(deck(), |file, node| shuttle(file, node, [0.0, 3.0, 0.0])),
        with_mover(deck(), |file, node| shuttle(file, node, [1.0, 0.0, 5.0])),
        with_mover(deck(), spin),
    ]
}

/// Transforms a world point into the rest space of the first mover.
fn to_mover_space(player: &Player, point: Vec3) -> Vec3 {
    player.simulation.output().motions[0]
        .world_from_rest
        .as_daffine3()
        .inverse()
        .transform_point3(point.as_dvec3())
        .as_vec3()
}

#[test]
fn feet_keep_their_place_on_a_platform_at_any_frame_rate() {
    for file in platforms() {
        for (level, hz) in
            TestLevel::variants_of_file(&file).zip([45.0, 144.0, 2.0].into_iter().cycle())
        {
            let mut player = level.player(PLAY, (1.5, 0.1, 0.5));
            player.dt = 1.0 / hz;
            let ahead = |player: &Player| {
                to_mover_space(
                    player,
                    player.stance().feet + player.simulation.output().head.forward(),
                )
            };
            let place = to_mover_space(&player, player.stance().feet);
            let facing = ahead(&player);
            let mut max_vignette = 0f32;
            for _ in 0..(17.0 * hz) as usize {
                max_vignette = max_vignette.max(player.step().vignette);
                assert_near(to_mover_space(&player, player.stance().feet), place, 0.003);
                assert_near(ahead(&player), facing, 0.005);
                assert_near(
                    player.stance().head - player.stance().feet,
                    Vec3::Y * 1.7,
                    1e-3,
                );
            }
            assert!(player.take_event_kinds().is_empty() && max_vignette > 0.5);
        }
    }
}

#[test]
fn a_lift_that_sinks_into_the_floor_takes_and_leaves_its_rider_without_a_jolt() {
    let deck = Shape::block([-1.0, 1.0], [-0.7, -0.5], [-1.0, 1.0]);
    for level in TestLevel::variants_of_file(&with_mover(deck, |file, node| {
        shuttle(file, node, [0.0, 3.0, 0.0])
    })) {
        let mut player = level.player(PLAY, Vec3::ZERO);
        let mut highest = 0f32;
        for _ in 0..800 {
            player.step();
            highest = highest.max(player.feet().y);
            assert!((player.eye_height() - 1.7).abs() < 1e-3 && player.feet().y > -1e-3);
        }
        assert!(
            (highest - 2.5).abs() < 1e-3
                && player.feet().y < 1e-3
                && player.take_event_kinds().is_empty()
        );
    }
}

#[test]
fn a_rider_walks_along_a_platform_and_off_it() {
    for file in &platforms()[1..] {
        for level in TestLevel::variants_of_file(file) {
            let mut player = level.player(PLAY, (-1.5, 0.1, 0.0));
            player.run_for(1.0);
            let before = to_mover_space(&player, player.stance().feet);
            player.input.left.stick = Vec2::Y;
            player.run_for(1.0);
            assert!(
                (to_mover_space(&player, player.stance().feet).distance(before) - 2.25).abs()
                    < 0.02
            );
            player.run_for(1.0);
            assert!(player.feet().y.abs() < 1e-3 && player.take_event_kinds().is_empty());
        }
    }
}

#[test]
fn a_marker_and_an_undo_point_keep_their_place_on_a_platform() {
    for file in platforms() {
        for (level, transition) in
            TestLevel::variants_of_file(&file).zip(["blink", "dash", "instant"].into_iter().cycle())
        {
            let mut player = level.player(
                &format!("{PLAY} teleport.transition={transition}"),
                (-4.0, 0.0, 0.8),
            );
            let marker = player.run_for(1.1).landing().unwrap();
            let place = to_mover_space(&player, marker);
            player.pull_trigger();
            assert_near(to_mover_space(&player, player.stance().feet), place, 1e-3);
            assert!(player.feet().y > 0.09);
            let ahead = |player: &Player| {
                to_mover_space(
                    player,
                    player.stance().feet + player.simulation.output().head.forward(),
                )
            };
            let facing = ahead(&player);
            player.pull_trigger();
            assert!(player.feet().y < 1e-3);
            player.run_for(1.0);
            player.undo();
            assert_eq!(player.take_event_kinds(), "Teleport Teleport Undo");
            assert_near(to_mover_space(&player, player.stance().feet), place, 1e-3);
            assert_near(ahead(&player), facing, 5e-3);
        }
    }
}

#[test]
fn the_marker_of_a_still_hand_is_updated_when_a_mover_blocks_the_arc() {
    let shutter = Shape::block([2.0, 2.1], [4.0, 8.0], [-2.0, 2.0]);
    for level in TestLevel::variants_of_file(&with_mover(shutter, |file, node| {
        shuttle(file, node, [0.0, -4.0, 0.0])
    })) {
        let mut player = level.player(PLAY, Vec3::ZERO);
        for (seconds, is_open) in [(0.5, true), (3.8, false), (3.8, true)] {
            assert_eq!(
                level.to_local(player.run_for(seconds).landing().unwrap()).x > 2.1,
                is_open
            );
        }
    }
}

#[test]
fn the_spawn_and_anchors_ride_on_a_platform() {
    let [mut file, ..] = platforms();
    file.marker("spawn", [1.0, 0.1, 0.0], 0.0);
    file.marker("anchor", [-1.0, 0.1, 0.0], 90.0);
    let mut simulation = Simulation::new(world_of(&file), settings(PLAY)).unwrap();
    let mut input = arcstep::Input::default();
    simulation.step(&input, 4.1);
    assert_near(
        simulation.judge().anchors()[0].place.feet,
        (-1.0, 3.1, 0.0),
        1e-4,
    );
    input.next_anchor = true;
    assert_angle(simulation.step(&input, 0.2).stance.yaw, PI / 2.0);
    simulation.restart();
    input.next_anchor = false;
    assert_near(
        simulation.step(&input, 0.2).stance.feet,
        (1.0, 3.1, 0.0),
        1e-4,
    );
}

#[test]
fn a_moving_wall_pushes_the_player_and_a_crushed_player_is_rescued() {
    let press = Shape::block([-1.0, 1.0], [3.0, 3.3], [-1.0, 1.0]);
    let pusher = || Shape::block([-1.2, -1.0], [0.0, 2.5], [-2.0, 2.0]);
    let mut against_a_wall =
        with_mover(pusher(), |file, node| shuttle(file, node, [2.9, 0.0, 0.0]));
    against_a_wall.object(
        "Wall",
        &Shape::block([2.0, 2.05], [0.0, 9.0], [-20.0, 20.0]),
        None,
    );
    for (file, event_kinds) in [
        (
            with_mover(pusher(), |file, node| shuttle(file, node, [3.0, 0.0, 0.0])),
            "",
        ),
        (
            with_mover(press, |file, node| shuttle(file, node, [0.0, -3.0, 0.0])),
            "Rescue",
        ),
        (against_a_wall, "Rescue"),
    ] {
        for (level, dt) in TestLevel::variants_of_file(&file).zip([FRAME, 0.5].into_iter().cycle())
        {
            let mut player = level.player(PLAY, Vec3::ZERO);
            player.dt = dt;
            player.run_for(4.5);
            assert_eq!(player.take_event_kinds(), event_kinds);
            let feet = player.feet();
            assert!(
                feet.y.abs() < 1e-3 && feet.length() > 0.5 && feet.x < 2.26,
                "{feet}"
            );
            assert!(
                event_kinds.is_empty() == (feet.x > 2.24) && player.step().fade == 0.0,
                "{feet}"
            );
        }
    }
}

/// A room 8 m across, with boxes that slide, rise, turn and grow through it and through its walls.
fn room_with_movers(random: &mut fastrand::Rng) -> Gltf {
    let corners = [
        (-4.0, -4.0),
        (-4.0, 4.0),
        (4.0, 4.0),
        (4.0, -4.0),
        (-4.0, -4.0),
    ];
    let walls = corners.array_windows().map(|&[(x0, z0), (x1, z1)]| {
        Shape::polygon(&[
            vec3(x0, 0.0, z0),
            vec3(x0, 4.0, z0),
            vec3(x1, 4.0, z1),
            vec3(x1, 0.0, z1),
        ])
    });
    let roof = Shape::block([-4.0, 4.0], [4.0, 4.1], [-4.0, 4.0]);
    let mut file = file_of(&[("Floor", floor()), ("Room", walls.chain([roof]).collect())]);
    for _ in 0..6 {
        let mut random_vector =
            |reach: Vec3| Vec3::from([(); 3].map(|()| random_between(random, -1.0, 1.0))) * reach;
        let half = random_vector(vec3(1.0, 0.8, 1.0)).abs() + 0.05;
        let places = [(); 3].map(|()| (random_vector(vec3(5.0, 1.5, 5.0)) + Vec3::Y).to_array());
        let turn = Quat::from_scaled_axis(random_vector(vec3(0.3, 3.0, 0.3))).to_array();
        let size = (random_vector(Vec3::splat(0.7)) + 1.0).to_array();
        let node = file.object(
            "Box",
            &Shape::block([-half.x, half.x], [-half.y, half.y], [-half.z, half.z]),
            None,
        );
        file.json["nodes"][node]["translation"] = json!(places[0]);
        let seconds = random_between(random, 1.0, 6.0);
        let interpolation = if random.u8(..6) == 0 {
            "STEP"
        } else {
            "LINEAR"
        };
        let times = [0.0, 1.0, 2.0, 3.0].map(|key| key * seconds);
        let first = file.json["animations"].as_array().map_or(0, Vec::len);
        let identity = Quat::IDENTITY.to_array();
        file.animate(
            node,
            "translation",
            interpolation,
            &times,
            &[places[0], places[1], places[2], places[0]],
        );
        file.animate(
            node,
            "rotation",
            "LINEAR",
            &times,
            &[identity, turn, identity, identity],
        );
        file.animate(
            node,
            "scale",
            "LINEAR",
            &times,
            &[[1.0; 3], [1.0; 3], size, [1.0; 3]],
        );
        join_animations(&mut file, first);
    }
    file
}

/// Merges the animations from index `first` onwards into one.
fn join_animations(file: &mut Gltf, first: usize) {
    let all = file.json["animations"].as_array_mut().unwrap();
    let mut parts = all.split_off(first);
    for (index, part) in parts.iter_mut().enumerate() {
        part["channels"][0]["sampler"] = index.into();
    }
    let list = |name: &str| Vec::from_iter(parts.iter().map(|part| part[name][0].clone()));
    all.push(json!({"samplers": list("samplers"), "channels": list("channels")}));
}

/// Plays random input among the movers, and asserts that the body stays in the room and out of
/// solids.
fn play_randomly(file: &Gltf, seconds: usize) -> Vec<Event> {
    let judge = Judge::new(world_of(file), settings(PLAY)).unwrap();
    let mut simulation = Simulation::starting_at(judge, Place::default());
    let mut random = fastrand::Rng::with_seed(56);
    let mut input = arcstep::Input::default();
    let mut events = Vec::new();
    let mut was_inside = false;
    for frame in 0..seconds * 90 {
        if frame % 70 == 0 {
            input.left.stick = Vec2::from_angle(random_between(&mut random, 0.0, TAU))
                * random_between(&mut random, -1.0, 1.0).max(0.0);
            input.right.aim = Some(Pose::looking(
                HAND,
                random_between(&mut random, 0.0, TAU),
                random_between(&mut random, -0.8, 0.5),
            ));
        }
        input.right.trigger = f32::from(frame % 200 == 199);
        input.right.undo = frame % 700 == 650;
        let output = simulation.step(&input, FRAME);
        events.extend(&output.events);
        let feet = output.stance.feet;
        assert!(
            feet.x.abs().max(feet.z.abs()) < 4.0 && (-0.01..4.0).contains(&feet.y),
            "out at {feet}, frame {frame}"
        );
        let triangles = Vec::from_iter(
            simulation
                .judge()
                .world()
                .triangles()
                .map(|corners| corners.map(|at| at.as_dvec3())),
        );
        let is_inside = brute_force::penetration(&triangles, feet.as_dvec3(), 1.8) > 0.02;
        assert!(
            !(is_inside && was_inside),
            "inside something at {feet}, frame {frame}, after {:?}",
            events.last()
        );
        was_inside = is_inside;
    }
    events
}

#[test]
fn the_player_is_never_crushed_or_pushed_out_of_a_room_of_moving_boxes() {
    let mut random = fastrand::Rng::with_seed(55);
    let mut rescues = 0;
    for _ in 0..iteration_count(12, 200) {
        let file = room_with_movers(&mut random);
        let events = play_randomly(&file, 30);
        rescues += events
            .iter()
            .filter(|event| matches!(event, Event::Rescue(_)))
            .count();
        assert!(events == play_randomly(&file, 30), "two runs differ");
    }
    assert!(rescues > 10);
}

/// The level's warnings, and how far its last mover has moved after two seconds.
fn warnings_and_travel(file: &Gltf) -> (String, f32) {
    let level = Level::from_bytes(&file.glb(), &LoadOptions::default()).unwrap();
    let mut simulation = Simulation::new(world_of(file), settings(PLAY)).unwrap();
    let motions = &simulation.step(&arcstep::Input::default(), 2.0).motions;
    let moved = motions
        .last()
        .map_or(0.0, |motion| motion.world_from_rest.translation.length());
    (level.warnings().join("\n"), moved)
}

#[test]
fn a_broken_or_non_looping_animation_warns_and_stays_at_rest() {
    let crate_ = || Shape::block([5.0, 6.0], [0.0, 1.0], [5.0, 6.0]);
    let [here, there] = [[0.0; 3], [3.0, 0.0, 0.0]];
    for (interpolation, times, values, warning) in [
        (
            "LINEAR",
            &[0.0, 4.0, 2.0][..],
            &[here, there, here][..],
            "out of order",
        ),
        (
            "LINEAR",
            &[0.0, f32::NAN, 4.0],
            &[here, there, here],
            "not finite",
        ),
        (
            "LINEAR",
            &[0.0, 2.0, 4.0],
            &[here, [f32::INFINITY; 3], here],
            "not finite",
        ),
        ("LINEAR", &[0.0, 2.0, 4.0], &[here, there], "too few"),
        (
            "CUBICSPLINE",
            &[0.0, 2.0, 4.0],
            &[here, there, here],
            "too few",
        ),
        ("LINEAR", &[0.0, 4.0], &[here, there], "does not end"),
    ] {
        let (warnings, moved) = warnings_and_travel(&with_mover(crate_(), |file, node| {
            file.animate(node, "translation", interpolation, times, values)
        }));
        assert!(
            warnings.contains(warning) && warnings.contains("`Mover`") && moved == 0.0,
            "{warnings}"
        );
    }
    let (warnings, moved) =
        warnings_and_travel(&with_mover(crate_(), |file, _| shuttle(file, 0, there)));
    assert!(
        warnings.contains("most of the ground") && moved == 0.0,
        "{warnings}"
    );

    let mut morphs = with_mover(crate_(), |file, node| shuttle(file, node, there));
    morphs.json["animations"][0]["channels"][0]["target"]["path"] = "weights".into();
    assert!(warnings_and_travel(&morphs).0.contains("first frame"));
}

#[test]
fn the_first_animation_of_a_node_plays_and_a_child_adds_its_own() {
    let mut file = with_mover(
        Shape::block([5.0, 6.0], [0.0, 1.0], [5.0, 6.0]),
        |file, node| {
            shuttle(file, node, [9.0, 0.0, 0.0]);
            shuttle(file, node, [0.0, 30.0, 0.0]);
        },
    );
    assert_eq!(warnings_and_travel(&file), (String::new(), 3.0));
    let child = file.add("nodes", json!({"mesh": 1}));
    file.json["nodes"][1]["children"] = json!([child]);
    shuttle(&mut file, child, [0.0, 0.0, 12.0]);
    assert_eq!(warnings_and_travel(&file), (String::new(), 5.0));
}
