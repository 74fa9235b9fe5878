//! Triangle meshes.

use std::sync::Arc;

use glam::{Affine3A, Mat3A, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use crate::math::{Bounds, Centroid, map3};

/// Coordinates past this overflow when squared, so they are treated like the non-finite ones.
pub const MAX_COORDINATE: f32 = 1e12;

/// The part of a mesh that drawing and collision share.
#[derive(Clone, Default, PartialEq)]
pub struct Geometry {
    pub positions: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
}

impl Geometry {
    #[inline]
    pub fn corners(&self, triangle: usize) -> [Vec3; 3] {
        map3(self.triangles[triangle], |index| {
            self.positions[index as usize]
        })
    }

    pub fn centroids(&self) -> Vec<Centroid> {
        let centroid = |triangle: usize| {
            (
                self.corners(triangle).into_iter().sum::<Vec3>() / 3.0,
                triangle as u32,
            )
        };
        (0..self.triangles.len())
            .into_par_iter()
            .map(centroid)
            .collect()
    }
}

/// A triangle mesh with one material. Each list of vertex attributes is empty, or as long as the
/// positions.
#[derive(Clone)]
pub struct Mesh {
    pub geometry: Arc<Geometry>,
    pub normals: Vec<Vec3>,
    /// The tangents, with the sign of the bitangent in w. Only a material with a normal map has
    /// them.
    pub tangents: Vec<Vec4>,
    pub uvs: [Vec<Vec2>; 2],
    pub colours: Vec<Vec4>,
    pub material: u32,
    pub bounds: Bounds,
    /// How many triangles the file gave, and how many of them had a non-finite corner.
    pub source_triangles: u64,
    pub dropped_triangles: u64,
}

impl Mesh {
    /// A cleaned mesh with no vertex attributes. The indices must be in range.
    pub fn from_triangles(positions: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Self {
        let mut mesh = Self::uncleaned(Geometry {
            positions,
            triangles,
        });
        mesh.clean();
        mesh
    }

    /// The same triangles with no attributes, in another material.
    #[cfg(feature = "play")]
    pub fn without_attributes(&self, material: u32) -> Self {
        Self {
            geometry: self.geometry.clone(),
            bounds: self.bounds,
            material,
            ..Self::uncleaned(Geometry::default())
        }
    }

    /// A mesh of only these triangles.
    #[cfg(feature = "play")]
    pub fn subset(&self, triangles: impl Iterator<Item = u32>) -> Self {
        fn pick<T: Copy>(values: &[T], used: &[u32]) -> Vec<T> {
            Vec::from_iter(
                used.iter()
                    .map_while(|&at| values.get(at as usize).copied()),
            )
        }

        let mut triangles =
            Vec::from_iter(triangles.map(|it| self.geometry.triangles[it as usize]));
        let used = compact_indices(&mut triangles);
        let positions = pick(&self.geometry.positions, &used);
        Self {
            normals: pick(&self.normals, &used),
            tangents: pick(&self.tangents, &used),
            uvs: self.uvs.each_ref().map(|uvs| pick(uvs, &used)),
            colours: pick(&self.colours, &used),
            material: self.material,
            ..Self::from_triangles(positions, triangles)
        }
    }

    /// A mesh that has no bounds until it is [cleaned](Self::clean).
    pub fn uncleaned(geometry: Geometry) -> Self {
        Self {
            source_triangles: geometry.triangles.len() as u64,
            geometry: Arc::new(geometry),
            normals: Vec::new(),
            tangents: Vec::new(),
            uvs: Default::default(),
            colours: Vec::new(),
            material: 0,
            bounds: Bounds::EMPTY,
            dropped_triangles: 0,
        }
    }

    /// Drops the triangles that have a non-finite corner and the unused vertices, and computes the
    /// bounds.
    pub fn clean(&mut self) {
        let Geometry {
            positions,
            triangles,
        } = Arc::make_mut(&mut self.geometry);
        let sane = |position: &Vec3| position.abs().cmple(Vec3::splat(MAX_COORDINATE)).all();
        if !positions.iter().all(sane) {
            let before = triangles.len();
            triangles.retain(|triangle| {
                triangle
                    .iter()
                    .all(|&index| sane(&positions[index as usize]))
            });
            self.dropped_triangles += (before - triangles.len()) as u64;
            for position in positions.iter_mut().filter(|position| !sane(position)) {
                *position = Vec3::ZERO;
            }
        }
        // Primitives may share one list of vertices, so only those in use count.
        let mut used = vec![false; positions.len()];
        for &index in triangles.as_flattened() {
            used[index as usize] = true;
        }
        let in_use = positions.iter().zip(&used).filter(|(_, used)| **used);
        self.bounds = Bounds::from_points(in_use.map(|(position, _)| *position));
        if used.contains(&false) {
            self.retain_vertices(&used);
        }
    }

    fn retain_vertices(&mut self, used: &[bool]) {
        fn keep<T>(values: &mut Vec<T>, used: &[bool]) {
            let mut used = used.iter();
            values.retain(|_| used.next() == Some(&true));
            values.shrink_to_fit();
        }
        let Geometry {
            positions,
            triangles,
        } = Arc::make_mut(&mut self.geometry);
        let mut new_index = Vec::with_capacity(used.len());
        let mut count = 0;
        for &is_used in used {
            new_index.push(count);
            count += u32::from(is_used);
        }
        for index in triangles.as_flattened_mut() {
            *index = new_index[*index as usize];
        }
        keep(positions, used);
        keep(&mut self.normals, used);
        keep(&mut self.tangents, used);
        keep(&mut self.colours, used);
        for uvs in &mut self.uvs {
            keep(uvs, used);
        }
    }

    /// Moves the vertices into world space, for a mesh that is used once.
    pub fn apply_transform(&mut self, world_from_mesh: Affine3A) {
        if world_from_mesh == Affine3A::IDENTITY {
            return;
        }
        self.transform_vertices(|_| world_from_mesh);
        if world_from_mesh.matrix3.determinant() < 0.0 {
            for triangle in &mut Arc::make_mut(&mut self.geometry).triangles {
                triangle.swap(1, 2);
            }
        }
        self.clean();
    }

    pub fn transform_vertices(&mut self, transform_of: impl Fn(usize) -> Affine3A) {
        for (index, position) in Arc::make_mut(&mut self.geometry)
            .positions
            .iter_mut()
            .enumerate()
        {
            let transform = transform_of(index);
            *position = transform.transform_point3(*position);
            if let Some(normal) = self.normals.get_mut(index) {
                *normal = (normal_matrix(&transform.matrix3) * *normal).normalize_or_zero();
            }
            if let Some(tangent) = self.tangents.get_mut(index) {
                let direction = transform
                    .transform_vector3(tangent.truncate())
                    .normalize_or_zero();
                *tangent = direction.extend(tangent.w * transform.matrix3.determinant().signum());
            }
        }
    }
}

/// Renumbers the vertices that the triangles use from 0, and returns their old indices.
pub fn compact_indices(triangles: &mut [[u32; 3]]) -> Vec<u32> {
    let mut used = triangles.as_flattened().to_vec();
    used.sort_unstable();
    used.dedup();
    for corner in triangles.as_flattened_mut() {
        *corner = used.partition_point(|index| index < corner) as u32;
    }
    used
}

/// The inverse transpose up to a positive factor, which also exists when an axis is scaled to
/// nothing.
fn normal_matrix(m: &Mat3A) -> Mat3A {
    let cofactors = Mat3A::from_cols(
        m.y_axis.cross(m.z_axis),
        m.z_axis.cross(m.x_axis),
        m.x_axis.cross(m.y_axis),
    );
    cofactors * m.x_axis.dot(cofactors.x_axis).signum()
}
