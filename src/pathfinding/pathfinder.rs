//! Whether there is a path from the player to a landing, and what that path is.

use arrayvec::ArrayVec;
use glam::{IVec2, Vec3};

use super::budget::WorkBudget;
use super::dijkstra::{Dijkstra, SearchLimits};
use super::graph::{DIRECTIONS, NavGraph, NavNodeId};
use super::grid::{CELL_SIZE, cell_of};
use super::islands::Islands;
use super::links::Links;
use super::movers;
use super::movers::{is_on_mover, mover_exits};
use crate::body::simulated_walk::{MAX_DROP, SimulatedWalk};
use crate::body::{Body, Walker};
use crate::math::horizontal_distance;

/// The graph's capacity: 25,000 m² of ground, in about 35 MB of which most is never touched.
const MAX_NODES: usize = 400_000;
/// A Dijkstra search is reused for a player who is up to these metres of walking from its root.
const MAX_ROOT_DISTANCE: f32 = 2.0;
/// Feet that have moved less than this count as not having moved.
const MIN_ORIGIN_MOVE: f32 = 0.1;
/// A landing is walked to from the nearest few nodes within this many cells.
const LAST_LEG_CELLS: i32 = 2;
const LAST_LEG_TRIES: usize = 4;
/// After the straight walk has failed, it is not tried again for a landing within these metres.
const STRAIGHT_RETRY_DISTANCE: f32 = 0.25;

/// A longer path is shown without its beginning.
pub const MAX_PATH_POINTS: usize = 1024;

/// Whether there is a path to a landing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PathStatus {
    Found,
    NotFound,
    /// The search has not got there yet.
    Pending,
}

/// A callback that says whether there is a path to these feet.
pub type PathQuery<'a> = &'a mut dyn FnMut(Vec3) -> PathStatus;

/// Where paths begin: the player's place in the graph.
#[derive(Clone, Copy)]
struct Origin {
    feet: Vec3,
    /// The player's node. `None` on a mover, far from static ground.
    node: Option<NavNodeId>,
    /// The walking distance from the feet to the root of the Dijkstra search.
    root_distance: f32,
    /// On a mover: in how many directions there is static ground, and whether the mover itself is
    /// large enough to walk on.
    exit_count: usize,
    is_on_large_mover: bool,
}

/// Incremental pathfinding over a [`NavGraph`]: a straight walk, Dijkstra from the player, and a
/// backward search from the landing.
///
/// Its methods take the body at its full height, which is the one that the graph is for.
pub struct Pathfinder {
    graph: NavGraph,
    dijkstra: Dijkstra,
    islands: Islands,
    /// Whether the world is in motion. The graph then leaves out movers that travel.
    has_movers: bool,
    max_walk: f32,
    origin: Option<Origin>,
    /// How many of the origin's exits have turned out to be mere ledges.
    rejected_exits: usize,
    straight_failed: Option<Vec3>,
    budget: WorkBudget,
    /// The last path that was found, from the player to the landing.
    pub path: Vec<Vec3>,
    scratch_path: Vec<Vec3>,
}

impl std::fmt::Debug for Pathfinder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Wayfinder of {} stands", self.graph.len())
    }
}

impl Pathfinder {
    /// Allocates all its memory now, so that searching allocates nothing.
    pub fn new() -> Self {
        Self {
            graph: NavGraph::new(MAX_NODES),
            dijkstra: Dijkstra::new(MAX_NODES),
            islands: Islands::new(MAX_NODES),
            has_movers: false,
            max_walk: 0.0,
            origin: None,
            rejected_exits: 0,
            straight_failed: None,
            budget: WorkBudget::default(),
            path: Vec::with_capacity(MAX_PATH_POINTS),
            scratch_path: Vec::with_capacity(MAX_PATH_POINTS),
        }
    }

    /// Discards the graph, for another world or another body.
    pub fn reset(&mut self) {
        self.graph.clear();
        self.islands.reset();
        self.origin = None;
    }

    /// Gives paths these links to use. The graph is discarded if it had others.
    pub fn set_links(&mut self, links: &Links) {
        if !self.graph.links.is_same(links) {
            self.graph.links = links.clone();
            self.reset();
        }
    }

