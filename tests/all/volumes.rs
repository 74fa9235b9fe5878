//! Volumes that are not physical, which are left out: IFC's spaces and openings, and triggers.

use arcstep::glam::{Affine3A, Vec3, vec3};
use serde_json::{Value, json};

use crate::markup::info;
use crate::support::lighting::{mean_difference, screenshot_of};
use crate::support::test_level::*;
use crate::support::writer::{Gltf, Shape};

fn alpha(alpha: f32) -> Value {
    json!({"alphaMode": "BLEND", "pbrMetallicRoughness": {"baseColorFactor": [1, 0.5, 0, alpha]}})
}

fn volume() -> Shape {
    bar([2.0, 3.0], [0.0, 3.0])
}

/// A floor, and a shape with this node and material.
fn level_with(shape: &Shape, mut node: Value, material: Value) -> Gltf {
    let mut file = file_of(&[("Floor", floor())]);
    let material = file.add("materials", material);
    node["mesh"] = file.mesh(shape, Some(material)).into();
    file.root(node);
    file
}

/// Checks whether a throw and a walk along +X get past x = 3, in every variant.
#[track_caller]
fn assert_passes(file: &Gltf, passes: bool) {
    for level in TestLevel::variants_of_file(file) {
        let hit = level.throw("", HAND, HAND, LEVEL_THROW).hit.unwrap();
        assert_eq!(hit.x > 3.5, passes, "{hit} in {}", file.json["nodes"]);
        let mut player = level.player("", Vec3::ZERO);
        player.input.left.stick = (0.0, 1.0).into();
        player.run_for(2.0);
        assert_eq!(player.feet().x > 3.5, passes);
    }
}

fn left_out(file: &Gltf, options: &str) -> Vec<String> {
    let info = info(file, options);
    let entries = info["left_out"].as_array().unwrap().iter();
    entries
        .map(|it| format!("{} {}", it["name"].as_str().unwrap(), it["why"]))
        .collect()
}

#[test]
fn ifc_spaces_and_openings_are_left_out_by_name_material_or_class() {
    for (node, material, class) in [
        (json!({"name": "IfcSpace/Kitchen"}), "", Some("IfcSpace")),
        (
            json!({"name": "12_IFCOPENINGELEMENT"}),
            "",
            Some("IfcOpeningElement"),
        ),
        (json!({"name": "Kitchen"}), "IfcSpace.001", Some("IfcSpace")),
        (
            json!({"name": "Hall", "extras": {"ifcClass": "IfcSpace"}}),
            "",
            Some("IfcSpace"),
        ),
        (
            json!({"name": "Desk", "extras": {"container": "IfcSpace"}}),
            "",
            None,
        ),
        (
            json!({"name": "IfcSpaceHeater/Radiator"}),
            "IfcSpaceHeater",
            None,
        ),
        (json!({"name": "IfcSpace-colonly"}), "", None),
    ] {
        let file = level_with(&volume(), node.clone(), json!({"name": material}));
        assert_passes(&file, class.is_some());
        let listed = left_out(&file, "");
        assert_eq!(listed.len(), usize::from(class.is_some()));
        for (entry, class) in listed.iter().zip(class) {
            assert!(entry.starts_with(node["name"].as_str().unwrap()) && entry.contains(class));
        }
    }
}

#[test]
fn the_furniture_in_a_space_stays() {
    let mut file = file_of(&[("Floor", floor())]);
    let [space, shelf] = [bar([1.0, 6.0], [0.0, 3.0]), volume()].map(|it| file.mesh(&it, None));
    let shelf = file.add("nodes", json!({"name": "Shelf", "mesh": shelf}));
    file.root(json!({"name": "IfcSpace", "mesh": space, "children": [shelf]}));
    for level in TestLevel::variants_of_file(&file) {
        let hit = level.throw("", HAND, HAND, LEVEL_THROW).hit.unwrap();
        assert!((hit.x - 2.0).abs() < 1e-3, "{hit}");
    }
}

