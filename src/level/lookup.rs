//! Looks a level's nodes up in its catalogue: what the file says of one, and which a pattern means.

use super::catalogue::NodeRecord;
use super::element::{PropertyValue, ifc_class};
use super::model::{Instance, Level};
use super::pattern::{List, Pattern};

impl Level {
    fn record(&self, node: u32) -> Option<&NodeRecord> {
        self.catalogue
            .nodes
            .get(self.nodes[node as usize].source? as usize)
    }

    fn own_properties(&self, node: u32) -> &[(String, PropertyValue)] {
        self.record(node).map_or(&[], |record| &record.properties)
    }

    /// A node, and then those above it.
    pub(crate) fn ancestry(&self, node: u32) -> impl Iterator<Item = u32> + Clone {
        std::iter::successors(Some(node), |&node| self.nodes[node as usize].parent)
    }

    /// The index and the name of a node's mesh in the file.
    pub(crate) fn file_mesh(&self, node: u32) -> Option<(usize, &str)> {
        let index = self.record(node)?.mesh? as usize;
        Some((index, &self.catalogue.mesh_names[index]))
    }

    pub(crate) fn ifc_class(&self, node: u32) -> Option<&str> {
        ifc_class(
            self.nodes[node as usize].element.as_deref(),
            self.own_properties(node),
        )
    }

    /// A node's properties, each with the name of its IFC property set, if it has one. Exporters often
    /// put them on a parent of the mesh, so a node that has none gets those of the nearest that has.
    pub(crate) fn properties(&self, node: u32) -> Vec<(Option<&str>, &str, &PropertyValue)> {
        let element = |node: u32| self.nodes[node as usize].element.as_deref();
        let mut ancestry = self.ancestry(node);
        let Some(owner) =
            ancestry.find(|&it| element(it).is_some() || !self.own_properties(it).is_empty())
        else {
            return Vec::new();
        };
        let custom = self.own_properties(owner).iter();
        let mut all = Vec::from_iter(custom.map(|(name, value)| (None, name.as_str(), value)));
        for set in element(owner).iter().flat_map(|it| &it.property_sets) {
            for (name, value) in &set.properties {
                let key = (Some(set.name.as_str()), name.as_str());
                // An element's own sets override those of its type.
                all.retain(|&(set, name, _)| (set, name) != key);
                all.push((key.0, key.1, value));
            }
        }
        all
    }

    /// For each instance, whether a mark with this pattern is for it.
    pub(crate) fn instances_matching(&self, pattern: &str) -> Vec<bool> {
        let pattern = Pattern::new(pattern);
        let mut is_named = Vec::<bool>::with_capacity(self.nodes.len());
        for (index, node) in (0..).zip(&self.nodes) {
            let global_id = node.element.as_ref().map(|element| &*element.global_id);
            let names = [Some(&*node.name), self.ifc_class(index), global_id];
            let is_own =
                |source| pattern.matches(List::Nodes, source as usize, names.into_iter().flatten());
            is_named.push(
                node.parent.is_some_and(|it| is_named[it as usize])
                    || node.source.is_some_and(is_own),
            );
        }
        let is_match = |list, item: Option<(usize, &str)>| {
            item.is_some_and(|(index, name)| pattern.matches(list, index, [name]))
        };
        Vec::from_iter(self.instances.iter().map(|&Instance { node, mesh, .. }| {
            is_named[node as usize]
                || is_match(List::Meshes, self.file_mesh(node))
                || is_match(List::Materials, self.catalogue.material(mesh))
        }))
    }

    /// The nodes, in order, all of whose triangles a mark with this pattern is for.
    pub(crate) fn nodes_matching(&self, pattern: &str) -> Vec<u32> {
        let mut is_whole = vec![None; self.nodes.len()];
        for (instance, is_match) in self.instances.iter().zip(self.instances_matching(pattern)) {
            *is_whole[instance.node as usize].get_or_insert(true) &= is_match;
        }
        Vec::from_iter(
            (0..)
                .zip(is_whole)
                .filter(|it| it.1 == Some(true))
                .map(|it| it.0),
        )
    }
}
