//! What the renderer draws, checked by regions of screenshots.

use arcstep::glam::{Vec2, vec3};
use image::RgbImage;
use serde_json::{Value, json};

use crate::support::live::{count_pixels, is_arc};
use crate::support::program::TestDir;

use crate::support::test_level::{bar, file_of, floor};
use crate::support::writer::{Gltf, Shape};

pub const NO_HANDS: &str = r#"{"left": {"tracked": false}, "right": {"tracked": false}}"#;
const ALL: [f32; 2] = [0.0, 1.0];

pub fn screenshot(file: &Gltf, script: &str, options: &str) -> RgbImage {
    let folder = TestDir::with_level(file);
    folder
        .run_with_stdin(
            &format!("replay - level.glb --spawn 0,0,0 --shot shot.png --size 240x240 {options}"),
            script,
        )
        .assert_exit(0, &[]);
    image::open(folder.path("shot.png")).unwrap().into_rgb8()
}

pub fn pixel(image: &RgbImage, x: f32, y: f32) -> [i32; 3] {
    image
        .get_pixel(
            (x * image.width() as f32) as u32,
            (y * image.height() as f32) as u32,
        )
        .0
        .map(i32::from)
}

/// A square that faces the player, and fills the middle half of the image when it is 2 m away.
pub fn poster(distance: f32) -> Shape {
    let corners = [(0.0, 1.0), (1.0, 1.0), (1.0, 0.0), (0.0, 0.0)];
    Shape {
        uvs: corners.map(Vec2::from).to_vec(),
        ..Shape::polygon(&corners.map(|(u, v)| vec3(1.4 * u - 0.7, 2.4 - 1.4 * v, -distance)))
    }
}

pub fn unlit(colour: [f32; 4]) -> Value {
    json!({
        "pbrMetallicRoughness": {"baseColorFactor": colour},
        "extensions": {"KHR_materials_unlit": {}},
    })
}

