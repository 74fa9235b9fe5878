//! glTF files as they occur in practice, and files that are broken.

use arcstep::glam::{Mat4, Vec3, vec3};
use arcstep::{Level, LoadOptions, World};
use base64::Engine;
use serde_json::{Value, json};

use crate::support::program::{TestDir, json_point};
use crate::support::test_level::{file_of, floor};
use crate::support::writer::{Gltf, Shape};
use crate::support::{assert_near, corpus};

pub fn open(file: &Gltf) -> Result<Level, arcstep::Error> {
    Level::from_bytes(&file.glb(), &LoadOptions::default())
}

pub fn triangles_of(file: &Gltf) -> Vec<[Vec3; 3]> {
    World::new(&open(file).unwrap()).triangles().collect()
}

/// A copy of `file` with the JSON value at each slash-separated path replaced.
pub fn with_json(file: &Gltf, changes: &[(&str, Value)]) -> Gltf {
    let mut file = file.clone();
    for (path, value) in changes {
        *path.split('/').fold(&mut file.json, |at, key| {
            if let Ok(index) = key.parse::<usize>() {
                &mut at[index]
            } else {
                &mut at[key]
            }
        }) = value.clone();
    }
    file
}

/// A file that uses most of what the loader reads.
pub fn elaborate() -> Gltf {
    let mut file = file_of(&[("Floor", floor())]);
    let texture = file.texture(4, |x, y| [x as u8 * 60, y as u8 * 60, 0, 255]);
    let material = file.matte([1.0; 3], Some(texture));
    let ball = Shape::sphere(1.0, 8);
    file.object("Ball-noteleport", &ball, Some(material));
    let packed = meshopt::encode_vertex_buffer(&ball.positions).unwrap();
    let view = file.buffer_view(&packed);
    let count = ball.positions.len();
    let offset = file.json["bufferViews"][view]["byteOffset"].clone();
    file.json["bufferViews"][view]["extensions"] = json!({
        "EXT_meshopt_compression": {
            "buffer": 0,
            "byteOffset": offset,
            "byteLength": packed.len(),
            "byteStride": 12,
            "count": count,
            "mode": "ATTRIBUTES",
        },
    });
    let at = file.buffer_view(&[1, 0]);
    let moved = file.buffer_view(bytemuck::bytes_of(&Vec3::splat(9.0)));
    let sparse = json!({
        "count": 1,
        "indices": {"bufferView": at, "componentType": 5123},
        "values": {"bufferView": moved},
    });
    let positions = file.add(
        "accessors",
        json!({
            "bufferView": view,
            "count": count,
            "type": "VEC3",
            "componentType": 5126,
            "sparse": sparse,
        }),
    );
    let mesh = file.add(
        "meshes",
        json!({
            "primitives": [
                {
                    "attributes": {"POSITION": positions},
                    "mode": 5,
                    "targets": [{"POSITION": positions}],
                },
            ],
            "weights": [0.5],
        }),
    );
    let copies = file.accessor(&[Vec3::X * 5.0, Vec3::Z * 5.0], "VEC3", 5126);
    let child = file.add(
        "nodes",
        json!({
            "mesh": mesh,
            "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": copies}}},
        }),
    );
    file.root(json!({"children": [child], "scale": [-1, 2, 1], "extras": {"layer": "things"}}));
    file.marker("spawn", [-5.0, 0.0, -5.0], 10.0);
    file
}

#[test_with::env(ARCSTEP_CORPUS)]
#[test]
fn every_corpus_file_opens_with_its_triangles() {
    for (path, triangles) in corpus("") {
        let level = Level::open(&path, &LoadOptions::default()).unwrap();
        assert_eq!(level.triangle_count(), triangles, "{path:?}");
        assert!(
            level
                .warnings()
                .iter()
                .all(|warning| !warning.contains("images[")),
            "{path:?}: {:?}",
            level.warnings()
        );
    }
}

#[test]
fn meshopt_sparse_accessors_strips_morphs_and_instances_combine() {
    let triangles = triangles_of(&elaborate());
    assert_eq!(triangles.len(), 12 + 64 + 2 * 43);
    assert_near(
        triangles
            .as_flattened()
            .iter()
            .copied()
            .max_by_key(|corner| corner.y as i32)
            .unwrap(),
        (-13.5, 27.0, 18.5),
        1e-4,
    );
}

