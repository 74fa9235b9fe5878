//! The source of the built-in level. `cargo run --example courtyard` writes assets/courtyard.glb.
//!
//! North is -Z. The yard is 32 m by 36 m, with a terrace in the west, a tower in the north-east, a
//! bridge between them, a house at the north wall and a pool in the middle. A lift goes up to the
//! terrace, and a lodge at the south wall has a door. By the start is a table of things to throw.

pub mod writer;

use arcstep::glam::{Quat, Vec2, Vec3, vec3};
use serde_json::json;
use writer::{Gltf, Shape, hash, noise};

const TERRACE: f32 = 3.06;
/// The tower's height: above what a default throw from the ground can reach, but not one from the
/// bridge.
const TOWER: f32 = 7.8;

/// The glTF indices of the level's materials.
struct Palette {
    paving: usize,
    wall: usize,
    trim: usize,
    wood: usize,
    roof: usize,
    grass: usize,
    leaves: usize,
    cloth: usize,
    water: usize,
}

/// Adds a texture of offset rows of stones, each of its own shade, as a grey level for the
/// material's colour to tint. `joint` is the grey level of the mortar.
fn masonry(file: &mut Gltf, columns: f32, rows: f32, joint: f32) -> usize {
    file.texture(256, |x, y| {
        let uv = (Vec2::new(x as f32, y as f32) + 0.5) / 256.0;
        let row = (uv.y * rows).floor();
        let along = uv.x * columns + 0.5 * (row % 2.0);
        let from_joint = |t: f32, count: f32| (0.5 - (t.fract() - 0.5).abs()) / count * 256.0;
        let inside = (from_joint(along, columns).min(from_joint(uv.y * rows, rows)) / 2.2).min(1.0);
        let stone =
            0.8 + 0.13 * hash((along % columns) as i32, row as i32) + 0.07 * noise(uv * 16.0, 16);
        let grey = ((joint + (stone - joint) * inside) * 63.0) as u8 * 4;
        [grey, grey, grey, 255]
    })
}

fn palette(file: &mut Gltf) -> Palette {
    let flagstones = masonry(file, 2.0, 4.0, 0.55);
    let ashlar = masonry(file, 3.0, 6.0, 0.62);
    let planks = masonry(file, 1.0, 10.0, 0.4);
    let tiles = masonry(file, 8.0, 6.0, 0.5);
    let turf = file.texture(128, |x, y| {
        let at = Vec2::new(x as f32, y as f32) / 128.0;
        let grey =
            ((0.78 + 0.1 * noise(at * 8.0, 8) + 0.12 * noise(at * 32.0, 32)) * 63.0) as u8 * 4;
        [grey, grey, grey, 255]
    });
    let water = json!({
        "baseColorFactor": [0.02, 0.22, 0.3, 0.8],
        "metallicFactor": 0,
        "roughnessFactor": 0.08,
    });
    Palette {
        paving: file.matte([0.5, 0.46, 0.41], Some(flagstones)),
        wall: file.matte([0.78, 0.6, 0.4], Some(ashlar)),
        trim: file.matte([0.72, 0.68, 0.59], None),
        wood: file.matte([0.38, 0.21, 0.1], Some(planks)),
        roof: file.matte([0.6, 0.17, 0.08], Some(tiles)),
        grass: file.matte([0.24, 0.4, 0.12], Some(turf)),
        leaves: file.matte([0.1, 0.27, 0.08], Some(turf)),
        cloth: file.matte([0.06, 0.15, 0.45], None),
        water: file.add(
            "materials",
            json!({"pbrMetallicRoughness": water, "alphaMode": "BLEND"}),
        ),
    }
}

/// Joins boxes, each given as `[x0, x1, y0, y1, z0, z1]`, into one shape.
fn blocks(list: &[[f32; 6]]) -> Shape {
    list.iter()
        .map(|&[x0, x1, y0, y1, z0, z1]| Shape::block([x0, x1], [y0, y1], [z0, z1]))
        .collect()
}

