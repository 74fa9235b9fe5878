//! Skies of several meshes, and figures that are posed by their first animation.

use arcstep::glam::{Mat4, Quat, Vec3};
use serde_json::{Value, json};

use super::{card, view};
use crate::pictures::{pixel, unlit};
use crate::support::assert_near;
use crate::support::program::{TestDir, json_point};
use crate::support::test_level::{bar, file_of, floor};
use crate::support::writer::{Gltf, Shape};

/// The brightness of the floor under a shell that is cut into this many nodes, and whether `info`
/// warns of anything.
fn floor_under(shell: Shape, parts: usize, name: &str, material: Value) -> (i32, bool) {
    let mut file = file_of(&[("Floor", floor()), ("Crate", bar([9.0, 10.0], [0.0, 1.0]))]);
    let material = file.add("materials", material);
    for triangles in shell.triangles.chunks(shell.triangles.len() / parts) {
        file.object(
            name,
            &Shape {
                triangles: triangles.to_vec(),
                ..shell.clone()
            },
            Some(material),
        );
    }
    let folder = TestDir::with_level(&file);
    let picture = view(&folder, "0,0,0", json!({"pitch": -45}), "");
    (
        pixel(&picture, 0.5, 0.5)[1],
        folder.run("info level.glb").stdout.contains("warning"),
    )
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_sky_of_several_meshes_lets_the_sun_in_as_one_does() {
    let cube = || Shape::block([-100.0, 100.0], [-100.0, 100.0], [-100.0, 100.0]);
    let standing = Shape::block([-100.0, 100.0], [-1.0, 100.0], [-100.0, 100.0]);
    let (sunny, _) = floor_under(cube(), 1, "Thing", unlit([1.0; 4]));
    for (shell, parts, name, material) in [
        (cube(), 6, "Thing", unlit([1.0; 4])),
        (cube(), 6, "Thing", json!({})),
        (standing, 6, "Thing", json!({"emissiveFactor": [1, 1, 1]})),
        (Shape::sphere(90.0, 24), 4, "Sky_part", json!({})),
    ] {
        assert_eq!(
            floor_under(shell, parts, name, material.clone()),
            (sunny, false),
            "{name} {material}"
        );
    }
    let hall = Shape::block([-20.0, 20.0], [-1.0, 15.0], [-20.0, 20.0]);
    assert!(
        floor_under(
            hall,
            6,
            "Sky lobby",
            json!({"emissiveFactor": [0.01, 0.01, 0.01]})
        )
        .0 < sunny - 40
    );
}

/// The top corner of the level's bounds, by `info`.
fn extent(file: &Gltf) -> Vec3 {
    json_point(
        &TestDir::with_level(file)
            .run("info level.glb --json")
            .json()["bounds"]["max"],
    )
}

#[test]
fn a_skin_and_what_it_holds_stand_as_in_the_first_frame_of_its_first_animation() {
    let mut file = Gltf::default();
    let arm = file.mesh(&card([0.0, 2.0], [-0.1, 0.1], 0.0), None);
    let joints = file.accessor(&[[0u8; 4]; 4], "VEC4", 5121);
    let weights = file.accessor(&[[1f32, 0.0, 0.0, 0.0]; 4], "VEC4", 5126);
    let attributes = &mut file.json["meshes"][arm]["primitives"][0]["attributes"];
    (attributes["JOINTS_0"], attributes["WEIGHTS_0"]) = (joints.into(), weights.into());
    let shoulder = file.root(json!({}));
    let binds = file.accessor(&[Mat4::IDENTITY], "MAT4", 5126);
    let skin = file.add(
        "skins",
        json!({"joints": [shoulder], "inverseBindMatrices": binds}),
    );
    file.root(json!({"mesh": arm, "skin": skin}));
    assert_near(extent(&file), [2.0, 0.1, 0.0], 1e-3);

    let turns = [90f32, 30.0].map(|degrees| Quat::from_rotation_z(degrees.to_radians()).to_array());
    file.animate(shoulder, "rotation", "LINEAR", &[1.0, 2.0], &turns);
    file.animate(shoulder, "translation", "LINEAR", &[0.0], &[[9.0; 3]]);
    assert_near(extent(&file), [0.1, 2.0, 0.0], 1e-3);

    let torch = file.mesh(&card([2.0, 3.0], [-0.1, 0.1], 0.0), None);
    let torch = file.add("nodes", json!({"mesh": torch}));
    file.json["nodes"][shoulder]["children"] = json!([torch]);
    assert_near(extent(&file), [0.1, 3.0, 0.0], 1e-3);
}

#[test]
fn a_morph_stands_as_in_its_first_frame() {
    for (interpolation, values) in [
        ("LINEAR", &[0.5f32, 1.0][..]),
        ("CUBICSPLINE", &[0.0, 0.5, 0.0, 0.0, 1.0, 0.0]),
    ] {
        let mut file = Gltf::default();
        let node = file.object("Flag", &card([0.0, 1.0], [0.0, 1.0], 0.0), None);
        let raised = file.accessor(&[Vec3::Y * 4.0; 4], "VEC3", 5126);
        file.json["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": raised}]);
        file.animate(node, "weights", interpolation, &[0.0, 1.0], &[[0.0; 3]]);
        file.json["animations"][0]["samplers"][0]["output"] =
            file.accessor(values, "SCALAR", 5126).into();
        assert_near(extent(&file), [1.0, 3.0, 0.0], 1e-3);
    }
}
