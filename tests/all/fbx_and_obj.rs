//! FBX and OBJ files. tests/exporters also checks those that Blender writes.

use std::io::Cursor;

use arcstep::glam::{Vec3, vec3};
use arcstep::{Input, Level, LoadOptions, Simulation, World};
use image::{ImageFormat, RgbImage};
use serde_json::{Value, json};

use crate::support::assert_near;
use crate::support::fbx::*;
use crate::support::lighting::{colour_at, screenshot_in};
use crate::support::program::{TestDir, json_point, names};
use crate::support::test_level::{bar, floor, settings};
use crate::support::writer::Shape;

fn cube() -> Shape {
    Shape::block([-0.5, 0.5], [0.0, 1.0], [-0.5, 0.5])
}

/// A floor, two crates of one mesh, a camera, a spawn and a lift, in a file of these units and axes.
pub fn yard(centimetres_per_unit: f64, z_is_up: bool) -> Fbx {
    let mut file = Fbx::new(centimetres_per_unit, z_is_up);
    let in_file = |point: Vec3| {
        let point = point * (100.0 / centimetres_per_unit) as f32;
        if z_is_up {
            vec3(point.x, -point.z, point.y)
        } else {
            point
        }
    };
    let at =
        |name: &str, point: [f32; 3]| property(name, &in_file(point.into()).as_dvec3().to_array());
    let moved = |point| at("Lcl Translation", point);
    let [floor, cube] = [floor(), cube()].map(|mut shape| {
        shape
            .positions
            .iter_mut()
            .for_each(|point| *point = in_file(*point));
        file.mesh(&shape)
    });
    let [paint, lava] = ["Paint", "Lava-noteleport"].map(|name| file.material(name, Vec::new()));
    file.node("Floor", ROOT, Vec::new(), &[floor, paint]);
    let group = file.node("Crates", ROOT, vec![moved([4.0, 0.0, -2.0])], &[]);
    let offset = at("GeometricTranslation", [0.0, 0.5, 0.0]);
    let first = file.node("Crate", group, vec![offset], &[cube, paint]);
    file.node(
        "Hot crate",
        first,
        vec![moved([2.0, 0.0, 0.0])],
        &[cube, lava],
    );
    let nocol = flagged("nocol", "bool", "U", vec![Field::Int(1)]);
    file.node(
        "Fog",
        group,
        vec![moved([4.0, 0.0, 0.0]), nocol],
        &[cube, paint],
    );
    file.node(
        "Hidden",
        group,
        vec![moved([6.0, 0.0, 0.0]), property("Visibility", &[0.0])],
        &[cube, paint],
    );
    file.node("spawn", ROOT, vec![moved([1.0, 0.0, 2.0])], &[]);
    let lens = file.object("NodeAttribute", "", "Camera", Vec::new(), Vec::new());
    file.node("View", ROOT, vec![moved([2.0, 1.6, 3.0])], &[lens]);
    let lift = file.node("Lift", ROOT, Vec::new(), &[cube, paint]);
    let top = 200.0 / centimetres_per_unit;
    file.slide(lift, if z_is_up { "d|Z" } else { "d|Y" }, &[0.0, top, 0.0]);
    file
}

fn folder_with(name: &str, bytes: impl AsRef<[u8]>) -> TestDir {
    let folder = TestDir::new();
    folder.write(name, bytes);
    folder
}

#[test]
fn an_fbx_has_its_hierarchy_instances_marks_and_camera_in_any_units_and_axes() {
    let saved_on_windows = format!("\u{feff}{}", yard(1.0, false).ascii().replace('\n', "\r\n"));
    for bytes in [
        yard(100.0, false).binary(),
        yard(2.54, true).binary(),
        saved_on_windows.into(),
    ] {
        let folder = folder_with("yard.FBX", bytes);
        let info = folder.run("info yard.FBX --json").json();
        assert_eq!(info["warnings"], json!([]));
        assert_near(json_point(&info["spawn"]["feet"]), (1.0, 0.0, 2.0), 1e-4);
        assert_eq!(names(&info["viewpoints"]), ["View"]);
        // An FBX camera looks along its +X.
        assert!((info["viewpoints"][0]["yaw"].as_f64().unwrap() + 90.0).abs() < 0.01);
        for (x, node, y, refused) in [
            (4.0, "Crate", 1.5, Value::Null),
            (6.0, "Hot crate", 1.0, json!("forbidden")),
            (8.0, "Floor", 0.0, Value::Null),
            (10.0, "Floor", 0.0, Value::Null),
        ] {
            let verdict = folder.drop_at("yard.FBX", [x, 3.0, -2.0]);
            assert_eq!(
                [&verdict["hit"]["node"], &verdict["refused"]],
                [&json!(node), &refused]
            );
            assert_near(
                json_point(&verdict["hit"]["point"]),
                (x as f32, y, -2.0),
                1e-4,
            );
        }
    }
}

