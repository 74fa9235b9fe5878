//! One step of simplification by meshoptimizer, which keeps what a surface shows.

use glam::{Vec2, Vec3};
use meshopt::{SimplifyOptions as Options, ffi};

use super::{Border, error};
use crate::level::Mesh;
use crate::math::Bounds;
use crate::render::scene::parts::RenderMesh;

/// A LOD that keeps more of the triangles is not worth its memory.
const MAX_KEPT_PERCENT: usize = 80;
/// A normal, UV or colour beyond this is garbage, which would swamp the simplifier's sums.
const MAX_ATTRIBUTE: f32 = 1e6;
/// A scan's appearance is in its vertex colours, so they count more than normals.
const NORMAL_WEIGHT: f32 = 0.25;
const COLOUR_WEIGHT: f32 = 1.0;
const UV_WEIGHT_PER_EDGE: f32 = 0.1;
const MAX_UV_WEIGHT: f32 = 1000.0;
/// The simplifier's error is mostly one of shading, which is soft. It counts this much beside a
/// distance by which something moves.
const SHADING_SHARE: f32 = 0.5;
/// A mesh's own open edges may meet another mesh's, which may move the other way.
const OPEN_EDGE_SHARE: f32 = 1.5;

/// The flags of a vertex in meshoptimizer: it stays, or the seam that it is on does.
const LOCK: u8 = 1;
const PROTECT: u8 = 2;

pub struct Simplifier<'a> {
    mesh: &'a Mesh,
    /// For each vertex, the first that has the same position.
    welded: Vec<u32>,
    /// The floats of each vertex that show: its normal, its colour, and its UVs.
    attributes: Vec<f32>,
    stride: usize,
    /// The sets of UVs that are among the attributes.
    uv_sets: Vec<&'a [Vec2]>,
    /// The flags of each vertex, with and without the protection of seams.
    flags: Vec<u8>,
    locks: Vec<u8>,
}

impl<'a> Simplifier<'a> {
    pub fn new(source @ RenderMesh { mesh, pinned, .. }: &'a RenderMesh) -> Self {
        let positions = &mesh.geometry.positions;
        let uv_sets = mesh
            .uvs
            .iter()
            .filter(|uvs| source.is_textured() && !uvs.is_empty());
        let uv_sets = Vec::from_iter(uv_sets.map(Vec::as_slice));
        let stride = 3 + if mesh.colours.is_empty() { 0 } else { 4 } + 2 * uv_sets.len();
        let mut attributes = Vec::with_capacity(stride * positions.len());
        for vertex in 0..positions.len() {
            attributes.extend(mesh.normals.get(vertex).unwrap_or(&Vec3::ZERO).to_array());
            attributes.extend(mesh.colours.get(vertex).iter().flat_map(|it| it.to_array()));
            attributes.extend(uv_sets.iter().flat_map(|uvs| uvs[vertex].to_array()));
        }
        for value in &mut attributes {
            *value = if value.abs() < MAX_ATTRIBUTE {
                *value
            } else {
                0.0
            };
        }

        let welded =
            meshopt::generate_position_remap_decoder::<[f32; 3]>(bytemuck::cast_slice(positions));
        let mut locks = vec![0; positions.len()];
        for first in pinned
            .iter()
            .filter_map(|&vertex| welded.get(vertex as usize))
        {
            locks[*first as usize] = LOCK;
        }
        // Normals may jump anywhere, as on a faceted rock. A jump in anything else is a seam.
        let appearance = |vertex: usize| &attributes[vertex * stride..][3..stride];
        let mut flags = locks.clone();
        for (vertex, &first) in welded.iter().enumerate() {
            if appearance(vertex) != appearance(first as usize) {
                flags[first as usize] |= PROTECT;
            }
        }
        let spread = |flags: Vec<u8>| Vec::from_iter(welded.iter().map(|&it| flags[it as usize]));
        Self {
            mesh,
            flags: spread(flags),
            locks: spread(locks),
            welded,
            attributes,
            stride,
            uv_sets,
        }
    }

