//! Automatic doors, objects that only look like doors, and teleporting through thin obstacles.

use arcstep::glam::{Quat, Vec2, Vec3, vec3};
use arcstep::{LayerMask, Parabola, Refusal};
use serde_json::{Value, json};

use crate::support::assert_near;
use crate::support::program::{TestDir, json_point};
use crate::support::test_level::*;
use crate::support::writer::{Gltf, Shape};

const DOORS_OPEN: &str = "level.doors=open";

/// A wall at x = 3, across the whole floor and too high for a throw, with a doorway 0.9 m wide.
fn wall() -> Shape {
    let piece = |y, z| Shape::block([2.9, 3.1], y, z);
    [
        piece([0.0, 30.0], [-20.0, -0.45]),
        piece([0.0, 30.0], [0.45, 20.0]),
        piece([2.1, 30.0], [-0.45, 0.45]),
    ]
    .into_iter()
    .collect()
}

/// A door leaf, relative to its hinge, which is at `HINGE`.
fn leaf() -> Shape {
    Shape::block([-0.02, 0.02], [0.005, 2.097], [0.003, 0.897])
}

const HINGE: [f32; 3] = [3.0, 0.0, -0.45];

/// A level with a door leaf in the wall's doorway, and the index of the leaf's node, which has the
/// fields of `node`.
pub fn doorway(mut node: Value) -> (Gltf, usize) {
    let mut file = file_of(&[("Floor", floor()), ("Wall", wall())]);
    file.marker("spawn", [0.0; 3], -90.0);
    node["mesh"] = file.mesh(&leaf(), None).into();
    node["translation"] = json!(HINGE);
    let node = file.root(node);
    (file, node)
}

fn door() -> Gltf {
    doorway(json!({"name": "FrontDoor"})).0
}

fn door_names(file: &Gltf) -> Vec<String> {
    let world = world_of(file);
    world
        .doors()
        .map(|node| world.node_name(node).to_owned())
        .collect()
}

#[test]
fn a_door_stops_neither_the_arc_nor_the_body_unless_it_is_locked_or_solid() {
    for (node, changes, passes) in [
        (json!({"name": "FrontDoor"}), DOORS_OPEN, true),
        (
            json!({"name": "Thing", "extras": {"door": true}}),
            DOORS_OPEN,
            true,
        ),
        (json!({"name": "FrontDoor"}), "", false),
        (json!({"name": "FrontDoor-locked"}), DOORS_OPEN, false),
        (
            json!({"name": "FrontDoor", "extras": {"locked": 1}}),
            DOORS_OPEN,
            false,
        ),
    ] {
        for level in TestLevel::variants_of_file(&doorway(node.clone()).0) {
            let mut player = level.player(changes, Vec3::ZERO);
            assert_eq!(
                level.to_local(player.step().landing().unwrap()).x > 3.9,
                passes,
                "{node}"
            );
            player.point(-80.0);
            player.run_for(1.5);
            player.take_event_kinds();
            player.input.left.stick = Vec2::Y;
            for _ in 0..300 {
                assert_eq!(player.step().fade, 0.0);
            }
            assert_eq!(
                player.take_event_kinds(),
                if passes { "Opens Shuts" } else { "" }
            );
            assert_eq!(player.feet().x > 7.0, passes);
        }
    }
}

#[test]
fn a_door_opens_for_a_held_aim_but_not_for_one_that_sweeps_past() {
    for level in TestLevel::variants_of_file(&door()) {
        let mut player = level.player(&format!("{DOORS_OPEN} arc.smoothing=false"), Vec3::ZERO);
        player.point(-40.0);
        player.run_for(2.0);
        player.take_event_kinds();
        for (pitch, seconds, event_kinds) in [
            (0.0, 0.18, ""),
            (-40.0, 0.1, ""),
            (0.0, 0.18, ""),
            (0.0, 0.04, "Opens"),
            (-40.0, 0.9, ""),
            (0.0, 0.05, ""),
            (-40.0, 0.95, ""),
            (-40.0, 0.1, "Shuts"),
        ] {
            player.point(pitch);
            let door = player.run_for(seconds).doors[0];
            assert_eq!(player.take_event_kinds(), event_kinds, "{pitch} {seconds}");
            assert!(seconds < 0.9 || (door.opacity < 0.2 && door.openness == 1.0));
        }
    }
}

#[test]
fn a_door_opens_for_an_approaching_player_but_not_for_one_who_passes_or_waits() {
    let level = TestLevel::variants_of_file(&door()).nth(1).unwrap();
    for (feet, stick, opens) in [
        ((2.4, 0.0, -3.0), Vec2::X, false),
        ((2.4, 0.0, 0.0), Vec2::ZERO, false),
        ((2.4, 0.0, 0.0), Vec2::NEG_Y, false),
        ((1.0, 0.0, 0.0), Vec2::Y * 0.25, true),
    ] {
        let mut player = level.player(&format!("{DOORS_OPEN} arc.show=aiming"), feet);
        player.input.left.stick = stick;
        player.run_for(if opens { 1.3 } else { 3.0 });
        assert_eq!(player.take_event_kinds(), "");
        assert_eq!(player.run_for(0.2).doors[0].open, opens);
    }
}

