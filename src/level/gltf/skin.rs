//! The joint matrices of skins.

use std::collections::{BTreeSet, HashMap};

use glam::DAffine3;

use super::accessor::GltfData;
use super::document::Document;
use super::errors::out_of_range;
use super::hierarchy::{FileNode, Hierarchy, affine_from_columns};
use super::lenient_json::lookup_parsed;
use crate::error::Result;

/// The global transforms of the joints that placed nodes use.
pub struct Joints {
    /// The transform of each joint, by the index of its node.
    scene_from_joint: HashMap<usize, DAffine3>,
    node_count: usize,
}

impl Joints {
    pub fn new(
        document: &Document,
        nodes: &[FileNode],
        hierarchy: &Hierarchy,
        is_placed: &[bool],
    ) -> Self {
        let placed = nodes
            .iter()
            .zip(is_placed)
            .filter(|(_, is_placed)| **is_placed);
        let skins: BTreeSet<usize> = placed.filter_map(|(node, _)| node.skin).collect();
        let joints: BTreeSet<usize> = (skins.into_iter())
            .filter_map(|skin| document.skins.get(skin)?.ok())
            .flat_map(|skin| &skin.joints)
            .map(|joint| joint.value())
            .collect();
        Self {
            scene_from_joint: (joints.range(..nodes.len()))
                .map(|&joint| (joint, hierarchy.scene_from_node(nodes, joint)))
                .collect(),
            node_count: nodes.len(),
        }
    }

    /// For each joint of the skin `index`, the transform from its bind pose into the scene.
    pub fn matrices(&self, data: &GltfData, index: usize, referrer: &str) -> Result<Vec<DAffine3>> {
        let location = format!("skins[{index}]");
        let skin = lookup_parsed(&data.document.skins, "skins", index, referrer)?;
        let mut inverse_binds = Vec::new();
        if let Some(accessor) = skin.inverse_bind_matrices {
            inverse_binds = data.read_exact::<16>(accessor.value(), &location)?;
        }
        let mut matrices = Vec::new();
        for (slot, node) in skin.joints.iter().enumerate() {
            let scene_from_joint = (self.scene_from_joint.get(&node.value()))
                .ok_or_else(|| out_of_range("nodes", node.value(), self.node_count, &location))?;
            let joint_from_bind = inverse_binds
                .get(slot)
                .map_or(DAffine3::IDENTITY, |columns| {
                    affine_from_columns(columns.map(f64::from))
                });
            matrices.push(*scene_from_joint * joint_from_bind);
        }
        Ok(matrices)
    }
}