/// Four blocks round a rectangle.
fn border([x0, x1]: [f32; 2], [y0, y1]: [f32; 2], [z0, z1]: [f32; 2], width: f32) -> Shape {
    blocks(&[
        [x0 - width, x1 + width, y0, y1, z0 - width, z0],
        [x0 - width, x1 + width, y0, y1, z1, z1 + width],
        [x0 - width, x0, y0, y1, z0, z1],
        [x1, x1 + width, y0, y1, z0, z1],
    ])
}

/// Darkens walls towards the ground, where less of the sky reaches.
fn weathered(mut shape: Shape) -> Shape {
    shape.colours = shape
        .positions
        .iter()
        .map(|at| Vec3::splat((0.7 + 0.12 * at.y).clamp(0.6, 1.0)))
        .collect();
    shape
}

fn grounds(file: &mut Gltf, palette: &Palette) {
    let paving = blocks(&[
        [-17.0, 17.0, -0.8, 0.0, 3.0, 19.0],
        [-17.0, 17.0, -0.8, 0.0, -19.0, -3.0],
        [-17.0, -4.0, -0.8, 0.0, -3.0, 3.0],
        [4.0, 17.0, -0.8, 0.0, -3.0, 3.0],
    ]);
    file.object("Paving", &paving, Some(palette.paving));
    let hills = Shape::surface(40, 40, |u, v| {
        let at = Vec2::new(u - 0.5, 0.5 - v) * 240.0;
        let rise = ((at.abs().max_element() - 24.0) / 60.0).clamp(0.0, 1.0);
        let under_yard = if at.abs().max_element() < 13.0 {
            -0.9
        } else {
            -0.06
        };
        vec3(
            at.x,
            under_yard + rise * rise * (3.0 + 17.0 * noise(at / 38.0 + 50.0, 999)),
            at.y,
        )
    });
    file.object("Meadow", &hills, Some(palette.grass));
    file.object(
        "Pool rim",
        &border([-3.9, 3.9], [-0.7, 0.25], [-2.9, 2.9], 0.5),
        Some(palette.trim),
    );
    file.object(
        "Pool bed-noteleport",
        &blocks(&[[-3.9, 3.9, -0.8, -0.5, -2.9, 2.9]]),
        Some(palette.paving),
    );
    let water = [(-3.9, -2.9), (-3.9, 2.9), (3.9, 2.9), (3.9, -2.9)].map(|(x, z)| vec3(x, 0.05, z));
    file.object(
        "Water-noteleport",
        &Shape::polygon(&water),
        Some(palette.water),
    );
    let fountain = [
        (0.55, -0.5),
        (0.5, 0.3),
        (0.2, 0.45),
        (0.16, 0.9),
        (0.95, 1.2),
        (0.95, 1.28),
        (0.14, 1.2),
        (0.1, 1.7),
        (0.4, 1.85),
        (0.0, 1.9),
    ];
    file.object(
        "Fountain-noteleport",
        &Shape::lathe(&fountain, 20),
        Some(palette.trim),
    );
}

fn walls(file: &mut Gltf, palette: &Palette) {
    let mut list = vec![
        [-17.0, 17.0, 0.0, 4.6, -19.0, -18.0],
        [-17.0, -16.0, 0.0, 4.6, -18.0, 18.0],
        [16.0, 17.0, 0.0, 4.6, -18.0, 18.0],
        [-17.0, -1.6, 0.0, 4.6, 18.0, 19.0],
        [1.6, 17.0, 0.0, 4.6, 18.0, 19.0],
        [-1.6, 1.6, 3.2, 4.6, 18.0, 19.0],
    ];
    for along in (-8..=8).map(|i| i as f32 * 2.0) {
        list.extend([-19.0, 18.7].map(|z| [along - 0.5, along + 0.5, 4.6, 5.2, z, z + 0.3]));
        list.extend([-17.0, 16.7].map(|x| [x, x + 0.3, 4.6, 5.2, along - 0.5, along + 0.5]));
    }
    file.object("Walls", &weathered(blocks(&list)), Some(palette.wall));
}

