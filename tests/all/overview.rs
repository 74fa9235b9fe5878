//! The overview, through scripts.

use arcstep::glam::{Affine3A, DVec3, Quat, Vec3, vec3};
use serde_json::{Value, json};

use crate::support::assert_near;
use crate::support::house::{ROOF, house};
use crate::support::incremental_script::IncrementalScript;
use crate::support::live::count_pixels;
use crate::support::miniature::{Miniature, click_script, pose_pointing_at};
use crate::support::program::json_point;
use crate::support::test_level::{file_of, floor};
use crate::support::writer::{Gltf, Shape};

fn open() -> [Value; 1] {
    [json!({"for": 0.3, "overview": true})]
}

fn flick(up: f32) -> [Value; 2] {
    [up, 0.0].map(|y| json!({"for": 0.1, "right": {"stick": [0, y]}}))
}

fn starting_at(mut file: Gltf, feet: [f32; 3]) -> Gltf {
    file.marker("spawn", feet, 0.0);
    file
}

/// A sealed room, 4 by 4 m and 2.5 m high inside, from x = 2.
fn sealed_room() -> Shape {
    let wall = |x, z| Shape::block(x, [0.0, 2.5], z);
    [
        wall([1.7, 2.0], [-2.3, 2.3]),
        wall([6.0, 6.3], [-2.3, 2.3]),
        wall([1.7, 6.3], [-2.3, -2.0]),
        wall([1.7, 6.3], [2.0, 2.3]),
        Shape::block([1.7, 6.3], [2.5, 2.7], [-2.3, 2.3]),
    ]
    .into_iter()
    .collect()
}

fn yard() -> Gltf {
    let file = file_of(&[
        (
            "Lawn",
            Shape::block([-10.0, 10.0], [-1.0, 0.0], [-10.0, 10.0]),
        ),
        ("Room", sealed_room()),
        (
            "Block",
            Shape::block([-8.0, -4.0], [0.0, 4.0], [-8.0, -4.0]),
        ),
        (
            "Pond-noteleport",
            Shape::block([-8.0, -4.0], [0.0, 0.05], [4.0, 8.0]),
        ),
        (
            "Lid-colonly",
            Shape::block([-10.0, 1.0], [2.0, 2.1], [0.0, 10.0]),
        ),
    ]);
    starting_at(file, [0.0, 0.0, -3.0])
}

#[track_caller]
fn teleport_to(
    script: &mut IncrementalScript,
    miniature: Miniature,
    target: impl Into<DVec3>,
) -> DVec3 {
    assert_eq!(
        script.play(click_script(miniature.hand_over(target))),
        "teleport overview",
        "{:?}",
        script.events
    );
    assert_eq!(script.events[1]["open"], false);
    serde_json::from_value(script.events[0]["feet"].clone()).unwrap()
}

#[test]
fn each_storey_of_a_house_is_cut_open_and_teleported_into_at_any_origin() {
    let far = DVec3::new(500_000.25, 310.5, -5_200_000.75);
    for (site, yaw, flip_winding) in [
        (DVec3::ZERO, 0.0, false),
        (far, 0.7, false),
        (DVec3::ZERO, 2.0, true),
    ] {
        let rotation = Affine3A::from_rotation_y(yaw);
        let parts = house().into_iter().map(|(name, mut shape)| {
            for corners in shape.triangles.iter_mut().filter(|_| flip_winding) {
                corners.reverse();
            }
            (name, shape.transformed(rotation))
        });
        let start = rotation.transform_point3(vec3(3.5, 0.0, 0.0));
        let mut file = starting_at(file_of(&Vec::from_iter(parts)), start.into());
        let nodes = std::mem::replace(&mut file.json["scenes"][0]["nodes"], json!([]));
        file.root(json!({"translation": site, "children": nodes}));

        for storey in 0..4 {
            let mut script = IncrementalScript::new(
                &file,
                "--set teleport.reach=walkable --set teleport.max_distance=2",
            );
            let mut miniature = script.miniature_after(open());
            assert!(
                (0.6..1.3).contains(&(26.0 * miniature.scale)),
                "{miniature:?}"
            );
            for _ in 0..storey {
                miniature = script.miniature_after(flick(1.0));
            }
            let floor = 3.0 * storey as f32;
            let over_the_floor = (miniature.cut - site.y) as f32 - floor;
            let expected = if floor < ROOF { 2.5..2.8 } else { 0.0..0.1 };
            assert!(expected.contains(&over_the_floor), "{miniature:?}");

            let target = site + rotation.transform_point3(vec3(8.0, floor, -1.5)).as_dvec3();
            let feet = teleport_to(&mut script, miniature, target);
            assert!(feet.distance(target) < 0.005, "{feet} {target}");
            assert_eq!(
                script.play([json!({"for": 0.4, "right": {"undo": true}})]),
                "undo"
            );
            assert_near(
                json_point(&script.end["feet"]),
                (site + start.as_dvec3()).as_vec3(),
                1e-3,
            );
        }
    }
}

