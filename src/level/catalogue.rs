//! What a level's file calls its parts, and says of them. The inspector shows this, and marks that are
//! made in play are matched against it.

use std::sync::Arc;

use super::element::PropertyValue;

/// What is kept of a node of the file.
pub struct NodeRecord {
    pub(super) mesh: Option<u32>,
    pub(super) properties: Box<[(String, PropertyValue)]>,
}

#[derive(Default)]
pub struct Catalogue {
    /// The marks that the level was loaded with.
    pub marks: Vec<(String, String)>,
    /// How many of the level's nodes, from the first, are the scene's. No mark changes their numbers.
    pub scene_node_count: usize,
    pub(super) nodes: Vec<NodeRecord>,
    pub(super) mesh_names: Vec<Arc<str>>,
    pub(super) material_names: Vec<Box<str>>,
    /// The file's material for each of the level's meshes.
    pub(super) materials: Vec<Option<u32>>,
}

impl Catalogue {
    /// The index and the name of the material that the file gives to one of the level's meshes.
    pub fn material(&self, mesh: u32) -> Option<(usize, &str)> {
        let index = (*self.materials.get(mesh as usize)?)? as usize;
        Some((index, self.material_names.get(index)?))
    }
}