#[test]
fn quantized_interleaved_fans_and_skins_are_read_right() {
    let mut file = Gltf::default();
    let view = file.buffer_view(bytemuck::cast_slice(&[
        [0i16, 0, 0, 77],
        [32767, 0, 0, 77],
        [0, 0, -32768, 77],
        [-32767, 0, 0, 77],
    ]));
    file.json["bufferViews"][view]["byteStride"] = 8.into();
    file.add(
        "accessors",
        json!({
            "bufferView": view,
            "count": 4,
            "type": "VEC3",
            "componentType": 5122,
            "normalized": true,
        }),
    );
    file.add(
        "meshes",
        json!({
            "primitives": [
                {"attributes": {"POSITION": 0}, "mode": 6},
                {"attributes": {"POSITION": 0}, "mode": 1},
            ],
        }),
    );
    file.root(json!({"mesh": 0, "translation": [0, 7, 0]}));
    let fan = [
        [Vec3::X, Vec3::NEG_Z, Vec3::ZERO],
        [Vec3::NEG_Z, Vec3::NEG_X, Vec3::ZERO],
    ];
    assert_eq!(
        triangles_of(&file),
        fan.map(|corners| corners.map(|at| at + Vec3::Y * 7.0))
    );
    assert_eq!(
        open(&file).unwrap().warnings(),
        ["points and lines are skipped"]
    );
    assert_eq!(
        triangles_of(&with_json(
            &file,
            &[
                ("scenes", json!([{}, {"nodes": [0]}])),
                ("scene", Value::Null)
            ]
        ))
        .len(),
        2
    );

    let joints = file.accessor(&[[0u8; 4]; 4], "VEC4", 5121);
    let weights = file.accessor(&[[1f32, 0.0, 0.0, 0.0]; 4], "VEC4", 5126);
    let bind = file.accessor(&[Mat4::from_translation(Vec3::NEG_X)], "MAT4", 5126);
    let joint = file.root(json!({"translation": [3, 0, 0]}));
    let skin = json!([{"joints": [joint], "inverseBindMatrices": bind}]);
    let attributes = json!({"POSITION": 0, "JOINTS_0": joints, "WEIGHTS_0": weights});
    let skinned = with_json(
        &file,
        &[
            ("skins", skin),
            ("nodes/0/skin", json!(0)),
            ("meshes/0/primitives/0/attributes", attributes),
        ],
    );
    assert_eq!(
        triangles_of(&skinned),
        fan.map(|corners| corners.map(|at| at + Vec3::X * 2.0))
    );
}

#[test]
fn padding_wrong_extensions_and_sloppy_uris_still_open() {
    let folder = TestDir::new();
    let mut file = elaborate();
    folder.write("padded.GLB", [file.glb(), vec![0; 9]].concat());
    folder.write("wrong.gltf", file.glb());
    let mut png = std::io::Cursor::new(Vec::new());
    image::RgbImage::new(2, 2)
        .write_to(&mut png, image::ImageFormat::Png)
        .unwrap();
    folder.write("Textures/Old Wall.PNG", png.get_ref());
    folder.write("models/100% data.bin", &file.binary);
    file.json["accessors"][0]
        .as_object_mut()
        .unwrap()
        .retain(|key, _| key != "min" && key != "max");
    let embedded = format!(
        "data:application/octet-stream;base64,{}",
        base64::engine::general_purpose::STANDARD.encode(&file.binary)
    );
    for (name, buffer, image) in [
        ("a", "100%25%20data.bin", "..\\textures\\old wall.png"),
        ("b", "./100% data.bin", "../Textures/Old%20Wall.PNG"),
        ("c", &embedded, "../TEXTURES/old%20wall.png"),
    ] {
        let text = serde_json::to_string_pretty(
            &with_json(
                &file,
                &[
                    ("buffers/0/uri", json!(buffer)),
                    ("images/0", json!({"uri": image})),
                ],
            )
            .json,
        )
        .unwrap();
        folder.write(
            &format!("models/{name}.glb"),
            format!("\u{feff}{}", text.replace('\n', "\r\n")),
        );
    }
    for name in [
        "padded.GLB",
        "wrong.gltf",
        "models/a.glb",
        "models/b.glb",
        "models/c.glb",
    ] {
        let info = folder.run(&format!("info {name} --json")).json();
        assert_eq!(
            (&info["triangles"], &info["warnings"]),
            (&json!(162), &json!([])),
            "{name}"
        );
    }
}

#[test]
fn other_formats_are_recognised() {
    let folder = TestDir::new();
    let glb = elaborate().glb();
    for (bytes, words) in [
        (&b""[..], "empty"),
        (&glb[..glb.len() - 9], "truncated"),
        (&glb[..9], "truncated"),
        (
            b"{\"asset\": {\"version\": \"2.0\"}, \"nodes\": [",
            "truncated",
        ),
        (b"Kaydara FBX Binary  \0", "FBX"),
        (b"# cube\nv 0 0 0\n", "OBJ"),
        (b"BLENDER-v402", ".blend"),
        (b"PK\x03\x04", "unpack"),
        (b"glTF\x01\0\0\0", "glTF 1.0"),
        (
            b"{\"asset\": {\"version\": \"1.0\"}, \"nodes\": {}}",
            "glTF 1.0",
        ),
        (
            b"version https://git-lfs.github.com/spec/v1",
            "git lfs pull",
        ),
        (b"\x89PNG", "not a glTF"),
    ] {
        folder.write("level.glb", bytes);
        folder
            .run("info level.glb")
            .assert_exit(2, &["level.glb", words]);
    }
}

