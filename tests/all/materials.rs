//! Rendering of what exporters put into materials and meshes: needless alpha blending, transmission
//! maps, tangents, and instance colours.

use arcstep::glam::{Vec3, Vec4};
use arcstep::{Judge, Level, LoadOptions, World};
use serde_json::{Value, json};

use crate::exporters::add_meshopt_accessor;
use crate::pictures::{NO_HANDS, pixel, poster, screenshot, unlit};
use crate::support::test_level::{HAND, file_of, floor, settings};
use crate::support::writer::{Gltf, Shape};

const RED: usize = 0;
const BLACK: usize = 1;
const RED_THEN_CLEAR: usize = 2;
const BLACK_THEN_WHITE: usize = 3;

/// A wall, and a blue one behind it that is later in the same primitive, so that blending alone
/// would draw it in front. Only the near one has the texels at the top of the textures.
fn two_walls(material: Value) -> Gltf {
    let mut file = file_of(&[("Floor", floor())]);
    let textures: [fn(bool) -> [u8; 4]; 4] = [
        |_| [255, 0, 0, 255],
        |_| [0, 0, 0, 255],
        |left| [255, 0, 0, if left { 255 } else { 0 }],
        |left| if left { [0, 0, 0, 255] } else { [255; 4] },
    ];
    for (index, near) in textures.into_iter().enumerate() {
        let far = if matches!(index, RED | RED_THEN_CLEAR) {
            [0, 0, 255, 255]
        } else {
            [0, 0, 0, 255]
        };
        file.texture(64, |x, y| if y < 32 { near(x < 32) } else { far });
    }
    let mut near = poster(2.0);
    let mut far = poster(2.3);
    for (uv, far_uv) in near.uvs.iter_mut().zip(&mut far.uvs) {
        uv.y = 0.2;
        far_uv.y = 0.7;
    }
    let material = file.add("materials", material);
    file.object("Walls", &[near, far].into_iter().collect(), Some(material));
    file
}

fn painted(texture: usize) -> Value {
    json!({
        "pbrMetallicRoughness": {"baseColorTexture": {"index": texture}, "metallicFactor": 0},
        "doubleSided": true,
    })
}

fn blended(texture: usize) -> Value {
    let mut material = painted(texture);
    material["alphaMode"] = json!("BLEND");
    material
}

