//! Large textures: compressed, cached, within a budget, and streamed in during play.

use std::f32::consts::FRAC_PI_2;

use arcstep::glam::Vec3;
use serde_json::json;

use crate::batching_and_occlusion::bench;
use crate::desktop::open;
use crate::pictures::{poster, unlit};
use crate::support::env_path;
use crate::support::lighting::{
    add_matte_object, ground, mean_difference, median_green, rotated_y, screenshot_of,
};
use crate::support::live::XServer;
use crate::support::program::{RunOutput, TestDir};
use crate::support::test_level::{file_of, floor};
use crate::support::writer::{Gltf, Shape};

/// Setting any budget makes a software driver use compressed textures.
const COMPRESSED: &str = "--set render.texture_mb=999";

/// A poster at each of these distances. Its left half has stripes a pixel wide, which no smaller
/// mipmap has, and its right half is a ramp of colours.
pub fn posters(side: u32, distances: &[f32]) -> Gltf {
    let mut file = file_of(&[("Floor", floor())]);
    for &distance in distances {
        let texture = file.texture(side, |x, y| match x < side / 2 {
            true if x % 2 == 0 => [0, 0, 0, 255],
            true => [255; 4],
            false => [(y * 255 / side) as u8, distance as u8, 200, 255],
        });
        let mut material = unlit([1.0; 4]);
        material["pbrMetallicRoughness"]["baseColorTexture"] = json!({"index": texture});
        let material = file.add("materials", material);
        file.object("Poster-nocol", &poster(distance), Some(material));
    }
    file.marker("spawn", [0.0; 3], 0.0);
    file
}