fn terrace_and_bridge(file: &mut Gltf, palette: &Palette) {
    file.object(
        "Terrace",
        &weathered(blocks(&[[-16.0, -8.0, 0.0, TERRACE - 0.15, -18.0, -3.0]])),
        Some(palette.wall),
    );
    file.object(
        "Terrace floor",
        &blocks(&[[-16.0, -7.85, TERRACE - 0.15, TERRACE, -18.0, -2.9]]),
        Some(palette.paving),
    );
    let step = |i: u8| {
        Shape::block(
            [-11.5, -8.5],
            [0.0, TERRACE - 0.18 * f32::from(i)],
            [-2.9 + 0.34 * f32::from(i - 1), -2.9 + 0.34 * f32::from(i)],
        )
    };
    file.object(
        "Stairs",
        &weathered((1..17).map(step).collect()),
        Some(palette.paving),
    );

    let mut timber = vec![[-7.85, 7.85, TERRACE - 0.2, TERRACE, -8.5, -6.0]];
    for z in [-8.5, -6.1] {
        timber.push([-7.85, 7.85, TERRACE + 0.9, TERRACE + 0.98, z, z + 0.1]);
        timber.extend((-4..=4).map(|i| i as f32 * 1.93).map(|x| {
            [
                x - 0.05,
                x + 0.05,
                TERRACE,
                TERRACE + 0.9,
                z + 0.01,
                z + 0.09,
            ]
        }));
    }
    file.object("Bridge", &blocks(&timber), Some(palette.wood));
    let piers = [-3.6, 3.0].map(|x| [x, x + 0.6, 0.0, TERRACE - 0.2, -8.3, -6.2]);
    file.object(
        "Bridge piers",
        &weathered(blocks(&piers)),
        Some(palette.wall),
    );
}

fn tower_and_ramps(file: &mut Gltf, palette: &Palette) {
    let masses = [
        [8.0, 16.0, 0.0, TERRACE - 0.15, -12.0, -5.0],
        [10.0, 16.0, 0.0, TOWER - 0.3, -18.0, -12.0],
        [8.0, 12.0, 0.0, 1.35, 0.0, 3.0],
    ];
    file.object("Tower", &weathered(blocks(&masses)), Some(palette.wall));
    let floors = [
        [7.85, 16.0, TERRACE - 0.15, TERRACE, -12.0, -5.0],
        [9.7, 16.3, TOWER - 0.3, TOWER, -18.3, -11.7],
        [7.9, 12.1, 1.35, 1.5, 0.0, 3.0],
    ];
    file.object("Platforms", &blocks(&floors), Some(palette.paving));
    let corners = [(9.7, -18.3), (9.7, -12.4), (15.6, -18.3), (15.6, -12.4)];
    file.object(
        "Tower crown",
        &blocks(&corners.map(|(x, z)| [x, x + 0.7, TOWER, TOWER + 0.9, z, z + 0.7])),
        Some(palette.wall),
    );
    let lower = Shape::prism(
        &[
            vec3(8.5, 0.0, 8.5),
            vec3(8.5, 1.5, 3.0),
            vec3(8.5, 0.0, 3.0),
        ],
        Vec3::X * 3.0,
    );
    let upper = Shape::prism(
        &[
            vec3(8.5, 0.0, 0.0),
            vec3(8.5, 1.5, 0.0),
            vec3(8.5, TERRACE, -5.0),
            vec3(8.5, 0.0, -5.0),
        ],
        Vec3::X * 3.0,
    );
    file.object(
        "Ramps",
        &[lower, upper].into_iter().collect(),
        Some(palette.paving),
    );
    let plinths = [(-7.4, 6.2, 0.5), (-9.6, 8.4, 1.1), (-12.2, 6.6, 1.8)]
        .map(|(x, z, top)| [x - 0.8, x + 0.8, 0.0, top, z - 0.8, z + 0.8]);
    file.object("Plinths", &weathered(blocks(&plinths)), Some(palette.wall));
    let banner = |x: f32, top: f32, z: f32| {
        Shape::prism(
            &[
                (-0.5, 0.0),
                (-0.5, -2.0),
                (0.0, -2.5),
                (0.5, -2.0),
                (0.5, 0.0),
            ]
            .map(|(dx, dy)| vec3(x + dx, top + dy, z)),
            Vec3::Z * 0.03,
        )
    };
    let banners = [banner(11.6, 7.1, -11.98), banner(14.4, 7.1, -11.98)];
    file.object(
        "Banners-nocol",
        &banners.into_iter().collect(),
        Some(palette.cloth),
    );
}

