//! Files with a broken part, which still give a level, and a warning that names the part.

use arcstep::glam::{Vec3, vec3};
use arcstep::{Level, LoadOptions};
use serde_json::{Value, json};

use crate::formats::{elaborate, open, triangles_of, with_json};
use crate::support::test_level::{bar, file_of, floor};
use crate::support::writer::{Gltf, Shape};

fn floor_and_wall() -> Gltf {
    file_of(&[("Floor", floor()), ("Wall", bar([2.0, 3.0], [0.0, 3.0]))])
}

/// Asserts that `file` opens with this many triangles, and with one warning that contains `words`,
/// or with none if that is `None`.
#[track_caller]
fn assert_opens(file: &Gltf, triangles: usize, words: Option<&str>) {
    let level = open(file).unwrap();
    assert_eq!(triangles_of(file).len(), triangles, "{words:?}");
    match (level.warnings(), words) {
        ([], None) => {}
        ([warning], Some(words)) if warning.contains(words) => {}
        (warnings, _) => panic!("{warnings:?}, not {words:?}"),
    }
}

#[test]
fn broken_nodes_and_scenes_are_left_out() {
    let nulls = json!([null, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]);
    for (path, value, triangles, words) in [
        ("nodes/1/matrix", nulls, 12, Some("`Wall`")),
        (
            "nodes/1/rotation",
            json!([0, null, 0, 1]),
            12,
            Some("`Wall`"),
        ),
        ("nodes/1/scale", json!([1, 1]), 12, Some("`Wall`")),
        (
            "nodes/1/translation",
            json!("up"),
            12,
            Some("nodes[1].translation"),
        ),
        ("nodes/1/children", json!([7]), 24, Some("nodes[7]")),
        ("scenes/0/nodes", json!([0, 9]), 12, Some("nodes[9]")),
        ("scene", json!(4), 24, Some("scenes[4]")),
        ("asset", json!({}), 24, Some("asset.version")),
        ("meshes/1/primitives/0/mode", json!(77), 12, Some("skipped")),
        ("nodes/1/mesh", json!(-1), 12, None),
        ("nodes/1/name", json!(5), 24, None),
        ("nodes/1/children", Value::Null, 24, None),
        ("meshes/1/primitives/0/material", json!(-1), 24, None),
        ("materials", Value::Null, 24, None),
        ("materials", json!({}), 24, None),
        ("animations", json!({}), 24, None),
        ("meshes/1", json!({}), 12, Some("meshes[1]")),
        (
            "meshes/1/primitives/0/attributes/NORMAL",
            json!(-1),
            24,
            None,
        ),
        ("meshes/1/primitives/0/material", json!("wood"), 24, None),
        (
            "meshes/1/name",
            json!("Wall-noteleprot"),
            24,
            Some("mesh `Wall-noteleprot`"),
        ),
        ("accessors/0/normalized", json!(0), 24, None),
        ("nodes/1/children", json!([-1, null]), 24, None),
        ("nodes/1/extensions", json!([]), 24, None),
        ("scenes/0/nodes", json!([0, -1]), 12, None),
        ("skins", json!([{"joints": "none"}]), 24, None),
    ] {
        assert_opens(
            &with_json(&floor_and_wall(), &[(path, value)]),
            triangles,
            words,
        );
    }
}

#[test]
fn a_node_is_instanced_once_under_each_parent_in_the_scene() {
    let mut file = floor_and_wall();
    let upstairs = file.root(json!({"translation": [0, 3, 0], "children": [1]}));
    let top = |file: &Gltf| {
        triangles_of(file)
            .as_flattened()
            .iter()
            .map(|at| at.y)
            .fold(0.0, f32::max)
    };
    // The wall is also listed in the scene, before its parent.
    assert_opens(&file, 24, None);
    assert_eq!(top(&file), 6.0);

    let attic = file.add("nodes", json!({"translation": [0, 9, 0], "children": [1]}));
    file.add("scenes", json!({"nodes": [attic]}));
    assert_opens(&file, 24, None);
    assert_eq!(top(&file), 6.0);

    let both = with_json(&file, &[("scenes/0/nodes", json!([0, upstairs, attic]))]);
    assert_opens(&both, 36, Some("`Wall` has more than one parent"));
    assert_eq!(top(&both), 12.0);
}

