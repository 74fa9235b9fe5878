//! The command that writes the Blender extension. tests/exporters drives the extension in Blender.

use std::io::Read;

use crate::support::program::{PROGRAM, TestDir};

#[test]
fn the_zip_holds_every_file_of_the_extension_and_the_programs_path() {
    let folder = TestDir::new();
    // The second run replaces the first one's file, as after an upgrade.
    for _ in 0..2 {
        folder
            .run("blender-extension a.zip")
            .assert_exit(0, &["a.zip"]);
    }
    let mut archive =
        zip::ZipArchive::new(std::fs::File::open(folder.path("a.zip")).unwrap()).unwrap();
    let mut unpacked = |name: &str| {
        let mut text = String::new();
        archive
            .by_name(name)
            .unwrap()
            .read_to_string(&mut text)
            .unwrap();
        text
    };
    for entry in std::fs::read_dir("assets/blender")
        .unwrap()
        .flatten()
        .filter(|it| it.path().is_file())
    {
        let name = entry.file_name().into_string().unwrap();
        assert_eq!(
            unpacked(&name),
            std::fs::read_to_string(entry.path()).unwrap(),
            "{name}"
        );
    }
    assert!(same_file::is_same_file(unpacked("program.txt"), PROGRAM).unwrap());
}

#[test]
fn a_blend_file_is_not_overwritten_and_its_refusal_names_the_extension() {
    let folder = TestDir::new();
    folder.write("scene.blend", "BLENDER-v402");
    folder
        .run("blender-extension scene.blend")
        .assert_exit(2, &["scene.blend", ".zip"]);
    folder
        .run("info scene.blend")
        .assert_exit(2, &["scene.blend", "arcstep blender-extension"]);
    assert_eq!(folder.read("scene.blend"), "BLENDER-v402");
}
