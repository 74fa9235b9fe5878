//! The choice of a spawn (cameras, rooms that are one cube, floors that lie on other ground), and
//! hints about units and axes.

use arcstep::glam::{Affine3A, Vec3, vec3};
use arcstep::{Event, Input, Level, LoadOptions, Pose, Settings, Simulation};
use serde_json::json;

use crate::markup::info;
use crate::support::program::{TestDir, json_point};
use crate::support::test_level::*;
use crate::support::writer::{Gltf, Shape, noise};
use crate::support::{assert_near, corpus};

fn with_cameras() -> Gltf {
    let mut file = file_of(&[
        ("Floor", floor()),
        ("Pond-noteleport", bar([-9.0, -7.0], [0.0, 0.1])),
    ]);
    file.add(
        "cameras",
        json!({"type": "perspective", "perspective": {"yfov": 1, "znear": 0.1}}),
    );
    for (name, at) in [
        ("Aerial", vec3(0.0, 30.0, 0.0)),
        ("Worm", vec3(0.0, 0.3, 0.0)),
        ("Wet", vec3(-8.0, 1.6, 0.0)),
        ("Terrace", vec3(6.0, 1.6, -7.0)),
        ("Gate", vec3(0.0, 2.4, 9.0)),
    ] {
        let rotation = Pose::looking(at, 30f32.to_radians(), -0.2).rotation;
        file.root(json!({"name": name, "camera": 0, "translation": at, "rotation": rotation}));
    }
    file
}

#[test]
fn cameras_at_eye_height_are_viewpoints_and_the_first_is_the_spawn() {
    let mut file = with_cameras();
    let names = |file: &Gltf| {
        Vec::from_iter(
            info(file, "")["viewpoints"]
                .as_array()
                .unwrap()
                .iter()
                .map(|place| place["name"].clone()),
        )
    };
    let spawn = &info(&file, "")["spawn"];
    assert_near(json_point(&spawn["feet"]), (6.0, 0.0, -7.0), 1e-5);
    assert!((spawn["yaw"].as_f64().unwrap() - 30.0).abs() < 1e-3);
    assert_eq!(names(&file), ["Terrace", "Gate"]);
    assert_eq!(info(&file, "")["anchors"], json!([]));
    let beside = json!({"from": [6.3, 1.2, -7], "velocity": [0, 0, 0]}).to_string();
    assert_near(
        json_point(
            &TestDir::with_level(&file)
                .run_with_stdin("aim level.glb", beside)
                .json()["landing"],
        ),
        (6.3, 0.0, -7.0),
        1e-5,
    );

    file.marker("spawn", [1.0, 0.0, 1.0], 0.0);
    file.marker("View-anchor", [3.0, 0.0, 3.0], 0.0);
    assert_near(
        json_point(&info(&file, "")["spawn"]["feet"]),
        (1.0, 0.0, 1.0),
        1e-5,
    );
    assert_eq!(names(&file), ["View-anchor", "Terrace", "Gate"]);
}

#[test]
fn scripts_of_both_versions_visit_cameras() {
    for version in [1, 2] {
        let next = r#"{"for": 0.5, "next_anchor": true}"#;
        let script = format!("{}\n{next}\n{next}", json!({"version": version}));
        let end = TestDir::with_level(&with_cameras())
            .run_with_stdin("replay - level.glb", script)
            .json();
        assert_near(json_point(&end["feet"]), (0.0, 0.0, 9.0), 1e-5);
    }
}

fn cube_room() -> Gltf {
    let mut file = file_of(&[
        ("Floor", floor()),
        ("Room", Shape::block([-3.0, 3.0], [0.0, 3.0], [-3.0, 3.0])),
    ]);
    file.marker("spawn", [0.5, 0.01, 0.0], 0.0);
    file
}

#[test]
fn a_spawn_in_a_cube_starts_on_its_floor_which_the_audit_counts() {
    let file = cube_room();
    for (options, x) in [("", 0.5), ("--spawn -1,0,0", -1.0)] {
        let info = info(&file, options);
        assert_near(json_point(&info["spawn"]["feet"]), (x, 0.0, 0.0), 1e-5);
        assert_eq!(info["warnings"], json!([]));
    }
    let audit = TestDir::with_level(&file)
        .run("audit level.glb --json --set audit.radius=8")
        .json();
    assert!(
        (audit["reachable_m2"].as_f64().unwrap() - 5.5 * 5.5).abs() < 1.5,
        "{audit}"
    );
}

#[test]
fn neither_a_reload_nor_a_flight_moves_the_player_out_of_a_cube_room() {
    let mut player = Simulation::new(world_of(&cube_room()), Settings::default()).unwrap();
    let mut input = Input::default();
    player.step(&input, FRAME);
    player.set_world(world_of(&cube_room()), None).unwrap();
    let mut rescues = 0;
    for frame in 0..120 {
        input.fly = (40..60).contains(&frame);
        let events = &player.step(&input, FRAME).events;
        rescues += events
            .iter()
            .filter(|event| matches!(event, Event::Rescue(_)))
            .count();
    }
    assert_eq!(rescues, 1, "the end of the flight");
    assert_near(player.output().stance.feet, (0.5, 0.0, 0.0), 1e-4);
}