#[test]
fn outdoors_the_overview_opens_uncut_and_a_flick_down_cuts_into_a_sealed_room() {
    let mut script = IncrementalScript::new(&yard(), "");
    assert!(script.miniature_after(open()).cut >= 4.0);
    let miniature = script.miniature_after(flick(-1.0));
    assert!((2.2..2.5).contains(&miniature.cut), "{miniature:?}");
    assert_eq!(script.play(flick(-1.0)), "", "there is no lower storey");

    for (target, reason) in [
        ([1.85, miniature.cut, 0.0], "no_room"),
        ([-6.0, miniature.cut, -6.0], "no_room"),
        ([-6.0, 0.05, 6.0], "forbidden"),
        ([30.0, 0.0, 0.0], "no_hit"),
    ] {
        assert_eq!(
            script.play(click_script(miniature.hand_over(target))),
            "refused"
        );
        assert_eq!(script.events[0]["reason"], reason, "{target:?}");
    }
    // Too near the wall for the body, so assist moves it.
    let feet = teleport_to(&mut script, miniature, [2.1, 0.0, 0.0]);
    assert_near(feet.as_vec3(), (2.25, 0.0, 0.0), 0.01);

    assert_eq!(
        script.play(open()),
        "",
        "it stays closed until it has been false"
    );
    script.play([json!({"overview": false})]);
    let inside = script.miniature_after(open());
    assert_eq!(inside.cut, miniature.cut);
    let under_the_invisible_lid = DVec3::new(-2.0, 0.0, 5.0);
    assert!(
        teleport_to(&mut script, inside, under_the_invisible_lid).distance(under_the_invisible_lid)
            < 0.005
    );
}

#[test]
fn the_overview_opens_cut_under_a_thin_or_invisible_roof_and_can_cut_it_again() {
    for name in ["Room", "Room-colonly"] {
        let file = file_of(&[("Floor", floor()), (name, sealed_room())]);
        let mut script = IncrementalScript::new(&starting_at(file, [4.0, 0.0, 0.0]), "");
        let first = script.miniature_after(open()).cut;
        assert!((2.2..2.5).contains(&first), "{name}: {first}");
        assert!(script.miniature_after(flick(1.0)).cut >= 2.7, "{name}");
        assert_eq!(script.miniature_after(flick(-1.0)).cut, first, "{name}");
    }
}

/// Four walls round 12 by 12 m, from the origin.
fn walls(height: f32) -> Shape {
    let wall = |x, z| Shape::block(x, [0.0, height], z);
    let [near, far, along] = [[-0.2, 0.0], [12.0, 12.2], [-0.2, 12.2]];
    [(near, along), (far, along), (along, near), (along, far)]
        .map(|(x, z)| wall(x, z))
        .into_iter()
        .collect()
}

#[test]
fn floors_with_no_thickness_are_storeys_whichever_side_comes_first() {
    for upper_side_first in [true, false] {
        let sheet = |y: f32| {
            let upper = [(0.0, 0.0), (0.0, 12.0), (12.0, 12.0), (12.0, 0.0)];
            let mut corners = upper.map(|(x, z)| vec3(x, y, z));
            if !upper_side_first {
                corners.reverse();
            }
            let first = Shape::polygon(&corners);
            corners.reverse();
            Shape::from_iter([first, Shape::polygon(&corners)])
        };
        let file = file_of(&[
            ("Ground", floor()),
            ("Walls", walls(9.0)),
            ("Floors", [3.0, 6.0, 9.0].map(sheet).into_iter().collect()),
        ]);
        let mut script = IncrementalScript::new(&starting_at(file, [2.0, 0.0, 4.0]), "");
        let mut cuts = vec![script.miniature_after(open()).cut];
        cuts.extend([(); 2].map(|()| script.miniature_after(flick(1.0)).cut));
        for (cut, ceiling) in cuts.iter().zip([3.0, 6.0, 9.0]) {
            assert!((ceiling - 0.3..ceiling).contains(cut), "{cuts:?}");
        }
    }
}

