//! Things that are loose from the first frame.

use arcstep::glam::Affine3A;

use super::*;
use crate::support::program::names;
use crate::support::test_level::{bar, sheet};
use crate::support::{assert_near, env_path, random_between};

const KHR: &str = "KHR_physics_rigid_bodies";

/// Adds a cube of 0.2 m that is a body with this motion, and with this shape if it is not null.
fn add_body(
    file: &mut Gltf,
    name: &str,
    at: impl Into<Vec3>,
    motion: Value,
    shape: Value,
) -> usize {
    let node = add(file, name, &cube(0.2), at);
    let mut body = json!({"motion": motion});
    if !shape.is_null() {
        let shapes = &mut file.json["extensions"]["KHR_implicit_shapes"]["shapes"];
        let mut all = shapes.as_array().cloned().unwrap_or_default();
        body["collider"] = json!({"geometry": {"shape": all.len()}});
        all.push(shape);
        *shapes = all.into();
    }
    file.json["nodes"][node]["extensions"][KHR] = body;
    node
}

#[test]
fn a_rigid_node_falls_at_any_frame_rate_unless_physics_is_off() {
    let mut file = table_top();
    add(&mut file, "Crate-rigid", &cube(0.3), (0.5, 1.45, -0.7));
    for hz in [20, 90, 144] {
        let events = replay(&file, &format!("--hz {hz}"), [wait(3.0)]);
        assert_eq!(of_kind(&events, "rest").len(), 1);
        assert_near(rest_of(&events, "Crate-rigid"), (0.5, 0.95, -0.7), 0.01);
    }
    assert!(
        of_kind(
            &replay(&file, "--set level.physics=off", [wait(3.0)]),
            "rest"
        )
        .is_empty()
    );
    assert!(
        of_kind(
            &replay(&file, "", [json!({"version": 1}), wait(3.0)]),
            "rest"
        )
        .is_empty()
    );

    let folder = TestDir::with_level(&file);
    assert_eq!(
        names(&folder.run("info level.glb --json").json()["loose"]),
        ["Crate-rigid"]
    );
    assert_near(
        json_point(&folder.drop_at("level.glb", [0.5, 3.0, -0.7])["hit"]["point"]),
        (0.5, 1.6, -0.7),
        1e-4,
    );
}

#[test]
fn a_stack_of_ten_stands_for_a_minute() {
    let mut file = yard();
    let place = |index: u8| vec3(3.0, 0.15 + 0.3 * f32::from(index), 0.0);
    for index in 0..10 {
        add(
            &mut file,
            &format!("{index}-rigid"),
            &cube(0.3),
            place(index),
        );
    }
    let events = replay(&file, "", [wait(60.0)]);
    assert_eq!(of_kind(&events, "rest").len(), 10);
    for index in 0..10 {
        assert_near(
            rest_of(&events, &format!("{index}-rigid")),
            place(index),
            0.025,
        );
    }
}

#[test]
fn nothing_at_20_metres_a_second_passes_a_thin_wall() {
    let tall = [0.0, 30.0];
    for wall in [
        Shape::block([5.0, 5.05], tall, [-20.0, 20.0]),
        sheet((5.0, 0.0), (5.0, 30.0)),
        sheet((5.0, 30.0), (5.0, 0.0)),
    ] {
        let mut random = fastrand::Rng::with_seed(5);
        let mut between = |low, high| random_between(&mut random, low, high);
        let mut file = yard();
        file.object("Wall", &wall, None);
        // A pen, so that all of them come to rest.
        for side in [-5.1, 5.0] {
            file.object(
                "Side",
                &Shape::block([1.0, 9.0], tall, [side, side + 0.1]),
                None,
            );
        }
        file.object("Back", &bar([0.9, 1.0], tall), None);
        for index in 0..30u8 {
            let shape = match index % 3 {
                0 => cube(between(0.02, 0.3)),
                1 => Shape::sphere(between(0.01, 0.1), 12),
                _ => Shape::block([-0.15, 0.15], [-0.002, 0.002], [-0.1, 0.1]),
            };
            let at = (
                between(2.0, 4.5),
                1.0 + 0.4 * f32::from(index / 10),
                0.8 * f32::from(index % 10) - 4.0,
            );
            let node = add(&mut file, "Shot", &shape, at);
            let velocity = vec3(1.0, between(-0.3, 0.3), between(-0.3, 0.3)).normalize() * 20.0;
            let spin = [(); 3].map(|()| between(-20.0, 20.0));
            file.json["nodes"][node]["extensions"][KHR]["motion"] =
                json!({"linearVelocity": velocity, "angularVelocity": spin});
            file.json["nodes"][node]["name"] = index.to_string().into();
        }
        let events = replay(&file, "", [wait(40.0)]);
        for index in 0..30 {
            let at = rest_of(&events, &index.to_string());
            assert!(at.x < 5.0 && at.y > 0.0, "{index} rests at {at}");
        }
    }
}

