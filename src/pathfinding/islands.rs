//! The backward search from a landing, a breadth-first one that finds islands: ground that no path
//! leads onto. It rules out a table long before Dijkstra from the player has covered everywhere
//! else.

use super::budget::WorkBudget;
use super::dijkstra::Dijkstra;
use super::graph::{DIRECTIONS, NavGraph, NavNodeId};
use super::grid::cell_of;
use crate::body::Body;
use crate::body::simulated_walk::MAX_DROP;

/// The largest island: a roof of 250 m². Larger ones are left to Dijkstra.
const MAX_ISLAND_NODES: usize = 4000;
/// A body that drops from a ledge comes down within this many cells of where it stood.
const MAX_DROP_CELLS: i32 = 2;

#[derive(Clone, Copy, Default)]
struct NodeMarks {
    /// The search that last reached the node.
    search: u32,
    /// The generation in which the node was found to be cut off.
    cut_off_generation: u32,
}

/// The nodes that are known to be cut off, and the backward search in progress.
pub struct Islands {
    marks: Vec<NodeMarks>,
    /// A new generation begins when the player is on a node that was cut off, and all islands are
    /// forgotten.
    generation: u32,
    search: u32,
    /// The nodes from which this search's landing might be walked to, and how many have been
    /// expanded.
    members: Vec<NavNodeId>,
    expanded_count: usize,
    /// Whether the search has met a node that Dijkstra reached, or has grown too large.
    has_given_up: bool,
}

impl Islands {
    pub fn new(max_nodes: usize) -> Self {
        Self {
            marks: Vec::with_capacity(max_nodes),
            generation: 1,
            search: 1,
            members: Vec::with_capacity(MAX_ISLAND_NODES),
            expanded_count: 0,
            has_given_up: false,
        }
    }

    fn marks_of(&self, node: NavNodeId) -> NodeMarks {
        self.marks.get(node as usize).copied().unwrap_or_default()
    }

    pub fn is_cut_off(&self, node: NavNodeId) -> bool {
        self.marks_of(node).cut_off_generation == self.generation
    }

    pub fn reset(&mut self) {
        self.generation += 1;
        self.end_search();
    }

    pub fn end_search(&mut self) {
        self.search += 1;
        self.members.clear();
        self.expanded_count = 0;
        self.has_given_up = false;
    }

    fn add_member(&mut self, node: NavNodeId, dijkstra: &Dijkstra) {
        if self.marks_of(node).search == self.search || self.is_cut_off(node) {
            return;
        }
        if dijkstra.label(node).is_some() || self.members.len() == MAX_ISLAND_NODES {
            self.has_given_up = true;
            return;
        }
        let index = node as usize;
        if index >= self.marks.len() {
            self.marks.resize(index + 1, NodeMarks::default());
        }
        self.marks[index].search = self.search;
        self.members.push(node);
    }

    fn expand(
        &mut self,
        body: &Body,
        graph: &mut NavGraph,
        dijkstra: &Dijkstra,
        node: NavNodeId,
        budget: &mut WorkBudget,
    ) {
        let here = *graph.node(node);
        for link in graph.links.near(here.feet) {
            if let Some(far_end) = graph.follow_link(body, node, link, budget) {
                self.add_member(far_end, dijkstra);
            }
        }
        for (direction, offset) in DIRECTIONS.into_iter().enumerate() {
            budget.charge_visit();
            let is_known = graph
                .neighbour(body, node, direction)
                .is_some_and(|next| self.marks_of(next).search == self.search);
            if is_known || here.is_open && direction % 2 == 1 {
                continue;
            }
            let edge = match graph.cached_edge(node, direction) {
                Some(edge) => edge,
                None => graph
                    .open_edge(body, node, direction, budget)
                    .or_else(|| graph.simulate_edge(body, node, direction, budget)),
            };
            match edge {
                Some(edge) if edge.has_drop => {}
                Some(edge) => self.add_member(edge.to, dijkstra),
                None if body.step < MAX_DROP => {
                    let heights = [here.feet.y + body.step, here.feet.y + MAX_DROP];
                    let mut cells =
                        (1..=MAX_DROP_CELLS).map(|count| cell_of(here.feet) + offset * count);
                    if let Some(ledge) =
                        cells.find_map(|cell| graph.node_at_centre(body, cell, heights, budget))
                    {
                        self.add_member(ledge, dijkstra);
                    }
                }
                None => {}
            }
        }
    }

    /// Goes on with the search from `landing`, and returns whether that is cut off for certain.
    pub fn explore(
        &mut self,
        body: &Body,
        graph: &mut NavGraph,
        dijkstra: &Dijkstra,
        landing: NavNodeId,
        budget: &mut WorkBudget,
    ) -> bool {
        if !self.is_cut_off(landing) && self.marks_of(landing).search != self.search {
            self.end_search();
            self.add_member(landing, dijkstra);
        }
        while !self.is_cut_off(landing) && !self.has_given_up && !budget.is_spent() {
            if let Some(&node) = self.members.get(self.expanded_count) {
                self.expanded_count += 1;
                self.expand(body, graph, dijkstra, node, budget);
            } else if self
                .members
                .iter()
                .any(|&node| dijkstra.label(node).is_some())
            {
                self.has_given_up = true;
            } else {
                for &node in &self.members {
                    self.marks[node as usize].cut_off_generation = self.generation;
                }
            }
        }
        self.is_cut_off(landing)
    }
}