#[test]
fn what_only_has_the_name_or_the_shape_of_a_door_is_solid() {
    for name in ["Door_Wall", "SM_Wall_Door_01", "Slab-locked"] {
        assert_eq!(
            door_names(&doorway(json!({"name": name})).0),
            [""; 0],
            "{name}"
        );
    }
    // A leaf that stands free has no opening to speak for it, so only its own name counts.
    let free_standing = |name: &str| {
        let mut file = file_of(&[("Floor", floor()), (name, leaf().translated(3.0, 0.0, 0.0))]);
        file.add("materials", json!({"name": "Wood_Door"}));
        file.json["meshes"][1]["primitives"][0]["material"] = 0.into();
        door_names(&file).len()
    };
    assert_eq!(["Outdoor", "Slab", "Door"].map(free_standing), [0, 0, 1]);

    let block = Shape::block;
    let carcass = [
        block([3.6, 3.62], [0.0, 2.1], [-0.5, 0.5]),
        block([3.02, 3.6], [2.08, 2.1], [-0.5, 0.5]),
    ];
    let with_a_hole = [
        block([2.9, 3.1], [0.0, 3.0], [-1.5, 0.3]),
        block([2.9, 3.1], [0.0, 3.0], [1.3, 1.5]),
        block([2.9, 3.1], [2.2, 3.0], [0.3, 1.3]),
    ];
    let leaf = || leaf().translated(3.0, 0.0, -0.45);
    for parts in [
        vec![("Trap_door", block([2.0, 3.0], [0.0, 0.04], [-1.0, 1.0]))],
        vec![
            ("Wardrobe", carcass.into_iter().collect()),
            ("Wardrobe_Door", leaf()),
        ],
        vec![("Wall", bar([3.02, 3.2], [0.0, 3.0])), ("Door", leaf())],
        vec![("Door_01", with_a_hole.into_iter().collect())],
        vec![("Door_01", wall())],
    ] {
        let file = file_of(&[vec![("Floor", floor())], parts].concat());
        for level in TestLevel::variants_of_file(&file) {
            assert_eq!(level.world.doors().len(), 0);
        }
    }
}

#[test]
fn a_mesh_or_parent_name_makes_a_door_which_includes_its_handle_but_not_its_frame() {
    let (mut by_mesh, _) = doorway(json!({"name": "Object_7"}));
    by_mesh.json["meshes"][2]["name"] = "IfcDoor".into();
    assert_eq!(door_names(&by_mesh), ["Object_7"]);

    let mut file = file_of(&[("Floor", floor())]);
    let parts = [
        ("Leaf", leaf()),
        (
            "Handle",
            Shape::block([-0.08, 0.08], [1.0, 1.05], [0.7, 0.85]),
        ),
        ("Frame", Shape::block([-0.1, 0.1], [0.0, 2.2], [0.9, 1.0])),
    ];
    let children = parts.map(|(name, shape)| {
        let mesh = file.mesh(&shape, None);
        file.add("nodes", json!({"name": name, "mesh": mesh}))
    });
    file.root(json!({"name": "Door_WC", "children": children, "translation": HINGE}));
    assert_eq!(door_names(&file), ["Door_WC"]);
    let world = world_of(&file);
    for (z, name, is_part) in [
        (0.0, "Leaf", true),
        (0.3, "Handle", true),
        (0.5, "Frame", false),
    ] {
        let ray = Parabola::new(vec3(0.0, 1.02, z), Vec3::X, 0.0);
        let hit = |mask| {
            world
                .cast_parabola(&ray, 9.0, mask)
                .map(|hit| world.node_name(hit.node))
        };
        assert_eq!(
            [hit(LayerMask::ALL), hit(world.layer("default").unwrap())],
            [Some(name); 2]
        );
        assert_eq!(hit(!LayerMask::DOORS).is_none(), is_part);
    }
}

