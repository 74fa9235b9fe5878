//! How materials take the light: normals, missing maps, specular extensions, and dark gradients.

use arcstep::glam::{Quat, Vec3};
use serde_json::{Value, json};

use super::{card, field, front_view, middle};
use crate::pictures::pixel;
use crate::support::lighting::{
    add_light, add_point_light, add_with_material, encode_hdr, mean_difference,
};
use crate::support::program::TestDir;
use crate::support::writer::{Gltf, Shape};

/// A ball of this material under a sun from behind the head. Texture 0 has no image, texture 1 a
/// broken one, and texture 2 is gold.
fn ball(material: Value, change: impl Fn(&mut Shape)) -> Gltf {
    let mut file = field();
    file.add("textures", json!({}));
    let source = file.add("images", json!({"uri": "missing.png"}));
    file.add("textures", json!({"source": source}));
    file.texture(4, |_, _| [255, 203, 124, 255]);
    let mut shape = Shape::sphere(1.0, 32).translated(0.0, 1.7, -3.0);
    change(&mut shape);
    add_with_material(&mut file, &shape, material);
    let sun = json!({"type": "directional", "intensity": 3});
    add_light(
        &mut file,
        sun,
        json!({"rotation": Quat::from_rotation_x(-0.6)}),
    );
    file
}

#[track_caller]
fn assert_alike(one: &Gltf, other: &Gltf) {
    let [one, other] = [one, other].map(|file| middle(&front_view(file, ""), 80));
    let difference = mean_difference(&one, &other);
    assert!(difference < 1.0, "{difference}");
}

#[track_caller]
fn assert_materials_alike(one: Value, other: Value) {
    assert_alike(&ball(one, |_| {}), &ball(other, |_| {}));
}