fn house(file: &mut Gltf, palette: &Palette) {
    let front = -12.0;
    let back = -12.35;
    let list = [
        [-4.5, -2.4, 0.0, 3.4, back, front],
        [-2.4, -1.0, 2.3, 3.4, back, front],
        [-1.0, 1.2, 0.0, 3.4, back, front],
        [1.2, 3.0, 0.0, 1.0, back, front],
        [1.2, 3.0, 2.3, 3.4, back, front],
        [3.0, 4.5, 0.0, 3.4, back, front],
        [-4.5, -4.15, 0.0, 3.4, -18.0, back],
        [4.15, 4.5, 0.0, 3.4, -18.0, back],
    ];
    let gable = Shape::prism(
        &[
            vec3(-4.5, 3.4, front),
            vec3(4.5, 3.4, front),
            vec3(0.0, 5.9, front),
        ],
        Vec3::NEG_Z * 6.0,
    );
    file.object(
        "House",
        &weathered([blocks(&list), gable].into_iter().collect()),
        Some(palette.trim),
    );
    let pitch = |side: f32| {
        Shape::prism(
            &[(0.0, 5.9), (5.1, 3.07), (5.1, 3.27), (0.0, 6.1)]
                .map(|(x, y)| vec3(x * side, y, front + 0.5)),
            Vec3::NEG_Z * 6.5,
        )
    };
    file.object(
        "Roof",
        &[pitch(1.0), pitch(-1.0)].into_iter().collect(),
        Some(palette.roof),
    );
    let mut joinery = vec![
        [-2.6, -0.8, 2.28, 2.5, -12.4, -11.95],
        [1.05, 3.15, 2.28, 2.5, -12.4, -11.95],
        [1.05, 3.15, 0.92, 1.02, -12.4, -11.88],
    ];
    joinery.push([0.8, 3.0, 0.7, 0.77, -16.0, -15.0]);
    joinery.extend([0.95, 2.75].map(|x| [x, x + 0.1, 0.0, 0.7, -15.85, -15.15]));
    file.object("Joinery", &blocks(&joinery), Some(palette.wood));
}