#[test]
fn the_spawn_is_never_inside_a_slab_that_lies_on_the_ground() {
    let lawn = Shape::block([-9.0, 9.0], [-1.0, -0.15], [-9.0, 9.0]);
    let slab = Shape::block([-5.0, 5.0], [-0.15, 0.0], [-5.0, 5.0]);
    let walls = [[-5.0, -4.8], [4.8, 5.0]]
        .map(|x| bar(x, [0.0, 2.7]))
        .into_iter()
        .collect();
    for level in TestLevel::variants_of(vec![
        ("Lawn", lawn),
        ("Slab", slab),
        ("Walls", walls),
        ("Roof", bar([-5.0, 5.0], [2.7, 2.9])),
    ]) {
        let start = arcstep::Judge::new(level.world.clone(), settings(""))
            .unwrap()
            .start(None)
            .unwrap();
        let feet = level.to_local(start.feet);
        assert!(feet.y > -0.01 || feet.abs().max_element() > 5.0, "{feet}");
    }
}

#[test]
fn a_spawn_under_a_rug_or_a_slab_only_moves_up_onto_it() {
    let mut file = file_of(&[("Floor", floor())]);
    let bare = json_point(&info(&file, "")["spawn"]["feet"]);
    file.object(
        "Rug",
        &Shape::block([-0.5, 0.5], [0.0, 0.02], [-0.5, 0.5]).translated(bare.x, 0.0, bare.z),
        None,
    );
    assert_near(
        json_point(&info(&file, "")["spawn"]["feet"]),
        bare + Vec3::Y * 0.02,
        0.021,
    );

    file.object("Lawn", &bar([5.0, 15.0], [0.0, 0.2]), None);
    file.object("Slab", &bar([7.0, 13.0], [0.2, 0.4]), None);
    assert_near(
        json_point(&info(&file, "--spawn 10,0,0")["spawn"]["feet"]),
        (10.0, 0.4, 0.0),
        1e-5,
    );
}

#[test]
fn a_cube_room_in_millimetres_is_not_mistaken_for_a_skybox() {
    let file = file_of(&[
        (
            "Room",
            Shape::block([0.0, 8000.0], [0.0, 2700.0], [0.0, 6000.0]),
        ),
        (
            "Table",
            Shape::block([2000.0, 3600.0], [0.0, 750.0], [2000.0, 2800.0]),
        ),
    ]);
    assert!(
        info(&file, "")["warnings"][0]
            .as_str()
            .unwrap()
            .ends_with("--scale 0.001")
    );
}

fn hints(shape: &Shape) -> Vec<String> {
    let warnings = info(&file_of(&[("Thing", shape.clone())]), "")["warnings"].clone();
    let warnings: Vec<String> = serde_json::from_value(warnings).unwrap();
    warnings
        .iter()
        .filter_map(|warning| {
            Some(
                warning
                    .split_once("if ")?
                    .1
                    .split_once("use ")?
                    .1
                    .to_owned(),
            )
        })
        .collect()
}

#[test]
fn hints_name_the_right_units_and_axis() {
    let room: Shape = [
        Shape::block([0.0, 10.0], [-0.2, 0.0], [0.0, 7.0]),
        Shape::block([0.0, 10.0], [2.6, 2.8], [0.0, 7.0]),
        Shape::block([-0.2, 0.0], [0.0, 2.6], [0.0, 7.0]),
        Shape::block([0.0, 10.0], [0.0, 2.6], [-0.2, 0.0]),
        Shape::block([2.0, 3.6], [0.7, 0.75], [2.0, 2.8]),
        // So much detail that the typical triangle is tiny.
        Shape::sphere(0.2, 150).translated(2.8, 0.95, 2.4),
    ]
    .into_iter()
    .collect();
    let scaled = |by: f32| Affine3A::from_scale(Vec3::splat(by));
    let z_up = Affine3A::from_rotation_x(90f32.to_radians());
    let far = Affine3A::from_translation(vec3(4e5, 0.0, -9e5));
    for (transform, expected) in [
        (scaled(1.0), &[][..]),
        (scaled(100.0), &["--scale 0.01"]),
        (scaled(1000.0), &["--scale 0.001"]),
        (far * scaled(1000.0), &["--scale 0.001"]),
        (z_up, &["--up z"]),
        (z_up * scaled(1000.0), &["--scale 0.001", "--up z"]),
    ] {
        assert_eq!(
            hints(&room.clone().transformed(transform)),
            expected,
            "{transform}"
        );
    }
}

#[test]
fn landscapes_cities_and_upright_boards_get_no_hint() {
    let hills = Shape::surface(40, 40, |u, v| {
        vec3(
            8000.0 * u,
            1500.0 * noise(arcstep::glam::vec2(u, v) * 6.0, 64),
            8000.0 * v,
        )
    });
    let tower = |index: i32| {
        let x = 90.0 * index as f32;
        Shape::block(
            [x, x + 50.0],
            [0.0, 30.0 + 19.0 * index as f32],
            [x, x + 50.0],
        )
    };
    let city = (0..14)
        .map(tower)
        .chain([Shape::block([0.0, 1300.0], [-1.0, 0.0], [0.0, 1300.0])])
        .collect();
    let board = Shape::block([-8.0, 8.0], [-6.0, 4.0], [-0.2, 0.0]);
    let shelf = Shape::block([-8.0, 8.0], [-6.0, 4.0], [-2.0, 2.0]);
    for shape in [hills, city, board, shelf] {
        assert_eq!(hints(&shape), [""; 0]);
    }
}

#[test_with::env(ARCSTEP_CORPUS)]
#[test]
fn no_file_of_the_corpus_gets_a_hint() {
    let mut options = LoadOptions::default();
    options.textures = false;
    for (path, _) in corpus("") {
        let level = Level::open(&path, &options).unwrap();
        assert!(
            !level
                .warnings()
                .iter()
                .any(|warning| warning.contains("use --")),
            "{path:?}: {:?}",
            level.warnings()
        );
    }
}
