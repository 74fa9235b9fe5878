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
use crate::lighting::{BspChild, CASCADES, GRID_CELLS, IrradianceVolume, ProbeGrid};
use crate::render::vulkan::{GpuImage, ImageKind, Uploader};
use crate::render::wgsl_layout::assert_mirrors_wgsl;

const NODES_PER_ROW: usize = (GRID_CELLS.x * GRID_CELLS.z) as usize;
const LEAVES_PER_ROW: usize = 512;
/// Two rows for each 512 leaves make 2,048 rows, which every GPU that can drive a headset takes.
const MAX_LEAVES: usize = LEAVES_PER_ROW * 1024;
const LEAF_FLAG: u32 = 0x80_0000;
const NO_CHILD: u32 = 0xff_ffff;
const PROBE_LAYERS: usize = 12;
const UNLIT: [f16; 4] = [f16::ZERO, f16::ZERO, f16::ZERO, f16::ONE];
/// A pixel can fall just outside the cells of its surface. An empty cell therefore borrows the BSP
/// of the first of these neighbours that has one.
const BORROW_OFFSETS: [IVec3; 7] = [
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
struct PackedBspNode {
    /// The splitting plane as snorm16, relative to the middle of the cell.
    plane: [i16; 4],
    /// The children behind and in front of the plane. Above the first one's 24 bits is the offset
    /// to the cell that the node is borrowed from.
    children: [u32; 2],
}

impl PackedBspNode {
    fn pass_through(child: u32) -> Self {
        Self {
            plane: [0; 4],
            children: [child; 2],
        }
    }

    fn borrowed_from(mut self, offset: IVec3) -> Self {
        let [x, y, z] = (offset + 1).as_uvec3().to_array();
        self.children[0] |= x << 24 | y << 26 | z << 28;
        self
    }
}

/// Mirrors `ProbeGrid` in shaders/frame.wgsl, which describes the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ProbeGridUniform {
    centre: Vec3,
    cells_per_metre: f32,
    half_extent: Vec4,
}

assert_mirrors_wgsl!(ProbeGridUniform, ProbeGrid);

/// Mirrors `IrradianceCascades` in shaders/frame.wgsl, which describes the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct IrradianceCascadesUniform {
    grids: [ProbeGridUniform; CASCADES],
    probe_texel_size: Vec3,
    count: u32,
}

assert_mirrors_wgsl!(IrradianceCascadesUniform, IrradianceCascades);

/// Collects the contents of both textures, one cascade at a time.
struct Packer<'a> {
    nodes: Vec<PackedBspNode>,
    /// The blocks of the probe texture: the probes at a leaf's corners, with the volume that they
    /// index. The first block stands for all that are black, as the insides of walls are.
    blocks: Vec<Option<(&'a IrradianceVolume, [u32; 8])>>,
}

impl<'a> Packer<'a> {
    /// Allocates a block for a leaf's corner probes, and returns the packed child that refers to
    /// it.
    fn allocate_block(&mut self, volume: &'a IrradianceVolume, corners: [u32; 8]) -> u32 {
        let is_black = |probe: u32| volume.probes[probe as usize] == [UNLIT; 6];
        if corners.into_iter().all(is_black) {
            return LEAF_FLAG;
        }
        if self.blocks.len() == MAX_LEAVES {
            return NO_CHILD;
        }
        self.blocks.push(Some((volume, corners)));
        LEAF_FLAG + self.blocks.len() as u32 - 1
    }

    fn add_cascade(&mut self, cascade: usize, volume: &'a IrradianceVolume) {
        let bsp = &volume.bsp;
        let blocks = Vec::from_iter(
            bsp.region_probes
                .iter()
                .map(|&corners| self.allocate_block(volume, corners)),
        );
        let first_node = self.nodes.len();
        let packed = |child: BspChild| match child.node() {
            Some(bsp_node) => (first_node + bsp_node) as u32,
            None => child.leaf().map_or(NO_CHILD, |leaf| blocks[leaf]),
        };
        self.nodes.extend(bsp.nodes.iter().map(|bsp_node| {
            let offset = -bsp_node.plane.signed_distance(Vec3::splat(0.5));
            let plane = bsp_node.plane.normal.extend(offset) * f32::from(i16::MAX);
            PackedBspNode {
                plane: plane.round().as_i16vec4().to_array(),
                children: bsp_node.children.map(packed),
            }
        }));
        // The last to be written wins, so the most preferred neighbour goes last.
        for neighbour_offset in BORROW_OFFSETS.into_iter().rev() {
            let roots = bsp.roots.iter().enumerate();
            for (source_cell, &root) in roots.filter(|(_, root)| **root != BspChild::NONE) {
                let node = match root.node() {
                    Some(bsp_node) => self.nodes[first_node + bsp_node],
                    None => PackedBspNode::pass_through(packed(root)),
                };
                if let Some(cell) = bsp
                    .grid
                    .index_of(ProbeGrid::cell_at(source_cell) - neighbour_offset)
                {
                    self.nodes[cascade * ProbeGrid::CELL_COUNT + cell] =
                        node.borrowed_from(neighbour_offset);
                }
            }
        }
    }

