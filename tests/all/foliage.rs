//! `level.cutout = "auto"`: grass and leaves are passed through, and what is built stays solid.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use arcstep::Settings;
use arcstep::glam::{Affine3A, Quat, Vec3, vec3};
use serde_json::json;

use crate::support::program::{TestDir, json_point};
use crate::support::test_level::*;
use crate::support::writer::{Gltf, Shape};
use crate::support::{random_between, random_direction};

const AUTO: &str = "level.cutout=auto";
const MODES: [&str; 2] = ["MASK", "BLEND"];

/// A rectangle that is the unit square, centred in the XY plane, under this transform.
#[derive(Clone, Copy)]
struct Card(Affine3A);

impl Card {
    fn new(centre: Vec3, rotation: Quat, width: f32, height: f32) -> Self {
        Self(Affine3A::from_scale_rotation_translation(
            vec3(width, height, 1.0),
            rotation,
            centre,
        ))
    }

    fn upright(foot: Vec3, yaw: f32, width: f32, height: f32) -> Self {
        Self::new(
            foot + Vec3::Y * height / 2.0,
            Quat::from_rotation_y(yaw),
            width,
            height,
        )
    }

    fn level(centre: Vec3, yaw: f32, size: f32) -> Self {
        Self::new(
            centre,
            Quat::from_rotation_y(yaw) * Quat::from_rotation_x(-FRAC_PI_2),
            size,
            size,
        )
    }

    /// A panel between two points of the ground, with a gap for the posts.
    fn panel(from: Vec3, to: Vec3, height: f32) -> Self {
        let along = to - from;
        Self::upright(
            from.midpoint(to),
            (-along.z).atan2(along.x),
            along.length() - 0.06,
            height,
        )
    }

    fn shape(self) -> Shape {
        let corners = [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)];
        Shape::polygon(&corners.map(|(x, y)| self.0.transform_point3(vec3(x, y, 0.0))))
    }
}

fn cutout(file: &mut Gltf, mode: &str) -> usize {
    let texture = file.texture(4, |x, _| [60, 140, 40, if x % 2 == 0 { 255 } else { 0 }]);
    file.add(
        "materials",
        json!({
            "alphaMode": mode,
            "doubleSided": true,
            "pbrMetallicRoughness": {"baseColorTexture": {"index": texture}},
        }),
    )
}

/// A floor with cards: merged into one mesh, or as instances of one card.
fn level_of(name: &str, cards: &[Card], mode: &str, instanced: bool) -> Gltf {
    let mut file = file_of(&[("Floor", floor())]);
    let material = cutout(&mut file, mode);
    if instanced {
        let mesh = file.mesh(&Card(Affine3A::IDENTITY).shape(), Some(material));
        for card in cards {
            let matrix = arcstep::glam::Mat4::from(card.0).to_cols_array();
            file.root(json!({"name": name, "mesh": mesh, "matrix": matrix}));
        }
    } else {
        file.object(
            name,
            &cards.iter().map(|card| card.shape()).collect(),
            Some(material),
        );
    }
    file
}

/// The share of the cards that stop a short throw straight at them.
fn solid_share(level: &TestLevel, cards: &[Card]) -> f32 {
    let is_solid = |card: &&Card| {
        let target = card.0.transform_point3(vec3(0.13, 0.21, 0.0));
        let normal = card.0.transform_vector3(Vec3::Z);
        let hand = target + normal * 0.02;
        let hit = level
            .throw(
                "level.cutout=auto arc.gravity=0 arc.max_flight=0.04",
                hand,
                hand,
                -normal,
            )
            .hit;
        hit.is_some_and(|hit| hit.distance(target) < 2e-3)
    };
    cards.iter().filter(is_solid).count() as f32 / cards.len() as f32
}

/// Checks the share of solid cards, masked and merged and also blended and instanced, in every variant.
#[track_caller]
fn assert_solid_share(name: &str, cards: &[Card], wanted: std::ops::RangeInclusive<f32>) {
    for (mode, instanced) in MODES.into_iter().zip([false, true]) {
        for level in TestLevel::variants_of_file(&level_of(name, cards, mode, instanced)) {
            let share = solid_share(&level, cards);
            assert!(
                wanted.contains(&share),
                "{share} of the {mode} cards are solid"
            );
        }
    }
}

/// Random points of the ground from x = 2 to 10, each with a yaw.
fn scatter(count: usize) -> impl Iterator<Item = (Vec3, f32)> {
    let mut random = fastrand::Rng::with_seed(85);
    (0..count).map(move |_| {
        let [x, z, yaw] = [(2.0, 10.0), (-4.0, 4.0), (0.0, TAU)]
            .map(|(low, high)| random_between(&mut random, low, high));
        (vec3(x, 0.0, z), yaw)
    })
}