#[test]
fn a_files_own_shapes_decide_how_high_a_body_rests() {
    let round = |kind: &str, height: f32, bottom: f32, top: f32| json!({"type": kind, kind: {"height": height, "radiusBottom": bottom, "radiusTop": top}});
    let shapes = [
        (json!({"type": "box", "box": {"size": [1, 0.6, 1]}}), 0.3),
        (json!({"type": "sphere", "sphere": {"radius": 0.4}}), 0.4),
        (round("cylinder", 0.5, 0.5, 0.5), 0.25),
        (round("cylinder", 0.7, 0.6, 0.2), 0.35),
        (round("capsule", 0.0, 0.45, 0.45), 0.45),
    ];
    let mut file = yard();
    for (index, (shape, _)) in (1u8..).zip(&shapes) {
        add_body(
            &mut file,
            &index.to_string(),
            (2.0 * f32::from(index), 1.0, 0.0),
            json!({"mass": 2}),
            shape.clone(),
        );
    }
    let shape = file.add(
        "nodes",
        json!({"extensions": {"OMI_physics_body": {"collider": {"shape": 0}}}}),
    );
    let godot = add(&mut file, "Godot", &cube(0.2), (-3.0, 1.0, 0.0));
    file.json["nodes"][godot]["children"] = json!([shape]);
    file.json["nodes"][godot]["extensions"]["OMI_physics_body"] =
        json!({"motion": {"type": "dynamic"}});
    file.json["extensions"]["OMI_physics_shape"] =
        json!({"shapes": [{"type": "box", "box": {"size": [1, 0.8, 1]}}]});

    let events = replay(&file, "", [wait(5.0)]);
    for (index, (_, height)) in (1u8..).zip(shapes) {
        assert_near(
            rest_of(&events, &index.to_string()),
            (2.0 * f32::from(index), height, 0.0),
            0.03,
        );
    }
    assert_near(rest_of(&events, "Godot"), (-3.0, 0.4, 0.0), 0.01);
}

#[test]
fn a_files_friction_decides_how_far_a_body_slides() {
    let mut file = yard();
    let frictions = [0.2, 0.5];
    let materials =
        frictions.map(|it| json!({"dynamicFriction": it, "frictionCombine": "minimum"}));
    file.json["extensions"][KHR]["physicsMaterials"] = json!(materials);
    for index in 0..2u8 {
        let flat = json!({"type": "box", "box": {"size": [0.5, 0.2, 0.5]}});
        let node = add_body(
            &mut file,
            &index.to_string(),
            (2.0, 0.1, 3.0 * f32::from(index)),
            json!({"linearVelocity": [4, 0, 0]}),
            flat,
        );
        file.json["nodes"][node]["extensions"][KHR]["collider"]["physicsMaterial"] = index.into();
    }
    let events = replay(&file, "", [wait(5.0)]);
    for (index, friction) in frictions.into_iter().enumerate() {
        let (slid, expected) = (
            rest_of(&events, &index.to_string()).x - 2.0,
            16.0 / (2.0 * 9.81 * friction),
        );
        assert!((slid / expected - 1.0).abs() < 0.1, "{slid} for {expected}");
    }
}

