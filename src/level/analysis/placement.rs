//! Decodes the primitives of a [`PrimitiveList`], and places them in the world as meshes and
//! instances.

use std::sync::Arc;

use glam::{Affine3A, DAffine3, DVec3, Vec3};
use rayon::prelude::*;

use super::origin::choose_origin;
use super::primitive_list::{PrimitiveList, UsedPrimitive};
use super::scene::SceneNode;
use crate::error::Result;
use crate::level::imported::{
    ImportedMaterial, ImportedNode, PosedMesh, PrimitiveNeeds, primitive_location,
};
use crate::level::marks::Marks;
use crate::level::material::{Material, TextureSlot};
use crate::level::mesh::Mesh;
use crate::level::model::{Instance, Level};
use crate::level::options::LoadOptions;
use crate::level::origin::{rebase, rebase_offset};
use crate::progress::Progress;

const PRIMITIVES_PER_BATCH: usize = 4096;

/// One use of a mesh.
struct MeshUse {
    /// The index of a scene node.
    node: usize,
    site_from_mesh: DAffine3,
    tint: Vec3,
}

/// A primitive that has been decoded, and is still in its local space.
struct DecodedPrimitive {
    /// The mesh, which is not shared yet.
    mesh: Arc<Mesh>,
    uses: Vec<MeshUse>,
    marks: Marks,
    /// The indices by which messages name the primitive.
    indices: [u32; 2],
    warnings: Vec<String>,
}

pub struct Placer<'a, 'file> {
    pub nodes: &'a [ImportedNode<'file>],
    pub materials: &'a [ImportedMaterial],
    pub scene_nodes: &'a [SceneNode],
    pub site_from_scene: DAffine3,
    pub options: &'a LoadOptions,
    pub progress: &'a Progress,
}

impl Placer<'_, '_> {
    /// Every copy that these scene nodes make of their mesh.
    fn mesh_uses(&self, users: &[usize], warnings: &mut Vec<String>) -> Result<Vec<MeshUse>> {
        let mut uses = Vec::with_capacity(users.len());
        for &node in users {
            let SceneNode {
                source,
                site_from_node,
                ..
            } = self.scene_nodes[node];
            let Some(copies) = &self.nodes[source].copies else {
                uses.push(MeshUse {
                    node,
                    site_from_mesh: site_from_node,
                    tint: Vec3::ONE,
                });
                continue;
            };
            uses.extend((copies.read)(warnings)?.into_iter().map(|copy| MeshUse {
                node,
                site_from_mesh: site_from_node * copy.node_from_mesh,
                tint: copy.tint.max(Vec3::ZERO).min(Vec3::ONE),
            }));
        }
        Ok(uses)
    }

    fn decode(&self, used: UsedPrimitive, materials: &[Material]) -> Result<DecodedPrimitive> {
        self.progress.checkpoint()?;
        let mut warnings = Vec::new();
        let mut uses = self.mesh_uses(&used.users, &mut warnings)?;

        // The last material is the one for primitives that name none.
        let fallback = materials.len() - 1;
        let material = used
            .material
            .and_then(|index| self.materials.get(index as usize));
        let material = material.map_or(fallback, |material| material.distinct_index as usize);
        let needs = PrimitiveNeeds {
            tangents: self.options.textures
                && materials[material].texture(TextureSlot::Normal).is_some(),
        };
        let PosedMesh {
            mut mesh,
            scene_from_mesh,
        } = (used.decode)(needs, &mut warnings)?;
        mesh.material = material as u32;
        if !self.options.is_for_drawing() {
            (mesh.normals, mesh.tangents, mesh.uvs) = Default::default();
        }
        if let Some(scene_from_mesh) = scene_from_mesh {
            for mesh_use in &mut uses {
                mesh_use.site_from_mesh = self.site_from_scene * scene_from_mesh;
            }
        }
        self.progress.advance();
        let mut unplaced = DecodedPrimitive {
            mesh: Arc::new(mesh),
            uses,
            marks: used.marks,
            indices: used.indices,
            warnings,
        };
        if self.options.near_origin {
            unplaced.rebase_if_far();
        }
        Ok(unplaced)
    }

