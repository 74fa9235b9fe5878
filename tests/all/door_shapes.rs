//! Doors made of several nodes, and walls with the same structure.

use arcstep::glam::{Quat, Vec3, vec3};
use arcstep::{LayerMask, Parabola, Pose};
use serde_json::json;

use crate::cases_doors::doorway;
use crate::cases_riding::{shuttle, with_mover};
use crate::support::test_level::*;
use crate::support::writer::{Gltf, Shape};

/// A thin panel in the plane x = 3.
fn panel(y: [f32; 2], z: [f32; 2]) -> Shape {
    Shape::block([2.98, 3.02], y, z)
}

fn leaf() -> Shape {
    panel([0.0, 2.1], [-0.5, 0.5])
}

/// A level with a node hierarchy, and the index of its first node. Each entry is a name, a mesh,
/// and the position of its parent in the list.
fn hierarchy(nodes: &[(&str, Option<Shape>, Option<usize>)]) -> (Gltf, usize) {
    let mut file = file_of(&[("Floor", floor())]);
    let mut indices = Vec::new();
    for (name, shape, parent) in nodes {
        let mut node = json!({"name": name, "children": []});
        if let Some(shape) = shape {
            node["mesh"] = file.mesh(shape, None).into();
        }
        let Some(parent) = *parent else {
            indices.push(file.root(node));
            continue;
        };
        let index = file.add("nodes", node);
        file.json["nodes"][indices[parent]]["children"]
            .as_array_mut()
            .unwrap()
            .push(index.into());
        indices.push(index);
    }
    (file, indices[0])
}

/// Whether a ray along +X at this `y` and `z` hits nothing but doors.
fn is_open(file: &Gltf, y: f32, z: f32) -> bool {
    let ray = Parabola::new(vec3(0.0, y, z), Vec3::X, 0.0);
    world_of(file)
        .cast_parabola(&ray, 9.0, !LayerMask::DOORS)
        .is_none()
}

#[test]
fn walls_stay_solid_under_a_node_with_a_door_name() {
    let (mut file, _) = doorway(json!({"name": "Door_01"}));
    file.json["meshes"][2]["name"] = "SM_Wall_Door_01".into();
    assert!(!is_open(&file, 1.0, 0.0));

    let sides = || {
        [[-1.5, -0.5], [0.5, 1.5]]
            .map(|z| panel([0.0, 2.1], z))
            .into_iter()
            .collect()
    };
    for (file, _) in [
        hierarchy(&[
            ("Door_Front", None, None),
            ("Leaf", Some(leaf()), Some(0)),
            ("Brickwork", Some(sides()), Some(0)),
        ]),
        hierarchy(&[
            ("Door_Front", Some(sides()), None),
            ("Leaf", Some(leaf()), Some(0)),
        ]),
    ] {
        assert!(is_open(&file, 1.0, 0.0) && !is_open(&file, 1.0, 1.0));
    }
    let (house, _) = hierarchy(&[
        ("House_with_doors", None, None),
        ("Ground floor", None, Some(0)),
        ("Plane", Some(leaf()), Some(1)),
        ("Roof", Some(bar([0.0, 9.0], [3.0, 3.2])), Some(1)),
    ]);
    assert!(!is_open(&house, 1.0, 0.0));
}

#[test]
fn a_glazed_door_opens_with_its_pane() {
    for sill in [0.3, 1.0] {
        let woodwork = [
            panel([0.0, sill], [-0.5, 0.5]),
            panel([1.95, 2.1], [-0.5, 0.5]),
            panel([sill, 1.95], [-0.5, -0.38]),
            panel([sill, 1.95], [0.38, 0.5]),
        ];
        let (file, _) = hierarchy(&[
            ("Door", Some(woodwork.into_iter().collect()), None),
            ("Glass", Some(panel([sill, 1.95], [-0.38, 0.38])), Some(0)),
        ]);
        assert!(is_open(&file, 0.2, 0.0) && is_open(&file, 1.5, 0.0));
    }
}

#[test]
fn a_hinge_node_with_its_own_mesh_animates_only_when_its_door_opens() {
    let (mut file, hinge) = hierarchy(&[
        ("Hinge", None, None),
        ("Door", Some(leaf()), Some(0)),
        ("Knuckle", Some(panel([0.3, 0.4], [-0.56, -0.48])), Some(0)),
    ]);
    let turns = [0.0, 1.5, 0.0].map(|angle| Quat::from_rotation_y(angle).to_array());
    file.animate(hinge, "rotation", "LINEAR", &[0.0, 1.0, 2.0], &turns);
    let level = TestLevel::variants_of_file(&file).next().unwrap();
    let mut player = level.player(
        "level.doors=open level.animations=play arc.show=aiming",
        Vec3::ZERO,
    );
    assert_eq!(
        player.run_for(0.5).motions[0].world_from_rest,
        Default::default()
    );
}

#[test]
fn a_lift_shaft_door_is_detected_while_the_lift_is_away() {
    let mut file = with_mover(bar([1.0, 2.98], [0.0, 0.1]), |file, node| {
        shuttle(file, node, [0.0, 2.9, 0.0])
    });
    file.object("Landing", &bar([2.98, 8.0], [2.8, 3.0]), None);
    file.object("Door", &leaf().translated(0.0, 3.0, 0.0), None);
    assert!(is_open(&file, 4.0, 0.0));
    file.json.as_object_mut().unwrap().remove("animations");
    assert!(!is_open(&file, 4.0, 0.0));
}

#[test]
fn a_double_door_opens_once_for_a_swaying_player_and_both_leaves_open_together() {
    let (file, _) = hierarchy(&[
        ("Door_L", Some(panel([0.0, 2.1], [-0.9, 0.0])), None),
        ("Door_R", Some(panel([0.0, 2.1], [0.0, 0.9])), None),
    ]);
    let level = TestLevel::variants_of_file(&file).next().unwrap();
    let mut player = level.player("level.doors=open arc.show=aiming", (2.1, 0.0, 0.05));
    for frame in 0..900u16 {
        let ahead = 0.05 * (f32::from(frame) * FRAME * 5.0).sin();
        player.input.head = Some(Pose::looking(vec3(0.0, 1.7, -ahead), 0.0, 0.0));
        player.step();
    }
    assert_eq!(player.take_event_kinds(), "Opens Opens Shuts Shuts");
    player.move_head_to((0.0, 1.7, -0.6));
    assert_eq!(player.take_event_kinds(), "Opens Opens");
}
