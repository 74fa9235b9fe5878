//! The navigation graph. Its nodes are places to stand, about one in each cell of a grid on each
//! storey, and its edges are the walks between them. Each is found when it is first asked for, and
//! then cached.

use std::collections::HashMap;

use glam::{IVec2, Vec3, Vec3Swizzles};

use super::effort::Effort;
use crate::body::stroll::Stroll;
use crate::body::{Body, footing};
use crate::math::{plan_distance, raised};
use crate::world::Capsule;

/// The side of a cell. Two places in one cell are never on both sides of a wall, for the usual
/// body.
pub const SPACING: f32 = 0.25;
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
const WIDER: f32 = 0.18;
const TALLER: f32 = 0.06;
/// Two open nodes need no walker if they differ in height by less than this share of a step.
const EASY_STEP: f32 = 0.75;
/// A place this near to the centre of its cell counts as at it.
const AT_THE_MIDDLE: f32 = 0.011;

/// The index of a [`NavNode`].
pub type StandId = u32;
const NOBODY: StandId = StandId::MAX;
const UNTRIED: StandId = StandId::MAX - 1;

/// A place to stand.
#[derive(Clone, Copy)]
pub struct Stand {
    pub feet: Vec3,
    /// Whether the node is at the centre of its cell, with firm ground and clearance to spare.
    pub is_open: bool,
    /// For each direction, the node at which a walk ends.
    links: [StandId; 8],
    /// A bit for each of those edges that takes a drop.
    drops: u8,
    next_in_square: StandId,
}

/// A walk from one node to another.
#[derive(Clone, Copy)]
pub struct Link {
    pub to: StandId,
    pub has_dropped: bool,
}

/// The lazily built graph, with a spatial hash of its nodes.
pub struct Net {
    stands: Vec<Stand>,
    /// The first node in each cell.
    squares: HashMap<IVec2, StandId>,
    most: usize,
}

pub fn square_of(feet: Vec3) -> IVec2 {
    (feet.xz() / SPACING).floor().as_ivec2()
}

fn middle_of(cell: IVec2, y: f32) -> Vec3 {
    raised((cell.as_vec2() + 0.5) * SPACING, y)
}

fn is_open(body: &Body, feet: Vec3, normal: Vec3) -> bool {
    let usual = body.capsule(feet);
    let inward = WIDER - TALLER;
    let inflated = Capsule {
        base: usual.base + Vec3::Y * inward.min(usual.length / 2.0),
        length: (usual.length - 2.0 * inward).max(0.0),
        radius: usual.radius + WIDER,
    };
    plan_distance(feet, middle_of(square_of(feet), 0.0)) <= AT_THE_MIDDLE
        && body.world.obstacle(inflated, body.solid).is_none()
        && footing::is_firm(body, feet, normal)
}

impl Net {
    /// Allocates all its memory now, for `capacity` nodes.
    pub fn new(capacity: usize) -> Self {
        Self {
            stands: Vec::with_capacity(capacity),
            squares: HashMap::with_capacity(capacity),
            most: capacity,
        }
    }

    pub fn clear(&mut self) {
        self.stands.clear();
        self.squares.clear();
    }

    pub fn len(&self) -> usize {
        self.stands.len()
    }

    pub fn is_full(&self) -> bool {
        self.len() >= self.most
    }

    pub fn stand(&self, id: StandId) -> &Stand {
        &self.stands[id as usize]
    }

    pub fn in_square(&self, cell: IVec2) -> impl Iterator<Item = StandId> {
        let next =
            |id: &StandId| Some(self.stand(*id).next_in_square).filter(|&next| next != NOBODY);
        std::iter::successors(self.squares.get(&cell).copied(), next)
    }

    /// The node in a cell that is nearest to the height `y`, if it is within `reach` of that.
    pub fn find(&self, cell: IVec2, y: f32, reach: f32) -> Option<StandId> {
        let gap = |id: &StandId| (self.stand(*id).feet.y - y).abs();
        self.in_square(cell)
            .filter(|id| gap(id) <= reach)
            .min_by(|a, b| gap(a).total_cmp(&gap(b)))
    }

    /// The node that a walk in this direction is likely to end at, if that is known already.
    pub fn neighbour(&self, body: &Body, from: StandId, direction: usize) -> Option<StandId> {
        let feet = self.stand(from).feet;
        self.find(square_of(feet) + DIRECTIONS[direction], feet.y, body.step)
    }

