//! Finds door candidates by their shape alone, as parts that lie together: leaves side by side, a
//! frame round them, and the panes and handles on them. It also gives a named door the fittings that
//! are beside its node. Whether a candidate plugs an opening is for the world to decide.

use std::collections::HashMap;
use std::ops::Range;

use glam::{IVec3, Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::door_shape::{FADE_SECONDS, HEIGHT_RANGE, WIDTH_RANGE};
use crate::level::door_shape::DoorShape;
use crate::level::material::AlphaMode;
use crate::level::model::{DoorCandidate, DoorEvidence, Instance, Level};
use crate::math::{Bounds, DisjointSets, from_xz};

/// The narrowest leaf of a folding or a double door.
const MIN_LEAF_WIDTH: f32 = 0.2;
/// Anything thicker is a piece of wall or of furniture.
const MAX_LEAF_THICKNESS: f32 = 0.15;
/// A frame is as deep as its wall, and this is the thickest that is allowed for.
const MAX_FRAME_DEPTH: f32 = 1.0;
/// The stiles and rails of a glazed leaf, or a frame, are at most this wide. A part with a wider
/// border round a leaf is the wall.
const MAX_BORDER: f32 = 0.2;
/// The leaves of one door agree in their plane, foot, top and thickness to within this, and are at
/// most this far apart.
const LEAF_TOLERANCE: f32 = 0.03;
const MAX_MULLION_WIDTH: f32 = 0.12;
/// A part with more triangles is a statue or a scan.
const MAX_TRIANGLES: usize = 100_000;
/// The side of the cells in which neighbours are looked up, and the most that one lists. Only a pile
/// of copies has more.
const CELL_SIZE: f32 = 2.0;
const MAX_PER_CELL: usize = 32;

/// A node's mesh, or one of the copies that it makes of it.
struct Part {
    /// The part's range in the list of instances that is sorted by part.
    instances: Range<usize>,
    bounds: Bounds,
}

struct Parts<'a> {
    level: &'a Level,
    /// The indices of the level's instances, sorted by part.
    order: Vec<u32>,
    list: Vec<Part>,
}

impl<'a> Parts<'a> {
    /// The parts of the nodes that `is_free` accepts.
    fn new(
        level: &'a Level,
        by_node: &[u32],
        has_copies: impl Fn(usize) -> bool,
        is_free: impl Fn(usize) -> bool,
    ) -> Self {
        let instance = |index: &u32| &level.instances[*index as usize];
        let copy = |index: &u32| {
            instance(index)
                .world_from_mesh
                .to_cols_array()
                .map(f32::to_bits)
        };
        let mut order = by_node.to_vec();
        let (mut list, mut first) = (Vec::new(), 0);
        for of_node in order.chunk_by_mut(|a, b| instance(a).node == instance(b).node) {
            let node = instance(&of_node[0]).node as usize;
            if has_copies(node) {
                of_node.sort_by_key(copy);
            }
            for part in of_node.chunk_by(|a, b| !has_copies(node) || copy(a) == copy(b)) {
                let bounds = part.iter().map(|index| instance(index).bounds);
                if is_free(node) {
                    list.push(Part {
                        instances: first..first + part.len(),
                        bounds: bounds.fold(Bounds::EMPTY, Bounds::union),
                    });
                }
                first += part.len();
            }
        }
        Self { level, order, list }
    }

