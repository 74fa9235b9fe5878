//! Marks, anchors and the choice of a spawn.

use arcstep::glam::{Affine3A, Vec3};
use serde_json::{Value, json};

use crate::support::assert_near;
use crate::support::program::{TestDir, json_point};
use crate::support::test_level::*;
use crate::support::writer::{Gltf, Shape};

const THROW: &str = r#"{"from": [0, 1.2, 0], "velocity": [8, 0, 0]}"#;

pub fn info(file: &Gltf, options: &str) -> Value {
    TestDir::with_level(file)
        .run(&format!("info level.glb --json {options}"))
        .json()
}

#[test]
fn marks_come_from_names_extras_parents_and_the_command_line() {
    for (parent, child, options, hit, lands) in [
        (json!({}), "Deck", "", "Deck", true),
        (
            json!({"name": "Group_NoTeleport.002"}),
            "Deck",
            "",
            "Deck",
            false,
        ),
        (
            json!({"extras": {"noteleport": true}}),
            "Deck",
            "",
            "Deck",
            false,
        ),
        (
            json!({"extras": {"noteleport": false}}),
            "Deck",
            "",
            "Deck",
            true,
        ),
        (json!({}), "Deck", "--mark de*=noteleport", "Deck", false),
        (json!({"name": "x-nocol"}), "Deck", "", "Floor", true),
        (json!({"name": "x-nocol"}), "UCX_Deck", "", "UCX_Deck", true),
        (json!({}), "Deck-navmesh", "", "Floor", true),
        (json!({}), "Deck_LOD1", "", "Deck_LOD1", true),
        (json!({}), "Floor_LOD1", "", "Floor", true),
        (
            json!({"extras": {"layer": "fx"}}),
            "Deck",
            r#"--set arc.ignore_layers=["fx"]"#,
            "Floor",
            true,
        ),
    ] {
        let mut file = file_of(&[("Floor", floor())]);
        let mut parent = parent;
        let mesh = file.mesh(&bar([2.0, 6.0], [0.0, 0.1]), None);
        parent["children"] = json!([
            file.add("nodes", json!({"name": child, "mesh": mesh})),
            file.add("nodes", json!({"name": "Floor_LOD0"}))
        ]);
        file.root(parent.clone());
        let answer = TestDir::with_level(&file)
            .run_with_stdin(&format!("aim level.glb {options}"), THROW)
            .json();
        assert_eq!(
            (
                answer["hit"]["node"].as_str(),
                answer.get("refused").unwrap().is_null()
            ),
            (Some(hit), lands),
            "{parent} {child}"
        );
    }
}

#[test]
fn an_anchor_snaps_position_and_facing_only_over_a_clear_path() {
    let mut file = file_of(&[
        ("Floor", floor()),
        ("Ship-anchor", bar([-9.0, -8.0], [0.0, 1.0])),
    ]);
    file.marker("View-anchor", [4.5, 0.3, 0.0], 30.0);
    assert_eq!(
        info(&file, "")["anchors"].as_array().unwrap().len(),
        1,
        "a ship's anchor is a thing"
    );
    let script = "{\"for\": 0.2, \"right\": {\"pos\": [0, 1.2, 0]}}\n\
     {\"for\": 0.3, \"right\": {\"trigger\": 1}}";
    let end = TestDir::with_level(&file)
        .run_with_stdin(
            "replay - level.glb --spawn 0,0,0,-90 --set arc.speed=8",
            script,
        )
        .json();
    assert_near(json_point(&end["feet"]), (4.5, 0.0, 0.0), 1e-4);
    assert!((end["yaw"].as_f64().unwrap() - 30.0).abs() < 1e-3);
    file.object("Pane", &sheet((4.23, 0.0), (4.23, 3.0)), None);
    assert_near(
        json_point(
            &TestDir::with_level(&file)
                .run_with_stdin("aim level.glb", THROW)
                .json()["landing"],
        ),
        (3.957, 0.0, 0.0),
        1e-3,
    );
}

#[test]
fn a_node_named_spawn_takes_priority_and_spawn_extensions_count() {
    for marker in [
        json!({"name": "Spawn"}),
        json!({"extensions": {"OMI_spawn_point": {}}}),
        json!({"extensions": {"MOZ_hubs_components": {"spawn-point": {}}}}),
    ] {
        let mut file = file_of(&[("Floor", floor())]);
        let mut marker = marker;
        if marker["name"].is_string() {
            file.marker("First_spawn", [9.0, 0.0, 9.0], 0.0);
        }
        marker["translation"] = json!([3, 1, -2]);
        file.root(marker);
        file.marker("Last_spawn", [9.0, 0.0, 9.0], 0.0);
        assert_near(
            json_point(&info(&file, "--scale 2")["spawn"]["feet"]),
            (6.0, 0.0, -4.0),
            1e-5,
        );
    }
}

#[test]
fn bad_marks_and_markers_warn_by_name_and_the_spawn_is_still_valid() {
    let mut file = file_of(&[
        ("Floor-noteleprot", floor()),
        ("Block", bar([-2.0, 2.0], [0.0, 5.0])),
        ("Odd-nocol-colonly", floor()),
    ]);
    file.marker("Tight-spawn", [1.9, 0.0, 0.0], 0.0);
    file.marker("Tight-anchor", [2.1, 0.0, 0.0], 0.0);
    let info = info(&file, "--mark Block=solidd --mark Nothing=nocol");
    for name in [
        "Floor-noteleprot",
        "Odd-nocol-colonly",
        "Tight-spawn",
        "Tight-anchor",
        "solidd",
        "Nothing",
    ] {
        assert!(
            info["warnings"].to_string().contains(name),
            "{name}: {info}"
        );
    }
    assert!((2.25..2.6).contains(&json_point(&info["spawn"]["feet"]).x));
}

