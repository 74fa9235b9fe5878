//! Casts through levels: layers, and agreement with brute force.

use arcstep::glam::{Affine3A, Quat, Vec3};
use arcstep::{Judge, LayerMask, Level, LoadOptions, Parabola, Spline, World};
use serde_json::json;

use crate::support::test_level::*;
use crate::support::writer::{Gltf, Shape};
use crate::support::{brute_force, corpus, iteration_count, random_between, random_direction};

fn cast(world: &World, from: impl Into<Vec3>, velocity: impl Into<Vec3>) -> Option<arcstep::Hit> {
    world.cast_parabola(
        &Parabola::new(from.into(), velocity.into(), 9.81),
        5.0,
        LayerMask::ALL,
    )
}

#[test]
fn masks_choose_layers_for_every_kind_of_cast() {
    let mut file = file_of(&[("Floor", floor()), ("Net", sheet((2.0, 0.0), (2.0, 3.0)))]);
    file.json["nodes"][1]["extras"] = json!({"layer": "net"});
    let world = world_of(&file);
    let arc = Parabola::new(HAND, LEVEL_THROW, 9.81);
    let net = world.layer("NET").unwrap();
    let points = Vec::from_iter(arc.points(100, 0.05));
    for (mask, name) in [
        (LayerMask::ALL, Some("Net")),
        (!net, Some("Floor")),
        (LayerMask::NONE, None),
    ] {
        let hits = [
            world.cast_parabola(&arc, 5.0, mask),
            world.cast_polyline(&points, mask),
            world.cast_spline(&Spline::catmull_rom(&points), 1e-3, mask),
        ];
        assert_eq!(
            hits.map(|hit| hit.map(|hit| world.node_name(hit.node))),
            [name; 3]
        );
    }
    assert_eq!(world.cast_polyline(&points, !net).unwrap().segment, 9);
    assert!(
        world
            .cast_polyline(&[], LayerMask::ALL)
            .or(world.cast_polyline(&[Vec3::ZERO], LayerMask::ALL))
            .is_none()
    );
    assert!(
        Judge::new(world, settings("arc.ignore_layers=[net]"))
            .unwrap()
            .throw(HAND, LEVEL_THROW, HAND)
            .outcome
            .unwrap()
            .feet
            .x
            > 3.9
    );
}

pub fn assert_agrees_with_brute_force(
    world: &World,
    triangles: &[brute_force::Triangle],
    around: Vec3,
    throws: usize,
    random: &mut fastrand::Rng,
) {
    let mut hits = 0;
    for _ in 0..throws {
        let from = around + random_direction(random) * 2.0;
        let velocity = random_direction(random) * random_between(random, 0.0, 12.0);
        let expected = brute_force::first_hit(
            triangles,
            from.as_dvec3(),
            velocity.as_dvec3(),
            9.81f32.into(),
            5.0,
        )
        .map(|hit| hit.0.as_vec3());
        let found = cast(world, from, velocity).map(|hit| hit.point);
        assert!(
            found
                .zip(expected)
                .map_or(found == expected, |(a, b)| a.distance(b) < 1e-3),
            "{from} {velocity}: {found:?}, not {expected:?}"
        );
        hits += usize::from(found.is_some());
    }
    assert!(hits > throws / 8);
}

#[test]
fn the_exact_cast_agrees_with_brute_force_on_random_instances() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..20 {
        let mut file = Gltf::default();
        let mut triangles = Vec::new();
        let shape: Shape = (0..12)
            .map(|_| Shape::polygon(&[(); 3].map(|()| random_direction(&mut random) * 2.0)))
            .collect();
        let mesh = file.mesh(&shape, None);
        for _ in 0..30 {
            let scale = random_direction(&mut random) * 3.0;
            let at = random_direction(&mut random) * 7.0;
            let rotation = Quat::from_scaled_axis(random_direction(&mut random) * 2.0);
            file.root(
                json!({"mesh": mesh, "scale": scale, "rotation": rotation, "translation": at}),
            );
            triangles.extend(brute_force::shape_triangles(&shape.clone().transformed(
                Affine3A::from_scale_rotation_translation(scale, rotation, at),
            )));
        }
        assert_agrees_with_brute_force(&world_of(&file), &triangles, Vec3::ZERO, 200, &mut random);
    }
}

#[test_with::env(ARCSTEP_CORPUS)]
#[test]
fn the_exact_cast_agrees_with_brute_force_on_real_levels() {
    for (path, _) in corpus("levels/") {
        let Some(triangles) = brute_force::file_triangles(&path) else {
            continue;
        };
        let judge = Judge::new(
            World::new(&Level::open(&path, &LoadOptions::default()).unwrap()),
            settings(""),
        )
        .unwrap();
        let around = judge.start(None).unwrap().feet + Vec3::Y * 2.1;
        assert_agrees_with_brute_force(
            judge.world(),
            &triangles,
            around,
            iteration_count(60, 2000),
            &mut fastrand::Rng::with_seed(8),
        );
    }
}