    /// The weight of each attribute. That of UVs makes their error follow the distance by which the texture
    /// slides, however little of an atlas the triangles cover.
    fn weights(&self, indices: &[u32]) -> Vec<f32> {
        let mut weights = vec![NORMAL_WEIGHT; 3];
        weights.resize(self.stride - 2 * self.uv_sets.len(), COLOUR_WEIGHT);
        let triangles = indices.as_chunks::<3>().0;
        for uvs in &self.uv_sets {
            let edge = |&[a, b, _]: &[u32; 3]| uvs[a as usize].distance(uvs[b as usize]);
            let mean_edge = triangles.iter().map(edge).sum::<f32>() / triangles.len() as f32;
            weights.extend([(UV_WEIGHT_PER_EDGE / mean_edge).min(MAX_UV_WEIGHT); 2]);
        }
        weights
    }

    /// Halves the triangles, and returns them with meshoptimizer's error. `None` if too few go.
    fn run(&self, indices: &[u32], flags: &[u8], border: Border) -> Option<(Vec<u32>, f32)> {
        let positions = &self.mesh.geometry.positions;
        let mut options =
            Options::Sparse | Options::ErrorAbsolute | Options::Permissive | Options::ErrorClamped;
        options.set(Options::LockBorder, matches!(border, Border::Locked));
        let bounds = Bounds::from_points(indices.iter().map(|&index| positions[index as usize]));
        let weights = self.weights(indices);
        let mut simplified = vec![0; indices.len()];
        let mut error = 0.0;
        // SAFETY: the output has space for all of the indices, which the loader checked against the
        // positions, and there are attributes and flags for each position. The safe wrapper takes
        // only locks as flags.
        let kept = unsafe {
            ffi::meshopt_simplifyWithAttributes(
                simplified.as_mut_ptr(),
                indices.as_ptr(),
                indices.len(),
                positions.as_ptr().cast(),
                positions.len(),
                size_of::<Vec3>(),
                self.attributes.as_ptr(),
                self.stride * size_of::<f32>(),
                weights.as_ptr(),
                weights.len(),
                flags.as_ptr(),
                indices.len() / 6 * 3,
                bounds.size().length(),
                options.bits(),
                &mut error,
            )
        };
        simplified.truncate(kept);
        simplified.shrink_to_fit();
        (kept > 0 && kept * 100 <= indices.len() * MAX_KEPT_PERCENT).then_some((simplified, error))
    }

    /// Simplifies to about half of the triangles, and returns them with their error. Open edges move
    /// only once nothing else can, and seams break only after that.
    pub fn simplify(&self, indices: &[u32], border: Border) -> Option<(Vec<u32>, f32)> {
        let positions = &self.mesh.geometry.positions;
        let is_on_seam = |vertex: u32| self.flags[vertex as usize] & PROTECT != 0;
        let has_seams = indices.iter().copied().any(is_on_seam);
        let weighted = |flags, border, share: f32| {
            let (simplified, error) = self.run(indices, flags, border)?;
            Some((simplified, share * error))
        };

        let locked = || weighted(&self.flags, Border::Locked, SHADING_SHARE);
        let free = || match border {
            Border::Free => weighted(&self.flags, border, OPEN_EDGE_SHARE),
            Border::Locked => None,
        };
        let across_seams = || {
            let (simplified, _) = has_seams.then(|| self.run(indices, &self.locks, border))??;
            let error = error::longest_new_edge(positions, indices, &simplified);
            Some((simplified, error))
        };
        let (simplified, error) = locked().or_else(free).or_else(across_seams)?;
        let step = error::Step::new(positions, &self.welded, indices, &simplified);
        let error = step.seam_error(is_on_seam, step.shape_error(error));
        let error = error.max(step.appearance_error(is_on_seam, &self.uv_sets, &self.mesh.colours));
        Some((simplified, error))
    }
}
