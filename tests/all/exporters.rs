//! What other tools write into a level: hidden nodes, nav meshes, and marks on meshes and
//! materials.

use arcstep::glam::{Vec3, vec3};
use arcstep::{Judge, Refusal};
use serde_json::{Value, json};

use crate::formats::{triangles_of, with_json};
use crate::markup::info;
use crate::support::assert_near;
use crate::support::program::{TestDir, json_point};
use crate::support::test_level::*;
use crate::support::writer::{Gltf, Shape};

fn landing(file: &Gltf, changes: &str, target: impl Into<Vec3>) -> Result<Vec3, Refusal> {
    let judge = Judge::new(world_of(file), settings(changes)).unwrap();
    let verdict = judge.throw(HAND, throw_at(target, false), HAND);
    verdict.outcome.map(|landing| landing.feet)
}

#[test]
fn a_hidden_node_and_its_children_are_not_solid() {
    for hiding in [
        json!({"KHR_node_visibility": {"visible": false}}),
        json!({"MOZ_hubs_components": {"visible": {"visible": false}}}),
    ] {
        let mut file = file_of(&[("Floor", floor()), ("Wall", bar([2.0, 2.1], [0.0, 3.0]))]);
        let draft = file.root(json!({"children": [1]}));
        assert_eq!(triangles_of(&file).len(), 24);
        file.json["nodes"][draft]["extensions"] = hiding;
        assert_eq!(triangles_of(&file).len(), 12);
        assert_near(
            landing(&file, "", (4.0, 0.0, 0.0)).unwrap(),
            (4.0, 0.0, 0.0),
            1e-3,
        );
    }
}

/// A floor with a hole from x = 3 to 6, and a nav mesh 0.2 m over all of it.
fn floor_with_a_hole(nav_mesh: Value) -> Gltf {
    let mut file = file_of(&[
        ("Near", bar([-9.0, 3.0], [-1.0, 0.0])),
        ("Far", bar([6.0, 15.0], [-1.0, 0.0])),
    ]);
    let mut nav_mesh = nav_mesh;
    nav_mesh["mesh"] = file.mesh(&sheet((-9.0, 0.2), (15.0, 0.2)), None).into();
    file.root(nav_mesh);
    file
}

#[test]
fn a_nav_mesh_is_ground_only_where_there_is_no_other() {
    let hubs = json!({"MOZ_hubs_components": {"nav-mesh": {}, "visible": {"visible": false}}});
    for node in [json!({"name": "NavMesh"}), json!({"extensions": hubs})] {
        let file = floor_with_a_hole(node);
        for target in [vec3(2.0, 0.0, 0.0), vec3(4.5, 0.2, 0.0)] {
            assert_near(landing(&file, "", target).unwrap(), target, 1e-3);
        }
        assert!((landing(&file, "body.step=0.1", (2.0, 0.0, 0.0)).unwrap().y - 0.2).abs() < 1e-5);

        let walk = r#"{"for": 3.5, "left": {"stick": [0, 1]}}"#;
        let frames = TestDir::with_level(&file)
            .run_with_stdin("replay - level.glb --spawn 0,0,0,-90 --trace", walk)
            .lines();
        let feet = Vec::from_iter(
            frames
                .iter()
                .filter(|line| line["event"] == "frame")
                .map(|frame| json_point(&frame["feet"])),
        );
        assert!(feet[feet.len() - 1].x > 7.5);
        for at in feet
            .iter()
            .filter(|at| (at.x - 3.0).abs().min((at.x - 6.0).abs()) > 0.4)
        {
            let expected = if (3.0..6.0).contains(&at.x) { 0.2 } else { 0.0 };
            assert!((at.y - expected).abs() < 1e-3, "{at}");
        }
    }
    let old_walk = "{\"version\": 1}\n{\"for\": 2.2, \"left\": {\"stick\": [0, 1]}}";
    let end = TestDir::with_level(&floor_with_a_hole(json!({"name": "NavMesh"})))
        .run_with_stdin("replay - level.glb --spawn 0,0,0,-90", old_walk)
        .json();
    assert!(
        (json_point(&end["feet"]).y - 0.2).abs() < 1e-3,
        "it is ground in a script of version 1 too: {end}"
    );
    let collider = floor_with_a_hole(json!({"name": "Walk-navmesh-colonly"}));
    assert!((landing(&collider, "", (2.0, 0.0, 0.0)).unwrap().y - 0.2).abs() < 1e-5);
}

