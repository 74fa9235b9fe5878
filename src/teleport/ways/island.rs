//! The backward search from a landing, a breadth-first one that finds islands: ground that no path
//! leads onto. It rules out a table long before Dijkstra from the player has covered everywhere
//! else.

use super::effort::Effort;
use super::flood::Flood;
use super::net::{DIRECTIONS, Net, StandId, square_of};
use crate::body::Body;
use crate::body::stroll::DEEPEST_DROP;

/// The largest island: a roof of 250 m². Larger ones are left to Dijkstra.
const MOST_MEMBERS: usize = 4000;
/// A body that drops from a ledge comes down within this many cells of where it stood.
const DROP_REACH: i32 = 2;

#[derive(Clone, Copy, Default)]
struct Membership {
    /// The search that last reached the node.
    search: u32,
    /// The generation in which the node was found to be cut off.
    cut_off: u32,
}

/// The nodes that are known to be cut off, and the backward search in progress.
pub struct Islands {
    memberships: Vec<Membership>,
    /// A new generation begins when the player is on a node that was cut off, and all islands are
    /// forgotten.
    era: u32,
    search: u32,
    /// The nodes from which this search's landing might be walked to, and how many have been
    /// expanded.
    members: Vec<StandId>,
    tried: usize,
    /// Whether the search has met a node that Dijkstra reached, or has grown too large.
    has_given_up: bool,
}

impl Islands {
    pub fn new(max_nodes: usize) -> Self {
        Self {
            memberships: Vec::with_capacity(max_nodes),
            era: 1,
            search: 1,
            members: Vec::with_capacity(MOST_MEMBERS),
            tried: 0,
            has_given_up: false,
        }
    }

    fn membership(&self, node: StandId) -> Membership {
        self.memberships
            .get(node as usize)
            .copied()
            .unwrap_or_default()
    }

    pub fn is_cut_off(&self, node: StandId) -> bool {
        self.membership(node).cut_off == self.era
    }

    pub fn forget(&mut self) {
        self.era += 1;
        self.end_search();
    }

    pub fn end_search(&mut self) {
        self.search += 1;
        self.members.clear();
        self.tried = 0;
        self.has_given_up = false;
    }

    fn admit(&mut self, node: StandId, dijkstra: &Flood) {
        if self.membership(node).search == self.search || self.is_cut_off(node) {
            return;
        }
        if dijkstra.arrival_at(node).is_some() || self.members.len() == MOST_MEMBERS {
            self.has_given_up = true;
            return;
        }
        let index = node as usize;
        if index >= self.memberships.len() {
            self.memberships.resize(index + 1, Membership::default());
        }
        self.memberships[index].search = self.search;
        self.members.push(node);
    }

    fn try_member(
        &mut self,
        body: &Body,
        graph: &mut Net,
        dijkstra: &Flood,
        node: StandId,
        budget: &mut Effort,
    ) {
        let here = *graph.stand(node);
        for (direction, offset) in DIRECTIONS.into_iter().enumerate() {
            budget.spend_on_a_visit();
            let is_known = graph
                .neighbour(body, node, direction)
                .is_some_and(|next| self.membership(next).search == self.search);
            if is_known || here.is_open && direction % 2 == 1 {
                continue;
            }
            let edge = match graph.known_link(node, direction) {
                Some(edge) => edge,
                None => graph
                    .open_link(body, node, direction, budget)
                    .or_else(|| graph.walk(body, node, direction, budget)),
            };
            match edge {
                Some(edge) if edge.has_dropped => {}
                Some(edge) => self.admit(edge.to, dijkstra),
                None if body.step < DEEPEST_DROP => {
                    let heights = [here.feet.y + body.step, here.feet.y + DEEPEST_DROP];
                    let mut cells =
                        (1..=DROP_REACH).map(|count| square_of(here.feet) + offset * count);
                    if let Some(ledge) =
                        cells.find_map(|cell| graph.at_middle(body, cell, heights, budget))
                    {
                        self.admit(ledge, dijkstra);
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
        graph: &mut Net,
        dijkstra: &Flood,
        landing: StandId,
        budget: &mut Effort,
    ) -> bool {
        if !self.is_cut_off(landing) && self.membership(landing).search != self.search {
            self.end_search();
            self.admit(landing, dijkstra);
        }
        while !self.is_cut_off(landing) && !self.has_given_up && !budget.is_spent() {
            if let Some(&node) = self.members.get(self.tried) {
                self.tried += 1;
                self.try_member(body, graph, dijkstra, node, budget);
            } else if self
                .members
                .iter()
                .any(|&node| dijkstra.arrival_at(node).is_some())
            {
                self.has_given_up = true;
            } else {
                for &node in &self.members {
                    self.memberships[node as usize].cut_off = self.era;
                }
            }
        }
        self.is_cut_off(landing)
    }
}
