//! Cut-outs keep their coverage, and atlases their colours.

use arcstep::glam::{Vec2, vec3};
use serde_json::{Value, json};

use super::{card, field, front_view, mean_light, middle, unlit_texture, view};
use crate::pictures::unlit;
use crate::support::lighting::add_with_material;
use crate::support::program::TestDir;
use crate::support::writer::{Gltf, Shape, hash};

/// The share of a card that its leaves cover.
const LEAF_SHARE: f32 = 0.3;

/// Adds a texture of white leaves, each four texels wide, and returns a material that cuts them out.
fn leaves(file: &mut Gltf, side: u32) -> Value {
    let is_leaf = |x: u32, y: u32| hash(x as i32 / 4, y as i32 / 4) < LEAF_SHARE;
    let texture = file.texture(side, |x, y| [255 * u8::from(is_leaf(x, y)); 4]);
    let mut material = unlit_texture(texture);
    material["alphaMode"] = "MASK".into();
    material
}

/// Cards of leaves, one behind the other, before a black board at z = -5.
pub fn crown(side: u32, cards: u8) -> Gltf {
    let mut file = field();
    let material = leaves(&mut file, side);
    let layers = (0..cards).map(|it| card([-8.0, 8.0], [-6.3, 9.7], -4.9 + 0.3 * f32::from(it)));
    add_with_material(&mut file, &layers.collect(), material);
    add_with_material(
        &mut file,
        &card([-8.0, 8.0], [0.0, 9.7], -5.0),
        unlit([0.0, 0.0, 0.0, 1.0]),
    );
    file
}

/// The share of white in the upper part of the crown, from this distance.
fn coverage(folder: &TestDir, distance: f32, options: &str) -> f32 {
    let head = json!({"pitch": (3.5 / distance).atan().to_degrees()});
    let picture = view(folder, &format!("0,0,{}", distance - 5.0), head, options);
    mean_light(&middle(&picture, (1000.0 / distance) as u32), 1)
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn leaves_cover_the_same_share_from_any_distance() {
    // The larger texture is streamed, and has its mipmaps made another way.
    for (side, options) in [(512, ""), (1024, ""), (512, "--set render.msaa=1")] {
        let folder = TestDir::with_level(&crown(side, 1));
        for distance in [8.0, 30.0, 80.0] {
            let share = coverage(&folder, distance, options);
            assert!(
                (share - LEAF_SHARE).abs() < 0.07,
                "{share} from {distance} m, {side} {options}"
            );
        }
    }
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn far_leaves_fill_the_gaps_of_those_in_front() {
    let share = coverage(&TestDir::with_level(&crown(1024, 6)), 80.0, "");
    assert!(share > 0.7, "{share}");
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn the_shadow_of_leaves_is_as_dense_near_and_far() {
    for mode in ["MASK", "BLEND"] {
        let mut file = field();
        let mut material = leaves(&mut file, 512);
        material["alphaMode"] = mode.into();
        let corners = [(-1.0, -1.0), (-1.0, 1.0), (1.0, 1.0), (1.0, -1.0)];
        let mut roof = Shape::polygon(&corners.map(|(x, z)| vec3(140.0 * x, 30.0, 140.0 * z)));
        roof.uvs.iter_mut().for_each(|uv| *uv /= 2.0);
        add_with_material(&mut file, &roof, material);
        let folder = TestDir::with_level(&file);
        let [near, far] = [-60.0, -3.0].map(|pitch| {
            let [shaded, sunny, sunless] = ["", "--set render.shadows=false", "--set render.sun=0"]
                .map(|options| {
                    view(
                        &folder,
                        "0,0,0",
                        json!({"pitch": pitch}),
                        &format!("--set render.ambient=0 {options}"),
                    )
                })
                .map(|picture| {
                    mean_light(&middle(&picture, if pitch < -30.0 { 120 } else { 8 }), 1)
                });
            (sunny - shaded) / (sunny - sunless)
        });
        // Of a blended leaf, only what is wholly opaque casts a shadow, and its rim is not.
        let least = if mode == "MASK" {
            LEAF_SHARE - 0.1
        } else {
            LEAF_SHARE / 3.0
        };
        assert!(
            (near - far).abs() < 0.1 && (least..LEAF_SHARE + 0.1).contains(&far),
            "{near} {far} of {mode}"
        );
    }
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn an_alpha_that_equals_the_cutoff_is_drawn() {
    for (alpha, cutoff, is_drawn) in [
        (0, 0.0, true),
        (255, 1.0, true),
        (254, 1.0, false),
        (255, 1.1, false),
    ] {
        let mut file = field();
        let mut material = unlit_texture(file.texture(4, |_, _| [255, 0, 0, alpha]));
        material["alphaMode"] = "MASK".into();
        material["alphaCutoff"] = cutoff.into();
        add_with_material(&mut file, &card([-1.0, 1.0], [1.0, 3.0], -2.0), material);
        let picture = middle(&front_view(&file, ""), 40);
        let is_right = |it: &image::Rgb<u8>| {
            if is_drawn {
                it.0 == [255, 0, 0]
            } else {
                it[1] > 100
            }
        };
        assert!(picture.pixels().all(is_right), "{alpha} at {cutoff}");
    }
}

/// A level whose one sampler asks for no mipmaps, with this floor.
fn without_mipmaps(floor: &Shape, texel: impl Fn(u32, u32) -> [u8; 4]) -> TestDir {
    let mut file = Gltf::default();
    let texture = file.texture(64, texel);
    file.json["textures"][texture]["sampler"] =
        file.add("samplers", json!({"minFilter": 9728})).into();
    add_with_material(&mut file, floor, unlit_texture(texture));
    TestDir::with_level(&file)
}

fn floor_tile(x: f32, z: f32, side: f32) -> Shape {
    let corners = [(0.0, 0.0), (0.0, 1.0), (1.0, 1.0), (1.0, 0.0)];
    Shape::polygon(&corners.map(|(u, v)| vec3(x + side * u, 0.0, z + side * v)))
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn the_tiles_of_an_atlas_do_not_bleed() {
    let tile = |index: i32| Shape {
        uvs: [(0.25, 0.25), (0.25, 0.5), (0.5, 0.5), (0.5, 0.25)]
            .map(Vec2::from)
            .to_vec(),
        ..floor_tile((index % 40 - 20) as f32, (1 - index / 40) as f32, 1.0)
    };
    let texel = |x: u32, y: u32| {
        if [x / 16, y / 16] == [1, 1] {
            [0, 200, 0, 255]
        } else {
            [255, 0, 0, 255]
        }
    };
    let folder = without_mipmaps(&(0..1600).map(tile).collect(), texel);
    let picture = view(&folder, "0,0,0", json!({"pitch": -15}), "");
    assert!(
        middle(&picture, 50)
            .pixels()
            .all(|it| it[0] < 3 && it[1] > 197)
    );
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_repeating_texture_has_mipmaps_whatever_its_sampler_asks() {
    let texel = |x: u32, y: u32| [255 * ((x + y) % 2) as u8, 0, 0, 255];
    let folder = without_mipmaps(&floor_tile(-50.0, -50.0, 100.0), texel);
    let picture = view(&folder, "0,0,0", json!({"pitch": -10}), "");
    assert!(
        middle(&picture, 20)
            .pixels()
            .all(|it| it[0].abs_diff(188) < 10)
    );
}