fn meadow() -> Vec<Card> {
    let tuft = |(foot, yaw): (Vec3, f32)| {
        [yaw, yaw + FRAC_PI_2].map(|yaw| Card::upright(foot, yaw, 0.6, 0.55))
    };
    scatter(150).flat_map(tuft).collect()
}

fn fence(posts: impl IntoIterator<Item = Vec3>, height: f32) -> Vec<Card> {
    let posts = Vec::from_iter(posts);
    posts
        .array_windows()
        .map(|&[from, to]| Card::panel(from, to, height))
        .collect()
}

#[test]
fn throws_land_in_a_meadow_and_the_walk_passes() {
    for mode in MODES {
        for level in TestLevel::variants_of_file(&level_of("Thing", &meadow(), mode, false)) {
            let landed = |changes: &str| {
                let targets = (0..20)
                    .map(|step| vec3(3.0 + 0.15 * step as f32, 0.0, step as f32 % 5.0 - 2.0));
                let is_near = |&target: &Vec3| {
                    let landing = level
                        .throw(changes, HAND, HAND, throw_at(target, false))
                        .landing;
                    landing.is_ok_and(|feet| feet.distance(target) < 0.01)
                };
                targets.filter(is_near).count()
            };
            assert_eq!(landed(AUTO), 20);
            assert!(landed("") < 10, "the library's default is solid");
            let mut player = level.player(AUTO, Vec3::ZERO);
            player.input.left.stick = (0.0, 1.0).into();
            player.run_for(5.0);
            assert!(player.feet().x > 11.0 && player.feet().z.abs() < 0.01);
        }
    }
}

#[test]
fn scattered_cards_are_foliage() {
    for (width, height) in [(0.5, 0.4), (1.0, 1.3)] {
        let cards =
            Vec::from_iter(scatter(120).map(|(foot, yaw)| Card::upright(foot, yaw, width, height)));
        assert_solid_share("Thing", &cards, 0.0..=0.02);
    }
    let parallel = Vec::from_iter(scatter(120).map(|(foot, _)| Card::upright(foot, 0.0, 0.4, 0.5)));
    assert_solid_share("Thing", &parallel, 0.0..=0.05);
}

#[test]
fn cards_that_cross_at_a_shared_edge_are_foliage() {
    let wing = |yaw: f32| {
        Card::upright(
            vec3(4.0, 0.0, 0.0) + Quat::from_rotation_y(yaw) * Vec3::X * 0.5,
            yaw,
            1.0,
            1.5,
        )
    };
    let cards = [0.0, FRAC_PI_2, PI, -FRAC_PI_2].map(wing);
    let file = level_of("Thing", &cards, "MASK", false);
    let level = TestLevel::variants_of_file(&file).next().unwrap();
    assert_eq!(solid_share(&level, &cards), 0.0);
}

#[test]
fn nobody_stands_on_a_crown() {
    let mut random = fastrand::Rng::with_seed(6);
    let mut place =
        || vec3(5.0, 4.0, 0.0) + random_direction(&mut random) * 1.5 * random.f32().cbrt();
    let centres = Vec::from_iter((0..80).map(|_| place()));
    let tilted = centres.iter().map(|&centre| {
        Card::new(
            centre,
            Quat::from_rotation_arc(Vec3::Z, random_direction(&mut random)),
            1.0,
            0.8,
        )
    });
    assert_solid_share("Thing", &Vec::from_iter(tilted), 0.0..=0.0);
    let layered = centres
        .iter()
        .map(|&centre| Card::level(centre, random.f32() * TAU, 1.2));
    assert_solid_share("Thing", &Vec::from_iter(layered), 0.0..=0.0);
}

#[test]
fn fences_and_railings_stay_solid() {
    let ring = |sides: u8, radius: f32| {
        (0..=sides).map(move |post| {
            Quat::from_rotation_y(TAU * f32::from(post) / f32::from(sides)) * Vec3::X * radius
        })
    };
    let zigzag = (0..14u8).map(|post| vec3(f32::from(post % 2) * 0.6, 0.0, f32::from(post)));
    let windows = (0..12u8).map(|at| {
        Card::upright(
            vec3(f32::from(at % 4) * 2.5, f32::from(at / 4) * 3.0, 0.0),
            0.0,
            1.0,
            1.2,
        )
    });
    for cards in [
        vec![Card::upright(Vec3::X * 3.0, FRAC_PI_2, 40.0, 2.0)],
        vec![Card::upright(Vec3::X * 3.0, 0.4, 1.0, 1.0)],
        fence((0..12u8).map(|post| vec3(3.0, 0.0, f32::from(post))), 1.0),
        fence(ring(6, 1.2), 1.0),
        fence(ring(20, 3.0), 0.5),
        fence(zigzag, 1.1),
        windows.collect(),
        vec![
            Card::upright(Vec3::ZERO, 0.0, 10.0, 1.2),
            Card::upright(Vec3::ZERO, FRAC_PI_2, 10.0, 1.2),
        ],
    ] {
        assert_solid_share("Thing", &cards, 1.0..=1.0);
    }
}