#[test]
fn hubs_spawn_points_face_the_opposite_direction() {
    for components in [
        json!({"spawn-point": {}}),
        json!({"waypoint": {"canBeSpawnPoint": true}}),
    ] {
        let mut file = file_of(&[("Floor", floor())]);
        file.root(json!({"extensions": {"MOZ_hubs_components": components}}));
        assert!((info(&file, "")["spawn"]["yaw"].as_f64().unwrap() - 180.0).abs() < 1e-3);
    }
}

#[test]
fn marks_count_in_the_names_of_meshes_and_materials() {
    let mut file = file_of(&[("Floor", floor())]);
    let water = file.matte([0.1, 0.3, 0.6], None);
    let pond = file.primitive(&bar([3.0, 5.0], [0.0, 0.1]), Some(water));
    let bank = file.primitive(&bar([-5.0, -3.0], [0.0, 0.1]), None);
    let mesh = file.add("meshes", json!({"primitives": [pond, bank]}));
    file.root(json!({"mesh": mesh}));
    let heights = |path: &str, name: &str| {
        let file = with_json(&file, &[(path, json!(name))]);
        [4.0, -4.0].map(|x| Ok((landing(&file, "", (x, 0.1, 0.0))?.y * 10.0).round()))
    };
    assert_eq!(heights("materials/0/name", "Water"), [Ok(1.0), Ok(1.0)]);
    assert_eq!(
        heights("materials/0/name", "Water-noteleport.001"),
        [Err(Refusal::Forbidden), Ok(1.0)]
    );
    assert_eq!(
        heights("materials/0/name", "Mist$nocol"),
        [Ok(0.0), Ok(1.0)]
    );
    assert_eq!(
        heights("materials/0/name", "Guide-noimp"),
        [Ok(0.0), Ok(1.0)]
    );
    assert_eq!(
        heights("meshes/1/name", "Lava_noteleport_001"),
        [Err(Refusal::Forbidden); 2]
    );
}

/// Stores `values` as a compressed view of `KHR_meshopt_compression`, and returns its accessor.
pub fn add_meshopt_accessor<T: bytemuck::Pod>(
    file: &mut Gltf,
    values: &[T],
    filter: &str,
    accessor: Value,
) -> usize {
    let bytes = meshopt::encode_vertex_buffer(values).unwrap();
    let view = file.buffer_view(&bytes);
    let offset = file.json["bufferViews"][view]["byteOffset"].clone();
    file.json["bufferViews"][view]["extensions"]["KHR_meshopt_compression"] = json!({
        "buffer": 0,
        "byteOffset": offset,
        "byteLength": bytes.len(),
        "byteStride": size_of::<T>(),
        "count": values.len(),
        "mode": "ATTRIBUTES",
        "filter": filter,
    });
    let mut accessor = accessor;
    accessor["bufferView"] = view.into();
    accessor["count"] = values.len().into();
    file.add("accessors", accessor)
}

#[test]
fn meshopt_is_read_under_its_khronos_name() {
    let ball = Shape::sphere(1.0, 8);
    let plain = file_of(&[("Ball", ball.clone())]);
    let mut file = plain.clone();
    let positions = add_meshopt_accessor(
        &mut file,
        &ball.positions,
        "NONE",
        json!({"type": "VEC3", "componentType": 5126}),
    );
    file.json["meshes"][0]["primitives"][0]["attributes"]["POSITION"] = positions.into();
    assert_eq!(triangles_of(&file), triangles_of(&plain));
}

#[test]
fn a_collision_only_node_is_solid_whatever_its_material_is_marked() {
    let mut file = file_of(&[("Floor", floor())]);
    let leaves = file.add("materials", json!({"name": "Leaves-nocol"}));
    file.object("Hedge", &bar([3.0, 5.0], [0.0, 0.1]), Some(leaves));
    assert_eq!(triangles_of(&file).len(), 12);
    file.root(json!({"name": "Hedge-colonly", "mesh": 1}));
    assert_eq!(triangles_of(&file).len(), 24);
}

#[test]
fn a_nav_mesh_does_not_move_the_automatic_spawn() {
    let mut file = file_of(&[("Floor", bar([-5.0, 5.0], [-1.0, 0.0]))]);
    let before = info(&file, "")["spawn"].clone();
    file.object("navmesh", &sheet((0.0, 0.1), (60.0, 0.1)), None);
    assert_eq!(info(&file, "")["spawn"], before);
}
