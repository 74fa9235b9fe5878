//! Worlds for unit tests.

use glam::Vec3;

use super::{NodeId, NodeOptions, World, WorldBuilder};
use crate::level::{Level, LoadOptions};

/// The foot of the courtyard's door, which faces +X.
pub const COURTYARD_DOOR: Vec3 = Vec3::new(-5.1, 0.0, 15.55);
/// The middle of the courtyard's lift, which waits for 4 s and then rises for 5 s.
pub const COURTYARD_LIFT: Vec3 = Vec3::new(-6.9, 0.12, -10.2);

pub fn courtyard() -> World {
    World::new(&Level::built_in(&LoadOptions::default()).unwrap())
}

/// A floor 80 m square round the origin, at a height of 0.
pub fn floor() -> WorldBuilder {
    floor_with(&[])
}

/// The floor, and a block for each pair of a least and a greatest corner.
pub fn floor_with(blocks: &[[[f32; 3]; 2]]) -> WorldBuilder {
    let mut builder = World::builder();
    add_block(
        &mut builder,
        [[-40.0, -1.0, -40.0], [40.0, 0.0, 40.0]],
        NodeOptions::named("Floor"),
    );
    for &corners in blocks {
        add_block(&mut builder, corners, NodeOptions::named("Block"));
    }
    builder
}

/// Adds a closed box with its faces outward.
pub fn add_block(
    builder: &mut WorldBuilder,
    [min, max]: [[f32; 3]; 2],
    options: NodeOptions,
) -> NodeId {
    // Bit 0, 1 and 2 of a corner's index say whether it has the greater x, y and z.
    const FACES: [[u32; 4]; 6] = [
        [0, 4, 6, 2],
        [1, 3, 7, 5],
        [0, 1, 5, 4],
        [2, 6, 7, 3],
        [0, 2, 3, 1],
        [4, 5, 7, 6],
    ];
    let corners: [Vec3; 8] = std::array::from_fn(|corner| {
        Vec3::from([0, 1, 2].map(|axis| [min, max][corner >> axis & 1][axis]))
    });
    let triangles = FACES.map(|[a, b, c, d]| [[a, b, c], [a, c, d]]);
    let mesh = builder
        .add_mesh(&corners, triangles.as_flattened())
        .unwrap();
    builder.add_node(mesh, options).unwrap()
}
