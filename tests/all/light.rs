//! Indirect light and reflections, checked by regions of screenshots.

use std::f32::consts::PI;

use arcstep::glam::{Affine3A, FloatExt, Quat, Vec3, vec3};
use serde_json::json;

use crate::support::lighting::*;
use crate::support::program::TestDir;
use crate::support::writer::{Gltf, Shape};

const WHITE: [f32; 3] = [0.8; 3];

/// The green that the screen shows for an exposed radiance, from 0 to 255: the Khronos PBR Neutral
/// tone mapper, and then sRGB. Each channel must be over 0.08, where the curve's toe ends.
fn displayed_green(radiance: Vec3) -> f32 {
    const COMPRESSION_START: f32 = 0.76;
    const DESATURATION: f32 = 0.15;

    assert!(radiance.min_element() > 0.08);
    let colour = radiance - 0.04;
    let peak = colour.max_element();
    let mut green = colour.y;
    if peak > COMPRESSION_START {
        let range = 1.0 - COMPRESSION_START;
        let new_peak = 1.0 - range * range / (peak + range - COMPRESSION_START);
        let whiteness = 1.0 - 1.0 / (DESATURATION * (peak - new_peak) + 1.0);
        green = (green * new_peak / peak).lerp(new_peak, whiteness);
    }
    255.0 * (1.055 * green.powf(1.0 / 2.4) - 0.055)
}

