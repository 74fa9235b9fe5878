//! A grid's finished light, and how a point finds its own.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use half::f16;

use super::lattice::{LIFT, Lattice, corner_weights};
use super::scrap::Plane;
use crate::light::sampling::face_on;
use crate::light::scenery::Strike;

/// The next step in a cell's tree: a fork, a pocket, or nothing.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Route(u32);

impl Route {
    pub const NOWHERE: Self = Self(u32::MAX);

    pub fn to_fork(index: usize) -> Self {
        Self(2 * index as u32)
    }

    pub fn to_pocket(index: usize) -> Self {
        Self(2 * index as u32 + 1)
    }

    #[inline]
    pub fn fork(self) -> Option<usize> {
        self.0.is_multiple_of(2).then_some(self.0 as usize / 2)
    }

    #[inline]
    pub fn pocket(self) -> Option<usize> {
        (self != Self::NOWHERE && self.fork().is_none()).then_some(self.0 as usize / 2)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Fork {
    /// In a cell that goes from 0 to 1.
    pub plane: Plane,
    /// Behind it, and in front.
    pub sides: [Route; 2],
}

/// The irradiance over π, on a surface that looks along each of the six faces. After each comes how
/// much room there is that way, from 0 to 1, by which `render.ambient` is shaded.
pub type Probe = [[f16; 4]; 6];

/// The pockets of a grid, and the way to each.
#[derive(Clone)]
pub struct Pockets {
    pub lattice: Lattice,
    pub cells: Vec<Route>,
    /// Each comes after those that it leads to.
    pub forks: Vec<Fork>,
    /// The numbers of each pocket's probes.
    pub corners: Vec<[u32; 8]>,
}

impl Pockets {
    /// The pocket that a ray ends in, and where in its cell.
    #[inline]
    pub fn at(&self, strike: &Strike) -> Option<(usize, Vec3)> {
        let in_cells = self
            .lattice
            .in_cells(strike.lifted(LIFT * self.lattice.cell));
        // Truncating is faster than rounding down, and the same but for the first cell's outside.
        let cell = (in_cells + 1.0).as_ivec3() - 1;
        let in_cell = in_cells - cell.as_vec3();
        let mut route = self.cells[self.lattice.index_of(cell)?];
        while let Some(fork) = route.fork() {
            let Fork { plane, sides } = &self.forks[fork];
            route = sides[usize::from(plane.height_of(in_cell) >= 0.0)];
        }
        Some((route.pocket()?, in_cell))
    }
}

#[derive(Clone)]
pub struct Field {
    pub pockets: Pockets,
    pub probes: Vec<Probe>,
}

impl Field {
    /// The indirect light on a surface, as a white one would show it. `None` where the grid has no
    /// surface.
    pub fn light_on(&self, strike: &Strike) -> Option<Vec3> {
        let (pocket, in_cell) = self.pockets.at(strike)?;
        Some(self.light_in(pocket, in_cell, strike.normal))
    }

    pub(super) fn light_in(&self, pocket: usize, in_cell: Vec3, normal: Vec3) -> Vec3 {
        let mut light = Vec3::ZERO;
        let corners = self.pockets.corners[pocket];
        for axis in (0..3).filter(|&axis| normal[axis] != 0.0) {
            for (probe, weight) in corners.into_iter().zip(corner_weights(in_cell)) {
                let face = self.probes[probe as usize][face_on(axis, normal)];
                light += glam::Vec4::from(face.map(f32::from)).truncate()
                    * (weight * normal[axis] * normal[axis]);
            }
        }
        light
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let Pockets {
            lattice,
            cells,
            forks,
            corners,
        } = &self.pockets;
        let counts = [forks.len(), corners.len(), self.probes.len()].map(|count| count as u32);
        [
            bytemuck::bytes_of(&counts),
            bytemuck::bytes_of(lattice),
            bytemuck::cast_slice(cells),
            bytemuck::cast_slice(forks),
            bytemuck::cast_slice(corners),
            bytemuck::cast_slice(&self.probes),
        ]
        .concat()
    }

    /// The bytes must be what [`to_bytes`](Self::to_bytes) gave. `None` if they are too few.
    pub fn from_bytes(mut bytes: &[u8]) -> Option<Self> {
        fn take<T: Pod>(bytes: &mut &[u8], count: usize) -> Option<Vec<T>> {
            let taken = bytes.split_off(..count * size_of::<T>())?;
            Some(bytemuck::pod_collect_to_vec(taken))
        }
        let [forks, corners, probes] = take::<[u32; 3]>(&mut bytes, 1)?[0];
        Some(Self {
            pockets: Pockets {
                lattice: take(&mut bytes, 1)?[0],
                cells: take(&mut bytes, Lattice::COUNT)?,
                forks: take(&mut bytes, forks as usize)?,
                corners: take(&mut bytes, corners as usize)?,
            },
            probes: take(&mut bytes, probes as usize)?,
        })
    }
}
