//! Mutation fuzzing: damaged files go through the loader and the simulation, and some of them on
//! through the renderer and the bake. `ARCSTEP_LONG=1` tries 100,000 of them.

use std::collections::BTreeMap;

use arcstep::glam::{Quat, Vec2, Vec3, vec3};
use arcstep::{Event, Input, Level, LoadOptions, Simulation, World};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::formats::elaborate;
use crate::support::lighting::{add_light, add_point_light, add_with_material, emissive_material};
use crate::support::program::{RunOutput, TestDir, json_lines};
use crate::support::test_level::{file_of, settings, sheet};
use crate::support::writer::{Gltf, Shape};
use crate::support::{corpus, iteration_count};

/// The number of small parts in [`building`], which is enough for them to be batched.
const SMALL_PARTS: usize = 80;

/// Reads a file, with its buffer and images moved into one binary chunk.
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

/// Replaces one value, anywhere in the JSON, with one that is likely to be mishandled.
fn mutate_json(mut at: &mut Value, random: &mut fastrand::Rng) {
    let odd_values = json!([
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
    *at = random
        .choice(odd_values.as_array().unwrap())
        .unwrap()
        .clone();
}

/// Overwrites one byte of the buffer. Half of the time it first picks a buffer view, or the few
/// bytes of an animation would hardly ever be hit beside those of a dense mesh.
fn mutate_binary(file: &mut Gltf, random: &mut fastrand::Rng) {
    let mut at = random.u64(..);
    if random.bool()
        && let Some(view) = file.json["bufferViews"]
            .as_array()
            .and_then(|views| random.choice(views))
    {
        let [offset, length] =
            ["byteOffset", "byteLength"].map(|key| view[key].as_u64().unwrap_or(0));
        at = offset.wrapping_add(at % length.max(1));
    }
    let at = at as usize % file.binary.len();
    file.binary[at] = [0, 0xff, 0x7f, random.u8(..)][random.usize(..4)];
}

/// A GLB with a few mutations, which may also be cut short or have a damaged header.
fn mutant_of(mut file: Gltf, random: &mut fastrand::Rng) -> Vec<u8> {
    for _ in 0..random.usize(..6) {
        mutate_binary(&mut file, random);
    }
    for _ in 0..random.usize(..3) {
        mutate_json(&mut file.json, random);
    }
    let mut bytes = file.glb();
    match random.u8(..20) {
        0 => bytes.truncate(random.usize(..bytes.len())),
        1 => bytes[random.usize(..28)] = random.u8(..),
        _ => {}
    }
    bytes
}

/// What happened in the first seconds of play.
#[derive(Default)]
struct Played {
    door_opened: bool,
    node_moved: bool,
}

/// Walks straight ahead for two seconds, with doors and animations on.
fn play(level: &Level, seed: usize) -> Played {
    let mut played = Played::default();
    let settings = settings("level.doors=open level.animations=play");
    let Ok(mut simulation) = Simulation::new(World::new(level), settings) else {
        return played;
    };
    let mut input = Input::default();
    for _ in 0..8 {
        let output = simulation.step(&input, 0.25);
        assert!(output.stance.head.is_finite(), "mutant {seed}");
        played.door_opened |= output
            .events
            .iter()
            .any(|event| matches!(event, Event::Door(_)));
        played.node_moved |= output.motions.iter().any(|motion| {
            let is_door = output.doors.iter().any(|door| door.node == motion.node);
            !is_door && motion.world_from_rest.translation.length() > 0.1
        });
        input.left.stick = Vec2::Y;
    }
    played
}

/// Opens and plays `count` mutants of the seed files, and returns the play of those that open.
fn play_mutants(files: &[Gltf], count: usize) -> Vec<Played> {
    play_each(count, |seed, random| {
        mutant_of(files[seed % files.len()].clone(), random)
    })
}

fn play_each(
    count: usize,
    mutant: impl Fn(usize, &mut fastrand::Rng) -> Vec<u8> + Sync,
) -> Vec<Played> {
    let open_and_play = |seed: usize| {
        let bytes = mutant(seed, &mut fastrand::Rng::with_seed(seed as u64));
        let mut options = LoadOptions::default();
        options.near_origin = !seed.is_multiple_of(5);
        Some(play(&Level::from_bytes(&bytes, &options).ok()?, seed))
    };
    let played: Vec<_> = (0..count)
        .into_par_iter()
        .filter_map(open_and_play)
        .collect();
    assert!(
        (count / 10..count * 9 / 10).contains(&played.len()),
        "{} of {count} opened",
        played.len()
    );
    played
}

/// A level with work for every stage after the loader: a large wall that occludes, two doors ahead
/// of the spawn, animations of each interpolation, small parts to batch, a dense mesh to simplify,
/// and lamps, an emitter and a mirror to bake.
fn building() -> Gltf {
    // It is small, since the bake takes a time in proportion to the area.
    let wall_piece = |y, z| Shape::block([2.9, 3.1], y, z);
    let wall = [
        wall_piece([0.0, 3.0], [-2.5, -0.45]),
        wall_piece([0.0, 3.0], [0.45, 2.5]),
        wall_piece([2.1, 3.0], [-0.45, 0.45]),
    ];
    let floor = Shape::block([-1.0, 7.0], [-0.1, 0.0], [-2.5, 2.5]);
    let mut file = file_of(&[("Floor", floor), ("Wall", wall.into_iter().collect())]);
    file.marker("spawn", [0.0; 3], -90.0);
    let leaf = file.mesh(&Shape::block([-0.02, 0.02], [0.0, 2.1], [0.0, 0.9]), None);
    let door = file.root(json!({"name": "FrontDoor", "mesh": leaf, "translation": [3, 0, -0.45]}));
    let swing = [0.0, 1.5].map(|yaw| Quat::from_rotation_y(yaw).to_array());
    file.animate(door, "rotation", "LINEAR", &[0.0, 1.0], &swing);
    let fading_leaf = Shape::block([1.48, 1.52], [0.0, 2.1], [-0.45, 0.45]);
    file.object("Door", &fading_leaf, None);

    let cube = Shape::block([-0.05, 0.05], [0.0, 0.1], [-0.05, 0.05]);
    let [low, high, flat] = [[6.0, 0.0, 2.0], [6.0, 2.0, 2.0], [0.0; 3]];
    for (path, interpolation, values) in [
        ("translation", "LINEAR", &[low, high, low][..]),
        (
            "translation",
            "CUBICSPLINE",
            &[flat, low, flat, flat, high, flat, flat, low, flat],
        ),
        ("scale", "STEP", &[[1.0; 3], [2.0; 3], [1.0; 3]]),
    ] {
        let mesh = file.mesh(&cube, None);
        let node = file.root(json!({"mesh": mesh, "translation": low}));
        file.animate(node, path, interpolation, &[0.0, 1.5, 3.0], values);
    }

    let texture = file.texture(4, |x, y| [x as u8 * 60, y as u8 * 60, 0, 255]);
    let material = file.matte([0.8; 3], Some(texture));
    for z in [-2.0, 1.5] {
        let mesh = file.mesh(&cube, Some(material));
        let row = Vec::from_iter((0..SMALL_PARTS / 2).map(|index| Vec3::X * 0.15 * index as f32));
        let row = file.accessor(&row, "VEC3", 5126);
        file.root(json!({
            "mesh": mesh,
            "translation": [0, 0, z],
            "scale": [1, 1, -1],
            "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": row}}},
        }));
    }
    let ball = file.mesh(&Shape::sphere(0.5, 48), Some(material));
    file.root(json!({"mesh": ball, "translation": [6, 1, -1], "rotation": Quat::IDENTITY, "scale": Vec3::ONE}));

    add_with_material(
        &mut file,
        &cube.clone().translated(4.0, 2.0, 1.0),
        emissive_material(5.0),
    );
    let mirror = json!({"pbrMetallicRoughness": {"roughnessFactor": 0}});
    add_with_material(&mut file, &cube.translated(5.0, 1.0, -1.0), mirror);
    add_point_light(&mut file, vec3(4.0, 2.5, 0.0), 2.0, [1.0; 3]);
    let spot = json!({"type": "spot", "intensity": 3, "range": 9, "spot": {"outerConeAngle": 0.6}});
    add_light(&mut file, spot, json!({"translation": [5, 1, 3]}));
    file
}

