//! A building at map coordinates, far from the origin, behaves like one at the origin.

use arcstep::glam::{DVec3, Vec3};
use arcstep::{Input, Level, LoadOptions, Place, Settings, Simulation, World};
use serde_json::{Value, json};

use crate::pictures::NO_HANDS;
use crate::support::program::{TestDir, json_lines};
use crate::support::test_level::*;
use crate::support::writer::{Gltf, Shape};

const SITE: DVec3 = DVec3::new(500_000.25, 310.5, -5_200_000.75);

fn building() -> Gltf {
    let pit = Shape::block([-30.0, -20.0], [-9.0, -8.0], [-5.0, 5.0]);
    let mut file = file_of(&[
        ("Floor", floor()),
        ("Stairs", stairs()),
        ("Wall", bar([-4.1, -4.0], [0.0, 3.0])),
        ("Pit", pit),
    ]);
    file.marker("spawn", [0.13, 0.0, 7.31], 20.0);
    file.marker("View-anchor", [6.07, 1.8, 0.0], 90.0);
    file.json["extensions"]["KHR_lights_punctual"]["lights"] =
        json!([{"type": "point", "intensity": 30}]);
    file.root(json!({
        "translation": [0.4, 1.3, 3.3],
        "extensions": {"KHR_lights_punctual": {"light": 0}},
    }));
    file
}

fn with_parent(mut file: Gltf, mut parent: Value) -> Gltf {
    parent["children"] = std::mem::replace(&mut file.json["scenes"][0]["nodes"], json!([]));
    file.root(parent);
    file
}

