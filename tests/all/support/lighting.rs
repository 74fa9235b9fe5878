//! Rooms and lights for the lighting tests, and helpers that measure their screenshots.

use arcstep::glam::{Affine3A, Vec3};
use image::RgbImage;
use serde_json::{Value, json};

use super::program::TestDir;
use super::writer::{Gltf, Shape};

/// Options that leave only the light that the level itself emits.
pub const NO_OUTSIDE_LIGHT: &str =
    "--set render.ambient=0 --set render.sun=0 --set render.sky=none";
pub const FIXED_EXPOSURE: &str = "--set render.auto_exposure=false";
pub const WALL_THICKNESS: f32 = 0.05;

/// A ground slab a little larger than the rooms, which extends under their walls.
pub fn ground() -> Shape {
    Shape::block([-7.0, 7.0], [-0.5, 0.0], [-7.0, 7.0])
}

/// Thin walls and a ceiling round these inner extents, 2.6 m high.
pub fn room([west, east]: [f32; 2], [north, south]: [f32; 2]) -> Shape {
    let outer = |[low, high]: [f32; 2]| [low - WALL_THICKNESS, high + WALL_THICKNESS];
    let height = [0.0, 2.6];
    [
        Shape::block([west - WALL_THICKNESS, west], height, outer([north, south])),
        Shape::block([east, east + WALL_THICKNESS], height, outer([north, south])),
        Shape::block([west, east], height, [north - WALL_THICKNESS, north]),
        Shape::block([west, east], height, [south, south + WALL_THICKNESS]),
        Shape::block(
            outer([west, east]),
            [2.6, 2.6 + WALL_THICKNESS],
            outer([north, south]),
        ),
    ]
    .into_iter()
    .collect()
}

pub fn rotated_y(shape: Shape, yaw: f32) -> Shape {
    shape.transformed(Affine3A::from_rotation_y(yaw))
}

pub fn add_matte_object(file: &mut Gltf, shape: &Shape, colour: [f32; 3]) -> usize {
    let material = file.matte(colour, None);
    file.object("Thing", shape, Some(material));
    material
}

pub fn add_with_material(file: &mut Gltf, shape: &Shape, material: Value) {
    let material = file.add("materials", material);
    file.object("Thing", shape, Some(material));
}

pub fn emissive_material(radiance: f32) -> Value {
    json!({
        "pbrMetallicRoughness": {"metallicFactor": 0},
        "emissiveFactor": [1, 1, 1],
        "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": radiance}},
    })
}

pub fn add_light(file: &mut Gltf, light: Value, mut node: Value) {
    let lights = &mut file.json["extensions"]["KHR_lights_punctual"]["lights"];
    let mut all = lights.as_array().cloned().unwrap_or_default();
    node["extensions"] = json!({"KHR_lights_punctual": {"light": all.len()}});
    all.push(light);
    *lights = all.into();
    file.root(node);
}

pub fn add_point_light(
    file: &mut Gltf,
    position: impl Into<Vec3>,
    intensity: f32,
    colour: [f32; 3],
) {
    let lamp = json!({"type": "point", "intensity": intensity, "color": colour});
    add_light(file, lamp, json!({"translation": position.into()}));
}

/// Renders the folder's level from the origin, facing -Z, with the head pitched `pitch` degrees up.
pub fn screenshot_in(folder: &TestDir, pitch: f32, options: &str) -> RgbImage {
    let script = json!({
        "head": {"pitch": pitch}, "left": {"tracked": false}, "right": {"tracked": false},
    });
    let size = if options.contains("--size") {
        ""
    } else {
        "--size 240x240"
    };
    let command = "replay - level.glb --spawn 0,0,0 --shot shot.png --set hud.hints=false";
    folder
        .run_with_stdin(&format!("{command} {size} {options}"), script.to_string())
        .assert_exit(0, &[]);
    // Each test's last screenshot is saved in the target folder, for inspection.
    let test = std::thread::current().name().unwrap().replace("::", "-");
    std::fs::copy(
        folder.path("shot.png"),
        format!("{}/{test}.png", env!("CARGO_TARGET_TMPDIR")),
    )
    .unwrap();
    image::open(folder.path("shot.png")).unwrap().into_rgb8()
}

/// Renders a level as `screenshot_in` does.
pub fn screenshot_of(file: &Gltf, pitch: f32, options: &str) -> RgbImage {
    screenshot_in(&TestDir::with_level(file), pitch, options)
}

/// The colour of the pixel that a world point projects to, in a screenshot taken with this `pitch`.
pub fn colour_at(screenshot: &RgbImage, pitch: f32, point: impl Into<Vec3>) -> [i32; 3] {
    let from_viewpoint = point.into() - Vec3::Y * 1.7;
    let in_view_space =
        Affine3A::from_rotation_x(-pitch.to_radians()).transform_point3(from_viewpoint);
    let half = screenshot.height() as f32 / 2.0;
    let pixels = in_view_space.truncate() / -in_view_space.z / 35f32.to_radians().tan() * half;
    let x = screenshot.width() as f32 / 2.0 + pixels.x;
    screenshot[(x as u32, (half - pixels.y) as u32)]
        .0
        .map(i32::from)
}

pub fn brightest(screenshot: &RgbImage) -> u8 {
    screenshot.iter().copied().max().unwrap()
}

/// The median of the green channel.
pub fn median_green(screenshot: &RgbImage) -> u8 {
    let mut greens = Vec::from_iter(screenshot.pixels().map(|pixel| pixel[1]));
    greens.sort_unstable();
    greens[greens.len() / 2]
}

/// The mean absolute difference between two images, out of 255.
pub fn mean_difference(one: &RgbImage, other: &RgbImage) -> f32 {
    let each = one
        .iter()
        .zip(other.iter())
        .map(|(a, b)| f32::from(a.abs_diff(*b)));
    each.sum::<f32>() / one.len() as f32
}

/// Encodes an image as a Radiance HDR file.
pub fn encode_hdr(width: u32, height: u32, radiance: impl Fn(u32, u32) -> [f32; 3]) -> Vec<u8> {
    let pixels = image::Rgb32FImage::from_fn(width, height, |x, y| radiance(x, y).into());
    let mut bytes = std::io::Cursor::new(Vec::new());
    pixels
        .write_to(&mut bytes, image::ImageFormat::Hdr)
        .unwrap();
    bytes.into_inner()
}
