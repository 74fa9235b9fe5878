//! The search backwards from a landing. A table is found to have no way onto it long before a flood
//! from the player has covered everywhere else.

use super::effort::Effort;
use super::flood::Flood;
use super::net::{DIRECTIONS, Net, StandId, square_of};
use crate::body::Body;
use crate::body::stroll::DEEPEST_DROP;

/// A roof of 250 m². What is larger is left to the flood.
const MOST_MEMBERS: usize = 4000;
/// A body that drops from a ledge comes down within this many squares of where it stood.
const DROP_REACH: i32 = 2;

#[derive(Clone, Copy, Default)]
struct Membership {
    /// The search that last met it.
    search: u32,
    /// The era in which it was found to be cut off.
    cut_off: u32,
}

pub struct Islands {
    memberships: Vec<Membership>,
    /// A new one begins when the player is on what was cut off, and all is forgotten.
    era: u32,
    search: u32,
    /// All from which the landing of this search might be walked to, and how many have been tried.
    members: Vec<StandId>,
    tried: usize,
    /// It has met the flood, or has grown too large.
    has_given_up: bool,
}

impl Islands {
    pub fn new(most_stands: usize) -> Self {
        Self {
            memberships: Vec::with_capacity(most_stands),
            era: 1,
            search: 1,
            members: Vec::with_capacity(MOST_MEMBERS),
            tried: 0,
            has_given_up: false,
        }
    }

    fn membership(&self, stand: StandId) -> Membership {
        self.memberships
            .get(stand as usize)
            .copied()
            .unwrap_or_default()
    }

    pub fn is_cut_off(&self, stand: StandId) -> bool {
        self.membership(stand).cut_off == self.era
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

    fn admit(&mut self, stand: StandId, flood: &Flood) {
        if self.membership(stand).search == self.search || self.is_cut_off(stand) {
            return;
        }
        if flood.arrival_at(stand).is_some() || self.members.len() == MOST_MEMBERS {
            self.has_given_up = true;
            return;
        }
        let index = stand as usize;
        if index >= self.memberships.len() {
            self.memberships.resize(index + 1, Membership::default());
        }
        self.memberships[index].search = self.search;
        self.members.push(stand);
    }

    fn try_member(
        &mut self,
        body: &Body,
        net: &mut Net,
        flood: &Flood,
        stand: StandId,
        effort: &mut Effort,
    ) {
        let here = *net.stand(stand);
        for (direction, offset) in DIRECTIONS.into_iter().enumerate() {
            effort.spend_on_a_visit();
            let is_known = net
                .neighbour(body, stand, direction)
                .is_some_and(|next| self.membership(next).search == self.search);
            if is_known || here.is_open && direction % 2 == 1 {
                continue;
            }
            let link = match net.known_link(stand, direction) {
                Some(link) => link,
                None => net
                    .open_link(body, stand, direction, effort)
                    .or_else(|| net.walk(body, stand, direction, effort)),
            };
            match link {
                Some(link) if link.has_dropped => {}
                Some(link) => self.admit(link.to, flood),
                None if body.step < DEEPEST_DROP => {
                    let heights = [here.feet.y + body.step, here.feet.y + DEEPEST_DROP];
                    let mut squares =
                        (1..=DROP_REACH).map(|count| square_of(here.feet) + offset * count);
                    if let Some(ledge) =
                        squares.find_map(|square| net.at_middle(body, square, heights, effort))
                    {
                        self.admit(ledge, flood);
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
        net: &mut Net,
        flood: &Flood,
        landing: StandId,
        effort: &mut Effort,
    ) -> bool {
        if !self.is_cut_off(landing) && self.membership(landing).search != self.search {
            self.end_search();
            self.admit(landing, flood);
        }
        while !self.is_cut_off(landing) && !self.has_given_up && !effort.is_spent() {
            if let Some(&stand) = self.members.get(self.tried) {
                self.tried += 1;
                self.try_member(body, net, flood, stand, effort);
            } else if self
                .members
                .iter()
                .any(|&stand| flood.arrival_at(stand).is_some())
            {
                self.has_given_up = true;
            } else {
                for &stand in &self.members {
                    self.memberships[stand as usize].cut_off = self.era;
                }
            }
        }
        self.is_cut_off(landing)
    }
}