    fn instances(&self, part: usize) -> impl Iterator<Item = &'a Instance> + Clone {
        let indices = &self.order[self.list[part].instances.clone()];
        indices
            .iter()
            .map(|&index| &self.level.instances[index as usize])
    }

    fn triangles(&self, parts: &[usize]) -> Vec<[Vec3; 3]> {
        let instances = parts.iter().flat_map(|&part| self.instances(part));
        instances
            .flat_map(|instance| self.level.triangles_of(instance))
            .collect()
    }

    /// The panel that a part is, if it has the size of a leaf or of a frame.
    fn panel(&self, part: usize) -> Option<Panel> {
        let size = self.list[part].bounds.size();
        let is_solid = |instance: &Instance| {
            // A cut-out that closes an opening is a fence or a net.
            instance.solid
                && !instance.foliage
                && self.level.material_of(instance).alpha_mode != AlphaMode::Mask
        };
        let count = |instance: &Instance| self.level.mesh_of(instance).geometry.triangles.len();
        if !HEIGHT_RANGE.contains(&size.y)
            || size.xz().max_element() > WIDTH_RANGE.end() + MAX_FRAME_DEPTH
            || !self.instances(part).any(is_solid)
            || self.instances(part).map(count).sum::<usize>() > MAX_TRIANGLES
        {
            return None;
        }
        let triangles = self.triangles(&[part]);
        // Quadrupling each angle makes all four sides of a box add up. The jambs of a deep frame may
        // have more area than the leaf, so area can't tell which side is the front.
        let mut quadrupled = Vec2::ZERO;
        for [a, b, c] in &triangles {
            let (facing, area) = (b - a).cross(c - a).xz().normalize_and_length();
            let doubled = facing.rotate(facing);
            quadrupled += doubled.rotate(doubled) * area;
        }
        let axis = Vec2::from_angle(quadrupled.to_angle() / 4.0);
        let shapes = [axis, axis.perp()]
            .map(|normal| DoorShape::fit_facing(&triangles, from_xz(normal, 0.0)));
        let is_wider = |shape: &&DoorShape| shape.half_extents.x >= shape.half_extents.z;
        let shape = *shapes.iter().find(is_wider)?;
        let size = 2.0 * shape.half_extents;
        let fits =
            (MIN_LEAF_WIDTH..=*WIDTH_RANGE.end()).contains(&size.x) && size.z <= MAX_FRAME_DEPTH;
        fits.then(|| Panel {
            shape,
            leaves: vec![part],
            fittings: Vec::new(),
        })
    }
}

/// An upright slab or frame, of one part or of several side by side.
struct Panel {
    shape: DoorShape,
    /// The parts that make up the panel. Empty once another panel has taken them.
    leaves: Vec<usize>,
    fittings: Vec<usize>,
}

/// The other box's centre in this one's space, if the two are parallel.
fn offset_if_parallel(shape: &DoorShape, other: &DoorShape) -> Option<Vec3> {
    const MIN_COSINE: f32 = 0.999;
    (shape.normal.dot(other.normal).abs() > MIN_COSINE).then(|| shape.local_point(other.centre))
}

/// Whether two panels are alike but for their width, in one plane, and at most `max_gap` apart.
fn are_in_a_row(shape: &DoorShape, other: &DoorShape, max_gap: f32) -> bool {
    offset_if_parallel(shape, other).is_some_and(|offset| {
        let gap = offset.x.abs() - shape.half_extents.x - other.half_extents.x;
        let differences = (shape.half_extents - other.half_extents).yz() * 2.0;
        let errors = [offset.y, offset.z, differences.x, differences.y];
        (-LEAF_TOLERANCE..=max_gap).contains(&gap)
            && errors
                .into_iter()
                .all(|error| error.abs() <= LEAF_TOLERANCE)
    })
}

fn are_side_by_side(shape: &DoorShape, other: &DoorShape) -> bool {
    are_in_a_row(shape, other, LEAF_TOLERANCE)
}

/// Removes each row of panels that only mullions part, and that is wider than a door: a glazed front.
fn remove_fronts(panels: &mut Vec<Panel>) {
    let grid = ShapeGrid::new(panels.iter().map(|panel| panel.shape).enumerate());
    let mut rows = DisjointSets::new(panels.len());
    for (index, Panel { shape, .. }) in panels.iter().enumerate() {
        let ends = [-1.0, 1.0].map(|side| shape.world_point(Vec3::X * side * shape.half_extents.x));
        for other in ends.into_iter().flat_map(|end| grid.near(end)) {
            if are_in_a_row(shape, &panels[other].shape, MAX_MULLION_WIDTH) {
                rows.union(index, other);
            }
        }
    }
    let mut widths = vec![0.0; panels.len()];
    for (index, panel) in panels.iter().enumerate() {
        widths[rows.find(index)] += 2.0 * panel.shape.half_extents.x;
    }
    let mut indices = 0..;
    panels.retain(|_| {
        indices
            .next()
            .is_some_and(|index| widths[rows.find(index)] <= *WIDTH_RANGE.end())
    });
}

/// Whether `inner` fills `outer` but for a narrow border, as a pane does a leaf, or a leaf a frame.
fn is_framed_by(inner: &DoorShape, outer: &DoorShape) -> bool {
    offset_if_parallel(outer, inner).is_some_and(|offset| {
        let border = outer.half_extents - inner.half_extents;
        let borders = [
            border.x - offset.x,
            border.x + offset.x,
            border.y - offset.y,
        ];
        let is_narrow = |border: f32| (-LEAF_TOLERANCE..=MAX_BORDER).contains(&border);
        // The bottom rail of a glazed leaf may be of any height.
        borders.into_iter().all(is_narrow)
            && border.y + offset.y >= -LEAF_TOLERANCE
            && offset.z.abs() <= outer.half_extents.z + inner.half_extents.z
    })
}

