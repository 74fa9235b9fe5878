//! Whether there is a path from the player to a landing, and what that path is.

use arrayvec::ArrayVec;
use glam::{IVec2, Vec3};

use super::aboard::{self, is_on_a_mover, shores};
use super::effort::Effort;
use super::flood::{Extent, Flood};
use super::island::Islands;
use super::net::{DIRECTIONS, Net, SPACING, StandId, square_of};
use crate::body::stroll::{DEEPEST_DROP, Stroll};
use crate::body::{Body, Walker};
use crate::math::plan_distance;

/// The graph's capacity: 25,000 m² of ground, in about 35 MB of which most is never touched.
const MOST_STANDS: usize = 400_000;
/// A Dijkstra search is reused for a player who is up to these metres of walking from its root.
const STRAYED: f32 = 2.0;
/// Feet that have moved less than this count as not having moved.
const SWAY: f32 = 0.1;
/// A landing is walked to from the nearest few nodes within this many cells.
const LAST_LEG_SQUARES: i32 = 2;
const LAST_LEG_TRIES: usize = 4;
/// After the straight walk has failed, it is not tried again for a landing within these metres.
const SAME_FAILURE: f32 = 0.25;

/// A longer path is shown without its beginning.
pub const MOST_WAY_POINTS: usize = 1024;

/// Whether there is a path to a landing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    Found,
    None,
    /// The search has not got there yet.
    Pending,
}

/// A callback that says whether there is a path to these feet.
pub type Ways<'a> = &'a mut dyn FnMut(Vec3) -> Way;

/// Where paths begin: the player's place in the graph.
#[derive(Clone, Copy)]
struct Origin {
    feet: Vec3,
    /// The player's node. `None` on a mover, far from static ground.
    stand: Option<StandId>,
    /// The walking distance from the feet to the root of the Dijkstra search.
    offset: f32,
    /// On a mover: in how many directions there is static ground, and whether the mover itself is
    /// large enough to walk on.
    shores: usize,
    is_on_a_deck: bool,
}

/// Incremental pathfinding over a [`NavGraph`]: a straight walk, Dijkstra from the player, and a
/// backward search from the landing.
///
/// Its methods take the body at its full height, which is the one that the graph is for.
pub struct Wayfinder {
    net: Net,
    flood: Flood,
    islands: Islands,
    /// Whether the world is in motion. The graph then leaves out movers that travel.
    is_among_movers: bool,
    max_walk: f32,
    origin: Option<Origin>,
    /// How many of the origin's exits have turned out to be mere ledges.
    ledges: usize,
    straight_failed: Option<Vec3>,
    effort: Effort,
    /// The last path that was found, from the player to the landing.
    pub way: Vec<Vec3>,
    trail: Vec<Vec3>,
}

impl std::fmt::Debug for Wayfinder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Wayfinder of {} stands", self.net.len())
    }
}

impl Wayfinder {
    /// Allocates all its memory now, so that searching allocates nothing.
    pub fn new() -> Self {
        Self {
            net: Net::new(MOST_STANDS),
            flood: Flood::new(MOST_STANDS),
            islands: Islands::new(MOST_STANDS),
            is_among_movers: false,
            max_walk: 0.0,
            origin: None,
            ledges: 0,
            straight_failed: None,
            effort: Effort::default(),
            way: Vec::with_capacity(MOST_WAY_POINTS),
            trail: Vec::with_capacity(MOST_WAY_POINTS),
        }
    }

    /// Discards the graph, for another world or another body.
    pub fn forget(&mut self) {
        self.net.clear();
        self.islands.forget();
        self.origin = None;
    }

