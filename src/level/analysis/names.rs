//! The names that an instance goes by in its file, and its IFC class.

use super::primitive_list::PrimitiveList;
use super::scene::SceneNode;
use crate::level::imported::{ImportedNode, ImportedScene};
use crate::level::model::Instance;

/// Looks up what the file calls an instance's node, mesh and material.
pub struct InstanceNames<'a, 'file> {
    pub imported: &'a ImportedScene<'file>,
    pub scene_nodes: &'a [SceneNode],
    /// The file's material for each of the level's meshes. The level's own are shared among names.
    materials: Vec<Option<u32>>,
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
        self.materials[instance.mesh as usize]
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
