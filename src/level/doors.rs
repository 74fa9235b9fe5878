//! Finds the nodes that are doors, by mark or by name and shape, and what goes with each.

use std::ops::Range;

use glam::{Vec2, Vec3};

use super::document::Document;
use super::door_names::{self, Naming};
use super::door_shape::{HEIGHTS, Leaf, WIDTHS};
use super::markup::Marks;
use super::model::{DoorClaim, Level};
use super::scene::{Families, SceneNode};
use crate::math::flat;

/// How long a door without an animation takes to fade.
const FADE_SECONDS: f32 = 0.35;

/// A pane's leaf has a rail at this height, where a frame has its opening.
const BOTTOM_RAIL: f32 = 0.08;
/// An animated parent is only a hinge if nothing under it is farther from the leaf.
const HINGE_PARTS: f32 = 0.3;

/// What a node's own name and its mesh's say. A wall in either is a wall.
fn own_naming(document: &Document, scene_node: &SceneNode) -> Naming {
    let node = &document.nodes[scene_node.source];
    let mesh_name = node
        .mesh
        .and_then(|mesh| document.meshes.get(mesh)?.readable()?.name.as_deref());
    let names = [node.name.as_deref(), mesh_name].into_iter().flatten();
    names.map(door_names::read).max().unwrap_or(Naming::Neither)
}

/// Those that say nothing take the word from their parent.
fn inherited(own: &[Naming], scene_nodes: &[SceneNode]) -> Vec<Naming> {
    let mut namings = own.to_vec();
    for (node, scene_node) in scene_nodes.iter().enumerate() {
        if own[node] == Naming::Neither
            && scene_node
                .parent
                .is_some_and(|parent| namings[parent] == Naming::Door)
        {
            namings[node] = Naming::Door;
        }
    }
    namings
}

struct DoorFinder<'a> {
    level: &'a Level,
    scene_nodes: &'a [SceneNode],
    families: &'a Families,
    own: Vec<Naming>,
    namings: Vec<Naming>,
}

impl DoorFinder<'_> {
    /// A word farther up than the parent is about something larger, such as a whole house.
    fn has_the_word(&self, node: usize) -> bool {
        let mut named = [node].into_iter().chain(self.scene_nodes[node].parent);
        named.any(|named| self.own[named] == Naming::Door)
    }

    fn triangles(&self, nodes: impl Iterator<Item = usize>) -> Vec<[Vec3; 3]> {
        let instances = nodes.flat_map(|node| self.families.instances(self.level, node..node + 1));
        instances
            .flat_map(|instance| self.level.triangles_of(instance))
            .collect()
    }

    /// The box round these nodes' meshes, with their triangles, if it has about a door's size.
    fn leaf_round(&self, nodes: &[usize]) -> Option<(Leaf, Vec<[Vec3; 3]>)> {
        // Most of what is named so is far too large, and its triangles need not be read.
        let instances = nodes
            .iter()
            .flat_map(|&node| self.families.instances(self.level, node..node + 1));
        let size = instances
            .map(|instance| instance.bounds)
            .reduce(|all, one| all.union(one))?
            .size();
        if !HEIGHTS.contains(&size.y) || flat(size).max_element() > 2.0 * WIDTHS.end() {
            return None;
        }
        let triangles = self.triangles(nodes.iter().copied());
        Some((Leaf::around(&triangles), triangles))
    }

    /// A node's own mesh, with the panes under it.
    fn own_leaf(&self, node: usize) -> Option<Leaf> {
        let (leaf, mut triangles) = self.leaf_round(&[node])?;
        if leaf.is_closed_at(&triangles, Vec2::new(0.0, BOTTOM_RAIL - leaf.half.y)) {
            let under = self.families.of(node).skip(1);
            let panes = under.filter(|&member| self.lies_on(&leaf, member..member + 1, 0.0));
            triangles.extend(self.triangles(panes));
        }
        leaf.is_a_door(&triangles).then_some(leaf)
    }

    fn leaf_by_shape(&self, node: usize) -> Option<Leaf> {
        if self
            .families
            .instances(self.level, node..node + 1)
            .next()
            .is_some()
        {
            return self.own_leaf(node);
        }
        // Of a group, the parts that are leaves by themselves, since the others may be masonry. If
        // none is, it may be made of planks.
        let parts = Vec::from_iter(
            self.families
                .of(node)
                .filter(|&member| self.namings[member] == Naming::Door),
        );
        let mut leaves = parts.clone();
        leaves.retain(|&part| self.has_the_word(part) && self.own_leaf(part).is_some());
        if let [only] = leaves[..] {
            return self.own_leaf(only);
        }
        let (leaf, triangles) =
            self.leaf_round(if leaves.is_empty() { &parts } else { &leaves })?;
        leaf.is_a_door(&triangles).then_some(leaf)
    }

    fn leaf_by_mark(&self, node: usize) -> Option<Leaf> {
        let triangles = self.triangles(self.families.of(node));
        (!triangles.is_empty()).then(|| Leaf::around(&triangles))
    }

    fn lies_on(&self, leaf: &Leaf, nodes: Range<usize>, slack: f32) -> bool {
        let mut triangles = self
            .families
            .instances(self.level, nodes)
            .flat_map(|instance| self.level.triangles_of(instance));
        triangles.all(|corners| corners.into_iter().all(|corner| leaf.holds(corner, slack)))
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
            && self.lies_on(&claim.leaf, self.families.of(hinge), HINGE_PARTS)
        {
            return self.families.of(hinge).collect();
        }
        let goes_with_it =
            |&member: &usize| claim.is_marked || self.lies_on(&claim.leaf, member..member + 1, 0.0);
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
    let own = Vec::from_iter(
        scene_nodes
            .iter()
            .map(|scene_node| own_naming(document, scene_node)),
    );
    let finder = DoorFinder {
        level,
        scene_nodes,
        families,
        namings: inherited(&own, scene_nodes),
        own,
    };
    let mut claims = Vec::new();
    let mut doors = vec![None; scene_nodes.len()];
    for (node, scene_node) in scene_nodes.iter().enumerate() {
        let is_marked = scene_node.marks.contains(Marks::DOOR);

        let leaf = match finder.namings[node] {
            _ if doors[node].is_some() => None,
            _ if is_marked => finder.leaf_by_mark(node),
            Naming::Door if finder.has_the_word(node) => finder.leaf_by_shape(node),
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
