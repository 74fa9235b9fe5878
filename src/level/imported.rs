//! The scene that a reader makes of a file, in terms that no format owns. It says what the file
//! says and guesses nothing. Its bulk is behind closures, which the analysis calls only for what the
//! level uses, and only once the limits are checked.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};

use super::animation::Clip;
use super::element::{Element, PropertyValue, ifc_class};
use super::image::ImportedImage;
use super::marks::Marks;
use super::material::Material;
use super::mesh::Mesh;
use crate::error::{Result, excerpt, printable};

/// Every repeat of a node has a copy of its name.
const MAX_NAME_LENGTH: usize = 1000;

pub const STILL_FIGURES_WARNING: &str =
    "skins and morphs are not animated, and stand as in their first frame";

/// A file's scene. A reader starts from the default and fills in what its format has. Every index
/// must be in range, except a primitive's material, and the nodes must form no cycle.
#[derive(Default)]
pub struct ImportedScene<'a> {
    pub nodes: Vec<ImportedNode<'a>>,
    /// The nodes at the top of the tree. Any that are not under one of them are left out.
    pub roots: Vec<usize>,
    /// The transform above the roots: the units, axes or offset that the file declares. The user's
    /// scale and up axis come after it.
    pub file_from_scene: DAffine3,
    pub meshes: Vec<ImportedMesh<'a>>,
    pub materials: Vec<ImportedMaterial>,
    /// The values of the materials. Many names may share one, as in a CAD export.
    pub distinct_materials: Vec<Material>,
    pub images: Vec<ImportedImage<'a>>,
    /// The animation of each node that moves, by the node's index.
    pub animations: HashMap<usize, NodeAnimation>,
    /// The bodies and colliders that the file declares, by the node's index.
    #[cfg(feature = "play")]
    pub physics: HashMap<usize, super::physics::NodePhysics>,

    /// In a scene that was joined from several files, the name of each root's file.
    pub file_names: Vec<String>,
    /// A line for each feature that the file uses and we ignore, and that it does not require.
    pub ignored_features: Vec<String>,
    pub warnings: Vec<String>,
}

/// A node of the tree. One that several parents list is placed under each.
#[derive(Default)]
pub struct ImportedNode<'a> {
    /// The node's name, which may be empty.
    pub name: String,
    pub children: Vec<usize>,
    /// The node's transform, in f64 since it may hold map coordinates. If it is not finite, the node
    /// is left out with a warning.
    pub parent_from_node: DAffine3,
    pub mesh: Option<usize>,
    /// Where the mesh is repeated. `None` places it once, at the node.
    pub copies: Option<Box<Copies<'a>>>,
    #[cfg(feature = "play")]
    pub light: Option<Box<ImportedLight>>,
    pub is_camera: bool,
    /// Whether a camera or a place at this node faces the node's +Z, and not its -Z.
    pub faces_backwards: bool,
    /// The marks that the format itself states. The analysis adds those in names and properties.
    pub marks: Marks,
    /// The author's custom properties, by name.
    pub properties: Box<[(String, PropertyValue)]>,
    /// What the node is, in a building model.
    pub element: Option<Arc<Element>>,
}

#[cfg(feature = "play")]
pub struct ImportedLight {
    /// The light, in its node's space and its file's units.
    pub light: super::model::Light,
    /// The program that wrote the file, which hints at those units. `None` if they are known to be
    /// Blender's.
    pub generator: Option<String>,
}

impl ImportedNode<'_> {
    pub fn ifc_class(&self) -> Option<&str> {
        ifc_class(self.element.as_deref(), &self.properties)
    }
}

/// The name to show in messages for the node that has this name and index.
pub fn display_name(name: &str, index: usize) -> String {
    if name.is_empty() {
        return format!("nodes[{index}]");
    }
    printable(&excerpt(name, MAX_NAME_LENGTH))
}

/// The copies that a node makes of its mesh (GPU instancing), not yet read.
pub struct Copies<'a> {
    /// The most copies that `read` can give, which is what the limits count.
    pub max_count: u64,
    pub read: ReadCopies<'a>,
}

/// Reads a node's copies, and adds to a list of warnings.
pub type ReadCopies<'a> = Box<dyn Fn(&mut Vec<String>) -> Result<Vec<MeshCopy>> + Send + Sync + 'a>;

/// One of the copies that a node makes of its mesh.
pub struct MeshCopy {
    pub node_from_mesh: DAffine3,
    /// A factor on the material's base colour.
    pub tint: Vec3,
}

/// A mesh in one pose, which any number of nodes may use.
#[derive(Default)]
pub struct ImportedMesh<'a> {
    pub name: Arc<str>,
    pub primitives: Vec<ImportedPrimitive<'a>>,
}

/// The triangles of a mesh that have one material, not yet decoded.
pub struct ImportedPrimitive<'a> {
    /// An index into the scene's materials. One that is out of range is a warning.
    pub material: Option<u32>,
    /// The file's own numbers for the mesh and the primitive, for messages. Without them, the
    /// scene's are shown.
    pub indices_in_file: Option<[u32; 2]>,
    pub triangles: u64,
    /// About how many bytes the primitive takes once decoded.
    pub decoded_bytes: u64,
    pub decode: DecodePrimitive<'a>,
}

/// Decodes a primitive, on any thread, and adds to a list of warnings.
pub type DecodePrimitive<'a> =
    Box<dyn FnOnce(PrimitiveNeeds, &mut Vec<String>) -> Result<PosedMesh> + Send + 'a>;

/// Which optional vertex attributes a primitive's material needs.
#[derive(Clone, Copy)]
pub struct PrimitiveNeeds {
    pub tangents: bool,
}

/// A decoded primitive, with its morph targets and its skin applied.
pub struct PosedMesh {
    /// The mesh, which must be [cleaned](Mesh::clean). The analysis sets its material.
    pub mesh: Mesh,
    /// The transform of a skinned mesh, which follows its joints and not its node.
    pub scene_from_mesh: Option<DAffine3>,
}

impl ImportedPrimitive<'_> {
    /// A primitive whose reader has decoded it already.
    #[cfg(any(test, feature = "formats"))]
    pub fn from_mesh(mesh: Mesh, material: Option<u32>) -> Self {
        let geometry = &mesh.geometry;
        let bytes = size_of_val(&geometry.positions[..]) + size_of_val(&geometry.triangles[..]);
        Self {
            material,
            indices_in_file: None,
            triangles: mesh.source_triangles,
            decoded_bytes: bytes as u64,
            decode: Box::new(|_, _| {
                Ok(PosedMesh {
                    mesh,
                    scene_from_mesh: None,
                })
            }),
        }
    }
}

/// How messages name the primitive that has these indices: its mesh's, and its own in that mesh.
pub fn primitive_location([mesh, primitive]: [u32; 2]) -> String {
    format!("meshes[{mesh}].primitives[{primitive}]")
}

/// A material's name, which may hold marks, and where its values are.
pub struct ImportedMaterial {
    pub name: Box<str>,
    /// The material's index in [`ImportedScene::distinct_materials`].
    pub distinct_index: u32,
}

/// What the first animation that moves a node does to it.
pub struct NodeAnimation {
    /// The animation's index in the file.
    pub animation: usize,
    /// The node's clip. `None` if one of its channels is broken.
    pub clip: Option<Clip>,
    /// The offset that was subtracted from the translations, so that map coordinates survive as
    /// f32.
    pub offset: DVec3,
}
