//! Finds the nodes that are doors, by mark or by name and shape, and the nodes that belong to each.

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

/// A glazed door has a rail at this height, where a frame has its opening.
const BOTTOM_RAIL: f32 = 0.08;
/// An animated ancestor is only a hinge if nothing under it is farther than this from the door.
const HINGE_PARTS: f32 = 0.3;

/// Classifies a node by its own name and its mesh's. A wall in either is a wall.
fn own_naming(document: &Document, scene_node: &SceneNode) -> Naming {
    let node = &document.nodes[scene_node.source];
    let mesh_name = node
        .mesh
        .and_then(|mesh| document.meshes.get(mesh)?.readable()?.name.as_deref());
    let names = [node.name.as_deref(), mesh_name].into_iter().flatten();
    names.map(door_names::read).max().unwrap_or(Naming::Neither)
}

/// The name classes after inheritance: a node whose name says nothing is a door if its parent is.
fn inherited(own: &[Naming], scene_nodes: &[SceneNode]) -> Vec<Naming> {
    let mut classes = own.to_vec();
    for (node, scene_node) in scene_nodes.iter().enumerate() {
        if own[node] == Naming::Neither
            && scene_node
                .parent
                .is_some_and(|parent| classes[parent] == Naming::Door)
        {
            classes[node] = Naming::Door;
        }
    }
    classes
}

struct DoorFinder<'a> {
    level: &'a Level,
    scene_nodes: &'a [SceneNode],
    families: &'a Families,
    own: Vec<Naming>,
    namings: Vec<Naming>,
}

impl DoorFinder<'_> {
    /// Whether the node or its parent is named as a door. A name farther up is about something
    /// larger, such as a whole house.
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

    /// Fits a box to these nodes' meshes, and returns it with their triangles, if it has about a
    /// door's size.
    fn leaf_round(&self, nodes: &[usize]) -> Option<(Leaf, Vec<[Vec3; 3]>)> {
        // Most of what is named as a door is far too large, and its triangles need not be read.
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

    /// The box of a node's own mesh, if that has a door's shape together with the panes under it.
    fn own_leaf(&self, node: usize) -> Option<Leaf> {
        let (shape, mut triangles) = self.leaf_round(&[node])?;
        if shape.is_closed_at(&triangles, Vec2::new(0.0, BOTTOM_RAIL - shape.half.y)) {
            let under = self.families.of(node).skip(1);
            let panes = under.filter(|&member| self.lies_on(&shape, member..member + 1, 0.0));
            triangles.extend(self.triangles(panes));
        }
        shape.is_a_door(&triangles).then_some(shape)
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
        // In a group, use the parts that have a door's shape by themselves, since the others may be
        // masonry. If none has, the door may be made of planks.
        let parts = Vec::from_iter(
            self.families
                .of(node)
                .filter(|&member| self.namings[member] == Naming::Door),
        );
        let mut door_shaped = parts.clone();
        door_shaped.retain(|&part| self.has_the_word(part) && self.own_leaf(part).is_some());
        if let [only] = door_shaped[..] {
            return self.own_leaf(only);
        }
        let (shape, triangles) = self.leaf_round(if door_shaped.is_empty() {
            &parts
        } else {
            &door_shaped
        })?;
        shape.is_a_door(&triangles).then_some(shape)
    }

    fn leaf_by_mark(&self, node: usize) -> Option<Leaf> {
        let triangles = self.triangles(self.families.of(node));
        (!triangles.is_empty()).then(|| Leaf::around(&triangles))
    }

    /// Whether every vertex of these nodes is close enough to the door to be its handle or pane.
    fn lies_on(&self, shape: &Leaf, nodes: Range<usize>, slack: f32) -> bool {
        let mut triangles = self
            .families
            .instances(self.level, nodes)
            .flat_map(|instance| self.level.triangles_of(instance));
        triangles.all(|corners| corners.into_iter().all(|corner| shape.holds(corner, slack)))
    }

    /// The nodes of a door: itself, its handles and panes, and the animated ancestor that is only
    /// its hinge.
    fn members(
        &self,
        node: usize,
        candidate: &DoorClaim,
        is_animated: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        let mut ancestors = std::iter::successors(self.scene_nodes[node].parent, |&above| {
            self.scene_nodes[above].parent
        });
        if let Some(hinge) = ancestors.find(|&above| is_animated(above))
            && self.lies_on(&candidate.leaf, self.families.of(hinge), HINGE_PARTS)
        {
            return self.families.of(hinge).collect();
        }
        let is_member = |&member: &usize| {
            candidate.is_marked || self.lies_on(&candidate.leaf, member..member + 1, 0.0)
        };
        self.families.of(node).filter(is_member).collect()
    }
}

/// Fills in the level's door candidates, and which nodes are part of each.
pub fn find(
    document: &Document,
    scene_nodes: &[SceneNode],
    subtrees: &Families,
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
        families: subtrees,
        namings: inherited(&own, scene_nodes),
        own,
    };
    let mut candidates = Vec::new();
    let mut doors = vec![None; scene_nodes.len()];
    for (node, scene_node) in scene_nodes.iter().enumerate() {
        let is_marked = scene_node.marks.contains(Marks::DOOR);

        let shape = match finder.namings[node] {
            _ if doors[node].is_some() => None,
            _ if is_marked => finder.leaf_by_mark(node),
            Naming::Door if finder.has_the_word(node) => finder.leaf_by_shape(node),
            _ => None,
        };
        let Some(shape) = shape else { continue };
        let mut candidate = DoorClaim {
            node: node as u32,
            leaf: shape,
            is_marked,
            is_locked: false,
            fades: true,
            carrier: None,
            seconds: FADE_SECONDS,
        };
        let members = finder.members(node, &candidate, &is_animated);
        let ancestors = std::iter::successors(Some(node), |&above| scene_nodes[above].parent);
        candidate.is_locked = ancestors.chain(members.iter().copied()).any(|related| {
            scene_nodes[related].marks.contains(Marks::LOCKED)
                || door_names::is_locked(&level.nodes[related].name)
        });
        for member in members {
            doors[member] = Some(candidates.len() as u32);
        }
        candidates.push(candidate);
    }
    for (node, door) in level.nodes.iter_mut().zip(doors) {
        node.door = door;
    }
    level.doors = candidates;
}
