//! One glTF primitive to one triangle mesh, in its default pose.

use std::sync::Arc;

use glam::{Affine3A, Mat3A, Mat4, Vec2, Vec3, Vec4};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked;
use rayon::prelude::*;

use super::accessor::{Data, Layout};
use super::{Fault, broken};
#[cfg(feature = "decoders")]
use super::{decoders::Draco, document::Loose};
use crate::math::{Bounds, each};

/// Coordinates past this overflow when squared, so they are treated like the non-finite ones.
pub const FARTHEST: f32 = 1e12;

/// The part of a mesh that drawing and collision share.
#[derive(Clone, Default)]
pub struct Geometry {
    pub positions: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
}

impl Geometry {
    #[inline]
    pub fn corners(&self, triangle: usize) -> [Vec3; 3] {
        each(self.triangles[triangle], |index| self.positions[index as usize])
    }

    /// Each triangle's middle, with its index.
    pub fn middles(&self) -> Vec<(Vec3, u32)> {
        let middle = |triangle: usize| (self.corners(triangle).into_iter().sum::<Vec3>() / 3.0, triangle as u32);
        (0..self.triangles.len()).into_par_iter().map(middle).collect()
    }
}

/// Each list of attributes is empty, or as long as the positions.
pub struct Mesh {
    pub geometry: Arc<Geometry>,
    pub normals: Vec<Vec3>,
    pub uvs: [Vec<Vec2>; 2],
    pub colours: Vec<Vec4>,
    pub material: u32,
    pub bounds: Bounds,
    /// How many triangles the file gave, and how many of them had a non-finite corner.
    pub given: u64,
    pub dropped: u64,
}

impl Mesh {
    /// The indices must be in range.
    pub fn plain(positions: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Self {
        let mut mesh = Self::uncleaned(Geometry { positions, triangles });
        mesh.clean();
        mesh
    }

    /// The same triangles with no attributes, in another material.
    pub fn bare(&self, material: u32) -> Self {
        Self { geometry: self.geometry.clone(), bounds: self.bounds, material, ..Self::uncleaned(Geometry::default()) }
    }

    fn uncleaned(geometry: Geometry) -> Self {
        Self {
            given: geometry.triangles.len() as u64,
            geometry: Arc::new(geometry),
            normals: Vec::new(),
            uvs: Default::default(),
            colours: Vec::new(),
            material: 0,
            bounds: Bounds::EMPTY,
            dropped: 0,
        }
    }

    /// Drops the triangles that have a non-finite corner, and measures what is left.
    fn clean(&mut self) {
        let Geometry { positions, triangles } = Arc::make_mut(&mut self.geometry);
        let sane = |position: &Vec3| position.abs().cmple(Vec3::splat(FARTHEST)).all();
        if !positions.iter().all(sane) {
            let before = triangles.len();
            triangles.retain(|triangle| triangle.iter().all(|&index| sane(&positions[index as usize])));
            self.dropped += (before - triangles.len()) as u64;
            positions.iter_mut().filter(|position| !sane(position)).for_each(|position| *position = Vec3::ZERO);
        }
        // Primitives may share one list of vertices, so only those in use count.
        let mut used = vec![false; positions.len()];
        triangles.as_flattened().iter().for_each(|&index| used[index as usize] = true);
        self.bounds = Bounds::of(positions.iter().zip(&used).filter(|(_, used)| **used).map(|(position, _)| *position));
        if used.contains(&false) {
            self.keep_vertices(&used);
        }
    }

    fn keep_vertices(&mut self, used: &[bool]) {
        fn keep<T>(values: &mut Vec<T>, used: &[bool]) {
            let mut used = used.iter();
            values.retain(|_| used.next() == Some(&true));
            values.shrink_to_fit();
        }
        let Geometry { positions, triangles } = Arc::make_mut(&mut self.geometry);
        let kept_before = |count: &mut u32, &used: &bool| Some(std::mem::replace(count, *count + u32::from(used)));
        let new_index: Vec<u32> = used.iter().scan(0, kept_before).collect();
        triangles.as_flattened_mut().iter_mut().for_each(|index| *index = new_index[*index as usize]);
        keep(positions, used);
        keep(&mut self.normals, used);
        keep(&mut self.colours, used);
        self.uvs.iter_mut().for_each(|uvs| keep(uvs, used));
    }

    fn transform_vertices(&mut self, transform_of: impl Fn(usize) -> Affine3A) {
        for (index, position) in Arc::make_mut(&mut self.geometry).positions.iter_mut().enumerate() {
            let transform = transform_of(index);
            *position = transform.transform_point3(*position);
            if let Some(normal) = self.normals.get_mut(index) {
                *normal = (normal_matrix(&transform.matrix3) * *normal).normalize_or_zero();
            }
        }
    }
}

/// The inverse transpose up to a positive factor, which also exists when an axis is scaled to nothing.
fn normal_matrix(m: &Mat3A) -> Mat3A {
    let cofactors = Mat3A::from_cols(m.y_axis.cross(m.z_axis), m.z_axis.cross(m.x_axis), m.x_axis.cross(m.y_axis));
    cofactors * m.x_axis.dot(cofactors.x_axis).signum()
}

/// What a node does to a primitive's vertices.
#[derive(Default)]
pub struct Posing<'a> {
    pub morph_weights: &'a [f32],
    pub world_from_bind: &'a [Mat4],
    /// Set for a mesh that is used once, which is cheaper to query and draw in world space.
    pub bake: Option<Affine3A>,
}

