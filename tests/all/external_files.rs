//! Which external files a level may refer to, and where its images are searched for.

use serde_json::json;

use crate::support::program::TestDir;
use crate::support::test_level::{file_of, floor};
use crate::support::writer::Gltf;

fn floor_with_buffer(uri: &str) -> Gltf {
    let mut file = file_of(&[("Floor", floor())]);
    file.json["buffers"] = json!([{"uri": uri, "byteLength": file.binary.len()}]);
    file
}

#[test]
fn a_buffer_outside_the_folder_is_read_only_if_it_is_a_bin_file_and_not_hidden() {
    let folder = TestDir::new();
    let bytes = floor_with_buffer("").binary;
    for name in [
        "notes.txt",
        "shared/floor.bin",
        ".keys/floor.bin",
        "level/.git/floor.bin",
        "level/data/floor",
    ] {
        folder.write(name, &bytes);
    }
    let absolute = |name| folder.path(name).display().to_string();
    let mut cases = vec![
        ("data/floor".to_owned(), None),
        ("../shared/floor.bin".into(), None),
        (absolute("shared/floor.bin"), None),
        ("../notes.txt".into(), Some("outside the level's folder")),
        ("..%5CNOTES.txt".into(), Some("outside the level's folder")),
        (absolute("notes.txt"), Some("outside the level's folder")),
        (
            format!("file://{}", absolute("notes.txt")),
            Some("outside the level's folder"),
        ),
        ("../.keys/floor.bin".into(), Some("hidden folder")),
        (".git/floor.bin".into(), Some("hidden folder")),
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../notes.txt", folder.path("level/link.bin")).unwrap();
        cases.push(("link.bin".into(), Some("outside the level's folder")));
    }
    for (uri, refusal) in cases {
        folder.write("level/a.gltf", floor_with_buffer(&uri).json.to_string());
        let output = folder.run("info level/a.gltf");
        match refusal {
            Some(why) => output.assert_exit(2, &["level/a.gltf", "buffers[0]", why, "copy it"]),
            None => assert_eq!(output.status, 0, "{uri}: {}", output.stderr),
        }
    }
}

#[test]
fn an_image_that_is_not_at_its_path_is_found_by_its_name() {
    let mut png = std::io::Cursor::new(Vec::new());
    let image = image::RgbImage::new(2, 2);
    image.write_to(&mut png, image::ImageFormat::Png).unwrap();
    for (stored, uri, is_found) in [
        ("level/wall.png", "../../art/wall.png", true),
        ("level/Textures/Wall.PNG", r"C:\art\wall.png", true),
        ("level/a.fbm/wall.png", "wall.png", true),
        ("level/other/wall.png", "wall.png", false),
        ("diary.txt", "../diary.txt", false),
    ] {
        let mut file = file_of(&[("Floor", floor())]);
        let image = file.add("images", json!({"uri": uri}));
        let texture = file.add("textures", json!({"source": image}));
        let colour = json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": texture}}});
        file.json["meshes"][0]["primitives"][0]["material"] = file.add("materials", colour).into();
        let folder = TestDir::new();
        folder.write("level/a.glb", file.glb());
        folder.write(stored, png.get_ref());
        let warnings = folder.run("info level/a.glb --json").json()["warnings"].to_string();
        assert_eq!(
            warnings.contains("images[0]"),
            !is_found,
            "{stored}: {warnings}"
        );
    }
}
