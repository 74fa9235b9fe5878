//! Drawing levels of very many objects: static batching, and occlusion culling.

use arcstep::glam::{Quat, Vec3, vec3};
use image::RgbImage;
use serde_json::{Value, json};

use crate::pictures::unlit;
use crate::support::lighting::mean_difference;
use crate::support::program::TestDir;
use crate::support::test_level::{file_of, floor};
use crate::support::writer::{Gltf, Shape, hash};

/// Runs `arcstep bench` for one frame, and returns its report and that frame.
pub fn bench(folder: &TestDir, options: &str) -> (Value, RgbImage) {
    let plain = "--still --frames 1 --size 200x200 --set render.indirect=false";
    let output = folder.run(&format!(
        "bench level.glb --json --shot shot.png {plain} {options}"
    ));
    let report = output.json();
    (report, image::open(folder.path("shot.png")).unwrap().into())
}

fn draw_count(report: &Value) -> u64 {
    report["draws"].as_u64().unwrap()
}

/// A wall of 400 bricks in as many colours, every third of which is mirrored.
fn bricks(change: impl Fn(&mut Gltf, usize)) -> Gltf {
    let mut file = file_of(&[("Floor", floor())]);
    for index in 0..400 {
        let material = file.matte([1, 2, 3].map(|salt| hash(index, salt)), None);
        let mesh = file.mesh(
            &Shape::block([-0.1, 0.1], [0.0, 0.2], [0.0, 0.2]),
            Some(material),
        );
        let at = vec3((index % 20 - 10) as f32, (index / 20) as f32, -16.0) * 0.25;
        let scale = [if index % 3 == 0 { -1.0 } else { 1.0 }, 1.0, 1.0];
        let turn = Quat::from_rotation_y(hash(index, 4));
        for z in [0.0, -1.0] {
            let at = at + Vec3::Z * z;
            file.root(json!({"mesh": mesh, "translation": at, "scale": scale, "rotation": turn}));
        }
        change(&mut file, material);
    }
    file.marker("spawn", [0.0; 3], 0.0);
    file
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn small_parts_share_draws_and_look_the_same_as_unbatched() {
    // A cutoff has no effect on an opaque material, but keeps it out of the other materials' batch.
    let unbatched =
        bricks(|file, index| file.json["materials"][index]["alphaCutoff"] = json!(index));
    let [(batched, screenshot), (unbatched, expected)] = [bricks(|_, _| {}), unbatched]
        .map(|file| bench(&TestDir::with_level(&file), "--set render.lod=false"));
    assert!(draw_count(&unbatched) > 400, "{unbatched}");
    assert!((1..10).contains(&draw_count(&batched)), "{batched}");
    assert!(mean_difference(&screenshot, &expected) < 0.1);
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn batched_posts_that_are_thinner_than_a_pixel_stay_and_keep_their_shadows() {
    let mut file = file_of(&[("Floor", floor())]);
    for x in (-150..150).map(|index| index as f32 * 0.06) {
        file.object(
            "Post",
            &Shape::block([x, x + 0.03], [0.0, 2.0], [-6.03, -6.0]),
            None,
        );
    }
    let folder = TestDir::with_level(&file);
    let [(report, screenshot), (_, expected)] =
        [true, false].map(|lod| bench(&folder, &format!("--spawn 0,0,0 --set render.lod={lod}")));
    assert!((1..10).contains(&draw_count(&report)), "{report}");
    assert!(mean_difference(&screenshot, &expected) < 0.1);
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn seventy_thousand_different_materials_are_drawn() {
    let mut file = file_of(&[("Floor", floor())]);
    for index in 0..70_000 {
        let roughness = index as f32 / 70_000.0;
        file.add(
            "materials",
            json!({"pbrMetallicRoughness": {"roughnessFactor": roughness}}),
        );
    }
    let red = file.add("materials", unlit([1.0, 0.0, 0.0, 1.0]));
    file.object(
        "Wall",
        &Shape::block([-9.0, 9.0], [0.0, 9.0], [-3.0, -2.0]),
        Some(red),
    );
    let (_, screenshot) = bench(&TestDir::with_level(&file), "--spawn 0,0,0");
    assert_eq!(screenshot[(100, 50)].0, [255, 0, 0]);
}

/// Balls behind a wall of two halves with this gap between them.
fn walled_level(gap: f32, material: Value, name: &str) -> TestDir {
    let mut file = file_of(&[("Floor", floor())]);
    let material = file.add("materials", material);
    for x in [[-19.0, -gap / 2.0], [gap / 2.0, 19.0]] {
        let half = Shape::block(x, [-1.0, 12.0], [-2.2, -2.0]);
        file.object(name, &half, Some(material));
    }
    let red = file.add("materials", unlit([1.0, 0.0, 0.0, 1.0]));
    let ball = file.mesh(&Shape::sphere(0.4, 24), Some(red));
    for x in -7..=7 {
        file.root(json!({"mesh": ball, "translation": [x, 1.7, -8.0]}));
    }
    file.marker("spawn", [0.0; 3], 0.0);
    TestDir::with_level(&file)
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn what_is_behind_a_wall_is_culled_unless_any_of_it_shows() {
    let plain = || unlit([0.2, 0.2, 0.2, 1.0]);
    let see_through = |mode: &str| {
        let mut material = unlit([0.2, 0.2, 0.2, 0.3]);
        material["alphaMode"] = json!(mode);
        material
    };
    for (folder, fractions, shows_a_ball) in [
        (walled_level(0.0, plain(), "Wall"), 0.0..0.01, false),
        (walled_level(0.06, plain(), "Wall"), 0.05..0.3, true),
        (
            walled_level(0.0, see_through("BLEND"), "Wall"),
            1.0..1.01,
            true,
        ),
        (
            walled_level(0.0, see_through("MASK"), "Wall"),
            1.0..1.01,
            true,
        ),
        (walled_level(0.0, plain(), "Wall-colonly"), 1.0..1.01, true),
    ] {
        let [(culled, screenshot), (all, expected)] = [true, false].map(|is_on| {
            bench(
                &folder,
                &format!("--set render.lod=false --set render.occlusion={is_on}"),
            )
        });
        let [drawn, all] = [culled, all].map(|it| it["triangles_drawn"].as_f64().unwrap());
        assert!(fractions.contains(&(drawn / all)), "{drawn} of {all}");
        assert!(screenshot == expected);
        let is_red = |pixel: &image::Rgb<u8>| pixel[0] > pixel[2].saturating_add(60);
        assert_eq!(screenshot.pixels().any(is_red), shows_a_ball);
    }
}

/// Two-sided boxes round the origin, one inside the other, with the outermost first.
fn nested_rooms() -> Gltf {
    let mut file = file_of(&[("Floor", floor())]);
    let rooms = (0..6)
        .rev()
        .map(|it| 2.0 + it as f32)
        .map(|it| Shape::block([-it, it], [-it, it + 1.0], [-it, it]));
    let mut material = unlit([1.0, 0.0, 0.0, 1.0]);
    material["doubleSided"] = true.into();
    let material = file.add("materials", material);
    file.object("Rooms", &rooms.collect(), Some(material));
    file.marker("spawn", [0.0; 3], 0.0);
    file
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn walls_that_overlap_are_shaded_once_and_a_closed_room_keeps_its_inside() {
    let (report, screenshot) = bench(&TestDir::with_level(&nested_rooms()), "");
    let overdraw = report["overdraw"].as_f64().unwrap();
    assert!((0.99..1.1).contains(&overdraw), "{overdraw}");
    assert_eq!(screenshot[(100, 50)].0, [255, 0, 0]);
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn the_pipelines_can_be_built_alone() {
    TestDir::new()
        .run("bench --pipelines")
        .assert_exit(0, &["shader Matte", "shader Tint"]);
}
