//! Decodes the primitives of a [`PrimitiveList`], and places them in the world as meshes and
//! instances.

use std::sync::Arc;

use glam::{Affine3A, DAffine3, DVec3, DVec4, Mat4, Vec3, Vec4};
use rayon::prelude::*;

use super::accessor::{GltfData, Selection};
use super::errors::{invalid_gltf, lookup};
use super::hierarchy::{Hierarchy, affine_from_columns, compose_trs};
use super::lenient_json::lookup_parsed;
use super::markup::Marks;
use super::material::{Material, TextureSlot};
use super::mesh::Mesh;
use super::model::{Instance, Level};
use super::options::LoadOptions;
use super::origin::{self, rebase, rebase_offset};
use super::primitive::{self, DecodeOptions, UNPOSED_WARNING, or_warn};
use super::primitive_list::{GpuInstancing, PosedPrimitive, PrimitiveList};
use super::scene;
use crate::error::Result;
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
    warnings: Vec<String>,
}

fn read_tints(
    data: &GltfData,
    accessor: Option<usize>,
    count: usize,
    location: &str,
) -> Result<Vec<[f32; 3]>> {
    let Some(accessor) = accessor else {
        return Ok(Vec::new());
    };
    let layout = data.layout(accessor, location)?;
    if layout.width < 3 || layout.count < count {
        return Err(invalid_gltf(
            location,
            "_COLOR_0 does not fit the instances",
        ));
    }
    data.read_floats(accessor, layout.as_normalized(), Selection::All)
}

/// The copies that one scene node makes of its mesh.
fn mesh_uses(
    primitives: &PrimitiveList,
    user: usize,
    warnings: &mut Vec<String>,
) -> Result<Vec<MeshUse>> {
    let data = primitives.data;
    let scene_node = &primitives.scene_nodes[user];
    let Some(instancing) = GpuInstancing::read(&data.document.nodes[scene_node.source]) else {
        return Ok(vec![MeshUse {
            node: user,
            site_from_mesh: scene_node.site_from_node,
            tint: Vec3::ONE,
        }]);
    };
    let location = format!("nodes[{}]", scene_node.source);
    let (count, longest) = instancing.lengths(data, &location)?;
    if count < longest {
        warnings.push(format!(
            "{location}: has instance attributes of different lengths; \
            {count} of {longest} copies are placed"
        ));
    }
    let scales = instancing
        .scale
        .map(|at| data.read_exact(at, &location))
        .transpose()?;
    let rotations = instancing
        .rotation
        .map(|at| data.read_exact(at, &location))
        .transpose()?;
    let translations = instancing
        .translation
        .map(|at| data.read_exact(at, &location))
        .transpose()?;
    let tints = or_warn(
        read_tints(data, instancing.colour, count, &location),
        "drawn without it",
        warnings,
    )?;
    let copy = |index: usize| {
        let node_from_mesh = compose_trs(
            scales
                .as_ref()
                .map_or(DVec3::ONE, |all| Vec3::from_array(all[index]).as_dvec3()),
            rotations
                .as_ref()
                .map_or(DVec4::W, |all| Vec4::from_array(all[index]).as_dvec4()),
            translations
                .as_ref()
                .map_or(DVec3::ZERO, |all| Vec3::from_array(all[index]).as_dvec3()),
        );
        let tint = tints.get(index).map_or(Vec3::ONE, |&tint| Vec3::from(tint));
        MeshUse {
            node: user,
            site_from_mesh: scene_node.site_from_node * node_from_mesh,
            tint: tint.max(Vec3::ZERO).min(Vec3::ONE),
        }
    };
    Ok((0..count).map(copy).collect())
}

pub struct Placer<'a> {
    pub list: &'a PrimitiveList<'a>,
    pub hierarchy: &'a Hierarchy,
    pub options: &'a LoadOptions,
    pub progress: &'a Progress,
}

