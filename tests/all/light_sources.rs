//! The sun, the sky, lamps and pre-baked lighting, checked by regions of screenshots.

use std::f32::consts::PI;

use arcstep::glam::{Quat, Vec2, vec3};
use image::RgbImage;
use serde_json::json;

use crate::pictures::{pixel, poster, unlit};
use crate::support::lighting::*;
use crate::support::program::TestDir;
use crate::support::writer::{Gltf, Shape};

const UNBAKED: &str = "--set render.indirect=false";

fn yard() -> Gltf {
    let mut file = Gltf::default();
    add_matte_object(&mut file, &ground(), [0.5; 3]);
    file
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn blenders_two_lighting_modes_match_and_a_small_lamp_does_not_outshine_the_sun() {
    let exported = |factor: f32, watts: f32| {
        let mut file = yard();
        file.json["asset"]["generator"] = "Khronos glTF Blender I/O v5.0.21".into();
        let sun = json!({"type": "directional", "intensity": 2.0 * factor});
        add_light(
            &mut file,
            sun,
            json!({"rotation": Quat::from_rotation_x(-1.0)}),
        );
        add_point_light(
            &mut file,
            (0.0, 1.0, -3.0),
            watts * factor / (4.0 * PI),
            [1.0; 3],
        );
        screenshot_of(&file, -20.0, &format!("{UNBAKED} {FIXED_EXPOSURE}"))
    };
    let default = exported(683.0, 10.0);
    assert!(mean_difference(&default, &exported(1.0, 10.0)) < 0.01);
    let [with, without] =
        [&default, &exported(683.0, 0.0)].map(|image| colour_at(image, -20.0, (0.0, 0.0, -3.0))[1]);
    assert!((10..30).contains(&(with - without)), "{with} {without}");
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn auto_exposure_suits_both_a_cellar_and_daylight() {
    let mut cellar = yard();
    add_matte_object(&mut cellar, &room([-2.0, 2.0], [-3.0, 1.0]), [0.5; 3]);
    add_point_light(&mut cellar, (0.0, 2.0, -1.0), 0.3, [1.0; 3]);
    let cellar = TestDir::with_level(&cellar);
    let stereo = screenshot_in(&cellar, -20.0, "--set render.ambient=0 --stereo");
    let [left, right] = [0, 240]
        .map(|x| median_green(&image::imageops::crop_imm(&stereo, x, 0, 240, 240).to_image()));
    assert!(
        (90..160).contains(&left) && left.abs_diff(right) <= 1,
        "{left} {right}"
    );
    assert!(
        median_green(&screenshot_in(
            &cellar,
            -20.0,
            &format!("--set render.ambient=0 {FIXED_EXPOSURE}")
        )) < 25
    );
    let outdoors = |options: &str| pixel(&screenshot_of(&yard(), 0.0, options), 0.5, 0.2)[2];
    assert_eq!(
        outdoors(""),
        outdoors(FIXED_EXPOSURE),
        "an ordinary day is shown as it is"
    );
    let [adapted, overexposed] =
        ["", FIXED_EXPOSURE].map(|exposure| outdoors(&format!("--set render.sun=10 {exposure}")));
    assert!(adapted + 30 < overexposed, "{adapted} {overexposed}");
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn each_of_two_hundred_lamps_lights_its_own_stall_and_no_other() {
    let middle = |stall: i32| vec3((stall % 20) as f32 - 9.5, 0.0, -(stall / 20) as f32 - 8.5);
    let mut file = Gltf::default();
    // The player looks down on them from a tower.
    let down = |shape: Shape| shape.translated(0.0, -14.0, 10.0);
    add_matte_object(
        &mut file,
        &Shape::block([-0.3, 0.3], [-0.1, 0.0], [-0.1, 0.3]),
        [0.5; 3],
    );
    let floor = Shape::block([-10.0, 10.0], [-0.1, 0.0], [-18.0, -8.0]);
    let across = (0..=10).map(|z| {
        Shape::block(
            [-10.0, 10.0],
            [0.0, 0.3],
            [-8.03 - z as f32, -7.97 - z as f32],
        )
    });
    let along = (-10..=10).map(|x| {
        Shape::block(
            [x as f32 - 0.03, x as f32 + 0.03],
            [0.0, 0.3],
            [-18.0, -8.0],
        )
    });
    add_matte_object(
        &mut file,
        &down(across.chain(along).chain([floor]).collect()),
        [0.5; 3],
    );
    let is_red = |stall: i32| (stall + stall / 20) % 2 == 0;
    let place = |stall: i32| middle(stall) + vec3(0.0, -14.0, 10.0);
    for stall in 0..200 {
        let colour = if is_red(stall) {
            [1.0, 0.0, 0.0]
        } else {
            [0.0, 0.0, 1.0]
        };
        add_point_light(&mut file, place(stall) + vec3(0.0, 0.22, 0.0), 0.08, colour);
    }
    let image = screenshot_of(
        &file,
        -70.0,
        &format!("{NO_OUTSIDE_LIGHT} {FIXED_EXPOSURE} --size 800x600"),
    );
    // The tower hides the nearest rows.
    let seen = (0..200).filter(|&stall| place(stall).z < -1.0 || place(stall).x.abs() > 4.0);
    for stall in seen {
        let [red, _, blue] = colour_at(&image, -70.0, place(stall));
        let [own, other] = if is_red(stall) {
            [red, blue]
        } else {
            [blue, red]
        };
        assert!(own > 120 && other < 30, "stall {stall}: {red} {blue}");
    }
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn many_lamps_give_as_much_light_as_one_of_their_total_intensity() {
    let lit_by = |count: i32| {
        let mut file = yard();
        for lamp in 0..count {
            let at = vec3(
                0.01 * (lamp % 5) as f32,
                4.0,
                -3.0 + 0.01 * (lamp / 5) as f32,
            );
            add_point_light(&mut file, at, 8.0 / count as f32, [1.0; 3]);
        }
        screenshot_of(
            &file,
            -40.0,
            &format!("{NO_OUTSIDE_LIGHT} {FIXED_EXPOSURE} --set render.lamps=4"),
        )
    };
    let [one, many] = [1, 25].map(lit_by);
    assert!(
        median_green(&one) > 100 && mean_difference(&one, &many) < 5.0,
        "{}",
        mean_difference(&one, &many)
    );
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_lamp_shines_through_its_bulb_and_a_shadow_follows_its_mover() {
    let mut file = yard();
    add_point_light(&mut file, (0.0, 2.0, -3.0), 4.0, [1.0; 3]);
    add_point_light(&mut file, (0.0, 2.0, 6.0), 0.1, [1.0; 3]);
    let bulbs = [-3.0, 6.0].map(|z| Shape::sphere(0.05, 8).translated(0.0, 2.0, z));
    add_matte_object(&mut file, &bulbs.into_iter().collect(), [1.0; 3]);
    let board = Shape::block([-0.8, -0.4], [1.0, 1.02], [-3.2, -2.8]);
    let node = file.object("Board", &board, None);
    let places = [[0.0, 0.0, 0.0], [1.2, 0.0, 0.0], [0.0, 0.0, 0.0]];
    file.animate(node, "translation", "STEP", &[0.0, 0.005, 9.0], &places);
    let sides = |options: &str| {
        let image = screenshot_of(
            &file,
            -25.0,
            &format!("{NO_OUTSIDE_LIGHT} {UNBAKED} {options}"),
        );
        [-1.2, 1.2].map(|x| colour_at(&image, -25.0, (x, 0.0, -3.0))[1] > 40)
    };
    assert_eq!(sides("--set level.animations=still"), [false, true]);
    assert_eq!(sides(""), [true, false]);
}

/// For each row of an image, the position of the shadow's edge and the width of its penumbra, in
/// pixels.
fn shadow_edge(image: &RgbImage) -> Vec<(f32, f32)> {
    let row = |y: u32| {
        let greens = Vec::from_iter((0..image.width()).map(|x| f32::from(image[(x, y)][1])));
        // Means, since single pixels are dithered.
        let [one, other] = [&greens[..100], &greens[greens.len() - 100..]]
            .map(|end| end.iter().sum::<f32>() / 100.0);
        let fractions = greens.iter().map(|green| (green - one) / (other - one));
        let width = fractions
            .clone()
            .filter(|fraction| (0.05..0.95).contains(fraction))
            .count();
        (fractions.sum(), width as f32)
    };
    (0..image.height()).map(row).collect()
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn sun_shadow_edges_are_soft_and_straight_at_two_metres() {
    for yaw in [0.03, 0.25] {
        let mut file = yard();
        let roof = Shape::block([-7.0, 0.0], [3.0, 3.1], [-7.0, 7.0]);
        add_matte_object(&mut file, &rotated_y(roof, yaw), [0.5; 3]);
        let sun = json!({"type": "directional", "intensity": 2});
        add_light(
            &mut file,
            sun,
            json!({"rotation": Quat::from_rotation_x(-1.3)}),
        );
        let image = screenshot_of(&file, -55.0, &format!("{UNBAKED} --size 400x1000"));
        // A pixel is 3 mm here.
        let edge = shadow_edge(&image::imageops::crop_imm(&image, 0, 440, 400, 120).to_image());
        let (first, last) = (edge[0].0, edge[119].0);
        for (y, (at, width)) in edge.into_iter().enumerate() {
            let straight = first + (last - first) * y as f32 / 119.0;
            assert!(
                (at - straight).abs() < 1.5 && width >= 7.0,
                "{at} for {straight}, {width} wide"
            );
        }
    }
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn night_is_dark_and_the_sun_can_be_moved() {
    let mut file = yard();
    add_matte_object(
        &mut file,
        &Shape::block([-0.3, 0.3], [0.0, 2.0], [-4.3, -3.7]),
        [0.5; 3],
    );
    let folder = TestDir::with_level(&file);
    let shaded = |options: &str| {
        let image = screenshot_in(&folder, -20.0, &format!("{UNBAKED} {options}"));
        let is_shaded = |at: (f32, f32, f32)| colour_at(&image, -20.0, at)[0] < 150;
        [(1.2, 0.0, -4.7), (-1.2, 0.0, -3.3)].map(is_shaded)
    };
    assert_eq!(shaded(""), [true, false]);
    assert_eq!(shaded("--set render.sun_turn=180"), [false, true]);
    assert_eq!(shaded("--set render.sun_height=40"), [false, false]);

    let night = screenshot_in(&folder, -20.0, "--set render.night=true");
    let [sky, ground] = [0.02, 0.9].map(|y| pixel(&night, 0.1, y));
    assert!(
        sky[2] > sky[0] && sky[2] < 90 && (35..110).contains(&ground[1]),
        "{sky:?} {ground:?}"
    );
    assert_eq!(
        pixel(
            &screenshot_in(
                &folder,
                0.0,
                &format!("{UNBAKED} --set render.sky=none --set render.sun=0")
            ),
            0.1,
            0.1
        ),
        [0; 3]
    );
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn an_hdr_environment_map_gives_the_sky_its_light_and_sun_shadows() {
    let mut file = yard();
    add_matte_object(
        &mut file,
        &Shape::block([-0.3, 0.3], [0.0, 2.0], [-4.3, -3.7]),
        [0.5; 3],
    );
    let folder = TestDir::with_level(&file);
    // A quarter of the way across is -Z, and the middle is +X.
    let sky = |x, _| {
        if x < 32 {
            [0.1, 0.7, 0.1]
        } else {
            [0.1, 0.1, 0.7]
        }
    };
    folder.write("overcast.hdr", encode_hdr(128, 64, sky));
    let overcast = screenshot_in(&folder, 0.0, "--set render.sky=overcast.hdr");
    let [left, right, ground] =
        [(0.2, 0.2), (0.8, 0.2), (0.2, 0.95)].map(|(x, y)| pixel(&overcast, x, y));
    assert!(
        left[1] > left[2] + 80 && right[2] > right[1] + 80,
        "{left:?} {right:?}"
    );
    assert!(ground[2] > ground[0] + 40, "{ground:?}");

    folder.write(
        "sunny.hdr",
        encode_hdr(128, 64, |x, y| {
            if (x, y) == (64, 16) {
                [2000.0; 3]
            } else {
                [0.3; 3]
            }
        }),
    );
    for (turn, shadow) in [(0, -1.2), (180, 1.2)] {
        let options = format!("--set render.sky=sunny.hdr --set render.sun_turn={turn}");
        let image = screenshot_in(&folder, -20.0, &options);
        let [shade, sun] = [shadow, -shadow].map(|x| colour_at(&image, -20.0, (x, 0.0, -4.0))[1]);
        assert!(shade + 50 < sun, "{shade} {sun}");
    }
}

#[test]
fn a_bad_sky_is_an_error_that_names_it_and_a_good_one_is_never_overwritten() {
    let folder = TestDir::with_level(&yard());
    let good = encode_hdr(16, 8, |x, y| [x as f32, y as f32, 1.0]);
    folder.write("good.hdr", &good);
    folder
        .run("info --set render.sky=good.hdr")
        .assert_exit(0, &[]);
    folder.write("cut.hdr", &good[..good.len() / 2]);
    folder.write("empty.hdr", "");
    folder.write(
        "huge.hdr",
        "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 900000 +X 900000\n",
    );
    folder.write(
        "none.hdr",
        "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 0 +X 0\n",
    );
    for name in [
        "cut.hdr",
        "empty.hdr",
        "huge.hdr",
        "none.hdr",
        "level.glb",
        "absent.hdr",
        ".",
    ] {
        for command in ["info", "--mode tour --shot shot.png", "--mode desktop"] {
            let output = folder.run(&format!("{command} --set render.sky={name}"));
            output.assert_exit(2, &[name, "render.sky", ".hdr"]);
        }
    }
    folder
        .run("--mode tour --events good.hdr --set render.sky=good.hdr")
        .assert_exit(2, &["the sky"]);
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn lightmapped_and_unlit_materials_look_the_same_by_day_and_by_night() {
    let light_map = json!({"index": 0, "texCoord": 0, "intensity": 0.5});
    let mapped = json!({
        "pbrMetallicRoughness": {"baseColorFactor": [0.8, 0.8, 0.8, 1], "metallicFactor": 0},
        "extensions": {"MOZ_lightmap": light_map},
    });
    let mut unlit_and_mapped = unlit([0.8, 0.8, 0.8, 1.0]);
    unlit_and_mapped["extensions"]["MOZ_lightmap"] = light_map;
    // The expected values are 0.8 times 0.5, and a fifth of that, in sRGB.
    for (material, is_radiance, expected) in [
        (&unlit_and_mapped, false, [170, 80]),
        (&unlit_and_mapped, true, [231, 113]),
        (&mapped, false, [166, 60]),
        (&unlit([0.4, 0.4, 0.4, 1.0]), false, [170, 170]),
    ] {
        let mut file = yard();
        file.texture(16, |x, _| {
            if x < 8 {
                [255; 4]
            } else {
                [124, 124, 124, 255]
            }
        });
        let folder = TestDir::new();
        if is_radiance {
            folder.write(
                "map.hdr",
                encode_hdr(16, 16, |x, _| [if x < 8 { 2.0 } else { 0.41 }; 3]),
            );
            let image = file.add("images", json!({"uri": "map.hdr"}));
            file.json["textures"][0] =
                json!({"extensions": {"MOZ_texture_rgbe": {"source": image}}});
        }
        add_with_material(&mut file, &poster(2.0), material.clone());
        folder.write("level.glb", file.glb());
        for options in ["", "--set render.night=true"] {
            let screenshot = screenshot_in(&folder, 0.0, options);
            let found = [0.38, 0.62].map(|x| pixel(&screenshot, x, 0.5)[1]);
            let off = Vec2::from([0, 1].map(|i| (found[i] - expected[i]) as f32));
            assert!(
                off.abs().max_element() <= 6.0,
                "{material} {options}: {found:?}"
            );
        }
    }
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn an_unlit_or_emissive_room_lights_its_props_and_is_not_brightened() {
    let baked_as = |material| {
        let mut file = Gltf::default();
        let shell = [ground(), room([-2.0, 2.0], [-3.0, 1.0])]
            .into_iter()
            .collect();
        add_with_material(&mut file, &shell, material);
        add_matte_object(
            &mut file,
            &Shape::block([-0.3, 0.3], [0.0, 1.5], [-2.3, -1.7]),
            [0.9; 3],
        );
        let image = screenshot_of(&file, 0.0, "--set render.ambient=0");
        [(1.0, 1.7, -3.0), (0.0, 1.2, -1.7)].map(|at| colour_at(&image, 0.0, at))
    };
    let emitting = json!({
        "pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 1], "metallicFactor": 0},
        "emissiveFactor": [0.0, 0.1, 0.0],
    });
    for material in [unlit([0.0, 0.1, 0.0, 1.0]), emitting] {
        let [wall, prop] = baked_as(material);
        assert!((wall[1] - 89).abs() <= 3, "{wall:?}");
        assert!((prop[1] - 87).abs() <= 8 && prop[0] < 5, "{prop:?}");
    }
}