fn closed_room() -> Gltf {
    let mut file = Gltf::default();
    add_matte_object(&mut file, &ground(), WHITE);
    add_matte_object(&mut file, &room([-2.0, 2.0], [-3.0, 1.0]), WHITE);
    file
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_sealed_room_is_black_in_full_sun_however_it_is_built() {
    let thin = || room([-2.0, 2.1], [-3.2, 1.0]);
    let one_box = Shape::block([-2.0, 2.1], [-0.1, 2.6], [-3.2, 1.0]);
    let outline = [
        (3.0, 0.0),
        (3.0, 2.6),
        (0.0, 3.4),
        (0.0, 3.45),
        (3.05, 2.65),
        (3.05, 0.0),
    ];
    let round = Shape::lathe(&outline, 24);
    let runway = Shape::block([-7.0, 7.0], [-0.5, 0.0], [-46.0, -7.0]);
    let long = [runway, room([-2.0, 2.1], [-40.0, 1.0])]
        .into_iter()
        .collect();
    for (name, shape, two_sided) in [
        ("square", thin(), false),
        ("turned", rotated_y(thin(), 0.6), true),
        ("one box", rotated_y(one_box, -0.3), true),
        ("round", round, true),
        ("long", long, false),
    ] {
        let mut file = Gltf::default();
        let material = add_matte_object(&mut file, &[ground(), shape].into_iter().collect(), WHITE);
        file.json["materials"][material]["doubleSided"] = two_sided.into();
        let folder = TestDir::with_level(&file);
        for pitch in [-20.0, 25.0] {
            // A shadow map can't seal the seams of walls that have no thickness at all.
            let sun = u8::from(name != "one box");
            let options = format!("--set render.ambient=0 --set render.sun={sun} --size 800x400");
            let image = screenshot_in(&folder, pitch, &options);
            assert!(brightest(&image) <= 1, "{name}: {}", brightest(&image));
        }
        let with_fill_light = median_green(&screenshot_in(&folder, -20.0, ""));
        assert!(
            (90..170).contains(&with_fill_light),
            "{name}: {with_fill_light}"
        );
    }
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_lamp_in_the_next_room_does_not_show() {
    for yaw in [0.0, 0.5] {
        let with_lamp_at = |at: Vec3| {
            let mut file = Gltf::default();
            let wall = Shape::block([-2.0, 2.0], [0.0, 2.6], [-2.0 - WALL_THICKNESS, -2.0]);
            let rooms = [room([-2.0, 2.0], [-5.0, 1.0]), wall].into_iter().collect();
            add_matte_object(&mut file, &ground(), WHITE);
            add_matte_object(&mut file, &rotated_y(rooms, yaw), WHITE);
            add_point_light(
                &mut file,
                Quat::from_rotation_y(yaw) * at,
                5.0,
                [1.0, 0.0, 0.0],
            );
            TestDir::with_level(&file)
        };
        for beyond in [vec3(0.3, 1.0, -2.1), vec3(-1.0, 2.3, -4.0)] {
            assert_eq!(
                brightest(&screenshot_in(
                    &with_lamp_at(beyond),
                    -10.0,
                    NO_OUTSIDE_LIGHT
                )),
                0
            );
        }
        let folder = with_lamp_at(vec3(0.3, 1.0, -3.0));
        let unshadowed = screenshot_in(
            &folder,
            -10.0,
            &format!("{NO_OUTSIDE_LIGHT} --set render.lamp_shadows=false"),
        );
        assert!(brightest(&unshadowed) > 100);
    }
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_red_wall_tints_the_floor_and_the_ground_under_a_table_is_darker() {
    let mut file = Gltf::default();
    add_matte_object(&mut file, &ground(), [0.5; 3]);
    let wall = Shape::block([2.0, 2.2], [0.0, 3.0], [-6.0, 0.0]);
    add_matte_object(&mut file, &wall, [0.9, 0.02, 0.02]);
    let top = Shape::block([-2.2, -0.8], [0.7, 0.74], [-4.4, -3.0]);
    add_matte_object(&mut file, &top, [0.3; 3]);
    let folder = TestDir::with_level(&file);
    let redness = |options| {
        let image = screenshot_in(&folder, -20.0, options);
        let [near, far] =
            [(1.85, 0.0, -3.5), (0.0, 0.0, -1.5)].map(|at| colour_at(&image, -20.0, at));
        (near[0] - near[1]) - (far[0] - far[1])
    };
    assert!(redness("") > 15, "{}", redness(""));
    assert!(redness("--set render.indirect=false").abs() <= 1);

    // Without the sun, so that no shadow map can be the cause.
    let overcast = screenshot_in(&folder, -20.0, "--set render.sun=0");
    let [under, beside] = [-1.5, 0.3].map(|x| colour_at(&overcast, -20.0, (x, 0.0, -3.7))[1]);
    assert!(under < beside - 25, "{under} {beside}");
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn corners_are_darker_also_in_a_room_with_no_light() {
    let image = screenshot_of(&closed_room(), -20.0, "");
    let floor = |x, z| colour_at(&image, -20.0, (x, 0.0, z))[1];
    assert!(floor(1.9, -2.9) < floor(0.0, -1.5) - 20);
}

/// In a closed room whose walls all have the albedo `a`, a lamp's light is
/// reflected `a / (1 - a)` times over.
#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn all_the_bounces_in_a_sphere_add_up_to_what_theory_says() {
    let (radius, colour, intensity) = (2.5, 0.6, 1.5);
    let mut file = Gltf::default();
    let centre = Vec3::Y * 2.45;
    let ball = Shape::sphere(radius, 48).transformed(Affine3A::from_translation(centre));
    let material = add_matte_object(&mut file, &ball, [colour; 3]);
    file.json["materials"][material]["doubleSided"] = true.into();
    add_point_light(&mut file, centre, intensity, [1.0; 3]);
    let image = screenshot_of(&file, 10.0, &format!("{NO_OUTSIDE_LIGHT} {FIXED_EXPOSURE}"));
    let albedo = 0.96 * colour + 0.04;
    let radiance = albedo / (1.0 - albedo) * intensity / (radius * radius * PI);
    let expected = displayed_green(Vec3::splat(radiance));
    let found = f32::from(median_green(&image));
    assert!((found - expected).abs() < 4.0, "{found} for {expected}");
    assert!(f32::from(brightest(&image)) < found + 5.0, "no blotches");
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn the_sky_comes_in_through_a_window_and_through_its_glass() {
    let mut file = Gltf::default();
    add_matte_object(&mut file, &ground(), WHITE);
    let shell = [
        Shape::block([-2.05, -2.0], [0.0, 2.6], [-6.0, 1.0]),
        Shape::block([2.0, 2.05], [0.0, 2.6], [-6.0, 1.0]),
        Shape::block([-2.0, 2.0], [0.0, 2.6], [-6.05, -6.0]),
        Shape::block([-2.05, 2.05], [2.6, 2.65], [-6.05, 1.05]),
        Shape::block([-2.0, 2.0], [0.0, 1.0], [1.0, 1.05]),
    ];
    add_matte_object(&mut file, &shell.into_iter().collect(), [0.4; 3]);
    let pane = Shape::block([-2.0, 2.0], [1.0, 2.6], [1.02, 1.03]);
    let glass = json!({"KHR_materials_transmission": {"transmissionFactor": 1}});
    add_with_material(&mut file, &pane, json!({"extensions": glass}));
    let image = screenshot_of(&file, -20.0, "--set render.ambient=0 --set render.sun=0");
    let [near, far] = [-1.5, -5.0].map(|z| colour_at(&image, -20.0, (0.0, 0.0, z))[2]);
    assert!(near > far + 40 && far > 10, "{near} {far}");
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_small_emitter_lights_a_room_as_a_lamp_of_its_strength_does() {
    let at = vec3(0.0, 1.8, 0.5);
    let mut with_lamp = closed_room();
    add_point_light(&mut with_lamp, at, 1.0, [1.0; 3]);
    let mut with_globe = closed_room();
    let globe = Shape::sphere(0.05, 16).translated(at.x, at.y, at.z);
    add_with_material(
        &mut with_globe,
        &globe,
        emissive_material(1.0 / (PI * 0.05 * 0.05)),
    );
    let options = format!("{NO_OUTSIDE_LIGHT} {FIXED_EXPOSURE}");
    let [lamp, globe] = [&with_lamp, &with_globe].map(|file| screenshot_of(file, -10.0, &options));
    assert!(median_green(&lamp) > 50);
    assert!(
        mean_difference(&lamp, &globe) < 4.0,
        "{}",
        mean_difference(&lamp, &globe)
    );
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_mirror_indoors_shows_the_wall_behind_the_player_and_not_the_sky() {
    let mut file = closed_room();
    add_matte_object(
        &mut file,
        &Shape::block([-2.0, 0.0], [0.0, 2.6], [0.9, 1.0]),
        [0.8, 0.05, 0.05],
    );
    add_matte_object(
        &mut file,
        &Shape::block([0.0, 2.0], [0.0, 2.6], [0.9, 1.0]),
        [0.05, 0.8, 0.05],
    );
    let mirror = Shape::block([-1.5, 1.5], [0.8, 2.4], [-3.0, -2.98]);
    add_with_material(
        &mut file,
        &mirror,
        json!({"pbrMetallicRoughness": {"roughnessFactor": 0}}),
    );
    let unlit = screenshot_of(&file, 0.0, "");
    add_point_light(&mut file, (0.0, 2.4, -0.5), 2.0, [1.0; 3]);
    for image in [unlit, screenshot_of(&file, 0.0, "--set render.ambient=0")] {
        let [left, right] = [-0.5, 0.5].map(|x| colour_at(&image, 0.0, (x, 1.5, -2.98)));
        assert!(left[0] > left[1].max(left[2]) + 50, "{left:?}");
        assert!(right[1] > right[0].max(right[2]) + 50, "{right:?}");
    }
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_mover_is_lit_like_a_static_object_in_its_place() {
    let with_box = |moves: bool| {
        let mut file = closed_room();
        add_with_material(
            &mut file,
            &Shape::block([-1.0, 1.0], [1.0, 2.0], [0.9, 1.0]),
            emissive_material(1.5),
        );
        let material = file.matte(WHITE, None);
        let cube = Shape::block([-0.2, 0.2], [1.2, 1.6], [-2.0, -1.6]);
        let node = file.object("Box", &cube, Some(material));
        if moves {
            let places = [[0.0, 0.0, 0.0], [0.0, 0.5, 0.0], [0.0, 0.0, 0.0]];
            file.animate(node, "translation", "LINEAR", &[0.0, 20.0, 40.0], &places);
        }
        let image = screenshot_of(
            &file,
            0.0,
            &format!("--set render.ambient=0 {FIXED_EXPOSURE}"),
        );
        colour_at(&image, 0.0, (0.0, 1.4, -1.6))[1]
    };
    let [still, moving] = [false, true].map(with_box);
    assert!(
        still > 80 && (still - moving).abs() < 22,
        "{still} {moving}"
    );
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn the_cache_gives_the_same_image_and_is_never_trusted_when_stale_or_damaged() {
    let lit_by = |colour| {
        let mut file = closed_room();
        add_point_light(&mut file, (0.0, 2.0, -1.0), 1.0, colour);
        file
    };
    let folder = TestDir::with_level(&lit_by([1.0, 0.2, 0.2]));
    let entries = || {
        let listed = std::fs::read_dir(folder.path("cache/arcstep/light")).unwrap();
        Vec::from_iter(listed.map(|entry| entry.unwrap().path()))
    };
    let first = screenshot_in(&folder, 0.0, NO_OUTSIDE_LIGHT);
    assert!(
        first == screenshot_of(&lit_by([1.0, 0.2, 0.2]), 0.0, NO_OUTSIDE_LIGHT),
        "baked twice"
    );
    assert!(
        first == screenshot_in(&folder, 0.0, NO_OUTSIDE_LIGHT),
        "from the cache"
    );
    let mut command = folder.command(&format!(
        "bench level.glb --spawn 0,0,0 --still --frames 1 --size 8x8 {NO_OUTSIDE_LIGHT}"
    ));
    let log = command
        .env("RUST_LOG", "arcstep=debug")
        .output()
        .unwrap()
        .stderr;
    let log = String::from_utf8_lossy(&log);
    assert!(
        log.contains("from the cache") && !log.contains("surfels"),
        "{log}"
    );

    let damages: [fn(&mut Vec<u8>); 2] = [
        |bytes| {
            bytes
                .iter_mut()
                .rev()
                .take(50_000)
                .for_each(|byte| *byte = 0x3c)
        },
        |bytes| bytes.truncate(100),
    ];
    for (entry, damage) in entries().iter().zip(damages) {
        let mut bytes = std::fs::read(entry).unwrap();
        damage(&mut bytes);
        std::fs::write(entry, bytes).unwrap();
    }
    assert!(
        first == screenshot_in(&folder, 0.0, NO_OUTSIDE_LIGHT),
        "after damage"
    );

    folder.write("level.glb", lit_by([0.0, 0.0, 1.0]).glb());
    let blue = screenshot_in(&folder, 0.0, NO_OUTSIDE_LIGHT);
    assert!(colour_at(&blue, 0.0, (0.0, 1.0, -3.0))[0] < 5);
    assert_eq!(entries().len(), 4);

    let unwritable = TestDir::with_level(&lit_by([1.0, 0.2, 0.2]));
    unwritable.write("cache", "a file, where the folder should be");
    assert!(first == screenshot_in(&unwritable, 0.0, NO_OUTSIDE_LIGHT));
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_lamp_right_under_the_ceiling_makes_no_blotches() {
    for gap in [0.01, 0.1] {
        let mut file = closed_room();
        add_point_light(&mut file, (0.1, 2.6 - gap, -0.5), 1.0, [1.0; 3]);
        let image = screenshot_of(&file, -20.0, NO_OUTSIDE_LIGHT);
        // The floor is symmetric about the lamp, but for 10 cm of the room.
        for step in 0..12 {
            let (x, z) = (
                0.2 + 0.3 * (step % 3) as f32,
                -1.6 - 0.3 * (step / 3) as f32,
            );
            let [left, right] = [-x, x].map(|x| colour_at(&image, -20.0, (0.1 + x, 0.0, z))[1]);
            assert!(left > 100 && (left - right).abs() <= 3, "{left} {right}");
        }
    }
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn an_emissive_texture_lights_the_room_wherever_its_bright_texels_are() {
    let medians = [(3, 5), (8, 8), (11, 2)].map(|(left, top)| {
        let mut file = closed_room();
        let is_lit = |x, y| (left..left + 2).contains(&x) && (top..top + 2).contains(&y);
        file.texture(16, |x, y| [255 * u8::from(is_lit(x, y)); 4]);
        let mut material = emissive_material(10.0);
        material["emissiveTexture"] = json!({"index": 0});
        let corners = [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)];
        let ceiling = Shape {
            uvs: corners.map(Into::into).to_vec(),
            ..Shape::polygon(&corners.map(|(u, v)| vec3(4.0 * u - 2.0, 2.59, 4.0 * v - 3.0)))
        };
        add_with_material(&mut file, &ceiling, material);
        median_green(&screenshot_of(
            &file,
            -20.0,
            &format!("{NO_OUTSIDE_LIGHT} {FIXED_EXPOSURE}"),
        ))
    });
    assert!(
        medians.iter().all(|median| (90..150).contains(median)),
        "{medians:?}"
    );
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn auto_exposure_meters_a_floor_without_shadows_as_sunlit() {
    // With no shadows the sun shines on the floor of a closed room too, but the sky does not.
    let [outdoors, indoors] = [false, true].map(|has_walls| {
        let mut file = Gltf::default();
        add_matte_object(&mut file, &ground(), [0.3; 3]);
        if has_walls {
            add_matte_object(&mut file, &room([-2.0, 2.0], [-3.0, 1.0]), [0.3; 3]);
        }
        let image = screenshot_of(&file, -40.0, "--set render.shadows=false");
        colour_at(&image, -40.0, (0.0, 0.0, -2.0))[1]
    });
    assert!((100..outdoors).contains(&indoors), "{indoors} {outdoors}");
}

/// The radiance of level ground of this albedo under the built-in sun and the whole built-in sky,
/// with this much fill light from `render.ambient`.
fn sunlit_ground(albedo: f32, fill: f32) -> Vec3 {
    const SUN_IRRADIANCE: Vec3 = vec3(2.9, 2.7, 2.32);
    const SUN_ELEVATION_DEGREES: f32 = 44.5;
    const SKY_RADIANCE: Vec3 = vec3(0.47, 0.52, 0.6);
    /// The fill light is this much stronger than its mean on a surface that faces up.
    const FILL_FROM_ABOVE: f32 = 1.3;
    /// A dielectric also reflects this share of the ambient light specularly.
    const F0: f32 = 0.04;

    let sun = SUN_IRRADIANCE * SUN_ELEVATION_DEGREES.to_radians().sin() / PI;
    albedo * sun + (albedo + F0) * (SKY_RADIANCE + FILL_FROM_ABOVE * fill)
}

/// An ordinary day is shown as it is, at a gain of 1. From inside, a box with one-sided faces can't
/// be seen, so the view is still that of an ordinary day, though the player stands in the dark.
#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn auto_exposure_leaves_a_sunlit_lawn_alone_also_from_inside_a_one_sided_box() {
    const ALBEDO: f32 = 0.5;
    /// The fill light of a well-lit place, and of one with no light.
    const MIN_FILL: f32 = 0.04;
    const DARK_FILL: f32 = 0.33;
    /// This allows for rounding to 8 bits, for the haze, and for noise in the bake.
    const TOLERANCE: f32 = 2.0;

    let floor_and_lawn = |file: &Gltf| {
        let image = screenshot_of(file, -20.0, "");
        [-2.0, -6.0].map(|z| colour_at(&image, -20.0, (-1.0, 0.0, z))[1] as f32)
    };
    let [in_the_open, with_dark_fill] =
        [MIN_FILL, DARK_FILL].map(|fill| displayed_green(sunlit_ground(ALBEDO, fill)));

    let mut file = Gltf::default();
    add_matte_object(&mut file, &ground(), [ALBEDO; 3]);
    let [_, lawn] = floor_and_lawn(&file);
    assert!(
        (lawn - in_the_open).abs() < TOLERANCE,
        "{lawn} for {in_the_open}"
    );

    // The fill light that makes the floor visible falls on the lawn too. The box's shaded side
    // gives the lawn less light than the sky that it hides, so the lawn can be no brighter.
    let one_sided_box = Shape::block([-2.0, 2.0], [-0.1, 2.6], [-3.0, 1.0]);
    add_matte_object(&mut file, &one_sided_box, WHITE);
    let [floor, lawn] = floor_and_lawn(&file);
    assert!(floor > 60.0, "{floor}");
    assert!(
        (in_the_open..with_dark_fill + TOLERANCE).contains(&lawn),
        "{lawn} for {in_the_open} to {with_dark_fill}"
    );
}