/// The colours of the left and right halves of a poster in front of a black wall. Texture 0 is red
/// on the left and transparent green on the right; texture 1 is a normal map that tilts left and
/// then right.
fn swatch(material: Value, node: Value, options: &str) -> [[i32; 3]; 2] {
    let mut file = file_of(&[("Floor", floor())]);
    let mut node = node;
    file.texture(16, |x, _| {
        if x < 8 {
            [255, 0, 0, 255]
        } else {
            [0, 255, 0, 0]
        }
    });
    file.texture(16, |x, _| [if x < 8 { 30 } else { 225 }, 128, 210, 255]);
    let [material, black] = [material, unlit([0.0, 0.0, 0.0, 1.0])]
        .map(|material| Some(file.add("materials", material)));
    node["mesh"] = file.mesh(&poster(2.0), material).into();
    file.root(node);
    file.object("Wall", &poster(2.1), black);
    let options = format!("--set render.indirect=false {options}");
    let image = screenshot(&file, NO_HANDS, &options);
    [0.38, 0.62].map(|x| pixel(&image, x, 0.5))
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn materials_look_as_specified() {
    let textured = |mode: &str, texture: Value| {
        json!({
            "alphaMode": mode,
            "pbrMetallicRoughness": {"baseColorTexture": texture},
            "extensions": {"KHR_materials_unlit": {}},
        })
    };
    let shifted =
        json!({"index": 0, "extensions": {"KHR_texture_transform": {"offset": [0.5, 0]}}});
    let red = [255, 0, 0];
    let green = [0, 255, 0];
    let black = [0; 3];
    let turned_away =
        json!({"scale": [1, 1, 1], "rotation": [0, 1, 0, 0], "translation": [0, 0, -4]});
    let mut half = unlit([1.0, 1.0, 1.0, 0.5]);
    let mut two_sided = unlit([1.0; 4]);
    half["alphaMode"] = json!("BLEND");
    two_sided["doubleSided"] = json!(true);
    for (material, node, expected) in [
        (unlit([0.5, 0.2, 0.0, 0.1]), json!({}), [[188, 124, 0]; 2]),
        (
            textured("OPAQUE", json!({"index": 0})),
            json!({}),
            [red, green],
        ),
        (
            textured("OPAQUE", json!({"index": 0})),
            json!({"scale": [-1, 1, 1]}),
            [green, red],
        ),
        (textured("OPAQUE", shifted), json!({}), [green, red]),
        (
            textured("MASK", json!({"index": 0})),
            json!({}),
            [red, black],
        ),
        (half, json!({}), [[188; 3]; 2]),
        (unlit([1.0; 4]), turned_away.clone(), [black; 2]),
        (two_sided, turned_away, [[255; 3]; 2]),
        (unlit([1.0; 4]), json!({"name": "Hull-colonly"}), [black; 2]),
    ] {
        let found = swatch(material.clone(), node, "");
        assert!(
            found
                .as_flattened()
                .iter()
                .zip(expected.as_flattened())
                .all(|(a, b)| (a - b).abs() <= 2),
            "{material}: {found:?}"
        );
    }
    let lit = |material: Value, options| swatch(material, json!({}), options).map(|[r, ..]| r);
    let bumped = lit(
        json!({"pbrMetallicRoughness": {"metallicFactor": 0}, "normalTexture": {"index": 1}}),
        "",
    );
    assert!(
        bumped[0] > bumped[1] + 40,
        "the side that leans to the sun, in the west, is brighter: {bumped:?}"
    );
    let glow = |strength: f32, options| {
        lit(
            json!({
                "pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 1]},
                "emissiveFactor": [0.1, 0, 0],
                "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": strength}},
            }),
            options,
        )[0]
    };
    assert!(
        (glow(4.0, "") - 170).abs() < 4
            && (glow(1.0, "--set render.exposure=4") - 170).abs() < 4
            && glow(1.0, "") < 95
    );
    let white = |more: Value| {
        lit(
            json!({"pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0.1}, "extensions": more}),
            "",
        )[0]
    };
    assert!(
        white(json!({"KHR_materials_transmission": {"transmissionFactor": 1}}))
            < white(json!({})) / 2
    );
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn the_sun_casts_shadows_a_sky_dome_does_not_and_lamps_and_interiors_are_lit() {
    let ground = |file: &Gltf, options: &str| {
        let direct_only =
            "--set render.indirect=false --set render.auto_exposure=false --set render.ambient=0";
        pixel(
            &screenshot(file, NO_HANDS, &format!("{direct_only} {options}")),
            0.5,
            0.9,
        )[1]
    };
    let with = |shape: Shape| {
        file_of(&[
            ("Floor", floor()),
            ("Crate", bar([9.0, 10.0], [0.0, 1.0])),
            ("Thing", shape),
        ])
    };
    let open = ground(&with(bar([7.0, 8.0], [0.0, 1.0])), "");
    let mut hall = with(Shape::block([-20.0, 20.0], [3.0, 3.2], [-20.0, 20.0]));
    let shaded = ground(&hall, "");
    assert!((100..open - 40).contains(&shaded), "{shaded} {open}");
    assert_eq!(
        [
            ground(&hall, "--set render.shadows=false"),
            ground(&with(Shape::sphere(80.0, 24)), "")
        ],
        [open; 2]
    );
    assert_eq!(
        ground(&hall, "--set render.shadows=false --set render.sun=0"),
        shaded
    );
    hall.json["extensions"] =
        json!({"KHR_lights_punctual": {"lights": [{"type": "point", "intensity": 0}]}});
    hall.root(
        json!({"translation": [0, 2, -3], "extensions": {"KHR_lights_punctual": {"light": 0}}}),
    );
    assert!(
        (ground(&hall, "") - shaded).abs() <= 3,
        "a lamp that is out changes nothing"
    );
    hall.json["extensions"] =
        json!({"KHR_lights_punctual": {"lights": [{"type": "point", "intensity": 8}]}});
    assert!(ground(&hall, "") > shaded + 30);
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn the_arc_shows_in_both_eyes_and_a_refusal_is_dashed_and_explained() {
    let script = concat!(
        r#"{"right": {"pos": [-0.5, 1.4, -0.8], "yaw": -25, "pitch": 15}, "#,
        r#""left": {"tracked": false}}"#
    );
    let [good, bad] = ["Floor", "Floor-noteleport"]
        .map(|name| screenshot(&file_of(&[(name, floor())]), script, "--stereo"));
    let is_red = |[r, g, b]: [i32; 3]| r > g + 70 && r > b + 70;
    let (pixels, dark) = (
        |image, x| count_pixels(image, x, ALL, is_arc),
        |image| count_pixels(image, ALL, [0.5, 0.65], |[r, g, b]| r + g + b < 280),
    );
    assert!(
        good.width() == 480
            && pixels(&good, [0.0, 0.5]) > 60
            && pixels(&good, [0.5, 1.0]) > 60
            && count_pixels(&good, ALL, ALL, is_red) == 0
    );
    let columns = |image, test: &dyn Fn([i32; 3]) -> bool| {
        (0..240)
            .filter(|&x| {
                count_pixels(
                    image,
                    [x as f32 / 480.0, (x as f32 + 0.9) / 480.0],
                    ALL,
                    test,
                ) > 0
            })
            .count()
    };
    let solid = columns(&good, &is_arc);
    let dashed = columns(&bad, &is_red);
    assert!((20..solid * 9 / 10).contains(&dashed), "{solid} {dashed}");
    assert!(dark(&bad) > dark(&good) + 100, "the reason is shown");
    let blink = screenshot(
        &file_of(&[("Floor", floor())]),
        "{}\n{\"dt\": 0.2, \"right\": {\"trigger\": 1}}",
        "--set hud.show=true",
    );
    assert_eq!(
        count_pixels(&blink, ALL, ALL, |pixel| pixel != [0; 3]),
        0,
        "a blink is fully black"
    );
}
