//! Faces that lie in one plane have one winner.

use arcstep::glam::{Affine3A, Quat, Vec3, vec3};
use image::GenericImageView;
use serde_json::{Value, json};

use super::{BLUE, RED, card, field, front_view, middle, unlit_texture, view};
use crate::pictures::unlit;
use crate::support::lighting::add_with_material;
use crate::support::program::TestDir;
use crate::support::writer::{Gltf, Shape};

/// Turns a wall at z = 0 off the axes, so that rounding parts its faces, and puts it 5 m ahead.
pub fn askew(shape: Shape) -> Shape {
    let rotation = Quat::from_rotation_y(0.4) * Quat::from_rotation_x(0.03);
    shape.transformed(Affine3A::from_rotation_translation(
        rotation,
        Vec3::NEG_Z * 5.0,
    ))
}

pub fn wall() -> Shape {
    askew(Shape::block([-7.0, 7.0], [0.0, 6.0], [-0.3, 0.0]))
}

/// A sign on the wall, or this many metres in front of it.
pub fn sign(gap: f32) -> Shape {
    askew(card([-1.3, 1.3], [0.5, 3.0], gap))
}

/// Asserts that a level looks, in both eyes and from all round, like one whose winner stands proud.
#[track_caller]
fn assert_wins(level_with_gap: impl Fn(f32) -> Gltf) {
    let [flush, proud] = [0.0, 0.002].map(|gap| TestDir::with_level(&level_with_gap(gap)));
    for spawn in ["0,0,-3.5", "7,0,-6.2,80", "9,0,25,20"] {
        let [found, expected] = [&flush, &proud].map(|it| view(it, spawn, json!({}), "--stereo"));
        let mut reds = 0;
        for (x, y) in (1..479).flat_map(|x| (1..239).map(move |y| (x, y))) {
            // The gap moves the sign's edges a little.
            let around = expected.view(x - 1, y - 1, 3, 3);
            if around
                .pixels()
                .all(|(_, _, it)| it == expected[(x, y)] && it[1] == 0)
            {
                let is_same =
                    |channel: usize| found[(x, y)][channel].abs_diff(expected[(x, y)][channel]) < 3;
                assert!((0..3).all(is_same), "at {x}, {y} from {spawn}");
                reds += usize::from(found[(x, y)][0] > 250);
            }
        }
        assert!(reds > 20, "from {spawn}");
    }
}

fn level_of(parts: impl IntoIterator<Item = (Shape, Value)>) -> Gltf {
    let mut file = field();
    for (shape, material) in parts {
        add_with_material(&mut file, &shape, material);
    }
    file
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn the_smaller_face_wins_whichever_comes_first() {
    assert_wins(|gap| level_of([(wall(), unlit(BLUE)), (sign(gap), unlit(RED))]));
    assert_wins(|gap| level_of([(sign(gap), unlit(RED)), (wall(), unlit(BLUE))]));
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_face_wins_within_its_own_mesh_and_on_a_finely_cut_wall() {
    let painted = |shape: Shape, colour| Shape {
        colours: vec![colour; shape.positions.len()],
        ..shape
    };
    let fine = askew(Shape::surface(30, 30, |u, v| {
        vec3(14.0 * u - 7.0, 6.0 * v, 0.0)
    }));
    assert_wins(|gap| {
        let both = [painted(sign(gap), Vec3::X), painted(fine.clone(), Vec3::Z)];
        level_of([(both.into_iter().collect(), unlit([1.0; 4]))])
    });
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_sign_wins_on_cladding_that_wins_on_its_wall() {
    let cladding = |gap| askew(Shape::block([-3.0, 3.0], [0.2, 4.0], [-0.02, gap]));
    assert_wins(|gap| {
        let green = unlit([0.0, 1.0, 0.0, 1.0]);
        level_of([
            (sign(2.0 * gap), unlit(RED)),
            (cladding(gap), green),
            (wall(), unlit(BLUE)),
        ])
    });
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_two_sided_sign_wins_with_its_back() {
    assert_wins(|gap| {
        let (mut sign, mut material) = (sign(gap), unlit(RED));
        sign.triangles.iter_mut().for_each(|it| it.swap(0, 1));
        material["doubleSided"] = true.into();
        level_of([(sign, material), (wall(), unlit(BLUE))])
    });
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_decal_is_whole() {
    for mode in ["BLEND", "MASK"] {
        assert_wins(|gap| {
            let mut material = unlit_texture(0);
            material["alphaMode"] = mode.into();
            let mut file = level_of([(sign(gap), material), (wall(), unlit(BLUE))]);
            file.texture(16, |x, _| [255, 0, 0, if x / 4 == 2 { 100 } else { 255 }]);
            file
        });
    }
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn of_doubled_faces_the_later_is_seen() {
    let mut other_diagonal = sign(0.0);
    other_diagonal.triangles = vec![[1, 2, 3], [1, 3, 0]];
    let file = level_of([(sign(0.0), unlit(BLUE)), (other_diagonal, unlit(RED))]);
    assert!(
        middle(&front_view(&file, ""), 60)
            .pixels()
            .all(|it| it.0 == [255, 0, 0])
    );
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_winner_stays_behind_what_covers_it() {
    let cover = askew(card([-2.0, 2.0], [0.2, 3.5], 0.02));
    let parts = [
        (wall(), unlit(BLUE)),
        (sign(0.0), unlit(RED)),
        (cover, unlit(BLUE)),
    ];
    let folder = TestDir::with_level(&level_of(parts));
    for spawn in ["0,0,-3.5", "9,0,25,20"] {
        let picture = view(&folder, spawn, json!({}), "");
        assert!(
            picture.pixels().all(|it| it[0] <= it[1].saturating_add(20)),
            "from {spawn}"
        );
    }
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn a_face_wins_over_small_staggered_tiles_of_two_materials() {
    let tiles = |parity: i32| {
        let tile = |index: i32| {
            let (x, y) = (
                (index % 20 - 10) as f32 * 0.5 + 0.1 * (index / 20) as f32,
                (index / 20) as f32 * 0.4,
            );
            askew(card([x, x + 0.5], [y, y + 0.4], 0.0))
        };
        (0..240)
            .filter(|index| (index + index / 20) % 2 == parity)
            .map(tile)
            .collect()
    };
    let navy = unlit([0.0, 0.0, 0.3, 1.0]);
    assert_wins(|gap| {
        level_of([
            (sign(gap), unlit(RED)),
            (tiles(0), unlit(BLUE)),
            (tiles(1), navy.clone()),
        ])
    });
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn sheets_that_are_back_to_back_each_show_their_front() {
    let mut back = sign(0.0);
    back.triangles.iter_mut().for_each(|it| it.swap(0, 1));
    let folder = TestDir::with_level(&level_of([(sign(0.0), RED), (back, BLUE)].map(
        |(shape, colour)| {
            let mut material = unlit(colour);
            material["doubleSided"] = true.into();
            (shape, material)
        },
    )));
    for (spawn, expected) in [("0,0,0", [255, 0, 0]), ("0,0,-10,180", [0, 0, 255])] {
        assert!(
            middle(&view(&folder, spawn, json!({}), ""), 40)
                .pixels()
                .all(|it| it.0 == expected)
        );
    }
}
