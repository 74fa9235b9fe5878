//! The position and size of a cascade's grid of cells.

use bytemuck::{Pod, Zeroable};
use glam::{IVec3, Vec3};

use crate::math::Bounds;

/// The cascades are nested round the player. shaders/indirect.wgsl has this constant and the next
/// three too.
pub const CASCADES: usize = 3;
pub const GRID_CELLS: IVec3 = IVec3::new(64, 32, 64);
/// Over this many cells from its edge, a cascade blends into the next.
const BLEND_CELLS: f32 = 6.0;
/// A surface belongs to the air that is this share of a cell in front of it.
pub const NORMAL_BIAS: f32 = 0.029;

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct ProbeGrid {
    pub centre: Vec3,
    /// The side of a cell, in metres.
    pub cell_size: f32,
    /// How many cells are in use, from the centre along each axis.
    pub half_extent: IVec3,
}

impl ProbeGrid {
    pub const CELL_COUNT: usize = (GRID_CELLS.x * GRID_CELLS.y * GRID_CELLS.z) as usize;

    pub fn new(centre: Vec3, cell_size: f32) -> Self {
        /// This offset, in cells, keeps the cells' sides off the round numbers at which levels have
        /// their walls.
        const GRID_OFFSET: Vec3 = Vec3::new(0.37, 0.41, 0.43);
        Self {
            centre: centre + GRID_OFFSET * cell_size,
            cell_size,
            half_extent: GRID_CELLS / 2,
        }
    }

    /// Converts a world point to grid space: cells from the grid's lowest corner.
    #[inline]
    pub fn to_grid(self, point: Vec3) -> Vec3 {
        (point - self.centre) / self.cell_size + GRID_CELLS.as_vec3() / 2.0
    }

    pub fn to_world(self, in_grid: Vec3) -> Vec3 {
        self.centre + (in_grid - GRID_CELLS.as_vec3() / 2.0) * self.cell_size
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.centre, self.half_extent.as_vec3() * self.cell_size)
    }

    /// The bounds within which no other cascade is blended in.
    pub fn inner_bounds(&self) -> Bounds {
        self.bounds().grown(-BLEND_CELLS * self.cell_size)
    }

    /// The share of the light at a point that comes from this cascade, if no finer one has it.
    pub fn blend_weight(&self, point: Vec3) -> f32 {
        let from_edge = self.half_extent.as_vec3() - (point - self.centre).abs() / self.cell_size;
        (from_edge.min_element() / BLEND_CELLS).clamp(0.0, 1.0)
    }

    /// The linear index of a cell. `None` for a cell that is not in use.
    #[inline]
    pub fn index_of(&self, cell: IVec3) -> Option<usize> {
        let middle = GRID_CELLS / 2;
        if cell.cmplt(middle - self.half_extent).any()
            || cell.cmpge(middle + self.half_extent).any()
        {
            return None;
        }
        Some(((cell.y * GRID_CELLS.z + cell.z) * GRID_CELLS.x + cell.x) as usize)
    }

    pub fn cell_at(index: usize) -> IVec3 {
        let index = index as i32;
        IVec3::new(
            index % GRID_CELLS.x,
            index / (GRID_CELLS.x * GRID_CELLS.z),
            index / GRID_CELLS.x % GRID_CELLS.z,
        )
    }
}

/// The trilinear weights of a cell's corners at a point in it. The bits of a corner's index are x,
/// y and z.
#[inline]
pub fn trilinear_weights(in_cell: Vec3) -> [f32; 8] {
    let high = in_cell.clamp(Vec3::splat(1e-3), Vec3::splat(1.0 - 1e-3));
    let sides = [1.0 - high, high];
    std::array::from_fn(|corner| {
        sides[corner & 1].x * sides[corner >> 1 & 1].y * sides[corner >> 2].z
    })
}
