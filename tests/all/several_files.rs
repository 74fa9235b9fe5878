//! Several files as one level.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::desktop::{lawn, open};
use crate::fbx_and_obj::{pond_obj, yard};
use crate::ifc::zipped;
use crate::menu::{MenuDriver, Mouse};
use crate::support::assert_near;
use crate::support::ifc::Ifc;
use crate::support::live::XServer;
use crate::support::program::{TestDir, json_point, names};
use crate::support::test_level::bar;
use crate::support::writer::Gltf;

/// The walls and rooms of a house, and in other units its slab.
fn architecture_and_structure() -> TestDir {
    let folder = TestDir::new();
    for (name, is_structure) in [("architecture.ifc", false), ("structure.ifc", true)] {
        let mut file = Ifc::new("IFC4", is_structure, [0.0; 3]);
        file.storey("Ground", 0.0);
        if is_structure {
            file.slab();
        } else {
            file.two_rooms();
        }
        folder.write(name, file.text());
    }
    folder
}

#[test]
fn one_files_slab_is_the_floor_of_anothers_rooms() {
    let folder = architecture_and_structure();
    let both = "architecture.ifc structure.ifc";
    let info = folder.run(&format!("info {both} --json")).json();
    assert_eq!(names(&info["storeys"]), ["Ground"]);
    assert_eq!(names(&info["viewpoints"]), ["1 Hall", "2 Küche"]);
    assert_eq!(info["warnings"], json!([]));
    assert_eq!(
        folder.drop_at(both, [2.0, 1.0, -2.0])["hit"]["node"],
        "Slab"
    );
    assert_eq!(
        folder.drop_at("architecture.ifc", [2.0, 1.0, -2.0])["hit"]["node"],
        "floor of Ground"
    );
    assert_eq!(
        folder
            .run(&format!("info {both} ./structure.ifc --json"))
            .json(),
        info
    );
}

#[test]
fn each_file_keeps_its_units_materials_and_folder_and_is_named_in_its_messages() {
    let folder = TestDir::new();
    folder.write("a/yard.fbx", yard(1.0, true).binary());
    folder.write("b/pond.obj", pond_obj());
    folder.write("b/my yard.mtl", "newmtl Plain\nmap_Kd gone.png\n");
    let mut bridge = Gltf::default();
    bridge.object("Bridge", &bar([12.0, 14.0], [0.0, 0.3]), None);
    folder.write("bridge.glb", bridge.glb());
    for files in [
        "bridge.glb a/yard.fbx b/pond.obj",
        "b/pond.obj a/yard.fbx bridge.glb",
    ] {
        for (x, z, node, refused) in [
            (13.0, 0.0, "Bridge", Value::Null),
            (4.0, -2.0, "Crate", Value::Null),
            (4.0, 2.0, "Pond", json!("forbidden")),
            (5.7, -2.0, "Hot crate", json!("forbidden")),
        ] {
            let verdict = folder.drop_at(files, [x, 3.0, z]);
            assert_eq!(
                [&verdict["hit"]["node"], &verdict["refused"]],
                [&json!(node), &refused]
            );
        }
        let warnings = folder.run(&format!("info {files} --json")).json()["warnings"].to_string();
        assert!(
            warnings.contains("gone.png") && !warnings.contains("mtllib"),
            "{warnings}"
        );
    }
    folder.write("torn.ifc", "ISO-10303-21;");
    let output = folder.run("info bridge.glb torn.ifc");
    output.assert_exit(2, &["torn.ifc: line 1"]);
    assert!(!output.stderr.contains("bridge.glb"));
}

#[test]
fn files_with_different_base_points_are_an_error() {
    let folder = architecture_and_structure();
    let mut far = Ifc::new("IFC4", false, [500_000.0, 5_400_000.0, 0.0]);
    far.storey("Ground", 0.0);
    far.slab();
    folder.write("far.ifc", far.text());
    let words = [
        "`far.ifc` lies 5400 km from `architecture.ifc`",
        "base point",
    ];
    folder
        .run("info architecture.ifc far.ifc")
        .assert_exit(2, &words);
}

#[test]
fn no_output_overwrites_a_level_of_any_format_or_a_part_of_one() {
    let folder = architecture_and_structure();
    let model = folder.read("structure.ifc");
    folder.write("pond.obj", pond_obj());
    let files = [
        ("structure.ifc", model.clone().into_bytes()),
        ("my yard.mtl", b"newmtl Plain\nmap_Kd grass.tga\n".to_vec()),
        ("grass.tga", b"x".to_vec()),
        ("torn.FBX", b"x".to_vec()),
        ("torn.ifczip", b"x".to_vec()),
        ("model.zip", zipped(&[("a.ifc", &model)])),
        ("model.bak", model.into_bytes()),
        ("yard.bak", yard(1.0, false).binary()),
        ("pond.bak", pond_obj().into_bytes()),
    ];
    files
        .iter()
        .for_each(|(name, bytes)| folder.write(name, bytes));
    for (name, bytes) in files {
        let mut command =
            folder.command("replay - architecture.ifc structure.ifc pond.obj --events");
        assert_eq!(
            command.arg(name).output().unwrap().status.code(),
            Some(2),
            "{name}"
        );
        assert_eq!(std::fs::read(folder.path(name)).unwrap(), bytes, "{name}");
    }
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn each_file_is_watched_and_the_dialog_and_the_recent_levels_take_several() {
    let screen = XServer::start();
    let folder = architecture_and_structure();
    folder.write("level.glb", lawn().glb());
    folder.write("pond.obj", pond_obj());
    folder.write(
        "bin/zenity",
        "#!/bin/sh\necho \"$PWD/architecture.ifc\n$PWD/structure.ifc\"\n",
    );
    std::fs::set_permissions(folder.path("bin/zenity"), PermissionsExt::from_mode(0o755)).unwrap();
    let (mut game, _) = open(&screen, &folder, "pond.obj");
    for (name, text) in [
        ("pond.obj", pond_obj() + "\n"),
        ("my yard.mtl", "newmtl Plain\n".into()),
    ] {
        folder.write(name, text);
        assert_near(
            json_point(&game.expect("reload")["feet"]),
            (1.0, 0.0, 8.0),
            1e-5,
        );
    }
    screen.xdotool("key o");
    let feet = json_point(&game.expect("spawn")["feet"]);
    assert!(
        (0.0..8.0).contains(&feet.x) && (-4.0..0.0).contains(&feet.z),
        "{feet}"
    );

    let list: Value = serde_json::from_str(&folder.read("config/arcstep/levels.json")).unwrap();
    for (index, files) in [
        ["architecture.ifc", "structure.ifc"],
        ["level.glb", "pond.obj"],
    ]
    .into_iter()
    .enumerate()
    {
        let [first, second] = files.map(|name| folder.path(name).canonicalize().unwrap());
        let entry = &list["levels"][index];
        assert_eq!(
            [&entry["path"], &entry["with"]],
            [&json!(first), &json!([second])]
        );
    }
    let mut mouse = Mouse(&screen);
    mouse.open_menu_at(&mut game, "Levels");
    mouse.click(&game, "level.glb + 1");
    game.wait_for_log("level.glb + /");
}
