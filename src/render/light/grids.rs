//! A bake's grids, as two textures for shaders/indirect.wgsl.
//!
//! *Nodes* has a texel for every cell, and after those one for every other fork. A node is a plane,
//! and the routes behind it and in front of it. *Probes* has a block of 2x2x2 texels for each
//! pocket and face, so that the sampler itself blends between a pocket's corners.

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
/// Two rows for each 512 make 2,048, which every GPU that can drive a headset takes.
const MOST_POCKETS: usize = POCKETS_A_ROW * 1024;
const IS_POCKET: u32 = 0x80_0000;
const NOWHERE: u32 = 0xff_ffff;
const LAYERS: usize = 12;
const UNLIT: [f16; 4] = [f16::ZERO, f16::ZERO, f16::ZERO, f16::ONE];
/// A pixel can fall just outside the cells of its surface. An empty cell therefore borrows the
/// tree of the first of these neighbours that has one.
const LENDERS: [IVec3; 7] = [
    IVec3::ZERO,
    IVec3::NEG_Y,
    IVec3::Y,
    IVec3::X,
    IVec3::NEG_X,
    IVec3::Z,
    IVec3::NEG_Z,
];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PackedFork {
    /// From the middle of the cell.
    plane: [i16; 4],
    /// Over the first one's 24 bits is the way to the cell that it is borrowed from.
    sides: [u32; 2],
}

impl PackedFork {
    fn straight_to(route: u32) -> Self {
        Self {
            plane: [0; 4],
            sides: [route; 2],
        }
    }

    fn borrowed_from(mut self, step: IVec3) -> Self {
        let [x, y, z] = (step + 1).as_uvec3().to_array();
        self.sides[0] |= x << 24 | y << 26 | z << 28;
        self
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct LatticeUniform {
    centre: Vec3,
    cells_per_metre: f32,
    reach: Vec4,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct BakeUniform {
    lattices: [LatticeUniform; GRIDS],
    probe_texel: Vec3,
    grid_count: u32,
}

struct Packer<'a> {
    nodes: Vec<PackedFork>,
    /// Each with the field that its corners are of. The first block stands for all that are black,
    /// as the insides of walls are.
    blocks: Vec<Option<(&'a Field, [u32; 8])>>,
}

impl<'a> Packer<'a> {
    fn block_of(&mut self, field: &'a Field, corners: [u32; 8]) -> u32 {
        let is_black = |probe: u32| field.probes[probe as usize] == [UNLIT; 6];
        if corners.into_iter().all(is_black) {
            return IS_POCKET;
        }
        if self.blocks.len() == MOST_POCKETS {
            return NOWHERE;
        }
        self.blocks.push(Some((field, corners)));
        IS_POCKET + self.blocks.len() as u32 - 1
    }

    fn add(&mut self, grid: usize, field: &'a Field) {
        let pockets = &field.pockets;
        let blocks = Vec::from_iter(pockets.corners.iter().map(|&c| self.block_of(field, c)));
        let first_fork = self.nodes.len();
        let packed = |route: Route| match route.fork() {
            Some(fork) => (first_fork + fork) as u32,
            None => route.pocket().map_or(NOWHERE, |pocket| blocks[pocket]),
        };
        self.nodes.extend(pockets.forks.iter().map(|fork| {
            let offset = -fork.plane.height_of(Vec3::splat(0.5));
            let plane = fork.plane.normal.extend(offset) * f32::from(i16::MAX);
            PackedFork {
                plane: plane.round().as_i16vec4().to_array(),
                sides: fork.sides.map(packed),
            }
        }));
        // The last to be written wins.
        for step in LENDERS.into_iter().rev() {
            let roots = pockets.cells.iter().enumerate();
            for (lender, &root) in roots.filter(|(_, root)| **root != Route::NOWHERE) {
                let node = match root.fork() {
                    Some(fork) => self.nodes[first_fork + fork],
                    None => PackedFork::straight_to(packed(root)),
                };
                if let Some(cell) = pockets.lattice.index_of(Lattice::cell_at(lender) - step) {
                    self.nodes[grid * Lattice::COUNT + cell] = node.borrowed_from(step);
                }
            }
        }
    }

    fn probes(&self) -> ([usize; 3], Vec<[f16; 4]>) {
        let width = 2 * POCKETS_A_ROW;
        let height = 2 * self.blocks.len().div_ceil(POCKETS_A_ROW);
        let mut texels = vec![UNLIT; width * height * LAYERS];
        for (block, contents) in self.blocks.iter().enumerate() {
            let Some((field, corners)) = contents else {
                continue;
            };
            for (corner, &probe) in corners.iter().enumerate() {
                let x = 2 * (block % POCKETS_A_ROW) + (corner & 1);
                let y = 2 * (block / POCKETS_A_ROW) + (corner >> 1 & 1);
                for (face, &texel) in field.probes[probe as usize].iter().enumerate() {
                    let z = 2 * face + (corner >> 2);
                    texels[(z * height + y) * width + x] = texel;
                }
            }
        }
        ([width, height, LAYERS], texels)
    }
}

pub struct GpuGrids {
    pub(super) nodes: GpuImage,
    pub(super) probes: GpuImage,
    uniform: BakeUniform,
}

impl GpuGrids {
    /// The fields go from the finest to the coarsest.
    pub fn upload(
        gpu: &Arc<Gpu>,
        fields: &[Option<Arc<Field>>],
        progress: &Progress,
    ) -> Result<Self> {
        let empty = PackedFork::straight_to(NOWHERE).borrowed_from(IVec3::ZERO);
        let mut packer = Packer {
            nodes: vec![empty; (fields.len() * Lattice::COUNT).max(1)],
            blocks: vec![None],
        };
        let mut uniform = BakeUniform::zeroed();
        for (grid, field) in fields.iter().enumerate() {
            let Some(field) = field else { continue };
            packer.add(grid, field);
            let lattice = field.pockets.lattice;
            uniform.lattices[grid] = LatticeUniform {
                centre: lattice.centre,
                cells_per_metre: lattice.cell.recip(),
                reach: lattice.reach.as_vec3().extend(0.0),
            };
            uniform.grid_count = grid as u32 + 1;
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
        for lattice in &mut uniform.lattices {
            lattice.centre -= origin;
        }
        uniform
    }
}
