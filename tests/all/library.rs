//! What a game does with the library: builds a world, draws the line, and moves the player.

use std::error::Error as _;

use arcstep::glam::{Affine3A, Quat, Vec2, Vec3, vec3};
use arcstep::settings::{Side, Transition, TurnMode};
use arcstep::{
    ErrorKind, Event, Input, Judge, LayerMask, Level, LoadOptions, NodeOptions, Place, Problem,
    Refusal, Settings, Simulation, World,
};

use crate::support::program::TestDir;
use crate::support::test_level::*;
use crate::support::writer::Shape;
use crate::support::{assert_near, random_direction};

const HEAD: Vec3 = vec3(0.0, 1.7, 0.0);

fn world_of_shapes(shapes: &[Shape]) -> World {
    let mut builder = World::builder();
    for shape in shapes {
        let mesh = builder
            .add_mesh(&shape.positions, &shape.triangles)
            .unwrap();
        builder.add_node(mesh, NodeOptions::named("Thing")).unwrap();
    }
    builder.build()
}

/// Steps for half a second, which is enough for any jump, and returns the events but for contacts.
fn play(player: &mut Simulation, input: &Input) -> Vec<Event> {
    let mut events = Vec::new();
    for _ in 0..45 {
        events.extend(&player.step(input, FRAME).events);
    }
    events.retain(|event| !matches!(event, Event::Contact(..)));
    events
}

fn player_on(shapes: &[Shape], feet: Vec3) -> Simulation {
    let judge = Judge::new(world_of_shapes(shapes), Settings::default()).unwrap();
    let mut player = Simulation::starting_at(judge, Place::new(feet, 0.0));
    play(&mut player, &Input::default());
    player
}

#[test]
fn a_built_world_has_its_transforms_names_layers_marks_spawn_and_anchors() {
    let mut builder = World::builder();
    let ground = builder
        .add_mesh(&floor().positions, &floor().triangles)
        .unwrap();
    let cube = Shape::block([-0.5, 0.5], [0.0, 1.0], [-0.5, 0.5]);
    let cube = builder.add_mesh(&cube.positions, &cube.triangles).unwrap();
    let placed = |scale, at| {
        Affine3A::from_scale_rotation_translation(scale, Quat::from_rotation_y(0.4), at)
    };
    builder
        .add_node(ground, NodeOptions::named("Ground"))
        .unwrap();
    let stage = NodeOptions::named("Stage").transform(placed(vec3(-3.0, 0.5, 3.0), Vec3::X * 4.0));
    let stage = builder.add_node(cube, stage).unwrap();
    let pond = NodeOptions::named("Pond").transform(placed(vec3(3.0, 0.1, 3.0), Vec3::NEG_X * 4.0));
    builder
        .add_node(cube, pond.layer("water").no_teleport())
        .unwrap();
    builder
        .set_spawn(Place::new(vec3(1.0, 0.0, 9.0), 0.5))
        .unwrap();
    builder
        .add_anchor("Bench", Place::new(Vec3::Z * 4.0, 1.0))
        .unwrap();
    let judge = Judge::new(builder.build(), settings("")).unwrap();
    let world = judge.world();
    let throw = |target: Vec3| judge.throw(HAND, throw_at(target, false), HEAD);

    let on_stage = throw(vec3(4.0, 0.5, 0.0)).outcome.unwrap();
    assert_near(on_stage.feet, (4.0, 0.5, 0.0), 1e-3);
    assert_eq!(on_stage.contact.node, stage);
    assert_eq!(world.node_name(stage), "Stage");

    let in_pond = throw(vec3(-4.0, 0.1, 0.0));
    assert_eq!(in_pond.outcome, Err(Refusal::Forbidden));
    let dry = !world.layer("water").unwrap();
    let hit_by = |mask| world.node_name(world.cast_parabola(&in_pond.arc, 5.0, mask).unwrap().node);
    assert_eq!([LayerMask::ALL, dry].map(hit_by), ["Pond", "Ground"]);

    let by_bench = throw(vec3(0.2, 0.0, 4.1)).outcome.unwrap();
    assert_near(by_bench.feet, Vec3::Z * 4.0, 1e-4);
    assert_eq!(by_bench.facing, Some(1.0));
    assert_eq!(
        Vec::from_iter(world.anchors().iter().map(|anchor| &anchor.name)),
        ["Bench"]
    );

    let start = judge.start(None).unwrap();
    assert_near(start.feet, (1.0, 0.0, 9.0), 1e-4);
    assert_eq!(start.yaw, 0.5);
}