/// The elaborate file at map coordinates, with a camera, a nav mesh, glass, tangents and tinted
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
    play_mutants(&[elaborate(), exported()], iteration_count(600, 30_000));
}

#[test]
fn mutants_with_doors_and_animations_never_panic() {
    let played = play_mutants(&[building()], iteration_count(300, 10_000));
    let doors = played.iter().filter(|it| it.door_opened).count();
    let movers = played.iter().filter(|it| it.node_moved).count();
    assert!(
        doors.min(movers) > played.len() / 2,
        "of {}, {doors} opened a door and {movers} moved a node",
        played.len()
    );
}

/// Replaces some of the numbers, and some of the other words, of a text file.
fn mutant_of_text(text: &str, random: &mut fastrand::Rng) -> Vec<u8> {
    const NUMBERS: [&str; 9] = [
        "0",
        "-1",
        "1.E30",
        "-1.E300",
        "1.E-30",
        "4294967296",
        "1000000.",
        "nan",
        "",
    ];
    let mut words = Vec::from_iter(
        text.split_inclusive([',', ' ', '(', ')', '#', '/', '\n'])
            .map(String::from),
    );
    let is_number = |word: &String| word.starts_with(|it: char| it.is_ascii_digit() || it == '-');
    let numbers = Vec::from_iter((0..words.len()).filter(|&at| is_number(&words[at])));
    for _ in 0..random.usize(1..8) {
        let [at, other] = [(); 2].map(|()| numbers[random.usize(..numbers.len())]);
        let end = words[at].chars().last().unwrap_or(',');
        match random.u8(..8) {
            0 => words[at] = words[random.usize(..words.len())].clone(),
            1..4 => words[at] = format!("{}{end}", NUMBERS[random.usize(..NUMBERS.len())]),
            _ => {
                words[at] = format!(
                    "{}{end}",
                    words[other].trim_end_matches([',', ' ', '(', ')', '#', '/', '\n'])
                )
            }
        }
    }
    words.concat().into_bytes()
}