fn pbr(colour: [f32; 3], metallic: f32, roughness: f32) -> Value {
    json!({"pbrMetallicRoughness": {
        "baseColorFactor": Vec3::from(colour).extend(1.0),
        "metallicFactor": metallic,
        "roughnessFactor": roughness,
    }})
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_surface_is_lit_alike_if_its_winding_or_its_normals_are_flipped() {
    let changes: [fn(&mut Shape); 3] = [
        |shape| shape.triangles.iter_mut().for_each(|it| it.swap(0, 1)),
        |shape| {
            shape
                .triangles
                .iter_mut()
                .step_by(3)
                .for_each(|it| it.swap(0, 1))
        },
        |shape| shape.normals.iter_mut().for_each(|it| *it = -*it),
    ];
    for roughness in [0.4, 1.0] {
        let mut material = pbr([0.8, 0.1, 0.1], 0.0, roughness);
        material["doubleSided"] = true.into();
        for change in changes {
            assert_alike(
                &ball(material.clone(), change),
                &ball(material.clone(), |_| {}),
            );
        }
    }
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_map_without_its_image_makes_nothing_glow_or_mirror() {
    let navy = [0.02, 0.05, 0.4];
    for index in [0, 1] {
        let mut material = pbr(navy, 1.0, 1.0);
        material["pbrMetallicRoughness"]["metallicRoughnessTexture"] = json!({"index": index});
        material["emissiveTexture"] = json!({"index": index});
        material["emissiveFactor"] = json!([1, 1, 1]);
        assert_materials_alike(material, pbr(navy, 0.0, 1.0));
        let gloss = json!({"extensions": {"KHR_materials_pbrSpecularGlossiness": {
            "diffuseFactor": Vec3::from(navy).extend(1.0),
            "specularGlossinessTexture": {"index": index},
        }}});
        assert_materials_alike(gloss, pbr(navy, 0.0, 1.0));
    }
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_metal_may_be_written_as_a_specular_colour_with_a_high_ior() {
    let gold = [1.0, 0.6, 0.2];
    for (ior, specular) in [
        (0, json!({"specularColorFactor": gold})),
        (1000, json!({"specularColorTexture": {"index": 2}})),
    ] {
        let mut material = pbr([0.0; 3], 0.0, 0.4);
        material["extensions"] =
            json!({"KHR_materials_ior": {"ior": ior}, "KHR_materials_specular": specular});
        assert_materials_alike(material, pbr(gold, 1.0, 0.4));
    }
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_specular_factor_of_zero_leaves_no_highlight() {
    let brightest = |factor: f32| {
        let mut material = pbr([0.0; 3], 0.0, 0.3);
        material["extensions"] = json!({"KHR_materials_specular": {"specularFactor": factor}});
        middle(&front_view(&ball(material, |_| {}), ""), 80)
            .iter()
            .copied()
            .max()
            .unwrap()
    };
    assert!(brightest(0.0) < 10 && brightest(1.0) > 150);
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn only_the_walls_of_ifcopenshell_lose_their_polish() {
    let from = |generator: &str, roughness| {
        let mut file = ball(pbr([0.2; 3], 0.0, roughness), |_| {});
        file.json["asset"]["generator"] = generator.into();
        file
    };
    assert_alike(
        &from("IfcOpenShell IfcConvert 0.8", 0.01),
        &from("Revit", 1.0),
    );
    let [polished, matte] = [0.01, 1.0].map(|it| middle(&front_view(&from("Revit", it), ""), 80));
    assert!(super::percent_differing(&polished, &matte) > 0.1);
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_dark_gradient_has_no_bands() {
    let mut file = field();
    add_with_material(
        &mut file,
        &card([-9.0, 9.0], [0.0, 9.0], -2.0),
        pbr([0.5; 3], 0.0, 1.0),
    );
    add_point_light(&mut file, [-6.0, 1.7, 3.0], 20.0, [1.0; 3]);
    let picture = front_view(
        &file,
        "--set render.sun=0 --set render.sky=none --set render.ambient=0",
    );
    // The mean of a column falls by a fraction of a step each time, where a band's edge is a whole one.
    let means = Vec::from_iter((60..180).map(|x| {
        (104..136)
            .map(|y| f32::from(picture[(x, y)][1]))
            .sum::<f32>()
            / 32.0
    }));
    let steepest = means
        .array_windows()
        .map(|[a, b]| (a - b).abs())
        .fold(0.0, f32::max);
    assert!(
        means[0] > means[119] + 3.0 && steepest < 0.4,
        "{steepest} in {means:?}"
    );
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_radiance_file_may_begin_with_rgbe() {
    let radiance = encode_hdr(16, 8, |_, _| [0.0, 0.5, 0.0]);
    let mut file = field();
    let source = file.add("images", json!({"uri": "green.hdr"}));
    let texture = file.add("textures", json!({"source": source}));
    add_with_material(
        &mut file,
        &card([-1.0, 1.0], [1.0, 2.0], -2.0),
        super::unlit_texture(texture),
    );
    let folder = TestDir::with_level(&file);
    folder.write(
        "green.hdr",
        [b"#?RGBE", radiance.strip_prefix(b"#?RADIANCE").unwrap()].concat(),
    );
    let picture = super::view(&folder, "0,0,0", json!({}), "--set render.sky=green.hdr");
    for [red, green, _] in [0.05, 0.5].map(|y| pixel(&picture, 0.5, y)) {
        assert!(red < 10 && green > 170, "{red} {green}");
    }
}

#[test]
fn info_has_one_line_for_each_extension_that_is_ignored() {
    let mut file = field();
    file.json["extensionsRequired"] = json!(["KHR_materials_sheen"]);
    file.json["extensionsUsed"] = json!([
        "KHR_materials_sheen",
        "KHR_materials_clearcoat",
        "KHR_materials_clearcoat",
        "ACME_wobble",
        "KHR_materials_specular",
        7,
    ]);
    let printed = TestDir::with_level(&file).run("info level.glb").stdout;
    let counts =
        ["sheen", "clearcoat", "ACME_wobble", "specular"].map(|it| printed.matches(it).count());
    assert_eq!(counts, [1, 1, 1, 0], "{printed}");
}
