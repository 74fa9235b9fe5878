//! Finds which primitives the scene's nodes use, counting against the limits before anything is
//! decoded.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;

use super::accessor::GltfData;
use super::compact::{FileMesh, FilePrimitive};
use super::document::ValueExt;
use super::errors::lookup;
use super::hierarchy::FileNode;
use super::lenient_json::lookup_parsed;
use super::limits;
use super::markup::{Marks, resource_marks};
use super::model::Instance;
use super::primitive::{self, PrimitiveCounts};
use super::scene::SceneNode;
use crate::error::Result;
use crate::memory;

/// About how many bytes a loaded level takes, with its BVHs, for each byte of its geometry.
const MEMORY_PER_GEOMETRY_BYTE: u64 = 4;

/// One primitive in one pose, and the nodes that use it.
pub struct PosedPrimitive<'a> {
    pub primitive: &'a FilePrimitive,
    /// The index of the primitive's mesh, and its own index in that mesh.
    indices: [u32; 2],
    pub counts: PrimitiveCounts,
    pub morph_weights: &'a [f32],
    pub skin: Option<usize>,
    /// The marks from the names of its mesh and its material.
    pub marks: Marks,
    pub users: Vec<usize>,
}

fn primitive_location([mesh, primitive]: [u32; 2]) -> String {
    format!("meshes[{mesh}].primitives[{primitive}]")
}

impl PosedPrimitive<'_> {
    pub fn location(&self) -> String {
        primitive_location(self.indices)
    }
}

/// The primitives that the scene uses, listed and counted against the limits but not yet decoded.
pub struct PrimitiveList<'a> {
    pub data: &'a GltfData<'a>,
    pub scene_nodes: &'a [SceneNode],
    pub primitives: Vec<PosedPrimitive<'a>>,
    /// How many triangles are left out because of their marks.
    pub excluded_triangles: u64,
    pub skips_primitives: bool,
}

/// The accessors of `EXT_mesh_gpu_instancing`.
pub struct GpuInstancing {
    pub scale: Option<usize>,
    pub rotation: Option<usize>,
    pub translation: Option<usize>,
    pub colour: Option<usize>,
}

impl GpuInstancing {
    /// Reads a node's instancing accessors. `None` if the node does not use the extension.
    pub fn read(node: &FileNode) -> Option<Self> {
        let attributes = &node.extension("EXT_mesh_gpu_instancing")?["attributes"];
        let instancing = Self {
            scale: attributes["SCALE"].as_index(),
            rotation: attributes["ROTATION"].as_index(),
            translation: attributes["TRANSLATION"].as_index(),
            colour: attributes["_COLOR_0"].as_index(),
        };
        instancing.transforms().next()?;
        Some(instancing)
    }

    fn transforms(&self) -> impl Iterator<Item = usize> + use<> {
        [self.scale, self.rotation, self.translation]
            .into_iter()
            .flatten()
    }

    /// The lengths of the shortest and the longest of the transform accessors.
    pub fn lengths(&self, data: &GltfData, location: &str) -> Result<(usize, usize)> {
        let mut shortest = usize::MAX;
        let mut longest = 0;
        for accessor in self.transforms() {
            let count = data.layout(accessor, location)?.count;
            shortest = shortest.min(count);
            longest = longest.max(count);
        }
        Ok((shortest, longest))
    }
}

/// The most copies of its mesh that a node declares.
fn copy_count(data: &GltfData, source: usize) -> Result<u64> {
    let Some(instancing) = GpuInstancing::read(&data.document.nodes[source]) else {
        return Ok(1);
    };
    let (_, longest) = instancing.lengths(data, &format!("nodes[{source}]"))?;
    Ok(longest as u64)
}