fn mutant_of_bytes(mut bytes: Vec<u8>, random: &mut fastrand::Rng) -> Vec<u8> {
    for _ in 0..random.usize(..4) {
        let at = random.usize(..bytes.len());
        bytes[at] = random.u8(..);
    }
    bytes
}

#[test]
fn mutants_of_ifc_files_never_panic() {
    let mut file = crate::support::ifc::tower(1);
    file.element("IFCSTAIR", "Step", [[1.0, 2.0], [0.0, 1.0], [0.0, 2.0]]);
    file.storey("With no slab", 3.0);
    file.two_rooms();
    let text = file.text();
    let archive = crate::ifc::zipped(&[("a.ifc", &text)]);
    play_each(iteration_count(200, 10_000), |seed, random| {
        match seed % 4 {
            0 => mutant_of_bytes(archive.clone(), random),
            _ => mutant_of_text(&text, random),
        }
    });
}

#[test]
fn mutants_of_fbx_and_obj_files_never_panic() {
    let file = crate::fbx_and_obj::yard(1.0, true);
    let (binary, ascii, obj) = (file.binary(), file.ascii(), crate::fbx_and_obj::pond_obj());
    let count = iteration_count(200, 10_000);
    play_each(count, |_, random| mutant_of_bytes(binary.clone(), random));
    play_each(count, |_, random| mutant_of_text(&ascii, random));
    play_each(count, |_, random| mutant_of_text(&obj, random));
}

/// A mutant with many mutations, of which none keeps it from opening. Drawing a file takes a
/// thousand times as long as opening it, so each one that is drawn has to try much at once.
fn stacked_mutant_of(mut file: Gltf, random: &mut fastrand::Rng) -> Gltf {
    const MUTATIONS: usize = 40;

    for _ in 0..MUTATIONS {
        let mut next = file.clone();
        if random.bool() {
            mutate_binary(&mut next, random);
        } else {
            mutate_json(&mut next.json, random);
        }
        if Level::from_bytes(&next.glb(), &LoadOptions::default()).is_ok() {
            file = next;
        }
    }
    file
}

/// Walks through a file's doors with the program, and draws the last frame. Returns each stage
/// after the loader, and whether the file gave it any work.
fn stages_reached(file: &Gltf) -> [(&'static str, bool); 5] {
    let folder = TestDir::with_level(file);
    let script = r#"{"for": 0.1}
        {"for": 1, "left": {"stick": [0, 1]}}"#;
    let mut command = folder.command("replay - level.glb --hz 10 --shot shot.png --size 32x32");
    let output = RunOutput::capture(command.env("RUST_LOG", "arcstep=debug"), script.as_bytes());
    let log = &output.stderr;
    assert!([0, 2].contains(&output.status), "{log}");
    // The number that a line of the log has before these words.
    let logged = |words: &str| {
        let (before, _) = log.split_once(words)?;
        before.split_whitespace().last()?.parse::<usize>().ok()
    };
    let is_positive = |words| logged(words).is_some_and(|count| count > 0);
    let is_drawn = folder.path("shot.png").exists();
    let events = json_lines(&output.stdout);
    [
        ("batching", is_positive(" parts are batched")),
        ("LOD", is_positive(" meshes have LODs")),
        ("occluders", is_positive(" faces can hide things")),
        ("the bake", is_positive(" surfels")),
        (
            "a door",
            events.iter().any(|event| event["event"] == "door"),
        ),
    ]
    .map(|(stage, has_work)| (stage, has_work && is_drawn))
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn mutants_are_batched_simplified_culled_and_baked_without_a_panic() {
    let count = iteration_count(6, 300);
    let mut reached = BTreeMap::<&str, usize>::new();
    for seed in 0..count {
        println!("mutant {seed}");
        let file = stacked_mutant_of(building(), &mut fastrand::Rng::with_seed(seed as u64));
        for (stage, is_reached) in stages_reached(&file) {
            *reached.entry(stage).or_default() += usize::from(is_reached);
        }
    }
    println!("{reached:?}");
    assert!(
        reached.values().all(|&mutants| mutants >= count / 3),
        "{reached:?} of {count}"
    );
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
    play_mutants(&seeds(&wanted), iteration_count(600, 59_800));
    play_mutants(&seeds(&["KTX2"]), iteration_count(10, 200));
}
