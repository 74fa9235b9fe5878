//! Turns the scene's nodes into meshes and their instances, counting against the limits before
//! decoding anything.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::Arc;

use glam::{Affine3A, Mat4};
use gltf::json;
use rayon::prelude::*;
use serde_json::Value;

use super::accessor::Data;
use super::document::Loose;
use super::fault::{broken, item};
use super::limits;
use super::markup::Marks;
use super::mesh::Mesh;
use super::model::{Instance, Level};
use super::primitive::{self, Claim, Posing};
use super::scene::{self, Hierarchy, SceneNode};
use crate::error::Result;
use crate::progress::Progress;

/// One primitive in one pose, and the nodes that use it.
struct PosedPrimitive<'a> {
    primitive: &'a json::mesh::Primitive,
    place: String,
    claim: Claim,
    morph_weights: &'a [f32],
    skin: Option<usize>,
    users: Vec<usize>,
}

pub struct Placer<'a> {
    data: &'a Data<'a>,
    scene_nodes: &'a [SceneNode],
    parts: Vec<PosedPrimitive<'a>>,
    /// The triangles of nodes that their marks leave out.
    absent_triangles: u64,
    pub skips_primitives: bool,
}

const INSTANCE_ATTRIBUTES: [&str; 3] = ["SCALE", "ROTATION", "TRANSLATION"];

/// The accessors of `EXT_mesh_gpu_instancing`, if the node uses it.
fn instancing(node: &json::Node) -> Option<[Option<usize>; 3]> {
    let extension: &Value = node
        .extensions
        .as_ref()?
        .others
        .get("EXT_mesh_gpu_instancing")?;
    let accessors = INSTANCE_ATTRIBUTES.map(|name| extension["attributes"][name].as_index());
    accessors.iter().any(Option::is_some).then_some(accessors)
}

fn copy_count(data: &Data, source: usize) -> Result<u64> {
    let Some(accessors) = instancing(&data.document.nodes[source]) else {
        return Ok(1);
    };
    let place = format!("nodes[{source}]");
    let mut counts = Vec::new();
    for accessor in accessors.into_iter().flatten() {
        counts.push(data.layout(accessor, &place)?.count);
    }
    if counts.iter().any(|&count| count != counts[0]) {
        return Err(broken(
            place,
            "has instance attributes of different lengths",
        ));
    }
    Ok(counts[0] as u64)
}

fn copies(data: &Data, scene_node: &SceneNode) -> Result<Vec<Affine3A>> {
    let Some([scale, rotation, translation]) = instancing(&data.document.nodes[scene_node.source])
    else {
        return Ok(vec![scene_node.world_from_node]);
    };
    let place = format!("nodes[{}]", scene_node.source);
    let scales = scale.map(|at| data.exactly(at, &place)).transpose()?;
    let rotations = rotation.map(|at| data.exactly(at, &place)).transpose()?;
    let translations = translation.map(|at| data.exactly(at, &place)).transpose()?;
    let node_from_copy = |copy: usize| {
        scene::compose(
            scales.as_ref().map_or([1.0; 3], |all| all[copy]),
            rotations
                .as_ref()
                .map_or([0.0, 0.0, 0.0, 1.0], |all| all[copy]),
            translations.as_ref().map_or([0.0; 3], |all| all[copy]),
        )
    };
    Ok((0..copy_count(data, scene_node.source)? as usize)
        .map(|copy| scene_node.world_from_node * node_from_copy(copy))
        .collect())
}

impl<'a> Placer<'a> {
    pub fn new(data: &'a Data<'a>, scene_nodes: &'a [SceneNode]) -> Result<Self> {
        let document = data.document;
        let mut placer = Self {
            data,
            scene_nodes,
            parts: Vec::new(),
            absent_triangles: 0,
            skips_primitives: false,
        };
        // The parts and the triangles of each mesh in each pose, which many nodes may share.
        let mut known: HashMap<_, (Range<usize>, u64)> = HashMap::new();
        let mut triangles = 0u64;
        let mut bytes = 0u64;
        let mut uses = Vec::new();
        for (user, scene_node) in scene_nodes.iter().enumerate() {
            let node = &document.nodes[scene_node.source];
            let place = format_args!("nodes[{}]", scene_node.source);
            let Some(mesh_index) = node.mesh.map(|index| index.value()) else {
                continue;
            };
            let mesh = item(&document.meshes, "meshes", mesh_index, place)?;
            let absent = scene_node.marks.contains(Marks::ABSENT);
            let has_own_pose = node.skin.is_some() || node.weights.is_some();
            let key = (mesh_index, has_own_pose.then_some(user), absent);
            let (parts, each) = match known.entry(key) {
                Entry::Occupied(found) => found.get().clone(),
                Entry::Vacant(slot) => {
                    let first = placer.parts.len();
                    let each = placer.add_parts(node, mesh, mesh_index, absent)?;
                    let added = &placer.parts[first..];
                    bytes += added.iter().map(|part| part.claim.bytes()).sum::<u64>();
                    slot.insert((first..placer.parts.len(), each)).clone()
                }
            };
            let copies = copy_count(data, scene_node.source)?;
            triangles = triangles.saturating_add(each.saturating_mul(copies));
            bytes += copies * (parts.len() * size_of::<Instance>()) as u64;
            limits::TRIANGLES.check(triangles, place)?;
            limits::GEOMETRY_BYTES.check(bytes, place)?;
            if absent {
                placer.absent_triangles += each * copies;
            }
            uses.push((user, parts));
        }
        for (user, parts) in uses {
            for part in &mut placer.parts[parts] {
                part.users.push(user);
            }
        }
        Ok(placer)
    }

