//! Turns the scene's nodes into meshes and their instances, counting against the limits before decoding anything.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Affine3A, Mat4, Vec3};
use gltf::json;
use rayon::prelude::*;
use serde_json::Value;

use super::accessor::Data;
use super::document::Loose;
use super::markup::Marks;
use super::mesh::{self, Claim, Mesh, Posing};
use super::scene::{self, Hierarchy, Visit};
use super::{Fault, Instance, Level, Progress, broken, item, limits};
use crate::math::Bounds;

/// One primitive in one pose, and the visits that use it.
struct Part<'a> {
    primitive: &'a json::mesh::Primitive,
    place: String,
    claim: Claim,
    morph_weights: &'a [f32],
    skin: Option<usize>,
    users: Vec<usize>,
}

pub struct Plan<'a> {
    data: &'a Data<'a>,
    visits: &'a [Visit],
    parts: Vec<Part<'a>>,
    /// The triangles of nodes that their marks leave out.
    absent_triangles: u64,
    pub skips_primitives: bool,
}

const INSTANCE_ATTRIBUTES: [&str; 3] = ["SCALE", "ROTATION", "TRANSLATION"];

/// The accessors of `EXT_mesh_gpu_instancing`, if the node uses it.
fn instancing(node: &json::Node) -> Option<[Option<usize>; 3]> {
    let extension: &Value = node.extensions.as_ref()?.others.get("EXT_mesh_gpu_instancing")?;
    let accessors = INSTANCE_ATTRIBUTES.map(|name| extension["attributes"][name].as_index());
    accessors.iter().any(Option::is_some).then_some(accessors)
}

fn copy_count(data: &Data, source: usize) -> Result<u64, Fault> {
    let Some(accessors) = instancing(&data.document.nodes[source]) else { return Ok(1) };
    let place = format!("nodes[{source}]");
    let counts: Vec<usize> =
        accessors.into_iter().flatten().map(|at| Ok(data.layout(at, &place)?.count)).collect::<Result<_, Fault>>()?;
    if counts.iter().any(|&count| count != counts[0]) {
        return Err(broken(place, "has instance attributes of different lengths"));
    }
    Ok(counts[0] as u64)
}

fn copies(data: &Data, visit: &Visit) -> Result<Vec<Affine3A>, Fault> {
    let Some([scale, rotation, translation]) = instancing(&data.document.nodes[visit.source]) else {
        return Ok(vec![visit.world_from_node]);
    };
    let place = format!("nodes[{}]", visit.source);
    let scales = scale.map(|at| data.exactly(at, &place)).transpose()?;
    let rotations = rotation.map(|at| data.exactly(at, &place)).transpose()?;
    let translations = translation.map(|at| data.exactly(at, &place)).transpose()?;
    let node_from_copy = |copy: usize| {
        scene::compose(
            scales.as_ref().map_or([1.0; 3], |all| all[copy]),
            rotations.as_ref().map_or([0.0, 0.0, 0.0, 1.0], |all| all[copy]),
            translations.as_ref().map_or([0.0; 3], |all| all[copy]),
        )
    };
    Ok((0..copy_count(data, visit.source)? as usize).map(|copy| visit.world_from_node * node_from_copy(copy)).collect())
}

impl<'a> Plan<'a> {
    pub fn new(data: &'a Data<'a>, visits: &'a [Visit]) -> Result<Self, Fault> {
        let document = data.document;
        let mut plan = Self { data, visits, parts: Vec::new(), absent_triangles: 0, skips_primitives: false };
        let mut known = HashMap::new();
        let (mut triangles, mut bytes) = (0u64, 0u64);
        let mut uses = Vec::new();
        for (user, visit) in visits.iter().enumerate() {
            let node = &document.nodes[visit.source];
            let Some(mesh_index) = node.mesh.map(|index| index.value()) else { continue };
            let mesh = item(&document.meshes, "meshes", mesh_index, format_args!("nodes[{}]", visit.source))?;
            let absent = visit.marks.has(Marks::ABSENT);
            let own_pose = (node.skin.is_some() || node.weights.is_some()).then_some(user);
            let (parts, each) = match known.get(&(mesh_index, own_pose, absent)) {
                Some(found) => Clone::clone(found),
                None => {
                    let first = plan.parts.len();
                    let each = plan.add_parts(node, mesh, mesh_index, absent)?;
                    bytes += plan.parts[first..].iter().map(|part| part.claim.bytes()).sum::<u64>();
                    known.entry((mesh_index, own_pose, absent)).or_insert((first..plan.parts.len(), each)).clone()
                }
            };
            let copies = copy_count(data, visit.source)?;
            triangles = triangles.saturating_add(each.saturating_mul(copies));
            bytes += copies * (parts.len() * size_of::<Instance>()) as u64;
            limits::TRIANGLES.check(triangles, format_args!("nodes[{}]", visit.source))?;
            limits::GEOMETRY_BYTES.check(bytes, format_args!("nodes[{}]", visit.source))?;
            plan.absent_triangles += if absent { each * copies } else { 0 };
            uses.push((user, parts));
        }
        for (user, parts) in uses {
            plan.parts[parts].iter_mut().for_each(|part| part.users.push(user));
        }
        Ok(plan)
    }