fn colonnade_and_trees(file: &mut Gltf, palette: &Palette) {
    let outline = [
        (0.36, 0.0),
        (0.36, 0.2),
        (0.25, 0.32),
        (0.21, 2.9),
        (0.34, 3.1),
        (0.34, 3.2),
    ];
    let pillar = file.mesh(&Shape::lathe(&outline, 16), Some(palette.trim));
    for i in 0..6 {
        file.root(json!({
            "name": format!("Pillar.{i:03}"),
            "mesh": pillar,
            "translation": [13.0, 0.0, 1.5 + 3.0 * i as f32],
        }));
    }
    file.object(
        "Colonnade roof",
        &blocks(&[[12.5, 16.0, 3.2, 3.5, 0.8, 18.0]]),
        Some(palette.roof),
    );

    let crown = [
        (0.0, 0.9),
        (0.7, 1.3),
        (0.95, 2.4),
        (0.8, 3.8),
        (0.4, 5.2),
        (0.0, 6.2),
    ];
    let primitives = [
        file.primitive(
            &Shape::lathe(&[(0.2, -0.6), (0.13, 1.2)], 8),
            Some(palette.wood),
        ),
        file.primitive(&Shape::lathe(&crown, 10), Some(palette.leaves)),
    ];
    let cypress = file.add("meshes", json!({"primitives": primitives}));
    let inside = [
        vec3(-6.3, 0.0, -15.5),
        vec3(7.0, 0.0, -15.0),
        vec3(-14.0, TERRACE, -15.5),
        vec3(-14.0, 0.0, 1.0),
        vec3(-14.0, 0.0, 15.0),
    ];
    let outside = (0..22).map(|i| {
        let direction = Vec2::from_angle(i as f32 * 0.2856 + 0.15 * hash(i, 1));
        let position = direction / direction.abs().max_element() * (22.0 + 4.0 * hash(i, 2));
        vec3(position.x, 0.0, position.y)
    });
    for (i, position) in inside.into_iter().chain(outside).enumerate() {
        let size = if i < inside.len() { 0.9 } else { 1.2 } + 0.4 * hash(i as i32, 3);
        file.root(json!({
            "name": format!("Cypress.{i:03}"),
            "mesh": cypress,
            "translation": position,
            "scale": Vec3::splat(size),
        }));
    }
}

/// Adds the level's two movers.
fn lodge_and_lift(file: &mut Gltf, palette: &Palette) {
    let walls = [
        [-9.0, -8.8, 0.0, 2.7, 14.0, 18.0],
        [-8.8, -5.0, 0.0, 2.7, 14.0, 14.2],
        [-5.2, -5.0, 0.0, 2.7, 14.2, 15.0],
        [-5.2, -5.0, 2.2, 2.7, 15.0, 16.1],
        [-5.2, -5.0, 0.0, 2.7, 16.1, 18.0],
    ];
    file.object("Lodge", &weathered(blocks(&walls)), Some(palette.trim));
    file.object(
        "Lodge roof",
        &blocks(&[[-9.3, -4.7, 2.7, 2.9, 13.7, 18.0]]),
        Some(palette.roof),
    );
    let door_panel = file.mesh(
        &blocks(&[[-0.025, 0.025, 0.01, 2.19, 0.005, 1.095]]),
        Some(palette.wood),
    );
    let handle = file.mesh(
        &blocks(&[[-0.07, 0.07, 1.03, 1.06, 0.9, 1.03]]),
        Some(palette.trim),
    );
    let handle = file.add("nodes", json!({"name": "Lodge handle", "mesh": handle}));
    let door = file.root(json!({
        "name": "Lodge door",
        "mesh": door_panel,
        "translation": [-5.1, 0.0, 15.0],
        "children": [handle],
    }));
    let swing = [0.0, -1.6].map(|angle| Quat::from_rotation_y(angle).to_array());
    file.animate(door, "rotation", "LINEAR", &[0.0, 0.7], &swing);

    let mut timber = vec![[-7.83, -5.9, 0.0, 0.12, -11.2, -9.2]];
    for z in [-11.2, -9.26] {
        timber.push([-7.83, -5.9, 1.0, 1.06, z, z + 0.06]);
        timber.extend([-7.83, -5.96].map(|x| [x, x + 0.06, 0.12, 1.0, z, z + 0.06]));
    }
    let lift = file.object("Lift", &blocks(&timber), Some(palette.wood));
    // With zero tangents, a cubic spline eases in and out.
    let stops = [0.0, 0.0, TERRACE - 0.12, TERRACE - 0.12, 0.0]
        .map(|y| [[0.0; 3], [0.0, y, 0.0], [0.0; 3]]);
    file.animate(
        lift,
        "translation",
        "CUBICSPLINE",
        &[0.0, 4.0, 9.0, 13.0, 18.0],
        stops.as_flattened(),
    );
}

