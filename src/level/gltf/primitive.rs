//! Decodes one glTF primitive to one triangle mesh, morphed and skinned.

use std::sync::Arc;

use glam::{Affine3A, Mat4, Vec3, Vec4};
use gltf::json::mesh::{Mode, Semantic};
use gltf::json::validation::Checked;

use super::accessor::{GltfData, Selection};
use super::compact::FilePrimitive;
use super::errors::{invalid_gltf, lookup, or_warn};
use crate::error::Result;
use crate::level::mesh::{Geometry, Mesh, compact_indices};
#[cfg(feature = "decoders")]
use {super::compression::DracoMesh, super::document::ValueExt};

/// How many vertex attributes are stored: positions, normals, tangents, two sets of UVs and
/// colours.
const MAX_ATTRIBUTES: usize = 6;

/// The morph weights and joint matrices to apply to a primitive's vertices, and whether to read its
/// tangents.
#[derive(Default)]
pub struct DecodeOptions<'a> {
    pub morph_weights: &'a [f32],
    pub joint_matrices: &'a [Mat4],
    pub needs_tangents: bool,
}

fn accessor_of(primitive: &FilePrimitive, semantic: Semantic) -> Option<usize> {
    let wanted = Checked::Valid(semantic);
    let (_, accessor) = primitive.attributes.iter().find(|(it, _)| *it == wanted)?;
    Some(*accessor as usize)
}

/// The sizes that a primitive declares, which are known before it is decoded.
#[derive(Clone, Copy)]
pub struct PrimitiveCounts {
    pub vertices: u64,
    pub triangles: u64,
    indices: u64,
    attributes: u64,
}

impl PrimitiveCounts {
    /// About how many bytes the primitive takes once decoded.
    pub fn decoded_bytes(&self) -> u64 {
        let used = self.vertices.min(self.indices);
        size_of::<Vec3>() as u64 * (used * self.attributes + self.triangles)
    }
}

/// Reads a primitive's declared sizes. `None` for points, lines, unknown modes and primitives
/// without positions.
pub fn declared_counts(
    data: &GltfData,
    primitive: &FilePrimitive,
    location: &str,
) -> Result<Option<PrimitiveCounts>> {
    let Some(positions) = accessor_of(primitive, Semantic::Positions) else {
        return Ok(None);
    };
    let vertices = data.layout(positions, location)?.count as u64;
    let corners = match primitive.indices {
        Some(indices) => data.layout(indices as usize, location)?.count as u64,
        None => vertices,
    };
    let triangles = match primitive.mode {
        Checked::Valid(Mode::Triangles) => corners / 3,
        Checked::Valid(Mode::TriangleStrip | Mode::TriangleFan) => corners.saturating_sub(2),
        _ => return Ok(None),
    };
    Ok(Some(PrimitiveCounts {
        vertices,
        triangles,
        indices: corners,
        attributes: primitive.attributes.len().min(MAX_ATTRIBUTES) as u64,
    }))
}

struct PrimitiveReader<'a, 'file> {
    data: &'a GltfData<'file>,
    primitive: &'a FilePrimitive,
    location: &'a str,
    /// How many vertices the file has, of which only those in `selection` are read.
    vertex_count: usize,
    selection: Selection<'a>,
    #[cfg(feature = "decoders")]
    draco: Option<DracoMesh>,
}

impl PrimitiveReader<'_, '_> {
    /// Reads a vertex attribute, which is empty if the primitive lacks it. Components past `N` are
    /// left out, such as the third that assimp gives to UVs.
    fn attribute<const N: usize>(&self, semantic: Semantic) -> Result<Vec<[f32; N]>> {
        let name = semantic.to_string();
        let (is_normalized, min_width) = match semantic {
            Semantic::Colors(_) => (true, 3),
            Semantic::Weights(_) => (true, N),
            _ => (false, N),
        };
        let Some(accessor) = accessor_of(self.primitive, semantic) else {
            return Ok(Vec::new());
        };
        let layout = self.data.layout(accessor, self.location)?;
        if !(min_width..=4).contains(&layout.width) {
            let width = layout.width;
            return Err(invalid_gltf(
                self.location,
                format!("{name} has {width} components in accessors[{accessor}]"),
            ));
        }
        let layout = if is_normalized {
            layout.as_normalized()
        } else {
            layout
        };
        #[cfg(feature = "decoders")]
        let compressed = self.compressed_attribute(&name, layout)?;
        #[cfg(not(feature = "decoders"))]
        let compressed: Option<Vec<[f32; N]>> = None;
        let count = compressed.as_ref().map_or(layout.count, Vec::len);
        if count < self.vertex_count {
            let what = format!(
                "{name} has {count} values for {} positions",
                self.vertex_count
            );
            return Err(invalid_gltf(self.location, what));
        }
        let mut values = match compressed {
            Some(values) => values,
            None => self.data.read_floats(accessor, layout, self.selection)?,
        };
        values.truncate(self.vertex_count);
        values.shrink_to_fit();
        Ok(values)
    }

