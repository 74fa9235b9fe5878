//! Imports meshes: a primitive for each material, which is triangulated when the level asks for it.

use std::collections::HashMap;

use glam::{DAffine3, DVec3, Vec2, Vec3, Vec4};
use ufbx::{AllocatorOpts, Node, SceneRoot, VertexStream};

use super::convert::{affine, point, vec3, vec4};
use crate::error::Result;
use crate::level::imported::{
    Copies, ImportedMesh, ImportedNode, ImportedPrimitive, MeshCopy, PosedMesh,
};
use crate::level::io::errors::{EXPORT_AGAIN, broken_file, catch_panic};
use crate::level::mesh::{Geometry, Mesh};
use crate::level::origin::rebase_offset;

/// A corner of a triangle. Equal ones are welded by their bytes, so it must have no padding.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Vertex {
    colour: Vec4,
    position: Vec3,
    normal: Vec3,
    uv: Vec2,
}

/// The faces of a mesh that have one material.
#[derive(Clone, Copy)]
struct Part {
    mesh: usize,
    index: usize,
    /// What is subtracted from the vertices, so that map coordinates survive as f32.
    pivot: DVec3,
    /// Under a texture, vertex colours are nearly always masks for a game's shader.
    uses_colours: bool,
}

impl Part {
    fn vertex(&self, mesh: &ufbx::Mesh, corner: usize) -> Vertex {
        let mut vertex = Vertex {
            position: (point(mesh.skinned_position[corner]) - self.pivot).as_vec3(),
            ..Vertex::default()
        };
        if mesh.skinned_normal.exists {
            vertex.normal = vec3(mesh.skinned_normal[corner]).normalize_or_zero();
        }
        if mesh.vertex_uv.exists {
            // V points up here, and down in our images.
            let uv = mesh.vertex_uv[corner];
            vertex.uv = Vec2::new(uv.x as f32, 1.0 - uv.y as f32);
        }
        if self.uses_colours {
            vertex.colour = vec4(mesh.vertex_color[corner])
                .max(Vec4::ZERO)
                .min(Vec4::ONE)
                .with_w(1.0);
        }
        vertex
    }

    fn decode(&self, file: &SceneRoot) -> Result<PosedMesh> {
        let source = &file.meshes[self.mesh];
        let part = &source.material_parts[self.index];
        let mut vertices = Vec::with_capacity(3 * part.num_triangles);
        let mut corners = vec![0; 3 * source.max_face_triangles];
        for &face in &part.face_indices {
            let count = source.triangulate_face(&mut corners, source.faces[face as usize]);
            let corners = corners[..3 * count as usize].iter();
            vertices.extend(corners.map(|&corner| self.vertex(source, corner as usize)));
        }
        let mut indices = vec![0; vertices.len()];
        let streams = &mut [VertexStream::new(&mut vertices)];
        let distinct = ufbx::generate_indices(streams, &mut indices, AllocatorOpts::default())
            .map_err(|error| broken_file(error.description, EXPORT_AGAIN))?;
        let vertices = vertices[..distinct].iter();

        let mut mesh = Mesh::uncleaned(Geometry {
            positions: vertices.clone().map(|it| it.position).collect(),
            triangles: indices.as_chunks().0.to_vec(),
        });
        if vertices.clone().any(|it| it.normal != Vec3::ZERO) {
            mesh.normals = vertices.clone().map(|it| it.normal).collect();
        }
        if source.vertex_uv.exists {
            mesh.uvs[0] = vertices.clone().map(|it| it.uv).collect();
        }
        if self.uses_colours {
            mesh.colours = vertices.map(|it| it.colour).collect();
        }
        mesh.clean();
        let is_skinned = !source.skinned_is_local;
        Ok(PosedMesh {
            mesh,
            scene_from_mesh: is_skinned.then(|| DAffine3::from_translation(self.pivot)),
        })
    }
}

/// Imports each mesh once for each list of materials that its nodes give it.
pub struct MeshImporter<'f> {
    file: &'f SceneRoot,
    imported: HashMap<(u32, Vec<u32>), usize>,
}

impl<'f> MeshImporter<'f> {
    pub fn new(file: &'f SceneRoot) -> Self {
        Self {
            file,
            imported: HashMap::new(),
        }
    }

    fn import<'a>(&self, mesh: &ufbx::Mesh, node: &Node, pivot: DVec3) -> ImportedMesh<'a> {
        let parts = mesh.material_parts.iter().enumerate();
        let parts = parts.filter(|(_, part)| part.num_triangles > 0);
        let primitives = parts.map(|(index, faces)| {
            let material = node.materials.get(index);
            let is_textured = material.is_some_and(|it| it.pbr.base_color.texture.is_some());
            let part = Part {
                mesh: mesh.element.typed_id as usize,
                index,
                pivot,
                uses_colours: mesh.vertex_color.exists && !is_textured,
            };
            let file = self.file.clone();
            let triangles = faces.num_triangles as u64;
            ImportedPrimitive {
                material: Some(
                    material.map_or(self.file.materials.len() as u32, |it| it.element.typed_id),
                ),
                indices_in_file: None,
                triangles,
                decoded_bytes: triangles * (size_of::<Vertex>() + size_of::<[u32; 3]>()) as u64,
                decode: Box::new(move |_, _| catch_panic("a mesh", || part.decode(&file))),
            }
        });
        ImportedMesh {
            name: (*mesh.element.name).into(),
            primitives: primitives.collect(),
        }
    }

    /// Gives a node its mesh, which is added to `meshes` if it is new.
    pub fn attach(
        &mut self,
        node: &Node,
        imported: &mut ImportedNode,
        meshes: &mut Vec<ImportedMesh>,
    ) {
        let Some(mesh) = &node.mesh else { return };
        let first = mesh
            .skinned_position
            .values
            .first()
            .copied()
            .map(point)
            .unwrap_or_default();
        let is_far = rebase_offset(first * self.file.metadata.root_scale) != DVec3::ZERO;
        let pivot = if is_far && first.is_finite() {
            first.round()
        } else {
            DVec3::ZERO
        };

        let materials = node
            .materials
            .iter()
            .map(|material| material.element.typed_id);
        let key = (mesh.element.typed_id, materials.collect());
        let index = self.imported.get(&key).copied().unwrap_or_else(|| {
            meshes.push(self.import(mesh, node, pivot));
            meshes.len() - 1
        });
        self.imported.insert(key, index);
        imported.mesh = Some(index);

        // FBX's "geometric transform" moves a node's mesh and not its children, as a copy's does.
        let node_from_mesh = affine(&node.geometry_to_node) * DAffine3::from_translation(pivot);
        if node_from_mesh != DAffine3::IDENTITY {
            imported.copies = Some(Box::new(Copies {
                max_count: 1,
                read: Box::new(move |_| {
                    Ok(vec![MeshCopy {
                        node_from_mesh,
                        tint: Vec3::ONE,
                    }])
                }),
            }));
        }
    }
}