/// Whether `outer` is the stiles and rails round a pane. A frame has no rail at the bottom.
fn is_leaf_round(pane: &DoorShape, outer: &DoorShape) -> bool {
    const MIN_RAIL_HEIGHT: f32 = 0.08;

    is_framed_by(pane, outer)
        && pane.foot().y - outer.foot().y > MIN_RAIL_HEIGHT
        && 2.0 * outer.half_extents.z <= MAX_LEAF_THICKNESS / 2.0
}

/// A spatial hash of boxes. Each is listed in every cell that it may have a neighbour in.
struct ShapeGrid(HashMap<IVec3, Vec<usize>>);

impl ShapeGrid {
    fn cell_of(point: Vec3) -> IVec3 {
        (point / CELL_SIZE).floor().as_ivec3()
    }

    fn new(shapes: impl Iterator<Item = (usize, DoorShape)>) -> Self {
        let mut cells = HashMap::<_, Vec<_>>::new();
        for (index, shape) in shapes {
            let reach = shape.half_extents.x.min(*WIDTH_RANGE.end()) + MAX_FRAME_DEPTH;
            let reach = Vec3::new(reach, shape.half_extents.y.min(*HEIGHT_RANGE.end()), reach);
            let [low, high] = [-reach, reach].map(|offset| Self::cell_of(shape.centre + offset));
            for x in low.x..=high.x {
                for y in low.y..=high.y {
                    for z in low.z..=high.z {
                        let cell = cells.entry(IVec3::new(x, y, z)).or_default();
                        if cell.len() < MAX_PER_CELL {
                            cell.push(index);
                        }
                    }
                }
            }
        }
        Self(cells)
    }

    fn near(&self, point: Vec3) -> impl Iterator<Item = usize> {
        self.0
            .get(&Self::cell_of(point))
            .into_iter()
            .flatten()
            .copied()
    }
}

/// Joins each panel to a neighbour that `belongs` says it is part of, until none is left to join.
fn join(parts: &Parts, panels: &mut Vec<Panel>, belongs: fn(&DoorShape, &DoorShape) -> bool) {
    let grid = ShapeGrid::new(panels.iter().map(|panel| panel.shape).enumerate());
    for index in 0..panels.len() {
        let shape = panels[index].shape;
        let takes_it = |&other: &usize| {
            other != index
                && !panels[other].leaves.is_empty()
                && belongs(&shape, &panels[other].shape)
        };
        let mut probes = [-1.0, 1.0]
            .into_iter()
            .map(|side| shape.world_point(Vec3::X * side * shape.half_extents.x));
        let Some(other) = probes.find_map(|probe| grid.near(probe).find(takes_it)) else {
            continue;
        };
        let leaves = std::mem::take(&mut panels[index].leaves);
        let taker = &mut panels[other];
        taker.leaves.extend(leaves);
        // A row that is wider than a door is a wall, however long it gets.
        if 2.0 * taker.shape.half_extents.x <= *WIDTH_RANGE.end() {
            taker.shape =
                DoorShape::fit_facing(&parts.triangles(&taker.leaves), taker.shape.normal);
        }
    }
    panels.retain(|panel| !panel.leaves.is_empty());
}

/// For each part that is the handle or the pane of one of the `shapes`, the two indices.
fn fittings(parts: &Parts, is_taken: &[bool], shapes: &[DoorShape]) -> Vec<(usize, usize)> {
    let grid = ShapeGrid::new(shapes.iter().copied().enumerate());
    let owner = |part: usize| {
        let centre = parts.list[part].bounds.centre();
        let holds_it = |&index: &usize| {
            let holds = |point| shapes[index].contains_fitting(point, 0.0);
            holds(centre)
                && parts
                    .instances(part)
                    .all(|instance| parts.level.triangles_of(instance).flatten().all(holds))
        };
        Some((part, grid.near(centre).find(holds_it)?))
    };
    let free = (0..parts.list.len())
        .into_par_iter()
        .filter(|&part| !is_taken[part]);
    free.filter_map(owner).collect()
}

