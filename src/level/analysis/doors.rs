//! Finds the nodes that are doors, by mark or by name and shape, and the nodes that belong to each.

use std::ops::Range;

use glam::{Vec2, Vec3};

use super::door_names::{self, NameClass};
use super::door_shape::{FADE_SECONDS, HEIGHT_RANGE, WIDTH_RANGE};
use super::scene::SceneNode;
use crate::level::door_shape::DoorShape;
use crate::level::imported::ImportedScene;
use crate::level::marks::Marks;
use crate::level::model::{DoorCandidate, DoorEvidence, Level};
use crate::level::subtrees::Subtrees;
use crate::math::horizontal_part;

/// A glazed door has a rail at this height, where a frame has its opening.
const BOTTOM_RAIL_HEIGHT: f32 = 0.08;
/// An animated ancestor is only a hinge if nothing under it is farther than this from the door.
const MAX_HINGE_PART_DISTANCE: f32 = 0.3;

/// Classifies a node by its own name and its mesh's. A wall in either is a wall.
fn classify_node(imported: &ImportedScene, scene_node: &SceneNode) -> NameClass {
    let node = &imported.nodes[scene_node.source];
    // Where a model has classes, all but its doors stay solid. Those are marked by their class.
    if node
        .ifc_class()
        .is_some_and(|class| !class.ends_with("Proxy"))
    {
        return NameClass::Wall;
    }
    let mesh_name = node.mesh.map(|mesh| &*imported.meshes[mesh].name);
    let names = [node.name.as_str()].into_iter().chain(mesh_name);
    names
        .map(door_names::classify)
        .max()
        .unwrap_or(NameClass::Neither)
}

/// The name classes after inheritance: a node whose name says nothing is a door if its parent is.
fn inherit_classes(own: &[NameClass], scene_nodes: &[SceneNode]) -> Vec<NameClass> {
    let mut classes = own.to_vec();
    for (node, scene_node) in scene_nodes.iter().enumerate() {
        if own[node] == NameClass::Neither
            && scene_node
                .parent
                .is_some_and(|parent| classes[parent] == NameClass::Door)
        {
            classes[node] = NameClass::Door;
        }
    }
    classes
}

struct DoorFinder<'a> {
    level: &'a Level,
    scene_nodes: &'a [SceneNode],
    subtrees: &'a Subtrees,
    own_classes: Vec<NameClass>,
    classes: Vec<NameClass>,
}

impl DoorFinder<'_> {
    /// Whether the node or its parent is named as a door. A name farther up is about something
    /// larger, such as a whole house.
    fn is_named_door(&self, node: usize) -> bool {
        let mut named = [node].into_iter().chain(self.scene_nodes[node].parent);
        named.any(|named| self.own_classes[named] == NameClass::Door)
    }

    fn triangles(&self, nodes: impl Iterator<Item = usize>) -> Vec<[Vec3; 3]> {
        let instances = nodes.flat_map(|node| self.subtrees.instances(self.level, node..node + 1));
        instances
            .flat_map(|instance| self.level.triangles_of(instance))
            .collect()
    }

    /// Fits a box to these nodes' meshes, and returns it with their triangles, if it has about a
    /// door's size.
    fn fit_shape(&self, nodes: &[usize]) -> Option<(DoorShape, Vec<[Vec3; 3]>)> {
        // Most of what is named as a door is far too large, and its triangles need not be read.
        let instances = nodes
            .iter()
            .flat_map(|&node| self.subtrees.instances(self.level, node..node + 1));
        let size = instances
            .map(|instance| instance.bounds)
            .reduce(|all, one| all.union(one))?
            .size();
        if !HEIGHT_RANGE.contains(&size.y)
            || horizontal_part(size).max_element() > 2.0 * WIDTH_RANGE.end()
        {
            return None;
        }
        let triangles = self.triangles(nodes.iter().copied());
        Some((DoorShape::fit(&triangles), triangles))
    }

    /// The box of a node's own mesh, if that has a door's shape together with the panes under it.
    fn own_mesh_shape(&self, node: usize) -> Option<DoorShape> {
        let (shape, mut triangles) = self.fit_shape(&[node])?;
        if shape.is_covered_at(
            &triangles,
            Vec2::new(0.0, BOTTOM_RAIL_HEIGHT - shape.half_extents.y),
        ) {
            let under = self.subtrees.range(node).skip(1);
            let panes = under.filter(|&member| self.are_fittings(&shape, member..member + 1, 0.0));
            triangles.extend(self.triangles(panes));
        }
        shape.is_door_like(&triangles).then_some(shape)
    }

    fn named_door_shape(&self, node: usize) -> Option<DoorShape> {
        if self
            .subtrees
            .instances(self.level, node..node + 1)
            .next()
            .is_some()
        {
            return self.own_mesh_shape(node);
        }
        // In a group, use the parts that have a door's shape by themselves, since the others may be
        // masonry. If none has, the door may be made of planks.
        let parts = Vec::from_iter(
            self.subtrees
                .range(node)
                .filter(|&member| self.classes[member] == NameClass::Door),
        );
        let mut door_shaped = parts.clone();
        door_shaped.retain(|&part| self.is_named_door(part) && self.own_mesh_shape(part).is_some());
        if let [only] = door_shaped[..] {
            return self.own_mesh_shape(only);
        }
        let (shape, triangles) = self.fit_shape(if door_shaped.is_empty() {
            &parts
        } else {
            &door_shaped
        })?;
        shape.is_door_like(&triangles).then_some(shape)
    }

    /// Why a node that is named like a door has not the shape of one. `None` if it holds no mesh.
    fn why_no_door(&self, node: usize) -> Option<&'static str> {
        self.subtrees
            .instances(self.level, self.subtrees.range(node))
            .next()?;
        Some(
            match self.fit_shape(&Vec::from_iter(self.subtrees.range(node))) {
                Some((shape, _)) if shape.is_door_sized() => "it has a hole in its middle",
                _ => "it is not an upright slab, 0.5 to 3 m wide and 1.4 to 3.2 m high",
            },
        )
    }

    fn marked_door_shape(&self, node: usize) -> Option<DoorShape> {
        let triangles = self.triangles(self.subtrees.range(node));
        (!triangles.is_empty()).then(|| DoorShape::fit(&triangles))
    }

    /// Whether every vertex of these nodes is close enough to the door to be its handle or pane.
    fn are_fittings(&self, shape: &DoorShape, nodes: Range<usize>, slack: f32) -> bool {
        let mut triangles = self
            .subtrees
            .instances(self.level, nodes)
            .flat_map(|instance| self.level.triangles_of(instance));
        triangles.all(|corners| {
            corners
                .into_iter()
                .all(|corner| shape.contains_fitting(corner, slack))
        })
    }

    /// The nodes of a door: itself, its handles and panes, and the animated ancestor that is only
    /// its hinge.
    fn members(
        &self,
        node: usize,
        candidate: &DoorCandidate,
        is_animated: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        let mut ancestors = std::iter::successors(self.scene_nodes[node].parent, |&above| {
            self.scene_nodes[above].parent
        });
        if let Some(hinge) = ancestors.find(|&above| is_animated(above))
            && self.are_fittings(
                &candidate.shape,
                self.subtrees.range(hinge),
                MAX_HINGE_PART_DISTANCE,
            )
        {
            return self.subtrees.range(hinge).collect();
        }
        let is_member = |&member: &usize| {
            candidate.evidence == DoorEvidence::Mark
                || self.are_fittings(&candidate.shape, member..member + 1, 0.0)
        };
        self.subtrees.range(node).filter(is_member).collect()
    }
}

