//! Levels with very many of one thing: parts, instances, anchors, textures and rooms.

use arcstep::glam::{Vec2, Vec3, vec3};
use serde_json::json;

use crate::writer::{Gltf, Shape, hash, noise};

fn floor_with_spawn(half_width: f32) -> Gltf {
    let mut file = Gltf::default();
    let floor = Shape::block(
        [-half_width, half_width],
        [-0.2, 0.0],
        [-half_width, half_width],
    );
    file.object("Floor", &floor, None);
    file.marker("spawn", [0.0; 3], 0.0);
    file
}

/// The position of one of `count` things on a square grid round the origin.
fn grid_position(index: i32, count: i32, spacing: f32) -> Vec3 {
    let across = (count as f32).sqrt().ceil() as i32;
    let [x, z] = [index % across, index / across].map(|at| (at - across / 2) as f32 + 0.5);
    vec3(x, 0.0, z) * spacing
}

/// 200,000 boxes in a rack in front of the spawn, each a mesh of its own.
pub fn parts(materials: i32, colours: i32) -> Gltf {
    let mut file = floor_with_spawn(30.0);
    for index in 0..materials {
        file.matte([1, 2, 3].map(|salt| hash(index % colours, salt)), None);
    }
    for index in 0..200_000 {
        let [x, y, z] = [1, 2, 3].map(|salt| [0.0, 0.04 + 0.08 * hash(index, salt)]);
        let part = Shape {
            uvs: Vec::new(),
            ..Shape::block(x, y, z)
        };
        let material = (hash(index, 4) * materials as f32) as i32;
        let material = if materials > 1000 { index } else { material };
        let mesh = file.mesh(&part, Some(material as usize));
        let [x, y, z] = [index % 100 - 50, index / 100 % 20, -40 - index / 2000];
        let at = vec3(x as f32, y as f32, z as f32) * 0.2;
        file.root(json!({"name": format!("Part {index}"), "mesh": mesh, "translation": at}));
    }
    file
}

/// Instanced posts 2 m apart. A thousand are in front of the spawn, and all others behind it.
pub fn instances(count: i32) -> Gltf {
    let mut file = floor_with_spawn(2100.0);
    let position = |index: i32| match index - 1000 {
        ..0 => grid_position(index, 1000, 2.0) - Vec3::Z * 40.0,
        behind => grid_position(behind, count, 2.0) + Vec3::Z * (10.0 + (count as f32).sqrt()),
    };
    let positions = file.accessor(&Vec::from_iter((0..count).map(position)), "VEC3", 5126);
    let mesh = file.mesh(&Shape::block([0.0, 0.2], [0.0, 1.0], [0.0, 0.2]), None);
    let instancing = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": positions}}});
    file.root(json!({"mesh": mesh, "extensions": instancing}));
    file
}

/// `count` anchors on one floor 100 m square.
pub fn anchors(count: i32) -> Gltf {
    let mut file = floor_with_spawn(51.0);
    for index in 0..count {
        let at = grid_position(index, count, 100.0 / (count as f32).sqrt());
        file.marker(&format!("anchor_{index}"), at.to_array(), 0.0);
    }
    file
}

/// A corridor of forty pictures, each a JPEG file of 4096 pixels a side.
pub fn gallery() -> Gltf {
    let mut file = floor_with_spawn(70.0);
    let grain = image::GrayImage::from_fn(4096, 4096, |x, y| {
        let at = Vec2::new(x as f32, y as f32);
        let mortar = if x % 512 < 24 || y % 256 < 24 {
            0.5
        } else {
            1.0
        };
        let stone = 140.0 + 80.0 * noise(at / 90.0, 999) + 30.0 * noise(at / 5.0, 999);
        image::Luma([(mortar * stone) as u8])
    });
    for index in 0..40 {
        let tint = [1, 2, 3].map(|salt| 0.4 + 0.6 * hash(index, salt));
        let pixels = image::RgbImage::from_fn(4096, 4096, |x, y| {
            image::Rgb(tint.map(|factor| (factor * f32::from(grain[(x, y)][0])) as u8))
        });
        let mut jpeg = std::io::Cursor::new(Vec::new());
        pixels
            .write_to(&mut jpeg, image::ImageFormat::Jpeg)
            .unwrap();
        let view = file.buffer_view(jpeg.get_ref());
        let source = file.add("images", json!({"bufferView": view}));
        let texture = file.add("textures", json!({"source": source}));
        let material = file.matte([1.0; 3], Some(texture));
        let x = if index % 2 == 0 { -2.1 } else { 2.0 };
        let z = -3.0 * (index / 2) as f32;
        let panel = Shape::block([x, x + 0.1], [0.0, 2.0], [z - 2.0, z]);
        file.object("Picture", &panel, Some(material));
    }
    file
}

