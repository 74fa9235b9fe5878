//! The loader and the first frames on damaged files. `ARCSTEP_LONG=1` tries 100,000 of them.

use arcstep::{Input, Level, LoadOptions, Settings, Simulation, World};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::formats::elaborate;
use crate::support::test_level::sheet;
use crate::support::writer::Gltf;
use crate::support::{corpus, iteration_count};

/// A file with its buffer and images moved into one binary chunk.
fn packed(path: &std::path::Path) -> Gltf {
    let bytes = std::fs::read(path).unwrap();
    let beside = |uri: &Value| std::fs::read(path.with_file_name(uri.as_str().unwrap())).unwrap();
    if let Ok(glb) = gltf::Glb::from_slice(&bytes) {
        return Gltf {
            json: serde_json::from_slice(&glb.json).unwrap(),
            binary: glb.bin.unwrap().into(),
        };
    }
    let mut file = Gltf {
        json: serde_json::from_slice(&bytes).unwrap(),
        binary: Vec::new(),
    };
    file.binary = beside(
        &file.json["buffers"][0]
            .as_object_mut()
            .unwrap()
            .remove("uri")
            .unwrap(),
    );
    file.binary.resize(file.binary.len().next_multiple_of(4), 0);
    for image in 0..file.json["images"].as_array().map_or(0, Vec::len) {
        file.json["images"][image] =
            json!({"bufferView": file.buffer_view(&beside(&file.json["images"][image]["uri"]))});
    }
    file
}

fn mutate(mut file: Gltf, random: &mut fastrand::Rng) -> Vec<u8> {
    let odd = json!([
        0,
        1,
        2,
        3,
        7,
        -1,
        255,
        5121,
        5125,
        65536,
        4_000_000,
        4_294_967_295u32,
        u64::MAX,
        1e38,
        -1e-40,
        0.5,
        null,
        true,
        "",
        "VEC4",
        "TRIANGLES",
        [],
        {},
        [0, 0]
    ]);
    for _ in 0..random.usize(..3) {
        let mut at = &mut file.json;
        loop {
            let count = at
                .as_array()
                .map(Vec::len)
                .or(at.as_object().map(|fields| fields.len()))
                .unwrap_or(0);
            if count == 0 || random.u8(..25) == 0 {
                break;
            }
            let pick = random.usize(..count);
            at = if at.is_array() {
                &mut at[pick]
            } else {
                at.as_object_mut().unwrap().values_mut().nth(pick).unwrap()
            };
        }
        *at = odd[random.usize(..24)].clone();
    }
    for _ in 0..random.usize(..6) {
        let at = random.usize(..file.binary.len());
        file.binary[at] = [0, 0xff, 0x7f, random.u8(..)][random.usize(..4)];
    }
    let mut bytes = file.glb();
    match random.u8(..20) {
        0 => bytes.truncate(random.usize(..bytes.len())),
        1 => bytes[random.usize(..28)] = random.u8(..),
        _ => {}
    }
    bytes
}

fn survives(seeds: &[Gltf], mutants: usize) {
    let opens = |seed: &usize| {
        let bytes = mutate(
            seeds[seed % seeds.len()].clone(),
            &mut fastrand::Rng::with_seed(*seed as u64),
        );
        let mut options = LoadOptions::default();
        options.near_origin = !seed.is_multiple_of(5);
        let Ok(level) = Level::from_bytes(&bytes, &options) else {
            return false;
        };
        if let Ok(mut simulation) = Simulation::new(World::new(&level), Settings::default()) {
            assert!(
                simulation
                    .step(&Input::default(), 0.1)
                    .stance
                    .head
                    .is_finite(),
                "mutant {seed}"
            );
        }
        true
    };
    let opened = (0..mutants).into_par_iter().filter(opens).count();
    assert!(
        (mutants / 10..mutants * 9 / 10).contains(&opened),
        "{opened} of {mutants} opened"
    );
}

/// Our own file at map coordinates, with a camera, a nav mesh, glass, tangents and tinted
/// instances.
fn exported() -> Gltf {
    let mut file = elaborate();
    file.json["extensions"]["CESIUM_RTC"] = json!({"center": [5e5, 10.5, -5.2e6]});
    file.root(json!({"camera": 0, "translation": [4, 1.6, 4]}));
    file.object("navmesh", &sheet((-30.0, 0.2), (30.0, 0.2)), None);
    let material = &mut file.json["materials"][0];
    material["alphaMode"] = json!("BLEND");
    material["normalTexture"] = json!({"index": 0});
    material["extensions"]["KHR_materials_transmission"] =
        json!({"transmissionFactor": 1, "transmissionTexture": {"index": 0}});
    let tangents = file.accessor(&[[1f32, 0.0, 0.0, 1.0]; 45], "VEC4", 5126);
    file.json["meshes"][1]["primitives"][0]["attributes"]["TANGENT"] = tangents.into();
    let instancing =
        &mut file.json["nodes"][2]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"];
    instancing["_COLOR_0"] = instancing["TRANSLATION"].clone();
    file
}

#[test]
fn mutants_of_our_own_files_never_panic() {
    survives(&[elaborate(), exported()], iteration_count(600, 40_000));
}

#[test_with::env(ARCSTEP_CORPUS)]
#[test]
fn mutants_of_compressed_and_skinned_files_never_panic() {
    let wanted = [
        "glTF-Draco",
        "BoxMeshopt.glb",
        "RiggedFigure.glb",
        "Webp",
        "Quantized",
    ];
    let files = corpus("format/");
    let seeds = |wanted: &[&str]| {
        Vec::from_iter(
            files
                .iter()
                .filter(|(path, _)| {
                    wanted
                        .iter()
                        .any(|name| path.to_string_lossy().contains(name))
                })
                .map(|(path, _)| packed(path)),
        )
    };
    survives(&seeds(&wanted), iteration_count(600, 59_800));
    survives(&seeds(&["KTX2"]), iteration_count(10, 200));
}