fn accessor_of(primitive: &Primitive, semantic: Semantic) -> Option<usize> {
    primitive.attributes.get(&Checked::Valid(semantic)).map(|index| index.value())
}

#[cfg(feature = "decoders")]
fn draco_extension(primitive: &Primitive) -> Option<&serde_json::Value> {
    primitive.extensions.as_ref()?.others.get("KHR_draco_mesh_compression")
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
        12 * (self.vertices * self.attributes + self.triangles)
    }
}

/// `None` for points, lines and primitives without positions.
pub fn claim(data: &Data, primitive: &Primitive, place: &str) -> Result<Option<Claim>, Fault> {
    let Some(positions) = accessor_of(primitive, Semantic::Positions) else { return Ok(None) };
    let vertices = data.layout(positions, place)?.count as u64;
    let corners =
        primitive.indices.map_or(Ok(vertices), |at| data.layout(at.value(), place).map(|l| l.count as u64))?;
    let triangles = match primitive.mode {
        Checked::Valid(Mode::Triangles) => corners / 3,
        Checked::Valid(Mode::TriangleStrip | Mode::TriangleFan) => corners.saturating_sub(2),
        Checked::Valid(_) => return Ok(None),
        Checked::Invalid => return Err(broken(place, "has an unknown mode")),
    };
    Ok(Some(Claim { vertices, triangles, attributes: primitive.attributes.len().min(5) as u64 }))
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
    fn attribute<const N: usize>(&self, semantic: Semantic, vertices: Option<usize>) -> Result<Vec<[f32; N]>, Fault> {
        let name = semantic.to_string();
        let (fraction, least_width) = match semantic {
            Semantic::Colors(_) => (true, 3),
            Semantic::Weights(_) => (true, N),
            _ => (false, N),
        };
        let Some(accessor) = accessor_of(self.primitive, semantic) else { return Ok(Vec::new()) };
        let layout = self.data.layout(accessor, self.place)?;
        if !(least_width..=N).contains(&layout.width) {
            return Err(broken(self.place, format!("{name} has {} components in accessors[{accessor}]", layout.width)));
        }
        let mut values = self.read(&name, accessor, if fraction { layout.as_fraction() } else { layout })?;
        let vertices = vertices.unwrap_or(values.len());
        if values.len() < vertices {
            return Err(broken(self.place, format!("{name} has {} values for {vertices} positions", values.len())));
        }
        values.truncate(vertices);
        Ok(values)
    }

    fn read<const N: usize>(&self, _name: &str, accessor: usize, layout: Layout) -> Result<Vec<[f32; N]>, Fault> {
        #[cfg(feature = "decoders")]
        if let Some((draco, extension)) = self.draco.as_ref().zip(draco_extension(self.primitive))
            && let Some(id) = extension["attributes"][_name].as_index()
        {
            return draco.attribute(id, layout.unit()).map_err(|what| broken(self.place, what));
        }
        self.data.floats(accessor, layout)
    }

    fn triangles(&self, vertices: usize) -> Result<Vec<[u32; 3]>, Fault> {
        #[cfg(feature = "decoders")]
        let indices = self.draco.as_ref().map(Draco::indices);
        #[cfg(not(feature = "decoders"))]
        let indices = None;
        let mode = if indices.is_some() { Checked::Valid(Mode::Triangles) } else { self.primitive.mode };
        let mut indices = match (indices, self.primitive.indices) {
            (Some(decoded), _) => decoded,
            (None, Some(accessor)) => self.data.indices(accessor.value(), self.place)?,
            (None, None) => (0..vertices as u32).collect(),
        };
        if let Some(index) = indices.iter().copied().max().filter(|&index| index as usize >= vertices) {
            return Err(broken(self.place, format!("index {index} is out of range for {vertices} vertices")));
        }
        let windows = indices.array_windows::<3>();
        Ok(match mode {
            Checked::Valid(Mode::TriangleStrip) => {
                windows.enumerate().map(|(i, &[a, b, c])| if i % 2 == 0 { [a, b, c] } else { [a, c, b] }).collect()
            }
            Checked::Valid(Mode::TriangleFan) => windows.map(|&[_, b, c]| [b, c, indices[0]]).collect(),
            _ => {
                indices.truncate(indices.len() / 3 * 3);
                bytemuck::try_cast_vec(indices).unwrap_or_else(|(_, indices)| indices.as_chunks().0.to_vec())
            }
        })
    }

    fn morph(&self, mesh: &mut Mesh, weights: &[f32]) -> Result<(), Fault> {
        for (target, &weight) in self.primitive.targets.iter().flatten().zip(weights).filter(|(_, w)| **w != 0.0) {
            let positions = &mut Arc::make_mut(&mut mesh.geometry).positions;
            for (values, accessor) in [(positions, target.positions), (&mut mesh.normals, target.normals)] {
                let Some(accessor) = accessor else { continue };
                let offsets = self.data.exactly::<3>(accessor.value(), self.place)?;
                values.iter_mut().zip(offsets).for_each(|(value, offset)| *value += Vec3::from(offset) * weight);
            }
        }
        Ok(())
    }

    fn skin(&self, mesh: &mut Mesh, world_from_bind: &[Mat4]) -> Result<(), Fault> {
        let vertices = mesh.geometry.positions.len();
        let mut blends = vec![(Mat4::ZERO, 0.0); vertices];
        for set in 0..2 {
            let joints = self.attribute::<4>(Semantic::Joints(set), Some(vertices))?;
            let weights = self.attribute::<4>(Semantic::Weights(set), Some(vertices))?;
            for ((blend, total), (joints, weights)) in blends.iter_mut().zip(joints.into_iter().zip(weights)) {
                for (joint, weight) in joints.into_iter().zip(weights).filter(|(_, weight)| *weight > 0.0) {
                    *blend += *super::item(world_from_bind, "joints", joint as usize, self.place)? * weight;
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
    Affine3A { matrix3: Mat3A::from_mat4(matrix), translation: matrix.w_axis.truncate().into() }
}

pub fn is_skinned(primitive: &Primitive) -> bool {
    accessor_of(primitive, Semantic::Joints(0)).is_some() && accessor_of(primitive, Semantic::Weights(0)).is_some()
}

pub fn decode(data: &Data, primitive: &Primitive, _claim: Claim, posing: &Posing, place: &str) -> Result<Mesh, Fault> {
    let reader = Reader {
        data,
        primitive,
        place,
        #[cfg(feature = "decoders")]
        draco: match draco_extension(primitive) {
            Some(extension) => {
                let (packed, _) = data.view(extension["bufferView"].as_index().unwrap_or(usize::MAX), place)?;
                Some(Draco::decode(packed, _claim.vertices, _claim.triangles).map_err(|what| broken(place, what))?)
            }
            None => None,
        },
    };
    let positions: Vec<Vec3> = bytemuck::cast_vec(reader.attribute::<3>(Semantic::Positions, None)?);
    let vertices = Some(positions.len());
    let triangles = reader.triangles(positions.len())?;
    let mut mesh = Mesh::uncleaned(Geometry { positions, triangles });
    mesh.normals = bytemuck::cast_vec(reader.attribute::<3>(Semantic::Normals, vertices)?);
    for (set, uvs) in mesh.uvs.iter_mut().enumerate() {
        *uvs = bytemuck::cast_vec(reader.attribute::<2>(Semantic::TexCoords(set as u32), vertices)?);
    }
    mesh.colours = reader.attribute::<4>(Semantic::Colors(0), vertices)?.into_iter().map(Vec4::from).collect();
    reader.morph(&mut mesh, posing.morph_weights)?;
    if !posing.world_from_bind.is_empty() {
        reader.skin(&mut mesh, posing.world_from_bind)?;
    }
    if let Some(transform) = posing.bake.filter(|transform| *transform != Affine3A::IDENTITY) {
        mesh.transform_vertices(|_| transform);
        if transform.matrix3.determinant() < 0.0 {
            Arc::make_mut(&mut mesh.geometry).triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
    }
    mesh.clean();
    Ok(mesh)
}