/// Adds a table of things to throw, and a stack to throw them at. All are asleep until they are touched,
/// so they cost nothing before that.
fn games(file: &mut Gltf, palette: &Palette) {
    const TABLE: Vec3 = vec3(3.2, 0.85, 10.2);
    const STAND: Vec3 = vec3(5.2, 0.7, 6.0);
    const TIN: f32 = 0.2;

    let trestle = |top: Vec3, half_width: f32, half_depth: f32| {
        let mut timber = vec![[
            -half_width,
            half_width,
            top.y - 0.05,
            top.y,
            -half_depth,
            half_depth,
        ]];
        for (x, z) in [(-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)] {
            let (x, z) = (x * (half_width - 0.08), z * (half_depth - 0.08));
            timber.push([
                x - 0.035,
                x + 0.035,
                0.0,
                top.y - 0.05,
                z - 0.035,
                z + 0.035,
            ]);
        }
        blocks(&timber).translated(top.x, 0.0, top.z)
    };
    file.object("Table", &trestle(TABLE, 0.8, 0.35), Some(palette.wood));
    file.object("Stand", &trestle(STAND, 0.7, 0.25), Some(palette.wood));

    let [red, yellow] =
        [[0.7, 0.06, 0.04], [0.85, 0.6, 0.06]].map(|colour| file.matte(colour, None));
    let ball = file.mesh(
        &Shape::sphere(0.06, 20).translated(0.0, 0.06, 0.0),
        Some(red),
    );
    let skittle = [
        (0.0, 0.0),
        (0.04, 0.0),
        (0.055, 0.08),
        (0.02, 0.2),
        (0.032, 0.25),
        (0.0, 0.28),
    ];
    let skittle = file.mesh(&Shape::lathe(&skittle, 12), Some(palette.trim));
    let brick = file.mesh(
        &blocks(&[[-0.05, 0.05, 0.0, 0.07, -0.1, 0.1]]),
        Some(palette.roof),
    );
    let half = TIN / 2.0;
    let tin = blocks(&[[-half, half, 0.0, TIN, -half, half]]);
    let tins = [yellow, palette.cloth].map(|material| file.mesh(&tin, Some(material)));

    let on_table = [
        ("Ball", ball),
        ("Ball", ball),
        ("Ball", ball),
        ("Brick", brick),
        ("Brick", brick),
        ("Skittle", skittle),
    ];
    let mut things = Vec::from_iter(
        (0u8..)
            .zip(on_table)
            .map(|(i, (name, mesh))| (name, mesh, TABLE + Vec3::X * (0.24 * f32::from(i) - 0.6))),
    );
    for row in 0..4u8 {
        for column in 0..4 - row {
            let x = (f32::from(column) - f32::from(3 - row) / 2.0) * (TIN + 0.03);
            things.push((
                "Box",
                tins[usize::from(row % 2)],
                STAND + vec3(x, f32::from(row) * TIN, 0.0),
            ));
        }
    }
    for (i, (name, mesh, at)) in things.into_iter().enumerate() {
        let extras = json!({"rigid": true, "asleep": true});
        file.root(json!({"name": format!("{name}.{i:03}"), "mesh": mesh, "translation": at, "extras": extras}));
    }
}

fn main() -> std::io::Result<()> {
    let mut file = Gltf::default();
    let palette = palette(&mut file);
    for part in [
        grounds,
        walls,
        terrace_and_bridge,
        tower_and_ramps,
        house,
        colonnade_and_trees,
    ] {
        part(&mut file, &palette);
    }
    file.marker("spawn", [0.0, 0.0, 12.0], 0.0);
    file.marker("Bridge-anchor", [0.0, TERRACE, -7.25], 180.0);
    file.marker("Tower-anchor", [11.5, TOWER, -13.5], 150.0);
    file.marker("Terrace-anchor", [-10.0, TERRACE, -4.5], -120.0);
    file.marker("House-anchor", [-1.7, 0.0, -15.0], 180.0);
    lodge_and_lift(&mut file, &palette);
    games(&mut file, &palette);
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("assets/courtyard.glb");
    let temporary = path.with_extension("part");
    std::fs::write(&temporary, file.glb())?;
    std::fs::rename(temporary, path)
}