    /// Returns the mesh's triangles.
    fn add_parts(
        &mut self,
        node: &'a json::Node,
        mesh: &'a json::Mesh,
        index: usize,
        absent: bool,
    ) -> Result<u64, Fault> {
        let mut triangles = 0;
        for (number, primitive) in mesh.primitives.iter().enumerate() {
            let place = format!("meshes[{index}].primitives[{number}]");
            let Some(claim) = mesh::claim(self.data, primitive, &place)? else {
                self.skips_primitives = true;
                continue;
            };
            triangles += claim.triangles;
            if !absent {
                let morph_weights = node.weights.as_deref().or(mesh.weights.as_deref()).unwrap_or_default();
                let skin = node.skin.filter(|_| mesh::is_skinned(primitive)).map(|skin| skin.value());
                self.parts.push(Part { primitive, place, claim, morph_weights, skin, users: Vec::new() });
            }
        }
        Ok(triangles)
    }

    /// The materials that the drawn parts name.
    pub fn materials(&self) -> impl Iterator<Item = usize> {
        self.parts.iter().filter_map(|part| part.primitive.material).map(|index| index.value())
    }

    fn joints(&self, part: &Part, hierarchy: &Hierarchy, world_from_file: Affine3A) -> Result<Vec<Mat4>, Fault> {
        let Some(index) = part.skin else { return Ok(Vec::new()) };
        let (document, place) = (self.data.document, format!("skins[{index}]"));
        let skin = item(&document.skins, "skins", index, &part.place)?;
        let binds = skin.inverse_bind_matrices.map(|at| self.data.exactly::<16>(at.value(), &place)).transpose()?;
        let joint = |(slot, node): (usize, &json::Index<json::Node>)| {
            item(&document.nodes, "nodes", node.value(), &place)?;
            let joint_from_bind =
                binds.as_ref().and_then(|all| all.get(slot)).map_or(Mat4::IDENTITY, Mat4::from_cols_array);
            Ok(Mat4::from(world_from_file * hierarchy.file_from_node(document, node.value())) * joint_from_bind)
        };
        skin.joints.iter().enumerate().map(joint).collect()
    }

    /// Decodes a part, and places it for each of its users.
    fn build(&self, index: usize, world_from_bind: &[Mat4]) -> Result<(Mesh, Vec<Instance>, u64), Fault> {
        let part = &self.parts[index];
        let mut placements = Vec::new();
        for &user in &part.users {
            placements.extend(copies(self.data, &self.visits[user])?.into_iter().map(|transform| (user, transform)));
        }
        let mut bake = None;
        if let [(_, only)] = placements.as_mut_slice() {
            // A skinned mesh follows its joints alone.
            bake = Some(std::mem::replace(only, Affine3A::IDENTITY)).filter(|_| part.skin.is_none());
        }
        let posing = Posing { morph_weights: part.morph_weights, world_from_bind, bake };
        let mut mesh = mesh::decode(self.data, part.primitive, part.claim, &posing, &part.place)?;
        let materials = self.data.document.materials.len();
        mesh.material = part.primitive.material.map_or(materials, |index| index.value().min(materials)) as u32;
        let given = mesh.given * placements.len() as u64;
        let mut instances = Vec::new();
        for (user, world_from_mesh) in placements.into_iter().filter(|_| !mesh.bounds.is_empty()) {
            let bounds = tight_bounds(&mesh, &world_from_mesh);
            let size = bounds.min.abs().max(bounds.max.abs());
            if !world_from_mesh.is_finite() || !size.cmple(Vec3::splat(mesh::FARTHEST)).all() {
                mesh.dropped += mesh.given;
                continue;
            }
            let marks = self.visits[user].marks;
            let (solid, drawn) = (!marks.has(Marks::NOT_SOLID), !marks.has(Marks::NOT_DRAWN));
            instances.push(Instance {
                world_from_mesh,
                bounds,
                mesh: index as u32,
                node: user as u32,
                solid,
                drawn,
                backdrop: false,
            });
        }
        Ok((mesh, instances, given))
    }

    pub fn carry_out(
        &self,
        hierarchy: &Hierarchy,
        world_from_file: Affine3A,
        progress: &Progress,
        level: &mut Level,
    ) -> Result<(), Fault> {
        let build = |index: usize| self.build(index, &self.joints(&self.parts[index], hierarchy, world_from_file)?);
        progress.expect(self.parts.len());
        let built: Vec<_> = (0..self.parts.len()).into_par_iter().map(build).inspect(|_| progress.advance()).collect();
        level.triangles = self.absent_triangles;
        for (part, built) in self.parts.iter().zip(built) {
            let (mesh, instances, given) = built?;
            if mesh.dropped > 0 {
                let (place, dropped) = (&part.place, mesh.dropped);
                level.warnings.push(format!("{place}: dropped {dropped} triangles with a non-finite vertex"));
            }
            level.triangles += given;
            level.instances.extend(instances);
            level.meshes.push(Arc::new(mesh));
        }
        Ok(())
    }
}

/// A turned box is wider than what it holds, so turned meshes are measured by their vertices.
fn tight_bounds(mesh: &Mesh, world_from_mesh: &Affine3A) -> Bounds {
    let entries = world_from_mesh.matrix3.to_cols_array();
    if *world_from_mesh == Affine3A::IDENTITY {
        mesh.bounds
    } else if entries.iter().filter(|entry| **entry != 0.0).count() <= 3 {
        Bounds::of([mesh.bounds.min, mesh.bounds.max].map(|corner| world_from_mesh.transform_point3(corner)))
    } else {
        let start = (glam::Vec3A::INFINITY, glam::Vec3A::NEG_INFINITY);
        let placed = mesh.geometry.positions.iter().map(|&position| world_from_mesh.transform_point3a(position.into()));
        let (min, max) = placed.fold(start, |(min, max), point| (min.min(point), max.max(point)));
        Bounds { min: min.into(), max: max.into() }
    }
}
