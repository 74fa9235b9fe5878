//! Dijkstra's algorithm over the navigation graph: the shortest paths from one node to all others,
//! resumable, with edges evaluated lazily.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::budget::WorkBudget;
use super::graph::{NavEdge, NavGraph, NavNodeId};
use super::grid::CELL_SIZE;
use crate::body::Body;
use crate::math::horizontal_distance;

/// A player who can walk on fewer square metres than this needs no path, so that nobody is trapped.
pub const MIN_WALKABLE_AREA: f32 = 20.0;
/// Simulating the walker is slow, so an untried edge is queued these metres late, and skipped if
/// known edges have reached its end by then.
const LAZY_EDGE_DELAY: f32 = 0.8;
/// The directions along the grid come first, since a diagonal between open nodes depends on them.
const DIRECTION_ORDER: [usize; 8] = [0, 2, 4, 6, 1, 3, 5, 7];

/// Dijkstra's label for a node: its distance and its predecessor.
#[derive(Clone, Copy, Default)]
pub struct NodeLabel {
    /// The search that the label belongs to, so that none has to be cleared.
    generation: u32,
    pub length: f32,
    pub predecessor: NavNodeId,
    /// Whether the path has no drop in it.
    pub can_return: bool,
    is_visited: bool,
}

/// An entry of the priority queue: a node to expand, or an edge to try with the walker.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Task {
    Visit(NavNodeId),
    TryEdge(NavNodeId, u8),
}

/// How far a search goes: along its paths, and horizontally from its root.
#[derive(Clone, Copy)]
pub struct SearchLimits {
    pub length: f32,
    pub radius: f32,
}

/// A single-source shortest path search that runs within a [`WorkBudget`] and can be resumed.
pub struct Dijkstra {
    generation: u32,
    root: NavNodeId,
    labels: Vec<NodeLabel>,
    /// The priority queue, keyed by the bits of a length, which sort as it does.
    queue: BinaryHeap<Reverse<(u32, Task)>>,
    reached_count: usize,
    /// Every path that is shorter than this is known.
    pub settled_length: f32,
    pub is_complete: bool,
}

impl Dijkstra {
    pub fn new(max_nodes: usize) -> Self {
        Self {
            generation: 1,
            root: 0,
            labels: Vec::with_capacity(max_nodes),
            queue: BinaryHeap::with_capacity(max_nodes),
            reached_count: 0,
            settled_length: 0.0,
            is_complete: false,
        }
    }

    pub fn restart(&mut self, root: NavNodeId) {
        self.generation += 1;
        self.root = root;
        self.queue.clear();
        self.reached_count = 0;
        self.settled_length = 0.0;
        self.is_complete = false;
        self.relax(root, 0.0, root, true);
    }

    /// A node's label. `None` if it has not been reached so far.
    pub fn label(&self, node: NavNodeId) -> Option<&NodeLabel> {
        self.labels
            .get(node as usize)
            .filter(|label| label.generation == self.generation)
    }

    /// The nodes from one that has been reached back to the root.
    pub fn path_to_root(&self, from: NavNodeId) -> impl Iterator<Item = NavNodeId> + Clone {
        let back = |&node: &NavNodeId| {
            self.label(node)
                .map(|label| label.predecessor)
                .filter(|&from| from != node)
        };
        std::iter::successors(Some(from), back)
    }

    /// Whether the reached nodes cover [`MIN_WALKABLE_AREA`].
    pub fn has_enough_area(&self) -> bool {
        self.reached_count as f32 * CELL_SIZE * CELL_SIZE >= MIN_WALKABLE_AREA
    }

    fn enqueue(&mut self, length: f32, task: Task) {
        if self.queue.len() < self.queue.capacity() {
            self.queue.push(Reverse((length.to_bits(), task)));
        }
    }

    fn relax(&mut self, node: NavNodeId, length: f32, predecessor: NavNodeId, can_return: bool) {
        match self.label(node) {
            Some(known) if known.is_visited || known.length <= length => return,
            Some(_) => {}
            None => self.reached_count += 1,
        }
        let index = node as usize;
        if index >= self.labels.len() {
            self.labels.resize(index + 1, NodeLabel::default());
        }
        self.labels[index] = NodeLabel {
            generation: self.generation,
            length,
            predecessor,
            can_return,
            is_visited: false,
        };
        self.enqueue(length, Task::Visit(node));
    }

    fn relax_edge(&mut self, graph: &NavGraph, from: NavNodeId, edge: NavEdge) {
        let NodeLabel {
            length, can_return, ..
        } = self.labels[from as usize];
        let edge_length = graph.node(from).feet.distance(graph.node(edge.to).feet);
        self.relax(
            edge.to,
            length + edge_length,
            from,
            can_return && !edge.has_drop,
        );
    }

    fn visit(
        &mut self,
        body: &Body,
        graph: &mut NavGraph,
        node: NavNodeId,
        budget: &mut WorkBudget,
    ) {
        let label = &mut self.labels[node as usize];
        if std::mem::replace(&mut label.is_visited, true) {
            return;
        }
        let length = label.length;
        for link in graph.links.near(graph.node(node).feet) {
            if let Some(to) = graph.follow_link(body, node, link, budget) {
                let has_drop = false;
                self.relax_edge(graph, node, NavEdge { to, has_drop });
            }
        }
        for direction in DIRECTION_ORDER {
            let edge = graph
                .cached_edge(node, direction)
                .or_else(|| graph.open_edge(body, node, direction, budget).map(Some));
            match edge {
                Some(Some(edge)) => self.relax_edge(graph, node, edge),
                Some(None) => {}
                None => self.enqueue(
                    length + LAZY_EDGE_DELAY,
                    Task::TryEdge(node, direction as u8),
                ),
            }
        }
    }

    fn try_edge(
        &mut self,
        body: &Body,
        graph: &mut NavGraph,
        from: NavNodeId,
        direction: usize,
        budget: &mut WorkBudget,
    ) {
        let is_redundant = || {
            graph
                .neighbour(body, from, direction)
                .is_some_and(|next| self.label(next).is_some())
        };
        let edge = match graph.cached_edge(from, direction) {
            Some(edge) => edge,
            None if is_redundant() => None,
            None => graph.simulate_edge(body, from, direction, budget),
        };
        if let Some(edge) = edge {
            self.relax_edge(graph, from, edge);
        }
    }

    /// Goes on with the search until it is complete or the budget is spent.
    pub fn advance(
        &mut self,
        body: &Body,
        graph: &mut NavGraph,
        limits: SearchLimits,
        budget: &mut WorkBudget,
    ) {
        while !self.is_complete && !budget.is_spent() {
            let Some(Reverse((length, task))) = self.queue.pop() else {
                self.is_complete = true;
                return;
            };
            budget.charge_visit();
            self.settled_length = self
                .settled_length
                .max(f32::from_bits(length) - LAZY_EDGE_DELAY);
            self.is_complete = self.settled_length > limits.length && self.has_enough_area();
            match task {
                Task::Visit(node)
                    if horizontal_distance(graph.node(node).feet, graph.node(self.root).feet)
                        > limits.radius => {}
                Task::Visit(node) => self.visit(body, graph, node, budget),
                Task::TryEdge(node, direction) => {
                    self.try_edge(body, graph, node, direction.into(), budget)
                }
            }
        }
    }
}
