//! The shortest ways from one stand to all others, nearest first, a little at a time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::effort::Effort;
use super::net::{Link, Net, SPACING, StandId};
use crate::body::Body;
use crate::math::plan_distance;

/// A player who can walk on less is not held to it, so that nobody is trapped.
pub const LEAST_AREA: f32 = 20.0;
/// The walker is slow, and is sent only where known links have not led within these metres more.
const WALKER_DELAY: f32 = 0.8;
/// Those along the grid come first, since a diagonal in the open rests on them.
const IN_ORDER: [usize; 8] = [0, 2, 4, 6, 1, 3, 5, 7];

/// How a stand was reached.
#[derive(Clone, Copy, Default)]
pub struct Arrived {
    /// The flood that it belongs to, so that none has to be wiped.
    round: u32,
    pub length: f32,
    pub from: StandId,
    /// The way has no drop in it.
    pub can_return: bool,
    is_visited: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Errand {
    Visit(StandId),
    Walk(StandId, u8),
}

/// How far a flood goes: along its ways, and from its start as seen from above.
#[derive(Clone, Copy)]
pub struct Extent {
    pub length: f32,
    pub radius: f32,
}

pub struct Flood {
    round: u32,
    root: StandId,
    arrivals: Vec<Arrived>,
    /// By the bits of a length, which sort as it does.
    errands: BinaryHeap<Reverse<(u32, Errand)>>,
    reached: usize,
    /// Every way that is shorter than this is known.
    pub front: f32,
    pub is_complete: bool,
}

impl Flood {
    pub fn new(most_stands: usize) -> Self {
        Self {
            round: 1,
            root: 0,
            arrivals: Vec::with_capacity(most_stands),
            errands: BinaryHeap::with_capacity(most_stands),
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

    /// `None` if it has not been reached, so far.
    pub fn arrival_at(&self, stand: StandId) -> Option<&Arrived> {
        self.arrivals
            .get(stand as usize)
            .filter(|arrived| arrived.round == self.round)
    }

    /// From a stand that has been reached back to the start.
    pub fn way_back(&self, from: StandId) -> impl Iterator<Item = StandId> + Clone {
        let back = |&stand: &StandId| {
            self.arrival_at(stand)
                .map(|arrived| arrived.from)
                .filter(|&from| from != stand)
        };
        std::iter::successors(Some(from), back)
    }

    /// Whether the player has been found to have room to walk.
    pub fn is_ample(&self) -> bool {
        self.reached as f32 * SPACING * SPACING >= LEAST_AREA
    }

    fn send(&mut self, length: f32, errand: Errand) {
        if self.errands.len() < self.errands.capacity() {
            self.errands.push(Reverse((length.to_bits(), errand)));
        }
    }

    fn offer(&mut self, stand: StandId, length: f32, from: StandId, can_return: bool) {
        match self.arrival_at(stand) {
            Some(known) if known.is_visited || known.length <= length => return,
            Some(_) => {}
            None => self.reached += 1,
        }
        let index = stand as usize;
        if index >= self.arrivals.len() {
            self.arrivals.resize(index + 1, Arrived::default());
        }
        self.arrivals[index] = Arrived {
            round: self.round,
            length,
            from,
            can_return,
            is_visited: false,
        };
        self.send(length, Errand::Visit(stand));
    }

    fn follow(&mut self, net: &Net, from: StandId, link: Link) {
        let Arrived {
            length, can_return, ..
        } = self.arrivals[from as usize];
        let more = net.stand(from).feet.distance(net.stand(link.to).feet);
        self.offer(
            link.to,
            length + more,
            from,
            can_return && !link.has_dropped,
        );
    }

    fn visit(&mut self, body: &Body, net: &mut Net, stand: StandId, effort: &mut Effort) {
        let arrived = &mut self.arrivals[stand as usize];
        if std::mem::replace(&mut arrived.is_visited, true) {
            return;
        }
        let length = arrived.length;
        for direction in IN_ORDER {
            let link = net
                .known_link(stand, direction)
                .or_else(|| net.open_link(body, stand, direction, effort).map(Some));
            match link {
                Some(Some(link)) => self.follow(net, stand, link),
                Some(None) => {}
                None => self.send(length + WALKER_DELAY, Errand::Walk(stand, direction as u8)),
            }
        }
    }

    fn walk(
        &mut self,
        body: &Body,
        net: &mut Net,
        from: StandId,
        direction: usize,
        effort: &mut Effort,
    ) {
        let is_needless = || {
            net.neighbour(body, from, direction)
                .is_some_and(|next| self.arrival_at(next).is_some())
        };
        let link = match net.known_link(from, direction) {
            Some(link) => link,
            None if is_needless() => None,
            None => net.walk(body, from, direction, effort),
        };
        if let Some(link) = link {
            self.follow(net, from, link);
        }
    }

    pub fn grow(&mut self, body: &Body, net: &mut Net, extent: Extent, effort: &mut Effort) {
        while !self.is_complete && !effort.is_spent() {
            let Some(Reverse((length, errand))) = self.errands.pop() else {
                self.is_complete = true;
                return;
            };
            effort.spend_on_a_visit();
            self.front = self.front.max(f32::from_bits(length) - WALKER_DELAY);
            self.is_complete = self.front > extent.length && self.is_ample();
            match errand {
                Errand::Visit(stand)
                    if plan_distance(net.stand(stand).feet, net.stand(self.root).feet)
                        > extent.radius => {}
                Errand::Visit(stand) => self.visit(body, net, stand, effort),
                Errand::Walk(stand, direction) => {
                    self.walk(body, net, stand, direction.into(), effort)
                }
            }
        }
    }
}
