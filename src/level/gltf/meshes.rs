//! Lists the primitives of the meshes that nodes use, each with its declared size and a closure that
//! decodes it.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Mat4};

use super::accessor::GltfData;
use super::compact::FileMesh;
use super::errors::{lookup, or_warn};
use super::hierarchy::FileNode;
use super::lenient_json::lookup_parsed;
use super::primitive::{self, DecodeOptions, PrimitiveCounts, UNPOSED_WARNING};
use super::skin::Joints;
use crate::error::Result;
use crate::level::imported::{
    ImportedMesh, ImportedPrimitive, PosedMesh, PrimitiveNeeds, primitive_location,
};
use crate::level::io::limits;
use crate::level::model::Instance;
use crate::level::origin::{rebase, rebase_offset};

/// The skin and the morph weights that one node gives its mesh.
struct Pose {
    skin: Option<usize>,
    weights: Option<Vec<f32>>,
    joints: Arc<Joints>,
}

/// Builds the scene's meshes. The file's keep their indices, and a copy follows them for each node
/// that has a pose of its own.
pub struct MeshImporter<'a> {
    data: Arc<GltfData<'a>>,
    joints: Arc<Joints>,
    meshes: Vec<ImportedMesh<'a>>,
    /// For each mesh of the file, whether its primitives have been listed.
    is_listed: Vec<bool>,
    posed_primitives: u64,
    skips_primitives: bool,
}

impl<'a> MeshImporter<'a> {
    pub fn new(data: &Arc<GltfData<'a>>, joints: Joints) -> Self {
        let in_file = &data.document.meshes;
        let meshes = in_file.iter().map(|mesh| ImportedMesh {
            name: mesh.ok().map(|mesh| mesh.name.clone()).unwrap_or_default(),
            primitives: Vec::new(),
        });
        Self {
            data: data.clone(),
            joints: Arc::new(joints),
            meshes: meshes.collect(),
            is_listed: vec![false; in_file.len()],
            posed_primitives: 0,
            skips_primitives: false,
        }
    }

    /// Lists the file's mesh `index` as `node` poses it, and returns its index in the scene.
    pub fn import(
        &mut self,
        index: usize,
        node: &mut FileNode,
        node_index: usize,
        warnings: &mut Vec<String>,
    ) -> Result<usize> {
        let data = self.data.clone();
        let location = format_args!("nodes[{node_index}]");
        lookup(&data.document.meshes, "meshes", index, location)?;
        let mesh = lookup_parsed(&data.document.meshes, "meshes", index, location).map(Some);
        let Some(mesh) = or_warn(mesh, "it is left out", warnings)? else {
            return Ok(index);
        };
        if node.skin.is_none() && node.weights.is_none() {
            if !std::mem::replace(&mut self.is_listed[index], true) {
                self.meshes[index].primitives = self.list_primitives(mesh, index, None)?;
            }
            return Ok(index);
        }
        // Poses multiply the primitives, so the file's size does not bound this list.
        self.posed_primitives += mesh.primitives.len() as u64;
        limits::GEOMETRY_BYTES.check(
            self.posed_primitives * size_of::<Instance>() as u64,
            location,
        )?;
        let pose = Arc::new(Pose {
            skin: node.skin,
            weights: node.weights.take(),
            joints: self.joints.clone(),
        });
        let primitives = self.list_primitives(mesh, index, Some(&pose))?;
        self.meshes.push(ImportedMesh {
            name: mesh.name.clone(),
            primitives,
        });
        Ok(self.meshes.len() - 1)
    }

    fn list_primitives(
        &mut self,
        mesh: &FileMesh,
        index: usize,
        pose: Option<&Arc<Pose>>,
    ) -> Result<Vec<ImportedPrimitive<'a>>> {
        let mut listed = Vec::with_capacity(mesh.primitives.len());
        for (number, primitive) in mesh.primitives.iter().enumerate() {
            let indices = [index as u32, number as u32];
            let location = primitive_location(indices);
            let Some(counts) = primitive::declared_counts(&self.data, primitive, &location)? else {
                self.skips_primitives = true;
                continue;
            };
            let (data, pose) = (self.data.clone(), pose.cloned());
            listed.push(ImportedPrimitive {
                material: primitive.material,
                indices_in_file: Some(indices),
                triangles: counts.triangles,
                decoded_bytes: counts.decoded_bytes(),
                decode: Box::new(move |needs, warnings| {
                    decode(&data, indices, counts, pose.as_deref(), needs, warnings)
                }),
            });
        }
        Ok(listed)
    }

    /// Decodes a mesh that is a collision shape. `None` if it is missing, broken or huge.
    #[cfg(feature = "play")]
    pub fn decode_now(&mut self, index: usize) -> Option<Vec<Arc<crate::level::Geometry>>> {
        const MAX_TRIANGLES: u64 = 1_000_000;

        let data = self.data.clone();
        let mesh = data.document.meshes.get(index)?.ok()?;
        let primitives = self.list_primitives(mesh, index, None).ok()?;
        let triangles: u64 = primitives.iter().map(|it| it.triangles).sum();
        if !(1..=MAX_TRIANGLES).contains(&triangles) {
            return None;
        }
        let decode = |primitive: ImportedPrimitive| {
            let posed = (primitive.decode)(PrimitiveNeeds { tangents: false }, &mut Vec::new());
            Some(posed.ok()?.mesh.geometry)
        };
        primitives.into_iter().map(decode).collect()
    }

    pub fn finish(self, warnings: &mut Vec<String>) -> Vec<ImportedMesh<'a>> {
        if self.skips_primitives {
            warnings.push("points and lines are skipped".into());
        }
        self.meshes
    }
}

fn decode(
    data: &GltfData,
    indices: [u32; 2],
    counts: PrimitiveCounts,
    pose: Option<&Pose>,
    needs: PrimitiveNeeds,
    warnings: &mut Vec<String>,
) -> Result<PosedMesh> {
    let location = primitive_location(indices);
    let mesh = lookup_parsed(
        &data.document.meshes,
        "meshes",
        indices[0] as usize,
        &location,
    )?;
    let primitive = &mesh.primitives[indices[1] as usize];
    let mut joints = Vec::new();
    if let Some(pose) = pose
        && let Some(skin) = pose.skin
        && primitive::is_skinned(primitive)
    {
        joints = or_warn(
            pose.joints.matrices(data, skin, &location),
            UNPOSED_WARNING,
            warnings,
        )?;
    }
    // Vertices are skinned in f32, so map coordinates stay in the transform.
    let offset = joints
        .first()
        .map_or(DVec3::ZERO, |joint| rebase_offset(joint.translation));
    let joint_matrices: Vec<Mat4> = joints
        .iter()
        .map(|&joint| rebase(offset, joint).into())
        .collect();
    let own_weights = pose.and_then(|pose| pose.weights.as_deref());
    let options = DecodeOptions {
        morph_weights: own_weights.or(mesh.weights.as_deref()).unwrap_or_default(),
        joint_matrices: &joint_matrices,
        needs_tangents: needs.tangents,
    };
    let (mesh, is_skinned) =
        primitive::decode(data, primitive, counts, &options, &location, warnings)?;
    Ok(PosedMesh {
        mesh,
        scene_from_mesh: is_skinned.then(|| DAffine3::from_translation(offset)),
    })
}
