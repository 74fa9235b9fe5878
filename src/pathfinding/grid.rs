//! The square grid on which the navigation graph's nodes lie.

use glam::{IVec2, Vec3, Vec3Swizzles};

use crate::math::from_xz;

/// The side of a cell. Two places in one cell are never on both sides of a wall, for the usual
/// body.
pub const CELL_SIZE: f32 = 0.25;

pub fn cell_of(feet: Vec3) -> IVec2 {
    (feet.xz() / CELL_SIZE).floor().as_ivec2()
}

pub fn cell_centre(cell: IVec2, y: f32) -> Vec3 {
    from_xz((cell.as_vec2() + 0.5) * CELL_SIZE, y)
}