    #[cfg(feature = "decoders")]
    fn compressed_attribute<const N: usize>(
        &self,
        name: &str,
        layout: super::accessor::Layout,
    ) -> Result<Option<Vec<[f32; N]>>> {
        let Some((draco, extension)) = self.draco.as_ref().zip(self.primitive.draco.as_ref())
        else {
            return Ok(None);
        };
        let Some(id) = extension["attributes"][name].as_index() else {
            return Ok(None);
        };
        let values = draco.attribute(id, layout.normalization_scale());
        values.map(Some).map_err(|error| error.at(self.location))
    }

    fn triangles(&self) -> Result<Vec<[u32; 3]>> {
        let vertices = self.vertex_count;
        #[cfg(feature = "decoders")]
        let indices = self.draco.as_ref().map(DracoMesh::indices);
        #[cfg(not(feature = "decoders"))]
        let indices = None;
        let mode = if indices.is_some() {
            Checked::Valid(Mode::Triangles)
        } else {
            self.primitive.mode
        };
        let mut indices = match (indices, self.primitive.indices) {
            (Some(decoded), _) => decoded,
            (None, Some(accessor)) => self.data.read_indices(accessor as usize, self.location)?,
            (None, None) => (0..vertices as u32).collect(),
        };
        if let Some(&index) = indices.iter().max()
            && index as usize >= vertices
        {
            return Err(invalid_gltf(
                self.location,
                format!("index {index} is out of range for {vertices} vertices"),
            ));
        }
        let windows = indices.array_windows::<3>();
        Ok(match mode {
            Checked::Valid(Mode::TriangleStrip) => {
                // Every other triangle of a strip has the opposite winding.
                windows
                    .enumerate()
                    .map(|(i, &[a, b, c])| if i % 2 == 0 { [a, b, c] } else { [a, c, b] })
                    .collect()
            }
            Checked::Valid(Mode::TriangleFan) => {
                windows.map(|&[_, b, c]| [b, c, indices[0]]).collect()
            }
            _ => {
                indices.truncate(indices.len() / 3 * 3);
                bytemuck::try_cast_vec(indices)
                    .unwrap_or_else(|(_, indices)| indices.as_chunks().0.to_vec())
            }
        })
    }

    fn apply_morph_targets(&self, mesh: &mut Mesh, weights: &[f32]) -> Result<()> {
        for (target, &weight) in self
            .primitive
            .targets
            .iter()
            .zip(weights)
            .filter(|(_, w)| **w != 0.0)
        {
            let positions = &mut Arc::make_mut(&mut mesh.geometry).positions;
            for (values, accessor) in [
                (positions, target.positions),
                (&mut mesh.normals, target.normals),
            ] {
                let Some(accessor) = accessor else { continue };
                let layout = self.data.layout(accessor.value(), self.location)?;
                if layout.width != 3 || layout.count < self.vertex_count {
                    return Err(invalid_gltf(
                        self.location,
                        "a morph target does not fit the positions",
                    ));
                }
                let offsets =
                    self.data
                        .read_floats::<3>(accessor.value(), layout, self.selection)?;
                for (value, offset) in values.iter_mut().zip(offsets) {
                    *value += Vec3::from(offset) * weight;
                }
            }
        }
        Ok(())
    }

    /// Applies linear blend skinning to the mesh.
    fn apply_skin(&self, mesh: &mut Mesh, joint_matrices: &[Mat4]) -> Result<()> {
        let vertices = mesh.geometry.positions.len();
        let mut blends = vec![(Mat4::ZERO, 0.0); vertices];
        for set in 0..2 {
            let joints = self.attribute::<4>(Semantic::Joints(set))?;
            let weights = self.attribute::<4>(Semantic::Weights(set))?;
            for ((blend, total), (joints, weights)) in
                blends.iter_mut().zip(joints.into_iter().zip(weights))
            {
                for (joint, weight) in joints
                    .into_iter()
                    .zip(weights)
                    .filter(|(_, weight)| *weight > 0.0)
                {
                    *blend +=
                        *lookup(joint_matrices, "joints", joint as usize, self.location)? * weight;
                    *total += weight;
                }
            }
        }
        mesh.transform_vertices(|vertex| match blends[vertex] {
            (blend, total) if total > 0.0 => Affine3A::from_mat4(blend / total),
            _ => Affine3A::IDENTITY,
        });
        Ok(())
    }
}

