//! The navigation graph. Its nodes are places to stand, about one in each cell of a grid on each
//! storey, and its edges are the walks between them. Each is found when it is first asked for, and
//! then cached.

use std::collections::HashMap;

use glam::{IVec2, Vec3};

use super::budget::WorkBudget;
use super::grid::{cell_centre, cell_of};
use super::links::Links;
use crate::body::simulated_walk::SimulatedWalk;
use crate::body::{Body, footing};
use crate::math::horizontal_distance;
use crate::world::Capsule;

/// The offsets to neighbouring cells, in order round the compass, so that the even ones run along
/// the grid.
pub const DIRECTIONS: [IVec2; 8] = [
    IVec2::new(1, 0),
    IVec2::new(1, 1),
    IVec2::new(0, 1),
    IVec2::new(-1, 1),
    IVec2::new(-1, 0),
    IVec2::new(-1, -1),
    IVec2::new(0, -1),
    IVec2::new(1, -1),
];
/// A body that is this much wider, and this much taller at each end, contains all the space that a
/// walk half way to the next cell needs.
const OPEN_RADIUS_MARGIN: f32 = 0.18;
const OPEN_HEIGHT_MARGIN: f32 = 0.06;
/// Two open nodes need no walker if they differ in height by less than this share of a step.
const EASY_STEP_SHARE: f32 = 0.75;
/// A place this near to the centre of its cell counts as at it.
const CENTRE_TOLERANCE: f32 = 0.011;

/// The index of a [`NavNode`].
pub type NavNodeId = u32;
const NO_NODE: NavNodeId = NavNodeId::MAX;
const UNTRIED: NavNodeId = NavNodeId::MAX - 1;

/// A place to stand.
#[derive(Clone, Copy)]
pub struct NavNode {
    pub feet: Vec3,
    /// Whether the node is at the centre of its cell, with firm ground and clearance to spare.
    pub is_open: bool,
    /// For each direction, the node at which a walk ends.
    edges: [NavNodeId; 8],
    /// A bit for each of those edges that takes a drop.
    drop_mask: u8,
    next_in_cell: NavNodeId,
}

/// A walk from one node to another.
#[derive(Clone, Copy)]
pub struct NavEdge {
    pub to: NavNodeId,
    pub has_drop: bool,
}

/// The lazily built graph, with a spatial hash of its nodes.
pub struct NavGraph {
    nodes: Vec<NavNode>,
    /// The first node in each cell.
    cells: HashMap<IVec2, NavNodeId>,
    capacity: usize,
    pub links: Links,
}

fn is_open(body: &Body, feet: Vec3, normal: Vec3) -> bool {
    let usual = body.capsule(feet);
    let inward = OPEN_RADIUS_MARGIN - OPEN_HEIGHT_MARGIN;
    let inflated = Capsule {
        base: usual.base + Vec3::Y * inward.min(usual.length / 2.0),
        length: (usual.length - 2.0 * inward).max(0.0),
        radius: usual.radius + OPEN_RADIUS_MARGIN,
    };
    horizontal_distance(feet, cell_centre(cell_of(feet), 0.0)) <= CENTRE_TOLERANCE
        && body.world.find_overlap(inflated, body.solid).is_none()
        && footing::has_footing(body, feet, normal)
}

impl NavGraph {
    /// Allocates all its memory now, for `capacity` nodes.
    pub fn new(capacity: usize) -> Self {
        Self {
            nodes: Vec::with_capacity(capacity),
            cells: HashMap::with_capacity(capacity),
            links: Links::default(),
            capacity,
        }
    }