    /// The probe texture's size and texels.
    fn probe_texels(&self) -> ([usize; 3], Vec<[f16; 4]>) {
        let width = 2 * LEAVES_PER_ROW;
        let height = 2 * self.blocks.len().div_ceil(LEAVES_PER_ROW);
        let mut texels = vec![UNLIT; width * height * PROBE_LAYERS];
        for (block, contents) in self.blocks.iter().enumerate() {
            let Some((volume, corners)) = contents else {
                continue;
            };
            for (corner, &probe) in corners.iter().enumerate() {
                let x = 2 * (block % LEAVES_PER_ROW) + (corner & 1);
                let y = 2 * (block / LEAVES_PER_ROW) + (corner >> 1 & 1);
                for (face, &texel) in volume.probes[probe as usize].iter().enumerate() {
                    let z = 2 * face + (corner >> 2);
                    texels[(z * height + y) * width + x] = texel;
                }
            }
        }
        ([width, height, PROBE_LAYERS], texels)
    }
}

/// The cascades of irradiance volumes on the GPU.
pub struct GpuIrradiance {
    pub(super) nodes: GpuImage,
    pub(super) probes: GpuImage,
    uniform: IrradianceCascadesUniform,
}

impl GpuIrradiance {
    /// Packs and uploads the volumes, which go from the finest cascade to the coarsest.
    pub fn upload(
        uploader: &mut Uploader,
        volumes: &[Option<Arc<IrradianceVolume>>],
    ) -> Result<Self> {
        let empty = PackedBspNode::pass_through(NO_CHILD).borrowed_from(IVec3::ZERO);
        let mut packer = Packer {
            nodes: vec![empty; (volumes.len() * ProbeGrid::CELL_COUNT).max(1)],
            blocks: vec![None],
        };
        let mut uniform = IrradianceCascadesUniform::zeroed();
        for (cascade, volume) in volumes.iter().enumerate() {
            let Some(volume) = volume else { continue };
            packer.add_cascade(cascade, volume);
            let grid = volume.bsp.grid;
            uniform.grids[cascade] = ProbeGridUniform {
                centre: grid.centre,
                cells_per_metre: grid.cell_size.recip(),
                half_extent: grid.half_extent.as_vec3().extend(0.0),
            };
            uniform.count = cascade as u32 + 1;
        }
        let rows = packer.nodes.len().div_ceil(NODES_PER_ROW);
        packer.nodes.resize(rows * NODES_PER_ROW, empty);
        let (size, texels) = packer.probe_texels();
        uniform.probe_texel_size = Vec3::from(size.map(|side| side as f32)).recip();
        let [width, height, depth] = size.map(|side| side as u32);
        Ok(Self {
            nodes: uploader.texture(
                "nodes of light",
                vk::Format::R32G32B32A32_UINT,
                [NODES_PER_ROW as u32, rows as u32],
                ImageKind::Texture2d,
                &[bytemuck::cast_slice(&packer.nodes)],
            )?,
            probes: uploader.texture(
                "probes",
                vk::Format::R16G16B16A16_SFLOAT,
                [width, height],
                ImageKind::Texture3d { depth },
                &[bytemuck::cast_slice(&texels)],
            )?,
            uniform,
        })
    }

    pub(super) fn uniform(&self, origin: Vec3) -> IrradianceCascadesUniform {
        let mut uniform = self.uniform;
        for grid in &mut uniform.grids {
            grid.centre -= origin;
        }
        uniform
    }
}
