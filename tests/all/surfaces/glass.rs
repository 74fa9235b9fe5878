//! Glass: its order, its colour and its frosting.

use arcstep::glam::{Quat, Vec3};
use serde_json::{Value, json};

use super::{BLUE, RED, card, field, front_view, mean_light, middle, view};
use crate::pictures::{pixel, unlit};
use crate::support::lighting::{
    FIXED_EXPOSURE, add_light, add_matte_object, add_with_material, colour_at, ground, room,
    screenshot_of,
};
use crate::support::program::TestDir;
use crate::support::writer::{Gltf, Shape};

fn glass([red, green, blue]: [f32; 3], roughness: f32) -> Value {
    json!({
        "pbrMetallicRoughness": {
            "baseColorFactor": [red, green, blue, 1],
            "metallicFactor": 0,
            "roughnessFactor": roughness,
        },
        "extensions": {"KHR_materials_transmission": {"transmissionFactor": 1}},
        "doubleSided": true,
    })
}

fn film(colour: [f32; 4]) -> Value {
    let mut material = unlit(Vec3::from_slice(&colour).extend(0.7).into());
    material["alphaMode"] = "BLEND".into();
    material["doubleSided"] = true.into();
    material
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn the_nearer_of_two_panes_in_one_mesh_is_on_top() {
    let pane = |z, colour| Shape {
        colours: vec![colour; 4],
        ..card([-1.5, 1.5], [0.0, 3.0], z)
    };
    let mut file = field();
    let panes = [pane(-3.0, Vec3::X), pane(-3.02, Vec3::Z)];
    add_with_material(&mut file, &panes.into_iter().collect(), film([1.0; 4]));
    let folder = TestDir::with_level(&file);
    for (spawn, is_red) in [("0,0,0", true), ("3,0,0,45", true), ("0,0,-6,180", false)] {
        let [red, _, blue] = pixel(&view(&folder, spawn, json!({}), ""), 0.5, 0.45);
        assert!(
            (red - blue).abs() > 40 && (red > blue) == is_red,
            "{red} {blue} from {spawn}"
        );
    }
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_small_pane_is_on_top_of_a_large_one_whose_centre_is_nearer() {
    let mut file = field();
    add_with_material(&mut file, &card([5.0, 7.0], [1.0, 3.0], -3.0), film(RED));
    add_with_material(&mut file, &card([-9.0, 9.0], [0.0, 3.0], -3.3), film(BLUE));
    let picture = view(&TestDir::with_level(&file), "0,0,0,-63", json!({}), "");
    let [red, _, blue] = pixel(&picture, 0.5, 0.48);
    assert!(red > blue + 40, "{red} {blue}");
}

fn add_high_sun(file: &mut Gltf) {
    let sun = json!({"type": "directional", "intensity": 3});
    add_light(file, sun, json!({"rotation": Quat::from_rotation_x(-1.5)}));
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn tinted_glass_colours_what_is_behind_it() {
    let mut in_volume = glass([1.0; 3], 0.0);
    in_volume["extensions"]["KHR_materials_volume"] = json!({"thicknessFactor": 0.1, "attenuationDistance": 0.1, "attenuationColor": [0.9, 0.05, 0.05]});
    for material in [glass([0.9, 0.05, 0.05], 0.0), in_volume] {
        let mut file = field();
        add_with_material(
            &mut file,
            &card([-4.0, 4.0], [0.0, 4.0], -5.0),
            unlit([0.8, 0.8, 0.8, 1.0]),
        );
        add_with_material(&mut file, &card([-1.0, 1.0], [0.7, 2.7], -3.0), material);
        let [red, green, blue] = pixel(&front_view(&file, ""), 0.5, 0.5);
        assert!(red > 200 && green < 80 && blue < 80, "{red} {green} {blue}");
    }
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn sunlight_takes_the_colour_of_glass_that_it_passes_and_of_no_other() {
    let mut file = field();
    add_high_sun(&mut file);
    add_with_material(
        &mut file,
        &Shape::block([-3.0, 0.0], [0.9, 0.91], [-4.0, -2.0]),
        glass([0.9, 0.1, 0.1], 0.0),
    );
    add_matte_object(
        &mut file,
        &Shape::block([-3.0, -1.0], [1.0, 1.1], [-4.0, -2.0]),
        [0.6; 3],
    );
    let picture = screenshot_of(&file, -20.0, "--set render.indirect=false");
    let [under, over, beside] = [[-0.5, 0.0, -2.6], [-1.4, 1.1, -3.0], [1.0, 0.0, -2.6]]
        .map(|point| colour_at(&picture, -20.0, point));
    assert!(
        under[0] > under[1] + 50 && under[0] > beside[0] - 30,
        "{under:?} {beside:?}"
    );
    assert!(
        over[0] < over[1] + 10 && beside[0] < beside[1] + 10,
        "{over:?} {beside:?}"
    );
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_room_under_red_glass_is_lit_red() {
    let mut file = Gltf::default();
    let mut walls = room([-3.0, 3.0], [-3.0, 3.0]);
    // The last box is the ceiling.
    walls.triangles.truncate(4 * 12);
    add_matte_object(
        &mut file,
        &[ground(), walls].into_iter().collect(),
        [0.6; 3],
    );
    add_with_material(
        &mut file,
        &Shape::block([-3.0, 3.0], [2.6, 2.61], [-3.0, 3.0]),
        glass([0.9, 0.2, 0.2], 0.0),
    );
    let picture = screenshot_of(
        &file,
        0.0,
        &format!("{FIXED_EXPOSURE} --set render.ambient=0 --set render.sun=0"),
    );
    let [red, green, _] = colour_at(&picture, 0.0, [0.0, 1.5, -3.0]);
    assert!(red > 2 * green + 20, "{red} {green}");
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn rougher_glass_blurs_more_and_keeps_the_brightness() {
    let [clear, satin, frosted] = [0.0, 0.3, 0.8].map(|roughness| {
        let mut file = field();
        let stripe = |index: i32| Shape {
            colours: vec![Vec3::splat(0.8 * (index & 1) as f32); 4],
            ..card(
                [index, index + 1].map(|it| it as f32 * 0.25),
                [0.0, 6.0],
                -5.0,
            )
        };
        add_with_material(&mut file, &(-24..24).map(stripe).collect(), unlit([1.0; 4]));
        add_with_material(
            &mut file,
            &card([-1.0, 1.0], [0.7, 2.7], -3.0),
            glass([1.0; 3], roughness),
        );
        let both_eyes = front_view(&file, "--stereo --set render.sun=0");
        let right_eye = image::imageops::crop_imm(&both_eyes, 336, 100, 48, 12).to_image();
        let greens = right_eye.pixels().map(|it| it[1]);
        (
            greens.clone().max().unwrap() - greens.min().unwrap(),
            mean_light(&right_eye, 1),
        )
    });
    assert!(
        clear.0 > 180 && (frosted.0 + 10..clear.0 - 20).contains(&satin.0) && frosted.0 < 15,
        "{clear:?} {satin:?} {frosted:?}"
    );
    assert!((frosted.1 - clear.1).abs() < 0.06, "{clear:?} {frosted:?}");
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_lamp_in_a_window_is_a_glint() {
    let mut file = field();
    add_with_material(
        &mut file,
        &card([-2.0, 2.0], [0.0, 3.0], -2.0),
        glass([1.0; 3], 0.0),
    );
    crate::support::lighting::add_point_light(&mut file, [0.0, 1.7, -0.5], 50.0, [1.0; 3]);
    let picture = front_view(
        &file,
        "--size 720x720 --set render.sun=0 --set render.sky=none --set render.exposure=8",
    );
    let upper_half = image::imageops::crop_imm(&middle(&picture, 100), 0, 0, 100, 50).to_image();
    let white = upper_half.pixels().filter(|it| it[1] > 200).count();
    assert!((1..25).contains(&white), "{white}");
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn what_is_translucent_shows_through_frosted_glass() {
    let mut file = field();
    add_with_material(&mut file, &card([-2.0, 2.0], [0.0, 4.0], -4.0), film(RED));
    add_with_material(
        &mut file,
        &card([-1.0, 1.0], [0.7, 2.7], -3.0),
        glass([1.0; 3], 0.3),
    );
    let [red, green, _] = pixel(&front_view(&file, ""), 0.5, 0.45);
    assert!(red > green + 60, "{red} {green}");
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn two_layers_of_hundreds_of_panes_are_in_order_among_a_thousand_others() {
    let pane = |index: i32| {
        let [x, y] = [index % 20 - 10, index / 20 % 15].map(|it| it as f32 * 0.3);
        let (z, colour) = if index < 300 {
            (-3.0, Vec3::X)
        } else {
            (-3.3, Vec3::Z)
        };
        Shape {
            colours: vec![colour; 4],
            ..card([x, x + 0.299], [y, y + 0.299], z)
        }
    };
    let mut file = field();
    add_with_material(&mut file, &(0..600).map(pane).collect(), film([1.0; 4]));
    let other = file.mesh(&card([0.0, 0.1], [0.0, 0.1], 9.0), Some(0));
    for index in 0..1100 {
        file.root(json!({"mesh": other, "translation": [0, 0, index]}));
    }
    // A few pixels are on the gaps between the panes.
    let blue = middle(&front_view(&file, ""), 120)
        .pixels()
        .filter(|it| it[2] > it[0])
        .count();
    assert!(blue < 50, "{blue}");
}
