//! An irradiance volume, and the cell BSP by which a point finds its probes.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use half::f16;

use super::convex_polygon::Plane;
use super::probe_grid::{NORMAL_BIAS, ProbeGrid, trilinear_weights};
use crate::lighting::bake::scene::RayHit;
use crate::lighting::sampling::face_on_axis;

/// A reference within a cell's BSP: to a node, to a leaf, or to nothing. In a [`CellBsp`], a leaf's
/// index is that of its region.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct BspChild(u32);

impl BspChild {
    pub const NONE: Self = Self(u32::MAX);

    pub fn from_node(index: usize) -> Self {
        Self(2 * index as u32)
    }

    pub fn from_leaf(index: usize) -> Self {
        Self(2 * index as u32 + 1)
    }

    #[inline]
    pub fn node(self) -> Option<usize> {
        self.0.is_multiple_of(2).then_some(self.0 as usize / 2)
    }

    #[inline]
    pub fn leaf(self) -> Option<usize> {
        (self != Self::NONE && self.node().is_none()).then_some(self.0 as usize / 2)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct BspNode {
    /// The splitting plane, in a cell that goes from 0 to 1.
    pub plane: Plane,
    /// The children behind the plane and in front of it.
    pub children: [BspChild; 2],
}

/// An ambient cube: the irradiance over π on a surface that looks along each of the six faces.
/// After each colour comes the openness in that direction, from 0 to 1, which is the ambient
/// occlusion of `render.ambient`.
pub type Probe = [[f16; 4]; 6];

/// The BSP of every cell of a grid, and the regions that their leaves name.
#[derive(Clone)]
pub struct CellBsp {
    pub grid: ProbeGrid,
    /// The root of each cell's BSP.
    pub roots: Vec<BspChild>,
    /// The nodes of all cells. Each node comes after its children.
    pub nodes: Vec<BspNode>,
    /// The indices of the probes at each region's eight corners.
    pub region_probes: Vec<[u32; 8]>,
}

impl CellBsp {
    /// The region that a hit is in, and the hit's position in its cell.
    #[inline]
    pub fn locate(&self, hit: &RayHit) -> Option<(usize, Vec3)> {
        let in_grid = self
            .grid
            .to_grid(hit.offset_point(NORMAL_BIAS * self.grid.cell_size));
        // Truncating is faster than rounding down, and the same but for the first cell's outside.
        let cell = (in_grid + 1.0).as_ivec3() - 1;
        let in_cell = in_grid - cell.as_vec3();
        let mut child = self.roots[self.grid.index_of(cell)?];
        while let Some(node) = child.node() {
            let BspNode { plane, children } = &self.nodes[node];
            child = children[usize::from(plane.signed_distance(in_cell) >= 0.0)];
        }
        Some((child.leaf()?, in_cell))
    }
}

/// The baked indirect light of one cascade.
#[derive(Clone)]
pub struct IrradianceVolume {
    pub bsp: CellBsp,
    pub probes: Vec<Probe>,
}

impl IrradianceVolume {
    /// The indirect irradiance over π at a hit. `None` where the volume has no surface.
    pub fn irradiance_at(&self, hit: &RayHit) -> Option<Vec3> {
        let (region, in_cell) = self.bsp.locate(hit)?;
        Some(self.irradiance_in_region(region, in_cell, hit.normal))
    }

    pub(super) fn irradiance_in_region(&self, region: usize, in_cell: Vec3, normal: Vec3) -> Vec3 {
        let mut light = Vec3::ZERO;
        let region_probes = self.bsp.region_probes[region];
        for axis in (0..3).filter(|&axis| normal[axis] != 0.0) {
            for (probe, weight) in region_probes.into_iter().zip(trilinear_weights(in_cell)) {
                let face = self.probes[probe as usize][face_on_axis(axis, normal)];
                light += glam::Vec4::from(face.map(f32::from)).truncate()
                    * (weight * normal[axis] * normal[axis]);
            }
        }
        light
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let CellBsp {
            grid,
            roots,
            nodes,
            region_probes,
        } = &self.bsp;
        let counts =
            [nodes.len(), region_probes.len(), self.probes.len()].map(|count| count as u32);
        [
            bytemuck::bytes_of(&counts),
            bytemuck::bytes_of(grid),
            bytemuck::cast_slice(roots),
            bytemuck::cast_slice(nodes),
            bytemuck::cast_slice(region_probes),
            bytemuck::cast_slice(&self.probes),
        ]
        .concat()
    }

    /// Reads a volume from what [`to_bytes`](Self::to_bytes) gave. `None` if the bytes are too few.
    pub fn from_bytes(mut bytes: &[u8]) -> Option<Self> {
        fn take<T: Pod>(bytes: &mut &[u8], count: usize) -> Option<Vec<T>> {
            let taken = bytes.split_off(..count * size_of::<T>())?;
            Some(bytemuck::pod_collect_to_vec(taken))
        }
        let [nodes, region_probes, probes] = take::<[u32; 3]>(&mut bytes, 1)?[0];
        Some(Self {
            bsp: CellBsp {
                grid: take(&mut bytes, 1)?[0],
                roots: take(&mut bytes, ProbeGrid::CELL_COUNT)?,
                nodes: take(&mut bytes, nodes as usize)?,
                region_probes: take(&mut bytes, region_probes as usize)?,
            },
            probes: take(&mut bytes, probes as usize)?,
        })
    }
}
