//! Pictures of the kinds of surface that viewers often get wrong.

mod cut_outs;
mod flicker;
mod flush_faces;
mod glass;
mod lod;
mod reflections;
mod skies_and_figures;

use arcstep::glam::{Vec2, vec3};
use image::RgbImage;
use serde_json::{Value, json};

use crate::pictures::NO_HANDS;
use crate::support::program::TestDir;
use crate::support::writer::{Gltf, Shape};

const RED: [f32; 4] = [1.0, 0.0, 0.0, 1.0];
const BLUE: [f32; 4] = [0.0, 0.0, 1.0, 1.0];

/// An upright rectangle that faces +Z, with the whole of a texture on it.
fn card([left, right]: [f32; 2], [bottom, top]: [f32; 2], z: f32) -> Shape {
    let corners = [(left, bottom), (right, bottom), (right, top), (left, top)];
    Shape {
        uvs: vec![Vec2::Y, Vec2::ONE, Vec2::X, Vec2::ZERO],
        ..Shape::polygon(&corners.map(|(x, y)| vec3(x, y, z)))
    }
}

/// A level of only a floor, wide enough to step far back on.
fn field() -> Gltf {
    let mut file = Gltf::default();
    file.object(
        "Floor",
        &Shape::block([-150.0, 150.0], [-1.0, 0.0], [-150.0, 150.0]),
        None,
    );
    file
}

fn unlit_texture(texture: usize) -> Value {
    json!({
        "pbrMetallicRoughness": {"baseColorTexture": {"index": texture}},
        "extensions": {"KHR_materials_unlit": {}},
    })
}

/// A picture under direct light alone, from `spawn`, with this pose of the head. It is 240 pixels
/// square unless the options give a size.
fn view(folder: &TestDir, spawn: &str, head: Value, options: &str) -> RgbImage {
    // The first pose is the one that play lines up with the spawn.
    let script = format!("{NO_HANDS}\n{}", json!({"head": head}));
    let size = if options.contains("--size") {
        ""
    } else {
        "--size 240x240"
    };
    let command = format!(
        "replay - level.glb --spawn={spawn} --shot shot.png {size} --set hud.hints=false \
         --set render.indirect=false --set render.auto_exposure=false {options}"
    );
    folder.run_with_stdin(&command, script).assert_exit(0, &[]);
    image::open(folder.path("shot.png")).unwrap().into_rgb8()
}

/// A picture from the origin, with a level head.
fn front_view(file: &Gltf, options: &str) -> RgbImage {
    view(&TestDir::with_level(file), "0,0,0", json!({}), options)
}

/// The square of this side in the middle of a picture.
fn middle(picture: &RgbImage, side: u32) -> RgbImage {
    let [x, y] = [picture.width(), picture.height()].map(|size| (size - side) / 2);
    image::imageops::crop_imm(picture, x, y, side, side).to_image()
}

/// The mean of one channel in linear light, from 0 to 1.
fn mean_light(picture: &RgbImage, channel: usize) -> f32 {
    let linear = picture
        .pixels()
        .map(|it| (f32::from(it[channel]) / 255.0).powf(2.2));
    linear.sum::<f32>() / picture.pixels().len() as f32
}

/// The percentage of pixels that differ by over 24 of 255 in a channel.
fn percent_differing(one: &RgbImage, other: &RgbImage) -> f32 {
    let pairs = one.pixels().zip(other.pixels());
    let differing = pairs.filter(|(a, b)| (0..3).any(|it| a[it].abs_diff(b[it]) > 24));
    100.0 * differing.count() as f32 / one.pixels().len() as f32
}