#[test]
fn a_thing_that_is_flush_with_its_table_stays_there_and_sleeps() {
    let mut file = yard();
    file.object(
        "Table",
        &Shape::block([2.0, 9.0], [0.75, 0.8], [-1.0, 1.0]),
        None,
    );
    let vase = Shape::lathe(&[(0.0, 0.0), (0.05, 0.0), (0.06, 0.2), (0.0, 0.2)], 32);
    let plate = Shape::lathe(&[(0.0, 0.0), (0.1, 0.0), (0.12, 0.02), (0.0, 0.02)], 48);
    let brick = Shape::block([-0.05, 0.05], [0.0, 0.07], [-0.1, 0.1]);
    let things = [
        (vase, 0.2),
        (plate, 0.02),
        (brick, 0.07),
        (
            sheet((-0.1, 0.0), (0.1, 0.0)).transformed(Affine3A::from_scale(vec3(1.0, 1.0, 0.03))),
            0.0,
        ),
    ];
    for (index, (shape, _)) in (3u8..).zip(&things) {
        add(
            &mut file,
            &format!("{index}-rigid"),
            shape,
            (f32::from(index), 0.8, 0.0),
        );
    }
    let events = replay(&file, "", [wait(2.0)]);
    for (index, (_, height)) in (3u8..).zip(things) {
        assert_near(
            rest_of(&events, &format!("{index}-rigid")),
            (f32::from(index), 0.8 + height / 2.0, 0.0),
            0.004,
        );
    }
}

#[test]
fn nothing_thin_sinks_into_a_floor_of_huge_triangles() {
    const COUNT: u8 = 100;

    let mut random = fastrand::Rng::with_seed(3);
    let mut between = |low, high| random_between(&mut random, low, high);
    let mut file = yard();
    file.object(
        "Plain",
        &Shape::block([-500.0, 500.0], [-1.0, 0.0], [21.0, 900.0]),
        None,
    );
    for index in 0..COUNT {
        let [x, y, z] = [0.2, 0.02, 0.01]
            .map(|most| between(0.002, most))
            .map(|half| [-half, half]);
        let node = add(
            &mut file,
            &index.to_string(),
            &Shape::block(x, y, z),
            (f32::from(index), 1.0, 40.0),
        );
        let [velocity, spin] = [3.0, 9.0].map(|most| [(); 3].map(|()| between(-most, most)));
        file.json["nodes"][node]["extensions"][KHR]["motion"] =
            json!({"linearVelocity": velocity, "angularVelocity": spin});
    }
    let events = replay(&file, "", [wait(20.0)]);
    for index in 0..COUNT {
        assert!(rest_of(&events, &index.to_string()).y > 0.001, "{index}");
    }
}

#[test]
fn a_box_slides_over_tiles_as_over_one_slab() {
    let mut file = yard();
    for tile in (0..40u8).map(|index| 2.0 + 0.25 * f32::from(index)) {
        file.object("Tile", &bar([tile, tile + 0.25], [0.0, 0.1]), None);
    }
    let flat = json!({"type": "box", "box": {"size": [0.4, 0.2, 0.4]}});
    add_body(
        &mut file,
        "Box",
        (2.5, 0.2, 0.0),
        json!({"linearVelocity": [6, 0, 0]}),
        flat,
    );
    assert_near(
        rest_of(&replay(&file, "", [wait(5.0)]), "Box"),
        (2.5 + 36.0 / (2.0 * 9.81 * 0.6), 0.2, 0.0),
        0.15,
    );
}

#[test]
fn a_mass_or_a_shape_that_makes_no_sense_is_a_warning_and_stands_still() {
    let sphere = |radius: Value| json!({"type": "sphere", "sphere": {"radius": radius}});
    let faults = [
        (json!({"mass": -1}), Value::Null),
        (json!({"mass": 0}), Value::Null),
        (json!({"mass": "heavy"}), Value::Null),
        (json!({"mass": 1e300}), Value::Null),
        (json!({"linearVelocity": [1, null, 0]}), Value::Null),
        (json!({"centerOfMass": [0, 500, 0]}), Value::Null),
        (json!({}), sphere(json!(-1))),
        (json!({}), sphere(json!(0))),
        (json!({}), sphere(json!(1e6))),
        (json!({}), json!({"type": "box", "box": {"size": [1]}})),
        (json!({}), json!({"type": "teapot"})),
    ];
    let mut file = yard();
    for (index, (motion, shape)) in (1u8..).zip(faults.clone()) {
        add_body(
            &mut file,
            &format!("Bad {index}"),
            (f32::from(index), 3.0, 0.0),
            motion,
            shape,
        );
    }
    let good = add_body(&mut file, "Good", (-3.0, 1.0, 0.0), json!({}), Value::Null);
    file.json["nodes"][good]["extensions"][KHR]["joint"] = json!({"connectedNode": 0});
    let info = TestDir::with_level(&file)
        .run("info level.glb --json")
        .json();
    assert_eq!(names(&info["loose"]), ["Good"]);
    let warnings = info["warnings"].as_array().unwrap();
    let is_said = |start: &str, end: &str| {
        warnings
            .iter()
            .flat_map(Value::as_str)
            .any(|it| it.starts_with(start) && it.ends_with(end))
    };
    for index in 1..=faults.len() {
        assert!(
            is_said(&format!("node `Bad {index}`"), "so it stands still"),
            "{index}: {warnings:?}"
        );
    }
    assert!(is_said("node `Good` has a joint", "not simulated"));
    assert_eq!(of_kind(&replay(&file, "", [wait(3.0)]), "rest").len(), 1);
}

