//! Parabolas, polylines and splines.

use arcstep::glam::{Affine3A, Quat, Vec3, vec3};
use arcstep::{Judge, LayerMask, Level, LoadOptions, Parabola, Spline, World};
use serde_json::json;

use crate::support::scene::*;
use crate::support::writer::{Gltf, Shape};
use crate::support::{any_direction, assert_near, between, brute, corpus, rounds};

fn cast(world: &World, from: impl Into<Vec3>, velocity: impl Into<Vec3>) -> Option<arcstep::Hit> {
    world.cast_parabola(&Parabola::new(from.into(), velocity.into(), 9.81), 5.0, LayerMask::ALL)
}

#[test]
fn known_ranges_the_apex_and_degenerate_throws() {
    let world = Scene::bare().world;
    let arc = Parabola::new(Vec3::Y * 1e-4, vec3(1.0, 1.0, 0.0).normalize() * 10.0, 9.81);
    assert_near(world.cast_parabola(&arc, 5.0, LayerMask::ALL).unwrap().point, (100.0 / 9.81, 0.0, 0.0), 1e-3);
    let apex = arc.velocity.y / 9.81;
    assert_near(arc.position_at(apex), (50.0 / 9.81, 25.0 / 9.81, 0.0), 1e-3);
    assert!(arc.velocity_at(apex).y.abs() < 1e-5 && world.cast_parabola(&arc, apex, LayerMask::ALL).is_none());
    assert_eq!(Vec::from_iter(arc.points(3, 0.5)), [0.0, 0.5, 1.0].map(|t| arc.position_at(t)));
    for (speed, t) in [(8.0, 1.7693), (-8.0, 0.1383), (0.0, 0.4946)] {
        let hit = cast(&world, HAND, Vec3::Y * speed).unwrap();
        assert!(hit.point.length() < 1e-5 && hit.normal == Vec3::Y && (hit.t - t).abs() < 1e-3);
    }
    assert!(
        cast(&world, HAND, Vec3::NAN).is_none()
            && cast(&World::from_triangles(&[], &[]).unwrap(), HAND, LEVEL_SHOT).is_none()
    );
    assert!(World::from_triangles(&[Vec3::ZERO], &[[0, 0, 1]]).is_err());
}

#[test]
fn a_grazing_apex_hits_and_a_millimetre_less_does_not() {
    for (ceiling, hits) in [(3.1995, true), (3.2005, false)] {
        let world = world_of(&file_of(&[("Ceiling", sheet((1.0, ceiling), (3.0, ceiling)))]));
        assert_eq!(
            cast(&world, HAND, (3.0, (4.0f32 * 9.81).sqrt(), 0.0)).map(|hit| hit.normal),
            hits.then_some(Vec3::NEG_Y)
        );
    }
}

#[test]
fn masks_choose_layers_for_every_kind_of_cast() {
    let mut file = file_of(&[("Floor", floor()), ("Net", sheet((2.0, 0.0), (2.0, 3.0)))]);
    file.json["nodes"][1]["extras"] = json!({"layer": "net"});
    let (world, arc) = (world_of(&file), Parabola::new(HAND, LEVEL_SHOT, 9.81));
    let (net, points) = (world.layer("NET").unwrap(), Vec::from_iter(arc.points(100, 0.05)));
    for (mask, name) in [(LayerMask::ALL, Some("Net")), (!net, Some("Floor")), (LayerMask::NONE, None)] {
        let hits = [
            world.cast_parabola(&arc, 5.0, mask),
            world.cast_polyline(&points, mask),
            world.cast_spline(&Spline::catmull_rom(&points), 1e-3, mask),
        ];
        assert_eq!(hits.map(|hit| hit.map(|hit| world.node_name(hit.node))), [name; 3]);
    }
    assert_eq!(world.cast_polyline(&points, !net).unwrap().segment, 9);
    assert!(world.cast_polyline(&[], LayerMask::ALL).or(world.cast_polyline(&[Vec3::ZERO], LayerMask::ALL)).is_none());
    assert!(
        Judge::new(world, settings("arc.ignore_layers=[net]"))
            .unwrap()
            .throw(HAND, LEVEL_SHOT, HAND)
            .outcome
            .unwrap()
            .feet
            .x
            > 3.9
    );
}

