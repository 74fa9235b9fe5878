//! One glTF primitive to one triangle mesh, in its default pose.

use std::sync::Arc;

use glam::{Affine3A, Mat3A, Mat4, Vec3, Vec4};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked;

use super::accessor::Data;
use super::fault::{broken, item};
use super::mesh::{Geometry, Mesh};
#[cfg(feature = "decoders")]
use super::{decoders::Draco, document::Loose};
use crate::error::Result;

/// Positions, normals, two sets of UVs and colours.
const ATTRIBUTES_KEPT: usize = 5;

/// What a node does to a primitive's vertices.
#[derive(Default)]
pub struct Posing<'a> {
    pub morph_weights: &'a [f32],
    pub world_from_bind: &'a [Mat4],
    /// Set for a mesh that is used once, which is cheaper to query and draw in world space.
    pub bake: Option<Affine3A>,
}

fn accessor_of(primitive: &Primitive, semantic: Semantic) -> Option<usize> {
    primitive
        .attributes
        .get(&Checked::Valid(semantic))
        .map(|index| index.value())
}

#[cfg(feature = "decoders")]
fn draco_extension(primitive: &Primitive) -> Option<&serde_json::Value> {
    primitive
        .extensions
        .as_ref()?
        .others
        .get("KHR_draco_mesh_compression")
}

/// What a primitive claims to hold.
#[derive(Clone, Copy)]
pub struct Claim {
    pub vertices: u64,
    pub triangles: u64,
    attributes: u64,
}

impl Claim {
    /// About how much it takes once decoded.
    pub fn bytes(&self) -> u64 {
        size_of::<Vec3>() as u64 * (self.vertices * self.attributes + self.triangles)
    }
}

/// `None` for points, lines and primitives without positions.
pub fn claim(data: &Data, primitive: &Primitive, place: &str) -> Result<Option<Claim>> {
    let Some(positions) = accessor_of(primitive, Semantic::Positions) else {
        return Ok(None);
    };
    let vertices = data.layout(positions, place)?.count as u64;
    let corners = match primitive.indices {
        Some(indices) => data.layout(indices.value(), place)?.count as u64,
        None => vertices,
    };
    let triangles = match primitive.mode {
        Checked::Valid(Mode::Triangles) => corners / 3,
        Checked::Valid(Mode::TriangleStrip | Mode::TriangleFan) => corners.saturating_sub(2),
        Checked::Valid(_) => return Ok(None),
        Checked::Invalid => return Err(broken(place, "has an unknown mode")),
    };
    Ok(Some(Claim {
        vertices,
        triangles,
        attributes: primitive.attributes.len().min(ATTRIBUTES_KEPT) as u64,
    }))
}

struct Reader<'a, 'file> {
    data: &'a Data<'file>,
    primitive: &'a Primitive,
    place: &'a str,
    #[cfg(feature = "decoders")]
    draco: Option<Draco>,
}

impl Reader<'_, '_> {
    /// Empty if the primitive lacks the attribute.
    fn attribute<const N: usize>(
        &self,
        semantic: Semantic,
        vertices: Option<usize>,
    ) -> Result<Vec<[f32; N]>> {
        let name = semantic.to_string();
        let (fraction, least_width) = match semantic {
            Semantic::Colors(_) => (true, 3),
            Semantic::Weights(_) => (true, N),
            _ => (false, N),
        };
        let Some(accessor) = accessor_of(self.primitive, semantic) else {
            return Ok(Vec::new());
        };
        let layout = self.data.layout(accessor, self.place)?;
        if !(least_width..=N).contains(&layout.width) {
            return Err(broken(
                self.place,
                format!(
                    "{name} has {} components in accessors[{accessor}]",
                    layout.width
                ),
            ));
        }
        let layout = if fraction {
            layout.as_fraction()
        } else {
            layout
        };
        #[cfg(feature = "decoders")]
        let compressed = self.compressed_attribute(&name, layout)?;
        #[cfg(not(feature = "decoders"))]
        let compressed = None;
        let mut values = match compressed {
            Some(values) => values,
            None => self.data.floats(accessor, layout)?,
        };
        let vertices = vertices.unwrap_or(values.len());
        if values.len() < vertices {
            return Err(broken(
                self.place,
                format!(
                    "{name} has {} values for {vertices} positions",
                    values.len()
                ),
            ));
        }
        values.truncate(vertices);
        Ok(values)
    }

    #[cfg(feature = "decoders")]
    fn compressed_attribute<const N: usize>(
        &self,
        name: &str,
        layout: super::accessor::Layout,
    ) -> Result<Option<Vec<[f32; N]>>> {
        let Some((draco, extension)) = self.draco.as_ref().zip(draco_extension(self.primitive))
        else {
            return Ok(None);
        };
        let Some(id) = extension["attributes"][name].as_index() else {
            return Ok(None);
        };
        let values = draco.attribute(id, layout.unit());
        values.map(Some).map_err(|error| error.at(self.place))
    }