#[test]
fn a_builder_rejects_invalid_input_and_stays_usable() {
    let mut builder = World::builder();
    assert!(builder.add_mesh(&[Vec3::ZERO], &[[0, 0, 1]]).is_err());
    let mesh = builder
        .add_mesh(&floor().positions, &floor().triangles)
        .unwrap();
    let nowhere = NodeOptions::named("Lost").transform(Affine3A::from_translation(Vec3::NAN));
    assert!(
        builder
            .add_node(mesh, nowhere)
            .unwrap_err()
            .to_string()
            .contains("Lost")
    );
    assert!(builder.set_spawn(Place::new(Vec3::INFINITY, 0.0)).is_err());
    assert!(
        builder
            .add_anchor("Spinning", Place::new(Vec3::ZERO, f32::NAN))
            .is_err()
    );
    assert!(
        World::builder()
            .add_node(mesh, NodeOptions::named("Foreign"))
            .is_err()
    );

    builder.add_node(mesh, NodeOptions::named("Floor")).unwrap();
    let world = builder.build();
    assert_eq!(world.triangles().count(), floor().triangles.len());
    assert!(world.anchors().is_empty());
}

#[test]
fn the_line_runs_from_the_hand_to_the_marker_and_through_nothing() {
    let things = [
        floor(),
        bar([3.0, 4.0], [0.0, 2.5]),
        bar([-6.0, -3.0], [0.0, 0.8]),
    ];
    let judge = Judge::new(world_of_shapes(&things), settings("")).unwrap();
    let mut random = fastrand::Rng::with_seed(3);
    let mut detours = 0;
    for _ in 0..2000 {
        let verdict = judge.throw(HAND, random_direction(&mut random) * 8.0, HEAD);
        let line = Vec::from_iter(verdict.line());
        let (end, before_end) = line.split_last().unwrap();
        assert_eq!(line[0], HAND);
        match verdict.outcome {
            Ok(landing) => assert_eq!(*end, landing.feet),
            Err(_) => assert_eq!(*end, verdict.hit.unwrap().point),
        }
        assert_eq!(
            judge.world().cast_polyline(before_end, LayerMask::ALL),
            None,
            "{verdict:?}"
        );
        detours += usize::from(line.len() > 65);
    }
    assert!(detours > 20, "{detours}");
}

#[test]
fn speed_is_that_of_walking_and_not_of_a_teleport() {
    let mut player = player_on(&[floor()], Vec3::ZERO);
    let mut input = Input::default();
    input.left.stick = Vec2::Y;
    play(&mut player, &input);
    play(&mut player, &input);
    assert!((player.output().speed - player.settings().walk.speed).abs() < 0.01);

    player
        .go_to(Place::new(Vec3::X * 10.0, 0.0), Transition::Dash)
        .unwrap();
    for _ in 0..45 {
        assert_eq!(player.step(&Input::default(), FRAME).speed, 0.0);
    }
    assert_near(player.output().stance.feet, Vec3::X * 10.0, 1e-4);
}

#[test]
fn a_host_can_send_the_player_anywhere_and_they_can_undo_it() {
    let mut input = Input::default();
    input.head.as_mut().unwrap().position += vec3(0.4, 0.0, -0.3);
    for transition in [Transition::Instant, Transition::Blink, Transition::Dash] {
        let mut player = player_on(&[floor(), bar([4.0, 9.0], [0.0, 3.0])], Vec3::ZERO);
        play(&mut player, &input);
        let before = player.output().stance.feet;
        assert!(
            player
                .go_to(Place::new(Vec3::NAN, 0.0), transition)
                .is_err()
        );
        player
            .go_to(Place::new(vec3(6.0, 3.0, 1.0), 2.0), transition)
            .unwrap();
        let [Event::Teleport(arrival)] = play(&mut player, &input)[..] else {
            panic!("no teleport")
        };
        assert_eq!(arrival.feet, vec3(6.0, 3.0, 1.0));
        assert_near(arrival.head, (6.0, 4.7, 1.0), 1e-4);
        assert!((arrival.yaw - 2.0).abs() < 1e-5);

        player.undo();
        let [Event::Undo(back)] = play(&mut player, &input)[..] else {
            panic!("no undo")
        };
        assert_near(back.feet, before, 1e-4);
    }
}

