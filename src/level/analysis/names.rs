//! The names that an instance goes by in its file, and its IFC class.

use super::primitive_list::PrimitiveList;
use super::scene::SceneNode;
#[cfg(feature = "play")]
use crate::level::catalogue::{Catalogue, NodeRecord};
use crate::level::imported::{ImportedNode, ImportedScene};
use crate::level::model::Instance;

/// Looks up what the file calls an instance's node, mesh and material.
pub struct InstanceNames<'a, 'file> {
    pub imported: &'a ImportedScene<'file>,
    pub scene_nodes: &'a [SceneNode],
    /// The file's material for each of the level's meshes. The level's own are shared among names.
    pub materials: Vec<Option<u32>>,
}

impl<'a, 'file> InstanceNames<'a, 'file> {
    pub fn new(
        imported: &'a ImportedScene<'file>,
        scene_nodes: &'a [SceneNode],
        list: &PrimitiveList,
    ) -> Self {
        Self {
            imported,
            scene_nodes,
            materials: list.primitives.iter().map(|used| used.material).collect(),
        }
    }

    pub fn node(&self, instance: &Instance) -> &'a ImportedNode<'file> {
        &self.imported.nodes[self.scene_nodes[instance.node as usize].source]
    }

    pub fn material(&self, instance: &Instance) -> &'a str {
        // A mesh that the analysis has cut from another is past the end.
        self.materials
            .get(instance.mesh as usize)
            .copied()
            .flatten()
            .and_then(|index| self.imported.materials.get(index as usize))
            .map_or("", |material| &material.name)
    }

    /// The names of the instance's node, mesh and material.
    pub fn own(&self, instance: &Instance) -> [&'a str; 3] {
        let node = self.node(instance);
        let mesh = node.mesh.map_or("", |it| &self.imported.meshes[it].name);
        [&node.name, mesh, self.material(instance)]
    }

    /// The names of the nodes above the instance's, nearest first.
    pub fn ancestors(&self, instance: &Instance) -> impl Iterator<Item = &'a str> {
        let parent_of = |&node: &usize| self.scene_nodes[node].parent;
        std::iter::successors(parent_of(&(instance.node as usize)), parent_of)
            .map(|node| &*self.imported.nodes[self.scene_nodes[node].source].name)
    }
}

/// Keeps the names and the properties of a scene that has been analysed.
#[cfg(feature = "play")]
pub fn catalogue(
    imported: ImportedScene,
    materials: Vec<Option<u32>>,
    scene_node_count: usize,
    marks: &[(String, String)],
) -> Catalogue {
    let mut nodes = Vec::from_iter(imported.nodes.into_iter().map(|node| NodeRecord {
        mesh: node.mesh.map(|mesh| mesh as u32),
        properties: node.properties,
    }));
    nodes.shrink_to_fit();
    Catalogue {
        marks: marks.to_vec(),
        scene_node_count,
        nodes,
        mesh_names: Vec::from_iter(imported.meshes.iter().map(|it| it.name.clone())),
        material_names: Vec::from_iter(imported.materials.into_iter().map(|it| it.name)),
        materials,
    }
}