    fn place(&self, index: usize, decoded: &mut DecodedPrimitive, origin: DVec3) -> Vec<Instance> {
        let DecodedPrimitive {
            mesh, uses, marks, ..
        } = decoded;
        let mesh = Arc::make_mut(mesh);
        // A mesh that is used once is cheaper to query and to draw in world space.
        let is_baked = uses.len() == 1;
        if is_baked {
            mesh.apply_transform(rebase(origin, uses[0].site_from_mesh));
        }
        let mut instances = Vec::with_capacity(uses.len());
        if mesh.bounds.is_empty() {
            return instances;
        }
        for mesh_use in std::mem::take(uses) {
            let world_from_mesh = if is_baked {
                Affine3A::IDENTITY
            } else {
                rebase(origin, mesh_use.site_from_mesh)
            };
            let Some(instance) = Instance::new(mesh, index, mesh_use.node, world_from_mesh) else {
                mesh.dropped_triangles += mesh.source_triangles;
                continue;
            };
            let marks = self.scene_nodes[mesh_use.node].marks.combine(*marks);
            instances.push(Instance {
                solid: !marks.contains(Marks::NOT_SOLID),
                drawn: !marks.intersects(Marks::NOT_DRAWN | Marks::NAV_MESH),
                no_teleport: marks.contains(Marks::NO_TELEPORT),
                ladder: marks.contains(Marks::LADDER),
                nav_mesh: marks.contains(Marks::NAV_MESH) && !marks.contains(Marks::NOT_DRAWN),
                tint: mesh_use.tint,
                ..instance
            });
        }
        instances
    }

    /// Fills in the level's origin, meshes and instances. Its materials must have been read.
    pub fn place_all(&self, list: PrimitiveList, level: &mut Level) -> Result<()> {
        self.progress.add_total(list.primitives.len());
        let decoded: Vec<_> = list
            .primitives
            .into_par_iter()
            .map(|used| self.decode(used, &level.materials))
            .collect();
        // Collected in a second step, so that of several errors it is always the first that is
        // reported.
        let mut decoded = decoded.into_iter().collect::<Result<Vec<_>>>()?;
        if self.options.near_origin {
            let mut nodes = self.scene_nodes.iter();
            let spawn = nodes.find(|node| node.marks.contains(Marks::SPAWN));
            let start = self
                .options
                .start
                .or(spawn.map(|node| node.site_from_node.translation));
            level.origin = choose_origin(
                decoded
                    .iter()
                    .flat_map(DecodedPrimitive::weighted_centres)
                    .collect(),
                start,
            );
        }
        let triangles_of = |it: &DecodedPrimitive| it.mesh.source_triangles * it.uses.len() as u64;
        level.triangles = list.excluded_triangles + decoded.iter().map(triangles_of).sum::<u64>();
        // In batches, so that the instances are not in memory twice.
        for (batch, unplaced) in decoded.chunks_mut(PRIMITIVES_PER_BATCH).enumerate() {
            let first = batch * PRIMITIVES_PER_BATCH;
            let place = |(index, unplaced)| self.place(first + index, unplaced, level.origin);
            let placed: Vec<_> = unplaced.par_iter_mut().enumerate().map(place).collect();
            level.instances.extend(placed.into_iter().flatten());
        }
        for DecodedPrimitive {
            mesh,
            indices,
            warnings,
            ..
        } in decoded
        {
            level.warnings.extend(warnings);
            if mesh.dropped_triangles > 0 {
                level.warnings.push(format!(
                    "{}: dropped {} triangles with a non-finite vertex",
                    primitive_location(indices),
                    mesh.dropped_triangles
                ));
            }
            level.meshes.push(mesh);
        }
        Ok(())
    }
}

impl DecodedPrimitive {
    /// Moves map coordinates out of the vertices and into the transforms, which are in f64.
    fn rebase_if_far(&mut self) {
        let pivot = rebase_offset(self.mesh.bounds.centre().as_dvec3()).as_vec3();
        if pivot == Vec3::ZERO {
            return;
        }
        Arc::make_mut(&mut self.mesh).apply_transform(Affine3A::from_translation(-pivot));
        for mesh_use in &mut self.uses {
            mesh_use.site_from_mesh *= DAffine3::from_translation(pivot.as_dvec3());
        }
    }

    /// The centre in the site, and the triangle count, of each use.
    fn weighted_centres(&self) -> impl Iterator<Item = (DVec3, u64)> {
        let centre = self.mesh.bounds.centre().as_dvec3();
        let triangles = self.mesh.geometry.triangles.len() as u64;
        self.uses
            .iter()
            .map(move |mesh_use| (mesh_use.site_from_mesh.transform_point3(centre), triangles))
    }
}
