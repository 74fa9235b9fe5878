//! The guide at the desk: their choices in scripts, and their window on real Monado.

mod choices;
mod window;

use crate::support::test_level::floor;
use crate::support::writer::{Gltf, Shape};

/// A lawn with a roofed room, a closed block, and a pond that is off limits.
fn site() -> Gltf {
    let mut file = Gltf::default();
    let green = file.matte([0.1, 0.5, 0.05], None);
    file.object("Lawn", &floor(), Some(green));
    for (name, x, y, z) in [
        ("Wall", [-8.2, -8.0], [0.0, 3.0], [-2.0, 6.0]),
        ("Wall", [-8.0, -2.0], [0.0, 3.0], [-2.2, -2.0]),
        ("Wall", [-8.0, -2.0], [0.0, 3.0], [6.0, 6.2]),
        ("Roof", [-8.2, -2.0], [3.0, 3.2], [-2.2, 6.2]),
        ("Block", [4.0, 8.0], [0.0, 3.0], [-4.0, 0.0]),
        ("Pond-noteleport", [4.0, 8.0], [0.0, 0.02], [3.0, 7.0]),
    ] {
        file.object(name, &Shape::block(x, y, z), None);
    }
    file.marker("spawn", [1.0, 0.0, 8.0], 0.0);
    file.marker("Study-anchor", [-6.0, 0.0, 0.0], 90.0);
    file
}
