//! Buildings as they come: doors with no name, no ground round them, and no start.

use arcstep::glam::{Quat, Vec3, vec3};
use arcstep::{Judge, LayerMask, Parabola};
use serde_json::{Value, json};

use crate::markup::info;
use crate::support::program::{TestDir, json_point};
use crate::support::test_level::*;
use crate::support::writer::{Gltf, Shape};
use crate::support::{assert_near, corpus};

/// A wall round the plane x = 3, with an opening of these heights from z = -0.45 to 0.45.
fn wall(thickness: f32, [sill, lintel]: [f32; 2]) -> Shape {
    let x = [3.0 - thickness / 2.0, 3.0 + thickness / 2.0];
    let pieces = [
        ([0.0, 3.0], [-5.0, -0.45]),
        ([0.0, 3.0], [0.45, 5.0]),
        ([0.0, sill], [-0.45, 0.45]),
        ([lintel, 3.0], [-0.45, 0.45]),
    ];
    pieces
        .into_iter()
        .filter(|(y, _)| y[0] < y[1])
        .map(|(y, z)| Shape::block(x, y, z))
        .collect()
}

fn panel(y: [f32; 2], z: [f32; 2]) -> Shape {
    Shape::block([2.98, 3.02], y, z)
}

fn leaf() -> Shape {
    panel([0.0, 2.1], [-0.45, 0.45])
}

fn frame(depth: f32) -> Shape {
    let x = [3.0 - depth / 2.0, 3.0 + depth / 2.0];
    let pieces = [
        ([0.0, 2.1], [-0.52, -0.45]),
        ([0.0, 2.1], [0.45, 0.52]),
        ([2.1, 2.17], [-0.52, 0.52]),
    ];
    pieces
        .into_iter()
        .map(|(y, z)| Shape::block(x, y, z))
        .collect()
}