    /// The body that the graph is built with, which ignores movers that travel.
    fn graph_body<'a>(&self, body: &Body<'a>) -> Body<'a> {
        let mut body = *body;
        body.solid.platforms = !self.has_movers;
        body.ground.platforms = !self.has_movers;
        body
    }

    /// Sets the frame's work budget and the origin. `feet` is `None` while they are off the ground.
    pub fn begin_frame(
        &mut self,
        body: &Body,
        feet: Option<Vec3>,
        max_walk: f32,
        has_movers: bool,
        dt: f32,
    ) {
        self.budget = WorkBudget::for_frame(dt);
        if has_movers != self.has_movers {
            self.has_movers = has_movers;
            self.reset();
        }
        let has_changed = std::mem::replace(&mut self.max_walk, max_walk) != max_walk;
        let Some(feet) = feet else { return };
        let has_stayed = self
            .origin
            .is_some_and(|origin| origin.feet.distance(feet) < MIN_ORIGIN_MOVE);
        if self.should_try_next_exit() {
            self.rejected_exits += 1;
            self.set_origin(body, feet, true);
        } else if has_changed || !has_stayed {
            self.set_origin(body, feet, has_changed);
        }
    }

    /// Whether the present exit from a mover leads only to a ledge, and another is left to try.
    fn should_try_next_exit(&self) -> bool {
        self.origin
            .is_some_and(|origin| self.rejected_exits + 1 < origin.exit_count)
            && self.is_reachable_area_small()
    }

    fn is_reachable_area_small(&self) -> bool {
        self.dijkstra.is_complete && !self.dijkstra.has_enough_area()
    }

    /// The node for where a walk has ended. The walk may have to go on to reach it.
    fn node_for(&mut self, body: &Body, walk: &mut SimulatedWalk) -> Option<NavNodeId> {
        let static_body = self.graph_body(body);
        let ground = walk.walker.ground?;
        let feet = walk.walker.feet;
        let joined = self.graph.join(&static_body, walk, &mut self.budget);
        let node = joined.or_else(|| {
            self.graph
                .add(&static_body, feet, ground.normal, &mut self.budget)
        })?;
        self.budget.charge_strides(walk.strides);
        Some(node)
    }

    /// Moves the origin to `feet`. The Dijkstra search is reused if it is rooted near enough,
    /// unless `force_restart` is set.
    fn set_origin(&mut self, body: &Body, feet: Vec3, force_restart: bool) {
        if self.graph.is_full() {
            self.reset();
        }
        let before = self.origin;
        self.straight_failed = None;
        let mut origin = Origin {
            feet,
            node: None,
            root_distance: 0.0,
            exit_count: 0,
            is_on_large_mover: false,
        };
        let mut walks = ArrayVec::<SimulatedWalk, { DIRECTIONS.len() }>::new();
        let here = SimulatedWalk::new(body, feet);
        if self.has_movers && is_on_mover(body, &here) {
            walks.extend(mover_exits(body, feet));
            origin.exit_count = walks.len();
            origin.is_on_large_mover = movers::is_on_large_mover(body, &here);
        } else {
            walks.push(here);
        }
        if before.is_none_or(|before| before.exit_count != origin.exit_count) {
            self.rejected_exits = 0;
        }
        if let Some(walk) = walks.get_mut(self.rejected_exits) {
            origin.node = self.node_for(body, walk);
            origin.root_distance = walk.length;
        }
        self.origin = Some(origin);
        let Some(node) = origin.node else { return };
        let can_reuse_search = !force_restart && before.is_some_and(|before| before.node.is_some());
        match self.dijkstra.label(node) {
            Some(label)
                if can_reuse_search && label.can_return && label.length <= MAX_ROOT_DISTANCE =>
            {
                self.origin = Some(Origin {
                    root_distance: origin.root_distance + label.length,
                    ..origin
                });
            }
            _ => self.dijkstra.restart(node),
        }
        if self.islands.is_cut_off(node) {
            self.islands.reset();
        }
        self.islands.end_search();
    }

    /// Spends what is left of the frame's budget on the paths that may be asked for next.
    pub fn search_ahead(&mut self, body: &Body) {
        if self.origin.is_some_and(|origin| origin.node.is_some()) {
            let extent = SearchLimits {
                length: self.max_walk + MAX_ROOT_DISTANCE,
                radius: f32::INFINITY,
            };
            self.dijkstra.advance(
                &self.graph_body(body),
                &mut self.graph,
                extent,
                &mut self.budget,
            );
        }
    }

    /// Whether the player has next to nowhere to walk, and so may land anywhere.
    fn is_confined(&self) -> bool {
        let Some(origin) = self.origin else {
            return true;
        };
        let is_cramped = origin.node.is_none() || self.is_reachable_area_small();
        is_cramped && !origin.is_on_large_mover && !self.should_try_next_exit()
    }

    /// A node that Dijkstra has reached and from which `feet` can be walked to, with the length of
    /// the whole path from the root.
    fn last_leg(&self, body: &Body, feet: Vec3) -> Option<(NavNodeId, f32)> {
        const SIDE: usize = 2 * LAST_LEG_CELLS as usize + 1;

        let mut near = ArrayVec::<NavNodeId, { 2 * SIDE * SIDE }>::new();
        for index in 0..(SIDE * SIDE) as i32 {
            let offset = IVec2::new(index % SIDE as i32, index / SIDE as i32) - LAST_LEG_CELLS;
            for node in self.graph.nodes_in_cell(cell_of(feet) + offset) {
                let from = self.graph.node(node).feet;
                let run = horizontal_distance(from, feet);
                let may_lead_there =
                    (-MAX_DROP - run..=body.step + run).contains(&(feet.y - from.y));
                if may_lead_there && self.dijkstra.label(node).is_some() && !near.is_full() {
                    near.push(node);
                }
            }
        }
        let distance = |node: &NavNodeId| self.graph.node(*node).feet.distance(feet);
        near.sort_unstable_by(|a, b| distance(a).total_cmp(&distance(b)));
        near.into_iter().take(LAST_LEG_TRIES).find_map(|node| {
            let walk =
                SimulatedWalk::new(body, self.graph.node(node).feet).walk_towards(body, feet);
            let length = self.dijkstra.label(node)?.length + walk.length;
            walk.is_at(feet).then_some((node, length))
        })
    }

    /// [`Self::last_leg`], for a landing that may be on a mover.
    fn path_via_graph(&self, body: &Body, feet: Vec3) -> Option<(NavNodeId, f32)> {
        // Without an origin node, the search is rooted wherever the player was before.
        self.origin?.node?;
        if !(self.has_movers && is_on_mover(body, &SimulatedWalk::new(body, feet))) {
            return self.last_leg(body, feet);
        }
        mover_exits(body, feet).find_map(|exit| {
            let (node, length) = self.last_leg(body, exit.walker.feet)?;
            Some((node, length + exit.length))
        })
    }

    /// Whether a path is known already. It does not search.
    #[cfg(feature = "play")]
    pub fn has_known_path(&self, body: &Body, feet: Vec3) -> bool {
        let offset = self.origin.map_or(0.0, |origin| origin.root_distance);
        self.is_confined()
            || self
                .path_via_graph(body, feet)
                .is_some_and(|(_, length)| length + offset <= self.max_walk)
    }

    /// Whether every path that is shorter than `length` is known.
    #[cfg(feature = "play")]
    pub fn has_searched(&self, length: f32) -> bool {
        let Some(origin) = self.origin else {
            return false;
        };
        origin.node.is_none() || self.dijkstra.is_complete || self.dijkstra.settled_length >= length
    }

    /// Fills `path` by following predecessors from `last` back to the player.
    fn reconstruct_path(&mut self, origin: Origin, last: NavNodeId, feet: Vec3) {
        let player_to_root = self.dijkstra.path_to_root(origin.node.unwrap_or(last));
        self.path.clear();
        self.path.push(feet);
        // The trace ends where it meets the player's own path back to the root, which is short.
        let mut junction = None;
        for node in self.dijkstra.path_to_root(last).take(MAX_PATH_POINTS / 2) {
            self.path.push(self.graph.node(node).feet);
            let is_near = self
                .dijkstra
                .label(node)
                .is_some_and(|label| label.length <= MAX_ROOT_DISTANCE);
            if is_near && player_to_root.clone().any(|own| own == node) {
                junction = Some(node);
                break;
            }
        }
        if let Some(junction) = junction {
            let junction_index = self.path.len();
            let own = player_to_root
                .take_while(|&node| node != junction)
                .take(MAX_PATH_POINTS / 4);
            self.path.extend(own.map(|node| self.graph.node(node).feet));
            self.path[junction_index..].reverse();
        }
        self.path.reverse();
    }

    /// Tries a straight walk. That reaches most landings, needs no graph search, and takes movers
    /// into account.
    fn try_straight_walk(&mut self, body: &Body, from: Vec3, feet: Vec3) -> bool {
        if self
            .straight_failed
            .is_some_and(|failed| failed.distance(feet) < STRAIGHT_RETRY_DISTANCE)
            || from.distance(feet) > self.max_walk
        {
            return false;
        }
        let mut walk = SimulatedWalk::new(body, from);
        self.scratch_path.clear();
        self.scratch_path.push(from);
        while walk.length <= self.max_walk && walk.advance(body, feet) {
            let is_new_point = self
                .scratch_path
                .last()
                .is_some_and(|last| last.distance(walk.walker.feet) >= CELL_SIZE);
            // The walker can wade along the face of a steep slope, but could not stop there.
            if is_new_point && Walker::at(body, walk.walker.feet).ground.is_none() {
                break;
            }
            if is_new_point && self.scratch_path.len() < MAX_PATH_POINTS - 1 {
                self.scratch_path.push(walk.walker.feet);
            }
        }
        self.budget.charge_strides(walk.strides);
        if !walk.is_at(feet) || walk.length > self.max_walk {
            self.straight_failed = Some(feet);
            return false;
        }
        self.scratch_path.push(feet);
        std::mem::swap(&mut self.scratch_path, &mut self.path);
        true
    }

    fn is_on_island(&mut self, body: &Body, feet: Vec3) -> bool {
        let static_body = self.graph_body(body);
        let mut walk = SimulatedWalk::new(body, feet);
        if self.has_movers && is_on_mover(body, &walk) {
            return mover_exits(body, feet).next().is_none();
        }
        let Some(node) = self.graph.join(&static_body, &mut walk, &mut self.budget) else {
            return false;
        };
        self.budget.with_half(|budget| {
            self.islands
                .explore(&static_body, &mut self.graph, &self.dijkstra, node, budget)
        })
    }

    /// Whether only a search rooted where the player is now can tell if a path is short enough.
    /// `length` is from the present root.
    fn needs_new_root(&self, origin: Origin, length: f32) -> bool {
        let own = origin.node.and_then(|node| self.dijkstra.label(node));
        let is_far_from_root =
            origin.root_distance > 2.0 * CELL_SIZE && own.is_some_and(|own| own.length > 0.0);
        is_far_from_root && length - origin.root_distance <= self.max_walk
    }

    /// Searches for a path to `feet` with what is left of the frame's budget. `ducked` is the body
    /// at the player's present height.
    pub fn find_path(&mut self, body: &Body, ducked: &Body, feet: Vec3) -> PathStatus {
        let (Some(origin), false) = (self.origin, self.is_confined()) else {
            self.path.clear();
            return PathStatus::Found;
        };
        let reached = self.path_via_graph(ducked, feet);
        if let Some((last, length)) = reached
            && length + origin.root_distance <= self.max_walk
        {
            self.reconstruct_path(origin, last, feet);
            let is_blocked = self.has_movers && movers::blocks_path(ducked, &self.path);
            let is_open = !is_blocked || self.try_straight_walk(ducked, origin.feet, feet);
            return if is_open {
                PathStatus::Found
            } else {
                PathStatus::NotFound
            };
        }
        let is_searching = origin.node.is_some() && !self.dijkstra.is_complete;
        if self.budget.is_spent() && is_searching {
            return PathStatus::Pending;
        }
        if self.try_straight_walk(ducked, origin.feet, feet) {
            return PathStatus::Found;
        }
        if reached.is_some_and(|(_, length)| self.needs_new_root(origin, length)) {
            self.set_origin(body, origin.feet, true);
            return PathStatus::Pending;
        }
        let is_decided = !is_searching
            || self.dijkstra.has_enough_area()
                && (reached.is_some() || self.is_on_island(body, feet));
        if is_decided {
            PathStatus::NotFound
        } else {
            PathStatus::Pending
        }
    }
}
