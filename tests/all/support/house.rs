//! A house of three storeys on a lawn, with a straight stair, a spiral one, balconies and
//! furniture.

use std::f32::consts::TAU;

use arcstep::glam::{Vec3, vec3};

use super::writer::Shape;

const STOREY: f32 = 3.0;
pub const ROOF: f32 = 9.0;
pub const TABLE: Vec3 = vec3(6.0, 0.75, 1.0);
pub const BED: Vec3 = vec3(5.0, STOREY + 0.5, 0.0);
pub const BALCONIES: [Vec3; 2] = [vec3(1.0, STOREY, 3.0), vec3(1.0, 2.0 * STOREY, -3.0)];

const STRAIGHT_TREADS: usize = 15;
const SPIRAL_TREADS: usize = 10;

/// A point on top of a tread, `across` from its left and `along` from its nose, both from 0 to 1.
fn straight_stair_point(tread: usize, across: f32, along: f32) -> Vec3 {
    let y = STOREY * (tread + 1) as f32 / (STRAIGHT_TREADS + 1) as f32;
    vec3(4.0 + 0.28 * (tread as f32 + along), y, -3.9 + 0.9 * across)
}

fn spiral_stair_point(tread: usize, across: f32, along: f32) -> Vec3 {
    let (sin, cos) = (0.75 * TAU * (tread as f32 + along) / SPIRAL_TREADS as f32).sin_cos();
    let y = STOREY + STOREY * (tread + 1) as f32 / (SPIRAL_TREADS + 1) as f32;
    vec3(10.0, y, 2.0) + vec3(cos, 0.0, sin) * (0.05 + 0.85 * (1.0 - across))
}

/// The centre of each tread of each stair, from the bottom.
pub fn treads() -> [Vec<Vec3>; 2] {
    [
        (0..STRAIGHT_TREADS)
            .map(|tread| straight_stair_point(tread, 0.5, 0.5))
            .collect(),
        (0..SPIRAL_TREADS)
            .map(|tread| spiral_stair_point(tread, 0.4, 0.5))
            .collect(),
    ]
}

fn stair(treads: usize, tread_point: fn(usize, f32, f32) -> Vec3) -> Shape {
    let tread = |tread| {
        let mut top = [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)]
            .map(|(across, along)| tread_point(tread, across, along));
        if (top[1] - top[0]).cross(top[2] - top[0]).y < 0.0 {
            top.reverse();
        }
        Shape::prism(&top, Vec3::NEG_Y * 0.05)
    };
    (0..treads).map(tread).collect()
}

/// The outer walls. The front has a doorway on each storey.
fn walls() -> Shape {
    let front = |y, z| Shape::block([2.0, 2.1], y, z);
    let storeys = [0.0, 3.0, -3.0]
        .into_iter()
        .enumerate()
        .flat_map(|(storey, doorway)| {
            let floor = storey as f32 * STOREY;
            let whole = [floor, floor + STOREY];
            [
                front(whole, [-4.0, doorway - 0.4]),
                front(whole, [doorway + 0.4, 4.0]),
                front(
                    [floor + 2.1, floor + STOREY],
                    [doorway - 0.4, doorway + 0.4],
                ),
            ]
        });
    let others = [
        Shape::block([11.9, 12.0], [0.0, ROOF], [-4.0, 4.0]),
        Shape::block([2.0, 12.0], [0.0, ROOF], [-4.0, -3.9]),
        Shape::block([2.0, 12.0], [0.0, ROOF], [3.9, 4.0]),
    ];
    storeys.chain(others).collect()
}

fn floors() -> Shape {
    let slab = |top: f32, x, z| Shape::block(x, [top - 0.2, top], z);
    let round_the_straight_stair = [
        ([2.0, 12.0], [-3.0, 4.0]),
        ([2.0, 4.0], [-4.0, -3.0]),
        ([8.2, 12.0], [-4.0, -3.0]),
    ];
    let round_the_spiral = [
        ([2.0, 9.1], [-4.0, 4.0]),
        ([9.1, 12.0], [-4.0, 1.1]),
        ([9.1, 12.0], [2.9, 4.0]),
        ([10.9, 12.0], [1.1, 2.9]),
        ([10.0, 10.9], [1.1, 2.0]),
    ];
    let first = round_the_straight_stair.map(|(x, z)| slab(STOREY, x, z));
    let second = round_the_spiral.map(|(x, z)| slab(2.0 * STOREY, x, z));
    let balconies = BALCONIES.map(|at| slab(at.y, [0.0, 2.0], [at.z - 1.0, at.z + 1.0]));
    first
        .into_iter()
        .chain(second)
        .chain(balconies)
        .chain([slab(ROOF, [2.0, 12.0], [-4.0, 4.0])])
        .collect()
}

fn furniture() -> Shape {
    let leg =
        |(x, z)| Shape::block([-0.03, 0.03], [-TABLE.y, 0.0], [-0.03, 0.03]).translated(x, 0.0, z);
    let legs = [(-0.8, -0.4), (-0.8, 0.4), (0.8, -0.4), (0.8, 0.4)].map(leg);
    let table: Shape = legs
        .into_iter()
        .chain([Shape::block([-0.9, 0.9], [-0.04, 0.0], [-0.5, 0.5])])
        .collect();
    let bed = Shape::block([-1.0, 1.0], [-0.5, 0.0], [-0.8, 0.8]);
    [
        table.translated(TABLE.x, TABLE.y, TABLE.z),
        bed.translated(BED.x, BED.y, BED.z),
    ]
    .into_iter()
    .collect()
}

/// The house's named parts. The spiral stair comes last, so that it can be left out.
pub fn house() -> Vec<(&'static str, Shape)> {
    let post = Shape::block([9.95, 10.05], [STOREY, 2.0 * STOREY], [1.95, 2.05]);
    vec![
        (
            "Lawn",
            Shape::block([-10.0, 16.0], [-1.0, 0.0], [-8.0, 8.0]),
        ),
        ("Walls", walls()),
        ("Floors", floors()),
        ("Furniture", furniture()),
        ("Stair", stair(STRAIGHT_TREADS, straight_stair_point)),
        (
            "Spiral",
            [post, stair(SPIRAL_TREADS, spiral_stair_point)]
                .into_iter()
                .collect(),
        ),
    ]
}
