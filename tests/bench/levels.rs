//! The big levels, generated from fixed seeds.

use arcstep::glam::{Affine3A, Quat, Vec2, Vec3, vec3};
use serde_json::json;

use crate::writer::{Gltf, Shape, hash, noise};

const BLOCK: f32 = 16.0;

pub struct BenchLevel {
    pub name: &'static str,
    pub file: Gltf,
    /// `--spawn` values that face into the level, from the ground and from high up.
    pub views: [String; 2],
}

/// Four walls in relief and a flat roof: 1,002 triangles.
fn building(seed: i32, height: f32) -> Shape {
    let wall = |side: i32| {
        let relief = |u: f32, v: f32| {
            0.5 * noise(
                Vec2::new(u * 5.0, v * 6.0) + (seed * 4 + side) as f32 * 7.0,
                9999,
            ) * (u * (1.0 - u) * v * (1.0 - v) * 40.0).min(1.0)
        };
        let flat = Shape::surface(11, 11, |u, v| {
            vec3(u * 10.0 - 5.0, v * height, 5.0 + relief(u, v))
        });
        flat.transformed(Affine3A::from_rotation_y(
            side as f32 * std::f32::consts::FRAC_PI_2,
        ))
    };
    (0..4)
        .map(wall)
        .chain([Shape::surface(4, 4, |u, v| {
            vec3(u * 10.0 - 5.0, height, 5.0 - v * 10.0)
        })])
        .collect()
}

/// A town. `size` 1 has a million triangles in 2,000 nodes: half in buildings that are used once,
/// half in instanced trees.
pub fn town(name: &'static str, size: i32) -> BenchLevel {
    let mut file = Gltf::default();
    let material = |index: i32| {
        let texture = file.texture(512, |x, y| {
            let grey = if x % 128 < 6 || y % 64 < 6 {
                170
            } else {
                200 + (50.0 * hash(x as i32 / 4 + index, y as i32 / 4)) as u8
            };
            [grey, grey, grey, 255]
        });
        file.matte(
            [1, 2, 3].map(|channel| 0.3 + 0.5 * hash(index, channel)),
            Some(texture),
        )
    };
    let materials: Vec<usize> = (0..50).map(material).collect();
    let tree = |kind: usize| {
        let mut crown = Shape::sphere(1.0, 18);
        for at in &mut crown.positions {
            *at = *at
                * (0.8
                    + 0.4
                        * noise(
                            Vec2::new(at.x + at.y, at.z) * 2.0 + 9.0 * kind as f32 + 9.0,
                            999,
                        ))
                + Vec3::Y * 2.6
        }
        file.mesh(
            &[crown, Shape::lathe(&[(0.15, 0.0), (0.1, 2.0)], 6)]
                .into_iter()
                .collect(),
            Some(materials[kind]),
        )
    };
    let trees: Vec<usize> = (0..10).map(tree).collect();
    let count = 500 * size;
    let across = ((500 * size) as f32).sqrt().ceil() as i32;
    let height = |lot: i32| {
        if lot == across + 1 {
            26.0
        } else {
            6.0 + 14.0 * hash(lot, 7)
        }
    };
    for lot in 0..count {
        let centre = vec3((lot % across) as f32, 0.0, (lot / across) as f32) * BLOCK;
        let mesh = file.mesh(
            &building(lot, height(lot)),
            Some(materials[lot as usize % 50]),
        );
        file.root(json!({"mesh": mesh, "translation": centre}));
        for (i, offset) in (0..).zip([
            vec3(6.7, 0.0, 2.0),
            vec3(-2.0, 0.0, 6.7),
            vec3(6.7, 0.0, -3.0),
        ]) {
            let random = |salt: i32| hash(lot * 3 + i, salt);
            let scale = 0.6 + vec3(random(1), random(2), random(3)) * 0.7;
            let rotation = Quat::from_rotation_y(random(4) * 6.0);
            file.root(json!({
                "mesh": trees[(random(5) * 10.0) as usize],
                "translation": centre + offset,
                "scale": scale,
                "rotation": rotation,
            }));
        }
    }
    let side = across as f32 * BLOCK;
    file.object(
        "Streets",
        &Shape::surface(8, 8, |u, v| {
            vec3(u * side - 8.0, 0.0, side - 8.0 - v * side)
        }),
        Some(materials[49]),
    );
    BenchLevel {
        name,
        file,
        views: ["24.5,0,24.5,-170".into(), "19.5,26,19.5,-135".into()],
    }
}

/// The town, with `count` trees all over it animated to rise or rotate.
pub fn animated_town(count: usize) -> Gltf {
    let mut file = town("busy", 1).file;
    let nodes = file.json["nodes"].as_array().unwrap().clone();
    let trees = Vec::from_iter(
        nodes
            .iter()
            .enumerate()
            .filter(|(_, node)| node["scale"].is_array()),
    );
    for &(node, tree) in trees.iter().step_by(trees.len() / count).take(count) {
        let times = [0.0, 2.0, 4.0];
        if node % 2 == 0 {
            let rotation: Quat = serde_json::from_value(tree["rotation"].clone()).unwrap();
            let rotations = [rotation, rotation * Quat::from_rotation_y(2.0), rotation]
                .map(|rotation| rotation.to_array());
            file.animate(node, "rotation", "LINEAR", &times, &rotations);
        } else {
            let position: Vec3 = serde_json::from_value(tree["translation"].clone()).unwrap();
            let positions =
                [position, position + Vec3::Y * 3.0, position].map(|position| position.to_array());
            file.animate(node, "translation", "LINEAR", &times, &positions);
        }
    }
    file
}

/// One welded mesh of a million triangles, 200 m across, rough at every scale from 50 m to 0.5 m.
pub fn scan() -> BenchLevel {
    let height = |at: Vec2| {
        (0..8)
            .map(|octave| 50.0 * 0.518f32.powi(octave))
            .map(|scale| 0.14 * scale * noise(at / scale + 500.0, 9999))
            .sum::<f32>()
    };
    let ground = Shape::surface(707, 707, |u, v| {
        vec3(
            u * 200.0,
            height(Vec2::new(u, 1.0 - v) * 200.0),
            200.0 - v * 200.0,
        )
    });
    let near_corner = || {
        ground
            .positions
            .iter()
            .filter(|at| (8.0..50.0).contains(&at.x) && (8.0..50.0).contains(&at.z))
    };
    let views = [
        near_corner().min_by(|a, b| a.y.total_cmp(&b.y)),
        near_corner().max_by(|a, b| a.y.total_cmp(&b.y)),
    ];
    let mut file = Gltf::default();
    let material = file.matte([0.5, 0.42, 0.3], None);
    file.object("Scan", &ground, Some(material));
    BenchLevel {
        name: "scan",
        file,
        views: views.map(|at| {
            at.map(|at| format!("{},{},{},-135", at.x, at.y, at.z))
                .expect("the corner has ground")
        }),
    }
}

/// One mesh of 20,000 triangles, used `copies` times at different scales.
pub fn forest(copies: i32) -> Gltf {
    let mut file = Gltf::default();
    let mesh = file.mesh(&Shape::sphere(1.0, 142), None);
    for i in 0..copies {
        file.root(json!({
            "mesh": mesh,
            "translation": [i % 32 * 5, 0, i / 32 * 5],
            "scale": ([1, 2, 3].map(|axis| 0.5 + hash(i, axis))),
        }));
    }
    file
}