fn glass(map: usize) -> Value {
    let mut material = painted(RED);

    material["extensions"]["KHR_materials_transmission"] =
        json!({"transmissionFactor": 1, "transmissionTexture": {"index": map}});
    // Where light passes, the glass is clear and not frosted.
    material["pbrMetallicRoughness"]["roughnessFactor"] = json!(u8::from(map == BLACK));
    material
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn opaque_texels_of_a_blended_material_occlude_and_cast_shadows() {
    let from_above = &format!(
        "{NO_HANDS}\n{}",
        json!({"head": {"pos": [1.6, 6, -2.9], "pitch": -90}})
    );
    let shade = |file: &Gltf| {
        let image = screenshot(file, from_above, "");
        let lit = pixel(&image, 0.95, 0.95)[0];
        // The walls themselves are in the rows below their shadow. Their glass passes red light.
        image
            .rows()
            .take(137)
            .flatten()
            .filter(|pixel| (20..lit - 30).contains(&pixel[0].into()))
            .count()
    };
    let opaque = shade(&two_walls(painted(RED)));
    assert!(opaque > 300, "{opaque}");
    for (material, is_half_clear) in [
        (blended(RED), false),
        (glass(BLACK), false),
        (blended(RED_THEN_CLEAR), true),
        (glass(BLACK_THEN_WHITE), true),
    ] {
        let file = two_walls(material.clone());
        let image = screenshot(&file, NO_HANDS, "");
        let is_red = [0.4, 0.6]
            .map(|x| pixel(&image, x, 0.5))
            .map(|[r, _, b]| r > b + 60);
        assert_eq!(is_red, [true, !is_half_clear], "{material}");
        let found = shade(&file);
        assert!(
            (opaque * 6 / 10..=opaque + 20).contains(&found),
            "{found} for {opaque}: {material}"
        );
    }
}

#[test]
fn a_fully_opaque_blended_material_is_not_glass_whether_or_not_textures_load() {
    for (material, stops_the_arc) in [
        (blended(RED), true),
        (glass(BLACK), true),
        (blended(RED_THEN_CLEAR), false),
        (glass(BLACK_THEN_WHITE), false),
    ] {
        for textures in [true, false] {
            let mut options = LoadOptions::default();
            options.textures = textures;
            let level = Level::from_bytes(&two_walls(material.clone()).glb(), &options).unwrap();
            let judge = Judge::new(World::new(&level), settings("level.glass=pass")).unwrap();
            let hit = judge
                .throw(HAND, Vec3::new(0.0, 2.0, -8.0), HAND)
                .hit
                .unwrap();
            assert_eq!(
                judge.world().node_name(hit.node) == "Walls",
                stops_the_arc,
                "{material}"
            );
        }
    }
}

fn white_poster(file: &mut Gltf, shape: &Shape) -> usize {
    let white = file.add("materials", unlit([1.0; 4]));
    file.mesh(shape, Some(white))
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn instances_have_their_own_colours() {
    let mut file = file_of(&[("Floor", floor())]);
    let mesh = white_poster(&mut file, &poster(4.0));
    let places = file.accessor(&[-1.6, 0.0, 1.6].map(|x| Vec3::X * x), "VEC3", 5126);
    let colours = file.accessor(&[Vec3::X, Vec3::Y, Vec3::Z], "VEC3", 5126);
    let attributes = json!({"TRANSLATION": places, "_COLOR_0": colours});
    file.root(json!({
        "mesh": mesh,
        "extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}},
    }));
    let image = screenshot(&file, NO_HANDS, "");
    assert_eq!(
        [0.22, 0.5, 0.78].map(|x| pixel(&image, x, 0.5)),
        [[255, 0, 0], [0, 255, 0], [0, 0, 255]]
    );
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn the_meshopt_colour_filter_is_decoded() {
    let mut file = file_of(&[("Floor", floor())]);
    let mesh = white_poster(&mut file, &poster(2.0));
    file.root(json!({"mesh": mesh}));
    // In YCoCg, luma 64, orange 127 and green -64 make red; the top bit of the alpha says that
    // there are 8 bits.
    let stored = [[64u8, 127, 192, 255]; 4];
    let colours = add_meshopt_accessor(
        &mut file,
        &stored,
        "COLOR",
        json!({"type": "VEC4", "componentType": 5121, "normalized": true}),
    );
    file.json["meshes"][mesh]["primitives"][0]["attributes"]["COLOR_0"] = colours.into();
    let [r, g, b] = pixel(&screenshot(&file, NO_HANDS, ""), 0.5, 0.5);
    assert!(r > 250 && g < 20 && b < 20, "{r} {g} {b}");
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_normal_map_follows_the_tangents_of_the_file() {
    // The map tilts the normal along the tangent, or along the bitangent.
    let brightness = |texel: [u8; 4], tangent: Option<Vec4>| {
        let mut file = file_of(&[("Floor", floor())]);
        file.texture(4, |_, _| texel);
        let material = file.matte([1.0; 3], None);
        file.json["materials"][material]["normalTexture"] = json!({"index": 0});
        let shape = Shape {
            normals: vec![Vec3::Z; 4],
            ..poster(2.0)
        };
        file.object("Poster", &shape, Some(material));
        if let Some(tangent) = tangent {
            file.json["meshes"][1]["primitives"][0]["attributes"]["TANGENT"] =
                file.accessor(&[tangent; 4], "VEC4", 5126).into();
        }
        pixel(&screenshot(&file, NO_HANDS, ""), 0.5, 0.5)[1]
    };
    let matching_the_uvs = Vec3::X.extend(1.0);
    for (texel, flipped) in [
        ([225, 128, 210, 255], Vec3::NEG_X.extend(1.0)),
        ([128, 225, 210, 255], Vec3::X.extend(-1.0)),
    ] {
        let derived = brightness(texel, None);
        assert!((brightness(texel, Some(matching_the_uvs)) - derived).abs() <= 2);
        assert!((brightness(texel, Some(flipped)) - derived).abs() > 30);
    }
}