#[test]
fn the_room_under_a_small_gallery_can_be_cut_open() {
    let file = file_of(&[
        ("Ground", floor()),
        ("Walls", walls(6.0)),
        ("Roof", Shape::block([0.0, 12.0], [6.0, 6.2], [0.0, 12.0])),
        ("Gallery", Shape::block([0.0, 3.0], [2.6, 2.8], [0.0, 3.0])),
    ]);
    let mut script = IncrementalScript::new(&starting_at(file, [8.0, 0.0, 6.0]), "");
    let under = script.miniature_after(open());
    assert!((2.3..2.6).contains(&under.cut), "{}", under.cut);
    let over = script.miniature_after(flick(1.0)).cut;
    assert!((5.7..6.0).contains(&over), "{over}");
    let under = script.miniature_after(flick(-1.0));
    let feet = teleport_to(&mut script, under, [1.5, 0.0, 1.5]);
    assert_near(feet.as_vec3(), (1.5, 0.0, 1.5), 0.05);
}

#[test]
fn an_attic_under_a_roof_with_no_thickness_can_be_teleported_into() {
    // The gables stand inside the overhang, so the cut has no closed outline to fill.
    let slope = |eave: f32| {
        let mut corners = [
            (-0.5, 3.0, eave),
            (12.5, 3.0, eave),
            (12.5, 7.0, 6.0),
            (-0.5, 7.0, 6.0),
        ];
        if eave < 6.0 {
            corners.reverse();
        }
        Shape::polygon(&corners.map(Vec3::from))
    };
    let gable = |x| {
        Shape::prism(
            &[vec3(x, 3.0, 0.0), vec3(x, 7.0, 6.0), vec3(x, 3.0, 12.0)],
            Vec3::X * 0.1,
        )
    };
    let file = file_of(&[
        ("Ground", floor()),
        ("Walls", walls(2.8)),
        ("Slab", Shape::block([0.0, 12.0], [2.8, 3.0], [0.0, 12.0])),
        (
            "Roof",
            [slope(0.0), slope(12.0), gable(0.0), gable(11.9)]
                .into_iter()
                .collect(),
        ),
    ]);
    let mut script = IncrementalScript::new(&starting_at(file, [8.0, 0.0, 6.0]), "");
    script.miniature_after(open());
    let attic = script.miniature_after(flick(1.0));
    assert!((4.0..6.0).contains(&attic.cut), "{attic:?}");
    let feet = teleport_to(&mut script, attic, [5.0, 3.0, 6.0]);
    assert_near(feet.as_vec3(), (5.0, 3.0, 6.0), 0.05);
}

#[test]
fn a_house_beside_a_higher_hall_has_a_cut_of_its_own() {
    let hall = |y| Shape::block([-12.0, 12.0], y, [-14.0, -4.0]);
    let file = file_of(&[
        ("Ground", floor()),
        ("Room", sealed_room()),
        ("Terrace", hall([0.0, 1.5])),
        ("Canopy", hall([5.0, 5.2])),
    ]);
    let mut script = IncrementalScript::new(&starting_at(file, [0.0; 3]), "");
    script.miniature_after(open());
    let cuts = [-1.0, -1.0, 1.0].map(|up| script.miniature_after(flick(up)).cut);
    for (cut, ceiling) in cuts.iter().zip([5.0, 2.5, 5.0]) {
        assert!((ceiling - 0.3..ceiling).contains(cut), "{cuts:?}");
    }
}

#[test]
fn every_storey_of_a_tower_is_shown_a_metre_across_between_table_and_eye_height() {
    let slab = |storey: u8| {
        let top = 3.0 * f32::from(storey);
        Shape::block([0.0, 12.0], [top - 0.2, top], [0.0, 12.0])
    };
    let parts = [
        ("Floors", (0..=30).map(slab).collect()),
        ("Walls", walls(90.0)),
    ];
    for (eyes, start, up) in [(1.2, 0.0, 1.0), (1.7, 87.0, -1.0)] {
        let mut script =
            IncrementalScript::new(&starting_at(file_of(&parts), [6.0, start, 6.0]), "");
        script.play([json!({"for": 0.1, "head": {"pos": [0, eyes, 0]}})]);
        let first = script.miniature_after(open());
        let tenth = script.miniature_after((0..10).flat_map(|_| flick(up)));
        assert!((tenth.cut - first.cut - 30.0 * f64::from(up)).abs() < 0.01);
        for miniature in [first, tenth] {
            assert!(
                (0.9..1.2).contains(&(12.0 * miniature.scale)),
                "{miniature:?}"
            );
            let cut = miniature.to_stage([6.0, miniature.cut, 6.0]).y;
            assert!((0.5..eyes - 0.3).contains(&cut), "{cut} for eyes at {eyes}");
        }
    }
}

