//! Floors that make the simulation step slow: long slivers, tiny triangles, and many coincident
//! ones.

use std::f32::consts::TAU;

use arcstep::glam::{Affine3A, Quat, Vec2, Vec3, vec3};
use serde_json::json;

use crate::writer::{Gltf, Shape, hash, noise};

/// How the copies of something are put into a file.
#[derive(Clone, Copy, Debug)]
pub enum Packing {
    OneMesh,
    MeshEach,
    Instances,
}

fn packed(shape: &Shape, placements: &[(Quat, Vec3)], packing: Packing) -> Gltf {
    let mut file = Gltf::default();
    let copies = placements.iter().map(|&(rotation, translation)| {
        let transform = Affine3A::from_rotation_translation(rotation, translation);
        shape.clone().transformed(transform)
    });
    match packing {
        Packing::OneMesh => _ = file.object("Floor", &copies.collect(), None),
        Packing::MeshEach => copies.for_each(|copy| _ = file.object("Floor", &copy, None)),
        Packing::Instances => {
            let mesh = file.mesh(shape, None);
            for (rotation, translation) in placements {
                file.root(json!({"mesh": mesh, "rotation": rotation, "translation": translation}));
            }
        }
    }
    file.marker("spawn", [0.0; 3], 0.0);
    file
}

/// A deck 20 m square, of 200 planks with gaps of 5 mm.
pub fn planks(degrees: f32, packing: Packing) -> Gltf {
    let rotation = Quat::from_rotation_y(degrees.to_radians());
    let placements = (-100..100).map(|index| (rotation, rotation * Vec3::X * index as f32 * 0.1));
    let plank = Shape::block([0.0, 0.095], [-0.03, 0.0], [-10.0, 10.0]);
    packed(&plank, &Vec::from_iter(placements), packing)
}

/// A disc 20 m across, as a fan of 5,000 triangles.
pub fn disc() -> Gltf {
    const SLIVERS: u32 = 5000;
    let rim = (0..SLIVERS).map(|index| {
        let at = Vec2::from_angle(index as f32 / SLIVERS as f32 * TAU) * 10.0;
        vec3(at.y, 0.0, at.x)
    });
    let fan = Shape {
        positions: rim.chain([Vec3::ZERO]).collect(),
        triangles: Vec::from_iter((0..SLIVERS).map(|i| [SLIVERS, i, (i + 1) % SLIVERS])),
        ..Shape::default()
    };
    packed(&fan, &[(Quat::IDENTITY, Vec3::ZERO)], Packing::OneMesh)
}

/// Plain walls, which keep the player on a floor that extends `half_width` from the origin.
fn walls(half_width: f32, sides: u32) -> Shape {
    let wall = Shape::block(
        [-half_width, half_width],
        [0.0, 2.0],
        [half_width, half_width + 0.1],
    );
    let turned = |side| Affine3A::from_rotation_y((side as f32 - 1.0) * TAU / 4.0);
    (0..sides)
        .map(|side| wall.clone().transformed(turned(side)))
        .collect()
}

/// A room 3 m square and turned by 20 degrees, whose floor and one wall have 3 mm triangles. They
/// are a millimetre rough, and a centimetre uneven.
pub fn fine_scan() -> Gltf {
    let relief = |at: Vec2| 0.01 * noise(at * 2.0, 999) + 0.001 * noise(at * 100.0, 999);
    let floor = Shape::surface(1000, 1000, |u, v| {
        let at = Vec2::new(u, v) * 3.0;
        vec3(at.x - 1.5, relief(at), 1.5 - at.y)
    });
    let wall = Shape::surface(1000, 667, |u, v| {
        let at = Vec2::new(u * 3.0, v * 2.0);
        vec3(at.x - 1.5, at.y, relief(at + 7.0) - 1.5)
    });
    let room = [floor, wall, walls(1.5, 3)].into_iter().collect();
    let rotation = Quat::from_rotation_y(20f32.to_radians());
    packed(&room, &[(rotation, Vec3::ZERO)], Packing::OneMesh)
}

/// A walled lawn 10 m square, with 2,000 cards a square metre that are up to 30 cm high.
pub fn grass(alpha_mode: &str) -> Gltf {
    let card = |index: i32| {
        let random = |salt: i32| hash(index, salt);
        let foot = vec3(random(1) - 0.5, 0.0, random(2) - 0.5) * 10.0;
        let side = Quat::from_rotation_y(random(3) * TAU) * Vec3::X * 0.05;
        let up = vec3(random(4) - 0.5, 2.0 + random(5), random(6) - 0.5) * 0.1;
        Shape::polygon(&[foot - side, foot + side, foot + side + up, foot - side + up])
    };
    let ground = Shape::block([-5.0, 5.0], [-0.1, 0.0], [-5.0, 5.0]);
    let yard = [ground, walls(5.0, 4)].into_iter().collect();
    let mut file = packed(&yard, &[(Quat::IDENTITY, Vec3::ZERO)], Packing::OneMesh);
    let material = file.add("materials", json!({"alphaMode": alpha_mode}));
    file.object("Grass", &(0..200_000).map(card).collect(), Some(material));
    file
}

/// A walled floor 20 m square in 800 triangles, 100 times in one place.
pub fn coincident_floors(packing: Packing) -> Gltf {
    let floor = Shape::surface(20, 20, |u, v| vec3(u * 20.0 - 10.0, 0.0, 10.0 - v * 20.0));
    let room = [floor, walls(10.0, 4)].into_iter().collect();
    packed(&room, &[(Quat::IDENTITY, Vec3::ZERO); 100], packing)
}