#[test]
fn an_fbx_take_moves_its_node() {
    for file in [yard(100.0, false), yard(1.0, true)] {
        let level = Level::from_bytes(&file.binary(), &LoadOptions::default()).unwrap();
        let mut player =
            Simulation::new(World::new(&level), settings("level.animations=play")).unwrap();
        let heights = [(); 8].map(|()| {
            let output = player.step(&Input::default(), 0.25);
            output.motions[0].world_from_rest.translation
        });
        for (found, y) in heights
            .into_iter()
            .zip([0.5, 1.0, 1.5, 2.0, 1.5, 1.0, 0.5, 0.0])
        {
            assert_near(found, (0.0, y, 0.0), 1e-3);
        }
    }
}

pub fn pond_obj() -> String {
    let pond = obj_object("Pond", "Water-noteleport", &bar([3.0, 5.0], [0.0, 0.1]));
    let fog = obj_object("Fog-nocol", "Plain", &bar([6.0, 8.0], [0.0, 1.0]));
    format!(
        "# A yard\nmtllib my yard.mtl\n{}{pond}{fog}",
        obj_object("Floor", "Plain", &floor())
    )
}

#[test]
fn an_obj_opens_with_its_marks_however_it_was_saved_and_warns_of_a_missing_library() {
    let licence = "# Words of a licence, many of them.\n".repeat(200);
    let text = pond_obj();
    for saved in [
        text.clone(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        licence + text.trim_end() + " # the end",
        text.replace('\n', "\r"),
        text.replace("vt ", "# "),
    ] {
        let folder = folder_with("yard.OBJ", saved);
        let warnings = || folder.run("info yard.OBJ --json").json()["warnings"].clone();
        assert!(
            warnings()[0]
                .as_str()
                .unwrap()
                .contains("`my yard.mtl`: no such file")
        );
        assert_eq!(
            folder.drop_at("yard.OBJ", [4.0, 2.0, 0.0])["refused"],
            "forbidden"
        );
        assert_eq!(
            folder.drop_at("yard.OBJ", [7.0, 2.0, 0.0])["hit"]["node"],
            "Floor"
        );
        folder.write("My Yard.MTL", "newmtl\n");
        assert!(
            warnings()[0]
                .as_str()
                .unwrap()
                .contains("the .mtl file is damaged")
        );
        folder.write("My Yard.MTL", "\u{feff}newmtl Plain\r\nKd 1 0 0\r\n");
        assert_eq!(warnings(), json!([]));
    }
}

#[test]
fn an_object_that_blender_wrote_with_no_material_has_not_the_marks_of_the_one_before() {
    let deck = obj_object("Deck", "", &bar([10.0, 12.0], [0.0, 0.1])).replace("usemtl \n", "");
    let pond = obj_object("Pond", "Water-noteleport", &floor());
    for (header, refused) in [
        ("# Blender 5.0", Value::Null),
        ("# Other", json!("forbidden")),
    ] {
        let folder = folder_with("a.obj", format!("{header}\n{pond}{deck}"));
        assert_eq!(
            folder.drop_at("a.obj", [11.0, 1.0, 0.0])["refused"],
            refused
        );
    }
}

#[test]
fn an_obj_at_map_coordinates_keeps_its_millimetres() {
    let corners = [(0.0, 0.0), (0.0, 9.0), (9.0, 9.0), (9.0, 0.0)];
    let vertices =
        corners.map(|(x, z)| format!("v {} 301.234 {}\n", 500_000.123 + x, z - 5_400_000.456));
    let folder = folder_with("site.obj", vertices.concat() + "f 1 2 3 4\n");
    let min = &folder.run("info site.obj --json").json()["bounds"]["min"];
    for (axis, wanted) in [500_000.123, 301.234, -5_400_000.456]
        .into_iter()
        .enumerate()
    {
        assert!((min[axis].as_f64().unwrap() - wanted).abs() < 1e-3, "{min}");
    }
}

#[test]
fn an_obj_may_not_name_a_private_file_as_its_library() {
    let folder = folder_with("secret.txt", "newmtl Plain\n");
    folder.write(
        "level/a.obj",
        pond_obj().replace("my yard.mtl", "../secret.txt"),
    );
    let warnings = &folder.run("info level/a.obj --json").json()["warnings"];
    assert!(
        warnings[0]
            .as_str()
            .unwrap()
            .contains("outside the level's folder"),
        "{warnings}"
    );
}

#[test]
fn a_cut_or_damaged_file_is_an_error_that_names_it() {
    let (binary, ascii, obj) = (
        yard(1.0, false).binary(),
        yard(1.0, false).ascii(),
        pond_obj(),
    );
    let cut_before =
        |text: &str, words: &str| text.as_bytes()[..text.rfind(words).unwrap()].to_vec();
    let mut chain = Fbx::new(1.0, false);
    (0..1100).fold(ROOT, |parent, _| {
        chain.node("Link", parent, Vec::new(), &[])
    });
    for (bytes, words) in [
        (binary[..binary.len() / 2].to_vec(), "FBX file is cut off"),
        (cut_before(&ascii, "Lcl Translation"), "FBX file is"),
        (cut_before(&ascii, "Connections"), "FBX file is cut off"),
        (cut_before(&ascii, "C: "), "FBX file is"),
        (chain.binary(), "nesting 1,000 deep"),
        (cut_before(&obj, " -"), "OBJ file is cut off"),
        (b"v 0 0 0\nv 1 0 0\n".to_vec(), "no faces"),
        (
            b"v 0 0 0\nv 1 0 0\nf 1 2 7\n".to_vec(),
            "OBJ file is damaged",
        ),
        (b"newmtl Plain\n".to_vec(), "open the .obj"),
    ] {
        folder_with("model", bytes)
            .run("info model")
            .assert_exit(2, &["model: ", words]);
    }
}

/// An image that is red over green.
fn flag(format: ImageFormat) -> Vec<u8> {
    let image = RgbImage::from_fn(16, 16, |_, y| {
        if y < 8 { [255, 0, 0] } else { [0, 255, 0] }.into()
    });
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// A poster in front of the origin, a metre square, whose UVs cover one image.
fn poster() -> Shape {
    Shape::block([0.0, 1.0], [1.0, 2.0], [-2.02, -2.0])
}

/// Whether the top half and the bottom half of the poster are red, green or neither.
fn poster_colours(folder: &TestDir) -> [&'static str; 2] {
    let picture = screenshot_in(folder, 0.0, "--set render.indirect=false");
    [1.75, 1.25].map(|y| match colour_at(&picture, 0.0, (0.5, y, -2.0)) {
        [r, g, b] if r > g.max(b) + 60 => "red",
        [r, g, b] if g > r.max(b) + 60 => "green",
        _ => "neither",
    })
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn an_fbx_texture_is_upright_whether_embedded_or_beside_the_file() {
    for (path, beside, format) in [
        ("flag.png", None, ImageFormat::Png),
        ("flag.tga", None, ImageFormat::Tga),
        (
            "C:\\Users\\art\\Flag.BMP",
            Some("flag.bmp"),
            ImageFormat::Bmp,
        ),
        (
            "\\\\server\\maps\\flag.tif",
            Some("level.fbm/flag.tif"),
            ImageFormat::Tiff,
        ),
    ] {
        let mut file = Fbx::new(100.0, false);
        let [floor, poster] = [floor(), poster()].map(|shape| file.mesh(&shape));
        let paper = file.material("Paper", vec![property("DiffuseColor", &[0.0; 3])]);
        file.texture(paper, path, beside.is_none().then(|| flag(format)));
        file.node("Floor", ROOT, Vec::new(), &[floor]);
        file.node("Poster", ROOT, Vec::new(), &[poster, paper]);
        let folder = folder_with("level.glb", file.binary());
        folder.write(beside.unwrap_or("unused"), flag(format));
        assert_eq!(poster_colours(&folder), ["red", "green"], "{path}");
    }
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn an_objs_opacity_map_cuts_out_its_colour_map() {
    let objects = [
        obj_object("Floor", "Plain", &floor()),
        obj_object("Poster", "Paper", &poster()),
    ];
    let folder = folder_with("level.glb", format!("mtllib a.mtl\n{}", objects.concat()));
    folder.write("maps/my flag.tga", flag(ImageFormat::Tga));
    let library = "newmtl Paper\nKd 0 0 0\nmap_Kd maps\\my flag.tga\n";
    folder.write("a.mtl", library);
    assert_eq!(poster_colours(&folder), ["red", "green"]);
    folder.write("a.mtl", library.replace("map_Kd", "map_Kd -o 0 0.5 0"));
    assert_eq!(poster_colours(&folder), ["green", "red"]);
    let mask = image::GrayImage::from_fn(64, 64, |_, y| [if y < 32 { 255 } else { 0 }].into());
    mask.save(folder.path("mask.png")).unwrap();
    folder.write("a.mtl", format!("{library}map_d mask.png\n"));
    assert_eq!(poster_colours(&folder), ["red", "neither"]);
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn an_fbx_spot_lights_the_floor_under_it_and_not_beside_its_cone() {
    let mut file = Fbx::new(100.0, false);
    let room = file.mesh(&Shape::block([-5.0, 5.0], [0.0, 3.0], [-9.0, 1.0]));
    file.node("Room", ROOT, Vec::new(), &[room]);
    let values = vec![
        flagged("LightType", "enum", "", vec![Field::Int(2)]),
        flagged("CastLight", "bool", "", vec![Field::Int(1)]),
        property("Color", &[0.0, 1.0, 0.0]),
        property("Intensity", &[100.0]),
        property("OuterAngle", &[40.0]),
    ];
    let spot = file.object("NodeAttribute", "", "Light", values, Vec::new());
    file.node(
        "Spot",
        ROOT,
        vec![property("Lcl Translation", &[0.0, 2.5, -4.0])],
        &[spot],
    );
    let picture = screenshot_in(
        &folder_with("level.glb", file.binary()),
        -20.0,
        "--set render.indirect=false",
    );
    let [under, beside] = [0.0, 1.3].map(|x| colour_at(&picture, -20.0, (x, 0.0, -4.0))[1]);
    assert!(under > beside + 30, "{under} {beside}");
}
