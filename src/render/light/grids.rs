//! Packs the cascades of irradiance volumes into two textures for shaders/indirect.wgsl.
//!
//! The *node* texture has a texel for the root of every cell's BSP, and after those one for every
//! other BSP node. A node is a plane, and the children behind it and in front of it. The *probe*
//! texture has a block of 2x2x2 texels for each BSP leaf and ambient cube face, so that the
//! sampler's trilinear filter blends between a leaf's corners.

use std::sync::Arc;

use ash::vk;
use bytemuck::{Pod, Zeroable};
use glam::{IVec3, Vec3, Vec4};
use half::f16;

use crate::error::Result;
use crate::light::{Field, GRID_CELLS, GRIDS, Lattice, Route};
use crate::progress::Progress;
use crate::render::vulkan::{Gpu, GpuImage, ImageForm, Uploader};

const NODES_A_ROW: usize = (GRID_CELLS.x * GRID_CELLS.z) as usize;
const POCKETS_A_ROW: usize = 512;
/// Two rows for each 512 leaves make 2,048 rows, which every GPU that can drive a headset takes.
const MOST_POCKETS: usize = POCKETS_A_ROW * 1024;
const IS_POCKET: u32 = 0x80_0000;
const NOWHERE: u32 = 0xff_ffff;
const LAYERS: usize = 12;
const UNLIT: [f16; 4] = [f16::ZERO, f16::ZERO, f16::ZERO, f16::ONE];
/// A pixel can fall just outside the cells of its surface. An empty cell therefore borrows the BSP
/// of the first of these neighbours that has one.
const LENDERS: [IVec3; 7] = [
    IVec3::ZERO,
    IVec3::NEG_Y,
    IVec3::Y,
    IVec3::X,
    IVec3::NEG_X,
    IVec3::Z,
    IVec3::NEG_Z,
];

/// A BSP node, as one texel of the node texture.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PackedFork {
    /// The splitting plane as snorm16, relative to the middle of the cell.
    plane: [i16; 4],
    /// The children behind and in front of the plane. Above the first one's 24 bits is the offset
    /// to the cell that the node is borrowed from.
    sides: [u32; 2],
}

impl PackedFork {
    fn straight_to(child: u32) -> Self {
        Self {
            plane: [0; 4],
            sides: [child; 2],
        }
    }

    fn borrowed_from(mut self, offset: IVec3) -> Self {
        let [x, y, z] = (offset + 1).as_uvec3().to_array();
        self.sides[0] |= x << 24 | y << 26 | z << 28;
        self
    }
}

/// Mirrors `ProbeGrid` in shaders/frame.wgsl, which describes the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct LatticeUniform {
    centre: Vec3,
    cells_per_metre: f32,
    reach: Vec4,
}

/// Mirrors `IrradianceCascades` in shaders/frame.wgsl, which describes the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct BakeUniform {
    lattices: [LatticeUniform; GRIDS],
    probe_texel: Vec3,
    grid_count: u32,
}

/// Collects the contents of both textures, one cascade at a time.
struct Packer<'a> {
    nodes: Vec<PackedFork>,
    /// The blocks of the probe texture: the probes at a leaf's corners, with the volume that they
    /// index. The first block stands for all that are black, as the insides of walls are.
    blocks: Vec<Option<(&'a Field, [u32; 8])>>,
}

impl<'a> Packer<'a> {
    /// Allocates a block for a leaf's corner probes, and returns the packed child that refers to
    /// it.
    fn block_of(&mut self, volume: &'a Field, corners: [u32; 8]) -> u32 {
        let is_black = |probe: u32| volume.probes[probe as usize] == [UNLIT; 6];
        if corners.into_iter().all(is_black) {
            return IS_POCKET;
        }
        if self.blocks.len() == MOST_POCKETS {
            return NOWHERE;
        }
        self.blocks.push(Some((volume, corners)));
        IS_POCKET + self.blocks.len() as u32 - 1
    }

