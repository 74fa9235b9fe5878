//! Finds the nodes that are doors, by mark or by name and shape, and what goes with each.

use std::ops::Range;

use glam::Vec3;

use super::document::Document;
use super::door_names::{self, Naming};
use super::door_shape::{HEIGHTS, Leaf, WIDTHS};
use super::markup::Marks;
use super::model::{DoorClaim, Level};
use super::scene::{Families, SceneNode};
use crate::math::flat;

/// How long a door without an animation takes to fade.
const FADE_SECONDS: f32 = 0.35;

/// A node's own name decides, else its mesh's, else its parent's.
fn namings(document: &Document, scene_nodes: &[SceneNode]) -> Vec<Naming> {
    let mut namings: Vec<Naming> = Vec::with_capacity(scene_nodes.len());
    for scene_node in scene_nodes {
        let node = &document.nodes[scene_node.source];
        let mesh_name = node
            .mesh
            .and_then(|mesh| document.meshes.get(mesh)?.readable()?.name.as_deref());
        let mut said = [node.name.as_deref(), mesh_name]
            .into_iter()
            .flatten()
            .map(door_names::read);
        let inherited = match scene_node.parent {
            Some(parent) if namings[parent] == Naming::Door => Naming::Door,
            _ => Naming::Neither,
        };
        namings.push(
            said.find(|&naming| naming != Naming::Neither)
                .unwrap_or(inherited),
        );
    }
    namings
}

struct DoorFinder<'a> {
    level: &'a Level,
    scene_nodes: &'a [SceneNode],
    families: &'a Families,
    namings: Vec<Naming>,
}

impl DoorFinder<'_> {
    fn triangles(&self, nodes: impl Iterator<Item = usize>) -> Vec<[Vec3; 3]> {
        let instances = nodes.flat_map(|node| self.families.instances(self.level, node..node + 1));
        instances
            .flat_map(|instance| self.level.triangles_of(instance))
            .collect()
    }

    /// The nodes that make up the leaf: the node's own mesh, or without one those under it.
    fn core(&self, node: usize) -> impl Iterator<Item = usize> + Clone {
        let has_mesh = self
            .families
            .instances(self.level, node..node + 1)
            .next()
            .is_some();
        let nodes = if has_mesh {
            node..node + 1
        } else {
            self.families.of(node)
        };
        nodes.filter(move |&member| member == node || self.namings[member] == Naming::Door)
    }

    fn leaf_by_shape(&self, node: usize) -> Option<Leaf> {
        // Most of what is named so is far too large, and its triangles need not be read.
        let instances = self
            .core(node)
            .flat_map(|member| self.families.instances(self.level, member..member + 1));
        let size = instances
            .map(|instance| instance.bounds)
            .reduce(|all, one| all.union(one))?
            .size();
        if !HEIGHTS.contains(&size.y) || flat(size).max_element() > 2.0 * WIDTHS.end() {
            return None;
        }
        let triangles = self.triangles(self.core(node));
        Some(Leaf::around(&triangles)).filter(|leaf| leaf.is_a_door(&triangles))
    }

    fn leaf_by_mark(&self, node: usize) -> Option<Leaf> {
        let triangles = self.triangles(self.families.of(node));
        (!triangles.is_empty()).then(|| Leaf::around(&triangles))
    }

    fn lies_on(&self, leaf: &Leaf, nodes: Range<usize>) -> bool {
        let mut triangles = self
            .families
            .instances(self.level, nodes)
            .flat_map(|instance| self.level.triangles_of(instance));
        triangles.all(|corners| corners.into_iter().all(|corner| leaf.holds(corner)))
    }

    /// The door with its handles and panes, and the animated parent that is only its hinge.
    fn members(
        &self,
        node: usize,
        claim: &DoorClaim,
        is_animated: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        let mut ancestors = std::iter::successors(self.scene_nodes[node].parent, |&above| {
            self.scene_nodes[above].parent
        });
        if let Some(hinge) = ancestors.find(|&above| is_animated(above))
            && self.lies_on(&claim.leaf, self.families.of(hinge))
        {
            return self.families.of(hinge).collect();
        }
        let goes_with_it =
            |&member: &usize| claim.is_marked || self.lies_on(&claim.leaf, member..member + 1);
        self.families.of(node).filter(goes_with_it).collect()
    }
}

/// Fills in the level's claims, and which nodes are part of each.
pub fn find(
    document: &Document,
    scene_nodes: &[SceneNode],
    families: &Families,
    is_animated: impl Fn(usize) -> bool,
    level: &mut Level,
) {
    let finder = DoorFinder {
        level,
        scene_nodes,
        families,
        namings: namings(document, scene_nodes),
    };
    let mut claims = Vec::new();
    let mut doors = vec![None; scene_nodes.len()];
    for (node, scene_node) in scene_nodes.iter().enumerate() {
        let is_marked = scene_node.marks.contains(Marks::DOOR);
        let leaf = match finder.namings[node] {
            _ if doors[node].is_some() => None,
            _ if is_marked => finder.leaf_by_mark(node),
            Naming::Door => finder.leaf_by_shape(node),
            _ => None,
        };
        let Some(leaf) = leaf else { continue };
        let mut claim = DoorClaim {
            node: node as u32,
            leaf,
            is_marked,
            is_locked: false,
            fades: true,
            carrier: None,
            seconds: FADE_SECONDS,
        };
        let members = finder.members(node, &claim, &is_animated);
        let lineage = std::iter::successors(Some(node), |&above| scene_nodes[above].parent);
        claim.is_locked = lineage.chain(members.iter().copied()).any(|related| {
            scene_nodes[related].marks.contains(Marks::LOCKED)
                || door_names::is_locked(&level.nodes[related].name)
        });
        for member in members {
            doors[member] = Some(claims.len() as u32);
        }
        claims.push(claim);
    }
    for (node, door) in level.nodes.iter_mut().zip(doors) {
        node.door = door;
    }
    level.doors = claims;
}