#[test]
fn a_thing_rides_a_lift() {
    let mut file = yard();
    let lift = file.object(
        "Lift",
        &Shape::block([3.0, 5.0], [0.0, 0.1], [-1.0, 1.0]),
        None,
    );
    let stops = [
        [0.0; 3],
        [0.0; 3],
        [0.0, 2.0, 0.0],
        [2.0, 2.0, 0.0],
        [2.0, 2.0, 0.0],
        [0.0; 3],
    ];
    file.animate(
        lift,
        "translation",
        "LINEAR",
        &[0.0, 2.0, 5.0, 9.0, 15.0, 20.0],
        &stops,
    );
    add(&mut file, "Crate-rigid", &cube(0.3), (4.0, 0.25, 0.0));
    assert_near(
        rest_of(&replay(&file, "", [wait(14.0)]), "Crate-rigid"),
        (6.0, 2.25, 0.0),
        0.08,
    );
}

#[test]
fn a_thing_that_leaves_the_world_comes_back_to_its_place() {
    let mut file = yard();
    add_body(
        &mut file,
        "Shot",
        (18.0, 0.5, 0.0),
        json!({"linearVelocity": [15, 2, 0]}),
        Value::Null,
    );
    assert_near(
        rest_of(&replay(&file, "", [wait(6.0)]), "Shot"),
        (18.0, 0.1, 0.0),
        0.02,
    );
}

#[test_with::env(ARCSTEP_PHYSICS)]
#[test]
fn every_body_of_the_physics_samples_is_simulated_and_none_sinks() {
    let source = env_path("ARCSTEP_PHYSICS");
    for (name, count) in [("ShapeTypes.glb", 9), ("Materials_Friction.glb", 2)] {
        let sample = std::fs::read(source.join(name)).unwrap();
        let mut ground = Gltf::default();
        ground.object(
            "Ground",
            &Shape::block([-300.0, 300.0], [-6.0, -5.0], [-300.0, 300.0]),
            None,
        );
        let folder = TestDir::with_level(&ground);
        folder.write(name, sample);
        let info = folder.run(&format!("info {name} --json")).json();
        assert_eq!(names(&info["loose"]).len(), count);
        let events = folder
            .run_with_stdin(
                &format!("replay - {name} level.glb --spawn 100,-5,100"),
                script([wait(60.0)]),
            )
            .lines();
        for body in names(&info["loose"]) {
            assert!(rest_of(&events, body).y > -4.9, "{body}");
        }
    }
}

#[test]
fn a_weightless_thing_that_drifts_away_comes_back() {
    let mut file = yard();
    add_body(
        &mut file,
        "Balloon",
        (3.0, 1.0, 0.0),
        json!({"gravityFactor": 0, "linearVelocity": [0, 15, 0]}),
        Value::Null,
    );
    assert_near(
        rest_of(&replay(&file, "", [wait(10.0)]), "Balloon"),
        (3.0, 1.0, 0.0),
        0.02,
    );
}

#[test]
fn what_is_asleep_waits_through_marks_and_the_fall_of_others() {
    let mut file = table_top();
    let lamp = add(&mut file, "Lamp-rigid", &cube(0.3), (5.0, 2.0, 0.0));
    file.json["nodes"][lamp]["extras"]["asleep"] = true.into();
    add(&mut file, "Crate-rigid", &cube(0.3), (0.5, 1.45, -0.7));
    let hide = json!({"for": 3, "chose": [{"mark": ["Table", "noimp"]}]});
    let events = replay(&file, "", [wait(2.0), hide]);
    assert_eq!(
        Vec::from_iter(of_kind(&events, "rest").iter().map(|it| &it["node"])),
        ["Crate-rigid"; 2]
    );
}