#[test]
fn shared_nodes_that_expand_exponentially_are_refused() {
    for (storeys, words) in [(18, "one parent"), (80, "2 million nodes")] {
        let mut file = with_json(&Gltf::default(), &[("scenes", json!([]))]);
        for storey in 0..storeys {
            for _ in 0..2 {
                let next = 2 * storey + 2;
                let children = if storey + 1 < storeys {
                    vec![next, next + 1]
                } else {
                    Vec::new()
                };
                file.add("nodes", json!({"children": children}));
            }
        }
        assert!(
            open(&file).unwrap_err().to_string().contains(words),
            "{words}"
        );
    }
}

#[test]
fn attributes_of_the_wrong_length_or_type_are_dropped() {
    let vertices = floor().positions.len();
    for name in ["NORMAL", "TEXCOORD_0", "COLOR_0"] {
        let mut file = floor_and_wall();
        let fitting = file.accessor(&vec![Vec3::Y; vertices], "VEC3", 5126);
        let short = file.accessor(&[Vec3::Y; 3], "VEC3", 5126);
        let scalars = file.accessor(&vec![0f32; vertices], "SCALAR", 5126);
        let empty = file.add(
            "accessors",
            json!({"count": 0, "type": "VEC3", "componentType": 5126}),
        );
        let unreadable = file.add("accessors", json!({"count": "many"}));
        let path = format!("meshes/0/primitives/0/attributes/{name}");
        for (accessor, words) in [
            (fitting, None),
            (short, Some(name)),
            (empty, Some(name)),
            (scalars, Some(name)),
            (unreadable, Some(".count")),
            (99, Some("accessors[99]")),
        ] {
            assert_opens(&with_json(&file, &[(&path, json!(accessor))]), 24, words);
        }
    }
}

#[test]
fn a_broken_skin_morph_or_instance_list_keeps_the_mesh() {
    let mut file = floor_and_wall();
    let joints = file.accessor(&vec![[0u8; 4]; floor().positions.len()], "VEC4", 5121);
    let [two, three] = [2, 3].map(|count| file.accessor(&vec![Vec3::ONE; count], "VEC3", 5126));
    let skinned = [
        ("meshes/0/primitives/0/attributes/JOINTS_0", json!(joints)),
        ("meshes/0/primitives/0/attributes/WEIGHTS_0", json!(joints)),
        ("nodes/0/skin", json!(3)),
    ];
    assert_opens(&with_json(&file, &skinned), 24, Some("skins[3]"));
    let weights = file.accessor(
        &vec![[255u8, 0, 0, 0]; floor().positions.len()],
        "VEC4",
        5121,
    );
    let past_the_joints = [
        ("meshes/0/primitives/0/attributes/JOINTS_0", json!(weights)),
        ("meshes/0/primitives/0/attributes/WEIGHTS_0", json!(weights)),
        ("nodes/0/skin", json!(0)),
        ("skins", json!([{"joints": [1]}])),
    ];
    file.json["nodes"][0]["translation"] = json!([20, 0, 0]);
    assert_opens(&with_json(&file, &past_the_joints), 24, Some("joints[255]"));
    assert_eq!(
        triangles_of(&with_json(&file, &past_the_joints)),
        triangles_of(&file)
    );
    let morphed = [
        ("meshes/0/primitives/0/targets", json!([{"POSITION": two}])),
        ("meshes/0/weights", json!([1])),
    ];
    assert_opens(&with_json(&file, &morphed), 24, Some("morph"));
    let path = "nodes/1/extensions/EXT_mesh_gpu_instancing/attributes";
    assert_opens(
        &with_json(
            &file,
            &[(path, json!({"TRANSLATION": three, "SCALE": two}))],
        ),
        36,
        Some("2 of 3"),
    );
    assert_opens(
        &with_json(
            &file,
            &[(path, json!({"TRANSLATION": three, "_COLOR_0": two}))],
        ),
        48,
        Some("_COLOR_0"),
    );
}