#[test]
fn a_door_plays_its_own_animation_up_to_its_most_open_pose() {
    let turned = |angle: f32| Quat::from_rotation_y(angle).to_array();
    // Three animations: one opens the door, one waits and then opens and shuts it, and one shuts
    // it.
    for angles in [
        [0.0, 0.5, 1.0, 1.5],
        [0.0, 0.0, 1.5, 0.0],
        [1.5, 1.0, 0.0, 0.0],
    ] {
        let (mut file, node) = doorway(json!({"name": "Door"}));
        file.animate(
            node,
            "rotation",
            "LINEAR",
            &[0.0, 0.3, 0.6, 0.9],
            &angles.map(turned),
        );
        let level = TestLevel::variants_of_file(&file).next().unwrap();
        let mut player = level.player(DOORS_OPEN, Vec3::ZERO);
        for (pitch, angle) in [(0.0, 1.5), (-60.0, 0.0)] {
            player.point(pitch);
            let output = player.run_for(2.2);
            let edge = output.motions[0]
                .world_from_rest
                .transform_point3(vec3(3.0, 1.0, 0.45));
            assert_near(
                edge,
                Vec3::from(HINGE) + Quat::from_rotation_y(angle) * vec3(0.0, 1.0, 0.9),
                0.01,
            );
            assert_eq!(output.doors[0].opacity, 1.0);
        }
        let mut player = level.player("level.animations=play", Vec3::ZERO);
        assert_eq!(
            player.run_for(0.4).motions[0].world_from_rest,
            Default::default(),
            "a solid one stays shut"
        );
    }
}

#[test]
fn info_audit_and_replay_handle_doors() {
    let folder = TestDir::with_level(&door());
    let listed = folder.run("info level.glb --json").json()["doors"].take();
    assert_eq!(listed.as_array().unwrap().len(), 1);
    assert_eq!(listed[0]["name"], "FrontDoor");
    let unreachable = |options| {
        folder
            .run(&format!(
                "audit level.glb --json --set audit.radius=8 {options}"
            ))
            .json()["unreachable_m2"]
            .as_f64()
            .unwrap()
    };
    assert!(
        unreachable("") == 0.0
            && unreachable("--set level.doors=solid") > 40.0
            && unreachable("--mark Front*=locked") > 40.0
    );
    let walk = r#"{"for": 3, "left": {"stick": [0, 1]}, "right": {"pitch": -80}}"#;
    let doors = |script: String| {
        let events = folder
            .run_with_stdin("replay - level.glb", script)
            .lines()
            .into_iter();
        Vec::from_iter(
            events
                .filter(|event| event["event"] == "door")
                .map(|event| json!([event["node"], event["open"]])),
        )
    };
    assert_eq!(
        doors(walk.into()),
        [json!(["FrontDoor", true]), json!(["FrontDoor", false])]
    );
    assert_eq!(
        doors(format!("{{\"version\": 1}}\n{walk}")),
        [Value::Null; 0]
    );
}

#[test]
fn teleporting_through_passes_one_thin_obstacle_and_no_more() {
    let merged = || {
        [wall(), leaf().translated(3.0, 0.0, -0.45)]
            .into_iter()
            .collect::<Shape>()
    };
    let two = |one: Shape, x: f32| {
        [one, bar([x, x + 0.1], [0.0, 3.0])]
            .into_iter()
            .collect::<Shape>()
    };
    let bars = (-20..20)
        .map(|i| 0.05 * i as f32 + 0.015)
        .map(|z| Shape::block([2.0, 2.02], [0.0, 3.0], [z, z + 0.02]));
    for (obstacle, landing) in [
        (merged(), Ok(3.957)),
        (sheet((2.0, 0.0), (2.0, 3.0)), Ok(3.957)),
        (bar([2.0, 2.58], [0.0, 3.0]), Ok(3.957)),
        (bars.collect(), Ok(3.957)),
        (bar([2.0, 2.62], [0.0, 3.0]), Ok(1.75)),
        (bar([2.0, 8.0], [0.0, 3.0]), Ok(1.75)),
        (two(bar([1.0, 1.1], [0.0, 3.0]), 3.0), Ok(2.75)),
        (
            two(bar([2.0, 2.1], [0.0, 3.0]), 2.4),
            Err(Refusal::TooSteep),
        ),
    ] {
        for level in TestLevel::variants_with(obstacle) {
            let mut player = level.player("", Vec3::ZERO);
            assert!(
                !player
                    .step()
                    .landing()
                    .is_some_and(|feet| level.to_local(feet).x > 2.9)
            );
            player.input.through = true;
            let verdict = player.step().aim.unwrap().verdict;
            let found = verdict
                .outcome
                .map(|landing| level.to_local(landing.feet).x);
            assert!(
                found == landing || (found.unwrap() - landing.unwrap()).abs() < 0.01,
                "{found:?} {landing:?}"
            );
            assert_eq!(verdict.breach.is_some(), landing != Ok(1.75));
            assert!(verdict.outcome.is_err() || verdict.line().last() == player.step().landing());
        }
    }
    let folder = TestDir::with_level(&file_of(&[("Floor", floor()), ("All", merged())]));
    let throw = r#"{"from": [0, 1.2, 0], "velocity": [8, 0, 0], "through": true}"#;
    assert_near(
        json_point(&folder.run_with_stdin("aim level.glb", throw).json()["landing"]),
        (3.957, 0.0, 0.0),
        1e-3,
    );
}