    fn triangles(&self, vertices: usize) -> Result<Vec<[u32; 3]>> {
        #[cfg(feature = "decoders")]
        let indices = self.draco.as_ref().map(Draco::indices);
        #[cfg(not(feature = "decoders"))]
        let indices = None;
        let mode = if indices.is_some() {
            Checked::Valid(Mode::Triangles)
        } else {
            self.primitive.mode
        };
        let mut indices = match (indices, self.primitive.indices) {
            (Some(decoded), _) => decoded,
            (None, Some(accessor)) => self.data.indices(accessor.value(), self.place)?,
            (None, None) => (0..vertices as u32).collect(),
        };
        if let Some(&index) = indices.iter().max()
            && index as usize >= vertices
        {
            return Err(broken(
                self.place,
                format!("index {index} is out of range for {vertices} vertices"),
            ));
        }
        let windows = indices.array_windows::<3>();
        Ok(match mode {
            Checked::Valid(Mode::TriangleStrip) => {
                // Every other triangle of a strip is wound the other way.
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

    fn morph(&self, mesh: &mut Mesh, weights: &[f32]) -> Result<()> {
        for (target, &weight) in self
            .primitive
            .targets
            .iter()
            .flatten()
            .zip(weights)
            .filter(|(_, w)| **w != 0.0)
        {
            let positions = &mut Arc::make_mut(&mut mesh.geometry).positions;
            for (values, accessor) in [
                (positions, target.positions),
                (&mut mesh.normals, target.normals),
            ] {
                let Some(accessor) = accessor else { continue };
                let offsets = self.data.exactly::<3>(accessor.value(), self.place)?;
                for (value, offset) in values.iter_mut().zip(offsets) {
                    *value += Vec3::from(offset) * weight;
                }
            }
        }
        Ok(())
    }

    fn skin(&self, mesh: &mut Mesh, world_from_bind: &[Mat4]) -> Result<()> {
        let vertices = mesh.geometry.positions.len();
        let mut blends = vec![(Mat4::ZERO, 0.0); vertices];
        for set in 0..2 {
            let joints = self.attribute::<4>(Semantic::Joints(set), Some(vertices))?;
            let weights = self.attribute::<4>(Semantic::Weights(set), Some(vertices))?;
            for ((blend, total), (joints, weights)) in
                blends.iter_mut().zip(joints.into_iter().zip(weights))
            {
                for (joint, weight) in joints
                    .into_iter()
                    .zip(weights)
                    .filter(|(_, weight)| *weight > 0.0)
                {
                    *blend +=
                        *item(world_from_bind, "joints", joint as usize, self.place)? * weight;
                    *total += weight;
                }
            }
        }
        mesh.transform_vertices(|vertex| match blends[vertex] {
            (blend, total) if total > 0.0 => affine(blend / total),
            _ => Affine3A::IDENTITY,
        });
        Ok(())
    }
}

/// The upper three rows, whatever a file has put in the fourth.
pub fn affine(matrix: Mat4) -> Affine3A {
    Affine3A {
        matrix3: Mat3A::from_mat4(matrix),
        translation: matrix.w_axis.truncate().into(),
    }
}

pub fn is_skinned(primitive: &Primitive) -> bool {
    accessor_of(primitive, Semantic::Joints(0)).is_some()
        && accessor_of(primitive, Semantic::Weights(0)).is_some()
}

#[cfg(feature = "decoders")]
fn decode_draco(data: &Data, primitive: &Primitive, place: &str) -> Result<Option<Draco>> {
    let Some(extension) = draco_extension(primitive) else {
        return Ok(None);
    };
    let Some(claim) = claim(data, primitive, place)? else {
        return Ok(None);
    };
    let (packed, _) = data.view(
        extension["bufferView"].as_index().unwrap_or(usize::MAX),
        place,
    )?;
    let draco = Draco::decode(packed, claim.vertices, claim.triangles);
    draco.map(Some).map_err(|error| error.at(place))
}

pub fn decode(data: &Data, primitive: &Primitive, posing: &Posing, place: &str) -> Result<Mesh> {
    let reader = Reader {
        data,
        primitive,
        place,
        #[cfg(feature = "decoders")]
        draco: decode_draco(data, primitive, place)?,
    };
    let positions: Vec<Vec3> =
        bytemuck::cast_vec(reader.attribute::<3>(Semantic::Positions, None)?);
    let vertices = Some(positions.len());
    let triangles = reader.triangles(positions.len())?;
    let mut mesh = Mesh::uncleaned(Geometry {
        positions,
        triangles,
    });
    mesh.normals = bytemuck::cast_vec(reader.attribute::<3>(Semantic::Normals, vertices)?);
    for (set, uvs) in mesh.uvs.iter_mut().enumerate() {
        *uvs =
            bytemuck::cast_vec(reader.attribute::<2>(Semantic::TexCoords(set as u32), vertices)?);
    }
    mesh.colours = reader
        .attribute::<4>(Semantic::Colors(0), vertices)?
        .into_iter()
        .map(Vec4::from)
        .collect();
    reader.morph(&mut mesh, posing.morph_weights)?;
    if !posing.world_from_bind.is_empty() {
        reader.skin(&mut mesh, posing.world_from_bind)?;
    }
    if let Some(transform) = posing.bake
        && transform != Affine3A::IDENTITY
    {
        mesh.transform_vertices(|_| transform);
        if transform.matrix3.determinant() < 0.0 {
            for triangle in &mut Arc::make_mut(&mut mesh.geometry).triangles {
                triangle.swap(1, 2);
            }
        }
    }
    mesh.clean();
    Ok(mesh)
}
