//! Decodes the primitives of a [`PrimitiveList`], and places them in the world as meshes and
//! instances.

use std::sync::Arc;

use glam::{Affine3A, DAffine3, DVec3, DVec4, Mat4, Vec3, Vec4};
use rayon::prelude::*;

use super::accessor::{Data, Wanted};
use super::fault::{broken, item};
use super::hierarchy::{Hierarchy, affine, compose};
use super::instances::{Instancing, Inventory, PosedPrimitive};
use super::leniency::listed;
use super::markup::Marks;
use super::material::{Map, Material};
use super::mesh::Mesh;
use super::model::{Instance, Level};
use super::options::LoadOptions;
use super::origin::{self, far_part, into_world};
use super::primitive::{self, Posing, UNPOSED, or_warn};
use super::scene;
use crate::error::Result;
use crate::progress::Progress;

const PARTS_AT_ONCE: usize = 4096;

/// One use of a mesh.
struct MeshUse {
    /// The index of a scene node.
    user: usize,
    site_from_mesh: DAffine3,
    tint: Vec3,
}

/// A primitive that has been decoded, and is still in its local space.
struct Unplaced {
    /// The mesh, which is not shared yet.
    mesh: Arc<Mesh>,
    uses: Vec<MeshUse>,
    marks: Marks,
    warnings: Vec<String>,
}

fn tints(
    data: &Data,
    accessor: Option<usize>,
    count: usize,
    location: &str,
) -> Result<Vec<[f32; 3]>> {
    let Some(accessor) = accessor else {
        return Ok(Vec::new());
    };
    let layout = data.layout(accessor, location)?;
    if layout.width < 3 || layout.count < count {
        return Err(broken(location, "_COLOR_0 does not fit the instances"));
    }
    data.floats(accessor, layout.as_fraction(), Wanted::All)
}