#[test]
fn a_jump_that_interrupts_another_is_undone_to_where_the_player_was() {
    let here = vec3(3.0, 0.0, 3.0);
    let interrupted: [fn(&mut Simulation); 3] = [Simulation::restart, Simulation::undo, |player| {
        player
            .go_to(Place::new(Vec3::X, 0.0), Transition::Blink)
            .unwrap()
    }];
    for begin in interrupted {
        let mut player = player_on(&[floor()], Vec3::ZERO);
        player
            .go_to(Place::new(here, 0.0), Transition::Instant)
            .unwrap();
        play(&mut player, &Input::default());
        begin(&mut player);
        player
            .go_to(Place::new(Vec3::Z * 9.0, 0.0), Transition::Blink)
            .unwrap();
        play(&mut player, &Input::default());
        player.undo();
        play(&mut player, &Input::default());
        assert_near(player.output().stance.feet, here, 1e-5);
    }
}

#[test]
fn a_new_world_leaves_the_player_where_they_are_unless_something_is_now_there() {
    let feet = vec3(2.5, 0.0, 1.0);
    let mut player = player_on(&[floor()], feet);
    let first = player.judge().world().clone();
    let old = player
        .set_world(
            world_of_shapes(&[floor(), bar([6.0, 7.0], [0.0, 3.0])]),
            None,
        )
        .unwrap();
    assert!(std::sync::Arc::ptr_eq(&old, &first));
    assert_eq!(play(&mut player, &Input::default()), []);
    assert_near(player.output().stance.feet, feet, 1e-5);

    assert!(player.set_world(world_of_shapes(&[]), None).is_err());
    assert_eq!(play(&mut player, &Input::default()), []);

    player
        .set_world(
            world_of_shapes(&[floor(), bar([2.0, 2.8], [0.0, 3.0])]),
            None,
        )
        .unwrap();
    let [Event::Rescue(rescued)] = play(&mut player, &Input::default())[..] else {
        panic!("no rescue")
    };
    assert_near(rescued.feet, (3.1, 0.0, 1.0), 0.25);
}

#[test]
fn the_library_ignores_the_menu_button() {
    let mut player = player_on(&[floor()], Vec3::ZERO);
    let mut input = Input::default();
    input.left.menu = true;
    input.right.menu = true;
    assert_eq!(play(&mut player, &input), []);
    input.right.trigger = 1.0;
    assert!(matches!(
        play(&mut player, &input)[..],
        [Event::Teleport(_)]
    ));
}

#[test]
fn typed_settings_are_the_same_settings_and_are_checked_too() {
    let mut typed = Settings::default();
    typed.arc.speed = 8.0;
    typed.turn.mode = TurnMode::Smooth;
    typed.controls.hand = Side::Left;
    assert_eq!(typed, settings("turn.mode=smooth controls.hand=left"));

    let mut player = player_on(&[floor()], Vec3::ZERO);
    player.set_settings(typed.clone()).unwrap();
    assert_eq!(
        player.step(&Input::default(), FRAME).aiming_hand,
        Side::Left
    );

    typed.body.radius = f32::NAN;
    let error = player.set_settings(typed.clone()).unwrap_err();
    assert_eq!(error.problem(), &Problem::BadSetting("body.radius".into()));
    assert_eq!(player.settings().body.radius, 0.25);
    assert!(Judge::new(world_of_shapes(&[floor()]), typed).is_err());
}

#[test]
fn errors_tell_a_missing_file_from_a_broken_one_and_keep_their_source() {
    let folder = TestDir::new();
    folder.write("broken.gltf", "{\"asset\": ");
    folder.write("future.gltf", r#"{"asset": {"version": "3.0"}}"#);
    let error_of = |name| Level::open(folder.path(name), &LoadOptions::default()).unwrap_err();

    let missing = error_of("missing.glb");
    assert_eq!(
        missing.problem(),
        &Problem::MissingFile(folder.path("missing.glb"))
    );
    let source = missing
        .source()
        .unwrap()
        .downcast_ref::<std::io::Error>()
        .unwrap();
    assert_eq!(source.kind(), std::io::ErrorKind::NotFound);

    let broken = error_of("broken.gltf");
    assert_eq!(broken.problem(), &Problem::BrokenFile);
    assert!(broken.source().is_some());
    assert_eq!([missing.kind(), broken.kind()], [ErrorKind::BadInput; 2]);
    assert_eq!(error_of("future.gltf").problem(), &Problem::UnsupportedFile);
}

#[test]
fn the_example_with_a_lift_and_crates_runs() {
    crate::crates::main().unwrap();
}
