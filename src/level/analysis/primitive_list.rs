//! Finds which primitives the scene's nodes use, counting against the limits before anything is
//! decoded.

use std::ops::Range;

use super::mark_rules::MarkRules;
use super::scene::SceneNode;
use crate::error::Result;
use crate::level::imported::{DecodePrimitive, ImportedMaterial, ImportedMesh, ImportedScene};
use crate::level::io::limits;
use crate::level::marks::Marks;
use crate::level::model::Instance;
use crate::level::pattern::List;
use crate::memory;

/// About how many bytes a loaded level takes, with its BVHs, for each byte of its geometry.
const MEMORY_PER_GEOMETRY_BYTE: u64 = 4;

/// One primitive, and the scene nodes that use it.
pub struct UsedPrimitive<'a> {
    pub decode: DecodePrimitive<'a>,
    pub material: Option<u32>,
    /// The index of the primitive's mesh, and its own index in that mesh, for messages.
    pub indices: [u32; 2],
    triangles: u64,
    /// The marks from the names of its mesh and its material.
    pub marks: Marks,
    pub users: Vec<usize>,
}

/// The primitives that the level uses, counted against the limits but not yet decoded.
#[derive(Default)]
pub struct PrimitiveList<'a> {
    pub primitives: Vec<UsedPrimitive<'a>>,
    /// How many triangles are left out because of their marks.
    pub excluded_triangles: u64,
    /// About how many bytes the primitives and their instances will take.
    bytes: u64,
}

impl<'a> PrimitiveList<'a> {
    /// Takes all primitives out of the scene, and keeps those that the level uses.
    pub fn take_from(
        imported: &mut ImportedScene<'a>,
        scene_nodes: &[SceneNode],
        rules: &MarkRules,
    ) -> Result<Self> {
        let mut list = Self::default();
        let triangles_of =
            |mesh: &ImportedMesh| mesh.primitives.iter().map(|it| it.triangles).sum();
        let mesh_triangles: Vec<u64> = imported.meshes.iter().map(triangles_of).collect();
        // Where each mesh's primitives are in the list, once a node has used it.
        let mut ranges: Vec<Option<Range<usize>>> = vec![None; imported.meshes.len()];
        let mut triangles = 0u64;
        let mut uses = Vec::new();
        for (user, scene_node) in scene_nodes.iter().enumerate() {
            let node = &imported.nodes[scene_node.source];
            let Some(mesh) = node.mesh else {
                continue;
            };
            let range = if scene_node.marks.excludes_mesh() {
                0..0
            } else {
                let add = || list.add(&mut imported.meshes[mesh], mesh, &imported.materials, rules);
                ranges[mesh].get_or_insert_with(add).clone()
            };
            let copies = node.copies.as_ref().map_or(1, |copies| copies.max_count);
            triangles = triangles.saturating_add(mesh_triangles[mesh].saturating_mul(copies));
            list.bytes += copies * (range.len() * size_of::<Instance>()) as u64;
            let location = format_args!("nodes[{}]", scene_node.source);
            limits::TRIANGLES.check(triangles, location)?;
            limits::GEOMETRY_BYTES.check(list.bytes, location)?;
            let included: u64 = list.primitives[range.clone()]
                .iter()
                .map(|used| used.triangles)
                .sum();
            list.excluded_triangles += (mesh_triangles[mesh] - included) * copies;
            uses.push((user, range));
        }
        // The closures of unused primitives would keep the reader's data alive.
        for mesh in &mut imported.meshes {
            mesh.primitives = Vec::new();
        }
        memory::check_available(MEMORY_PER_GEOMETRY_BYTE * list.bytes)
            .map_err(|error| error.at("meshes"))?;
        for (user, range) in uses {
            for used in &mut list.primitives[range] {
                used.users.push(user);
            }
        }
        Ok(list)
    }

    /// Adds the primitives of the mesh `index` that no name excludes, and returns where they are.
    fn add(
        &mut self,
        mesh: &mut ImportedMesh<'a>,
        index: usize,
        materials: &[ImportedMaterial],
        rules: &MarkRules,
    ) -> Range<usize> {
        let first = self.primitives.len();
        let mesh_marks = rules.resource_marks(List::Meshes, index, &mesh.name);
        for (number, primitive) in std::mem::take(&mut mesh.primitives).into_iter().enumerate() {
            let material_marks = primitive.material.and_then(|at| {
                let name = &materials.get(at as usize)?.name;
                Some(rules.resource_marks(List::Materials, at as usize, name))
            });
            let marks = mesh_marks | material_marks.unwrap_or_default();
            if marks.excludes_mesh() {
                continue;
            }
            self.bytes += primitive.decoded_bytes;
            self.primitives.push(UsedPrimitive {
                decode: primitive.decode,
                material: primitive.material,
                indices: primitive
                    .indices_in_file
                    .unwrap_or([index as u32, number as u32]),
                triangles: primitive.triangles,
                marks,
                users: Vec::with_capacity(1),
            });
        }
        first..self.primitives.len()
    }

    /// The indices of the materials that the listed primitives name.
    pub fn materials(&self) -> impl Iterator<Item = usize> {
        self.primitives
            .iter()
            .filter_map(|used| used.material)
            .map(|index| index as usize)
    }
}