#[test]
fn the_automatic_spawn_is_on_the_main_ground() {
    let mut dome = Shape::sphere(60.0, 24);
    for triangle in &mut dome.triangles {
        triangle.swap(0, 1);
    }
    let posts = [-19.0, 18.0]
        .into_iter()
        .flat_map(|x| [-19.0, 18.0].map(|z| Shape::block([x, x + 1.0], [0.0, 4.0], [z, z + 1.0])));
    let roofed = posts
        .chain([Shape::block([-22.0, 22.0], [4.0, 4.3], [-22.0, 22.0])])
        .collect();
    let sea = sheet((-30.0, -1.5), (30.0, -1.5));
    for (thing, clear_of) in [
        (dome, 0.0),
        (roofed, 0.0),
        (Shape::block([-16.0, 16.0], [0.0, 6.0], [-16.0, 16.0]), 16.0),
        (sea, 0.0),
    ] {
        for variant in level_variants()
            .into_iter()
            .filter(|variant| !variant.instanced && !variant.flipped_winding)
        {
            let level = TestLevel::new(
                &[
                    ("Floor", floor()),
                    ("Stairs", stairs()),
                    ("Thing", thing.clone()),
                ],
                variant,
            );
            let feet = level.to_local(
                arcstep::Judge::new(level.world.clone(), settings(""))
                    .unwrap()
                    .start(None)
                    .unwrap()
                    .feet,
            );
            assert!(
                (-1e-3..1.81).contains(&feet.y) && feet.abs().max_element() >= clear_of,
                "{feet} {variant:?} {clear_of}"
            );
        }
    }
}

#[test]
fn wrong_units_and_axes_get_a_hint_and_a_level_without_ground_gets_a_plane() {
    let yard: Shape = [floor(), stairs(), bar([-9.0, -8.0], [0.0, 3.0])]
        .into_iter()
        .collect();
    for (transform, hint, remedy) in [
        (
            Affine3A::from_scale(Vec3::splat(100.0)),
            "--scale 0.01",
            "--scale 0.01",
        ),
        (
            Affine3A::from_rotation_x(90f32.to_radians()),
            "--up z",
            "--up z",
        ),
    ] {
        let file = file_of(&[("Yard", yard.clone().transformed(transform))]);
        assert!(
            info(&file, "")["warnings"].to_string().contains(hint),
            "{hint}"
        );
        assert_eq!(info(&file, remedy)["warnings"], json!([]));
        assert_near(
            json_point(&info(&file, remedy)["bounds"]["max"]),
            (20.0, 3.0, 20.0),
            1e-3,
        );
    }
    let poster = file_of(&[("Poster", sheet((0.0, 0.0), (0.0, 2.0)))]);
    let start = json_point(&info(&poster, "")["spawn"]["feet"]);
    let tour = TestDir::with_level(&poster).run("level.glb --mode tour");
    tour.assert_exit(0, &["ground plane"]);
    assert!(tour.stdout.starts_with(&format!(
        "start at ({:.2}, {:.2}, {:.2})",
        start.x, start.y, start.z
    )));
    assert!(tour.stdout.contains("hop 10"));
}

#[test]
fn the_starts_of_unreal_and_quake_are_spawns() {
    for name in [
        "PlayerStart",
        "PlayerStart_2",
        "PlayerStart (1)",
        "info_player_start",
        "info_player_start.001",
    ] {
        let mut file = file_of(&[("Floor", floor())]);
        file.marker(name, [3.0, 0.9, -7.0], 0.0);
        assert_near(
            json_point(&info(&file, "")["spawn"]["feet"]),
            (3.0, 0.0, -7.0),
            1e-5,
        );
    }
}

#[test]
fn a_node_named_teleport_gives_no_warning() {
    for (name, warnings) in [
        ("teleport", 0),
        ("Pad_Teleport.001", 0),
        ("PlayerStats", 0),
        ("Lava_no_teleport", 1),
    ] {
        let info = info(&file_of(&[(name, floor())]), "");
        assert_eq!(
            info["warnings"].as_array().unwrap().len(),
            warnings,
            "{name}"
        );
    }
}

#[test]
fn a_mark_on_the_command_line_matches_meshes_materials_and_ifc_classes() {
    let mut file = file_of(&[("Floor", floor())]);
    let parts = [("Paint", [2.0, 2.1]), ("Brick", [3.0, 3.1])].map(|(name, x)| {
        let material = file.add("materials", json!({"name": name}));
        file.primitive(&bar(x, [0.0, 3.0]), Some(material))
    });
    let mesh = file.add("meshes", json!({"name": "Screens", "primitives": parts}));
    file.root(json!({"name": "Thing", "mesh": mesh, "extras": {"ifcClass": "IfcCovering"}}));
    let folder = TestDir::with_level(&file);
    for (mark, x) in [
        ("Brick=nocol", 2.0),
        ("pai*=nocol", 3.0),
        ("Screens=noimp", 3.957),
        ("IfcCovering=nocol", 3.957),
        ("Screens=door", 3.957),
        ("Paint=door", 2.0),
    ] {
        let run = folder.run_with_stdin(&format!("aim level.glb --mark {mark}"), THROW);
        assert!(
            (json_point(&run.json()["hit"]["point"]).x - x).abs() < 1e-3,
            "{mark}"
        );
        assert!(!run.stderr.contains("such a name"), "{}", run.stderr);
    }
}