fn room(wall: Shape, more: &[(&'static str, Shape)]) -> Vec<(&'static str, Shape)> {
    [
        &[
            ("a", floor()),
            ("b", wall),
            ("c", bar([0.0, 9.0], [3.0, 3.2])),
        ],
        more,
    ]
    .concat()
}

/// The number of doors in every variant of a level. A walk along +X passes if there is one.
fn count_doors(parts: Vec<(&'static str, Shape)>) -> usize {
    let counts = TestLevel::variants_of(parts).map(|level| {
        let count = level.world.doors().len() / (1 + usize::from(level.variant.instanced));
        let mut player = level.player("level.doors=open", Vec3::ZERO);
        player.input.left.stick.y = 1.0;
        player.run_for(2.5);
        assert_eq!(player.feet().x > 3.5, count > 0, "{}", player.feet());
        count
    });
    let counts = Vec::from_iter(counts);
    assert!(counts.iter().all(|&count| count == counts[0]), "{counts:?}");
    counts[0]
}

#[test]
fn parts_that_plug_a_doorway_are_one_door_whatever_they_are_called() {
    let handle = Shape::block([2.92, 3.08], [1.03, 1.05], [0.3, 0.42]);
    let rails: Shape = [
        panel([0.0, 0.3], [-0.45, 0.45]),
        panel([2.0, 2.1], [-0.45, 0.45]),
        panel([0.3, 2.0], [-0.45, -0.35]),
        panel([0.3, 2.0], [0.35, 0.45]),
    ]
    .into_iter()
    .collect();
    let pane = Shape::block([2.995, 3.005], [0.3, 2.0], [-0.35, 0.35]);
    for (thickness, door) in [
        (0.2, vec![("d", leaf())]),
        (
            0.2,
            vec![
                ("d", panel([0.0, 2.1], [-0.45, 0.0])),
                ("e", panel([0.0, 2.1], [0.0, 0.45])),
            ],
        ),
        (
            0.2,
            vec![("d", leaf()), ("e", frame(0.24)), ("f", handle.clone())],
        ),
        (
            0.7,
            vec![("d", [leaf(), frame(0.74)].into_iter().collect())],
        ),
        (
            0.2,
            vec![
                ("d", rails.clone()),
                ("e", pane.clone()),
                ("f", handle.clone()),
            ],
        ),
        (0.2, vec![("Door", rails), ("Door_Glass", pane)]),
        (0.2, vec![("Door", leaf()), ("Handle", handle)]),
        (0.2, vec![("IfcDoor/Curtain Wall Glass", leaf())]),
        (0.8, vec![("d", leaf().translated(0.38, 0.0, 0.0))]),
    ] {
        println!(
            "{:?}",
            Vec::from_iter(
                door.iter()
                    .map(|(name, shape)| (name, shape.triangles.len()))
            )
        );
        assert_eq!(count_doors(room(wall(thickness, [0.0, 2.1]), &door)), 1);
    }
}

#[test]
fn windows_glazed_fronts_pieces_of_wall_and_locked_doors_stay_solid() {
    let full = [-0.45, 0.45];
    for (opening, name, plug) in [
        ([0.9, 2.4], "d", panel([0.9, 2.4], full)),
        ([0.08, 2.1], "d", panel([0.08, 2.1], full)),
        ([0.0, 3.0], "d", panel([0.0, 3.0], full)),
        ([0.0, 2.98], "d", panel([0.0, 2.98], full)),
        (
            [0.0, 2.1],
            "d",
            Shape::block([2.95, 3.05], [0.0, 2.1], full),
        ),
        ([0.0, 2.1], "Wall_07", leaf()),
        ([0.0, 2.1], "Drywall", leaf()),
        ([0.0, 2.1], "d-locked", leaf()),
        // A picture, hung on a whole wall.
        ([0.0, 0.0], "d", leaf().translated(-0.08, 0.0, 0.0)),
    ] {
        println!("{opening:?} {name}");
        assert_eq!(count_doors(room(wall(0.1, opening), &[(name, plug)])), 0);
    }
}

#[test]
fn nor_do_panes_between_mullions_or_a_partition_under_a_beam_open() {
    let piers = |half_width: f32, x| {
        let pieces = [[-5.0, -half_width], [half_width, 5.0]];
        let lintel = Shape::block([2.85, 3.15], [2.7, 3.0], [-5.0, 5.0]);
        pieces
            .map(|z| Shape::block(x, [0.0, 2.7], z))
            .into_iter()
            .chain([lintel])
            .collect()
    };
    let bays = [-2.4, -1.2, 0.0, 1.2, 2.4].map(|z| {
        let pane = panel([0.0, 2.7], [z - 0.57, z + 0.57]);
        [
            ("d", pane),
            (
                "e",
                Shape::block([2.95, 3.05], [0.0, 2.7], [z + 0.57, z + 0.63]),
            ),
        ]
    });
    let infill = |x| vec![("d", Shape::block(x, [0.0, 2.7], [-1.25, 1.25]))];
    for (wall, parts) in [
        (piers(2.97, [2.85, 3.15]), bays.concat()),
        (piers(1.25, [2.85, 3.15]), infill([2.94, 3.06])),
        (piers(1.25, [2.96, 3.04]), infill([2.96, 3.04])),
    ] {
        assert_eq!(count_doors(room(wall, &parts)), 0);
    }
}

#[test]
fn each_gpu_instance_of_a_leaf_is_a_door_of_its_own() {
    let walls = [0.0, 3.0].map(|x| wall(0.2, [0.0, 2.1]).translated(x, 0.0, 0.0));
    let mut file = file_of(&room(walls.into_iter().collect(), &[]));
    let mesh = file.mesh(&leaf(), None);
    // The third copy stands free.
    let offsets = file.accessor(&[Vec3::ZERO, Vec3::X * 3.0, Vec3::X * 9.0], "VEC3", 5126);
    file.root(json!({"mesh": mesh, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": offsets}}}}));
    let world = world_of(&file);
    assert_eq!(world.doors().len(), 2);
    let hit = world.cast_parabola(
        &Parabola::new(Vec3::Y, Vec3::X, 0.0),
        20.0,
        !LayerMask::DOORS,
    );
    assert_near(hit.unwrap().point, (11.98, 1.0, 0.0), 1e-4);
}

#[test]
fn info_says_where_each_door_is_and_why_a_named_one_is_none() {
    let more = [
        ("d", leaf()),
        ("Door_Picture", leaf().translated(-0.13, 0.0, 2.0)),
        (
            "Cupboard door",
            panel([0.0, 0.7], [-3.0, -2.5]).translated(-1.0, 0.0, 0.0),
        ),
    ];
    let info = info(&file_of(&room(wall(0.2, [0.0, 2.1]), &more)), "");
    assert_near(json_point(&info["doors"][0]["at"]), (3.0, 1.05, 0.0), 1e-4);
    let reasons = info["not_doors"].to_string();
    assert_eq!(info["not_doors"].as_array().unwrap().len(), 2, "{reasons}");
    for words in [
        r#""Door_Picture","why":"there is no room"#,
        r#""Cupboard door","why":"it is not an upright slab"#,
    ] {
        assert!(reasons.contains(words), "{reasons}");
    }
}

/// A hut from x = 3 to 9 with an opening in its west wall, and no floor.
fn hut(opening: [f32; 2]) -> Vec<(&'static str, Shape)> {
    let others = [
        bar([8.8, 9.0], [0.0, 3.0]),
        Shape::block([3.0, 9.0], [0.0, 3.0], [-5.2, -5.0]),
        Shape::block([3.0, 9.0], [0.0, 3.0], [5.0, 5.2]),
    ];
    vec![
        ("a", wall(0.2, opening)),
        ("b", others.into_iter().collect()),
        ("c", bar([2.9, 9.0], [3.0, 3.2])),
    ]
}

fn with(
    mut parts: Vec<(&'static str, Shape)>,
    more: &[(&'static str, Shape)],
) -> Vec<(&'static str, Shape)> {
    parts.extend_from_slice(more);
    parts
}

fn slab() -> (&'static str, Shape) {
    ("d", bar([2.9, 9.0], [-0.2, 0.0]))
}

/// The name and the height of what is straight under each point, in a level that is also turned and
/// moved. It must be the same in both.
fn under(
    parts: &[(&'static str, Shape)],
    options: &str,
    points: &[Vec3],
) -> Vec<Option<(String, f32)>> {
    let [plain, moved] =
        [(0.0, Vec3::ZERO), (2.2, vec3(300.0, 40.0, -90.0))].map(|(yaw, offset)| {
            let (rotation, mut file) = (Quat::from_rotation_y(yaw), file_of(parts));
            let children = std::mem::replace(&mut file.json["scenes"][0]["nodes"], json!([]));
            file.root(json!({"children": children, "rotation": rotation, "translation": offset}));
            let throw = |point: &Vec3| {
                json!({"from": rotation * *point + offset, "velocity": [0, -1, 0]}).to_string()
                    + "\n"
            };
            let ran = TestDir::with_level(&file).run_with_stdin(
                &format!("aim level.glb {options}"),
                String::from_iter(points.iter().map(throw)),
            );
            let hit = |line: &Value| {
                let node = line["hit"]["node"].as_str()?.to_owned();
                Some((
                    node,
                    ((json_point(&line["hit"]["point"]).y - offset.y) * 100.0).round() / 100.0,
                ))
            };
            Vec::from_iter(ran.lines().iter().map(hit))
        });
    assert_eq!(plain, moved);
    plain
}

const OUTSIDE: Vec3 = vec3(-6.0, 2.0, 1.0);
const INSIDE: Vec3 = vec3(6.0, 2.0, 1.0);

fn added(y: f32) -> Option<(String, f32)> {
    Some(("added ground".into(), y))
}

#[test]
fn ground_is_added_where_a_door_or_a_doorway_leads_out_onto_nothing() {
    let door = with(hut([0.0, 2.1]), &[slab(), ("e", leaf())]);
    assert_eq!(
        under(&door, "", &[OUTSIDE, INSIDE]),
        [added(-0.02), Some(("d".into(), 0.0))]
    );
    assert_eq!(under(&door, "--set level.ground=none", &[OUTSIDE]), [None]);
    assert_eq!(
        under(&with(hut([0.0, 2.1]), &[slab()]), "", &[OUTSIDE]),
        [added(-0.02)]
    );
    let porch = ("f", Shape::block([1.4, 2.9], [-0.2, 0.0], [-2.0, 2.0]));
    let rail = ("g", Shape::block([1.4, 1.45], [0.0, 1.0], [-2.0, 2.0]));
    let terrace = ("f", Shape::block([-0.6, 2.9], [-0.2, 0.0], [-2.0, 2.0]));
    let apron = ("f", Shape::block([1.9, 10.0], [-0.2, 0.0], [-6.2, 6.2]));
    for outside in [&[porch, rail][..], &[terrace], &[apron]] {
        assert_eq!(
            under(&with(door.clone(), outside), "", &[OUTSIDE]),
            [added(-0.02)]
        );
    }
    let steps = [
        ("f", bar([1.9, 2.9], [-0.6, -0.02])),
        ("g", bar([1.6, 1.9], [-0.6, -0.2])),
        ("h", bar([1.3, 1.6], [-0.6, -0.4])),
    ];
    assert_eq!(under(&with(door, &steps), "", &[OUTSIDE]), [added(-0.42)]);
}

#[test]
fn added_ground_goes_on_under_a_storey_with_no_floor_and_not_through_a_cellar() {
    let floorless = with(hut([0.0, 2.1]), &[("e", leaf())]);
    assert_eq!(under(&floorless, "", &[INSIDE]), [added(-0.02)]);
    // The ground floor covers only half of the cellar, which is open to the roof in the other.
    let cellar = [
        ("d", bar([2.9, 5.0], [-0.2, 0.0])),
        ("f", bar([2.9, 9.0], [-3.0, -2.8])),
    ];
    assert_eq!(
        under(&with(floorless, &cellar), "", &[OUTSIDE, INSIDE]),
        [added(-0.02), Some(("f".into(), -2.8))]
    );
}

#[test]
fn added_ground_is_never_at_a_balcony() {
    let mut parts = with(hut([0.0, 2.1]), &[slab(), ("e", leaf())]);
    for storey in [3.2, 6.4] {
        let upper = with(
            hut([0.0, 2.1]),
            &[("e", leaf()), ("f", bar([1.5, 2.9], [-0.2, 0.0]))],
        );
        // Two balcony doors on one level outnumber the front door.
        for z in [0.0, 10.4] {
            parts.extend(
                upper
                    .iter()
                    .map(|(name, shape)| (*name, shape.clone().translated(0.0, storey, z))),
            );
        }
    }
    assert_eq!(under(&parts, "", &[OUTSIDE]), [added(-0.02)]);
}

#[test]
fn neither_a_sealed_room_nor_a_house_with_a_garden_gets_ground() {
    assert_eq!(
        under(&with(hut([0.0, 0.0]), &[slab()]), "", &[OUTSIDE]),
        [None]
    );
    let garden = Shape::block([2.9, 30.0], [-0.2, 0.0], [-15.0, 15.0]);
    assert_eq!(
        under(
            &with(hut([0.0, 2.1]), &[("d", garden), ("e", leaf())]),
            "",
            &[OUTSIDE]
        ),
        [None]
    );
}

fn start_of(file: &Gltf) -> (Vec3, f32) {
    let spawn = &info(file, "")["spawn"];
    (
        json_point(&spawn["feet"]),
        spawn["yaw"].as_f64().unwrap() as f32,
    )
}

#[test]
fn the_start_faces_the_entrance_from_outside() {
    for ground in [slab(), ("d", floor())] {
        let (feet, yaw) = start_of(&file_of(&with(hut([0.0, 2.1]), &[ground, ("e", leaf())])));
        assert!(
            feet.x < 0.0 && feet.z.abs() < 0.01 && (yaw + 90.0).abs() < 0.1,
            "{feet} {yaw}"
        );
    }
}

#[test]
fn the_start_also_faces_an_entrance_that_has_no_door() {
    let inner = [("e", wall(0.2, [0.0, 2.1])), ("f", leaf())]
        .map(|(name, it)| (name, it.translated(3.0, 0.0, 0.0)));
    let yard = ("d", Shape::block([-12.0, 14.0], [-0.2, 0.0], [-10.0, 10.0]));
    let (feet, yaw) = start_of(&file_of(&with(with(hut([0.0, 2.1]), &[yard]), &inner)));
    let ahead = Quat::from_rotation_y(yaw.to_radians()) * Vec3::NEG_Z;
    let to_doorway = vec3(3.0, 0.0, 0.0) - feet;
    assert!(
        feet.x < 0.0 && ahead.angle_between(to_doorway) < 0.2,
        "{feet} {yaw}"
    );
}

#[test]
fn with_no_entrance_the_start_is_at_the_origin_unless_that_is_shut_in() {
    assert_eq!(
        start_of(&file_of(&with(hut([0.0, 0.0]), &[("d", floor())]))),
        (Vec3::ZERO, 0.0)
    );
    let shut = hut([0.0, 0.0])
        .into_iter()
        .map(|(name, shape)| (name, shape.translated(-6.0, 0.0, 0.0)));
    for level in TestLevel::variants_of(with(shut.collect(), &[("d", floor())])) {
        let start = Judge::new(level.world.clone(), settings(""))
            .unwrap()
            .start(None)
            .unwrap();
        let feet = level.to_local(start.feet);
        let from_hut = vec3((feet.x + 150.0).rem_euclid(300.0) - 150.0, 0.0, feet.z);
        assert!(
            feet.y.abs() < 1e-3
                && (level.variant.instanced || from_hut.x.abs() > 3.2 || from_hut.z.abs() > 5.2),
            "{feet}"
        );
    }
}

#[test]
fn a_class_says_what_is_a_door_whatever_the_name_and_shape() {
    for (name, class, doors) in [
        ("Wall", "IfcDoor", 1),
        ("d", "IfcWall", 0),
        ("Door", "IfcWindow", 0),
    ] {
        let mut file = file_of(&room(wall(0.2, [0.0, 2.1]), &[]));
        let node = file.object(name, &leaf(), None);
        file.json["nodes"][node]["extras"] = json!({"class": class});
        assert_eq!(world_of(&file).doors().len(), doors, "{class}");
    }
}

#[test_with::env(ARCSTEP_CORPUS)]
#[test]
fn no_level_of_the_corpus_gets_a_door_or_a_second_ground() {
    for (path, _) in corpus("levels/") {
        let folder = TestDir::new();
        let info = folder
            .run(&format!("info {} --json", path.display()))
            .json();
        assert_eq!(info["doors"], json!([]), "{path:?}");
        let beyond = json_point(&info["bounds"]["max"]) + 5.0;
        let throw = json!({"from": beyond, "velocity": [0, -200, 0]}).to_string();
        let verdict = folder
            .run_with_stdin(&format!("aim {}", path.display()), throw)
            .json();
        assert_eq!(verdict["refused"], "no_hit", "{path:?}");
    }
}