    /// Returns the mesh's triangles.
    fn add_parts(
        &mut self,
        node: &'a json::Node,
        mesh: &'a json::Mesh,
        index: usize,
        absent: bool,
    ) -> Result<u64> {
        let mut triangles = 0;
        for (number, primitive) in mesh.primitives.iter().enumerate() {
            let place = format!("meshes[{index}].primitives[{number}]");
            let Some(claim) = primitive::claim(self.data, primitive, &place)? else {
                self.skips_primitives = true;
                continue;
            };
            triangles += claim.triangles;
            if !absent {
                let morph_weights = node
                    .weights
                    .as_deref()
                    .or(mesh.weights.as_deref())
                    .unwrap_or_default();
                let skin = match node.skin {
                    Some(skin) if primitive::is_skinned(primitive) => Some(skin.value()),
                    _ => None,
                };
                self.parts.push(PosedPrimitive {
                    primitive,
                    place,
                    claim,
                    morph_weights,
                    skin,
                    users: Vec::new(),
                });
            }
        }
        Ok(triangles)
    }

    /// The materials that the drawn parts name.
    pub fn materials(&self) -> impl Iterator<Item = usize> {
        self.parts
            .iter()
            .filter_map(|part| part.primitive.material)
            .map(|index| index.value())
    }

    fn joints(
        &self,
        part: &PosedPrimitive,
        hierarchy: &Hierarchy,
        world_from_file: Affine3A,
    ) -> Result<Vec<Mat4>> {
        let Some(index) = part.skin else {
            return Ok(Vec::new());
        };
        let document = self.data.document;
        let place = format!("skins[{index}]");
        let skin = item(&document.skins, "skins", index, &part.place)?;
        let binds = skin
            .inverse_bind_matrices
            .map(|at| self.data.exactly::<16>(at.value(), &place))
            .transpose()?;
        let joint = |(slot, node): (usize, &json::Index<json::Node>)| {
            item(&document.nodes, "nodes", node.value(), &place)?;
            let joint_from_bind = binds
                .as_ref()
                .and_then(|all| all.get(slot))
                .map_or(Mat4::IDENTITY, Mat4::from_cols_array);
            Ok(
                Mat4::from(world_from_file * hierarchy.file_from_node(document, node.value()))
                    * joint_from_bind,
            )
        };
        skin.joints.iter().enumerate().map(joint).collect()
    }

    /// Decodes a part, and places it for each of its users.
    fn build(&self, index: usize, world_from_bind: &[Mat4]) -> Result<(Mesh, Vec<Instance>, u64)> {
        let part = &self.parts[index];
        let mut placements = Vec::new();
        for &user in &part.users {
            placements.extend(
                copies(self.data, &self.scene_nodes[user])?
                    .into_iter()
                    .map(|transform| (user, transform)),
            );
        }
        let mut bake = None;
        if let [(_, only)] = placements.as_mut_slice() {
            // A skinned mesh follows its joints alone.
            if part.skin.is_none() {
                bake = Some(*only);
            }
            *only = Affine3A::IDENTITY;
        }
        let posing = Posing {
            morph_weights: part.morph_weights,
            world_from_bind,
            bake,
        };
        let mut mesh = primitive::decode(self.data, part.primitive, &posing, &part.place)?;
        let materials = self.data.document.materials.len();
        mesh.material = part
            .primitive
            .material
            .map_or(materials, |index| index.value().min(materials)) as u32;
        let given = mesh.given * placements.len() as u64;
        let mut instances = Vec::new();
        if mesh.bounds.is_empty() {
            return Ok((mesh, instances, given));
        }
        for (user, world_from_mesh) in placements {
            let Some(instance) = Instance::of(&mesh, index, user, world_from_mesh) else {
                mesh.dropped += mesh.given;
                continue;
            };
            let marks = self.scene_nodes[user].marks;
            instances.push(Instance {
                solid: !marks.contains(Marks::NOT_SOLID),
                drawn: !marks.contains(Marks::NOT_DRAWN),
                ..instance
            });
        }
        Ok((mesh, instances, given))
    }

    pub fn place_all(
        &self,
        hierarchy: &Hierarchy,
        world_from_file: Affine3A,
        progress: &Progress,
        level: &mut Level,
    ) -> Result<()> {
        let build = |index: usize| {
            progress.go_on()?;
            let world_from_bind = self.joints(&self.parts[index], hierarchy, world_from_file)?;
            let built = self.build(index, &world_from_bind);
            progress.advance();
            built
        };
        progress.expect(self.parts.len());
        let built: Vec<_> = (0..self.parts.len()).into_par_iter().map(build).collect();
        level.triangles = self.absent_triangles;
        for (part, built) in self.parts.iter().zip(built) {
            let (mesh, instances, given) = built?;
            if mesh.dropped > 0 {
                level.warnings.push(format!(
                    "{}: dropped {} triangles with a non-finite vertex",
                    part.place, mesh.dropped
                ));
            }
            level.triangles += given;
            level.instances.extend(instances);
            level.meshes.push(Arc::new(mesh));
        }
        Ok(())
    }
}