const ROOM: f32 = 5.0;
const STOREY: f32 = 3.0;

/// A wall of one room along X, with an opening from `left` to `right` and `bottom` to `top`.
fn wall_with_opening(z: f32, [left, right]: [f32; 2], [bottom, top]: [f32; 2]) -> Shape {
    let depth = [z - 0.06, z + 0.06];
    let mut blocks = vec![
        Shape::block([0.0, left], [0.0, STOREY], depth),
        Shape::block([right, ROOM], [0.0, STOREY], depth),
        Shape::block([left, right], [top, STOREY], depth),
    ];
    if bottom > 0.0 {
        blocks.push(Shape::block([left, right], [0.0, bottom], depth));
    }
    blocks.into_iter().collect()
}

/// Five rooms on each side of a corridor, each with a doorway and a window. A stair at its end
/// leads to the next storey.
fn storey() -> Shape {
    let mut shapes = vec![Shape::block([0.0, 25.0], [-0.2, 0.0], [-6.0, 6.0])];
    for side in [-1.0, 1.0] {
        for room in 0..=5 {
            let x = room as f32 * ROOM;
            let depth = if side < 0.0 { [-6.0, -1.0] } else { [1.0, 6.0] };
            shapes.push(Shape::block([x - 0.06, x + 0.06], [0.0, STOREY], depth));
            if room < 5 {
                shapes
                    .push(wall_with_opening(side, [0.6, 1.6], [0.0, 2.1]).translated(x, 0.0, 0.0));
                shapes.push(
                    wall_with_opening(6.0 * side, [1.5, 3.5], [0.9, 2.2]).translated(x, 0.0, 0.0),
                );
            }
        }
    }
    for step in 0..8 {
        let (x, y) = (25.0 + 0.3 * step as f32, STOREY / 16.0 * (step + 1) as f32);
        shapes.push(Shape::block([x, x + 0.3], [y - 0.2, y], [-1.0, 0.0]));
        let y = STOREY - y + STOREY / 16.0;
        shapes.push(Shape::block([x, x + 0.3], [y - 0.2, y], [0.0, 1.0]));
    }
    shapes.push(Shape::block([27.4, 28.6], [1.3, 1.5], [-1.0, 1.0]));
    shapes.into_iter().collect()
}

/// A building with ten rooms a storey, each with twelve pieces of furniture of 1,500 triangles.
pub fn building(storeys: i32) -> Gltf {
    let mut file = floor_with_spawn(30.0);
    file.json["nodes"][0]["translation"] = json!([0.0, -0.1, 0.0]);
    file.json["nodes"][1]["translation"] = json!([12.5, 0.0, 0.0]);
    let plaster = file.matte([0.8, 0.78, 0.72], None);
    let piece = |kind: i32| {
        let mut lump = Shape::sphere(0.3, 39);
        for at in &mut lump.positions {
            let seed = Vec2::new(at.x + at.y, at.z - at.y) * 14.0 + 9.0 * (kind + 1) as f32;
            *at = *at * (0.7 + 0.5 * noise(seed, 999)) + Vec3::Y * 0.3;
        }
        let material = file.matte([1, 2, 3].map(|salt| hash(kind, salt)), None);
        file.mesh(&lump, Some(material))
    };
    let pieces: Vec<usize> = (0..12).map(piece).collect();
    for storey_index in 0..=storeys {
        let y = storey_index as f32 * STOREY;
        if storey_index == storeys {
            let roof = Shape::block([0.0, 25.0], [y - 0.2, y], [-6.0, 6.0]);
            file.object("Roof", &roof, Some(plaster));
            break;
        }
        file.object("Storey", &storey().translated(0.0, y, 0.0), Some(plaster));
        for room in 0..10 {
            for (index, mesh) in (0..).zip(&pieces) {
                let random = |salt: i32| hash((storey_index * 10 + room) * 12 + index, salt);
                let x = (room / 2) as f32 * ROOM + 0.5 + 4.0 * random(1);
                let z = (2.5 + 3.0 * random(2)) * if room % 2 == 0 { -1.0 } else { 1.0 };
                let scale = [1.0, 1.0 + 2.0 * random(3), 1.0];
                file.root(json!({"mesh": mesh, "translation": [x, y, z], "scale": scale}));
            }
        }
    }
    file
}