#[test]
fn whole_numbers_may_be_written_as_floats() {
    fn numbers_to_floats(value: &mut Value) {
        match value {
            Value::Object(fields) => {
                for field in fields.values_mut() {
                    numbers_to_floats(field);
                }
            }
            Value::Array(items) => {
                for item in items {
                    numbers_to_floats(item);
                }
            }
            Value::Number(number) => *value = json!(number.as_f64().unwrap()),
            _ => {}
        }
    }
    let mut file = elaborate();
    numbers_to_floats(&mut file.json);
    assert!(file.json.to_string().contains("5126.0"));
    assert_opens(&file, 162, None);
    assert_eq!(triangles_of(&file), triangles_of(&elaborate()));
}

#[test]
fn bare_nan_and_infinity_are_ignored_with_a_warning() {
    let file = with_json(
        &floor_and_wall(),
        &[("nodes/1/extras", json!({"force": "#########"}))],
    );
    let glb = file.glb();
    let at = glb.windows(2).position(|pair| pair == b"\"#").unwrap();
    for word in ["NaN", "Infinity", "-Infinity", "-nan(ind)"] {
        let mut glb = glb.clone();
        glb[at..at + 11].copy_from_slice(format!("{word:11}").as_bytes());
        let level = Level::from_bytes(&glb, &LoadOptions::default()).unwrap();
        assert_eq!(level.triangle_count(), 24);
        assert!(
            level.warnings()[0].contains(&format!("`{word}` at line 1")),
            "{:?}",
            level.warnings()
        );
    }
}

#[test]
fn a_required_extension_is_an_error_only_if_it_is_unknown() {
    let requiring =
        |name: &str| with_json(&floor_and_wall(), &[("extensionsRequired", json!([name]))]);
    for name in [
        "KHR_animation_pointer",
        "KHR_xmp_json_ld",
        "EXT_texture_avif",
        "KHR_materials_diffuse_transmission",
        "EXT_lights_image_based",
    ] {
        assert_opens(&requiring(name), 24, Some(name));
    }
    for name in [
        "KHR_node_visibility",
        "KHR_meshopt_compression",
        "CESIUM_RTC",
    ] {
        assert_opens(&requiring(name), 24, None);
    }
    assert!(
        open(&requiring("ACME_voxels"))
            .unwrap_err()
            .to_string()
            .contains("ACME_voxels")
    );
}

#[test]
fn primitives_that_share_one_long_accessor_read_only_their_own_vertices() {
    let ground = Shape::surface(499, 499, |u, v| vec3(100.0 * u, 0.0, 100.0 * v));
    let mut file = Gltf::default();
    let positions = file.accessor(&ground.positions, "VEC3", 5126);
    let normals = file.accessor(&ground.normals, "VEC3", 5126);
    let mut primitives = Vec::new();
    for triangles in ground.triangles.chunks(249).take(2000) {
        let indices = file.accessor(triangles.as_flattened(), "SCALAR", 5125);
        primitives.push(
            json!({"attributes": {"POSITION": positions, "NORMAL": normals}, "indices": indices}),
        );
    }
    let mesh = file.add("meshes", json!({"primitives": primitives}));
    file.root(json!({"mesh": mesh}));
    let expected = ground.triangles[..249 * 2000]
        .iter()
        .map(|corners| corners.map(|at| ground.positions[at as usize]));
    assert!(triangles_of(&file).into_iter().eq(expected));
}