    pub fn clear(&mut self) {
        self.nodes.clear();
        self.cells.clear();
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_full(&self) -> bool {
        self.len() >= self.capacity
    }

    pub fn node(&self, id: NavNodeId) -> &NavNode {
        &self.nodes[id as usize]
    }

    pub fn nodes_in_cell(&self, cell: IVec2) -> impl Iterator<Item = NavNodeId> {
        let next =
            |id: &NavNodeId| Some(self.node(*id).next_in_cell).filter(|&next| next != NO_NODE);
        std::iter::successors(self.cells.get(&cell).copied(), next)
    }

    /// The node in a cell that is nearest to the height `y`, if it is within `reach` of that.
    pub fn find(&self, cell: IVec2, y: f32, reach: f32) -> Option<NavNodeId> {
        let gap = |id: &NavNodeId| (self.node(*id).feet.y - y).abs();
        self.nodes_in_cell(cell)
            .filter(|id| gap(id) <= reach)
            .min_by(|a, b| gap(a).total_cmp(&gap(b)))
    }

    /// The node that a walk in this direction is likely to end at, if that is known already.
    pub fn neighbour(&self, body: &Body, from: NavNodeId, direction: usize) -> Option<NavNodeId> {
        let feet = self.node(from).feet;
        self.find(cell_of(feet) + DIRECTIONS[direction], feet.y, body.step)
    }

    /// Adds a node. `None` if the graph is full.
    pub fn add(
        &mut self,
        body: &Body,
        feet: Vec3,
        normal: Vec3,
        budget: &mut WorkBudget,
    ) -> Option<NavNodeId> {
        if self.is_full() {
            return None;
        }
        budget.charge_new_node();
        let id = self.len() as NavNodeId;
        let next_in_cell = self.cells.insert(cell_of(feet), id).unwrap_or(NO_NODE);
        self.nodes.push(NavNode {
            feet,
            is_open: is_open(body, feet, normal),
            edges: [UNTRIED; 8],
            drop_mask: 0,
            next_in_cell,
        });
        Some(id)
    }

    /// The node at the centre of a cell, between two heights, which is added if it is new.
    pub fn node_at_centre(
        &mut self,
        body: &Body,
        cell: IVec2,
        [low, high]: [f32; 2],
        budget: &mut WorkBudget,
    ) -> Option<NavNodeId> {
        if let Some(known) = self.find(cell, low.midpoint(high), (high - low) / 2.0) {
            return Some(known);
        }
        budget.charge_strides(1);
        let ground = body.ground_at(cell_centre(cell, high), 0.0, high - low)?;
        if !body.fits(ground.point) {
            return None;
        }
        self.add(body, ground.point, ground.normal, budget)
    }

    /// The node that a walk can go on to from where it has ended, which is added if it is new.
    pub fn join(
        &mut self,
        body: &Body,
        walk: &mut SimulatedWalk,
        budget: &mut WorkBudget,
    ) -> Option<NavNodeId> {
        let feet = walk.walker.feet;
        let ground = walk.walker.ground?;
        let Some(known) = self.find(cell_of(feet), feet.y, EASY_STEP_SHARE * body.step) else {
            return self.add(body, feet, ground.normal, budget);
        };
        let goal = self.node(known).feet;
        while walk.advance(body, goal) {}
        walk.is_at(goal).then_some(known)
    }

    /// The node at the far end of the link with this index, if its near end can be walked to.
    pub fn follow_link(
        &mut self,
        body: &Body,
        from: NavNodeId,
        link: usize,
        budget: &mut WorkBudget,
    ) -> Option<NavNodeId> {
        let [near, far] = self.links.ends(link);
        let feet = self.node(from).feet;
        if (feet.y - near.y).abs() > body.step + horizontal_distance(feet, near) {
            return None;
        }
        let approach = SimulatedWalk::new(body, feet).walk_towards(body, near);
        budget.charge_strides(approach.strides);
        if !approach.is_at(near) || approach.has_dropped {
            return None;
        }
        self.join(body, &mut SimulatedWalk::new(body, far), budget)
    }

    /// The cached edge. `None` if it has not been tried, and `Some(None)` if it is blocked.
    pub fn cached_edge(&self, from: NavNodeId, direction: usize) -> Option<Option<NavEdge>> {
        let node = self.node(from);
        match node.edges[direction] {
            UNTRIED => None,
            NO_NODE => Some(None),
            to => Some(Some(NavEdge {
                to,
                has_drop: node.drop_mask >> direction & 1 == 1,
            })),
        }
    }

    /// Caches an edge. A walk without a drop can be taken in both directions.
    fn cache_edge(
        &mut self,
        from: NavNodeId,
        direction: usize,
        edge: Option<NavEdge>,
    ) -> Option<NavEdge> {
        let node = &mut self.nodes[from as usize];
        node.edges[direction] = edge.map_or(NO_NODE, |edge| edge.to);
        let NavEdge { to, has_drop } = edge?;
        node.drop_mask |= u8::from(has_drop) << direction;
        let back = &mut self.nodes[to as usize].edges[(direction + 4) % 8];
        if !has_drop && *back == UNTRIED {
            *back = from;
        }
        edge
    }

    /// The edge between two open nodes, which needs no walker. `None` if either is not open.
    pub fn open_edge(
        &mut self,
        body: &Body,
        from: NavNodeId,
        direction: usize,
        budget: &mut WorkBudget,
    ) -> Option<NavEdge> {
        let NavNode { feet, is_open, .. } = *self.node(from);
        if !is_open {
            return None;
        }
        let leads_to_open_node = |side: usize| {
            let edge = self.cached_edge(from, side % 8).flatten();
            edge.is_some_and(|edge| self.node(edge.to).is_open)
        };
        if direction % 2 == 1
            && !(leads_to_open_node(direction + 1) && leads_to_open_node(direction + 7))
        {
            return None;
        }
        let heights = [-1.0, 1.0].map(|side| feet.y + side * EASY_STEP_SHARE * body.step);
        let to =
            self.node_at_centre(body, cell_of(feet) + DIRECTIONS[direction], heights, budget)?;
        if !self.node(to).is_open {
            return None;
        }
        self.cache_edge(
            from,
            direction,
            Some(NavEdge {
                to,
                has_drop: false,
            }),
        )
    }

    /// Finds an edge by simulating the walker, who may slide along a wall and so end in another
    /// cell than the next.
    pub fn simulate_edge(
        &mut self,
        body: &Body,
        from: NavNodeId,
        direction: usize,
        budget: &mut WorkBudget,
    ) -> Option<NavEdge> {
        let feet = self.node(from).feet;
        let goal = match self.neighbour(body, from, direction) {
            Some(known) => self.node(known).feet,
            None => cell_centre(cell_of(feet) + DIRECTIONS[direction], feet.y),
        };
        let mut walk = SimulatedWalk::new(body, feet).walk_towards(body, goal);
        let end = walk.walker.feet;
        let has_left =
            cell_of(end) != cell_of(feet) || (end.y - feet.y).abs() > EASY_STEP_SHARE * body.step;
        let to = if has_left {
            self.join(body, &mut walk, budget)
        } else {
            None
        };
        budget.charge_strides(walk.strides);
        self.cache_edge(
            from,
            direction,
            to.map(|to| NavEdge {
                to,
                has_drop: walk.has_dropped,
            }),
        )
    }
}
