//! Levels of detail never change what a surface shows.

use arcstep::glam::{Vec2, Vec3, vec3};
use serde_json::json;

use super::{card, field, percent_differing, unlit_texture, view};
use crate::pictures::unlit;
use crate::support::lighting::add_with_material;
use crate::support::program::TestDir;
use crate::support::writer::{Gltf, Shape};
use crate::support::{corpus, iteration_count};

/// Asserts that a level looks the same with and without LOD, from these distances.
#[track_caller]
fn assert_lod_is_unseen(file: &Gltf, distances: &[f32]) {
    let folder = TestDir::with_level(file);
    for distance in distances {
        let [with, without] = [true, false].map(|lod| {
            view(
                &folder,
                &format!("0,0,{distance}"),
                json!({}),
                &format!("--set render.lod={lod}"),
            )
        });
        let differing = percent_differing(&with, &without);
        assert!(differing < 0.05, "{differing}% from {distance} m");
    }
}

/// A flat wall of square tiles, each of which `paint` is told the colour of.
fn chequers(paint: impl Fn(&mut Shape, bool)) -> Shape {
    let tile = |index: i32| {
        let [x, y] = [index % 24 - 12, index / 24].map(|at| at as f32 * 0.25);
        let mut tile = card([x, x + 0.25], [y, y + 0.25], 0.0);
        paint(&mut tile, (index + index / 24) % 2 == 0);
        tile
    };
    (0..24 * 12).map(tile).collect()
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn seams_between_the_colours_of_a_palette_stay() {
    let mut file = field();
    let palette = file.texture(256, |x, _| if x == 100 { [255; 4] } else { [0, 0, 0, 255] });
    let wall = chequers(|tile, is_white| {
        tile.uvs = vec![Vec2::new(if is_white { 100.5 } else { 101.5 } / 256.0, 0.5); 4];
    });
    add_with_material(&mut file, &wall, unlit_texture(palette));
    assert_lod_is_unseen(&file, &[2.5, 15.0]);
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn seams_between_vertex_colours_stay() {
    let mut file = field();
    let wall = chequers(|tile, is_light| {
        tile.colours = vec![Vec3::splat(if is_light { 0.1 } else { 0.01 }); 4];
    });
    add_with_material(&mut file, &wall, unlit([1.0; 4]));
    assert_lod_is_unseen(&file, &[2.5, 15.0]);
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn thin_posts_stay_in_a_mesh_that_is_mostly_something_else() {
    let mut file = field();
    let posts = (-20..20).map(|index| {
        let x = index as f32 * 0.3;
        Shape::block([x, x + 0.04], [0.0, 2.5], [0.0, 0.04])
    });
    let mound = Shape::surface(12, 12, |u, v| {
        vec3(60.0 * u - 30.0, 0.1 + 0.01 * (u * 9.0).sin(), -60.0 * v)
    });
    add_with_material(
        &mut file,
        &posts.chain([mound]).collect(),
        unlit([0.0, 0.0, 0.0, 1.0]),
    );
    assert_lod_is_unseen(&file, &[4.0, 10.0, 25.0]);
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_warped_texture_keeps_its_shape_on_a_flat_wall() {
    let mut file = field();
    let chequer = file.texture(64, |x, y| {
        if (x / 8 + y / 8) % 2 == 0 {
            [255; 4]
        } else {
            [0, 0, 0, 255]
        }
    });
    let mut wall = Shape::surface(60, 60, |u, v| vec3(4.0 * u - 2.0, 4.0 * v, 0.0));
    let warp =
        |at: &Vec3| at.truncate() / 4.0 + 0.03 * Vec2::new(at.y * 5.0, at.x * 5.0).map(f32::sin);
    wall.uvs = wall.positions.iter().map(warp).collect();
    add_with_material(&mut file, &wall, unlit_texture(chequer));
    let folder = TestDir::with_level(&file);
    let [with, without] = [true, false].map(|lod| {
        view(
            &folder,
            "0,0,3",
            json!({}),
            &format!("--set render.lod={lod}"),
        )
    });
    // A slide of part of a pixel may change an edge's shade, but never black to white.
    assert!(
        with.iter()
            .zip(without.iter())
            .filter(|(a, b)| a.abs_diff(**b) > 200)
            .count()
            < 30
    );
}

#[test_with::env(ARCSTEP_VULKAN, ARCSTEP_CORPUS)]
#[test]
fn real_levels_look_the_same_with_lod_and_culling_off() {
    for (path, _) in corpus("levels/") {
        let folder = TestDir::new();
        for hops in 1..=iteration_count(1, 10) {
            let [with, without] = [true, false].map(|is_on| {
                let mut command = folder.command(&format!(
                    "--mode tour --shot shot.png --size 1280x720 --set tour.hops={hops} \
                     --set render.indirect=false --set render.lod={is_on} \
                     --set render.culling={is_on} --set render.occlusion={is_on}"
                ));
                let path = path.canonicalize().unwrap();
                assert!(command.arg(path).output().unwrap().status.success());
                image::open(folder.path("shot.png")).unwrap().into_rgb8()
            });
            let differing = percent_differing(&with, &without);
            assert!(
                differing < 0.5,
                "{differing}% in {path:?} after {hops} hops"
            );
        }
    }
}