#[test]
fn splines_flatten_within_their_tolerance() {
    let mut random = fastrand::Rng::with_seed(5);
    for tolerance in [0.1, 0.003] {
        let points = Vec::from_iter((0..7).map(|_| any_direction(&mut random) * 5.0));
        for (spline, spans) in [(Spline::bezier(&points), 2.0), (Spline::catmull_rom(&points), 6.0)] {
            let line = Vec::from_iter(spline.flatten(tolerance));
            assert_near(line[line.len() - 1] + line[0], points[6] + points[0], 1e-5);
            for at in (0..=600).map(|i| spline.position_at(i as f32 / 600.0 * spans).unwrap()) {
                let distance = |[a, b]: &[Vec3; 2]| {
                    at.distance(a.lerp(*b, ((at - a).dot(b - a) / a.distance_squared(*b)).clamp(0.0, 1.0)))
                };
                assert!(line.array_windows().any(|segment| distance(segment) <= tolerance));
            }
        }
        assert_near(Spline::catmull_rom(&points).position_at(3.0).unwrap(), points[3], 1e-5);
    }
    assert_eq!(Spline::bezier(&[Vec3::ZERO; 3]).flatten(0.1).chain(Spline::catmull_rom(&[]).flatten(0.1)).count(), 0);
}

fn agrees_with_brute_force(
    world: &World,
    triangles: &[brute::Triangle],
    around: Vec3,
    throws: usize,
    random: &mut fastrand::Rng,
) {
    let mut hits = 0;
    for _ in 0..throws {
        let (from, velocity) =
            (around + any_direction(random) * 2.0, any_direction(random) * between(random, 0.0, 12.0));
        let wanted = brute::first_hit(triangles, from.as_dvec3(), velocity.as_dvec3(), 9.81f32.into(), 5.0)
            .map(|hit| hit.0.as_vec3());
        let found = cast(world, from, velocity).map(|hit| hit.point);
        assert!(
            found.zip(wanted).map_or(found == wanted, |(a, b)| a.distance(b) < 1e-3),
            "{from} {velocity}: {found:?}, not {wanted:?}"
        );
        hits += usize::from(found.is_some());
    }
    assert!(hits > throws / 8);
}

#[test]
fn the_exact_cast_agrees_with_brute_force_on_random_instances() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..20 {
        let (mut file, mut triangles) = (Gltf::default(), Vec::new());
        let shape: Shape =
            (0..12).map(|_| Shape::polygon(&[(); 3].map(|()| any_direction(&mut random) * 2.0))).collect();
        let mesh = file.mesh(&shape, None);
        for _ in 0..30 {
            let (scale, at) = (any_direction(&mut random) * 3.0, any_direction(&mut random) * 7.0);
            let rotation = Quat::from_scaled_axis(any_direction(&mut random) * 2.0);
            file.root(json!({"mesh": mesh, "scale": scale, "rotation": rotation, "translation": at}));
            triangles.extend(brute::of_shape(
                &shape.clone().transformed(Affine3A::from_scale_rotation_translation(scale, rotation, at)),
            ));
        }
        agrees_with_brute_force(&world_of(&file), &triangles, Vec3::ZERO, 200, &mut random);
    }
}

#[test]
fn the_exact_cast_agrees_with_brute_force_on_real_levels() {
    for (path, _) in corpus("levels/") {
        let Some(triangles) = brute::of_file(&path) else { continue };
        let judge =
            Judge::new(World::new(&Level::open(&path, &LoadOptions::default()).unwrap()), settings("")).unwrap();
        let around = judge.start(None).unwrap().feet + Vec3::Y * 2.1;
        agrees_with_brute_force(judge.world(), &triangles, around, rounds(60, 2000), &mut fastrand::Rng::with_seed(8));
    }
}