impl Placer<'_> {
    /// For each joint of the primitive's skin, the transform from its bind pose into the site.
    fn joint_matrices(&self, posed: &PosedPrimitive) -> Result<Vec<DAffine3>> {
        let Some(index) = posed.skin else {
            return Ok(Vec::new());
        };
        let data = self.list.data;
        let document = data.document;
        let location = format!("skins[{index}]");
        let skin = lookup_parsed(&document.skins, "skins", index, posed.location())?;
        let mut inverse_binds = Vec::new();
        if let Some(accessor) = skin.inverse_bind_matrices {
            inverse_binds = data.read_exact::<16>(accessor.value(), &location)?;
        }
        let site_from_file = scene::site_from_file(document, self.options);
        let mut joints = Vec::new();
        for (slot, node) in skin.joints.iter().enumerate() {
            lookup(&document.nodes, "nodes", node.value(), &location)?;
            let joint_from_bind = inverse_binds
                .get(slot)
                .map_or(DAffine3::IDENTITY, |columns| {
                    affine_from_columns(columns.map(f64::from))
                });
            let file_from_joint = self.hierarchy.file_from_node(&document.nodes, node.value());
            joints.push(site_from_file * file_from_joint * joint_from_bind);
        }
        Ok(joints)
    }

    fn decode(&self, posed: &PosedPrimitive, materials: &[Material]) -> Result<DecodedPrimitive> {
        self.progress.checkpoint()?;
        let mut warnings = Vec::new();
        let mut uses = Vec::with_capacity(posed.users.len());
        for &user in &posed.users {
            uses.extend(mesh_uses(self.list, user, &mut warnings)?);
        }
        let joints = or_warn(self.joint_matrices(posed), UNPOSED_WARNING, &mut warnings)?;
        let joint_offset = joints
            .first()
            .map_or(DVec3::ZERO, |joint| rebase_offset(joint.translation));
        let world_from_bind: Vec<Mat4> = joints
            .iter()
            .map(|&joint| rebase(joint_offset, joint).into())
            .collect();

        // The last material is the one for primitives that name none.
        let fallback = materials.len() - 1;
        let named = posed.primitive.material;
        let in_file = &self.list.data.document.materials.all;
        let material = named.and_then(|index| in_file.get(index as usize));
        let material = material.map_or(fallback, |material| material.distinct_index as usize);
        let decode_options = DecodeOptions {
            morph_weights: posed.morph_weights,
            world_from_bind: &world_from_bind,
            needs_tangents: self.options.textures
                && materials[material].texture(TextureSlot::Normal).is_some(),
        };
        let (mut mesh, is_skinned) = primitive::decode(
            self.list.data,
            posed.primitive,
            posed.counts,
            &decode_options,
            &posed.location(),
            &mut warnings,
        )?;
        mesh.material = material as u32;
        if !self.options.is_for_drawing() {
            (mesh.normals, mesh.tangents, mesh.uvs) = Default::default();
        }
        // A skinned mesh follows its joints alone.
        if is_skinned {
            for mesh_use in &mut uses {
                mesh_use.site_from_mesh = DAffine3::from_translation(joint_offset);
            }
        }
        self.progress.advance();
        let mut unplaced = DecodedPrimitive {
            mesh: Arc::new(mesh),
            uses,
            marks: posed.marks,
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
            let marks = self.list.scene_nodes[mesh_use.node].marks.combine(*marks);
            instances.push(Instance {
                solid: !marks.contains(Marks::NOT_SOLID),
                drawn: !marks.intersects(Marks::NOT_DRAWN | Marks::NAV_MESH),
                no_teleport: marks.contains(Marks::NO_TELEPORT),
                nav_mesh: marks.contains(Marks::NAV_MESH) && !marks.contains(Marks::NOT_DRAWN),
                tint: mesh_use.tint,
                ..instance
            });
        }
        instances
    }

    /// Fills in the level's origin, meshes and instances. Its materials must have been read.
    pub fn place_all(&self, level: &mut Level) -> Result<()> {
        let primitives = &self.list.primitives;
        self.progress.add_total(primitives.len());
        let decoded: Vec<_> = primitives
            .par_iter()
            .map(|posed| self.decode(posed, &level.materials))
            .collect();
        // Collected in a second step, so that of several errors it is always the first that is
        // reported.
        let mut decoded = decoded.into_iter().collect::<Result<Vec<_>>>()?;
        if self.options.near_origin {
            let mut nodes = self.list.scene_nodes.iter();
            let spawn = nodes.find(|node| node.marks.contains(Marks::SPAWN));
            let start = self
                .options
                .start
                .or(spawn.map(|node| node.site_from_node.translation));
            level.origin = origin::choose_origin(
                decoded
                    .iter()
                    .flat_map(DecodedPrimitive::weighted_centres)
                    .collect(),
                start,
            );
        }
        let triangles_of = |it: &DecodedPrimitive| it.mesh.source_triangles * it.uses.len() as u64;
        level.triangles =
            self.list.excluded_triangles + decoded.iter().map(triangles_of).sum::<u64>();
        // In batches, so that the instances are not in memory twice.
        for (batch, unplaced) in decoded.chunks_mut(PRIMITIVES_PER_BATCH).enumerate() {
            let first = batch * PRIMITIVES_PER_BATCH;
            let place = |(index, unplaced)| self.place(first + index, unplaced, level.origin);
            let placed: Vec<_> = unplaced.par_iter_mut().enumerate().map(place).collect();
            level.instances.extend(placed.into_iter().flatten());
        }
        for (posed, DecodedPrimitive { mesh, warnings, .. }) in primitives.iter().zip(decoded) {
            level.warnings.extend(warnings);
            if mesh.dropped_triangles > 0 {
                level.warnings.push(format!(
                    "{}: dropped {} triangles with a non-finite vertex",
                    posed.location(),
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