#[test]
fn the_player_stays_put_while_their_head_moves_round_the_miniature() {
    let mut script = IncrementalScript::new(&yard(), "");
    script.play(open());
    let steps = (1..=40)
        .map(|step| json!({"head": {"pos": [0.1 * f64::from(step), 1.6, 0.05 * f64::from(step)]}}));
    let walk = json!({"for": 1, "left": {"stick": [0, -0.5]}});
    let stop = json!({"for": 1, "left": {"stick": [0, 0]}, "overview": false});
    assert_eq!(script.play(steps.chain([walk, stop])), "overview");
    assert_near(json_point(&script.end["feet"]), (0.0, 0.0, -3.0), 1e-4);
    assert_near(json_point(&script.end["head"]), (0.0, 1.6, -3.0), 1e-4);
}

#[test]
fn one_grip_drags_the_miniature_and_two_rotate_and_scale_it() {
    let hands = |left: Vec3, right: Vec3, grips: [u8; 2]| json!({"for": 0.05, "left": {"pos": left, "grip": grips[0]}, "right": {"pos": right, "grip": grips[1]}});
    let middle = vec3(0.0, 1.2, -0.4);
    let side = Vec3::X * 0.2;
    let mut script = IncrementalScript::new(&yard(), "");
    script.play([hands(middle - side, middle + side, [1, 1])]);
    let first = script.miniature_after(open());
    assert_eq!(
        script.play([hands(middle, middle + side, [1, 1])]),
        "",
        "what was held before takes no hold"
    );

    let drag = vec3(0.1, 0.2, -0.3);
    let moved = script.miniature_after([
        hands(middle - side, middle + side - drag, [0, 0]),
        hands(middle - side, middle + side - drag, [0, 1]),
        hands(middle - side, middle + side, [0, 1]),
    ]);
    assert_near((moved.origin - first.origin).as_vec3(), drag, 1e-5);
    assert_eq!((moved.scale, moved.yaw), (first.scale, first.yaw));

    let rotation = Quat::from_rotation_y(40f32.to_radians());
    let apart = rotation * side * 1.5;
    let turned = script.miniature_after([
        hands(middle - side, middle + side, [1, 1]),
        hands(middle - apart, middle + apart, [1, 1]),
    ]);
    let corner = [3.0, 0.0, -5.0];
    assert_near(
        turned.to_stage(corner),
        middle + rotation * (moved.to_stage(corner) - middle) * 1.5,
        1e-4,
    );
    script.play([hands(middle, middle, [0, 0])]);
    assert!(teleport_to(&mut script, turned, corner).distance(corner.into()) < 0.005);
    assert!(
        (script.events[0]["yaw"].as_f64().unwrap() + 40.0).abs() < 0.01,
        "they face the way they looked"
    );
}

#[test]
fn a_building_among_wide_hills_is_shown_without_most_of_them() {
    let hills = Shape::surface(40, 40, |u, v| {
        let [x, z] = [u, v].map(|along| (along - 0.5) * 300.0);
        vec3(x, (x.abs().max(z.abs()) - 30.0).max(0.0) * 0.1, z)
    });
    let file = file_of(&[("Hills", hills), ("Room", sealed_room())]);
    let mut script = IncrementalScript::new(&starting_at(file, [-5.0, 0.0, 0.0]), "");
    let miniature = script.miniature_after(open());
    assert!(
        (20.0..40.0).contains(&(1.0 / miniature.scale)),
        "{miniature:?}"
    );
    assert_near(miniature.to_stage([4.0, 0.0, 0.0]), (0.0, 1.15, -1.0), 0.1);
}