/// Adds the candidates that have only their shape to speak for them. `by_node` lists the level's
/// instances by their nodes.
pub fn find(
    level: &mut Level,
    by_node: &[u32],
    has_copies: impl Fn(usize) -> bool,
    stays_solid: &[bool],
) {
    let is_free = |node: usize| {
        !stays_solid[node] && level.nodes[node].door.or(level.nodes[node].mover).is_none()
    };
    let parts = Parts::new(level, by_node, &has_copies, is_free);
    let all = (0..parts.list.len()).into_par_iter();
    let mut panels: Vec<Panel> = all.filter_map(|part| parts.panel(part)).collect();
    let is_static = |door: &usize| level.doors[*door].fades && level.doors[*door].carrier.is_none();
    let named = Vec::from_iter((0..level.doors.len()).filter(is_static));
    if panels.is_empty() && named.is_empty() {
        return;
    }
    join(&parts, &mut panels, are_side_by_side);
    // From the inside out: a pane goes to its leaf, and then both go to the frame.
    let area = |panel: &Panel| panel.shape.half_extents.x * panel.shape.half_extents.y;
    panels.sort_by(|a, b| area(a).total_cmp(&area(b)));
    join(&parts, &mut panels, is_framed_by);
    remove_fronts(&mut panels);
    let grid = ShapeGrid::new(named.iter().map(|&door| (door, level.doors[door].shape)));
    // Where only the pane has passed as the named door, its leaf goes with it.
    let mut named_shapes =
        HashMap::<_, _>::from_iter(named.iter().map(|&door| (door, level.doors[door].shape)));
    for panel in &panels {
        let is_its_pane = |&door: &usize| {
            level.doors[door].evidence == DoorEvidence::Name
                && is_leaf_round(&level.doors[door].shape, &panel.shape)
        };
        if let Some(door) = grid.near(panel.shape.centre).find(is_its_pane) {
            named_shapes.insert(door, panel.shape);
        }
    }
    let named_shapes = Vec::from_iter(named.iter().map(|door| named_shapes[door]));
    // The tall pane of a named door is a fitting of that.
    panels.retain(|panel| {
        let mut near = grid.near(panel.shape.centre);
        WIDTH_RANGE.contains(&(2.0 * panel.shape.half_extents.x))
            && !near.any(|door| {
                level.doors[door]
                    .shape
                    .contains_fitting(panel.shape.centre, 0.0)
            })
    });

    let mut is_taken = vec![false; parts.list.len()];
    for &leaf in panels.iter().flat_map(|panel| &panel.leaves) {
        is_taken[leaf] = true;
    }
    let shapes = Vec::from_iter(
        named_shapes
            .iter()
            .copied()
            .chain(panels.iter().map(|panel| panel.shape)),
    );
    // Each entry is a part, and the index of the candidate that it belongs to.
    let mut members = Vec::new();
    for (part, owner) in fittings(&parts, &is_taken, &shapes) {
        match owner.checked_sub(named.len()) {
            Some(panel) => panels[panel].fittings.push(part),
            None => members.push((part, named[owner])),
        }
    }

    let leaf_of = |panel: &Panel| {
        let triangles = parts.triangles(&[&panel.leaves[..], &panel.fittings].concat());
        panel
            .shape
            .leaf(&triangles)
            .filter(|[near, far]| far - near <= MAX_LEAF_THICKNESS)
    };
    let leaves: Vec<_> = panels.par_iter().map(leaf_of).collect();
    let mut found = Vec::new();
    for (panel, leaf) in panels.iter().zip(leaves) {
        let Some(leaf) = leaf else { continue };
        let door = level.doors.len() + found.len();
        members.extend(
            panel
                .leaves
                .iter()
                .chain(&panel.fittings)
                .map(|&part| (part, door)),
        );
        found.push(DoorCandidate {
            node: u32::MAX,
            shape: panel.shape,
            evidence: DoorEvidence::Shape { leaf },
            is_locked: false,
            fades: true,
            carrier: None,
            seconds: FADE_SECONDS,
        });
    }

    let Parts { order, list, .. } = parts;
    for (&door, shape) in named.iter().zip(named_shapes) {
        level.doors[door].shape = shape;
    }
    level.doors.extend(found);
    for (part, door) in members {
        let instances = &order[list[part].instances.clone()];
        let mut node = level.instances[instances[0] as usize].node as usize;
        // A door opens by its nodes, so each copy needs one of its own.
        if has_copies(node) {
            level.nodes.push(level.nodes[node].clone());
            node = level.nodes.len() - 1;
            for &index in instances {
                level.instances[index as usize].node = node as u32;
            }
        }
        level.nodes[node].door = Some(door as u32);
        if level.doors[door].node == u32::MAX {
            level.doors[door].node = node as u32;
        }
    }
}