/// The building at `SITE`, in each form that exporters use to put it there, with the options that
/// it needs.
fn far_buildings() -> [(Gltf, &'static str); 4] {
    let mut cesium = building();
    cesium.json["extensions"]["CESIUM_RTC"] = json!({"center": SITE});
    cesium.json["extensionsRequired"] = json!(["CESIUM_RTC"]);
    // Survey data is Z-up, and a rotation at the root makes it Y-up for glTF.
    let half = std::f32::consts::FRAC_1_SQRT_2;
    let surveyed =
        json!({"translation": [SITE.x, -SITE.z, SITE.y], "rotation": [half, 0, 0, half]});
    let turned = with_parent(
        with_parent(building(), surveyed),
        json!({"rotation": [-half, 0, 0, half]}),
    );
    let in_millimetres = json!({"translation": SITE * 1000.0, "scale": [1000, 1000, 1000]});
    [
        (with_parent(building(), json!({"translation": SITE})), ""),
        (cesium, ""),
        (turned, ""),
        (with_parent(building(), in_millimetres), "--scale 0.001"),
    ]
}

/// Asserts that two JSON values are equal to a millimetre, once `SITE` is subtracted from every far
/// point.
#[track_caller]
fn assert_same(far: &Value, near: &Value, key: &str) {
    let is_point = ["feet", "head", "landing", "point", "at", "min", "max"].contains(&key);
    match (far, near) {
        (Value::Array(_), _) if is_point => {
            let [far, near] =
                [far, near].map(|point| serde_json::from_value::<DVec3>(point.clone()).unwrap());
            assert!(
                (far - SITE).abs_diff_eq(near, 1e-3),
                "{key}: {far} against {near}"
            );
        }
        (Value::Array(far), Value::Array(near)) => {
            assert_eq!(far.len(), near.len(), "{key}");
            for (far, near) in far.iter().zip(near) {
                assert_same(far, near, key);
            }
        }
        (Value::Object(fields), _) => {
            for (key, value) in fields {
                assert_same(value, &near[key], key);
            }
        }
        (Value::Number(far), Value::Number(near)) => {
            assert!(
                (far.as_f64().unwrap() - near.as_f64().unwrap()).abs() < 1e-3,
                "{key}: {far} against {near}"
            );
        }
        _ => assert_eq!(far, near, "{key}"),
    }
}

#[test]
fn info_aim_and_replay_match_those_at_the_origin() {
    let script = r#"{"for": 1, "left": {"stick": [0, 1]}}
        {"for": 0.4, "left": {"stick": [0, 0]}, "right": {"trigger": 1, "yaw": -60, "pitch": 10}}
        {"for": 0.4, "next_anchor": true}
        {"for": 6, "left": {"stick": [0, 1]}}"#;
    let answers = |file: &Gltf, options: &str, site: DVec3| {
        let folder = TestDir::with_level(file);
        let throw = json!({"from": site + DVec3::new(0.013, 1.2, 0.021), "velocity": [8, 1, 0]});
        let [x, y, z] = (site + DVec3::new(1.234, 0.0, -9.876)).to_array();
        json!([
            folder
                .run(&format!("info level.glb --json {options}"))
                .json(),
            folder
                .run(&format!(
                    "info level.glb --json {options} --spawn {x},{y},{z}"
                ))
                .json(),
            folder
                .run_with_stdin(&format!("aim level.glb {options}"), throw.to_string())
                .json(),
            folder
                .run_with_stdin(&format!("replay - level.glb {options}"), script)
                .lines(),
        ])
    };
    let near = answers(&building(), "", DVec3::ZERO);
    for (file, options) in far_buildings() {
        assert_same(&answers(&file, options, SITE), &near, "");
    }
}

#[test]
fn the_audit_matches_that_at_the_origin() {
    let audit = |file: &Gltf| {
        let output =
            TestDir::with_level(file).run("audit level.glb --json --check --set audit.radius=26");
        output.assert_exit(1, &["1 traps"]);
        json_lines(&output.stdout).remove(0)
    };
    let [(far, _), ..] = far_buildings();
    let far = audit(&far);
    let near = audit(&building());
    for area in ["reachable_m2", "trapped_m2"] {
        assert!(
            (far[area].as_f64().unwrap() / near[area].as_f64().unwrap() - 1.0).abs() < 0.01,
            "{far} {near}"
        );
    }
    let trap: DVec3 = serde_json::from_value(far["traps"][0]["at"].clone()).unwrap();
    assert!(
        (trap - SITE).abs_diff_eq(DVec3::new(-22.5, -8.0, 0.0), 1.5),
        "{trap}"
    );
}

#[test]
fn a_recording_uses_the_coordinates_of_the_file_and_replays() {
    let [(file, _), ..] = far_buildings();
    let folder = TestDir::with_level(&file);
    let tour = folder.run("level.glb --mode tour --record run --events events");
    assert!(
        tour.stdout
            .starts_with("start at (500000.38, 310.50, -5199993.44)"),
        "{}",
        tour.stdout
    );
    assert!(
        (json_lines(&folder.read("run"))[0]["start"][2]
            .as_f64()
            .unwrap()
            + 5_199_993.44)
            .abs()
            < 1e-4
    );
    assert_eq!(
        folder.run("replay run level.glb").lines(),
        json_lines(&folder.read("events"))
    );
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn the_rendered_image_matches_that_at_the_origin() {
    let render = |file: &Gltf| {
        let folder = TestDir::with_level(file);
        folder
            .run_with_stdin(
                "replay - level.glb --shot shot.png --size 200x200",
                NO_HANDS,
            )
            .assert_exit(0, &[]);
        image::open(folder.path("shot.png"))
            .unwrap()
            .into_rgb8()
            .into_raw()
    };
    let [(file, _), ..] = far_buildings();
    let near = render(&building());
    let differing = render(&file)
        .iter()
        .zip(&near)
        .filter(|(a, b)| a.abs_diff(**b) > 24)
        .count();
    assert!(differing < near.len() / 200, "{differing}");
}

fn rebased_world(file: &Gltf) -> World {
    let mut options = LoadOptions::default();
    options.near_origin = true;
    World::new(&Level::from_bytes(&file.glb(), &options).unwrap())
}

#[test]
fn the_library_keeps_the_coordinates_of_the_file_unless_near_origin_is_set() {
    let [(mut file, _), ..] = far_buildings();
    // A cube that was forgotten at the origin.
    file.object(
        "Stray",
        &Shape::block([0.0, 1.0], [0.0, 1.0], [0.0, 1.0]),
        None,
    );
    let anchor = SITE + DVec3::new(6.07, 1.8, 0.0);
    let unshifted = world_of(&file);
    assert_eq!(unshifted.origin(), DVec3::ZERO);
    assert_eq!(unshifted.anchors()[0].place.feet, anchor.as_vec3());
    let world = rebased_world(&file);
    assert!(world.origin().distance(SITE) < 20.0);
    assert!((world.origin() + world.anchors()[0].place.feet.as_dvec3()).abs_diff_eq(anchor, 1e-5));
    assert_eq!(rebased_world(&building()).origin(), DVec3::ZERO);
}

#[test]
fn map_coordinates_may_be_in_the_vertices_of_a_shared_mesh() {
    let mut file = file_of(&[("Floor", floor().translated(500_000.0, 0.0, 5_000_000.0))]);
    file.root(json!({"mesh": 0, "translation": [40.01, 0, 0]}));
    let world = rebased_world(&file);
    let east = world
        .triangles()
        .flatten()
        .map(|corner| corner.x)
        .fold(f32::MIN, f32::max);
    assert!((world.origin().x + f64::from(east) - 500_060.01).abs() < 1e-4);
}

#[test]
fn the_player_stays_put_when_a_reload_shifts_the_origin() {
    let [(file, _), ..] = far_buildings();
    let mut larger = building();
    larger.object(
        "Dome",
        &Shape::sphere(3.0, 40).translated(60.0, 9.0, 0.0),
        None,
    );
    let larger = rebased_world(&with_parent(larger, json!({"translation": SITE})));
    let mut player = Simulation::new(rebased_world(&file), Settings::default()).unwrap();
    let in_file = |player: &mut Simulation| {
        for _ in 0..40 {
            player.step(&Input::default(), FRAME);
        }
        player.judge().world().origin() + player.output().stance.head.as_dvec3()
    };
    let start = in_file(&mut player);
    let aside = Place::new(player.start().feet + Vec3::Z * 3.0, 0.0);
    player
        .go_to(aside, player.settings().teleport.transition)
        .unwrap();
    let before = in_file(&mut player);
    let old = player.set_world(larger, None).unwrap();
    assert!(old.origin().distance(player.judge().world().origin()) > 30.0);
    assert!(in_file(&mut player).abs_diff_eq(before, 1e-4));
    player.undo();
    assert!(in_file(&mut player).abs_diff_eq(start, 1e-4));
}

#[test]
fn precision_is_kept_at_the_spawn_even_if_most_geometry_is_elsewhere() {
    let walked = |file: &Gltf, options: &str| {
        let events = TestDir::with_level(file)
            .run_with_stdin(
                &format!("replay - level.glb {options}"),
                r#"{"for": 2, "left": {"stick": [0, 1]}}"#,
            )
            .lines();
        let feet = |event: &Value| serde_json::from_value::<DVec3>(event["feet"].clone()).unwrap();
        feet(&events[0]).distance(feet(&events[events.len() - 1]))
    };
    let [(mut file, _), ..] = far_buildings();
    file.object("Stray", &Shape::sphere(1.0, 40), None);
    let near = walked(&building(), "");
    assert!((walked(&file, "") - near).abs() < 1e-3);
    file.json["nodes"][4]["name"] = json!("no mark");
    assert!((walked(&file, "--spawn 500000,310.5,-5199993") - near).abs() < 1e-3);
}

#[test]
fn an_audit_that_reaches_nothing_fails_its_check() {
    let file = file_of(&[("Poster", sheet((0.0, 0.0), (0.0, 2.0)))]);
    TestDir::with_level(&file)
        .run("audit level.glb --check")
        .assert_exit(1, &["no ground"]);
}