#[test]
fn broken_and_oversized_files_are_refused_with_the_location_of_the_fault() {
    let file = elaborate();
    let chain = Vec::from_iter((0..1002).map(|i| {
        if i < 1001 {
            json!({"children": [i + 1]})
        } else {
            json!({})
        }
    }));
    let layers = Vec::from_iter((0..33).map(|i| json!({"extras": {"layer": i.to_string()}})));
    let huge_png = format!(
        "data:;base64,{}",
        base64::engine::general_purpose::STANDARD
            .encode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x40\x01\0\0\0\x01")
    );
    for (changes, words) in [
        (
            vec![("accessors/0/count", json!(3))],
            "meshes[0].primitives[0]",
        ),
        (vec![("accessors/1/count", json!(999))], "accessors[1]"),
        (vec![("accessors/1/count", json!(-1))], "accessors[1].count"),
        (
            vec![("bufferViews/0/byteOffset", json!(u64::MAX))],
            "bufferViews[0]",
        ),
        (vec![("nodes/0/mesh", json!(99))], "nodes[0]"),
        (vec![("nodes/2/children", json!([3]))], "cycle"),
        (vec![("buffers/0/uri", json!("gone.bin"))], "gone.bin"),
        (
            vec![("buffers/0/uri", json!("https://example.invalid/a.bin"))],
            "network",
        ),
        (vec![("buffers/0/uri", json!("."))], "a folder"),
        (vec![("buffers/0/uri", json!("/dev/null"))], "regular file"),
        (
            vec![("extensionsRequired", json!(["ACME_\u{1b}[2J"]))],
            "ACME_\u{fffd}[2J",
        ),
        (
            vec![("accessors/1/count", json!(400_000_000))],
            "100 million triangles",
        ),
        (
            vec![("accessors/0/count", json!(1u64 << 40))],
            "4 GiB of decoded geometry",
        ),
        (
            vec![("nodes", json!(chain)), ("scenes/0/nodes", json!([0]))],
            "1,000 deep",
        ),
        (
            vec![("nodes", json!(layers)), ("scenes", json!([]))],
            "32 layers",
        ),
        (vec![("images/0", json!({"uri": huge_png}))], "16,384"),
    ] {
        TestDir::with_level(&with_json(&file, &changes))
            .run("info level.glb")
            .assert_exit(2, &["level.glb", words]);
    }
    let crowd = format!(
        r#"{{"asset": {{"version": "2.0"}}, "nodes": [{}{{}}]}}"#,
        "{},".repeat(2_000_000)
    );
    assert!(
        Level::from_bytes(crowd.as_bytes(), &LoadOptions::default())
            .err()
            .unwrap()
            .to_string()
            .contains("2 million nodes")
    );
}

#[test]
fn bad_textures_and_vertices_are_only_warnings() {
    let mut shape = floor();
    shape.positions[1] = vec3(f32::NAN, 0.0, 0.0);
    shape.triangles.push([5, 5, 5]);
    let mut file = with_json(&elaborate(), &[("images/0", json!({"uri": "gone.png"}))]);
    let node = file.object("Torn", &shape, None);
    let accessor = file.json["meshes"][file.json["nodes"][node]["mesh"].as_u64().unwrap() as usize]
        ["primitives"][0]["attributes"]["POSITION"]
        .as_u64()
        .unwrap();
    file.json["accessors"][accessor as usize]["min"] = json!([0, 0, 0]);
    let info = TestDir::with_level(&file)
        .run("info level.glb --json")
        .json();
    assert!(
        ["gone.png", "dropped 1 triangles"]
            .iter()
            .all(|words| info["warnings"].to_string().contains(words))
            && info["triangles"] == 175,
        "{info}"
    );
    assert!(json_point(&info["bounds"]["max"]).is_finite());
}

#[test]
fn a_tiny_dense_mesh_is_viewed_from_a_ground_plane() {
    let file = file_of(&[("Bead", Shape::sphere(0.04, 400))]);
    let info = TestDir::with_level(&file)
        .run("info level.glb --json")
        .json();
    assert_near(json_point(&info["spawn"]["feet"]), (0.0, -0.05, 3.04), 1e-3);
    assert_near(json_point(&info["bounds"]["max"]), Vec3::splat(0.04), 1e-3);
}