/// Fills in the level's marked and named door candidates, and which nodes are part of each. Returns,
/// for each node, whether its name or a mark keeps it from being a door by its shape.
pub fn find(
    imported: &ImportedScene,
    scene_nodes: &[SceneNode],
    subtrees: &Subtrees,
    is_animated: impl Fn(usize) -> bool,
    level: &mut Level,
) -> Vec<bool> {
    let own = Vec::from_iter(
        scene_nodes
            .iter()
            .map(|scene_node| classify_node(imported, scene_node)),
    );
    let finder = DoorFinder {
        level,
        scene_nodes,
        subtrees,
        classes: inherit_classes(&own, scene_nodes),
        own_classes: own,
    };
    let mut candidates = Vec::new();
    let mut doors = vec![None; scene_nodes.len()];
    let mut not_doors = Vec::new();
    let mut is_locked = vec![false; scene_nodes.len()];
    for (node, scene_node) in scene_nodes.iter().enumerate() {
        is_locked[node] = scene_node.marks.contains(Marks::LOCKED)
            || scene_node.parent.is_some_and(|parent| is_locked[parent])
            || door_names::is_locked(&level.nodes[node].name);
        let is_marked = scene_node.marks.contains(Marks::DOOR);

        let shape = match finder.classes[node] {
            _ if doors[node].is_some() => None,
            _ if is_marked => finder.marked_door_shape(node),
            NameClass::Door if finder.is_named_door(node) => finder.named_door_shape(node),
            _ => None,
        };
        let Some(shape) = shape else {
            if finder.own_classes[node] == NameClass::Door {
                not_doors.extend(finder.why_no_door(node).map(|why| (node as u32, why)));
            }
            continue;
        };
        let mut candidate = DoorCandidate {
            node: node as u32,
            shape,
            evidence: if is_marked {
                DoorEvidence::Mark
            } else {
                DoorEvidence::Name
            },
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
    // A group whose name is about the door in it needs no reason.
    not_doors.retain(|&(node, _)| {
        subtrees
            .range(node as usize)
            .all(|member| doors[member].is_none())
    });
    let stays_solid = (finder.own_classes.iter().zip(is_locked))
        .map(|(class, is_locked)| is_locked || matches!(class, NameClass::Wall | NameClass::Window))
        .collect();
    for (node, door) in level.nodes.iter_mut().zip(doors) {
        node.door = door;
    }
    level.doors = candidates;
    level.not_doors = not_doors;
    stays_solid
}