pub fn is_skinned(primitive: &FilePrimitive) -> bool {
    accessor_of(primitive, Semantic::Joints(0)).is_some()
        && accessor_of(primitive, Semantic::Weights(0)).is_some()
}

#[cfg(feature = "decoders")]
fn decode_draco(
    data: &GltfData,
    primitive: &FilePrimitive,
    location: &str,
) -> Result<Option<DracoMesh>> {
    let Some(extension) = &primitive.draco else {
        return Ok(None);
    };
    let Some(claim) = declared_counts(data, primitive, location)? else {
        return Ok(None);
    };
    let (packed, _) = data.buffers.view(
        extension["bufferView"].as_index().unwrap_or(usize::MAX),
        location,
    )?;
    let draco = DracoMesh::decode(&packed.read()?, claim.vertices, claim.triangles);
    draco.map(Some).map_err(|error| error.at(location))
}

impl PrimitiveReader<'_, '_> {
    fn optional_attribute<const N: usize, T: From<[f32; N]>>(
        &self,
        semantic: Semantic,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<T>> {
        let values = or_warn(self.attribute(semantic), "drawn without it", warnings)?;
        Ok(values.into_iter().map(T::from).collect())
    }

    /// Reads the optional vertex attributes, and applies the morph targets and the skin. Returns
    /// whether the mesh was skinned.
    fn read_attributes_and_pose(
        &self,
        mesh: &mut Mesh,
        options: &DecodeOptions,
        warnings: &mut Vec<String>,
    ) -> Result<bool> {
        mesh.normals = self.optional_attribute(Semantic::Normals, warnings)?;
        if options.needs_tangents && !mesh.normals.is_empty() {
            mesh.tangents = self.optional_attribute::<4, Vec4>(Semantic::Tangents, warnings)?;
        }
        for (set, uvs) in (0..).zip(&mut mesh.uvs) {
            *uvs = self.optional_attribute(Semantic::TexCoords(set), warnings)?;
        }
        mesh.colours = self.optional_attribute::<4, Vec4>(Semantic::Colors(0), warnings)?;
        or_warn(
            self.apply_morph_targets(mesh, options.morph_weights),
            "it is not morphed",
            warnings,
        )?;
        if options.joint_matrices.is_empty() {
            return Ok(false);
        }
        or_warn(
            self.apply_skin(mesh, options.joint_matrices).map(|()| true),
            UNPOSED_WARNING,
            warnings,
        )
    }
}

/// The end of the warning for a mesh whose skin is broken.
pub const UNPOSED_WARNING: &str = "it is shown without its pose";

/// Decodes a primitive. Also returns whether the mesh has been skinned into the space of its
/// joints, or is still in its own.
pub fn decode(
    data: &GltfData,
    primitive: &FilePrimitive,
    counts: PrimitiveCounts,
    options: &DecodeOptions,
    location: &str,
    warnings: &mut Vec<String>,
) -> Result<(Mesh, bool)> {
    let mut reader = PrimitiveReader {
        data,
        primitive,
        location,
        vertex_count: counts.vertices as usize,
        selection: Selection::All,
        #[cfg(feature = "decoders")]
        draco: decode_draco(data, primitive, location)?,
    };
    // Thousands of primitives may each use a little of one long list of vertices.
    let uses_subset = counts.indices < counts.vertices;
    #[cfg(feature = "decoders")]
    let uses_subset = uses_subset && reader.draco.is_none();
    #[cfg(feature = "decoders")]
    if let Some(draco) = &reader.draco {
        reader.vertex_count = draco.vertex_count();
    }

    let used;
    let mut geometry = Geometry::default();
    if uses_subset {
        geometry.triangles = reader.triangles()?;
        used = compact_indices(&mut geometry.triangles);
        reader.selection = Selection::Only(&used);
    }
    // Positions are read before the triangles of an unindexed mesh, whose count no other data
    // bounds.
    geometry.positions = bytemuck::cast_vec(reader.attribute::<3>(Semantic::Positions)?);
    if !uses_subset {
        geometry.triangles = reader.triangles()?;
    }
    let mut mesh = Mesh::uncleaned(geometry);
    let is_skinned = reader.read_attributes_and_pose(&mut mesh, options, warnings)?;
    mesh.clean();
    Ok((mesh, is_skinned))
}