    /// The body that the graph is built with, which ignores movers that travel.
    fn net_body<'a>(&self, body: &Body<'a>) -> Body<'a> {
        let mut body = *body;
        body.solid.travellers = !self.is_among_movers;
        body.ground.travellers = !self.is_among_movers;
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
        self.effort = Effort::for_a_frame(dt);
        if has_movers != self.is_among_movers {
            self.is_among_movers = has_movers;
            self.forget();
        }
        let has_changed = std::mem::replace(&mut self.max_walk, max_walk) != max_walk;
        let Some(feet) = feet else { return };
        let has_stayed = self
            .origin
            .is_some_and(|origin| origin.feet.distance(feet) < SWAY);
        if self.has_only_found_a_ledge() {
            self.ledges += 1;
            self.set_out_from(body, feet, true);
        } else if has_changed || !has_stayed {
            self.set_out_from(body, feet, has_changed);
        }
    }

    /// Whether the present exit from a mover leads only to a ledge, and another is left to try.
    fn has_only_found_a_ledge(&self) -> bool {
        self.origin
            .is_some_and(|origin| self.ledges + 1 < origin.shores)
            && self.is_flood_cramped()
    }

    fn is_flood_cramped(&self) -> bool {
        self.flood.is_complete && !self.flood.is_ample()
    }

    /// The node for where a walk has ended. The walk may have to go on to reach it.
    fn stand_for(&mut self, body: &Body, walk: &mut Stroll) -> Option<StandId> {
        let static_body = self.net_body(body);
        let ground = walk.walker.ground?;
        let feet = walk.walker.feet;
        let joined = self.net.join(&static_body, walk, &mut self.effort);
        let node = joined.or_else(|| {
            self.net
                .add(&static_body, feet, ground.normal, &mut self.effort)
        })?;
        self.effort.spend_on_strides(walk.strides);
        Some(node)
    }

    /// Moves the origin to `feet`. The Dijkstra search is reused if it is rooted near enough,
    /// unless `force_restart` is set.
    fn set_out_from(&mut self, body: &Body, feet: Vec3, force_restart: bool) {
        if self.net.is_full() {
            self.forget();
        }
        let before = self.origin;
        self.straight_failed = None;
        let mut origin = Origin {
            feet,
            stand: None,
            offset: 0.0,
            shores: 0,
            is_on_a_deck: false,
        };
        let mut walks = ArrayVec::<Stroll, { DIRECTIONS.len() }>::new();
        let here = Stroll::from(body, feet);
        if self.is_among_movers && is_on_a_mover(body, &here) {
            walks.extend(shores(body, feet));
            origin.shores = walks.len();
            origin.is_on_a_deck = aboard::is_on_a_deck(body, &here);
        } else {
            walks.push(here);
        }
        if before.is_none_or(|before| before.shores != origin.shores) {
            self.ledges = 0;
        }
        if let Some(walk) = walks.get_mut(self.ledges) {
            origin.stand = self.stand_for(body, walk);
            origin.offset = walk.length;
        }
        self.origin = Some(origin);
        let Some(node) = origin.stand else { return };
        let can_reuse_search =
            !force_restart && before.is_some_and(|before| before.stand.is_some());
        match self.flood.arrival_at(node) {
            Some(label) if can_reuse_search && label.can_return && label.length <= STRAYED => {
                self.origin = Some(Origin {
                    offset: origin.offset + label.length,
                    ..origin
                });
            }
            _ => self.flood.restart(node),
        }
        if self.islands.is_cut_off(node) {
            self.islands.forget();
        }
        self.islands.end_search();
    }

    /// Spends what is left of the frame's budget on the paths that may be asked for next.
    pub fn search_ahead(&mut self, body: &Body) {
        if self.origin.is_some_and(|origin| origin.stand.is_some()) {
            let extent = Extent {
                length: self.max_walk + STRAYED,
                radius: f32::INFINITY,
            };
            self.flood.grow(
                &self.net_body(body),
                &mut self.net,
                extent,
                &mut self.effort,
            );
        }
    }

    /// Whether the player has next to nowhere to walk, and so may land anywhere.
    fn is_confined(&self) -> bool {
        let Some(origin) = self.origin else {
            return true;
        };
        let is_cramped = origin.stand.is_none() || self.is_flood_cramped();
        is_cramped && !origin.is_on_a_deck && !self.has_only_found_a_ledge()
    }

    /// A node that Dijkstra has reached and from which `feet` can be walked to, with the length of
    /// the whole path from the root.
    fn last_leg(&self, body: &Body, feet: Vec3) -> Option<(StandId, f32)> {
        const SIDE: usize = 2 * LAST_LEG_SQUARES as usize + 1;

        let mut near = ArrayVec::<StandId, { 2 * SIDE * SIDE }>::new();
        for index in 0..(SIDE * SIDE) as i32 {
            let offset = IVec2::new(index % SIDE as i32, index / SIDE as i32) - LAST_LEG_SQUARES;
            for node in self.net.in_square(square_of(feet) + offset) {
                let from = self.net.stand(node).feet;
                let run = plan_distance(from, feet);
                let may_lead_there =
                    (-DEEPEST_DROP - run..=body.step + run).contains(&(feet.y - from.y));
                if may_lead_there && self.flood.arrival_at(node).is_some() && !near.is_full() {
                    near.push(node);
                }
            }
        }
        let distance = |node: &StandId| self.net.stand(*node).feet.distance(feet);
        near.sort_unstable_by(|a, b| distance(a).total_cmp(&distance(b)));
        near.into_iter().take(LAST_LEG_TRIES).find_map(|node| {
            let walk = Stroll::from(body, self.net.stand(node).feet).towards(body, feet);
            let length = self.flood.arrival_at(node)?.length + walk.length;
            walk.is_at(feet).then_some((node, length))
        })
    }

    /// [`Self::last_leg`], for a landing that may be on a mover.
    fn by_the_flood(&self, body: &Body, feet: Vec3) -> Option<(StandId, f32)> {
        // Without an origin node, the search is rooted wherever the player was before.
        self.origin?.stand?;
        if !(self.is_among_movers && is_on_a_mover(body, &Stroll::from(body, feet))) {
            return self.last_leg(body, feet);
        }
        shores(body, feet).find_map(|exit| {
            let (node, length) = self.last_leg(body, exit.walker.feet)?;
            Some((node, length + exit.length))
        })
    }

    /// Whether a path is known already. It does not search.
    #[cfg(feature = "play")]
    pub fn knows_a_way(&self, body: &Body, feet: Vec3) -> bool {
        let offset = self.origin.map_or(0.0, |origin| origin.offset);
        self.is_confined()
            || self
                .by_the_flood(body, feet)
                .is_some_and(|(_, length)| length + offset <= self.max_walk)
    }

    /// Whether every path that is shorter than `length` is known.
    #[cfg(feature = "play")]
    pub fn has_searched(&self, length: f32) -> bool {
        let Some(origin) = self.origin else {
            return false;
        };
        origin.stand.is_none() || self.flood.is_complete || self.flood.front >= length
    }

    /// Fills `path` by following predecessors from `last` back to the player.
    fn trace_the_flood(&mut self, origin: Origin, last: StandId, feet: Vec3) {
        let player_to_root = self.flood.way_back(origin.stand.unwrap_or(last));
        self.way.clear();
        self.way.push(feet);
        // The trace ends where it meets the player's own path back to the root, which is short.
        let mut junction = None;
        for node in self.flood.way_back(last).take(MOST_WAY_POINTS / 2) {
            self.way.push(self.net.stand(node).feet);
            let is_near = self
                .flood
                .arrival_at(node)
                .is_some_and(|label| label.length <= STRAYED);
            if is_near && player_to_root.clone().any(|own| own == node) {
                junction = Some(node);
                break;
            }
        }
        if let Some(junction) = junction {
            let junction_index = self.way.len();
            let own = player_to_root
                .take_while(|&node| node != junction)
                .take(MOST_WAY_POINTS / 4);
            self.way.extend(own.map(|node| self.net.stand(node).feet));
            self.way[junction_index..].reverse();
        }
        self.way.reverse();
    }

    /// Tries a straight walk. That reaches most landings, needs no graph search, and takes movers
    /// into account.
    fn goes_straight(&mut self, body: &Body, from: Vec3, feet: Vec3) -> bool {
        if self
            .straight_failed
            .is_some_and(|failed| failed.distance(feet) < SAME_FAILURE)
            || from.distance(feet) > self.max_walk
        {
            return false;
        }
        let mut walk = Stroll::from(body, from);
        self.trail.clear();
        self.trail.push(from);
        while walk.length <= self.max_walk && walk.advance(body, feet) {
            let is_new_point = self
                .trail
                .last()
                .is_some_and(|last| last.distance(walk.walker.feet) >= SPACING);
            // The walker can wade along the face of a steep slope, but could not stop there.
            if is_new_point && Walker::at(body, walk.walker.feet).ground.is_none() {
                break;
            }
            if is_new_point && self.trail.len() < MOST_WAY_POINTS - 1 {
                self.trail.push(walk.walker.feet);
            }
        }
        self.effort.spend_on_strides(walk.strides);
        if !walk.is_at(feet) || walk.length > self.max_walk {
            self.straight_failed = Some(feet);
            return false;
        }
        self.trail.push(feet);
        std::mem::swap(&mut self.trail, &mut self.way);
        true
    }

    fn is_on_an_island(&mut self, body: &Body, feet: Vec3) -> bool {
        let static_body = self.net_body(body);
        let mut walk = Stroll::from(body, feet);
        if self.is_among_movers && is_on_a_mover(body, &walk) {
            return shores(body, feet).next().is_none();
        }
        let Some(node) = self.net.join(&static_body, &mut walk, &mut self.effort) else {
            return false;
        };
        self.effort.halved(|budget| {
            self.islands
                .explore(&static_body, &mut self.net, &self.flood, node, budget)
        })
    }

    /// Whether only a search rooted where the player is now can tell if a path is short enough.
    /// `length` is from the present root.
    fn is_too_near_to_call(&self, origin: Origin, length: f32) -> bool {
        let own = origin.stand.and_then(|node| self.flood.arrival_at(node));
        let is_far_from_root =
            origin.offset > 2.0 * SPACING && own.is_some_and(|own| own.length > 0.0);
        is_far_from_root && length - origin.offset <= self.max_walk
    }

    /// Searches for a path to `feet` with what is left of the frame's budget. `ducked` is the body
    /// at the player's present height.
    pub fn way_to(&mut self, body: &Body, ducked: &Body, feet: Vec3) -> Way {
        let (Some(origin), false) = (self.origin, self.is_confined()) else {
            self.way.clear();
            return Way::Found;
        };
        let reached = self.by_the_flood(ducked, feet);
        if let Some((last, length)) = reached
            && length + origin.offset <= self.max_walk
        {
            self.trace_the_flood(origin, last, feet);
            let is_blocked = self.is_among_movers && aboard::bars(ducked, &self.way);
            let is_open = !is_blocked || self.goes_straight(ducked, origin.feet, feet);
            return if is_open { Way::Found } else { Way::None };
        }
        let is_searching = origin.stand.is_some() && !self.flood.is_complete;
        if self.effort.is_spent() && is_searching {
            return Way::Pending;
        }
        if self.goes_straight(ducked, origin.feet, feet) {
            return Way::Found;
        }
        if reached.is_some_and(|(_, length)| self.is_too_near_to_call(origin, length)) {
            self.set_out_from(body, origin.feet, true);
            return Way::Pending;
        }
        let is_decided = !is_searching
            || self.flood.is_ample() && (reached.is_some() || self.is_on_an_island(body, feet));
        if is_decided { Way::None } else { Way::Pending }
    }
}