#[test]
fn boards_are_no_cards_however_they_lie() {
    let board = Shape::block([-0.5, 0.5], [-0.5, 0.5], [-0.01, 0.0]);
    let mut file = file_of(&[("Floor", floor())]);
    let material = cutout(&mut file, "MASK");
    let boards = meadow()
        .into_iter()
        .map(|card| board.clone().transformed(card.0));
    file.object("Thing", &boards.collect(), Some(material));
    for level in TestLevel::variants_of_file(&file) {
        // In so dense a heap, a few throws meet another board first.
        assert!(solid_share(&level, &meadow()) > 0.8);
    }
}

#[test]
fn a_fence_stays_solid_in_one_mesh_with_the_grass() {
    let fence = fence(
        (0..9u8).map(|post| vec3(6.0, 0.0, f32::from(post) - 4.0)),
        1.1,
    );
    let file = level_of("Thing", &[meadow(), fence.clone()].concat(), "MASK", false);
    for level in TestLevel::variants_of_file(&file) {
        assert_eq!(
            [solid_share(&level, &fence), solid_share(&level, &meadow())],
            [1.0, 0.0]
        );
    }
}

#[test]
fn names_decide_what_shape_leaves_open() {
    let lone = [Card::upright(Vec3::X * 3.0, FRAC_PI_2, 1.0, 2.0)];
    assert_solid_share("Bushes_01", &lone, 0.0..=0.0);
    assert_solid_share("Railing", &meadow()[..20], 1.0..=1.0);

    let mut doorway = level_of("Ivy", &lone, "MASK", false);
    for z in [[-5.0, -0.5], [0.5, 5.0]] {
        doorway.object("Part", &Shape::block([2.9, 3.1], [0.0, 3.0], z), None);
    }
    for level in TestLevel::variants_of_file(&doorway) {
        assert_eq!(solid_share(&level, &lone), 1.0);
    }
}

#[test]
fn a_level_cutout_is_ground_unless_other_ground_is_just_below() {
    let pads =
        |y: f32| Vec::from_iter(scatter(60).map(|(at, yaw)| Card::level(at.with_y(y), yaw, 0.8)));
    assert_solid_share("Leaves", &pads(0.2), 0.0..=0.0);
    assert_solid_share("Leaves", &pads(1.0), 1.0..=1.0);
    let tiles = (0..16u8).map(|at| {
        Card::level(
            vec3(f32::from(at % 4), 0.2, f32::from(at / 4)) * 1.02,
            0.0,
            1.0,
        )
    });
    assert_solid_share("Thing", &Vec::from_iter(tiles), 1.0..=1.0);
    let spiral = (0..14u8).map(|tread| {
        let turn = Quat::from_rotation_y(0.45 * f32::from(tread));
        let centre = turn * vec3(0.6, 0.2 + 0.18 * f32::from(tread), 0.0);
        Card::new(centre, turn * Quat::from_rotation_x(-FRAC_PI_2), 1.0, 0.35)
    });
    assert_solid_share("Thing", &Vec::from_iter(spiral), 1.0..=1.0);
}

#[test]
fn the_program_passes_foliage_by_default_but_not_in_a_script_of_version_1() {
    let mut file = level_of("Thing", &meadow(), "BLEND", false);
    file.marker("spawn", [0.0; 3], -90.0);
    let folder = TestDir::with_level(&file);
    let throw = r#"{"from": [0, 1.2, 0], "velocity": [14, 0, 0]}"#;
    for (options, node) in [("", "Floor"), ("--set level.cutout=solid", "Thing")] {
        let answer = folder
            .run_with_stdin(&format!("aim level.glb {options}"), throw)
            .json();
        assert_eq!(answer["hit"]["node"], node);
    }
    let walks_straight = [1, 2].map(|version| {
        let script = format!(
            "{}\n{}",
            json!({"version": version}),
            json!({"for": 5, "left": {"stick": [0, 1]}})
        );
        let feet = json_point(&folder.run_with_stdin("replay - level.glb", script).json()["feet"]);
        feet.x > 11.0 && feet.z.abs() < 0.01
    });
    assert_eq!(walks_straight, [false, true]);
}

#[test]
fn glass_has_no_auto() {
    let mut settings = Settings::default();
    let error = settings.set("level.glass", "auto").unwrap_err();
    assert!(!error.to_string().contains("or auto"), "{error}");
    settings.level.glass = arcstep::settings::Passage::Auto;
    assert!(settings.check().is_err());
}
