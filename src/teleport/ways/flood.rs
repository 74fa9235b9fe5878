//! Dijkstra's algorithm over the navigation graph: the shortest paths from one node to all others,
//! resumable, with edges evaluated lazily.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::effort::Effort;
use super::net::{Link, Net, SPACING, StandId};
use crate::body::Body;
use crate::math::plan_distance;

/// A player who can walk on fewer square metres than this needs no path, so that nobody is trapped.
pub const LEAST_AREA: f32 = 20.0;
/// Simulating the walker is slow, so an untried edge is queued these metres late, and skipped if
/// known edges have reached its end by then.
const WALKER_DELAY: f32 = 0.8;
/// The directions along the grid come first, since a diagonal between open nodes depends on them.
const IN_ORDER: [usize; 8] = [0, 2, 4, 6, 1, 3, 5, 7];

/// Dijkstra's label for a node: its distance and its predecessor.
#[derive(Clone, Copy, Default)]
pub struct Arrived {
    /// The search that the label belongs to, so that none has to be cleared.
    round: u32,
    pub length: f32,
    pub from: StandId,
    /// Whether the path has no drop in it.
    pub can_return: bool,
    is_visited: bool,
}

/// An entry of the priority queue: a node to expand, or an edge to try with the walker.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Errand {
    Visit(StandId),
    Walk(StandId, u8),
}

/// How far a search goes: along its paths, and horizontally from its root.
#[derive(Clone, Copy)]
pub struct Extent {
    pub length: f32,
    pub radius: f32,
}

/// A single-source shortest path search that runs within a [`WorkBudget`] and can be resumed.
pub struct Flood {
    round: u32,
    root: StandId,
    arrivals: Vec<Arrived>,
    /// The priority queue, keyed by the bits of a length, which sort as it does.
    errands: BinaryHeap<Reverse<(u32, Errand)>>,
    reached: usize,
    /// Every path that is shorter than this is known.
    pub front: f32,
    pub is_complete: bool,
}

impl Flood {
    pub fn new(max_nodes: usize) -> Self {
        Self {
            round: 1,
            root: 0,
            arrivals: Vec::with_capacity(max_nodes),
            errands: BinaryHeap::with_capacity(max_nodes),
            reached: 0,
            front: 0.0,
            is_complete: false,
        }
    }

    pub fn restart(&mut self, root: StandId) {
        self.round += 1;
        self.root = root;
        self.errands.clear();
        self.reached = 0;
        self.front = 0.0;
        self.is_complete = false;
        self.offer(root, 0.0, root, true);
    }

    /// A node's label. `None` if it has not been reached so far.
    pub fn arrival_at(&self, node: StandId) -> Option<&Arrived> {
        self.arrivals
            .get(node as usize)
            .filter(|label| label.round == self.round)
    }

    /// The nodes from one that has been reached back to the root.
    pub fn way_back(&self, from: StandId) -> impl Iterator<Item = StandId> + Clone {
        let back = |&node: &StandId| {
            self.arrival_at(node)
                .map(|label| label.from)
                .filter(|&from| from != node)
        };
        std::iter::successors(Some(from), back)
    }

    /// Whether the reached nodes cover [`MIN_WALKABLE_AREA`].
    pub fn is_ample(&self) -> bool {
        self.reached as f32 * SPACING * SPACING >= LEAST_AREA
    }

    fn send(&mut self, length: f32, task: Errand) {
        if self.errands.len() < self.errands.capacity() {
            self.errands.push(Reverse((length.to_bits(), task)));
        }
    }

    fn offer(&mut self, node: StandId, length: f32, predecessor: StandId, can_return: bool) {
        match self.arrival_at(node) {
            Some(known) if known.is_visited || known.length <= length => return,
            Some(_) => {}
            None => self.reached += 1,
        }
        let index = node as usize;
        if index >= self.arrivals.len() {
            self.arrivals.resize(index + 1, Arrived::default());
        }
        self.arrivals[index] = Arrived {
            round: self.round,
            length,
            from: predecessor,
            can_return,
            is_visited: false,
        };
        self.send(length, Errand::Visit(node));
    }

    fn follow(&mut self, graph: &Net, from: StandId, edge: Link) {
        let Arrived {
            length, can_return, ..
        } = self.arrivals[from as usize];
        let edge_length = graph.stand(from).feet.distance(graph.stand(edge.to).feet);
        self.offer(
            edge.to,
            length + edge_length,
            from,
            can_return && !edge.has_dropped,
        );
    }

    fn visit(&mut self, body: &Body, graph: &mut Net, node: StandId, budget: &mut Effort) {
        let label = &mut self.arrivals[node as usize];
        if std::mem::replace(&mut label.is_visited, true) {
            return;
        }
        let length = label.length;
        for direction in IN_ORDER {
            let edge = graph
                .known_link(node, direction)
                .or_else(|| graph.open_link(body, node, direction, budget).map(Some));
            match edge {
                Some(Some(edge)) => self.follow(graph, node, edge),
                Some(None) => {}
                None => self.send(length + WALKER_DELAY, Errand::Walk(node, direction as u8)),
            }
        }
    }

    fn walk(
        &mut self,
        body: &Body,
        graph: &mut Net,
        from: StandId,
        direction: usize,
        budget: &mut Effort,
    ) {
        let is_redundant = || {
            graph
                .neighbour(body, from, direction)
                .is_some_and(|next| self.arrival_at(next).is_some())
        };
        let edge = match graph.known_link(from, direction) {
            Some(edge) => edge,
            None if is_redundant() => None,
            None => graph.walk(body, from, direction, budget),
        };
        if let Some(edge) = edge {
            self.follow(graph, from, edge);
        }
    }

    /// Goes on with the search until it is complete or the budget is spent.
    pub fn grow(&mut self, body: &Body, graph: &mut Net, limits: Extent, budget: &mut Effort) {
        while !self.is_complete && !budget.is_spent() {
            let Some(Reverse((length, task))) = self.errands.pop() else {
                self.is_complete = true;
                return;
            };
            budget.spend_on_a_visit();
            self.front = self.front.max(f32::from_bits(length) - WALKER_DELAY);
            self.is_complete = self.front > limits.length && self.is_ample();
            match task {
                Errand::Visit(node)
                    if plan_distance(graph.stand(node).feet, graph.stand(self.root).feet)
                        > limits.radius => {}
                Errand::Visit(node) => self.visit(body, graph, node, budget),
                Errand::Walk(node, direction) => {
                    self.walk(body, graph, node, direction.into(), budget)
                }
            }
        }
    }
}