/// The copies that one scene node makes of its mesh.
fn uses_by(
    primitives: &Inventory,
    user: usize,
    warnings: &mut Vec<String>,
) -> Result<Vec<MeshUse>> {
    let data = primitives.data;
    let scene_node = &primitives.scene_nodes[user];
    let Some(instancing) = Instancing::of(&data.document.nodes[scene_node.source]) else {
        return Ok(vec![MeshUse {
            user,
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
        .map(|at| data.exactly(at, &location))
        .transpose()?;
    let rotations = instancing
        .rotation
        .map(|at| data.exactly(at, &location))
        .transpose()?;
    let translations = instancing
        .translation
        .map(|at| data.exactly(at, &location))
        .transpose()?;
    let tints = or_warn(
        tints(data, instancing.colour, count, &location),
        "drawn without it",
        warnings,
    )?;
    let copy = |index: usize| {
        let node_from_mesh = compose(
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
            user,
            site_from_mesh: scene_node.site_from_node * node_from_mesh,
            tint: tint.max(Vec3::ZERO).min(Vec3::ONE),
        }
    };
    Ok((0..count).map(copy).collect())
}

pub struct Placer<'a> {
    pub inventory: &'a Inventory<'a>,
    pub hierarchy: &'a Hierarchy,
    pub options: &'a LoadOptions,
    pub progress: &'a Progress,
}

impl Placer<'_> {
    /// For each joint of the primitive's skin, the transform from its bind pose into the site.
    fn joints(&self, posed: &PosedPrimitive) -> Result<Vec<DAffine3>> {
        let Some(index) = posed.skin else {
            return Ok(Vec::new());
        };
        let data = self.inventory.data;
        let document = data.document;
        let location = format!("skins[{index}]");
        let skin = listed(&document.skins, "skins", index, posed.place())?;
        let mut inverse_binds = Vec::new();
        if let Some(accessor) = skin.inverse_bind_matrices {
            inverse_binds = data.exactly::<16>(accessor.value(), &location)?;
        }
        let site_from_file = scene::site_from_file(document, self.options);
        let mut joints = Vec::new();
        for (slot, node) in skin.joints.iter().enumerate() {
            item(&document.nodes, "nodes", node.value(), &location)?;
            let joint_from_bind = inverse_binds
                .get(slot)
                .map_or(DAffine3::IDENTITY, |columns| affine(columns.map(f64::from)));
            let file_from_joint = self.hierarchy.file_from_node(&document.nodes, node.value());
            joints.push(site_from_file * file_from_joint * joint_from_bind);
        }
        Ok(joints)
    }

    fn decode(&self, posed: &PosedPrimitive, materials: &[Material]) -> Result<Unplaced> {
        self.progress.go_on()?;
        let mut warnings = Vec::new();
        let mut uses = Vec::with_capacity(posed.users.len());
        for &user in &posed.users {
            uses.extend(uses_by(self.inventory, user, &mut warnings)?);
        }
        let joints = or_warn(self.joints(posed), UNPOSED, &mut warnings)?;
        let joint_offset = joints
            .first()
            .map_or(DVec3::ZERO, |joint| far_part(joint.translation));
        let world_from_bind: Vec<Mat4> = joints
            .iter()
            .map(|&joint| into_world(joint_offset, joint).into())
            .collect();

        // The last material is the one for primitives that name none.
        let fallback = materials.len() - 1;
        let named = posed.primitive.material;
        let in_file = &self.inventory.data.document.materials.all;
        let material = named.and_then(|index| in_file.get(index as usize));
        let material = material.map_or(fallback, |material| material.number as usize);
        let decode_options = Posing {
            morph_weights: posed.morph_weights,
            world_from_bind: &world_from_bind,
            needs_tangents: self.options.textures
                && materials[material].texture(Map::Normal).is_some(),
        };
        let (mut mesh, is_skinned) = primitive::decode(
            self.inventory.data,
            posed.primitive,
            posed.claim,
            &decode_options,
            &posed.place(),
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
        let mut unplaced = Unplaced {
            mesh: Arc::new(mesh),
            uses,
            marks: posed.marks,
            warnings,
        };
        if self.options.near_origin {
            unplaced.centre_if_far();
        }
        Ok(unplaced)
    }

    fn place(&self, index: usize, decoded: &mut Unplaced, origin: DVec3) -> Vec<Instance> {
        let Unplaced {
            mesh, uses, marks, ..
        } = decoded;
        let mesh = Arc::make_mut(mesh);
        // A mesh that is used once is cheaper to query and to draw in world space.
        let is_baked = uses.len() == 1;
        if is_baked {
            mesh.bake(into_world(origin, uses[0].site_from_mesh));
        }
        let mut instances = Vec::with_capacity(uses.len());
        if mesh.bounds.is_empty() {
            return instances;
        }
        for mesh_use in std::mem::take(uses) {
            let world_from_mesh = if is_baked {
                Affine3A::IDENTITY
            } else {
                into_world(origin, mesh_use.site_from_mesh)
            };
            let Some(instance) = Instance::of(mesh, index, mesh_use.user, world_from_mesh) else {
                mesh.dropped += mesh.given;
                continue;
            };
            let marks = self.inventory.scene_nodes[mesh_use.user]
                .marks
                .with_those_of(*marks);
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
        let primitives = &self.inventory.parts;
        self.progress.expect(primitives.len());
        let decoded: Vec<_> = primitives
            .par_iter()
            .map(|posed| self.decode(posed, &level.materials))
            .collect();
        // Collected in a second step, so that of several errors it is always the first that is
        // reported.
        let mut decoded = decoded.into_iter().collect::<Result<Vec<_>>>()?;
        if self.options.near_origin {
            let mut nodes = self.inventory.scene_nodes.iter();
            let spawn = nodes.find(|node| node.marks.contains(Marks::SPAWN));
            let start = self
                .options
                .start
                .or(spawn.map(|node| node.site_from_node.translation));
            level.origin =
                origin::for_objects(decoded.iter().flat_map(Unplaced::objects).collect(), start);
        }
        let triangles_of = |it: &Unplaced| it.mesh.given * it.uses.len() as u64;
        level.triangles =
            self.inventory.absent_triangles + decoded.iter().map(triangles_of).sum::<u64>();
        // In batches, so that the instances are not in memory twice.
        for (batch, unplaced) in decoded.chunks_mut(PARTS_AT_ONCE).enumerate() {
            let first = batch * PARTS_AT_ONCE;
            let place = |(index, unplaced)| self.place(first + index, unplaced, level.origin);
            let placed: Vec<_> = unplaced.par_iter_mut().enumerate().map(place).collect();
            level.instances.extend(placed.into_iter().flatten());
        }
        for (posed, Unplaced { mesh, warnings, .. }) in primitives.iter().zip(decoded) {
            level.warnings.extend(warnings);
            if mesh.dropped > 0 {
                level.warnings.push(format!(
                    "{}: dropped {} triangles with a non-finite vertex",
                    posed.place(),
                    mesh.dropped
                ));
            }
            level.meshes.push(mesh);
        }
        Ok(())
    }
}

impl Unplaced {
    /// Moves map coordinates out of the vertices and into the transforms, which are in f64.
    fn centre_if_far(&mut self) {
        let pivot = far_part(self.mesh.bounds.centre().as_dvec3()).as_vec3();
        if pivot == Vec3::ZERO {
            return;
        }
        Arc::make_mut(&mut self.mesh).bake(Affine3A::from_translation(-pivot));
        for mesh_use in &mut self.uses {
            mesh_use.site_from_mesh *= DAffine3::from_translation(pivot.as_dvec3());
        }
    }

    /// The centre in the site, and the triangle count, of each use.
    fn objects(&self) -> impl Iterator<Item = (DVec3, u64)> {
        let centre = self.mesh.bounds.centre().as_dvec3();
        let triangles = self.mesh.geometry.triangles.len() as u64;
        self.uses
            .iter()
            .map(move |mesh_use| (mesh_use.site_from_mesh.transform_point3(centre), triangles))
    }
}