    fn add(&mut self, cascade: usize, volume: &'a Field) {
        let bsp = &volume.pockets;
        let blocks = Vec::from_iter(
            bsp.corners
                .iter()
                .map(|&corners| self.block_of(volume, corners)),
        );
        let first_node = self.nodes.len();
        let packed = |child: Route| match child.fork() {
            Some(bsp_node) => (first_node + bsp_node) as u32,
            None => child.pocket().map_or(NOWHERE, |leaf| blocks[leaf]),
        };
        self.nodes.extend(bsp.forks.iter().map(|bsp_node| {
            let offset = -bsp_node.plane.height_of(Vec3::splat(0.5));
            let plane = bsp_node.plane.normal.extend(offset) * f32::from(i16::MAX);
            PackedFork {
                plane: plane.round().as_i16vec4().to_array(),
                sides: bsp_node.sides.map(packed),
            }
        }));
        // The last to be written wins, so the most preferred neighbour goes last.
        for neighbour_offset in LENDERS.into_iter().rev() {
            let roots = bsp.cells.iter().enumerate();
            for (source_cell, &root) in roots.filter(|(_, root)| **root != Route::NOWHERE) {
                let node = match root.fork() {
                    Some(bsp_node) => self.nodes[first_node + bsp_node],
                    None => PackedFork::straight_to(packed(root)),
                };
                if let Some(cell) = bsp
                    .lattice
                    .index_of(Lattice::cell_at(source_cell) - neighbour_offset)
                {
                    self.nodes[cascade * Lattice::COUNT + cell] =
                        node.borrowed_from(neighbour_offset);
                }
            }
        }
    }

    /// The probe texture's size and texels.
    fn probes(&self) -> ([usize; 3], Vec<[f16; 4]>) {
        let width = 2 * POCKETS_A_ROW;
        let height = 2 * self.blocks.len().div_ceil(POCKETS_A_ROW);
        let mut texels = vec![UNLIT; width * height * LAYERS];
        for (block, contents) in self.blocks.iter().enumerate() {
            let Some((volume, corners)) = contents else {
                continue;
            };
            for (corner, &probe) in corners.iter().enumerate() {
                let x = 2 * (block % POCKETS_A_ROW) + (corner & 1);
                let y = 2 * (block / POCKETS_A_ROW) + (corner >> 1 & 1);
                for (face, &texel) in volume.probes[probe as usize].iter().enumerate() {
                    let z = 2 * face + (corner >> 2);
                    texels[(z * height + y) * width + x] = texel;
                }
            }
        }
        ([width, height, LAYERS], texels)
    }
}

/// The cascades of irradiance volumes on the GPU.
pub struct GpuGrids {
    pub(super) nodes: GpuImage,
    pub(super) probes: GpuImage,
    uniform: BakeUniform,
}

impl GpuGrids {
    /// Packs and uploads the volumes, which go from the finest cascade to the coarsest.
    pub fn upload(
        gpu: &Arc<Gpu>,
        volumes: &[Option<Arc<Field>>],
        progress: &Progress,
    ) -> Result<Self> {
        let empty = PackedFork::straight_to(NOWHERE).borrowed_from(IVec3::ZERO);
        let mut packer = Packer {
            nodes: vec![empty; (volumes.len() * Lattice::COUNT).max(1)],
            blocks: vec![None],
        };
        let mut uniform = BakeUniform::zeroed();
        for (cascade, volume) in volumes.iter().enumerate() {
            let Some(volume) = volume else { continue };
            packer.add(cascade, volume);
            let grid = volume.pockets.lattice;
            uniform.lattices[cascade] = LatticeUniform {
                centre: grid.centre,
                cells_per_metre: grid.cell.recip(),
                reach: grid.reach.as_vec3().extend(0.0),
            };
            uniform.grid_count = cascade as u32 + 1;
        }
        let rows = packer.nodes.len().div_ceil(NODES_A_ROW);
        packer.nodes.resize(rows * NODES_A_ROW, empty);
        let (size, texels) = packer.probes();
        uniform.probe_texel = Vec3::from(size.map(|side| side as f32)).recip();
        let [width, height, depth] = size.map(|side| side as u32);
        let mut uploader = Uploader::new(gpu, progress)?;
        Ok(Self {
            nodes: uploader.table(
                "nodes of light",
                vk::Format::R32G32B32A32_UINT,
                [NODES_A_ROW as u32, rows as u32],
                ImageForm::Flat,
                &[bytemuck::cast_slice(&packer.nodes)],
            )?,
            probes: uploader.table(
                "probes",
                vk::Format::R16G16B16A16_SFLOAT,
                [width, height],
                ImageForm::Volume { depth },
                &[bytemuck::cast_slice(&texels)],
            )?,
            uniform,
        })
    }

    pub(super) fn uniform(&self, origin: Vec3) -> BakeUniform {
        let mut uniform = self.uniform;
        for grid in &mut uniform.lattices {
            grid.centre -= origin;
        }
        uniform
    }
}