fn run_with_debug_log(folder: &TestDir, arguments: &str) -> RunOutput {
    RunOutput::capture(
        folder.command(arguments).env("RUST_LOG", "arcstep=debug"),
        b"",
    )
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_compressed_texture_takes_a_quarter_of_the_memory_looks_the_same_and_is_cached() {
    // The texture's sides are not a multiple of the block size.
    let folder = TestDir::with_level(&posters(1023, &[0.08]));
    let (plain, expected) = bench(&folder, "");
    let (report, image) = bench(&folder, COMPRESSED);
    let ratio = report["texture_mb"].as_f64().unwrap() / plain["texture_mb"].as_f64().unwrap();
    assert!((0.24..0.26).contains(&ratio), "{ratio}");
    assert!(mean_difference(&image, &expected) < 1.5);
    let (_, blurry) = bench(&folder, "--set render.texture_mb=1");
    assert!(mean_difference(&blurry, &expected) > 10.0);

    let is_cached = || {
        let output = run_with_debug_log(
            &folder,
            &format!("bench level.glb --frames 1 --size 8x8 {COMPRESSED}"),
        );
        output.assert_exit(0, &["BC7_SRGB"]);
        output.stderr.contains("took a texture from the cache")
    };
    assert!(is_cached());
    for entry in folder.path("cache/arcstep/textures").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let mut bytes = std::fs::read(&path).unwrap();
        bytes[999] ^= 1;
        std::fs::write(path, bytes).unwrap();
    }
    assert!(!is_cached() && is_cached());
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn textures_shrink_into_their_budget_with_one_warning() {
    for side in [1024, 512] {
        let folder = TestDir::with_level(&posters(side, &[2.0, 3.0, 4.0]));
        for (budget, warnings) in [(2, 1), (5, 0)] {
            let options = "--json --still --frames 1 --size 8x8 --set render.indirect=false";
            let output = folder.run(&format!(
                "bench level.glb {options} --set render.texture_mb={budget}"
            ));
            let used = output.json()["texture_mb"].as_f64().unwrap();
            assert!((0.45..=1.0).contains(&(used / f64::from(budget))), "{used}");
            assert_eq!(
                output.stderr.matches("render.texture_mb allows").count(),
                warnings
            );
        }
    }
}

#[test]
fn info_warns_of_a_large_texture_that_is_broken_near_its_end() {
    let mut bytes = posters(1024, &[2.0]).glb();
    let end = bytes.windows(4).rposition(|word| word == b"IEND").unwrap();
    bytes[end - 200..end - 100].fill(0xff);
    let folder = TestDir::new();
    folder.write("level.glb", bytes);
    let warnings = folder.run("info level.glb --json").json()["warnings"].to_string();
    assert!(
        warnings.contains("images[0]: can't be decoded"),
        "{warnings}"
    );
}

#[test_with::env(ARCSTEP_VULKAN, ARCSTEP_CORPUS)]
#[test]
fn a_basis_texture_is_transcoded_directly_to_bc7() {
    let lamp =
        "format/khronos/AnisotropyBarnLamp/glTF-KTX2-Basisu/AnisotropyBarnLamp_basecolor.ktx2";
    let mut file = posters(4, &[1.0]);
    file.json["images"][0] = json!({"uri": "lamp.ktx2"});
    let folder = TestDir::with_level(&file);
    folder.write(
        "lamp.ktx2",
        std::fs::read(env_path("ARCSTEP_CORPUS").join(lamp)).unwrap(),
    );
    run_with_debug_log(
        &folder,
        &format!("bench level.glb --frames 1 --size 8x8 {COMPRESSED}"),
    )
    .assert_exit(0, &["transcoded 1 mipmaps", "BC7_SRGB"]);
    let [(_, expected), (_, image)] = ["", COMPRESSED].map(|options| bench(&folder, options));
    assert!(mean_difference(&image, &expected) < 2.0);
}

#[test_with::env(ARCSTEP_X11)]
#[test]
fn the_nearest_textures_stream_in_first_and_a_reload_keeps_those_fully_loaded() {
    let screen = XServer::start();
    let mut file = posters(1024, &[9.0, 0.3, 5.0]);
    let folder = TestDir::with_level(&file);
    let (mut game, _) = open(
        &screen,
        &folder,
        &format!("{COMPRESSED} --set render.indirect=false"),
    );
    let load_order = || {
        let log = folder.read("log");
        let lines = log.lines().filter(|line| line.contains("is fully loaded"));
        String::from_iter(lines.filter_map(|line| line.split("texture ").nth(1)?.get(..1)))
    };
    game.wait_for_log("texture 0 is fully loaded");
    assert_eq!(load_order(), "120");
    screen.wait_for_screenshot("sharp", |image| {
        let row = Vec::from_iter((100..300).map(|x| image[(x, 60)][1]));
        row.array_windows()
            .filter(|[a, b]| a.abs_diff(*b) > 60)
            .count()
            > 50
    });

    file.marker("anchor", Vec3::X.into(), 0.0);
    folder.write("level.glb", file.glb());
    game.expect("reload");
    game.settle();
    assert_eq!(load_order(), "120");
    game.interrupt();
    game.expect_exit(0);
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn an_alpha_mask_finer_than_its_preview_still_lets_skylight_into_a_room() {
    let brightness = |side: u32| {
        let mut file = Gltf::default();
        add_matte_object(&mut file, &ground(), [0.7; 3]);
        for wall in 0..4 {
            let block = Shape::block([-3.0, 3.0], [0.0, 3.0], [2.8, 3.0]);
            add_matte_object(
                &mut file,
                &rotated_y(block, wall as f32 * FRAC_PI_2),
                [0.7; 3],
            );
        }
        let is_open = |at: u32| at % 8 < 5;
        let net = file.texture(side, |x, y| [255 * u8::from(!is_open(x) || !is_open(y)); 4]);
        let material = file.matte([0.7; 3], Some(net));
        file.json["materials"][material]["alphaMode"] = json!("MASK");
        let roof = Shape::surface(8, 8, |u, v| Vec3::new(6.0 * u - 3.0, 3.0, 6.0 * v - 3.0));
        file.object("Net", &roof, Some(material));
        median_green(&screenshot_of(&file, 0.0, "--set render.sun=0"))
    };
    let [whole, previewed] = [512, 2048].map(brightness);
    assert!(
        whole > 10 && whole.abs_diff(previewed) <= whole / 8,
        "{whole} {previewed}"
    );
}