impl<'a> PrimitiveList<'a> {
    pub fn new(
        data: &'a GltfData<'a>,
        scene_nodes: &'a [SceneNode],
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let document = data.document;
        let mut inventory = Self {
            data,
            scene_nodes,
            primitives: Vec::new(),
            excluded_triangles: 0,
            skips_primitives: false,
        };
        // The primitives and the triangle count of each mesh in each pose, which many nodes may
        // share.
        let mut cache: HashMap<_, (Range<usize>, u64)> = HashMap::new();
        let mut triangles = 0u64;
        let mut bytes = 0u64;
        let mut uses = Vec::new();
        for (user, scene_node) in scene_nodes.iter().enumerate() {
            let node = &document.nodes[scene_node.source];
            let location = format_args!("nodes[{}]", scene_node.source);
            let Some(mesh_index) = node.mesh else {
                continue;
            };
            lookup(&document.meshes, "meshes", mesh_index, location)?;
            let mesh = lookup_parsed(&document.meshes, "meshes", mesh_index, location).map(Some);
            let Some(mesh) = primitive::or_warn(mesh, "it is left out", warnings)? else {
                continue;
            };

            let has_own_pose = node.skin.is_some() || node.weights.is_some();
            let key = (
                mesh_index,
                has_own_pose.then_some(scene_node.source),
                scene_node.marks.excludes_mesh(),
            );
            let (primitives, per_copy) = match cache.entry(key) {
                Entry::Occupied(found) => found.get().clone(),
                Entry::Vacant(slot) => {
                    let first = inventory.primitives.len();
                    let per_copy =
                        inventory.add_primitives(node, mesh, mesh_index, scene_node.marks)?;
                    let added = &inventory.primitives[first..];
                    bytes += added
                        .iter()
                        .map(|posed| posed.counts.decoded_bytes())
                        .sum::<u64>();
                    slot.insert((first..inventory.primitives.len(), per_copy))
                        .clone()
                }
            };
            let copies = copy_count(data, scene_node.source)?;
            triangles = triangles.saturating_add(per_copy.saturating_mul(copies));
            bytes += copies * (primitives.len() * size_of::<Instance>()) as u64;
            limits::TRIANGLES.check(triangles, location)?;
            limits::GEOMETRY_BYTES.check(bytes, location)?;
            let included: u64 = inventory.primitives[primitives.clone()]
                .iter()
                .map(|posed| posed.counts.triangles)
                .sum();
            inventory.excluded_triangles += (per_copy - included) * copies;
            uses.push((user, primitives));
        }
        memory::check_available(MEMORY_PER_GEOMETRY_BYTE * bytes)
            .map_err(|error| error.at("meshes"))?;
        for (user, primitives) in uses {
            for posed in &mut inventory.primitives[primitives] {
                posed.users.push(user);
            }
        }
        Ok(inventory)
    }

    /// Adds a mesh's primitives, and returns its triangle count.
    fn add_primitives(
        &mut self,
        node: &'a FileNode,
        mesh: &'a FileMesh,
        index: usize,
        node_marks: Marks,
    ) -> Result<u64> {
        let mut triangles = 0;
        for (number, primitive) in mesh.primitives.iter().enumerate() {
            let indices = [index as u32, number as u32];
            let Some(counts) =
                primitive::declared_counts(self.data, primitive, &primitive_location(indices))?
            else {
                self.skips_primitives = true;
                continue;
            };
            triangles += counts.triangles;
            let material = primitive
                .material
                .and_then(|at| self.data.document.materials.all.get(at as usize));
            let material_name = material.and_then(|material| material.name.as_deref());
            let marks = resource_marks(mesh.name.as_deref()) | resource_marks(material_name);
            if !(marks | node_marks).excludes_mesh() {
                let morph_weights = node
                    .weights
                    .as_deref()
                    .or(mesh.weights.as_deref())
                    .unwrap_or_default();
                let skin = match node.skin {
                    Some(skin) if primitive::is_skinned(primitive) => Some(skin),
                    _ => None,
                };
                self.primitives.push(PosedPrimitive {
                    primitive,
                    indices,
                    counts,
                    morph_weights,
                    skin,
                    marks,
                    users: Vec::with_capacity(1),
                });
            }
        }
        Ok(triangles)
    }

    /// The indices of the materials that the listed primitives name.
    pub fn materials(&self) -> impl Iterator<Item = usize> {
        self.primitives
            .iter()
            .filter_map(|posed| posed.primitive.material)
            .map(|index| index as usize)
    }
}