    /// Adds a node. `None` if the graph is full.
    pub fn add(
        &mut self,
        body: &Body,
        feet: Vec3,
        normal: Vec3,
        budget: &mut Effort,
    ) -> Option<StandId> {
        if self.is_full() {
            return None;
        }
        budget.spend_on_a_stand();
        let id = self.len() as StandId;
        let next_in_cell = self.squares.insert(square_of(feet), id).unwrap_or(NOBODY);
        self.stands.push(Stand {
            feet,
            is_open: is_open(body, feet, normal),
            links: [UNTRIED; 8],
            drops: 0,
            next_in_square: next_in_cell,
        });
        Some(id)
    }

    /// The node at the centre of a cell, between two heights, which is added if it is new.
    pub fn at_middle(
        &mut self,
        body: &Body,
        cell: IVec2,
        [low, high]: [f32; 2],
        budget: &mut Effort,
    ) -> Option<StandId> {
        if let Some(known) = self.find(cell, low.midpoint(high), (high - low) / 2.0) {
            return Some(known);
        }
        budget.spend_on_strides(1);
        let ground = body.ground_at(middle_of(cell, high), 0.0, high - low)?;
        if !body.fits(ground.point) {
            return None;
        }
        self.add(body, ground.point, ground.normal, budget)
    }

    /// The node that a walk can go on to from where it has ended, which is added if it is new.
    pub fn join(&mut self, body: &Body, walk: &mut Stroll, budget: &mut Effort) -> Option<StandId> {
        let feet = walk.walker.feet;
        let ground = walk.walker.ground?;
        let Some(known) = self.find(square_of(feet), feet.y, EASY_STEP * body.step) else {
            return self.add(body, feet, ground.normal, budget);
        };
        let goal = self.stand(known).feet;
        while walk.advance(body, goal) {}
        walk.is_at(goal).then_some(known)
    }

    /// The cached edge. `None` if it has not been tried, and `Some(None)` if it is blocked.
    pub fn known_link(&self, from: StandId, direction: usize) -> Option<Option<Link>> {
        let node = self.stand(from);
        match node.links[direction] {
            UNTRIED => None,
            NOBODY => Some(None),
            to => Some(Some(Link {
                to,
                has_dropped: node.drops >> direction & 1 == 1,
            })),
        }
    }

    /// Caches an edge. A walk without a drop can be taken in both directions.
    fn note(&mut self, from: StandId, direction: usize, edge: Option<Link>) -> Option<Link> {
        let node = &mut self.stands[from as usize];
        node.links[direction] = edge.map_or(NOBODY, |edge| edge.to);
        let Link {
            to,
            has_dropped: has_drop,
        } = edge?;
        node.drops |= u8::from(has_drop) << direction;
        let back = &mut self.stands[to as usize].links[(direction + 4) % 8];
        if !has_drop && *back == UNTRIED {
            *back = from;
        }
        edge
    }

    /// The edge between two open nodes, which needs no walker. `None` if either is not open.
    pub fn open_link(
        &mut self,
        body: &Body,
        from: StandId,
        direction: usize,
        budget: &mut Effort,
    ) -> Option<Link> {
        let Stand { feet, is_open, .. } = *self.stand(from);
        if !is_open {
            return None;
        }
        let leads_to_open_node = |side: usize| {
            let edge = self.known_link(from, side % 8).flatten();
            edge.is_some_and(|edge| self.stand(edge.to).is_open)
        };
        if direction % 2 == 1
            && !(leads_to_open_node(direction + 1) && leads_to_open_node(direction + 7))
        {
            return None;
        }
        let heights = [-1.0, 1.0].map(|side| feet.y + side * EASY_STEP * body.step);
        let to = self.at_middle(
            body,
            square_of(feet) + DIRECTIONS[direction],
            heights,
            budget,
        )?;
        if !self.stand(to).is_open {
            return None;
        }
        self.note(
            from,
            direction,
            Some(Link {
                to,
                has_dropped: false,
            }),
        )
    }

    /// Finds an edge by simulating the walker, who may slide along a wall and so end in another
    /// cell than the next.
    pub fn walk(
        &mut self,
        body: &Body,
        from: StandId,
        direction: usize,
        budget: &mut Effort,
    ) -> Option<Link> {
        let feet = self.stand(from).feet;
        let goal = match self.neighbour(body, from, direction) {
            Some(known) => self.stand(known).feet,
            None => middle_of(square_of(feet) + DIRECTIONS[direction], feet.y),
        };
        let mut walk = Stroll::from(body, feet).towards(body, goal);
        let end = walk.walker.feet;
        let has_left =
            square_of(end) != square_of(feet) || (end.y - feet.y).abs() > EASY_STEP * body.step;
        let to = if has_left {
            self.join(body, &mut walk, budget)
        } else {
            None
        };
        budget.spend_on_strides(walk.strides);
        self.note(
            from,
            direction,
            to.map(|to| Link {
                to,
                has_dropped: walk.has_dropped,
            }),
        )
    }
}