#[test]
fn a_door_is_found_inside_its_opening() {
    let part = |y, z| Shape::block([1.9, 2.1], y, z);
    let wall = [
        part([0.0, 3.0], [-5.0, -0.45]),
        part([0.0, 3.0], [0.45, 5.0]),
        part([2.1, 3.0], [-0.45, 0.45]),
    ];
    let file = file_of(&[
        ("Floor", floor()),
        ("IfcWall", wall.into_iter().collect()),
        (
            "IfcDoor",
            Shape::block([1.98, 2.02], [0.0, 2.1], [-0.44, 0.44]),
        ),
        (
            "IfcOpeningElement",
            Shape::block([1.85, 2.15], [0.0, 2.1], [-0.45, 0.45]),
        ),
    ]);
    for level in TestLevel::variants_of_file(&file) {
        assert_eq!(level.world.doors().len(), 1);
        assert!(
            level
                .throw("level.doors=open", HAND, HAND, LEVEL_THROW)
                .landing
                .unwrap()
                .x
                > 3.5
        );
    }
}

#[test]
fn only_a_thick_closed_volume_of_alpha_0_is_a_trigger() {
    let mut lidless = volume();
    lidless.triangles.truncate(10);
    let two_thin_walls = Shape::from_iter([2.0, 2.8].map(|x| bar([x, x + 0.2], [0.0, 3.0])));
    for (shape, name, opacity, is_trigger) in [
        (volume(), "Zone", 0.0, true),
        (bar([2.0, 3.0], [0.5, 3.0]), "Zone", 0.0, true),
        (
            Shape::sphere(1.0, 16).translated(2.5, 1.0, 0.0),
            "Zone",
            0.0,
            true,
        ),
        (volume(), "Zone", 0.1, false),
        (volume(), "Zone-colonly", 0.0, false),
        (volume(), "BoxCollider", 0.0, false),
        (volume(), "InvisibleWall", 0.0, false),
        (bar([2.0, 2.3], [0.0, 3.0]), "Zone", 0.0, false),
        (two_thin_walls, "Zone", 0.0, false),
        (lidless, "Zone", 0.0, false),
    ] {
        let file = level_with(&shape, json!({"name": name}), alpha(opacity));
        assert_passes(&file, is_trigger);
        assert_eq!(left_out(&file, "").len(), usize::from(is_trigger));
    }
    let marked = level_with(&volume(), json!({"name": "Zone"}), alpha(0.0));
    assert!(left_out(&marked, "--mark Zone=colonly").is_empty());
}

#[test]
fn an_invisible_volume_that_is_the_only_ground_stays() {
    let mut file = file_of(&[
        ("Bank", bar([-3.0, 1.0], [-1.0, 0.0])),
        ("Abyss", bar([-3.0, 20.0], [-31.0, -30.0])),
    ]);
    let invisible = file.add("materials", alpha(0.0));
    file.object("Span", &bar([0.5, 12.0], [-1.0, 0.0]), Some(invisible));
    file.object("Zone", &bar([2.0, 3.0], [0.0, 3.0]), Some(invisible));
    assert_passes(&file, true);
    for level in TestLevel::variants_of_file(&file) {
        assert!(
            level
                .throw("", HAND, HAND, LEVEL_THROW)
                .landing
                .unwrap()
                .y
                .abs()
                < 1e-3
        );
    }
}

#[test]
fn thousands_of_triggers_over_a_terrain_are_all_left_out() {
    let terrain = Shape::surface(200, 200, |u, v| {
        vec3(500.0 * u, (40.0 * u).sin(), -500.0 * v)
    });
    let mut file = file_of(&[("Terrain", terrain)]);
    let invisible = file.add("materials", alpha(0.0));
    let cube = Shape::block([-1.0, 1.0], [-1.0, 3.0], [-1.0, 1.0])
        .transformed(Affine3A::from_rotation_y(0.3));
    let mesh = file.mesh(&cube, Some(invisible));
    for index in 0..2500 {
        file.root(
            json!({"mesh": mesh, "translation": [5 + index % 50 * 10, 0, -5 - index / 50 * 10]}),
        );
    }
    assert_eq!(world_of(&file).triangles().count(), 2 * 200 * 200);
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_trigger_changes_no_light() {
    let mut file = file_of(&[("Floor", floor()), ("Wall", bar([1.5, 1.7], [0.0, 3.0]))]);
    file.marker("spawn", [0.0; 3], 0.0);
    let without = screenshot_of(&file, 0.0, "");
    let invisible = file.add("materials", alpha(0.0));
    file.object(
        "Zone",
        &Shape::block([-1.5, 1.5], [0.0, 3.0], [-4.0, -2.0]),
        Some(invisible),
    );
    assert_eq!(
        mean_difference(&without, &screenshot_of(&file, 0.0, "")),
        0.0
    );
}