#[test]
fn a_vast_level_opens_on_the_surroundings_and_shows_more_as_it_shrinks() {
    let plain = Shape::surface(30, 30, |u, v| vec3(u - 0.5, 0.0, v - 0.5) * 6000.0);
    let mut script = IncrementalScript::new(
        &starting_at(file_of(&[("Plain", plain)]), [900.0, 0.0, 0.0]),
        "",
    );
    let near = script.miniature_after(open());
    assert!((50.0..200.0).contains(&(1.0 / near.scale)), "{near:?}");
    let here = near.to_stage([900.0, 0.0, 0.0]);
    assert_near(here, (0.0, 1.15, -1.0), 0.1);

    let zoom =
        |zoom: f32, about: Vec3| json!({"chose": [{"model": {"zoom": zoom, "about": about}}]});
    let whole = script.miniature_after([0.5; 12].map(|factor| zoom(factor, here)));
    assert!((0.2..0.3).contains(&(6000.0 * whole.scale)), "{whole:?}");
    let target = [-2500.0, 0.0, 2000.0];
    let there = script.miniature_after([2.0; 8].map(|factor| zoom(factor, whole.to_stage(target))));
    assert!(teleport_to(&mut script, there, target).distance(target.into()) < 0.05);
}

#[test]
fn a_pin_teleports_to_its_viewpoint_and_invalid_manipulations_are_ignored() {
    let mut file = starting_at(file_of(&[("Floor", floor())]), [0.0; 3]);
    file.marker("Far-anchor", [9.0, 0.0, -7.0], 90.0);
    let mut script = IncrementalScript::new(&file, "");
    let miniature = script.miniature_after(open());
    let nonsense = [
        json!({"zoom": 0}),
        json!({"zoom": -1}),
        json!({"slide": [1e30, 0, 0]}),
        json!({"about": [0, -1e30, 0], "turn": 10}),
    ];
    assert_eq!(
        script.play(nonsense.map(|manipulation| json!({"chose": [{"model": manipulation}]}))),
        ""
    );

    let pin = miniature.to_stage([9.0, 0.0, -7.0]) + Vec3::Y * 0.06;
    script.play(click_script(pose_pointing_at(vec3(0.2, 1.4, -0.2), pin)));
    assert_near(json_point(&script.end["feet"]), (9.0, 0.0, -7.0), 1e-4);
    assert!((script.end["yaw"].as_f64().unwrap() - 90.0).abs() < 0.01);
}

#[test_with::env(ARCSTEP_VULKAN)]
#[test]
fn the_cut_hides_the_roof_caps_the_walls_and_lets_the_sun_in() {
    let mut file = starting_at(Gltf::default(), [4.0, 0.0, 0.0]);
    let [green, red] =
        [[0.1, 0.5, 0.05], [0.6, 0.05, 0.05]].map(|colour| Some(file.matte(colour, None)));
    file.object(
        "Lawn",
        &Shape::block([0.0, 8.0], [-0.1, 0.0], [-4.0, 4.0]),
        green,
    );
    file.object("Room", &sealed_room(), red);
    let mut script = IncrementalScript::new(&file, "");
    let miniature = script.miniature_after(open());
    let over_the_room = miniature.to_stage([4.0, 0.0, 0.0]) + Vec3::Y;
    script.play([json!({"for": 0.1, "head": {"pos": over_the_room, "pitch": -90}, "right": {"tracked": false}, "left": {"tracked": false}})]);
    let at = |image: &image::RgbImage, point: [f64; 3]| {
        let offset = miniature.to_stage(point) - over_the_room;
        let [x, y] = [offset.x, offset.z]
            .map(|side| 200.0 + 200.0 * side / -offset.y / 35f32.to_radians().tan());
        image[(x as u32, y as u32)].0.map(i32::from)
    };

    let cut_open = script.screenshot("--size 400x400");
    let [sunny, shaded, wall] = [
        [5.3, 0.0, -1.0],
        [2.4, 0.0, 0.0],
        [1.85, miniature.cut, 0.0],
    ]
    .map(|point| at(&cut_open, point));
    assert!(
        sunny[1] > sunny[0] + 50 && shaded[1] > shaded[0] + 40,
        "{sunny:?} {shaded:?}"
    );
    assert!(sunny[1] > shaded[1] + 20, "{sunny:?} {shaded:?}");
    assert!(
        wall.iter().all(|channel| (35..70).contains(channel)),
        "{wall:?}"
    );
    let is_the_figure = |[r, g, b]: [i32; 3]| r > g + 60 && b > g + 30;
    assert!(count_pixels(&cut_open, [0.45, 0.55], [0.45, 0.55], is_the_figure) > 50);

    script.play(flick(1.0));
    let roof = at(&script.screenshot("--size 400x400"), [5.3, 2.7, -1.0]);
    assert!(roof[0] > roof[1] + 80, "{roof:?}");
}
