//! Packs a level's vertices for the GPU.

use ash::vk;
use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec4};

use super::parts::{RenderMesh, Texturing};
use crate::error::Result;
use crate::level::Mesh;
use crate::math::DisjointSets;
use crate::render::vulkan::{Buffer, Uploader};

/// Vertices are packed and sent this many at a time, so that a large scan is never in memory twice.
const VERTICES_PER_CHUNK: usize = 1 << 17;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct LevelVertex {
    position: Vec3,
    /// The normal, or zero where the mesh has none, which the shader then draws flat.
    normal: [i16; 4],
    /// The tangent, or zero where the mesh has none, for which the shader then derives one. A mesh
    /// with an atlas has the vertex's tile here instead.
    tangent: [i16; 4],
    uvs: [[f32; 2]; 2],
    colour: [u16; 4],
}

impl LevelVertex {
    fn from_mesh(mesh: &Mesh, tiles: &[Vec4], index: usize) -> Self {
        let normal = mesh
            .normals
            .get(index)
            .copied()
            .unwrap_or_default()
            .normalize_or_zero();
        let tangent = tiles
            .get(index)
            .or(mesh.tangents.get(index))
            .copied()
            .unwrap_or_default();
        let first_uv = mesh.uvs[0].get(index).copied().unwrap_or_default();
        let second_uv = mesh.uvs[1].get(index).copied().unwrap_or(first_uv);
        let colour = mesh.colours.get(index).copied().unwrap_or(Vec4::ONE);
        Self {
            position: mesh.geometry.positions[index],
            normal: (normal.extend(0.0) * f32::from(i16::MAX))
                .as_i16vec4()
                .to_array(),
            tangent: (tangent * f32::from(i16::MAX))
                .round()
                .as_i16vec4()
                .to_array(),
            uvs: [first_uv.to_array(), second_uv.to_array()],
            colour: (colour * f32::from(u16::MAX)).as_u16vec4().to_array(),
        }
    }
}

/// For each vertex, the rectangle round the UVs of its island, as its centre and half its size.
/// shaders/atlas.wgsl keeps samples within it. Half a size of 1 stands for no limit.
fn atlas_tiles(mesh: &Mesh, uv_set: usize) -> Vec<Vec4> {
    let uvs = mesh.uvs[..=uv_set].iter().rfind(|uvs| !uvs.is_empty());
    let vertex_count = mesh.geometry.positions.len();
    let mut islands = DisjointSets::new(vertex_count);
    for &[a, b, c] in &mesh.geometry.triangles {
        islands.union(a as usize, b as usize);
        islands.union(a as usize, c as usize);
    }
    let mut ranges = vec![(Vec2::MAX, Vec2::MIN); vertex_count];
    for (vertex, &uv) in uvs.into_iter().flatten().enumerate() {
        let (min, max) = &mut ranges[islands.find(vertex)];
        (*min, *max) = (min.min(uv), max.max(uv));
    }
    let tile = |vertex| {
        let (min, max) = ranges[islands.find(vertex)];
        let centre = min.midpoint(max);
        let half_size = (max - min) / 2.0;
        let half_size = Vec2::select(centre.abs().cmple(Vec2::ONE), half_size, Vec2::ONE);
        Vec4::from((centre, half_size))
    };
    (0..vertex_count).map(tile).collect()
}

/// Returns the vertex buffer, and each mesh's first vertex in it.
pub fn upload_vertices(
    uploader: &mut Uploader,
    meshes: &[RenderMesh],
) -> Result<(Buffer, Vec<i32>)> {
    let mut starts = Vec::new();
    let mut count = 0;
    for RenderMesh { mesh, .. } in meshes {
        starts.push(count as i32);
        count += mesh.geometry.positions.len();
    }
    let mut vertices = meshes.iter().flat_map(
        |RenderMesh {
             mesh, texturing, ..
         }| {
            let tiles = match *texturing {
                Texturing::Atlas { uv_set } => atlas_tiles(mesh, uv_set),
                Texturing::None | Texturing::Images => Vec::new(),
            };
            (0..mesh.geometry.positions.len())
                .map(move |index| LevelVertex::from_mesh(mesh, &tiles, index))
        },
    );
    let chunks = (0..count.div_ceil(VERTICES_PER_CHUNK))
        .map(|_| Vec::from_iter(vertices.by_ref().take(VERTICES_PER_CHUNK)));
    let size = count * size_of::<LevelVertex>();
    let buffer = uploader.buffer_from_chunks(
        "vertices",
        vk::BufferUsageFlags::VERTEX_BUFFER,
        size,
        chunks,
    )?;
    Ok((buffer, starts))
}
