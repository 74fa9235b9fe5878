//! Running out of memory, and files so large that they are read in pieces.
#![cfg(target_os = "linux")]

use std::process::Command;

use arcstep::glam::Vec3;
use arcstep::{Level, LoadOptions, World};
use serde_json::json;

use crate::desktop::{lawn, open};
use crate::support::live::XServer;
use crate::support::program::{PROGRAM, RunOutput, TestDir};
use crate::support::writer::{Gltf, Shape};

/// A file of a few megabytes whose instances need gigabytes.
fn memory_hungry_level() -> Gltf {
    let mut file = lawn();
    let places = file.accessor(&vec![Vec3::ZERO; 200_000], "VEC3", 5126);
    let mesh = file.mesh(&Shape::polygon(&[Vec3::ZERO, Vec3::X, Vec3::Y]), None);
    let instancing = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places}}});
    for _ in 0..100 {
        file.root(json!({"mesh": mesh, "extensions": instancing}));
    }
    file
}

#[test]
fn too_little_memory_is_a_message_and_status_3() {
    let folder = TestDir::with_level(&memory_hungry_level());
    let limited = |megabytes: u64, arguments: &str| {
        let mut command = Command::new("prlimit");
        command
            .args([&format!("--data={}", megabytes << 20), PROGRAM])
            .args(arguments.split(' '))
            .env("RAYON_NUM_THREADS", "2")
            .env("XDG_CONFIG_HOME", folder.path("config"))
            .current_dir(folder.path(""));
        RunOutput::capture(&mut command, b"")
    };
    limited(1000, "info level.glb").assert_exit(3, &["level.glb: meshes: out of memory"]);
    // An audit's memory is not estimated in advance, so here an allocation fails.
    folder.write("level.glb", lawn().glb());
    limited(40, "info level.glb").assert_exit(0, &[]);
    limited(40, "audit level.glb --set audit.cell=0.05").assert_exit(3, &["error: out of memory"]);
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn a_reload_without_enough_memory_leaves_the_level_running() {
    let screen = XServer::start();
    let folder = TestDir::with_level(&lawn());
    let (mut game, _) = open(&screen, &folder, "--set render.indirect=false");
    let limit = [
        format!("--pid={}", game.process.0.id()),
        format!("--data={}", 3u64 << 30),
    ];
    assert!(
        Command::new("prlimit")
            .args(limit)
            .status()
            .unwrap()
            .success()
    );
    folder.write("level.glb", memory_hungry_level().glb());
    game.wait_for_log("keeping the old level: level.glb: meshes: out of memory");
    screen.xdotool("click 1");
    game.expect("teleport");
    folder.write("level.glb", lawn().glb());
    game.expect("reload");
    game.interrupt();
    game.expect_exit(0);
}

#[test]
fn a_large_file_gives_the_same_level_from_disk_as_from_memory() {
    let mut file = lawn();
    file.buffer_view(&vec![0; 17 << 20]);
    file.object("Ball", &Shape::sphere(1.0, 12), None);
    // This mesh uses only a few of the ball's vertices.
    let mut cap = file.json["meshes"][2].clone();
    cap["primitives"][0]["indices"] = json!(file.accessor(&[20u32, 21, 40], "SCALAR", 5125));
    let mesh = file.add("meshes", cap);
    file.root(json!({"mesh": mesh, "translation": [0, 5, 0]}));
    let (folder, options) = (TestDir::with_level(&file), LoadOptions::default());
    let [read, given] = [
        Level::open(folder.path("level.glb"), &options),
        Level::from_bytes(&file.glb(), &options),
    ]
    .map(|level| Vec::from_iter(World::new(&level.unwrap()).triangles()));
    assert!(read == given && read.len() > 100);

    folder.write("level.glb", &file.glb()[..17 << 20]);
    folder
        .run("info level.glb")
        .assert_exit(2, &["level.glb", "truncated"]);
}
