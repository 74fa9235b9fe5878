//! No command overwrites its own input, or any glTF file.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::support::program::TestDir;
use crate::support::test_level::{file_of, floor};

/// Every command that writes a file, without the file's name.
const WRITERS: [&str; 10] = [
    "scene.gltf --mode tour --record",
    "scene.gltf --mode tour --events",
    "scene.gltf --mode tour --shot",
    "scene.gltf --record",
    "scene.gltf --mode desktop --events",
    "scene.gltf --mode xr --record",
    "replay run.jsonl scene.gltf --events",
    "replay run.jsonl scene.gltf --shot",
    "audit scene.gltf --map",
    "bench scene.gltf --shot",
];

/// A folder with a level in several files, of which one image is unused and one is missing, and
/// other files of the user's.
fn project_folder() -> TestDir {
    let mut file = file_of(&[("Floor", floor())]);
    let folder = TestDir::with_level(&file);
    folder.write("copy.bak", file.glb());
    folder.write("torn.GLB", &file.glb()[..2]);
    folder.write("data/scene.bin", &file.binary);
    file.json["buffers"] = json!([{"uri": "data/scene.bin", "byteLength": file.binary.len()}]);
    file.json["images"] = json!([{"uri": "data/Old%20Wall.png"}, {"uri": "data/missing.png"}]);
    folder.write("scene.gltf", file.json.to_string());
    folder.write("scene.json", format!("\u{feff}{:#}", file.json));
    folder.write("data/Old Wall.png", "a texture");
    folder.write("mine.toml", "tour.hops = 1\n");
    folder.write("run.jsonl", "{}\n");
    folder
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(contents(&path));
        } else {
            files.insert(path.clone(), std::fs::read(path).unwrap());
        }
    }
    files
}

#[track_caller]
fn assert_refused(folder: &TestDir, arguments: &str, reason: &str) {
    let before = contents(&folder.path(""));
    let name = arguments.rsplit(' ').next().unwrap();
    folder.run(arguments).assert_exit(2, &[name, reason]);
    assert!(
        contents(&folder.path("")) == before,
        "{arguments} wrote something"
    );
}

#[test]
fn no_command_overwrites_its_input_or_any_gltf_file() {
    let folder = project_folder();
    for writer in WRITERS {
        for (name, reason) in [
            ("scene.gltf", "it is the level"),
            ("data/scene.bin", "part of the level"),
            ("data/missing.png", "part of the level"),
            ("mine.toml", "the settings file"),
            ("level.glb", "a level file"),
            ("torn.GLB", "a level file"),
            ("copy.bak", "a level file"),
            ("scene.json", "a level file"),
            ("data", "a folder"),
        ] {
            let command = writer.replace("scene.gltf", "scene.gltf --config mine.toml");
            assert_refused(&folder, &format!("{command} {name}"), reason);
        }
    }
    assert_refused(&folder, "--record level.glb", "a level file");
    assert_refused(&folder, "replay run.jsonl --events run.jsonl", "the script");
    assert_refused(&folder, "replay run.jsonl --shot run.jsonl", "the script");
}

#[test]
fn one_bad_name_keeps_the_other_files_from_being_written() {
    let folder = project_folder();
    let tour = "scene.gltf --mode tour --events new";
    assert_refused(
        &folder,
        &format!("{tour} --record data/scene.bin"),
        "part of the level",
    );
    assert_refused(
        &folder,
        &format!("{tour} --record ./new"),
        "--events names it too",
    );
    assert_refused(
        &folder,
        &format!("{tour} --shot nowhere/shot.png"),
        "can't be written",
    );
}

#[test]
#[cfg(unix)]
fn links_and_equivalent_paths_are_protected_too() {
    let folder = project_folder();
    let texture = folder.path("data/Old Wall.png");
    std::os::unix::fs::symlink(&texture, folder.path("soft")).unwrap();
    std::os::unix::fs::symlink(folder.path("data"), folder.path("linked")).unwrap();
    std::fs::hard_link(&texture, folder.path("hard")).unwrap();
    let absolute = folder.path("data/scene.bin");
    for name in [
        "soft",
        "hard",
        "linked/missing.png",
        "./data/../data/scene.bin",
        absolute.to_str().unwrap(),
    ] {
        assert_refused(
            &folder,
            &format!("audit scene.gltf --map {name}"),
            "part of the level",
        );
    }

    let script = File::open(folder.path("run.jsonl")).unwrap();
    let output = folder
        .command("replay - --events run.jsonl")
        .stdin(script)
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_eq!(folder.read("run.jsonl"), "{}\n");
}

#[test]
fn the_users_settings_are_protected_even_from_a_replay_that_ignores_them() {
    let folder = project_folder();
    let settings = "config/arcstep/settings.toml";
    folder.write(settings, "# mine\n");
    assert_refused(
        &folder,
        &format!("--mode tour --record {settings}"),
        "the settings file",
    );
    assert_refused(
        &folder,
        &format!("replay run.jsonl --events {settings}"),
        "the settings file",
    );
}

#[test]
fn earlier_results_are_replaced() {
    let folder = project_folder();
    for _ in 0..2 {
        let tour = "scene.gltf --config mine.toml --mode tour --record run.jsonl --events events";
        folder.run(tour).assert_exit(0, &[]);
        assert!(folder.read("run.jsonl").starts_with("{\"version\""));
        assert_eq!(folder.read("events").matches("\"end\"").count(), 1);
    }
}

#[test]
fn a_trailing_slash_does_not_bypass_the_protection_of_a_gltf_file() {
    let folder = project_folder();
    for writer in WRITERS {
        for name in [
            "level.glb/",
            "level.glb/.",
            "copy.bak//",
            "data/../level.glb/./",
        ] {
            assert_refused(&folder, &format!("{writer} {name}"), "not written");
        }
    }
}

#[test]
fn json_that_is_not_gltf_is_replaced() {
    let folder = project_folder();
    for old in ["[1]", "{\"assets\": []}"] {
        folder.write("old.json", old);
        assert_eq!(
            folder.run("replay run.jsonl --events old.json").stdout,
            folder.read("old.json")
        );
        assert!(folder.read("old.json").contains("spawn"));
    }
}
