//! Floors and walls of slivers, duplicates and tiny triangles. Their optimisations must change no
//! result.

use arcstep::glam::{Affine3A, Quat, Vec2, Vec3, vec3};
use arcstep::{Input, Judge, LayerMask, Simulation};
use serde_json::json;

use crate::casts::assert_agrees_with_brute_force;
use crate::support::test_level::{file_of, floor, ramp, settings, world_of};
use crate::support::writer::{Gltf, Shape, noise};
use crate::support::{brute_force, random_between};

/// A deck of planks with gaps of 5 mm and one plank missing, in four forms: one mesh, a mesh for
/// each plank, instances, and one mesh that two nodes rotate.
fn decks(rotation: Quat) -> (Shape, [Gltf; 4]) {
    let plank = Shape::block([0.0, 0.095], [-0.03, 0.0], [-8.0, 8.0]);
    let offsets = (-40..40).filter(|&at| at != 7).map(|at| at as f32 * 0.1);
    let rotated = |shape: Shape| shape.transformed(Affine3A::from_quat(rotation));
    let planks = offsets
        .clone()
        .map(|x| plank.clone().translated(x, 0.0, 0.0));
    let deck = rotated(planks.clone().collect());
    let each = Vec::from_iter(planks.clone().map(|plank| ("Plank", rotated(plank))));
    let [mut instances, mut node] = [(); 2].map(|()| Gltf::default());
    let mesh = instances.mesh(&plank, None);
    for x in offsets {
        instances.root(
            json!({"mesh": mesh, "rotation": rotation, "translation": rotation * Vec3::X * x}),
        );
    }
    let mesh = node.mesh(&planks.collect(), None);
    for z in [0.0, 500.0] {
        node.root(json!({"mesh": mesh, "rotation": rotation, "translation": [0.0, 0.0, z]}));
    }
    let one = file_of(&[("Deck", deck.clone())]);
    (deck, [one, file_of(&each), instances, node])
}

#[test]
fn rotated_planks_are_hit_and_judged_like_axis_aligned_ones() {
    let rotation = Quat::from_rotation_y(0.52);
    let axis_aligned = Judge::new(world_of(&decks(Quat::IDENTITY).1[0]), settings("")).unwrap();
    let (deck, files) = decks(rotation);
    let mut random = fastrand::Rng::with_seed(2);
    for (file, copies) in files.iter().zip([1, 1, 1, 2]) {
        let world = world_of(file);
        assert_eq!(world.triangles().count(), copies * deck.triangles.len());
        let triangles = brute_force::shape_triangles(&deck);
        assert_agrees_with_brute_force(&world, &triangles, Vec3::Y * 2.0, 150, &mut random);
        let rotated = Judge::new(world, settings("")).unwrap();
        let mut moved = 0;
        for _ in 0..150 {
            let hand = vec3(
                random_between(&mut random, 0.4, 1.1),
                1.2,
                random_between(&mut random, -7.0, 7.0),
            );
            let landing = |judge: &Judge, hand| {
                let verdict = judge.throw(hand, Vec3::NEG_Y, hand);
                verdict.outcome.ok().map(|landing| landing.feet)
            };
            let expected = landing(&axis_aligned, hand).map(|feet| rotation * feet);
            let found = landing(&rotated, rotation * hand);
            assert_eq!(expected.is_some(), found.is_some(), "{hand}");
            // The sample points of the footing test do not rotate with the deck.
            if let Some((expected, found)) = expected.zip(found) {
                assert!(
                    expected.distance(found) < 0.02,
                    "{hand}: {found}, not {expected}"
                );
                moved += usize::from(found.distance((rotation * hand).with_y(0.0)) > 0.01);
            }
        }
        assert!(moved > 10, "the missing plank turns landings aside");
    }
}

#[test]
fn duplicate_triangles_are_all_listed_and_a_copy_on_another_layer_is_still_hit() {
    let pile: Shape = (0..50).map(|_| floor()).collect();
    let mut file = file_of(&[
        ("Floor", pile.clone()),
        ("Floor", pile.clone()),
        ("Water", pile),
    ]);
    file.json["nodes"][2]["extras"] = json!({"layer": "water"});
    let world = world_of(&file);
    assert_eq!(world.triangles().count(), 150 * floor().triangles.len());
    let water = world.layer("water").unwrap();
    for (layers, name) in [(water, "Water"), (!water & LayerMask::ALL, "Floor")] {
        let hit = world.cast_polyline(&[Vec3::ONE, -Vec3::ONE], layers);
        assert_eq!(world.node_name(hit.unwrap().node), name);
    }
}

#[test]
fn a_steep_mesh_is_ground_if_max_slope_allows_it_or_its_node_rotates_it_flat() {
    let lands = |file: &Gltf, changes: &str| {
        let judge = Judge::new(world_of(file), settings(changes)).unwrap();
        judge.start(None).is_some()
    };
    let slope = file_of(&[("Slope", ramp(50.0, 6.0))]);
    assert!(lands(&slope, "body.max_slope=52 body.radius=0.1") && !lands(&slope, ""));
    for (tilt, is_ground) in [(0.0, false), (-90f32, true)] {
        let mut file = Gltf::default();
        let corners = [(-5.0, -5.0), (5.0, -5.0), (5.0, 5.0), (-5.0, 5.0)];
        let mesh = file.mesh(
            &Shape::polygon(&corners.map(|(x, y)| vec3(x, y, 0.0))),
            None,
        );
        for x in [0.0, 10.0] {
            let rotation = Quat::from_rotation_x(tilt.to_radians());
            file.root(json!({"mesh": mesh, "rotation": rotation, "translation": [x, 0.0, 0.0]}));
        }
        assert_eq!(lands(&file, ""), is_ground);
    }
}

#[test]
fn a_body_slides_along_a_finely_scanned_wall_and_never_enters_it() {
    let rotation = Affine3A::from_rotation_y(0.35);
    let wall = Shape::surface(400, 100, |u, v| {
        let at = Vec2::new(2.0 * u, 0.5 * v);
        let relief = 0.01 * noise(at * 4.0, 999) + 0.001 * noise(at * 100.0, 999);
        vec3(at.x - 1.0, 0.9 + at.y, relief - 0.4)
    })
    .transformed(rotation);
    let triangles = brute_force::shape_triangles(&wall);
    let mut file = file_of(&[("Floor", floor()), ("Wall", wall)]);
    file.marker(
        "spawn",
        rotation.transform_point3(Vec3::X * -0.7).into(),
        0.35f32.to_degrees(),
    );
    let mut player = Simulation::new(world_of(&file), settings("walk.speed=1")).unwrap();
    let mut input = Input::default();
    input.left.stick = Vec2::new(0.6, 0.8);
    let mut feet = Vec3::ZERO;
    for frame in 0..200 {
        feet = player.step(&input, 1.0 / 90.0).stance.feet;
        if frame % 20 == 19 && frame > 40 {
            let depth = brute_force::penetration(&triangles, feet.as_dvec3(), 1.8);
            assert!((-0.009..0.0).contains(&depth), "frame {frame}: {depth}");
        }
    }
    assert!(rotation.inverse().transform_point3(feet).x > 0.3, "{feet}");
}
